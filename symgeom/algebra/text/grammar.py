"""Tokens to a tree, and the trees that people read in more than one way."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from symgeom.algebra.text.tokens import Token


class Tree(NamedTuple):
    data: str  # the rule
    children: list["Node"]


Node = Tree | Token

# Rules that join operands by signs, from the loosest. Conditions and formulas share them, as a bracket may hold either.
_CHAINS = (
    ("either", ("OR",)),
    ("both", ("AND",)),
    ("comparison", ("COMPARE",)),
    ("sum", ("PLUS", "MINUS")),
    ("product", ("TIMES", "OVER")),
)
_COMPARISON, _SUM = 2, 3
_ATOM_STARTS = ("NUMBER", "NAME", "FUNCTION", "OPEN", "BAR_OPEN", "ROOT")


class UnexpectedToken(Exception):
    """Holds the token, which is empty at the end of the text."""


class Parser:
    """Recursive descent. A parser library would take a third of a whole derivation's time to load its tables."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self._pending = [Token("END", "", 0), *reversed(tokens)]

    def items(self) -> list[Node]:
        """item (COMMA item)*, where an item is DOTS, or a value that DOTS and another value may follow."""
        nodes: list[Node] = []
        while True:
            nodes.append(self._take("DOTS") if self._next("DOTS") else self._chain())
            if kind(nodes[-1]) != "DOTS" and self._next("DOTS"):
                nodes += [self._take("DOTS"), *([] if self._next("COMMA", "END") else [self._chain()])]
            if self._next("END"):
                return nodes
            nodes.append(self._take("COMMA"))

    def _chain(self, level: int = 0) -> Node:
        if level == len(_CHAINS):
            return self._signed()
        if level == _COMPARISON and self._next("NOT"):
            return Tree("negation", [self._take("NOT"), self._chain(level)])
        rule, signs = _CHAINS[level]
        parts = [self._chain(level + 1)]
        if level == _COMPARISON and self._next("IN"):
            return Tree("member", [*parts, self._take("IN"), self._group()])
        while self._next(*signs) or (rule == "product" and self._next(*_ATOM_STARTS)):
            parts += [*([self._take(*signs)] if self._next(*signs) else []), self._chain(level + 1)]
        return Tree(rule, parts) if len(parts) > 1 else parts[0]

    def _signed(self) -> Node:
        """(PLUS | MINUS) signed | atom (BANG | SUPERSCRIPT)* (POWER signed)?"""
        if self._next("PLUS", "MINUS"):
            return Tree("signed", [self._pending.pop(), self._signed()])
        node = self._atom()
        while self._next("BANG", "SUPERSCRIPT"):
            node = Tree("postfix", [node, self._pending.pop()])
        return Tree("power", [node, self._take("POWER"), self._signed()]) if self._next("POWER") else node

    def _atom(self) -> Node:
        if self._next("OPEN"):
            return self._group()
        token = self._take(*_ATOM_STARTS)
        if token.type == "FUNCTION":  # the tokenizer has seen its brackets, after at most a power
            power = [self._pending.pop() for _ in range(2 if self._next("POWER") else self._next("SUPERSCRIPT"))]
            return Tree("call", [token, *power, self._group()])
        if token.type == "BAR_OPEN":
            return Tree("absolute", [token, self._chain(_SUM), self._take("BAR_CLOSE")])
        return Tree("root", [token, self._atom()]) if token.type == "ROOT" else token

    def _group(self) -> Tree:
        parts = [self._take("OPEN"), self._chain()]
        while self._next("COMMA"):
            parts += [self._take("COMMA"), self._chain()]
        return Tree("group", [*parts, self._take("CLOSE")])

    def _next(self, *kinds: str) -> bool:
        return self._pending[-1].type in kinds

    def _take(self, *kinds: str) -> Token:
        if not self._next(*kinds):
            raise UnexpectedToken(self._pending[-1])
        return self._pending.pop()


def kind(node: Node) -> str:
    return node.type if isinstance(node, Token) else node.data


def first(node: Node) -> Token:
    while isinstance(node, Tree):
        node = node.children[0]
    return node


def last(node: Node) -> Token:
    while isinstance(node, Tree):
        node = node.children[-1]
    return node


def touching(left: Node, right: Node) -> bool:
    return last(left).end == first(right).start


def ambiguity(tree: Tree) -> tuple[Node, str] | None:
    """The place where this node has a second common reading, and the two ways to write what is meant."""
    parts = tree.children
    if tree.data in ("power", "postfix") and _is_open_root(parts[0]):
        return parts[1], "√(a^b) or (√a)^b" if kind(parts[1]) != "BANG" else "√(a!) or (√a)!"
    if tree.data == "postfix" and parts[1] == last(parts[0]) == "!":
        return parts[1], "(n!)!, or the double factorial with gamma(...)"
    if tree.data != "product":
        return None
    for index, (left, right) in enumerate(pairwise(parts)):
        if kind(left) in ("TIMES", "OVER") or kind(right) == "TIMES":
            continue
        if kind(right) == "OVER":
            readings = _fraction_as_exponent(_unsigned(left), parts[index + 2])
        else:
            divisor = index > 0 and kind(parts[index - 1]) == "OVER"
            readings = _side_by_side(_unsigned(left), right, divisor)
        if readings:
            return right, readings
    return None


def _side_by_side(left: Node, right: Node, divisor: bool) -> str | None:
    if (
        kind(first(right)) == "NUMBER"
        and kind(last(left)) == "NUMBER"
        and (kind(left) == "NUMBER" or touching(left, right))
    ):
        return "one number, or * between two"
    if divisor and not _ends_divisor(left, right):
        return "a/(b c) or (a/b) c"
    if _is_open_root(left) and touching(left, right):
        return "√(a b) or √(a) b"
    if isinstance(left, Tree) and left.data == "power" and kind(last(left)) in ("NUMBER", "NAME"):
        base, _, exponent = left.children
        signed, natural = kind(exponent) == "signed", base in ("e", "E")
        if touching(left, right):
            unclear = natural or signed or (kind(first(right)) == "NAME" and first(right) != "e")
        else:
            unclear = natural and signed and kind(right) == "NAME"
        if unclear:
            return "a^(b c) or a^(b) c"
    return None


def _ends_divisor(left: Node, right: Node) -> bool:
    """True in `1/(2 s) exp(x)`, where brackets and a space end the divisor; not in `1/Γ(a) Γ(b)` or `1/(a) (b)`.

    Braces do not end it: LaTeX shows neither them nor the space.
    """
    alike = kind(left) == kind(right) and first(left) == first(right)
    return kind(left) in ("group", "call", "root") and last(left) in (")", "]") and not (touching(left, right) or alike)


def _fraction_as_exponent(left: Node, divisor: Node) -> str | None:
    """Nobody raises to the power 1, so `x^1/2` is hardly meant as x/2."""
    if (
        isinstance(left, Tree)
        and left.data == "power"
        and _unsigned(left.children[2]) == "1"
        and kind(divisor) == "NUMBER"
    ):
        return "a^(1/b) or a^(1)/b"
    return None


def _unsigned(node: Node) -> Node:
    while isinstance(node, Tree) and node.data == "signed":
        node = node.children[1]
    return node


def _is_open_root(node: Node) -> bool:
    return kind(node) == "root" and kind(last(node)) in ("NUMBER", "NAME")

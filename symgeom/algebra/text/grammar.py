"""Tokens to a tree, and the trees that people read in more than one way."""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

from lark import Lark
from lark.lexer import Lexer

from symgeom.algebra.text.tokens import Token


class Tree(NamedTuple):
    data: str  # the rule
    children: list["Node"]


Node = Tree | Token

# Conditions and formulas share one ladder, since a bracket may hold either.
_GRAMMAR = """
items: _item (COMMA _item)*
_item: either | DOTS | either DOTS either | either DOTS
?either: both (OR both)*
?both: negation (AND negation)*
?negation: NOT negation | comparison
?comparison: sum (COMPARE sum)* | sum IN group -> member
?sum: product ((PLUS | MINUS) product)*
?product: signed ((TIMES | OVER) signed | power)*
?signed: (PLUS | MINUS) signed | power
?power: postfix (POWER signed)?
?postfix: postfix (BANG | SUPERSCRIPT) | atom
?atom: NUMBER | NAME | group
    | FUNCTION (POWER NUMBER | SUPERSCRIPT)? group -> call
    | BAR_OPEN sum BAR_CLOSE -> absolute
    | ROOT atom -> root
group: OPEN either (COMMA either)* CLOSE
%declare NUMBER NAME FUNCTION SUPERSCRIPT POWER TIMES OVER PLUS MINUS COMPARE IN BANG ROOT AND OR NOT
%declare OPEN CLOSE BAR_OPEN BAR_CLOSE COMMA DOTS
"""


class _ReadyTokens(Lexer):
    def __init__(self, configuration: object) -> None:
        pass

    def lex(self, tokens: Any) -> Iterator[Token]:  # type: ignore[override]
        return iter(tokens)


@cache
def parser() -> Any:
    return Lark(_GRAMMAR, start="items", parser="lalr", lexer=_ReadyTokens, tree_class=Tree)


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

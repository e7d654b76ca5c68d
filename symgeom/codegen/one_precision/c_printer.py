"""A schedule as C statements, and users' text as C identifiers and comments."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from symgeom.codegen.documentation import escaped
from symgeom.codegen.graph import CONDITIONS, Node
from symgeom.codegen.names import unused
from symgeom.codegen.one_precision.routines import FUNCTIONS
from symgeom.codegen.printer import ATOM, FloatPrinter
from symgeom.codegen.schedule import Schedule
from symgeom.numerics.double import Double

_RENAMED = {"abs": "fabs", "power": "pow"}
# Keywords of C and of C++, which may read the header; macros of compilers; and what the generated code itself uses.
_WORDS = """alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl concept const
const_cast consteval constexpr constinit continue decltype default delete do double dynamic_cast else enum explicit
export extern false float for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator
or or_eq private protected public register reinterpret_cast requires restrict return short signed sizeof static
static_assert static_cast struct switch template this thread_local throw true try typedef typeid typename typeof union
unsigned using virtual void volatile wchar_t while xor xor_eq linux unix i386 errno math_errhandling complex imaginary
char8_t char16_t char32_t co_await co_return co_yield size_t isnan polynomial out count row point values layout"""
RESERVED = frozenset((*_WORDS.split(), *FUNCTIONS, *_RENAMED.values()))


class CPrinter(FloatPrinter):
    """The two languages agree on arithmetic. Here every statement declares a new constant."""

    def __init__(self, schedule: Schedule, arguments: Sequence[str]) -> None:
        variables = {node: number for number, (node,) in enumerate(schedule.statements)}
        super().__init__(Schedule(schedule.statements, variables, schedule.outputs), arguments, ())

    def statements(self) -> list[str]:
        pairs = zip(self.schedule.statements, super().statements(), strict=True)
        return [f"const {_type(node)} {statement};" for (node,), statement in pairs]

    def call(self, function: str, *arguments: str) -> str:
        return f"{_RENAMED.get(function, function)}({', '.join(arguments)})"

    def constant(self, name: str) -> str:
        return {"inf": "INFINITY", "nan": "NAN"}.get(name) or repr(float(getattr(Double, name)))

    def _definition(self, node: Node) -> tuple[str, int]:
        detail: Any = node.detail
        operands = node.operands
        match node.operation:
            case "true" | "false":
                return str(int(node.operation == "true")), ATOM
            case "and" | "or":  # compilers ask for brackets wherever the two meet
                symbol = " && " if node.operation == "and" else " || "
                return symbol.join(self.text(x, 0 if x.operation == node.operation else 1) for x in operands), 0
            case "not":
                return f"!{self.text(operands[0], ATOM)}", 6
            case "where":
                return "{} ? {} : {}".format(*(self.text(operand, 0) for operand in operands)), -1
            case "item":
                return f"{self.text(operands[0], ATOM)}.at[{detail}]", ATOM
            case "routine":
                return self.call(detail.name, *map(self.text, operands)), ATOM
            case "polynomial":
                return self.call("polynomial", self.text(operands[0]), detail[0], str(len(detail[1]))), ATOM
        return super()._definition(node)

    def text(self, node: Node, binding: int = -1) -> str:
        return super().text(node, binding)


def result_type(outputs: Sequence[Node]) -> str:
    return f"struct doubles_{len(outputs)}" if outputs[1:] else "double"


def _type(node: Node) -> str:
    detail: Any = node.detail
    if node.operation == "routine":
        return result_type(detail.outputs)
    return "int" if node.operation in CONDITIONS else "double"


def identifiers(names: Sequence[str]) -> list[str]:
    """From Python's identifiers. Other letters than ASCII's are spelled out, so that μ is `mu`."""
    found: list[str] = []
    for name in names:
        plain = re.sub(r"[^\x00-\x7f]", lambda letter: _spelled(letter[0]), name)
        plain = plain if plain[0].isalpha() else f"x{plain}"
        is_like_macro = re.fullmatch(r"[A-Z][A-Z0-9]{2,}|(M|FP|MATH|HUGE)_\w+", plain)
        others = {*RESERVED, *found, *(other for other in names if other != name)}
        found.append(unused(plain + "_" * bool(is_like_macro), others))
    return found


def _spelled(letter: str) -> str:
    word = re.split("[ -]", unicodedata.name(letter, "X").partition(" WITH ")[0])[-1].lower().replace("lamda", "lambda")
    return word.title() if letter.isupper() else word


def commented(text: str) -> str:
    """Text that can neither end a comment, open one, nor hold a trigraph."""
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", escaped(text).replace('\\"', '"'))

"""What the docstring of a generated function says, for any target."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from itertools import islice

import sympy
from sympy import Expr, Symbol
from sympy.printing.str import StrPrinter

from symgeom.algebra.domains import REALS, Domain, Integers, Points
from symgeom.algebra.implicit import systems_in
from symgeom.algebra.quantity import Quantity
from symgeom.algebra.trees import has_more_nodes
from symgeom.codegen.complexes import is_complex

_WIDTH = 110
_MOST_COMPONENTS = 12
_MOST_NODES = 300


class _Printer(StrPrinter):
    def __init__(self, names: Mapping[Symbol, str]) -> None:
        super().__init__()
        self.names = names

    def _print_Symbol(self, symbol: Symbol) -> str:
        return self.names.get(symbol, symbol.name)

    _print_Dummy = _print_Symbol


def describe(
    quantity: Quantity,
    name: str,
    arguments: Sequence[str],
    takes: str = "Arguments are real numbers or arrays that broadcast together:",
    returns: str = "Returns {kind} values of {shape}: NaN outside the domain, and the limit on its boundary.",
) -> list[str]:
    """The lines of the docstring, not yet escaped."""
    names = dict(zip(quantity.arguments, arguments, strict=True))
    show = _Printer(names).doprint
    lines = [f"{quantity.notation.title[:1].upper()}{quantity.notation.title[1:]}.", ""]
    for index, expr in islice(sorted(quantity.components.items(), key=lambda item: item[0]), _MOST_COMPONENTS):
        formula = "(too long to show)" if has_more_nodes(expr, _MOST_NODES) else show(expr)
        lines.append(f"    {name}{list(index) if index else ''} = {formula}")
    if (hidden := len(quantity.components) - _MOST_COMPONENTS) > 0:
        lines.append(f"    and {hidden} more distinct components")
    if not quantity.components:
        lines.append(f"    {name} = 0")
    for system in systems_in(quantity.components.values()):
        equations = ", ".join(f"{show(equation.lhs)} = {show(equation.rhs)}" for equation in system.equations)
        lines.append(f"    with {', '.join(map(show, system.solution().values()))} from {equations}")
    if quantity.shape:
        lines.append(f"Each index runs over {', '.join(map(show, quantity.labels))}.")
        for s in quantity.notation.symmetries:
            lines[-1] += f" It is {'anti' * (s.sign < 0)}symmetric in axes {s.first} and {s.second}."
        lines[-1] += " Other components are 0." * (
            hidden <= 0 and len([*quantity.entries()]) < sympy.prod(quantity.shape)
        )
        lines.insert(-1, "")
    lines += ["", takes]
    for symbol, argument in names.items():
        default = f", {show(quantity.defaults[symbol])} by default" if symbol in quantity.defaults else ""
        origin = f" (the symbol {symbol.name!r})" if symbol.name != argument else ""
        lines.append(f"    {argument}{origin} in {_domain(quantity.region.domains.get(symbol, REALS), show)}{default}")
    lines += [f"    where {show(condition)}" for condition in quantity.region.where]
    lines += [f"    {names[mean]} is the sample mean of {show(f)}" for mean, f in quantity.means.items()]
    shape = f"their shape + {quantity.shape}" if quantity.shape else "their shape"
    lines += ["", returns.format(shape=shape, kind="complex128" if is_complex(quantity) else "float64")]
    if quantity.conditions != sympy.true:
        lines.append(f"The result is {float(quantity.otherwise)} unless {show(quantity.conditions)}.")
    return [part for line in lines for part in wrapped(line)]


def wrapped(line: str) -> list[str]:
    indent = " " * 8 if line.startswith(" ") else ""
    return textwrap.wrap(line, _WIDTH, subsequent_indent=indent, break_on_hyphens=False) or [""]


def escaped(text: str) -> str:
    """Text that stays itself inside a Python string, on one line."""
    return "".join('\\"' if letter == '"' else "'" if letter == "'" else repr(letter)[1:-1] for letter in text)


def _domain(domain: Domain, show: Callable[[Expr], str]) -> str:
    if isinstance(domain, Points):
        return f"{{{', '.join(map(show, domain.values))}}}"
    if isinstance(domain, Integers):
        return f"{{{show(domain.lower)}..{show(domain.upper)}}}"
    return f"{'(['[domain.lower_closed]}{show(domain.lower)}, {show(domain.upper)}{')]'[domain.upper_closed]}"

"""One expression as LaTeX on one line, the way an author would type it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, NamedTuple

import sympy
from sympy import Basic, Expr, S
from sympy.concrete.expr_with_limits import ExprWithLimits
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import Boolean
from sympy.printing.latex import LatexPrinter, accepted_latex_functions

from symgeom.algebra.implicit import ImplicitRoot
from symgeom.latex.escape import upright
from symgeom.latex.measure import measure
from symgeom.latex.names import Names, has_script, primed, scripted, written
from symgeom.latex.order import OPEN_ENDED, OPERATORS, Power, Term, integrand, is_compound, is_indicator, terms

_HEADS = {
    sympy.beta: r"\mathrm{B}",
    sympy.sign: r"\operatorname{sgn}",
    sympy.loggamma: r"\log GAMMA",
    sympy.gamma: "GAMMA",
    sympy.uppergamma: "GAMMA",
    sympy.lowergamma: r"\gamma",
    sympy.LambertW: "W",
    sympy.lerchphi: r"\Phi",
    sympy.Heaviside: r"\operatorname{H}",
    sympy.Mod: r"\operatorname{mod}",  # as an infix, it would take in the factors beside it
    sympy.Max: r"\max",
    sympy.Min: r"\min",
    **{
        function: rf"\operatorname{{{function.__name__}}}" for function in (sympy.erf, sympy.erfc, sympy.erfi, sympy.Ei)
    },
}
# Their first argument is a subscript.
_INDEXED = {
    sympy.besseli: "I",
    sympy.besselj: "J",
    sympy.besselk: "K",
    sympy.bessely: "Y",
    sympy.expint: "E",
    sympy.polylog: r"\operatorname{Li}",
}
_RELATIONS = {"==": "=", "!=": r"\ne", "<": "<", ">": ">", "<=": r"\le", ">=": r"\ge"}
_SHORT = 75  # points: up to this width, a quotient within a fraction or a script takes a slash


class Call(NamedTuple):
    """A function's name, and its arguments each with the punctuation before it."""

    head: str
    arguments: tuple[tuple[str, Expr], ...]


def bracketed(tex: str, opening: str = "(", closing: str = ")") -> str:
    return rf"\left{opening}{tex}\right{closing}" if measure(tex).tall else f"{opening}{tex}{closing}"


def between(left: str, right: str) -> str:
    """What separates two factors."""
    if right[0].isdigit() or (right.startswith(r"\frac") and left[-1].isdigit()):
        return r" \cdot "
    if right.startswith((r"\mathrm", "{}")) or left.startswith((r"\mathrm", r"\sqrt")) or left.endswith("!"):
        return r"\,"
    return "" if left.isdigit() else " "


class Printer(LatexPrinter):
    def __init__(self, names: Names) -> None:
        super().__init__()
        self.names = names
        self._nested = False
        self._known: dict[tuple[Basic, bool], str] = {}

    def __call__(self, expr: Basic) -> str:
        key = (expr, self._nested)
        if key not in self._known:
            self._known[key] = self._fresh(expr)
        return self._known[key]

    def _print(self, expr: Any, **options: Any) -> str:
        """SymPy's own methods, which serve for rare functions, come back here for their arguments."""
        return self(expr) if isinstance(expr, Expr | Boolean) and not options else super()._print(expr, **options)

    def _fresh(self, expr: Basic) -> str:
        if expr.is_Symbol:
            return self.names[expr]
        if expr in (S.EulerGamma, S.Pi, S.Exp1):
            return self.names.special(type(expr).__name__)
        if expr.is_Number and (expr.is_Integer or not expr.is_Rational):
            return super()._print(expr)
        if is_compound(expr) or isinstance(expr, sympy.exp):
            first, *rest = terms(expr)
            signed = (f" {'-' if term.negative else '+'} {self.term(term, len(rest) > 0)}" for term in rest)
            return "-" * first.negative + self.term(first, first.negative or len(rest) > 0) + "".join(signed)
        if isinstance(expr, sympy.Integral | sympy.Sum | sympy.Product):
            opening, closing = self.limits(expr)
            body = integrand(expr)
            return f"{opening} {bracketed(self(body)) if body.is_Add else self(body)}{closing}"
        if isinstance(expr, OPERATORS):
            return self._operator(expr, S.One)
        if call := self.call(expr):
            return self._applied(call)
        return super()._print(expr)

    def small(self, expr: Basic) -> str:
        """For a script."""
        with self._within():
            return self(expr)

    def term(self, term: Term, signed: bool) -> str:
        """Without its sign; `signed` says that it stands next to one."""
        if not term.below:
            return self.product(term.above, alone=not signed)
        nested, beside = self._nested, self._beside(term)
        with self._within():
            above, below = self.product([p for p in term.above if p not in beside]), self.product(term.below)
            if nested and not any(isinstance(base, OPEN_ENDED) for base, _ in term.above):
                divisor = bracketed(below) if len(term.below) > 1 else self.product(term.below, alone=False)
                slashed = f"{self.product(term.above, alone=False)}/{divisor}"
                if measure(slashed).width < _SHORT:
                    return slashed
        return rf"\frac{{{above}}}{{{below}}}" + (f" {self.product(beside, alone=False)}" if beside else "")

    def coefficient(self, term: Term) -> str:
        """With its sign, for the front of a matrix, which must not look like part of a function's argument."""
        tex = "-" * term.negative + self.term(term, signed=True)
        if term.above and tex.endswith(last := self.factor(term.above[-1], last=True)):
            return tex.removesuffix(last) + self._closed(term.above[-1])
        return tex

    def _closed(self, power: Power) -> str:
        """A factor whose end is plain, whatever follows."""
        if isinstance(power.base, OPERATORS) and power.exponent.is_Integer:
            return self._operator(*power, closed=True)
        return self.factor(power, last=False)

    def _beside(self, term: Term) -> list[Power]:
        """The factors that follow a fraction rather than stand in it: in ½ log x, an integral, a long exponential.

        So does a sum or a root with fractions of its own, which would shrink in a numerator.
        """
        halved = len(term.below) == 1 and term.below[0].base.is_Integer and term.below[0].exponent == 1
        return [
            power
            for power in term.above
            if isinstance(power.base, ExprWithLimits | sympy.Piecewise)
            or (halved and isinstance(power.base, OPERATORS))
            or (
                (power.exponent == S.Half or (power.base.is_Add and power.exponent == 1))
                and not self._nested
                and r"\frac" in self.small(power.base)
            )
            or ((halved or not power.exponent.is_Number) and measure(self.factor(power, True)).width > _SHORT)
        ]

    def product(self, powers: Sequence[Power], alone: bool = True) -> str:
        """If it is `alone`, as in a numerator, a single sum needs no brackets."""
        if alone and len(powers) == 1 and powers[0].exponent == 1:
            return self(powers[0].base)
        factors = [
            self.factor(power, last=False) if isinstance(following.base, OPERATORS) else self._closed(power)
            for power, following in pairwise(powers)
        ]
        factors.append(self.factor(powers[-1], last=True) if powers else "1")
        return factors[0] + "".join(between(left, right) + right for left, right in pairwise(factors))

    def factor(self, power: Power, last: bool) -> str:
        base, exponent = power
        if exponent == 1:
            open_ended = isinstance(base, sympy.Sum | sympy.Product | sympy.Piecewise | sympy.Derivative) and not last
            open_ended = open_ended and not is_indicator(base)
            return bracketed(self(base)) if is_compound(base) or open_ended else self(base)
        if exponent == S.Half:
            return rf"\sqrt{{{self(base)}}}"
        script = self.small(exponent)
        if base is S.Exp1 and (measure(script).tall or measure(script).width > _SHORT):
            return r"\exp" + bracketed(self(exponent))
        if isinstance(base, OPERATORS) and exponent.is_Integer:
            return self._operator(base, exponent)
        tex = self(base)
        if base.is_Symbol and tex.endswith("'"):
            return scripted(tex, "^", script)
        letter = base.is_Atom and not is_compound(base) and not base.is_Float and not has_script(tex, "^")
        closed = isinstance(base, sympy.Abs | sympy.binomial) or (self.call(base) and not isinstance(base, OPERATORS))
        return f"{tex if letter or closed else bracketed(tex)}^{{{script}}}"

    def call(self, expr: Basic) -> Call | None:
        """The parts of a function that is written as a name and brackets."""
        head, arguments = self._head(expr), expr.args
        if head is None:
            return None
        if isinstance(expr, sympy.hyper):
            groups = [list(expr.ap), list(expr.bq), [expr.argument]]
            marked, pending = [], ""
            for group in groups:
                for argument in group:
                    marked.append((pending, argument))
                    pending = ","
                pending = pending.rstrip(",") + ";"
            return Call(head, tuple(marked))
        if expr.func in _INDEXED or isinstance(expr, sympy.polygamma):
            arguments = arguments[1:]
        elif isinstance(expr, sympy.Heaviside):
            arguments = expr.pargs
        return Call(head, tuple(("," if position else "", argument) for position, argument in enumerate(arguments)))

    def limits(self, expr: ExprWithLimits) -> tuple[str, str]:
        """What stands before and after an integrand or a summand."""
        opening, closing = [], ""
        for variable, *ends in expr.limits:
            lower, upper = [self.small(end) for end in ends] if len(ends) == 2 else ("", "")
            if isinstance(expr, sympy.Integral):
                opening.append(rf"\int_{{{lower}}}^{{{upper}}}" if lower else r"\int")
                closing += rf"\,\mathrm{{d}}{self(variable)}"
            else:
                sign = r"\sum" if isinstance(expr, sympy.Sum) else r"\prod"
                opening.append(rf"{sign}_{{{self(variable)}={lower}}}^{{{upper}}}")
        return "".join(reversed(opening)), closing

    def _head(self, expr: Basic) -> str | None:
        if isinstance(expr, AppliedUndef):
            return written(expr.name)
        if isinstance(expr, ImplicitRoot):
            return self.names[expr.unknown]
        if isinstance(expr, sympy.polygamma):
            psi, order = self.names.special("polygamma"), expr.args[0]
            return primed(psi, int(order)) if order in (0, 1, 2, 3) else f"{psi}^{{({self.small(order)})}}"
        if isinstance(expr, sympy.zeta):
            return self.names.special("zeta")
        if isinstance(expr, sympy.hyper):
            return f"{{}}_{{{len(expr.ap)}}}F_{{{len(expr.bq)}}}"
        if expr.func in _HEADS:
            return _HEADS[expr.func].replace("GAMMA", self.names.special("gamma"))
        if expr.func in _INDEXED:
            return f"{_INDEXED[expr.func]}_{{{self.small(expr.args[0])}}}"
        if isinstance(expr, OPERATORS):
            name = re.sub(r"^a(?=.*h$)", "ar", type(expr).__name__)
            name = re.sub(r"^a(?!r)", "arc", name)
            return f"\\{name}" if name in accepted_latex_functions else rf"\operatorname{{{name}}}"
        if isinstance(expr, sympy.Function) and not self._has_notation(expr):
            return upright(type(expr).__name__)
        return None

    def _has_notation(self, call: Expr) -> bool:
        """Whether the function itself or SymPy knows how it is written."""
        kinds = (kind for kind in type(call).__mro__ if kind not in sympy.Function.__mro__)
        return hasattr(call, "_latex") or any(hasattr(self, f"_print_{kind.__name__}") for kind in kinds)

    def _applied(self, call: Call) -> str:
        with self._within():
            arguments = "".join(
                f"{mark} {self(argument)}" if mark else self(argument) for mark, argument in call.arguments
            )
        return call.head + bracketed(arguments)

    def _operator(self, expr: Expr, exponent: Expr, closed: bool = False) -> str:
        if isinstance(expr, sympy.loggamma):
            expr = sympy.log(sympy.gamma(*expr.args, evaluate=False), evaluate=False)
        head = f"{self._head(expr)}" + ("" if exponent == 1 else f"^{{{exponent}}}")
        argument, tex = expr.args[0], ", ".join(map(self, expr.args))
        if is_compound(argument):
            bare = tex.startswith(r"\frac") and not argument.is_Add and not self._beside(terms(argument)[0])
        else:
            bare = (
                argument.is_Atom or isinstance(argument, sympy.Abs | sympy.binomial) or self.call(argument) is not None
            )
        return f"{head} {tex}" if bare and not closed and len(expr.args) == 1 else head + bracketed(tex)

    @contextmanager
    def _within(self) -> Iterator[None]:
        outer, self._nested = self._nested, True
        yield
        self._nested = outer

    def _print_Abs(self, expr: Expr) -> str:
        return bracketed(f" {self(expr.args[0])} ", r"\lvert", r"\rvert")

    def _print_factorial(self, expr: Expr) -> str:
        argument = expr.args[0]
        return (self(argument) if argument.is_Symbol else bracketed(self(argument))) + "!"

    def _print_binomial(self, expr: Expr) -> str:
        return rf"\binom{{{self.small(expr.args[0])}}}{{{self.small(expr.args[1])}}}"

    def _print_Derivative(self, expr: sympy.Derivative) -> str:
        if isinstance(expr.expr, AppliedUndef) and expr.expr.args == tuple(set(expr.variables)):
            order, head = expr.derivative_count, written(expr.expr.name)
            if len(expr.expr.args) == 1:
                head = primed(head, order) if order <= 3 else scripted(head, "^", f"({order})")
                return head + bracketed(self(expr.expr.args[0]))
        return f"{self.partials(expr)} {self.factor(Power(expr.expr), last=True)}"

    def partials(self, expr: sympy.Derivative) -> str:
        counts = expr.variable_count
        return "".join(rf"\partial_{{{self.small(by)}}}" + (f"^{{{n}}}" if n != 1 else "") for by, n in counts)

    def _print_Subs(self, expr: sympy.Subs) -> str:
        return rf"\left[{self(expr.expr)}\right]{self.place(expr)}"

    def place(self, expr: sympy.Subs) -> str:
        """The subscript that says where it is taken."""
        at = ", ".join(f"{self(old)} = {self.small(new)}" for old, new in zip(expr.variables, expr.point, strict=True))
        return f"_{{{at}}}"

    def _print_Piecewise(self, expr: sympy.Piecewise) -> str:
        if is_indicator(expr):
            return rf"\mathbf{{1}}_{{\{{{self.small(expr.args[0].cond)}\}}}}"
        rows = (f"{self.small(value)} & {self.case(condition)}" for value, condition in expr.args)
        return r"\begin{cases} " + r" \\ ".join(rows) + r" \end{cases}"

    def case(self, condition: Boolean) -> str:
        return r"\text{otherwise}" if condition == sympy.true else rf"\text{{if }} {self.small(condition)}"

    def relation(self, expr: sympy.Rel) -> str:
        return _RELATIONS[expr.rel_op]

    def _print_Relational(self, expr: sympy.Rel) -> str:
        return f"{self(expr.lhs)} {self.relation(expr)} {self(expr.rhs)}"

    def _print_And(self, expr: sympy.And | sympy.Or) -> str:
        parts = (f"({self(part)})" if isinstance(part, sympy.And | sympy.Or) else self(part) for part in expr.args)
        return rf" \text{{ {type(expr).__name__.lower()} }} ".join(parts)

    _print_Or = _print_And

"""The inverse of a convex function's gradient, where it has no closed form: exact SymPy functions that
differentiate by the inverse function theorem, and evaluate by Newton's method."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property, lru_cache
from itertools import product
from typing import Any, ClassVar

import mpmath
import sympy
from sympy import Basic, Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from symgeom.algebra.calculus import derivative
from symgeom.algebra.centring import centred
from symgeom.algebra.domains import Domain, Interval, Region
from symgeom.algebra.precise import evaluator, real_part
from symgeom.algebra.sampling import Point, approximate, holds, is_inside, sample
from symgeom.algebra.substitution import composed
from symgeom.algebra.trees import subtrees
from symgeom.errors import DerivationError

_STARTS = 4
_GUARD_DIGITS = 20
_NEAR, _HAIR, _CANCELLED = 1e-13, S(10) ** -50, 250


@dataclass(frozen=True)
class GradientEquations:
    """target_i = ∂ψ/∂unknown_i, for a ψ that is strictly convex in the unknowns. Its symbols are all bound."""

    psi: Expr
    unknowns: tuple[Symbol, ...]
    targets: tuple[Symbol, ...]
    constants: tuple[Symbol, ...]
    domains: tuple[tuple[Symbol, Domain], ...]
    where: tuple[Boolean, ...]

    @classmethod
    def of(
        cls, psi: Expr, unknowns: Sequence[Symbol], targets: Sequence[Symbol], region: Region
    ) -> "GradientEquations":
        constants = tuple(symbol for symbol in region.domains if symbol not in unknowns)
        return cls(psi, tuple(unknowns), tuple(targets), constants, tuple(region.domains.items()), region.where)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.psi, self.unknowns, self.targets, self.constants, self.domains, self.where)

    @property
    def region(self) -> Region:
        return Region(dict(self.domains), self.where)

    def solution(self, arguments: Sequence[Expr] = ()) -> dict[Symbol, Expr]:
        """Each unknown as a function of the targets and then the constants, or of these values for them."""
        arguments = arguments or (*self.targets, *self.constants)
        return {unknown: _root(self, index, *arguments) for index, unknown in enumerate(self.unknowns)}

    @cached_property
    def _gradient(self) -> list[Expr]:
        """Term by term, as it was typed: the common denominator of a barrier's terms is vast."""
        return [derivative(self.psi, unknown) for unknown in self.unknowns]

    @property
    def equations(self) -> list[Boolean]:
        return [sympy.Eq(y, slope, evaluate=False) for y, slope in zip(self.targets, self._gradient, strict=True)]

    @cached_property
    def jet(self) -> list[Expr]:
        """The function, its gradient, and its Hessian by rows."""
        pairs = map(sorted, product(range(len(self.unknowns)), repeat=2))
        return [self.psi, *self._gradient, *(derivative(self._gradient[i], self.unknowns[j]) for i, j in pairs)]

    @cached_property
    def rates(self) -> list[list[Expr]]:
        """Of each unknown, in each argument: H⁻¹ for the targets, and -H⁻¹ ∂∇ψ/∂c for a constant c."""
        from symgeom.algebra.field import Field  # whose signs know of our roots
        from symgeom.algebra.linear import row_reduce

        n, field = len(self.unknowns), Field(self.region)
        rows = [
            [*map(g.diff, self.unknowns), *(field(int(i == j)) for j in range(n)), *map((-g).diff, self.constants)]
            for i, g in enumerate(map(field, self._gradient))
        ]
        return [[rate.expr for rate in row[n:]] for row in row_reduce(rows, n).rows]

    @cached_property
    def box(self) -> list[Expr]:
        """The lower bounds, then the upper ones, as far as the constants give them."""
        domains: list[Any] = [dict(self.domains)[unknown] for unknown in self.unknowns]
        ends = [(getattr(d, end), getattr(Interval(), end)) for end in ("lower", "upper") for d in domains]
        return [far if end.has_free(*self.unknowns) else end for end, far in ends]

    @cached_property
    def starts(self) -> list[list[float]]:
        return interior_points(self.region, self.unknowns, [self.psi])


def interior_points(region: Region, symbols: Sequence[Symbol], functions: Iterable[Expr] = ()) -> list[list[float]]:
    """A few, where the functions vary. Where sampling misses a thin polytope, the centre of a ball inside it."""
    if points := centred(list(sample(region, _STARTS)), functions, region):
        return [[float(point[x]) for x in symbols] for point in points]
    from scipy.optimize import linprog

    every = list(region.domains)
    margins = [c.gts - c.lts for c in region.conditions() if hasattr(c, "gts")]
    faces = [(slopes, m) for m in margins if sympy.Tuple(*(slopes := [m.diff(x) for x in every])).free_symbols == set()]
    rows = [[*(-float(s) for s in slopes), math.hypot(*slopes)] for slopes, _ in faces] + [[0] * len(every) + [1]]
    levels = [float(margin.xreplace(dict.fromkeys(every, S.Zero))) for _, margin in faces] + [1]
    ball = linprog([0] * len(every) + [-1], rows, levels, bounds=(None, None))
    centre = dict(zip(every, map(sympy.Rational, ball.x if ball.success else ()), strict=False))
    if not centre or not is_inside(region, centre):
        raise DerivationError("no point inside the domain is found to start from; it may be empty")
    return [[float(centre[x]) for x in symbols]]


class ImplicitRoot(sympy.Function):
    """One unknown of some `GradientEquations`, as a function of their targets and constants; NaN where none exists."""

    system: ClassVar[GradientEquations]
    index: ClassVar[int]

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return _root, (self.system, self.index, *self.args)

    @property
    def unknown(self) -> Symbol:
        return self.system.unknowns[self.index]

    def there(self, expr: Expr) -> Expr:
        """An expression in the unknowns and the constants, at this solution."""
        system = self.system
        constants = dict(zip(system.constants, self.args[len(system.targets) :], strict=True))
        return composed(expr, system.solution(self.args) | constants)

    def fdiff(self, argindex: int = 1) -> Expr:
        return self.there(self.system.rates[self.index][argindex - 1])

    def _eval_evalf(self, prec: int) -> Expr | None:
        digits = mpmath.libmp.prec_to_dps(prec) + _GUARD_DIGITS
        return _solve(self.system, self.args, digits)[self.index]._eval_evalf(prec) if self.is_number else None

    def _sympystr(self, printer: Any) -> str:
        return f"{printer._print(self.unknown)}({printer.stringify(self.args, ', ')})"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        call = f"{printer._print(self.unknown)}({', '.join(map(printer._print, self.args))})"
        return f"{call}^{{{exp}}}" if exp else call


def systems_in(expressions: Iterable[Basic]) -> list[GradientEquations]:
    roots = sympy.ordered({part for part in subtrees(expressions) if isinstance(part, ImplicitRoot)})
    return list(dict.fromkeys(root.system for root in roots))


def roots_at(expr: Expr, point: Point, inexact: bool) -> dict[Expr, Expr]:
    """A value for each root, if floats are wanted or one is exact. At several precisions they would not cancel."""
    calls = {
        call: composed(call, point) for call in subtrees([expr], (ImplicitRoot,)) if isinstance(call, ImplicitRoot)
    }
    found = {
        call: _solve(call.system, at.args, 60)[call.index] for call, at in calls.items() if at.args and at.is_number
    }
    is_due = inexact or any(value.is_Rational for value in found.values())
    return {call: sympy.Rational(x) for call, x in found.items() if is_due and x.is_finite}


def _root(system: GradientEquations, index: int, *arguments: Expr) -> Expr:
    return _function(system, index)(*arguments)


@cache
def _function(system: GradientEquations, index: int) -> type[ImplicitRoot]:
    """The equations belong to the class, where no substitution can reach their symbols."""
    return sympy.FunctionClass(f"implicit_root_{index + 1}", (ImplicitRoot,), {"system": system, "index": index})


@lru_cache(maxsize=1024)
def _rough(system: GradientEquations, arguments: tuple[float, ...]) -> list[float]:
    """In double precision, with all safeguards."""
    import numpy as np

    from symgeom.numerics.newton import gradient_root

    n = len(system.unknowns)
    constants = {symbol: sympy.Float(value) for symbol, value in zip(system.constants, arguments[n:], strict=True)}
    conditions = system.region.conditions()

    def jet(*x: Any) -> Any:
        point = {s: sympy.Float(value[0], 40) for s, value in zip(system.unknowns, x, strict=True)} | constants
        inside = np.isfinite(x).all() and all(holds(condition, point) for condition in conditions)
        return [*map(real_part, map(evaluator(point, 100), system.jet))] if inside else [math.nan] * len(system.jet)

    box = map(real_part, map(evaluator(constants, 20), system.box))
    return gradient_root(jet, system.starts, [*arguments[:n], *box]).tolist()


@lru_cache(maxsize=1024)  # SymPy asks again and again
def _solve(system: GradientEquations, arguments: tuple[Expr, ...], digits: int) -> list[Expr]:
    n = len(system.unknowns)
    values = [argument.evalf(digits) for argument in arguments]
    constants = dict(zip(system.constants, values[n:], strict=True))
    rough = _rough(system, tuple(real_part(complex(value)) for value in values))
    if any(map(math.isnan, rough)):
        return [S.NaN] * n
    short = [Fraction(x).limit_denominator(100) for x in rough]
    snapped = [sympy.Rational(near if abs(near - x) < _NEAR else x) for near, x in zip(short, rough, strict=True)]
    there = dict(zip(system.unknowns, snapped, strict=True)) | constants
    if not (math.isnan(evaluator(there, 40)(system.psi).real) and is_inside(system.region, there)):
        return _polished(system, rough, values, digits, digits)
    # A removable singularity, beside which everything cancels. A step from just off it shows whether it is the root.
    start, working = [x + _HAIR for x in snapped], digits + _CANCELLED
    values = [argument.evalf(working) for argument in arguments]
    moves = [abs(x - y) for x, y in zip(_polished(system, start, values, 8, working), snapped, strict=True)]
    return snapped if min(moves) < _HAIR else _polished(system, start, values, digits, working)


def _polished(
    system: GradientEquations, start: Sequence[Any], values: Sequence[Expr], digits: int, working: int
) -> list[Expr]:
    """By Newton's method."""
    n, root = len(start), [sympy.Float(x, working) for x in start]
    constants = dict(zip(system.constants, values[n:], strict=True))
    for _ in range(math.ceil(math.log2(digits / 4))):  # each step doubles the digits, from at least 4
        point = dict(zip(system.unknowns, root, strict=True)) | constants
        slopes = [approximate(entry, point, working) for entry in system.jet[1:]]
        if not all(slope.is_Number and slope.is_finite for slope in slopes):  # on a removable singularity
            break
        residual = [slope - target for slope, target in zip(slopes[:n], values, strict=False)]
        if all(abs(r) <= abs(target) / 10 ** (working - 3) for r, target in zip(residual, values, strict=False)):
            break
        root = list(sympy.Matrix(root) - sympy.Matrix(n, n, slopes[n:]).LUsolve(sympy.Matrix(residual)))
    return root

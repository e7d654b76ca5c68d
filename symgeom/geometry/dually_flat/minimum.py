"""Where a function is least, when no convexity settles it: a numerical search, whose result then guides the algebra."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import sympy
from sympy import Expr, Symbol
from sympy.logic.boolalg import Boolean

from symgeom.algebra.calculus import derivative
from symgeom.algebra.centring import centred
from symgeom.algebra.derivation import Derivation
from symgeom.algebra.domains import Region
from symgeom.algebra.field import Field
from symgeom.algebra.image import Witnesses
from symgeom.algebra.precise import evaluator
from symgeom.algebra.quantity import Index, Notation, Quantity
from symgeom.algebra.sampling import Point, is_inside, scattered
from symgeom.algebra.solving import eliminate
from symgeom.algebra.zeros import Zeros, turns
from symgeom.errors import DerivationError
from symgeom.formula import Formula

TOLERANCE = 1e-11  # of Newton's last step, relative to the point
_SPREADS = (1.0, 2.5, 4.0)
_STARTS = 4  # at each spread
_CASES = 4  # values of the other symbols, at each of the first two spreads
_WALL = 1e30  # the value outside the domain


class _Minimum(NamedTuple):
    value: float
    point: Any
    multipliers: dict[int, float]  # of the constraints that are active


def minimiser(
    objective: Expr, unknowns: Sequence[Symbol], constraints: Sequence[Boolean], region: Region
) -> tuple[dict[Symbol, Expr], Derivation]:
    """The unknowns where the objective is least within the open region: exact if they can be, and otherwise floats.

    The constraints are equations and inequalities. Other symbols of the region may stay if there is a closed form.
    """
    margins = [c.lhs - c.rhs if isinstance(c, sympy.Eq) else c.gts - c.lts for c in constraints]
    used = sympy.Tuple(objective, *margins, *(c for c in region.conditions() if c.has_free(*unknowns))).free_symbols
    others = [symbol for symbol in region.domains if symbol in used and symbol not in unknowns]
    region = region.without(region.domains.keys() - {*unknowns, *others})
    equalities = [isinstance(constraint, sympy.Eq) for constraint in constraints]
    search = _Search([objective, *margins], equalities, unknowns, others, region)
    points = scattered(region, _CASES, _SPREADS[:2])
    cases = [{s: point[s] for s in others} for point in points] if others else [{}]
    found: list[tuple[Point, _Minimum]] = [(case, minimum) for case in cases if (minimum := search.least(case))]
    if not found:
        raise DerivationError("no minimum is found inside the domain: the constraints may miss it, or end at its edge")
    exact, limits = _through(found, objective, margins, unknowns, region) if len(found) == len(cases) else ({}, [])
    if exact and others:
        # The formula may end where a root, a multiplier or a slack vanishes, and a rival minimum lies further out.
        outer = region.without(unknowns)
        near = list(Zeros(Field(outer)).beside(limits))
        far = ({s: 2 * value for s, value in case.items()} for case in near)
        beyond = [*near, *(case for case in far if is_inside(outer, case))]
        if more := [(case, minimum) for case in beyond if (minimum := search.least(case))]:
            exact, _ = _through(found := [*found, *more], objective, margins, unknowns, region)
    if exact:
        check = f"confirmed as the least value that a numerical search finds, in {len(found)} case(s)"
        return exact, Derivation(("stationary point",), checks=(check,))
    if others:
        raise DerivationError(f"the minimum has no closed form in {', '.join(map(str, others))}; give numbers for them")
    route = f"numerical search from several starts, then Newton's method to {TOLERANCE:g}"
    return dict(zip(unknowns, map(sympy.Float, found[0][1].point), strict=True)), Derivation((route,))


def _through(
    found: Sequence[tuple[Point, _Minimum]],
    objective: Expr,
    margins: list[Expr],
    unknowns: Sequence[Symbol],
    region: Region,
) -> tuple[dict[Symbol, Expr], list[Expr]]:
    """One formula for all these minima, if any, and the functions at whose zeros it may cease to hold."""
    active = found[0][1].multipliers.keys()
    if any(minimum.multipliers.keys() != active for _, minimum in found):
        return {}, []
    multipliers = [sympy.Dummy(f"multiplier{k}") for k in active]
    lagrangian = objective - sympy.Add(*(m * margins[k] for m, k in zip(multipliers, active, strict=True)))
    variables = [*unknowns, *multipliers]
    rows = [(case, map(sympy.Float, (*minimum.point, *minimum.multipliers.values()))) for case, minimum in found]
    seen = Witnesses([evaluator({**case, **dict(zip(variables, row, strict=True))}, 30) for case, row in rows])
    if not (solved := eliminate([derivative(lagrangian, x) for x in variables], variables, region, seen)):
        return {}, []
    exact = {x: solved[x].expr for x in unknowns}
    slacks = (margin.xreplace(exact) for k, margin in enumerate(margins) if k not in active)
    return exact, [*turns(*exact.values()), *(solved[m].expr for m in multipliers), *slacks]


def _compiled(rows: list[list[Expr]], arguments: tuple[Symbol, ...], region: Region) -> Callable[..., Any]:
    entries: dict[Index, Expr] = {
        (i, j): entry for i, row in enumerate(rows) for j, entry in enumerate(row) if entry != 0
    }
    notation, shape = Notation("jets", "Jets", "j", "__"), (len(rows), len(rows[0]))
    return Formula(Quantity(notation, shape, entries, (), arguments, region)).compile()


class _Search:
    """Minimises the first function, where the others are zero or not negative."""

    def __init__(
        self, functions: list[Expr], equal: list[bool], unknowns: Sequence[Symbol], others: list[Symbol], region: Region
    ) -> None:
        self._equal, self._unknowns, self._region = np.array(equal, bool), unknowns, region
        self._functions, arguments = functions, (*unknowns, *others)
        slopes = [[derivative(f, x) for x in unknowns] for f in functions]
        bends = [[derivative(slope, x) for slope in row for x in unknowns] for row in slopes]
        # Apart, as the descents need no Hessian, and its entries are long and often need more digits.
        self._first = _compiled([[f, *row] for f, row in zip(functions, slopes, strict=True)], arguments, region)
        self._second = _compiled(bends, arguments, region)

    def least(self, case: Point) -> _Minimum | None:
        """None unless the lowest point that any descent reaches is a stationary one."""
        self._case = [*map(float, case.values())]
        self._table = lru_cache(maxsize=64)(lambda *x: self._first(*x, *self._case))
        region = self._region.at(case)
        starts = near = list(scattered(region, _STARTS, _SPREADS))
        for function in self._functions:
            starts = starts + [
                start for start in centred(near, [function.xreplace(case)], region) if start not in starts
            ]
        with np.errstate(all="ignore"):
            points = [np.array([float(start[x]) for x in self._unknowns]) for start in starts]
            scale = min([1, *(np.abs(self._at(x)[1][0]) @ abs(x) or 1 for x in points[:1])])  # of the objective
            ends = [self._descended(x, scale) for x in points]
            feasible = sorted((x for x in ends if self._is_feasible(x)), key=lambda x: self._at(x)[0][0])
            for x in feasible:
                if minimum := self._polished(x):
                    lowest = self._at(feasible[0])[0][0]
                    return minimum if minimum.value <= lowest + 1e-4 * (scale + abs(lowest)) else None
        return None

    def _at(self, x: Any) -> tuple[Any, Any]:
        """Values and gradients."""
        table = self._table(*map(float, x))
        if not np.isfinite(table).all():
            table = np.zeros_like(table)
            table[:, 0] = [_WALL, *[-_WALL] * len(self._equal)]
        return table[:, 0], table[:, 1:]

    def _descended(self, start: Any, scale: float) -> Any:
        from scipy.optimize import minimize

        def part(rows: Any, order: int) -> Any:
            return lambda x: self._at(x)[order][rows] / (scale if np.ndim(rows) == 0 else 1)

        groups = {"eq": np.flatnonzero(self._equal) + 1, "ineq": np.flatnonzero(~self._equal) + 1}
        limits = [{"type": k, "fun": part(rows, 0), "jac": part(rows, 1)} for k, rows in groups.items() if len(rows)]
        options = {"ftol": 1e-9, "maxiter": 60}
        return minimize(part(0, 0), start, jac=part(0, 1), method="SLSQP", constraints=limits, options=options).x

    def _distances(self, x: Any) -> Any:
        """To each constraint's boundary, to first order, and relative to the point."""
        values, gradients = self._at(x)
        return values[1:] / (np.linalg.norm(gradients[1:], axis=1) * (1e-3 + np.linalg.norm(x)) + 1e-300)

    def _is_feasible(self, x: Any, slack: float = 1e-6) -> bool:
        distances = self._distances(x)
        return bool(self._at(x)[0][0] < _WALL and (np.where(self._equal, abs(distances), -distances) <= slack).all())

    def _polished(self, x: Any) -> _Minimum | None:
        """Newton's method on the conditions of Lagrange."""
        active, n = np.flatnonzero(self._equal | (self._distances(x) < 1e-5)), len(x)
        gradients = self._at(x)[1]
        multipliers = np.linalg.lstsq(gradients[active + 1].T, gradients[0])[0]
        for _ in range(30):
            (values, gradients), hessians = self._at(x), self._second(*x, *self._case).reshape(-1, n, n)
            if not np.isfinite(hessians).all():
                return None
            normals, curvature = gradients[active + 1], hessians[0] - np.tensordot(multipliers, hessians[active + 1], 1)
            system = np.block([[curvature, -normals.T], [normals, np.zeros((len(active),) * 2)]])
            try:
                step, multipliers = np.split(np.linalg.solve(system, -np.append(gradients[0], values[active + 1])), [n])
            except np.linalg.LinAlgError:
                return None
            x = x + step
            if np.linalg.norm(step) <= TOLERANCE * (1e-3 + np.linalg.norm(x)):
                pushes = (multipliers[~self._equal[active]] >= -TOLERANCE * (1 + abs(multipliers).sum())).all()
                x = np.where(abs(x) < 1e-15 * (10 + abs(x).max()), 0, x)
                found = _Minimum(self._at(x)[0][0], x, dict(zip(active.tolist(), multipliers, strict=True)))
                tangents = np.linalg.svd(normals)[2][len(active) :] if len(active) else np.eye(n)
                bends_up = (np.linalg.eigvalsh(tangents @ curvature @ tangents.T) >= -1e-9 * abs(curvature).max()).all()
                return found if pushes and bends_up and self._is_feasible(x, 1e-10) else None
        return None

"""Hold closed forms of integrals and sums against quadrature."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np
import sympy
from sympy import Expr, Symbol, true
from sympy.logic.boolalg import Boolean

from symgeom.algebra.domains import REALS, Domain, Region
from symgeom.algebra.integrand import plan
from symgeom.algebra.precise import evaluator, real_part
from symgeom.algebra.sampling import Point, sample
from symgeom.numerics.quadrature import Quadrature

_AGREEMENT = 1e-6
_CONVERGED = 1e-7
_MOST_POINTS = 9


class Verdict(NamedTuple):
    status: Literal["confirmed", "refuted", "inconclusive"]
    detail: str
    found: float | None = None  # for a refutation, the numeric value (inf if it diverges)


class _Finding(NamedTuple):
    """One claim at one point where the integral could be computed."""

    claim: int
    point: Point
    claimed: complex
    found: float
    difference: float  # relative to the integral of the modulus
    agrees: bool


def check(
    density: Expr,
    variables: Sequence[Symbol],
    region: Region,
    claims: Sequence[tuple[Expr, Expr]],
    conditions: Boolean = true,
) -> Verdict:
    """Whether ∫ f·density = value for each claim (f, value), at generic points that satisfy the conditions.

    Raises InputError where the density is negative or not real.
    """
    claims = [(sympy.S(f), sympy.S(value)) for f, value in claims]
    support = {variable: region.domains.get(variable, REALS) for variable in variables}
    cut = sympy.And(*(condition for condition in region.where if condition.has_free(*variables)))
    try:
        comparison = _Comparison(density, cut, support, claims)
    except NotImplementedError as error:
        return Verdict("inconclusive", str(error))
    symbols = comparison.symbols() | conditions.free_symbols
    points = _points(region.without(variables), symbols, conditions)
    needed = 2 if symbols else 1
    findings: list[_Finding] = []
    tried = 0
    while batch := list(islice(points, (3 if len(variables) == 1 else 2) if tried < _MOST_POINTS else 0)):
        tried += len(batch)
        findings += comparison.at(batch)
        wrong = [finding for finding in findings if not finding.agrees]
        for finding in wrong:
            if sum(other.claim == finding.claim for other in wrong) >= needed:
                return _refutation(finding, claims)
        counts = np.bincount([finding.claim for finding in findings], minlength=len(claims))
        if not wrong and counts.min(initial=needed) >= needed:
            largest = max((finding.difference for finding in findings), default=0.0)
            return Verdict("confirmed", f"{comparison.method} at {_counted(tried)}, largest error {largest:.0e}")
        if not symbols:
            break
    if not tried:
        return Verdict("inconclusive", "no point was found that satisfies the conditions")
    if wrong:
        return Verdict("inconclusive", f"one of {_counted(tried)} disagrees: {_refutation(wrong[0], claims).detail}")
    return Verdict("inconclusive", f"{comparison.method} did not converge at enough of {_counted(tried)}")


def _points(region: Region, symbols: set[Symbol], conditions: Boolean) -> Iterator[Point]:
    yield from sample(region.extended(where=[conditions]), _MOST_POINTS, free=symbols)


class _Comparison:
    def __init__(
        self, density: Expr, cut: Boolean, support: Mapping[Symbol, Domain], claims: Sequence[tuple[Expr, Expr]]
    ) -> None:
        self.weight = density if cut is true else sympy.Piecewise((density, cut), (0, True), evaluate=False)
        self.support, self.values = support, [value for _, value in claims]
        self.plan = plan(self.weight, [f for f, _ in claims], support, scipy_is_cheap=False)
        self.method = "quadrature"
        if len(support) > 2:
            raise NotImplementedError("more than two variables")

    def symbols(self) -> set[Symbol]:
        return sympy.Tuple(*self.plan.parameters, *self.values).free_symbols

    def at(self, points: Sequence[Point]) -> list[_Finding]:
        """A quick attempt may miss a mode, so only a thorough one can disagree."""
        findings = self._attempt(points, thorough=False)
        doubtful = [p for p in points if sum(f.agrees for f in findings if f.point is p) < len(self.values)]
        if doubtful and (len(doubtful) > len(points) - 2 or not all(finding.agrees for finding in findings)):
            findings = [f for f in findings if f.point not in doubtful] + self._attempt(doubtful, thorough=True)
        return findings

    def _attempt(self, points: Sequence[Point], thorough: bool) -> list[_Finding]:
        evaluators = [evaluator(point, 20) for point in points]
        parameters = [np.array([real_part(at(expr)) for at in evaluators]) for expr in self.plan.parameters]
        estimate = Quadrature(self.plan.integrand, _CONVERGED / 4, thorough).estimate(parameters, len(points))
        findings = []
        for column, (point, at) in enumerate(zip(points, evaluators, strict=True)):
            for claim, value in enumerate(self.values):
                found, size, error = (float(part[claim + 1, column]) for part in estimate)
                if not (error <= _CONVERGED * size or math.isinf(found)) or math.isnan(found):
                    continue
                claimed = at(value)
                if not _difference(claimed, found, size) <= _AGREEMENT:
                    claimed = evaluator(point, 120)(value)
                if not math.isnan(difference := _difference(claimed, found, size)):
                    findings.append(_Finding(claim, point, claimed, found, difference, difference <= _AGREEMENT))
        return findings


def _difference(claimed: complex, found: float, size: float) -> float:
    if claimed != claimed:
        return math.nan
    if claimed == found:
        return 0.0
    return abs(claimed - found) / size if 0 < size < math.inf else math.inf if abs(claimed - found) > 1e-40 else 0.0


def _refutation(finding: _Finding, claims: Sequence[tuple[Expr, Expr]]) -> Verdict:
    f = str(claims[finding.claim][0])
    subject = "the mass" if f == "1" else f"the expectation of {f if len(f) < 60 else f[:57] + '...'}"
    claimed = finding.claimed if math.isnan(real_part(finding.claimed)) else finding.claimed.real
    detail = f"{subject} is {finding.found:.9g}, not {claimed:.9g}{_place(finding.point)}"
    return Verdict("refuted", detail, finding.found)


def _place(point: Point) -> str:
    return ", at " + ", ".join(f"{symbol} = {float(value):.6g}" for symbol, value in point.items()) if point else ""


def _counted(points: int) -> str:
    return f"{points} point{'s' * (points != 1)}"

"""Claimed values of integrals beside numeric ones, at given values of the parameters."""

import cmath
import math
from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any, NamedTuple

import numpy as np
import sympy
from sympy import Expr, Symbol
from sympy.logic.boolalg import Boolean

from symgeom.algebra.domains import REALS, Domain, Integers, Interval, Points, Region, described
from symgeom.algebra.integrals.landmarks import has_mixture
from symgeom.algebra.integrals.planning import plan
from symgeom.algebra.precise import evaluator, real_part
from symgeom.algebra.sampling import Point
from symgeom.errors import InputError
from symgeom.numerics.cubature import MOST_VARIABLES, estimate_by_cubature
from symgeom.numerics.cumulants import MOST_SUMS, Choice
from symgeom.numerics.quadrature import Integrand, Quadrature
from symgeom.numerics.trapezoid import Estimate

_AGREEMENT = 1e-6
_MOST_TERMS = 3e5
_SMALL_COUNT = 4


class Finding(NamedTuple):
    """One claim at one point where the numeric value decides it."""

    claim: int
    point: Point
    claimed: complex
    found: float
    difference: float  # relative to the integral of the modulus
    agrees: bool


class Claims:
    """Claimed integrals against one density, with the numeric method that suits its variables."""

    def __init__(
        self, density: Expr, cut: Boolean, support: Mapping[Symbol, Domain], claims: Sequence[tuple[Expr, Expr]]
    ) -> None:
        self._weight = density if cut is sympy.true else sympy.Piecewise((density, cut), (0, True), evaluate=False)
        self._support, self._values = support, [value for _, value in claims]
        self._is_rough = len(support) > 2 and not _has_few_terms(support)
        if self._is_rough and len(support) > MOST_VARIABLES:
            raise NotImplementedError(f"no numeric check reaches beyond {MOST_VARIABLES} variables")
        factors = [f for f, _ in claims]
        self._products: list[Choice] = [(n,) for n in range(len(factors))]
        if self._is_rough:
            factors, self._products = _factorised(factors)
        self._integrand, self._parameters = plan(self._weight, factors, support, scipy_is_cheap=False)
        self._is_mixed = bool(self._integrand.guides) and has_mixture([self._weight, *factors], list(support))
        self.method = "quadrature" if any(isinstance(d, Interval) for d in support.values()) else "summation"
        self.method = "cubature" if self._is_rough else self.method
        # How many rounds of points are worth trying while nothing disagrees.
        self.patience = 3 if len(support) == 1 else 2 if len(support) <= 4 else 1
        # Quadrature takes seconds to follow ridges that cross the plane, where a Gauss rule often agrees at once.
        calls = sympy.Tuple(*(f for f, _ in claims)).atoms(sympy.erf, sympy.erfc, sympy.exp)
        slanted = any(call.free_symbols >= support.keys() for call in calls)
        self._shortcut = copy(self) if slanted and list(support.values()) == [REALS, REALS] else None
        if self._shortcut:
            self._shortcut._is_rough = True

    def affordable(self, region: Region) -> list[Boolean]:
        """Conditions that keep a sum over many variables short."""
        if self._is_rough or len(self._support) <= 3:
            return []
        counts = [(s, d) for s, d in region.domains.items() if isinstance(d, Integers) and d.lower.is_Integer]
        return [s <= max(_SMALL_COUNT, d.lower + 2) for s, d in counts if s not in self._support]

    def symbols(self) -> set[Symbol]:
        return sympy.Tuple(*self._parameters, *self._values).free_symbols

    def at(self, points: Sequence[Point]) -> list[Finding]:
        """A quick attempt may miss a mode, so only a thorough one can disagree."""
        if self._shortcut:
            findings = self._shortcut._attempt(points, thorough=False)
            if sum(finding.difference <= _AGREEMENT for finding in findings) == len(points) * len(self._values):
                return findings
        findings = self._attempt(points, thorough=False)
        if self._is_rough:
            return findings
        doubtful = [point for point in points if any(f.point is point and not f.agrees for f in findings)]
        if len(self._support) == 1:
            doubtful = [p for p in points if sum(f.point is p and f.agrees for f in findings) < len(self._values)]
        if doubtful:
            findings = [f for f in findings if f.point not in doubtful] + self._attempt(doubtful, thorough=True)
        return findings

    def _estimate(self, integrand: Integrand, parameters: Sequence[Any], points: int, thorough: bool) -> Estimate:
        if self._is_rough:
            return estimate_by_cubature(integrand, self._products, parameters, points)
        tolerance = _AGREEMENT / (40 if len(self._support) == 1 else 4)
        return Quadrature(integrand, tolerance, thorough).estimate(parameters, points)

    def _attempt(self, points: Sequence[Point], thorough: bool) -> list[Finding]:
        evaluators = [evaluator(point, 20) for point in points]
        parameters = [np.array([real_part(at(expr)) for at in evaluators]) for expr in self._parameters]
        estimate = self._estimate(self._integrand, parameters, len(points), thorough)
        findings = []
        for i, (point, at) in enumerate(zip(points, evaluators, strict=True)):
            (mass, modulus, _), *columns = np.array(estimate)[:, :, i].T.tolist()
            if not thorough and not mass >= modulus * (1 - 1e-9):
                self._refuse_if_not_a_density(point, [parameter[i : i + 1] for parameter in parameters])
            precisely = evaluator(point, 60)  # as a closed form may cancel
            for claim, (found, size, error) in enumerate(columns):
                if size < 1e-12 * modulus < math.inf and self._values[claim] == 0:  # f is zero but for rounding
                    found, error = 0.0, 0.0
                if math.isinf(size):  # not absolutely convergent, whatever its sign
                    found, error = found if math.isinf(found) else math.inf, 0.0
                if math.isnan(found) or not error <= (1e-2 if self._is_rough else _AGREEMENT / 2) * size:
                    continue
                tolerance = max(_AGREEMENT, 2 * error / size) if error else _AGREEMENT
                claimed = at(self._values[claim])
                if not _difference(claimed, found, size) <= tolerance:
                    claimed = precisely(self._values[claim])
                difference = _difference(claimed, found, size)
                if difference <= tolerance or difference > self._margin(tolerance):
                    found = float(f"{found:.{3 if tolerance > 1e-4 else 5}g}") if self._is_rough else found
                    findings.append(Finding(claim, point, claimed, found, difference, difference <= tolerance))
        return findings

    def _margin(self, tolerance: float) -> float:
        """How far off a claim must be to be refuted. Cubature may understate its error, and miss a second peak."""
        if not self._is_rough:
            return 0.0
        if self._is_mixed or (self._integrand.guides and tolerance > _AGREEMENT):
            return math.inf
        return max(3 * tolerance, min(10 * tolerance, 0.01), 1e-4)

    def _refuse_if_not_a_density(self, point: Point, parameters: Sequence[Any]) -> None:
        """Watch the nodes of a second run for one where the density is negative or not real, then make sure."""
        suspects: list[tuple[float, list[float]]] = []

        def watched(*arguments: Any) -> Sequence[Any]:
            log_weight, sign, *_ = outputs = self._integrand.factors(*arguments)
            anchors, offsets, log_offsets = (arguments[len(parameters) + part :: 3] for part in range(3))
            log_weight, sign, *x = np.broadcast_arrays(log_weight, sign, *map(np.add, anchors, offsets))
            remoteness = sum(np.abs(np.nan_to_num(log_offset, neginf=0)) for log_offset in log_offsets)
            plainness = np.where(np.isnan(log_weight), 0, np.minimum(log_weight, 0)) - remoteness
            plainness = np.where(~(sign >= 0) | np.isnan(log_weight), np.nan_to_num(plainness, nan=-99), -np.inf)
            suspects.append((plainness.max(), [float(column.flat[plainness.argmax()]) for column in x]))
            return outputs

        self._estimate(self._integrand._replace(factors=watched), parameters, 1, False)
        for plainness, values in sorted(suspects, reverse=True)[:3]:
            if plainness < -40:
                return
            where = {
                variable: sympy.Integer(round(value)) if isinstance(domain, Integers) else sympy.Rational(value)
                for (variable, domain), value in zip(self._support.items(), values, strict=True)
            }
            where |= {symbol: value for symbol, value in point.items() if symbol in self.symbols()}
            rough, value = (evaluator(where, digits)(self._weight) for digits in (40, 60))
            if cmath.isclose(rough, value, rel_tol=0.1) and not real_part(value) >= 0:  # or else it is rounding
                raise InputError(
                    f"the density is {'negative' if real_part(value) < 0 else 'not real'} at {described(where, 6)}"
                )


def _factorised(integrands: Sequence[Expr]) -> tuple[list[Expr], list[Choice]]:
    """The distinct factors, and which of them each integrand multiplies."""
    numbers: dict[Expr, int] = {}
    products = []
    for f in integrands:
        choice: list[int] = []
        for factor in sympy.Mul.make_args(f):
            repeats = factor.is_Pow and factor.exp.is_Integer and 0 < factor.exp.p <= MOST_SUMS
            base, times = factor.args if repeats else (factor, 1)
            choice += [numbers.setdefault(base, len(numbers))] * int(times)
        products.append(tuple(sorted(choice)))
    return list(numbers), products


def _difference(claimed: complex, found: float, size: float) -> float:
    """NaN if the claim has no value."""
    if claimed != claimed:
        return math.nan
    if claimed == found or abs(claimed - found) < 1e-80:
        return 0.0
    return abs(claimed - found) / size if 0 < size < math.inf else math.inf


def _has_few_terms(support: Mapping[Symbol, Domain]) -> bool:
    """Whether it is a short sum, of integrals at most; a parameter in a bound stands for a small number."""
    counts, shared = [], 0
    for domain in support.values():
        count = sympy.S(len(domain.values) if isinstance(domain, Points) else domain.upper - domain.lower + 1)
        small = 9 if len(support) <= 3 else _SMALL_COUNT
        most = float(count.xreplace({s: sympy.S(0 if s in support else small) for s in count.free_symbols}))
        if count.has_free(*support) and most > 1:  # k counts with a total of at most n: C(n + k, k) terms
            shared += 1
            counts.append((most + shared) / (shared + 1))
        else:
            counts.append(max(most, 2))
        if isinstance(domain, Interval):
            counts[-1] = math.inf
    return math.prod(counts[:-1]) * min(counts[-1], 200) <= _MOST_TERMS

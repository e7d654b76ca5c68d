"""An integral or sum over one variable in mpmath, on the cuts and peaks that quadrature in floats has found."""

import math
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import count, pairwise
from typing import Any

import mpmath
import numpy as np
import sympy
from mpmath import mpf
from sympy import Expr, Symbol

from symgeom.algebra.domains import Domain, Integers
from symgeom.algebra.integrals import landmarks
from symgeom.algebra.precise import FAILURES, function_of
from symgeom.algebra.sampling import Point
from symgeom.numerics.intervals import Pieces
from symgeom.numerics.quadrature import Quadrature

_GUARD = 64  # bits
_MOST_BITS = 2000  # with which a point is told from the end of its interval
_MOST_NODES = 40  # for each bit asked for
_REMOTE = 1e12  # in log x

End = Callable[[], Any]  # its value at the working precision


class UnresolvedError(ArithmeticError):
    """The digits asked for are out of reach."""


def integrate_precisely(
    factor: Expr,
    density: Expr | None,
    support: dict[Symbol, Domain],
    point: Point,
    survey: tuple[Quadrature, Sequence[float]],
    bits: int,
) -> tuple[mpf, mpf] | None:
    """The value and its error, which is 2^-bits of the integral of the modulus, or rounding; None if that fails."""
    try:
        with mpmath.workprec(bits + _GUARD):
            return _Integration(factor, density, support, point, survey, bits).result()
    except FAILURES:
        return None


class _Integration:
    """Each term and each total is an array: the mass, the integral, and the integral of the modulus."""

    def __init__(
        self,
        factor: Expr,
        density: Expr | None,
        support: dict[Symbol, Domain],
        point: Point,
        survey: tuple[Quadrature, Sequence[float]],
        bits: int,
    ) -> None:
        ((self._x, self._domain),) = support.items()
        self._weight, self._factor = (factor, sympy.S.One) if density is None else (density, factor)
        self._has_unit_mass = density is not None
        self._point, (self._quadrature, self._parameters), self._bits = point, survey, bits
        self._values = function_of(self._x, point)
        self._tolerance, self._budget = mpf(2) ** -bits, _MOST_NODES * bits
        self._scale = _zeros()  # the largest term so far
        # What is left of terms that cancel within the factor, which are taken to be of order 1.
        self._rounding = self._tolerance / 2 ** (_GUARD - 8) if self._has_unit_mass else 0

    def result(self) -> tuple[mpf, mpf]:
        pieces = self._quadrature.pieces_at(self._parameters)
        if not len(pieces.owner):
            raise UnresolvedError
        is_sum = isinstance(self._domain, Integers)
        mass, value, size = self._sum(pieces) if is_sum else self._integral(self._ends(pieces))
        if self._has_unit_mass and not abs(mass - 1) < 256 * self._tolerance:
            raise UnresolvedError
        return value, size * self._tolerance + self._rounding

    def _term(self, x: mpf) -> np.ndarray:
        self._budget -= 1
        value = self._values(x)
        weight = value(self._weight)
        product = weight and weight * value(self._factor)
        if self._budget < 0 or not mpmath.isfinite(product) or product.imag:
            raise UnresolvedError
        return np.array([weight.real, product.real, abs(product)])

    def _is_negligible(self, change: np.ndarray, total: np.ndarray, share: float = 1.0) -> bool:
        mass, _, size = np.maximum(abs(total), self._scale) * self._tolerance * share
        return abs(change[0]) <= mass and abs(change[1]) <= size + self._rounding * share

    def _ends(self, pieces: Pieces) -> list[End]:
        """Bounds and kinks with all their digits, and those cuts at peaks that lie apart from them."""

        def exact(expr: Expr) -> End:
            return lambda: self._values(None)(expr)

        def is_inside(end: End) -> bool:
            try:
                return not end().imag and ends[0]() < end().real < ends[1]()
            except FAILURES:
                return False

        ends = [exact(sympy.S(bound)) for bound in (self._domain.lower, self._domain.upper)]  # type: ignore[union-attr]
        cuts = landmarks.cuts(self._weight, [self._factor], {self._x: self._domain})[self._x]
        kinks = landmarks.unsolved_kinks([self._weight, self._factor], self._x)
        for end in filter(is_inside, map(exact, cuts)):
            if not any(
                mpmath.almosteq(end(), other(), self._tolerance, 0) for other in ends if mpmath.isfinite(other())
            ):
                ends.append(end)
        found = [self._polished(mpf(cut), kinks) for cut in pieces.lower[1:].tolist()]
        apart = [x for x in found if all(abs(x - end()) > 1e-13 * abs(x) for end in ends)]
        return sorted([*ends, *(exact(Expr._from_mpmath(x, mpmath.mp.prec)) for x in apart)], key=lambda end: end())

    def _polished(self, x: mpf, kinks: Sequence[Expr]) -> mpf:
        """The zero of a switch that lies next to x, if there is one."""
        step = abs(x) * 1e-5 + 1e-12
        for kink in kinks:
            switch = partial(lambda u, at: self._values(at)(u).real, kink)
            if x - step > self._values(None)(self._domain.lower) and switch(x - step) * switch(x + step) < 0:  # type: ignore[union-attr]
                return mpmath.findroot(switch, (x - step, x + step), solver="anderson", verify=False)
        return x

    def _integral(self, ends: Sequence[End]) -> np.ndarray:
        lower, upper = np.array([(float(a()), float(b())) for a, b in pairwise(ends)]).T
        peaks = self._quadrature.peaks_at(self._parameters, Pieces(np.zeros(len(lower), int), lower, upper))
        total = _zeros()
        for i in np.argsort(-peaks.log_mass):
            total += self._trapezoid(ends[i], ends[i + 1], float(peaks.centre[i]), float(peaks.width[i]))
        return total

    def _trapezoid(self, lower: End, upper: End, centre: float, width: float) -> np.ndarray:
        """Over t = centre + width sinh(u), with x from t as in `Pieces.place`."""
        start, stop = lower(), upper()

        @cache
        def at(u: float) -> np.ndarray:
            cosh, sinh = mpmath.cosh(u), mpmath.sinh(u)
            t, is_bounded = centre + width * sinh, mpmath.isfinite(stop - start)
            if abs(t) > _REMOTE:
                raise UnresolvedError
            small = mpmath.exp(-abs(t) if is_bounded else t)
            offset = (stop - start) * small / (1 + small) if is_bounded else small
            end, rough, side = (upper, stop, -1) if mpmath.isinf(start) or (is_bounded and t > 0) else (lower, start, 1)
            extra = max(mpmath.mag(rough) - mpmath.mag(offset), 0) if rough else 0
            if extra > _MOST_BITS:
                raise UnresolvedError
            with mpmath.extraprec(extra // 64 * 64):
                term = self._term(end() + side * offset)
            return term * (width * cosh * (offset / (1 + small) if is_bounded else offset))

        def reach(side: int) -> int:
            """In steps: to the second term in a row that is negligible and no larger than the one before."""
            quiet, previous = 0, at(0.0)
            for n in count(1):
                term = at(side * n * step)
                self._scale = np.maximum(self._scale, abs(term) * step)
                is_quiet = self._is_negligible(term[::2], _zeros(), 1 / 64) and abs(term[0]) <= abs(previous[0])
                quiet, previous = (quiet + 1) * is_quiet, term
                if quiet >= 2 and n * step >= 2:
                    break
            return side * (n - quiet + 1)

        step = 0.25
        first, last = reach(-1), reach(1)
        total = sum((at(n * step) for n in range(first, last + 1)), _zeros()) * step
        while True:
            first, last, step, previous = 2 * first, 2 * last, step / 2, total
            total = total / 2 + sum(at(n * step) for n in range(first + 1, last, 2)) * step
            # Each halving nearly doubles the number of right digits.
            if self._is_negligible(total - previous, total, 2.0 ** (self._bits // 4)):
                return total

    def _sum(self, pieces: Pieces) -> np.ndarray:
        """Term by term near the ends of each piece, and between them by Gregory's formula."""
        total, orders = _zeros(), self._bits // 3
        window = 3 * self._bits
        for lower, upper in zip((pieces.lower + 0.5).tolist(), (pieces.upper - 0.5).tolist(), strict=True):
            if upper - lower < 2 * (window + orders):
                total += sum(self._term(mpf(x)) for x in range(int(lower), int(upper) + 1))
                continue
            edges = []
            for end, side in ((lower, 1), (upper, -1)):
                if math.isfinite(end):
                    terms = [self._term(mpf(end) + side * n) for n in range(window + orders)]
                    total += sum(terms[:window])
                    edges.append(terms[window:])
            self._scale = np.maximum(self._scale, abs(total))
            if not all(self._is_negligible(term[::2], total, 1e-6) for terms in edges for term in terms[:2]):
                if (self._weight * self._factor).has(sympy.sin, sympy.cos):  # they may differ between integers
                    raise UnresolvedError
                total += sum(self._gregory(terms, total) for terms in edges)
            elif self._has_unit_mass and abs(total[0] - 1) < self._tolerance and not self._quadrature.integrand.guides:
                continue
            total += self._integral([lambda x=x: mpf(x) for x in (lower + window, upper - window)])
        return total

    def _gregory(self, terms: Sequence[np.ndarray], total: np.ndarray) -> np.ndarray:
        """What a sum exceeds its integral by, at the end where it has these terms."""
        coefficients, correction, differences = [mpf(1)], _zeros(), np.array(terms)
        while len(differences):
            coefficients.append(-mpmath.fsum(c * (-1) ** n / (n + 1) for n, c in enumerate(reversed(coefficients), 1)))
            correction += (last := differences[0] * coefficients[-1])
            differences = np.diff(differences, axis=0)
        if not self._is_negligible(last, total):
            raise UnresolvedError
        return correction * [1, 1, 0]


def _zeros() -> np.ndarray:
    return np.array([mpf(0)] * 3)

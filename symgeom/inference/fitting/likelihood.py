"""The mean log-likelihood of a sample and its first two derivatives, on generated code."""

from collections.abc import Callable, Iterator, Sequence
from operator import mul
from typing import NamedTuple

import numpy as np
import sympy
from sympy import Add, Expr, S

from symgeom.algebra.calculus import derivative
from symgeom.algebra.memory import remembered
from symgeom.expectation.exponential import ExponentialForm
from symgeom.expectation.law import Law
from symgeom.inference.fitting.data import Sample
from symgeom.inference.fitting.domain import Domain
from symgeom.inference.fitting.kernels import Kernel, kernel
from symgeom.numerics.double import Array

_ROUNDING = 2.0**-51
_LOST = 1e-4  # a value that rounding may move by more than this is none
_BATCH = 2**14  # pairs of a point and an observation at a time


class Jet(NamedTuple):
    value: float
    gradient: Array
    information: Array  # minus the Hessian, or what equals that at a maximum


class Expansion:
    """A log-density and its derivatives, as sums of coefficient(parameters) · term(variables, parameters).

    Only the terms are averaged over the data, and those that are free of the parameters only once.
    """

    def __init__(self, law: Law, value: Expr, scores: list[Expr], information: Callable[[int, int], Expr]) -> None:
        self.law, self._scores, n = law, scores, len(scores)
        self._known = (*law.parameters, *law.constants)
        upper = [(i, j) for i in range(n) for j in range(i, n)]
        second = [information(i, j) for i, j in upper]
        self.square = 1 + n + np.array([[upper.index((min(i, j), max(i, j))) for j in range(n)] for i in range(n)])
        self.length = 1 + n + len(upper)
        if moving := law.moving_bounds:
            value += sympy.Piecewise((0, sympy.And(*moving)), (S.NegativeInfinity, True))
        parts = [(row, *part) for row, f in enumerate([value, *self._scores, *second]) for part in _split(f, law)]
        rows, self._coefficients, terms = zip(*parts, strict=True)
        self._statistics = [t for t in dict.fromkeys(terms) if t != 1 and not t.has_free(*law.parameters)]
        self._mixed = [t for t in dict.fromkeys(terms) if t.has_free(*law.parameters)]
        places = {term: place for place, term in enumerate([S.One, *self._statistics, *self._mixed])}
        self.rows, self.places = np.array(rows), np.array([places[term] for term in terms])
        self._in_value = rows.count(0)

    @classmethod
    def of(cls, law: Law, log_density: Expr) -> "Expansion":
        """With the observed information."""
        value = _with_exponentials(log_density, law)
        scores = [derivative(value, parameter) for parameter in law.parameters]
        return cls(law, value, scores, lambda i, j: -derivative(scores[i], law.parameters[j]))

    @classmethod
    def in_statistics(cls, law: Law, form: ExponentialForm) -> "Expansion":
        """A full family has the score ∂θ·(F - η), and the Fisher metric ∂θ·∂η for its information."""
        statistics = [f.expr for f in form.statistics]
        value = Add(
            *(t.expr * f for t, f in zip(form.natural, statistics, strict=True)),
            form.carrier.expr,
            -form.potential.expr,
        )
        if not form.is_full:
            return cls.of(law, value)
        slopes = [[slope.expr for slope in row] for row in form.jacobian]
        rates = [[eta.diff(parameter).expr for eta in form.means] for parameter in law.parameters]
        means = [-eta.expr for eta in form.means]
        scores = [Add(*map(mul, row, statistics), *map(mul, row, means)) for row in slopes]
        return cls(law, value, scores, lambda i, j: Add(*map(mul, slopes[i], rates[j])))

    @property
    def needs_one_pass(self) -> bool:
        return not self._mixed

    def _of_data(self, outputs: Sequence[Expr], rescale: bool) -> Kernel:
        return kernel((*self._known, *self.law.variables), outputs, self.law.region, rescale=rescale)

    @remembered
    def statistics(self, rescale: bool) -> Kernel:
        return self._of_data(self._statistics, rescale)

    @remembered
    def scores(self) -> Kernel:
        return self._of_data(self._scores, True)

    @remembered
    def kernels(self, derivatives: bool, rescale: bool) -> tuple[Kernel, Kernel]:
        """For the coefficients and for the terms that hold parameters. Those of the value come first in each."""
        count = len(self.rows) if derivatives else self._in_value
        mixed = self._mixed[: max(0, self.places[:count].max() - len(self._statistics))]
        coefficients = kernel(self._known, self._coefficients[:count], self.law.field.region, rescale=rescale)
        return coefficients, self._of_data(mixed, rescale)


def _split(f: Expr, law: Law, whole: bool = True) -> Iterator[tuple[Expr, Expr]]:
    """A factor such as x - mu stays together: its parts may be far larger than it is."""
    if f.is_Add and (whole or not all(part.is_polynomial() for part in f.args)):
        for part in f.args:
            yield from _split(part, law)
    elif _has_cases(f, law):
        for n, (value, _) in enumerate(f.args):
            for coefficient, term in _split(value, law, False):
                yield coefficient, sympy.Piecewise(*((term if m == n else 0, c) for m, (_, c) in enumerate(f.args)))
    elif f != 0:
        factors = sympy.sift(sympy.Mul.make_args(f), lambda part: not part.has_free(*law.variables))
        coefficient, term = sympy.Mul(*factors[True]), sympy.Mul(*factors[False])
        is_compound = coefficient != 1 and (term.is_Add or _has_cases(term, law))
        inner = _split(term, law, False) if is_compound else [(S.One, term)]
        yield from ((coefficient * factor, part) for factor, part in inner)


def _has_cases(f: Expr, law: Law) -> bool:
    """Whether it is finite in each of several cases, which the variables choose between."""
    is_finite = isinstance(f, sympy.Piecewise) and not f.has(S.NegativeInfinity)
    return is_finite and all(case is sympy.true or case.has_free(*law.variables) for _, case in f.args)


def _with_exponentials(f: Expr, law: Law) -> Expr:
    """A power with a parameter in its exponent shares its logarithm with its derivatives, and its base is positive."""
    powers = {p for p in law.density.atoms(sympy.Pow) | f.atoms(sympy.Pow) if p.exp.has_free(*law.parameters)}
    f = f.xreplace({sympy.Abs(p.base, evaluate=False): p.base for p in powers})
    return f.replace(
        lambda e: e.is_Pow and e.exp.has_free(*law.parameters), lambda p: sympy.exp(p.exp * sympy.log(p.base))
    )


class Likelihood:
    """An expansion with its data. It is -∞ outside the domain, and wherever it cannot be evaluated."""

    def __init__(self, expansion: Expansion, domain: Domain, sample: Sample) -> None:
        self.expansion, self.domain, self.sample = expansion, domain, sample
        self.margins, self.contains = domain.margins, domain.contains
        self._blocks = [] if expansion.needs_one_pass else sample.blocks
        for rescale in (False, True):
            statistics = self._means(expansion.statistics(rescale), [0.0] * len(domain.lower), sample.blocks)
            if np.isfinite(statistics).all():
                break
        self._fixed = [1.0, *statistics]

    def _means(self, terms: Kernel, point: Sequence[Array | float], blocks: list[tuple[list[Array], Array]]) -> Array:
        known = (*point, *self.domain.constants)
        sums = [
            [term @ weights if term.ndim else term for term in terms(*known, *columns)] for columns, weights in blocks
        ]
        return np.array(sums[0]) if len(sums) == 1 else np.sum(sums or [[]], axis=0)

    def values(self, points: Array, rescale: bool = False) -> Array:
        """At each row of `points`."""
        coefficients, terms = self.expansion.kernels(False, rescale)
        found = np.full(len(points), -np.inf)
        rows = np.flatnonzero(self.domain.contains(points.T))
        step = max(1, _BATCH // self.sample.width) if self._blocks else len(points)
        for first in range(0, len(rows), step):
            batch = np.ascontiguousarray(points[rows[first : first + step]].T)
            means = [*self._fixed, *self._means(terms, list(batch[:, :, None]), self._blocks)]
            pairs = zip(coefficients(*batch, *self.domain.constants), self.expansion.places, strict=False)
            parts = [coefficient * means[place] for coefficient, place in pairs]
            value, noise = sum(parts), _ROUNDING * sum(map(abs, parts))
            found[rows[first : first + step]] = np.where(noise > _LOST * (1 + abs(value)), np.nan, value)
        finite = np.isfinite(found)
        return np.where(finite, found, -np.inf) if rescale or finite.any() else self.values(points, True)

    def jet(self, point: Array, free: Array) -> tuple[Jet, Jet] | None:
        """In the free parameters, and how far rounding may have moved each number."""
        expansion = self.expansion
        if not self.domain.contains(point):
            return None
        for rescale in (False, True):
            coefficients, terms = expansion.kernels(True, rescale)
            means = np.concatenate([self._fixed, self._means(terms, list(point), self._blocks)])
            parts = np.array(coefficients(*point, *self.domain.constants)) * means[expansion.places]
            sizes = _ROUNDING * np.bincount(expansion.rows, abs(parts), expansion.length)
            square = expansion.square[free][:, free]
            noise = Jet(sizes[0], sizes[1 + free], sizes[square])
            if np.isfinite(noise.value + noise.gradient.sum() + noise.information.sum()):
                sums = np.bincount(expansion.rows, parts, expansion.length)
                is_lost = noise.value > _LOST * (1 + abs(sums[0]))
                return None if is_lost else (Jet(sums[0], sums[1 + free], sums[square]), noise)
        return None

    def empirical_information(self, point: Array) -> Array:
        """Fisher's, with the mean over the sample in place of the expectation."""
        total = np.zeros((len(point), len(point)))
        for columns, weights in self.sample.blocks:
            scores = self.expansion.scores()(*point, *self.domain.constants, *columns)
            table = np.array(np.broadcast_arrays(*scores, weights)[:-1])
            total += (table * weights) @ table.T
        return total

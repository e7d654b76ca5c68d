"""Estimation from what two sources can send (Amari and Nagaoka, sections 6.1 and 6.3)."""

from collections.abc import Callable, Hashable
from itertools import product
from math import comb, prod
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import sympy
from sympy import Symbol

from symgeom.algebra.calculus import derivative
from symgeom.algebra.conditions import all_of
from symgeom.algebra.derivation import by
from symgeom.algebra.domains import UNIT, Region
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.image import Witnesses
from symgeom.algebra.linear import rank, row_reduce
from symgeom.algebra.memory import Immutable, remembered
from symgeom.algebra.new_symbols import numbered
from symgeom.algebra.quantity import Notation
from symgeom.algebra.sampling import sample
from symgeom.algebra.scope import Scope
from symgeom.algebra.solving import eliminate
from symgeom.algebra.tensors import Tensor, contract, symmetric
from symgeom.errors import DerivationError, InputError, SingularMetricError
from symgeom.formula import Derived, Formula
from symgeom.inference.multiterminal.scoring import UNDETERMINED, solve
from symgeom.inference.multiterminal.tables import JointTable, require_two_variables
from symgeom.models.model import Model
from symgeom.numerics.double import Array

Code = Callable[[tuple[int, ...]], Hashable]

_INFORMATION = Notation("zero_rate_information", "Zero-rate information", "g^{M}", "__", symmetric(0, 1))
_LOST = Notation("zero_rate_loss", "Information lost at zero rate", r"\Delta g", "__", symmetric(0, 1))
_MESSAGES = Notation("message_information", "Information in the messages", "g^{N}", "__", symmetric(0, 1))
_SCORE = Notation("zero_rate_score", "Projected score", r"\ell^{M}", "_")
_ESTIMATOR = Notation("zero_rate_estimator", "Zero-rate estimator", r"\hat{\xi}", "^")
_JETS = Notation("jets", "Jets", "j")
_MOST_SAMPLES = 70_000  # pairs of sequences, or of types, that are listed
_STARTS = 6


class ZeroRateEstimate(NamedTuple):
    estimates: dict[str, float]
    covariance: Array  # the inverse of N g_M


class ZeroRateEstimation(Immutable):
    """For a model of two finite variables, of which only the two marginal types are seen.

    `frequencies` are the symbols for those: `eta_X_1`, ... and `eta_Y_1`, ..., of each value but the least.

    >>> model = Model.from_table([["(1 - u)^2", "u (1 - u)"], ["u/2", "u/2"]], {"u": "(0, 1)"})
    >>> ZeroRateEstimation(model).information().at(u="1/2")
    Matrix([[5]])
    """

    def __init__(self, model: Model) -> None:
        if not isinstance(model, Model) or not model.coordinates:
            raise InputError("estimation needs a model with parameters, such as one from Model.from_table")
        self.model, self._table = model, JointTable(model)
        require_two_variables(self._table)
        first, second = (
            numbered((f"eta_{side}",), size - 1, model._declared())
            for side, size in zip("XY", self._table.shape, strict=True)
        )
        self.frequencies = first + second
        shares = [sympy.Add(*side) < 1 for side in (first, second) if len(side) > 1]
        self._observed = Region(dict.fromkeys(self.frequencies, UNIT), tuple(shares))

    def __reduce__(self) -> tuple[Any, ...]:
        return ZeroRateEstimation, (self.model,)

    @remembered
    def _means(self) -> Tensor:
        cells = self._table.cells
        return Tensor.of(self.model._field, [*cells.sum(axis=1)[1:], *cells.sum(axis=0)[1:]])

    @remembered
    def _weights(self) -> Tensor:
        """ḡ^ab ∂_i η_b at [a, i]. Where indicators depend on each other, any one solution will do."""
        field, cells, eta, size = self.model._field, self._table.cells, self._means(), len(self.frequencies)
        n, slopes = len(cells) - 1, eta.gradient(self.model.coordinates).rows()

        def covariance(a: int, b: int) -> Element:
            a, b = sorted((a, b))
            both = eta[a,] if a == b else field(cells[a + 1, b - n + 1] if a < n <= b else 0)
            return both - eta[a,] * eta[b,]

        echelon = row_reduce([[*(covariance(a, b) for b in range(size)), *slopes[a]] for a in range(size)], size)
        solved = {pivot: row[size:] for pivot, row in zip(echelon.pivots, echelon.rows, strict=False)}
        return Tensor.of(field, [solved.get(a, [0] * self.model.dimension) for a in range(size)])

    @remembered
    def _information(self) -> Tensor:
        return contract("ai,aj->ij", self._means().gradient(self.model.coordinates), self._weights())

    @remembered
    def information(self) -> Formula:
        """g_M of (6.29), for each observation; a matrix, as there may be several parameters."""
        return self.model._formula(_INFORMATION, Derived(self._information()))

    def lost_information(self) -> Formula:
        """The Fisher metric (6.23) less g_M."""
        metric = self.model._metric()
        return self.model._formula(_LOST, Derived(metric.tensor - self._information(), metric.conditions))

    @remembered
    def _score(self) -> Tensor:
        field = Field(self._observed.intersected(self.model.region))
        gaps = Tensor.of(field, [field(seen) - self._means()[a,] for a, seen in enumerate(self.frequencies)])
        return contract("a,ai->i", gaps, self._weights().map(field, field))

    @remembered
    def score(self) -> Formula:
        """The projected score (6.25) over N, whose zero is the estimator (6.30); the frequencies come last."""
        model = self.model
        arguments = model.coordinates + model.constants + self.frequencies
        return Derived(self._score()).formula(_SCORE, arguments, model.coordinates)

    @remembered
    def estimator(self) -> Formula:
        """The consistent root of (6.30) in the frequencies, if it has a closed form."""
        model, score = self.model, self._score()
        if rank(self._information().rows()) < model.dimension:
            raise SingularMetricError(UNDETERMINED)
        forward = {seen: self._means()[a,].expr for a, seen in enumerate(self.frequencies)}
        zeros = [entry.expr for entry in score.entries()]
        solved = eliminate(zeros, model.coordinates, score.field.region, Witnesses.of(forward, model.region))
        if solved is None:
            raise DerivationError("the estimating equations have no closed solution; `estimate` solves them for data")
        field = Field(score.field.region.without(model.coordinates))
        values: dict[Symbol, Any] = {parameter: solved[parameter].expr for parameter in model.coordinates}
        inside = all_of(field, model.region.at(values).where)
        found = Derived(Tensor.of(field, list(values.values())), inside, by("elimination"))
        return found.formula(_ESTIMATOR, self.frequencies + model.constants, model.coordinates)

    def estimate(self, first: Any, second: Any, /, **constants: float) -> ZeroRateEstimate:
        """From how often each source saw each of its values, by Fisher scoring from several starts.

        Of several roots of (6.30), it is the one whose marginal laws are nearest to the observed ones.
        """
        model, counts = self.model, self._counts(first, second)
        if sorted(constants) != sorted(names := [symbol.name for symbol in model.constants]):
            raise InputError(f"give a value for each constant, and no other: {', '.join(names) or 'there are none'}")
        fixed, jets = {c: Scope({}).expression(constants[c.name]) for c in model.constants}, self._jets().compile()
        points = sample(model.region.at(fixed), _STARTS, spread=2)
        starts = [np.array([float(start[x]) for x in model.coordinates]) for start in points]
        if not starts:
            raise InputError("the constants are outside the domain")
        point, covariance = solve(lambda point: jets(*point, *map(float, fixed.values())), counts, starts)
        return ZeroRateEstimate(dict(zip(map(str, model.coordinates), point.tolist(), strict=True)), covariance)

    @remembered
    def _jets(self) -> Formula:
        """The table, and then its derivative in each parameter."""
        cells, slopes = self._table.cells, np.frompyfunc(derivative, 2, 1)
        return self._table._formula(_JETS, [cells, *(slopes(cells, x) for x in self.model.coordinates)])

    def _counts(self, first: Any, second: Any) -> list[Array]:
        shape = self._table.shape
        complaint = InputError(f"give {shape[0]} and {shape[1]} counts, none negative, with the same positive total")
        try:
            counts = [np.asarray(side, float) for side in (first, second)]
        except (TypeError, ValueError):
            raise complaint from None
        if [side.shape for side in counts] != [(size,) for size in shape] or not (np.concatenate(counts) >= 0).all():
            raise complaint
        if not 0 < counts[0].sum() < np.inf or not np.isclose(counts[0].sum(), counts[1].sum(), rtol=1e-9, atol=0):
            raise complaint
        return counts

    def message_information(self, size: int, first: Code | None = None, second: Code | None = None) -> Formula:
        """The exact information in two messages (6.3) about a sample of this size, divided by the size.

        A code maps a tuple of letters 0, 1, ... to a message. By default it gives the type, and that tends to g_M.
        """
        model, field, shape = self.model, self.model._field, self._table.shape
        if not isinstance(size, Integral) or size < 1:
            raise InputError(f"the size of the sample is a positive integer, not {size}")
        codes = first, second
        counts = (k ** int(size) if code else comb(size + k - 1, size) for code, k in zip(codes, shape, strict=True))
        if size > 64 or prod(counts) > _MOST_SAMPLES:
            raise InputError(f"a sample of size {size} has too many values to list")
        cells = {index: mass for index, cell in np.ndenumerate(self._table.cells) if (mass := field(cell))}
        samples: dict[tuple[Any, ...], Element] = {((), ()): field.one}
        for _ in range(size):
            longer: dict[tuple[Any, ...], list[tuple[Element, Element]]] = {}
            for (past, mass), (letters, cell) in product(samples.items(), cells.items()):
                grown = zip(past, letters, codes, strict=True)
                key = tuple((*own, new) if code else tuple(sorted((*own, new))) for own, new, code in grown)
                longer.setdefault(key, []).append((mass, cell))
            samples = {key: field.dot(pairs) for key, pairs in longer.items()}
        messages: dict[tuple[Hashable, ...], Element] = {}
        for sequences, mass in samples.items():
            sent = tuple(code(own) if code else own for code, own in zip(codes, sequences, strict=True))
            messages[sent] = mass + messages.get(sent, 0)
        laws = Tensor.of(field, list(messages.values()))
        slopes = laws.gradient(model.coordinates)
        scores = Tensor(field, slopes.shape, lambda index: slopes[index] / laws[index[:1]] / int(size))
        return model._formula(_MESSAGES, Derived(contract("mi,mj->ij", slopes, scores)))

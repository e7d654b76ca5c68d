"""The Wald, likelihood-ratio and score statistics, each of which tends to a chi-square law under the hypothesis.

The arguments are the estimate (`k_hat`), the hypothesis (`k_0`), the constants, N, and any sample means. Under a
hypothesis that fixes only some parameters, the others take their best values under it.
"""

from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import Any, Literal

from sympy import Add, Expr, Symbol, count_ops

from symgeom.algebra.conditions import all_of
from symgeom.algebra.field import Field
from symgeom.algebra.forms import compact
from symgeom.algebra.fractions import Element
from symgeom.algebra.quantity import Notation, Quantity
from symgeom.algebra.tensors import Tensor, contract
from symgeom.errors import InputError
from symgeom.formula import Derived, Formula
from symgeom.geometry.coordinates import carried
from symgeom.geometry.manifold import StatisticalManifold
from symgeom.inference.bounds import information_on
from symgeom.inference.reading import manifold, with_density
from symgeom.inference.results import inverse_metric, with_size
from symgeom.inference.statistics import sample_means
from symgeom.models.model import Model
from symgeom.progress import tracked

_WALD = Notation("wald_statistic", "Wald statistic", "W")
_RATIO = Notation("likelihood_ratio_statistic", "Likelihood-ratio statistic", r"\Lambda")
_SCORE = Notation("score_statistic", "Score statistic", "S")

_MOST_ADDED, _LONGEST_SUM = 4, 60  # parameters, and terms


class _Frame:
    """The estimate, the hypothesis and the sample size."""

    def __init__(self, model: StatisticalManifold) -> None:
        self.model = manifold(model)
        self.hat, self.null = ({u: Symbol(f"{u.name}_{end}") for u in model.coordinates} for end in ("hat", "0"))
        points = (*self.hat.values(), *self.null.values())
        if clashes := {s.name for s in points} & {s.name for s in model._declared() if s not in model.coordinates}:
            raise InputError(f"{min(clashes)} is the name that a parameter takes in a test statistic")
        region = model.region.renamed(self.hat).intersected(model.region.renamed(self.null))
        self.size, self.field = with_size(model, region)
        self.arguments = (*points, *model.constants, self.size)

    def means(self, functions: Sequence[Any]) -> tuple[list[Element], dict[Symbol, Any]]:
        """Their sample means. In a full exponential family the data lie at the estimate, so that needs no symbols."""
        model = with_density(self.model)
        whole = Field(model._law.region.renamed(self.null).intersected(self.field.region))
        values, means = sample_means(model, list(map(whole, functions)), self.field.region)
        if model._law.full_exponential:
            eta = model.exponential_family().expectation_parameters().expr.xreplace(self.hat)
            at_estimate = dict(zip(means, eta, strict=True))
            return carried(Tensor.of(values[0].field, values), at_estimate, self.field).entries(), {}
        return values, means

    def statistic(
        self, kind: Notation, value: Expr, field: Field, source: Derived, means: dict[Symbol, Expr]
    ) -> Formula:
        conditions = all_of(field, (source.conditions.xreplace(end) for end in (self.hat, self.null)))
        arguments = (*self.arguments, *means)
        found = Quantity.written(kind, self.size * value, arguments, field.region, conditions=conditions, means=means)
        return Formula(found, source.derivation)


def _form(matrix: Tensor, vector: Tensor) -> Expr:
    """Term by term, unless the terms add up to something much shorter."""
    pairs = combinations_with_replacement(range(vector.shape[0]), 2)
    terms = Add(*(compact(matrix[a, b] * (1 + (a != b))) * compact(vector[a,]) * compact(vector[b,]) for a, b in pairs))
    if (
        vector.shape[0] > _MOST_ADDED
        or len(total := contract("a,a->", contract("ab,b->a", matrix, vector), vector)[()]) > _LONGEST_SUM
    ):
        return terms
    return compact(total) if 5 * count_ops(compact(total)) < 4 * count_ops(terms) else terms


@tracked
def wald_statistic(model: StatisticalManifold, of: Any = None, at: Literal["estimate", "null"] = "estimate") -> Formula:
    """N (û - u₀)ᵀ g (û - u₀), with g taken `at` either point; with `of`, for a hypothesis on those parameters alone."""
    if at not in ("estimate", "null"):
        raise InputError(f"the metric is taken at 'estimate' or at 'null', not at {at!r}")
    frame, (chosen, information) = _Frame(model), information_on(model, of)
    step = Tensor.of(frame.field, [frame.hat[u] - frame.null[u] for u in map(model.coordinates.__getitem__, chosen)])
    metric = carried(information.tensor, frame.hat if at == "estimate" else frame.null, frame.field)
    return frame.statistic(_WALD, _form(metric, step), frame.field, information, {})


@tracked
def likelihood_ratio_statistic(model: Model) -> Formula:
    """Twice the log-likelihood that the estimate gains on the hypothesis; in a full family, 2N KL(û‖u₀)."""
    frame, metric, log_density = _Frame(with_density(model)), model._metric(), model._law.log_density
    (gain,), means = frame.means([log_density.xreplace(frame.hat) - log_density.xreplace(frame.null)])
    return frame.statistic(_RATIO, 2 * compact(gain), gain.field, metric, means)


@tracked
def score_statistic(model: Model) -> Formula:
    """N g^ab s_a s_b, where s is the mean score; both are taken at the hypothesis."""
    frame, bound = _Frame(with_density(model)), inverse_metric(model)
    score, means = frame.means([score.xreplace(frame.null) for score in model._law.scores])
    field = score[0].field
    return frame.statistic(
        _SCORE, _form(carried(bound.tensor, frame.null, field), Tensor.of(field, score)), field, bound, means
    )

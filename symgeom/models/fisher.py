"""The Fisher metric and the skewness of a law: the second and third moments of its score."""

from collections.abc import Callable, Sequence
from itertools import combinations_with_replacement

import sympy
from sympy import Expr, Mul, S, Symbol

from symgeom.algebra.conditions import all_of
from symgeom.algebra.derivation import Derivation
from symgeom.algebra.field import Field
from symgeom.algebra.forms import compact
from symgeom.algebra.fractions import Element
from symgeom.algebra.memory import remembered
from symgeom.algebra.quantity import Index
from symgeom.algebra.tensors import Tensor, contract, symmetric
from symgeom.algebra.trees import UNEVALUATED
from symgeom.errors import DerivationError, InputError, NotRegularError
from symgeom.expectation.edges import regularity
from symgeom.expectation.exponential import ExponentialForm
from symgeom.expectation.independence import independent_parts, is_quicker_whole
from symgeom.expectation.law import Law, recorded
from symgeom.formula import Derived


@remembered
def metric(law: Law) -> Derived:
    """g_ij = E[∂_i ℓ ∂_j ℓ], which is -E[∂_i ∂_j ℓ] for a smooth density."""
    if not law.parameters:
        raise InputError("a model with no parameters has no geometry")
    if sympy.Tuple(*law.masses).has_free(*law.parameters):
        names = " and ".join(str(p) for p in law.parameters if sympy.Tuple(*law.masses).has_free(p))
        raise NotRegularError(f"no Fisher metric: a point mass moves with {names}")
    for parameter, score in zip(law.parameters, law.scores, strict=True):
        if unknown := score.atoms(sympy.Derivative):
            raise DerivationError(f"cannot differentiate {min(d.expr.func.__name__ for d in unknown)} in {parameter}")
    if parts := _parts(law):
        return added([(metric(part), part.parameters, S.One) for part in parts], law.parameters, law.field, 2)
    return _moment(law, 2, lambda index: -law.log_derivative(index), patient=True)


def skewness(law: Law) -> Derived:
    """T_ijk = E[∂_i ℓ ∂_j ℓ ∂_k ℓ], which is 2E[∂_i ∂_j ∂_k ℓ] + ∂_i g_jk + ∂_j g_ik + ∂_k g_ij if p is smooth."""
    second = metric(law)
    if parts := _parts(law):
        return added([(skewness(part), part.parameters, S.One) for part in parts], law.parameters, law.field, 3)
    g = second.tensor
    closed = not any(atom.has(*UNEVALUATED) for index in g.indices() for atom in g[index].atoms)
    dg = g.gradient(law.parameters)

    def by_parts(index: Index) -> Expr:
        i, j, k = index
        if any(atom.has(*UNEVALUATED) for pair in ((i, j), (i, k), (j, k)) for atom in g[pair].atoms):
            return Mul(*(law.scores[n] for n in index))
        return 2 * law.log_derivative(index) + (dg[j, k, i] + dg[i, k, j] + dg[i, j, k]).expr

    found = _moment(law, 3, by_parts, patient=closed)
    return Derived(found.tensor, all_of(g.field, [found.conditions, second.conditions]), found.derivation)


def added(
    parts: Sequence[tuple[Derived, Sequence[Symbol], Expr]], coordinates: Sequence[Symbol], field: Field, rank: int
) -> Derived:
    """The metric or the skewness of independent parts, each given with its own coordinates and its number of copies."""
    places = [{coordinates.index(u): n for n, u in enumerate(own)} for _, own, _ in parts]

    def component(index: Index) -> Element:
        return field.sum(
            field(part.tensor[tuple(place[i] for i in index)]) * count
            for (part, _, count), place in zip(parts, places, strict=True)
            if place.keys() >= set(index)
        )

    tensor = Tensor(field, (len(coordinates),) * rank, component, symmetric(*range(rank)))
    conditions = all_of(field, (part.conditions for part, _, _ in parts))
    return Derived(tensor, conditions, sum((part.derivation for part, _, _ in parts), Derivation()))


def _parts(law: Law) -> list[Law]:
    """Those that carry information."""
    return [] if is_quicker_whole(law) else [part for part in independent_parts(law) if part.parameters]


def _moment(law: Law, order: int, by_parts: Callable[[Index], Expr], patient: bool) -> Derived:
    field, size, name = law.field, len(law.parameters), "Fisher metric" if order == 2 else "skewness"
    indices = list(combinations_with_replacement(range(size), order))
    products = [Mul(*(law.scores[n] for n in index)) for index in indices]
    if form := law.full_exponential:
        tensor = _of_exponential_family(form, field, order)
        verdict = law.verify([(f, compact(tensor[index])) for f, index in zip(products, indices, strict=True)])
        if verdict.status != "refuted":
            return Derived(tensor, sympy.true, law.by_the_means + recorded(verdict))
    edges = regularity(law.weight, law.support, law.parameters, field, order) if law.moves else sympy.true
    for parameter, score in zip(law.parameters, law.scores, strict=True) if law.moves and order == 2 else ():
        if law.verify([(score, S.Zero)], edges).status == "refuted":
            raise NotRegularError(f"no Fisher metric: a jump of the density moves with {parameter}")
    equivalents = None if law.moves else lambda n: by_parts(indices[n])
    outcomes, derivation = law.expectations(products, equivalents, patient=patient)
    conditions = all_of(field, [edges, *(outcome.conditions for outcome in outcomes)])
    if conditions is sympy.false:
        worst = next((i for i, o in zip(indices, outcomes, strict=True) if o.conditions is sympy.false), indices[0])
        entry = ", ".join(str(law.parameters[n]) for n in worst)
        raise NotRegularError(f"no {name}: the integral for its ({entry}) entry diverges")
    values = {index: field(o.value) for index, o in zip(indices, outcomes, strict=True) if o.value is not None}
    return Derived(Tensor(field, (size,) * order, values.__getitem__, symmetric(*range(order))), conditions, derivation)


def _of_exponential_family(form: ExponentialForm, field: Field, order: int) -> Tensor:
    """g_ij = ∂_i θ^a ∂_j η_a, and T = Γ^(m) - Γ^(e) = ∂_i ∂_j η_a ∂_k θ^a - ∂_i ∂_j θ^a ∂_k η_a."""
    coordinates = form.parameters
    theta, eta = (Tensor.of(field, values).gradient(coordinates) for values in (form.natural, form.means))
    if order == 2:
        return contract("ai,aj->ij", theta, eta).having(symmetric(0, 1))
    mixture = contract("aij,ak->ijk", eta.gradient(coordinates), theta)
    return (mixture - contract("aij,ak->ijk", theta.gradient(coordinates), eta)).having(symmetric(0, 1, 2))

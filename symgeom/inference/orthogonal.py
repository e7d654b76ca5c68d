"""New nuisance parameters that are orthogonal to those of interest, in the sense of Cox and Reid.

They are constant along the directions that the metric makes orthogonal to the old nuisance parameters.
"""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

import sympy
from sympy import Dummy, Symbol

from symgeom.algebra.antiderivatives import potential_of
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.identity import seems_zero
from symgeom.algebra.linear import rank
from symgeom.algebra.matrices import block, inverse
from symgeom.algebra.quantity import Notation
from symgeom.algebra.roots import roots
from symgeom.algebra.tensors import Tensor, contract
from symgeom.errors import DerivationError, InputError
from symgeom.formula import Formula
from symgeom.geometry.manifold import StatisticalManifold
from symgeom.inference.reading import manifold, positions
from symgeom.inference.results import inverse_metric, joined
from symgeom.models.model import Model
from symgeom.progress import tracked

_ORTHOGONAL = Notation("orthogonal_parameters", "Orthogonal parameters", r"\lambda", "^")

Flows = Mapping[Symbol, Mapping[Symbol, Element]]  # for each parameter of interest, the rate of each nuisance parameter


@tracked
def orthogonal_parameters(model: StatisticalManifold, of: Any) -> Formula:
    """A function to take the place of each parameter that `of` does not name, so that the metric has no mixed entries.

    Any one-to-one function of them serves as well. With several parameters of interest there are none as a rule.

    >>> from symgeom.families import Gamma
    >>> orthogonal_parameters(Gamma(), "a").expr
    [a/b]
    """
    chosen, source = positions(manifold(model), of), inverse_metric(model)
    if not (rest := [i for i in range(model.dimension) if i not in chosen]):
        raise InputError("every parameter is one of interest, so none is left to change")
    g, field, nuisance = model._metric().tensor, model._field, [model.coordinates[i] for i in rest]
    within = inverse(block(g, rest, rest))
    rates = (contract("ij,ja->ai", within, block(g, rest, chosen)) * -1).rows()
    flows = {model.coordinates[a]: dict(zip(nuisance, row, strict=True)) for a, row in zip(chosen, rates, strict=True)}
    for one, two in combinations(flows, 2):
        if not all(seems_zero(_along(flows, one, flows[two][x]) - _along(flows, two, flows[one][x])) for x in nuisance):
            raise DerivationError(f"no parameters are orthogonal to both {one} and {two}: their flows do not commute")
    found: list[Element] = []
    for candidate in _candidates(model, flows, {x: g[i, i] for x, i in zip(nuisance, rest, strict=True)}):
        jacobian = [[f.diff(x) for x in nuisance] for f in (*found, candidate)]
        if all(seems_zero(_along(flows, x, candidate)) for x in flows) and rank(jacobian) > len(found):
            found.append(candidate)
        if len(found) == len(rest):
            result = joined(Tensor.of(field, _matched(found, nuisance)), source)
            return result.formula(_ORTHOGONAL, model.coordinates + model.constants, tuple(nuisance))
    raise DerivationError("found no closed solution of the differential equations for orthogonal parameters")


def _along(flows: Flows, interest: Symbol, f: Element) -> Element:
    return f.diff(interest) + f.field.dot((rate, f.diff(x)) for x, rate in flows[interest].items())


def _matched(found: list[Element], nuisance: list[Symbol]) -> list[Element]:
    """In the order of the parameters that they replace."""
    return sorted(found, key=lambda f: [n for n, x in enumerate(nuisance) if f.atoms_with(x)][::-1])


def _candidates(model: StatisticalManifold, flows: Flows, weights: Mapping[Symbol, Element]) -> Iterator[Element]:
    field = model._field
    yield from map(field, weights)
    if isinstance(model, Model) and (form := model._law.full_exponential):
        yield from sorted(map(field, form.means), key=len)
    yield from _first_integrals(flows, weights, field)


def _first_integrals(flows: Flows, weights: Mapping[Symbol, Element], field: Field) -> Iterator[Element]:
    """One equation at a time: each that is solved turns its unknown into a known function in the others."""
    moving = [x for x in weights if any(flow[x] for flow in flows.values())]
    for x in moving:
        if any(flow[x].atoms_with(*set(moving) - {x}) for flow in flows.values()):
            continue
        form = {y: -flow[x] for y, flow in flows.items()} | {x: field.one}
        for scale in (field.one, weights[x]):
            if (integral := _integrated({y: entry * scale for y, entry in form.items()}, x)) is None:
                continue
            yield integral
            level = Dummy("level")
            for root in roots(integral - level, x) if len(moving) > 1 else ():
                left = {y: {z: r.subs({x: root.expr}) for z, r in flow.items() if z != x} for y, flow in flows.items()}
                others = _first_integrals(left, {z: w for z, w in weights.items() if z != x}, field)
                yield from (other.subs({level: integral.expr}) for other in others)
            return


def _integrated(form: Mapping[Symbol, Element], x: Symbol) -> Element | None:
    """A function that is constant where the form vanishes, by a factor that depends on x alone or is free of it."""
    others = [y for y in form if y != x]
    curls = {y: form[y].diff(x) - form[x].diff(y) for y in others}
    free = [curls[y] / form[x] for y in others]
    alone = next(-curls[y] / form[y] for y in others if form[y])
    if not alone.atoms_with(*others):
        exponent = potential_of([alone], [x])
    elif not any(rate.atoms_with(x) for rate in free):
        exponent = potential_of(free, others)
    else:
        return None
    factor = _signed_exp(exponent)
    integral = potential_of([form[y] * factor for y in (*others, x)], [*others, x])
    if any(atom.has(sympy.Derivative) for y in form for atom in integral.diff(y).atoms):  # a kink under an integral
        return None
    slope = integral.diff(x) * x
    is_logarithm = slope.rational and isinstance(integral.atoms_with(x)[0], sympy.log)
    return _signed_exp(integral / slope) if is_logarithm else integral


def _signed_exp(exponent: Element) -> Element:
    """With f in place of each factor |f|, which solves the same equation, is smooth, and keeps f and -f apart."""
    value = exponent.field.exp(exponent)
    signs = (atom for atom in value.atoms if isinstance(atom, sympy.sign))
    return value.field(value.expr.xreplace(dict.fromkeys(signs, sympy.S.One)).replace(sympy.Abs, lambda f: f))

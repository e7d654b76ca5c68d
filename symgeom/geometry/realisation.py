"""A manifold as an immersion (Amari and Nagaoka, section 8.4), and the divergence and projections that follow."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import sympy
from sympy import Expr, Rational, S, Symbol

from symgeom.algebra import matrices
from symgeom.algebra.antiderivatives import potential_of
from symgeom.algebra.domains import REALS, Region
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.limits import value_at
from symgeom.algebra.quantity import Notation, Quantity
from symgeom.algebra.sampling import holds
from symgeom.algebra.scope import Scope, Symbols
from symgeom.algebra.tensors import Tensor, contract
from symgeom.errors import DerivationError, InputError
from symgeom.formula import Formula
from symgeom.geometry import notation
from symgeom.geometry.affine import candidates, jets, solutions
from symgeom.geometry.dually_flat.minimum import minimiser
from symgeom.geometry.entries import read_array
from symgeom.geometry.flattening import not_found
from symgeom.geometry.immersions import AffineImmersion
from symgeom.geometry.manifold import StatisticalManifold
from symgeom.geometry.powers import power_solutions
from symgeom.geometry.related import Conformal

_PROJECTION = Notation("alpha_projection", "Projection", r"\xi", "^")


def realised(manifold: StatisticalManifold, alpha: Expr, codimension: Any) -> AffineImmersion:
    if codimension not in (1, 2):
        raise InputError(f"the codimension is 1 or 2, not {codimension!r}")
    position, transversal = (_hypersurface if codimension == 1 else _in_codimension_two)(manifold, alpha)
    domains = dict.fromkeys(sympy.ordered(alpha.free_symbols), REALS) | dict(manifold.region.domains)
    return AffineImmersion(
        [entry.expr for entry in position.entries()],
        [entry.expr for entry in transversal.entries()],
        {x: domains.pop(x) for x in manifold.coordinates},
        constants=domains,
        where=[*manifold.region.where, manifold._depending(position, alpha).conditions],
        name=manifold.name,
    )


def _hypersurface(manifold: StatisticalManifold, alpha: Expr) -> tuple[Tensor, Tensor]:
    """The position f and the transversal ξ."""
    field, at, n, g = manifold._field, manifold.coordinates, manifold.dimension, manifold._metric().tensor
    if (flat := manifold.is_conformally_flat(1, connection=alpha)).status == "refuted":
        raise DerivationError(f"no equiaffine immersion has this connection, as {flat.reason}")
    if manifold.is_flat(alpha).status != "refuted":
        return Tensor.of(field, _graph(manifold, alpha)), Tensor.of(field, [0] * n + [1])
    constant = manifold.has_constant_curvature(alpha).value
    if constant is None and flat.status == "proved":
        for phi in manifold._conformal_exponents(S.One, alpha):  # a 1-conformal change moves ξ alone
            with suppress(DerivationError):
                position = Tensor.of(field, _graph(Conformal(manifold, phi.expr, S.Zero, alpha), S.One))
                return position, _transversal(manifold, position, alpha)
    # The conormal solves ∇*∇*v + Ric* v/(n - 1) = 0. With a constant curvature c, f = -ξ/c solves the same for ∇.
    equations = [
        (side, manifold._christoffel(side), manifold._ricci(side) * Rational(1, n - 1))
        for side in ([-alpha] if constant is None else [alpha, -alpha])
    ]
    seeded = [(power_solutions(g, gamma, form, at), side, gamma, form) for side, gamma, form in equations]
    seeds, side, gamma, form = max(seeded, key=lambda entry: len(entry[0]))
    found = _basis(seeds, g, gamma, form, [*map(field, manifold._hints())], at)
    frame = matrices.inverse(Tensor.of(field, jets(found, at)))
    transversal = Tensor.of(field, frame.rows()[0])
    if constant is not None:
        c = field(constant.expr)
        position = Tensor.of(field, found) if side == alpha else transversal * (-1 / c)
        return position, position * -c
    tangents = contract("ix,ij->xj", Tensor.of(field, frame.rows()[1:]), g * -1)
    return Tensor.of(field, [potential_of(row, at) for row in tangents.rows()]), transversal


def _graph(manifold: StatisticalManifold, alpha: Expr) -> list[Element]:
    theta, _, psi, _ = manifold._charts(alpha)
    return [*theta.entries(), psi[()]]


def _transversal(manifold: StatisticalManifold, position: Tensor, alpha: Expr) -> Tensor:
    """∇∇f = g ξ, traced."""
    hessians = [
        manifold._nabla(Tensor.of(u.field, u).gradient(manifold.coordinates), "_", alpha) for u in position.entries()
    ]
    traces = [contract("ij,ij->", manifold._inverse(), hessian)[()] for hessian in hessians]
    return Tensor.of(position.field, traces) * Rational(1, manifold.dimension)


def _in_codimension_two(manifold: StatisticalManifold, alpha: Expr) -> tuple[Tensor, Tensor]:
    """If the change by ψ alone gives the hypersurface (f, ξ), then exp(-ψ) (f, 1) and (ξ, 0) satisfy (8.70)."""
    if (flat := manifold.is_conformally_projectively_flat(connection=alpha)).status == "refuted":
        raise DerivationError(f"no equiaffine immersion of codimension 2 has this connection, as {flat.reason}")
    field = manifold._field
    for psi in manifold._projective_exponents(alpha):
        changed = (Conformal(manifold, S.Zero, psi.expr, alpha), S.One) if psi else (manifold, alpha)
        with suppress(DerivationError):
            f, xi = (part.entries() for part in _hypersurface(*changed))
            return Tensor.of(field, [*f, 1]) * field.exp(-psi), Tensor.of(field, [*xi, 0])
    raise not_found("an immersion of codimension 2", flat)


def _basis(
    seeds: list[Element], g: Tensor, gamma: Tensor, form: Tensor, hints: list[Element], at: Sequence[Symbol]
) -> list[Element]:
    """The ratios of the solutions are projective coordinates, which are sought as affine ones are."""
    one, plain = g.field.one, [*hints, *map(g.field, at)]
    for ratios in chain([[], plain], candidates(g, [gamma], plain, plain, at)):
        guesses = dict.fromkeys([*seeds, *([*seeds, one][0] * ratio for ratio in (one, *ratios))])
        if found := solutions(list(guesses), gamma, form, at):
            return found
    raise DerivationError("an affine immersion has this connection, but no closed form is found for it")


def divergence(manifold: StatisticalManifold, alpha: Expr) -> Formula:
    found = manifold.affine_immersion(alpha).geometric_divergence()
    source = manifold._depending(manifold._metric().tensor, alpha)
    return manifold._pair().formula(notation.CANONICAL_DIVERGENCE, found.expr, source.conditions, source.derivation)


def projection(manifold: StatisticalManifold, p: Any, onto: Any, parameters: Symbols, alpha: Expr) -> Formula:
    at, outer = manifold.coordinates, manifold.region.without(manifold.coordinates)
    embedding = manifold._read_embedding(onto, parameters, None, ())
    pair, whole = manifold._pair(), manifold.canonical_divergence(alpha)
    entries = read_array(Scope.of(outer), Field(outer), p, "point", (len(at),), free=True).entries()
    point = {x: entry.expr for x, entry in zip(at, entries, strict=True)}
    new = sorted(sympy.Tuple(alpha, *point.values()).free_symbols - outer.domains.keys(), key=str)
    if clashes := {s.name for s in new} & {s.name for s in (*at, *embedding.coordinates)}:
        raise InputError(f"the point may not hold the coordinate {min(clashes)}; use another name")
    inside = Region(dict.fromkeys(new, REALS)).intersected(manifold.region.at(point))
    if any(not condition.free_symbols and not holds(condition, {}) for condition in inside.where):
        raise InputError("the point is outside the domain")
    ends = {pair.p[x]: point[x] for x in at} | {pair.q[x]: embedding.values[x] for x in at}
    region = inside.intersected(embedding.region).assuming(whole.conditions.xreplace(ends))
    objective = Field(region)(value_at(whole.expr, ends, pair.region)).expr
    least, derivation = minimiser(objective, embedding.coordinates, [], region)
    nearest = [value.xreplace(least) for value in embedding.values.values()]
    quantity = Quantity.written(_PROJECTION, nearest, (*manifold.constants, *new), inside, at, alpha=alpha)
    return Formula(quantity, whole.derivation + derivation)

"""The Legendre transform of a convex function (Amari and Nagaoka, section 3.3)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from sympy import Expr, Float, Symbol

from symgeom.algebra.calculus import derivative
from symgeom.algebra.domains import Region
from symgeom.algebra.field import Field
from symgeom.algebra.forms import compact
from symgeom.algebra.image import Witnesses, image_region
from symgeom.algebra.implicit import GradientEquations
from symgeom.algebra.precise import evaluator, real_part
from symgeom.algebra.sampling import approximate, is_inside, sample, scattered
from symgeom.algebra.solving import eliminate, inverse_map, is_onto
from symgeom.algebra.substitution import composed
from symgeom.algebra.zeros import Zeros, turns
from symgeom.geometry.dually_flat.separation import in_linear_forms

_SPREADS, _CHECKS = (1.5, 4.0, 10.0), 20  # of the points at which a root must be inside the domain


@dataclass(frozen=True)
class Transform:
    """φ(η) = θ·η - ψ(θ) at the θ where ∇ψ = η, as in (3.37)."""

    field: Field  # over the region of the η and of every symbol that is not transformed
    inverse: Mapping[Symbol, Expr]  # θ(η), implicit if it has no closed form
    phi: Expr

    @classmethod
    def of(cls, psi: Expr, pairs: Mapping[Symbol, Symbol], region: Region, image: Region | None = None) -> "Transform":
        """`pairs` has the η of each θ that is transformed; the `image` of the gradient is sought unless it is given."""
        thetas = list(pairs)
        forward = {eta: derivative(psi, theta) for theta, eta in pairs.items()}
        closed = inverse_map(forward, thetas, region, in_linear_forms(psi, pairs))
        there = Field(image or image_region(forward, closed, region, thetas))
        if closed and not image and not is_onto(forward, closed, there.region):
            # The formula would give values outside the true domain, where an implicit root gives NaN.
            closed, there = None, Field(image_region(forward, None, region, thetas))
        inverse = closed or GradientEquations.of(psi, thetas, list(forward), region).solution()
        inverse = {theta: compact(there(value)) for theta, value in inverse.items()}
        pairing = there.dot((there(inverse[theta]), there(eta)) for theta, eta in pairs.items())
        return cls(there, inverse, compact(pairing - composed(psi, inverse)))


def closed_root(zeros: Sequence[Expr], implicit: Mapping[Symbol, Expr], region: Region) -> dict[Symbol, Expr] | None:
    """∇ψ = η may have a closed root at one η, though not at all. The `implicit` root tells which branch to take.

    By convexity there is only one, so whatever solves the equations within the region is that root.
    """
    outer, field = region.without(implicit), Field(region)
    graph = ({**case, **{x: approximate(root, case) for x, root in implicit.items()}} for case in sample(outer, 2))
    witnesses = Witnesses([evaluator(point, 30) for point in graph if all(point[x].is_finite for x in implicit)])
    if (solved := eliminate(zeros, list(implicit), region, witnesses)) is None:
        return None
    root = {x: solved[x].expr for x in implicit}
    try:
        if any(field(zero.xreplace(root)) for zero in zeros):
            return None
    except ZeroDivisionError:
        return None
    for case in chain(scattered(outer, _CHECKS, _SPREADS), Zeros(Field(outer)).beside(turns(*root.values()))):
        values = {x: real_part(evaluator(case, 50)(value)) for x, value in root.items()}
        if any(map(math.isnan, values.values())):
            return None
        point = {**case, **{x: Float(value) for x, value in values.items()}}
        if not is_inside(region, point):
            return None
    return root

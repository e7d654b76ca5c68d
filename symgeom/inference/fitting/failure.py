"""Why there is no estimate, in words."""

from collections.abc import Iterator

import numpy as np
import sympy

from symgeom.algebra.domains import described
from symgeom.errors import EstimationError, SymgeomError
from symgeom.expectation.law import Law
from symgeom.inference.fitting.ascent import Climb
from symgeom.inference.fitting.data import Sample, outside
from symgeom.inference.fitting.domain import Domain
from symgeom.inference.fitting.kernels import kernel
from symgeom.inference.fitting.likelihood import Likelihood
from symgeom.inference.fitting.search import guesses


def impossibility(law: Law, domain: Domain, data: Sample) -> SymgeomError:
    """Why the likelihood is nowhere finite."""
    generator = np.random.default_rng(0)
    points = np.array([generator.choice(own, 2000) for own in guesses(domain, data, {})])
    arguments = (*law.parameters, *law.constants, *law.variables)
    weight = sympy.Piecewise((law.log_density, sympy.And(*law.moving_bounds)), (sympy.nan, True))
    log_density = kernel(arguments, [weight], law.region, rescale=True)
    possible = np.zeros(data.width, bool)
    for point in points.T[domain.contains(points)][:50]:
        possible |= np.isfinite(log_density(*point, *domain.constants, *data.columns)[0])
    if domain.contains(points).any() and not possible.all():
        return outside(law, data.columns, int(possible.argmin()), "as the density there is 0 or infinite")
    return EstimationError("found no parameters at which every observation is in the support; give a start")


def diagnosis(likelihood: Likelihood, climb: Climb) -> str:
    law = likelihood.expansion.law
    place = described(dict(zip(law.parameters, climb.point, strict=True)), 9)
    are_equal = not np.ptp(likelihood.sample.columns, axis=1).any()
    if limits := " and ".join(_limits(likelihood, climb)):
        doubt = "" if climb.is_level or are_equal else ", or is beyond double precision"
        if law.moves and likelihood.domain.reached(climb.trail[0], climb.point).walls:
            doubt = ", or lies on both a kink and an edge"
        return f"the MLE does not exist{doubt}: the likelihood keeps rising as {limits} (followed to {place})"
    if are_equal:
        return "the MLE does not exist or is not unique, as the observations are all equal"
    nearby = climb.point * (1 + 1e-6 * np.concatenate([np.eye(len(climb.point)), -np.eye(len(climb.point))]))
    if law.moves and not np.isfinite(likelihood.values(nearby, True)).all():
        return f"the MLE does not exist: the likelihood rises until the support ends at an observation, at {place}"
    if climb.is_level:
        return f"the MLE is not unique, or beyond double precision: the likelihood is flat in a direction at {place}"
    kink = ", or lie on a kink that several parameters move" * law.moves
    return f"the search stalled at {place}, and confirmed no maximum: the MLE may not exist{kink}"


def _limits(likelihood: Likelihood, climb: Climb) -> Iterator[str]:
    """The ends of the domain that the climb was heading for."""
    domain, law = likelihood.domain, likelihood.expansion.law
    first, last = climb.trail[0], climb.point
    later, previous = climb.trail[len(climb.trail) // 4], climb.trail[max(0, len(climb.trail) - 3)]
    rows = zip(law.parameters, domain.lower, domain.upper, first, later, previous, last, strict=True)
    for parameter, lower, upper, a, b, near, c in rows:
        for end, other, sign in ((lower, upper, -1), (upper, lower, 1)):
            if np.isfinite(end):
                arrives = abs(c - end) < 1e-3 * abs(a - end) and abs(c - end) < 0.5 * abs(b - end)
            elif np.isfinite(other):
                arrives = abs(c - other) > np.clip(2 * abs(b - other), 1e3 * abs(a - other), 1e5 * abs(a - other))
            else:
                arrives = sign * c > 1.2 * abs(b) and sign * (c - near) > 1e-3 * abs(c)
            if arrives:
                yield f"{parameter} → {end:.6g}".replace("→ inf", "→ ∞").replace("→ -inf", "→ -∞")
    for wall, before, after in zip(domain.walls, domain.margins(first)[:, 0], domain.margins(last)[:, 0], strict=True):
        if after < 1e-4 * before:
            yield f"{wall.lhs} → {wall.rhs}"

"""The law of a statistic, or of the output of a Markov kernel."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import sympy
from sympy import Expr, S, Symbol, oo

from symgeom.algebra.calculus import derivative
from symgeom.algebra.conditions import positive
from symgeom.algebra.domains import REALS, Domain, Integers, Interval, Points, Region, extent, mentioned
from symgeom.algebra.field import Field
from symgeom.algebra.inversion import preimages
from symgeom.algebra.limits import value_at
from symgeom.algebra.nodes import integral_node
from symgeom.algebra.precise import evaluator, real_part
from symgeom.algebra.sampling import some_point
from symgeom.errors import DerivationError
from symgeom.expectation.iterated import integrate
from symgeom.expectation.law import Law
from symgeom.expectation.outcome import Undecided
from symgeom.expectation.pieces import Piece, pieces
from symgeom.models.mass import checked
from symgeom.models.sources import tabulated

Support = Sequence[tuple[Symbol, Domain]]


def image(law: Law, statistic: Expr, y: Symbol) -> Law:
    """The law of y = statistic."""
    try:
        masses, terms, discrete = _enumerated(law, statistic) if law.outcomes else _by_pieces(law, statistic, y)
    except Undecided as doubt:
        raise DerivationError(
            f"the law of {statistic} depends on the sign of {doubt.expr}; narrow the domain"
        ) from None
    outer = law.field.region
    masses = {point: law.field(mass).expr for point, mass in masses.items()}
    if not terms:
        density, domains = tabulated({(point,): mass for point, mass in masses.items()}, (y,))
        return checked(Law(density, (y,), law.parameters, Region(domains).joined(outer)))
    if discrete:
        terms += [sympy.Piecewise((mass, sympy.Eq(y, point)), (0, True)) for point, mass in masses.items()]
    density, domain = _tightened(sympy.Add(*terms), y, Integers() if discrete else REALS, outer)
    if masses and not discrete:
        domain = Interval(domain.lower, domain.upper, domain.lower in masses, domain.upper in masses)
        decide = Field(outer.extended({y: domain})).sign.decide
        if any(decide(sympy.Eq(y, point)) is sympy.false for point in masses):  # it lies apart from the rest
            density, domain = sympy.Add(*terms), REALS
        density = sympy.Piecewise(*((mass, sympy.Eq(y, point)) for point, mass in masses.items()), (density, True))
    region = Region({y: domain}).joined(outer)
    return checked(Law(density, (y,), law.parameters, region, () if discrete else tuple(masses)))


def _enumerated(law: Law, statistic: Expr) -> tuple[dict[Expr, Expr], list[Expr], bool]:
    masses: dict[Expr, Expr] = defaultdict(lambda: S.Zero)
    for point in law.outcomes or ():
        if (mass := value_at(law.weight, point, law.region)) != 0:
            masses[law.field(statistic.xreplace(point)).expr] += mass
    return masses, [], True


def _by_pieces(law: Law, statistic: Expr, y: Symbol) -> tuple[dict[Expr, Expr], list[Expr], bool]:
    discrete = not any(isinstance(domain, Interval) for x, domain in law.support if statistic.has_free(x))
    region = law.field.region.extended({y: Integers() if discrete else REALS})
    x = law.variables[0]
    parts = [(statistic.xreplace({x: c}), value_at(law.density, {x: c}, law.region)) for c in law.masses]
    masses: dict[Expr, Expr] = defaultdict(lambda: S.Zero)
    terms = []
    for value, weight in (*parts, *_pushed(law.weight, statistic, _ordered(law.support, statistic), y, region)):
        if value == y:
            terms.append(weight)
        else:
            masses[law.field(value).expr] += weight
    return masses, terms, discrete


def _ordered(support: Support, statistic: Expr) -> Support:
    """If the order is free, the variables of a denominator come first: solving for one would put a pole at y = 0."""
    if not all(isinstance(d, Interval) and mentioned(d).isdisjoint(dict(support)) for _, d in support):
        return support
    return sorted(support, key=lambda pair: not statistic.as_numer_denom()[1].has_free(pair[0]))


def _pushed(weight: Expr, statistic: Expr, support: Support, y: Symbol, region: Region) -> Iterator[tuple[Expr, Expr]]:
    """Pairs of a value and its probability, or of y and a part of its density.

    Where that turns on a sign that the earlier variables decide, their domain is cut.
    """
    try:
        yield from list(_along_the_last(weight, statistic, support, y, region))
    except Undecided as doubt:
        for part in _cut(support, doubt, region.without([y])):
            yield from _pushed(weight, statistic, part, y, region)


def _cut(support: Support, doubt: Undecided, outer: Region) -> list[Support]:
    """In the last variable that the doubtful sign holds. Raises the doubt if no cut helps."""
    for k, (x, domain) in reversed(list(enumerate(support))):
        if doubt.expr.has_free(x):
            sign = sympy.sign(doubt.expr, evaluate=False)
            try:
                parts = list(pieces((sign,), x, domain, outer.extended(dict(support[:k]))))
            except Undecided as earlier:
                return [[*head, *support[k:]] for head in _cut(support[:k], earlier, outer)]
            if len(parts) > 1:
                return [[*support[:k], (x, part.domain), *support[k + 1 :]] for part in parts]
            break
    raise doubt


def _along_the_last(
    weight: Expr, statistic: Expr, support: Support, y: Symbol, region: Region
) -> Iterator[tuple[Expr, Expr]]:
    """On each piece where the statistic is monotone in the last variable, solve for it and integrate the others out."""
    if not statistic.has_free(*dict(support)):
        yield statistic, _marginal(weight, support, region.without([y]), or_integral=True)
        return
    *others, (x, domain) = support
    outer = region.without([y]).extended(dict(others))
    slope = derivative(statistic, x)
    # The inverse changes its formula also where the slope only touches 0, as that of x³ does.
    factors = Field(outer.extended({x: domain}))(slope).factors()[1] if isinstance(domain, Interval) and slope else ()
    rests = (prime.expr for prime, power in factors if power > 0 and power % 2 == 0 and prime.atoms_with(x))
    signs = (sympy.sign(f, evaluate=not f.has_free(x)) for f in (slope, statistic.as_numer_denom()[1], *rests))
    for whole in pieces((weight, statistic, *signs), x, domain, outer):
        for piece in (piece for piece in _singly(whole, x) if piece.exprs[0] != 0):
            density, value = piece.exprs[:2]
            if value.has_free(x):
                yield y, _marginal(_changed(piece, x, y, outer), others, region)
            else:
                yield from _pushed(_marginal(density, [(x, piece.domain)], outer, not others), value, others, y, region)


def _singly(piece: Piece, x: Symbol) -> Iterator[Piece]:
    if not isinstance(piece.domain, Points):
        yield piece
        return
    for point in piece.domain.values:
        yield Piece(Points((point,)), (piece.exprs[0], piece.exprs[1].xreplace({x: point})))


def _marginal(density: Expr, support: Support, region: Region, or_integral: bool = False) -> Expr:
    if not support:
        return density
    (mass,) = integrate(density, [S.One], support, Field(region))
    if mass.value is None and not or_integral:
        raise DerivationError(f"{', '.join(str(x) for x, _ in support)} cannot be integrated out in closed form")
    return integral_node(density, dict(support)) if mass.value is None else mass.value.expr


def _changed(piece: Piece, x: Symbol, y: Symbol, outer: Region) -> Expr:
    """The density of y on the image of a piece where the statistic is monotone, and 0 elsewhere."""
    density, statistic, slope = piece.exprs[:3]
    region = outer.extended({x: piece.domain})
    if not (direction := Field(region)(slope).sign) and isinstance(slope, sympy.sign) and not slope.has_free(x):
        sides = ((side, positive(side * Field(outer)(slope.args[0]))) for side in (S.One, S.NegativeOne))
        cases = ((replace(piece, exprs=(density, statistic, side)), case) for side, case in sides)
        return sympy.Piecewise(*((_changed(part, x, y, outer.assuming(case)), case) for part, case in cases), (0, True))
    if isinstance(piece.domain, Points) or not direction:
        raise DerivationError(f"cannot tell where {statistic} rises and falls")
    inverse = _inverse(statistic, x, y, region)
    ends = (piece.domain.lower, piece.domain.upper)[::direction]
    lower, upper = (_end_value(statistic, x, end, region) for end in ends)
    within: Interval | Integers
    if isinstance(piece.domain, Interval):
        density, within = density.xreplace({x: inverse}) * direction * derivative(inverse, y), Interval(lower, upper)
    elif derivative(statistic, x) == direction and Field(region)(statistic).is_integer:
        density, within = density.xreplace({x: inverse}), Integers(lower, upper)
    else:
        raise DerivationError(f"the values of {statistic} are not a run of integers")
    return sympy.Piecewise((density, sympy.And(*within.bounds(y))), (0, True))


def _inverse(statistic: Expr, x: Symbol, y: Symbol, region: Region) -> Expr:
    """The branch that is right on the whole region."""
    field, point = Field(region), some_point(region)
    for candidate in preimages(statistic, x, y):
        miss = field(back := candidate.xreplace({y: statistic})) - x
        is_real = not math.isnan(real_part(evaluator(point, 60)(back)))  # the normal form takes ∛(u³) for u
        if is_real and (not miss or abs(evaluator(point, 60)(back - x)) < 1e-15):
            if doubts := [atom.args[0] for atom in miss.atoms if isinstance(atom, sympy.sign)]:
                raise Undecided(field(doubts[0]))
            return candidate
    raise DerivationError(f"cannot solve {y.name} = {statistic} for {x}")


def _end_value(statistic: Expr, x: Symbol, end: Expr, region: Region) -> Expr:
    value = value_at(statistic, {x: end}, region)
    if value not in (oo, -oo) and value.has(oo, -oo, S.ComplexInfinity, sympy.AccumBounds, sympy.Limit):
        raise DerivationError(f"cannot tell the limit of {statistic} at {x} = {end}")
    return value


def _tightened(
    density: Expr, y: Symbol, domain: Interval | Integers, outer: Region
) -> tuple[Expr, Interval | Integers]:
    """Without the outer parts of the domain on which the density is zero."""
    try:
        parts = list(pieces((density,), y, domain, outer))
    except Undecided:
        return density, domain
    used = [n for n, piece in enumerate(parts) if piece.exprs[0] != 0]
    parts = parts[used[0] : used[-1] + 1]
    ends = [extent(p.domain) for p in parts]
    below = sympy.Lt if isinstance(domain, Interval) else sympy.Le
    cases = [(piece.exprs[0], below(y, end[-1])) for piece, end in zip(parts[:-1], ends, strict=False)]
    return sympy.Piecewise(*cases, (parts[-1].exprs[0], True)), type(domain)(ends[0][0], ends[-1][-1])

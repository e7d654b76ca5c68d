"""Ties, which give some parameters a value: solving for one, putting one in, and a result with a case for each."""

from collections.abc import Mapping, Sequence
from itertools import chain, combinations

import sympy
from sympy import Expr, S, Symbol
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symgeom.algebra.conditions import all_of, positive
from symgeom.algebra.domains import REALS, Interval, Region, mentioned
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.inversion import preimages
from symgeom.algebra.limits import value_at
from symgeom.algebra.substitution import composed
from symgeom.algebra.trees import NOT_FINITE
from symgeom.deadlines import within
from symgeom.errors import DerivationError
from symgeom.expectation.law import Law
from symgeom.models.scalar import INFINITE, Scalar

Tie = Mapping[Symbol, Expr]

_SECONDS_FOR_A_LIMIT = 2.0


def equations(tie: Tie) -> Boolean:
    return sympy.And(*(sympy.Eq(x, y) if y.is_number else sympy.Eq(y, x) for x, y in tie.items()))


def solutions(zero: Element, preferred: Sequence[Symbol]) -> list[Tie]:
    """The values of one symbol at which the element vanishes: of the first among those that have the fewest."""
    field = zero.field
    primes = [prime for prime, power in zero.factors()[1] if power > 0]
    primes = [prime for prime in primes if not prime.sign] or primes  # which may still be 0 at a closed end
    symbols = [s for s in preferred if primes[0].atoms_with(s)] if len(primes) == 1 else []
    options = [(symbol, roots) for symbol in symbols if (roots := preimages(primes[0].expr, symbol, S.Zero))]
    symbol, roots = min(options, key=lambda option: len(option[1]), default=(S.One, []))
    return [{symbol: root.expr} for root in map(field, roots) if len(roots) == 1 or (root * field(symbol)).sign != -1]


def solved(zero: Element, preferred: Sequence[Symbol]) -> Tie:
    """The only solution."""
    if len(found := solutions(zero, (*preferred, *sympy.ordered(zero.free_symbols)))) != 1:
        raise DerivationError(f"a special case, where {zero.expr} = 0, cannot be solved for a symbol")
    return found[0]


def tied(law: Law, tie: Tie) -> Law:
    """With these values put in, as a limit if need be."""
    there = region_at_tie(law.field.region, tie)
    outer = Region({**law.field.region.domains, **there.domains}, there.where)
    parameters = tuple(symbol for symbol in law.parameters if symbol not in tie)
    return within(_SECONDS_FOR_A_LIMIT, lambda: law.substituted(tie, parameters, outer))


def region_at_tie(region: Region, tie: Tie) -> Region:
    """Bounds that hold a tied symbol become conditions, as its value may hold the symbol that they bound."""
    intervals = ((s, domain) for s, domain in region.domains.items() if isinstance(domain, Interval))
    moving = {s: domain.bounds(s) for s, domain in intervals if mentioned(domain) & tie.keys()}
    return region.extended(dict.fromkeys(moving, REALS), chain(*moving.values())).at(tie)


def at_tie(f: Expr, tie: Tie, region: Region) -> Expr:
    """An integrand, which may be infinite in some of its cases."""
    if not (direct := f.xreplace(tie)).has(S.NaN, S.ComplexInfinity):
        return direct
    terms = within(_SECONDS_FOR_A_LIMIT, lambda: [value_at(term, tie, region) for term in sympy.Add.make_args(f)])
    is_open = len(terms) > 1 and any(term.has(*NOT_FINITE) for term in terms)
    return within(_SECONDS_FOR_A_LIMIT, lambda: value_at(f, tie, region)) if is_open else sympy.Add(*terms)


def forced_zero(conditions: Boolean, field: Field) -> Element | None:
    """What two weak inequalities among these hold at 0, as a ≤ b and b ≤ a do."""
    weak = (part for part in sympy.ordered(sympy.And.make_args(conditions)) if isinstance(part, sympy.Le | sympy.Ge))
    margins = [margin for part in weak if (margin := field(part.gts - part.lts))]
    return next((a for a, b in combinations(margins, 2) if (a / b).sign == -1), None)


def with_cases(general: Scalar, cases: Sequence[tuple[Tie, Scalar]], field: Field) -> Scalar:
    """With another value, and its conditions, at each of these ties."""
    if not cases:
        return general
    elsewhere, further = general.conditions, []
    for tie, special in cases:
        if not are_alike(general.conditions, special.conditions, tie, field):
            further.append(equations(tie) & special.conditions)
            elsewhere &= (
                sympy.true if condition_at_tie(general.conditions, tie, field) is sympy.false else ~equations(tie)
            )
    finite = [(tie, special) for tie, special in cases if special.conditions is not sympy.false]
    # Where two ties meet, the earlier may be infinite.
    pieces = [(special.value, equations(tie) & special.conditions) for tie, special in finite[:-1]]
    pieces += [(special.value, equations(tie)) for tie, special in finite[-1:]]
    if general.conditions is not sympy.false:  # whose signs give the value its form
        pieces.append((Field(field.region.assuming(general.conditions))(general.value).expr, True))
    if not pieces:
        return INFINITE
    derivation = sum((special.derivation for _, special in cases), general.derivation)
    return Scalar(sympy.Piecewise(*pieces[:-1], (pieces[-1][0], True)), sympy.Or(elsewhere, *further), derivation)


def are_alike(general: Boolean, special: Boolean, tie: Tie, field: Field) -> bool:
    """Whether these conditions come to the same at the tie."""
    return special is not sympy.false and condition_at_tie(general, tie, field) == condition_at_tie(special, tie, field)


def condition_at_tie(conditions: Boolean, tie: Tie, field: Field) -> Boolean:
    there = Field(region_at_tie(field.region, tie))
    undefined = {
        part: sympy.false for part in conditions.atoms(Relational) if composed(part, tie).has(S.NaN, S.ComplexInfinity)
    }
    put = conditions.xreplace({**undefined, **tie})
    strict = put.atoms(sympy.Lt, sympy.Gt)
    return all_of(there, [put.xreplace({part: positive(there(part.gts - part.lts)) for part in strict})])

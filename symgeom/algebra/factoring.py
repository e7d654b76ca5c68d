"""The factors of a polynomial, without the searches in which FLINT can spend minutes."""

import random
from functools import reduce

from flint import fmpq, fmpq_mpoly_ctx
from flint.utils.flint_exceptions import DomainError

from symgeom.algebra.swell import HIGH_DEGREE, Polynomial

_FEW = 16  # slots for atoms
_LONG = 200  # terms
_SQUARED = 1000  # terms of a polynomial whose discriminant is cheap


def factored(polynomial: Polynomial) -> tuple[fmpq, list[tuple[Polynomial, int]]]:
    """FLINT's time grows as the square of the slots, used or not. Among many atoms one gcd mostly does its work."""
    context, degrees = polynomial.context(), polynomial.degrees()
    if len(degrees) <= _FEW or not 1 < polynomial.total_degree() <= HIGH_DEGREE:
        return _by_degree(polynomial)
    used = {slot: degree for slot, degree in enumerate(degrees) if degree > 0}
    if len(used) <= _FEW // 2:
        names = context.names()
        narrow = fmpq_mpoly_ctx.get(tuple(names[slot] for slot in used), "lex")
        content, factors = _by_degree(polynomial.project_to_context(narrow))
        return content, [(prime.project_to_context(context), power) for prime, power in factors]
    slot = min(used, key=used.__getitem__)
    if used[slot] > 2 or (used[slot] == 2 and len(polynomial) > _SQUARED):
        return _by_degree(polynomial)
    shared = polynomial.gcd(polynomial.derivative(slot))  # all repeated factors, and those that lack this atom
    if shared.is_one():
        if used[slot] == 2 and _is_square(polynomial.discriminant(slot)):
            return _by_degree(polynomial)
        content = _content(polynomial)
        return content, [(polynomial / content, 1)]
    (content, first), (other, second) = map(factored, (shared, polynomial / shared))
    primes = [prime for prime, power in first + second for _ in range(power)]
    return content * other, [(p, primes.count(p)) for n, p in enumerate(primes) if p not in primes[:n]]


def _content(polynomial: Polynomial) -> fmpq:
    return abs(reduce(fmpq.gcd, polynomial.coeffs())) * (1 if polynomial.leading_coefficient() > 0 else -1)


def _is_irreducible(polynomial: Polynomial) -> bool:
    """A quick proof, or False. FLINT can take minutes to find that a long polynomial has no factor.

    If it is irreducible in one atom at some values of the others, at most one factor holds that atom. The rest would
    divide it at any two values of that atom.
    """
    degrees = {slot: degree for slot, degree in enumerate(polynomial.degrees()) if degree > 0}
    if len(degrees) < 2:
        return False
    main, generator = min(degrees, key=degrees.__getitem__), random.Random(0)
    line = polynomial.subs({slot: generator.randint(2, 999) for slot in degrees if slot != main})
    if line.degrees()[main] < degrees[main] or [power for _, power in line.factor()[1]] != [1]:
        return False
    return bool(polynomial.subs({main: 3}).gcd(polynomial.subs({main: 7})).is_one())


def _by_degree(polynomial: Polynomial) -> tuple[fmpq, list[tuple[Polynomial, int]]]:
    """In a high degree the factors may be reducible, which costs cancellations but no truth."""
    if (degree := polynomial.total_degree()) == 1:  # FLINT's time grows as the square of the number of atoms
        content = _content(polynomial)
        return content, [(polynomial / content, 1)]
    is_low = degree <= HIGH_DEGREE or max(polynomial.degrees()) <= HIGH_DEGREE
    if is_low and len(polynomial) <= _LONG:
        return polynomial.factor()
    monomial = polynomial.term_content()
    rest = polynomial / monomial
    pairs = zip(rest.deflation()[1], rest.degrees(), strict=True)
    strides = [int(stride) if degree > HIGH_DEGREE else 1 for stride, degree in pairs]
    low = rest.deflate(strides)
    if max(low.degrees()) <= HIGH_DEGREE and not _is_irreducible(low):
        content, factors = low.factor()
    else:
        content = _content(low)
        factors = [(low / content, 1)]
    powers = zip(polynomial.context().gens(), monomial.degrees(), strict=True)
    return content, [
        *(pair for pair in powers if pair[1]),
        *((factor.inflate(strides), power) for factor, power in factors),
    ]


def _is_square(polynomial: Polynomial) -> bool:
    try:
        polynomial.sqrt()
    except DomainError:
        return False
    return True

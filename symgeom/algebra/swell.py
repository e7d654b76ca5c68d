"""Polynomials that a few characters make enormous: exp(1e6 x) has degree 1,000,000 in the atom exp(x)."""

import math
import random
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import reduce
from typing import Any

from flint import fmpq

from symgeom.errors import DerivationError

Polynomial = Any  # an fmpq_mpoly

HIGH_DEGREE = 200  # beyond it, no work is done degree by degree if that can be avoided
_LONG = 200  # terms
_HIGHEST_DEGREE = 100_000
_HIGHEST_REDUCED = 400
_VAST = 10**100  # an exponent that not even a single atom may have
_MOST_TERMS = ContextVar("most terms", default=math.inf)


@contextmanager
def bounded(terms: int) -> Iterator[None]:
    """Within it, a polynomial with more terms is a DerivationError."""
    most = _MOST_TERMS.set(terms)
    try:
        yield
    finally:
        _MOST_TERMS.reset(most)


def check_terms(count: int) -> None:
    if count > _MOST_TERMS.get():
        raise DerivationError(f"a formula would have more than {_MOST_TERMS.get()} terms when multiplied out")


def check_degree(degree: int) -> None:
    if degree > _HIGHEST_DEGREE:
        raise DerivationError(f"a power with an exponent above {_HIGHEST_DEGREE} would have to be multiplied out")


def check_reduction(power: int) -> None:
    """Of an atom such as cos x, whose square is a sum."""
    if power > _HIGHEST_REDUCED:
        raise DerivationError(f"a cosine or a root would have to be multiplied out to a power above {_HIGHEST_REDUCED}")


def is_endless_division(top: Polynomial, divisor: Polynomial) -> bool:
    """As that of x^1e9 + 1 by x + 2, which takes a step for each degree."""
    degrees = zip(top.degrees(), divisor.degrees(), strict=True)
    return len(divisor) > 1 and any(above > _HIGHEST_DEGREE * below > 0 for above, below in degrees)


def raised(polynomial: Polynomial, power: int) -> Polynomial:
    """Its size is judged first, since FLINT ends the process when it runs out of memory."""
    if power > _VAST or len(polynomial) > 1 or (len(polynomial) == 1 and abs(polynomial.leading_coefficient()) != 1):
        check_degree(power)
    if len(polynomial) > 1 and _MOST_TERMS.get() < math.inf:
        dense = math.prod(int(degree) * power + 1 for degree in polynomial.degrees())
        check_terms(min(dense, math.comb(power + len(polynomial) - 1, power)))
    return polynomial**power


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


def factored(polynomial: Polynomial) -> tuple[fmpq, list[tuple[Polynomial, int]]]:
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

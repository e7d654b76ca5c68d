"""Polynomials that a few characters make enormous: exp(1e6 x) has degree 1,000,000 in the atom exp(x)."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from symgeom.errors import DerivationError

Polynomial = Any  # an fmpq_mpoly

HIGH_DEGREE = 200  # beyond it, no work is done degree by degree if that can be avoided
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

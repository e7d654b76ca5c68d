"""The value of an integral or sum at a point, with an error: in floats, and in mpmath when they are not enough."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import mpmath
from mpmath import mpf
from sympy import Expr, Symbol

from symgeom.algebra.domains import Domain
from symgeom.algebra.integrals.planning import Plan, plan
from symgeom.algebra.precise import evaluator, real_part
from symgeom.numerics.batches import integrate_batch
from symgeom.numerics.quadrature import Quadrature

_LEVELS = (112, 224)  # bits


class Key(NamedTuple):
    factor: Expr
    density: Expr | None
    support: tuple[tuple[Symbol, Domain], ...]
    point: tuple[tuple[Symbol, Expr], ...]


class Value(NamedTuple):
    number: mpf
    error: mpf

    @property
    def bits(self) -> float:
        """How many are right."""
        return mpmath.mag(self.number) - mpmath.mag(self.error) if self.error else math.inf


def values(key: Key) -> Iterator[Value]:
    """Ever better ones, until a level fails."""
    rough = _in_floats(key)
    if rough:
        yield rough
    if len(key.support) > 1 or (rough and mpmath.isinf(rough.number)):
        return
    for bits in _LEVELS:
        if not (fine := _in_mpmath(key, bits)):
            return
        yield fine
        if fine.bits <= 0:  # zero, in all likelihood
            return


@lru_cache(maxsize=256)
def _plan(factor: Expr, density: Expr | None, support: tuple[tuple[Symbol, Domain], ...]) -> Plan:
    weight, factors = (factor, []) if density is None else (density, [factor])
    return plan(weight, factors, dict(support), scipy_is_cheap=True)


def _parameters(key: Key, exprs: tuple[Expr, ...]) -> list[float]:
    return list(map(real_part, map(evaluator(dict(key.point), 20), exprs)))


@lru_cache(maxsize=4096)  # SymPy asks again and again, at rising precision
def _in_floats(key: Key) -> Value | None:
    try:
        integrand, exprs = _plan(*key[:3])
    except NotImplementedError:
        return None
    found = integrate_batch(integrand, _parameters(key, exprs), key.density is not None)
    value, error = (float(part[-1]) for part in found)
    return None if math.isnan(value) else Value(mpf(value), mpf(error if math.isfinite(value) else 0))


@lru_cache(maxsize=4096)
def _in_mpmath(key: Key, bits: int) -> Value | None:
    from symgeom.algebra.integrals.many_digits import integrate_precisely

    try:
        integrand, exprs = _plan(*key[:3])
    except NotImplementedError:
        return None
    rough = _in_floats(key)
    # A known mass reveals a missed mode, so then fewer cuts can be tried first.
    is_plain = rough and key.density is not None and integrand.axes[0].kind == "interval"
    for thorough in (False, True) if is_plain else (True,):
        survey = Quadrature(integrand, 0.0, thorough), _parameters(key, exprs)
        found = integrate_precisely(key.factor, key.density, dict(key.support), dict(key.point), survey, bits)
        if found and not (rough and abs(found[0] - rough.number) > max(1e6 * rough.error, 1e-14)):
            return Value(*found)
    return None

"""The arithmetic of last resort: one point at a time in mpmath, with as many bits as it takes."""

import threading
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np


class Multiprecision:
    """As in floating point, what is undefined or not real is NaN and raises nothing."""

    def __init__(self, bits: int, wanted: int = 56) -> None:
        self.context = context = _context(threading.get_ident())
        context.prec = bits
        self.number = context.mpf
        self.epsilon = context.ldexp(1, -bits)
        self.tolerance = context.ldexp(1, bits - wanted)
        self.inf, self.nan, self.pi, self.euler = context.inf, context.nan, +context.pi, +context.euler
        self.exponents = {0}  # the binary ones of all values of functions; those of mere rounding vary with the bits

    def __getattr__(self, name: str) -> Callable[..., Any]:
        return partial(self.mpmath, name)

    def mpmath(self, name: str, *arguments: Any, orders: Sequence[int] = ()) -> Any:
        """The function of this name in `_RENAMED` or else in mpmath, or its derivative of these orders."""
        context = self.context
        numbers = [self.number(x) for x in arguments]
        if any(map(context.isnan, numbers)):
            return self.nan
        if name in _PERIODIC_OR_EXPONENTIAL and 4096 < context.mag(numbers[0]) < self.inf:
            numbers[0] *= self.inf  # not even the result's exponent would fit in memory
        try:
            value = (
                _derivative(context, context.prec, name, tuple(orders), *numbers)
                if orders
                else _function(context, name)(*numbers)
            )
        except (ArithmeticError, ValueError, context.NoConvergence):
            return self.nan
        if abs(value.imag) > 1024 * self.epsilon * abs(value.real):
            return self.nan
        value = self.number(value.real)
        if context.isnormal(value):
            self.exponents.add(context.mag(value))
        if name == "tanh":  # and that of its distance from ±1
            self.exponents.add(-int(min(3 * abs(numbers[0]), 8000)))
        return value

    def ratio(self, numerator: int, denominator: int) -> Any:
        return self.number(numerator) / denominator

    def rough(self, x: Any) -> Any:
        return self.number(x)

    def size(self, x: Any) -> Any:
        return abs(self.number(x))

    def where(self, condition: bool, x: Any, y: Any) -> Any:
        return self.number(x if condition else y)

    def polygammas(self, x: Any, orders: Sequence[int]) -> list[Any]:
        return [self.mpmath("polygamma", order, x) for order in orders]

    def signed_polygammas(self, x: Any, orders: Sequence[int]) -> list[Any]:
        if not x < 0:
            return self.polygammas(x, orders)
        # mpmath would walk up from a negative argument one step at a time.
        points = (x - self.floor(x), 1 - x, self.ceil(x) - x)
        columns = zip(orders, *(self.polygammas(y, orders) for y in points), strict=True)
        return [near + (-1) ** (order % 2) * (far - back) for order, near, far, back in columns]

    def scaled_besseli(self, order: Any, x: Any) -> Any:
        return self._debye(order, x, 1) or self.besseli(order, x) * self.exp(-abs(x))

    def scaled_besselk(self, order: Any, x: Any) -> Any:
        return self._debye(abs(order), x, -1) or self.besselk(order, x) * self.exp(x)

    def _debye(self, order: Any, x: Any, sign: int) -> Any:
        """Scaled I (sign 1) or K (sign -1) by DLMF 10.41, if the order is large; mpmath takes minutes on those."""
        context = self.context
        if not (3 * context.prec < order < self.inf and 0 < x < self.inf):
            return None
        with context.extraprec(context.mag(order) + 20):
            radius = context.hypot(order, x)
            p, total, terms = order / radius, 0, {0: self.number(1)}
            while sum(map(abs, terms.values())) > self.epsilon:  # the monomials of U_k(p) / (sign order)^k
                total += sum(terms.values())
                following: dict[int, Any] = {}
                for j, term in terms.items():
                    part = term * sign / (8 * radius)
                    following[j + 1] = following.get(j + 1, 0) + part * (2 * j + 1) ** 2 / (j + 1)
                    following[j + 3] = -part * p * p * (2 * j + 1) * (2 * j + 5) / (j + 3)
                terms = following
            growth = context.exp(sign * order * (order / (radius + x) - context.asinh(self.number(order) / x)))
            return total * growth / context.sqrt(2 * radius * context.pi**sign)

    def opaque(self, helper: Callable[..., Any], *arguments: Any) -> list[Any]:
        return [self.number(float(value)) for value in helper(*map(np.float64, arguments))]


def _function(context: Any, name: str) -> Any:
    return partial(_RENAMED[name], context) if name in _RENAMED else getattr(context, name)


@lru_cache(maxsize=4096)  # each takes milliseconds, and on a grid most have been seen before
def _derivative(context: Any, bits: int, name: str, orders: tuple[int, ...], *numbers: Any) -> Any:
    return context.diff(_function(context, name), numbers, orders)


def _hyper(context: Any, count: Any, *rest: Any) -> Any:
    """With vast parameters, as on the way to a limit, a series converges soon or never."""
    *parameters, z = rest
    limits = {"maxterms": 1000, "maxprec": 2 * context.prec} if any(abs(a) > 1e12 for a in parameters) else {}
    return context.hyper(parameters[: int(count)], parameters[int(count) :], z, **limits)


_PERIODIC_OR_EXPONENTIAL = ("exp", "expm1", "sinh", "cosh", "tanh", "sin", "cos", "tan")

_RENAMED: dict[str, Callable[..., Any]] = {
    "abs": lambda c, x: abs(x),
    "maximum": lambda c, x, y: max(x, y),
    "minimum": lambda c, x, y: min(x, y),
    "polygamma": lambda c, n, x: c.loggamma(x).real if n < 0 else c.psi(int(n), x),
    "dawson": lambda c, x: c.sqrt(c.pi) / 2 * c.erfi(x) * c.exp(-c.fmul(x, x, exact=True)),
    "erfcx": lambda c, x: c.erfc(x) * c.exp(c.fmul(x, x, exact=True)),
    "scaled_ei": lambda c, x: c.ei(x) * c.exp(-x),
    "uppergamma": lambda c, a, x: c.inf if x == 0 >= a else c.gammainc(a, x),  # mpmath would give Γ(a)
    "lowergamma": lambda c, a, x: c.gammainc(a, 0, x),
    "hurwitz": lambda c, s, a: c.zeta(s, a),
    "lambert_w": lambda c, x, branch: c.lambertw(x, int(branch)),
    "hyper": _hyper,
}


@lru_cache(maxsize=64)
def _context(thread: int) -> Any:
    """A context of the thread's own, so that nobody else's precision changes."""
    import mpmath

    context = mpmath.MPContext()
    divide, divide_into = context.mpf.__truediv__, context.mpf.__rtruediv__
    context.mpf.__truediv__ = lambda x, y: divide(x, y) if isinstance(y, np.ndarray) or y else context.nan
    context.mpf.__rtruediv__ = lambda y, x: divide_into(y, x) if y else context.nan
    return context

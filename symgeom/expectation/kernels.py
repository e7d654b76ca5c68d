"""Standard integrals and sums, each declared by its normaliser.

A power of the variable shifts an exponent of the normaliser, and a logarithm differentiates it; `moments` does both.
A normaliser is wanted as an analytic function of its exponents, so it need not be told where it converges.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import comb, factorial

import sympy
from sympy import Add, Dummy, Expr, S, besseli, besselk, erf, exp, gamma, hyper, log, pi, polylog, sqrt, uppergamma

from symgeom.algebra.domains import POSITIVE, REALS, UNIT, Domain, Integers
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element

NATURALS = Integers(S.Zero, S.Infinity)


@dataclass(frozen=True)
class Form:
    """The integrand u^(a-1) (1 - u)^(b-1) (1 + zu)^(-c) exp(-pu - q/u - ru²) erf(v + wu)."""

    field: Field
    logarithms: int  # how often the normaliser will be differentiated, for one that is given as a Taylor polynomial
    a: Expr = S.One
    b: Expr = S.One
    c: Expr = S.Zero
    z: Expr = S.Zero
    p: Expr = S.Zero
    q: Expr = S.Zero
    r: Expr = S.Zero
    v: Expr = S.Zero
    w: Expr = S.Zero

    @property
    def polynomial(self) -> bool:
        """Whether u^(a-1) is a polynomial."""
        return bool(self.a.is_Integer and self.a > 0)

    def differentiated(self, function: Callable[[Expr], Expr | Element], order: Expr, at: Expr) -> Element:
        """(-d/dt)^order of a function, at a point."""
        if order == 0:
            return self.field(function(at))
        t = Dummy()
        return self.field(function(t)).diff_times(t, order).subs({t: at}) * (-1) ** order

    def in_powers_of_the_base(self, function: Callable[[Expr], Expr]) -> Expr:
        """Write u^(a-1) in powers of 1 + zu, given the integral as a function of c."""
        n = int(self.a) - 1
        return Add(*(comb(n, j) * (-1) ** (n - j) * function(self.c - j) for j in range(n + 1))) / self.z**n

    def with_a_higher_pole(self, simple: Callable[[Expr], Expr]) -> Element:
        """For a whole number c, given the integral with 1/(t + u) in place of (1 + zu)^(-c), as a function of t."""
        return self.differentiated(simple, self.c - 1, 1 / self.z) / (factorial(int(self.c) - 1) * self.z**self.c)


@dataclass(frozen=True)
class Kernel:
    name: str
    domain: Domain
    needs: str  # the letters of the form that must be present
    allows: str  # and those that may be
    analytic: str  # the exponents that it can be differentiated in
    normaliser: Callable[[Form], Expr | Element | None]


KERNELS: list[Kernel] = []


def kernel(
    name: str, domain: Domain, needs: str = "", allows: str = "", analytic: str = ""
) -> Callable[[Callable[[Form], Expr | Element | None]], None]:
    return lambda normaliser: KERNELS.append(Kernel(name, domain, needs, allows + analytic, analytic, normaliser))


def _beta(a: Expr, b: Expr) -> Expr:
    return gamma(a) * gamma(b) / gamma(a + b)


@kernel("beta prime", POSITIVE, analytic="a")
def _(f: Form) -> Expr:
    return S.Zero  # a bare power only ever cancels the divergence of other terms


@kernel("gamma", POSITIVE, needs="p", analytic="a")
def _(f: Form) -> Expr:
    return gamma(f.a) / f.p**f.a


@kernel("gamma", POSITIVE, needs="q", analytic="a")
def _(f: Form) -> Expr:
    return gamma(-f.a) * f.q**f.a


@kernel("beta", UNIT, analytic="ab")
def _(f: Form) -> Expr:
    return _beta(f.a, f.b)


@kernel("beta prime", POSITIVE, needs="c", analytic="ac")
def _(f: Form) -> Expr:
    return _beta(f.a, f.c - f.a) / f.z**f.a


@kernel("gamma", POSITIVE, needs="r", analytic="a")
def _(f: Form) -> Expr:
    return gamma(f.a / 2) / f.r ** (f.a / 2) / 2


def _gaussian(f: Form, share: Callable[[Expr], Expr]) -> Element | None:
    """`share` is the part of the whole line's integral that is wanted, as a function of the peak's position."""
    if not f.polynomial:
        return None
    return f.differentiated(lambda p: sqrt(pi / f.r) * exp(p**2 / (4 * f.r)) * share(-p / (2 * f.r)), f.a - 1, f.p)


@kernel("Gaussian", REALS, needs="r", allows="ap")
def _(f: Form) -> Element | None:
    return _gaussian(f, lambda peak: S.One)


@kernel("Gaussian", REALS, needs="rw", allows="apv")
def _(f: Form) -> Element | None:
    return _gaussian(f, lambda peak: erf((f.v + f.w * peak) / sqrt(1 + f.w**2 / f.r)))


@kernel("truncated Gaussian", POSITIVE, needs="r", allows="ap")
def _(f: Form) -> Element | None:
    return _gaussian(f, lambda peak: (1 + erf(sqrt(f.r) * peak)) / 2)


@kernel("truncated Gaussian", UNIT, needs="r", allows="ap")
def _(f: Form) -> Element | None:
    if f.field(f.r).sign != 1:
        return None
    return _gaussian(f, lambda peak: (erf(sqrt(f.r) * peak) + erf(sqrt(f.r) * (1 - peak))) / 2)


@kernel("Bessel K", POSITIVE, needs="pq", analytic="a")
def _(f: Form) -> Expr:
    return 2 * (f.q / f.p) ** (f.a / 2) * besselk(f.a, 2 * sqrt(f.p * f.q))


@kernel("error function", POSITIVE, needs="acpq")
def _(f: Form) -> Element | None:
    if f.a != S(3) / 2 or not (f.c.is_Integer and f.c > 0):
        return None
    whole = sqrt(pi / f.p) * exp(-2 * sqrt(f.p * f.q))
    return f.with_a_higher_pole(
        lambda t: whole - pi * sqrt(t) * exp(f.p * t + f.q / t) * (1 - erf(sqrt(f.p * t) + sqrt(f.q / t)))
    )


@kernel("truncated exponential", UNIT, needs="p", allows="a")
def _(f: Form) -> Element | None:
    return f.differentiated(lambda p: (1 - exp(-p)) / p, f.a - 1, f.p) if f.polynomial else None


@kernel("Bessel I", UNIT, needs="p", allows="ab")
def _(f: Form) -> Element | None:
    excess, sign = f.field(f.a - f.b).rational, f.field(f.p).sign
    if excess is None or not excess.is_Integer or not sign:
        return None
    least = f.b if excess >= 0 else f.a
    if least.is_Rational and least <= 0:
        return None

    def symmetric(p: Expr) -> Expr:
        size = sign * p
        return sqrt(pi) * gamma(least) * size ** (S.Half - least) * besseli(least - S.Half, size / 2) * exp(-p / 2)

    if excess >= 0:
        return f.differentiated(symmetric, excess, f.p)
    return f.differentiated(lambda p: symmetric(-p) * exp(-p), -excess, -f.p) * exp(-f.p)  # by u ↔ 1 - u


@kernel("incomplete gamma", UNIT, needs="p", analytic="a")
def _(f: Form) -> Expr | None:
    return (gamma(f.a) - uppergamma(f.a, f.p)) / f.p**f.a if f.field(f.p).sign == 1 else None


@kernel("incomplete gamma", UNIT, needs="q", analytic="a")
def _(f: Form) -> Expr:
    return uppergamma(-f.a, f.q) * f.q**f.a


@kernel("Bessel K", POSITIVE, needs="acp")
def _(f: Form) -> Element | None:
    excess = f.field(f.a - 1 + f.c).rational  # of the power of u over that of 1 + zu
    if excess is None or not excess.is_Integer or f.a.is_Integer:
        return None
    order = f.a - max(excess, 0) - S.Half

    def symmetric(p: Expr) -> Expr:
        half = p / (2 * f.z)
        return gamma(order + S.Half) * exp(half) * besselk(order, half) / (sqrt(pi * f.z) * p**order)

    if excess >= 0:
        return f.differentiated(symmetric, excess, f.p)
    shifted = f.differentiated(lambda p: symmetric(p) * exp(-p / f.z), -excess, f.p)  # in 1/z + u
    return shifted * exp(f.p / f.z) * f.z**-excess


def _gamma_tail(f: Form, c: Expr, start: Expr) -> Expr:
    """The integral of (1 + zu)^(-c) exp(-pu) from a point on."""
    rate = f.p / f.z
    return exp(rate) * rate ** (c - 1) * uppergamma(1 - c, rate * (1 + f.z * start)) / f.z


@kernel("incomplete gamma", POSITIVE, needs="cp", allows="a", analytic="c")
def _(f: Form) -> Expr | None:
    return f.in_powers_of_the_base(lambda c: _gamma_tail(f, c, S.Zero)) if f.polynomial else None


@kernel("incomplete gamma", UNIT, needs="cp", allows="a", analytic="c")
def _(f: Form) -> Expr | None:
    if not f.polynomial or f.field(f.p / f.z).sign != 1:
        return None
    return f.in_powers_of_the_base(lambda c: _gamma_tail(f, c, S.Zero) - _gamma_tail(f, c, S.One))


@kernel("incomplete gamma", POSITIVE, needs="cp", analytic="a")
def _(f: Form) -> Element | None:
    if not (f.c.is_Integer and f.c > 0):
        return None
    return f.with_a_higher_pole(lambda t: gamma(f.a) * t ** (f.a - 1) * exp(f.p * t) * uppergamma(1 - f.a, f.p * t))


@kernel("truncated power", UNIT, needs="c", allows="a", analytic="c")
def _(f: Form) -> Expr | None:
    return f.in_powers_of_the_base(lambda c: ((1 + f.z) ** (1 - c) - 1) / (f.z * (1 - c))) if f.polynomial else None


@kernel("polylogarithm", UNIT, needs="c", analytic="a")
def _(f: Form) -> Element | None:
    whole, small = f.a.as_coeff_Add()
    if not (f.c.is_Integer and f.c > 0 and whole == 1 and small.is_Dummy):
        return None
    terms = range(f.logarithms + 1)
    return f.with_a_higher_pole(
        lambda t: -Add(*((-small) ** k * polylog(k + 1, -1 / t, evaluate=False) for k in terms))
    )


@kernel("polylogarithm", UNIT, needs="c", allows="a", analytic="c")
def _(f: Form) -> Expr | None:
    return f.c * polylog(2, -f.z, evaluate=False) if f.a == 0 and f.c.is_Dummy and f.logarithms == 1 else None


@kernel("Kummer", UNIT, needs="p", analytic="ab")
def _(f: Form) -> Expr:
    return _beta(f.a, f.b) * hyper([f.a], [f.a + f.b], -f.p)


@kernel("Euler", UNIT, needs="ac", analytic="c")
def _(f: Form) -> Expr | None:
    """A logarithm alone goes by parts, which spares a derivative of the function below in its parameters."""
    if not f.c.is_Dummy or f.logarithms != 1 or (f.a.is_Integer and f.a <= 0):
        return None
    return (1 - f.c * (log(1 + f.z) - f.z * hyper([1, f.a + 1], [f.a + 2], -f.z) / (f.a + 1))) / f.a


@kernel("Euler", UNIT, needs="c", analytic="abc")
def _(f: Form) -> Expr:
    return _beta(f.a, f.b) * hyper([f.c, f.a], [f.a + f.b], -f.z)


@kernel("geometric series", NATURALS, needs="p", allows="a")
def _(f: Form) -> Element | None:
    return f.differentiated(lambda p: 1 / (1 - exp(-p)), f.a - 1, f.p) if f.polynomial else None


@kernel("zeta series", NATURALS, needs="c", allows="a", analytic="c")
def _(f: Form) -> Expr | None:
    return f.in_powers_of_the_base(lambda c: sympy.zeta(c, 1 / f.z) / f.z**c) if f.polynomial else None


@kernel("polylogarithm series", NATURALS, needs="cp", allows="a", analytic="c")
def _(f: Form) -> Expr | None:
    start, ratio = 1 / f.z, f.field(exp(-f.p)).expr
    if not (f.polynomial and start.is_Integer and 0 < start < 50):
        return None

    def tail(c: Expr) -> Expr:
        head = Add(*(ratio**k / S(k) ** c for k in range(1, start)))
        return (polylog(c, ratio, evaluate=False) - head) / (ratio**start * f.z**c)

    return f.in_powers_of_the_base(tail)


@kernel("Lerch series", NATURALS, needs="cp")
def _(f: Form) -> Expr | None:
    if not (f.c.is_Integer and f.c > 0):
        return None
    start = f.field(1 / f.z).expr
    return hyper([1, *[start] * f.c], [start + 1] * f.c, f.field(exp(-f.p)).expr)

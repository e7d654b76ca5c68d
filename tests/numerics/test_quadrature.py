"""Hard integrals and sums, from SymPy trees through to numbers."""

import json
import math
from pathlib import Path

import mpmath
import numpy as np
import pytest
import sympy
from sympy import (
    Abs,
    Piecewise,
    besseli,
    beta,
    binomial,
    cos,
    digamma,
    erf,
    exp,
    factorial,
    gamma,
    log,
    oo,
    pi,
    polygamma,
    sqrt,
    zeta,
)

from symgeom.algebra.calculus import derivative, logarithm
from symgeom.algebra.domains import POSITIVE, REALS, UNIT, Integers, Interval
from symgeom.algebra.integrals.planning import plan
from symgeom.algebra.precise import evaluator
from symgeom.algebra.scope import Scope
from symgeom.numerics.batches import integrate_batch

pytestmark = pytest.mark.filterwarnings("error")

x, y, a, b, c = sympy.symbols("x y a b c")
ZERO, ONE, HALF = sympy.S.Zero, sympy.S.One, sympy.S.Half
LINE, HALF_LINE, COUNTS, NATURALS = {x: REALS}, {x: POSITIVE}, {x: Integers(ZERO, oo)}, {x: Integers(ONE, oo)}


def normal(x, mean, scale):
    return exp(-((x - mean) ** 2) / (2 * scale**2)) / (scale * sqrt(2 * pi))


def gamma_law(shape, rate=1):
    return rate**shape * x ** (shape - 1) * exp(-rate * x) / gamma(shape)


def poisson(mean):
    return mean**x * exp(-mean) / factorial(x)


def score(density, symbol):
    return derivative(logarithm(density), symbol)


def integrals(density, support, factors, points):
    """A row for each factor, with a column for each point."""
    integrand, parameters = plan(density, factors, support, scipy_is_cheap=True)
    columns = [[evaluator(point, 30)(parameter).real for point in points] for parameter in parameters]
    return integrate_batch(integrand, columns, bool(factors))[0][bool(factors) :]


def found_and_expected(density, support, f, value, *rows):
    points = [dict(zip((a, b, c), map(sympy.Rational, np.atleast_1d(row).tolist()), strict=False)) for row in rows]
    return integrals(density, support, [f], points)[0], [evaluator(point, 40)(sympy.S(value)).real for point in points]


STUDENT = gamma((a + 1) / 2) * (1 + (x - 2) ** 2 / a) ** (-(a + 1) / 2) / (gamma(a / 2) * sqrt(a * pi))
GUMBEL = exp(-(x - a) / b - exp(-(x - a) / b)) / b
WEIBULL = a / 3 * (x / 3) ** (a - 1) * exp(-((x / 3) ** a))
RICE = x * exp(-(x**2 + a**2) / 2) * besseli(0, a * x)
SKEW = normal(x, 0, 1) * (1 + erf(a * x / sqrt(2)))
BASE = 1 + a * (x - b) / c
GEV = Piecewise((BASE ** (-1 / a - 1) * exp(-(BASE ** (-1 / a))) / c, BASE > 0), (0, True))
NONCENTRAL = exp(-(x + b) / 2) * (x / b) ** (a / 4 - HALF) * besseli(a / 2 - 1, sqrt(b * x)) / 2
DIRICHLET = gamma(a + b + c) * x ** (a - 1) * y ** (b - 1) * (1 - x - y) ** (c - 1) / (gamma(a) * gamma(b) * gamma(c))
ZETA = x**-a / zeta(a)

# The density, its support, f, the expectation of f, and values of (a, b, c).
HARD = {
    "normal": (normal(x, a, b), LINE, (x - a) ** 2, b**2, (1e6, 1e-3), (30, 1), (0, 1e-80), (-1e12, 1e40)),
    "natural normal": (exp(a * x - x**2 - a**2 / 4) / sqrt(pi), LINE, x, a / 2, 100, -2000),
    "tilted": (normal(x, 0, 1), LINE, 1 + exp(a * x - a**2 / 2), 2, 5, 35, 300),
    "gamma": (gamma_law(a), HALF_LINE, (log(x) - digamma(a)) ** 2, polygamma(1, a), 0.001, 0.05, 1e6),
    "beta": (
        x ** (a - 1) * (1 - x) ** (b - 1) / beta(a, b),
        {x: UNIT},
        log(1 - x),
        digamma(b) - digamma(a + b),
        (2, 0.3),
        (0.01, 0.002),
        (1e5, 3e5),
    ),
    "Kumaraswamy": (
        a * b * x ** (a - 1) * (1 - x**a) ** (b - 1),
        {x: UNIT},
        log(1 - x**a),
        -1 / b,
        (0.05, 0.05),
        (3, 1e6),
    ),
    "arcsine": (1 / (pi * sqrt(a**2 - x**2)), {x: Interval(-a, a)}, x**2, a**2 / 2, 0.3),
    "unit gamma": ((-log(x)) ** (a - 1) / gamma(a), {x: UNIT}, x, 2**-a, 0.1, 30),
    "Student": (STUDENT, LINE, score(STUDENT.subs(x, x - b), b).subs(b, 0) ** 2, (a + 1) / (a + 3), 0.1, 1, 1e5),
    "Gumbel": (GUMBEL, LINE, score(GUMBEL, a) ** 2, 1 / b**2, (1e6, 1e-3), (0, 1e8)),
    "Weibull": (
        WEIBULL,
        HALF_LINE,
        score(WEIBULL, a) ** 2,
        ((1 - sympy.EulerGamma) ** 2 + pi**2 / 6) / a**2,
        0.005,
        1e4,
    ),
    "Laplace": (exp(-Abs(x - a) / b) / (2 * b), LINE, Abs(x), Abs(a) + b * exp(-Abs(a) / b), (0.3, 2), (-1e7, 1e-2)),
    "Rice": (RICE, HALF_LINE, x**2, a**2 + 2, 1e-3, 50, 1e3),
    "skew normal": (SKEW, LINE, x * score(SKEW, a), sqrt(2 / pi) / (1 + a**2) ** (3 * HALF), 0, 50, -1e4),
    "GEV mean": (GEV, LINE, x, b + c * (gamma(1 - a) - 1) / a, (-3, 3, 0.7), (1e-7, 3, 0.7), (0.9, -1, 2)),
    "GEV metric": (GEV, LINE, score(GEV, b) ** 2, (1 + a) ** 2 * gamma(1 + 2 * a) / c**2, (-0.45, 3, 0.7), (2, 0, 1)),
    "von Mises": (
        exp(a * cos(x - b)) / (2 * pi * besseli(0, a)),
        {x: Interval(-pi, pi)},
        cos(x - b),
        besseli(1, a) / besseli(0, a),
        (1e5, -3.14),
    ),
    "order of a Bessel function": (NONCENTRAL, HALF_LINE, x * score(NONCENTRAL, a), 1, (3, 2), (30, 200)),
    "normal mixture": (
        a * normal(x, 0, 1) + (1 - a) * normal(x, b, c),
        LINE,
        x,
        (1 - a) * b,
        (0.3, 1e6, 1e-3),
        (1 - 2**-40, 1e9, 1),
    ),
    "gamma mixture": (
        gamma_law(a) / 2 + gamma_law(b, c) / 2,
        HALF_LINE,
        x,
        (a + b / c) / 2,
        (1, 1e4, 1),
        (1, 2e4, 1e4),
    ),
    "a narrow second density": (exp(-x), HALF_LINE, 1 + gamma_law(a, b), 1 + (b / (b + 1)) ** a, (3e4, 2e4), (2, 1e-3)),
    "a distant second density": (
        normal(x, 0, 1),
        LINE,
        sqrt(normal(x, a, b) / normal(x, 0, 1)),
        sqrt(2 * b / (1 + b**2)) * exp(-(a**2) / (4 + 4 * b**2)),
        (7, 1e-3),
        (30, 1),
    ),
    "Poisson": (poisson(a), COUNTS, (x / a - 1) ** 2, 1 / a, 1e-8, 60, 130, 1e5),
    "Poisson mixture": (poisson(a) / 2 + poisson(b) / 2, COUNTS, x, (a + b) / 2, (1, 1e4), (1e4, 1.2e4)),
    "geometric": (a * (1 - a) ** x, COUNTS, x, (1 - a) / a, 1e-9, 0.05, 0.2, 0.999),
    "binomial": (
        binomial(b, x) * a**x * (1 - a) ** (b - x),
        {x: Integers(ZERO, b)},
        (x - a * b) ** 2,
        a * b * (1 - a),
        (0.3, 1),
        (0.3, 115),
        (0.5, 1e5),
    ),
    "zeta": (ZETA, NATURALS, log(x), -zeta(a).diff(a) / zeta(a), 1.001, 1.05, 2, 40),
    "Yule-Simon": (a * beta(x, a + 1), NATURALS, x, a / (a - 1), 1.2, 3),
    "alternating": (poisson(a), COUNTS, (-1) ** x, exp(-2 * a), 2),
    "Dirichlet": (
        DIRICHLET,
        {x: UNIT, y: Interval(ZERO, 1 - x)},
        log(1 - x - y),
        digamma(c) - digamma(a + b + c),
        (0.1, 0.1, 0.1),
        (1e3, 2e3, 50),
    ),
    "ridge": (normal(x, a, 1) * normal(y, 2 * x, b), {x: REALS, y: REALS}, y**2, 4 + 4 * a**2 + b**2, (1e3, 1e-3)),
}


@pytest.mark.parametrize("name", HARD)
def test_hard_cases_are_right(name):
    np.testing.assert_allclose(*found_and_expected(*HARD[name]), rtol=1e-9)


BEYOND_REACH = {
    "gamma": (gamma_law(a), HALF_LINE, log(x), digamma(a), 1e-8, 1e-5, 1e8, 1e12),
    "Student": (STUDENT, LINE, 1 / (1 + (x - 2) ** 2 / a), a / (a + 1), 0.001, 0.03, 0.06),
    "barely convergent": (STUDENT, LINE, (x - 2) ** 2, a / (a - 2), 2.001, 2.03, 2.06),
    "Poisson": (poisson(a), COUNTS, (x - a) ** 2, a, 1e7, 1e10, 1e17),
    "aliased": (
        a * (1 - a) ** x,
        COUNTS,
        cos(b * x),
        a * (1 - (1 - a) * cos(b)) / (1 - 2 * (1 - a) * cos(b) + (1 - a) ** 2),
        (0.05, 6.2),
        (0.001, 3),
        (0.01, 6.283),
    ),
    "staircase": (a * exp(-a * x), HALF_LINE, sympy.floor(x), 1 / (exp(a) - 1), 0.1, 1, 7),
    "logarithmic tail": (1 / (x * log(x) ** 2), {x: Interval(sympy.E, oo)}, log(x) ** a, 1 / (1 - a), -1, 0.5),
}


@pytest.mark.parametrize("name", BEYOND_REACH)
def test_harder_cases_are_right_or_nan(name):
    found, expected = found_and_expected(*BEYOND_REACH[name])
    np.testing.assert_allclose(np.where(np.isnan(found), expected, found), expected, rtol=1e-9)


DIVERGENT = {
    "Student": (STUDENT, LINE, x**2, oo, 1, 1.99, 2),
    "zeta": (ZETA, NATURALS, x, oo, 1.5, 2),
    "lognormal": (normal(log(x), a, b) / x, HALF_LINE, exp(x), oo, (0, 0.1), (-5, 0.01)),
    "a faint pole": (normal(x, a, 1), LINE, 1 / Abs(x), oo, 0, 20),
    "edge": (GEV, LINE, score(GEV, b) ** 2, oo, (-0.6, 3, 0.7), (-0.5, 0, 1)),
    "outer variable": (x * exp(-x - x * y), {x: POSITIVE, y: POSITIVE}, y**a, oo, 1, 2),
}


@pytest.mark.parametrize("name", DIVERGENT)
def test_divergence_is_infinite(name):
    np.testing.assert_equal(*found_and_expected(*DIVERGENT[name]))


def test_an_unknown_mass_is_right_or_nan():
    points = [{a: sympy.Integer(shape)} for shape in (3, 10**4, 10**6, 10**7)]
    (found,) = integrals(gamma_law(a) + 2 * gamma_law(7 * a), HALF_LINE, [], points)
    (single,) = integrals(gamma_law(a), HALF_LINE, [], points)
    assert found[:2] == pytest.approx(3, rel=1e-9)
    assert all(math.isnan(mass) or abs(mass - 1) < 1e-9 for mass in [*found / 3, *single])


@pytest.mark.parametrize(
    "name", ["gamma", "beta", "Kumaraswamy", "Weibull", "Poisson", "gamma mixture", "a narrow second density"]
)
def test_random_parameters_are_right_or_nan_and_mostly_right(name):
    rows = np.exp(np.random.default_rng(0).uniform(-5, 12, (60, 3)))
    found, expected = found_and_expected(*HARD[name][:4], *rows)
    assert np.isnan(found).mean() < 0.2
    np.testing.assert_allclose(np.where(np.isnan(found), expected, found), expected, rtol=1e-9)


REFERENCE = json.loads(Path(__file__).with_name("quadrature_reference.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", REFERENCE, ids=lambda case: case["id"])
def test_entropy_and_metric_match_high_precision_quadrature(case):
    scope = Scope({group: case[group] for group in ("variables", "parameters", "constants")})
    density = scope.expression(case["density"])
    scores = [score(density, parameter) for parameter in scope.symbols["parameters"]]
    support = {variable: scope.region.domains[variable] for variable in scope.symbols["variables"]}
    point = {sympy.Symbol(name): sympy.Rational(value) for name, value in case["at"].items()}
    found = integrals(density, support, [-logarithm(density), *(u * v for u in scores for v in scores)], [point])
    expected = np.array([case["entropy"], *np.ravel(case["metric"])], dtype=float)
    np.testing.assert_allclose(found[:, 0], expected, rtol=1e-12, atol=1e-13)


@pytest.mark.parametrize(
    "call",
    [
        *(getattr(sympy, name)(x + 2) for name in ("acot", "asec", "acsc", "acoth", "acsch", "harmonic", "sinc", "E1")),
        *(getattr(sympy, name)(x - HALF) for name in ("sinh", "sech", "tanh", "erfi", "erfinv")),
        *(
            getattr(sympy, name)(a, x)
            for name in ("besselj", "besselk", "lowergamma", "uppergamma", "rf", "ff", "atan2")
        ),
        *(sympy.asech(x), sympy.loggamma(x), polygamma(2, x + 1), gamma(x - 2) * x * (1 - x), sympy.LambertW(x)),
        *(sympy.expint(2, x), sympy.hyper([a], [3], x), sympy.Max(x, 1 - x), sympy.Heaviside(x - HALF), zeta(x + 2)),
    ],
    ids=str,
)
def test_functions_agree_with_mpmath(call):
    point = {a: sympy.Rational(3, 4)}
    function = sympy.lambdify(x, (x * call).subs(point), "mpmath")
    found = integrals(ONE, {x: UNIT}, [x * call], [point])
    assert found.item() == pytest.approx(
        float(mpmath.quad(function, [1e-30, 0.5, 1], method="tanh-sinh").real), rel=1e-10
    )

"""Generated code against the same formula at 120 digits, and against limits worked out by hand."""

import math

import numpy as np
import pytest
import sympy
from sympy import Abs, EulerGamma, Piecewise, Rational, besseli, besselk, exp, gamma, log, loggamma, oo, pi, polygamma

from symgeom.algebra.domains import POSITIVE, REALS, UNIT, Interval
from symgeom.codegen.module import compile_function
from tests.codegen.formulas import divergence, log_uniform, metric, reference, scalar

pytestmark = pytest.mark.filterwarnings("error")

a, b, p, t, u = sympy.symbols("a b p t u")


def psi(x, order=0):
    return polygamma(order, x)


def beta_curvature():
    d = psi(a, 1) * psi(b, 1) - psi(a + b, 1) * (psi(a, 1) + psi(b, 1))
    ratios = psi(a, 1) / psi(a, 2) + psi(b, 1) / psi(b, 2) - psi(a + b, 1) / psi(a + b, 2)
    return psi(a, 2) * psi(b, 2) * psi(a + b, 2) * ratios / (2 * d**2)


def kumaraswamy():
    first = 1 + b / (b - 2) * ((psi(b) - psi(2)) ** 2 - (psi(b, 1) - psi(2, 1)))
    return metric([[first / a**2, -(psi(b + 1) - psi(2)) / (a * (b - 1))], [0, 1 / b**2]], [a, b])


def continuous_bernoulli():
    logit = log(p / (1 - p))
    return scalar((1 / logit**2 - p * (1 - p) / (1 - 2 * p) ** 2) / (p * (1 - p)) ** 2, {p: UNIT})


MEAN = besseli(1, a) / besseli(0, a)
WIDE = {
    "beta metric": metric([[psi(a, 1) - psi(a + b, 1), -psi(a + b, 1)], [0, psi(b, 1) - psi(a + b, 1)]], [a, b]),
    "beta curvature": scalar(beta_curvature(), [a, b]),
    "gamma curvature": scalar((psi(a, 1) + a * psi(a, 2)) / (2 * (a * psi(a, 1) - 1) ** 2), [a]),
    "gamma entropy": scalar(a - log(b) + loggamma(a) + (1 - a) * psi(a), [a, b]),
    "weibull metric": metric(
        [[((1 - EulerGamma) ** 2 + pi**2 / 6) / a**2, (EulerGamma - 1) / b], [0, a**2 / b**2]], [a, b]
    ),
    "student metric": scalar((psi(a / 2, 1) - psi((a + 1) / 2, 1)) / 4 - (a + 5) / (2 * a * (a + 1) * (a + 3)), [a]),
    "kumaraswamy metric": kumaraswamy(),
    "von Mises metric": metric([[a * MEAN, 0], [0, 1 - MEAN / a - MEAN**2]], [a, b]),
    "Bessel K ratio": scalar(besselk(Rational(4, 3), a) / besselk(Rational(1, 3), a) - 1, [a]),
    "chi variance": scalar(a - 2 * gamma((a + 1) / 2) ** 2 / gamma(a / 2) ** 2, [a]),
    "beta overlap": scalar(sympy.beta(a + 1, b) / sympy.sqrt(sympy.beta(a, b) * sympy.beta(a + 2, b)), [a, b]),
    "log beta": scalar(log(sympy.beta(a, b)), [a, b]),
    "truncated Poisson": scalar(exp(a) * (exp(a) - 1 - a) / (a * (exp(a) - 1) ** 2), [a]),
    "Langevin": scalar(1 / a**2 - 1 / sympy.sinh(a) ** 2, [a]),
    "powers": scalar((a / (1 + a)) ** b * (1 - (1 + a) ** -b), [a, b]),
    "expanded square": scalar(sympy.expand((a - b) ** 4 + a * b), [a, b]),
}


@pytest.mark.parametrize("name", WIDE)
def test_parameters_over_sixteen_decades(name):
    quantity = WIDE[name]
    columns = log_uniform(1, len(quantity.arguments), 40)
    function, expected = compile_function(quantity), reference(quantity, *columns, digits=80)
    np.testing.assert_allclose(function(*columns), expected, rtol=1e-10, atol=1e-300)
    singly = [function(*point) for point in columns.T[:10].tolist()]
    np.testing.assert_allclose(singly, expected[:10], rtol=1e-10, atol=1e-300)


@pytest.mark.parametrize("centre", [1.0, 2.0])
def test_removable_singularities_of_kumaraswamy(centre):
    quantity, offsets = kumaraswamy(), np.array([1e-15, -1e-12, 1e-8, -1e-5, 1e-3])
    function, shapes = compile_function(quantity), np.linspace(0.5, 3, 5)
    expected = reference(quantity, shapes, centre + offsets)
    np.testing.assert_allclose(function(shapes, centre + offsets), expected, rtol=1e-10)
    limit = reference(quantity, shapes, np.full(5, np.nextafter(centre, 3)))
    np.testing.assert_allclose(function(shapes, centre), limit, rtol=1e-10)
    np.testing.assert_allclose(function(0.5, centre), limit[0], rtol=1e-10)


def test_continuous_bernoulli_at_one_half():
    quantity, near = continuous_bernoulli(), 0.5 + np.array([1e-16, -1e-13, 1e-9, -1e-6, 1e-3, 0.3])
    function = compile_function(quantity)
    np.testing.assert_allclose(function(near), reference(quantity, near), rtol=1e-10)
    np.testing.assert_allclose(function(np.full(1000, 0.5)), 16 / 12, rtol=1e-12)  # a uniform variance, times logit'²


@pytest.mark.parametrize(
    "expr",
    [
        log(1 + exp(t)),
        exp(t) / (1 + exp(t)),
        exp(t) / (1 + exp(t)) ** 2,
        exp(t) / (1 + exp(t)) - exp(2 * t) / (1 + exp(t)) ** 2,
        exp(t) * (1 - exp(t)) / (1 + exp(t)) ** 3,
        1 - sympy.tanh(t / 2) ** 2,
        log(sympy.cosh(t)),
        t**100 * exp(-Abs(t)),
        exp(t) * (1 - sympy.tanh(t / 2)),
        log(1 + exp(t) + exp(-2 * t)),
    ],
    ids=str,
)
def test_large_logits(expr):
    quantity, logits = scalar(expr, {t: REALS}), np.array([-800, -400, -40, -1e-9, 0, 1e-9, 3, 40, 400, 800.0])
    function, expected = compile_function(quantity), reference(quantity, logits, digits=800)
    np.testing.assert_allclose(function(logits), expected, rtol=1e-10, atol=1e-300)
    np.testing.assert_allclose([function(x) for x in logits], expected, rtol=1e-10, atol=1e-300)


def test_intermediate_products_may_leave_the_range():
    function = compile_function(scalar((a**3 + b**3) / (a**2 * b + a * b**2), [a, b]))
    scales = np.array([1e-200, 1e-105, 1.0, 1e105, 1e200])
    np.testing.assert_allclose(function(scales, 2 * scales), 1.5, rtol=1e-12)
    assert function(1e-200, 2e-200) == pytest.approx(1.5)


@pytest.mark.parametrize(
    ("expr", "domains", "point", "limit"),
    [
        (-p * log(p) - (1 - p) * log(1 - p), {p: UNIT}, (0,), 0),
        (-p * log(p) - (1 - p) * log(1 - p), {p: UNIT}, (1,), 0),
        (1 / (p * (1 - p)), {p: UNIT}, (1,), math.inf),
        (1 / (p - 1), {p: UNIT}, (1,), -math.inf),
        (exp(1 / (p - 1)), {p: UNIT}, (1,), 0),
        (log(a) + 1e8, [a], (0,), -math.inf),
        (1 / log(a), [a], (0,), 0),
        (a * psi(a), [a], (0,), -1),
        (a * psi(a, 1), [a], (math.inf,), 1),
        (besseli(1, a) / a, [a], (0,), 0.5),
        (exp(t) / (1 + exp(t)), {t: REALS}, (math.inf,), 1),
        ((1 - sympy.cos(t)) / t**2, {t: REALS}, (0,), 0.5),
        (a / (a + b), [a, b], (0, 0), math.nan),
        (sympy.sin(1 / a), [a], (0,), math.nan),
    ],
    ids=str,
)
def test_limits(expr, domains, point, limit):
    function = compile_function(scalar(expr, domains))
    np.testing.assert_allclose(function(*point), limit, rtol=1e-12)
    np.testing.assert_allclose(function(*(np.full(9, x) for x in point)), limit, rtol=1e-10)


@pytest.mark.parametrize(
    ("expr", "special", "expected"),
    [
        ((1 - b**2) * psi(a, 1), 1, lambda x: 0 * x),
        ((9 * b**2 - 4) * a / 2, 2, lambda x: 16 * x),
        (a * (psi(b) - psi(2)) / (b - 2), 2, lambda x: x * (math.pi**2 / 6 - 1)),
        (a * (log(b) - (b - 1) + (b - 1) ** 2 / 2) / (b - 1) ** 3, 1, lambda x: x / 3),
        (a + b * log(b), 0, lambda x: x),
        (a - log(b), 0, lambda x: x * math.inf),
    ],
)
def test_a_batch_at_a_special_value_needs_no_mpmath(expr, special, expected, monkeypatch):
    function, others = compile_function(scalar(expr, [a, b])), np.linspace(0.5, 9, 100)
    monkeypatch.setitem(function.func.__globals__, "precise_value", None)
    np.testing.assert_allclose(function(others, special), expected(others), rtol=1e-11)


def test_a_slow_limit_is_not_taken_for_infinity():
    assert not np.isinf(compile_function(scalar(a**b * log(a), [a, b]))(0, [1, 0.1, 1e-3, 1e-6])).any()


def test_cancellation_beyond_any_precision_is_nan_and_not_zero():
    function = compile_function(scalar(sympy.Max(1, 2 * sympy.cosh(t)) - 2 * sympy.cosh(t) + sympy.atan(t), {t: REALS}))
    np.testing.assert_allclose(function([2000, 1e7]), [math.atan(2000), math.nan], rtol=1e-12)


def test_a_true_zero_is_zero():
    function = compile_function(scalar(psi(a + 1) - psi(b) - 1 / a, [a, b]))
    assert function(0.3, 0.3) == 0


def test_a_branch_that_is_not_taken_does_no_harm():
    function = compile_function(scalar(Piecewise((log(t) / t, t > 0), (oo, t < -1), (1 + t, True)), {t: REALS}))
    np.testing.assert_allclose(function([2, 0, -0.5, -1, -3]), [math.log(2) / 2, 1, 0.5, 0, math.inf])


def log_beta(x, y):
    return loggamma(x) + loggamma(y) - loggamma(x + y)


SHAPES = {"a": POSITIVE, "b": POSITIVE}
DIVERGENCES = {
    "normal": divergence(
        lambda m, s, n, r: log(r / s) + (s**2 + (m - n) ** 2) / (2 * r**2) - Rational(1, 2), {"m": REALS, "s": POSITIVE}
    ),
    "Laplace": divergence(
        lambda m, s, n, r: log(r / s) + (Abs(m - n) + s * exp(-Abs(m - n) / s)) / r - 1, {"m": REALS, "s": POSITIVE}
    ),
    "Poisson": divergence(lambda x, y: x * log(x / y) + y - x, {"rate": POSITIVE}),
    "gamma": divergence(
        lambda a, b, c, d: (a - c) * psi(a) - loggamma(a) + loggamma(c) + c * log(b / d) + a * (d - b) / b, SHAPES
    ),
    "beta": divergence(
        lambda a, b, c, d: (
            log_beta(c, d) - log_beta(a, b) + (a - c) * psi(a) + (b - d) * psi(b) + (c - a + d - b) * psi(a + b)
        ),
        SHAPES,
    ),
    "squared Hellinger": divergence(lambda x, y: 1 - 2 * sympy.sqrt(x * y) / (x + y), {"rate": POSITIVE}),
}


@pytest.mark.parametrize("name", DIVERGENCES)
@pytest.mark.parametrize("span", [(0.2, 30), (1e-8, 1e8)])
def test_divergences_from_far_apart_to_equal(name, span):
    quantity = DIVERGENCES[name]
    function, first = compile_function(quantity), log_uniform(2, len(quantity.pair), 60, *span)
    gaps = np.concatenate([np.logspace(-13, -3, 20), np.logspace(-3, 0.5, 40)])
    second = first * np.exp(gaps * np.random.default_rng(3).normal(size=first.shape))
    expected = reference(quantity, *first, *second, digits=70)
    np.testing.assert_allclose(function(*first, *second), expected, rtol=1e-10)
    np.testing.assert_allclose(function(*first[:, 5], *second[:, 5]), expected[5], rtol=1e-10)
    assert not function(*first, *first).any()
    np.testing.assert_allclose(function(*np.tile([*first, *second], 60)), np.tile(expected, 60), rtol=1e-10)


def test_divergence_on_the_boundary():
    function = compile_function(divergence(lambda x, y: x * log(x / y) + (1 - x) * log((1 - x) / (1 - y)), {"p": UNIT}))
    values = function([0, 1, 0, 1, 0.5, 0, 2], [0.5, 0.25, 0, 1, 0, 1, 0.5])
    np.testing.assert_allclose(values, [math.log(2), math.log(4), 0, 0, math.inf, math.inf, math.nan], rtol=1e-12)
    guesses = np.linspace(0.01, 0.99, 500)
    np.testing.assert_allclose(function(0, guesses), -np.log1p(-guesses), rtol=1e-10)


def test_divergence_of_first_order_between_uniform_laws():
    first, second = sympy.symbols("end_p end_q")
    function = compile_function(divergence(lambda x, y: log(y / x), {"end": POSITIVE}, conditions=second >= first))
    np.testing.assert_allclose(function(3, [3 + 2.0**-40, 3, 2]), [2.0**-40 / 3, 0, math.inf], rtol=1e-10)


def test_renyi_divergence_on_both_sides_of_where_it_is_finite():
    first, second = sympy.symbols("rate_p rate_q")
    quantity = divergence(lambda x, y: log(x**2 / (y * (2 * x - y))), {"rate": POSITIVE}, conditions=2 * first > second)
    np.testing.assert_allclose(compile_function(quantity)(1, [1.5, 2, 3]), [math.log(4 / 3), math.inf, math.inf])


def test_a_point_that_only_rounding_puts_outside_is_on_the_boundary():
    simplex, rest = {p: UNIT, u: Interval(sympy.S.Zero, 1 - p)}, 1 - p - u
    assert Rational(0.1) + Rational(0.9) > 1
    for count in (1, 9):
        assert (compile_function(scalar(1 / rest, simplex))(np.full(count, 0.1), 0.9) == math.inf).all()
        entropy = compile_function(scalar(p - rest * log(rest), simplex))
        np.testing.assert_allclose(entropy(np.full(count, 0.1), 0.9), 0.1, rtol=1e-10)


def test_the_corner_of_a_simplex():
    function = compile_function(scalar(1 / (1 - p - u), {p: UNIT, u: Interval(sympy.S.Zero, 1 - p)}))
    np.testing.assert_allclose(function(0.25, [0.75 - 2.0**-50, 0.75, 0.8]), [2.0**50, math.inf, math.nan], rtol=1e-12)

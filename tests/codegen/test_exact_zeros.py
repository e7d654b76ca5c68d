"""Round points, where one factor is exactly 0 and another only rounding, or where everything cancels."""

import math

import mpmath
import numpy as np
import pytest
from scipy import integrate, stats
from sympy import Rational, gamma, log, loggamma, pi, sin, sqrt, symbols, tan, tanh

from symgeom import Model, families
from symgeom.codegen.module import compile_function
from tests.codegen.formulas import scalar

pytestmark = pytest.mark.filterwarnings("error")

x, y = symbols("x y")


def expectation(law, function, *ends):
    return integrate.quad(lambda t: law.pdf(t) * function(t), *ends)[0]


def test_zero_over_the_sine_of_pi():
    p, q = stats.logistic(0, 1), stats.logistic(1, 1)
    expected = expectation(p, lambda t: p.pdf(t) / q.pdf(t), -40, 40) - 1
    formula = families.Logistic().chi_square_divergence()
    for target in ("numpy", "mpmath", "c"):
        assert float(formula.compile(target)(0, 1, 1, 1)) == pytest.approx(expected, rel=1e-9)
    assert formula.compile()(np.zeros(20), 1, 1, 1) == pytest.approx(np.full(20, expected), rel=1e-9)


def test_one_law_in_two_families():
    assert families.Exponential().chi_square_divergence(families.Gamma()).compile()(1, 1, 1) == 0


@pytest.mark.parametrize(
    ("expr", "point", "expected"),
    [
        (y + (x - 1) * tan(pi * x / 2), (1, 1), 1 - 2 / math.pi),
        (y + (x - 2) / (sqrt(x) * sqrt(x + 6) / 2 + sqrt(x) * sqrt(2 * x - 2) - 4), (2, 1), 1 + 8 / 17),
        (y + (x - 7) * gamma(log(x**5) / log(7) - 6), (7, 1), 1 - 7 * math.log(7) / 5),
        (1 / sin(pi * x) ** 2, (1, 1), math.inf),
        ((tanh(x) - tanh(y)) ** Rational(1, 1000), (1001, 1000), math.exp(-2) * (2 - 2 * math.exp(-2)) ** 0.001),
    ],
)
def test_a_singularity_that_rounding_hides(expr, point, expected):
    quantity = scalar(expr, [x, y])
    for target in ("numpy",) if expr.has(gamma, tanh) else ("numpy", "mpmath"):
        assert float(compile_function(quantity, target)(*point)) == pytest.approx(expected, rel=1e-10)


def test_without_more_digits_a_hidden_singularity_is_nan():
    assert math.isnan(compile_function(scalar(y + (x - 1) * tan(pi * x / 2), [x, y]), "c")(1, 1))


def test_rounding_over_an_exact_zero_is_not_infinite():
    function = compile_function(scalar(y + (log(3 * x) - log(3 * y) - log(x / y) + log(y)) / (y - 1), [x, y]), "c")
    assert function([0.3, 0.7, 1.1, 1.7, 5], 1) == pytest.approx([2] * 5, rel=1e-9)


def test_a_zero_by_cancellation_takes_few_bits(monkeypatch):
    function = compile_function(scalar(sqrt(log(x * y + 1) - log(x * x + 1)) + loggamma(x) - loggamma(y), [x, y]))
    runtime, bits = function.func.__globals__, []
    arithmetic = runtime["Multiprecision"]
    monkeypatch.setitem(runtime, "Multiprecision", lambda *asked: bits.append(asked[0]) or arithmetic(*asked))
    assert function(3, 3) == 0
    assert 0 < max(bits) < 3000


def test_the_diagonal_takes_no_more_digits(monkeypatch):
    renyi, chernoff = (
        f.compile() for f in (families.Gamma().renyi_divergence("w"), families.Gamma().chernoff_information())
    )
    for function in (renyi, chernoff):
        monkeypatch.setitem(function.func.__globals__, "precise_value", None)
    assert [*renyi(2, 3, 2, 3, [-0.5, 0.5, 1]), chernoff(2, 3, 2, 3)] == [0] * 4


@pytest.mark.parametrize("target", ["numpy", "c"])
def test_renyi_of_a_negative_order_is_negative(target):
    renyi = families.Exponential().renyi_divergence("w").compile(target)
    for rate in (2, 1.0001):
        with mpmath.workdps(30):
            affinity = mpmath.quad(lambda t, b=rate: mpmath.exp(t) * (b * mpmath.exp(-b * t)) ** 2, [0, mpmath.inf])
            expected = float(mpmath.log(affinity) / -2)
        assert renyi(1, rate, -1) == pytest.approx(expected, rel=1e-9, abs=0)


def test_a_sum_in_an_integrand_that_is_infinite_at_an_end():
    p, q = stats.foldnorm(1, scale=1), stats.foldnorm(2 / 1.5, scale=1.5)  # of the root, which has the same divergences
    kl = families.Normal().transformed("x^2").kl().compile()
    assert kl(1, 1, 2, 1.5) == pytest.approx(expectation(p, lambda t: p.logpdf(t) - q.logpdf(t), 0, 12))


def test_exponentials_that_overflow_do_not_pass_a_test_of_the_domain():
    where = "exp(2 t^2 + 5000) > 4 exp(200 t)"  # which fails within 0.83 of t = 50
    metric = Model("exp(-(x - t)^2/2)/sqrt(2 pi)", ["x"], ["t"], where=where).metric().compile()
    assert metric(3.0) == 1 and np.isnan(metric(50.1))

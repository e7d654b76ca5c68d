"""`Formula.at` at the round points where a closed form is singular, against direct sums and quadrature."""

import math
import pickle
from functools import cache
from itertools import pairwise

import mpmath
import pytest
import sympy
from scipy import integrate, stats
from sympy import Rational, S, nan, oo

import symgeom as sg
from symgeom import families
from symgeom.algebra.domains import POSITIVE, Integers, Region
from symgeom.algebra.field import Field
from symgeom.algebra.functions import hyper_derivative, polylog_derivative, uppergamma_derivative, zeta_derivative
from symgeom.algebra.limits import value_at
from symgeom.algebra.quantity import Notation, Quantity
from symgeom.algebra.substitution import composed

a, b, n, t, x = sympy.symbols("a b n t x")


@cache
def expectation(family, function):
    return getattr(families, family)().expect(function)


def both_ways(formula, **values):
    """With floats, and with the same numbers as rationals."""
    yield formula.at(**{name: value if name == "n" else float(value) for name, value in values.items()})
    yield formula.at(**{name: Rational(str(value)) for name, value in values.items()})


def assert_value(formula, expected, **values):
    assert [*map(float, both_ways(formula, **values))] == pytest.approx([expected] * 2, rel=1e-9)


def over(points, integrand):
    return sum(integrate.quad(integrand, *ends, epsabs=1e-13)[0] for ends in pairwise(points))


def written(expr, **details):
    return sg.Formula(Quantity.written(Notation("f", "F", "f"), expr, [], Region(), **details))


@pytest.mark.parametrize(("a", "b", "n"), [(1, 1, 3), (2, 1, 3), (0.25, 1, 2), (2, 1, 1001)])
def test_a_finite_sum_ends_where_two_parameters_of_its_series_agree(a, b, n):
    masses = stats.betabinom(n, a, b).pmf(range(n + 1))
    for function, name, value, z in [("exp(t x)", "t", 0.5, math.exp(0.5)), ("z^x", "z", 0.5, 0.5), ("z^x", "z", 1, 1)]:
        expected = sum(mass * z**k for k, mass in enumerate(masses))
        assert_value(expectation("BetaBinomial", function), expected, a=a, b=b, n=n, **{name: value})


def test_it_ends_however_the_values_are_put_in():
    formula, z = expectation("BetaBinomial", "z^x"), sympy.Symbol("z")
    rest = {a: S(2), n: S(3), z: S.Half}
    found = [
        pickle.loads(pickle.dumps(formula.at(b=1))).subs(rest),
        formula.expr.subs(b, 1).subs(rest),
        Field(formula.quantity.region)(formula.expr).subs({b: S.One}).subs(rest).expr,
    ]
    assert [*map(float, found)] == pytest.approx([sum((k + 1) / 10 / 2**k for k in range(4))] * 3)


def test_a_typed_series_ends_too():
    series, region = sympy.hyper([1, -n], [1 - b - n], x), Region({b: POSITIVE, n: Integers(S.One)})
    assert value_at(series, {b: S.One, n: S(3), x: S.Half}, region) == sum(S.Half**k for k in range(4))


def test_other_finite_sums():
    p, q = (stats.betabinom(4, first, 1).pmf(range(5)) for first in (1, 2))
    assert_value(families.BetaBinomial().chi_square_divergence(), sum(p**2 / q) - 1, a_p=1, b_p=1, a_q=2, b_q=1, n=4)
    expected = sum(stats.binom(3, 0.25).pmf(k) / (k - 4) for k in range(4))
    assert_value(expectation("Binomial", "1/(x+c)"), expected, p=0.25, n=3, c=-4)


@pytest.mark.parametrize("scale", [1, 0.3])
def test_zero_times_a_pole_is_a_limit(scale):
    expected = over([-6, 0, 60], lambda y: 2 * math.exp(abs(y) - 2 * y - 2 * math.exp(-y))) - 1
    divergence = families.Gumbel().chi_square_divergence(families.Laplace())
    assert_value(divergence, expected, mu_p=0, s_p=scale, mu_q=0, b_q=scale)


@pytest.mark.parametrize(
    "call",
    [
        *(sympy.lowergamma(t - 1, x), sympy.lowergamma(-S.One / 3, t), sympy.uppergamma(0, t), sympy.expint(1, t)),
        *(sympy.polylog(S.Half, 1 - t, evaluate=False), sympy.besselk(x, t), sympy.zeta(2, t), sympy.beta(t, x)),
        *(sympy.hyper([x], [t - 1], 2), sympy.hyper([1, 1], [2], 1 - t), sympy.besseli(x, 1 / t), (1 / t) ** x),
        *(zeta_derivative(1, 1 + t, x), uppergamma_derivative(1, 0, t), polylog_derivative(1, 1, 1 - t)),
        hyper_derivative.of(sympy.hyper([x], [t], 2), 0),
    ],
    ids=str,
)
def test_no_pole_is_lost_in_a_product(call):
    assert composed(t * call, {t: S.Zero}) is composed(t * call, {t: sympy.Float(0)}) is nan


def test_residues():
    region = Region({t: POSITIVE})
    assert value_at(t * sympy.lowergamma(t, 2), {t: S.Zero}, region) == 1
    assert_value(written(t * sympy.hyper([1], [t], 2)), 2 * math.exp(2), t=0)  # the sum of 2^k/(k - 1)!


def test_a_piece_that_is_not_chosen_may_be_singular():
    assert composed(sympy.Piecewise((sympy.Max(1 / t, 1), t > 0), (2, True)), {t: S.Zero}) == 2


def test_conditions_on_a_ratio_hold_no_logarithm():
    p, z = sympy.symbols("p z")
    assert expectation("Geometric", "z^x").conditions == ((1 - p) * abs(z) < 1)
    assert_value(expectation("Geometric", "z^x"), 0.5, p=0.5, z=0)
    assert_value(expectation("Logarithmic", "z^x"), 0, p=0.5, z=0)
    assert [*both_ways(families.Geometric().chi_square_divergence(), p_p=0.5, p_q=0.75)] == [oo, oo]
    assert [*both_ways(families.DiscreteLaplace().chi_square_divergence(), q_p=0.5, q_q=0.25)] == [oo, oo]


def test_a_condition_that_sympy_cannot_decide_is_not_taken_to_hold():
    formula = written(a, conditions=t * sympy.log(a) < sympy.log(b), otherwise=oo)
    assert [formula.at(a=base, b="1/4", t=2) for base in (0, "1/2")] == [0, oo]
    with pytest.raises(sg.DerivationError, match="cannot decide"):
        formula.at(a=-2, b=1, t=1)


@pytest.mark.parametrize(
    ("family", "function", "values"),
    [
        ("Geometric", "z^x", {"p": 0.2, "z": 1.25}),
        ("Binomial", "1/(x+c)", {"p": 0.25, "n": 3, "c": -2}),
        ("Poisson", "1/(x+c)", {"lambda": 1, "c": -1}),
    ],
)
def test_a_pole_is_a_clear_error(family, function, values):
    for given in (values, {name: str(value) for name, value in values.items()}):
        with pytest.raises(sg.DivergenceError, match="not finite at"):
            expectation(family, function).at(**given)


def test_a_real_quantity_has_no_complex_value():
    for value in (-1, -1.0):
        with pytest.raises(sg.DerivationError, match="not real"):
            written(sympy.log(t)).at(t=value)
    assert written(sympy.I * t).at(t=2) == 2 * sympy.I


def test_limits_in_the_parameters_of_a_hypergeometric_function():
    def density(y, s):
        return 2 * math.exp(-y / s) / s / (1 + math.exp(-y / s)) ** 2

    expected = math.log(over([0, 40], lambda y: density(y, 0.5) ** 3 / density(y, 1) ** 2)) / 2
    found = families.HalfLogistic().renyi_divergence(3).at(s_p=Rational(1, 2), s_q=1)
    assert float(found) == pytest.approx(expected, rel=1e-9)
    # As between generalised Pareto laws at shape 0: this is the integral of (1 + t y)^(-1/t) over (0, 1).
    assert_value(written(sympy.hyper([1, 1 / t], [2], -t)), 1 - math.exp(-1), t=0)


def test_an_order_at_one_gives_the_relative_entropy():
    uniform = families.Uniform().renyi_divergence("w")
    assert_value(uniform, math.log(2), w=1, a_p=0, b_p=1, a_q=0, b_q=2)
    assert_value(uniform, math.inf, w=1, a_p=0, b_p=2, a_q=0, b_q=1)
    pieces = written(sympy.log(sympy.Piecewise((a ** (t - 1), a > 1), (a**t, True))) / (t - 1), otherwise=oo).at(t=1)
    assert [pieces.subs(a, value) for value in (2, S.Half)] == [sympy.log(2), oo]
    expected = mpmath.quad(lambda u: mpmath.log(u**-3 * mpmath.sqrt(1 - u**4) / 2), [0, 1])  # with x = u^4
    assert_value(families.Beta().renyi_divergence("w"), float(expected), w=1, a_p=0.25, b_p=1, a_q=1, b_q=0.5)

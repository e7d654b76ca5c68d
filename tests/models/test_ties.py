"""Integrals that converge on the edge of their conditions, against mpmath's quadrature and sums."""

import mpmath
import numpy as np
import pytest
import sympy
from mpmath import exp, inf, mpf, pi, quad, sqrt

import symgeom as sg
from symgeom import families
from symgeom.errors import DivergenceError

CUTS = [0, 1, 10, 1e3, 1e6, 1e12, inf]


def test_an_inverse_gaussian_divergence_on_its_edge():
    def log_density(x, mu, lam):
        return mpmath.log(lam / (2 * pi * x**3)) / 2 - lam * (x - mu) ** 2 / (2 * mu**2 * x)

    with mpmath.workdps(60):  # over t = 1/√x, and short of where the exponents cancel beyond these digits
        affinity = quad(
            lambda t: 2 * exp(2 * log_density(t**-2, 2, 2) - log_density(t**-2, 1, 1)) / t**3, [1e-14, 1, 20]
        )
    model, point = families.InverseGaussian(), {"mu_p": 2, "lambda_p": 2, "mu_q": 1, "lambda_q": 1}
    chi_square, renyi = model.chi_square_divergence(), model.renyi_divergence("r")
    assert float(chi_square.at(**point)) == pytest.approx(affinity - 1, rel=1e-11)
    assert float(renyi.at(**point, r=2)) == pytest.approx(mpmath.log(affinity), rel=1e-11)
    assert list(chi_square.compile()(2, 2, 1, [1, 1.001])) == [pytest.approx(affinity - 1, rel=1e-11), np.inf]
    assert not chi_square.expr.has(sympy.Piecewise) and not renyi.expr.has(sympy.Piecewise)


def test_an_edge_that_needs_a_condition_of_its_own():
    generating = families.get("generalized_inverse_gaussian").expect("exp(t x)")
    mass = quad(lambda x: x ** mpf(-3) * exp(-x - 3 / (2 * x)), CUTS)
    expected = quad(lambda x: x ** mpf(-3) * exp(-3 / (2 * x)), CUTS) / mass
    assert float(generating.at(a=2, b=3, p=-2, t=1)) == pytest.approx(expected, rel=1e-10)
    with pytest.raises(DivergenceError):
        generating.at(a=2, b=3, p=2, t=1)


@pytest.mark.parametrize("family", ["pareto", "inverse_gamma", "levy"])
def test_a_generating_function_is_one_at_zero(family):
    model = families.get(family)
    generating = model.expect("exp(t x)")
    point = {symbol.name: 1.5 for symbol in generating.arguments} | {"t": 0}
    assert [generating.at(**point), generating.compile()(**point)] == pytest.approx([1, 1])
    assert float(generating.at(t=0, **dict.fromkeys(point.keys() - {"t"}, 2))) == 1
    assert generating.at(t=0) in (1, sympy.nan)
    assert not generating.expr.has(sympy.Piecewise)  # the derivative of a constant case would give 0 as the mean


def test_both_ends_of_a_power_series():
    generating = families.get("zeta").expect("t^x")
    expected = mpmath.nsum(lambda x: (-1) ** x / x**3, [1, inf]) / mpmath.zeta(3)
    assert generating.at(s=3, t=1) == 1 and float(generating.at(s=3, t=-1)) == pytest.approx(expected)


def test_an_edge_where_the_integral_diverges_stays_out():
    assert families.Exponential().expect("exp(t x)/(1 + x)").conditions.atoms(sympy.Ge, sympy.Le, sympy.Eq) == set()
    found = families.Exponential().expect("exp(t x)/sqrt(1 + x)^3").at(**{"lambda": 2, "t": 2})
    assert float(found) == pytest.approx(quad(lambda x: 2 / sqrt(1 + x) ** 3, [0, inf]))


def test_an_alternating_sum_that_starts_at_one():
    expected = mpmath.nsum(lambda x: (-1) ** x / (x * 3**x), [1, inf]) / mpmath.log(1.5)
    assert float(families.get("logarithmic").expect("(-1)^x").at(p="1/3")) == pytest.approx(expected)


@pytest.mark.parametrize("step", ["sign(sqrt(n))", "Piecewise((1, a root(n, 4) > 0), (0, True))"])
def test_the_root_of_a_count_may_be_zero(step):
    found = sg.Model("a exp(-a x)", {"x": "R+"}, {"a": "R+"}, {"n": "{0..oo}"}).expect(f"x {step}")
    assert [found.at(a=1, n=n) for n in (0, 2)] == [0, 1]


def test_supports_whose_ends_meet_have_conditions_of_their_own():
    wedge = sg.Model("(a/t) (1 - x/t)^(a - 1)", {"x": "(0, t)"}, {"a": "R+", "t": "R+"}).chi_square_divergence()
    expected = quad(lambda u: 8 * (0.25 * u**-6) ** 2 / (0.375 * u**-5) * u**7, [0, 1]) - 1  # 1 - x = u^8
    assert float(wedge.at(a_p="1/4", t_p=1, a_q="3/8", t_q=1)) == pytest.approx(expected)
    assert wedge.at(a_p="1/4", t_p=1, a_q="3/8", t_q=2) == sympy.oo == wedge.at(a_p=1, t_p=1, a_q=3, t_q=1)


def test_an_edge_that_converges_only_for_small_shapes():
    found = families.NegativeBinomial().chi_square_divergence(families.Geometric()).at(p_p="1/2", r="1/4", p_q="3/4")
    assert float(found) == pytest.approx(mpmath.hyp2f1(0.25, 0.25, 1, 1) / sqrt(2) / 0.75 - 1)


def test_an_edge_where_the_density_is_a_limit():
    assert families.GPD().moment("r").at(sigma=2, xi=0, r=3) == 48  # that of an exponential law


def test_a_symbolic_order_gives_the_kl_divergence_at_its_ends():
    renyi = families.Exponential().renyi_divergence("w", families.HalfNormal())
    expected = quad(lambda x: exp(-x) * (x**2 / 2 - x + mpmath.log(pi / 2) / 2), [0, inf])
    assert float(renyi.at(lambda_p=1, sigma_q=1, w=1)) == pytest.approx(expected)
    assert renyi.at(lambda_p=1, sigma_q=1, w="11/10") == sympy.oo
    nested = families.Uniform().alpha_divergence("w").compile()(0.5, 1.5, 0, 2, [-1, 1])
    assert list(nested) == [pytest.approx(np.log(2)), np.inf]


def test_a_divergence_is_infinite_beyond_the_range_of_lamberts_function():
    def term(x, p, q):
        return exp((q - 2 * p) * x) * (p**2 / q * x) ** (x - 1) / mpmath.factorial(x)

    chi_square = families.Borel().chi_square_divergence()
    assert term(400, mpf(0.5), mpf(0.25)) > 1 and chi_square.at(mu_p=0.5, mu_q=0.25) == sympy.oo
    expected = mpmath.fsum(term(x, mpf(0.25), mpf(0.5)) for x in range(1, 99)) - 1
    assert chi_square.at(mu_p=0.25, mu_q=0.5) == pytest.approx(expected)


def test_chernoff_information_between_equals():
    inflated = sg.Model("v DiracDelta(x) + (1 - v) r exp(-r x)", {"x": "[0, oo)"}, {"v": "(0, 1)", "r": "R+"})
    assert inflated.chernoff_information().at(v_p=0.75, r_p=2, v_q=0.75, r_q=2) == 0


def test_cases_that_a_constant_chooses_are_integrated_one_by_one():
    larger = families.Exponential().copies(2).probability("x_1 > c x_2")
    assert [larger.at(c=c) for c in (-1, 0, 3)] == [1, 1, sympy.Rational(1, 4)]
    tail = sg.Model("a/x^(a + 1)", {"x": "(1, oo)"}, {"a": "R+"}).expect("Piecewise((1/x, c >= 0), (x^2, True))")
    assert tail.at(a=1, c=0) == sympy.Rational(1, 2) and tail.at(a=4, c=-1) == 2
    with pytest.raises(DivergenceError):
        tail.at(a=1, c=-1)


def test_total_variation_from_a_table_with_an_empty_cell():
    table = sg.Model.from_table(["p", "1 - p", "0"], {"p": "(0, 1)"})
    found = table.f_divergence("abs(u - 1)/2", families.Poisson()).at(p_p="1/4", lambda_q=1)
    assert float(found) == pytest.approx((abs(0.25 - exp(-1)) + abs(0.75 - exp(-1)) + 1 - 2 * exp(-1)) / 2)


def test_an_edge_in_a_parameter_that_bounds_another():
    def density(x, a, b):
        return exp(b * x - a * sqrt(1 + x**2)) * sqrt(a**2 - b**2) / (2 * a * mpmath.besselk(1, sqrt(a**2 - b**2)))

    model = sg.Model.from_unnormalized("exp(b x - a sqrt(1 + x^2))", {"x": "R"}, {"a": "R+", "b": "(-a, a)"})
    expected = quad(lambda x: density(x, 3, 1) ** 2 / density(x, 2, 0), [-inf, 0, inf]) - 1
    assert model.chi_square_divergence().at(a_p=3.0, b_p=1, a_q=2, b_q=0) == pytest.approx(expected)


def test_a_symbolic_moment_of_a_law_that_takes_the_value_zero():
    moment = families.Categorical(2).moment("r")
    assert [moment.at(p_1="1/2", p_2="1/4", r=r) for r in (0, 3)] == [1, sympy.Rational(1, 2) + 2]
    with pytest.raises(DivergenceError):
        moment.at(p_1="1/2", p_2="1/4", r=-1)

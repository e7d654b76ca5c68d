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
    assert generating.at(t=0) == 1 == generating.compile()(*[1.5] * (len(generating.arguments) - 1), 0)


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

"""Inputs on which benchmarks/fuzz.py once met a crash, a hang or an unreadable message."""

import math

import pytest
import sympy

import symgeom as sg
from symgeom.algebra.domains import REALS, Region
from symgeom.algebra.field import Field
from symgeom.algebra.text.names import shortened
from symgeom.errors import DerivationError, InputError
from symgeom.quantum import QuantumModel
from symgeom.systems import SpectralModel

PARAMETERS = {"a": "(0, 1)", "m": "(0, oo)"}
x = sympy.Symbol("x")


@pytest.mark.parametrize(
    ("density", "domain", "cause"),
    [
        ("x^(a - 1) exp(-x)/gamma(a)", "{0}", "infinite or undefined"),
        ("a exp(-1e9 a x)", "(0, oo)", "the mass is 1e-09"),
        ("exp(-2 x)/2", "(1e30, oo)", "the mass is 0"),
        ("12/(x + binomial(3, a))^99", "[1, oo)", "not normalised"),
        ("binomial(4, x) m^(x + a m)/(1 + m)^4", "{0..4}", r"exactly, m\*\*\(a\*m\)"),
        ("binomial(4, x) pi^x/(x + sin(2) + pi)^4", "{0..4}", "the mass is 0.1405"),
        ("binomial(4, x) cosh(a)^x^99/(1 + cosh(a))^4", "{0..4}", "could not be confirmed|not normalised"),
        ("binomial(4, x) m^1e400^x/(1 + m)^4", "{0..4}", "could not be confirmed|not normalised"),
        ("binomial(4, x) m^coth(x)/(1 + m)^4", "{0..4}", "infinite or undefined"),
        ("binomial(4, asec(x)) m^x/(1 + m)^4", "{0..4}", "infinite or undefined"),
        ("lerchphi(1, m, 0)", "(0, 1)", "third argument"),
        ("oo", "(0, 1)", "is infinite"),
        ("m exp(-m hyp1f1(1e400, x, m))", "(0, oo)", "at most 1000"),
    ],
)
def test_a_wrong_density_gets_a_short_message(density, domain, cause):
    with pytest.raises((InputError, DerivationError), match=cause) as caught:
        sg.Model(density, {"x": domain}, PARAMETERS)
    assert len(str(caught.value)) < 300


def test_a_density_that_is_not_real_is_not_normalised():
    with pytest.raises(InputError, match="not real at x = -"):
        sg.Model.from_log_density("-a x^0.123456789", {"x": "R"}, PARAMETERS, normalize=True)


def test_a_long_exponent_in_a_condition():
    model = sg.Model("m exp(-m x)", {"x": "R+"}, {"m": "atan(m^0.123456789) < 1"}, where="m > 0")
    assert model.metric()[0, 0] == sympy.Symbol("m") ** -2


def test_what_is_infinite_everywhere():
    with pytest.raises(InputError, match="infinite"):
        sg.Potential("oo", {"x": "R"})
    with pytest.raises(InputError, match="nowhere finite"):
        QuantumModel(["sqrt(1/(a (a + 1) - a^2 - a))", "a"], {"a": "R"})
    with pytest.raises(InputError, match="nowhere finite"):
        sg.Potential("x^2 - log(1 - binomial(x, x))", {"x": "(0, 1)"})
    with pytest.raises(InputError, match="function of u"):
        QuantumModel(["cos(a)", "sin(a)"], {"a": "R"}, "mean", mean="oo")


def test_a_number_that_python_does_not_print():
    assert shortened(10**5000 * x) == "a value with thousands of digits"


def test_a_steep_potential():
    metric = sg.Potential("log(1 + exp(1e6 x))", {"x": "R"}).metric()[0, 0]
    assert float(metric.subs(x, 1e-6)) == pytest.approx(1e12 * math.e / (1 + math.e) ** 2)


def test_an_exponential_beside_a_hyperbolic_function_does_not_cancel():
    metric = sg.Potential("sech(x) + pi exp(x)", {"x": "R"}).metric()[0, 0]
    assert sympy.lambdify(x, metric, "math")(-40.0) * math.exp(40) == pytest.approx(2 + math.pi)


def test_a_function_of_a_number_beyond_floats():
    assert sg.Potential("exp(x) + besseli(1, cosh(m)) x", {"x": "R"}, PARAMETERS).metric()[0, 0] == sympy.exp(x)


@pytest.mark.parametrize("powers", [(0, 3000, 6000), (7, 1007, 2007), (1, 2, 997), (0, 10**30, 2 * 10**30)])
def test_factors_of_a_high_degree_multiply_back(powers):
    field = Field(Region({x: REALS}))
    element = field(sum(c * x**n for c, n in zip((6, -2, sympy.Rational(-4, 3)), powers, strict=True)))
    content, factors = element.factors()
    assert field.product(prime**power for prime, power in factors) * content == element
    assert sorted(dict(monomial).get(x, 0) for monomial in element.collect([x])) == list(powers)


def test_the_logarithm_of_a_number_that_sympy_fails_to_factor():
    number = int("2" * 60)
    assert float(Field(Region())(sympy.log(number)).expr) == pytest.approx(math.log(number))


def test_a_log_density_with_a_huge_power():
    with pytest.raises(InputError, match="not normalised"):
        sg.Model.from_log_density("log(12) - 13 log(x^9999)", {"x": "[1, oo)"}, PARAMETERS)
    with pytest.raises(DerivationError, match="exponent above"):
        sg.Model.from_log_density("1e30 log(2) - x", {"x": "[1, oo)"}, PARAMETERS)


@pytest.mark.parametrize(
    ("density", "domain", "cause"),
    [
        ("m^(x^9999) exp(-m)/x!", "{0..oo}", "degree of an exponent"),
        ("m 4^(-x^99) binomial(4, x)", "{0..4}", "not normalised"),
        (f"exp(-{'3' * 3000} x^2)", "R", "more than 1000 digits"),
    ],
    ids=["exponent", "power", "number"],
)
def test_what_would_swell_is_refused(density, domain, cause):
    with pytest.raises(sg.InputError, match=cause):
        sg.Model(density, {"x": domain}, {"m": "(0, oo)"})


def test_a_bound_beyond_floats():
    constants = {"a": "(0, 1)", "m": "(0, oo)", "s": "(a, besseli(1, m))"}
    assert sg.Potential("2 x + 2 exp(x)", {"x": "R"}, constants).metric()[0, 0] == 2 * sympy.exp(x)


def test_a_high_power_of_a_cosine():
    with pytest.raises(sg.DerivationError, match="power above"):
        sg.quantum.QuantumModel(["cos(a)^9999", "sin(a)"], {"a": "(0, 1)"})


def test_a_phase_with_large_coefficients():
    metric = sg.quantum.QuantumModel(["cos(a)", "exp(i (s - 3)^3) sin(a)"], {"a": "(0, 1)", "s": "(0, oo)"}).metric()
    assert float(metric.at(a=0.5, s=1)[1, 1]) == pytest.approx((12 * math.sin(1)) ** 2)  # Bloch's sphere, at φ′ = 12


def test_an_incomplete_gamma_function_of_a_constant():
    assert sg.Potential("exp(x) + lowergamma(m, m) x", {"x": "R"}, {"m": "(0, oo)"}).metric()[0, 0] == sympy.exp(x)


def test_an_outcome_whose_factorial_is_vast():
    with pytest.raises(sg.SymgeomError, match="mass"):
        sg.Model("m^x exp(-m)/x!", {"x": "{1, 12!}"}, {"m": "(0, oo)"})


@pytest.mark.parametrize(
    "build",
    [
        lambda: sg.Model("x^(m^a - 1) (1 - x)^(a - 1)/beta(m^a, a)", {"x": "R"}, {"a": "(0, 1)", "m": "(0, oo)"}),
        lambda: sg.Model("binomial(acsc(4), x^9999)/16", {"x": "{0..4}"}, {"a": "(0, 1)"}),
        lambda: sg.quantum.QuantumModel(["cos(lbeta(12, a))", "sin(a)"], {"a": "(0, 1)"}),
        lambda: sg.Model.from_log_density(
            "digamma(m) x", {"x": "{-1, 1}", "a": "(0, 1)", "m": "(0, oo)"}, {"s": "(0, oo)"}, normalize=True
        ),
        lambda: sg.quantum.QuantumModel([["1/(1 + a)", 0], [0, "a/(1 + a)"]], {"a": "{beta(m, 0)}", "m": "(0, oo)"}),
        lambda: sg.quantum.QuantumModel(["cos(9999^i)", "e^(i sin(-1)^3) sin(a)"], {"a": "(0, 1)"}),
    ],
    ids=["beta", "binomial", "angle", "lattice", "pole", "imaginary power"],
)
def test_what_is_no_model_ends_in_an_error_of_ours(build):
    with pytest.raises(sg.SymgeomError):
        build()


def test_domains_in_which_samples_find_no_real_point():
    with pytest.raises(DerivationError, match="no point of the domain"):
        SpectralModel("a/(1 - 2 a cos(x) + a^2)", "x", {"a": "(0, 1)", "m": "(root(2, 3), atan(a))"})
    potential = sg.Potential("(a + s) exp(x)", {"x": "R"}, PARAMETERS | {"s": "{acoth(m), 5}"})
    assert potential.metric().at(x=0, a="1/2", s=5)[0, 0] == sympy.Rational(11, 2)


def test_a_short_sum_whose_common_denominator_would_swell():
    with pytest.raises(InputError, match="not normalised"):
        sg.Model("binomial(4, x) log(1 + pi)^x/(1 + log(x + binomial(12, a) + pi))^4", {"x": "{0..4}"}, PARAMETERS)


def test_a_hypergeometric_parameter_that_grows_with_the_variable():
    with pytest.raises((InputError, DerivationError), match=r"not normalised|could not be confirmed"):
        sg.Model("m exp(-m hyp1f1(x, pi, x))", {"x": "(0, oo)"}, PARAMETERS)


def test_odd_constants_leave_a_plain_model_alone():
    poisson = sg.Model("12^x/(e^12 x!)", {"x": "{0..oo}"}, {}, PARAMETERS | {"s": "{m^3, max(asec(a), pi)}"})
    assert poisson.moment(1).expr == 12
    potential = sg.Potential("m x + 3 exp(x)", {"x": "R"}, {"a": "{1e400 log(1 + m)}", "m": "(0, oo)"})
    assert potential.metric().at(x=0)[0] == 3


@pytest.mark.parametrize(
    "psi", ["12 x + 2 exp(mod(m, x))/3", "hermite(x, a)^20", "(x + tanh(a)) log(x + besseli(1, m)) - 3 log(1 - x)"]
)
def test_what_is_not_convex_is_refused(psi):
    with pytest.raises(InputError):
        sg.Potential(psi, {"x": "(0, 1)"}, PARAMETERS)


def test_a_parameter_that_is_no_location_as_it_divides():
    model = sg.Model.from_log_density("-mod(7, a) x^4/(1 + x^2)", {"x": "R"}, {"a": "(4, 6)"}, normalize=True)
    assert float(model.probability("x > 0").at(a=5)) == pytest.approx(0.5)

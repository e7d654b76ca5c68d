"""Formulas with a case for one value of a parameter, as books write those with a removable singularity."""

import pytest
import sympy
from sympy import Rational

import symgeom as sg
from symgeom import families

TILTED = "t exp(t x)/(exp(t) - 1)"


@pytest.mark.parametrize(
    "cases",
    [
        f"(1, t == 0), ({TILTED}, True)",
        f"({TILTED}, t != 0), (1, True)",
        f"({TILTED}, abs(t) > 0), (1, True)",
        f"(1, t^2 <= 0), ({TILTED}, True)",
        f"({TILTED}, t > 0), (t exp(t (x - 1))/(1 - exp(-t)), t < 0), (1, True)",
    ],
)
def test_a_tilted_uniform_law_has_the_uniform_moments_at_zero(cases):
    model = sg.Model(f"Piecewise({cases})", {"x": "(0, 1)"}, {"t": "R"})
    assert model.score().at(t=0)[0] == model.variables[0] - Rational(1, 2)
    assert model.metric().at(t=0)[0] == Rational(1, 12)


def test_the_generalised_pareto_shape_at_the_exponential_law():
    model = sg.Model("Piecewise((exp(-x), t == 0), ((1 + t x)^(-1/t - 1), True))", {"x": "(0, oo)"}, {"t": "[0, oo)"})
    assert model.metric().at(t=0)[0] == 2  # E[(x²/2 - x)²] = 6 - 6 + 2
    assert not model.metric().expr.has(sympy.Piecewise)


def test_a_case_where_two_rates_agree():
    density = "Piecewise((a^2 x exp(-a x), a == b), (a b (exp(-a x) - exp(-b x))/(b - a), True))"
    model = sg.Model(density, {"x": "(0, oo)"}, {"a": "(0, oo)", "b": "(0, oo)"})
    assert model.score().at(a=1, b=1, x=3)[0] == Rational(-1, 2)  # by symmetry, half of Erlang's 2/a - x


def test_a_potential_with_such_a_case():
    potential = sg.Potential("Piecewise((0, x == 0), (log(sinh(x)/x), True))", {"x": "R"})
    assert potential.metric().at(x=0)[0] == Rational(1, 3)  # the variance of the uniform law on (-1, 1)


def test_a_case_that_is_not_the_limit_is_refused():
    with pytest.raises(sg.InputError, match="case for t = 0 is not the limit"):
        sg.Model(f"Piecewise((2 x, t == 0), ({TILTED}, True))", {"x": "(0, 1)"}, {"t": "R"})


@pytest.mark.parametrize("end", [0, 0.0, "oo"])
def test_a_value_that_depends_on_the_way_there_is_nan(end):
    mean = families.Beta().moment(1)
    assert mean.at(a=end, b=end) is sympy.nan
    assert float(mean.at(a=end, b=1)) == (end == "oo")


def test_a_joint_limit_inside_the_domain():
    model = sg.Model("exp(-x)", {"x": "(0, oo)"}, {}, {"a": "R", "b": "R", "c": "(0, oo)"})
    assert model.expect("c x a b/(a^2 + b^2)").at(a=0, b=0) is sympy.nan
    assert model.expect("c x sin(a^2 + b^2)/(a^2 + b^2)").at(a=0, b=0).name == "c"

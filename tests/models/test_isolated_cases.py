"""Formulas with a case for one value of a parameter, as books write those with a removable singularity."""

import numpy as np
import pytest
import sympy
from scipy import stats
from sympy import Rational

import symgeom as sg
from symgeom import families
from symgeom.algebra.domains import UNIT, Region
from symgeom.algebra.limits import value_at
from symgeom.algebra.nodes import integral_node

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


@pytest.mark.parametrize("case", ["l == u", "l/u == 1"])
def test_a_queue_whose_two_rates_agree(case):
    density = f"Piecewise((1/4, {case}), ((1 - l/u) (l/u)^k/(1 - (l/u)^4), True))"
    model = sg.Model(density, {"k": "{0..3}"}, {"l": "(0, oo)"}, {"u": "(0, oo)"})
    assert model.metric().at(l=1, u=1)[0] == Rational(5, 4)  # the variance of a uniform k


@pytest.mark.parametrize(
    ("density", "domain"),
    [
        (f"Piecewise(({TILTED}, t > 0), (2 x, True))", "[0, oo)"),
        ("Piecewise((5, t == c), ((t - c) exp((t - c) x)/(exp(t - c) - 1), True))", "R"),
    ],
)
def test_other_ways_to_write_a_case_that_is_no_limit(density, domain):
    with pytest.raises(sg.InputError, match="is not the limit"):
        sg.Model(density, {"x": "(0, 1)"}, {"t": domain}, {"c": "R"})


@pytest.mark.parametrize(
    "cases",
    [
        "(exp(-x), t == 0 and x > 0), ((1 + t x)^(-1/t - 1), t != 0 and x > 0 and 1 + t x > 0)",
        "((1 + t x)^(-1/t - 1), x > 0 and (t > 0 or x < -1/t))",
    ],
)
def test_the_generalised_pareto_law_as_books_write_it(cases):
    model = sg.Model(f"Piecewise({cases}, (0, True))", {"x": "R"}, {"t": "R"})
    assert model.metric().at(t="-1/4")[0] == Rational(16, 3)  # 2/((1 + t)(1 + 2t))
    assert model.fixed(t=0).moment(2).expr == 2


def test_tails_that_are_light_at_one_value_alone():
    model = sg.Model("(1 + t x)^(-1/t - 1)", {"x": "(0, oo)"}, {"t": "[0, oo)"})
    chi_square = model.chi_square_divergence(families.Exponential())
    assert chi_square.at(t_p=0, lambda_q="1/2") == Rational(1, 3)  # ∫ 2 exp(-3x/2) - 1
    assert list(chi_square.compile()([0, 0.1], 0.5)) == [pytest.approx(1 / 3), np.inf]
    assert model.expect("exp(s x)").at(t=0, s="1/2") == 2


def test_a_support_that_is_the_whole_line_at_one_value_alone():
    kl = families.Normal().kl(families.GEV())
    expected = stats.norm.expect(lambda x: stats.norm.logpdf(x) - stats.gumbel_r.logpdf(x, 1, 2), lb=-12, ub=12)
    assert list(kl.compile()(0, 1, 1, 2, [0, 0.1])) == [pytest.approx(expected), np.inf]


def test_closed_ends_where_a_law_changes_its_kind():
    geometric = sg.Model("p (1 - p)^k", {"k": "{0..oo}"}, {"p": "(0, 1]"}).chi_square_divergence()
    assert [geometric.at(p_p=p, p_q=1) for p in (1, "1/2")] == [0, sympy.oo]
    inflated = sg.Model("w DiracDelta(x) + (1 - w) exp(-x)", {"x": "[0, oo)"}, {"w": "[0, 1)"})
    assert inflated.kl(families.Exponential()).at(w_p=0, lambda_q=2) == 1 - sympy.log(2)


def test_an_integral_of_a_case_that_is_not_chosen_needs_no_value():
    x, t = sympy.symbols("x t")
    nodes = [integral_node(f, {x: UNIT}) for f in (sympy.exp(x**3), sympy.exp(x**3 / t))]
    value = value_at(sympy.Piecewise((nodes[0], sympy.Eq(t, 0)), (nodes[1], True)), {t: sympy.S.Zero}, Region(), True)
    assert value == pytest.approx(stats.uniform.expect(lambda x: np.exp(x**3)))


def test_an_implicit_dual_at_a_removable_singularity():
    potential = sg.Potential("log((exp(a) - 1)/a)", {"a": "R"})  # at a = 0, the uniform law
    assert [potential.dual_metric().at(eta_1=eta)[0] for eta in (0.5, "1/2")] == [pytest.approx(12)] * 2
    assert potential.dual_potential().at(eta_1=0.5) == 0


def test_an_implicit_dual_just_beside_a_removable_singularity():
    inverse_langevin = sg.Potential("log(sinh(a)/a)", {"a": "R"}).primal_coordinates()
    for eta in (1e-14, 5.6e-17):
        assert inverse_langevin.at(eta_1=eta)[0] == pytest.approx(3 * eta, rel=1e-12, abs=0)


@pytest.mark.parametrize("flat", ["a < 1", "floor(a) == 0", "max(a, 1) == 1"])
def test_a_piece_of_the_domain_where_the_law_stands_still(flat):
    model = sg.Model(f"Piecewise((exp(-x), {flat}), (a exp(-a x), True))", {"x": "(0, oo)"}, {"a": "(0, oo)"})
    assert [model.moment(1).at(a=a) for a in ("1/2", 2)] == [1, Rational(1, 2)]
    assert [model.metric().at(a=a)[0] for a in ("1/2", 2)] == [0, Rational(1, 4)]


@pytest.mark.parametrize(
    "cases", ["(phi(x), n a == 0), (phi(x - a), True)", "(phi(x - a), n a > 0), (phi(x + a), n a < 0), (phi(x), True)"]
)
def test_a_case_that_a_constant_makes_hold_everywhere(cases):
    model = sg.Model(f"Piecewise({cases})", {"x": "R"}, {"a": "R"}, {"n": "{0, 1}"})
    assert [model.moment(1).at(a=2, n=n) for n in (0, 1)] == [0, 2]
    assert [model.metric().at(a=0, n=n)[0] for n in (0, 1)] == [0, 1]


def test_a_case_for_one_point_of_two_parameters_must_be_a_limit_too():
    with pytest.raises(sg.InputError, match="a = 0, b = 0 is not the limit"):
        sg.Model("Piecewise((phi(x - 1), a == 0 and b == 0), (phi(x - a - b), True))", {"x": "R"}, {"a": "R", "b": "R"})


def test_a_vanishing_weight_that_carries_a_part_of_the_mean():
    mean = sg.Model("(1 - w) exp(-x) + w^2 exp(-w x)", {"x": "(0, oo)"}, {"w": "[0, 1)"}).moment(1)
    assert [mean.at(w=w) for w in (0, "1/2")] == [1, Rational(3, 2)]


def test_a_divergent_integral_is_no_special_case():
    model = sg.Model("exp(-t x)/(expint(2, t) x^2)", {"x": "(1, oo)"}, {"t": "[0, oo)"})
    assert not model.expect("exp(s x)").expr.has(sympy.Integral)


def test_what_is_finite_at_one_value_alone_has_no_gradient():
    model = sg.Model("(1 + t x)^(-1/t - 1)", {"x": "(0, oo)"}, {"t": "[0, oo)"})
    with pytest.raises(sg.InputError, match="no derivative"):
        model.gradient(model.expect("exp(x/2)"))


def test_a_whole_constant_that_chooses_between_two_laws():
    density = "(b^x exp(-b))^(1 - g) (a^x exp(-a))^g/x!"
    square = sg.Model(density, {"x": "{0..oo}"}, {"a": "(0, oo)", "b": "(0, oo)"}, {"g": "{0, 1}"}).moment(2)
    assert [square.at(a=2, b=3, g=g) for g in (0, 1)] == pytest.approx([12, 6])


def test_a_special_case_stays_when_its_quadrature_runs_out_of_time(monkeypatch):
    def overdue(*arguments, **options):
        raise sg.DerivationError("gave up")

    monkeypatch.setattr("symgeom.models.borderline.value_at", overdue)
    model = sg.Model("(1 + t x)^(-1/t - 1)", {"x": "(0, oo)"}, {"t": "[0, oo)"})
    expected = stats.expon.expect(lambda x: np.exp(x / 2) * np.sqrt(1 + x**3), ub=200)
    assert model.expect("exp(x/2) sqrt(1 + x^3)").at(t=0) == pytest.approx(expected)

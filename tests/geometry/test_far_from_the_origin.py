"""Branches, signs and poles that no sample near the origin shows. Slopes and laws come from mpmath and SciPy."""

import mpmath
import numpy as np
import pytest
import sympy
from scipy import stats

from symgeom import InputError, Model, Potential, inference
from symgeom.algebra.domains import Region
from symgeom.algebra.field import Field
from symgeom.algebra.identity import seems_zero
from symgeom.errors import DerivationError
from symgeom.families import Exponential, Normal

XY = ["x", "y"]


@pytest.mark.parametrize(
    ("psi", "domains", "constants", "points"),
    [
        ("(x + 2)^4", ["x"], None, [(-3,), (1,)]),
        ("(2x + 3)^6", ["x"], None, [(-2,), (1,)]),
        ("x^4 + 200x^3 + 15000x^2", ["x"], None, [(-51,), (-48,)]),
        ("(x - 1/100)^4", {"x": "(0, 1)"}, None, [(1 / 256,), (0.5,)]),
        ("(x - a)^4", ["x"], {"a": "(5, oo)"}, [(1, 6), (9, 6)]),
        ("(x - y - 5)^4 + y^2", XY, None, [(0, 1), (9, 1)]),
        ("cosh(x - 100)", ["x"], None, [(98,), (101,)]),
        ("log(1 + exp(x + 1000))", ["x"], None, [(-1002,), (-999,)]),
    ],
)
def test_the_dual_holds_on_both_sides(psi, domains, constants, points):
    potential = Potential(psi, domains, constants)
    symbols, size = (*potential.coordinates, *potential.constants), potential.dimension
    function, inverse = sympy.lambdify(symbols, potential.psi, "mpmath"), potential.primal_coordinates()
    assert inverse.is_closed_form
    for point in points:
        slopes = [float(mpmath.diff(function, point, [int(x == y) for y in symbols])) for x in potential.coordinates]
        there = dict(zip((*potential.eta, *potential.constants), (*slopes, *point[size:]), strict=True))
        assert potential.dual_domain().subs(there)
        assert [complex(theta.subs(there)) for theta in inverse] == pytest.approx(point[:size])
        phi = sum(slope * x for slope, x in zip(slopes, point, strict=False)) - function(*point)
        assert complex(potential.dual_potential().expr.subs(there)) == pytest.approx(float(phi))


@pytest.mark.parametrize(
    ("psi", "domains", "constants", "where"),
    [
        ("-log(x - a) - log(b - x)", ["x"], ["a", "b"], ["a < x", "x < b"]),
        ("-log(x - a) - 2 log(b - x) + 3x", ["x"], ["a", "b"], ["a < x", "x < b"]),
        ("-log(1 - x^2 - y^2)", dict.fromkeys(XY, "(-1, 1)"), None, ["x^2 + y^2 < 1"]),
        ("-log(1 - x^2 - x y - y^2)", dict.fromkeys(XY, "(-2, 2)"), None, ["x^2 + x y + y^2 < 1"]),
    ],
)
def test_a_barrier_of_a_bounded_region_has_every_slope(psi, domains, constants, where):
    assert Potential(psi, domains, constants, where=where).dual_domain() is sympy.true


def test_the_dual_domain_of_a_cut_disc_holds_the_centre():
    disc = Potential("-log(1 - x^2 - y^2)", XY, where=["x^2 + y^2 < 1", "x > -1/2"])
    for point in [(0, 0), (0, 0.9), (-0.49, 0.5), (-0.51, 0.5), (-0.51, 0), (0.9, 0)]:
        slopes = [2 * x / (1 - np.dot(point, point)) for x in point]
        assert bool(disc.dual_domain().subs(zip(disc.eta, slopes, strict=True))) == (point[0] > -0.5)


def test_a_sampled_power_may_have_thousands_of_digits():
    positive = dict.fromkeys(["m", "s"], "(0, oo)")
    potential = Potential("-m^s log(1 - x) + x log(x + max(m, 12))", {"x": "(0, 1)"}, positive)
    expected = mpmath.diff(lambda x: -8 * mpmath.log(1 - x) + x * mpmath.log(x + 12), 0.5, 2)
    assert float(potential.metric().at(x=0.5, m=2, s=3)[0]) == pytest.approx(float(expected))
    with pytest.raises(InputError, match="not convex"):
        Potential("-m^s log(1 - x) - x log(x + max(m, 12))", {"x": "(0, 1)"}, positive)


def test_the_tools_reach_the_other_half():
    quartic = Potential("(x + 2)^4", ["x"])
    assert complex(quartic.centroid([[-4], [-3]], None, "left").expr[0]) == pytest.approx(-2 - 4.5 ** (1 / 3))
    assert list(quartic.e_projection([0], "eta_1 = -4")) == [-3]


@pytest.mark.parametrize(("mean", "u"), [("(u + 2)^3", -4), ("sinh(u - 100)", 101)])
def test_the_estimate_returns_the_parameter(mean, u):
    model = Model(f"exp(-(x - {mean})^2/2)/sqrt(2 pi)", ["x"], ["u"])
    observed = sympy.sympify(mean).subs("u", u).evalf()
    assert complex(inference.mle(model).expr[0].subs("eta_1", observed)) == pytest.approx(u)
    assert model.exponential_family().natural_model().region.conditions() == []


@pytest.mark.parametrize(("psi", "zero"), [("(x + 2)^4 + y^2", (-2, 7)), ("((x - 1)^2 + y^2)^2", (1, 0))])
def test_the_metric_names_where_it_degenerates(psi, zero):
    conditions = Potential(psi, XY).metric().conditions
    assert not conditions.subs(zip(XY, zero, strict=True))
    assert conditions.subs({"x": 1, "y": 1})


@pytest.mark.parametrize(
    ("psi", "cause"),
    [
        ("x^2 + 1/(x - 5)^2", r"pole at \(x = 5\)"),
        ("x^2 - log((x - 10)^2)", r"pole at \(x = 10\)"),
        ("x^2 + 1/(x^2 - 200)^2", r"pole at \(x = -14.142"),
        ("x^2 + 1/(exp(x) - x - 500)^2", r"pole at \(x = -500\)"),
        ("x^2 + abs(x - 50000)", r"jumps at \(x = 50000\)"),
        ("x^2 - log(x + 50000)", "not a real number"),
    ],
)
def test_a_distant_flaw_is_refused(psi, cause):
    with pytest.raises(InputError, match=cause):
        Potential(psi, ["x"])


def test_a_pole_in_a_constant_and_a_removable_one_are_accepted():
    assert Potential("x^2/a^2", ["x"], ["a"]).metric().at(x=1, a=2)[0] == sympy.S.Half
    slope = Potential("log((exp(x - 50) - 1)/(x - 50))", ["x"]).dual_coordinates().expr[0]
    assert float(slope.subs("x", 51)) == pytest.approx(1 / (np.e - 1))


def test_a_projection_sees_a_distant_constraint():
    plane = Potential("x^2 + y^2", XY)
    assert list(plane.m_projection([1000, 0], "(x - 500)^2 = 1")) == [501, 0]
    with pytest.raises(DerivationError, match="no closed form"):  # the point itself is the answer only up to 500
        plane.m_projection(None, "x <= 500")


@pytest.mark.parametrize(
    ("model", "statistic", "values", "cdf"),
    [
        (Normal, "x^3", {"mu": 1, "sigma": 2}, lambda y: stats.norm.cdf(np.cbrt(y), 1, 2)),
        (lambda: Normal().fixed(mu=0).copies(2), "x_1/x_2", {"sigma": 2}, stats.cauchy.cdf),
        (lambda: Exponential().copies(2), "x_1/x_2", {"lambda": 2}, stats.f(2, 2).cdf),
    ],
)
def test_the_law_of_a_statistic(model, statistic, values, cdf):
    law = model().transformed(statistic)._law
    ((y, domain),) = law.support
    density = law.density.xreplace({x: values[x.name] for x in law.parameters})
    for at in (at for at in (-2, 3) if at > domain.lower):
        assert complex(density.subs(y, at)) == pytest.approx((cdf(at + 1e-5) - cdf(at - 1e-5)) / 2e-5)


def test_a_barrier_weighted_by_a_hyperbolic_constant():
    with pytest.raises(InputError, match="not convex"):  # it bends down below x = 1e-15
        Potential("1e-30 log(x) - cosh(mu) log(1 - x)", {"x": "(0, 1)"}, constants={"mu": "(0, oo)"})


def test_a_distant_kink_is_not_taken_for_zero():
    field = Field(Region())
    assert not seems_zero(field(sympy.sympify("Abs(m - 50) + m - 50")))
    assert seems_zero(field(sympy.sympify("Abs(m - 50) + m - 50 - 2*Max(m - 50, 0)")))

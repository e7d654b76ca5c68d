"""Lengths, transport and divergences of curves, against quadrature, handwritten equations and known angles."""

import numpy as np
import pytest
import sympy
from scipy import integrate, special

from symgeom import DerivationError, DivergenceError, InputError, Model, Potential, StatisticalManifold, families

R, P, UNIT = "(-oo, oo)", "(0, oo)", {"t": "(0, 1)"}
NORMAL, GAMMA = families.Normal(), families.Gamma()
PLANE = Potential("(x^2 + y^2)/2", {"x": R, "y": R})
SPHERE = StatisticalManifold([[1, 0], [0, "sin(u)^2"]], {"u": "(0, pi)", "v": R})
LOOP = NORMAL.curve(["cos(t)", "2 + sin(t)"], {"t": "(0, 2 pi)"})


def numbers(formula, **values):
    return np.array(formula.at(**values), float)


def test_lengths():
    parabola = PLANE.curve(["t", "t^2"], UNIT).length()
    assert parabola.is_closed_form and numbers(parabola) == pytest.approx(np.sqrt(5) / 2 + np.arcsinh(2) / 4)
    assert numbers(PLANE.curve(["t - sin(t)", "1 - cos(t)"], {"t": "(0, 4 pi)"}).length()) == pytest.approx(16)
    assert numbers(PLANE.curve(["t^2", 0], {"t": "(-1, 2)"}).length()) == pytest.approx(5)
    upwards = NORMAL.curve([0, "t"], {"t": "(1, b)"}, constants={"b": "(1, oo)"}).length()
    assert upwards.compile()(3) == pytest.approx(np.sqrt(2) * np.log(3))


def test_a_length_with_a_shifted_trigamma():
    def speed(t):
        a, b = 1 + t, 1 + t * t
        return np.sqrt(special.polygamma(1, a) - 4 * t / b + 4 * a * t * t / b**2)

    assert numbers(GAMMA.curve(["1 + t", "1 + t^2"], UNIT).length()) == pytest.approx(integrate.quad(speed, 0, 1)[0])


def test_foucaults_pendulum():
    latitude = SPHERE.curve(["a", "t"], {"t": "(0, 2 pi)"}, constants={"a": "(0, pi)"})
    angle = 2 * np.pi * np.cos(1)
    assert latitude.transport([1, 0]).compile()(1) == pytest.approx([np.cos(angle), -np.sin(angle) / np.sin(1)])
    acceleration = latitude.covariant_derivative(latitude.velocity())
    assert numbers(acceleration, a=1, t=2) == pytest.approx([-np.sin(1) * np.cos(1), 0])


@pytest.mark.parametrize("alpha", [0, 1, -1, 0.5])
def test_transport_solves_the_handwritten_equations(alpha):
    def slopes(t, x):
        sigma, dm, ds = 2 + np.sin(t), -np.sin(t), np.cos(t)
        across = (1 + alpha) * (dm * x[1] + ds * x[0])
        return np.array([across, (alpha - 1) * dm * x[0] / 2 + (1 + 2 * alpha) * ds * x[1]]) / sigma

    expected = integrate.solve_ivp(slopes, (0, 4), [1, 2], rtol=1e-11, atol=1e-12).y[:, -1]
    arc = NORMAL.curve(["cos(t)", "2 + sin(t)"], {"t": "(0, 4)"})
    assert numbers(arc.transport([1, "b"], alpha), b=2) == pytest.approx(expected, rel=1e-8)


def test_dual_transports_keep_the_inner_product():  # Theorem 3.2
    twisted = StatisticalManifold.from_connection(
        [[1, 0], [0, "1 + x^2"]], {"x": R, "y": R}, [[["y", 1], [0, "x"]], [[2, 0], ["x y", 0]]]
    )
    curve = twisted.curve(["t", "t^2"], UNIT)
    for alpha in (0, 1):
        first, second = numbers(curve.transport([1, 2], alpha)), numbers(curve.transport([3, -1], -alpha))
        assert first @ np.diag([1, 2]) @ second == pytest.approx(1, rel=1e-9)


def test_the_divergence_of_a_geodesic():
    potential = Potential("loggamma(a) - a log(-b)", {"a": P, "b": "(-oo, 0)"})
    metric, step = potential.metric().compile(), np.array([2, -1])
    weighted = integrate.quad(lambda s: (1 - s) * step @ metric(1 + 2 * s, -1 - s) @ step, 0, 1)[0]  # (3.54)
    found = potential.curve(["1 + 2 t^2", "-1 - t^2"], UNIT).divergence()
    assert found.is_closed_form and numbers(found) == pytest.approx(weighted)
    mixture = Model.from_mixture(["exp(-x)", "2 exp(-2x)"], {"x": P})  # (3.70)
    assert mixture.curve("t", UNIT).divergence(-1).expr == sympy.log(2) - sympy.S.Half


def test_a_riemannian_divergence_is_half_the_squared_length():
    assert PLANE.curve(["cos(t)", "sin(t)"], {"t": "(0, pi)"}).divergence().expr == sympy.pi**2 / 2
    length = integrate.quad(lambda t: np.sqrt(1 + np.cos(t) ** 2) / (2 + np.sin(t)), 0, 2 * np.pi)[0]
    assert numbers(LOOP.divergence(0)) == pytest.approx(length**2 / 2)


def test_a_divergence_for_any_alpha():
    """Along mu = 0, g is 2/t² and Γ is -(1 + 2α)/t; (3.53) is then a double integral."""
    expected = integrate.dblquad(lambda s, t: 2 / s**2 * (t / s) ** -1.6, 1, 2, 1, lambda t: t)[0]
    assert numbers(NORMAL.curve([0, "t"], {"t": "(1, 2)"}).divergence("3/10")) == pytest.approx(expected)
    assert numbers(NORMAL.curve([0, "t"], {"t": "(1, 2)"}).divergence("alpha"), alpha=0.3) == pytest.approx(expected)


def test_reversing_a_curve_exchanges_the_connections():
    backwards = NORMAL.curve(["cos(t)", "2 - sin(t)"], {"t": "(0, 2 pi)"})
    assert numbers(LOOP.divergence("1/2")) == pytest.approx(numbers(backwards.divergence("-1/2")), rel=1e-9)


def test_constants_are_narrowed_to_keep_a_segment_inside():
    length = NORMAL.curve([0, "1 + c t"], UNIT, constants={"c": R}).length()
    assert length.compile()(np.array([-0.5, -2])) == pytest.approx([np.sqrt(2) * np.log(2), np.nan], nan_ok=True)


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: PLANE.curve(["t", "t"], {"t": P}), InputError, "finite interval"),
        (lambda: PLANE.curve(["s", "t"], {"s": "(0, 1)", "t": "(0, 1)"}), InputError, "one parameter"),
        (lambda: NORMAL.curve([0, "t"], {"t": "(-1, 1)"}), InputError, "leaves the domain"),
        (lambda: NORMAL.curve([0, "1/2 + sin(t)"], {"t": "(0, 6)"}), InputError, "leaves the domain"),
        (lambda: NORMAL.curve([0, "c + sin(t)"], UNIT, constants={"c": R}), InputError, "cannot tell"),
        (lambda: NORMAL.curve([0, "t"], UNIT).length(), DivergenceError, "diverges"),
        (lambda: LOOP.transport(["t", 0]), InputError, "start of the curve"),
        (lambda: LOOP.transport([1, 0], "alpha"), DerivationError, "give numbers for alpha"),
        (lambda: NORMAL.curve(["t^2", "1 + t^2"], {"t": "(-1, 2)"}).divergence(), InputError, "stops"),
    ],
)
def test_refusals(call, error, cause):
    with pytest.raises(error, match=cause):
        call()


def test_a_vector_field_of_the_manifold_along_a_curve():
    normal = families.Normal()
    curve = normal.curve(["t", 2], {"t": "(0, 1)"})
    # The field is (8t, 0) there, and Γ^σ_μμ = 1/(2σ).
    assert list(curve.covariant_derivative(normal.gradient("mu^2")).at(t=3 / 4)) == pytest.approx([8, 1.5])
    assert curve.transport(["sigma", "mu"], 1).expr == curve.transport([2, 0], 1).expr


def test_a_curve_has_no_pole_and_runs_upwards():
    normal = families.Normal()
    with pytest.raises(InputError, match="pole at t = 0"):
        normal.curve(["1/t", 1], {"t": "(-1, 1)"})
    with pytest.raises(InputError, match="a <= b"):
        normal.curve(["t", 1], {"t": "(a, b)"}, constants={"a": "R", "b": "R"}).length().at(a=2, b=1)


def test_a_field_of_the_manifold_whose_coordinate_is_named_like_the_parameter():
    logit = families.Bernoulli("logit")  # the gradient of t is 2 + 2 cosh t, and the 1-connection is 0
    rate = logit.curve(["2 t"], {"t": "(0, 1)"}).covariant_derivative(logit.gradient("t"), 1)
    assert rate.at(t=0.3)[0] == pytest.approx(4 * np.sinh(0.6))


def test_a_field_of_the_manifold_brings_its_conditions():
    gamma = families.Gamma()
    with pytest.raises(InputError, match="t > 1"):
        gamma.curve(["t", 1], {"t": "(1/4, 1/2)"}).covariant_derivative(gamma.gradient(gamma.expect("1/x")))


def test_a_pole_that_a_constant_keeps_away_is_allowed():
    curve = families.Normal().curve(["1/(t + c)", 1], {"t": "(0, 1)"}, constants={"c": "R"})
    assert curve.length().at(c=1) == pytest.approx(0.5)

import numpy as np
import pytest
import sympy
from scipy import stats

import symgeom as sg
from symgeom import families, inference
from tests.inference.examples import normal_around, same, signal


def test_known_answers_of_a_curved_family():
    model = signal()
    assert inference.efron_curvature_squared(model).expr == sympy.Rational(2, 27)
    assert same(inference.second_order_mse(model), [["20 u^2/81"]])
    assert same(inference.information_loss(model), [["2/(9 u^2)"]])


def test_a_full_family_has_only_the_term_of_its_coordinates():
    normal = families.Normal()
    assert same(inference.second_order_mse(normal), [[0, 0], [0, "5 sigma^2/4"]])
    assert inference.information_loss(normal).expr.is_zero_matrix
    assert inference.embedding_curvature(normal, -1).expr.is_zero_matrix


@pytest.mark.parametrize("f", [1, 3, 8])
def test_student_location(f):
    """Efron's formula, which gives the Cauchy law 5/2."""
    model = sg.Model.from_unnormalized(f"(1 + (x - m)^2/{f})^(-({f} + 1)/2)", ["x"], ["m"])
    published = sympy.Rational(6 * (3 * f * f + 18 * f + 19), f * (f + 1) * (f + 5) * (f + 7))
    assert inference.efron_curvature_squared(model).expr == published


def test_surfaces_of_means_have_their_euclidean_curvature():
    """For a graph with a level tangent plane the second fundamental form is the Hessian, whatever α."""
    model = normal_around("a", "b", "a^2/2 + 2 a b - 3 b^2", parameters="a b")
    hessian = sympy.Matrix([[1, 2], [2, -6]])
    for alpha in (1, -1):
        assert inference.embedding_curvature_squared(model, alpha).at(a=0, b=0) == hessian**2
        assert inference.embedding_curvature(model, alpha).at(a=0, b=0) == hessian * sympy.Symbol("x2")
    assert inference.efron_curvature_squared(normal_around("3 cos(u)", "3 sin(u)")).expr == sympy.Rational(1, 9)


def test_mixture_curvature_is_that_of_the_curve_in_its_full_family():
    normal, u = families.Normal(), sympy.Symbol("u")
    for alpha in (-1, 0, 1):
        h = sympy.Matrix(normal.embedding_curvature(["u", "u"], {"u": "(0, oo)"}, alpha).expr[:, 0, 0])
        length = (h.T * normal.metric().at(mu=u, sigma=u) * h)[0] * u**2 / 3
        assert sympy.cancel(inference.embedding_curvature_squared(signal(), alpha)[0, 0] - length) == 0


def test_curvature_of_a_general_model_by_least_squares():
    """Weibull: regress on the scores, on a fine grid of quantiles."""
    k, s, h = 1.7, 0.8, 1e-3
    t = np.linspace(-40, 4, 4000)
    x, weights = s * np.exp(t / k), np.exp(t - np.exp(t)) * (t[1] - t[0])

    def log_p(*steps):
        dk, ds = h * np.sum(steps, axis=0)
        return stats.weibull_min(k + dk, scale=s + ds).logpdf(x)

    def projected(y, basis):
        root = np.sqrt(weights)
        return np.c_[*basis] @ np.linalg.lstsq(np.c_[*basis] * root[:, None], y * root, rcond=1e-5)[0]

    axes = np.eye(2) / 2
    scores = [(log_p(a) - log_p(-a)) / h for a in axes]
    second = [[(log_p(a, b) - log_p(a, -b) - log_p(-a, b) + log_p(-a, -b)) / h**2 for b in axes] for a in axes]
    tangent, inverse = [x**0, *scores], np.linalg.inv(np.einsum("ax,bx,x->ab", scores, scores, weights))
    for alpha in (1, -1):
        turns = [[second[a][b] + (1 - alpha) / 2 * scores[a] * scores[b] for b in (0, 1)] for a in (0, 1)]
        local = [*tangent, *second[0], second[1][1]]
        normal = np.array([[projected(y, local) - projected(y, tangent) for y in row] for row in turns])
        expected = np.einsum("acx,bdx,cd,x->ab", normal, normal, inverse, weights)
        assert inference.embedding_curvature_squared(families.Weibull(), alpha).compile()(k, s) == pytest.approx(
            expected, 1e-3
        )


def test_higher_orders():
    model = normal_around("u", "u^2/2", "u^3/6")
    assert inference.embedding_curvature_squared(model, order=2).at(u=0)[0, 0] == 1
    assert inference.embedding_curvature(model, order=2).at(u=0)[0, 0, 0] == sympy.Symbol("x2")
    assert inference.information_loss(model, 2).at(u=0)[0, 0] == sympy.Rational(3, 4)  # by simulation, 0.75 ± 0.01
    assert inference.information_loss(model, 3).expr.is_zero_matrix


def test_ancillary_statistic_is_expected_less_observed_information():
    x = np.random.default_rng(0).normal(2, 2, 30)
    m, q = x.mean(), (x**2).mean()
    u = inference.mle(signal()).compile()(m, q)[0]
    low, middle, high = (stats.norm(v, v).logpdf(x).mean() for v in (u - 1e-4, u, u + 1e-4))
    r = 3 / u**2 + (low - 2 * middle + high) / 1e-8
    assert inference.ancillary_statistic(signal()).compile()(u, m, q)[0, 0] == pytest.approx(r, abs=1e-6)
    assert inference.conditional_covariance(signal()).compile()(u, m, q)[0, 0] == pytest.approx(
        u**2 / 3 + r * u**4 / 9, 1e-5
    )


def test_the_ancillary_of_second_order_is_the_orthogonal_part_of_the_third_derivative():  # (4.58)
    u, mean = 0.5, np.array([0.3, -0.2, 0.9])
    tangents, third = np.array([[1, u, u**2 / 2], [0, 1, u]]).T, np.array([0, 0, 1])
    normal = third - tangents @ np.linalg.lstsq(tangents, third)[0]
    found = inference.ancillary_statistic(normal_around("u", "u^2/2", "u^3/6"), 2)
    values = {name: mean[int(str(x)[1])] for name, x in found.means.items()} | {found.arguments[0]: u}
    assert float(found[0, 0, 0].subs(values)) == pytest.approx(normal @ (mean - [u, u**2 / 2, u**3 / 6]))


def test_the_osculating_family_has_the_curvature_of_the_model_where_it_touches():  # (4.82)
    near = inference.osculating_family(signal())
    assert near.metric().at(delta_1=0, u=2)[0, 0] == sympy.Rational(3, 4)
    assert inference.efron_curvature_squared(near).at(delta_1=0, u=2) == sympy.Rational(2, 27)
    for step in (0.1, 0.01):
        value = float(near.density.subs({"delta_1": step, "u": 2, "x": 1}))
        assert value == pytest.approx(stats.norm(2 + step, 2 + step).pdf(1), rel=step**3)


def test_copies_divide_the_curvature():
    assert same(inference.efron_curvature_squared(signal().copies("n")), "2/(27 n)")
    assert inference.efron_curvature_squared(normal_around("u") * normal_around("u^2/2")).at(u=0) == 1


def test_a_moving_kink_has_no_finite_curvature():
    with pytest.raises(sg.NotRegularError, match="kink"):
        inference.efron_curvature_squared(families.Laplace())
    cubic = sg.Model.from_unnormalized("exp(-abs(x - m)^3)", ["x"], ["m"])
    x = np.linspace(0, 5, 20_001)
    weights = np.exp(-(x**3)) / np.trapezoid(np.exp(-(x**3)), x)
    g = np.trapezoid(6 * x * weights, x)
    assert float(inference.efron_curvature_squared(cubic).expr) == pytest.approx(
        np.trapezoid((6 * x / g - 1) ** 2 * weights, x), 1e-6
    )


def test_local_exponential_family_passes_through_the_model():
    local = inference.local_exponential_family(signal())
    assert local.dimension == 2
    assert float(local.density.subs({"theta_1": 0, "theta_2": 0, "u": 2, "x": 1})) == pytest.approx(
        stats.norm(2, 2).pdf(1)
    )

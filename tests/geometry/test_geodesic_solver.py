import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import digamma

import symgeom as sg
from benchmarks.distances import certified
from symgeom import families

GAMMA, BETA, NORMAL = families.Gamma(), families.Beta(), families.Normal()
PLANE = {"x": "(-oo, oo)", "y": "(-oo, oo)"}
EUCLID = [[1, 0], [0, 1]]


def test_pairs_that_others_get_wrong():
    in_mean = GAMMA.in_coordinates({"b": "a/m"}, {"a": "(0, oo)", "m": "(0, oo)"})
    assert_allclose(in_mean.distance([[0.01, 1], [100, 20]], [100, 1]), [7.6671886, 8.7913034], atol=5e-8, rtol=0)
    assert_allclose(BETA.distance([[1, 1], [0.01, 1]], [[5, 2], [100, 1]]), [1.2681542, 6.426155], atol=5e-8, rtol=0)


@pytest.mark.parametrize(("name", "model"), [("Gamma", GAMMA), ("Beta", BETA)])
def test_wide_parameters(name, model):
    p, q = 10 ** np.random.default_rng(1).uniform(-2, 2, (2, 25, 2))
    assert_allclose(model.distance(p, q), certified(name, p, q, model.geodesics().log(p, q)), rtol=1e-9)


def test_far_close_and_badly_scaled_points():
    p = np.array([[0, 1e-3], [0, 1e-8], [1, 1], [1e9, 1e9], [0, 1e-9], [2, 3], [0, 3]])
    q = np.array([[10, 1e-3], [1, 1e8], [1 + 1e-12, 1], [3e9, 1e9], [5e-9, 2e-9], [2, 3], [0, 3 + 1e-13]])
    chord = np.hypot((p - q)[:, 0] / 2**0.5, (p - q)[:, 1]) / (2 * np.sqrt(p[:, 1] * q[:, 1]))
    assert_allclose(NORMAL.distance(p, q), 8**0.5 * np.arcsinh(chord), rtol=1e-9)


def test_far_points_on_a_line():
    assert_allclose(families.Poisson().distance([[1e-8], [1], [1e8]], [1e8]), [2e4 - 2e-4, 2e4 - 2, 0], rtol=1e-9)
    logit = sg.Potential("log(1 + exp(t))", {"t": "(-oo, oo)"})
    assert_allclose(logit.distance([-40], [400]), np.pi - 2 * np.exp(-20), rtol=1e-10)


def test_the_simplex():
    model, (p, q) = families.Categorical(3), np.random.default_rng(0).dirichlet([1] * 4, (2, 6))
    assert_allclose(model.distance(p[:, :3], q[:, :3]), 2 * np.arccos(np.sqrt(p * q).sum(-1)), rtol=1e-9)
    with pytest.raises(sg.DerivationError, match="leaves the domain"):  # and does not bounce off the face
        model.geodesics().exp([0.25] * 3, [0.3] * 3)


def test_constants_and_every_kind_of_interval():
    assert_allclose(families.Binomial().distance([0.1], [0.7], n=9), 6 * (np.arcsin(0.7**0.5) - np.arcsin(0.1**0.5)))
    domains = {"x": "(-oo, alpha)", "y": "(1, p)", "z": "(-oo, y)"}
    flat = sg.StatisticalManifold(np.eye(3, dtype=int).tolist(), domains, constants={"alpha": "(0, 9)", "p": "(2, 9)"})
    assert_allclose(flat.distance([0, 2, 1], [-2, 4, 2], alpha=1, p=5), 3, rtol=1e-9)


def test_a_longer_geodesic_is_not_taken():
    """In stereographic coordinates the segment through the origin is a geodesic, the long way round."""
    sphere = sg.StatisticalManifold([["4/(1 + x^2 + y^2)^2", 0], [0, "4/(1 + x^2 + y^2)^2"]], PLANE)
    with pytest.raises(sg.DerivationError, match="no shortest geodesic"):  # the short way passes through infinity
        sphere.distance([-2, 0], [2, 0])
    lifted = np.array([[-4, 2, 4], [4, 2, 4]]) / 6
    assert_allclose(sphere.distance([-2, 1], [2, 1]), np.arccos(lifted[0] @ lifted[1]), rtol=1e-9)


def test_the_way_round_a_hill():
    """The segment over the top is a geodesic by symmetry; off the hill the metric is Euclidean."""
    factor = "(1 + 9 exp(-4 x^2 - 4 y^2))^2"
    hill = sg.StatisticalManifold([[factor, 0], [0, factor]], PLANE)
    t = np.linspace(-3, 3, 2001)
    detour = np.trapezoid((1 + 9 * np.exp(-4 * t**2 - 4 * (1.2 - 0.4 * abs(t)) ** 2)) * np.hypot(1, 0.4), t)
    assert 6 < hill.distance([-3, 0], [3, 0]) < detour < 7


def test_a_geodesic_that_leaves_the_domain_is_refused():
    holed = sg.StatisticalManifold(EUCLID, PLANE, where=["x^2 + y^2 > 1/100"])
    assert_allclose(holed.distance([-1, 1], [2, 5]), 5)
    capped = sg.StatisticalManifold([["1/y^2", 0], [0, "1/y^2"]], {"x": "(-oo, oo)", "y": "(0, 1)"})
    for manifold, p, q in ((holed, [-1, 0], [2.3, 0]), (capped, [0, 0.5], [3, 0.5])):
        with pytest.raises(sg.DerivationError, match="no shortest geodesic is found from"):
            manifold.distance(p, q)


def test_flat_connections_are_straight_in_their_own_coordinates():
    p, q, t = np.array([4, 0.5]), np.array([0.7, 2]), np.linspace(0, 1, 5)[:, None]
    assert_allclose(GAMMA.geodesics(1).path(p, q, t[:, 0]), p + t * (q - p), rtol=1e-8)
    assert_allclose(GAMMA.geodesics(1).transport(p, q, [1, 2]), [1, 2], rtol=1e-8)
    assert_allclose(GAMMA.geodesics(1).log([0.01, 1], [100, 0.1]), [99.99, -0.9], rtol=1e-8)
    a, b = GAMMA.geodesics(-1).path(p, q, t[:, 0]).T
    eta = np.c_[digamma(a) - np.log(b), a / b]
    assert_allclose(eta, eta[0] + t * (eta[-1] - eta[0]), atol=1e-8)


@pytest.mark.parametrize("alpha", [0, 0.5])
def test_exp_log_and_transport_agree(alpha):
    solver, (p, q, w) = BETA.geodesics(alpha), np.random.default_rng(2).uniform(0.5, 5, (3, 4, 2))
    v = solver.log(p, q)
    assert_allclose(solver.exp(p, v), q, rtol=1e-7)
    assert_allclose(solver.transport(p, q, v), -solver.log(q, p), rtol=1e-6)
    if alpha == 0:
        carried = solver.transport(p, q, w)
        squares = [np.einsum("pi,pij,pj->p", x, solver.metric(at), x) for x, at in ((w, p), (carried, q))]
        assert_allclose(*squares, rtol=1e-8)


def test_torsion_turns_vectors_but_leaves_the_distance():
    twisted = sg.StatisticalManifold.from_connection(EUCLID, PLANE, [[[0, 1], [-1, 0]], [[0, 0], [0, 0]]])
    assert_allclose(twisted.distance([0, 0], [0.6, 0.8]), 1)
    solver = twisted.geodesics()  # a parallel vector turns clockwise by the change in x
    assert_allclose(solver.transport([0, 0], [0.6, 0.8], [1, 0]), [np.cos(0.6), -np.sin(0.6)], rtol=1e-8)
    assert_allclose(solver.exp([0, 0], solver.log([0, 0], [0.6, 0.8])), [0.6, 0.8], rtol=1e-7)


def test_shapes_and_equal_points():
    solver, p = pickle.loads(pickle.dumps(NORMAL.geodesics())), [1, 2]
    assert NORMAL.distance(np.ones((3, 1, 2)), np.full((4, 2), 2)).shape == (3, 4)
    assert NORMAL.distance(np.ones((0, 2)), p).shape == (0,)
    assert solver.path(np.ones((3, 2)), p, [0, 0.5]).shape == (3, 2, 2)
    assert solver.log(p, p).tolist() == [0, 0]
    assert solver.exp(p, [0, 0]).tolist() == solver.transport(p, p, p).tolist() == p


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: NORMAL.distance([0, -1], [0, 1]), r"\(0, -1\) is not inside the domain"),
        (lambda: NORMAL.distance([0, 1], [np.nan, 1]), "not inside the domain"),
        (lambda: NORMAL.distance([0, 1, 2], [0, 1]), r"coordinates \(mu, sigma\)"),
        (lambda: NORMAL.distance(np.ones((3, 2)), np.ones((4, 2))), "do not broadcast"),
        (lambda: NORMAL.distance([[0, 1], [2]], [0, 1]), "real numbers"),
        (lambda: NORMAL.distance([0, 1], [0, 2], n=3), "'n' is not a constant"),
        (lambda: families.Binomial().distance([0.1], [0.2]), "constant n needs one number"),
        (lambda: NORMAL.geodesics("alpha"), "need a number for alpha"),
        (lambda: NORMAL.geodesics().exp([0, 1], [np.inf, 0]), "must be finite"),
        (lambda: NORMAL.geodesics().path([0, 1], [0, 2], 1.5), "from 0 to 1"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(sg.InputError, match=message):
        call()


def test_a_path_that_runs_off_to_a_boundary_at_finite_distance_is_given_up():
    # In u = 1/t this is dx² (u + 0.1)² + du², where the way round through u = 0 is the shortest.
    manifold = sg.StatisticalManifold([["(1/t + 1/10)^2", 0], [0, "1/t^4"]], {"x": "R", "t": "(0, oo)"})
    with pytest.raises(sg.DerivationError, match="no shortest geodesic"):
        manifold.distance([0, 1], [9, 1])

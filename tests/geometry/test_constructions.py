"""Special coordinates, tensors in new coordinates, and further ways to give a manifold."""

import numpy as np
import pytest
import sympy
from scipy import integrate

from symgeom import Barrier, DerivationError, InputError, Model, StatisticalManifold, families

R, P = "(-oo, oo)", "(0, oo)"
NORMAL, PLANE, TURN = families.Normal(), {"x": R, "y": R}, {"w": "(0, 2 pi)"}


@pytest.mark.parametrize(
    "manifold",
    [
        StatisticalManifold([[2, 1], [1, 2]], PLANE),
        StatisticalManifold([[1, 0], [0, "r^2"]], {"r": P, "w": "(0, pi)"}),
        families.Bernoulli() * families.Poisson(),
    ],
)
def test_euclidean_coordinates_pull_back_the_identity(manifold):
    chart, point = manifold.euclidean_coordinates().compile(), np.array([0.3, 1.2])
    rows = np.array([chart(*point + step) - chart(*point - step) for step in 1e-5 * np.eye(2)]) / 2e-5
    assert rows @ rows.T == pytest.approx(manifold.metric().compile()(*point), abs=1e-7)


@pytest.mark.parametrize("order", [2, 4])
def test_the_series_approach_the_numeric_maps(order):
    solver, q = NORMAL.geodesics(0.5), np.array([1, 2])
    forwards, backwards = (m("1/2", order).compile() for m in (NORMAL.exponential_map, NORMAL.normal_coordinates))
    steps = [0.1 * np.array([1, -0.7]), 0.05 * np.array([1, -0.7])]
    for errors in (
        [np.linalg.norm(forwards(*q, *v) - solver.exp(q, v)) for v in steps],
        [np.linalg.norm(backwards(*q + v, *q) - solver.log(q, q + v)) for v in steps],
    ):
        assert np.log2(errors[0] / errors[1]) == pytest.approx(order + 1, abs=0.2)


def test_tensors_in_new_coordinates():
    plane, polar = StatisticalManifold(sympy.eye(2), PLANE), (["r cos(w)", "r sin(w)"], {"r": P, "w": R})
    assert plane.tensor_in_coordinates(["-y", "x"], *polar, indices="^").expr.tolist() == [0, 1]
    assert str(plane.tensor_in_coordinates(["-y", "x"], *polar, indices="_").expr) == "[0, r**2]"
    assert (
        str(plane.tensor_in_coordinates([[0, -1], [1, 0]], *polar, indices="^_").expr.tolist()) == "[[0, -r], [1/r, 0]]"
    )
    assert str(NORMAL.tensor_in_coordinates(NORMAL.skewness(), ["u", "u"], {"u": P})[0, 0, 0]) == "14/u**3"


def test_the_lie_bracket_of_two_rotations():
    space = StatisticalManifold(sympy.eye(3), {**PLANE, "z": R})
    assert str(space.lie_bracket([0, "-z", "y"], ["z", 0, "-x"]).expr) == "[y, -x, 0]"


def test_symmetrization():
    flat = StatisticalManifold(sympy.eye(3), {**PLANE, "z": R})
    axial = np.array([[[sympy.LeviCivita(i, j, k) for k in range(3)] for j in range(3)] for i in range(3)])
    twisted = StatisticalManifold.from_connection(flat.metric(), {**PLANE, "z": R}, axial)
    assert not twisted.is_flat(1) and twisted.symmetrized().is_flat(1) and twisted.has_dual_symmetrizations()
    sheared = StatisticalManifold.from_connection(sympy.eye(2), PLANE, [[[0, 0], [2, 0]], [[0, 0], [0, 0]]])
    assert sheared.symmetrized().connection(1).expr.tolist() == [[[0, 0], [1, 0]], [[1, 0], [0, 0]]]
    assert not sheared.has_dual_symmetrizations()


def test_two_immersions_give_the_fisher_structure():  # (8.62), (8.63), with the values of the three-point simplex
    masses = ["a", "b", "1 - a - b"]
    found = StatisticalManifold.from_immersions(
        [f"log({p})" for p in masses], masses, {"a": "(0, 1)", "b": "(0, 1 - a)"}
    )
    assert found.metric().at(a="1/2", b="1/4").tolist() == [[6, 4], [4, 8]]
    assert list(found.christoffel(1).at(a="1/2", b="1/4")[:, 0, 0]) == [1, sympy.Rational(3, 2)]


def test_the_barrier_of_a_disc():
    disc = Barrier.of_region("4 - (x - 1)^2 - y^2", PLANE, ["1 + 2 sin(w)", "2 cos(w)"], TURN)
    expected = -integrate.quad(lambda w: 2 * np.log(8 - 4 * (0.5 * np.sin(w) - np.cos(w))), 0, 2 * np.pi)[0]
    assert disc.potential().is_closed_form and disc.potential().compile()(1.5, -1) == pytest.approx(expected)


def test_the_barrier_of_an_ellipse():
    def bend(w):
        return np.hypot(2 * np.sin(w), np.cos(w)) * (np.cos(w) / (2 - 0.3 * np.cos(w) - 0.4 * np.sin(w))) ** 2

    ellipse = Barrier.of_region("1 - x^2/4 - y^2", PLANE, ["2 cos(w)", "sin(w)"], TURN)
    assert float(ellipse.metric().at(x=0.3, y=0.2)[0, 0]) == pytest.approx(integrate.quad(bend, 0, 2 * np.pi)[0])


def test_models_from_a_group_action():
    logistic = Model.from_action("exp(-x)/(1 + exp(-x))^2", "(x - m)/s", {"x": R}, {"m": R, "s": P})
    assert logistic.metric().compile()(5, 2) == pytest.approx(np.diag([1 / 3, (np.pi**2 + 3) / 9]) / 4)
    mirrored = Model.from_action("exp(-x^2/2 - y^2/2)/(2 pi)", ["(y - m)/s", "(x - m)/s"], PLANE, {"m": R, "s": P})
    assert mirrored.metric().compile()(5, 1) == pytest.approx(np.diag([2, 4]))


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: NORMAL.euclidean_coordinates(), DerivationError, "curvature"),
        (lambda: NORMAL.normal_coordinates(order=0), InputError, "whole number"),
        (
            lambda: NORMAL.tensor_in_coordinates(NORMAL.christoffel(), ["m", "s"], {"m": R, "s": P}),
            InputError,
            "not a tensor",
        ),
        (
            lambda: NORMAL.tensor_in_coordinates(NORMAL.inverse_metric(), ["u", "u"], {"u": P}),
            InputError,
            "upper index",
        ),
        (lambda: StatisticalManifold.from_immersions(["x", "y"], ["x + y", "y"], PLANE), InputError, "not symmetric"),
        (lambda: Barrier.of_region("1 - x^2 - y^2", PLANE, ["2 cos(w)", "sin(w)"], TURN), InputError, "not 0"),
        (lambda: Barrier.of_region("x^2 + y^2 - 1", PLANE, ["cos(w)", "sin(w)"], TURN), InputError, "concave"),
        (lambda: Model.from_action("exp(-x)", "x - m", {"x": P}, {"m": R}), InputError, "not normalised"),
        (lambda: Model.from_action("exp(-x)", "m", {"x": P}, {"m": R}), InputError, "one-to-one"),
    ],
)
def test_refusals(call, error, cause):
    with pytest.raises(error, match=cause):
        call()


def test_the_beta_divergence_is_canonical():
    beta = "(x_p^b - b x_p x_q^(b - 1) + (b - 1) x_q^b)/(b (b - 1))"
    manifold = StatisticalManifold.from_divergence(beta, {"x": "(0, oo)"}, constants={"b": "(0, oo)"})
    values = manifold.canonical_divergence().compile()(2, 3, [3, 1])
    assert list(values) == pytest.approx([4 / 3, 2 * np.log(2 / 3) + 1])


def test_a_potential_that_is_an_integral_of_an_integral():
    manifold = StatisticalManifold.from_connection([["exp(x^2)/(1 + x^2)"]], {"x": "R"}, [[[0]]])
    expected = integrate.quad(lambda s: (1 - s) * np.exp(s**2) / (1 + s**2), 0, 1)[0]
    assert manifold.affine_coordinates().psi.at(x=1.0) == pytest.approx(expected)


def test_a_given_formula_brings_its_conditions():
    gamma = families.Gamma()
    mean = gamma.expect("1/x")
    given = StatisticalManifold([[mean, 0], [0, 1]], {"a": "(0, oo)", "b": "(0, oo)"})
    for manifold in (gamma.conformal(mean), given):
        with pytest.raises(InputError, match="a > 1"):
            manifold.metric().at(a=0.5, b=1)

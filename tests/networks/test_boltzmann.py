"""Boltzmann machines against the known answers, plain enumeration and a direct minimisation."""

import itertools
import pickle

import numpy as np
import pytest
import sympy
from scipy.optimize import minimize
from scipy.special import rel_entr, softmax

from symgeom import DerivationError, InputError, inference
from symgeom.inference import JointTable
from symgeom.networks import BoltzmannMachine

KNOWN = {"w_12": "log(3)", "h_1": "log(2)", "h_2": 0}


def law(machine, point):
    """Of the visible units, by (8.24) and (8.25)."""
    size = machine.visible + machine.hidden
    x, w = np.array(list(itertools.product((0, 1), repeat=size))), np.zeros((size, size))
    for (i, j), weight in zip(machine.links, point, strict=False):
        w[i - 1, j - 1] = w[j - 1, i - 1] = weight
    return softmax(np.einsum("si,ij,sj->s", x, w, x) / 2 - x @ point[-size:]).reshape(2**machine.visible, -1).sum(1)


def random(size, seed=0):
    return np.random.default_rng(seed).normal(size=size)


def test_the_known_answers():
    machine = BoltzmannMachine(2)
    stationary = sympy.Matrix([list(machine.stationary_law().at(**KNOWN))])
    assert stationary == sympy.Matrix([[2, 2, 1, 3]]) / 8
    assert stationary * machine.transition_matrix().at(**KNOWN) == stationary
    assert list(machine.firing_probabilities().at(**KNOWN, x_1=0, x_2=1)) == [sympy.Rational(3, 5), sympy.S.Half]
    assert machine.energy().at(**KNOWN, x_1=1, x_2=1) == sympy.log(2) - sympy.log(3)
    assert machine.metric().at(**KNOWN) == sympy.Matrix([[15, -12, -9], [-12, 16, 4], [-9, 4, 15]]) / 64
    assert machine.is_flat(1) and machine.exponential_family().is_full
    assert list(machine.projection(["1/4", "1/4", "1/8", "3/8"])) == [sympy.log(3), sympy.log(2), 0]


def test_the_chain_of_a_larger_machine_has_the_stationary_law():
    machine, point = BoltzmannMachine(2, 1), random(6)
    chain, whole = machine.transition_matrix().compile()(*point), law(machine.complete(), point)
    np.testing.assert_allclose([chain.sum(1), whole @ chain], [np.ones(8), whole])
    np.testing.assert_allclose(machine.stationary_law().compile()(*point), law(machine, point))


@pytest.mark.parametrize("machine", [BoltzmannMachine(4), BoltzmannMachine.restricted(2, 1)])
def test_the_geometry_against_differences(machine):
    point, other = random(machine.dimension), random(machine.dimension, 1)
    p, steps = law(machine, point), 1e-5 * np.eye(machine.dimension)
    scores = np.array([np.log(law(machine, point + h) / law(machine, point - h)) / 2e-5 for h in steps])
    np.testing.assert_allclose(machine.metric().compile()(*point), (scores * p) @ scores.T, atol=1e-9)
    assert machine.kl().compile()(*point, *other) == pytest.approx(rel_entr(p, law(machine, other)).sum())
    entry = machine.skewness().quantity.components[0, 1, 2].subs(zip(machine.coordinates, point, strict=True))
    assert float(entry) == pytest.approx(p @ scores[:3].prod(0), abs=1e-9)


def test_the_projection_keeps_the_moments_of_the_target():
    machine, q = BoltzmannMachine(5), softmax(random(32))
    x = np.array(list(itertools.product((0, 1), repeat=5)))
    p = law(machine, np.array(machine.projection(q).expr, float))
    np.testing.assert_allclose((x.T * p) @ x, (x.T * q) @ x, rtol=1e-10)


@pytest.mark.parametrize(("links", "closed"), [([(1, 2), (3, 2)], True), ([], True), (None, False)])
def test_the_projection_of_a_symbolic_target(links, closed):
    machine = BoltzmannMachine(3, links=links)
    target = ["t/2", "t/6", "t/3", *(f"{n} (1 - t)/15" for n in range(1, 6))]
    projection, q = machine.projection(target), JointTable(target).probabilities().compile()(0.3)
    assert projection.is_closed_form == closed
    np.testing.assert_allclose(projection.compile()(0.3), np.array(machine.projection(q).expr, float), atol=1e-9)


def test_em_against_a_direct_minimisation():
    machine = BoltzmannMachine.restricted(4, 1)
    truth = np.array([4, 3, 4, 3, 2, 1.5, 2, 1, 7.5])
    q = 0.9 * law(machine, truth) + 0.1 * softmax(random(16))
    direct = minimize(lambda point: rel_entr(q, law(machine, point)).sum(), truth, tol=1e-9)
    run = machine.em(q, truth)
    assert run.converged and (np.diff(run.divergences) < 1e-14).all()
    assert run.divergence == pytest.approx(direct.fun, abs=1e-9)
    np.testing.assert_allclose(law(machine, run.path[-1]), law(machine, direct.x), atol=1e-5)
    assert rel_entr(q, law(machine, np.array(machine.projection(q).expr, float))).sum() < direct.fun + 1e-9
    # One step takes the means of the complete machine to the clamped ones.
    free = machine.potential().dual_coordinates().compile()(*run.path[1])
    np.testing.assert_allclose(machine.clamped_means(q).compile()(*run.path[0]), free)


def test_clamped_inputs():
    machine, point = BoltzmannMachine(2, 1), random(6)
    given, p = pickle.loads(pickle.dumps(machine)).given(1), law(machine, point)
    values = dict(zip(machine.coordinates, point, strict=True)) | dict(zip(machine.units, (1, 1), strict=False))
    assert "h_1" not in map(str, given.coordinates)
    assert float(given.density.subs(values)) == pytest.approx(p[3] / (p[2] + p[3]))
    pair = BoltzmannMachine(2).given(1).with_design([0, 1]).metric().at(w_12="log(3)", h_2=0)
    assert pair == sympy.Matrix([[3, -3], [-3, 7]]) / 16


def test_a_fit_is_the_projection_of_the_data():
    machine = BoltzmannMachine(3)
    states = np.random.default_rng(0).choice(8, 500, p=law(machine, random(6)))
    found = inference.fit(machine, (states[:, None] >> [2, 1, 0]) & 1)
    np.testing.assert_allclose(found.estimates, np.array(machine.projection(np.bincount(states) / 500).expr, float))


@pytest.mark.parametrize(
    ("machine", "target"),
    [(BoltzmannMachine(2), [0.5, 0, 0, 0.5]), (BoltzmannMachine.restricted(2, 1), {(0, 0): 0.5, (1, 1): 0.5})],
)
def test_a_target_on_the_boundary_has_no_projection(machine, target):
    with pytest.raises(DerivationError, match="no machine is nearest"):
        machine.projection(target)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: BoltzmannMachine(0), "at least one visible"),
        (lambda: BoltzmannMachine(30), "at most 10"),
        (lambda: BoltzmannMachine(2, links=[(1, 1)]), "pairs of different units"),
        (lambda: BoltzmannMachine(2).projection([0.5, 0.5]), "needs 4 probabilities"),
        (lambda: BoltzmannMachine(2).projection([1, 1, 1, 1]), "add up to 4"),
        (lambda: BoltzmannMachine(1, 1).em(["t", "1 - t"]), "needs numbers"),
        (lambda: BoltzmannMachine(1, 1).em([0.5, 0.5], [1, 2]), "each of w_12, h_1, h_2"),
        (lambda: BoltzmannMachine(2).given(1, 2), "not all"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_positive_target_has_a_projection_however_small_its_probabilities():
    weight, *_ = BoltzmannMachine(2).projection([1e-12, 0.25, 0.25, 0.5 - 1e-12])
    assert float(weight) == pytest.approx(np.log(1e-12 * 0.5 / 0.25**2))


def test_the_potentials_metric_is_the_covariance_of_the_statistics():
    machine, point = BoltzmannMachine(2, 1), random(6)
    states = np.array(list(itertools.product((0, 1), repeat=3)))
    statistics = np.c_[np.transpose([states[:, i - 1] * states[:, j - 1] for i, j in machine.links]), -states]
    covariance = np.cov(statistics.T, aweights=softmax(statistics @ point), bias=True)
    potential = pickle.loads(pickle.dumps(machine.potential()))
    np.testing.assert_allclose(potential.metric().compile()(*point), covariance, atol=1e-14)

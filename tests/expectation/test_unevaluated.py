"""Normalisers and expectations that stay integrals."""

import mpmath
import numpy as np
import pytest
import sympy

from symgeom import Model, families


@pytest.fixture(autouse=True)
def without_sympys_search(monkeypatch):
    monkeypatch.setattr("symgeom.expectation.fallback.BUDGET", 0)


def test_the_entropy_of_a_far_tail():
    def entropy(mu):
        mass = mpmath.quad(lambda x: 1 / (1 + (x - mu) ** 2), [0, 1])
        return mpmath.quad(lambda x: mpmath.log(mass * (1 + (x - mu) ** 2)) / (mass * (1 + (x - mu) ** 2)), [0, 1])

    formula = families.Cauchy().truncated(0, 1).entropy()
    with mpmath.workdps(40):
        expected = {mu: float(entropy(mu)) for mu in (-3, -100, -10_000)}
    for mu, value in expected.items():
        assert float(formula.at(mu=mu, s=1)) == pytest.approx(value, rel=1e-11, abs=0)
    near, far = formula.compile()([-3, -10_000], 1)
    assert near == pytest.approx(expected[-3], rel=1e-10) and np.isnan(far)


def test_location_and_scale_leave_a_normaliser():
    model = Model.from_unnormalized("exp(-((x - m)/s)^2 - ((x - m)/s)^6)", {"x": "R"}, {"m": "R", "s": "R+"})
    metric, entropy = model.metric(), model.entropy()
    assert not any(node.free_symbols for node in metric.expr.atoms(sympy.Integral))
    assert not entropy.expr.has(sympy.Abs)

    def mean(f):
        return mpmath.quad(lambda x: f(x) * mpmath.exp(-(((x - 1) / 3) ** 2) - ((x - 1) / 3) ** 6), [-9, -2, 1, 4, 11])

    slope = mean(lambda x: (2 * (x - 1) / 9 + 6 * (x - 1) ** 5 / 3**6) ** 2) / mean(lambda x: 1)
    height = mean(lambda x: ((x - 1) / 3) ** 2 + ((x - 1) / 3) ** 6) / mean(lambda x: 1)
    assert metric.at(m=1, s=3)[0, 0] == pytest.approx(slope)
    assert entropy.at(m=1, s=3) == pytest.approx(height + mpmath.log(mean(lambda x: 1)))

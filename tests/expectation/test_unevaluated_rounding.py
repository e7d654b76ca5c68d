"""An integrand that holds a normaliser which floats cannot compute."""

import mpmath
import numpy as np
import pytest

from symgeom import families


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

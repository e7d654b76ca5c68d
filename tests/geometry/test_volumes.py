import numpy as np
import pytest
import sympy
from sympy import Rational

import symgeom as sg

ALPHA = sympy.Symbol("alpha")


def test_published_priors():
    bernoulli, normal = sg.families.Bernoulli(), sg.families.Normal()
    curved = normal.submanifold(["u", "u"], {"u": "(0, oo)"})
    (p,), (_, sigma), (u,) = bernoulli.coordinates, normal.coordinates, curved.coordinates
    assert sympy.expand(bernoulli.tchebychev_vector()[0]) == 1 - 2 * p
    assert list(normal.tchebychev_form()) == [0, 6 / sigma]
    assert curved.tchebychev_vector()[0] == 14 * u / 9
    for model, expected in [
        (bernoulli, (p * (1 - p)) ** (-(1 + ALPHA) / 2)),
        (normal, sigma ** (-2 - 3 * ALPHA)),
        (curved, u ** (-1 - 7 * ALPHA / 3)),
    ]:
        ratio = (model.parallel_prior(ALPHA).expr / expected).subs(ALPHA, Rational(2, 7))
        first, second = (float(ratio.subs(dict.fromkeys(model.coordinates, x))) for x in (0.2, 0.7))
        assert first == pytest.approx(second, rel=1e-12)


@pytest.mark.parametrize("family", ["Gamma", "Beta", "Logistic", "VonMises", "InverseGaussian"])
def test_a_prior_is_parallel(family):
    model = getattr(sg.families, family)()
    prior, point = model.parallel_prior(Rational(1, 3)), dict(zip(model.coordinates, (1.3, 0.7), strict=True))
    assert prior.is_closed_form
    gamma = np.array(model.christoffel(Rational(1, 3)).expr.subs(point).tolist(), dtype=float)
    values = [[float(prior.expr.subs({**point, x: point[x] + h})) for h in (1e-6, -1e-6)] for x in point]
    np.testing.assert_allclose(np.log(values) @ [5e5, -5e5], np.einsum("kik->i", gamma), rtol=1e-6, atol=1e-8)


def test_a_prior_that_does_not_exist():
    skewness = np.zeros((2, 2, 2), dtype=object)
    skewness[0, 0, 0] = "y"
    manifold = sg.StatisticalManifold(sympy.eye(2), ["x", "y"], skewness)
    assert manifold.is_equiaffine(0)
    assert not manifold.is_equiaffine()
    assert manifold.parallel_prior(0).expr == 1
    with pytest.raises(sg.DerivationError, match="only α = 0"):
        manifold.parallel_prior(1)

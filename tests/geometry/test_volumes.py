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


def test_arma_has_no_parallel_prior_but_jeffreys():
    """The averages of products of ∂ log S = 2 Σ x^(k-1) cos kω are geometric series, in x = a and x = -b."""
    a, b = sympy.symbols("a b")
    roots = [a, -b]
    metric = [[2 / (1 - x * y) for y in roots] for x in roots]

    def term(x, y, z):
        return 4 * x / (1 - x * y) / (1 - x * z)

    skewness = [[[term(x, y, z) + term(y, z, x) + term(z, x, y) for z in roots] for y in roots] for x in roots]
    arma = sg.StatisticalManifold(metric, {a: "(0, 1)", b: "(0, 1)"}, skewness)
    form = arma.tchebychev_form()
    assert list(form.at(a="1/2", b="1/3")) == [Rational(20, 7), Rational(-15, 28)]
    assert sympy.cancel(form[1].diff(a) - form[0].diff(b) - 8 / (1 + a * b) ** 2) == 0
    assert arma.is_equiaffine(0)
    assert not arma.is_equiaffine()
    assert arma.parallel_prior(0).expr == arma.volume_element().expr
    with pytest.raises(sg.DerivationError, match="only α = 0"):
        arma.parallel_prior(1)

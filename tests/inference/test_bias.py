"""Published biases are from Mazucheli, Menezes and Nadarajah, The R Journal 9(2), 2017."""

import numpy as np
import pytest
import sympy
from scipy import optimize, stats

import symgeom as sg
from symgeom import families, inference
from tests.inference.examples import normal_around, same, signal

POSITIVE = "(0, oo)"
PUBLISHED = {
    "normal": ("exp(-(x - m)^2/(2 t^2))/(sqrt(2 pi) t)", "(-oo, oo)", {"m": "(-oo, oo)"}, "-3 t/4"),
    "Rayleigh": ("(x/t^2) exp(-x^2/(2 t^2))", POSITIVE, {}, "-t/8"),
    "half-normal": ("(sqrt(2/pi)/t) exp(-x^2/(2 t^2))", POSITIVE, {}, "-t/4"),
    "Levy": ("sqrt(t/(2 pi)) x^(-3/2) exp(-t/(2 x))", POSITIVE, {}, "2 t"),
    "inverse Gaussian": ("sqrt(t/(2 pi x^3)) exp(-t (x - m)^2/(2 m^2 x))", POSITIVE, {"m": POSITIVE}, "3 t"),
    "Weibull": ("(t/s) (x/s)^(t-1) exp(-(x/s)^t)", POSITIVE, {"s": POSITIVE}, "1.379530692 t"),
    "Lindley": ("(t^2/(1 + t)) (1 + x) exp(-t x)", POSITIVE, {}, "t (t+1) (t^3 + 6t^2 + 6t + 2)/(t^2 + 4t + 2)^2"),
    "gamma": (
        "b^t x^(t-1) exp(-b x)/gamma(t)",
        POSITIVE,
        {"b": POSITIVE},
        "(t (trigamma(t) - t polygamma(2, t)) - 2)/(2 (t trigamma(t) - 1)^2)",
    ),
}


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_bias(name):
    density, support, others, published = PUBLISHED[name]
    bias = inference.mle_bias(sg.Model(density, {"x": support}, {"t": POSITIVE} | others))
    expected = sg.algebra.scope.Scope({"t": ["t"]}).expression(published)
    for t in (0.3, 1.7, 12.0):
        assert float(bias.at(t=t, **dict.fromkeys(others, 1.3))[0]) == pytest.approx(float(expected.subs("t", t)), 1e-9)


def test_curved_family():
    assert same(inference.mle_bias(signal()), ["-2 u/9"])
    assert same(inference.bias_corrected(signal()), ["u + 2 u/(9 N)"])


def test_laplace_scale_loses_half_an_observation():
    """Its MLE is the mean distance to the median, whose bias is -b/(2N)."""
    model = sg.Model("exp(-abs(x - m)/b)/(2 b)", ["x"], {"m": "(-oo, oo)", "b": POSITIVE})
    assert same(inference.mle_bias(model), [0, "-b/2"])


def test_firth_adds_half_a_success_and_half_a_failure():
    model = sg.Model("exp(t x)/(1 + exp(t))", {"x": "{0, 1}"}, ["t"])
    score, data = inference.firth_score(model).compile(), np.array([1, 1, 1, 0, 1, 1, 1])
    root = optimize.brentq(lambda t: score(t=t, x=data, N=7).sum(), -9, 9)
    assert 1 / (1 + np.exp(-root)) == pytest.approx(6.5 / 8)


def test_firth_removes_the_exact_bias_of_an_exponential_rate():
    """The root is (N - 1)/Σx, which has no bias at all."""
    model = sg.Model("r exp(-r x)", {"x": POSITIVE}, {"r": POSITIVE})
    assert same(inference.firth_adjustment(model), ["-1/r"])
    assert stats.gamma(5, scale=1 / 3).expect(lambda total: 4 / total) == pytest.approx(3)


def test_a_parameter_named_like_the_sample_size():
    model = sg.Model("N exp(-N x)", {"x": POSITIVE}, {"N": POSITIVE})
    assert inference.bias_corrected(model).at(N=2, N_=10)[0] == sympy.Rational(9, 5)


def test_what_has_no_bias_formula_is_refused():
    with pytest.raises(sg.NotRegularError, match="moves with"):
        inference.mle_bias(sg.Model("1/t", {"x": "(0, t)"}, {"t": POSITIVE}))
    with pytest.raises(sg.InputError, match="expected a model"):
        inference.mle_bias(families.Normal)


def test_grouped_data_take_no_repeated_derivatives():
    edges = np.array([-np.inf, -1, 0, 1, 2, np.inf])
    information = (np.diff(stats.norm.pdf(edges)) ** 2 / np.diff(stats.norm.cdf(edges))).sum()
    assert float(families.Normal().grouped([-1, 0, 1, 2]).metric()[0, 0].subs({"mu": 0, "sigma": 1})) == pytest.approx(
        information
    )


def test_no_expansion_is_given_on_a_closed_end():
    """There the MLE is max(0, mean), whose bias is 1/√(2πN)."""
    model = normal_around("u", domain="[0, oo)")
    folded = inference.Estimator.from_formula(model, "|m|", {"m": "x0"})
    for result, inside in ((inference.mle_bias(model), 0), (folded.variance(), 1)):
        assert result.compile()([0, 1]).ravel() == pytest.approx([np.nan, inside], nan_ok=True)

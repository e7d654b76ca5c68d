"""Data on a limit, far from 0 or on a circle, against SciPy."""

import numpy as np
import pytest
from scipy import integrate, special, stats

import symgeom as sg
from symgeom import families, inference


def test_a_posterior_sees_censoring_at_a_decimal_limit():
    def weight(k):
        return np.exp(-k) * stats.weibull_min.pdf([0.2, 0.5], k).prod() * stats.weibull_min.sf(0.7, k) ** 3

    mass, first = (integrate.quad(lambda k, n=n: k**n * weight(k), 0, 40)[0] for n in (0, 1))
    model = families.Weibull().fixed(s=1).censored(upper=0.7)
    found = inference.posterior(model, "exp(-k)", [0.2, 0.5, 0.7, 0.7, 0.7])
    assert found.expect("k").at() == pytest.approx(first / mass)


def test_a_fit_sees_censoring_in_single_precision():
    found = inference.fit(families.Exponential().censored(upper=0.7), np.float32([0.2, 0.5, 0.7, 0.7]))
    assert found["lambda"] == pytest.approx(2 / 2.1)  # failures over exposure


@pytest.mark.parametrize(("shift", "copies"), [(744, 1), (1000, 1), (-1000, 1), (1000, 80)])
def test_a_statistic_beyond_the_range_of_doubles(shift, copies):
    found = inference.posterior(families.Gumbel().fixed(s=1), 1, [shift, shift + 1] * copies)
    expected = special.digamma(2 * copies) - np.log(copies * (1 + np.exp(-1)))  # exp(mu) has a gamma law
    assert found.expect("mu").at() - shift == pytest.approx(expected)


def test_a_posterior_probability_from_large_counts():
    found = inference.posterior(families.Poisson(), 1, [10**6, 10**6 + 5]).probability("lambda > 1000000")
    assert found.at() == pytest.approx(stats.gamma.sf(1e6, 2000006, scale=0.5))


@pytest.mark.parametrize(
    ("density", "support", "data", "null"),
    [
        ("exp(4 cos(x - a))/(2 pi besseli(0, 4))", "(0, 2 pi)", [6.1, 0.1, 6.2, 6.0, 0.2], 0),
        ("exp(4 cos(2 (x - a)))/(pi besseli(0, 4))", "(0, pi)", [3.1, 0.1, 3.0, 0.2], 3.1),
        ("(exp(-(x - a)^2/2) + exp(-(x + a)^2/2))/sqrt(8 pi)", "R", [3.1, -2.5, 2.8, -3.3], 3),
        ("(exp(-(x - a)^2/2) + exp(-(x + a)^2/2))/sqrt(8 pi)", "R", [3.1, -2.5, 2.8, -3.3], -3),
    ],
)
def test_the_wald_test_takes_the_estimate_beside_the_hypothesis(density, support, data, null):
    tests = inference.hypothesis_tests(sg.Model(density, {"x": support}, {"a": "R"}), data, {"a": null})
    assert tests.wald.statistic == pytest.approx(tests.likelihood_ratio.statistic, rel=0.2)
    assert tests.degrees_of_freedom == 1


def test_the_mean_direction_is_the_maximum_likelihood_estimate():
    estimator = inference.mle(families.VonMises())
    data = np.array([0.3, 0.9, -0.2, 0.5])
    means = inference.observed_point(families.VonMises(), data)
    assert estimator.compile()(*means)[0] == pytest.approx(stats.circmean(data, np.pi, -np.pi))


def test_an_observation_just_below_a_limit_is_not_censored():
    found = inference.fit(families.Exponential().censored(upper=31536001), [31536000, 5000000, 1000000])
    assert found["lambda"] == pytest.approx(3 / 37536000)


@pytest.mark.parametrize(
    ("family", "prior", "data", "constants"),
    [
        (families.LogNormal, "1/sigma", [2] * 4, {}),
        (families.LogNormal, "1/sigma", [0.3] * 400, {}),
        (families.Pareto, 1, [0.3] * 3, {"m": 0.3}),
    ],
)
def test_equal_observations_leave_a_posterior_improper(family, prior, data, constants):
    with pytest.raises(sg.DivergenceError, match="improper"):
        inference.posterior(family(), prior, data, **constants)


def test_the_wald_test_of_an_angle_across_the_end_of_its_domain():
    model = sg.Model("exp(4 cos(x - a))/(2 pi besseli(0, 4))", {"x": "(0, 2 pi)"}, {"a": "[0, 2 pi)"})
    tests = inference.hypothesis_tests(model, [6.1, 0.1, 6.2, 6.0, 0.2], {"a": 0.05})
    assert tests.wald.statistic == pytest.approx(tests.likelihood_ratio.statistic, rel=0.2)


def test_the_wald_test_is_as_symmetric_as_a_mixture_with_kinks():
    model = sg.Model("(exp(-abs(x - a)) + exp(-abs(x + a)))/4", {"x": "R"}, {"a": "R"})
    left, right = (inference.hypothesis_tests(model, [3.1, -2.5, 2.8, -3.3, 3.2], {"a": a}).wald for a in (-3, 3))
    assert left.statistic == pytest.approx(right.statistic)


def test_limits_in_large_units():
    entropy = families.Normal().truncated(lower=1000, upper=1200).entropy().compile()
    assert entropy(1080, 50) == pytest.approx(stats.truncnorm(-1.6, 2.4, 1080, 50).entropy())
    found = inference.fit(families.Exponential().censored(upper=150000), [150000, 20000, 70000])
    assert found.covariance[0, 0] == pytest.approx(120000**-2 / (3 * -np.expm1(-1.25)), rel=1e-6, abs=0)

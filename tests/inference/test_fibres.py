"""Conditional densities, and the information fibre of Amari and Nagaoka's section 4.8.2."""

import numpy as np
import pytest
from scipy import special, stats

import symgeom as sg
from symgeom import families, inference
from tests.inference.examples import same, signal

P = "(0, oo)"


def test_two_counts_are_binomial_given_their_sum():
    given = inference.conditional_density(families.Poisson().copies(2), "x_1 + x_2")
    assert float(given.at(x_1=2, x_2=5, **{"lambda": 3})) == pytest.approx(stats.binom(7, 0.5).pmf(2))


def test_pairs_with_means_of_their_own_give_the_estimating_function_of_neyman_and_scott():
    pairs = sg.Model("exp(-((x - z)^2 + (y - z)^2)/(2 v))/(2 pi v)", ["x", "y"], {"v": P, "z": "R"})
    assert same(inference.information_score(pairs, "v"), ["((x - y)^2/2 - v)/(2 v^2)"])
    assert inference.information_score(families.Normal(), "sigma")[0] == 0


def test_a_statistic_that_moves_with_the_parameter():
    """Given x + u y = t, y is uniform on (0, t/u), and the score is 1/u - z y."""
    rates = sg.Model("u z^2 exp(-z (x + u y))", {"x": P, "y": P}, {"u": P, "z": P})
    assert same(inference.information_score(rates, "u"), ["z ((x + u y)/(2 u) - y)"])


def test_matched_binary_pairs_give_the_conditional_logistic_score():
    pairs = sg.Model("exp(z x + (z + u) y)/((1 + e^z)(1 + e^(z + u)))", {"x": "{0, 1}", "y": "{0, 1}"}, ["u", "z"])
    found = inference.information_score(pairs, "u").compile()(0.7, -0.4, [0, 0, 1, 1], [0, 1, 0, 1])[:, 0]
    assert found == pytest.approx([0, special.expit(-0.7), -special.expit(0.7), 0])


def test_the_score_of_a_mixture_has_mean_zero_whatever_the_nuisance():  # (4.107)
    density = "Piecewise((u, x < 1), (z^2, x < 2), (z, x < 3), ((1 - u - z - z^2)/2, True))"
    mixture = sg.Model(density, {"x": "(0, 5)"}, {"u": "(0, 1/4)", "z": "(0, 1/2)"})
    score = inference.information_score(mixture, "u").compile()(0.1, 0.3, [0.5, 1.5, 2.5, 4])[:, 0]
    means = [score @ [u, z**2, z, 1 - u - z - z**2] for u, z in ((0.1, 0.3), (0.1, 0.4), (0.2, 0.3))]
    assert means == pytest.approx([0, 0, 0.1 * (1 / 0.1 + 1 / 0.9)])  # only whether x < 1 tells of u


def test_a_fibre_of_another_kind_is_refused():
    with pytest.raises(sg.DerivationError, match="nuisance fibre is found only if"):
        inference.information_score(families.Cauchy(), "s")


def test_the_equations_of_an_estimator_vanish_on_its_estimating_submanifold():  # (4.22), (4.40)
    m, s = 1.2, 0.7
    u = (m + np.sqrt(m**2 + 8 * s**2)) / 4
    equations = inference.Estimator.from_divergence(signal(), 1).equations().compile()
    assert equations(u, m, m**2 + s**2)[0] == pytest.approx(0, abs=1e-12)
    assert abs(equations(2 * u, m, m**2 + s**2)[0]) > 0.1
    moment = inference.EstimatingFunction(signal(), "x^2 - 2 u^2").equations()
    assert moment.compile()(3, 1, 18)[0] == 0


def test_given_a_sufficient_statistic_no_parameter_is_left():
    given = inference.conditional_density(families.Bernoulli().copies(3), "x_1 + x_2 + x_3")
    assert "p" not in map(str, given.expr.free_symbols)
    assert given.compile()(0.3, [0, 1, 1, 1], [0, 0, 1, 1], [0, 0, 0, 1]) == pytest.approx([1, 1 / 3, 1 / 3, 1])
    drawn = inference.conditional_density(families.Binomial().fixed(n=2).copies(2), "x_1 + x_2")
    assert drawn.compile()(0.3, [0, 1, 2], [2, 1, 0]) == pytest.approx(stats.hypergeom(4, 2, 2).pmf([0, 1, 2]))


def test_errors_in_variables_and_an_independent_nuisance():
    line = sg.Model("exp(-((x - z)^2 + (y - t z)^2)/2)/(2 pi)", ["x", "y"], ["t", "z"])
    assert same(inference.information_score(line, "t"), ["z (y - t x)/(1 + t^2)"])
    apart = sg.Model("exp(-(x - t)^2/2 - z) z^y/(sqrt(2 pi) y!)", {"x": "R", "y": "{0..oo}"}, {"t": "R", "z": P})
    assert same(inference.information_score(apart, "t"), ["x - t"])

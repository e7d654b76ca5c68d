import numpy as np
import pytest
import sympy
from scipy import stats

import symgeom as sg
from symgeom import families, inference
from tests.inference.examples import normal_around, same, signal

# By quadrature of the power at level 0.05: t, P_1, J, and the deficiency over γ² of four tests.
KNOWN = [
    (1, 0.170075, 0.734564, 0.25564, 0.02607, 0.03338, 0.00867),
    (2, 0.516005, 0.489385, 0.36660, 0.00017, 0.39909, 0.22156),
    (3, 0.850839, 0.234668, 0.07371, 0.09423, 0.78399, 0.54000),
]


def test_known_power_and_deficiency():
    tests = ("Wald", "likelihood ratio", 1, "locally_most_powerful")
    formulas = [
        inference.first_order_power(),
        inference.most_powerful_k(),
        *(inference.deficiency(None, k) for k in tests),
    ]
    for t, *values in KNOWN:
        assert [float(formula.at(t=float(t))) for formula in formulas] == pytest.approx(values, abs=6e-6)
    assert inference.deficiency(signal(), "score").compile()(1.0, [0, 2, -2]) == pytest.approx(
        np.array([0, 1, 1]) * 0.39909 * 2 / 27, 1e-4
    )
    assert float(inference.first_order_power("a").at(t=0, a=0.01)) == pytest.approx(0.01)


def test_the_deficiency_of_a_statistic_is_that_of_its_k():
    for statistic, k in (("eta_2/u^3 - eta_1/u^2", 1), ("sqrt(eta_1^2 + 4 eta_2) - eta_1", 0)):
        found, expected = inference.statistic_deficiency(signal(), statistic), inference.deficiency(signal(), k)
        assert float(found.at(u=1.5, t=1.2)) == pytest.approx(float(expected.at(u=1.5, t=1.2)))


def test_a_bent_boundary_costs_what_its_noise_adds():
    """x + c y² has the variance 1/N + 2c²/N², as if 2c² observations were lost."""
    found = inference.statistic_deficiency(normal_around("u", "0"), "m + 3 w^2", {"m": "x0", "w": "x1"})
    assert float(found.at(u=0, t=2.0)) == pytest.approx(18 * 0.398466, 1e-5)
    with pytest.raises(sg.InputError, match="efficient test only"):
        inference.statistic_deficiency(signal(), "eta_1")
    with pytest.raises(sg.InputError, match="signed"):
        inference.statistic_deficiency(normal_around("u"), "(eta_1 - u)^2")


@pytest.mark.parametrize(("level", "least"), [(0.05, 0), (1e-9, 0), (0.9, -50)])
def test_minimax_k(level, least):
    t, z = np.linspace(0.01, 12, 1500), stats.norm.isf(level / 2)
    k = np.linspace(least, 1, 2001)[:, None]
    lack = t * (stats.norm.pdf(z - t) - stats.norm.pdf(z + t)) * (k - 1 + t / (2 * z * np.tanh(t * z))) ** 2
    assert inference.minimax_k(level) == pytest.approx(k[lack.max(1).argmin(), 0], abs=(1 - least) / 1000)


def test_statistics_of_a_table_are_those_of_pearson_and_wilks():
    model, counts, null = families.Categorical(2), np.array([20, 50, 30]), np.array([0.3, 0.4, 0.3])
    arguments = (*counts[1:] / 100, *null[1:], 100)
    kinds = {inference.score_statistic: 1, inference.likelihood_ratio_statistic: 0, inference.wald_statistic: -2}
    for statistic, power in kinds.items():
        expected = stats.power_divergence(counts, 100 * null, lambda_=power).statistic
        assert statistic(model).compile()(*arguments) == pytest.approx(expected)


def test_statistics_in_sample_means():
    model, x = families.Weibull(), stats.weibull_min(1.5).rvs(40, random_state=0)
    point = {"k_hat": 1.6, "s_hat": 1.1, "k_0": 1.0, "s_0": 0.9}

    def value(statistic):
        means = {str(m): sympy.lambdify("x", f.subs(point))(x).mean() for m, f in statistic.means.items()}
        return statistic.compile()(**point, **means, N=40)

    def total(k, s):
        return stats.weibull_min(k, scale=s).logpdf(x).sum()

    assert value(inference.likelihood_ratio_statistic(model)) == pytest.approx(2 * (total(1.6, 1.1) - total(1, 0.9)))
    score = np.array([total(1 + 1e-6, 0.9) - total(1 - 1e-6, 0.9), total(1, 0.9 + 1e-6) - total(1, 0.9 - 1e-6)]) / 2e-6
    expected = score @ np.linalg.solve(40 * model.metric().compile()(1.0, 0.9), score)
    assert value(inference.score_statistic(model)) == pytest.approx(expected, 1e-6)


def test_wald_statistic_with_a_nuisance_parameter():
    assert same(inference.wald_statistic(families.Gamma(), "a", "null"), "N (a_hat - a_0)^2 (trigamma(a_0) - 1/a_0)")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: inference.deficiency(families.Normal(), 0), "one parameter"),
        (lambda: inference.deficiency(None, "walt"), "one of wald"),
        (lambda: inference.first_order_power(5), "between 0 and 1"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(sg.InputError, match=message):
        call()


def test_tests_on_data():
    """Of a normal mean, each is a function of Student's t."""
    x = np.random.default_rng(4).normal(0.3, 2, 50)
    found, t2 = inference.hypothesis_tests(families.Normal(), x, {"mu": 1}), stats.ttest_1samp(x, 1).statistic ** 2 / 49
    assert [test.statistic for test in found[:3]] == pytest.approx([50 * t2, 50 * np.log1p(t2), 50 * t2 / (1 + t2)])
    assert found.score.p_value == pytest.approx(stats.chi2(1).sf(found.score.statistic))
    pearson = inference.hypothesis_tests(families.Binomial(), [3, 5, 9], {"p": 0.5}, n=10).score
    assert pearson == pytest.approx(tuple(stats.chisquare([17, 13])))
    with pytest.raises(sg.InputError, match="outside the domain"):
        inference.hypothesis_tests(families.Normal(), x, {"sigma": 0})
    assert inference.observed_point(signal(), x) == pytest.approx([x.mean(), (x**2).mean()])


def test_a_statistic_says_what_its_means_are():
    formula = inference.mle(signal())
    assert r"\hat{u} =" in formula.latex().replace("&", "") and "are the sample means of" in formula.latex()
    assert "eta_2 is the sample mean of x**2" in formula.source()


def test_a_hypothesis_on_the_edge_has_a_one_sided_p_value():
    x, model = np.array([0.5, 0.2, -0.3, 0.6, 0.7]), normal_around("u", domain="[0, oo)")
    found, tail = inference.hypothesis_tests(model, x, {"u": 0}), stats.norm.sf(x.sum() / np.sqrt(5))
    assert [test.p_value for test in found[:3]] == pytest.approx([tail, tail, 2 * tail])
    quadrant = normal_around("u", "v", parameters="u v", domain="[0, oo)")
    with pytest.raises(sg.NotRegularError, match="corner"):
        inference.hypothesis_tests(quadrant, np.c_[x, x], {"u": 0, "v": 0})


NORMAL = "exp(-(x - m)^2/(2 s^2))/(sqrt(2 pi) s)"


@pytest.mark.parametrize(("domain", "edge"), [("[0, oo)", 0), ("(-oo, -9] U [1/10, oo)", 0.1), ("[0, s]", 0)])
def test_an_estimate_on_the_hypothesis_is_no_evidence_against_it(domain, edge):
    model = sg.Model(NORMAL, ["x"], {"m": domain, "s": "(0, oo)"})
    assert inference.hypothesis_tests(model, [-1, -2, 0.5], {"m": edge})[:2] == ((0, 1), (0, 1))
    x = np.array([-1, 2, 1])
    tail = stats.chi2(1).sf(3 * np.log(np.mean((x - edge) ** 2) / x.var())) / 2
    assert inference.hypothesis_tests(model, x, {"m": edge}).likelihood_ratio.p_value == pytest.approx(tail)


def test_the_score_of_a_nuisance_parameter_on_its_edge_is_no_evidence():
    x, model = np.array([3, 4, 3.5]), sg.Model(NORMAL, ["x"], {"m": "R", "s": "[1, oo)"})
    assert inference.hypothesis_tests(model, x, {"m": 3.2}).score.statistic == pytest.approx(3 * 0.3**2)


def test_the_tip_of_a_condition_with_moduli_is_a_corner():
    model = sg.Model(NORMAL, ["x"], {"m": "R", "s": "(0, oo)"}, where="|m| + s <= 2")
    with pytest.raises(sg.NotRegularError, match="corner"):
        inference.hypothesis_tests(model, [0, 1], {"m": 0, "s": 2})

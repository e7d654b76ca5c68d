import pickle

import numpy as np
import pytest
import sympy
from scipy import optimize, stats

import symgeom as sg
from symgeom import families, inference
from symgeom.inference import EstimatingFunction, Estimator
from tests.inference.examples import normal_around, same, signal

MOMENTS = {"m": "x", "q": "x^2"}
# The estimator, N times its bias, (4.48), K and the information loss.
MLE = "(-m + sqrt(m^2 + 4q))/2", "-2u/9", "0", "20u^2/81", "2/(9u^2)"
REVERSE = "(m + sqrt(8q - 7m^2))/4", "-4u/9", "16u^2/81", "4u^2/9", "10/(9u^2)"
WAYS = {
    "MLE as a formula": (lambda: Estimator.from_formula(signal(), MLE[0], MOMENTS), MLE),
    "MLE by equations": (lambda: Estimator.from_equations(signal(), "u^2 + u m - q", MOMENTS), MLE),
    "MLE by the score": (lambda: EstimatingFunction(signal(), signal().score()), MLE),
    "MLE by divergence": (lambda: Estimator.from_divergence(signal(), -1), MLE),
    "reverse as a formula": (lambda: Estimator.from_formula(signal(), REVERSE[0], MOMENTS), REVERSE),
    "reverse by divergence": (lambda: Estimator.from_divergence(signal(), 1), REVERSE),
    "reverse by objective": (
        lambda: Estimator.from_objective(signal(), "(u^2 + (u - m)^2)/(2(q - m^2)) - log(u)", MOMENTS),
        REVERSE,
    ),
}


@pytest.mark.parametrize("way", WAYS)
def test_known_answers(way):
    make, (formula, bias, own, error, loss) = WAYS[way]
    estimator = make()
    assert estimator.is_consistent() and estimator.is_efficient()
    assert same(estimator.bias(), [bias])
    for term, known in zip(estimator.second_order_terms(), ("16u^2/81", "2u^2/81", own), strict=True):
        assert same(term, [[known]])
    assert same(estimator.second_order_mse(), [[error]]) and same(estimator.information_loss(), [[loss]])
    expected = Estimator.from_formula(signal(), formula, MOMENTS).formula().compile()(-0.3, 2.0)
    assert estimator.formula().compile()(-0.3, 2.0) == pytest.approx(expected)


def test_any_alpha_against_the_closed_divergence():
    """-log of the Bhattacharyya coefficient of two normal laws, typed by hand."""
    objective = "(u - m)^2/(4(u^2 + q - m^2)) + log(u^2 + q - m^2)/2 - log(u)/2"
    typed, derived = (
        Estimator.from_objective(signal(), objective, MOMENTS),
        Estimator.from_divergence(signal(), "alpha"),
    )
    for name in ("bias", "second_order_mse", "information_loss"):
        assert getattr(derived, name)().at(alpha=0, u=3) == getattr(typed, name)().at(u=3)


def test_the_sample_mean_is_not_efficient():
    mean = Estimator.from_formula(signal(), "eta_1")
    assert same(mean.variance(), [["u^2"]]) and not mean.is_efficient()
    assert same(pickle.loads(pickle.dumps(mean)).bias(), [0])
    with pytest.raises(sg.InputError, match="efficient estimator only"):
        mean.second_order_mse()


def test_one_parameter_of_two():
    """The sample deviation is σ χ/√N with N - 1 degrees of freedom."""
    deviation = Estimator.from_formula(families.Normal(), "sqrt(q - m^2)", MOMENTS, of="sigma")
    assert float(deviation.bias().at(sigma=1)[0]) == pytest.approx(1e4 * (stats.chi(9999).mean() / 100 - 1), 1e-3)
    assert same(deviation.second_order_mse(), [["5 sigma^2/4"]])


def test_the_score_of_a_general_model_gives_the_geometric_results():
    model = families.Gumbel()
    estimator = EstimatingFunction(model, model.score())
    assert same(estimator.bias(), inference.mle_bias(model).expr)
    assert same(estimator.second_order_mse(), inference.second_order_mse(model).expr)


def test_pairs_with_an_unknown_mean_each():
    pairs = sg.Model("exp(-((x1 - z)^2 + (x2 - z)^2)/(2 v))/(2 pi v)", "x1 x2", {"v": "(0, oo)", "z": "(-oo, oo)"})
    good, profile = (EstimatingFunction(pairs, f"(x1 - x2)^2/{n} - v", of="v") for n in (2, 4))
    assert good.is_valid() and same(good.variance(), [["2 v^2"]])
    assert not profile.is_valid()
    with pytest.raises(sg.InputError, match="needs a consistent estimator"):
        profile.variance()
    with pytest.raises(sg.InputError, match="unknown z"):
        EstimatingFunction(pairs, "(x1 - z)^2 - v", of="v")


def test_sandwich_of_a_model_without_a_metric():
    """Model (4.88) of Amari and Nagaoka, with exponential noise."""
    model = sg.Model(
        "exp(-(x - m)/sqrt(v) - 1)/sqrt(v)", {"x": "(m - sqrt(v), oo)"}, {"m": "(-oo, oo)", "v": "(0, oo)"}
    )
    moments = EstimatingFunction(model, ["x - m", "(x - m)^2 - v"])
    assert moments.variance().at(m=1, v=1) == sympy.Matrix([[1, 2], [2, 8]])
    assert same(moments.bias(), [0, "-v"])
    found = moments.formula()
    x = np.array([1.0, 2.0, 6.0])
    means = (sympy.lambdify("x", f)(x).mean() for f in found.means.values())
    assert found.compile()(*means) == pytest.approx([x.mean(), x.var()])


def test_a_function_with_a_jump():
    """The median has N times the variance 1/(2 p(median))²."""
    median = EstimatingFunction(
        families.Cauchy(), f"sign(x - {families.Cauchy().coordinates[0]})", families.Cauchy().coordinates[:1]
    )
    assert median.variance().compile()(0.0, 2.0)[0, 0] == pytest.approx(np.pi**2)
    with pytest.raises(sg.NotRegularError, match="smooth"):
        median.bias()


def test_equations_that_determine_nothing():
    flat = EstimatingFunction(normal_around("u"), "(x0 - u)^2 - 1")
    assert "do not determine" in repr(flat.is_valid())


def test_mle_in_closed_form():
    circle = normal_around("cos(u)", "sin(u)").submanifold(["u"], {"u": "(-pi, pi)"})
    assert inference.mle(circle).compile()(-2.0, 1.0)[0] == pytest.approx(np.arctan2(1, -2))
    x = stats.gamma(2.5).rvs(50, random_state=1)
    a, _, scale = stats.gamma.fit(x, floc=0)
    assert inference.mle(families.Gamma()).compile()(np.log(x).mean(), x.mean()) == pytest.approx([a, 1 / scale])


def test_mle_of_genetic_linkage():
    """The four classes of Fisher's example."""
    table, counts = ["(2 + t)/4", "(1 - t)/4", "(1 - t)/4", "t/4"], np.array([1997, 906, 904, 32])
    found = inference.mle(sg.Model.from_table(table, {"t": "(0, 1)"}))
    means = [sum(f.subs("x", n) * count for n, count in enumerate(counts)) / counts.sum() for f in found.means.values()]
    best = optimize.brentq(lambda t: counts @ [1 / (2 + t), -1 / (1 - t), -1 / (1 - t), 1 / t], 1e-9, 0.9)
    assert found.compile()(*map(float, means))[0] == pytest.approx(best)


@pytest.mark.parametrize("model", [families.Weibull, lambda: normal_around("u", "u^3")])
def test_mle_without_closed_form_points_to_fit(model):
    with pytest.raises(sg.DerivationError, match="`fit`"):
        inference.mle(model())


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Estimator.from_formula(signal(), "u + m", MOMENTS), "may not depend on the parameter u"),
        (lambda: Estimator.from_formula(families.Normal(), "eta_1"), "one formula for each"),
        (lambda: Estimator.from_formula(signal(), "m", {"m": "x - u"}), "may not depend on the parameters"),
        (lambda: Estimator.from_formula(signal(), "u", {"u": "x"}), "declared twice"),
        (lambda: EstimatingFunction(signal(), {"u": "x - u"}), "as a list"),
        (lambda: Estimator.from_formula(families.Cauchy(), "m"), "name the sample means"),
        (lambda: Estimator.from_formula(signal(), "2 eta_1").variance(), "consistent"),
        (lambda: Estimator.from_objective(signal(), "-(u - eta_1)^2").variance(), "no minimum"),
        (lambda: Estimator.from_objective(signal(), "(u - m)^2 ((u - 2m)^2 - m^2/2)", MOMENTS).bias(), "not least"),
        (lambda: Estimator.from_formula(normal_around("u"), "abs(eta_1)").variance(), "consistent"),
    ],
)
def test_bad_input(make, message):
    with pytest.raises(sg.InputError, match=message):
        make()


@pytest.mark.parametrize("formula", ["m + abs(q - m - m^2)", "Max(m, q - m^2)", "m + floor(q - m - m^2)"])
def test_a_kink_at_the_truth_has_no_normal_limit(formula):
    with pytest.raises(sg.NotRegularError, match="kink"):
        Estimator.from_formula(families.Poisson(), formula, MOMENTS).variance()


def test_the_root_of_a_square_has_a_kink():
    median = EstimatingFunction(normal_around("u"), "(x0 - u)/sqrt((x0 - u)^2)")
    assert median.variance()[0, 0] == sympy.pi / 2
    with pytest.raises(sg.NotRegularError, match="kink"):
        inference.efron_curvature_squared(sg.Model("exp(-sqrt((x - m)^2))/2", ["x"], ["m"]))


def test_least_divergence_from_a_table_loses_what_rao_found():
    """Rao (1961): the MLE's loss, plus Δ/4 for Hellinger's distance and Δ for Pearson's χ²."""
    model = sg.Model.from_table(["t^2", "2 t (1 - t)", "(1 - t)^2"], {"t": "(0, 1)"})
    p, score = np.array([1, 6, 9]) / 16, np.array([8, 8 / 3, -8 / 3])
    i, third, fourth = (p @ score**n for n in (2, 3, 4))
    loss, delta = Estimator.from_divergence(model, "alpha").information_loss(), score @ score / 2 - fourth / i
    expected = (delta + third**2 / (2 * i**2)) * np.array([0, 1 / 4, 1])
    assert loss.compile()(0.25, [-1, 0, -3]).ravel() == pytest.approx(expected)


def test_a_censored_value_keeps_its_own_score():
    """λ̂ is the number of events over the total time."""
    model = families.Exponential().censored(upper=2)
    equations = inference.likelihood_equations(model)
    means = [np.mean([float(f.subs("x", x)) for x in (1, 2, 0.5)]) for f in equations.means.values()]
    assert equations.compile()(1, *means) == pytest.approx([(2 - 3.5) / 3])
    typed = EstimatingFunction(model, "Piecewise((1, x < 2), (0, True))/lambda - x").influence_function()
    assert typed.compile()(1, 2) == pytest.approx([-2 / (1 - np.exp(-2))])
    inflated = sg.Model("w DiracDelta(x) + (1 - w) exp(-x)", {"x": "(0, oo)"}, {"w": "(0, 1)"})
    assert inflated.score().at(x=0, w="1/4")[0] == 4


@pytest.mark.parametrize(
    ("means", "domain", "near", "far"),
    [
        (("cos(u)", "sin(u)"), "(-pi/2, pi/2)", np.arctan(2), (-1, 2)),
        (("u", "sqrt(1 - u^2)"), "(-1, 1)", 5**-0.5, (1, -2)),
    ],
)
def test_the_mle_on_an_arc_holds_on_its_own_side(means, domain, near, far):
    """From the other side, the same formula gives the least likelihood, or no root at all."""
    found = inference.mle(normal_around(*means, domain=domain)).compile()
    assert found(1, 2)[0] == pytest.approx(near) and np.isnan(found(*far)[0])


def test_the_mle_of_an_angle_is_in_the_declared_turn():
    polar = normal_around("a", "b", parameters="a b").in_coordinates(
        ["r cos(u)", "r sin(u)"], {"u": "(0, 2 pi)", "r": "(0, oo)"}
    )
    found = inference.mle(polar)
    assert found.compile()(*inference.observed_point(polar, [[1, -1]])) == pytest.approx([7 * np.pi / 4, 2**0.5])


def test_exponential_families_with_a_point_mass():
    censored, x = families.Exponential().censored(upper=2), np.array([0.5, 2, 1.2, 0.3, 2])
    assert inference.mle(censored).compile()(*inference.observed_point(censored, x)) == pytest.approx([3 / x.sum()])
    further = inference.posterior(censored, 1, x).mixture()
    assert float(further.probability("x >= 2").at()) == pytest.approx(stats.lomax(4, scale=x.sum()).sf(2))
    density = "w DiracDelta(x) + (1 - w) exp(-(log(x) - m)^2/2)/(x sqrt(2 pi))"
    hurdle, x = sg.Model(density, {"x": "(0, oo)"}, {"w": "(0, 1)", "m": "(-oo, oo)"}), [0, 2, 8, 0, 0]
    assert inference.mle(hurdle).compile()(*inference.observed_point(hurdle, x)) == pytest.approx([0.6, np.log(4)])
    assert same(families.Normal().censored(lower=0).probability("x = 0"), "erfc(mu/(sqrt(2) sigma))/2")


def test_sample_means_are_finite_at_a_point_mass():
    model = sg.Model("DiracDelta(x)/2 + k x^(k - 1) exp(-x^k)/2", {"x": "(0, oo)"}, {"k": "(0, oo)"})
    equations = inference.likelihood_equations(model)
    means = [np.mean([float(f.subs("x", x).subs("k", 1)) for x in (0, 2)]) for f in equations.means.values()]
    assert equations.compile()(1, *means) == pytest.approx([(1 - np.log(2)) / 2])


@pytest.mark.parametrize(
    ("typed", "f"),
    [("tanh(x0 - u)", np.tanh), ("atan(1/(x0 - u))", lambda z: np.arctan(1 / z))],
    ids=["smooth", "jump"],
)
def test_a_sandwich_without_closed_form(typed, f, monkeypatch):
    monkeypatch.setattr("symgeom.expectation.fallback.BUDGET", 0)
    square, slope = (stats.norm.expect(g, lb=0) for g in (lambda z: f(z) ** 2, lambda z: z * f(z)))
    found = EstimatingFunction(normal_around("u"), typed).variance()
    assert found.compile()(0.3)[0, 0] == pytest.approx(square / slope**2 / 2)


def test_a_tuning_constant():
    """Huber's function has an efficiency of 95% at c = 1.345."""
    huber = EstimatingFunction(normal_around("u"), "Max(-c, Min(c, x0 - u))", constants={"c": "(0, oo)"})
    assert 1 / float(huber.variance().at(u=0, c=1.345)[0, 0]) == pytest.approx(0.95, abs=1e-4)


def test_a_mean_that_diverges_is_not_consistent():
    pareto = sg.Model("a x^(-a - 1)", {"x": "(1, oo)"}, {"a": "(0, oo)"})
    decision = Estimator.from_formula(pareto, "m/(m - 1)", {"m": "x"}).is_consistent()
    assert decision.status == "undecided" and "a > 1" in decision.reason
    assert not EstimatingFunction(families.Cauchy(), "x - mu", of="mu").is_valid()


@pytest.mark.parametrize("drift", ["Max(0, u - 50)", "exp(u - 100)"])
def test_a_bias_far_from_the_origin_is_seen(drift, monkeypatch):
    monkeypatch.setattr("symgeom.expectation.fallback.by_sympy", lambda fs, *_: [None] * len(fs))  # it fails slowly
    f = sympy.lambdify(["x0", "u"], sympy.S(text := f"tanh(x0 - u) + {drift}"))
    assert stats.norm(101).expect(lambda x: f(x, 101)) > 1
    with pytest.raises(sg.InputError, match=r"consistent: refuted, .* at u = "):
        EstimatingFunction(normal_around("u"), text).variance()


def test_the_domain_of_an_mle_far_from_the_origin():
    found = inference.mle(normal_around("tanh(u + 1000)")).compile()([-1.5, -0.9, 0.5, 1.5])[:, 0]
    assert found == pytest.approx([np.nan, np.arctanh(-0.9) - 1000, np.arctanh(0.5) - 1000, np.nan], nan_ok=True)

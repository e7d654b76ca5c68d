import pickle

import numpy as np
import pytest
from scipy import optimize, special, stats

import symgeom as sg
from symgeom import families
from symgeom.inference import fit


def draw(law, size=250):
    return law.rvs(size, random_state=np.random.default_rng(1))


def thorough(function, start, args=(), disp=0):
    return optimize.fmin(function, start, args, xtol=1e-8, ftol=1e-10, disp=disp)


# A law, what SciPy holds fixed, and our parameters from its own.
PEERS = {
    "Normal": (stats.norm(3, 2), {}, lambda m, s: (m, s)),
    "Gamma": (stats.gamma(2.5, 0, 3), {"floc": 0}, lambda a, _, s: (a, 1 / s)),
    "Beta": (stats.beta(2, 0.7), {"floc": 0, "fscale": 1}, lambda a, b, *_: (a, b)),
    "Weibull": (stats.weibull_min(1.7, 0, 4), {"floc": 0}, lambda k, _, s: (k, s)),
    "Cauchy": (stats.cauchy(-2, 3), {}, lambda m, s: (m, s)),
    "Logistic": (stats.logistic(1, 2), {}, lambda m, s: (m, s)),
    "Gumbel": (stats.gumbel_r(1, 2), {}, lambda m, s: (m, s)),
    "StudentT": (stats.t(4, 1, 2), {}, lambda nu, m, s: (nu, m, s)),
    "GeneralizedExtremeValue": (stats.genextreme(0.2, 1, 2), {}, lambda c, m, s: (m, s, -c)),
    "GeneralizedPareto": (stats.genpareto(-0.2, 0, 2), {"floc": 0}, lambda c, _, s: (s, c)),
    "Laplace": (stats.laplace(1, 2), {}, lambda m, b: (m, b)),
    "GeneralizedNormal": (stats.gennorm(1.4, 1, 2), {}, lambda b, m, s: (m, s, b)),
    "SkewNormal": (stats.skewnorm(3, 1, 2), {}, lambda a, m, s: (m, s, a)),
    "VonMises": (stats.vonmises(2, 3.1), {"fscale": 1}, lambda kappa, m, _: (m, kappa)),
}


@pytest.mark.parametrize("name", PEERS)
def test_agrees_with_scipy(name):
    law, fixed, ours = PEERS[name]
    data = draw(law)
    peer = law.dist.fit(data, optimizer=thorough, **fixed)
    found = fit(getattr(families, name)(), data)
    assert found.estimates == pytest.approx(ours(*peer), rel=1e-5)
    assert found.log_likelihood == pytest.approx(law.dist.logpdf(data, *peer).sum(), abs=1e-7)


@pytest.mark.parametrize("name", ["Normal", "Logistic", "Cauchy", "Laplace"])
def test_follows_location_and_scale(name):
    model, data = getattr(families, name)(), draw(stats.t(6), 201)
    plain = fit(model, data)
    for shift, scale in (1e9, 10), (0, 1e-6), (-3e9, 1e9):
        moved = fit(model, shift + scale * data)
        assert (moved["mu"] - shift) / scale == pytest.approx(plain["mu"], abs=1e-6)
        assert moved.log_likelihood + 201 * np.log(scale) == pytest.approx(plain.log_likelihood, abs=1e-4)


def test_a_large_sample_solves_the_likelihood_equations():
    data = draw(stats.weibull_min(2, 0, 3), 40_000)
    k, s = fit(families.Weibull(), data).estimates
    z = (data / s) ** k
    assert [z.mean(), np.mean((z - 1) * np.log(z))] == pytest.approx([1, 1], abs=1e-8)


def test_standard_errors_and_bias():
    data = draw(stats.norm(1, 2), 20)
    found, s = fit(families.Normal(), data), data.std()
    assert found.standard_errors == pytest.approx([s / 20**0.5, s / 40**0.5])
    assert found.bias_corrected == pytest.approx([data.mean(), s * (1 + 3 / 80)])
    assert f"sigma = {s:.6g} ± " in repr(found)
    assert pickle.loads(pickle.dumps(found)).covariance == pytest.approx(found.covariance)


def test_an_estimate_may_have_no_standard_errors():
    found = fit(families.GeneralizedPareto(), stats.genpareto(-0.7).ppf(np.arange(0.5, 300) / 300))
    assert found["xi"] == pytest.approx(-0.7, abs=0.03)
    assert "no standard errors" in repr(found)
    with pytest.raises(sg.NotRegularError, match="xi > -1/2"):
        _ = found.standard_errors


def test_a_correction_that_leaves_the_domain_is_refused():
    with pytest.raises(sg.EstimationError, match="too few"):
        _ = fit(families.Gamma(), [1, 2]).bias_corrected


def test_discrete_data_and_constants():
    assert fit(families.Binomial(), np.array([3, 5, 4], np.uint8), n=10)["p"] == pytest.approx(0.4)
    assert fit(families.Bernoulli(), [True, False, True])["p"] == pytest.approx(2 / 3)
    assert fit(families.Poisson(), np.arange(10**4) == 77)["lambda"] == pytest.approx(1e-4)
    assert fit(families.Categorical(9), [*range(10), 9, 9]).estimates == pytest.approx([1 / 12] * 8 + [1 / 4])
    counts = draw(stats.nbinom(3, 0.3))
    mean, r = fit(families.get("negative_binomial:mean_size"), counts).estimates
    assert mean == pytest.approx(counts.mean())
    assert np.mean(special.psi(counts + r)) - special.psi(r) == pytest.approx(np.log1p(mean / r))


def test_several_variables():
    data = np.random.default_rng(0).multivariate_normal([1e6, 3], [[1, 0.5], [0.5, 2]], 1500)
    expected = [*data.mean(axis=0), *data.std(axis=0), np.corrcoef(data.T)[0, 1]]
    model = families.BivariateNormal()
    assert fit(model, data).estimates == pytest.approx(expected, rel=1e-8)
    assert fit(model, {"y": data[:, 1], "x": data[:, 0]}).estimates == pytest.approx(expected, rel=1e-8)


def test_censored_data():
    data = np.minimum(draw(stats.expon()), 1.5)
    found = fit(families.Exponential().censored(upper="c"), data, c=1.5)
    assert found["lambda"] == pytest.approx((data < 1.5).sum() / data.sum())


@pytest.mark.parametrize("size", [6, 60, 600])
def test_finds_the_highest_of_many_peaks(size):
    data = 1e3 * draw(stats.cauchy(), size)
    found = fit(families.Cauchy().fixed(s=1), data, start=[data.max()])
    assert found.log_likelihood >= stats.cauchy.logpdf(data, data[:, None]).sum(axis=1).max()


@pytest.mark.parametrize("size", [60, 700, 30_000])
def test_a_kink_sits_at_the_best_observation(size):
    x = np.sort(draw(stats.laplace_asymmetric(1.5), size))
    below = np.arange(1, size + 1) * x - np.cumsum(x)
    above = below + x.sum() - size * x
    assert fit(families.AsymmetricLaplace(), x)["mu"] == x[np.argmin(abs(below) ** 0.5 + abs(above) ** 0.5)]


def test_a_mixture_of_two_takes_the_better_share_of_three_clusters():
    data = np.repeat([0.0, 5.0, 9.0], [40, 35, 25]) + stats.norm.ppf(np.arange(100) * 0.618 % 1 * 0.98 + 0.01)
    found = fit(families.NormalMixture(), data, start={"mu_1": 2, "mu_2": 9})
    assert found.estimates == pytest.approx([0.4, 0, 20 / 3], abs=0.15)


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("bernoulli", [0, 0, 0], "does not exist.*p → 0"),
        ("bernoulli:probit", [1, 1], "does not exist"),
        ("normal", [0.1, 0.1, 0.1], "does not exist.*sigma → 0"),
        ("gamma", [0.1, 0.1, 0.1], "does not exist.*a → ∞"),
        ("laplace", [3, 3, 3], "does not exist.*b → 0"),
        ("asymmetric_laplace", [0.07, 0.1, 0.3, 0.6, 1.1, 2.5], "does not exist"),
        ("categorical:2", [1, 2, 2], r"does not exist.*p_1 \+ p_2 → 1"),
        ("student_t", np.linspace(0, 1, 300), "does not exist.*nu → ∞"),
        ("generalized_pareto", np.linspace(0.01, 1, 30) ** 0.5, "does not exist.*support ends"),
        ("cauchy", [0, 1], "not unique"),
    ],
)
def test_says_when_there_is_no_estimate(name, data, message):
    with pytest.raises(sg.EstimationError, match=message):
        fit(families.get(name), data)


@pytest.mark.parametrize(
    ("name", "data", "options", "message"),
    [
        ("gamma", [1, -2], {}, "observation 1, x = -2, is outside the support"),
        ("gamma", [1, 2, 0], {}, "observation 2, x = 0, is outside the support"),
        ("poisson", [1, 2.5], {}, "needs an integer x"),
        ("binomial", [1, 6], {"n": 5}, "outside the support"),
        ("normal", [1, np.nan], {}, "observation 1 is NaN"),
        ("normal", np.ma.masked_equal([1, 2, 3], 3), {}, "observation 2 is NaN"),
        ("normal", [1, np.inf], {}, "infinite"),
        ("normal", [], {}, "no observations"),
        ("normal", ["1", "2"], {}, "real numbers"),
        ("normal", [1j, 2], {}, "real numbers"),
        ("normal", [[1, 2], [3, 4]], {}, r"shape \(N,\)"),
        ("normal", [1, 2], {"start": {"sigma": -1}}, "not inside the domain"),
        ("normal", [1, 2], {"start": [1]}, "each of mu, sigma"),
        ("normal", [1, 2], {"n": 3}, "not a constant"),
        ("binomial", [1, 2], {}, "n needs a value"),
        ("binomial", [1, 2], {"n": 2.5}, "integer n"),
        ("binomial", [1, 2], {"n": [3, 4]}, "one finite number"),
    ],
)
def test_bad_input_is_named(name, data, options, message):
    with pytest.raises(sg.InputError, match=message):
        fit(families.get(name), data, **options)


def test_a_model_that_is_not_regular_is_refused():
    with pytest.raises(sg.NotRegularError, match="moves with a and b"):
        fit(families.Uniform(), [1, 2, 3])


@pytest.mark.parametrize(("domain", "edge"), [("[0, oo)", 0), ("(-oo, -3]", -3), ("[2, 5]", 2)])
def test_a_maximum_on_a_closed_end(domain, edge):
    model = sg.Model("exp(-(x - u)^2/(2 v))/sqrt(2 pi v)", {"x": "R"}, {"u": domain, "v": "(0, oo)"})
    data = draw(stats.norm(-1))
    found = fit(model, data)
    assert found.estimates == pytest.approx([edge, np.mean((data - edge) ** 2)])
    with pytest.raises(sg.NotRegularError, match="edge"):
        _ = found.bias


def test_a_closed_end_counts_only_where_the_likelihood_is_bounded():
    coin = sg.Model("p^x (1 - p)^(1 - x)", {"x": "{0, 1}"}, {"p": "[0, 1]"})
    assert [fit(coin, [x] * 3)["p"] for x in (0, 1)] == [0, 1]
    with pytest.raises(sg.EstimationError):
        fit(sg.Model("exp(-x^2/(2 v))/sqrt(2 pi v)", {"x": "R"}, {"v": "[0, oo)"}), [0, 0])


PAIR = "exp(-((x - a)^2 + (y - b)^2)/(2 v))/(2 pi v)"


@pytest.mark.parametrize(
    ("a", "b", "where", "margins"),
    [
        ("R", "[a, oo)", (), lambda a, b: [b - a]),
        ("R", "R", "a <= b", lambda a, b: [b - a]),
        ("R", "R", "a^2 + b^2 <= 1", lambda a, b: [1 - a * a - b * b]),
        ("[0, oo)", "[0, oo)", "2a <= b", lambda a, b: [a, b - 2 * a]),
    ],
)
def test_a_maximum_on_an_edge_that_moves(a, b, where, margins):
    model = sg.Model(PAIR, ["x", "y"], {"a": a, "b": b, "v": "(0, oo)"}, where=where)
    for centre in ([2, 1], [-1, -3]):
        data = draw(stats.norm(centre), (20, 2))
        constraint = {"type": "ineq", "fun": lambda p: margins(*p)}
        cost = lambda p, data=data: np.mean((data - p) ** 2)  # noqa: E731
        best = optimize.minimize(cost, [0, 0.5], method="SLSQP", constraints=constraint, tol=1e-14)
        found = fit(model, data)
        assert found.estimates == pytest.approx([*best.x, best.fun], abs=1e-6)
        assert found.standard_errors[0] == pytest.approx(np.sqrt(best.fun / 20))
        with pytest.raises(sg.NotRegularError, match="edge"):
            _ = found.bias


@pytest.mark.parametrize(("centre", "scale"), [(1e6, 1), (1e9, 1), (0, 1e-9)])
def test_an_edge_in_any_units(centre, scale):
    data = centre + scale * draw(stats.norm([1, 0]), (50, 2))
    a, b, v = fit(sg.Model(PAIR, ["x", "y"], {"a": "R", "b": "[a, oo)", "v": "(0, oo)"}), data).estimates
    assert a == b and abs(a - data.mean()) < 1e-5 * scale and v / data.var() == pytest.approx(1, 1e-5)


def test_an_edge_that_moves_counts_only_if_it_is_closed_and_the_likelihood_bounded():
    cells = sg.Model.from_table(["p", "q", "1 - p - q"], {"p": "[0, 1]", "q": "[0, 1 - p]"})
    assert fit(cells, [0, 1, 1, 1]).estimates == pytest.approx([1 / 4, 3 / 4])
    assert list(fit(cells, [0, 0]).estimates) == [1, 0]
    with pytest.raises(sg.EstimationError, match="b → a"):
        fit(sg.Model(PAIR, ["x", "y"], {"a": "R", "b": "(a, oo)", "v": "(0, oo)"}), [[2, 1], [3, 0]])
    narrow = sg.Model("exp(-(x - a)^2/(2 (b - 1)))/sqrt(2 pi (b - 1))", ["x"], {"a": "R", "b": "R"}, where="b >= 1")
    with pytest.raises(sg.EstimationError, match="does not exist"):
        fit(narrow, [2, 2])


def test_a_kink_on_an_edge_that_moves():
    model, data = sg.Model("exp(-|x - m|/s)/(2 s)", ["x"], {"m": "R", "s": "(0, oo)"}, where="s >= m"), [2, 3, 4, 5, 9]
    best = optimize.minimize_scalar(
        lambda m: -stats.laplace(m, m).logpdf(data).sum(), bounds=(1, 9), options={"xatol": 1e-9}
    )
    assert fit(model, data).estimates == pytest.approx([best.x, best.x])


def test_the_formula_of_an_estimate_whose_search_meets_a_wall():
    data = draw(stats.truncnorm(-0.1, np.inf, 0.5, 5))
    model, means = families.TruncatedNormal(), (np.mean(data), np.mean(data**2))
    assert sg.inference.mle(model).compile()(*means) == pytest.approx(fit(model, data).estimates, rel=1e-6)


@pytest.mark.parametrize("data", [[-1, -2, 3], [-1, -2, -3, 4, 6]])
def test_a_median_beyond_the_domain(data):
    laplace = sg.Model("exp(-|x - m|/s)/(2 s)", {"x": "R"}, {"m": "[0, oo)", "s": "(0, oo)"})
    assert fit(laplace, data).estimates == pytest.approx([0, np.mean(np.abs(data))])


@pytest.mark.parametrize(
    ("where", "observed", "nearest"),
    [
        ("|a| + |b| <= 1", [3.1, 0.3], [1, 0]),
        ("max(a, b) <= 1", [3, 2], [1, 1]),
        ("|a| <= b", [3.1, 0.3], [1.7, 1.7]),
        ("|a| <= b", [0.1, -3], [0, 0]),
        ("a >= 0 or b >= 0", [-3.1, -0.3], [-3.1, 0]),
        ("|a| |b| <= 1", [-1.5, 1.5], [-1, 1]),
        ("min(a, b) >= 500", [3, 2], [500, 500]),
    ],
)
def test_a_maximum_in_a_union_of_smooth_parts(where, observed, nearest):
    model = sg.Model("exp(-((x - a)^2 + (y - b)^2)/2)/(2 pi)", ["x", "y"], ["a", "b"], where=where)
    assert fit(model, [observed]).estimates == pytest.approx(nearest, abs=1e-7)


def test_a_domain_with_a_gap():
    model = sg.Model("exp(-(x - m)^2/2)/sqrt(2 pi)", ["x"], {"m": "(-oo, -1) U [1, oo)"})
    found = fit(model, [0.1, 0.3])
    assert found["m"] == pytest.approx(1)
    with pytest.raises(sg.NotRegularError, match="edge"):
        _ = found.bias
    with pytest.raises(sg.EstimationError, match="m → -1"):
        fit(model, [-0.1, -0.3])


def test_a_climb_slides_along_several_walls_at_once():
    """The nearest point of the lasso's ball is a soft threshold of the observation."""
    density = "exp(-((x - a)^2 + (y - b)^2 + (z - c)^2)/2)/sqrt(2 pi)^3"
    model = sg.Model(density, "x y z", "a b c", where="|a| + |b| + |c| <= 1")
    assert fit(model, [[-1.1, -0.2, -0.7]]).estimates == pytest.approx([-0.7, 0, -0.3], abs=1e-7)
    assert fit(model, [[3.2, -1.7, -0.6]]).estimates == pytest.approx([1, 0, 0], abs=1e-7)

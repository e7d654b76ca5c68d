import pickle

import numpy as np
import pytest
import sympy
from scipy import special, stats
from sympy import Rational, pi

import symgeom as sg
from symgeom import families, inference
from symgeom.inference import jeffreys_prior, parallel_prior, posterior, projected_bayes_estimator

k, N, alpha, u = sympy.symbols("k N alpha u")
BERNOULLI, NORMAL = families.Bernoulli(), families.Normal()
SIGNAL = sg.Model("exp(-(x - u)^2/(2 u^2))/(sqrt(2 pi) u)", {"x": "R"}, {"u": "R+"})


def same(first, second):
    return sympy.cancel(first - second) == 0


def on_a_grid(log_density, *axes):
    """Points and their posterior weights, by the trapezoid rule."""
    points = np.meshgrid(*axes)
    heights = log_density(*(x[..., None] for x in points))
    return points, np.exp(heights - special.logsumexp(heights))


@pytest.mark.parametrize(
    ("prior", "expected", "after_one"),
    [
        ("1/(p (1 - p))", k / N, 1),
        (None, (2 * k + 1) / (2 * N + 2), Rational(3, 4)),
        (1, (k + 1) / (N + 2), Rational(2, 3)),
    ],
)
def test_matsuzoes_table(prior, expected, after_one):
    found = projected_bayes_estimator(BERNOULLI, prior)
    assert found.route == "exact"
    assert same(found[0], expected)
    assert found.at(k=1, N=1)[0] == after_one


def test_bernoulli_for_any_alpha():
    prior = parallel_prior(BERNOULLI, "alpha")
    assert same(projected_bayes_estimator(BERNOULLI, prior)[0], (k + (1 - alpha) / 2) / (N + 1 - alpha))
    shift = inference.projected_bayes_shift(BERNOULLI, prior).at(p="3/10", alpha=0)[0]
    assert Rational(3, 10) + shift / 10 == Rational(8, 25)
    assert projected_bayes_estimator(BERNOULLI, prior, [1] * 3 + [0] * 7, alpha=0)[0] == Rational(7, 22)


def test_a_curved_family_takes_the_expansion():
    found = projected_bayes_estimator(SIGNAL, parallel_prior(SIGNAL, "alpha"))
    assert found.route == "expansion"
    assert same(N * (found[0] - u), 7 * (1 - alpha) * u / 9)
    first, second = (posterior(SIGNAL).expect(f).at(k_1=1000, k_2=2000, N=1000) for f in ("u", "2 u^2"))
    assert 1000 * ((sympy.sqrt(first**2 + 4 * second) - first) / 2 - 1) == pytest.approx(0.778837, abs=1e-6)


def test_the_normal_estimator_against_quadrature():
    data = np.array([1.2, 3.4, 2.2, 5, 0.3, 2.9, 4.1, 1.7, 2.5, 3.3, 0.9, 2.0])
    (m, t), weights = on_a_grid(
        lambda m, t: stats.norm.logpdf(data, m, np.exp(t)).sum(-1), np.linspace(-20, 25, 300), np.linspace(-2, 4, 80)
    )
    mean, square = np.vdot(weights, m), np.vdot(weights, m**2 + np.exp(2 * t))
    found = projected_bayes_estimator(NORMAL, "1/sigma", data)
    assert found.route == "exact"
    assert list(found) == pytest.approx([mean, (square - mean**2) ** 0.5], rel=1e-7)
    assert projected_bayes_estimator(NORMAL, "1/sigma", data + 1e9)[1] == pytest.approx(found[1], rel=1e-6)
    further = np.vdot(weights, stats.norm.pdf(4, m, np.exp(t)))
    assert posterior(NORMAL, "1/sigma", data).mixture().density.subs("x", 4).evalf() == pytest.approx(further)


def test_the_expansion_beyond_exponential_families_against_quadrature():
    size, model = 1000, families.Weibull()
    data = stats.weibull_min(2, 0, 3).ppf(np.arange(0.5, size) / size)
    (a, s), weights = on_a_grid(
        lambda a, s: stats.weibull_min.logpdf(data, a, 0, s).sum(-1) - (np.log(s) + a)[..., 0],
        np.linspace(1.7, 2.35, 25),
        np.linspace(2.7, 3.35, 25),
    )
    mean_log = np.vdot(weights, np.log(s) - np.euler_gamma / a)

    def power(c):
        return np.vdot(weights, s**c * special.gamma(1 + c / a))

    shapes = np.linspace(1.99, 2.01, 2001)  # with the scale at its best for each
    best = max(shapes, key=lambda c: np.log(c / power(c)) + c * mean_log)
    found, mle = projected_bayes_estimator(model, "exp(-k)/s", data), inference.fit(model, data).estimates
    assert found.route == "expansion"
    expected = size * ([best, power(best) ** (1 / best)] - mle)
    assert size * (np.array(found.expr, float) - mle) == pytest.approx(expected, abs=0.04)


def test_conjugate_priors_given_as_models():
    a, b = sympy.symbols("a b")
    assert same(projected_bayes_estimator(families.Poisson(), families.Gamma())[0], (k + a) / (N + b))
    assert same(projected_bayes_estimator(families.Exponential(), families.Gamma())[0], (N + a - 1) / (k + b))
    mixture = posterior(families.Binomial(), families.Beta(), [1, 2], n=5, a=2, b=3).mixture()
    assert float(mixture.density.subs("x", 2)) == pytest.approx(stats.betabinom.pmf(2, 5, 5, 10))


def test_a_large_sample():
    found, law = posterior(BERNOULLI, data=np.arange(10**5) < 30_000), stats.beta(30_000.5, 70_000.5)
    assert found.moment(2, central=True).expr == pytest.approx(law.var())
    assert found.probability("p < 0.301").at() == pytest.approx(law.cdf(0.301))
    assert pickle.loads(pickle.dumps(found)).entropy().expr == pytest.approx(law.entropy())


def test_posteriors_by_quadrature():
    data = np.array([-1.3, 0.2, 0.9, 4.0])
    (m,), weights = on_a_grid(lambda m: stats.cauchy.logpdf(data, m).sum(-1), np.linspace(-200, 200, 4001))
    found = posterior(families.Cauchy().fixed(s=1), data=data)
    assert found.expect("mu").at() == pytest.approx(np.vdot(weights, m))
    assert found.mixture().density.subs("x", 1).evalf() == pytest.approx(np.vdot(weights, stats.cauchy.pdf(1, m)))
    uniform = posterior(sg.Model("1/t", {"x": "(0, t)"}, {"t": "R+"}), "1/t", [1, 2, 3])
    assert uniform.expect("t").at() == pytest.approx(stats.pareto(3, scale=3).mean())


def test_a_posterior_moment_that_does_not_exist():
    found = posterior(families.Cauchy().fixed(s=1), 1, [3])  # the Cauchy law around 3
    assert found.probability("mu < 4").at() == pytest.approx(stats.cauchy(3).cdf(4))
    for f in ("mu", "mu^2"):
        with pytest.raises(sg.DivergenceError, match="does not exist"):
            found.expect(f)


def test_normalizers():
    assert jeffreys_prior(families.Categorical(2)).normalizer().expr == 2 * pi
    assert jeffreys_prior(BERNOULLI).normalized().moment(2).expr == Rational(3, 8)
    probit = jeffreys_prior(families.get("bernoulli:probit"))
    assert probit.is_proper()
    assert probit.normalizer().at() == pytest.approx(np.pi)
    some = parallel_prior(BERNOULLI, "alpha")
    assert (some.normalizer().at(alpha=-1), some.normalizer().at(alpha=1)) == (1, sympy.oo)
    assert "only where alpha < 1" in some.is_proper().reason
    assert inference.prior(families.Poisson(), "exp(-c lambda)", {"c": "R+"}).normalizer().at(c=4) == Rational(1, 4)


@pytest.mark.parametrize("name", ["poisson", "normal", "gamma", "chi_squared", "beta", "zero_truncated_poisson"])
def test_improper_priors(name):
    prior = jeffreys_prior(families.get(name))
    assert prior.normalizer().expr == sympy.oo
    assert not prior.is_proper()
    with pytest.raises(sg.DivergenceError, match="improper"):
        prior.normalized()


@pytest.mark.parametrize(
    ("model", "prior", "data", "error", "message"),
    [
        (BERNOULLI, "1/(p (1 - p))", [1, 1], sg.DivergenceError, "improper for these data"),
        (NORMAL, None, [0.1, 0.1, 0.1], sg.DivergenceError, "improper for these data"),
        (NORMAL, None, [1, 2], sg.DivergenceError, "N > 2"),
        (BERNOULLI, "exp(1/p)", None, sg.DivergenceError, "improper for every sample"),
        (NORMAL, "1000 - sigma", None, sg.InputError, "must be positive"),
        (BERNOULLI, "p - 1/2", None, sg.InputError, "must be positive"),
        (BERNOULLI, None, [2], sg.InputError, "outside the support"),
        (BERNOULLI, NORMAL * NORMAL, None, sg.InputError, "a variable for each"),
    ],
)
def test_errors(model, prior, data, error, message):
    with pytest.raises(error, match=message):
        projected_bayes_estimator(model, prior, data)


def test_mixtures_are_models():
    assert same(posterior(BERNOULLI).mixture().probability("x = 1").expr, (2 * k + 1) / (2 * N + 2))
    data = 3e6 + stats.norm.ppf(np.arange(0.5, 50) / 50)
    student = stats.t(50, data.mean(), data.std() * (51 / 50) ** 0.5)
    assert posterior(NORMAL, data=data).mixture().probability("x < 3000001").at() == pytest.approx(student.cdf(3000001))
    uniform = posterior(sg.Model("1/t", {"x": "(0, t)"}, {"t": "R+"}), "1/t", [1, 2, 3])
    assert uniform.mixture().expect("x").at() == pytest.approx(2.25)


def test_a_prior_that_was_made_for_another_model():
    flat = inference.parallel_prior(families.Bernoulli(), -1)
    narrow = sg.Model("p^x (1 - p)^(1 - x)", {"x": "{0, 1}"}, {"p": "(0, 1/2)"})
    assert float(inference.posterior(narrow, flat, data=[1]).expect("p").at()) == pytest.approx(1 / 3)
    waiting = sg.Model("p (1 - p)^x", {"x": "{0..oo}"}, {"p": "(0, 1)"})
    assert str(inference.projected_bayes_shift(waiting, flat)[0]) == "-p**2"  # of N/(N + k + 1)


def test_the_expansion_is_refused_where_the_prior_outweighs_the_data():
    """One step would go from 3 to -27, and the posterior lies between 0 and 3."""
    cauchy, data = sg.Model("1/(pi (1 + (x - m)^2))", ["x"], ["m"]), [2, 3, 4, 3.5, 2.5] * 4
    with pytest.raises(sg.EstimationError, match="too few for this prior"):
        projected_bayes_estimator(cauchy, "exp(-50 m^2)", data)
    mild = projected_bayes_estimator(cauchy, "exp(-m^2/8)", data)[0]
    assert float(mild) == pytest.approx(float(posterior(cauchy, "exp(-m^2/8)", data).expect("m").at()), abs=0.04)


def test_impossible_data_are_named():
    with pytest.raises(sg.InputError, match="observation 1, x = 0"):
        posterior(families.Weibull().censored(upper=2), 1, [1, 0])


def test_the_shift_of_a_categorical_law_is_that_of_adding_half_a_count():
    p = [Rational(n, 20) for n in (1, 2, 3, 5)]
    shift = inference.projected_bayes_shift(sg.families.Categorical(4)).at(**{f"p_{i}": x for i, x in enumerate(p, 1)})
    assert list(shift) == [
        sympy.limit(N * ((N * x + Rational(1, 2)) / (N + Rational(5, 2)) - x), N, sympy.oo) for x in p
    ]


@pytest.mark.parametrize(("domain", "prior"), [("(0, oo)", 1), ("R", "Piecewise((1, u > 0), (0, True))")])
def test_no_expansion_beside_the_end_of_the_prior(domain, prior):
    model = sg.Model("1/(pi (1 + (x - u)^2))", ["x"], {"u": domain})
    with pytest.raises(sg.EstimationError, match="ends within"):
        projected_bayes_estimator(model, prior, [0.01, 0.02, 0.5, -0.4])

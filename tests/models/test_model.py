import pickle
import random

import numpy as np
import pytest
import sympy
from scipy import stats
from sympy import EulerGamma, Rational, log, oo, pi

import symgeom as sg
from symgeom import Model, families
from symgeom.algebra.sampling import sample
from tests.models.values import NATURALS, POSITIVE, REALS, UNIT, exponential, fisher_information, poisson, same, value

a, b, k, m, p, r, s, t, xi, nu, mu, sigma = sympy.symbols("a b k m p r s t xi nu mu sigma")


def test_weibull():
    weibull = Model("(k/s) (x/s)^(k-1) exp(-(x/s)^k)", {"x": POSITIVE}, {"k": POSITIVE, "s": POSITIVE})
    assert weibull.scalar_curvature().at() == -12 / pi**2
    assert same(weibull.metric()[0, 0], ((1 - EulerGamma) ** 2 + pi**2 / 6) / k**2)
    derivation = weibull.metric().derivation
    assert derivation.routes == ("gamma kernel",)
    assert derivation.substitutions == (sympy.Symbol("x") ** k,)
    assert derivation.checks[0].startswith("confirmed")
    integral, closed = derivation.moments[1]
    assert float(integral.subs({k: 2, s: 1.5}).evalf()) == pytest.approx(float(closed.subs({k: 2, s: 1.5})))


def test_results_hold_the_callers_symbols():
    x, rate = sympy.Symbol("x", positive=True), sympy.Symbol("rate", positive=True)
    assert Model(rate * sympy.exp(-rate * x), [x], [rate]).metric().expr.subs(rate, 2)[0] == Rational(1, 4)
    assert Model(rate * sympy.exp(-rate * x), {"x": POSITIVE}, {"rate": POSITIVE}).coordinates == (rate,)


@pytest.mark.parametrize("name", ["lambda", "beta", "gamma", "E", "I", "S", "N", "np", "μ", "\\alpha", "alpha", "u"])
def test_any_name_works_beside_the_gamma_function(name):
    model = Model(f"x^({name} - 1) exp(-x)/gamma({name})", {"x": POSITIVE}, {name: POSITIVE})
    assert model.metric().compile()(1.0)[0, 0] == pytest.approx(np.pi**2 / 6)
    assert len(model.connection("alpha").arguments) == 2


@pytest.mark.parametrize(
    ("density", "domain", "message"),
    [
        ("2 r exp(-r x)", POSITIVE, "the mass is 2"),
        ("exp(-r x)", POSITIVE, "not normalised"),
        ("r/x", POSITIVE, "infinite"),
        ("r exp(-r x)", REALS, "infinite"),
        ("1 + 9 r (x - 1/2)", UNIT, "negative"),
        ("r exp(-q x)", POSITIVE, "'q'"),
    ],
)
def test_what_is_no_density_is_refused(density, domain, message):
    with pytest.raises(sg.InputError, match=message):
        Model(density, {"x": domain}, {"r": POSITIVE})


def test_models_are_immutable_and_pickle():
    model = families.Gamma()
    with pytest.raises(AttributeError, match="immutable"):
        model.name = "other"
    for thing in (model, model.copies(2), model.denormalized()):
        assert pickle.loads(pickle.dumps(thing)).metric().expr == thing.metric().expr
    assert pickle.loads(pickle.dumps(families.Weibull().metric())).expr == families.Weibull().metric().expr


def test_dually_flat_families_have_literally_no_curvature():
    for family in (families.Gamma(), families.Beta()):
        for alpha in (1, -1):
            assert not any(sympy.flatten(family.riemann(alpha).expr))


def test_a_normaliser_that_sympy_cannot_differentiate():
    zipf = Model("x^(-s)/harmonic(n, s)", {"x": "{1..n}"}, {"s": POSITIVE}, {"n": "{2..oo}"})
    x = np.arange(1, 6)
    assert value(zipf.metric(), s=2, n=5)[0, 0] == pytest.approx(np.cov(np.log(x), aweights=x**-2.0, ddof=0))


def test_wrapped_cauchy():
    model = Model("(1 - r^2)/(2 pi (1 + r^2 - 2 r cos(x - m)))", {"x": "(-pi, pi)"}, {"m": REALS, "r": UNIT})
    assert same(model.metric().expr, 2 * sympy.diag(r**2, 1) / (1 - r**2) ** 2)


def test_other_coordinates():
    normal = families.Normal().in_coordinates({"sigma": "exp(t)"}, {"mu": REALS, "t": REALS})
    assert normal.metric().expr == sympy.diag(sympy.exp(-2 * t), 2)
    student = Model(
        "gamma((nu + 1)/2) (1 + x^2/(nu s^2))^(-(nu + 1)/2)/(gamma(nu/2) sqrt(nu pi) s)",
        {"x": REALS},
        {"s": POSITIVE},
        {"nu": POSITIVE},
    )
    assert same(student.in_coordinates(["exp(t)"], {"t": REALS}).metric()[0, 0], 2 * nu / (nu + 3))


@pytest.mark.parametrize("seed", range(12))
def test_retyping_and_reparametrising_change_nothing(seed):
    """The density goes through another form, a rescaled variable and other coordinates; the metric is a tensor."""
    chance = random.Random(seed)
    names = "gamma weibull log_normal beta_prime lomax gumbel logistic inverse_gaussian frechet log_logistic cauchy chi"
    family = families.get(names.split()[seed])
    (x,), new = family.variables, sympy.symbols(f"w:{family.dimension}")
    maps = [
        region.lower + chance.choice([w**2, 1 / w, 3 * w, w * new[0]])
        if (region := family.region.domains[c]).lower != -oo
        else log(w)
        for c, w in zip(family.coordinates, new, strict=True)
    ]
    retype = chance.choice(
        [sympy.expand, sympy.together, lambda f: sympy.expand_power_base(f, force=True), sympy.powsimp]
    )
    stretch = Rational(chance.randint(1, 5), 3)
    density = retype(
        stretch * family.density.xreplace({**dict(zip(family.coordinates, maps, strict=True)), x: stretch * x})
    )
    retyped = Model(density, family.support.domains, dict.fromkeys(new, POSITIVE))
    assert retyped.metric().is_closed_form
    point = next(sample(retyped.region, 1))
    jacobian = np.array(sympy.Matrix(maps).jacobian(new).xreplace(point), dtype=float)
    old = family.metric().compile()(*(float(f.xreplace(point)) for f in maps))
    assert np.allclose(value(retyped.metric(), **{w.name: v for w, v in point.items()}), jacobian.T @ old @ jacobian)


class TestExpectations:
    def test_entropy_of_the_normal_law(self):
        assert same(families.Normal().entropy().expr, log(2 * pi * sympy.E * sigma**2) / 2)

    def test_moments_come_with_their_conditions(self):
        model = Model("(b/a) (x/a)^(b - 1)/(1 + (x/a)^b)^2", {"x": POSITIVE}, {"a": POSITIVE, "b": POSITIVE})
        assert model.moment(2).conditions == (b > 2)
        assert value(model.moment(2), a=2, b=4) == pytest.approx(2 * np.pi)
        with pytest.raises(sg.DivergenceError, match="b > 4"):
            model.expect("x^4").at(a=2, b=4)
        assert np.isnan(model.expect("x^4").compile()(2, 4))

    @pytest.mark.parametrize("f", ["x", "x^2", "exp(x)", "x^3"])
    def test_a_divergent_expectation_is_an_error_even_if_it_is_odd(self, f):
        with pytest.raises(sg.DivergenceError):
            families.Cauchy().expect(f)

    @pytest.mark.parametrize("f", ["1/x", "1/(x - 1)^2"])
    def test_a_pole_counts_however_little_mass_is_near_it(self, f):
        with pytest.raises(sg.DivergenceError):
            families.Normal().expect(f)

    def test_a_divergent_integral_is_never_a_finite_number(self):
        found = families.LogNormal().expect("exp(x)")
        assert found.at(mu=-3, sigma=0.1) == oo
        assert not np.isfinite(found.compile()([-3, 0.5], 1)).any()

    def test_integrating_one_variable_out_hides_no_divergence(self):
        model = Model(
            "sqrt(1/(2 pi)) t^(a - 1/2) exp(-t - t x^2/2)/gamma(a)", {"t": POSITIVE, "x": REALS}, {"a": POSITIVE}
        )
        assert (model.expect("x").expr, model.expect("x").conditions) == (0, a > Rational(1, 2))

    def test_a_function_may_bring_its_own_symbol(self):
        generating = families.Gamma().expect("exp(t x)")
        assert generating.arguments == (a, b, t)
        assert generating.conditions == (b > t)
        assert value(generating, a=3, b=2, t=1) == 8

    def test_against_scipy(self):
        gamma, law = families.Gamma(), stats.gamma(2.5, scale=1 / 3)
        assert value(gamma.moment(3, central=True), a=2.5, b=3) == pytest.approx(law.stats("s") * law.std() ** 3)
        assert value(gamma.probability("x > 1"), a=2.5, b=3) == pytest.approx(law.sf(1))
        assert value(gamma.expect("abs(x - 1)"), a=2.5, b=3) == pytest.approx(law.expect(lambda x: abs(x - 1)))
        assert value(poisson().expect("1/(x + 1)"), m=2) == pytest.approx((1 - np.exp(-2)) / 2)
        assert gamma.score().compile()(a=1.0, b=2.0, x=3.0) == pytest.approx([np.log(6) + np.euler_gamma, -2.5])


class TestEdges:
    def test_a_positive_part_under_a_power_of_either_sign(self):
        pareto = sg.Model("max(0, 1 + k x/s)^(-1/k - 1)/s", {"x": "(0, oo)"}, {"k": "(-1, oo)", "s": "(0, oo)"})
        assert str(pareto.metric().conditions) == "k > -1/2"
        inverse = [[0.75**2, -0.75], [-0.75, 2 * 0.75]]  # Smith (1984): (1 + k)², -s (1 + k), 2 s² (1 + k)
        assert pareto.metric().compile()(-0.25, 1) == pytest.approx(np.linalg.inv(inverse))

    def test_a_finite_series_whose_closed_form_would_have_poles(self):
        counts = dict.fromkeys("abn", "{1..oo}")
        urn = sg.Model.from_unnormalized(
            "binomial(a, x) binomial(b, n - x) w^x", {"x": "{0..n}"}, {"w": "(0, oo)"}, counts
        )
        assert float(urn.expect("x").at(w=2, a=5, b=2, n=4)) == pytest.approx(
            stats.nchypergeom_fisher(7, 5, 4, 2).mean()
        )

    def test_a_sum_whose_first_term_holds_a_power_of_zero(self):
        weibull = sg.Model("q^(x^b) - q^((x + 1)^b)", {"x": "{0..oo}"}, {"q": "(0, 1)", "b": "(0, oo)"})

        def masses(q, b):
            return -np.diff(q ** (np.arange(9.0) ** b))

        slopes = np.array([masses(0.5 + h, 2 + k) - masses(0.5 - h, 2 - k) for h, k in 1e-6 * np.eye(2)]) / 2e-6
        assert weibull.metric().compile()(0.5, 2) == pytest.approx(slopes / masses(0.5, 2) @ slopes.T)

    def test_a_limit_of_polylogarithms(self):
        copula = sg.Model("1 + t (1 - 2 x) (1 - 2 y)", {"x": "(0, 1)", "y": "(0, 1)"}, {"t": "(-1, 1)"})
        assert copula.inverse_metric().at(t=0)[0] == 9  # the score is (1 - 2x)(1 - 2y)
        assert float(copula.volume_element().at(t=0)) == pytest.approx(1 / 3)

    def test_a_finite_zeta_law_at_the_pole_of_its_series(self):
        zipf, x = sg.Model.from_unnormalized("x^(-s)", {"x": "{1..n}"}, {"s": "R"}, {"n": "{1..oo}"}), np.arange(1, 6)
        assert float(zipf.expect("log(x)").at(s=1.0, n=5)) == pytest.approx(np.average(np.log(x), weights=1 / x))

    def test_a_shifted_quartic(self):
        metric = sg.Model.from_unnormalized("exp(-(x - m)^4)", {"x": "R"}, {"m": "R"}).metric()
        assert metric.is_closed_form
        assert float(metric[0, 0]) == pytest.approx(16 * stats.gennorm(4).moment(6))

    def test_an_event_with_a_symbol_of_its_own(self):
        levels = [-1, 0.5, 1, 2.5]
        assert poisson().probability("x > c").compile()(2, levels) == pytest.approx(stats.poisson(2).sf(levels))

    @pytest.mark.parametrize(
        ("density", "domain", "parameters", "where", "metric", "skewness"),
        [
            (
                "(1 + xi x)^(-1/xi - 1) exp(-(1 + xi x)^(-1/xi))",
                REALS,
                {"xi": REALS},
                "1 + xi x > 0",
                xi > -Rational(1, 2),
                xi > -Rational(1, 3),
            ),
            (
                "(1 + xi x/s)^(-1/xi - 1)/s",
                POSITIVE,
                {"s": POSITIVE, "xi": REALS},
                "1 + xi x/s > 0",
                xi > -Rational(1, 2),
                xi > -Rational(1, 3),
            ),
            ("k (x - m)^(k - 1) exp(-(x - m)^k)", "(m, oo)", {"m": REALS, "k": POSITIVE}, (), k > 2, k > 3),
            ("(x - m)^(a - 1) exp(m - x)/gamma(a)", "(m, oo)", {"m": REALS, "a": POSITIVE}, (), a > 2, a > 3),
            (
                "b exp(-abs((x - m)/s)^b)/(2 s gamma(1/b))",
                REALS,
                {"m": REALS, "s": POSITIVE, "b": POSITIVE},
                (),
                b > Rational(1, 2),
                b > Rational(2, 3),
            ),
        ],
    )
    def test_conditions(self, density, domain, parameters, where, metric, skewness):
        model = Model(density, {"x": domain}, parameters, where=where)
        assert (model.metric().conditions, model.skewness().conditions) == (metric, skewness)
        assert model.connection(0).conditions == metric

    def test_the_raised_cosine_law(self):
        model = Model("(1 + cos((x - m)/s))/(2 pi s)", {"x": "(m - pi s, m + pi s)"}, {"m": REALS, "s": POSITIVE})
        assert same(model.metric().expr, sympy.diag(1, pi**2 / 3 + 1) / s**2)

    def test_an_integral_is_not_infinite_because_a_cosine_rounds_to_minus_one(self):
        model = Model.from_unnormalized("(1 + cos(x - m)) exp(-(x - m)^4/50)", {"x": "(m - pi, m + pi)"}, {"m": REALS})
        x = (np.arange(4000) + 0.5) * np.pi / 4000
        expected = np.average((np.tan(x / 2) + 0.08 * x**3) ** 2, weights=(1 + np.cos(x)) * np.exp(-(x**4) / 50))
        assert model.metric().compile()(0)[0, 0] == pytest.approx(expected)

    def test_extreme_value_law_against_scipy_and_at_its_gumbel_limit(self):
        metric = families.get("generalized_extreme_value").metric()
        names = [symbol.name for symbol in metric.arguments]
        for shape, support in ((0.2, [-5, 0, np.inf]), (-0.2, [-np.inf, 0, 5])):
            expected = fisher_information(lambda x, m, s, c: stats.genextreme.pdf(x, -c, m, s), [0, 1, shape], support)
            assert np.allclose(value(metric, **dict(zip(names, [0, 1, shape], strict=True))), expected, rtol=1e-4)
        assert np.allclose(
            value(metric, **dict(zip(names, [0, 1, 0], strict=True)))[2], [0.41184033, 0.33248491, 2.42360605]
        )

    @pytest.mark.parametrize(
        ("density", "domain", "entropy"),
        [
            ("1/t", "(0, t)", log(t)),
            ("2 t^2/x^3", "(t, oo)", log(t / 2) + Rational(3, 2)),
            ("Piecewise((1/t, x < t), (0, True))", POSITIVE, log(t)),
            ("Piecewise((1/(2 t), x < t), (exp(t - x)/2, True))", POSITIVE, log(2) + log(t) / 2 + Rational(1, 2)),
        ],
    )
    def test_an_edge_or_a_jump_that_moves_leaves_no_metric_but_an_entropy(self, density, domain, entropy):
        model = Model(density, {"x": domain}, {"t": POSITIVE})
        with pytest.raises(sg.NotRegularError, match="moves with t"):
            model.metric()
        assert same(model.entropy().expr, entropy)


def test_a_redundant_parametrisation_names_its_direction():
    model = Model("a b exp(-a b x)", {"x": POSITIVE}, {"a": POSITIVE, "b": POSITIVE})
    assert model.volume_element().expr == 0
    with pytest.raises(sg.SingularMetricError, match="da = -a/b, db = 1"):
        model.inverse_metric()


class TestSources:
    def test_unnormalised(self):
        model = Model.from_unnormalized("x^(a - 1) exp(-b x)", {"x": POSITIVE}, {"a": REALS, "b": REALS})
        assert set(model.region.where) == {a > 0, b > 0}
        assert same(model.metric().expr, families.Gamma().metric().expr)

    def test_a_normaliser_with_no_closed_form(self):
        model = Model.from_log_density("-a x^2 - x^4", {"x": REALS}, {"a": REALS}, normalize=True)
        x = np.linspace(-5, 5, 2001)
        weights = np.exp(-(x**2) - x**4)
        assert model.metric().compile()(1)[0, 0] == pytest.approx(np.cov(x**2, aweights=weights, ddof=0))
        assert model.expect("abs(x - 1)").compile()(1) == pytest.approx(
            np.average(abs(x - 1), weights=weights), rel=1e-4
        )

    def test_a_kink_inside_such_a_normaliser_stays_there(self):
        model = Model.from_unnormalized("exp(-x^3 - abs(x - a))", {"x": POSITIVE}, {"a": POSITIVE})
        x = (np.arange(40000) + 0.5) / 8000
        weights = np.exp(-(x**3) - abs(x - 0.5))
        assert model.metric().compile()(0.5)[0, 0] == pytest.approx(np.cov(np.sign(x - 0.5), aweights=weights, ddof=0))

    @pytest.mark.parametrize("density", ["erfc(a x)", "x^a"])
    def test_an_infinite_mass_cannot_be_normalised(self, density):
        with pytest.raises(sg.InputError, match="its mass is infinite"):
            Model.from_unnormalized(density, {"x": "(1, oo)" if density == "x^a" else REALS}, {"a": POSITIVE})

    def test_tables(self):
        assert same(
            Model.from_table(["t^2", "2 t (1 - t)", "(1 - t)^2"], {"t": UNIT}).metric()[0, 0], 2 / (t * (1 - t))
        )
        assert value(Model.from_table([["(1 - t)^2", "t (1 - t)"], ["t/2", "t/2"]], {"t": UNIT}).metric(), t=0.5) == 6
        assert Model.from_table({-1: "t", 5: "1 - t"}, {"t": UNIT}).expect("x").at(t=Rational(1, 2)) == 2
        with pytest.raises(sg.InputError, match="not normalised"):
            Model.from_table(["t", "t"], {"t": UNIT})

    def test_random_variables(self):
        from sympy import stats as symbolic

        rate, n = sympy.Symbol("rate", positive=True), sympy.Symbol("n", positive=True, integer=True)
        assert Model.from_random_variable(symbolic.Exponential("X", rate)).metric()[0, 0] == 1 / rate**2
        assert Model.from_random_variable(symbolic.Poisson("X", rate)).metric()[0, 0] == 1 / rate
        assert same(
            Model.from_random_variable(symbolic.Binomial("X", n, p), {p: UNIT}, [n]).metric()[0, 0], n / (p * (1 - p))
        )
        with pytest.raises(sg.InputError, match="one scalar random variable"):
            Model.from_random_variable(2 * symbolic.Exponential("X", rate))

    @pytest.mark.parametrize(
        "density", ["p DiracDelta(x) + (1 - p) r exp(-r x)", "Piecewise((p, x == 0), ((1 - p) r exp(-r x), True))"]
    )
    def test_point_masses(self, density):
        model = Model(density, {"x": "[0, oo)"}, {"p": UNIT, "r": POSITIVE})
        assert same(model.metric().expr, sympy.diag(1 / (p * (1 - p)), (1 - p) / r**2))


class TestModelsFromModels:
    def test_products_and_copies(self):
        assert (exponential() * poisson()).metric().expr == sympy.diag(r**-2, 1 / m)
        assert (exponential() * exponential()).expect("x_1 x_2").expr == r**-2
        assert poisson().copies("N").metric().at(N=6, m=2)[0] == 3
        assert same(exponential().copies(3).entropy().expr, 3 - 3 * log(r))
        with pytest.raises(sg.InputError, match="positive integer"):
            poisson().copies(0)

    def test_fixing(self):
        assert families.Gamma().fixed("a").metric().arguments == (b, a)
        assert families.Gamma().fixed(a=3).metric()[0, 0] == 3 / b**2
        with pytest.raises(sg.InputError, match="outside the domain"):
            families.Gamma().fixed(a=-1)

    def test_fixing_prefers_the_exact_name(self):
        model = sg.Model("exp(-(x - a)^2/(2 a_^2))/(sqrt(2 pi) a_)", {"x": "R"}, {"a": "R", "a_": "(0, oo)"})
        assert model.fixed(a_=2).metric().expr == sympy.Matrix([[sympy.Rational(1, 4)]])

    @pytest.mark.parametrize(
        ("model", "statistic", "at", "expected"),
        [
            (families.Normal, "exp(x)", {mu: 0, sigma: 2}, stats.lognorm(2).pdf(3)),
            (families.Normal, "x^2", {mu: 2, sigma: 1}, stats.ncx2(1, 4).pdf(3)),
            (exponential, "1/x", {r: 2}, stats.invgamma(1, scale=2).pdf(3)),
            (lambda: exponential().copies(3), "x_1 + x_2 + x_3", {r: 1}, stats.gamma(3).pdf(3)),
            (lambda: exponential().copies(2), "max(x_1, x_2)", {r: 1}, stats.exponweib(2, 1).pdf(3)),
            (lambda: poisson().copies(2), "x_1 + x_2", {m: 1}, stats.poisson(2).pmf(3)),
        ],
    )
    def test_transformed_variables(self, model, statistic, at, expected):
        assert float(model().transformed(statistic).density.subs({**at, "y": 3})) == pytest.approx(expected)

    def test_censoring_grouping_and_truncation(self):
        c = sympy.Symbol("c")
        assert same(exponential().information_lost(exponential().censored(upper="c"))[0, 0], sympy.exp(-r * c) / r**2)
        assert same(exponential().grouped(["c"]).metric()[0, 0], c**2 / (sympy.exp(r * c) - 1))
        assert value(families.Normal().grouped([0]).metric(), mu=0, sigma=1)[0, 0] == pytest.approx(2 / np.pi)
        positive = fisher_information(lambda x, m: stats.poisson.pmf(x, m) / -np.expm1(-m), [1.5], range(1, 40))
        assert value(poisson().truncated(lower=1).metric(), m=1.5) == pytest.approx(positive)
        capped = fisher_information(
            lambda x, m: stats.poisson.pmf(x, m) if x < 2 else stats.poisson.sf(1, m), [1.5], range(3)
        )
        assert value(poisson().censored(upper=2).metric(), m=1.5) == pytest.approx(capped)
        with pytest.raises(sg.InputError, match="increasing order"):
            exponential().grouped([2, 1])

    def test_markov_kernels(self):
        noisy = families.Normal().through("exp(-(y - x)^2/2)/sqrt(2 pi)", {"y": REALS})
        assert same(noisy.metric()[0, 0], 1 / (1 + sigma**2))
        thinned = poisson().through("binomial(x, y) p^y (1 - p)^(x - y)", {"y": NATURALS}, {"p": UNIT})
        assert same(poisson().information_lost(thinned)[0, 0], (1 - p) / m)

    def test_sufficiency(self):
        normal, sample = families.Normal(), families.Normal().copies(3)
        assert sample.is_sufficient("x_1 + x_2 + x_3", "x_1^2 + x_2^2 + x_3^2")
        assert not sample.is_sufficient("x_1 + x_2 + x_3")
        assert normal.fixed(mu=0).is_sufficient("abs(x)")
        assert not normal.fixed(sigma=1).is_sufficient("x^2")
        assert poisson().copies(2).is_sufficient("x_1 + x_2")
        assert not poisson().copies(2).is_sufficient("x_1 + 2 x_2")
        with pytest.raises(sg.InputError, match="may not depend on the parameters"):
            normal.is_sufficient("x - mu")


def test_a_ratio_whose_slope_changes_sign_with_another_variable():
    """A ratio of centred normal variables with variances 2 and covariance 1 has a Cauchy law."""
    ratio = sg.families.Normal().copies(3).transformed("(x_3 - x_1)/(x_2 - x_1)")
    found = ratio.definition().at(mu=1, sigma=2, y=3)
    assert float(found) == pytest.approx(stats.cauchy(0.5, 0.75**0.5).pdf(3))


def test_the_entropy_of_an_exponential_family_needs_only_its_carrier():
    entropy = Model("2 a (1 - x) (x (2 - x))^(a - 1)", {"x": UNIT}, {"a": POSITIVE}).entropy()
    assert {type(call) for call in entropy.expr.atoms(sympy.Function)} == {log, sympy.polygamma}
    # (1 - x)² has the beta law with 1 and a, and its derivative gives the rest.
    squares = stats.beta(1, 2.5)
    assert entropy.at(a=2.5) == pytest.approx(squares.entropy() - squares.expect(lambda u: np.log(2 * np.sqrt(u))))

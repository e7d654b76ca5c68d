import numpy as np
import pytest
import sympy
from scipy import integrate, stats

import symgeom as sg
from symgeom import families, inference
from tests.inference.examples import normal_around, same, signal


def test_cramer_rao_bound():
    normal = families.Normal()
    assert same(inference.cramer_rao_bound(normal), [["sigma^2", 0], [0, "sigma^2/2"]])
    assert same(inference.cramer_rao_bound(normal, "mu/sigma"), "1 + mu^2/(2 sigma^2)")
    moments = inference.cramer_rao_bound(normal, ["mu", "mu^2 + sigma^2"])  # attained by the means of x and x²
    assert same(moments, [["sigma^2", "2 mu sigma^2"], ["2 mu sigma^2", "4 mu^2 sigma^2 + 2 sigma^4"]])


@pytest.mark.parametrize(
    ("function", "slopes"), [("Min(u, 50)", [1, 0]), ("abs(u - 50)", [1, 1]), ("floor(u)", [0, 0])]
)
def test_no_bound_on_a_kink(function, slopes):
    bound = inference.cramer_rao_bound(normal_around("u"), function)
    assert bound.compile()([49.5, 50.5, 50]) == pytest.approx([*slopes, np.nan], nan_ok=True)
    with pytest.raises(sg.SymgeomError, match="u = 50"):
        bound.at(u=50)


def test_efficient_information_and_score():
    gamma = families.Gamma()
    assert same(inference.efficient_information(gamma, "a"), [["trigamma(a) - 1/a"]])
    score, law = inference.efficient_score(gamma, "a").compile(), stats.gamma(2.5, scale=1 / 3)
    assert law.expect(lambda x: score(2.5, 3, x)[0] * (2.5 / 3 - x)) == pytest.approx(0, abs=1e-9)
    assert law.expect(lambda x: score(2.5, 3, x)[0] ** 2) == pytest.approx(float(sympy.polygamma(1, 2.5)) - 0.4)
    with pytest.raises(sg.InputError, match="undeclared symbol"):
        inference.efficient_information(gamma, "c")


def test_efficient_estimator_exists_in_mean_coordinates_only():
    x = sympy.Symbol("x")
    assert list(inference.efficient_estimator(families.Poisson()).value) == [x]
    assert inference.efficient_estimator(families.Normal(), "mu^2 + sigma^2").value.expr == x**2
    assert not inference.efficient_estimator(families.Normal())
    assert not inference.efficient_estimator(signal())
    assert not inference.efficient_estimator(families.Cauchy())
    found = inference.efficient_estimator(families.Categorical(2)).value
    assert [list(found.at(x=n)) for n in range(3)] == [[0, 0], [1, 0], [0, 1]]


@pytest.mark.parametrize("alpha", [1, 0, 0.5, -1])
def test_alpha_variance_and_its_bound_by_quadrature(alpha):
    model, a = sg.Model("r exp(-r x)", {"x": "(0, oo)"}, {"r": "(0, oo)"}), lambda x: x * np.exp(-2 * x)

    def p(x, r=1.5):
        return r * np.exp(-r * x)

    def mean(r):
        return integrate.quad(
            lambda x: a(x) * (np.log(p(x, r)) if alpha == -1 else 2 / (1 + alpha) * p(x, r) ** ((1 + alpha) / 2)), 0, 60
        )[0]

    mu = integrate.quad(lambda x: a(x) * p(x) ** ((1 + alpha) / 2), 0, 60)[0]
    spread = integrate.quad(lambda x: (a(x) - mu * p(x) ** ((1 - alpha) / 2)) ** 2 * p(x) ** alpha, 0, 60)[0]
    bound = ((mean(1.5001) - mean(1.4999)) / 0.0002 * 1.5) ** 2
    expected = {inference.alpha_expectation: mean(1.5), inference.variance: spread, inference.variance_bound: bound}
    for function, value in expected.items():
        assert float(function(model, "x exp(-2 x)", alpha).at(r=1.5)) == pytest.approx(value, 1e-6)


def test_the_bound_is_attained_on_the_whole_simplex_and_by_tangent_variables():
    assert inference.attains_bound(families.Categorical(2), "x^3 + 1")
    assert inference.attains_bound(families.Categorical(2), "x^3 + 1", 0)
    assert inference.attains_bound(families.Normal(), ["x", "x^2"])
    assert not inference.attains_bound(families.Normal(), "x^3")


def test_representations():
    model = normal_around("u")
    assert same(inference.e_representation(model), ["x0 - u"])
    assert same(inference.m_representation(model, [2]), "2 (x0 - u) exp(-(x0 - u)^2/2)/sqrt(2 pi)")
    root = inference.representation(families.Gamma(), 0).compile()
    assert integrate.quad(lambda x: np.prod(root(2.5, 3, x)), 0, 50)[0] == pytest.approx(-1 / 3)  # g_ab, by (2.55)


def test_transport():
    """From (1/2, 1/4, 1/4) to (1/5, 3/10, 1/2)."""
    model, ends = families.Categorical(2), {"p_1_p": "1/4", "p_2_p": "1/4", "p_1_q": "3/10", "p_2_q": "1/2"}
    moved = inference.e_transport(model, "1 - 3x + 5x(x - 1)/2"), inference.m_transport(model, "1 - 8x + 4x^2")
    e, m = ([5 * formula.at(x=x, **ends) for x in range(3)] for formula in moved)
    assert e == [7, -8, 2] and [value * 2 for value in m] == [25, -25, 5]
    with pytest.raises(sg.NotRegularError, match="support"):
        inference.e_transport(sg.Model("1/t", {"x": "(0, t)"}, {"t": "(0, oo)"}), "x - t/2")


MODELS = {
    "gamma": (families.Gamma, "a"),
    "gamma rate": (families.Gamma, "b"),
    "Weibull": (families.Weibull, "k"),
    "Weibull scale": (families.Weibull, "s"),
    "beta": (families.Beta, "a"),
    "normal": (families.Normal, "mu"),
    "ratio of means": (lambda: normal_around("a", "a u", parameters="u a"), "u"),
    "Student scale": (lambda: families.StudentT().fixed(mu=0), "s"),
    "two of interest": (lambda: families.Dirichlet(3), ["a_1", "a_2"]),
    "two nuisances": (lambda: normal_around("a + u^2", "b + a u", "u", parameters="u a b"), "u"),
    "coupled nuisances": (lambda: normal_around("a exp(u)", "b + a u^2", "u", parameters="u a b"), "u"),
}


@pytest.mark.parametrize("name", MODELS)
def test_orthogonal_parameters(name):
    """The gradient of each is orthogonal to that of each parameter of interest, and they are coordinates together."""
    make, of = MODELS[name]
    model = make()
    new = sympy.Matrix(inference.orthogonal_parameters(model, of)).jacobian(model.coordinates)
    point = dict(zip(model.coordinates, (0.7, 1.9, 1.2), strict=False))
    slopes = np.array(new.subs(point), float)
    kept = np.eye(model.dimension)[[str(x) in of for x in model.coordinates]]
    assert slopes @ np.linalg.solve(model.metric().compile()(*point.values()), kept.T) == pytest.approx(0, abs=1e-10)
    assert np.linalg.matrix_rank(np.r_[kept, slopes]) == model.dimension


def test_orthogonal_parameters_of_cox_and_reid_and_none():
    assert same(inference.orthogonal_parameters(families.Weibull(), "k"), ["s exp((1 - EulerGamma)/k)"])
    twisted = sg.StatisticalManifold([[1, 0, 0], [0, "1 + a^2", "a"], [0, "a", 1]], "a b c")
    with pytest.raises(sg.DerivationError, match="do not commute"):
        inference.orthogonal_parameters(twisted, ["a", "b"])


def test_a_function_brings_its_symbols_and_conditions():
    model = sg.Model("a/x^(a + 1)", {"x": "(1, oo)"}, {"a": "(0, oo)"})
    assert str(inference.cramer_rao_bound(model, model.expect("x")).conditions) == "a > 1"
    assert inference.cramer_rao_bound(model, sympy.Matrix(["c*a"])).at(a=2, c=3)[0, 0] == 36
    with pytest.raises(sg.InputError, match="undeclared symbol 'b'"):
        inference.cramer_rao_bound(model, "1/b")


def test_the_share_of_a_step_is_efficient():
    model = sg.Model("Piecewise((w, x < 1), (1 - w, True))", {"x": "(0, 2)"}, {"w": "(0, 1)"})
    assert inference.efficient_estimator(model).value.compile()([0.5, 1.5]).ravel().tolist() == [1, 0]


def test_an_estimator_that_jumps_with_the_parameter_is_none():
    assert not inference.efficient_estimator(normal_around("u"), "|u|")  # sign(u) x


def test_the_locally_unbiased_estimator_attains_the_bound():
    model, law = families.Weibull(), stats.weibull_min(2, scale=3)
    estimator = inference.locally_unbiased_estimator(model, "k s").compile()
    mean, square = (law.expect(lambda x, n=n: estimator(2, 3, x) ** n, ub=30) for n in (1, 2))
    assert mean == pytest.approx(6)
    assert square - mean**2 == pytest.approx(float(inference.cramer_rao_bound(model, "k s").at(k=2, s=3)), rel=1e-6)


def test_an_estimand_must_be_real_and_a_variable_declared():
    with pytest.raises(sg.DivergenceError, match="mu > 0"):
        inference.cramer_rao_bound(families.Normal(), "sqrt(mu)").at(mu=-1, sigma=1)
    with pytest.raises(sg.InputError, match="did you mean 'x'"):
        inference.variance(families.Normal(), "X")

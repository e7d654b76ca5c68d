"""Indexed formulas against the component results at fixed sizes, published forms, SciPy and mpmath."""

import pickle
from functools import cache

import mpmath
import numpy as np
import pytest
import sympy
from scipy import special
from sympy import IndexedBase, KroneckerDelta, Product, Rational, Sum, exp, log, sqrt

import symgeom as sg
from symgeom.dimension.index_calculus import IndexCalculus

n, i, j, k, alpha, c = sympy.symbols("n i j k alpha c")
x, w = IndexedBase("x"), IndexedBase("w")


def total(summand, index=i):
    return Sum(summand, (index, 1, n))


@cache
def family(name, parametrisation=None):
    return getattr(sg.families, name)(n, parametrisation)


def agree(indexed, component, size):
    """At a point of every domain used here, as compiled code and as written out."""
    rng = np.random.default_rng(size)
    values = [rng.uniform(0.05, 0.22, size) if isinstance(a, IndexedBase) else 3.0 for a in indexed.arguments]
    point = dict(zip(component.arguments, map(sympy.Float, np.hstack(values)), strict=True))
    expected = np.array([component.expr.xreplace(point)], float)
    assert indexed.compile()(*values) == pytest.approx(expected.reshape(component.shape), rel=1e-8, abs=1e-9)


@pytest.mark.parametrize(
    ("name", "parametrisation", "size"),
    [
        *(("Categorical", None, size) for size in (1, 2, 3, 4)),
        *(("Multinomial", None, size) for size in (1, 2, 3, 4)),
        *(("Dirichlet", None, size) for size in (2, 3, 4)),  # of size 1 it is a point
        ("Categorical", "logits", 1),
    ],
)
def test_families_agree_with_their_components(name, parametrisation, size):
    indexed, model = family(name, parametrisation), getattr(sg.families, name)(size, parametrisation)
    for method in ("metric", "inverse_metric", "kl", "skewness"):
        agree(getattr(indexed, method)(), getattr(model, method)(), size)
    if (name, size) != ("Dirichlet", 4):
        agree(indexed.scalar_curvature(alpha), model.scalar_curvature(alpha), size)
    if size == 2:
        agree(indexed.connection(alpha), model.connection(alpha), size)


def test_the_simplex_reads_as_in_the_texts():
    simplex = family("Categorical")
    (p,) = simplex.coordinates
    rest = 1 - total(p[sympy.Symbol("l")], sympy.Symbol("l"))
    assert simplex.metric().expr == KroneckerDelta(i, j) / p[i] + 1 / rest
    assert simplex.metric()[1, 1] == 1 / p[1] + 1 / rest
    assert simplex.inverse_metric().expr == KroneckerDelta(i, j) * p[i] - p[i] * p[j]
    assert sympy.expand(simplex.scalar_curvature(alpha).expr - n * (n - 1) * (1 - alpha**2) / 4) == 0
    assert simplex.skewness().shape == (n, n, n)
    assert simplex.metric().latex().startswith(r"g_{i j} = \frac{\delta_{i j}}{p_{i}} + \frac{1}{p_{0}}")
    assert r"\frac{q_{l}}{q_{l}'}" in simplex.kl().latex(points="primes", symbols={"p": "q"})


POTENTIALS = {
    "barrier": (-total(w[i] * log(x[i])) - log(1 - total(x[i])), "(0, oo)", {w: "(0, oo)"}, [total(x[i]) < 1]),
    "rank two": (total(exp(x[i])) + total(x[i] ** 2) ** 2 + c * exp(total(x[j], j)), "R", {c: "(0, oo)"}, []),
    "double sum": (Sum((x[i] - x[j]) ** 2, (i, 1, n), (j, 1, n)) + total(i * x[i] ** 4), "(0, oo)", {}, []),
}


@pytest.mark.parametrize(
    ("name", "size"), [*(("barrier", size) for size in (1, 2, 3, 4)), ("rank two", 2), ("double sum", 3)]
)
def test_potentials_agree_with_their_components(name, size):
    psi, domain, constants, where = POTENTIALS[name]
    indexed = potential(name)
    entries = {base[m]: sympy.Symbol(f"{base}{m}") for base in (x, w) for m in range(1, size + 1)}
    psi, *where = (part.subs(n, size).doit().xreplace(entries) for part in (psi, *where))
    own = [{entries[base[m]]: d for m in range(1, size + 1)} for base, d in ((x, domain), (w, "(0, oo)"))]
    component = sg.Potential(psi, own[0], own[1] if w in constants else constants, where)
    for method in ("metric", "divergence", *(["inverse_metric", "skewness"] if size == 2 else [])):
        agree(getattr(indexed, method)(), getattr(component, method)(), size)
    if size == 2 and name == "barrier":
        agree(indexed.scalar_curvature(alpha), component.scalar_curvature(alpha), size)


def test_a_sum_within_a_sum():
    potential, point = sg.IndexedPotential(-total(log(x[i] + total(x[j], j))), {x: "(0, oo)"}), np.array([1.0, 2, 4])
    rows = (np.eye(3) + 1) / (point + point.sum())[:, None]
    assert potential.metric().compile()(point) == pytest.approx(rows.T @ rows)


@cache
def potential(name):
    psi, domain, constants, where = POTENTIALS[name]
    return sg.IndexedPotential(psi, {x: domain}, constants, where)


@pytest.mark.parametrize(
    ("psi", "domain", "phi", "inside", "outside"),
    [
        (log(1 + total(exp(x[i]))), "R", lambda e: -special.entr([*e, 1 - sum(e)]).sum(), [0.1, 0.6], [0.5, 0.6]),
        (-Sum(log(x[k]), (k, 0, n - 1)), "(0, oo)", lambda e: -sum(1 + np.log(-e)), [-1, -3], [-1, 3]),
        (sqrt(1 + total(x[i] ** 2)), "R", lambda e: -np.sqrt(1 - e @ e), [0.3, -0.5], [0.8, -0.8]),
        (total(x[i] - 2 * sqrt(x[i])), "(0, oo)", lambda e: sum(1 / (1 - e)), [0.5, -2], [0.5, 2]),
        (total(0.5 * x[i] ** 2), "(1, 2)", lambda e: e @ e / 2, [1.5, 1.2], [1.5, 3]),
    ],
)
def test_dual_potentials_and_their_domains(psi, domain, phi, inside, outside):
    values = sg.IndexedPotential(psi, {x: domain}).dual_potential().compile()([inside, outside])
    assert values[0] == pytest.approx(phi(np.array(inside)))
    assert np.isnan(values[1])


def test_a_dual_potential_has_no_gap_at_zero():
    """Each is the greatest value of η·x - ψ(x), which here lies on the first axis."""
    t = np.linspace(0, 0.9, 90_001)
    ball = sg.IndexedPotential(-log(1 - total(x[i] ** 2) / n), {x: "(-1, 1)"}).dual_potential().compile()
    assert ball([[0, 0], [0.5, 0]]) == pytest.approx([0, max(t / 2 + np.log(1 - t**2 / 2))])
    assert np.isnan(ball([3, 0]))  # the slope is 2 at the edge
    box = sg.IndexedPotential(-total(log(1 - x[i] ** 2)), {x: "(-1, 1)"}).dual_potential().compile()
    assert box([[0, 0], [0.5, 0]]) == pytest.approx([0, max(t / 2 + np.log(1 - t**2))])


def test_a_product_of_positive_factors():
    point = np.array([0.5, 2, 3])
    metric = sg.IndexedPotential(-total(log(x[i])) + Product(1 / x[i], (i, 1, n)), {x: "(0, oo)"}).metric()
    expected = (np.eye(3) + (np.eye(3) + 1) / point.prod()) / np.outer(point, point)
    assert metric.compile()(point) == pytest.approx(expected)


def test_no_sum_captures_a_free_index():
    psi = total(x[i] ** 2) + total(i * x[i]) ** 2 + total(x[i]) ** 2
    gradient = sg.IndexedPotential(psi, {x: "R"}, where=[total(x[i] - x[j]) < 2]).dual_coordinates().compile()
    assert gradient([1, 2]) == pytest.approx([2 + 2 * 5 + 2 * 3, 4 + 4 * 5 + 2 * 3])
    assert np.isnan(gradient([1, 4])).all()


def test_an_inverse_drops_no_term():
    calculus = IndexCalculus(family("Categorical").metric().space)
    with pytest.raises(sg.DerivationError, match="diagonal one plus"):
        calculus.inverse(KroneckerDelta(i, j) + KroneckerDelta(i, k))


def test_dual_potentials_of_the_families():
    counts = np.array([1.0, 2.5, 1.5])
    expected = special.xlogy(counts, counts / 5).sum()
    assert family("Multinomial").dual_potential().compile()(counts[:2], 5) == pytest.approx(expected)
    a = np.array([2.0, 3.0, 0.5])
    expected = a @ (special.psi(a) - special.psi(a.sum())) - special.gammaln(a).sum() + special.gammaln(a.sum())
    assert family("Dirichlet").negentropy().compile()(a) == pytest.approx(expected)
    with pytest.raises(sg.DerivationError, match="negentropy"):
        family("Dirichlet").dual_potential()


def test_a_long_natural_gradient_solves_the_metric():
    rng = np.random.default_rng(0)
    a, d = rng.uniform(0.1, 5, 100_000), rng.normal(size=100_000)
    step = sg.natural_gradient(family("Dirichlet")).compile()(a=a, d_a=d)
    assert np.allclose(special.polygamma(1, a) * step - special.polygamma(1, a.sum()) * step.sum(), d, atol=1e-8)


def test_a_result_is_never_an_argument():
    p = np.array([[0.2, 0.3], [0.9, 0.9]])
    assert np.isnan(family("Categorical").expectation_parameters().compile()(p)[1]).all()
    assert p[1, 0] == 0.9


def test_close_points_and_overflow_take_more_digits():
    p, q = np.array([2.0, 3.0, 40.0]), np.array([2.0, 3.0 + 1e-7, 40.0])
    with mpmath.workdps(60):
        a, b = ([mpmath.mpf(value) for value in point] for point in (p, q))
        terms = (
            mpmath.loggamma(t) - mpmath.loggamma(s) + (s - t) * (mpmath.psi(0, s) - mpmath.psi(0, sum(a)))
            for s, t in zip(a, b, strict=True)
        )
        expected = float(sum(terms) + mpmath.loggamma(sum(a)) - mpmath.loggamma(sum(b)))
    assert family("Dirichlet").kl().compile()(p, [q, p]) == pytest.approx([expected, 0], rel=1e-10, abs=0)
    logits = family("Categorical", "logits")
    assert logits.expectation_parameters().compile()([800, 799]) == pytest.approx(special.softmax([800, 799]))
    assert logits.metric().compile()([[800, 800]])[0] == pytest.approx(np.array([[1, -1], [-1, 1]]) / 4)
    assert logits.metric().compile()([40.0])[0, 0] == pytest.approx(np.exp(-40), rel=1e-10, abs=0)


def test_batches_broadcast_and_are_nan_outside():
    metric = family("Multinomial").metric().compile()
    points = np.array([[0.2, 0.3], [0.6, 0.5], [-0.1, 0.5], [np.nan, 0.1]])
    values = metric(p=points, N=[[2], [2.5]])
    assert values.shape == (2, 4, 2, 2)
    assert values[0, 0] == pytest.approx(2 * (np.diag(1 / points[0]) + 2))
    assert np.isnan(values[0, 1:]).all() and np.isnan(values[1]).all()
    assert metric(np.empty((0, 3)), 1).shape == (0, 3, 3)
    with pytest.raises(ValueError, match="one size"):
        family("Categorical").kl().compile()([0.1, 0.2], [0.1])


def test_values_sizes_and_pickles():
    simplex = pickle.loads(pickle.dumps(family("Categorical")))
    metric = pickle.loads(pickle.dumps(simplex.metric()))
    assert metric.at(p=["1/4", Rational(1, 4)]) == sympy.Matrix([[6, 2], [2, 6]])
    assert sympy.cancel(metric.at(n=2) - sg.families.Categorical(2).metric().expr) == sympy.zeros(2)
    assert simplex.kl().at(p_p=[0, "1/2"], p_q=["1/4", "1/4"]).expand() == log(2) / 2
    assert simplex.scalar_curvature(alpha).at(alpha=1) == 0
    assert pickle.loads(pickle.dumps(metric.compile()))([0.5]) == pytest.approx(4)
    assert "symgeom." not in metric.source().split('"""', 2)[2]
    with pytest.raises(sg.InputError, match="outside the domain"):
        metric.at(p=[0.7, 0.7])
    with pytest.raises(sg.CodeGenerationError, match="of_size"):
        metric.compile("jax")


def test_names_that_clash_with_ours():
    m, np_, size, j = IndexedBase("m"), sympy.Symbol("np"), sympy.Symbol("i"), sympy.Idx("j")
    metric = sg.IndexedPotential(np_ * Sum(exp(m[j]), (j, 1, size)), {m: "R"}, {np_: "(0, oo)"}).metric()
    assert metric.compile()([0.0, 1.0], 2) == pytest.approx(np.diag([2, 2 * np.e]))
    assert sg.families.Categorical(sympy.Symbol("p")).scalar_curvature().at(p=3) == Rational(3, 2)


@pytest.mark.parametrize(
    ("psi", "message"),
    [
        (-total(x[i] ** 2), "not convex"),
        (total(x[i] ** 2) + x[1], "general entry"),
        (total((x[i + 1] - x[i]) ** 2), "general entry"),
        (Sum(sqrt(1 + (x[i] - x[j]) ** 2), (i, 1, n), (j, 1, n)), "ties two indices"),
        (total(x[i] ** 2) + total(KroneckerDelta(i, 1) * x[i] ** 2), "singles out"),
        (total(x[i] ** 2) + total(KroneckerDelta(i, n) * exp(x[i])), "singles out"),
        (total(x[i] ** 2) + Product(x[i], (i, 1, n)), "must be positive"),
        (total(c * x[i] ** 2), "c is not declared"),
        (Sum(x[i] ** 2, (i, 1, 3)), "one symbol"),
        ("x^2", "SymPy expression"),
    ],
)
def test_bad_potentials_are_refused(psi, message):
    with pytest.raises(sg.InputError, match=message):
        sg.IndexedPotential(psi, {x: "R"})


def test_a_singular_metric_has_no_inverse():
    with pytest.raises(sg.SingularMetricError):
        sg.IndexedPotential(log(total(exp(x[i]))), {x: "R"}).inverse_metric()


def test_at_one_size_it_is_an_ordinary_formula():
    """The trinomial metric is diag(1/p) plus 1/p_0 throughout."""
    metric = sg.families.Categorical(sympy.Symbol("n")).metric().of_size(2)
    assert [x.name for x in metric.arguments] == ["p_1", "p_2"]
    np.testing.assert_allclose(metric.compile()(0.2, 0.3), np.diag([1 / 0.2, 1 / 0.3]) + 1 / 0.5)


@pytest.mark.parametrize("index", [0, -1, Rational(1, 2)])
def test_a_component_counts_as_the_sums_do(index):
    metric, p = family("Categorical").metric(), IndexedBase("p")
    assert sympy.expand(metric[1, 1] - metric[1, 2]) == 1 / p[1]
    with pytest.raises(sg.InputError, match="counts from 1"):
        metric[index, index]

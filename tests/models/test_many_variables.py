"""Models in many variables, whose results must neither swell nor go unchecked."""

import math

import numpy as np
import pytest
import sympy
from scipy import integrate, stats

from symgeom import InputError, Model, families
from tests.models.values import POSITIVE, REALS, UNIT


def named(letter, size, domain):
    return {f"{letter}_{i}": domain for i in range(size)}


def point(letter, **ends):
    return {f"{letter}_{i}_{end}": x for end, values in ends.items() for i, x in enumerate(values)}


def dirichlet(size, shapes=POSITIVE):
    x, a = list(named("x", size - 1, UNIT)), named("a", size, shapes)
    powers = (
        f"({base})^({shape} - 1)/gamma({shape})" for base, shape in zip([*x, f"1 - {' - '.join(x)}"], a, strict=True)
    )
    return Model(f"gamma({' + '.join(a)}) {' '.join(powers)}", dict.fromkeys(x, UNIT), a, where=f"{' + '.join(x)} < 1")


def test_divergences_of_independent_variables_stay_short():
    model, random = families.DiagonalNormal(3), np.random.default_rng(0)
    means, scales = random.normal(size=(2, 3)), random.uniform(1, 1.3, (2, 3))
    at = {
        f"{name}_{i + 1}_{end}": values[n, i]
        for name, values in (("mu", means), ("sigma", scales))
        for n, end in enumerate("pq")
        for i in range(3)
    }
    x = np.linspace(-40, 40, 801)
    p, q = stats.norm.logpdf(x, means[..., None], scales[..., None])
    affinity = integrate.trapezoid(np.exp(2 * p - q), x).prod()
    renyi, chi_square = model.renyi_divergence(2), model.chi_square_divergence()
    assert float(renyi.expr.subs(at)) == pytest.approx(math.log(affinity))
    assert float(chi_square.at(**at)) == pytest.approx(affinity - 1)
    assert renyi.at(**at | {"sigma_3_p": 2}) == sympy.oo
    assert max(sympy.count_ops(renyi.expr), sympy.count_ops(chi_square.expr)) < 70


def test_the_relative_entropy_of_independent_counts():
    density = " ".join(f"(a_{i}^x_{i} exp(-a_{i})/factorial(x_{i}))" for i in range(3))
    found, p, q = Model(density, named("x", 3, "{0..oo}"), named("a", 3, POSITIVE)).kl(), [1, 2, 3], [4, 1, 5]
    first, second = (stats.poisson.pmf(np.arange(60)[:, None], rates) for rates in (p, q))
    assert float(found.at(**point("a", p=p, q=q))) == pytest.approx(stats.entropy(first, second).sum())


def test_a_sum_in_an_exponent_is_parted():
    shifted = Model("exp(3 m/s - (x + y + z)/s)/s^3", dict.fromkeys("xyz", "(m, oo)"), {"m": REALS, "s": POSITIVE})
    overlap = integrate.quad(lambda x: np.sqrt(stats.expon.pdf(x, 0, 2) * stats.expon.pdf(x, 1, 3)), 1, np.inf)[0]
    found = shifted.bhattacharyya_coefficient()
    assert found.is_closed_form and float(found.at(m_p=0, s_p=2, m_q=1, s_q=3)) == pytest.approx(overlap**3)


def test_groups_that_differ_between_two_models_are_not_parted():
    apart = Model("r^3 exp(-r (x + y + z))", dict.fromkeys("xyz", POSITIVE), {"r": POSITIVE})
    ordered = Model("2 exp(-x - y - z)", {"x": POSITIVE, "y": "(x, oo)", "z": POSITIVE}, {})
    # Half of the octant, on which the root of the product is sqrt(2 r^3) exp(-(1 + r)(x + y + z)/2).
    assert float(ordered.bhattacharyya_coefficient(apart).at(r_q=3)) == pytest.approx(math.sqrt(54) / 16)


@pytest.mark.parametrize("model", ["lifetimes", "dirichlet"])
def test_a_divergence_is_finite_beyond_a_declared_domain_that_is_narrow(model):
    p, q = [1.25, 2, 3, 2], [2, 2, 3, 2]  # 2p - q is under 1
    if model == "lifetimes":
        density = " ".join(f"a_{i} exp(-a_{i} x_{i})" for i in range(4))
        found = Model(density, named("x", 4, POSITIVE), named("a", 4, "(1, oo)")).chi_square_divergence()
        first, second = stats.expon(scale=1 / p[0]), stats.expon(scale=1 / q[0])
    else:
        found = dirichlet(4, "(1, oo)").chi_square_divergence()
        first, second = stats.beta(p[0], 7), stats.beta(q[0], 7)
    # Only the law of the first variable differs.
    expected = integrate.quad(lambda x: np.exp(2 * first.logpdf(x) - second.logpdf(x)), *first.support())[0] - 1
    assert float(found.at(**point("a", p=p, q=q))) == pytest.approx(expected)


def test_a_simplex_typed_as_a_condition():
    shapes = np.arange(2, 12)
    found = dirichlet(10).entropy()
    assert float(found.at(**{f"a_{i}": a for i, a in enumerate(shapes)})) == pytest.approx(
        stats.dirichlet(shapes).entropy()
    )
    assert found.derivation.checks[0].startswith("confirmed")


@pytest.mark.parametrize(
    ("domain", "where", "volume"),
    [
        ("(1, oo)", "x + 2 y + 3 z < 12", "6"),
        ("(0, 1)", "x + y + z < 2", "5/6"),  # the upper faces remain
        ("{0..9}", "x + y + z <= 4", "35"),
        ("{1..9}", "x + y + z < 7", "20"),
        ("{0..9}", "x + y + z < 9/2", "35"),
        ("{0..2}", "x + y + z <= 3", "17"),
    ],
)
def test_the_volume_under_a_plane(domain, where, volume):
    variables = dict.fromkeys("xyz", domain)
    assert Model.from_unnormalized("1", variables, {}, where=where).density == 1 / sympy.Rational(volume)


def test_the_wrong_mass_of_a_large_simplex_is_refused():
    with pytest.raises(InputError, match="not normalised"):
        Model("362881 + 100", named("x", 9, UNIT), {}, where=" + ".join(named("x", 9, UNIT)) + " < 1")


def test_the_information_of_independent_variables_adds_up():
    """Three Cauchy laws share a scale, beside a count and a variable that tells nothing."""
    density = " ".join(f"(s/(pi (s^2 + (x_{i} - m_{i})^2)))" for i in range(3)) + " s^k exp(-s - y)/factorial(k)"
    variables = named("x", 3, REALS) | {"k": "{0..oo}", "y": POSITIVE}
    model = Model(density, variables, named("m", 3, REALS) | {"s": POSITIVE})
    metric, skewness, s = model.metric(), model.skewness(), model.coordinates[-1]
    assert (2 * s**2 * metric.expr).expand() == sympy.diag(1, 1, 1, 3 + 2 * s)
    assert {index: skewness[index] for index in skewness.quantity.components} == {(3, 3, 3): 1 / s**2}
    assert all(check.startswith("confirmed") for check in metric.derivation.checks + skewness.derivation.checks)


def test_a_copula_whose_inner_integral_is_hypergeometric(monkeypatch):
    """In Clayton's, the copula's own value has the distribution function v + (v - v^(1 + t))/t."""
    monkeypatch.setattr("symgeom.expectation.fallback.BUDGET", 0)
    density = "(1 + t) (x y)^(-1 - t) (x^(-t) + y^(-t) - 1)^(-2 - 1/t)"
    found = Model(density, {"x": UNIT, "y": UNIT}, {"t": POSITIVE}).expect("log(x^(-t) + y^(-t) - 1)")
    assert found.at(t=2.0) == pytest.approx(2 + 2 / 3)

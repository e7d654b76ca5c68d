"""Immersions, divergences and projections that are found from a metric and a connection alone."""

import numpy as np
import pytest
import sympy
from scipy import integrate, optimize

from symgeom import (
    AffineImmersion,
    DerivationError,
    InputError,
    Measure,
    Model,
    Potential,
    StatisticalManifold,
    families,
)

R, P = "(-oo, oo)", "(0, oo)"
NORMAL, SIMPLEX = families.Normal(), families.Categorical(2)
SOLVABLE = StatisticalManifold([["1/y^2", 0, 0], [0, "1/y^2", 0], [0, 0, "y^2"]], {"x": R, "y": P, "z": R})


def numbers(formula, **values):
    return np.array(sympy.Array(formula.at(**values)).tolist() if formula.shape else formula.at(**values), float)


def value_of(formula, *values):
    return float(formula.expr.subs(zip(formula.arguments, values, strict=True)))


def alpha_divergence(p, q, alpha):
    p, q = (np.array([*point, 1 - sum(point)]) for point in (p, q))
    return 4 / (1 - alpha**2) * (1 - p ** ((1 - alpha) / 2) @ q ** ((1 + alpha) / 2))


def test_kuroses_divergence_on_the_simplex_is_the_alpha_divergence():
    p, q = (0.2, 0.3), (0.5, 0.25)
    assert value_of(SIMPLEX.canonical_divergence("alpha"), *p, *q, 0.4) == pytest.approx(alpha_divergence(p, q, 0.4))
    logits = np.log(np.array([*p, *q]) / [0.5, 0.5, 0.25, 0.25])
    softmax = SIMPLEX.exponential_family().natural_model()
    assert value_of(softmax.canonical_divergence(3), *logits) == pytest.approx(alpha_divergence(p, q, 3))


def test_riemannian_space_forms():
    sphere = StatisticalManifold([[1, 0], [0, "sin(u)^2"]], {"u": "(0, pi)", "v": R})
    assert sphere.canonical_divergence().compile()(0.3, 2, 1.4, 2) == pytest.approx(1 - np.cos(1.1))
    weibull, c = families.Weibull(), 6 / np.pi**2
    expected = (np.cosh(np.sqrt(c) * weibull.distance([1, 2], [3, 0.5])) - 1) / c
    assert value_of(weibull.canonical_divergence(0), 1, 2, 3, 0.5) == pytest.approx(expected)


def test_a_flat_manifold_gets_the_kullback_leibler_divergence():
    assert NORMAL.canonical_divergence(-1).compile()(0, 1, 1, 2) == pytest.approx(np.log(2) - 1 / 4)
    assert NORMAL.copies("n").canonical_divergence(-1).compile()(0, 1, 1, 2, 8) == pytest.approx(8 * np.log(2) - 2)


@pytest.mark.parametrize(
    ("manifold", "alpha"),
    [
        (NORMAL, "1/2"),
        (NORMAL.conformal("log(1 + mu^2)", 1), 1),
        (AffineImmersion(["x", "y", "1/(x y)"], ["x", "y", "1/(x y)"], {"x": P, "y": P}), -1),
    ],
)
def test_the_immersion_induces_the_structure(manifold, alpha):
    found, point = manifold.affine_immersion(alpha), dict(zip(map(str, manifold.coordinates), (0.7, 1.3), strict=True))
    assert numbers(found.metric(), **point) == pytest.approx(numbers(manifold.metric(), **point))
    assert numbers(found.connection(1), **point) == pytest.approx(numbers(manifold.connection(alpha), **point))
    assert found.transversal_form().expr.tolist() == [0, 0]


def typed(manifold):
    """Without a trace of how it was made."""
    return StatisticalManifold(manifold.metric().expr, dict(manifold.region.domains), manifold.skewness().expr)


def isothermal(factor, names):
    return StatisticalManifold([[factor if a == b else 0 for a in names] for b in names], dict.fromkeys(names, R))


CHANGED = {
    "a surface": lambda: typed(NORMAL.conformal_projective("log(1 + mu^2)", "log(1 + sigma)")),
    "the same metric": lambda: typed(NORMAL.conformal_projective("sin(mu)", "-sin(mu)")),
    "three dimensions": lambda: typed(
        Potential("z log(z) - log(x y)", dict.fromkeys("xyz", P)).conformal_projective("log(x + y)", "log(1 + x z)")
    ),
    "a Riemannian surface": lambda: StatisticalManifold([[1, 0], [0, "(1 + x^2)^2"]], {"x": R, "y": R}),
    "a Riemannian space": lambda: isothermal("1 + x^2 + y^4", "xyz"),
}


@pytest.mark.parametrize(("name", "alpha"), [*((name, 1) for name in CHANGED), ("a surface", -1)])
def test_an_immersion_of_codimension_two_induces_the_structure(name, alpha):  # (8.70)
    manifold = CHANGED[name]()
    assert not manifold.is_conformally_flat(1, connection=alpha)
    assert manifold.is_conformally_projectively_flat(connection=alpha)
    found = manifold.affine_immersion(alpha, codimension=2)
    point = dict(zip(map(str, manifold.coordinates), (0.7, 1.3, 0.4), strict=False))
    assert found.codimension == 2
    assert numbers(found.metric(), **point) == pytest.approx(numbers(manifold.metric(), **point))
    assert numbers(found.connection(1), **point) == pytest.approx(numbers(manifold.connection(alpha), **point))
    assert not any(found.transversal_form())


@pytest.mark.parametrize(
    ("manifold", "alpha", "connection"),
    [(CHANGED["a surface"](), None, 1), (typed(NORMAL.conformal("mu sigma", "1/3")), "1/3", 1), (NORMAL, 1, "1/2")],
)
def test_a_flattening_gives_the_connection_of_8_71(manifold, alpha, connection):
    phi, psi, flat = manifold.flattening(alpha, connection=connection)
    at, point = manifold.coordinates, {"mu": 0.7, "sigma": 1.3}
    slopes = lambda f: np.array(sympy.derive_by_array(f, at).subs(point), float)  # noqa: E731
    theta, g = flat.affine_coordinates().theta.expr, numbers(manifold.metric(), **point)
    vanishing = np.einsum("ija,al,lk->ijk", slopes(sympy.derive_by_array(theta, at)), np.linalg.inv(slopes(theta)), g)
    projective = np.einsum("i,jk->ijk", slopes(psi.expr), g)
    expected = vanishing + np.einsum("k,ij->ijk", slopes(phi.expr), g) - projective - projective.transpose(1, 0, 2)
    assert numbers(manifold.connection(connection), **point) == pytest.approx(expected)
    if alpha is not None:
        assert manifold.is_conformally_flat(alpha, connection=connection)
        assert slopes(phi.expr - psi.expr) == pytest.approx(float(sympy.S(alpha)) * slopes(phi.expr + psi.expr))


def test_a_projection_minimises_and_is_orthogonal():  # Theorem 3.14
    p = (0.5, 0.25)
    found = SIMPLEX.alpha_projection(["1/2", "1/4"], ["u^2", "2u(1 - u)"], {"u": "(0, 1)"}, "1/2")
    cost = lambda u: alpha_divergence(p, (u * u, 2 * u * (1 - u)), 0.5)  # noqa: E731
    u = optimize.minimize_scalar(cost, bounds=(0.01, 0.99), options={"xatol": 1e-10}).x
    r = numbers(found)
    assert r == pytest.approx([u * u, 2 * u * (1 - u)], rel=1e-6)
    solver = SIMPLEX.geodesics(0.5)
    assert solver.log(r, p) @ solver.metric(r) @ [2 * u, 2 - 4 * u] == pytest.approx(0, abs=1e-5)
    pooled = SIMPLEX.alpha_projection(["a", "b"], ["u", "u"], {"u": "(0, 1/2)"}, -1)
    assert pooled.compile()(0.5, 0.2) == pytest.approx([0.35, 0.35])


def test_positive_measures_are_affine_for_every_alpha():  # Example 2.10, (3.75) and (3.78)
    measures, alpha = SIMPLEX.denormalized(), 0.4
    theta = measures.affine_coordinates("alpha").theta.compile()(0.2, 0.3, 2, alpha)
    assert sorted(theta) == pytest.approx(np.array([0.4, 0.6, 1]) ** 0.3)
    p, q = 2 * np.array([0.2, 0.3, 0.5]), np.array([0.5, 0.25, 0.25])
    expected = (0.3 * p + 0.7 * q - p**0.3 * q**0.7).sum() / 0.21
    assert value_of(measures.canonical_divergence("2/5"), 0.2, 0.3, 2, 0.5, 0.25, 1) == pytest.approx(expected)


def test_a_mixture_without_a_closed_metric_is_dually_flat(monkeypatch):  # Theorem 2.4 and (3.72)
    monkeypatch.setattr("symgeom.expectation.fallback.BUDGET", 0)
    mixture = Model.from_mixture(["1", "2x", "3x^2"], {"x": "(0, 1)"})
    assert mixture.is_flat(-1) and mixture.is_flat(1)
    expected = integrate.quad(lambda x: (2 * x - 1) * np.log(0.5 + 0.4 * x + 0.9 * x * x), 0, 1)[0]
    assert numbers(mixture.affine_coordinates(-1).eta, w_1=0.2, w_2=0.3)[0] == pytest.approx(expected)
    slope = integrate.quad(lambda x: (2 * x - 1) ** 3 / (0.5 + 0.4 * x + 0.9 * x * x) ** 2, 0, 1)[0]
    assert numbers(mixture.connection(), w_1=0.2, w_2=0.3)[0, 0, 0] == pytest.approx(-slope / 2)


def test_the_dual_coordinates_of_an_alpha_affine_family():  # (3.72) with ℓ^(-α) = p^(2/3) 3/2
    family = Measure.alpha_affine("1/3", "1", ["x", "x^2"], {"x": "(0, 1)"})
    expected = integrate.quad(lambda x: x * 1.5 * ((1 + 2 * x + x * x) / 3) ** 2, 0, 1)[0]
    assert numbers(family.affine_coordinates("1/3").eta, theta_1=2, theta_2=1)[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: families.Gamma().affine_immersion(0), DerivationError, "no equiaffine immersion"),
        (lambda: SOLVABLE.affine_immersion(codimension=2), DerivationError, "codimension 2 .* Cotton tensor"),
        (lambda: SOLVABLE.flattening(), DerivationError, "not conformally-projectively flat"),
        (lambda: families.Weibull().affine_immersion(codimension=2), DerivationError, "Tchebychev form"),
        (lambda: families.Beta().affine_immersion(0, codimension=2), DerivationError, "is conformally.*no closed form"),
        (lambda: NORMAL.affine_immersion(codimension=3), InputError, "codimension is 1 or 2"),
        (lambda: NORMAL.alpha_projection([0, -1], [0, "s"], {"s": P}), InputError, "outside the domain"),
        (lambda: NORMAL.alpha_projection([0, "s"], [0, "s"], {"s": P}), InputError, "may not hold the coordinate s"),
    ],
)
def test_refusals(call, error, cause):
    with pytest.raises(error, match=cause):
        call()

"""The identities of the subject, for a manifold from every source. Add each new source to `MANIFOLDS`.

A formula is differentiated here by central differences in 50 digits, so the library's own calculus is not trusted.
"""

import pickle
from functools import cache

import mpmath
import numpy as np
import pytest
import sympy
from sympy import Rational

import symgeom as sg
from symgeom.algebra.sampling import sample

R, POSITIVE = "(-oo, oo)", "(0, oo)"
ALPHA = Rational(2, 5)


def with_torsion():
    metric = [["1 + y^2", "y", 0], ["y", 1, 0], [0, 0, "z"]]
    connection = np.zeros((3, 3, 3), dtype=object)
    connection[0, 1, 2], connection[1, 0, 0], connection[2, 2, 1], connection[1, 2, 1] = "x z", "y", "1/z", "x + 2"
    return sg.StatisticalManifold.from_connection(metric, {"x": R, "y": R, "z": POSITIVE}, connection)


MANIFOLDS = {
    "a metric": lambda: sg.StatisticalManifold([["1", 0], [0, "sin(t)^2"]], {"t": "(0, pi)", "f": R}),
    "a metric and a skewness": lambda: sg.StatisticalManifold(
        [["c + x^2", "x"], ["x", "1 + exp(y)"]],
        {"x": R, "y": R},
        [[["y", "x y"], ["x y", 1]], [["x y", 1], [1, "x^2"]]],
        constants={"c": POSITIVE},
    ),
    "an exponential family": lambda: sg.families.Gamma(),
    "a finite sum": lambda: sg.families.Categorical(2),
    "the gamma kernel": lambda: sg.families.Weibull(),
    "the beta prime kernel": lambda: sg.families.Logistic(),
    "one parameter and a constant": lambda: sg.families.Binomial(),
    "a model in other coordinates": lambda: sg.families.Normal().in_coordinates(
        ["a b", "exp(b)"], {"a": R, "b": POSITIVE}
    ),
    "a curved family": lambda: sg.families.Normal().submanifold(["u", "u"], {"u": POSITIVE}),
    "a divergence": lambda: sg.StatisticalManifold.from_divergence(
        "(a_p - a_q)^2/b_q + (b_p - b_q) log(b_p/b_q)", {"a": R, "b": POSITIVE}
    ),
    "a potential": lambda: sg.Potential("exp(x) + exp(x + y)", {"x": R, "y": R}),
    "a group": lambda: sg.LocationScale(symmetric=True),
    "an immersion": lambda: sg.AffineImmersion(["x", "y", "x^2 + y^2"], [0, 0, "x"], {"x": POSITIVE, "y": R}),
    "a conformal change": lambda: sg.families.Normal().conformal_projective("mu", "log(sigma)"),
    "torsion": with_torsion,
    "torsion, conjugate": lambda: with_torsion().conjugate(),
    "torsion, riemannian": lambda: with_torsion().riemannian(),
    "torsion, submanifold": lambda: with_torsion().submanifold(["u", "v", "v^2"], {"u": R, "v": POSITIVE}),
}


@cache
def built(name):
    manifold = MANIFOLDS[name]()
    region = manifold.region.extended(where=[manifold.skewness().conditions])
    return manifold, list(sample(region, 3, spread=0.5))


@pytest.fixture(params=MANIFOLDS)
def case(request):
    """A manifold, and a generic point of it."""
    manifold, points = built(request.param)
    return manifold, points[0]


@cache
def _function(formula):
    return sympy.lambdify(formula.arguments, list(np.ravel(np.array(_listed(formula), dtype=object))), "mpmath")


def _listed(formula):
    return formula.expr.tolist() if formula.shape else formula.expr


def _precise(formula, point):
    with mpmath.workdps(50):
        values = _function(formula)(*(mpmath.mpf(point[s].p) / point[s].q for s in formula.arguments))
    return np.array(values, dtype=object).reshape(formula.shape)


def value(formula, point):
    return _precise(formula, point).astype(float)


def gradient(formula, point, coordinates):
    """Along a new first axis."""
    step = Rational(1, 10**15)
    sides = [[_precise(formula, {**point, s: point[s] + side * step}) for s in coordinates] for side in (1, -1)]
    with mpmath.workdps(50):
        return ((np.array(sides[0]) - np.array(sides[1])) * 10**15 / 2).astype(float)


def assert_close(first, second):
    np.testing.assert_allclose(first, second, rtol=1e-9, atol=1e-10 * max(1, np.abs(second).max()))


def test_the_metric_is_positive_and_has_its_inverse_and_volume(case):
    manifold, point = case
    g = value(manifold.metric(), point)
    assert np.linalg.eigvalsh(g).min() > 0
    assert_close(g @ value(manifold.inverse_metric(), point), np.eye(len(g)))
    assert_close(value(manifold.volume_element(), point) ** 2, np.linalg.det(g))


@pytest.mark.parametrize("alpha", [0, ALPHA])
def test_opposite_connections_are_dual(case, alpha):
    """(3.2)."""
    manifold, point = case
    primal, dual = value(manifold.connection(alpha), point), value(manifold.dual_connection(alpha), point)
    assert_close(gradient(manifold.metric(), point, manifold.coordinates), primal + dual.transpose(0, 2, 1))
    assert_close(dual - primal, float(alpha) * value(manifold.skewness(), point))


def test_curvature_and_torsion_follow_from_the_connection(case):
    manifold, point = case
    formula = manifold.christoffel(ALPHA)
    gamma, inverse = value(formula, point), value(manifold.inverse_metric(), point)
    assert_close(gamma, np.einsum("kl,ijl->kij", inverse, value(manifold.connection(ALPHA), point)))
    assert_close(value(manifold.torsion(ALPHA), point), gamma - gamma.transpose(0, 2, 1))
    half = np.einsum("iljk->lkij", gradient(formula, point, manifold.coordinates))
    half += np.einsum("lim,mjk->lkij", gamma, gamma)
    riemann = half - half.transpose(0, 1, 3, 2)
    assert_close(value(manifold.riemann(ALPHA), point), riemann)
    assert_close(value(manifold.ricci(ALPHA), point), np.einsum("ikij->kj", riemann))
    assert_close(value(manifold.scalar_curvature(ALPHA), point), np.einsum("kj,ikij", inverse, riemann))


def test_dual_curvatures_are_adjoint(case):
    """(3.6)."""
    manifold, point = case
    g = value(manifold.metric(), point)
    primal, dual = (np.einsum("wl,lkij->wkij", g, value(manifold.riemann(a), point)) for a in (ALPHA, -ALPHA))
    assert_close(primal, -dual.transpose(1, 0, 2, 3))


def test_the_riemannian_connection_is_levi_civita(case):
    manifold, point = case
    dg = gradient(manifold.metric(), point, manifold.coordinates)
    levi_civita = (dg + dg.transpose(1, 0, 2) - dg.transpose(1, 2, 0)) / 2
    assert_close(value(manifold.riemannian().connection(1), point), levi_civita)
    if not value(manifold.torsion(0), point).any():
        assert_close(value(manifold.connection(0), point), levi_civita)


def test_bianchi_identities(case):
    """In the form that allows torsion; without it, the terms in `torsion` vanish."""
    manifold, point = case
    formulas = manifold.riemann(ALPHA), manifold.torsion(ALPHA)
    gamma, riemann, torsion = (value(formula, point) for formula in (manifold.christoffel(ALPHA), *formulas))
    d_riemann, d_torsion = (gradient(formula, point, manifold.coordinates) for formula in formulas)

    def cyclic(t):
        return t + np.einsum("...ijk->...jki", t) + np.einsum("...ijk->...kij", t)

    exterior = np.einsum("iljk->lijk", d_torsion) + np.einsum("lim,mjk->lijk", gamma, torsion)
    assert_close(cyclic(riemann), cyclic(exterior))
    turned = np.einsum("lim,mnjk->lnijk", gamma, riemann) - np.einsum("min,lmjk->lnijk", gamma, riemann)
    assert_close(cyclic(np.einsum("ilnjk->lnijk", d_riemann)), -cyclic(turned))


def test_a_change_of_coordinates(case):
    """Tensors take the Jacobian, the connection takes one more term (1.61), and the scalar curvature stays."""
    manifold, point = case
    new = sympy.symbols(f"w1:{manifold.dimension + 1}")
    signs = [sympy.sign(point[s]) for s in manifold.coordinates]
    old = sympy.Matrix([signs[0] / new[0], *(sign * w * new[0] for sign, w in zip(signs[1:], new[1:], strict=True))])
    moved = manifold.in_coordinates(list(old), dict.fromkeys(new, POSITIVE))
    first, *others = (abs(point[s]) for s in manifold.coordinates)
    there = point | dict(zip(new, [1 / first, *(first * x for x in others)], strict=True))
    jacobian = np.array(old.jacobian(new).subs(there), dtype=float)
    second = np.array([sympy.hessian(entry, new).subs(there) for entry in old], dtype=float)
    g = value(manifold.metric(), point)
    assert_close(value(moved.metric(), there), jacobian.T @ g @ jacobian)
    carried = np.einsum("ijk,ia,jb,kc->abc", value(manifold.connection(ALPHA), point), *[jacobian] * 3)
    assert_close(value(moved.connection(ALPHA), there), carried + np.einsum("iab,ij,jc->abc", second, g, jacobian))
    assert_close(value(moved.scalar_curvature(ALPHA), there), value(manifold.scalar_curvature(ALPHA), point))


@pytest.mark.parametrize("name", MANIFOLDS)
def test_a_compiled_batch_equals_a_loop(name):
    manifold, points = built(name)
    for formula in (manifold.metric(), manifold.christoffel(ALPHA)):
        function = formula.compile()
        columns = np.array([[float(point[s]) for point in points] for s in formula.arguments])
        batch = function(*columns)
        assert batch.shape == (len(points), *formula.shape)
        for row, point in zip(batch, points, strict=True):
            assert_close(row, function(*(float(point[s]) for s in formula.arguments)))
            assert_close(row, value(formula, point))


def test_pickling(case):
    manifold, point = case
    formula = manifold.christoffel(ALPHA)
    copy, formula_copy = pickle.loads(pickle.dumps((manifold, formula)))
    assert copy.coordinates == manifold.coordinates
    assert formula_copy.expr == formula.expr
    assert_close(value(copy.christoffel(ALPHA), point), value(formula, point))

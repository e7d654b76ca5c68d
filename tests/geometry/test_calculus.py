import pytest
import sympy

import symgeom as sg

POLAR = sg.StatisticalManifold([[1, 0], [0, "r^2"]], {"r": "(0, oo)", "t": "(0, pi)"})
r, t = POLAR.coordinates
ALPHA = sympy.Symbol("alpha")


def vanishes(array):
    return all(sympy.cancel(entry) == 0 for entry in sympy.flatten(sympy.Array([array])))


def test_the_operators_in_polar_coordinates():
    f, g = (sympy.Function(name)(r, t) for name in "fg")
    assert list(POLAR.gradient(f)) == [f.diff(r), f.diff(t) / r**2]
    assert vanishes(POLAR.laplacian(f).expr - f.diff(r, 2) - f.diff(r) / r - f.diff(t, 2) / r**2)
    assert vanishes(POLAR.vector_divergence([f, g]).expr - f.diff(r) - f / r - g.diff(t))
    assert POLAR.hessian("r^2/2").expr == POLAR.metric().expr
    assert POLAR.covariant_derivative(["cos(t)", "-sin(t)/r"], indices="^").expr == sympy.zeros(2)


def test_the_derivative_of_the_metric_is_the_skewness():
    normal = sg.families.Normal()
    assert vanishes(normal.covariant_derivative(normal.metric(), ALPHA).expr - ALPHA * normal.skewness().expr)
    assert vanishes(normal.covariant_derivative(sympy.eye(2), ALPHA, indices="^_").expr)
    assert normal.contract(normal.skewness(), 1, 2).expr == normal.tchebychev_form().expr
    assert normal.contract(normal.riemann(), 0, 2).expr == normal.ricci().expr
    assert normal.raise_index(normal.tchebychev_form()).expr == normal.tchebychev_vector().expr
    assert normal.lower_index(normal.inverse_metric(), -1).expr == sympy.eye(2)
    f = "mu^2 log(sigma)"
    assert vanishes(normal.laplacian(f, ALPHA).expr - normal.contract(normal.hessian(f, -ALPHA)).expr)
    assert normal.hessian("mu/sigma^2", 1).expr.is_zero_matrix


def test_sectional_curvature():
    assert vanishes(sg.families.Normal().sectional_curvature(ALPHA).expr + (1 - ALPHA**2) / 2)
    simplex, logistic = sg.families.Categorical(3), sg.families.Logistic()
    assert simplex.sectional_curvature(plane=["p_1", [1, 2, "p_3"]]).expr == sympy.Rational(1, 4)
    assert logistic.sectional_curvature(1, plane=[[1, 2], [3, 1]]).expr == logistic.sectional_curvature(1).expr
    gamma = sg.families.Gamma()
    a = gamma.coordinates[0]
    one, two = sympy.polygamma(1, a), sympy.polygamma(2, a)
    assert vanishes(gamma.sectional_curvature().expr - (one + a * two) / (4 * (a * one - 1) ** 2))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: POLAR.covariant_derivative([1, 2]), "which indices"),
        (lambda: POLAR.covariant_derivative([1, 2, 3], indices="^"), "shape"),
        (lambda: POLAR.raise_index([1, 2], indices="^"), "already upper"),
        (lambda: POLAR.contract(POLAR.metric(), 0, 2), "no axis"),
        (lambda: POLAR.sectional_curvature(plane=["r", [2, 0]]), "parallel"),
        (lambda: POLAR.sectional_curvature(plane=["r", POLAR.lower_index([0, 1], indices="^")]), "one upper index"),
        (lambda: sg.families.Categorical(3).sectional_curvature(), "needs a plane"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(sg.InputError, match=message):
        call()


def test_a_connection_has_no_covariant_derivative():
    normal = sg.families.Normal()
    with pytest.raises(sg.InputError, match="not a tensor"):
        normal.covariant_derivative(normal.christoffel())

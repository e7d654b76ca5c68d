import numpy as np
import pytest
import sympy
from sympy import Rational, S

import symgeom as sg

R = "(-oo, oo)"


def simplex(alpha):
    """(8.68)."""
    a, b = sympy.symbols("a b")
    f = sympy.Matrix([2 / (1 - alpha) * p ** ((1 - alpha) / 2) for p in (a, b, 1 - a - b)])
    return sg.AffineImmersion(f, -(1 - alpha**2) / 4 * f, {a: "(0, 1)", b: "(0, 1 - a)"})


def test_the_graph_of_a_potential():
    graph = sg.AffineImmersion(["t", "log(1 + e^t)"], [0, 1], {"t": R})
    assert graph.fundamental_form().at(t=0)[0, 0] == Rational(1, 4)
    assert list(graph.conormal().at(t=0)) == [-S.Half, 1]
    assert graph.geometric_divergence().compile()(0.0, np.log(3)) == pytest.approx(0.75 * np.log(3) - np.log(2))
    assert graph.kurose_relation().value.expr == 0


@pytest.mark.parametrize(("alpha", "divergence"), [(S.Zero, 0.0576058), (S.Half, 0.0582082)])
def test_the_simplex_and_kuroses_relation(alpha, divergence):
    immersion, q = simplex(alpha), {"a": S.Half, "b": Rational(1, 4)}
    assert immersion.metric().at(**q).tolist() == [[6, 4], [4, 8]]
    assert list(immersion.christoffel(1).at(**q)[:, 0, 0]) == [(1 + alpha) / 2, (1 + alpha) * 3 / 4]
    formulas = immersion.geometric_divergence(), immersion.geodesic_direction(), immersion.dual_geodesic_direction()
    rho, a, b = (sympy.lambdify(f.arguments, list(f) if f.shape else f.expr) for f in formulas)
    p, q, r = (1 / 3, 1 / 3), (0.5, 0.25), (0.1, 0.7)
    assert rho(*p, *q) == pytest.approx(divergence, abs=1e-7)
    c = immersion.kurose_relation().value.expr
    assert c == (1 - alpha**2) / 4 == immersion.has_constant_curvature(1).value.expr
    angle = a(*p, *q) @ np.array([[6, 4], [4, 8]]) @ b(*r, *q)
    assert rho(*p, *r) == pytest.approx(rho(*p, *q) + rho(*q, *r) - float(c) * rho(*p, *q) * rho(*q, *r) - angle)


def test_the_unit_sphere_and_a_transversal_that_is_not_equiaffine():
    f, domain = ["sin(t) cos(u)", "sin(t) sin(u)", "cos(t)"], {"t": "(0, pi)", "u": R}
    sphere = sg.AffineImmersion(f, [f"-{x}" for x in f], domain)
    assert sphere.shape_operator().expr == sympy.eye(2)
    scaled = sg.AffineImmersion(f, [f"-exp(u) {x}" for x in f], domain)
    assert list(scaled.transversal_form()) == [0, 1]
    assert not scaled.kurose_relation()
    assert not scaled.torsion(1).quantity.components
    assert scaled.torsion(-1).quantity.components


def test_codimension_two():
    """A graph, rescaled: the connection changes projectively."""
    f = [f"({x})/(1 + x y)" for x in ("x", "y", "z", "x^2 + y^2 + z^4", "1")]
    immersion = sg.AffineImmersion(f, [0, 0, 0, 1, 0], dict.fromkeys("xyz", "(0, oo)"))
    position, x = sympy.Matrix(sympy.sympify([entry.replace("x y", "x*y") for entry in f])), immersion.coordinates
    gamma, t, h = immersion.induced_connection(), immersion.radial_form(), immersion.fundamental_form()
    for i, j in np.ndindex(3, 3):
        rest = position.diff(x[i], x[j]) - position.jacobian(x) * sympy.Matrix(gamma[:, i, j]) - t[i, j] * position
        assert list((rest - sympy.Matrix([0, 0, 0, h[i, j], 0])).applyfunc(sympy.cancel)) == [0] * 5
    assert immersion.is_conformally_projectively_flat()


def test_the_symmetric_logarithmic_derivative_of_a_qubit():
    """Hermitian matrices in the basis of the identity and the Pauli matrices."""
    x = sympy.symbols("x y z")
    s = 1 - sum(c**2 for c in x)
    form = [[-x[i] / s, *(int(i == j) + x[i] * x[j] / s for j in range(3))] for i in range(3)]
    qubit = sg.AffineDistribution(form, [-1, 0, 0, 0], x, where=s > 0)
    point = {"x": 0, "y": 0, "z": Rational(3, 5)}
    assert qubit.metric().at(**point) == sympy.diag(1, 1, Rational(25, 16))
    gamma = qubit.christoffel(1).at(**point)
    assert [gamma[2, 0, 0], gamma[0, 0, 2], gamma[0, 2, 0], gamma[2, 2, 2]] == [
        *map(Rational, ["3/5", "15/16", 0, "15/8"])
    ]
    assert qubit.torsion(1).at(**point)[0, 0, 2] == Rational(15, 16)
    ends = {"x_p": 0, "y_p": 0, "z_p": "3/5", "x_q": "4/5", "y_q": 0, "z_q": 0}
    assert list(qubit.pre_divergence().at(**ends)) == [Rational(-4, 5), 0, Rational(15, 16)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sg.AffineImmersion(["t", "t^2"], [1, "2 t"], ["t"]), "not independent"),
        (lambda: sg.AffineImmersion(["t"], [1], ["t"]), "2 or 3 components"),
        (lambda: sg.AffineImmersion(["t", "-t^2"], [0, 1], ["t"]).metric(), "not positive"),
        (lambda: sg.AffineDistribution([[1, 0, "y"], [0, 1, 0]], [0, 0, 1], ["x", "y"]), "not symmetric"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(sg.InputError, match=message):
        call()

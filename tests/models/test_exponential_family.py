"""Examples 2.5 to 2.8 and 3.1 to 3.4 of Amari and Nagaoka (2000), from the densities."""

import numpy as np
import pytest
import sympy
from scipy.special import digamma, i0, i1
from sympy import Matrix, exp, log, pi

import symgeom as sg
from symgeom import Model, families
from tests.models.values import NATURALS, POSITIVE, REALS, UNIT, poisson, same, value

x, m, mu, sigma = sympy.symbols("x m mu sigma")
t1, t2, e1, e2 = sympy.symbols("theta_1 theta_2 eta_1 eta_2")


def column(formula):
    return Matrix(list(formula))


def test_normal():
    family = families.Normal().exponential_family()
    assert (family.kind, family.statistics, family.carrier) == ("full", (x, x**2), 0)
    assert same(column(family.natural_parameters()), Matrix([mu / sigma**2, -1 / (2 * sigma**2)]))
    assert same(column(family.expectation_parameters()), Matrix([mu, mu**2 + sigma**2]))
    assert same(family.log_partition().expr, mu**2 / (2 * sigma**2) + log(sympy.sqrt(2 * pi) * sigma))
    assert same(family.psi.subs(t2, -t2), t1**2 / (4 * t2) + log(pi / t2) / 2)
    assert same(column(family.potential().dual_coordinates()), Matrix([-t1 / (2 * t2), (t1**2 - 2 * t2) / (4 * t2**2)]))
    assert value(family.from_natural(), theta_1=3, theta_2=-2) == pytest.approx([0.75, 0.5])
    assert value(family.from_expectation(), eta_1=3, eta_2=13) == pytest.approx([3, 2])
    assert value(family.dual_potential(), eta_1=3, eta_2=13) == pytest.approx(-np.log(2 * np.pi * np.e * 4) / 2)


def test_multivariate_normal():
    family = families.MultivariateNormal(2).exponential_family()
    mean, covariance = np.array([1.0, -2.0]), np.array([[2.0, 0.5], [0.5, 1.0]])
    precision, second, point = np.linalg.inv(covariance), covariance + np.outer(mean, mean), (*mean, 2.0, 0.5, 1.0)
    theta = [*precision @ mean, -precision[0, 0] / 2, -precision[0, 1], -precision[1, 1] / 2]
    eta = [*mean, *second[np.triu_indices(2)]]
    psi = mean @ precision @ mean / 2 + np.linalg.slogdet(2 * np.pi * covariance)[1] / 2
    assert family.natural_parameters().compile()(*point) == pytest.approx(theta)
    assert family.expectation_parameters().compile()(*point) == pytest.approx(eta)
    assert family.potential().potential().compile()(*theta) == pytest.approx(psi)
    assert family.potential().dual_coordinates().compile()(*theta) == pytest.approx(eta)


def test_poisson():
    family = poisson().exponential_family()
    assert same(family.carrier, -log(sympy.factorial(x)))
    assert (family.statistics, family.natural_parameters()[0], family.psi) == ((x,), log(m), exp(t1))
    assert family.potential().dual_coordinates()[0] == exp(t1)
    assert same(family.dual_potential().expr, e1 * log(e1) - e1)


def test_finite_sample_space():
    model = families.Categorical(2)
    family, (p1, p2) = model.exponential_family(), model.coordinates
    assert [[f.subs(x, n) for n in range(3)] for f in family.statistics] == [[0, 1, 0], [0, 0, 1]]
    assert same(column(family.natural_parameters()), Matrix([log(p / (1 - p1 - p2)) for p in (p1, p2)]))
    assert same(family.psi, log(1 + exp(t1) + exp(t2)))
    assert same(column(family.from_natural()), Matrix([exp(t1), exp(t2)]) / (1 + exp(t1) + exp(t2)))
    assert same(family.dual_potential().expr, e1 * log(e1) + e2 * log(e2) + (1 - e1 - e2) * log(1 - e1 - e2))


def test_an_implicit_way_back():
    gamma = families.Gamma().exponential_family().from_expectation()
    assert not gamma.is_closed_form
    assert gamma.compile()(digamma(2.5) - np.log(3), 2.5 / 3) == pytest.approx([2.5, 3])
    angles = families.VonMises().exponential_family()
    eta = [float(f.subs(x, 1)) * i1(2) / i0(2) for f in angles.statistics]
    assert angles.from_expectation().compile()(*eta) == pytest.approx([1, 2])


def test_an_implicit_root_inside_a_polylogarithm():
    assert not families.Good().exponential_family().from_expectation().is_closed_form


def test_full_curved_and_neither():
    curved = families.Normal().submanifold(["u", "u"], {"u": POSITIVE}).exponential_family()
    assert curved.is_curved
    assert curved.natural_model().dimension == 2
    assert same(curved.psi.subs(t2, -t2), t1**2 / (4 * t2) + log(pi / t2) / 2)
    assert Model("p^(x^2) (1 - p)^(1 - x)", {"x": "{0, 1}"}, {"p": UNIT}).exponential_family().is_full
    for model, cause in ((families.Cauchy(), "does not separate"), (families.Uniform(), "support moves")):
        with pytest.raises(sg.NotExponentialError, match=cause):
            model.exponential_family()


def test_a_family_of_largest_entropy():
    normal = Model.from_statistics(["x", "x^2"], {"x": REALS})
    assert normal.region.where == (t2 < 0,)
    assert value(normal.entropy(), theta_1=1, theta_2=-0.5) == pytest.approx(np.log(2 * np.pi * np.e) / 2)
    assert Model.from_statistics(["x"], {"x": NATURALS}, "-log(x!)").metric()[0, 0] == exp(t1)

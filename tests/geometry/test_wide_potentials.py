"""Potentials in many coordinates, against differences of ψ written again in mpmath."""

import mpmath
import numpy as np
import pytest
import sympy

from symgeom import InputError, Potential
from symgeom.algebra.precise import evaluator
from symgeom.algebra.trees import has_more_nodes

R, P = "(-oo, oo)", "(0, oo)"


def each(template, n):
    return "(" + " + ".join(template.replace("#", str(i)) for i in range(1, n + 1)) + ")"


def named(n, domain):
    return {f"t_{i}": domain for i in range(1, n + 1)}


def total(function, t):
    return mpmath.fsum(map(function, t))


def steps(t):
    return [b - a for a, b in zip([0, *t], t, strict=False)]


def slopes(psi, t):
    return [mpmath.diff(lambda x, i=i: psi([*t[:i], x, *t[i + 1 :]]), t[i]) for i in range(len(t))]


def value(expr, symbols, numbers):
    return evaluator(dict(zip(symbols, map(sympy.Float, numbers), strict=True)), 30)(expr)


CASES = {
    "hyperboloid": (
        lambda n: Potential(f"sqrt(1 + {each('t_#^2', n)})", named(n, R)),
        lambda t: mpmath.sqrt(1 + total(lambda x: x**2, t)),
    ),
    "negative multinomial": (
        lambda n: Potential(f"-log(1 - {each('exp(t_#)', n)})", named(n, R), where=f"{each('exp(t_#)', n)} < 1"),
        lambda t: -mpmath.log(1 - total(mpmath.exp, t)),
    ),
    "softplus": (
        lambda n: Potential(each("log(1 + exp(t_#))", n), named(n, R)),
        lambda t: total(lambda x: mpmath.log1p(mpmath.exp(x)), t),
    ),
    "chain": (
        lambda n: Potential(
            "cosh(t_1)" + "".join(f" + cosh(t_{i} - t_{i + 1})" for i in range(1, n)) + " + 3 t_2", named(n, R)
        ),
        lambda t: total(mpmath.cosh, steps(t)) + 3 * t[1],
    ),
}


@pytest.mark.parametrize(
    ("name", "n"), [("hyperboloid", 9), ("negative multinomial", 9), ("softplus", 5), ("chain", 2), ("chain", 3)]
)
def test_closed_duals_and_short_divergences(name, n):
    manifold, psi = CASES[name][0](n), CASES[name][1]
    p, q = np.random.default_rng(n).uniform(-5, -3, (2, n)).tolist()
    with mpmath.workdps(30):
        eta = slopes(psi, q)
        phi = mpmath.fdot(q, eta) - psi(q)
        gap = psi(p) + phi - mpmath.fdot(p, eta)
    dual, divergence = manifold.dual_potential(), manifold.divergence()
    assert dual.is_closed_form
    assert value(dual.expr, manifold.eta, eta) == pytest.approx(float(phi), rel=1e-11)
    assert value(divergence.expr, divergence.arguments, p + q) == pytest.approx(float(gap), rel=1e-11)
    assert not has_more_nodes(divergence.expr, 60 * n)
    assert manifold.dual_domain().xreplace(dict(zip(manifold.eta, map(sympy.Float, eta), strict=True)))


def test_the_domain_of_a_dual_where_most_points_underflow():
    manifold = CASES["negative multinomial"][0](7)
    assert manifold.dual_domain() == sympy.And(*(eta > 0 for eta in manifold.eta))


def test_where_a_long_separable_metric_degenerates():
    manifold = Potential(f"{each('cosh(t_#)', 20)} - t_1^2/2", named(20, R))
    t = manifold.coordinates[0]
    conditions = manifold.metric().quantity.conditions
    assert not conditions.subs(t, 0) and conditions.subs(t, 1)  # cosh t - 1 vanishes at 0 alone


def test_a_simplex_is_searched_though_independent_draws_miss_it():
    with pytest.raises(InputError, match="not convex"):
        Potential(f"{each('t_#^2', 14)} - 3 t_1 t_2", named(14, P), where=f"{each('t_#', 14)} < 1")

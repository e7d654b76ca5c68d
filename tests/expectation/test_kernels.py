"""Each kernel and series, reached through an integrand that needs it, against mpmath."""

import mpmath
import pytest
import sympy

from symgeom.algebra.domains import POSITIVE, Integers, Region
from symgeom.algebra.field import Field
from symgeom.algebra.scope import Scope
from symgeom.expectation.iterated import integrate

a, b = sympy.symbols("a b")
POINT = {a: sympy.Rational(13, 10), b: sympy.Rational(7, 10)}
HALF, UNIT, LINE, WHOLE = "(0, oo)", "(0, 1)", "(-oo, oo)", "{0..oo}"


def solved(text, domain):
    scope = Scope({"variables": {"x": domain}, "constants": {a: POSITIVE, b: POSITIVE}})
    (x,), f = scope.symbols["variables"], scope.expression(text)
    support = scope.region.domains[x]
    (outcome,) = integrate(f, [sympy.S.One], [(x, support)], Field(Region({a: POSITIVE, b: POSITIVE})))
    return outcome, sympy.lambdify(x, f.xreplace(POINT), "mpmath"), support


@pytest.mark.parametrize(
    ("text", "domain", "route"),
    [
        ("x^a log(x)^2 exp(-b x)", HALF, "gamma"),
        ("x^(-a - 1) exp(-b/x)", HALF, "gamma"),
        ("x^a log(x) exp(-b x^2)", HALF, "gamma"),
        ("log(x)^2 (1 - x)^(b - 2)", UNIT, "beta"),
        ("log(1 - x) log(x)/(x (1 - x))", UNIT, "beta"),
        ("log(x)/((x + a) (x + b))", HALF, "beta prime"),
        ("log(1 + a x)/x^(3/2)", HALF, "beta prime"),
        ("x^3 exp(a x - b x^2)", LINE, "Gaussian"),
        ("x erf(a x + 1) exp(x - b x^2)", LINE, "Gaussian"),
        ("x exp(a x - b x^2)", HALF, "truncated Gaussian"),
        ("x^2 exp(a x - b x^2)", UNIT, "truncated Gaussian"),
        ("x^a log(x) exp(-x - b/x)", HALF, "Bessel K"),
        ("x^(a + 1) (b + x)^a exp(-x)", HALF, "Bessel K"),
        ("sqrt(x (1 + b x)^5) exp(-a x)", HALF, "Bessel K"),
        ("exp(-a x - b/x)/(sqrt(x) (1 + x)^2)", HALF, "error function"),
        ("x^2 exp(a x)", UNIT, "truncated exponential"),
        ("x^(a + 2) (1 - x)^a exp(b x)", UNIT, "Bessel I"),
        ("x^a (1 - x)^(a + 1) exp(-b x)", UNIT, "Bessel I"),
        ("cos(2 x) exp(a cos(x))", "(0, 2 pi)", "Bessel I"),
        ("x^a log(x) exp(-b x)", UNIT, "incomplete gamma"),
        ("x^a exp(-b/x)", UNIT, "incomplete gamma"),
        ("x log(1 + x)^2 exp(-b x)", HALF, "incomplete gamma"),
        ("x (1 + x)^a exp(-b x)", UNIT, "incomplete gamma"),
        ("x^a exp(-b x)/(2 + x)^2", HALF, "incomplete gamma"),
        ("x log(1 + b x) (1 + b x)^a", UNIT, "truncated power"),
        ("log(x)^2/(1 + a x)^3", UNIT, "polylogarithm"),
        ("log(1 + a x)/x + log(2 + x)", UNIT, "polylogarithm"),
        ("x^a (1 - x)^b exp(x)", UNIT, "Kummer"),
        ("x^a log(3 + b x)", UNIT, "Euler"),
        ("x^a (1 - x)^b (1 + x)^(a b)", UNIT, "Euler"),
        ("x log((x - 1)^2 + a)/((x + 2)^2 + b)^2", LINE, "residues"),
        ("1/((x^2 + x + 1) (x + a))", HALF, "residues"),
        ("x/(x^2 - x + 1 + a)", UNIT, "residues"),
        ("x log(x^2 + a) exp(-b x)", HALF, "residues"),
        ("exp(-b x)/(x^2 + a)^2", HALF, "residues"),
        ("log(2 + sin(x))/(1 + a + cos(x - b))", "(-pi, pi)", "residues"),
        ("exp(-a sqrt(x^2 + b))", LINE, "Bessel K"),
        ("x^2 sin(x)^2 cos(a x)", "(0, pi)", "trigonometric"),
        ("x sin(a x + 1) exp(-4 b x)", HALF, "trigonometric"),
        ("x^a cos(x) exp(-4 b x)", HALF, "trigonometric"),
        ("x sin(a x) exp(x - b x^2)", LINE, "trigonometric"),
        ("x^2/cosh(a x)", LINE, "beta prime"),
        ("x^2 exp(-a x)", WHOLE, "geometric series"),
        ("log(x + b)/(x + b)^(a + 3)", WHOLE, "zeta series"),
        ("exp(-a x)/(x + 3)^b", WHOLE, "polylogarithm series"),
        ("x^3 exp(-a x)/(x + b)^2", WHOLE, "Lerch series"),
        ("x^3 a^x/x!", WHOLE, "exponential series"),
        ("a^x/(x + 2)!", WHOLE, "exponential series"),
        ("x gamma(x + a)/(x! (1 + b)^x)", WHOLE, "binomial series"),
        ("x a^x/(x! gamma(x + b))", WHOLE, "Bessel I series"),
        ("gamma(x + a)/gamma(x + a + b + 3)", WHOLE, "Gauss series"),
        ("a^x/(x! (x + b))", WHOLE, "hypergeometric series"),
        ("x^2 (a + x/3)^(x - 3) exp(-x/3)/x!", WHOLE, "Lagrange series"),
        ("x^2 a^x", "{3..900}", "geometric series"),
    ],
)
def test_against_mpmath(text, domain, route):
    outcome, f, support = solved(text, domain)
    assert any(name.startswith(route) for name in outcome.derivation.routes)
    assert outcome.conditions.xreplace(POINT) is sympy.true
    lower, upper = (mpmath.mpf(float(end)) for end in (support.lower, support.upper))
    if isinstance(support, Integers):
        expected = mpmath.fsum(f(mpmath.mpf(x)) for x in range(int(lower), int(min(upper, 4000)) + 1))
    else:
        expected = mpmath.quad(f, sorted({lower, upper, *(x for x in (0, 1, 5) if lower < x < upper)}))
    assert float(outcome.value.expr.xreplace(POINT).evalf(20)) == pytest.approx(float(expected), rel=1e-7)


@pytest.mark.parametrize(
    ("text", "domain", "conditions"),
    [
        ("x^(a - 3) exp(-x)", HALF, a > 2),
        ("(1 - exp(-x))^2 x^(a - 3) exp(-x)", HALF, sympy.true),  # its terms diverge singly
        ("x^a/(1 + x)^3", HALF, a < 2),
        ("exp((a - b) x)", HALF, b > a),
        ("x/(1 + x^2)", LINE, sympy.false),
        ("1/(1 - x)", UNIT, sympy.false),
        ("hyp2f1(1, 1 + a, 2 + a, 1 - 1/x)/x", UNIT, sympy.true),  # it has no series at 0, and is bounded
        ("1/(x + 1)^a", WHOLE, a > 1),
        ("a^x gamma(x + b)/x!", WHOLE, a < 1),
    ],
)
def test_convergence(text, domain, conditions):
    assert solved(text, domain)[0].conditions == conditions


def test_a_pole_inside_the_interval_gets_no_value():
    assert solved("exp(-x)/(x - a)^2", HALF)[0].value is None

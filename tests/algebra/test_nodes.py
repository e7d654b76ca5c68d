import math
import pickle

import mpmath
import pytest
import sympy
from sympy import Abs, Piecewise, Rational, exp, factorial, gamma, log, oo, pi, sign, sqrt

from symgeom.algebra.calculus import derivative
from symgeom.algebra.domains import POSITIVE, REALS, UNIT, Integers, Interval, Points, Region
from symgeom.algebra.limits import value_at
from symgeom.algebra.nodes import expectation_node, integral_node

x, y, k, a, b, m, s = sympy.symbols("x y k a b m s")
ZERO = sympy.S.Zero
COUNTS = Integers(ZERO, oo)
NORMAL = exp(-((x - m) ** 2) / (2 * s**2)) / (s * sqrt(2 * pi))
LAPLACE = exp(-Abs(x - m) / s) / (2 * s)
POISSON = a**k * exp(-a) / factorial(k)
POINT = {a: Rational(7, 10), b: Rational(5, 2), m: Rational(3, 7), s: Rational(13, 10)}


def value(expr, point=POINT):
    return float(value_at(expr, point, Region({}), inexact=True))


def test_nodes_are_ordinary_integrals_and_sums():
    node = expectation_node(x**2 + 1, NORMAL, {x: REALS})
    plain = sympy.Integral((x**2 + 1) * NORMAL, (x, -oo, oo))
    assert node.has(sympy.Integral)
    assert node.free_symbols == {m, s}
    assert sympy.latex(node) == sympy.latex(plain)
    assert str(node) == str(plain)
    assert sympy.pretty(node) == sympy.pretty(plain)
    assert expectation_node(k, POISSON, {k: COUNTS}).has(sympy.Sum)


@pytest.mark.parametrize(
    "node",
    [
        expectation_node(x, Piecewise((exp(m - x), x > m), (0, True)), {x: REALS}),
        expectation_node(k * x, POISSON * NORMAL, {k: COUNTS, x: REALS}),
        integral_node(exp(-m * x**4), {x: REALS}),
    ],
)
def test_nodes_survive_rebuilding(node):
    for copy in (node.func(*node.args), pickle.loads(pickle.dumps(node)), node.subs(m, b).xreplace({b: m})):
        assert copy == node
        assert hash(copy) == hash(node)
    assert float(node.subs(POINT)) == pytest.approx(value(node), rel=1e-12)
    assert float(node.evalf(subs=POINT)) == pytest.approx(value(node), rel=1e-12)


GEV_EDGE = m - s / a
GEV_TAIL = (1 + a * (x - m) / s) ** (-1 / a)
GEV_SUPPORT = Interval(Piecewise((GEV_EDGE, a > 0), (-oo, True)), Piecewise((GEV_EDGE, a < 0), (oo, True)))
NORMALISER = integral_node(exp(-s * x**4), {x: REALS})
KNOWN = {
    "smooth": (expectation_node(x**2, NORMAL, {x: REALS}), m**2 + s**2),
    "sum": (expectation_node(k**2, POISSON, {k: COUNTS}), a + a**2),
    "moving bounds": (expectation_node(x**2, 1 / (b - m), {x: Interval(m, b)}), (b**3 - m**3) / (3 * (b - m))),
    "infinite at a moving edge": (
        expectation_node(x + log(x - m), (x - m) ** (a - 1) * exp(m - x) / gamma(a), {x: Interval(m, oo)}),
        m + a + sympy.digamma(a),
    ),
    "bounds by cases": (
        expectation_node(x, GEV_TAIL ** (a + 1) * exp(-GEV_TAIL) / s, {x: GEV_SUPPORT}),
        m + s * (gamma(1 - a) - 1) / a,
    ),
    "zero at the edge of a piece": (
        expectation_node(
            log(x - m), Piecewise(((x - m) ** b * exp(m - x) / gamma(b + 1), x > m), (0, True)), {x: POSITIVE}
        ),
        sympy.digamma(b + 1),
    ),
    "zero at two edges": (
        expectation_node(
            1 / (s + x - m), Piecewise((3 * (s**2 - (x - m) ** 2) / (4 * s**3), Abs(x - m) < s), (0, True)), {x: REALS}
        ),
        3 / (2 * s),
    ),
    "one jump": (expectation_node(x * sign(x - m), LAPLACE, {x: REALS}), s),
    "a jump and a kink": (expectation_node(sign(x - b), LAPLACE, {x: REALS}), exp((m - b) / s) - 1),
    "jump on a half-line": (integral_node(Piecewise((x, x < b), (exp(-x), True)), {x: POSITIVE}), b**2 / 2 + exp(-b)),
    "jump outside": (integral_node(Piecewise((s * x, x < b), (1, True)), {x: UNIT}), s / 2),
    "dependent bounds": (integral_node(x * y, {x: Interval(ZERO, b), y: Interval(ZERO, b - x)}), b**4 / 24),
    "jump in two variables": (
        integral_node(Piecewise((exp(-x - y), x + y < b), (0, True)), {x: POSITIVE, y: POSITIVE}),
        1 - (1 + b) * exp(-b),
    ),
    "mixed": (expectation_node(x, POISSON * NORMAL.subs(m, m * k), {k: COUNTS, x: REALS}), a * m),
    "listed values": (expectation_node(x * k, NORMAL * k / 3, {k: Points((1, 2)), x: REALS}), 5 * m / 3),
    "unknown normaliser": (expectation_node(x**4, exp(-s * x**4) / NORMALISER, {x: REALS}), 1 / (4 * s)),
    "minimum as a bound": (integral_node(x, {x: Interval(ZERO, sympy.Min(b, s))}), s**2 / 2),
}


@pytest.mark.parametrize("name", KNOWN)
def test_values_and_derivatives_match_closed_forms(name):
    node, closed = KNOWN[name]
    point = POINT | {a: Rational(-1, 5)} if name == "bounds by cases" else POINT
    assert value(node, point) == pytest.approx(value(closed, point), rel=1e-11)
    for symbol in node.free_symbols & closed.free_symbols:
        expected = value(closed.diff(symbol), point)
        assert value(derivative(node, symbol), point) == pytest.approx(expected, rel=1e-10, abs=1e-11), symbol


@pytest.mark.parametrize("name", ["smooth", "a jump and a kink", "infinite at a moving edge"])
def test_second_derivatives(name):
    node, closed = KNOWN[name]
    assert value(node.diff(m, 2)) == pytest.approx(value(closed.diff(m, 2)), abs=1e-10)


def test_a_derivative_that_vanishes_is_zero():
    assert value(derivative(KNOWN["zero at two edges"][0], m)) == 0


def test_the_derivative_keeps_the_density():
    assert expectation_node(log(1 + x**2), NORMAL, {x: REALS}).diff(s).parts[1] == NORMAL


def test_no_digit_is_claimed_that_was_not_computed():
    node = integral_node(exp(-(x**4)), {x: REALS})
    with mpmath.workdps(60):
        exact = 2 * mpmath.gamma(1.25)
        for expr, truth in ((node, exact), (3 * node + 1, 3 * exact + 1)):
            found = sympy.N(expr, 80)
            assert abs(mpmath.mpf(found) / truth - 1) < min(2.0 ** (3 - found._prec), 1e-12)


def test_a_divergent_integral_is_never_finite():
    cauchy = 1 / (pi * (1 + x**2))
    assert math.isinf(value(expectation_node(x**2, cauchy, {x: REALS})))
    assert not expectation_node(x, cauchy, {x: REALS}).evalf().is_Number


MANY_DIGITS = {
    "singular end": (expectation_node(log(1 - x), 3 * (1 - x) ** Rational(-7, 10) / 10, {x: UNIT}), Rational(-10, 3)),
    "kink": (expectation_node(Abs(x - pi / 3), exp(-x), {x: POSITIVE}), pi / 3 - 1 + 2 * exp(-pi / 3)),
    "sum": (expectation_node(k**2, POISSON.subs(a, 3), {k: COUNTS}), 12),
    "slow sum": (integral_node((k + 1) ** Rational(-3, 2), {k: COUNTS}), sympy.zeta(Rational(3, 2))),
}


@pytest.mark.parametrize("name", MANY_DIGITS)
def test_thirty_digits_are_delivered(name):
    node, truth = MANY_DIGITS[name]
    assert abs(sympy.N(node, 30) - sympy.N(truth, 40)) < 1e-28


def test_cancellation_inside_powers_costs_no_digit():
    formula = 1 / (expectation_node(sympy.cosh(a * x), NORMAL.subs({m: 0, s: 1}), {x: REALS}) ** 2 - 1)
    point, truth = {a: Rational(1, 10**7)}, 1 / math.expm1(1e-14)
    assert value(formula, point) == pytest.approx(truth, rel=1e-12)
    assert float(formula.subs(point)) == pytest.approx(truth, rel=1e-12)


def test_cancellation_in_two_variables_is_nan():
    node = integral_node(exp(-(x**2) - y**2), {x: REALS, y: REALS})
    formula = 1 / (node**2 - pi**2 + a)
    assert value(formula, {a: Rational(1, 4)}) == pytest.approx(4, rel=1e-9)
    assert math.isnan(value(formula, {a: Rational(1, 10**20)}))
    assert sympy.N(formula.subs(a, Rational(1, 10**20))) is sympy.nan


@pytest.mark.parametrize("shape", [Rational(1, 10**5), sympy.Integer(10**12)])
def test_shapes_beyond_floats(shape):
    node = expectation_node(log(x), x ** (a - 1) * exp(-x) / gamma(a), {x: POSITIVE})
    assert value(node, {a: shape}) == pytest.approx(float(mpmath.digamma(float(shape))), rel=1e-12)


def test_entropy_of_a_wide_sum():
    node = expectation_node(a - k * log(a) + log(factorial(k)), POISSON, {k: COUNTS})
    expected = math.log(2 * math.pi * math.e * 1e7) / 2 - 1 / 12e7
    assert value(node, {a: sympy.Integer(10**7)}) == pytest.approx(expected, rel=1e-12)


def test_cancellation_within_a_term_costs_no_digit():
    node = expectation_node(exp(b * k) - 1 - b * k, POISSON, {k: COUNTS})
    assert value(node, {a: sympy.S(2), b: Rational(1, 10**8)}) == pytest.approx(3e-16 + 22e-24 / 6, rel=1e-12, abs=0)


def test_a_tiny_value_is_not_taken_for_zero():
    node = expectation_node((k * b) ** 2, POISSON, {k: COUNTS})
    assert value(node, {a: sympy.S(2), b: Rational(1, 10**40)}) == pytest.approx(6e-80, rel=1e-12, abs=0)


def test_a_float_beyond_the_range_of_doubles():
    density = sympy.Float(1 / sympy.factorial(2000), 20) * x**2000 * exp(-x)
    assert value(expectation_node(x, density, {x: POSITIVE})) == pytest.approx(2001)


def test_both_normal_tails_in_one_factor():
    assert value(integral_node(exp(-(x**2)) / sqrt(1 - sympy.erf(x) ** 2), {x: REALS})) == pytest.approx(
        math.pi**1.5 / 2
    )


def test_sympy_may_ask_the_sign_of_an_integral_that_is_zero():
    node = integral_node(x * exp(-(x**4)), {x: REALS})
    assert node.is_algebraic is None and not node.is_positive and not node.is_negative
    assert not integral_node((1 - 3 * x**2) / (1 + x**2) ** 3, {x: REALS}).is_extended_positive

"""The short cuts for polynomials in many atoms, against SymPy's factors and values at points."""

import math
import random

import pytest
import sympy
from sympy import Rational, exp, log, sqrt

from symgeom.algebra.domains import POSITIVE, REALS, UNIT, Integers, Interval, Region
from symgeom.algebra.field import Field
from symgeom.algebra.linear import is_semidefinite, symmetric_pivots
from symgeom.algebra.sampling import holds, sample

X = sympy.symbols("x:18")
x, y, z = X[:3]
TOTAL, SQUARES = sum(X), sum(t**2 for t in X)


@pytest.mark.parametrize(
    "primes",
    [
        {x * TOTAL - y: 1},
        {SQUARES - 1: 1, x: 2},
        {TOTAL - 1: 2, y + z: 1},
        {TOTAL - 1: 1, TOTAL + 2: 1},
        {x**2 - 2 * y**2: 1, z: 3},
    ],
)
def test_factors(primes):
    field = Field(Region())
    field(TOTAL)
    product = field.of_factors((field(prime), power) for prime, power in primes.items()) * Rational(-3, 2)
    content, factors = product.factors()
    assert field.of_factors(factors) * content == product
    assert len(factors) == len(primes)
    for prime, power in primes.items():
        assert (field(prime), power) in factors or (-field(prime), power) in factors


@pytest.mark.parametrize(
    ("expr", "domain", "where", "sign"),
    [
        (SQUARES + 1, REALS, (), 1),
        (SQUARES + x * y**2, REALS, (), None),
        (SQUARES, Integers(), (), None),
        (TOTAL - 18, UNIT, (), -1),
        (TOTAL - 17, UNIT, (), None),
        (SQUARES - 1, Interval(Rational(-1), Rational(1, 2)), (), None),
        (SQUARES - 18, Interval(Rational(-1), Rational(1, 2)), (), -1),
        (TOTAL - x - 1, POSITIVE, (TOTAL < 1,), -1),
        (TOTAL + x - 1, POSITIVE, (TOTAL < 1,), None),
        (TOTAL - x - 1, REALS, (TOTAL < 1,), None),
        (exp(x) + exp(y) - 1, REALS, (sum(map(exp, X)) < 1,), -1),
    ],
)
def test_signs(expr, domain, where, sign):
    assert Field(Region(dict.fromkeys(X, domain), where))(expr).sign == sign


@pytest.mark.parametrize(
    ("domain", "function", "bound"), [(POSITIVE, float, 1), (REALS, math.exp, 1), (REALS, lambda t: t * t, 0.01)]
)
def test_points_where_every_symbol_must_be_near_one_end(domain, function, bound):
    side = {float: TOTAL, math.exp: sum(map(exp, X))}.get(function, SQUARES)
    points = list(sample(Region(dict.fromkeys(X, domain), (side < Rational(str(bound)),)), 3, spread=4))
    assert len(points) == 3
    assert all(sum(function(float(t)) for t in point.values()) < bound for point in points)


def test_comparisons_at_ties_poles_and_values_that_are_not_real():
    third = {x: Rational(1, 3)}
    assert holds(3 * x >= 1, third) and not holds(3 * x > 1, third)
    assert holds(3 * x > 1, {x: Rational(1, 3) + Rational(1, 10**40)})
    assert not any(holds(side > -9, third) for side in (1 / (3 * x - 1), log(x - 1), sqrt(x - 1)))


def test_pivots_decide_as_the_eigenvalues_do():
    generator, field = random.Random(0), Field(Region())
    for _ in range(30):
        half = sympy.Matrix(3, 2, lambda *_: generator.randint(-1, 1))
        matrix = half * sympy.diag(1, generator.choice((1, -1))) * half.T
        pivots = symmetric_pivots([[*map(field, row)] for row in matrix.tolist()])
        signs = [(-1) ** k * c for k, c in enumerate(matrix.charpoly().all_coeffs())]
        assert is_semidefinite(pivots, field.sign) == (min(signs) >= 0)

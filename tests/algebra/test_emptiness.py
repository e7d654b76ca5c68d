import random

import pytest
import sympy
from sympy import Rational

from symgeom import InputError
from symgeom.algebra.domains import REALS, Region
from symgeom.algebra.emptiness import is_empty
from symgeom.algebra.scope import Scope

GROUPS = {"parameters": {"a": "(0, 1)", "b": "(0, 1)", "n": "{0..oo}"}}


@pytest.mark.parametrize(
    "where",
    ["a + b >= 2", "a < b, b < a", "a^2 + b^2 > 3", "a b < 0", "exp(a) < 1", "log(a) > 0", "(a - b)^2 < 0",
     "|a - b| > 1", "a > 2 or b > 2", "not (a < 2 and b < 2)", "1 < n < 2", "gamma(a) > 3, gamma(a) < 2",
     "a > pi", "1 > 2"],
)  # fmt: skip
def test_empty(where):
    with pytest.raises(InputError, match="the region is empty"):
        Scope(GROUPS, where)


def test_bounds_that_contradict_each_other():
    with pytest.raises(InputError, match="the region is empty"):
        Scope({"variables": {"x": "(m, 0)"}, "parameters": {"m": "(0, oo)"}})


@pytest.mark.parametrize("where", ["a + b > 2 - 1e-30", "|a - b| < 1e-12", "a^2 + b^2 < 1e-400", "n > 10^50", "n = 3"])
def test_thin_is_not_empty(where):
    assert len(Scope(GROUPS, where).region.where) == 1


def test_a_region_around_a_known_point_is_never_empty():
    generator = random.Random(0)
    a, b = sympy.symbols("a b")
    terms = [a, b, a * b, a**2, 1 / b, b**-2, a**3, abs(a - b), sympy.exp(a * b), sympy.log(b**2), abs(a) ** b, 2**a]
    for _ in range(60):
        point = {symbol: Rational(generator.choice([-7, -2, -1, 1, 3, 9]), 4) for symbol in (a, b)}
        where = []
        for expr in [a, b, *(generator.choice(terms) - 2 * generator.choice(terms) for _ in range(2))]:
            value = Rational(float(expr.xreplace(point)))
            where += [expr > value - Rational(1, 10**9), expr < value + Rational(1, 10**9)]
        assert not is_empty(Region({a: REALS, b: REALS}, tuple(where))), where

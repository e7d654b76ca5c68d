import math

import pytest
import sympy
from sympy import Rational, S, oo

from symgeom import InputError
from symgeom.algebra.domains import POSITIVE, REALS, UNIT, Integers, Interval, Points
from symgeom.algebra.scope import Scope

x, n = sympy.symbols("x n")


def region(domain):
    return Scope({"variables": {"x": domain}, "constants": {"n": "{1..oo}"}}).region


@pytest.mark.parametrize(
    ("spellings", "expected"),
    [
        (["(-oo, oo)", "(−∞,+∞)", "[-inf, inf]", "R", "ℝ", " Reals ", S.Reals, None, REALS], REALS),
        (["(0, oo)", "]0,∞[", "positive", "R^+", "ℝ₊", "x > 0", (0, math.inf), sympy.Interval.open(0, oo)], POSITIVE),
        (["[0, oo)", "non-negative", "0 ≤ x", [0, math.inf]], Interval(0, oo, True)),
        (["(0,1)", "( 0.0 , 1 )", "0 < x < 1", (0, 1)], UNIT),
        (["(0, 0.5]", sympy.Interval.Lopen(0, 0.5)], Interval(0, S.Half, False, True)),
        (["(0, max(1, n) - 1/3)"], Interval(0, sympy.Max(1, n) - Rational(1, 3))),
        (["{0..n}", "0..n", "{0 ... n}", "{0, 1, ..., n}", "{0,…,n-1,n}", sympy.Range(n + 1)], Integers(0, n)),
        (["{0..oo}", "{0,1,2,...}", "{0, 1, ..., ∞}", "N_0", S.Naturals0, sympy.Range(oo)], Integers(0)),
        (["{1..oo}", "{1..}", "positive integers", S.Naturals], Integers(1)),
        (["Z", "{..., -1, 0, 1, ...}", "{-oo..oo}", S.Integers], Integers()),
        (["{3, 2, ..., 0}", range(4), sympy.Range(3, -1, -1)], Integers(0, 3)),
        (["{-1, 1}", "{−1, +1, 1}", {1, -1}, sympy.FiniteSet(1, -1), "{-1} ∪ {1}"], Points((-1, 1))),
        (["{0, 2, ..., 6}", range(0, 7, 2)], Points((0, 2, 4, 6))),
        (["{n}", "[n, n]"], Points((n,))),
    ],
)
def test_spellings(spellings, expected):
    for spelling in spellings:
        found = region(spelling)
        assert (found.domains[x], found.where) == (expected, ()), spelling


@pytest.mark.parametrize("union", ["(0, 1) U [2, 3]", sympy.Interval.open(0, 1) | sympy.Interval(2, 3)])
def test_a_union_is_its_hull_and_a_condition(union):
    found = region(union)
    assert found.domains[x] == Interval(0, 3, False, True)
    assert [bool(found.where[0].subs(x, value)) for value in (0.5, 1, 1.5, 2, 3)] == [True, False, False, True, True]


@pytest.mark.parametrize(
    ("domain", "message"),
    [
        *(
            (empty, "empty")
            for empty in ["(1, 0)", "[1, 1)", "(oo, oo)", "{5..1}", "{}", "(n, n - 1)", S.EmptySet, range(0)]
        ),
        *((wrong, "not a domain") for wrong in ["", "(0, 1, 2)", "(0..n)", "0, 1", 3, [1, 2, 3]]),
        ("N", "ambiguous"),
        ("postive", "did you mean 'positive'"),
        ("{0.5..3}", "not an integer"),
        ("{0, oo}", "finite"),
        ("{0, 1, 3, ...}", "constant step"),
        ("{0, 2, ...}", "step other than 1"),
        ("{0, 2, ..., 10^9}", "step other than 1"),
        ("(0, q)", "column 5 of '\\(0, q\\)': undeclared symbol 'q'"),
        ("n > 2", "does not mention"),
        (S.Complexes, "not an interval"),
    ],
)
def test_refused(domain, message):
    with pytest.raises(InputError, match=f"^the domain of 'x': .*{message}"):
        region(domain)

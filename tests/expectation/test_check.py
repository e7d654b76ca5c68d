import math
import subprocess
import sys
from itertools import combinations, combinations_with_replacement

import pytest
import sympy
from sympy import Abs, Piecewise, Rational, binomial, cos, digamma, exp, factorial, gamma, log, oo, pi, sqrt, zeta

from symgeom import Model
from symgeom.algebra.domains import POSITIVE, REALS, UNIT, Integers, Interval, Points, Region
from symgeom.algebra.nodes import integral_node
from symgeom.errors import DerivationError, InputError
from symgeom.expectation.check import check

x, y, z, w, a, b, c, m, s, p, n = sympy.symbols("x y z w a b c m s p n")
ZERO, ONE = sympy.S.Zero, sympy.S.One
COUNTS = Integers(ZERO, oo)
PARAMETERS = {a: POSITIVE, b: POSITIVE, c: POSITIVE, s: POSITIVE, p: UNIT, n: Integers(ONE, oo)}


def normal(x, m=m, s=s):
    return exp(-((x - m) ** 2) / (2 * s**2)) / (s * sqrt(2 * pi))


def poisson(x, a=a):
    return a**x * exp(-a) / factorial(x)


def verdict(density, support, claims, conditions=sympy.true, where=()):
    return check(density, list(support), Region(PARAMETERS | support, tuple(where)), claims, conditions)


GEV_BASE = 1 + m * x / s
SIMPLEX = {x: UNIT, y: Interval(ZERO, 1 - x), z: Interval(ZERO, 1 - x - y), w: Interval(ZERO, 1 - x - y - z)}
DIRICHLET = (x * y) ** (a - 1) * (z * w) ** (b - 1) * (1 - x - y - z - w) ** (c - 1) * gamma(2 * a + 2 * b + c)
WISHART = (x * y - z**2) ** (a - 1 / sympy.S(2)) * exp(-x - y) / (sqrt(pi) * gamma(a + 1) * gamma(a + ONE / 2))
MULTINOMIAL = binomial(n, x) * binomial(n - x, y) * binomial(n - x - y, z) * p**x * ((1 - p) / 3) ** (n - x)
TRUE = {
    "normal": (normal(x), {x: REALS}, x**3, m**3 + 3 * m * s**2),
    "gamma": (x ** (a - 1) * exp(-x) / gamma(a), {x: POSITIVE}, log(x), digamma(a)),
    "kink": (exp(-Abs(x - m) / s) / (2 * s), {x: REALS}, Abs(x - m), s),
    "zero on a part": (Piecewise((1 / s, (x > m) & (x < m + s)), (0, True)), {x: REALS}, x, m + s / 2),
    "periodic kinks": (Abs(cos(x - p)) / 4, {x: Interval(-pi, pi)}, cos(x - p) ** 2, Rational(2, 3)),
    "Poisson": (poisson(x), {x: COUNTS}, x**2, a + a**2),
    "zeta": (x ** (-a - 1) / zeta(a + 1), {x: Integers(ONE, oo)}, log(x), -zeta(a + 1).diff(a) / zeta(a + 1)),
    "Yule-Simon": (a * sympy.beta(x, a + 1), {x: Integers(ONE, oo)}, sympy.KroneckerDelta(x, 1), a / (a + 1)),
    "spins": (exp(m * x) / (2 * sympy.cosh(m)), {x: Points((-ONE, ONE))}, x, sympy.tanh(m)),
    "distant modes": (p * poisson(x) + (1 - p) * poisson(x, 900 * a), {x: COUNTS}, x, p * a + 900 * a * (1 - p)),
    "a node as the value": (
        normal(x, 0, 1),
        {x: REALS},
        x**4,
        integral_node(s * y**2 * exp(-y) * 3 / (2 * s), {y: POSITIVE}),
    ),
    "a value that cancels": (exp(-x), {x: POSITIVE}, x, (exp(a / 10**40) - 1) * 10**40 / a),
    "two normals": (normal(x) * normal(y, x, a), {x: REALS, y: REALS}, x * y, m**2 + s**2),
    "mixed": (poisson(x) * normal(y, x), {x: COUNTS, y: REALS}, y**2, a + a**2 + s**2),
    "multinomial": (
        MULTINOMIAL,
        {x: Integers(ZERO, n), y: Integers(ZERO, n - x), z: Integers(ZERO, n - x - y)},
        z,
        n * (1 - p) / 3,
    ),
    "four normals": (
        normal(x) * normal(y, x, a) * normal(z, y, b) * normal(w, x + z, c),
        dict.fromkeys((x, y, z, w), REALS),
        x * w,
        2 * (m**2 + s**2),
    ),
    "Dirichlet": (
        DIRICHLET / (gamma(a) ** 2 * gamma(b) ** 2 * gamma(c)),
        SIMPLEX,
        log(w),
        digamma(b) - digamma(2 * a + 2 * b + c),
    ),
    "Wishart": (WISHART, {x: POSITIVE, y: POSITIVE, z: Interval(-sqrt(x * y), sqrt(x * y))}, x, a + 1),
    "bivariate t": (
        (1 + (x**2 - x * y + y**2) / a) ** (-a / 2 - 1) * sqrt(3) / (4 * pi),
        {x: REALS, y: REALS},
        log(1 + (x**2 - x * y + y**2) / a),
        2 / a,
    ),
    "bivariate Lomax": (
        a * (a + 1) * (1 + x + y) ** (-a - 2),
        {x: POSITIVE, y: POSITIVE},
        log(1 + x + y),
        1 / a + 1 / (a + 1),
    ),
    "normal-inverse-gamma": (
        normal(x, m, sqrt(y)) * y ** (-a - 1) * exp(-1 / y) / gamma(a),
        {x: REALS, y: POSITIVE},
        log(y),
        -digamma(a),
    ),
    "three counts": (poisson(x) * poisson(y, b) * poisson(z, c), dict.fromkeys((x, y, z), COUNTS), x * z, a * c),
}


@pytest.mark.parametrize("name", TRUE)
def test_confirms_what_is_true_and_refutes_what_is_not(name):
    density, support, f, value = TRUE[name]
    found = verdict(density, support, [(1, 1), (f, value)])
    assert found.status == "confirmed", found.detail
    slip = {"Wishart": 1.5, "three counts": 1.5, "four normals": 1.001, "Dirichlet": 1.002}.get(name, 1.0001)
    assert verdict(density, support, [(1, 1), (f, value * slip)]).status == "refuted"


def test_conditions_on_variables_cut_the_support():
    gev = GEV_BASE ** (-1 / m - 1) * exp(-(GEV_BASE ** (-1 / m))) / s
    mean = s * (gamma(1 - m) - 1) / m
    assert verdict(gev, {x: REALS}, [(1, 1), (x, mean)], m < 1, [GEV_BASE > 0]).status == "confirmed"
    assert (
        verdict(1 / (pi * s), {x: REALS, y: REALS}, [(1, 1), (x**2, s / 4)], where=[x**2 + y**2 < s])[0] == "confirmed"
    )
    wishart = verdict(WISHART, {x: POSITIVE, y: POSITIVE, z: REALS}, [(1, 1), (x, a + 1)], where=[x * y > z**2])
    assert wishart.status != "refuted"


@pytest.mark.parametrize(
    ("density", "domain", "mass"),
    [
        (2 * normal(x), REALS, 2),
        (exp(-x), Interval(ONE, oo), math.exp(-1)),
        (1 / x, Interval(ONE, oo), math.inf),
        (a / x, UNIT, math.inf),
        (exp(a * x), REALS, math.inf),
        (1 / x, Integers(ONE, oo), math.inf),
        (ONE, REALS, math.inf),
        (ZERO, UNIT, 0),
    ],
)
def test_reports_the_mass_found(density, domain, mass):
    found = verdict(density, {x: domain}, [(1, 1)])
    assert (found.status, found.found) == ("refuted", pytest.approx(mass))
    assert found.detail.startswith("the mass is")


@pytest.mark.parametrize("density", [exp(-((x - y) ** 2)), exp(-(x**2)), exp(-(y**2)) / (1 + Abs(x)), exp(x * y)])
def test_infinite_mass_in_two_variables(density):
    assert verdict(density, {x: REALS, y: REALS}, [(1, 1)])[::2] == ("refuted", math.inf)


def test_a_moment_holds_only_where_it_converges():
    pareto, support, claims = a * x ** (-a - 1), {x: Interval(ONE, oo)}, [(x**9, a / (a - 9))]
    assert verdict(pareto, support, claims, a > 9).status == "confirmed"
    assert verdict(pareto, support, claims)[::2] == ("refuted", math.inf)
    assert verdict(pareto, support, [(exp(x), oo)]).status == "confirmed"
    assert verdict(1 / (pi * (1 + x**2)), {x: REALS}, [(x, 0)]).status == "refuted"


@pytest.mark.parametrize(
    "value", [s, sympy.Abs(m), Piecewise((m, a < b), (m + 1, True)), Piecewise((m, p < 0.5), (0, True))]
)
def test_a_claim_wrong_on_one_side_is_refuted(value):
    assert verdict(normal(x), {x: REALS}, [(x, value)]).status == "refuted"


@pytest.mark.parametrize(
    ("density", "domain", "fault"),
    [
        (4 * x - 1, UNIT, "negative"),
        (x * normal(x), REALS, "negative"),
        (x ** (a - 1) * exp(-Abs(x)), REALS, "not real"),
        (exp(-sqrt(x)), REALS, "not real"),
        ((3 - x) * poisson(x), COUNTS, "negative"),
        (p**x / (x * log(1 - p)), Integers(ONE, oo), "negative"),
    ],
)
def test_refuses_what_is_not_a_density(density, domain, fault):
    with pytest.raises(InputError, match=f"the density is {fault} at x = "):
        verdict(density, {x: domain}, [(1, 1)])


def test_what_cannot_be_computed_is_inconclusive():
    assert verdict(normal(x), {x: REALS}, [(sympy.Function("f")(x), 1)]).status == "inconclusive"
    assert verdict(normal(x), {x: REALS}, [(x, m)], s < 0).status == "inconclusive"
    apart = sum(normal(x, k, 1) * normal(y, k, 1) * normal(z, k, 1) for k in (0, 500)) / 2
    assert verdict(apart, dict.fromkeys((x, y, z), REALS), [(1, 1)]).status != "refuted"
    assert verdict(apart, dict.fromkeys((x, y, z), REALS), [(1, 1)], where=[x > -99]).status != "refuted"


def test_a_factor_that_is_zero_but_for_rounding_is_not_refuted():
    assert verdict(normal(x), {x: REALS}, [(x**2 * ((a + 1) / (a**2 + a) - 1 / a), 0)]).status == "confirmed"


def test_gamma_and_bessel_normalisers_need_no_scipy():
    script = """
import sys
from sympy import *
from symgeom.algebra.domains import *
from symgeom.expectation.check import check
x, a = symbols("x a")
region = Region({x: Integers(S.Zero, oo), a: POSITIVE})
density = a ** (2 * x) / (factorial(x) ** 2 * besseli(0, 2 * a))
claims = [(1, 1), (digamma(x + 2) - digamma(x + 1) - 1 / (x + 1) + 1, 1)]
print(check(density, [x], region, claims).status, "scipy" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "confirmed False\n"


def test_a_sum_over_nine_counts_is_exact():
    counts = sympy.symbols("k:9")
    support = {k: Integers(ZERO, n - sum(counts[:i])) for i, k in enumerate(counts)}
    rest = n - sum(counts)
    density = factorial(n) * (1 - p) ** rest / factorial(rest) * math.prod((p / 9) ** k / factorial(k) for k in counts)
    assert verdict(density, support, [(1, 1), (counts[8], n * p / 9)]).status == "confirmed"
    assert verdict(density, support, [(counts[8], n * p / 9.001)]).status == "refuted"


def many_variables(name, size):
    """A density and its support, with independent terms of known second and third moments and of mean 0."""
    v = sympy.symbols(f"v:{size}")
    if name == "lifetimes":
        density = math.prod((a + i) * exp(-(a + i) * u) for i, u in enumerate(v))
        return density, dict.fromkeys(v, POSITIVE), [(a + i) * u - 1 for i, u in enumerate(v)], 1, 2
    if name == "chain":
        steps = [u - p * before for before, u in zip((0, *v), v, strict=False)]
        return math.prod(normal(u, 0) for u in steps), dict.fromkeys(v, REALS), [u**2 / s**2 - 1 for u in steps], 2, 8
    # On the uniform simplex, the share of what is left that a variable leaves is a power of a uniform variable.
    left = [1 - sum(v[:i], ZERO) for i in range(size + 1)]
    support = {u: Interval(ZERO, left[i]) for i, u in enumerate(v)}
    return factorial(size), support, [(size - i) * log(left[i + 1] / left[i]) + 1 for i in range(size)], 1, -2


@pytest.mark.parametrize("name", ["lifetimes", "chain", "simplex"])
def test_one_wrong_moment_among_hundreds_is_refuted(name):
    density, support, terms, second, third = many_variables(name, 9)
    indices = [index for order in (2, 3) for index in combinations_with_replacement(range(9), order)]
    claims = [
        (math.prod(terms[i] for i in index), (len(set(index)) == 1) * (second, third)[len(index) - 2])
        for index in indices
    ]
    assert verdict(density, support, claims).status == "confirmed"
    wrong = indices.index((1, 4, 8))
    claims[wrong] = (claims[wrong][0], Rational(1, 500))
    assert verdict(density, support, claims).status == "refuted"


def test_an_exponential_moment_in_many_variables_and_its_divergence():
    density, support, *_ = many_variables("lifetimes", 10)
    f, value = (
        -exp(b * sum(support)) * min(support, key=str),
        -math.prod((a + i) / (a + i - b) for i in range(10)) / (a - b),
    )
    assert verdict(density, support, [(f, value)], b < a).status == "confirmed"
    assert verdict(density, support, [(f, value * 1.001)], b < a).status == "refuted"
    assert verdict(density, support, [(exp(b * sum(support)), oo)], b > a).status == "confirmed"
    assert verdict(density, support, [(exp(b * sum(support)), oo)], b < a).status == "refuted"
    level = exp(a * min(support, key=str)) / (1 + min(support, key=str)) ** 2  # its growth cancels the weight's decay
    assert verdict(density, support, [(level, a)]).status != "refuted"


def test_terms_that_join_three_variables_are_not_refuted_by_chance():
    density, support, terms, *_ = many_variables("lifetimes", 9)
    claims = [(sympy.expand(math.prod(three)), 0) for three in combinations(terms, 3)]
    assert verdict(density.subs(a, 1), support, [(f.subs(a, 1), value) for f, value in claims]).status != "refuted"


def test_a_negative_density_in_many_variables_is_refused():
    density, support, *_ = many_variables("lifetimes", 4)
    with pytest.raises(InputError, match="the density is negative"):
        verdict(-density, support, [(1, 1)])


def test_points_are_found_for_many_conditions_at_once():
    twins = [sympy.symbols(f"p_{i} q_{i}") for i in range(24)]
    region = Region(dict.fromkeys((x, *sympy.flatten(twins)), POSITIVE))
    assert (
        check(exp(-x), [x], region, [(x * twins[0][0], twins[0][0])], sympy.And(*(2 * u > v for u, v in twins)))[0]
        == "confirmed"
    )


def test_a_claim_of_divergence_is_checked_too(monkeypatch):
    monkeypatch.setattr("symgeom.expectation.substitution.convergence", lambda *_: a > 9)
    with pytest.raises(DerivationError, match="seems to diverge, but by quadrature"):
        Model("3/x^4", {"x": "(1, oo)"}, {"a": "R+"}).expect(x**-a)

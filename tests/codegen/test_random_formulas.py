"""Seeded random formulas at extreme points: the error analysis must let no wrong value through."""

import random

import numpy as np
import pytest
import sympy as sp

from symgeom.algebra.domains import POSITIVE, REALS, UNIT
from symgeom.codegen.module import compile_function
from tests.codegen.formulas import log_uniform, reference, scalar

pytestmark = pytest.mark.filterwarnings("error")

a, b, p, t = sp.symbols("a b p t")
DOMAINS = {a: POSITIVE, b: POSITIVE, p: UNIT, t: REALS}


def positive(rng, depth):
    if not depth:
        return rng.choice([a, a, b, p, 1 - p, sp.Rational(rng.randint(1, 4), rng.randint(1, 3)), sp.pi])
    x, y = positive(rng, depth - 1), positive(rng, rng.randrange(depth))
    small, z = positive(rng, 0), rng.choice([t, t, -a, b, a * t, t / 3])
    return rng.choice(
        [
            lambda: x + y,
            lambda: x + y,
            lambda: x * y,
            lambda: x / y,
            lambda: x / (x + y),
            lambda: x ** sp.Rational(rng.choice([-3, -1, 1, 3, 4]), rng.randint(1, 3)),
            lambda: x**small,
            lambda: sp.log(1 + x),
            lambda: sp.exp(z),
            lambda: sp.cosh(z),
            lambda: 1 - sp.exp(-small),
            lambda: sp.gamma(small + 1 / sp.S(2)) / sp.gamma(small),
            lambda: sp.polygamma(1, small + positive(rng, 0)),
            lambda: sp.besseli(1, small) / sp.besseli(0, small),
            lambda: real(rng, depth - 1) ** 2 + y,
        ]
    )()


def real(rng, depth):
    x, y, small = positive(rng, depth), positive(rng, depth), positive(rng, 0) + positive(rng, 0)
    return rng.choice(
        [
            lambda: x - y,
            lambda: x - x.xreplace({a: a + 1}),
            lambda: x.diff(a) + t * y,
            lambda: sp.log(x) - y,
            lambda: sp.log(x / y),
            lambda: sp.polygamma(0, small) - sp.log(small),
            lambda: x * sp.loggamma(small),
            lambda: sp.tanh(t) * x - x,
            lambda: sp.Max(x, y) - x + sp.atan(t),
        ]
    )()


def check(seed, count):
    rng = random.Random(seed)
    quantity = scalar(real(rng, rng.randint(1, 3)), DOMAINS)
    wide, moderate = log_uniform(seed, 4, count), log_uniform(seed, 4, count, 1e-3, 1e3)
    x, y, odds, size = np.concatenate([wide, moderate], axis=1)
    columns = x, y, odds / (1 + odds), size * np.resize([1, -1], 2 * count)

    rough, expected = (reference(quantity, *columns, digits=digits) for digits in (90, 130))
    known = (
        (rough == expected) & (expected != 0) & (expected != -np.inf)
    )  # elsewhere the reference itself has cancelled
    result = compile_function(quantity)(*columns)
    np.testing.assert_allclose(
        result[known], expected[known], rtol=1e-10, atol=1e-290, err_msg=str(quantity.components)
    )


@pytest.mark.parametrize("seed", range(20))
def test_random_formula(seed):
    check(seed, 6)

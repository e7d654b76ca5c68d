import mpmath
import numpy as np
import pytest

from symgeom.numerics.double_double import DoubleDouble, Pair

m = DoubleDouble()
mp = mpmath.MPContext()
mp.dps = 60
WIDE = np.logspace(-20, 20, 41)
BOTH_SIGNS = np.concatenate([np.logspace(-20, 1.5, 20), -np.logspace(-20, 1.5, 20)])

CASES = {
    "arithmetic": (lambda x: (x * x + 3.0) / x + m.pi * m.euler, lambda x: x + 3 / x + mp.pi * mp.euler, WIDE),
    "sqrt": (m.sqrt, mp.sqrt, WIDE),
    "exp": (m.exp, mp.exp, BOTH_SIGNS),
    "expm1": (m.expm1, mp.expm1, BOTH_SIGNS),
    "sin": (m.sin, mp.sin, BOTH_SIGNS),
    "cos": (m.cos, mp.cos, BOTH_SIGNS),
    "sinh": (m.sinh, mp.sinh, BOTH_SIGNS),
    "cosh": (m.cosh, mp.cosh, BOTH_SIGNS),
    "tanh": (m.tanh, mp.tanh, BOTH_SIGNS),
    "atanh": (m.atanh, mp.atanh, np.linspace(-2.9, 2.8, 20)),
    "log": (m.log, mp.log, np.concatenate([WIDE, 3 + np.logspace(-15, 0, 16)])),
    "log1p": (m.log1p, mp.log1p, np.concatenate([WIDE, -np.logspace(-20, 0.47, 20)])),
    "power": (lambda x: m.power(x, m.ratio(1, 7)), lambda x: mp.root(x, 7), WIDE),
    "loggamma": (lambda x: m.polygammas(x, (-1,))[0] + 20.0, lambda x: mp.loggamma(x) + 20, WIDE[:-4]),
    "digamma": (lambda x: m.polygammas(x, (0, 1))[0], mp.digamma, WIDE),
    "trigamma": (lambda x: m.signed_polygammas(x, (1,))[0], lambda x: mp.psi(1, x), BOTH_SIGNS),
    "sixth polygamma": (lambda x: m.polygammas(x, (6,))[0], lambda x: mp.psi(6, x), np.logspace(-3, 5, 9)),
    "Bessel I": (lambda x: m.scaled_besseli(1.0, x), lambda x: mp.besseli(1, x) * mp.exp(-x), np.logspace(2.17, 9, 9)),
    "Bessel I near 0": (
        lambda x: m.scaled_besseli(2.5, x),
        lambda x: mp.besseli(2.5, x) * mp.exp(-x),
        np.logspace(-3, 2.4, 12),
    ),
    "Bessel K": (lambda x: m.scaled_besselk(9.0, x), lambda x: mp.besselk(9, x) * mp.exp(x), np.logspace(3.05, 9, 9)),
}


def exactly(pair):
    return [mp.mpf(high) + mp.mpf(low) for high, low in zip(pair.high, pair.low, strict=True)]


@pytest.mark.parametrize("name", CASES)
def test_thirty_digits(name):
    ours, theirs, thrice = CASES[name]
    points = Pair(thrice) / 3.0
    errors = [
        abs(value - theirs(x)) / abs(value or 1)
        for x, value in zip(exactly(points), exactly(ours(points)), strict=True)
    ]
    assert all(error < 2e-30 for error in errors), float(max(errors))


def test_out_of_range_is_nan():
    with np.errstate(all="ignore"):
        results = [
            Pair(1e-200) * 1e-200,
            Pair(1e-200) / 1e200,
            Pair(1e200) * 1e200,
            m.exp(-800.0),
            m.exp(-1e9),
            m.exp(1e9) + 1.0,
        ]
    assert all(np.isnan(result.high) for result in results)


@np.errstate(all="ignore")
def test_a_negative_argument_gives_nan_and_no_number():
    m, x = DoubleDouble(), -np.array([1.001, 1.5, 7.0, 300.0])
    for result in (m.log(x), m.log(x / 8), m.log1p(x), m.power(x, 2.5), m.scaled_besseli(1.0, x)):
        assert np.isnan(result.high).all()

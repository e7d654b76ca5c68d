"""Numbers from formulas, and a Fisher metric by SciPy and finite differences to hold them against."""

from itertools import pairwise

import numpy as np
import sympy
from scipy.integrate import quad_vec

from symgeom import Model

REALS, POSITIVE, UNIT, NATURALS = "(-oo, oo)", "(0, oo)", "(0, 1)", "{0..oo}"


def value(formula, **at):
    found = formula.at(**{name: sympy.Rational(str(number)) for name, number in at.items()})
    return np.array(found.tolist() if formula.shape else found, dtype=float)


def same(first, second):
    """Whether two expressions or matrices agree at a point with nothing special about it."""
    difference = sympy.Matrix([first]) - sympy.Matrix([second]) if np.ndim(first) == 0 else first - second
    point = {s: sympy.Rational(3 + n, 17 + n) for n, s in enumerate(sorted(difference.free_symbols, key=str))}
    return all(abs(sympy.N(entry.xreplace(point), 30)) < 1e-20 for entry in difference)


def fisher_information(density, point, support, step=1e-5):
    """`density(x, *point)` on a list of the ends of smooth pieces, or on a range of integers."""
    point = np.array(point, dtype=float)

    def integrand(x):
        with np.errstate(all="ignore"):
            rates = [
                (density(x, *(point + h)) - density(x, *(point - h))) / (2 * step) for h in step * np.eye(len(point))
            ]
            return np.nan_to_num(np.outer(rates, rates) / density(x, *point), posinf=0, neginf=0)

    if isinstance(support, range):
        return sum(integrand(np.float64(x)) for x in support)
    pieces = pairwise(support)
    return sum(quad_vec(lambda x: integrand(np.float64(x)), a, b, epsrel=1e-7, limit=300)[0] for a, b in pieces)


def exponential():
    return Model("r exp(-r x)", {"x": POSITIVE}, {"r": POSITIVE})


def poisson():
    return Model("m^x exp(-m)/x!", {"x": NATURALS}, {"m": POSITIVE})

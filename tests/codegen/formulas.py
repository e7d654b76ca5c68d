"""Quantities typed by hand, and their values by SymPy's own evaluation."""

import mpmath
import numpy as np
import sympy
from sympy import Symbol, oo

from symgeom.algebra.domains import POSITIVE, Region
from symgeom.algebra.quantity import Notation, Quantity, Symmetry

SYMMETRIC = Notation("metric", "Fisher metric", "g", "__", (Symmetry(0, 1),))


def scalar(expr, domains, *, where=(), name="f", **fields):
    domains = domains if isinstance(domains, dict) else dict.fromkeys(domains, POSITIVE)
    arguments = tuple(domains)
    components = {(): expr} if expr != 0 else {}
    return Quantity(Notation(name, "formula", "f"), (), components, (), arguments, Region(domains, where), **fields)


def metric(matrix, domains, **fields):
    domains = domains if isinstance(domains, dict) else dict.fromkeys(domains, POSITIVE)
    n = len(matrix)
    components = {(i, j): sympy.S(matrix[i][j]) for i in range(n) for j in range(i, n) if matrix[i][j] != 0}
    return Quantity(SYMMETRIC, (n, n), components, tuple(domains)[:n], tuple(domains), Region(domains), **fields)


def divergence(build, domains, **fields):
    """`build` takes the coordinates of p and then those of q; `domains` is by their names."""
    p, q = ([Symbol(f"{name}_{side}") for name in domains] for side in "pq")
    both = dict(zip(p + q, [*domains.values()] * 2, strict=True))
    return scalar(build(*p, *q), both, name="kl", pair=tuple(zip(p, q, strict=True)), otherwise=oo, **fields)


def reference(quantity, *columns, digits=120):
    """The tensor at each point, straight from the formula at a fixed high precision."""
    function = sympy.lambdify(quantity.arguments, list(quantity.components.values()), "mpmath", cse=True)
    result = np.zeros((len(columns[0]), *quantity.shape))
    with mpmath.workdps(digits):
        for row, point in enumerate(zip(*columns, strict=True)):
            values = dict(zip(quantity.components, function(*map(mpmath.mpf, map(float, point))), strict=True))
            for index, sign, key in quantity.entries():
                result[(row, *index)] = sign * float(mpmath.re(values[key]))
    return result


def log_uniform(seed, rows, count, low=1e-8, high=1e8):
    return np.exp(np.random.default_rng(seed).uniform(np.log(low), np.log(high), (rows, count)))

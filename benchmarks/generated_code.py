"""The NumPy target against `lambdify(cse=True)` with SciPy, on one thread, as ratios in one run.

Both give the same array: batch axes first, every component filled in. Run it as `python benchmarks/generated_code.py`,
with words after it to choose kernels by name.
"""

import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator
from itertools import product

import mpmath
import numpy as np
import sympy
from sympy import Expr, Rational, besseli, exp, log, loggamma, polygamma

from symgeom.algebra.domains import POSITIVE, Region
from symgeom.algebra.quantity import Notation, Quantity, Symmetry, orbits
from symgeom.codegen.module import compile_function

a, b, c, d = SYMBOLS = sympy.symbols("a b c d")


def quantity(tensor: object, symmetric: tuple[int, int] | None = None, divergence: bool = False) -> Quantity:
    array = np.array(tensor, dtype=object)
    symmetries = (Symmetry(*symmetric),) if symmetric else ()
    components = {key: sympy.S(array[key]) for _, key in orbits(array.shape, symmetries).values() if array[key] != 0}
    used = sympy.Tuple(*components.values()).free_symbols
    arguments = SYMBOLS[: max(map(SYMBOLS.index, used)) + 1]
    half = len(arguments) // 2
    pair = tuple(zip(arguments[:half], arguments[half:], strict=True)) if divergence else ()
    region = Region(dict.fromkeys(arguments, POSITIVE))
    return Quantity(
        Notation("f", "kernel", "f", symmetries=symmetries), array.shape, components, (), arguments, region, pair=pair
    )


def log_beta(x: Expr, y: Expr) -> Expr:
    return loggamma(x) + loggamma(y) - loggamma(x + y)


def kernels() -> Iterator[tuple[str, Quantity]]:
    beta = sympy.hessian(log_beta(a, b), (a, b))
    adjugate, determinant = beta.adjugate(), sympy.expand(beta.det())
    christoffel = [
        [[sympy.expand(adjugate.row(k).dot(beta.row(i).diff(x))) / (2 * determinant) for x in (a, b)] for i in range(2)]
        for k in range(2)
    ]
    mean = besseli(1, b) / besseli(0, b)
    yield "beta metric", quantity(beta.tolist(), (0, 1))
    yield "beta Christoffels", quantity(christoffel, (1, 2))
    yield "gamma metric", quantity([[polygamma(1, a), -1 / b], [-1 / b, a / b**2]], (0, 1))
    yield "gamma curvature", quantity((polygamma(1, a) + a * polygamma(2, a)) / (2 * (a * polygamma(1, a) - 1) ** 2))
    yield "normal metric", quantity([[1 / b**2, 0], [0, 2 / b**2]], (0, 1))
    yield "logit Bernoulli metric", quantity(exp(a) / (1 + exp(a)) ** 2)
    yield "von Mises metric", quantity([[b * mean, 0], [0, 1 - mean / b - mean**2]], (0, 1))
    yield "normal KL", quantity(log(d / b) + (b**2 + (a - c) ** 2) / (2 * d**2) - Rational(1, 2), divergence=True)
    gamma_kl = (a - c) * polygamma(0, a) - loggamma(a) + loggamma(c) + c * log(b / d) + a * (d - b) / b
    yield "gamma KL", quantity(gamma_kl, divergence=True)
    slopes = (a - c) * polygamma(0, a) + (b - d) * polygamma(0, b) + (c - a + d - b) * polygamma(0, a + b)
    yield "beta KL", quantity(log_beta(c, d) - log_beta(a, b) + slopes, divergence=True)
    # The last three were chosen after tuning.
    yield "Dirichlet metric", quantity(sympy.hessian(log_beta(a, b) + log_beta(a + b, c), (a, b, c)).tolist(), (0, 1))
    tails = (polygamma(1, a / 2) - polygamma(1, (a + 1) / 2)) / 4 - (a + 5) / (2 * a * (a + 1) * (a + 3))
    mixed = -2 / (b * (a + 1) * (a + 3))
    yield "Student t metric", quantity([[tails, mixed], [mixed, 2 * a / (b**2 * (a + 3))]], (0, 1))
    moment = (b / d) ** c * sympy.gamma(c / a + 1)
    weibull_kl = log(a / c) + c * log(d / b) + (c / a - 1) * sympy.EulerGamma + moment - 1
    yield "Weibull KL", quantity(weibull_kl, divergence=True)


def lambdified(kernel: Quantity) -> Callable[..., np.ndarray]:
    function = sympy.lambdify(kernel.arguments, list(kernel.components.values()), ["scipy", "numpy"], cse=True)
    places = [((..., *index), list(kernel.components).index(key)) for index, _, key in kernel.entries()]

    def filled(*columns: np.ndarray) -> np.ndarray:
        values, result = function(*columns), np.zeros(np.shape(columns[0]) + kernel.shape)
        for index, place in places:
            result[index] = values[place]
        return result

    return filled


def seconds(function: Callable[..., object], columns: list) -> float:
    """The least processor time of a call, over three rounds of at least 30 ms."""
    best = np.inf
    with np.errstate(all="ignore"):
        for _ in range(3):
            calls, start = 0, time.process_time()
            while (elapsed := time.process_time() - start) < 0.03:
                for _ in range(calls + 1):
                    function(*columns)
                calls += calls + 1
            best = min(best, elapsed / calls)
    return best


def worst_error(kernel: Quantity, function: Callable[..., np.ndarray], columns: list[np.ndarray]) -> float:
    exact = sympy.lambdify(kernel.arguments, list(kernel.components.values()), "mpmath", cse=True)
    results, errors = function(*columns), []
    with mpmath.workdps(70):
        for row in range(300):
            values = exact(*(mpmath.mpf(column[row]) for column in columns))
            pairs = zip(kernel.components, values, strict=True)
            errors += [abs(results[(row, *key)] / value - 1) for key, value in pairs if 1e-290 < abs(value) < 1e308]
    return float(max(errors))


def main(words: list[str]) -> None:
    print("Times are symgeom's; in brackets is lambdify's time over it. Parameters are from 0.2 to 30, or 1e-8 to 1e8")
    print("where wide. Near pairs are a relative 1e-7 apart, and compared with symgeom's own ordinary batch.\n")
    print("| Kernel | 1 point, µs | 10³, µs | 10⁶, ms | error | 10⁵ wide, ms | wide error | near / ordinary | MB |")
    print("|---" * 9 + "|")
    generator = np.random.default_rng(0)
    for name, kernel in kernels():
        if words and not any(word in name for word in words):
            continue
        ours, theirs, count = compile_function(kernel), lambdified(kernel), len(kernel.arguments)
        usual = list(generator.uniform(0.2, 30, (count, 10**6)))
        wide = list(10 ** generator.uniform(-8, 8, (count, 10**5)))
        batches = [[float(x[0]) for x in usual], [x[: 10**3] for x in usual], usual, wide]
        times = np.reshape([seconds(f, batch) for batch, f in product(batches, (ours, theirs))], (4, 2))
        one, some, many, hard = (
            f"{own * unit:.3g} ({other / own:.2g}×)"
            for (own, other), unit in zip(times, (1e6, 1e6, 1e3, 1e3), strict=True)
        )
        near = "-"
        if kernel.pair:
            first = usual[: count // 2]
            second = [x * (1 + 1e-7 * generator.normal(size=x.shape)) for x in first]
            near = f"{seconds(ours, first + second) / times[2, 0]:.2g}"
        tracemalloc.start()
        size = ours(*usual).nbytes
        memory = (tracemalloc.get_traced_memory()[1] - size) / 1e6
        tracemalloc.stop()
        error, wide_error = (f"{worst_error(kernel, ours, batch):.0e}" for batch in ([x[:300] for x in usual], wide))
        print(
            f"| {name} | {one} | {some} | {many} | {error} | {hard} | {wide_error} | {near} | {memory:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main(sys.argv[1:])

"""Generated code against lambdify, jitted JAX, PyTorch, SymEngine's LLVM back end and geomstats, in one run.

Run it as `python benchmarks/generated_code.py [word ...]`; words choose kernels by name. It prints Markdown tables,
and leaves out a peer that is not installed. All get the same formula and give the same float64 array, batch axis first.
A peer's inputs are put in its own form beforehand. Only symgeom checks domains and rounding errors.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import time
import tracemalloc
import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import mpmath
import numpy as np
import sympy

import symgeom as sg
from symgeom import families

KERNELS: dict[str, Callable[[], sg.Formula]] = {
    "beta metric": lambda: families.Beta().metric(),
    "beta Christoffels": lambda: families.Beta().christoffel(),
    "gamma metric": lambda: families.Gamma().metric(),
    "gamma curvature": lambda: families.Gamma().scalar_curvature(),
    "Dirichlet metric": lambda: families.Dirichlet(3).metric(),
    "Student t metric": lambda: families.StudentT().metric(),
    "normal metric": lambda: families.Normal().metric(),
    "logit Bernoulli metric": lambda: sg.Potential("log(1 + exp(t))", {"t": "(-oo, oo)"}).metric(),
    "von Mises metric": lambda: families.VonMises().metric(),
    "normal KL": lambda: families.Normal().kl(),
    "gamma KL": lambda: families.Gamma().kl(),
    "beta KL": lambda: families.Beta().kl(),
    "Weibull KL": lambda: families.Weibull().kl(),
    # Chosen after all tuning.
    "inverse gamma Christoffels*": lambda: families.InverseGamma().christoffel(),
    "Kumaraswamy metric*": lambda: families.Kumaraswamy().metric(),
    "inverse Gaussian KL*": lambda: families.InverseGaussian().kl(),
}
IN_GEOMSTATS = {
    "beta metric": ("beta", "BetaDistributions", (), "metric_matrix"),
    "beta Christoffels": ("beta", "BetaDistributions", (), "christoffels"),
    "Dirichlet metric": ("dirichlet", "DirichletDistributions", (3,), "metric_matrix"),
    "normal metric": ("normal", "UnivariateNormalDistributions", (), "metric_matrix"),
}
SIZES = {"1 point, µs": (1, 1e6), "10³ points, µs": (10**3, 1e6), "10⁶ points, ms": (10**6, 1e3)}
ACCURATE = 1e-12

Columns = Sequence[Any]
Prepared = Callable[[Columns], Callable[[], Any]]  # from the arguments to the call that is timed


def entries(formula: sg.Formula) -> list[sympy.Expr]:
    """By rows, with log B as log-gammas, which every peer has and which do not underflow."""
    flat = sympy.flatten(formula.expr.tolist()) if formula.shape else [formula.expr]
    x, y = sympy.Wild("x"), sympy.Wild("y")
    log_beta = sympy.loggamma(x) + sympy.loggamma(y) - sympy.loggamma(x + y)
    return [entry.replace(sympy.log(sympy.beta(x, y)), log_beta) for entry in flat]


def ours(target: str, name: str, formula: sg.Formula) -> Prepared:
    return lambda columns: partial(formula.compile(target), *columns)


def with_lambdify(name: str, formula: sg.Formula) -> Prepared:
    function = sympy.lambdify(formula.arguments, entries(formula), ["scipy", "numpy"], cse=True)

    def filled(*columns: Any) -> Any:
        values = function(*columns)
        if not formula.shape:
            return values[0]
        result = np.empty((*np.shape(columns[0]), len(values)))
        for place, value in enumerate(values):
            result[..., place] = value
        return result

    return lambda columns: partial(filled, *columns)


def traced(formula: sg.Formula, library: Any, special: Any) -> Callable[..., Any]:
    """For JAX and PyTorch, whose functions have the same names."""
    functions = {name: getattr(library, name) for name in ("exp", "log", "sqrt", "cosh", "sinh", "tanh")}
    functions |= {
        "loggamma": special.gammaln,
        "gamma": lambda x: library.exp(special.gammaln(x)),
        "polygamma": lambda n, x: special.polygamma(n, x) if n else special.digamma(x),
        "besseli": lambda n, x: (special.i0, special.i1)[n](x),
    }
    numbers = {constant: constant.evalf(17) for constant in (sympy.pi, sympy.EulerGamma)}
    flat = [entry.xreplace(numbers) for entry in entries(formula)]
    function = sympy.lambdify(formula.arguments, flat, [functions], printer=sympy.printing.StrPrinter, cse=True)

    def stacked(*columns: Any) -> Any:
        values = [x if hasattr(x, "shape") else library.full_like(columns[0], x) for x in function(*columns)]
        return library.stack(values, -1) if formula.shape else values[0]

    return stacked


def with_jax(name: str, formula: sg.Formula) -> Prepared:
    jax = import_module("jax")
    jax.config.update("jax_enable_x64", True)
    function = jax.jit(traced(formula, jax.numpy, import_module("jax.scipy.special")))

    def prepared(columns: Columns) -> Callable[[], Any]:
        arrays = [*map(jax.numpy.asarray, columns)]
        function.lower(*arrays).compile()
        return lambda: function(*arrays).block_until_ready()

    return prepared


def with_torch(name: str, formula: sg.Formula) -> Prepared:
    torch = import_module("torch")
    function = traced(formula, torch, torch.special)
    return lambda columns: partial(function, *(torch.tensor(x, dtype=torch.float64) for x in columns))


def with_symengine(name: str, formula: sg.Formula) -> Prepared | None:
    if sympy.Tuple(*entries(formula)).has(sympy.polygamma, sympy.besseli):  # which it cannot evaluate
        return None
    function = import_module("symengine").Lambdify(formula.arguments, entries(formula), backend="llvm", cse=True)
    return lambda columns: partial(function, np.stack(columns, -1))


def with_geomstats(name: str, formula: sg.Formula) -> Prepared | None:
    if name not in IN_GEOMSTATS:
        return None
    vars(np).setdefault("trapz", np.trapezoid)  # geomstats 2.8 imports the name that NumPy 2.4 dropped
    module, space, arguments, method = IN_GEOMSTATS[name]
    metric = getattr(import_module(f"geomstats.information_geometry.{module}"), space)(*arguments).metric
    return lambda columns: partial(getattr(metric, method), np.stack(columns, -1))


# Each with the package that it needs, and whether it uses several cores.
CONTENDERS: dict[str, tuple[Callable[[str, sg.Formula], Prepared | None], str, bool]] = {
    "numba": (partial(ours, "numba"), "numba", True),
    "numpy": (partial(ours, "numpy"), "numpy", False),
    "lambdify": (with_lambdify, "scipy", False),
    "JAX": (with_jax, "jax", True),
    "PyTorch": (with_torch, "torch", True),
    "SymEngine": (with_symengine, "symengine", False),
    "geomstats": (with_geomstats, "geomstats", False),
}


def seconds(calls: Sequence[Callable[[], Any]]) -> float:
    """The mean over the calls, at its best in three rounds of 15 ms or more. A very slow call is timed once."""
    best = math.inf
    for _ in range(3):
        rounds, start = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - start) < 0.015:
            for call in calls:
                call()
            rounds += 1
        best = min(best, elapsed / rounds / len(calls))
        if best > 0.4:
            break
    return best


def batches(columns: np.ndarray, size: int) -> list[Columns]:
    """Ten small ones, since only some of them hold a point that needs more digits."""
    starts = range(0, min(10 * size, columns.shape[1]), size)
    return [columns[:, start].tolist() if size == 1 else list(columns[:, start : start + size]) for start in starts]


def error_of(formula: sg.Formula, columns: np.ndarray) -> Callable[[Prepared], float]:
    """The largest relative error of a component at the first 50 points."""
    exact, first = sympy.lambdify(formula.arguments, entries(formula), "mpmath", cse=True), columns[:, :50]
    with mpmath.workdps(60):
        expected = np.array([[*map(float, exact(*map(mpmath.mpf, point)))] for point in first.T])
    counts = (abs(expected) > 1e-290) & np.isfinite(expected)
    return lambda prepared: float(
        np.max(abs(np.asarray(prepared(list(first))()).reshape(expected.shape) / expected - 1)[counts])
    )


def measure(name: str, is_parallel: bool) -> dict[str, dict[str, float]]:
    formula, generator = KERNELS[name](), np.random.default_rng(0)
    count, found = len(formula.arguments), {}
    usual, wide = generator.uniform(0.2, 30, (count, 10**6)), 10 ** generator.uniform(-8, 8, (count, 10**5))
    if name.startswith("von Mises"):
        usual[0], wide[0] = usual[0] / 10, usual[0, : 10**5] / 10  # an angle
    error, wide_error = (None, None) if is_parallel else (error_of(formula, usual), error_of(formula, wide))
    for contender, (build, package, has_threads) in CONTENDERS.items():
        if (is_parallel and not has_threads) or not find_spec(package) or not (prepared := build(name, formula)):
            continue
        own = found[contender] = {}
        for title, (size, _) in SIZES.items():
            if size == 10**6 or not is_parallel:
                calls = [*map(prepared, batches(usual, size))]
                if size < 10**6 or contender == "numba":
                    calls[0]()  # compiles and imports
                own[title] = seconds(calls)
        if is_parallel:
            continue
        own["error"] = error(prepared)
        if contender in ("numba", "numpy", "lambdify"):
            own |= {"wide error": wide_error(prepared), "wide": seconds([prepared(list(wide))])}
        if contender in ("numba", "numpy"):
            own["MB"] = megabytes(prepared([np.tile(x, 10) for x in usual]))
            if formula.quantity.pair:
                first = usual[: count // 2]
                near = [*first, *(first * (1 + 1e-7 * generator.normal(size=first.shape)))]
                own["near"] = seconds([prepared(near)]) / own["10⁶ points, ms"]
    return found


def megabytes(call: Callable[[], np.ndarray]) -> float:
    tracemalloc.start()
    size = call().nbytes
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return (peak - size) / 1e6


def in_process(threads: str, names: Sequence[str]) -> dict[str, dict[str, dict[str, float]]]:
    """Libraries size their thread pools once, so each setting needs a process of its own."""
    single = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")
    environment = os.environ | (single if threads == "one" else {})
    command = [sys.executable, __file__, "--measure", threads, *names]
    return json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)


def figure(x: float) -> str:
    return f"{x:.0f}" if x >= 100 else f"{x:.3g}" if x >= 1 else f"{x:.2g}"


def table(title: str, head: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = [head, ["---"] * len(head), *rows]
    print(f"### {title}\n", *(f"| {' | '.join(line)} |" for line in lines), "", sep="\n")


def speed_row(name: str, found: dict[str, dict[str, float]], size: str) -> list[str]:
    times = {contender: own[size] * SIZES[size][1] for contender, own in found.items()}
    peers = [contender for contender in times if contender not in ("numba", "numpy")]
    accurate = [peer for peer in peers if found[peer]["error"] <= ACCURATE]
    cells = [figure(times[c]) + "†" * (c in peers and c not in accurate) if c in times else "-" for c in CONTENDERS]
    ratios = [(peers, "numba"), (accurate, "numba"), (["lambdify"], "numpy")]
    cells += [
        figure(min(map(times.get, them)) / times[us]) + "×" if them and us in times else "-" for them, us in ratios
    ]
    return [name, *cells]


def hard_row(name: str, found: dict[str, dict[str, float]]) -> list[str]:
    def each(show: Callable[[dict[str, float]], str], contenders: Sequence[str] = ("numba", "numpy")) -> str:
        return " / ".join(show(found[c]) if c in found else "-" for c in contenders)

    three = ("numba", "numpy", "lambdify")
    return [
        name,
        each(lambda own: f"{own['error']:.0e}", three),
        each(lambda own: f"{own['wide error']:.0e}", three),
        each(lambda own: figure(own["wide"] / found["lambdify"]["wide"])),
        each(lambda own: figure(own["near"])) if "near" in found["numpy"] else "-",
        each(lambda own: figure(own["MB"])),
    ]


def report(names: Sequence[str]) -> None:
    single, parallel = in_process("one", names), in_process("all", names)
    print(
        "Parameters are from 0.2 to 30. A ratio above 1× is in symgeom's favour. † marks a peer with a relative error"
    )
    print("above 1e-12, and * a kernel that was chosen after tuning.\n")
    head = ["Kernel", *CONTENDERS, "fastest peer / numba", "fastest without † / numba", "lambdify / numpy"]
    for size in SIZES:
        table(f"One thread, {size}", head, (speed_row(name, single[name], size) for name in names))
    merged = {name: {c: own | parallel[name].get(c, {}) for c, own in single[name].items()} for name in names}
    size = "10⁶ points, ms"
    table(f"All {os.cpu_count()} cores, {size}", head, (speed_row(name, merged[name], size) for name in names))
    print("Each cell below is numba / numpy, and for errors then lambdify. Wide is 10⁵ points from 1e-8 to 1e8.")
    print("Near pairs are a relative 1e-7 apart. Memory is that beyond inputs and output at 10⁷ points.\n")
    head = ["Kernel", "error", "wide error", "wide time over lambdify's", "near time over ordinary", "MB"]
    table("Hard batches, one thread", head, (hard_row(name, single[name]) for name in names))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="parts of the names of the kernels to run")
    parser.add_argument("--measure", choices=["one", "all"], help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.measure:
        report([name for name in KERNELS if not options.words or any(word in name for word in options.words)])
        return
    if options.measure == "one" and hasattr(os, "sched_setaffinity"):  # JAX heeds nothing else
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    warnings.simplefilter("ignore")
    print(json.dumps({name: measure(name, options.measure == "all") for name in options.words}))


if __name__ == "__main__":
    main()

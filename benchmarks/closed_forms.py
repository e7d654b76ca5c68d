"""How many Fisher metrics come out in closed form, and how fast, beside SymPy's `integrate`.

    python benchmarks/closed_forms.py [--limit SECONDS]

Each density of tests/models/reference.json that has a metric in closed form runs in a fresh process for each tool, so
no cache helps. SymPy gets symbols with the assumptions that the domains give, and the score already worked out. Its
answer counts if it has no integral or sum left and is right at the stored point.
"""

import argparse
import json
import multiprocessing
import statistics
import time
from itertools import combinations_with_replacement
from pathlib import Path

import numpy as np
import sympy

import symgeom

CASES = json.loads((Path(__file__).parents[1] / "tests/models/reference.json").read_text())


def build(case):
    return symgeom.Model(*(case[key] for key in ("density", "variables", "parameters", "constants", "where")))


def with_symgeom(case):
    start = time.perf_counter()
    return build(case).metric().expr, time.perf_counter() - start


def with_sympy(case):
    from symgeom.algebra.domains import Integers

    model = build(case)
    domains = {**model.support.domains, **model.region.domains}
    assumed = {
        symbol: sympy.Symbol(
            symbol.name,
            real=True,
            integer=isinstance(domain, Integers) or None,
            nonnegative=domain.lower.is_nonnegative or None,
            positive=(domain.lower.is_nonnegative and not isinstance(domain, Integers)) or None,
        )
        for symbol, domain in domains.items()
    }
    density, scores = model.density.xreplace(assumed), model.score().expr.xreplace(assumed)
    sympy.core.cache.clear_cache()
    start = time.perf_counter()
    metric = sympy.zeros(model.dimension)
    for i, j in combinations_with_replacement(range(model.dimension), 2):
        entry = scores[i] * scores[j] * density
        for x in reversed(model.variables):
            total = sympy.summation if isinstance(domains[x], Integers) else sympy.integrate
            entry = total(entry, sympy.Tuple(x, domains[x].lower, domains[x].upper).xreplace(assumed))
        metric[i, j] = metric[j, i] = entry
    return metric, time.perf_counter() - start


def work(tool, case, pipe):
    try:
        metric, seconds = tool(case)
        at = case["point"]["at"]
        found = metric.xreplace({s: sympy.Rational(at[s.name]) for s in metric.free_symbols})
        if found.has(sympy.Integral, sympy.Sum):
            pipe.send(("open", seconds))
        else:
            right = np.allclose(np.array(found.evalf(), dtype=complex), case["point"]["metric"], rtol=1e-8)
            pipe.send(("closed" if right else "wrong", seconds))
    except Exception:  # SymPy raises many kinds
        pipe.send(("failed", 0.0))


def run(tool, case, limit):
    ours, theirs = multiprocessing.Pipe(duplex=False)
    worker = multiprocessing.get_context("fork").Process(target=work, args=(tool, case, theirs))
    worker.start()
    outcome = ours.recv() if ours.poll(limit) else ("out of time", limit)
    worker.kill()
    worker.join()
    return outcome


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--limit", type=float, default=5, help="seconds for one density")
    limit = parser.parse_args().limit
    cases = [case for case in CASES if "metric" in case["closed_form"]]
    results = {
        name: [run(tool, case, limit) for case in cases]
        for name, tool in (("symgeom", with_symgeom), ("SymPy", with_sympy))
    }
    print(f"| Of {len(cases)} metrics | Closed and right | Wrong | No answer in {limit:g} s | Median, s | Slowest, s |")
    print("|---|---|---|---|---|---|")
    for name, outcomes in results.items():
        seconds = [spent for verdict, spent in outcomes if verdict == "closed"]
        wrong = sum(verdict == "wrong" for verdict, _ in outcomes)
        missing = len(cases) - len(seconds) - wrong
        print(
            f"| {name} | {len(seconds)} | {wrong} | {missing} | {statistics.median(seconds):.2f} | {max(seconds):.2f} |"
        )


if __name__ == "__main__":
    main()

"""Numeric Fisher-Rao distances of gamma and beta laws: errors by an independent check, and speed against geomstats.

Run it as `python benchmarks/distances.py`. It prints a Markdown table of CPU times, and leaves out geomstats if that is
not installed.
"""

import time
from importlib import import_module
from importlib.util import find_spec

import numpy as np
from scipy.integrate import solve_ivp
from scipy.special import polygamma

from symgeom import families

PAIRS, PEER_PAIRS = 1000, 20


def gamma_tensors(a, b, v):
    """The metric, and the third derivative of log Γ(a) - a log b applied to v twice."""
    cubic = [polygamma(2, a) * v[0] ** 2 + v[1] ** 2 / b**2, 2 * v[0] * v[1] / b**2 - 2 * a * v[1] ** 2 / b**3]
    return np.array([[polygamma(1, a), -1 / b], [-1 / b, a / b**2]]), np.array(cubic)


def beta_tensors(a, b, v):
    """The same for log B(a, b)."""
    shared, cubic = polygamma(1, a + b), polygamma(2, [a, b]) * v**2 - polygamma(2, a + b) * v.sum(0) ** 2
    return np.array([[polygamma(1, a) - shared, -shared], [-shared, polygamma(1, b) - shared]]), cubic


TENSORS = {"Gamma": gamma_tensors, "Beta": beta_tensors}


def certified(family, p, q, velocity):
    """The distance, by SciPy alone, from a velocity that nearly leads from p to q.

    Both families are complete and negatively curved, so every geodesic is the shortest. One that misses q by a small
    step is corrected by the first variation of its length, which leaves an error of the order of that step squared.
    """
    tensors = TENSORS[family]

    def inner(x, v, w):
        return np.einsum("ijp,ip,jp->p", tensors(*x, v)[0], v, w)

    def rates(_, state):  # in the logarithms of the parameters
        u, w = state.reshape(2, 2, -1)
        g, cubic = tensors(*np.exp(u), np.exp(u) * w)
        acceleration = -np.linalg.solve(g.T, cubic.T[..., None])[..., 0].T / 2
        return np.ravel([w, acceleration / np.exp(u) - w**2])

    start = np.ravel([np.log(p.T), (velocity / p).T])
    u, w = solve_ivp(rates, (0, 1), start, "DOP853", t_eval=[1], rtol=1e-12, atol=1e-14).y.reshape(2, 2, -1)
    end, length = np.exp(u), np.sqrt(inner(p.T, velocity.T, velocity.T))
    miss = q.T - end
    if not np.all(inner(end, miss, miss) < 1e-10):
        raise ArithmeticError("the velocity does not lead to q")
    return length + inner(end, miss, end * w) / length


def timed(call, *arguments):
    start = time.process_time()
    return call(*arguments), 1e3 * (time.process_time() - start)


def with_geomstats(family, p, q):
    """Its distances, and the milliseconds for each pair."""
    import_module("symgeom.geomstats")  # which lets geomstats import with any NumPy
    space = getattr(import_module(f"geomstats.information_geometry.{family.lower()}"), f"{family}Distributions")()
    if family == "Gamma":  # in shape and mean
        p, q = (np.c_[x[:, 0], x[:, 0] / x[:, 1]] for x in (p, q))
    distances, spent = timed(space.metric.dist, p, q)
    return distances, spent / len(p)


def row(family):
    model, generator = getattr(families, family)(), np.random.default_rng(0)
    model.distance([1, 1], [2, 3])  # derives and compiles
    p, q = 10 ** generator.uniform(-2, 2, (2, PAIRS, 2))
    found, wide = timed(model.distance, p, q)
    error = np.max(abs(found / certified(family, p, q, model.geodesics().log(p, q)) - 1))
    p, q = generator.uniform(0.5, 10, (2, PAIRS, 2))
    found, usual = timed(model.distance, p, q)
    single = np.median([timed(model.distance, *pair)[1] for pair in zip(p[:PEER_PAIRS], q, strict=False)])
    cells = [family, f"{error:.0e}", f"{wide / PAIRS:.2f}", f"{single:.0f}", f"{usual / PAIRS:.2f}"]
    if not find_spec("geomstats"):
        return [*cells, "-", "-", "-"]
    theirs, spent = with_geomstats(family, p[:PEER_PAIRS], q[:PEER_PAIRS])
    difference = np.max(abs(theirs / found[:PEER_PAIRS] - 1))
    return [*cells, f"{spent:.0f}", f"{spent * PAIRS / usual:.0f}×", f"{difference:.0e}"]


def main():
    print(f"Times are ms of CPU for each pair, in plain NumPy, in a batch of {PAIRS} ({PEER_PAIRS} for geomstats).")
    print(
        "Wide is log-uniform from 0.01 to 100, and the rest uniform from 0.5 to 10. Errors are the largest, relative.\n"
    )
    head = ["Family", "wide error", "wide", "one pair alone", "batch", "geomstats", "speed-up", "geomstats' error"]
    for line in (head, ["---"] * len(head), *map(row, TENSORS)):
        print(f"| {' | '.join(line)} |")


if __name__ == "__main__":
    main()

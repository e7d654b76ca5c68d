"""Derive the KL divergence of every one-dimensional pair in PyTorch's registry, and of pairs that it lacks.

    python benchmarks/kl_registry.py

symgeom gets the two densities alone. Each pair is compared with `torch.distributions.kl_divergence` at several
parameter values; where the two differ, and for the further pairs, the judge is SciPy's quadrature of `log_prob`.
"""

import itertools
import math
import time

import numpy as np
import torch
from scipy.integrate import quad
from torch import distributions as td
from torch.distributions.kl import _KL_REGISTRY

from symgeom import Model, families
from symgeom.expectation import fallback

PARETO = {"m": "(0, oo)", "a": "(0, oo)"}


def rows(*values):
    return [tuple(torch.tensor(float(v), dtype=torch.float64) for v in np.atleast_1d(row)) for row in values]


# name: the model, PyTorch's law with the same arguments, and parameter values
FAMILIES = {
    "Bernoulli": (families.Bernoulli, td.Bernoulli, rows(0.3, 0.8)),
    "Beta": (families.Beta, td.Beta, rows((2.5, 1.5), (0.8, 3))),
    "Binomial": (families.Binomial, lambda p, n: td.Binomial(n, p), rows((0.3, 6), (0.7, 6))),
    "Categorical": (
        lambda: families.Categorical(2),
        lambda a, b: td.Categorical(torch.stack([1 - a - b, a, b])),
        rows((0.2, 0.3), (0.6, 0.1)),
    ),
    "Cauchy": (families.Cauchy, td.Cauchy, rows((0.3, 1.2), (-1, 0.6))),
    "ContinuousBernoulli": (families.ContinuousBernoulli, td.ContinuousBernoulli, rows(0.2, 0.7)),
    "Exponential": (families.Exponential, td.Exponential, rows(1.7, 0.6)),
    "Gamma": (families.Gamma, td.Gamma, rows((2.5, 1.5), (0.9, 3))),
    "Geometric": (families.Geometric, td.Geometric, rows(0.3, 0.6)),
    "Gumbel": (families.Gumbel, td.Gumbel, rows((0.3, 1.2), (-1, 0.6))),
    "HalfNormal": (families.HalfNormal, td.HalfNormal, rows(1.4, 0.7)),
    "Laplace": (families.Laplace, td.Laplace, rows((0.3, 1.2), (-1, 0.6))),
    "Normal": (families.Normal, td.Normal, rows((0.3, 1.2), (-1, 0.6))),
    "Pareto": (
        lambda: Model("a m^a/x^(a + 1)", {"x": "(m, oo)"}, PARETO),
        td.Pareto,
        rows((1.5, 3.5), (0.2, 1.5), (0.5, 0.8)),
    ),
    "Poisson": (families.Poisson, td.Poisson, rows(2.5, 0.7)),
    "Uniform": (families.Uniform, td.Uniform, rows((0.25, 0.75), (-1, 2), (2, 3))),
    "InverseGamma": (families.InverseGamma, td.InverseGamma, rows((5.5, 1.5), (4.2, 3))),
    "LogNormal": (families.LogNormal, td.LogNormal, rows((0.3, 0.5), (-1, 0.6))),
    "Weibull": (families.Weibull, lambda k, s: td.Weibull(s, k), rows((2.5, 1.5), (1.4, 0.8))),
    "Kumaraswamy": (families.Kumaraswamy, td.Kumaraswamy, rows((2.5, 1.5), (1.4, 3))),
    "Chi2": (families.ChiSquared, td.Chi2, rows(5, 3.5)),
}
LEFT = [
    "Beta",
    "Chi2",
    "Exponential",
    "Gamma",
    "HalfNormal",
    "InverseGamma",
    "Kumaraswamy",
    "LogNormal",
    "Uniform",
    "Weibull",
]
RIGHT = ["Chi2", "Exponential", "Gamma", "HalfNormal", "InverseGamma", "LogNormal", "Normal", "Weibull"]


def by_quadrature(p, q):
    def density(law, x):
        x = torch.tensor(x, dtype=torch.float64)
        return float(law.log_prob(x)) if law.support.check(x) else -math.inf

    def term(x):
        own = density(p, x)
        return math.exp(own) * (own - density(q, x)) if own > -700 else 0.0

    lower, upper = (
        float(getattr(p.support, name, default))
        for name, default in (("lower_bound", -math.inf), ("upper_bound", math.inf))
    )
    if p.support.is_discrete:
        return sum(term(float(x)) for x in range(200))
    if math.isinf(upper) and isinstance(p, td.Pareto):  # in log x, where a heavy tail shows
        near, far = (
            quad(lambda t: term(math.exp(t)) * math.exp(t), math.log(lower), end, limit=200)[0] for end in (100, 200)
        )
        return far if math.isclose(near, far, rel_tol=1e-9) else math.inf
    return quad(term, lower, upper, limit=200)[0]


def values(first, second):
    """The derived divergence, and at each pair of parameter values its number and PyTorch's two laws."""
    (p, law_p, rows_p), (q, law_q, rows_q) = FAMILIES[first], FAMILIES[second]
    p, q = p(), q()
    formula = p.kl() if first == second else p.kl(q)
    function, found = formula.compile(), []
    for one, two in itertools.product(rows_p, rows_q):
        own, constants = [*one[: p.dimension], *two[: q.dimension]], one[p.dimension :] or two[q.dimension :]
        found.append((float(function(*map(float, (*own, *constants)))), law_p(*one), law_q(*two)))
    return formula, found


def agree(a, b):
    return a == b or math.isclose(a, b, rel_tol=1e-7, abs_tol=1e-9)


def main():
    fallback.BUDGET = 0
    td.Distribution.set_default_validate_args(False)
    start = time.perf_counter()
    registry = sorted({(p.__name__, q.__name__) for p, q in _KL_REGISTRY} & set(itertools.product(FAMILIES, repeat=2)))
    closed = wrong = 0
    for first, second in registry:
        formula, found = values(first, second)
        closed += formula.is_closed_form
        for ours, p, q in found:
            if not agree(ours, theirs := float(td.kl_divergence(p, q))):
                judge = by_quadrature(p, q)
                wrong += not agree(ours, judge)
                print(f"KL({p} ‖ {q}): symgeom {ours:.9g}, PyTorch {theirs:.9g}, quadrature {judge:.9g}")
    print(f"PyTorch's registry: {len(registry)} pairs, {closed} in closed form, {wrong} values wrong")
    further = 0
    for first, second in itertools.product(LEFT, RIGHT):
        if any(
            issubclass(getattr(td, first), p) and issubclass(getattr(td, second), q)
            for p, q in _KL_REGISTRY
            if p.__name__ in FAMILIES
        ):
            continue
        formula, found = values(first, second)
        finite = [(ours, by_quadrature(p, q)) for ours, p, q in found if math.isfinite(ours)]
        wrong += sum(not math.isclose(*pair, rel_tol=1e-6) for pair in finite)
        further += bool(finite) and formula.is_closed_form
    print(f"Pairs that it lacks: {further} finite and in closed form; {wrong} values wrong in all")
    print(f"{time.perf_counter() - start:.0f} s")
    return int(wrong > 0)


if __name__ == "__main__":
    raise SystemExit(main())

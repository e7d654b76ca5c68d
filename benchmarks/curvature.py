"""Symbolic curvature from a metric, beside EinsteinPy, and for the larger normal families.

Run `python benchmarks/curvature.py`; it needs the `benchmark` extra. Each side starts from the same SymPy metric with
SymPy's cache cleared, and ends with the Christoffel symbols, the Riemann and Ricci tensors and the scalar curvature as
finished SymPy expressions. Times are CPU seconds.
"""

import resource
import time

import sympy
from einsteinpy.symbolic import ChristoffelSymbols, MetricTensor, RicciScalar, RicciTensor, RiemannCurvatureTensor
from sympy.core.cache import clear_cache

import symgeom as sg
from symgeom.algebra.sampling import sample


def with_symgeom(metric, model):
    manifold = sg.StatisticalManifold(metric, model.region.domains, where=model.region.where)
    formulas = manifold.christoffel(), manifold.riemann(), manifold.ricci(), manifold.scalar_curvature()
    return [formula.expr for formula in formulas][-1]


def with_einsteinpy(metric, model):
    christoffel = ChristoffelSymbols.from_metric(MetricTensor(metric.tolist(), model.coordinates))
    ricci = RicciTensor.from_riemann(RiemannCurvatureTensor.from_christoffels(christoffel))
    return RicciScalar.from_riccitensor(ricci).expr


def exact_only(metric, model):
    """Every component in normal form, but only the scalar turned into SymPy."""
    manifold = sg.StatisticalManifold(metric, model.region.domains, where=model.region.where)
    manifold.riemann(), manifold.ricci()
    return manifold.scalar_curvature().expr


def timed(derive, model, repeats):
    metric, times = model.metric().expr, []
    for _ in range(repeats):
        clear_cache()
        start = time.process_time()
        scalar = derive(metric, model)
        times.append(time.process_time() - start)
    return min(times), scalar


def main():
    families = sg.families
    for model in (families.Gamma(), families.Categorical(3), families.MultivariateNormal(2)):
        (ours, found), (theirs, expected) = timed(with_symgeom, model, 5), timed(with_einsteinpy, model, 1)
        assert abs(sympy.N((found - expected).subs(next(sample(model.region, 1))))) < 1e-10
        print(f"{model.name:32} symgeom {ours:.4f}  EinsteinPy {theirs:.2f}  ratio {theirs / ours:.0f}", flush=True)
    for size in (3, 4):
        model = families.MultivariateNormal(size)
        (exact, scalar), (finished, _) = timed(exact_only, model, 1), timed(with_symgeom, model, 1)
        assert scalar == -sympy.Rational(size * (size + 1) ** 2, 4)
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{size}-variate normal  exact {exact:.2f}  as SymPy {finished:.2f}  peak {megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    main()

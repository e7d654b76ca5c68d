"""Generated code for the whole catalogue against mpmath, at parameters from 1e-8 to 1e8 and at near pairs.

Run it as `python benchmarks/accuracy_sweep.py [--target numba] [--points N] [family ...]`. It prints a Markdown row for
each family, and exits with 1 if any closed form is off by more than 1e-10.
"""

import argparse
import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import mpmath
import numpy as np
import sympy

import symgeom as sg
from symgeom.algebra.domains import Integers, Points
from symgeom.algebra.quantity import Quantity
from symgeom.algebra.sampling import holds

TOLERANCE = 1e-10
FORMULAS: dict[str, Callable[[sg.Model], sg.Formula]] = {
    "metric": lambda model: model.metric(),
    "christoffel": lambda model: model.christoffel(),
    "curvature": lambda model: model.scalar_curvature(),
    "entropy": lambda model: model.entropy(),
    "kl": lambda model: model.kl(),
    "hellinger": lambda model: model.squared_hellinger_distance(),
}
_SLOW_IN_MPMATH = (sympy.hyper, sympy.besselk, sympy.besseli, sympy.polylog, sympy.lerchphi, sympy.uppergamma)
_MOST_COORDINATES = 3  # for connections and curvature


@dataclass(frozen=True)
class Outcome:
    formula: str
    compared: int  # points at which mpmath settled on a value
    error: float
    worst: tuple[float, ...]


def points(quantity: Quantity, count: int, decades: float, generator: np.random.Generator) -> Iterator[list[float]]:
    """Inside the region. For a divergence, every other one is a pair a relative 1e-12 to 1 apart."""
    first_of = {q: p for p, q in quantity.pair}
    for attempt in range(40 * count):
        point: dict[sympy.Symbol, sympy.Rational] = {}
        gap = 10 ** generator.uniform(-12, 0)
        for symbol, domain in quantity.region.domains.items():
            if attempt % 2 and first_of.get(symbol) in point:
                point[symbol] = sympy.Rational(float(point[first_of[symbol]]) * (1 + gap * generator.uniform(-1, 1)))
            else:
                point[symbol] = sympy.Rational(_draw(domain, point, decades, generator))
        if all(holds(condition, point) for condition in (*quantity.region.conditions(), quantity.conditions)):
            yield [float(point[symbol]) for symbol in quantity.arguments]
            if not (count := count - 1):
                return


def _draw(domain: object, point: dict, decades: float, generator: np.random.Generator) -> float:
    if isinstance(domain, Points):
        return float(generator.choice(domain.values))
    ends = [end.xreplace(point) for end in (domain.lower, domain.upper)]
    low, high = (float(end) if end.is_comparable else 0.0 for end in ends)
    distance = 10 ** generator.uniform(-decades, decades)
    if math.isfinite(low):
        value = low + (distance if math.isinf(high) else (high - low) * distance / (1 + distance))
    else:
        value = high - distance if math.isfinite(high) else distance * generator.choice([-1, 1])
    return math.ceil(value) if isinstance(domain, Integers) else value


def exact(function: Callable[..., list], point: list[float], least: int = 50) -> list[float] | None:
    """The components, once two precisions agree on them. A zero may be all that cancellation has left."""
    earlier = None
    for digits in (least, 2 * least, 5 * least):
        with mpmath.workdps(digits):
            try:
                numbers = [mpmath.re(value) for value in function(*map(mpmath.mpf, point))]
            except (ArithmeticError, ValueError, mpmath.libmp.NoConvergence):
                continue
        values = list(map(float, numbers))
        if values == earlier and all(map(mpmath.isnormal, numbers)):
            return values
        earlier = values
    return None


def _error(found: list[float], expected: list[float] | None) -> float | None:
    if expected is None:
        return None
    errors = [0.0 if x == y else abs(x - y) / max(abs(y), 1e-290) for x, y in zip(found, expected, strict=True)]
    return math.inf if any(map(math.isnan, errors)) else max(errors, default=0.0)


def _for_mpmath(entry: sympy.Expr) -> sympy.Expr:
    """Without coth(x) - 1, erf(x) + 1, and SymPy's 2 - erfc(x) for erfc(-x), which cancel at any precision."""
    tail = sympy.Function("tail")
    entry = entry.replace(sympy.erfc, tail).replace(sympy.erf, lambda x: tail(-x) - 1)
    return entry.replace(sympy.coth, lambda x: 1 + 2 / (sympy.exp(2 * x) - 1))


def compare(name: str, formula: sg.Formula, target: str, count: int, seed: int) -> Outcome:
    quantity = formula.quantity
    components = list(map(_for_mpmath, quantity.components.values()))
    decades = 2 if sympy.Tuple(*components).has(*_SLOW_IN_MPMATH) else 8
    chosen = [*points(quantity, count, decades, np.random.default_rng(seed))]
    reference = sympy.lambdify(quantity.arguments, components, [{"tail": mpmath.erfc}, "mpmath"], cse=True)
    function = formula.compile(target)
    results = function(*np.reshape(chosen, (-1, len(quantity.arguments))).T)
    errors = [(0.0, ())]
    for point, result in zip(chosen, results, strict=True):
        found = [float(result[key]) for key in quantity.components]
        error = _error(found, exact(reference, point))
        if error is None or error > TOLERANCE:  # two precisions can agree on what a deep cancellation leaves
            error = _error(found, exact(reference, point, least=400))
        if error is not None:
            errors.append((error, tuple(point)))
    return Outcome(name, len(errors) - 1, *max(errors))


def sweep(key: str, target: str, count: int, seed: int = 0) -> Iterator[Outcome]:
    """For those of the family's formulas that have a closed form which SymPy can hand to mpmath."""
    model = sg.families.get(key)
    for name, derive in FORMULAS.items():
        if name in ("christoffel", "curvature") and model.dimension > _MOST_COORDINATES:
            continue
        try:
            formula = derive(model)
            if formula.is_closed_form:
                yield compare(name, formula, target, count, seed)
            elif name == "metric":  # then the rest takes long, and seldom has one
                return
        except (sg.NotRegularError, sg.DivergenceError, sg.DerivationError, sg.SingularMetricError):
            continue
        except (NameError, sympy.printing.codeprinter.PrintMethodNotImplementedError):  # from lambdify
            continue


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", default=sg.families.names())
    parser.add_argument("--target", choices=["numpy", "numba"], default="numpy")
    parser.add_argument("--points", type=int, default=40)
    options = parser.parse_args()
    print("| Family | Closed forms | Points | Largest error | In |\n" + "|---" * 5 + "|")
    failures = []
    for key in options.families:
        if outcomes := [*sweep(key, options.target, options.points)]:
            worst = max(outcomes, key=lambda outcome: outcome.error)
            cells = key, len(outcomes), sum(o.compared for o in outcomes), f"{worst.error:.0e}", worst.formula
            print(f"| {' | '.join(map(str, cells))} |", flush=True)
            for outcome in (o for o in outcomes if o.error > TOLERANCE):
                failures.append(outcome)
                print(f"{key}: {outcome.formula} is off by {outcome.error:.0e} at {outcome.worst}", file=sys.stderr)
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())

"""Values from direct quadrature at high precision. Which of them have a closed form is model-labelled."""

import json
import tomllib
from functools import cache
from pathlib import Path

import mpmath
import numpy as np
import pytest
import sympy

from symgeom import Model
from symgeom.algebra.domains import Integers
from symgeom.algebra.sampling import sample
from tests.models.values import fisher_information, value

HERE = Path(__file__).parent
CASES = {case["id"]: case for case in json.loads((HERE / "reference.json").read_text())}
LITERATURE = tomllib.loads((HERE / "literature.toml").read_text())


@cache
def model(name):
    return Model(*(CASES[name][key] for key in ("density", "variables", "parameters", "constants", "where")))


def assert_right(formula, expected, at):
    assert np.max(np.abs(value(formula, **at) - expected)) <= 1e-9 * max(np.max(np.abs(expected)), 1e-3)


@pytest.mark.parametrize("name", CASES)
def test_geometry_entropy_and_divergences(name):
    case, family = CASES[name], model(name)
    point, pair, known = case["point"], case["pair"], case["closed_form"]
    ends = {f"{symbol}_{end}": pair[end][symbol] for end in "pq" for symbol in case["parameters"]}
    ends |= {symbol: pair["p"][symbol] for symbol in case["constants"]}
    wanted = [(key, getattr(family, key), point, point["at"]) for key in known if key != "kl"]
    wanted += [("e_connection", lambda: family.connection(1), point, point["at"])] * ("skewness" in known)
    wanted += [("kl", family.kl, pair, ends)] * ("kl" in known)
    wanted += [("bhattacharyya_coefficient", family.bhattacharyya_coefficient, pair, ends)] * (
        case["tier"] == "exponential"
    )
    for key, derive, stored, at in wanted:
        formula = derive()
        assert formula.is_closed_form, key
        assert all(check.startswith("confirmed") for check in formula.derivation.checks), key
        assert_right(formula, stored[key], at)
    if "metric" not in known:
        assert_right(family.metric(), point["metric"], point["at"])


def test_an_integral_still_gives_connections_and_curvature():
    family, point = model("skew_normal"), CASES["skew_normal"]["point"]
    assert not family.metric().is_closed_form
    assert all(node.free_symbols == {family.coordinates[2]} for node in family.metric().expr.atoms(sympy.Integral))
    assert_right(family.connection(1), point["e_connection"], point["at"])
    pair = CASES["skew_normal"]["pair"]  # SymPy writes its erfc(-z) as 2 - erfc(z), which rounds to 0
    assert_right(family.kl(), pair["kl"], {f"{name}_{end}": pair[end][name] for end in "pq" for name in pair["p"]})
    rice, point = model("rice"), CASES["rice"]["point"]
    assert np.isfinite(value(rice.scalar_curvature(), **point["at"]))


@pytest.mark.parametrize("name", LITERATURE)
def test_densities_from_the_literature(name):
    family = Model(**LITERATURE[name])
    metric = family.metric()
    assert metric.is_closed_form
    if (
        len(family.variables) > 1 or name == "log_cauchy"
    ):  # SciPy is too slow for those, and has too small a range for this
        assert metric.derivation.checks[0].startswith("confirmed")
        return
    point = next(
        sample(
            family.region.extended(
                where=[metric.conditions, *(c > 2 for c in family.coordinates if name == "pearson_ii")]
            ),
            1,
        )
    )
    (x,), constants = family.variables, {c: point[c] for c in family.constants}
    domain = family.support.domains[x]
    exact = isinstance(domain, Integers) or family.density.has(sympy.lowergamma)  # SymPy misprints that for SciPy
    function = sympy.lambdify(
        [x, *family.coordinates], family.density.xreplace(constants), "mpmath" if exact else "scipy"
    )
    density = (lambda *values: np.float64(function(*map(mpmath.mpf, values)))) if exact else function
    lower, upper = (float(end.xreplace(point)) for end in (domain.lower, domain.upper))
    kinks = [float(c.rhs.xreplace(point)) for c in family.density.atoms(sympy.Lt)] or ([0] if lower < 0 < upper else [])
    support = range(int(max(lower, -80)), 900) if isinstance(domain, Integers) else [lower, *kinks, upper]
    expected = fisher_information(density, [point[c] for c in family.coordinates], support)
    found = value(metric, **{symbol.name: number for symbol, number in point.items()})
    assert np.allclose(found, expected, rtol=2e-4, atol=2e-4 * np.abs(expected).max())

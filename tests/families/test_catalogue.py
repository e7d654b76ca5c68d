import doctest
import pickle
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import sympy

from symgeom import InputError, families
from symgeom.algebra.sampling import holds, sample
from tests.families.references import SIZED, reference

DOCS = Path(__file__).parents[2] / "docs"
FAMILIES = [families.family(name) for name in families.names()]
EVERY = [(family, family.declaration(name).key) for family in FAMILIES for name in family.parametrisations]


def assert_density_is(model, expected):
    """At points of the parameters and the support; `expected` takes the values of the parameters and variables."""
    points = list(sample(model.region.extended(model.support.domains, model.support.where), 4))
    assert len(points) == 4
    for exact in points:
        point = {symbol: value if value.is_Integer else value.evalf(30) for symbol, value in exact.items()}
        parameters, x = (
            [int(point[s]) if point[s].is_Integer else float(point[s]) for s in symbols]
            for symbols in ((*model.parameters, *model.constants), model.variables)
        )
        assert float(model.density.xreplace(point)) == pytest.approx(expected(parameters, x), rel=1e-8, abs=1e-300)


@pytest.mark.parametrize("key", [key for family, key in EVERY if not hasattr(family, "sizes")])
def test_a_declaration_is_the_law_of_its_name(key):
    assert_density_is(families.get(key), lambda parameters, x: reference(key, parameters)(*x))


@pytest.mark.parametrize(
    ("key", "n"), [(key, n) for family, key in EVERY for n in getattr(family, "sizes", ()) if n <= 3]
)
def test_a_sized_declaration_is_the_law_of_its_name(key, n):
    assert_density_is(families.get(f"{key}:{n}"), lambda parameters, x: SIZED[key](n, parameters, x))


def test_the_normal_law_in_four_variables():
    assert_density_is(families.MultivariateNormal(4), lambda t, x: SIZED["multivariate_normal"](4, t, x))


def test_the_covariance_is_any_positive_definite_matrix():
    model, generator, seen = families.CenteredNormal(3), np.random.default_rng(0), set()
    for _ in range(60):
        root = generator.normal(size=(3, 3))
        matrix = root @ root.T - generator.uniform(0, 0.6) * np.eye(3)
        if matrix[0, 0] > 0:
            point = dict(zip(model.parameters, map(sympy.Float, matrix[np.triu_indices(3)]), strict=True))
            definite = np.linalg.eigvalsh(matrix).min() > 0
            assert all(holds(condition, point) for condition in model.region.where) == definite
            seen.add(definite)
    assert seen == {True, False}


@pytest.mark.parametrize(
    ("key", "parameters"),
    [
        ("normal", "mu sigma"),
        ("gamma", "a b"),
        ("Gamma:Rate", "a b"),
        ("gamma:scale", "a s"),
        (" Student-T ", "nu mu s"),
        ("lognormal", "mu sigma"),
        ("normal:log-scale", "mu t"),
        ("GEV", "mu sigma xi"),
        ("generalised pareto", "sigma xi"),
        ("categorical:3", "p_1 p_2 p_3"),
        ("categorical:3:logits", "t_1 t_2 t_3"),
        ("dirichlet", "a_1 a_2 a_3"),
        ("multivariate_normal:3", "mu_1 mu_2 mu_3 s_11 s_12 s_13 s_22 s_23 s_33"),
    ],
)
def test_keys_and_the_order_of_parameters(key, parameters):
    assert [symbol.name for symbol in families.get(key).parameters] == parameters.split()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: families.get("gama"), "no family 'gama'; did you mean 'gamma'"),
        (lambda: families.get(""), "symgeom list"),
        (lambda: families.get("gamma:3"), "gamma has no parametrisation '3'; it has rate, scale, mean, natural"),
        (lambda: families.Gamma("shape"), "gamma has no parametrisation 'shape'"),
        (lambda: families.Normal(0), "normal has no parametrisation '0'"),
        (lambda: families.get("dirichlet:2.5"), "dirichlet has no size '2.5'"),
        (lambda: families.get("dirichlet:3:4"), "dirichlet has no parametrisation '4'"),
        (lambda: families.Dirichlet(1), "dirichlet has no size '1'; the size is an integer from 2 to"),
        (lambda: families.Categorical(True), "no size 'True'"),
        (lambda: families.Categorical(2.0), "no size '2.0'"),
        (lambda: families.Categorical(np.array([1, 2])), "no size"),
        (lambda: families.MultivariateNormal(10**9), "no size '1000000000'"),
    ],
)
def test_bad_requests_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_families_are_ordinary_names():
    from symgeom.families import Categorical, Chi2, StudentT

    assert StudentT().name == "Student t"
    assert Chi2 is families.ChiSquared
    assert len(Categorical(np.int64(3)).parameters) == len(Categorical(sympy.Integer(3)).parameters) == 3
    assert Categorical("logits").name == "Categorical (logits)"
    assert pickle.loads(pickle.dumps(Categorical))(1).density == Categorical(1).density
    assert "shape a, scale s" in families.Gamma.__doc__
    assert {family.__name__ for family in FAMILIES} <= set(dir(families))
    assert len({family.key.replace("_", "") for family in FAMILIES}) == len(FAMILIES) >= 90
    assert not hasattr(families, "Gama")
    assert doctest.testmod(families, extraglobs={name: getattr(families, name) for name in dir(families)}).failed == 0


def test_editing_a_declaration_leaves_the_catalogue_alone():
    families.Normal.declaration().parameters.clear()
    assert list(families.Normal.declaration().parameters) == ["mu", "sigma"]


def test_listing_needs_no_sympy():
    code = "import sys; from symgeom.families import *; declarations(); names(); sys.exit('sympy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_page_is_current():
    page = runpy.run_path(str(DOCS / "tabulate_families.py"))["page"]()
    assert (DOCS / "families.md").read_text(encoding="utf-8") == page, "run: python docs/tabulate_families.py"

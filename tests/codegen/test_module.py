"""What a user of a generated module meets: calling it, reading it, and taking it elsewhere."""

import ast
import inspect
import math
import os
import pickle
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import mpmath
import numpy as np
import pytest
import scipy.special
import sympy
from sympy import Eq, Rational, Symbol, besseli, exp, gamma, log, polygamma

from symgeom.algebra.domains import POSITIVE, REALS, UNIT, Integers, Points, Region
from symgeom.algebra.quantity import Notation, Quantity, Symmetry
from symgeom.codegen import opaque
from symgeom.codegen.module import compile_function, source
from symgeom.codegen.names import argument_names
from symgeom.errors import InputError
from tests.codegen.formulas import divergence, log_uniform, metric, reference, scalar

pytestmark = pytest.mark.filterwarnings("error")

a, b, n, mu, sigma, alpha = sympy.symbols("a b n mu sigma alpha")
ROOT = Path(__file__).parents[2]
NORMAL = metric([[1 / sigma**2, 0], [0, 2 / sigma**2]], {mu: REALS, sigma: POSITIVE})
GAMMA = metric([[polygamma(1, a), -1 / b], [0, a / b**2]], [a, b])
WITH_ALPHA = scalar(
    1 / b + alpha / (3 * b - 2) ** Rational(1, 2),
    {b: POSITIVE, alpha: REALS},
    conditions=Eq(alpha, 0) | (b > Rational(2, 3)),
    defaults={alpha: sympy.S.Zero},
)
AWKWARD = ["lambda", "np", "gamma", "beta", "E", "I", "S", "N", "μ", "x0", "out", "metric", "float", "m", "t0", "t1"]
AWKWARD += [
    "self",
    "l",
    "_f",
    "_f_direct",
    "Evaluator",
    "math",
    "None",
    "\\alpha",
    "a b",
    '"""',
    "x\n1/0",
    "ﬁ",
    "fi",
    "2",
    "",
]


def normal_metric(scale):
    return np.diag([1.0, 2.0]) / np.asarray(scale, float)[..., None, None] ** 2


@pytest.fixture(scope="module")
def normal():
    return compile_function(NORMAL)


@pytest.mark.parametrize(
    "scale",
    [
        2,
        True,
        np.float32(0.1),
        np.array(3),
        Fraction(1, 4),
        Rational(1, 3),
        10**30,
        [1, 2, 3],
        [[1.0], [2.0]],
        np.arange(1, 8, dtype=np.uint8) * 30,
        np.linspace(1, 2, 9, dtype=np.float32),
        np.linspace(1, 2, 20001)[::-2],
        np.linspace(1, 2, 20000).reshape(100, 200).T,
        np.empty((0, 3)),
        [],
    ],
    ids=lambda scale: f"{type(scale).__name__}{np.shape(scale)}",
)
def test_kinds_of_argument(normal, scale):
    result = normal(0, scale)
    assert (result.shape, result.dtype) == ((*np.shape(scale), 2, 2), np.float64)
    np.testing.assert_allclose(result, normal_metric(scale), rtol=1e-15)


def test_arguments_that_do_not_occur_broadcast_too(normal):
    assert normal(np.zeros(7), 2).shape == (7, 2, 2)
    scales = np.linspace(1, 2, 5000)
    np.testing.assert_allclose(normal(sigma=scales, mu=np.zeros((3, 1))), [normal_metric(scales)] * 3, rtol=1e-15)
    curvature = compile_function(scalar(sympy.S(-1), {mu: REALS, sigma: POSITIVE}))
    assert curvature(np.zeros(7), 1).tolist() == [-1] * 7
    assert isinstance(curvature(0, 1), np.float64)
    assert compile_function(scalar(0, [a]))([1, 2]).tolist() == [0, 0]
    assert compile_function(scalar(sympy.pi, []))() == math.pi


@pytest.mark.parametrize(("arguments", "error"), [((0, 1j), TypeError), ((0, "1"), TypeError), ((None, 1), TypeError)])
def test_what_is_not_a_real_number_is_refused(normal, arguments, error):
    with pytest.raises(error, match="real numbers"):
        normal(*arguments)


def test_shapes_that_do_not_broadcast(normal):
    with pytest.raises(ValueError, match="broadcast"):
        normal([1, 2], [1, 2, 3])


def test_points_outside_the_domain_leave_the_rest_alone():
    function, columns = compile_function(GAMMA), log_uniform(0, 2, 20000, 0.2, 30)
    clean = function(*columns)
    columns[0, ::7], columns[1, 3::1000] = -1.5, np.nan
    before = columns.copy()
    with np.errstate(all="raise"):
        result = function(*columns)
    outside = (columns[0] < 0) | np.isnan(columns[1])
    assert np.isnan(result[outside]).all()
    np.testing.assert_array_equal(result[~outside], clean[~outside])
    np.testing.assert_array_equal(columns, before)
    assert np.isnan(function(-1, 1)).all()


def test_discrete_domains_and_further_conditions():
    domains = {n: Integers(sympy.S.One), a: UNIT, b: Points((sympy.S(-1), sympy.S(1))), mu: REALS}
    function = compile_function(scalar(n * a * b, domains, where=(n * a < 5,)))
    points = [(4, 0.5, -1, 0), (10, 0.5, 1, 0), (2.5, 0.5, 1, 0), (4, 0.5, 0, 0), (11, 0.5, 1, 0), (4, 0.5, 1, np.nan)]
    np.testing.assert_array_equal(function(*np.transpose(points)), [-2, 5, *[np.nan] * 4])


def test_a_default_has_a_formula_of_its_own():
    function = compile_function(WITH_ALPHA)
    assert str(inspect.signature(function)) == "(b, alpha=0.0)"
    np.testing.assert_array_equal(function([0.5, 2]), [2, 0.5])
    np.testing.assert_array_equal(function([0.5, 2], alpha=1), [np.nan, 1])
    np.testing.assert_array_equal(function([0.5, 2], alpha=[[0], [-1]]), [[2, 0.5], [np.nan, 0]])
    assert function(0.5, np.array(0)) == 2


def test_a_wide_tensor_with_an_antisymmetry():
    symbols = sympy.symbols("x:3")
    components = {(i, j, k): symbols[i] / symbols[j] - k for i in range(3) for j in range(3) for k in range(j + 1, 3)}
    notation = Notation("torsion", "torsion", "T", "^__", (Symmetry(1, 2, -1),))
    quantity = Quantity(notation, (3, 3, 3), components, symbols, symbols, Region(dict.fromkeys(symbols, POSITIVE)))
    columns = np.append(log_uniform(0, 3, 20), [[2 + 1e-13], [1], [3]], axis=1)
    function = compile_function(quantity)
    np.testing.assert_allclose(function(*columns), reference(quantity, *columns), rtol=1e-10)
    np.testing.assert_allclose(function(*columns[:, 0]), reference(quantity, *columns)[0], rtol=1e-10)


def test_memory_does_not_grow_with_the_batch():
    function, shapes = compile_function(GAMMA), np.linspace(1, 2, 10**6, dtype=np.float32)
    tracemalloc.start()
    result = function(shapes, shapes[::-1])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak - result.nbytes < 4e6


def test_threads_keep_their_own_precision():
    function, digits = compile_function(scalar((exp(a) - 1 - a - a**2 / 2) / a**3, [a])), mpmath.mp.dps
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_allclose(list(pool.map(function, np.logspace(-100, -15, 60))), 1 / 6, rtol=1e-12)
    assert mpmath.mp.dps == digits


def test_argument_names():
    names = ["lambda", "lambda_", "μ", "µ", "\\alpha", "a b", "a_b", "x^{1}", "f'", "2x", "", "__debug__", "match"]
    expected = [
        "lambda__",
        "lambda_",
        "μ",
        "μ_",
        "alpha",
        "a_b_",
        "a_b",
        "x_1",
        "f_prime",
        "x2x",
        "x",
        "__debug___",
        "match",
    ]
    assert argument_names([Symbol(name) for name in names]) == expected


def awkward():
    symbols = [Symbol(name) for name in AWKWARD]
    return scalar(sum(i * gamma(symbol) for i, symbol in enumerate(symbols, 1)) - log(symbols[1]), symbols)


def test_any_name_works():
    quantity = awkward()
    values = {name: 1 + i / 8 for i, name in enumerate(argument_names(quantity.arguments))}
    expected = sum(i * math.gamma(x) for i, x in enumerate(values.values(), 1)) - math.log(values["np"])
    assert compile_function(quantity)(**values) == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize(
    "title", ['"""\nraise SystemExit\n"""', "\\", "{{ 1 / 0 }} \\N{x} \0 \r \ud800 Γ", "coding: utf-7"]
)
def test_a_title_stays_text(title):
    text = source([NORMAL], title=title)
    tree, plain = ast.parse(text.encode()), ast.parse(source([NORMAL]))
    assert list(map(ast.dump, tree.body[1:])) == list(map(ast.dump, plain.body[1:]))
    assert ast.get_docstring(tree).split()[: len(title.split())] == f"{title}:".split()


def test_the_docstring_gives_formula_domain_and_shape():
    text = compile_function(GAMMA).__doc__
    for part in ("metric[0, 0] = polygamma(1, a)", "b in (0, oo)", "shape + (2, 2)"):
        assert part in text
    assert "nan unless Eq(alpha, 0) | (b > 2/3)" in compile_function(WITH_ALPHA).__doc__


def everything():
    poisson = divergence(lambda x, y: x * log(x / y) + y - x, {"rate": POSITIVE})
    bessel = scalar(besseli(1, a) / besseli(0, a) + sympy.polylog(2, -a), [a], name="mean")
    return [GAMMA, poisson, bessel, WITH_ALPHA, awkward()]


def test_modules_pass_ruff(tmp_path):
    pytest.importorskip("ruff")
    for i, quantities in enumerate([everything(), [NORMAL], [GAMMA], [WITH_ALPHA]]):
        (tmp_path / f"module{i}.py").write_text(source(quantities, title="A model"), encoding="utf-8")
    command = [sys.executable, "-m", "ruff", "check", "--no-cache", "--config", ROOT / "pyproject.toml", tmp_path]
    outcome = subprocess.run(command, capture_output=True, text=True)
    assert outcome.returncode == 0, outcome.stdout


def test_a_module_embeds_only_what_it_needs():
    text = source([NORMAL])
    assert not any(word in text for word in ("scipy", "stirling", "_hankel"))


def python(code, **options):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, check=True, **options).stdout


def test_a_module_stands_alone(tmp_path):
    (tmp_path / "model.py").write_text(source(everything()), encoding="utf-8")
    code = "import sys; sys.modules.update(sympy=None, symgeom=None); import model; print(model.metric(2, 1)[0, 0],"
    code += "model.kl(2, 1), model.f(0.5), 'scipy' in sys.modules)"
    *numbers, with_scipy = python(code, cwd=tmp_path).split()
    assert list(map(float, numbers)) == pytest.approx([math.pi**2 / 6 - 1, 2 * math.log(2) - 1, 2])
    assert with_scipy == b"False"


def test_output_is_the_same_in_every_process():
    code = "from tests.codegen.test_module import *; sys.stdout.buffer.write(source(everything()).encode())"
    assert python(code, cwd=ROOT, env={**os.environ, "PYTHONHASHSEED": "7"}).decode() == source(everything())


def test_a_function_pickles_to_another_process():
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer)(b=1, a=[2])[0, 0, 0])"
    assert float(python(code, input=pickle.dumps(compile_function(GAMMA)))) == pytest.approx(math.pi**2 / 6 - 1)


def test_quantities_of_one_name_are_all_kept():
    namespace = {}
    exec(source([NORMAL, GAMMA, replace(NORMAL, notation=replace(NORMAL.notation, name="sum"))]), namespace)
    assert namespace["__all__"] == ["metric", "metric_", "sum_"]


def test_an_unknown_target():
    with pytest.raises(InputError, match="unknown target 'fortran'; the targets are numpy"):
        source([NORMAL], "fortran")


def test_a_helper_computes_opaque_nodes(monkeypatch):
    class Root(sympy.Function):
        """The positive y with y exp(y) = x."""

    def newton(name):
        step = "y = y - (y - x * np.exp(-y)) / (1 + y)"
        return f"def {name}(x):\n    y = np.log1p(x)\n    for _ in range(9):\n        {step}\n    return (y,)"

    monkeypatch.setitem(opaque.COMPILERS, Root, lambda nodes, _: [opaque.Helper((r,), r.args, newton) for r in nodes])
    function, points = compile_function(scalar(Root(2 * a) / Root(a), [a])), np.linspace(0.1, 9, 10)
    expected = (scipy.special.lambertw(2 * points) / scipy.special.lambertw(points)).real
    np.testing.assert_allclose(function(points), expected, rtol=1e-13)

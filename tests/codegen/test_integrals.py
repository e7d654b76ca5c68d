import pickle
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import mpmath
import numpy as np
import pytest
import scipy.special
import scipy.stats
import sympy
from sympy import Abs, Piecewise, erfc, exp, factorial, gamma, log, oo, pi, sqrt

from symgeom.algebra.domains import POSITIVE, REALS, UNIT, Integers, Interval
from symgeom.algebra.nodes import expectation_node, integral_node
from symgeom.codegen import embedding, integrals, numpy_target
from symgeom.codegen.module import compile_function, source
from symgeom.errors import CodeGenerationError
from tests.codegen.formulas import log_uniform, metric, scalar

pytestmark = pytest.mark.filterwarnings("error")

x, y, a, b, m, s = sympy.symbols("x y a b m s")
ZERO = sympy.S.Zero
NORMAL = exp(-((x - m) ** 2) / (2 * s**2)) / (s * sqrt(2 * pi))
GAMMA = b**a * x ** (a - 1) * exp(-b * x) / gamma(a)
SCORES = (log(b * x) - sympy.digamma(a), a / b - x)
GAMMA_METRIC = metric([[expectation_node(u * v, GAMMA, {x: POSITIVE}) for u in SCORES] for v in SCORES], [a, b])


def test_a_metric_of_integrals_over_a_batch():
    shapes, rates = log_uniform(0, 2, 300, 0.01, 1e4)
    found = compile_function(GAMMA_METRIC)(shapes, rates)
    expected = np.array([[scipy.special.polygamma(1, shapes), -1 / rates], [-1 / rates, shapes / rates**2]])
    np.testing.assert_allclose(found, expected.transpose(2, 0, 1), rtol=1e-9)


def test_integrals_of_one_density_share_a_grid():
    assert source([GAMMA_METRIC]).count("integrand = Integrand(") == 1


def test_narrow_and_distant_peaks_broadcast():
    function = compile_function(scalar(expectation_node((x - m) ** 4, NORMAL, {x: REALS}), {m: REALS, s: POSITIVE}))
    means, scales = np.array([[0], [30], [-1e6]]), np.array([1e-3, 1, 1e9])
    np.testing.assert_allclose(function(means, scales), np.tile(3 * scales**4, (3, 1)), rtol=1e-12)
    assert function(1e6, 1e-3) == pytest.approx(3e-12, rel=1e-12)
    assert function([], 1).shape == (0,)


def test_bad_points_leave_the_rest_unharmed():
    pareto = expectation_node(x, a * x ** (-a - 1), {x: Interval(sympy.S.One, oo)})
    found = compile_function(scalar(pareto, [a]))([3, 0.5, -1, np.nan, 1, 1.5])
    np.testing.assert_allclose(found, [1.5, np.inf, np.nan, np.nan, np.inf, 3], rtol=1e-12)


NORMALISER = integral_node(exp(-a * x**4), {x: REALS})
POISSON = a**x * exp(-a) / factorial(x)
DIRICHLET = gamma(a + 2) * (1 - x - y) ** (a - 1) / gamma(a)
SKEW = exp(-(x**2) / 2) * erfc(-a * x / sqrt(2)) / sqrt(2 * pi)
CASES = {
    "sum": (expectation_node(-log(POISSON), POISSON, {x: Integers(ZERO, oo)}), scipy.stats.poisson.entropy),
    "unknown normaliser": (
        log(NORMALISER) + expectation_node(x**4, exp(-a * x**4) / NORMALISER, {x: REALS}),
        lambda a: np.log(2 * scipy.special.gamma(1.25) / a**0.25) + 1 / (4 * a),
    ),
    "two variables": (
        expectation_node(x * y, DIRICHLET, {x: UNIT, y: Interval(ZERO, 1 - x)}),
        lambda a: 1 / (a + 2) / (a + 3),
    ),
    "special function": (expectation_node(x, SKEW, {x: REALS}), lambda a: scipy.stats.skewnorm.mean(a)),
    "kinks": (
        integral_node(Piecewise((Abs(x - a), x < 2 * a), (0, True)), {x: POSITIVE}),
        lambda a: a**2,
    ),
    "no parameter inside": (a * integral_node(exp(-(x**2)), {x: REALS}), lambda a: a * np.sqrt(np.pi)),
    "a constant of the target's own": (
        integral_node(sympy.zeta(a + 1) * exp(-x), {x: POSITIVE}),
        lambda a: scipy.special.zeta(a + 1),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_kinds_of_integral(name):
    node, expected = CASES[name]
    points = np.array([0.3, 2.0, 40.0])
    np.testing.assert_allclose(compile_function(scalar(node, [a]))(points), expected(points), rtol=1e-10)


def test_integrals_that_cancel_are_right_or_nan():
    second, first = (expectation_node(x**k, NORMAL, {x: REALS}) for k in (2, 1))
    precision = compile_function(scalar(1 / (second - first**2), {m: REALS, s: POSITIVE}))
    found = precision([1, 30, 1e4, 1e6, 1e9], 1.0)
    assert found[:2] == pytest.approx(1, rel=1e-11)
    assert all(np.isnan(found) | (abs(found - 1) < 1e-9))
    assert compile_function(scalar(second - first**2 - s**2, {m: REALS, s: POSITIVE}))(3, 2) == pytest.approx(0)


def test_any_names_will_do():
    names = list(map(sympy.Symbol, ["np", "t1", "lambda", "log_of_affine", "x_offset", "a b"]))
    node = integral_node(sympy.Mul(*names[1:]) * exp(-names[0] * x) * x, {x: POSITIVE})
    assert compile_function(scalar(node, names))(2, 3, 5, 7, 11, 13) == pytest.approx(15015 / 4)


def test_the_module_stands_alone(tmp_path):
    (tmp_path / "formulas.py").write_text(source([GAMMA_METRIC]), encoding="utf-8")
    script = "import sys; sys.modules.update(symgeom=None, sympy=None, scipy=None); import formulas; "
    script += "print(formulas.metric(2, 4)[1, 1])"
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert float(done.stdout) == pytest.approx(1 / 8)
    assert pickle.loads(pickle.dumps(compile_function(GAMMA_METRIC)))(2, 4)[1, 1] == pytest.approx(1 / 8)


def test_embedded_modules_define_no_name_twice():
    modules = (*numpy_target.RUNTIME, *integrals.RUNTIME)
    counts = Counter(name for module in modules for part in embedding._parsed(module)[1] for name in part.names)
    assert [name for name, count in counts.items() if count > 1] == []


def test_a_function_without_an_array_form_is_refused_by_name():
    with pytest.raises(CodeGenerationError, match="airyai"):
        source([scalar(integral_node(sympy.airyai(a * x), {x: POSITIVE}), [a])])


def test_a_kink_without_a_formula_is_found():
    cauchy, plain = 1 / (pi * (1 + (x - m) ** 2)), NORMAL.subs({m: 0, s: 1})
    distance = scalar(expectation_node(Abs(1 - plain / cauchy), cauchy, {x: REALS}), {m: REALS})
    with mpmath.workdps(20):
        gap = sympy.lambdify(x, (plain - cauchy).subs(m, 1), "mpmath")
        crossings = [mpmath.findroot(gap, start) for start in (-2.3, 0.75)]
        expected = 2 * float(mpmath.quad(gap, crossings))
    assert compile_function(distance)(1.0) == pytest.approx(expected, rel=1e-10)


def test_a_divergence_is_zero_for_equal_points_and_never_mere_rounding():
    p, q = (NORMAL.subs({m: mean, s: 1}) for mean in (a, b))
    node = expectation_node(((x - b) ** 2 - (x - a) ** 2) / 2, p, {x: REALS})
    overlap = -4 * log(expectation_node(sqrt(q / p), p, {x: REALS}))
    for expr in (node, overlap):
        function = compile_function(replace(scalar(expr, {a: REALS, b: REALS}), pair=((a, b),)))
        np.testing.assert_allclose(function(1, [3, 1.01, 1 + 1e-7, 1]), [2, 5e-5, np.nan, 0], rtol=1e-9, atol=1e-15)

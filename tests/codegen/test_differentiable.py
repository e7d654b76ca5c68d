"""JAX and PyTorch: derivatives against mpmath's, under their transformations, and dtypes."""

import inspect
import math

import mpmath
import numpy as np
import pytest
import scipy.special
import sympy
from sympy import Piecewise, besseli, besselk, erfc, exp, log, polygamma, sqrt

from symgeom import families
from symgeom.algebra.domains import POSITIVE, REALS
from symgeom.codegen.module import compile_function
from tests.codegen.formulas import divergence, scalar
from tests.codegen.test_targets import BERNOULLI, case, floats, over, require, target  # noqa: F401

a, b, t = sympy.symbols("a b t")
both = over(["jax", "torch"])
SMOOTH = {
    "trigamma": (polygamma(1, a), POSITIVE, [1e-6, 0.5, 7, 127.9, 128.1, 1e9]),
    "Bessel I": (besseli(1, a) / besseli(0, a), REALS, [-30, 0, 1e-5, 3, 20, 900]),
    "Bessel K": (besselk(1, a), POSITIVE, [1e-6, 2, 30]),
    "erfc": (log(erfc(a)), REALS, [-3, 0, 2, 6.5, 50]),
    "softplus": (log(1 + exp(a)), REALS, [-800, -3, 0, 30, 800]),
    "branches": (Piecewise((sqrt(a) * log(a), a > 0), (log(-a), a < -1), (a**3, True)), REALS, [-2, -0.5, 3]),
}


def transformations(name):
    library = require(name)
    return (library, library.numpy.asarray) if name == "jax" else (library.func, library.tensor)


@both
@pytest.mark.parametrize("name", SMOOTH)
def test_derivatives_under_vmap(target, name):  # noqa: F811
    expr, domain, points = SMOOTH[name]
    (library, array), function = transformations(target), compile_function(scalar(expr, {a: domain}), target)
    exact = sympy.lambdify(a, expr, "mpmath")
    with mpmath.workdps(30):
        expected = [float(mpmath.diff(exact, x)) for x in points]
    found = library.vmap(library.grad(function))(array(np.array(points, float)))
    np.testing.assert_allclose(floats(found), expected, rtol=1e-11, atol=1e-300)


@both
def test_masked_points_leave_a_shared_gradient_alone(target):  # noqa: F811
    (library, array), function = transformations(target), compile_function(scalar(sqrt(a) * log(a * b), [a, b]), target)
    shapes = array([4.0, -1.0, math.nan, 9.0])
    assert floats(library.grad(lambda b: function(shapes, b)[::3].sum())(array(2.0))) == pytest.approx(2.5)


@both
def test_the_hessian_of_a_divergence_at_equal_points_is_the_metric(target):  # noqa: F811
    library, array = transformations(target)
    kl = compile_function(divergence(lambda p, q: p * log(p / q) - p + q, {"rate": POSITIVE}), target)
    slope = library.grad(lambda q: kl(4.0, q))
    points = np.array([4, 4 + 2**-40, 4.1, 9])
    found = library.vmap(lambda q: (slope(q), library.grad(slope)(q)))(array(points))
    np.testing.assert_allclose(list(map(floats, found)), [(points - 4) / points, 4 / points**2], rtol=1e-11)


@both
def test_the_derivative_at_a_removable_singularity(target):  # noqa: F811
    library, array = transformations(target)
    function = compile_function(scalar((exp(a) - exp(b)) / (a - b), [a, b]), target)
    assert floats(library.grad(function)(array(2.0), array(2.0))) == pytest.approx(math.exp(2) / 2, rel=1e-10)


@over(["torch"])
def test_the_hessian_at_a_kink_of_the_formula(target):  # noqa: F811
    library, array = transformations(target)
    laplace = compile_function(divergence(lambda p, q: abs(p - q) + exp(-abs(p - q)) - 1, {"m": REALS}), target)
    assert floats(library.grad(library.grad(lambda q: laplace(3.0, q)))(array(3.0))) == pytest.approx(1)


def test_jax_in_single_precision():
    jax = require("jax")
    shapes = np.float32([1e-3, 0.5, 100, 1e5, 1e12])
    function = jax.jit(compile_function(scalar(sympy.loggamma(a) + polygamma(2, a), [a]), "jax"))
    expected = scipy.special.gammaln(floats(shapes)) + scipy.special.polygamma(2, floats(shapes))
    with jax.enable_x64(False):
        assert function(shapes).dtype == function(3).dtype == np.float32
        np.testing.assert_allclose(function(shapes), expected, rtol=2e-6)
        hard_labels = compile_function(BERNOULLI, "jax")([0, 1, 1], [0.5, 0.99, 0])
        np.testing.assert_allclose(hard_labels, [math.log(2), -math.log(0.99), math.inf], rtol=1e-3)
    with jax.enable_x64():
        assert (function(shapes).dtype, function(3).dtype) == (np.float32, np.float64)


def test_torch_keeps_dtype_and_device():
    torch = require("torch")
    kl = compile_function(case("gamma KL")[0], "torch")
    for dtype in (torch.bfloat16, torch.float32, torch.float64):
        assert kl(torch.ones(3, dtype=dtype), 2, 3.0, torch.tensor([4])).dtype == dtype
    found = kl(torch.ones(3, 1, device="meta"), torch.tensor(2.0), 3, [1, 2])
    assert (found.device.type, found.shape, found.dtype) == ("meta", (3, 2), torch.float32)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_torch_autograd_and_tracing():
    torch = require("torch")
    kl = compile_function(case("gamma KL")[0], "torch")
    far, near = (torch.tensor(x, dtype=torch.float64) for x in ([2, 3, 4, 5], [2, 3, 2 + 1e-9, 3]))
    points = torch.stack([far, near], 1).requires_grad_()
    assert torch.autograd.gradcheck(lambda x: kl(*x), points, check_forward_ad=True, fast_mode=True)
    with pytest.warns(torch.jit.TracerWarning):
        traced = torch.jit.trace(lambda x: kl(*x), far, check_trace=False)
    assert float(traced(near)) == pytest.approx(scipy.special.polygamma(1, 2) * 1e-18 / 2, rel=1e-6, abs=0)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_torch_compiles_one_graph():
    torch = require("torch")
    function = torch.compile(compile_function(scalar(sqrt(a) / b, [a, b]), "torch"), backend="eager", fullgraph=True)
    np.testing.assert_array_equal(function(torch.tensor([4.0, -1.0]), 8.0), [0.25, math.nan])


def test_a_batch_that_pytorch_works_in_blocks(monkeypatch):
    torch = pytest.importorskip("torch")
    function = families.Gamma().kl().compile("torch")
    monkeypatch.setitem(inspect.unwrap(function).__globals__, "_BLOCK", 64)
    shapes = torch.linspace(0.3, 40, 100 * torch.get_num_threads(), requires_grad=True)
    rates = torch.tensor([[0.5], [3.0]])
    found = function(shapes, rates, 2.0, 1.0)
    laws = (
        torch.distributions.Gamma(shapes.double(), rates.double()),
        torch.distributions.Gamma(*torch.tensor([2.0, 1]).double()),
    )
    expected = torch.distributions.kl_divergence(*laws)
    torch.testing.assert_close(found, expected.float())
    torch.testing.assert_close(*(torch.autograd.grad(value.sum(), shapes)[0] for value in (found, expected)))


@over(["jax", "torch", "c"])
def test_a_limit_that_depends_on_the_direction_is_nan(target):  # noqa: F811
    x, y = sympy.symbols("x y")
    values = [
        float(compile_function(scalar(expr / (x**2 + y**2), {x: REALS, y: REALS}), target)(0.0, 0.0))
        for expr in (x * y, exp(x**2 + y**2) + x**4 - 1)
    ]
    assert math.isnan(values[0]) and values[1] == pytest.approx(1, rel=1e-9)

"""The careful form in plain doubles, which is all that a target without more digits has."""

import numpy as np
import pytest
import sympy
from sympy import log, polygamma

from symgeom.codegen.lowering import lower
from symgeom.codegen.printer import PythonPrinter
from symgeom.codegen.schedule import schedule
from symgeom.numerics.double import Double
from tests.codegen.formulas import log_uniform, reference, scalar
from tests.codegen.test_accuracy import WIDE, continuous_bernoulli, kumaraswamy

a, b = sympy.symbols("a b")
CANCELLING = {
    "trigamma": scalar(polygamma(1, a) - 1 / a, [a]),
    "tetragamma": scalar(polygamma(2, a) + 1 / a**2, [a]),
    "digamma": scalar(log(a) - polygamma(0, a), [a]),
    "Binet": scalar(sympy.loggamma(a) - (a - sympy.S.Half) * log(a) + a - log(2 * sympy.pi) / 2, [a]),
    "nested": scalar(polygamma(1, a) - 1 / a + log(1 + polygamma(1, a) ** 3), [a]),
    "pole": scalar(polygamma(1, a) - 1 / a**2, [a]),
    **{name: WIDE[name] for name in ("beta metric", "gamma curvature", "gamma entropy", "student metric", "log beta")},
    **{name: WIDE[name] for name in ("truncated Poisson", "Langevin")},
}


def careful(quantity, *columns):
    lowered, names = lower(quantity), [f"x{i}" for i in range(len(columns))]
    printer = PythonPrinter(schedule(lowered.careful.values), names, ())
    scope = dict(zip(names, columns, strict=True), m=Double())
    with np.errstate(under="ignore", over="ignore", divide="raise", invalid="raise"):  # no branch may be 0/0
        exec("\n".join([*printer.statements(), f"values = [{', '.join(printer.outputs())}]"]), scope)
    values = np.broadcast_arrays(*scope["values"])
    return np.transpose([values[place] for place in lowered.layout]).reshape(-1, *quantity.shape)


@pytest.mark.parametrize("name", CANCELLING)
def test_sixteen_decades(name):
    quantity = CANCELLING[name]
    columns = log_uniform(7, len(quantity.arguments), 30)
    np.testing.assert_allclose(careful(quantity, *columns), reference(quantity, *columns, digits=60), rtol=1e-10)


@pytest.mark.parametrize(("quantity", "centres"), [(kumaraswamy(), [1, 2]), (continuous_bernoulli(), [0.5])])
def test_at_and_around_a_removable_singularity(quantity, centres):
    offsets = np.logspace(-14, -1, 14)
    points = np.add.outer(centres, [0, *offsets, *-offsets]).ravel()
    others = [np.full(len(points), 1.5)] * (len(quantity.arguments) - 1)
    expected = reference(quantity, *others, np.nextafter(points, 3))
    np.testing.assert_allclose(careful(quantity, *others, points), expected, rtol=1e-10)

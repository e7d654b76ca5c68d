"""The C target as a C programmer meets it, and its build."""

import subprocess

import numpy as np
import pytest
import scipy.special
import sympy

from symgeom.codegen.c_target import header
from symgeom.codegen.module import compile_function, source
from symgeom.errors import CodeGenerationError
from tests.codegen.formulas import metric, scalar
from tests.codegen.test_targets import require

a, b = sympy.symbols("a β")
GAMMA = metric([[sympy.polygamma(1, a), -1 / b], [0, a / b**2]], [a, b])
MAIN = """
#include <stdio.h>
#include "gamma.h"
#include "gamma.h"

int main(void)
{
    const double a[] = {1, -1}, b[] = {2, 2};
    double out[12];
    gamma_law_metric_batch(2, a, b, out);
    gamma_law_metric(3, 4, out + 8);
    for (int i = 0; i < 12; i++)
        printf("%.17g ", out[i]);
    return 0;
}
"""


def test_a_program_uses_the_header(tmp_path):
    require("c")
    (tmp_path / "gamma.c").write_text(source([GAMMA], "c", title="Gamma law"), encoding="utf-8")
    (tmp_path / "gamma.h").write_text(header([GAMMA], "Gamma law"), encoding="utf-8")
    (tmp_path / "main.c").write_text(MAIN)
    flags = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-O2"]
    subprocess.run(["cc", *flags, "main.c", "gamma.c", "-lm", "-o", "main"], cwd=tmp_path, check=True)
    found = np.array(subprocess.run([tmp_path / "main"], capture_output=True, text=True).stdout.split(), float)
    first, last = scipy.special.polygamma(1, [1, 3])
    np.testing.assert_allclose(found, [first, -0.5, -0.5, 0.25, *[np.nan] * 4, last, -0.25, -0.25, 3 / 16], rtol=1e-14)


def test_arrays_of_any_layout():
    require("c")
    x = np.arange(1, 25, dtype=np.float32).reshape(4, 6).T[::-2]
    np.testing.assert_array_equal(compile_function(scalar(a * b, [a, b]), "c")(x, β=np.arange(4)), x * np.arange(4))


@pytest.mark.parametrize(("compiler", "message"), [("absent-cc", "needs a C compiler"), ("false", "'false' failed")])
def test_a_missing_or_failing_compiler_is_named(monkeypatch, compiler, message):
    monkeypatch.setenv("CC", compiler)
    with pytest.raises(CodeGenerationError, match=message):
        compile_function(scalar(a + 417, [a]), "c")

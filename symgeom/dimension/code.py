"""A formula in a symbolic dimension as a standalone NumPy module."""

import sympy
from sympy import Add, Dummy, Expr, Indexed, KroneckerDelta, Mul, S, Sum

from symgeom.algebra.calculus import derivative
from symgeom.algebra.domains import Integers
from symgeom.codegen import check_target
from symgeom.codegen.documentation import wrapped
from symgeom.codegen.embedding import embedded
from symgeom.codegen.names import argument_names, unused
from symgeom.codegen.rendering import finished, render
from symgeom.dimension.formula import ArrayFormula
from symgeom.dimension.kernel import SIZE, Kernel
from symgeom.dimension.space import nodes
from symgeom.errors import CodeGenerationError
from symgeom.numerics.arrays import PairArrays

_RUNTIME = ("polygamma", "multiprecision", "double", "double_double", "evaluation", "arrays")
_CORES = ("scalar", "vector", "matrix")
_GLOBALS = ("np", "evaluate", "all_arithmetics", "precise_arithmetics", "_kernel")
_LONGEST = 1000  # characters of a formula in a docstring


def source(formula: ArrayFormula, target: str) -> str:
    check_target(target)
    if target != "numpy":
        raise CodeGenerationError(f"only numpy takes a symbolic size; for {target}, fix it first with `of_size(n)`")
    space, rank = formula.space, len(formula.shape)
    names = argument_names(formula.arguments)
    names = [unused(name, [*_GLOBALS, *names]) if name in _GLOBALS else name for name in names]
    has_matrices = any(x.is_Matrix for x in formula.arguments)
    scale = S.Zero if has_matrices else _scale(formula.expr)
    kernel = Kernel(space, names, [formula.expr, scale, *space.where])
    outputs = [_inside(formula, kernel), *(kernel.spread(part, formula.indices) for part in (formula.expr, scale))]
    if formula.expr.is_Matrix:
        outputs[1] = kernel.value(formula.expr) + "[..., 0]" * (rank == 1)
    if formula.pair:
        outputs[1:] = _exact_at_equal_points(formula, kernel, outputs[1:])
    if has_matrices and formula.notation.name == "kl":
        outputs[1] = kernel.call("maximum", outputs[1], "0.0")
    later = "all_arithmetics" if all(hasattr(PairArrays, name) for name in kernel.calls) else "precise_arithmetics"
    cores = ", ".join(f'"{_CORES[len(space.shape(x))]}"' for x in formula.arguments)
    call = f"evaluate(_kernel, [{', '.join(names)}], [{cores}], {rank}, {None if has_matrices else later})"
    parts = {
        "parameters": [kernel.m, kernel.n, *names],
        "statements": kernel.body(" ".join(outputs)),
        "outputs": outputs,
    }
    body = render("arrays.py.jinja", "kernel", name="_kernel", **parts)
    head = {"name": formula.notation.name, "arguments": names, "docstring": _docstring(formula, names)}
    runtime = embedded(f"{body} {call}", _RUNTIME)
    text = render("arrays.py.jinja", "module", **head, call=call, kernel=body, runtime=runtime)
    return finished(text, names)


def _inside(formula: ArrayFormula, kernel: Kernel) -> str:
    space, tests = formula.space, []
    for condition in space.conditions():
        if isinstance(condition, sympy.Eq):  # tells branches apart, so it need not be sharp
            condition = sympy.Le(SIZE(condition.lhs - condition.rhs), SIZE(condition.rhs) / 10**6, evaluate=False)
        if not condition.is_Relational:
            raise CodeGenerationError(f"no array code for the condition {condition}")
        indices = kernel.indices(condition)
        test = f" {condition.rel_op} ".join(kernel.spread(side, indices) for side in condition.args)
        tests.append(f"np.all({test}, axis=-1)" if indices else test)
    for x, domain in space.domains.items():
        if isinstance(domain, Integers):
            test = f"{kernel.value(sympy.floor(space.entry(x), evaluate=False))} == {kernel.value(space.entry(x))}"
            tests.append(f"np.all({test}, axis=-1)" if space.shape(x) else test)
    tests += [f"{kernel.factor(matrix)}[..., -1, -1] > 0" for matrix in space.definite]
    return " & ".join(map(kernel.assign, [f"{kernel.n} >= {space.least}", *tests]))


def _exact_at_equal_points(formula: ArrayFormula, kernel: Kernel, outputs: list[str]) -> list[str]:
    tests = []
    for p, q in formula.pair:
        sides = " == ".join(kernel.value(formula.space.entry(x)) for x in (p, q))
        axes = "(-2, -1)" if p.is_Matrix else "-1" if formula.space.shape(p) else "()"
        tests.append(kernel.assign(f"np.all({sides}, axis={axes})"))
    return [kernel.call("where", " & ".join(tests), "0.0", output) for output in outputs]


def _scale(expr: Expr) -> Expr:
    """The rounding error in units of epsilon, to first order and up to a small factor; 0 if nothing cancels."""

    def whole(part: Expr) -> Expr:
        return _scale(part) or (abs(part) if part.is_Rational else SIZE(part))

    if expr.is_Atom or isinstance(expr, Indexed | KroneckerDelta):
        return S.Zero
    if isinstance(expr, Sum):
        return Sum(whole(expr.function), *expr.limits)
    if expr.is_Add:
        return Add(*map(whole, expr.args))
    fixed = [part for part in expr.args if expr.is_Mul and not any(isinstance(node, Indexed) for node in nodes(part))]
    if 1 < len(fixed) < len(expr.args):  # their error is found once, and not for each entry
        parts = Mul(*fixed), Mul(*(part for part in expr.args if part not in fixed))
        return _scale(parts[0]) * SIZE(parts[1]) + _scale(parts[1]) * SIZE(parts[0])
    scales = {place: scale for place, part in enumerate(expr.args) if (scale := _scale(part))}
    if expr.is_Mul:
        others = {place: Mul(*expr.args[:place], *expr.args[place + 1 :]) for place in scales}
        return Add(*(scale * SIZE(others[place]) for place, scale in scales.items()))
    # These have zeros, at which their error stays.
    has_zero = isinstance(expr, sympy.loggamma) or (isinstance(expr, sympy.polygamma) and expr.args[0] == 0)
    rounded = isinstance(expr, sympy.log) and not isinstance(expr.args[0], Indexed | sympy.Atom)
    terms = [S.One] if has_zero or rounded else []
    for place, scale in scales.items():
        x = Dummy()
        rate = derivative(expr.func(*expr.args[:place], x, *expr.args[place + 1 :]), x)
        terms.append(scale * SIZE(rate.xreplace({x: expr.args[place]})))
    return Add(SIZE(expr), *terms) if terms else S.Zero


def _docstring(formula: ArrayFormula, names: list[str]) -> list[str]:
    space = formula.space
    shown = repr(formula)
    lines = [f"{formula.notation.title}.", "", f"    {shown if len(shown) < _LONGEST else '(too long to show)'}", ""]
    lines.append("The last axes of an argument are its own, and those before them broadcast together:")
    for x, name in zip(formula.arguments, names, strict=True):
        lines.append(f"    {name} of shape {_shape(space.shape(x))}" + ", symmetric" * (len(space.shape(x)) == 2))
    lines += [f"    where {condition}" for condition in space.conditions()]
    lines += [f"    where {matrix} is positive definite" for matrix in space.definite]
    lines += ["", f"Returns float64 values of shape {_shape(formula.shape)}: NaN outside the domain."]
    return [part for line in lines for part in wrapped(line)]


def _shape(core: tuple[Expr, ...]) -> str:
    return f"({', '.join(['...', *map(str, core)])})"

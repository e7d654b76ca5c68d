"""Indexed and matrix expressions as array statements. Each part is computed once, with only the axes that it has."""

import re
from collections.abc import Iterable, Sequence
from functools import reduce

import sympy
from sympy import Basic, Determinant, Expr, Indexed, Inverse, KroneckerDelta, S, Sum, Symbol, Trace, Transpose

from symgeom.algebra.domains import POSITIVE
from symgeom.algebra.memory import remembered
from symgeom.codegen.names import unused
from symgeom.dimension.index_calculus import renamed
from symgeom.dimension.space import Space
from symgeom.errors import CodeGenerationError

SIZE = sympy.Function("size")  # |x|, roughly
_ELEMENTARY = ("exp", "log", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh")
_FUNCTIONS = {getattr(sympy, name): name for name in (*_ELEMENTARY, "atanh", "sign", "floor", "erf", "erfc")}
_FUNCTIONS |= {sympy.Abs: "abs", SIZE: "size"}


class Kernel:
    """A value has the batch's axes, then one for each of its free indices; a matrix or a column has two."""

    def __init__(self, space: Space, names: Sequence[str], expressions: Iterable[Basic]) -> None:
        self.space, self._arguments = space, dict(zip(space.domains, names, strict=True))
        self.m, self.n = unused("m", names), unused("n", names)
        self.statements: list[str] = []
        self.calls: set[str] = set()
        self._variables: dict[str, str] = {}
        self._values: dict[Basic, str] = {}
        self._orders: dict[Expr, set[int]] = {}
        for call in sympy.Tuple(*expressions).atoms(sympy.loggamma, sympy.polygamma, sympy.gamma):
            self._orders.setdefault(self._general(call.args[-1]), set()).add(_order(call))

    def assign(self, text: str) -> str:
        if text not in self._variables:
            self._variables[text] = unused(f"t{len(self._variables)}", self._arguments.values())
            self.statements.append(f"{self._variables[text]} = {text}")
        return self._variables[text]

    def body(self, outputs: str) -> list[str]:
        """The statements. Each variable is deleted after its last use, so that the next one gets warm memory."""
        lines, needed = [], set(re.findall(r"\w+", outputs))
        for statement in reversed(self.statements):
            spent = sorted({*re.findall(r"\w+", statement)} & {*self._variables.values()} - needed)
            needed.update(spent)
            lines += [f"del {', '.join(spent)}"] * bool(spent) + [statement]
        return lines[::-1]

    def call(self, function: str, *arguments: str) -> str:
        self.calls.add(function)
        return self.assign(f"{self.m}.{function}({', '.join(arguments)})")

    @remembered
    def indices(self, expr: Basic) -> tuple[Symbol, ...]:
        """The free ones, of which a sum has none."""
        found = {expr, *(index for part in expr.args if not isinstance(expr, Sum) for index in self.indices(part))}
        return tuple(letter for letter in self.space.letters if letter in found)

    def _general(self, expr: Expr) -> Expr:
        """One name for f(x_i), f(x_j) and the summand f(x_l), which are one array."""
        own = self.indices(expr)
        return renamed(expr, own[0], self.space.free[0]) if len(own) == 1 else expr

    def spread(self, expr: Expr, indices: Sequence[Symbol]) -> str:
        """With an axis for each of these."""
        value, own = self.value(expr), self.indices(expr)
        if len(own) == len(indices) or expr.is_number:
            return value
        return self.call("axes", value, '"' + "".join(":" if index in own else "_" for index in indices) + '"')

    def value(self, expr: Expr) -> str:
        if (expr := self._general(expr)) not in self._values:
            self._values[expr] = self._matrix(expr) if expr.is_Matrix else self._scalar(expr)
        return self._values[expr]

    def _scalar(self, expr: Expr) -> str:
        if expr.is_Integer and abs(expr) < 2**53:
            return repr(float(expr))
        if expr.is_Rational:
            return self.call("ratio", str(expr.p), str(expr.q))
        if expr in (S.Pi, S.EulerGamma):
            return f"{self.m}.{'pi' if expr is S.Pi else 'euler'}"
        if expr is S.Exp1:
            return self.call("exp", "1.0")
        if isinstance(expr, Indexed) or expr in self._arguments:
            return self._arguments[expr.base if isinstance(expr, Indexed) else expr]
        if expr == self.space.size:
            return self.call("number", f"np.float64({self.n})")
        if expr in self.space.letters:
            return self.call("number", f"np.arange({self.n}) + {float(self.space.first)}")
        if isinstance(expr, KroneckerDelta):
            return self.call("number", f"np.eye({self.n})")
        if isinstance(expr, Sum):
            if not self.indices(expr.function):
                return self.value(expr.function * self.space.size)
            return self.call("total", self.value(expr.function))
        if expr.is_Add or expr.is_Mul:
            return self._combined(expr)
        if expr.is_Pow:
            return self._power(expr)
        if isinstance(expr, Trace | Determinant) or (isinstance(expr, sympy.log) and expr.has(Determinant)):
            return self._of_matrix(expr)
        if isinstance(expr, sympy.loggamma | sympy.polygamma | sympy.gamma):
            return self._gamma(expr)
        if expr.func is SIZE and self._is_positive(expr.args[0]):
            return self.value(expr.args[0])
        if expr.func not in _FUNCTIONS:
            raise CodeGenerationError(f"no array code for {expr.func.__name__}; `of_size(n)` has more functions")
        return self.call(_FUNCTIONS[expr.func], self.value(expr.args[0]))

    def _is_positive(self, expr: Expr) -> bool:
        """At a glance, since it only saves an absolute value."""
        if expr.is_Pow or (isinstance(expr, sympy.polygamma) and expr.args[0].is_odd):
            return not expr.is_Pow or self._is_positive(expr.base)
        return isinstance(expr, sympy.exp) or (isinstance(expr, Indexed) and self.space.domain_of(expr) == POSITIVE)

    def _combined(self, expr: Expr) -> str:
        """Operands with fewer axes come first, so that little is done at full size."""
        groups: dict[tuple[Symbol, ...], list[Expr]] = {}
        for operand in expr.args:
            groups.setdefault(self.indices(operand), []).append(operand)
        operands = list(expr.args)
        if len(groups) > 1:
            operands = [expr.func(*groups[own], evaluate=False) for own in sorted(groups, key=len)]
        indices, text = self.indices(expr), ""
        for operand in sorted(operands, key=lambda operand: _opposite(operand, expr) is not None):
            opposite = _opposite(operand, expr) if text else None
            sign = ("-+" if expr.is_Add else "/*")[opposite is None]
            text += (f" {sign} " if text else "") + self.spread(operand if opposite is None else opposite, indices)
        return self.assign(text)

    def _power(self, expr: Expr) -> str:
        base, exponent = expr.args
        if exponent.is_Rational and exponent < 0:
            return self.assign(f"1.0 / {self.value(sympy.Pow(base, -exponent))}")
        if exponent.is_Rational and exponent.q <= 2 and exponent < 64:
            root = self.value(base) if exponent.q == 1 else self.call("sqrt", self.value(base))
            operand = root if root[0].isidentifier() else f"({root})"
            return root if exponent.p == 1 else self.assign(f"{operand}**{exponent.p}")
        return self.call("power", *(self.spread(part, self.indices(expr)) for part in expr.args))

    def _gamma(self, call: Expr) -> str:
        x = call.args[-1]
        orders = tuple(sorted(self._orders.get(self._general(x), set()) | {_order(call)}))
        shared = self.call("signed_polygammas", self.call("number", self.value(x)), repr(orders))
        value = self.assign(f"{shared}[{orders.index(_order(call))}]")
        if not isinstance(call, sympy.gamma):
            return value
        # At negative arguments the logarithm has lost the sign, so the root makes them NaN.
        return self.assign(f"{self.call('exp', value)} * {self.call('sign', self.call('sqrt', self.value(x)))}")

    def factor(self, matrix: Expr) -> str:
        """Cholesky's."""
        return self.call("cholesky", self.value(matrix))

    def _of_matrix(self, expr: Expr) -> str:
        inner = expr.args[0]
        if isinstance(expr, Trace):
            if not inner.is_MatMul:
                return self.call("trace", self.value(inner))
            first, *rest = inner.args
            return self.call("inner", self._transposed(first), self._product(rest))
        if isinstance(expr, Determinant):
            return self.call("determinant", self.value(inner))
        if isinstance(inner, Determinant):
            if inner.arg in self.space.definite:
                return self.call("factor_log_determinant", self.factor(inner.arg))
            return self.call("log_determinant", self.value(inner.arg))
        # A determinant overflows long before its logarithm does.
        logs, rest = S.Zero, S.One
        for factor in sympy.Mul.make_args(inner):
            base, exponent = factor.as_base_exp()
            if (base.is_number and base.is_positive) or (
                isinstance(base, Determinant) and base.arg in self.space.definite
            ):
                logs += exponent * sympy.log(base)
            else:
                rest *= factor
        return self.value(logs + sympy.log(rest)) if logs else self.call("log", self.value(inner))

    def _matrix(self, expr: Expr) -> str:
        if expr in self._arguments:
            return self._arguments[expr] if expr.is_square else self.assign(f"{self._arguments[expr]}[..., None]")
        if isinstance(expr, sympy.Identity):
            return self.assign(f"np.eye({self.n})")
        if isinstance(expr, sympy.ZeroMatrix):
            return self.assign(f"np.zeros(({self.n}, {self.n if expr.is_square else 1}))")
        if isinstance(expr, Transpose):
            return self.assign(f"{self.value(expr.arg)}.mT")
        if isinstance(expr, Inverse):
            for matrix in self.space.definite:
                if matrix in (expr.arg, -expr.arg):
                    inverse = self.call("factor_inverse", self.factor(matrix))
                    return inverse if matrix == expr.arg else self.assign(f"-{inverse}")
            return self.call("inverse", self.value(expr.arg))
        if expr.is_MatAdd:
            return self.assign(" + ".join(map(self.value, expr.args)))
        coefficient, factors = expr.as_coeff_matrices()
        if coefficient == 1:
            return self._product(factors)
        return self.assign(f"{self.spread(coefficient, self.space.free[:2])} * {self._product(factors)}")

    def _transposed(self, matrix: Expr) -> str:
        core = matrix.arg if isinstance(matrix, Inverse) else matrix
        return self.value(matrix if core in self._arguments and core.is_square else Transpose(matrix))

    def _product(self, factors: Sequence[Expr]) -> str:
        """From the right, where a column stands."""
        return reduce(lambda right, left: self.assign(f"{left} @ {right}"), [*map(self.value, factors)][::-1])


def _order(call: Expr) -> int:
    if isinstance(call, sympy.polygamma) and not call.args[0].is_Integer:
        raise CodeGenerationError(f"no array code for a polygamma function of order {call.args[0]}")
    return int(call.args[0]) if isinstance(call, sympy.polygamma) else -1


def _opposite(operand: Expr, whole: Expr) -> Expr | None:
    """What is subtracted or divided by, if that is how this operand acts."""
    if whole.is_Add:
        return -operand if operand.as_coeff_Mul()[0].is_negative else None
    return operand.base**-operand.exp if operand.is_Pow and operand.exp.is_Rational and operand.exp < 0 else None

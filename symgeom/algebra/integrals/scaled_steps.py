"""SymPy trees as steps on arrays that do not overflow: whatever grows like an exponential is held as m exp(e)."""

import math
from collections.abc import Iterable, Sequence
from functools import cache, reduce

import sympy
from sympy import Add, Basic, Expr, Symbol
from sympy.core.relational import Relational

from symgeom.algebra.functions import IN_BASIC_FUNCTIONS, besseli_derivative, besselk_derivative
from symgeom.algebra.integrals.array_functions import (
    GAMMAS,
    HYPERGEOMETRIC,
    NUMPY,
    REDUCTIONS,
    SCALED_SCIPY,
    SCIPY,
    as_erfc,
    gamma_factors,
)
from symgeom.algebra.integrals.landmarks import moving_parts
from symgeom.algebra.integrals.programs import Operand, Step, Tape
from symgeom.algebra.trees import UNEVALUATED

Scaled = tuple[Operand, Operand]  # m and e

_VAST = 1e5


class Lowering(Tape):
    """Lowers the subexpressions of `roots`; a subclass says what a variable is."""

    def __init__(self, roots: Sequence[Expr], variables: Iterable[Symbol], scipy_is_cheap: bool) -> None:
        super().__init__()
        self.variables = tuple(variables)
        self.nodes = moving_parts(roots, self.variables)
        self.parameters: dict[Expr, Step] = {}
        self._scipy_is_cheap = scipy_is_cheap
        self.scaled, self.logarithm, self.last = cache(self._scaled), cache(self._logarithm), cache(self._last)

    def numpy(self, name: str, *arguments: Operand) -> Step:
        return self.call(f"numpy.{name}", *arguments)

    def own(self, name: str, *arguments: Operand) -> Step:
        return self.call(f"symgeom.numerics.scaled.{name}", *arguments)

    def scipy(self, name: str, *arguments: Operand) -> Step:
        return self.call(f"scipy.special.{name}", *arguments)

    def exp(self, e: Operand) -> Operand:
        return 1.0 if e == 0 else self.numpy("exp", e)

    def log(self, m: Operand) -> Operand:
        """Of the modulus."""
        if isinstance(m, Step):
            return 0.0 if m.operation.endswith(("sign_of_power", "sign_of_gamma")) else self.numpy("log", abs(m))
        return math.log(abs(m)) if m else -math.inf

    def power(self, m: Operand, exponent: float) -> Operand:
        if m == 1 or exponent == 1:
            return m
        if exponent < 0:
            return self.numpy("reciprocal", self.power(m, -exponent))
        if exponent % 1 or exponent > 8:
            return self.numpy("sqrt", m) if exponent == 0.5 else self.numpy("power", m, exponent)
        return m * self.power(m, exponent - 1)

    def value(self, expr: Basic) -> Operand:
        m, e = self.scaled(expr)
        return m * self.exp(e)

    def weight(self, expr: Expr) -> tuple[Operand, Operand]:
        """Its sign, which is NaN where it is not real, and the log of its modulus."""
        signs = [self._sign(factor) for factor in sympy.Mul.make_args(expr)]
        terms = self._log_terms(expr)
        total = sum(terms, 0.0)
        if len(terms) > 1 and isinstance(total, Step):
            total = self.own("unless_cancelled", total, sum(map(abs, terms), 0.0))
        return math.prod(signs, start=1.0), total

    def _sign(self, expr: Expr) -> Operand:
        if expr.is_Pow and expr.exp.is_Integer:
            return 1.0 if expr.exp.is_even else self._sign(expr.base)
        if expr.is_Pow:
            return self.own("sign_of_power", self._sign(expr.base), self.value(expr.exp))
        return self.own("sign_of_power", self.scaled(expr)[0], 1.0) if self.scaled(expr)[0] != 1 else 1.0

    def _last(self, expr: Basic) -> int:
        """The position of the innermost variable in it, or -1."""
        if expr.is_Symbol or hasattr(expr, "bound_symbols"):
            return max((i for i, variable in enumerate(self.variables) if variable in expr.free_symbols), default=-1)
        return max(map(self.last, expr.args), default=-1)

    def _scaled(self, expr: Basic) -> Scaled:
        args = expr.args
        if expr.is_Rational and abs(expr.p.bit_length() - expr.q.bit_length()) > 300:
            return math.copysign(1, expr.p > 0 or -1), math.log(abs(expr.p)) - math.log(expr.q)
        if expr.is_Float and expr and abs(size := float(sympy.log(abs(expr)))) > 200:
            return float(sympy.sign(expr)), size
        if expr.is_Number or expr.is_NumberSymbol or expr is sympy.true or expr is sympy.false:
            return float(bool(expr) if expr.is_Boolean else expr), 0.0
        if expr.is_Add and (complement := as_erfc(expr)) is not None and self.last(expr) >= 0:
            return self.scaled(complement)
        if expr.is_Add:
            return self.add([self.scaled(term) for term in args])
        if expr.is_Mul:
            parts = [self.scaled(factor) for factor in sorted(args, key=self.last)]
            return math.prod((m for m, _ in parts), start=1.0), sum((e for _, e in parts), 0.0)
        if expr.is_Pow and expr.exp.is_Rational and abs(expr.exp.p) <= 8 * expr.exp.q:
            m, e = self.scaled(expr.base)
            return self.power(m, float(expr.exp)), e * float(expr.exp)
        if expr.is_Pow:
            return self.own("sign_of_power", self._sign(expr.base), self.value(expr.exp)), self.logarithm(expr)
        if isinstance(expr, sympy.exp):
            return 1.0, self.value(args[0])
        if isinstance(expr, sympy.Abs):
            m, e = self.scaled(args[0])
            return abs(m), e
        if isinstance(expr, sympy.log):
            real = self.own("sign_of_power", self._sign(args[0]), 0.5) if not isinstance(args[0], sympy.Abs) else 1.0
            return self.logarithm(args[0]) * real, 0.0
        if isinstance(expr, sympy.Piecewise):
            mantissas, scales = zip(*(self.scaled(value) for value, _ in args), strict=True)
            return self._select(expr, mantissas), self._select(expr, scales) if any(scales) else 0.0
        if isinstance(expr, GAMMAS):
            signs = (self.own("sign_of_gamma", self.value(argument)) for argument, _ in gamma_factors(expr))
            return math.prod(signs, start=1.0), self.logarithm(expr)
        if isinstance(expr, sympy.cosh | sympy.sinh):
            u = self.value(args[0])
            decay = self.numpy("expm1", abs(u) * -2.0) * 0.5
            return decay + 1.0 if isinstance(expr, sympy.cosh) else -decay * self.numpy("sign", u), abs(u)
        if type(expr) in IN_BASIC_FUNCTIONS and self.last(expr) >= 0:
            return self.scaled(IN_BASIC_FUNCTIONS[type(expr)](*args))
        if isinstance(expr, SCALED_SCIPY) and (self._scipy_is_cheap or self.last(expr) >= 0):
            return self._scaled_special(expr)
        if isinstance(expr, besseli_derivative | besselk_derivative) and self.last(expr) >= 0:
            m, e = self.scaled(expr.function(*args[1:], evaluate=False))
            return m * self.own(f"{expr.function.__name__}_order_rate", *map(self.value, args)), e
        return self._plain(expr), 0.0

    def add(self, terms: Sequence[Scaled]) -> Scaled:
        by_scale: dict[Operand, Operand] = {}
        for m, e in terms:
            by_scale[e] = by_scale.get(e, 0.0) + m
        (e, m), *others = sorted(by_scale.items(), key=lambda item: item[0] != 0)
        if not others:
            return m, e
        top = reduce(lambda a, b: self.own("larger_scale", a, b), by_scale)
        if len(others) == 1 and e == 0 and m in (1, -1):
            return m * self.own("one_plus_scaled", others[0][1] * m, others[0][0]), top
        return sum((m * self.exp(e - top) for e, m in by_scale.items()), 0.0), top

    def _scaled_special(self, expr: Expr) -> Scaled:
        *orders, z = map(self.value, expr.args)
        if isinstance(expr, sympy.erfc):
            tail = self.numpy("maximum", z, 0.0)
            return self.numpy(
                "where", self.call("<", z, 0.0), self.scipy("erfc", z), self.scipy("erfcx", z)
            ), -tail * tail
        if isinstance(expr, sympy.besseli | sympy.besselk):
            order, growing = expr.args[0], isinstance(expr, sympy.besseli)
            letter, e = ("i", abs(z)) if growing else ("k", -z)
            return self.scipy(f"{letter}{order}e", z) if order in (0, 1) else self.scipy(f"{letter}ve", *orders, z), e
        if expr.args[0] == 0:
            return self.scipy("exp1", z), 0.0
        name = "gammaincc" if isinstance(expr, sympy.uppergamma) else "gammainc"
        return self.scipy(name, *orders, z), self.own("log_of_gamma", *orders)

    def _plain(self, expr: Basic) -> Operand:
        kind, args = type(expr), expr.args
        if isinstance(expr, Relational | sympy.KroneckerDelta):
            relation, (left, right) = getattr(expr, "rel_op", "=="), args[:2]
            if left.is_infinite or right.is_infinite:
                return self.call(relation, self.value(left), self.value(right))
            holds = self.call(relation, self.scaled(left - right)[0], 0.0)
            return holds if isinstance(expr, Relational) else self.numpy("where", holds, 1.0, 0.0)
        if isinstance(expr, sympy.ITE):
            return self.numpy("where", *map(self.value, args))
        if kind in REDUCTIONS:
            return reduce(lambda a, b: self.numpy(REDUCTIONS[kind], a, b), map(self.value, args))
        if kind in NUMPY:
            return self.numpy(NUMPY[kind], *map(self.value, args))
        if self.last(expr) < 0:
            return self.parameters.setdefault(expr, Step(self, "parameter"))
        if isinstance(expr, sympy.loggamma):
            return self.own("log_of_gamma", self.value(args[0]))
        if isinstance(expr, sympy.polygamma) and args[0].is_Integer and args[0] >= 0:
            return self.own("polygamma_of", float(args[0]), self.value(args[1]))
        if isinstance(expr, sympy.hyper) and (len(expr.ap), len(expr.bq)) in HYPERGEOMETRIC:
            parameters = map(self._unless_vast, (*expr.ap, *expr.bq))
            return self.scipy(HYPERGEOMETRIC[len(expr.ap), len(expr.bq)], *parameters, self.value(expr.argument))
        if isinstance(expr, sympy.expint) and args[0].is_Integer and args[0] >= 0:
            return self.scipy("expn", *map(self.value, args))
        if isinstance(expr, sympy.LambertW) and len(args) == 1:
            return self.numpy("real", self.scipy("lambertw", self.value(args[0])))
        if kind in SCIPY:
            return self.scipy(SCIPY[kind], *map(self.value, args))
        if isinstance(expr, UNEVALUATED):
            raise NotImplementedError("its integrand holds another integral or sum, which depends on its variable")
        raise NotImplementedError(f"{kind.__name__} of a variable cannot be evaluated on arrays")

    def _unless_vast(self, parameter: Expr) -> Operand:
        """SciPy's recurrences take a step for each unit of a parameter, and cannot be interrupted."""
        value = self.value(parameter)
        if self.last(parameter) < 0:
            return value
        return self.numpy("where", self.call("<", abs(value), _VAST), value, math.nan)

    def _select(self, expr: sympy.Piecewise, values: Sequence[Operand]) -> Operand:
        chosen: Operand = math.nan
        for (_, condition), value in reversed(list(zip(expr.args, values, strict=True))):
            chosen = value if condition is sympy.true else self.numpy("where", self.value(condition), value, chosen)
        return chosen

    def _logarithm(self, expr: Expr) -> Operand:
        """Of the modulus."""
        if expr.is_Mul or isinstance(expr, GAMMAS):
            return sum(self._log_terms(expr), 0.0)
        if expr.is_Pow:
            base, exponent = self.logarithm(expr.base), self.value(expr.exp)
            return self.own("log_of_power", base, exponent) if isinstance(exponent, Step) else base * exponent
        if isinstance(expr, sympy.Abs):
            return self.logarithm(expr.args[0])
        if isinstance(expr, sympy.Piecewise):
            return self._select(expr, [self.weight(value)[1] for value, _ in expr.args])
        m, e = self.scaled(expr)
        if expr.is_Add and expr.args[0] == 1 and as_erfc(expr) is None:
            excess = expr.args[1] if len(expr.args) == 2 else Add._from_args(expr.args[1:])
            return self.own("log_near_one", self.value(excess), self.log(m) + e)
        return self.log(m) + e

    def _log_terms(self, expr: Expr) -> list[Operand]:
        """The logs of the factors; gamma functions of nearby arguments go together, as theirs would cancel."""
        terms: list[Operand] = []
        gammas: dict[Expr, list[tuple[Expr, float]]] = {}
        for factor in sorted(sympy.Mul.make_args(expr), key=self.last):
            base, exponent = factor.args if factor.is_Pow else (factor, sympy.S.One)
            if not (isinstance(base, GAMMAS) and exponent.is_Integer):
                terms.append(self.logarithm(factor))
                continue
            for argument, power in gamma_factors(base):
                moving = Add(*(term for term in Add.make_args(argument) if self.last(term) >= 0))
                gammas.setdefault(moving, []).append((argument, float(power * exponent)))
        for moving, group in gammas.items():
            first = group[0][0]
            if moving != 0 and not sum(power for _, power in group):
                terms += [self.own("log_of_rising", self.value(first), self.value(a - first)) * p for a, p in group[1:]]
            else:
                terms += [self.own("log_of_gamma", self.value(argument)) * power for argument, power in group]
        return terms

"""From SymPy trees to the graph, with the rewrites that keep floating point accurate."""

import math
from collections.abc import Mapping
from fractions import Fraction
from functools import partial, reduce

import sympy
from sympy import Basic, Expr, S, Symbol
from sympy.logic.boolalg import BooleanAtom

from symgeom.codegen.functions import (
    CONSTANTS,
    DEFINITIONS,
    OPERATIONS,
    ErfDifference,
    Expm1,
    apply,
    difference_of_squares,
    largest,
    mpmath_call,
    one_plus,
    refusal,
    scaled_erf_difference,
    with_erf_difference,
)
from symgeom.codegen.graph import NONNEGATIVE, Graph, Node, Range, narrowed, reachable
from symgeom.codegen.polynomials import Term, linear, polynomial
from symgeom.codegen.solving import Solve

_RELATIONS = {"<": "lt", "<=": "le", "==": "eq", "!=": "ne"}
_NAMED = {S.Pi: "pi", S.EulerGamma: "euler", S.Infinity: "inf", S.NaN: "nan", S.ComplexInfinity: "nan"}
_GROWING = (sympy.gamma, sympy.besseli, sympy.besselk, sympy.erfi, ErfDifference)
_RESCALED = (sympy.sinh, sympy.cosh, sympy.Ei, sympy.erfc, Expm1)  # these have a faster plain form
_LARGEST_POWER = 64  # that is multiplied out


class Translator:
    """Gives the node for an expression or a condition.

    `bindings` has the nodes of symbols and of opaque parts, and `facts` the ranges of expressions. With `rescale`,
    exponentials, gamma and Bessel functions meet as logarithms, and a sum is divided by its largest exponential:
    that takes more operations, and overflows only where the result does.
    """

    def __init__(self, graph: Graph, bindings: Mapping[Basic, Node], facts: Mapping[Expr, Range], rescale: bool):
        self.graph, self.bindings, self.facts, self.rescale = graph, bindings, facts, rescale
        self._nodes = dict(bindings)
        self._terms: dict[tuple[Expr, bool], Term] = {}

    def __call__(self, expr: Basic) -> Node:
        if expr not in self._nodes:
            node = self._value(self.product(expr)) if isinstance(expr, Expr) else self._condition(expr)
            self._nodes[expr] = node
        return self._nodes[expr]

    def having(self, changes: Mapping[Symbol, Node]) -> "Translator":
        """The same with other nodes for these symbols, which keep to the same ranges."""
        return Translator(self.graph, {**self.bindings, **changes}, self.facts, self.rescale)

    def product(self, expr: Expr) -> Term:
        """`expr` with its factors still apart, for a caller that builds a sum."""
        return self._term(expr, self.rescale)

    def _condition(self, expr: Basic) -> Node:
        if isinstance(expr, BooleanAtom):
            return self.graph.call("true" if expr else "false")
        if isinstance(expr, sympy.And | sympy.Or):
            parts = map(self, sympy.ordered(expr.args))
            return reduce(Node.__and__ if isinstance(expr, sympy.And) else Node.__or__, parts)
        if isinstance(expr, sympy.Rel):
            relation = expr if expr.rel_op in _RELATIONS else expr.reversed
            return self.graph.call(_RELATIONS[relation.rel_op], *self._sides(relation))
        if isinstance(expr, sympy.Contains) and expr.args[1] == S.Integers:
            return self.graph.call("eq", self(expr.args[0]), apply("floor", self(expr.args[0])))
        if isinstance(expr, sympy.logic.boolalg.BooleanFunction) and (plain := expr.to_nnf(False)) != expr:
            return self(plain)
        raise refusal(expr)

    def _sides(self, relation: sympy.Rel) -> list[Node]:
        """Exponentials are compared by their logarithms, since two that overflow would look equal."""
        sides = [self(relation.lhs), self(relation.rhs)]
        if any(node.operation in ("exp", "power") for node in reachable(sides)) and all(x.sign > 0 for x in sides):
            scaled = Translator(self.graph, self.bindings, self.facts, True)
            terms = [scaled.product(side) for side in (relation.lhs, relation.rhs)]
            if any(term.exponent for term in terms) and all(term.coefficient for term in terms):
                return [scaled._logarithm(term) for term in terms]
        return sides

    def _value(self, term: Term) -> Node:
        if term.exponent:
            exponent = linear(self.graph, term.exponent)
            if self.rescale and term.powers:  # in halves, since the mantissa may bring it back into range
                half = apply("exp", exponent * 0.5)
                return polynomial(self.graph, [term]) * half * half
            term = term.mantissa * Term.of(apply("exp", exponent))
        return polynomial(self.graph, [term])

    def _term(self, expr: Expr, scaled: bool) -> Term:
        """`expr` as a product, which has an exponent only if `scaled`."""
        if (expr, scaled) not in self._terms:
            self._terms[expr, scaled] = self._new_term(expr, scaled)
        return self._terms[expr, scaled]

    def _new_term(self, expr: Expr, scaled: bool) -> Term:
        if expr in self.bindings:
            return Term.of(self.bindings[expr])
        if expr.is_Rational or expr.is_Float:
            exact = sympy.Rational(expr)
            return Term(Fraction(exact.p, exact.q))
        if expr.is_Mul:
            return reduce(Term.__mul__, (self._term(factor, scaled) for factor in expr.args))
        if expr.is_Add:
            return self._sum(expr)
        if expr.is_Pow:
            return self._power(expr.base, expr.exp, scaled)
        if expr is S.Exp1 or isinstance(expr, sympy.exp):
            return self._exponential(expr.args[0] if expr.args else S.One, scaled)
        if expr in CONSTANTS:
            return self._term(CONSTANTS[expr], scaled)
        if expr.func in (sympy.expint, sympy.uppergamma) and expr.args[0] == int(expr.func == sympy.expint):
            return self._term(-sympy.Ei(-expr.args[1], evaluate=False), scaled)
        if expr.func in DEFINITIONS:
            return self._term(DEFINITIONS[expr.func](*expr.args), scaled)
        if isinstance(expr, _GROWING) or (self.rescale and isinstance(expr, _RESCALED)):
            term = self._growing(expr)
            return term if scaled else Term.of(self._value(term))
        return Term.of(self._call(expr))

    def _sum(self, expr: Expr) -> Term:
        if (factored := difference_of_squares(expr)) is not None:
            return self.product(factored)
        if self.rescale and (joined := with_erf_difference(expr)) is not None:
            return self.product(joined)
        addends = list(expr.args)
        constant = expr.as_coeff_Add()[0]
        for addend in addends[1:] if constant.is_Rational and constant else ():
            if not addend.as_coeff_Mul()[1].is_Mul and (stable := self._one_plus(addend / constant)) is not None:
                addends = [constant * stable, *(other for other in addends[1:] if other is not addend)]
                break
        terms = list(map(self.product, addends))
        if len(terms) == 1:
            return terms[0]
        terms, exponent = self._aligned(terms)
        node = polynomial(self.graph, terms)
        if expr in self.facts and not exponent:
            low, high = self.facts[expr]
            narrowed(-node, (-high, -low))
            narrowed(node, (low, high))
        return Term.of(node) * Term(exponent=exponent)

    def _aligned(self, terms: list[Term]) -> tuple[list[Term], Mapping[Node, Fraction]]:
        """The terms over their largest exponential, and its exponent."""
        leaders: list[Term] = []
        for term in terms:
            if not any(leader.outgrows(term) for leader in leaders):
                leaders = [*(leader for leader in leaders if not term.outgrows(leader)), term]
        exponent = leaders[0].exponent
        if all(term.exponent == exponent for term in terms):
            return terms, exponent
        if len(leaders) == 1:
            rests = [linear(self.graph, (term * Term(exponent=exponent) ** -1).exponent) for term in terms]
        else:
            peak = largest(linear(self.graph, leader.exponent) for leader in leaders)
            rests, exponent = [linear(self.graph, term.exponent) - peak for term in terms], {peak: Fraction(1)}
        terms = [term * Term.of(apply("exp", rest)) for term, rest in zip(terms, rests, strict=True)]
        return terms, exponent

    def _one_plus(self, term: Expr) -> Expr | None:
        sign, power = term.as_coeff_Mul()
        if sign == -1 and power.is_Pow and not power.exp.is_number and self(power.base).sign > 0:
            return -Expm1(power.exp * sympy.log(power.base))
        return one_plus(term)

    def _power(self, base: Expr, exponent: Expr, scaled: bool) -> Term:
        if exponent.is_Integer and abs(exponent.p) <= _LARGEST_POWER:
            return self._term(base, scaled) ** int(exponent)
        if exponent.is_Rational and exponent.q == 2 and abs(exponent) <= _LARGEST_POWER:
            inner = self._term(base, scaled)
            halved = {node: weight / 2 for node, weight in inner.exponent.items()}
            return Term(powers={apply("sqrt", self._value(inner.mantissa)): 1}, exponent=halved) ** int(exponent.p)
        if scaled and self(base).sign > 0:
            return Term(exponent=self._weights(exponent, self._log(base)))
        return Term.of(apply("power", self(base), self(exponent)))

    def _exponential(self, argument: Expr, scaled: bool) -> Term:
        if scaled:
            return Term(exponent=self._weights(argument, self.graph.number(1)))
        multiple, rest = argument.as_coeff_Mul()
        if multiple.is_Integer and 1 < abs(multiple) <= 8:  # exp(t) is likely there already
            return Term.of(apply("exp", self(rest if multiple > 0 else -rest))) ** int(abs(multiple))
        return Term.of(apply("exp", self(argument)))

    def _weights(self, expr: Expr, factor: Node) -> Mapping[Node, Fraction]:
        """factor · expr term by term, so that equal parts of two exponents cancel exactly."""
        parts = (addend.as_coeff_Mul(rational=True) for addend in sympy.Add.make_args(expr))
        terms = (Term(exponent={factor * self(rest): Fraction(weight.p, weight.q)}) for weight, rest in parts)
        return reduce(Term.__mul__, terms).exponent

    def _growing(self, expr: Expr) -> Term:
        """A function that grows or decays exponentially, with that part in the exponent."""
        graph, x = self.graph, self(expr.args[-1])
        size = x if x.sign > 0 else apply("abs", x)
        if isinstance(expr, sympy.gamma):
            mantissa, log = graph.number(1), self._polygamma(-1, x)
            if x.sign <= 0:
                odd = apply("floor", x * 0.5) * 2 < apply("floor", x)
                mantissa = graph.where((x < 0) & odd, -1, 1)
        elif isinstance(expr, sympy.besseli):
            mantissa, log = apply("scaled_besseli", self(expr.args[0]), x), size
        elif isinstance(expr, sympy.besselk):
            mantissa, log = apply("scaled_besselk", self(expr.args[0]), x), -x
        elif isinstance(expr, sympy.erfi):
            mantissa, log = apply("dawson", x) * self(2 / sympy.sqrt(S.Pi)), x * x
        elif isinstance(expr, sympy.erfc):
            positive = x if x.sign > 0 else apply("maximum", x, graph.number(0))
            mantissa, log = graph.where(x < 0, apply("erfc", x), apply("erfcx", positive)), -(positive * positive)
        elif isinstance(expr, ErfDifference):
            mantissa, log = scaled_erf_difference(self(expr.args[0]), x)
        elif isinstance(expr, sympy.Ei):
            mantissa, log = apply("scaled_ei", x), x
        elif isinstance(expr, sympy.cosh):
            mantissa, log = (apply("exp", size * -2) + 1) * 0.5, size
        elif isinstance(expr, sympy.sinh):
            mantissa, log = apply("tanh", x) * (apply("exp", size * -2) + 1) * 0.5, size
        elif x.sign < 0:
            return Term.of(apply("expm1", x))
        else:
            log = x if x.sign else apply("maximum", x, graph.number(0))
            mantissa = -apply("expm1", -log) + (0 if x.sign else apply("expm1", x - log))
        weights = {-log: Fraction(-1)} if log.operation == "neg" else {log: Fraction(1)}
        return Term.of(mantissa) * Term(exponent=weights)

    def _log(self, argument: Expr) -> Node:
        constant, rest = argument.as_coeff_Add()
        if constant == 1 and rest:
            if self.rescale and self._term(rest, True).exponent and self(rest).sign > 0:
                log = self._log(rest)
                return apply("maximum", log, self.graph.number(0)) + apply("log1p", apply("exp", -apply("abs", log)))
            if self._one_plus(rest) is None:
                return apply("log1p", self(rest))
            return self.graph.where(-self(rest) < 0.5, apply("log1p", self(rest)), apply("log", self(argument)))
        return self._logarithm(self._term(argument, True))

    def _logarithm(self, term: Term) -> Node:
        return apply("log", self._value(term.mantissa)) + linear(self.graph, term.exponent)

    def _polygamma(self, order: int, x: Node) -> Node:
        return apply("polygammas" if x.sign > 0 else "signed_polygammas", x, detail=order)

    def _call(self, expr: Expr) -> Node:
        graph, arguments = self.graph, expr.args
        if expr is S.NegativeInfinity:
            return -self(S.Infinity)
        if expr in _NAMED:
            value = float(expr) if expr.is_real else None
            return graph.call("constant", detail=_NAMED[expr], within=(value, value) if value else NONNEGATIVE)
        if isinstance(expr, sympy.log):
            return self._log(arguments[0])
        if isinstance(expr, sympy.loggamma):
            return self._polygamma(-1, self(arguments[0]))
        if isinstance(expr, sympy.polygamma) and arguments[0].is_Integer and 0 <= arguments[0] <= _LARGEST_POWER:
            return self._polygamma(int(arguments[0]), self(arguments[1]))
        if isinstance(expr, sympy.zeta):
            s, a = (*arguments, S.One)[:2]
            if s.is_Integer and 1 < s <= _LARGEST_POWER:
                return self._polygamma(int(s) - 1, self(a)) * Fraction((-1) ** int(s), math.factorial(s - 1))
            return apply("hurwitz", self(s), self(a))
        if isinstance(expr, sympy.Piecewise):
            node = self(S.NaN)
            for value, condition in reversed(arguments):
                node = graph.where(self(condition), self(value), node)
            return node
        if isinstance(expr, sympy.Max | sympy.Min):
            operation = "maximum" if isinstance(expr, sympy.Max) else "minimum"
            return reduce(partial(apply, operation), map(self, arguments))
        if isinstance(expr, Solve):
            return expr.node(self)
        if isinstance(expr, sympy.LambertW):
            return apply("lambert_w", *map(self, (*arguments, S.Zero)[:2]))
        if isinstance(expr, sympy.Subs):
            bound = dict(zip(expr.variables, map(self, expr.point), strict=True))
            return Translator(graph, {**self.bindings, **bound}, {}, self.rescale)(expr.expr)
        if expr.func in OPERATIONS:
            return apply(OPERATIONS[expr.func], *map(self, arguments))
        name, arguments, orders = mpmath_call(expr)
        return apply("mpmath", *map(self, arguments), detail=(name, orders))

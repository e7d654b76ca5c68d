"""SymPy expressions in normal form, as rational functions in atoms.

An atom is a symbol, a constant such as π, or a function call that no relation reduces further. Logarithms, exponentials
and roots are reduced here, special functions in `relations`. Only identities that hold on the whole region are used,
so an element that is zero is a proof.
"""

from typing import Any

import sympy
from flint import fmpz
from sympy import Expr, Rational, S, Symbol

from symgeom.algebra.calculus import derivative
from symgeom.algebra.domains import Region
from symgeom.algebra.fractions import Element
from symgeom.algebra.functions import hyper
from symgeom.algebra.relations import RELATIONS
from symgeom.algebra.ring import Ring
from symgeom.algebra.signs import Signs
from symgeom.algebra.substitution import series_has_pole
from symgeom.algebra.tidy import Tidier
from symgeom.algebra.trees import NOT_FINITE

_LONGEST_EXPONENT = 30  # terms
_FACTOR_BITS = 15
_LARGEST_ROOT = 10**5


class Field(Ring):
    """The real functions on a region. Calling it converts an expression, an integer, or another field's element."""

    def __init__(self, region: Region) -> None:
        super().__init__()
        self.region = region
        self.sign = Signs(self)
        self.tidy = Tidier(self)
        self.lifts: dict[Element, int] = {}  # for an argument of Γ, the whole number that its atom has added
        self.small: set[Symbol] = set()  # symbols that a series is sought in, where an atom must have no pole at 0
        self._known: dict[Expr, Element] = {}
        self._derivatives: dict[tuple[Expr, Symbol], Element] = {}
        self._logarithms: dict[str, Element] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Field, (self.region,)

    def __call__(self, value: Element | Expr | int) -> Element:
        if isinstance(value, Element):
            return value if value.field is self else value.mapped(self, self)
        if isinstance(value, int):
            return self.number(value)
        if value not in self._known:
            self._known[value] = self.atom(value) if value in self._index else self._convert(value)
        return self._known[value]

    def _convert(self, expr: Expr) -> Element:
        if expr.is_Rational:
            return self.number(expr)
        if expr.is_Add:
            return self.sum(map(self, expr.args))
        if expr.is_Mul:
            return self.product(map(self, expr.args))
        if expr.is_Pow and expr.exp.is_Integer:
            return self(expr.base) ** int(expr.exp)
        if expr.is_Pow:
            return self.power(self(expr.base), self(expr.exp))
        if expr is S.Exp1 or isinstance(expr, sympy.exp):
            return self.exp(self(expr.as_base_exp()[1]))
        if isinstance(expr, sympy.log):
            return self.log(self(expr.args[0]))
        if expr is S.ImaginaryUnit:
            return self.atom(expr, (2, -self.one))
        if expr in NOT_FINITE:
            raise ZeroDivisionError("an expression is not finite")
        if isinstance(expr, sympy.Piecewise):
            return self._piecewise(expr)
        if isinstance(expr, sympy.hyper):
            return self._hypergeometric(expr)
        if type(expr) in RELATIONS:
            return RELATIONS[type(expr)](self, *map(self, expr.args))
        if isinstance(expr, sympy.Function) and all(isinstance(argument, Expr) for argument in expr.args):
            return self.call(expr.func, *map(self, expr.args))
        return self.atom(expr)

    def _hypergeometric(self, call: sympy.hyper) -> Element:
        if call.has(*NOT_FINITE) or series_has_pole(*call.args):
            raise ZeroDivisionError("a hypergeometric function at a pole")
        if S.Zero in (*call.ap, call.argument):
            return self.one
        ends = any(a.is_integer and (a - S.Half).sign == -1 for a in map(self, call.ap))
        return self(hyper(*call.args)) if ends and not isinstance(call, hyper) else self.atom(call)

    def _piecewise(self, expr: sympy.Piecewise) -> Element:
        decided = sympy.Piecewise(*((value, self.sign.decide(condition)) for value, condition in expr.args))
        return self.atom(decided) if isinstance(decided, sympy.Piecewise) else self(decided)

    def call(self, function: type[sympy.Function], *arguments: Element | int) -> Element:
        """A function that no relation reduces at these arguments, unless SymPy itself evaluates it."""
        given = tuple(self(argument).expr for argument in arguments)
        expr = function(*given)
        return self.atom(expr) if isinstance(expr, function) else self(expr)

    def rate(self, atom: Expr, symbol: Symbol) -> Element:
        """The derivative of an atom."""
        if (atom, symbol) not in self._derivatives:
            self._derivatives[atom, symbol] = self(derivative(atom, symbol))
        return self._derivatives[atom, symbol]

    def power(self, base: Element, exponent: Element | Rational) -> Element:
        exponent = self(exponent)
        if (whole := exponent.rational) is not None and whole.is_Integer:
            return base ** int(whole)
        if not base:
            if exponent.sign != 1:
                raise ZeroDivisionError("0 to a power that may not be positive")
            return base
        if base.sign == -1:
            shift, rest = exponent.expr.as_coeff_Add()
            if shift.is_Integer and shift:
                return base ** int(shift) * self.power(base, self(rest))
            unit = S.NegativeOne**exponent.expr
            return (self.atom(unit) if unit.is_Pow else self(unit)) * self.power(-base, exponent)
        return self.exp(exponent * self.log(base))

    def sqrt(self, element: Element) -> Element:
        return self.power(element, S.Half)

    def signum(self, element: Element) -> Element:
        """What it is multiplied by to give its modulus. That is its sign, unless a factor of even power is 0."""
        if element.sign is not None:
            return self(element.sign)
        content, factors = element.factors()
        signs = (self(prime.sign) if prime.sign else self._unknown_sign(prime) for prime, power in factors if power % 2)
        return self.product(signs) * sympy.sign(content)

    def _unknown_sign(self, prime: Element) -> Element:
        if isinstance(prime.expr, sympy.sign):
            return prime
        flip = -1 if prime.expr.could_extract_minus_sign() else 1
        square = None if self.sign.may_rest_at_zero(prime) else (2, self.one)
        return flip * self.atom(sympy.sign((flip * prime).expr, evaluate=False), square)

    def log(self, element: Element) -> Element:
        """A sum over the factors whose sign is known; the others stay together in one atom."""
        if element.key not in self._logarithms:
            self._logarithms[element.key] = self._log(element)
        return self._logarithms[element.key]

    def _log(self, element: Element) -> Element:
        if not element:
            raise ZeroDivisionError("the logarithm of 0")
        content, factors = element.factors()
        primes = [*_small_factors(abs(content.p)), *((prime, -power) for prime, power in _small_factors(content.q))]
        terms = [power * self.atom(sympy.log(prime, evaluate=False)) for prime, power in primes]
        sign, unknown = int(sympy.sign(content)), []
        for prime, power in factors:
            if prime.sign:
                terms.append(power * self._log_of_prime(prime * prime.sign))
                sign *= prime.sign ** (power % 2)
            elif power % 2:
                unknown.append((prime, power))
            else:
                terms.append(power * self.log(prime * self.signum(prime)))
        if len(unknown) == 1:
            terms.append(unknown[0][1] * self._log_of_prime(sign * unknown[0][0]))
        elif unknown:
            terms.append(self._log_of_prime(sign * self.of_factors(unknown)))
        elif sign < 0:
            terms.append(self(sympy.I * sympy.pi))
        return self.sum(terms)

    def _log_of_prime(self, prime: Element) -> Element:
        expr = prime.expr
        if expr in prime.atoms:
            base, exponent = expr.as_base_exp()
            if base is S.Exp1:
                return self(exponent)
            if exponent != 1:
                return self(exponent) * self.log(self(base))
            if isinstance(expr, sympy.LambertW) and prime.sign:
                return self.log(self(expr.args[0])) - prime
            if isinstance(expr, sympy.gamma) and prime.sign:
                return self.atom(sympy.loggamma(*expr.args, evaluate=False))
        return self.atom(sympy.log(expr, evaluate=False))

    def exp(self, element: Element) -> Element:
        """A product over the terms of the exponent, each a rational power of one atom."""
        return self.product(self._root(self._exp_of_term(term), c) for c, term in self._terms_of_exponent(element))

    def _terms_of_exponent(self, element: Element) -> list[tuple[Rational, Element]]:
        """A long fraction in plain symbols, such as a quadratic form over a determinant, stays in one piece."""
        logs = [atom for atom in element.atoms if not atom.is_Symbol]
        plain = element.collect(logs).get((), self.zero)
        is_long = len(plain) > _LONGEST_EXPONENT and any(len(prime) > 1 for prime, _ in plain.denominator)
        if not is_long or any(symbol.is_Dummy for symbol in plain.free_symbols):  # a variable's terms must part
            return element.summands()
        sign = sympy.sign(plain.terms()[0][0])
        return [(sign, sign * plain), *(element - plain).summands()]

    def _exp_of_term(self, term: Element) -> Element:
        powers = term.terms()[0][1] if len(term) == 1 else ()
        if powers and isinstance(w := powers[0][0], sympy.LambertW) and term == self.atom(w):
            return self(w.args[0]) / term
        logs = [(atom, power) for atom, power in powers if isinstance(atom, sympy.log | sympy.loggamma)]
        if len(logs) != 1 or logs[0][1] != 1:
            return self.atom(sympy.exp(term.expr, evaluate=False) if term != 1 else S.Exp1)
        logarithm = logs[0][0]
        base = logarithm.args[0] if isinstance(logarithm, sympy.log) else sympy.gamma(*logarithm.args)
        exponent = term / self.atom(logarithm)
        return self(base) if exponent == 1 else self.atom(sympy.Pow(base, exponent.expr, evaluate=False))

    def _root(self, base: Element, exponent: Rational) -> Element:
        """A rational power, through one tower of roots for each prime of its denominator: x^(5/6) = √x ∛x."""
        if exponent.q > _LARGEST_ROOT:  # a long decimal, whose tower would never be multiplied out
            inner, power = base.expr.as_base_exp() if base.expr in base.atoms else (base.expr, S.One)
            return self.atom(inner ** (power * (exponent % 1))) * base ** int(exponent // 1)
        if exponent.q > 1 and base.denominator:
            below = self.product(prime * self.signum(prime) for prime, power in base.denominator for _ in range(power))
            return self._root(base * below**exponent.q, exponent) / below**exponent.p
        result, whole = self.one, exponent
        for prime, count in _small_factors(exponent.q):
            inner, power = base.expr.as_base_exp() if base.expr in base.atoms else (base.expr, S.One)
            root, order = base, prime**count
            for level in range(1, count + 1):
                share = power / prime**level
                expr = sympy.exp(share, evaluate=False) if inner is S.Exp1 else sympy.Pow(inner, share, evaluate=False)
                root = self.atom(expr, (prime, root))
            share = exponent.p * pow(exponent.q // order, -1, order) % order
            result *= root**share
            whole -= Rational(share, order)
        return result * base ** int(whole)


def _small_factors(number: int) -> list[tuple[int, int]]:
    """The last may be composite. SymPy's `factorint` with a limit fails on some large numbers."""
    return [(int(factor), int(power)) for factor, power in fmpz(number).factor_smooth(_FACTOR_BITS)]

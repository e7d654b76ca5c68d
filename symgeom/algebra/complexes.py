"""Complex functions of real symbols, as pairs of real elements: no sign, root or pivot ever meets i."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from math import lcm
from operator import add, mul
from typing import Any

import sympy
from sympy import Basic, Dummy, Expr, I, S
from sympy.functions.elementary.hyperbolic import HyperbolicFunction
from sympy.functions.elementary.trigonometric import TrigonometricFunction

from symgeom.algebra.domains import Integers, Region
from symgeom.algebra.field import Field
from symgeom.algebra.forms import compact
from symgeom.algebra.fractions import Element
from symgeom.algebra.functions import real_where
from symgeom.algebra.relations import cosine_and_sine, has_many_turns
from symgeom.algebra.text.names import quoted
from symgeom.errors import InputError

_MOST_TURNS = 24  # a larger multiple of an angle is not multiplied out


@dataclass(frozen=True, eq=False)
class Complex:
    real: Element
    imag: Element

    @classmethod
    def of(cls, real: Element) -> "Complex":
        return cls(real, real.field.zero)

    @classmethod
    def dot(cls, field: Field, pairs: Iterable[tuple["Complex", "Complex"]]) -> "Complex":
        """A sum of products, cancelled once."""
        real, imag = [], []
        for a, b in pairs:
            real += [(a.real, b.real), (a.imag and -a.imag, b.imag)]
            imag += [(a.real, b.imag), (a.imag, b.real)]
        return cls(field.dot(real), field.dot(imag))

    def __bool__(self) -> bool:
        return bool(self.real or self.imag)

    def __add__(self, other: "Complex") -> "Complex":
        return Complex(self.real + other.real, self.imag + other.imag)

    def __mul__(self, other: Any) -> "Complex":
        if isinstance(other, Complex):
            return Complex.dot(self.real.field, [(self, other)])
        return Complex(self.real and self.real * other, self.imag and self.imag * other)

    def __pow__(self, power: int) -> "Complex":
        if not self.imag or not power:
            return Complex.of(self.real**power if power else self.real.field.one)
        if power < 0:
            return (self.conjugate() * self.squared_size() ** -1) ** -power
        half = self ** (power // 2)
        return half * half * self if power % 2 else half * half

    def conjugate(self) -> "Complex":
        return Complex(self.real, -self.imag)

    def squared_size(self) -> Element:
        return self.real**2 + self.imag**2

    @property
    def expr(self) -> Expr:
        """The form for reading."""
        return compact(self.real) + I * compact(self.imag)


def split(field: Field, expressions: Sequence[Expr]) -> list[Complex]:
    """Where θ and θ/2 both occur as angles, all is written in θ/2, so that their relation is not lost."""
    splitter = _Splitter(field)
    for expr in expressions:  # this finds the finest part of each angle
        splitter(expr)
    return list(map(splitter, expressions))


def real_margins(expr: Basic, region: Region) -> Iterator[Expr]:
    """What may not be negative if the roots, logarithms and inverse functions are to be real; the innermost first."""
    if isinstance(expr, sympy.Piecewise):  # its conditions may see to that
        return
    for part in expr.args:
        yield from real_margins(part, region)
    if expr.is_Pow:
        whole = {x: Dummy(integer=True) for x, domain in region.domains.items() if isinstance(domain, Integers)}
        yield from [] if expr.exp.xreplace(whole).is_integer else [expr.base]
    yield from real_where(expr)


class _Splitter:
    def __init__(self, field: Field) -> None:
        self._field = field
        self._divisions: dict[str, int] = {}

    def __call__(self, expr: Expr) -> Complex:
        field = self._field
        if expr.is_Add or expr.is_Mul:
            return reduce(add if expr.is_Add else mul, map(self, expr.args))
        if expr.is_Pow and expr.exp.is_Integer:
            return self(expr.base) ** int(expr.exp)
        if expr.is_number and expr.is_extended_real is False:
            return Complex(*map(field, expr.as_real_imag()))
        if isinstance(expr, TrigonometricFunction | HyperbolicFunction) and expr.free_symbols:
            return self(expr.rewrite(sympy.exp, deep=False))
        if isinstance(expr, sympy.exp):
            return self._exp(self(expr.args[0]))
        if isinstance(expr, sympy.conjugate | sympy.re | sympy.im):
            z = self(expr.args[0])
            return {sympy.re: Complex.of(z.real), sympy.im: Complex.of(z.imag)}.get(expr.func, z.conjugate())
        if expr.has(I, sympy.conjugate, sympy.re, sympy.im):
            return self._of_complex_arguments(expr)
        value = field(expr)  # the root of what is negative is imaginary
        real, imag, *_ = *value.coefficients(I), field.zero
        return Complex(real, imag)

    def _of_complex_arguments(self, expr: Expr) -> Complex:
        if all(isinstance(argument, Expr) for argument in expr.args):
            first, *others = arguments = list(map(self, expr.args))
            if not any(z.imag or z.real.expr.has(I, sympy.re, sympy.im) for z in arguments):
                return self(expr.func(*(z.real.expr for z in arguments)))
            if isinstance(expr, sympy.Abs):
                return Complex.of(self._field.sqrt(first.squared_size()))
            if expr.is_Pow and not first.imag:
                return self._exp(others[0] * self(sympy.log(first.real.expr)))
        raise InputError(f"{quoted(expr)} has a complex argument; write it with its real and imaginary parts")

    def _exp(self, exponent: Complex) -> Complex:
        field = self._field
        result = Complex.of(field.exp(exponent.real))
        if has_many_turns(exponent.imag):
            return result * Complex(*cosine_and_sine(field, exponent.imag))
        for multiple, term in exponent.imag.summands():
            division = lcm(self._divisions.get(term.key, 1), multiple.q)
            unit = abs(multiple)
            if term.free_symbols and abs(multiple * division) <= _MOST_TURNS:
                self._divisions[term.key], unit = division, S.One / division
            angle = (term * unit).expr
            result *= Complex(field(sympy.cos(angle)), field(sympy.sin(angle))) ** int(multiple / unit)
        return result

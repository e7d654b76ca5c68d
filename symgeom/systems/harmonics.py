"""A function of the frequency ω in two other guises: in z = exp(iω), and as a modulus with no imaginary unit."""

import sympy
from sympy import Abs, Dummy, Expr, I, Mul, S, Symbol, cos, exp, sin

from symgeom.algebra.calculus import derivative
from symgeom.algebra.fractions import Element
from symgeom.algebra.text.functions import absolute
from symgeom.expectation.terms import NotStandard

Z = Dummy("z")

_HIGHEST_HARMONIC = 400


def conjugate(expr: Expr) -> Expr:
    """Every symbol is real."""
    return expr.xreplace({I: -I})


def written_out(expr: Expr) -> Expr:
    """Without the conjugates and the real and imaginary parts that SymPy leaves, as it takes symbols to be complex."""
    expr = expr.replace(sympy.conjugate, conjugate)
    return expr.replace(sympy.re, lambda x: _parts(x)[0]).replace(sympy.im, lambda x: _parts(x)[1])


def in_z(expr: Expr, frequency: Symbol) -> Expr:
    """With each wave as powers of z. Raises NotStandard if the frequency occurs in another way."""

    def turn(angle: Expr) -> Expr:
        harmonic, phase = derivative(angle, frequency), angle.xreplace({frequency: S.Zero})
        if not harmonic.is_Rational or harmonic.q > 2 or abs(harmonic) > _HIGHEST_HARMONIC:
            raise NotStandard
        return Z**harmonic * (exp(I * phase) if phase.free_symbols else cos(phase) + I * sin(phase))

    def convert(part: Expr) -> Expr:
        if not part.has(frequency, I) or part is I:
            return part
        if part.is_Add or part.is_Mul:
            return part.func(*map(convert, part.args))
        if part.is_Pow and part.exp.is_even and isinstance(part.base, Abs):
            return convert(part.base.args[0] * conjugate(part.base.args[0])) ** (part.exp / 2)
        if part.is_Pow and part.exp.is_Integer and abs(part.exp) <= _HIGHEST_HARMONIC:
            return convert(part.base) ** part.exp
        if isinstance(part, exp):
            growth, angle = _parts(part.args[0])
            if not growth.has(frequency):
                return exp(growth) * turn(angle)
        if isinstance(part, cos | sin) and not part.has(I):
            forth, back = turn(part.args[0]), turn(-part.args[0])
            return (forth + back) / 2 if isinstance(part, cos) else (forth - back) / (2 * I)
        if isinstance(part, sympy.tan | sympy.cot | sympy.sec | sympy.csc):
            c, s = (convert(function(*part.args)) for function in (cos, sin))
            return {sympy.tan: s / c, sympy.cot: c / s, sympy.sec: 1 / c, sympy.csc: 1 / s}[type(part)]
        raise NotStandard

    return convert(expr)


def euler(expr: Expr) -> Expr:
    """exp(iφ) as cos φ + i sin φ, and anything else as it is."""
    real, imaginary = _parts(expr) if isinstance(expr, exp) else (expr, S.Zero)
    return real + I * imaginary


def modulus(expr: Expr) -> Expr:
    """|expr|. A factor with no imaginary unit is taken to be positive, unless it stands inside a modulus."""
    if not (expr := _with_real_moduli(expr)).has(I):
        return expr
    return Mul(*map(modulus, expr.args)) if expr.is_Mul else _size(expr)


def _with_real_moduli(expr: Expr) -> Expr:
    return expr.xreplace({call: _size(call.args[0]) for call in expr.atoms(Abs) if call.has(I)})


def _size(expr: Expr) -> Expr:
    if not (expr := _with_real_moduli(expr)).has(I):
        return absolute(expr)
    if expr.is_Mul:
        return Mul(*map(_size, expr.args))
    if expr.is_Pow and not expr.exp.has(I):
        return _size(expr.base) ** expr.exp
    if isinstance(expr, exp):
        return exp(_parts(expr.args[0])[0])
    real, imaginary = _parts(expr)
    return sympy.sqrt(real**2 + imaginary**2) if imaginary != 0 else absolute(real)


def _parts(expr: Expr) -> tuple[Expr, Expr]:
    """The real and the imaginary part. What has no imaginary unit stays as it was typed."""
    if not expr.has(I):
        return expr, S.Zero
    if expr.is_Add:
        real, imaginary = zip(*map(_parts, expr.args), strict=True)
        return sympy.Add(*real), sympy.Add(*imaginary)
    if expr.is_Mul:
        (a, b), (c, d) = map(_parts, expr.as_two_terms())
        return a * c - b * d, a * d + b * c
    if expr.is_Pow and not expr.exp.has(I) and (base := _parts(expr.base))[1] == 0:
        return base[0] ** expr.exp, S.Zero
    names = {part: Dummy(real=True) for part in expr.free_symbols}
    back = {name: part for part, name in names.items()}
    real, imaginary = expr.xreplace(names).as_real_imag()
    return real.xreplace(back), imaginary.xreplace(back)


def reflected(element: Element) -> Element:
    """At 1/z, which on the circle is the conjugate if the coefficients are real."""
    return element.subs({Z: 1 / Z})


def mirrored(polynomial: Element) -> Element:
    """With its coefficients in reverse order, which leaves its modulus on the circle as it is."""
    return reflected(polynomial) * polynomial.field(Z) ** polynomial.degree_in(Z)


def monic(polynomial: Element) -> Element:
    """Scaled so that it is 1 at z = 0."""
    return polynomial / polynomial.coefficients(Z)[0]


def deflated(polynomial: Element) -> tuple[list[Element], int]:
    """Its coefficients as a polynomial in z^m, and the largest such m."""
    coefficients = polynomial.coefficients(Z)
    period = int(sympy.gcd_list([power for power, c in enumerate(coefficients) if c]))
    return coefficients[::period], period

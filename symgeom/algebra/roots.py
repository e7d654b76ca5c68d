"""Candidates for the root of one element in one unknown. Which of them is meant is for the caller to decide."""

from collections.abc import Iterator
from itertools import product
from math import gcd

import sympy
from sympy import Dummy, Expr, Rational, S, Symbol, pi

from symgeom.algebra.fractions import Element
from symgeom.algebra.inversion import preimages

RADIUS = Dummy("radius")  # a stand-in that the field's region must make positive
_LEVEL = Dummy("level")
_LARGEST = 80  # terms of an equation that is not linear
_REWRITES = 3


def roots(equation: Element, x: Symbol, rewrites: int = _REWRITES) -> Iterator[Element]:
    """The simplest first. A candidate may be complex, spurious, or right on a part of the region only."""
    try:
        for prime, power in equation.factors()[1] if equation else ():
            atoms = prime.atoms_with(x) if power > 0 else []
            if len(atoms) == 1:
                for value in _of_polynomial(prime.coefficients(atoms[0])):
                    yield from _peeled(atoms[0], x, value, rewrites)
            elif atoms and rewrites and len(prime) <= _LARGEST:
                yield from _lambert(prime, x)
                yield from _angles(prime, x, rewrites)
                for simpler in _rewritten(prime, x):
                    yield from roots(simpler, x, rewrites - 1)
                yield from _by_substitution(prime, x, rewrites - 1)
    except ZeroDivisionError:  # a candidate that is singular everywhere
        return


def _of_polynomial(coefficients: list[Element]) -> Iterator[Element]:
    field, degree = coefficients[0].field, len(coefficients) - 1
    if degree == 1:
        yield -coefficients[0] / coefficients[1]
    elif sum(map(len, coefficients)) > _LARGEST:
        return
    elif (step := gcd(*(k for k, c in enumerate(coefficients) if c))) > 1:
        for value in _of_polynomial(coefficients[::step]):
            yield from _real_roots(value, step)
    elif degree == 2:
        c, b, a = coefficients
        for root in _real_roots(b**2 - 4 * a * c, 2):
            # Divide by what cannot vanish: the usual formula is 0/0 where a is 0.
            yield 2 * c / (root - b) if a.sign is None and c.sign else (root - b) / (2 * a)
    elif shift := coefficients[-2] / (degree * coefficients[-1]):
        yield from (root - shift for root in _of_polynomial(field.shifted(coefficients, -shift)))


def _real_roots(value: Element, degree: int) -> Iterator[Element]:
    """A factor that is a whole power leaves the root with its sign, or without."""
    field = value.field
    whole = field.product(prime ** int(power / degree) for prime, power in value.factors()[1])
    rest = value / whole**degree
    if degree % 2:
        sign = field.signum(rest)
        if rest.sign is None:
            yield whole * field.power(rest, Rational(1, degree))
        yield whole * sign * field.power(rest * sign, Rational(1, degree))
    elif rest.sign != -1:
        root = whole * field.power(rest, Rational(1, degree))
        yield from (root, -root)
        if whole.sign is None:
            yield from (root * field.signum(whole), -root * field.signum(whole))


def _peeled(atom: Expr, x: Symbol, value: Element, rewrites: int) -> Iterator[Element]:
    """The roots of atom = value."""
    field = value.field
    moving = [argument for argument in atom.args if argument.has_free(x)]
    if atom == x:
        yield value
    elif len(moving) == 1 and isinstance(moving[0], Expr):
        stand_in = Dummy()
        outer = atom.func(*(stand_in if argument is moving[0] else argument for argument in atom.args))
        for inner in preimages(outer, stand_in, value.expr):
            yield from roots(field(moving[0]) - field(inner), x, rewrites)


def _lambert(prime: Element, x: Symbol) -> Iterator[Element]:
    """(a + bx) exp(nx) = c has the roots W(cn exp(na/b)/b)/n - a/b."""
    field = prime.field
    parts = prime.collect([atom for atom in prime.atoms_with(x) if atom != x])
    if len(parts) != 2:
        return
    (low, constant), (high, line) = sorted(parts.items(), key=lambda part: part[1].degree_in(x))
    growth = field.monomial(high) / field.monomial(low)
    n = growth.diff(x) / growth
    if constant.atoms_with(x) or line.degree_in(x) != 1 or not n or n.atoms_with(x):
        return
    a, b = line.coefficients(x)
    argument = -constant / growth.subs({x: S.Zero}) * n / b * field.exp(n * a / b)
    for branch in ((), (-1,)):
        yield field.call(sympy.LambertW, argument, *branch) / n - a / b


def _angles(prime: Element, x: Symbol, rewrites: int) -> Iterator[Element]:
    """a sin t + b cos t + c = 0, on each of the usual ranges of an angle."""
    field, atoms = prime.field, prime.atoms_with(x)
    if not isinstance(atoms[0], sympy.sin) or atoms[1:] != [sympy.cos(*atoms[0].args)]:
        return
    parts = prime.collect(atoms)
    a, b, c = (parts.pop(powers, field.zero) for powers in (((atoms[0], 1),), ((atoms[1], 1),), ()))
    if parts:
        return
    for r in _real_roots(a**2 + b**2 - c**2, 2) if c else (field.one, -field.one):
        sine, cosine = b * r - a * c, -a * r - b * c
        forms = (
            field.call(sympy.atan, sine / cosine),
            field.call(sympy.atan2, sine, cosine),
            field.call(sympy.atan2, -sine, -cosine) + pi,
        )
        for turns, angle in product((0, -1), forms):
            yield from roots(field(atoms[0].args[0]) - angle - 2 * pi * turns, x, rewrites - 1)


def _rewritten(prime: Element, x: Symbol) -> Iterator[Element]:
    """Consequences of the equation: its exponential, its logarithm, and its product with a conjugate."""
    field, atoms = prime.field, prime.atoms_with(x)
    parts = prime.collect(atoms)
    if all(isinstance(atom, sympy.log) for atom in atoms):
        if set(parts) <= {(), *(((atom, 1),) for atom in atoms)}:
            yield field.exp(prime / parts[((atoms[0], 1),)]) - 1
    elif len(parts) == 2:
        first, second = (field.monomial(powers) * part for powers, part in parts.items())
        if any(atom.is_Pow or isinstance(atom, sympy.exp) for atom in atoms):
            yield field.log(-first / second)
    if squared := [atom for atom in atoms if field.is_square_root(atom)]:
        yield prime * prime.conjugate(squared[-1])


def _by_substitution(prime: Element, x: Symbol, rewrites: int) -> Iterator[Element]:
    """With one of its atoms as the unknown, or with the size of x where another symbol gives its sign."""
    field = prime.field
    if x in (RADIUS, _LEVEL):
        return
    for atom in reversed(prime.atoms_with(x)):
        new = RADIUS if field(atom).sign == 1 else _LEVEL
        for old in _peeled(atom, x, field(new), 0) if atom != x else ():
            images = {other: field(other).subs({x: old.expr}) for other in prime.atoms} | {atom: field(new)}
            for root in roots(prime.mapped(field, images.__getitem__), new, rewrites):
                yield old.subs({new: root.expr})
    if any(atom.has(sympy.Abs, sympy.sign) for atom in prime.atoms_with(x)):
        for symbol, flip in product(sorted(prime.free_symbols - {x}, key=str), (1, -1)):
            if field(symbol).sign is None:
                sign = flip * field.signum(field(symbol))
                yield from (sign * root for root in roots(prime.subs({x: sign.expr * RADIUS}), RADIUS, rewrites))

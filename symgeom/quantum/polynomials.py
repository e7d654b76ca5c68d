"""Polynomials in one operator, as lists of real coefficients from the constant up."""

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import accumulate, product

from sympy import Dummy

from symgeom.algebra.fractions import Element
from symgeom.algebra.identity import seems_zero
from symgeom.algebra.linear import row_reduce
from symgeom.quantum.operators import Operator

Polynomial = list[Element]

_UNKNOWN = Dummy("t")


def characteristic(operator: Operator, unit: Operator) -> Polynomial:
    """On the axes of the projector `unit`, by Faddeev and LeVerrier. The eigenvalues must be real."""
    coefficients, remainder = [operator.field.one], unit
    for k in range(1, len(unit.entries) + 1):
        coefficient = -operator.inner(remainder) / k
        coefficients.append(operator.field.zero if seems_zero(coefficient) else coefficient)
        if k < len(unit.entries):
            remainder = operator @ remainder + unit * coefficients[-1]
    return coefficients[::-1]


def factors(polynomial: Polynomial) -> list[tuple[Polynomial, int]]:
    """The monic irreducible ones, with their powers."""
    field = polynomial[0].field
    whole = field.polynomial(polynomial, field(_UNKNOWN))
    found = [(prime.coefficients(_UNKNOWN), power) for prime, power in whole.factors()[1] if _UNKNOWN in prime.atoms]
    return [([c / factor[-1] for c in factor], power) for factor, power in found]


def multiplied(one: Element, polynomials: Iterable[Polynomial]) -> Polynomial:
    result = [one]
    for other in polynomials:
        pairs = list(product(enumerate(result), enumerate(other)))
        degrees = range(len(result) + len(other) - 1)
        result = [one.field.dot((a, b) for (i, a), (j, b) in pairs if i + j == k) for k in degrees]
    return result


def reciprocal(polynomial: Polynomial, modulus: Polynomial) -> Polynomial | None:
    """Modulo a monic polynomial; None if the two have a root in common."""
    field, degree = modulus[0].field, len(modulus) - 1

    def shifted(residue: Polynomial, constant: Element) -> Polynomial:
        """t residue + constant."""
        return [low - residue[-1] * m for low, m in zip([constant, *residue[:-1]], modulus, strict=False)]

    column = [field.zero] * degree
    for coefficient in reversed(polynomial):
        column = shifted(column, coefficient)
    columns = [column]
    while len(columns) < degree:
        columns.append(shifted(columns[-1], field.zero))
    echelon = row_reduce([[*row, field(int(i == 0))] for i, row in enumerate(zip(*columns, strict=True))], degree)
    return [row[-1] for row in echelon.rows] if len(echelon.pivots) == degree else None


def deflated(polynomial: Polynomial, root: Element) -> tuple[Polynomial, Element]:
    """The quotient by t - root, and its value there."""
    quotient = list(accumulate(reversed(polynomial[1:]), lambda high, low: high * root + low))
    return quotient[::-1], reduce(lambda high, low: high * root + low, quotient)


def horner(polynomial: Sequence[Element], operator: Operator, unit: Operator) -> list[Operator]:
    """The partial sums of Horner's rule, of which the last is the value; `unit` commutes with the operator."""
    sums = [unit * polynomial[-1]]
    for coefficient in reversed(polynomial[:-1]):
        sums.append(operator @ sums[-1] + unit * coefficient)
    return sums


def evaluated(polynomial: Polynomial, operator: Operator, unit: Operator) -> Operator:
    return horner(polynomial, operator, unit)[-1]

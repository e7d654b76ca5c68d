"""Where a Hessian is definite and where it degenerates, as its pivots show."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import cast

import numpy as np
import sympy
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from symgeom.algebra.domains import Region
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.implicit import GradientEquations
from symgeom.algebra.linear import Rows, is_semidefinite, symmetric_pivots
from symgeom.algebra.precise import evaluator, real_part
from symgeom.algebra.sampling import holds, sample
from symgeom.algebra.tensors import Tensor, symmetric
from symgeom.algebra.zeros import Zeros, quick_sign

_LARGEST = 150  # terms of a pivot


def pivots(hessian: Rows) -> list[Element] | None:
    """The diagonal of its LDLᵀ factorisation, unless that grows large or meets a zero."""
    found = list(takewhile(bool, symmetric_pivots(hessian, _LARGEST)))
    return cast(list[Element], found) if len(found) == len(hessian) else None


def is_positive(diagonal: list[Element] | None) -> bool:
    """Whether these pivots prove the Hessian positive definite almost everywhere."""
    return diagonal is not None and is_semidefinite(diagonal, quick_sign)


def is_convex(term: Element, coordinates: Sequence[Symbol]) -> bool:
    """Whether its Hessian is proved semidefinite almost everywhere."""
    own = [x for x in coordinates if term.atoms_with(x)]
    hessian = Tensor.of(term.field, term).gradient(own).gradient(own).having(symmetric(0, 1))
    return is_semidefinite(symmetric_pivots(hessian.rows(), _LARGEST), quick_sign)


def nondegenerate(diagonal: list[Element], coordinates: Sequence[Symbol]) -> Boolean:
    """That no factor of the determinant vanishes, for those of which a zero is found."""
    field = diagonal[0].field
    has_integrals = any(atom.has(sympy.Integral) for pivot in diagonal for atom in pivot.atoms)
    digits = 15 if has_integrals else 30  # floats are quick
    points = [evaluator(point, digits) for point in sample(field.region, 8, spread=2)]
    origin, zeros = dict.fromkeys(coordinates, S.Zero), Zeros(field)
    has_origin = all(holds(c, origin) for c in field.region.conditions() if c.has_free(*coordinates))

    def has_zero(prime: Element) -> bool:
        if not prime.atoms_with(*coordinates) or isinstance(prime.expr, sympy.sign):
            return False
        signs = {math.copysign(1, value) for values in points if abs(value := real_part(values(prime.expr))) > 0}
        return len(signs) > 1 or (has_origin and prime.expr.subs(origin) == 0) or any(zeros.of([prime], coordinates))

    factors = [(prime, power) for prime, power in _powers_in(diagonal).items() if power and has_zero(prime)]
    if any(power < 0 for _, power in factors):  # 0/0, as in the potential of a truncated exponential law
        return sympy.true
    return sympy.And(*(sympy.Ne(prime.expr, 0) for prime, _ in factors))


def _powers_in(elements: list[Element]) -> Counter[Element]:
    """Of each prime in their product, which multiplied out may have 2^n terms."""
    field, powers = elements[0].field, Counter[Element]()

    def include(element: Element, times: int = 1) -> None:
        for prime, power in element.factors()[1]:
            powers[prime] += power * times

    for element in elements:
        include(element)
    # Only sums with roots can cancel unseen, as conjugates do; and a whole power of a root is no root.
    tangled = [prime for prime in powers if len(prime) > 1 and not field.relations.keys().isdisjoint(prime.atoms)]
    for group in {frozenset(prime.atoms) for prime in tangled}:
        include(field.of_factors([(prime, powers.pop(prime)) for prime in tangled if set(prime.atoms) == group]))
    for atom, (degree, value) in reversed(list(field.relations.items())):
        whole, powers[field.atom(atom)] = divmod(powers[field.atom(atom)], degree)
        include(value, whole)
    return powers


def in_dual_coordinates(conditions: Boolean, values: Mapping[Symbol, Expr], field: Field) -> Boolean:
    """Of conditions from `nondegenerate`; `values` has each θ."""
    sides = (field(part.lhs.xreplace(values)) for part in conditions.atoms(sympy.Ne))
    bases = (prime.expr.as_base_exp()[0] for side in sides for prime, power in side.factors()[1] if power > 0)
    zeros = (base.args[0] if isinstance(base, sympy.Abs | sympy.sign) else base for base in bases)
    return sympy.And(*(sympy.Ne(zero, 0) for zero in zeros))


def seems_singular(psi: Expr, coordinates: Sequence[Symbol], region: Region) -> bool:
    """Whether its Hessian is so at a generic point, which is far cheaper to see than the determinant."""
    size, entries = len(coordinates), GradientEquations.of(psi, coordinates, (), region).jet
    for point in sample(region, 1):
        matrix = np.reshape([*map(real_part, map(evaluator(point, 30), entries[1 + size :]))], (size, size))
        return bool(np.isfinite(matrix).all() and np.linalg.matrix_rank(matrix) < len(matrix))
    return False

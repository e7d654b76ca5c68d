"""Stable matrices and stabilising feedback in continuous time (Amari and Nagaoka, section 5.4)."""

from typing import Any, NamedTuple

import sympy
from sympy import S, Symbol

from symgeom.algebra.conditions import all_of, positive
from symgeom.algebra.field import Field
from symgeom.algebra.linear import rank, row_reduce
from symgeom.algebra.matrices import inverse, leading_minors, times, transposed
from symgeom.algebra.quantity import Notation, Symmetry
from symgeom.algebra.scope import Scope, Symbols
from symgeom.algebra.tensors import Tensor
from symgeom.errors import InputError
from symgeom.formula import Derived, Formula
from symgeom.geometry.coordinates import carried
from symgeom.geometry.entries import read_array
from symgeom.progress import tracked
from symgeom.systems import matrices
from symgeom.systems.cone import POSITIVE_PART, SKEW_PART, OverTheCone, general, matrix_formula, where_definite
from symgeom.systems.reading import counted

MATRIX = Notation("matrix", "Stable matrix", "A", "__")
DAMPING = Notation("damping", "Part with negative eigenvalues", r"(A_R)", "__")
ROTATION = Notation("rotation", "Part with imaginary eigenvalues", r"(A_I)", "__")
FEEDBACK = Notation("feedback", "Stabilising feedback", "F", "__")
CLOSED_LOOP = Notation("closed_loop", "Closed loop", "(A + BF)", "__")
OFFSET = Notation("skew_offset", "Offset of the skew-symmetric part", "(S_0)", "__", (Symmetry(0, 1, -1),))


class Decomposition(NamedTuple):
    """The conditions of each say where the matrix is stable."""

    P: Formula
    S: Formula


@tracked
def lyapunov_decomposition(A: Any, Q: Any = None, constants: Symbols | None = None, where: Any = ()) -> Decomposition:
    """The P and S of A = (S - Q/2) P⁻¹ (5.60), where AP + PAᵗ + Q = 0 (5.61). Q is by default the identity.

    >>> lyapunov_decomposition([[0, 1], [-2, -3]]).P.expr
    Matrix([
    [   1, -1/2],
    [-1/2,  1/2]])
    """
    scope = Scope({"constants": constants}, where, given=[A, Q])
    a, q = _read_with_weight(scope, A, Q)
    p = _lyapunov(a, q, "A")
    return _decomposition(p, times(a, p) + q * S.Half, scope.symbols["constants"])


class StableMatrices(OverTheCone):
    """The matrices of a size whose eigenvalues have negative real parts, in the upper triangles of P and then of S."""

    def __init__(self, size: int, Q: Any = None, constants: Symbols | None = None, where: Any = ()) -> None:
        scope, size = Scope({"constants": constants}, where, given=[Q]), counted(size, "the size", matrices.LARGEST, 1)
        q = _read_weight(scope, Q, size)
        (own, p), (skew, s) = general("P", size, 1, q.field), general("S", size, -1, q.field)
        self._arrange(own + skew, p, s, f"Stable({size})")
        self._q = q.map(self._field, self._field)

    def skew_part(self) -> Formula:
        """S."""
        return self._matrix(SKEW_PART, self._s)

    def matrix(self) -> Formula:
        """A = (S - Q/2) P⁻¹ (5.60)."""
        return self._matrix(MATRIX, times(self._s - self._q * S.Half, inverse(self._p)))

    def damping(self) -> Formula:
        """A_R = -Q P⁻¹/2, whose eigenvalues are negative."""
        return self._matrix(DAMPING, times(self._q * -S.Half, inverse(self._p)))

    def rotation(self) -> Formula:
        """A_I = S P⁻¹, whose eigenvalues are imaginary."""
        return self._matrix(ROTATION, times(self._s, inverse(self._p)))


class StabilisingFeedbacks(OverTheCone):
    """Every F for which A + BF is stable, as PD(A, B) × Skew(B) (Theorem 5.5).

    The coordinates are the entries of P and S that (5.78) and (5.79) leave free.
    """

    def __init__(self, A: Any, B: Any, Q: Any = None, constants: Symbols | None = None, where: Any = ()) -> None:
        scope = Scope({"constants": constants}, where, given=[A, B, Q])
        a, q = _read_with_weight(scope, A, Q)
        field, size = a.field, a.shape[0]
        b = matrices.read_side(scope, field, B, "B", size)
        _check_controllable(a, b)
        pseudo_inverse = times(inverse(times(transposed(b), b)), transposed(b))
        unreached = Tensor.identity(field, size) - times(b, pseudo_inverse)
        (own, p), (skew, s) = general("P", size, 1, field), general("S", size, -1, field)
        own, p = _solved(times(unreached, _residual(a, p, q), unreached), own, p)
        skew, s = _solved(times(unreached, s), skew, s)
        self._arrange(own + skew, p, s, "Stabilising feedbacks")
        self._system = a, b, q
        self._pseudo_inverse = pseudo_inverse.map(self._field, self._field)

    def _parts_of_loop(self) -> tuple[Tensor, Tensor, Tensor]:
        """A, B, and the G of F = (G - B⁺S) P⁻¹."""
        a, b, q = (matrix.map(self._field, self._field) for matrix in self._system)
        half = Tensor.identity(self._field, a.shape[0]) - times(b, self._pseudo_inverse) * S.Half
        return a, b, times(self._pseudo_inverse, _residual(a, self._p, q), half) * -1

    def _feedback(self) -> Tensor:
        return times(self._parts_of_loop()[2] - times(self._pseudo_inverse, self._s), inverse(self._p))

    def skew_part(self) -> Formula:
        """S, which lies in Skew(B)."""
        return self._matrix(SKEW_PART, self._s)

    def feedback(self) -> Formula:
        """F (5.80)."""
        return self._matrix(FEEDBACK, self._feedback())

    def closed_loop(self) -> Formula:
        """A + BF, which is (S₀ - S - Q/2) P⁻¹ (5.81)."""
        a, b, _ = self._parts_of_loop()
        return self._matrix(CLOSED_LOOP, a + times(b, self._feedback()))

    def skew_offset(self) -> Formula:
        """S₀(P) (5.82)."""
        return self._matrix(OFFSET, self._offset())

    def _offset(self) -> Tensor:
        a, b, g = self._parts_of_loop()
        return times(a, self._p) + times(b, g) + self._system[2].map(self._field, self._field) * S.Half

    def decomposition(self, F: Any) -> Decomposition:
        """The P and S that give this stabilising feedback. Its entries may bring symbols of their own."""
        a, b, q = self._system
        f = read_array(Scope.of(a.field.region), a.field, F, "feedback F", b.shape[::-1], free=True)
        loop = a + times(b, f)
        p = _lyapunov(loop, q, "A + BF")
        entries = dict(zip(general("P", p.shape[0], 1, a.field)[0], map(p.__getitem__, p.indices()), strict=True))
        offset = carried(self._offset(), {symbol: value.expr for symbol, value in entries.items()}, a.field)
        return _decomposition(p, offset - times(loop, p) - q * S.Half, self.constants)


def _read_weight(scope: Scope, given: Any, size: int) -> Tensor:
    """Q. Its field has the region in which it is positive definite."""
    field = Field(scope.region)
    if given is None:
        return Tensor.identity(field, size)
    q = matrices.read_square(scope, field, given, "Q", size)
    field = Field(scope.region.assuming(where_definite(q, "Q")))
    return q.map(field, field)


def _read_with_weight(scope: Scope, given: Any, weight: Any) -> tuple[Tensor, Tensor]:
    a = matrices.read_square(scope, Field(scope.region), given, "A")
    q = _read_weight(scope, weight, a.shape[0])
    return a.map(q.field, q.field), q


def _residual(a: Tensor, p: Tensor, q: Tensor) -> Tensor:
    return times(a, p) + times(p, transposed(a)) + q


def _solved(equations: Tensor, unknowns: list[Symbol], matrix: Tensor) -> tuple[list[Symbol], Tensor]:
    """The unknowns that these linear equations leave free, and the matrix in those alone."""
    field, origin = matrix.field, dict.fromkeys(unknowns, S.Zero)
    echelon = row_reduce([[*map(e.diff, unknowns), e.subs(origin)] for e in equations.entries()], len(unknowns))
    free = {n: x for n, x in enumerate(unknowns) if n not in echelon.pivots}
    values = {
        unknowns[pivot]: (-row[-1] - field.sum(row[n] * x for n, x in free.items())).expr
        for pivot, row in zip(echelon.pivots, echelon.rows, strict=False)
    }
    return [*free.values()], matrix.map(lambda entry: entry.subs(values))


def _lyapunov(a: Tensor, q: Tensor, name: str) -> Tensor:
    unknowns, p = general("P", a.shape[0], 1, a.field)
    if any(entry.atoms_with(*unknowns) for entry in a.entries()):
        raise InputError(f"the entries of {name} may not have the names of those of P")
    free, p = _solved(_residual(a, p, q), unknowns, p)
    if free or any(minor.sign in (0, -1) for minor in leading_minors(p)):
        raise InputError(f"{name} is not stable: the real part of one of its eigenvalues is not negative")
    return p


def _decomposition(p: Tensor, s: Tensor, constants: tuple[Symbol, ...]) -> Decomposition:
    conditions = all_of(p.field, map(positive, leading_minors(p)))
    if conditions is sympy.false:
        raise InputError("the matrix is stable for no value of its symbols")
    parts = ((POSITIVE_PART, p), (SKEW_PART, s))
    return Decomposition(*(matrix_formula(kind, Derived(part, conditions), constants) for kind, part in parts))


def _check_controllable(a: Tensor, b: Tensor) -> None:
    size, inputs = b.shape
    if rank(b.rows()) < inputs:
        raise InputError("the columns of B are not independent: leave out an input")
    reached = []
    for _ in range(size):
        reached += transposed(b).rows()
        b = times(a, b)
    if (count := rank(reached)) < size:
        raise InputError(f"(A, B) is not controllable: the inputs reach {count} of the {size} dimensions of the state")

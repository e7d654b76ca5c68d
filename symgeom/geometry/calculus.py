"""Tensor calculus on a manifold, for the caller's own functions and tensors."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from sympy import Expr, S

from symgeom.algebra.conditions import all_of
from symgeom.algebra.quantity import Notation
from symgeom.algebra.scope import Scope
from symgeom.algebra.tensors import Tensor, contract
from symgeom.errors import InputError
from symgeom.formula import Formula
from symgeom.geometry import notation, tensors
from symgeom.geometry.core import Core
from symgeom.geometry.entries import is_scalar, open_conditions, read_array, refuse_strangers, table


def refuse_a_connection(given: Any) -> None:
    if isinstance(given, Formula) and given.quantity.notation.symbol == notation.CONNECTION.symbol:
        raise InputError("a connection is not a tensor; for its symbols in other coordinates, see in_coordinates")


class Calculus(Core):
    """A tensor is a `Formula`, or entries with `indices`: a mark for each axis, "^" if upper and "_" if lower."""

    def _tensor(self, given: Any, indices: str | None) -> tuple[Tensor, str]:
        if indices is None:
            indices = given.quantity.notation.indices.replace(",", "") if isinstance(given, Formula) else ""
            if len(indices) != table(given).ndim:
                raise InputError('say which indices are upper and which lower, as in indices="^_"')
        if not isinstance(indices, str) or indices.strip("^_") or len(indices) > len(tensors.LETTERS):
            raise InputError(f'indices must be up to {len(tensors.LETTERS)} marks, each "^" or "_", not {indices!r}')
        shape, name = (self.dimension,) * len(indices), "tensor" if indices else "function"
        return read_array(Scope.of(self.region), self._field, given, name, shape, free=True), indices

    def _result(self, kind: Notation, given: Any, derive: Callable[[Expr], Tensor], alpha: Any = None) -> Formula:
        """It holds where both the geometry and the given formulas do."""
        alpha = None if alpha is None else self._read_alpha(alpha)
        found = self._depending(derive(alpha or S.Zero), alpha or S.Zero)
        for part in given if isinstance(given, list) else [given]:
            if isinstance(part, Formula):
                both = all_of(self._field, [found.conditions, open_conditions(part, self.coordinates)])
                found = replace(found, conditions=both, derivation=found.derivation + part.derivation)
        return self._formula(kind, found, alpha)

    def _nabla(self, tensor: Tensor, indices: str, alpha: Expr) -> Tensor:
        return tensors.covariant_derivative(tensor, indices, self._christoffel(alpha), self.coordinates)

    def covariant_derivative(self, tensor: Any, alpha: Any = 0, *, indices: str | None = None) -> Formula:
        """∇_i of the tensor, with i as the first axis."""
        refuse_a_connection(tensor)
        entries, marks = self._tensor(tensor, indices)
        symbol = rf"(\nabla {_symbol(tensor)})"
        kind = Notation("covariant_derivative", "Covariant derivative", symbol, "_" + marks)
        return self._result(kind, tensor, lambda a: self._nabla(entries, marks, a), alpha)

    def raise_index(self, tensor: Any, axis: int = 0, *, indices: str | None = None) -> Formula:
        """The index keeps its place."""
        return self._with_index(tensor, axis, indices, "^", self._inverse())

    def lower_index(self, tensor: Any, axis: int = 0, *, indices: str | None = None) -> Formula:
        """The index keeps its place."""
        return self._with_index(tensor, axis, indices, "_", self._metric().tensor)

    def _with_index(self, tensor: Any, axis: int, indices: str | None, mark: str, matrix: Tensor) -> Formula:
        entries, marks = self._tensor(tensor, indices)
        axis = _axis(axis, marks)
        if marks[axis] == mark:
            raise InputError(f"index {axis} is already {'upper' if mark == '^' else 'lower'}")
        kind = Notation("tensor", "Tensor", _symbol(tensor), marks[:axis] + mark + marks[axis + 1 :])
        return self._result(kind, tensor, lambda _: tensors.along(entries, axis, matrix))

    def contract(self, tensor: Any, first: int = 0, second: int = 1, *, indices: str | None = None) -> Formula:
        """The trace over two axes, through the metric if both are upper or both lower."""
        entries, marks = self._tensor(tensor, indices)
        first, second = _axis(first, marks), _axis(second, marks)
        if first == second:
            raise InputError("a contraction needs two different axes")
        if marks[first] == marks[second]:
            entries = tensors.along(entries, first, self._inverse() if marks[first] == "_" else self._metric().tensor)
        letters = "".join("z" if axis in (first, second) else tensors.LETTERS[axis] for axis in range(len(marks)))
        left = "".join(mark for mark, letter in zip(marks, letters, strict=True) if letter != "z")
        kind = Notation("contraction", "Contraction", rf"(\operatorname{{tr}} {_symbol(tensor)})", left)
        return self._result(kind, tensor, lambda _: contract(f"{letters}->{letters.replace('z', '')}", entries))

    def _differential(self, f: Any) -> Tensor:
        function = self._tensor(f, "")[0]
        refuse_strangers(function[()].free_symbols, self.region.domains)
        return function.gradient(self.coordinates)

    def _raised_differential(self, f: Any) -> Tensor:
        return tensors.along(self._differential(f), 0, self._inverse())

    def gradient(self, f: Any) -> Formula:
        """g^ij ∂_j f, the natural gradient."""
        return self._result(notation.GRADIENT, f, lambda _: self._raised_differential(f))

    def hessian(self, f: Any, alpha: Any = 0) -> Formula:
        """∂_i ∂_j f - Γ^k_{ij} ∂_k f at [i, j]."""
        return self._result(notation.HESSIAN, f, lambda a: self._nabla(self._differential(f), "_", a), alpha)

    def vector_divergence(self, vector: Any, alpha: Any = 0) -> Formula:
        """∇_i X^i."""
        entries = self._vector(vector, "a divergence")
        return self._result(notation.VECTOR_DIVERGENCE, vector, lambda a: self._spread(entries, a), alpha)

    def _vector(self, given: Any, user: str) -> Tensor:
        entries, marks = self._tensor(given, None if isinstance(given, Formula) else "^")
        if marks != "^":
            raise InputError(f"{user} needs a vector field, with one upper index")
        return entries

    def lie_bracket(self, first: Any, second: Any) -> Formula:
        """[X, Y]^k = X^i ∂_i Y^k - Y^i ∂_i X^k."""
        x, y = (self._vector(given, "a bracket") for given in (first, second))
        bracket = tensors.rate(y, self.coordinates, x) - tensors.rate(x, self.coordinates, y)
        return self._result(notation.LIE_BRACKET, [first, second], lambda _: bracket)

    def laplacian(self, f: Any, alpha: Any = 0) -> Formula:
        """The α-divergence of the gradient, which is the trace of the Hessian at -α."""
        gradient = self._raised_differential(f)
        return self._result(notation.LAPLACIAN, f, lambda a: self._spread(gradient, a), alpha)

    def _spread(self, vector: Tensor, alpha: Expr) -> Tensor:
        return contract("ii->", self._nabla(vector, "^", alpha))

    def sectional_curvature(self, alpha: Any = 0, *, plane: Sequence[Any] | None = None) -> Formula:
        """Of the plane of two vectors or two coordinates; a surface needs none.

        It uses the mean of the curvatures at α and -α, as only that is independent of the basis of the plane.
        """
        plane = self.coordinates if plane is None else plane
        if isinstance(plane, str) or len(plane) != 2:
            raise InputError("a sectional curvature needs a plane: two vectors, or two coordinates")
        g, (u, v) = self._metric().tensor, map(self._direction, plane)
        u_flat, v_flat = (tensors.along(w, 0, g) for w in (u, v))
        bivector, form = (tensors.alternated(contract("i,j->ij", *pair)) for pair in ((u, v), (u_flat, v_flat)))
        if not (area := contract("ij,ij->", bivector, form)[()]):
            raise InputError("the two directions are parallel, so they span no plane")
        mixed = contract("l,k->lk", u_flat, v) - contract("l,k->lk", v_flat, u)

        def curvature(alpha: Expr) -> Tensor:
            turn = contract("ij,lkij->lk", contract("i,j->ij", u, v), self._riemann(alpha))
            return contract("lk,lk->", mixed, turn) * (1 / area)

        return self._for_alpha(notation.SECTIONAL_CURVATURE, curvature, alpha)

    def _direction(self, given: Any) -> Tensor:
        if is_scalar(given):
            if (symbol := Scope.of(self.region).expression(given)) not in self.coordinates:
                raise InputError(f"{symbol} is neither a coordinate nor a vector")
            given = [int(symbol == other) for other in self.coordinates]
        return self._vector(given, "a plane")


def _symbol(tensor: Any) -> str:
    return tensor.quantity.notation.symbol if isinstance(tensor, Formula) else "A"


def _axis(axis: int, marks: str) -> int:
    if axis not in range(-len(marks), len(marks)):
        raise InputError(f"a tensor with {len(marks)} indices has no axis {axis!r}")
    return axis % len(marks)

"""Tensors in other coordinates, and how a submanifold lies in its manifold."""

from dataclasses import replace
from typing import Any

from sympy import Expr

from symgeom.algebra.field import Field
from symgeom.algebra.quantity import Notation
from symgeom.algebra.scope import Scope, Symbols
from symgeom.algebra.tensors import Tensor
from symgeom.errors import InputError
from symgeom.formula import Derived, Formula
from symgeom.geometry import notation
from symgeom.geometry.calculus import Calculus, refuse_a_connection
from symgeom.geometry.coordinates import Embedding
from symgeom.geometry.decision import Decision, decide
from symgeom.geometry.entries import read_array


class Submanifolds(Calculus):
    def _read_embedding(self, formulas: Any, new: Symbols, constants: Symbols | None, where: Any) -> Embedding:
        return Embedding.read(self.coordinates, self.region, formulas, new, constants, where)

    def tensor_in_coordinates(
        self,
        tensor: Any,
        old_in_terms_of_new: Any,
        new_coordinates: Symbols,
        *,
        indices: str | None = None,
        constants: Symbols | None = None,
        where: Any = (),
    ) -> Formula:
        """Its components in other coordinates (1.15), (1.16). One with lower indices only goes to a submanifold too."""
        refuse_a_connection(tensor)
        entries, marks = self._tensor(tensor, indices)
        embedding = self._read_embedding(old_in_terms_of_new, new_coordinates, constants, where)
        found, kind = Derived(embedding.transformed(entries, marks)), Notation("tensor", "Tensor", "A", marks)
        if isinstance(tensor, Formula):
            found = embedding.inheriting(found.tensor, tensor)
            kind = replace(kind, symbol=tensor.quantity.notation.symbol)
        return found.formula(kind, embedding.arguments, embedding.coordinates)

    def embedding_curvature(
        self,
        old_in_terms_of_new: Any,
        new_coordinates: Symbols,
        alpha: Any = 0,
        *,
        constants: Symbols | None = None,
        where: Any = (),
    ) -> Formula:
        """Of that `submanifold`: the normal part of ∇_a ∂_b at [k, a, b], for an old coordinate k and new a, b."""
        embedding = self._read_embedding(old_in_terms_of_new, new_coordinates, constants, where)
        found, labels = self._bending(embedding, alpha := self._read_alpha(alpha)), notation.numbers(self.dimension)
        return found.formula(notation.EMBEDDING_CURVATURE, embedding.arguments, labels, alpha=alpha)

    def projected_christoffel(
        self,
        old_in_terms_of_new: Any,
        new_coordinates: Symbols,
        along: Any,
        alpha: Any = 0,
        *,
        constants: Symbols | None = None,
        where: Any = (),
    ) -> Formula:
        """Γ^c_ab on that `submanifold` by a projection that need not be orthogonal (1.58).

        `along` lists the vectors that it sends to 0: their old components, as formulas in the new coordinates.
        """
        embedding = self._read_embedding(old_in_terms_of_new, new_coordinates, constants, where)
        region, alpha = embedding.region, self._read_alpha(alpha)
        shape = self.dimension - len(embedding.coordinates), self.dimension
        vectors = read_array(Scope.of(region), Field(region), along, "list of vectors", shape)
        found = self._on(embedding, embedding.projected(self._christoffel(alpha), vectors), alpha)
        kind = notation.WITH_TORSION[notation.CHRISTOFFEL] if self._contorsion() else notation.CHRISTOFFEL
        return found.formula(kind, embedding.arguments, embedding.coordinates, alpha=alpha)

    def is_autoparallel(
        self,
        old_in_terms_of_new: Any,
        new_coordinates: Symbols,
        alpha: Any = 0,
        *,
        constants: Symbols | None = None,
        where: Any = (),
    ) -> Decision:
        """Whether the `embedding_curvature` vanishes."""
        embedding = self._read_embedding(old_in_terms_of_new, new_coordinates, constants, where)
        found = self._bending(embedding, alpha := self._read_alpha(alpha))
        return decide(f"autoparallel at α = {alpha}", [("the embedding curvature", found.tensor)], found.conditions)

    def _bending(self, embedding: Embedding, alpha: Expr) -> Derived:
        return self._on(embedding, embedding.curvature(self._metric().tensor, self._christoffel(alpha)), alpha)

    def _on(self, embedding: Embedding, tensor: Tensor, alpha: Expr) -> Derived:
        """A tensor on a submanifold that comes from the α-connection."""
        if clashes := {s.name for s in alpha.free_symbols} & {s.name for s in embedding.coordinates}:
            raise InputError(f"{min(clashes)} names both α and a new coordinate")
        return embedding.inheriting(tensor, self._depending(tensor, alpha))

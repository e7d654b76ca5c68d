"""Old coordinates as functions of new ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sympy
from sympy import Expr, Symbol

from symgeom.algebra.conditions import all_of
from symgeom.algebra.domains import Integers, Region, described
from symgeom.algebra.emptiness import is_empty
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.limits import value_at
from symgeom.algebra.linear import rank
from symgeom.algebra.matrices import block, inverse, transposed
from symgeom.algebra.scope import Scope, Symbols
from symgeom.algebra.tensors import Tensor, contract
from symgeom.algebra.unknowns import shielded, unshielded
from symgeom.errors import InputError, SingularMetricError
from symgeom.formula import Derived, Formula
from symgeom.geometry import tensors
from symgeom.geometry.entries import is_scalar


def put(element: Element, values: Mapping[Symbol, Expr], target: Field) -> Element:
    """With these values put in. Raises ZeroDivisionError at a singularity, even a removable one."""
    return element.mapped(target, lambda atom: target(unshielded(shielded(atom).xreplace(values))))


def carried(tensor: Tensor, values: Mapping[Symbol, Expr], target: Field) -> Tensor:
    """Each entry with these values put in, as a limit from within the tensor's region where that is needed."""

    def entry(element: Element) -> Element:
        try:
            return put(element, values, target)
        except ZeroDivisionError:
            limit = value_at(shielded(element.expr), values, tensor.field.region)
        try:
            return target(unshielded(limit))
        except ZeroDivisionError:
            raise InputError("the geometry is not finite at the given values of the coordinates") from None

    return tensor.map(entry, target)


@dataclass(frozen=True)
class Embedding:
    values: Mapping[Symbol, Expr]  # of each old coordinate, in order
    coordinates: tuple[Symbol, ...]
    constants: tuple[Symbol, ...]
    region: Region  # where the new coordinates land in the old region

    @classmethod
    def read(
        cls, old: Sequence[Symbol], region: Region, formulas: Any, new: Symbols, constants: Symbols | None, where: Any
    ) -> "Embedding":
        """`formulas` is a list in the order of the old coordinates, or a dict in which one left out keeps its name."""
        if isinstance(formulas, Mapping):
            names = Scope.of(region)
            given = {names.expression(name): formula for name, formula in formulas.items()}
            if strangers := [name for name in given if name not in old]:
                raise InputError(f"{strangers[0]} is not a coordinate; they are {', '.join(map(str, old))}")
            formulas = [given.get(symbol, symbol) for symbol in old]
        formulas = [formulas] if is_scalar(formulas) else [*formulas]
        if len(formulas) != len(old):
            raise InputError(
                f"{len(formulas)} formulas are given for the {len(old)} coordinates {', '.join(map(str, old))}"
            )
        kept = region.without(old).domains
        scope = Scope({"coordinates": new, "kept": kept, "constants": constants}, where, given=formulas)
        values = {symbol: scope.expression(formula) for symbol, formula in zip(old, formulas, strict=True)}
        field = Field(scope.region)
        inherited = [field.sign.decide(condition) for condition in region.at(values).where]
        landing = scope.region.extended(where=(condition for condition in inherited if condition is not sympy.true))
        if sympy.false in inherited or is_empty(landing):
            raise InputError("the new coordinates never land in the domain of the old ones")
        found = cls(values, scope.symbols["coordinates"], (*kept, *scope.symbols["constants"]), landing)
        size = len(found.coordinates)
        if size and rank(found.jacobian(field).rows()) < size:
            raise InputError("the new coordinates are not independent: the Jacobian does not have full rank")
        return found

    @classmethod
    def fixing(
        cls, coordinates: Sequence[Symbol], region: Region, names: Sequence[str | Symbol], values: Mapping[str, Any]
    ) -> "Embedding":
        """With the named coordinates made constants. Its `values` are only those that are given."""
        scope, own = Scope.of(region), {symbol.name: symbol for symbol in region.domains}

        def declared(name: str) -> Symbol:
            symbol = own.get(name) or own.get(name.removesuffix("_")) or scope.expression(name, free=True)
            if symbol not in region.domains:
                raise InputError(f"{name!r} is neither a parameter nor a constant; those are {', '.join(own)}")
            return symbol

        held = [declared(str(name)) for name in names]
        given = {declared(name): scope.expression(value) for name, value in values.items()}
        left = region.at(given)
        fractions = (isinstance(region.domains[x], Integers) and v.is_integer is False for x, v in given.items())
        if sympy.false in left.where or is_empty(left) or any(fractions):
            raise InputError(f"{described(given)} is outside the domain")
        kept = tuple(x for x in coordinates if x not in held and x not in given)
        return cls(given, kept, tuple(c for c in left.domains if c not in kept), left)

    @property
    def arguments(self) -> tuple[Symbol, ...]:
        return self.coordinates + self.constants

    def inheriting(self, tensor: Tensor, source: Derived | Formula) -> Derived:
        """A tensor in the new coordinates, with the conditions and the derivation of its source in the old ones."""
        return Derived(tensor, all_of(tensor.field, [source.conditions.xreplace(self.values)]), source.derivation)

    def jacobian(self, field: Field) -> Tensor:
        """∂old_i/∂new_a at [i, a]."""
        return Tensor.of(field, list(self.values.values())).gradient(self.coordinates)

    def transformed(self, tensor: Tensor, indices: str) -> Tensor:
        """A tensor whose axes are marked "^" or "_", in the new coordinates."""
        field, size = Field(self.region), len(self.coordinates)
        if "^" in indices and size != len(self.values):
            raise InputError("a tensor with an upper index has no components on a submanifold")
        result, jacobian = carried(tensor, self.values, field), self.jacobian(field)
        for axis, mark in enumerate(indices):
            matrix = inverse(jacobian) if mark == "^" else transposed(jacobian)
            result = tensors.along(result, axis, matrix)
        return result

    def _turn(self, christoffel: Tensor, field: Field) -> Tensor:
        """∇_a ∂_b, at [k, a, b] with k an old coordinate and a, b new ones."""
        gamma, tangents = carried(christoffel, self.values, field), self.jacobian(field)
        turn = contract("kaj,jb->kab", contract("kij,ia->kaj", gamma, tangents), tangents)
        return turn + tangents.gradient(self.coordinates)

    def projected(self, christoffel: Tensor, along: Tensor) -> Tensor:
        """The tangent part of ∇_a ∂_b at [c, a, b], where the rows of `along` span what is left out (1.58)."""
        field, size = along.field, len(self.coordinates)
        frame = Tensor.of(field, [*transposed(self.jacobian(field)).rows(), *along.rows()])
        duals = inverse(frame, InputError("the vectors to project along are not transversal to the submanifold"))
        tangential = block(duals, range(len(self.values)), range(size))
        return contract("kc,kab->cab", tangential, self._turn(christoffel, field))

    def curvature(self, metric: Tensor, christoffel: Tensor) -> Tensor:
        """The normal part of ∇_a ∂_b, at [k, a, b]."""
        field = Field(self.region)
        g, tangents, turn = carried(metric, self.values, field), self.jacobian(field), self._turn(christoffel, field)
        covectors = contract("ij,ja->ia", g, tangents)
        singular = SingularMetricError("the metric is singular on the submanifold")
        duals = contract("kc,cd->kd", tangents, inverse(contract("ia,ib->ab", covectors, tangents), singular))
        return turn - contract("kd,dab->kab", duals, contract("id,iab->dab", covectors, turn))

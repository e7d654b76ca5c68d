"""The arguments of the functions of inference: a model, formulas, and names of parameters."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

from sympy import Eq, Expr, MatrixBase, Piecewise

from symgeom.algebra.domains import Region
from symgeom.algebra.scope import Scope
from symgeom.errors import InputError
from symgeom.expectation.law import Law
from symgeom.expectation.pieces import switches, with_moduli
from symgeom.geometry.manifold import StatisticalManifold
from symgeom.models.model import Model


def manifold(model: Any) -> StatisticalManifold:
    """For what needs the geometry alone."""
    if not isinstance(model, StatisticalManifold):
        raise InputError(f"expected a model with a fixed number of parameters, not {type(model).__name__}")
    return model


def with_density(model: Any) -> Model:
    if not isinstance(manifold(model), Model):
        raise InputError(f"this needs a probability density, which a {type(model).__name__} does not have")
    return model


def several(given: Any) -> list[Any] | None:
    """The entries of a list, a matrix or a vector formula; None for one formula."""
    if isinstance(given, str) or getattr(given, "shape", None) == () or not isinstance(given, Iterable | MatrixBase):
        return None
    if isinstance(given, Mapping | Set):
        raise InputError(f"give the formulas in order, as a list, not as a {type(given).__name__}")
    if not (entries := list(given)):
        raise InputError("the list of formulas is empty")
    return entries


def formulas(region: Region, given: Any, *, free: bool = False) -> list[Expr]:
    return [Scope.of(region).expression(entry, free=free) for entry in several(given) or [given]]


def random_variables(law: Law, given: Any, *, free: bool = False) -> list[Expr]:
    """Each with its kinks in view, and with a case for each point mass, which x < c on (0, c] would hide."""
    x, found = law.variables[0], []
    for f in formulas(law.region, given, free=free):
        cases = [
            (f.xreplace({x: point}), Eq(x, point)) for point in law.masses if switches(f, x) and not f.has(Eq(x, point))
        ]
        found.append(Piecewise(*cases, (with_moduli(f, law.variables), True)))
    return found


def positions(model: StatisticalManifold, names: Any) -> list[int]:
    """Of the named parameters, or of all of them."""
    if names is None:
        return list(range(model.dimension))
    scope = Scope.of(model.region)
    chosen = [scope.expression(symbol) for symbol in Scope({"of": names}).symbols["of"]]
    if not chosen or any(symbol not in model.coordinates for symbol in chosen):
        raise InputError(f"name some of the parameters {', '.join(map(str, model.coordinates))}, not {names}")
    return [model.coordinates.index(symbol) for symbol in chosen]

"""What the results of inference share: their conditions, and the size of the sample."""

from sympy import And, Basic, Ge, Gt, Le, Lt, S, Symbol

from symgeom.algebra.conditions import all_of
from symgeom.algebra.derivation import Derivation
from symgeom.algebra.domains import Integers, Region
from symgeom.algebra.field import Field
from symgeom.algebra.new_symbols import unused
from symgeom.algebra.tensors import Tensor
from symgeom.formula import Derived, Formula
from symgeom.geometry.manifold import StatisticalManifold


def joined(tensor: Tensor, *sources: Derived) -> Derived:
    """The tensor, which holds where all of its sources do."""
    conditions = all_of(tensor.field, [source.conditions for source in sources])
    return Derived(tensor, conditions, sum((source.derivation for source in sources), Derivation()))


def off_the_edges(model: StatisticalManifold, result: Formula) -> Formula:
    """On a closed edge an estimate sticks half of the time, and no expansion in 1/N holds."""
    strict = {Ge: Gt, Le: Lt}

    def is_closed(part: Basic) -> bool:
        return type(part) in strict and part.has_free(*model.coordinates)

    closed = And(*(condition for condition in model.region.conditions() if condition.find(is_closed)))
    inside = closed.replace(is_closed, lambda edge: strict[type(edge)](*edge.args))
    return result._revised(conditions=result.conditions & inside)


def inverse_metric(model: StatisticalManifold) -> Derived:
    return model._depending(model._least_covariance(), S.Zero)


def with_size(model: StatisticalManifold, region: Region) -> tuple[Symbol, Field]:
    """The number of observations, and a field that has it as well."""
    size = unused("N", (*model._declared(), *region.domains))
    return size, Field(region.extended({size: Integers(S.One)}))

"""The form of an element for reading: the shortest of a bounded number of exact rearrangements."""

from sympy import Expr

from symgeom.algebra.field import Field
from symgeom.algebra.forms.planner import Planner
from symgeom.algebra.fractions import Element
from symgeom.algebra.memory import remembered

__all__ = ["compact"]


def compact(element: Element) -> Expr:
    """Equal to the element on its field's region, and finite and real wherever `element.expr` is."""
    return _planner(element.field).whole(element).expr


@remembered
def _planner(field: Field) -> Planner:
    return Planner(field)

"""A region whose conditions have abs, max, min or `or`, as a union of regions with smooth walls."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product

import sympy
from sympy import Dummy, Symbol
from sympy.logic.boolalg import Boolean

from symgeom.algebra.domains import Inequality, Region
from symgeom.algebra.emptiness import is_empty

Part = tuple[Boolean, ...]


def smooth_parts(region: Region, parameters: Sequence[Symbol]) -> list[Region]:
    """They may overlap."""
    parts = [replace(region, where=where) for where in _all_of(region.where, parameters)]
    return parts if len(parts) == 1 else [part for part in parts if not is_empty(part)]


def _all_of(conditions: Iterable[Boolean], parameters: Sequence[Symbol]) -> list[Part]:
    choices = product(*(_alternatives(condition, parameters) for condition in conditions))
    return [tuple(dict.fromkeys(c for part in choice for c in part if c is not sympy.true)) for choice in choices]


def _alternatives(condition: Boolean, parameters: Sequence[Symbol]) -> list[Part]:
    if not condition.has_free(*parameters):
        return [] if condition is sympy.false else [(condition,)]
    if isinstance(condition, Inequality) and (opened := _opened(condition, parameters)) is not condition:
        return _alternatives(opened, parameters)
    condition = condition.to_nnf(False)
    if isinstance(condition, sympy.And):
        return _all_of(condition.args, parameters)
    if isinstance(condition, sympy.Or):
        return [part for option in condition.args for part in _alternatives(option, parameters)]
    return [(condition,)]


def _opened(wall: Inequality, parameters: Sequence[Symbol]) -> Boolean:
    """With its outermost abs, max or min replaced by each of the values that it chooses between."""
    kinks = (f for f in sympy.preorder_traversal(wall) if isinstance(f, sympy.Abs | sympy.Max | sympy.Min))
    if (kink := next((f for f in kinks if f.has_free(*parameters)), None)) is None:
        return wall
    values = (kink.args[0], -kink.args[0]) if isinstance(kink, sympy.Abs) else kink.args
    side = -1 if isinstance(kink, sympy.Min) else 1
    walls = [wall.xreplace({kink: value}) for value in values]
    slope = (wall.gts - wall.lts).xreplace({kink: (chosen := Dummy())}).diff(chosen)
    if slope.is_Number:  # then no wall is needed between the cases
        return (sympy.Or if side * slope > 0 else sympy.And)(*walls)
    cases = (sympy.And(*(side * (value - other) >= 0 for other in values)) for value in values)
    return sympy.Or(*map(sympy.And, walls, cases))

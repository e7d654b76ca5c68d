"""Formulas that hold a product over unrelated groups of symbols, which a normal form would multiply out."""

from collections.abc import Iterator
from dataclasses import replace

import sympy
from sympy import Add, Expr, Mul, Symbol

from symgeom.algebra.field import Field
from symgeom.algebra.forms import compact
from symgeom.algebra.quantity import Notation
from symgeom.expectation.linkage import linked
from symgeom.formula import Formula
from symgeom.models.frame import Frame
from symgeom.models.scalar import Scalar

_MANY = 3  # blocks with a sum of several symbols; each one more doubles the terms of a normal form, or worse


def formula_in_blocks(frame: Frame, notation: Notation, found: Scalar, *, vanishes: bool = True) -> Formula:
    """As `Frame.formula`, but each block of a long product gets a form of its own."""
    points = {new for names in frame.names for old, new in names.items() if new != old}
    if not (long := dict(_long_products(found.value, points))):
        return frame.formula(notation, found, vanishes=vanishes)
    # All but the value is as for any other in the same symbols.
    plain = frame.formula(notation, found.then(Add(*found.value.free_symbols)), vanishes=vanishes)
    if plain.expr == sympy.oo:
        return plain
    field = Field(frame.field.region.assuming(plain.conditions))
    elements = {product: [field(block) for block in blocks] for product, blocks in long.items()}
    scale, call = found.value.as_independent(*points, as_Add=False)
    inside = elements.get(call.args[0]) if isinstance(call, sympy.log) else None
    if inside and all(block.sign == 1 for block in inside):
        value = Add(*(compact(field.log(block) * scale) for block in inside))
    else:
        value = found.value.xreplace({product: Mul(*map(compact, blocks)) for product, blocks in elements.items()})
    return replace(plain, quantity=replace(plain.quantity, components={(): value}))


def _long_products(expr: Expr, symbols: set[Symbol]) -> Iterator[tuple[Expr, list[Expr]]]:
    """Each with its factor that is free of the symbols, and one for each group of them that its factors link."""
    if expr.is_Mul:
        held = {factor: factor.free_symbols & symbols for factor in expr.args}
        groups = linked(held.values(), list(sympy.ordered(expr.free_symbols & symbols)))
        blocks = [Mul(*(factor for factor, own in held.items() if own & group)) for group in groups]
        if sum(len(group) > 1 and block.has(Add) for group, block in zip(groups, blocks, strict=True)) >= _MANY:
            yield expr, [Mul(*(factor for factor, own in held.items() if not own)), *blocks]
            return
    for part in expr.args if isinstance(expr, Add | Mul | sympy.log) else ():
        yield from _long_products(part, symbols)

"""Formulas that hold a product over unrelated groups of symbols, which a normal form would multiply out."""

from collections.abc import Iterator

import sympy
from sympy import Add, Expr, Mul, Symbol

from symgeom.algebra.field import Field
from symgeom.algebra.forms import compact
from symgeom.expectation.linkage import linked

_MANY = 3  # blocks with a sum of several symbols; each one more doubles the terms of a normal form, or worse


def in_blocks(value: Expr, symbols: set[Symbol], field: Field) -> Expr | None:
    """With a form of its own for each block of a long product; None if it holds no such product."""
    if not (long := dict(_long_products(value, symbols))):
        return None
    elements = {product: [field(block) for block in blocks] for product, blocks in long.items()}
    scale, call = value.as_independent(*symbols, as_Add=False)
    inside = elements.get(call.args[0]) if isinstance(call, sympy.log) else None
    if inside and all(block.sign == 1 for block in inside):
        return Add(*(compact(field.log(block) * scale) for block in inside))
    return value.xreplace({product: Mul(*map(compact, blocks)) for product, blocks in elements.items()})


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

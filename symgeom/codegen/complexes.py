"""A complex quantity as a real one, with a last axis for the real and the imaginary part."""

from dataclasses import replace

import sympy

from symgeom.algebra.complexes import split
from symgeom.algebra.field import Field
from symgeom.algebra.forms import compact
from symgeom.algebra.quantity import Quantity
from symgeom.algebra.trees import subtrees


def as_pairs(quantity: Quantity) -> Quantity:
    values = split(Field(quantity.region), list(quantity.components.values()))
    components = {
        (*index, k): compact(part)
        for index, value in zip(quantity.components, values, strict=True)
        for k, part in enumerate((value.real, value.imag))
        if part
    }
    return replace(quantity, shape=(*quantity.shape, 2), components=components, pair=())


def is_complex(quantity: Quantity) -> bool:
    return any(part is sympy.I for part in subtrees(quantity.components.values()))

"""Square roots in divisors, which hide what could be cancelled."""

from collections.abc import Callable

import sympy

from symgeom.algebra.fractions import Element

_LONGEST = 20_000  # terms of a product that is tried


def rationalised(element: Element, may_divide: Callable[[Element], object] = bool) -> Element:
    """With no square root in its divisors, if that takes no more terms and each conjugate may divide."""
    field, above, below = element.field, element.numerator, element.denominator
    for root in reversed(field.atoms[:]):
        if field.is_square_root(root) and not isinstance(root, sympy.cos):
            for prime, power in (pair for pair in below if root in pair[0].atoms):
                conjugate = prime.conjugate(root)
                is_short = len(above) * len(conjugate) ** power <= _LONGEST
                if not (is_short and may_divide(conjugate) and (norm := prime * conjugate)):
                    return element
                above *= conjugate**power
                below = [(norm, n) if other is prime else (other, n) for other, n in below]
    if above == element.numerator:
        return element
    found = field.product([above, *(prime**-power for prime, power in below)])
    return found if len(found) <= len(element) else element

"""Take common factors out of some terms of a sum, greedily."""

from collections import defaultdict
from collections.abc import Iterable

from symgeom.algebra.forms.layout import CALL, Node, Product, Sum, added, flattened, multiplied

_MOST_TERMS = 80
_FAILURES = 2  # factors that are tried in vain before the search ends


def grouped(terms: Iterable[Product]) -> Product:
    left = flattened(terms)
    tried: set[tuple[Node, int]] = set()
    while 1 < len(left) <= _MOST_TERMS and len(tried) < _FAILURES and (found := _most_shared(left, tried)):
        factor, members = found
        common = _common(members, factor[0])
        inner = [multiplied(1, [(term, 1), (common, -1)]) for term in members]
        joined = common * (grouped(inner) if not tried else added(flattened(inner)))
        if joined.cost < sum(term.cost + 1 for term in members) - 1.01:
            left = flattened([joined, *(term for term in left if term not in members)])
        else:
            tried.add(factor)
    return added(left)


def _most_shared(terms: list[Product], tried: set[tuple[Node, int]]) -> tuple[tuple[Node, int], list[Product]] | None:
    """The power whose repetition costs most, and the terms to take it from."""
    holders: dict[tuple[Node, int], list[Product]] = defaultdict(list)
    for term in terms:
        for factor in term.powers.items():
            holders[factor].append(term)
    shared = [factor for factor, members in holders.items() if len(members) > 1 and factor not in tried]
    if not shared:
        return None
    node, power = max(shared, key=lambda f: (len(holders[f]) - 1) * (f[0].cost + 1 + (abs(f[1]) > 1)))
    everywhere = _is_plain(node) and all(term.powers.get(node, 0) / power >= 1 for term in terms)
    return (node, power), terms if everywhere else holders[node, power]


def _is_plain(node: Node) -> bool:
    """Whether a part of its power may be taken out: nobody writes ψ² + 2ψ as (ψ + 2)ψ."""
    return isinstance(node, Sum) or node.cost < CALL


def _common(terms: list[Product], chosen: Node) -> Product:
    powers = {}
    for node, first in terms[0].powers.items():
        own = [term.powers.get(node, 0) for term in terms]
        if all(
            power * first > 0 if _is_plain(node) and (first > 0 or node is chosen) else power == first for power in own
        ):
            powers[node] = min(own, key=abs)
    return Product(1, powers)

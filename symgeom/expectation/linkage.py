"""Which symbols hang together."""

from collections.abc import Iterable, Sequence

from sympy import Symbol


def linked(sets: Iterable[set[Symbol]], symbols: Sequence[Symbol]) -> list[set[Symbol]]:
    """The least groups of these symbols of which no set meets two."""
    groups = [{symbol} for symbol in symbols]
    for own in sets:
        if len(met := [group for group in groups if group & own]) > 1:
            met[0].update(*met)
            groups = [group for group in groups if group is met[0] or group not in met]
    return groups

"""The functions that are smooth only piece by piece, where their pieces meet, and where others are singular."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations

import sympy
from sympy import Basic, Expr, Symbol
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

# Each may be constant over a whole interval.
PLATEAUS = (
    sympy.sign,
    sympy.Heaviside,
    sympy.KroneckerDelta,
    sympy.floor,
    sympy.ceiling,
    sympy.Piecewise,
    sympy.Min,
    sympy.Max,
)
KINKS = (*PLATEAUS, sympy.Abs, sympy.Mod)
CORNERS = (sympy.Abs, sympy.Max, sympy.Min)  # which do not jump
STAIRS = (sympy.floor, sympy.ceiling, sympy.Mod)  # which jump again and again


def triggers(nodes: Iterable[Basic]) -> Iterator[Expr]:
    """The expressions at whose zeros one of these nodes has a kink or a jump."""
    for node in nodes:
        if isinstance(node, sympy.Abs | sympy.sign | sympy.Heaviside):
            yield node.args[0]
        elif isinstance(node, Relational | sympy.Min | sympy.Max | sympy.KroneckerDelta):
            yield from (a - b for a, b in combinations(node.args, 2) if not (a.is_infinite or b.is_infinite))


def singular(nodes: Iterable[Basic]) -> Iterator[Expr]:
    """The expressions at whose zeros one of these nodes has a pole or a branch point."""
    for node in nodes:
        if isinstance(node, sympy.log) or (node.is_Pow and not (node.exp.is_Integer and node.exp.is_positive)):
            yield node.args[0]


def stair_counts(nodes: Iterable[Basic]) -> Iterator[Expr]:
    """For each of these nodes that is a stair, what is a whole number at its jumps."""
    return (node.args[0] / (*node.args, 1)[1] for node in nodes if isinstance(node, STAIRS))


def has_kink_at(expr: Expr, point: Mapping[Symbol, Expr]) -> bool:
    """Whether a part that moves with these symbols changes its piece there, or crosses a branch cut."""
    nodes = [node for node in expr.atoms(*KINKS, Relational, sympy.acot, sympy.atan2) if node.has_free(*point)]
    cuts = (node.args[0] for node in nodes if isinstance(node, sympy.acot | sympy.atan2))
    zeros = (*triggers(nodes), *(sympy.sin(sympy.pi * count) for count in stair_counts(nodes)), *cuts)
    return any(zero.has_free(*point) and zero.xreplace(point) == 0 for zero in zeros)


def without_isolated_cases(cases: sympy.Piecewise, symbol: Symbol, apart: Sequence[Symbol] = ()) -> Expr:
    """Less the pieces that hold at single values of a real symbol, as where t = 0, or neither t > 0 nor t < 0.

    A comparison that holds a symbol of `apart` stays.
    """
    generic: dict[Relational, Boolean] = {}
    margins = set()
    for case in (case for _, condition in cases.args for case in sympy.ordered(condition.atoms(Relational))):
        scale, gap = (case.lhs - case.rhs).as_coeff_Mul()
        is_modulus = isinstance(gap, sympy.Abs) or (gap.is_Pow and gap.exp.is_even)
        inner = gap.args[0] if is_modulus else gap
        if not inner.has_free(symbol) or inner.has(*KINKS) or inner.free_symbols.intersection(apart):
            continue
        factor = sympy.factor_terms(inner).as_independent(symbol, as_Add=False)[0]  # which may be 0 for every value
        if is_modulus or isinstance(case, sympy.Eq | sympy.Ne):
            generic[case] = sympy.ITE(sympy.Eq(factor, 0), case.func(0, 0), case.func(scale, 0)).to_nnf()
        elif case.lts - case.gts in margins:
            generic[case] = case.weak if case == case.weak else case.weak & sympy.Ne(factor, 0)
        else:
            margins.add(case.gts - case.lts)
    found = sympy.Piecewise(*((value, case.xreplace(generic)) for value, case in cases.args)) if generic else cases
    return cases if found is sympy.nan else found

"""Invert a map in closed form, on the branch that is right on a whole region.

`symgeom.algebra.image.image_region(forward, inverse, region)` then gives the region of the new symbols.
"""

import cmath
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, combinations
from typing import NamedTuple

import sympy
from sympy import Expr, Symbol

from symgeom.algebra.domains import POSITIVE, Region
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.image import TOLERANCE, Map, Witnesses, on_graph
from symgeom.algebra.roots import RADIUS, roots
from symgeom.algebra.sampling import scattered
from symgeom.algebra.zeros import Zeros, turns

_LARGEST = 3000  # terms of an equation, beyond which elimination gives up
_CANCELLATIONS = 3  # terms that two equations share, tried for a linear combination
_MANY = 4  # functions that hold one sum, and unknowns in it
_SPREADS = (1.5, 4.0, 10.0)
_CHECKS = 20  # at each spread


class Recast(NamedTuple):
    """Equations that say what new = forward(unknowns) does, but are sparser, as they have further unknowns."""

    further: Map  # what each of those stands for
    zeros: list[Expr]


def inverse_map(
    forward: Map, unknowns: Sequence[Symbol], region: Region, recasts: Iterable[Recast] = ()
) -> dict[Symbol, Expr] | None:
    """Given new = forward(unknowns) on the region, the unknowns in terms of the new symbols, or None.

    The region also holds the constants, and none of the new symbols. The result is tidiest when it is read into a
    field over `image_region`, which knows more signs. Any `recasts` are tried first.
    """
    plain = Recast({}, [function - new for new, function in forward.items()])
    for further, zeros in chain(recasts, _with_sums_named(plain.zeros, unknowns), [plain]):
        witnesses = Witnesses.of(graph := {**forward, **further}, region)
        solved = eliminate(zeros, [*unknowns, *further], region.extended(witnesses.enclosure(graph, region)), witnesses)
        if solved is not None and _returns({x: solved[x] for x in unknowns}, forward, region):
            return {x: solved[x].expr for x in unknowns}
    return None


def _with_sums_named(zeros: list[Expr], unknowns: Sequence[Symbol]) -> Iterator[Recast]:
    """The innermost through which many unknowns enter many equations, as a norm or a partition function."""
    counts = Counter(total for zero in zeros for total in zero.atoms(sympy.Add))
    common = [total for total, count in counts.items() if count >= _MANY]
    wide = [total for total in common if len(total.free_symbols.intersection(unknowns)) >= _MANY]
    inner = [total for total in wide if not any(part.has_xfree(set(wide)) for part in total.args)]
    if 0 < len(inner) <= len(unknowns) / _MANY:
        names = {total: sympy.Dummy() for total in sympy.ordered(inner)}
        sparse = [*(zero.xreplace(names) for zero in zeros), *(total - name for total, name in names.items())]
        yield Recast({name: total for total, name in names.items()}, sparse)


def is_onto(forward: Mapping[Symbol, Expr], inverse: Mapping[Symbol, Expr], image: Region) -> bool:
    """Whether the map reaches all of this region. It may not, where `image_region` could not find an end."""
    field = Field(image)
    doubtful = {new: function for new, function in forward.items() if field(function.xreplace(inverse)) != new}
    return _returns({new: field(function) for new, function in doubtful.items()}, inverse, image)


def eliminate(
    zeros: Sequence[Expr], unknowns: Sequence[Symbol], region: Region, witnesses: Witnesses
) -> dict[Symbol, Element] | None:
    """The solution that passes through the witnesses. As they pick each factor and each root, it never backtracks."""
    equations = list(map(Field(region.extended({RADIUS: POSITIVE})), zeros))
    steps: dict[Symbol, Element] = {}
    solved: dict[Symbol, Element] = {}
    try:
        while left := [x for x in unknowns if x not in steps]:
            if any(len(equation) > _LARGEST for equation in equations):
                return None
            equations = [_vanishing_factor(equation, left, witnesses) for equation in equations if equation]
            equations = _combined(equations, left, witnesses)
            if (step := _step(equations, left, witnesses)) is None:
                return None
            used, x, steps[x] = step
            equations = [_put(equation, {x: steps[x]}) for equation in equations if equation is not used]
        for x in reversed(steps):
            solved[x] = _put(steps[x], solved)
    except ZeroDivisionError:
        return None
    return solved


def _put(element: Element, values: Mapping[Symbol, Element]) -> Element:
    field = element.field

    def image(atom: Expr) -> Element:
        if atom in values:
            return values[atom]
        return field(atom.xreplace({x: values[x].expr for x in atom.free_symbols & values.keys()}))

    return element.mapped(field, image) if element.atoms_with(*values) else element


def _vanishing_factor(equation: Element, unknowns: Sequence[Symbol], witnesses: Witnesses) -> Element:
    """The shortest one. The normal form hides a factor that is a root: √g (a + b√g) is a√g + bg."""
    field = equation.field
    hidden = [field(atom) for atom in equation.atoms_with(*unknowns) if field.is_square_root(atom)]
    factors = (factor for root in (1, *hidden) for factor in (equation.numerator * root).factors()[1])
    primes = sorted((prime for prime, _ in factors if prime.atoms_with(*unknowns)), key=len)
    return primes[0] if len(primes) == 1 else next(filter(witnesses.vanishes, primes), equation.numerator)


def _combined(equations: list[Element], unknowns: Sequence[Symbol], witnesses: Witnesses) -> list[Element]:
    """If none is linear in an unknown, one gives way to a combination of two that is, as in a radial potential."""

    def is_linear(equation: Element) -> bool:
        return any(equation.atoms_with(x) == [x] and equation.degree_in(x) == 1 for x in unknowns)

    if any(map(is_linear, equations)) or not any(x in equation.atoms for equation in equations for x in unknowns):
        return equations
    terms = [equation.separate(*unknowns)[0] for equation in equations]
    for i, j in combinations(range(len(equations)), 2):
        for shared in [monomial for monomial in terms[i] if monomial in terms[j]][:_CANCELLATIONS]:
            if difference := equations[i] * terms[j][shared] - equations[j] * terms[i][shared]:
                simpler = _vanishing_factor(difference, unknowns, witnesses)
                if is_linear(simpler):
                    return [simpler if k == j else equation for k, equation in enumerate(equations)]
    return equations


def _step(
    equations: list[Element], unknowns: Sequence[Symbol], witnesses: Witnesses
) -> tuple[Element, Symbol, Element] | None:
    """An equation, an unknown, and the root that it has at every witness."""

    def difficulty(choice: tuple[Element, Symbol]) -> tuple[int, ...]:
        equation, x = choice
        atoms = equation.atoms_with(x)
        coupled = len(equation.free_symbols.intersection(unknowns)) > 1
        return coupled, len(atoms), equation.degree_in(atoms[0]), atoms != [x], len(equation)

    choices = [(e, x) for e in equations for x in unknowns if x in e.free_symbols]
    for equation, x in sorted(choices, key=difficulty):
        for root in roots(equation, x):
            if witnesses.confirm(root, x):
                return equation, x, root
    return None


def _returns(solved: Mapping[Symbol, Element], forward: Map, region: Region) -> bool:
    """Whether the round trip gives each symbol back: by the normal form, or else at points of every sign and size."""
    try:
        misses = {x: _put(s, {new: s.field(f) for new, f in forward.items()}) - x for x, s in solved.items()}
    except ZeroDivisionError:
        return False
    if not (doubtful := {x: solved[x].expr for x, miss in misses.items() if miss}):
        return True
    beside = Zeros(Field(region)).beside(turns(*(atom for miss in misses.values() for atom in miss.atoms)))
    points = [*scattered(region, _CHECKS, _SPREADS), *beside]
    # A polynomial whose sign is not proved is likely to change it, if only on a sliver that no sample hits.
    signs = {atom for miss in misses.values() for atom in miss.atoms if isinstance(atom, sympy.sign)}
    if any(len({sign.xreplace(point) for point in points}) < 2 for sign in signs if sign.args[0].is_polynomial()):
        return False
    for point in points:
        values = on_graph(forward, point, 40)
        for x, solution in doubtful.items():
            if not cmath.isclose(rough := values(solution), point[x], rel_tol=TOLERANCE):
                # Rounding the image may lose the point: only a wrong value that more digits confirm counts.
                fine = on_graph(forward, point, 80)(solution)
                if cmath.isfinite(fine) and cmath.isclose(rough, fine, rel_tol=TOLERANCE):
                    return False
    return True

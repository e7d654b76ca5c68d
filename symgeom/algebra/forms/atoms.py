"""The atoms of a field as a reader sees them, with stand-ins for what the normal form would rewrite."""

import sympy
from sympy import Dummy, Expr

from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element


class Atoms:
    def __init__(self, field: Field) -> None:
        self.field = field
        self._stand_ins: dict[Expr | str, Expr] = {}
        self._spellings: dict[Expr, Expr] = {}
        self._sums: dict[Expr, Element] = {}
        self._symbols: dict[Expr, set[Expr]] = {}
        self._positions = {symbol: n for n, symbol in enumerate(field.region.domains)}

    def spelled(self, call: Expr) -> Element:
        """A new atom that is shown as this call, and obeys no relation."""
        if call not in self._stand_ins:
            self._stand_ins[call] = dummy = Dummy()
            self._spellings[dummy] = call
        return self.field.atom(self._stand_ins[call])

    def abbreviated(self, combination: Element) -> Element:
        """A new atom for a sum of others."""
        if combination.key not in self._stand_ins:
            self._stand_ins[combination.key] = dummy = Dummy()
            self._sums[dummy] = combination
        return self.field.atom(self._stand_ins[combination.key])

    def spelling(self, atom: Expr) -> Expr:
        return self._spellings.get(atom, atom)

    def combination(self, atom: Expr) -> Element | None:
        return self._sums.get(atom)

    def opened(self, element: Element) -> Element:
        """With the normal form of what each stand-in stands for."""
        while stand_ins := [atom for atom in element.atoms if atom in self._sums or atom in self._spellings]:
            element = replaced(
                element, {atom: self.field(self._sums.get(atom) or self.spelling(atom)) for atom in stand_ins}
            )
        return element

    def is_symbol(self, atom: Expr) -> bool:
        if atom in self._sums:
            return all(map(self.is_symbol, self._sums[atom].atoms))
        return bool(self.spelling(atom).is_Symbol)

    def is_constant(self, atom: Expr) -> bool:
        return not self.symbols(atom)

    def is_declared(self, symbol: Expr) -> bool:
        return symbol in self._positions

    def position(self, atom: Expr) -> tuple[int, str]:
        """Declared symbols in their order, then other symbols by name."""
        return self._positions.get(atom, len(self._positions)), atom.name if type(atom) is sympy.Symbol else "~"

    def symbols(self, atom: Expr) -> set[Expr]:
        if atom not in self._symbols:
            parts = self._sums[atom].atoms if atom in self._sums else None
            self._symbols[atom] = set().union(*map(self.symbols, parts)) if parts else self.spelling(atom).free_symbols
        return self._symbols[atom]


def replaced(element: Element, images: dict[Expr, Element]) -> Element:
    """With atoms replaced where they stand in the fraction, and not inside other atoms."""
    field = element.field
    return element.mapped(field, lambda atom: images[atom] if atom in images else field.atom(atom))

"""The rows of a display: a quantity in one of its forms, and what its abbreviations stand for."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property

from sympy import Expr

from symgeom.algebra.field import Field
from symgeom.algebra.forms.naming import negated, with_sign_changed
from symgeom.algebra.fractions import Element
from symgeom.algebra.quantity import Index, Quantity
from symgeom.algebra.trees import has_more_nodes
from symgeom.errors import InputError
from symgeom.latex import facts, forms
from symgeom.latex.abbreviations import abbreviated
from symgeom.latex.breaking import Cutter, Piece, after, lines
from symgeom.latex.measure import measure
from symgeom.latex.order import term
from symgeom.latex.printer import Printer, bracketed
from symgeom.latex.style import component

Row = tuple[str, str]  # what stands left and right of the point of alignment

_MOST_COLUMNS = 10  # of amsmath's matrices
_BRIEF = 70  # points


@dataclass(frozen=True)
class Layout:
    quantity: Quantity
    printer: Printer
    _: KW_ONLY
    room: float
    abbreviate: bool
    left_side: bool
    determinant: Expr | None

    def matrix(self) -> list[Row]:
        """With the factor of all entries in front; no rows if it is too wide."""
        quantity, printer = self.quantity, self.printer
        if len(quantity.shape) not in (1, 2):
            raise InputError(f"a matrix has one or two indices, and {quantity.notation.name} has {len(quantity.shape)}")
        left = bracketed(component(quantity, facts.index_letters(quantity, printer.names.uses), printer))
        left, sign = (left, "= ") if self.left_side else ("", "")

        def written(factor: Expr, *values: Expr) -> str:
            return sign + forms.matrix(quantity, factor, dict(zip(quantity.components, values, strict=True)), printer)

        factor, values = forms.factored(list(quantity.components.values()))
        right, definitions = written(factor, *values), dict[Expr, Expr]()
        if self.abbreviate and measure(left + right).width > self.room:
            values, definitions = self._abbreviated([factor, *values], 0)
            right = written(*values)
        column = max(measure(name).width for name in (left, *map(printer, definitions)))
        if column + measure(right).width > self.room or quantity.shape[-1] > _MOST_COLUMNS:
            return []
        return [(left, right), *self._where(definitions, column)]

    def components(self, labels: Sequence[str]) -> list[Row]:
        quantity, printer = self.quantity, self.printer
        components = facts.listed(quantity)
        if not components:
            return [(component(quantity, facts.index_letters(quantity, printer.names.uses), printer), "= 0")]
        chains = self._chains(components, labels)
        values, definitions, column = self._shortened([value for value, _ in chains], [c[0] for _, c in chains])
        cutter, rows = self._cutter(column), []
        for position, (value, (_, (left, *equal))) in enumerate(zip(values, chains, strict=True)):
            right = [piece for other in equal for piece in (Piece(other, glue=" "), Piece("=", 0, " "))]
            right += after(cutter.cut(value, 0) if equal else cutter.whole(value), glue=" " * bool(equal))
            label = [] if quantity.notation.symbol or column else cutter.cut(quantity.labels[position], 0)
            rows += self._equation(left, right, column, label, r"\propto" if quantity.notation.is_proportional else "=")
        return rows + self._where(definitions, column)

    def named(self, labels: Sequence[str]) -> tuple[dict[Index, Expr], dict[Expr, Expr]]:
        """The components with the names that their list has, and what those stand for."""
        components = facts.listed(self.quantity)
        chains = self._chains(components, labels)
        values, definitions, _ = self._shortened([value for value, _ in chains], [c[0] for _, c in chains])
        short = {long: value for (long, _), value in zip(chains, values, strict=True)}
        return {index: short[v] if v in short else -short[-v] for index, v in components.items()}, definitions

    def _chains(self, components: Mapping[Index, Expr], labels: Sequence[str]) -> list[tuple[Expr, list[str]]]:
        """Each value with the components that have it; a long one also with those that have its negative."""
        lefts = [component(self.quantity, [labels[i] for i in index], self.printer) for index in components]
        lefts = lefts if self.left_side or max(self.quantity.shape, default=1) > 1 else [""]
        values = components.values()
        if not self.quantity.notation.symbol:
            return [(value, [left]) for left, value in zip(lefts, values, strict=True)]
        chains: dict[Expr, list[str]] = {}
        for left, value in zip(lefts, values, strict=True):
            if value not in chains and -value in chains and measure(self.printer(value)).width > _BRIEF:
                chains[-value].append(f"-{left}")
            else:
                chains.setdefault(value, []).append(left)
        return list(chains.items())

    def line_element(self) -> list[Row]:
        left = forms.line_element_symbol(self.quantity, self.printer)
        components = facts.listed(self.quantity)
        values, definitions, column = self._shortened(list(components.values()), [left])
        shortened = dict(zip(components, values, strict=True))
        right = forms.line_element(self.quantity, shortened, self.printer, self._cutter(column))
        return self._equation(left, right, column) + self._where(definitions, column)

    def _shortened(self, values: list[Expr], lefts: list[str]) -> tuple[list[Expr], dict[Expr, Expr], float]:
        """Also the width of the left sides; 0 if they would leave too little, so that lines start at the margin."""
        definitions: dict[Expr, Expr] = {}
        if self.abbreviate and self.quantity.notation.symbol:
            room = self.room - max(measure(f"{left} = 0").width for left in lefts)
            values, definitions = self._abbreviated(values, room)
        column = max(measure(left).width for left in (*lefts, *map(self.printer, definitions)))
        return values, definitions, column if column <= 0.3 * self.room else 0

    def _abbreviated(self, values: list[Expr], room: float) -> tuple[list[Expr], dict[Expr, Expr]]:
        """A name stands for det g rather than for its negative."""
        values, definitions = abbreviated(
            values, self.printer, room, self._as_determinant, self.quantity.notation.symbol
        )
        for name in list(definitions):
            if self._as_determinant(definitions[name]).startswith("-"):
                values = [with_sign_changed(value, name) for value in values]
                definitions = {other: with_sign_changed(value, name) for other, value in definitions.items()}
                definitions[name] = negated(definitions[name])
        return values, definitions

    def _cutter(self, column: float) -> Cutter:
        return Cutter(self.printer, self.room - column)

    def _equation(
        self, left: str, right: list[Piece], column: float, cut: Sequence[Piece] = (), sign: str = "="
    ) -> list[Row]:
        """`cut` is the left side in pieces, where that is a formula itself."""
        if left:
            start = [Piece(sign)] if column else [*(cut or [Piece(left)]), Piece(sign, 0 if cut else 4, " ")]
            right = [*start, *after(right)]
        first, *rest = lines(right, self.room - column)
        return [(left if column else "", first), *(("", line) for line in rest)]

    def _where(self, definitions: Mapping[Expr, Expr], column: float) -> list[Row]:
        rows = [("", r"\text{where}")] if definitions else []
        for name, value in definitions.items():
            right = self._cutter(column).whole(value)
            if multiple := self._as_determinant(value):
                right = [Piece(multiple), Piece("=", 0, " "), *after(self._cutter(column).cut(value, 0))]
            rows += self._equation(self.printer(name), right, column)
        return rows

    @cached_property
    def _determinant(self) -> Element | None:
        return self.quantity.determinant if self.determinant is None else Field(self.quantity.region)(self.determinant)

    def _as_determinant(self, value: Expr) -> str:
        """Such as `b^2 det g`, if the factor is brief."""
        if not value.free_symbols <= {*self.quantity.arguments} or not (determinant := self._determinant):
            return ""
        ratio = (determinant.field(value) / determinant).expr
        if ratio.is_Add or has_more_nodes(ratio, 25):
            return ""
        factor = term(ratio)
        written = "" if ratio in (1, -1) else self.printer.term(factor, signed=True) + " "
        return "-" * factor.negative + written + r"\det g" if measure(written).width < _BRIEF else ""

"""A family of the catalogue: a table of text, from which a `Model` is built on request."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from symgeom.algebra.text.counts import is_integer_in
from symgeom.errors import InputError

if TYPE_CHECKING:
    from symgeom.models.model import Model

# The fields of a `Declaration`, and optionally `aliases`, `default` (the name of the table's own parametrisation) and
# `in` (for each other parametrisation, the fields that differ).
Table = dict[str, Any]


@dataclass(frozen=True)
class Declaration:
    """What a model file would hold, as text. `key` is what `families.get` takes; `meaning` explains the symbols."""

    key: str
    name: str
    meaning: str
    density: str
    variables: dict[str, str]
    parameters: dict[str, str]
    constants: dict[str, str] = field(default_factory=dict)
    where: list[str] = field(default_factory=list)

    def model(self) -> "Model":
        from symgeom.models.model import Model

        return Model(self.density, self.variables, self.parameters, self.constants, self.where, self.name)


class Family:
    """Call it for a `Model`, with the name of a parametrisation or without."""

    def __init__(self, identifier: str, kind: str, table: Table) -> None:
        self.__name__, self.kind, self._table = identifier, kind, table
        self.key = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", identifier).lower()
        self.aliases: tuple[str, ...] = tuple(table.get("aliases", ()))
        self.parametrisations: tuple[str, ...] = (table.get("default", "standard"), *table.get("in", ()))
        usual, *others = (self._declared(table, self.key, name) for name in self.parametrisations)
        lines = [f'"{name}": {other.meaning}.' for name, other in zip(self.parametrisations[1:], others, strict=True)]
        self.__doc__ = "\n\n".join([f"{usual.name} family: {usual.meaning}.", f"Density: {usual.density}", *lines])

    def __repr__(self) -> str:
        return f"families.{self.__name__}"

    def __call__(self, parametrisation: str | None = None) -> "Model":
        return self.declaration(parametrisation).model()

    def declaration(self, parametrisation: str | None = None) -> Declaration:
        return self._declared(self._table, self.key, parametrisation)

    def _declared(self, table: Table, key: str, parametrisation: str | None) -> Declaration:
        fields = {name: value for name, value in table.items() if name not in ("aliases", "default", "in")}
        chosen = parametrised(self.key, parametrisation, self.parametrisations)
        if chosen != self.parametrisations[0]:
            key, fields = f"{key}:{chosen}", fields | table["in"][chosen] | {"name": f"{table['name']} ({chosen})"}
        # Copies, so that a caller who edits a declaration does not edit the catalogue.
        return Declaration(key, **{name: type(value)(value) for name, value in fields.items()})


class SizedFamily(Family):
    """Call it for a `Model`, with a size and the name of a parametrisation. Some take a SymPy symbol as the size."""

    def __init__(self, identifier: str, table: Callable[[int], Table], sizes: range, default_size: int) -> None:
        super().__init__(identifier, "Of any size", table(default_size))
        self._table_of, self.sizes, self.default_size = table, sizes, default_size
        self.__doc__ = f"{self.__doc__}\n\nShown at the default size, {default_size}; {self._limits()}."

    def __call__(self, n: Any = None, parametrisation: str | None = None) -> Any:  # type: ignore[override]
        if getattr(n, "is_Symbol", False):
            from symgeom.families.symbolic import of_symbolic_size

            return of_symbolic_size(self.key, n, parametrisation)
        if isinstance(n, str) and n[:1].isalpha() and parametrisation is None:
            return super().__call__(n)
        return self.declaration(parametrisation, n).model()

    def declaration(self, parametrisation: str | None = None, n: object = None) -> Declaration:
        if n is None:
            return super().declaration(parametrisation)
        if not is_integer_in(n, self.sizes):
            raise InputError(f"{self.key} has no size {shown(n)}; {self._limits()}")
        return self._declared(self._table_of(int(n)), f"{self.key}:{n}", parametrisation)

    def _limits(self) -> str:
        return f"the size is an integer from {self.sizes[0]} to {self.sizes[-1]}"


def parametrised(key: str, given: str | None, choices: Sequence[str]) -> str:
    """The parametrisation that is meant; the first is the usual one."""
    known = {plain(name): name for name in choices}
    if (chosen := choices[0] if given is None else known.get(plain(str(given)))) is None:
        raise InputError(f"{key} has no parametrisation {shown(given)}; it has {', '.join(choices)}")
    return chosen


def plain(name: str) -> str:
    """What the spellings of a name share: `Student-t`, `student_t` and `StudentT` give `studentt`."""
    return re.sub(r"[-_\s]", "", name.lower()).replace("ised", "ized").replace("centred", "centered")


def shown(given: object) -> str:
    """A user's words for a message. The import waits until one is needed, because it brings in SymPy."""
    from symgeom.algebra.text.names import quoted

    return quoted(given)

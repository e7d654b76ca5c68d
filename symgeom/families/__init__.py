"""The catalogue: well-known families as bare declarations, from which everything is derived.

>>> from symgeom.families import Dirichlet, Gamma
>>> Gamma().parameters, Gamma("scale").parameters, Dirichlet(3).parameters
((a, b), (a, s), (a_1, a_2, a_3))
"""

import tomllib
from collections.abc import Iterator
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from symgeom.errors import InputError
from symgeom.families import sized
from symgeom.families.tables import Declaration, Family, SizedFamily, plain, shown

if TYPE_CHECKING:
    from symgeom.models.model import Model

_FILES = ("line", "half_line", "interval", "moving_support", "discrete", "several_variables")


def _read(stem: str) -> Iterator[Family]:
    """A file has a `kind`, the `variables` of the families that name none, and a table for each family."""
    tables = tomllib.loads((files(__name__) / f"{stem}.toml").read_text(encoding="utf-8"))
    kind, variables = tables.pop("kind"), tables.pop("variables")
    return (Family(identifier, kind, {"variables": variables} | table) for identifier, table in tables.items())


_FAMILIES = sorted([*(family for stem in _FILES for family in _read(stem)), *sized.FAMILIES], key=lambda f: f.key)
_BY_IDENTIFIER = {name: family for family in _FAMILIES for name in (family.__name__, *family.aliases)}
_BY_SPELLING = {plain(name): family for name, family in _BY_IDENTIFIER.items()}

__all__ = ["Declaration", "Wishart", "declarations", "family", "get", "names"]
__all__ += _BY_IDENTIFIER


def Wishart(k: Any, parametrisation: str | None = None) -> Any:
    """The Wishart family of a symbolic size k, in `nu` and the scale matrix `V`. With "scale", `nu` is a constant."""
    from symgeom.families.symbolic import of_symbolic_size

    return of_symbolic_size("wishart", k, parametrisation)


def names() -> list[str]:
    """The key of each family, such as `student_t`, in alphabetical order."""
    return [family.key for family in _FAMILIES]


def declarations() -> list[Declaration]:
    """Each family in its usual parametrisation and default size, in the order of `names()`."""
    return [family.declaration() for family in _FAMILIES]


def family(key: str) -> Family:
    """The callable of a key or an alias, whatever its case and hyphens."""
    if plain(key) not in _BY_SPELLING:
        from symgeom.algebra.text.names import suggestion

        advice = suggestion(key, names()) or "; `symgeom list` shows them all"
        raise InputError(f"there is no family {shown(key)}{advice}")
    return _BY_SPELLING[plain(key)]


def get(name: str) -> "Model":
    """The model of a key such as `gamma`, `gamma:scale`, `dirichlet:4` or `categorical:3:logits`."""
    key, *options = (part.strip() for part in str(name).split(":"))
    chosen = family(key)
    if isinstance(chosen, SizedFamily) and (sizes := [option for option in options if not option[:1].isalpha()]):
        options.remove(sizes[0])
        size: Any = {str(n): n for n in chosen.sizes}.get(sizes[0], sizes[0])
        return chosen.declaration(":".join(options) or None, size).model()
    return chosen.declaration(":".join(options) or None).model()


def __getattr__(name: str) -> Any:
    if name not in _BY_IDENTIFIER:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _BY_IDENTIFIER[name]


def __dir__() -> list[str]:
    return __all__

"""Rewrites the tables of families.md from the catalogue: `python docs/tabulate_families.py`."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from symgeom import families
from symgeom.families.tables import Family, SizedFamily

PAGE = Path(__file__).with_name("families.md")
MARK = "<!-- The rest is written by tabulate_families.py. -->\n"


def code(texts: Iterable[str]) -> str:
    return ", ".join(f"`{text}`" for text in texts)


def rows(family: Family) -> Iterator[str]:
    sized = isinstance(family, SizedFamily)
    for n, name in enumerate(family.parametrisations):
        declared = family.declaration(name)
        arguments = [str(family.default_size)] if sized else []
        arguments += [f'"{name}"'] if n else []
        call = f"`{family.__name__}({', '.join(arguments)})`"
        if not n:
            call += f", also {code(family.aliases)}" * bool(family.aliases)
            call += f", sizes {family.sizes[0]} to {family.sizes[-1]}" if sized else ""
        support = code(f"{x} ∈ {domain}" for x, domain in declared.variables.items())
        domains = code(f"{s} ∈ {domain}" for s, domain in declared.parameters.items())
        domains += f"; constant {code(f'{s} ∈ {d}' for s, d in declared.constants.items())}" * bool(declared.constants)
        domains += f"; where {code(declared.where)}" * bool(declared.where)
        yield f"| {call} | {declared.meaning} | `{declared.density}` | {support} | {domains} |\n"


def page() -> str:
    parts = [PAGE.read_text(encoding="utf-8").partition(MARK)[0], MARK]
    catalogue = [families.family(name) for name in families.names()]
    for kind in sorted({family.kind for family in catalogue}, key=lambda kind: (not kind.startswith("On"), kind)):
        parts.append(f"\n## {kind}\n\n| Family | Meaning | Density | Support | Parameters |\n|---|---|---|---|---|\n")
        parts += [row for family in catalogue if family.kind == kind for row in rows(family)]
    return "".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")

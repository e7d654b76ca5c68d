"""The parts of `symgeom.numerics` that a generated module needs, as source text."""

import ast
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

_LIBRARIES = ("np", "math", "mpmath", "c", "context")  # `np.log` is no use of our own `log`; `c` is an mpmath context


@dataclass(frozen=True)
class _Definition:
    """A statement at the top of a module or class. A class's `text` is only its head."""

    names: frozenset[str]
    text: str
    uses: frozenset[str]  # names, and attributes with a dot in front
    members: tuple["_Definition", ...] = ()


@dataclass(frozen=True)
class Runtime:
    imports: str
    definitions: str


def embedded(code: str, modules: Sequence[str]) -> Runtime:
    """What `code` uses of these modules, directly or not. Of a class only the members that are used are kept."""
    definitions = [definition for module in modules for definition in _parsed(module)[1]]
    used = set(re.findall(r"\.?\w+", code))
    kept: dict[_Definition, list[_Definition]] = {}
    size = 0
    while size < len(used):
        size = len(used)
        kept = {d: [m for m in d.members if _is_wanted(m, used)] for d in definitions if d.names & used}
        used.update(*(part.uses for definition, members in kept.items() for part in (definition, *members)))
    imports = {line for module in modules for line in _parsed(module)[0] if (line[2] or line[1] or line[0]) in used}
    texts = [definition.text + "".join(member.text for member in members) for definition, members in kept.items()]
    return Runtime(_import_block(imports), _spaced(texts))


def defined_names(modules: Sequence[str]) -> set[str]:
    names = {name for module in modules for definition in _parsed(module)[1] for name in definition.names}
    return names | {alias or name or source for module in modules for source, name, alias in _parsed(module)[0]}


def _is_wanted(member: _Definition, used: set[str]) -> bool:
    return not member.names or any(name.startswith("__") or f".{name}" in used for name in member.names)


@cache
def _parsed(module: str) -> tuple[list[tuple[str, str, str]], list[_Definition]]:
    """Its imports from outside the package as (module, name, alias), and its definitions."""
    source = (files("symgeom.numerics") / f"{module}.py").read_text(encoding="utf-8")
    body = ast.parse(source).body
    imports = []
    for statement in body:
        if isinstance(statement, ast.Import):
            imports += [(alias.name, "", alias.asname or "") for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom) and statement.module and not statement.module.startswith("symgeom"):
            imports += [(statement.module, alias.name, alias.asname or "") for alias in statement.names]
    return imports, list(_definitions(body, source.splitlines(keepends=True), 0))


def _definitions(body: Iterable[ast.stmt], lines: Sequence[str], start: int) -> Iterator[_Definition]:
    """Each with the comments and blank lines above it."""
    for statement in body:
        end = statement.end_lineno or start
        if isinstance(statement, ast.ClassDef):
            members = tuple(_definitions(statement.body, lines, statement.lineno))
            head = "".join(lines[start : statement.lineno])
            yield _Definition(
                frozenset([statement.name]), head, _uses(*statement.bases, *statement.decorator_list), members
            )
        else:
            yield _Definition(_names(statement), "".join(lines[start:end]), _uses(statement))
        start = end


def _names(statement: ast.stmt) -> frozenset[str]:
    if isinstance(statement, ast.FunctionDef):
        return frozenset([statement.name])
    if isinstance(statement, ast.AnnAssign) and statement.col_offset:  # a field counts even if nobody reads it
        return frozenset()
    stored = (node for node in ast.walk(statement) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
    return frozenset(node.id for node in stored)


def _uses(*trees: ast.AST) -> frozenset[str]:
    nodes = [node for tree in trees for node in ast.walk(tree)]
    names = [node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)]
    members = [
        node for node in nodes if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") not in _LIBRARIES
    ]
    return frozenset(names + [f".{node.attr}" for node in members])


def _import_block(imports: set[tuple[str, str, str]]) -> str:
    """In the order of isort."""
    sections: dict[bool, list[str]] = {}
    for plain, module in sorted({(not name, module) for module, name, _ in imports}, key=lambda p: (not p[0], p[1])):
        own = sorted((name, alias) for source, name, alias in imports if source == module and plain == (not name))
        items = ", ".join((name or module) + (f" as {alias}" if alias else "") for name, alias in own)
        line = f"import {items}" if plain else f"from {module} import {items}"
        sections.setdefault(module.partition(".")[0] not in sys.stdlib_module_names, []).append(line)
    return "\n\n".join("\n".join(sections[key]) for key in sorted(sections))


def _spaced(texts: Iterable[str]) -> str:
    """Two blank lines around what is longer than a line."""
    blocks = [f"\n\n{text}\n\n\n" if "\n" in text else f"{text}\n" for text in (text.strip("\n") for text in texts)]
    return re.sub(r"\n{4,}", "\n\n\n", "".join(blocks)).strip("\n")

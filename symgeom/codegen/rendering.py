"""The templates in `templates/code`, each a set of macros."""

import math
import re
import textwrap
from collections.abc import Sequence
from functools import cache
from typing import Any

import jinja2

from symgeom.codegen.documentation import escaped


def render(template: str, macro: str, **values: Any) -> str:
    return str(getattr(_environment().get_template(f"code/{template}").module, macro)(**values)).strip("\n")


def finished(module: str, *arguments: Sequence[str]) -> str:
    """The text of a Python file. It tells linters of what the user's own names, in these lists, bring about."""
    is_ambiguous = any(name in ("l", "I", "O") for names in arguments for name in names)
    codes = ["E501"] * bool(re.search(r"^.{121}", module, re.M)) + ["E741"] * is_ambiguous
    return f"# ruff: noqa: {', '.join(codes)}\n" * bool(codes) + module + "\n"


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("symgeom"), undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"escaped": escaped, "literal": _literal, "folded": _folded}
    return environment


def _literal(value: Any) -> str:
    """Python for a number or nested sequences of them."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_literal, value))}]"
    return repr(value) if math.isfinite(value) else f'float("{value}")'


def _folded(text: str, indent: int) -> str:
    """Code that is inside brackets, over as many lines as it takes."""
    return f"\n{' ' * indent}".join(textwrap.wrap(text, 100, break_long_words=False, break_on_hyphens=False))

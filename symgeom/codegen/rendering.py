"""The templates in `templates/code`, each a set of macros."""

import math
import textwrap
from functools import cache
from typing import Any

import jinja2

from symgeom.codegen.documentation import escaped


def render(template: str, macro: str, **values: Any) -> str:
    return str(getattr(_environment().get_template(f"code/{template}").module, macro)(**values)).strip("\n")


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

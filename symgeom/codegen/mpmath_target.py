"""The mpmath target: the kernel's error bound tells how many more bits than the caller's it needs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import sympy

from symgeom.algebra.quantity import Quantity
from symgeom.codegen.accuracy import with_errors
from symgeom.codegen.documentation import describe, wrapped
from symgeom.codegen.embedding import defined_names, embedded
from symgeom.codegen.functions import branches
from symgeom.codegen.names import claim, defaults_of, module_names
from symgeom.codegen.one_precision.program import DOMAIN, closed_form, domain_tests
from symgeom.codegen.one_precision.python import kernel
from symgeom.codegen.one_precision.routines import Routine
from symgeom.codegen.printer import PythonPrinter
from symgeom.codegen.rendering import finished, render
from symgeom.codegen.schedule import schedule

RUNTIME = ("multiprecision", "resolution", "any_precision")
_KERNEL = "Whether they are accurate, and the distinct components."
_ERRORS = "Each component, and a bound on its error in epsilons."
_RETURNS = (
    "Returns `mpf` values of {shape}, to mpmath's precision: NaN outside the domain, and the limit on its boundary."
)


def module(quantities: Sequence[Quantity], title: str) -> tuple[str, list[str]]:
    """The source, and the name of each quantity's function in it."""
    names, arguments, taken = module_names(quantities, defined_names(RUNTIME))
    functions, kernels = [], []
    for quantity, name, own in zip(quantities, names, arguments, strict=True):
        lowered = closed_form(_with_default_branch(quantity), "mpmath")
        form = lowered.careful
        routines = [
            Routine(claim(f"_{name}_domain", taken), DOMAIN, own, domain_tests(lowered)),
            Routine(claim(f"_{name}_kernel", taken), _KERNEL, own, (form.accurate, *form.values)),
            Routine(claim(f"_{name}_errors", taken), _ERRORS, own, with_errors(lowered.direct.values)),
        ]
        kernels += [kernel(routine, PythonPrinter(schedule(routine.outputs), own, ())) for routine in routines]
        functions.append(
            {
                "name": name,
                "docstring": describe(quantity, name, own, returns=_RETURNS),
                "evaluator": claim(f"_{name}", taken),
                "program": {"arguments": own, "defaults": defaults_of(quantity, own)},
                "routines": routines,
                "anchors": lowered.anchors,
                "layout": np.reshape(lowered.layout, quantity.shape).tolist(),
                "otherwise": float(quantity.otherwise),
            }
        )
    parts = {
        "kernels": render("standalone.py.jinja", "kernels", kernels=kernels),
        "evaluators": render("mpmath.py.jinja", "evaluators", functions=functions),
    }
    runtime = embedded("\n".join(parts.values()), RUNTIME)
    text = render("mpmath.py.jinja", "module", title=wrapped(title), functions=functions, runtime=runtime, **parts)
    return finished(text, *arguments), names


def _with_default_branch(quantity: Quantity) -> Quantity:
    """At the default values, terms drop out that may be undefined."""
    if not quantity.defaults:
        return quantity
    usual = sympy.And(*(sympy.Eq(symbol, value) for symbol, value in quantity.defaults.items()))
    components = {
        index: branches((expr.xreplace(quantity.defaults), usual), (expr, sympy.true))
        for index, expr in quantity.components.items()
    }
    return replace(quantity, components=components)

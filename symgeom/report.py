"""The geometry of one model, as text, as a LaTeX document and as a Python module."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import jinja2
import jinja2.sandbox
from sympy import S, Tuple

from symgeom.algebra.quantity import Notation, Quantity
from symgeom.codegen import module
from symgeom.errors import CodeGenerationError, InputError, SymgeomError
from symgeom.formula import Formula
from symgeom.geometry.potential import Potential
from symgeom.latex import escape, facts, plain
from symgeom.latex.names import Names
from symgeom.latex.style import points_of
from symgeom.latex.typeset import latex
from symgeom.models.model import Model

_MOST_NODES = 12_000  # of one typeset quantity: some pages


class Section(NamedTuple):
    """What a template gets for one quantity, all of it LaTeX."""

    title: str
    function: str
    display: str  # empty if it is too long
    derivation: str


@dataclass(frozen=True)
class Report:
    model: Model | Potential
    formulas: tuple[Formula, ...]
    special_cases: tuple[Formula, ...]  # shown after the formula of their name, and not in the module
    omissions: tuple[str, ...]  # sentences that say what is missing, and why

    def text(self) -> str:
        model, given = self.model, self._density(Names(()))
        if isinstance(model, Potential):
            definition = plain.readable(given)
        else:
            variables, parameters = (", ".join(map(plain.expression, s)) for s in (model.variables, model.coordinates))
            definition = plain.wrapped(f"p({variables}; {parameters}) = {plain.expression(model.density)}")
        blocks = [[plain.printable(model.name), definition, _domain(given)]]
        for title, quantity, derivation in self._shown():
            notes = [_domain(quantity)] * _has_own_domain(quantity) + [f"[{plain.printable(n)}]" for n in derivation]
            blocks.append([title, plain.readable(quantity), *notes])
        if self.omissions:
            blocks.append(["Left out", *map(plain.printable, self.omissions)])
        return "\n\n".join("\n".join(block).replace("\n", "\n  ") for block in blocks)

    def module(self) -> tuple[str, list[str]]:
        """Standalone NumPy code, in which alpha is 0 unless it is given; and what it lacks, and why."""
        alpha = self.model.alpha
        quantities = [formula.quantity for formula in self.formulas]
        quantities = [replace(q, defaults={alpha: S.Zero}) if alpha in q.arguments else q for q in quantities]
        source = partial(module.source, target="numpy", title=self.model.name)
        try:
            return source(quantities), []
        except CodeGenerationError:
            refusals = {q.notation.name: cause for q in quantities if (cause := _refusal(source, q))}
            if "metric" in refusals or not refusals:
                raise
        kept = [quantity for quantity in quantities if quantity.notation.name not in refusals]
        return source(kept), [f"{name}: {cause}" for name, cause in refusals.items()]

    def document(self, width: str = "one-column", template: Path | None = None) -> str:
        """A complete LaTeX document, from the built-in template or the user's own."""
        model = self.model
        names = Names((*model.coordinates, *model.constants, model.alpha, *getattr(model, "variables", ())))
        typeset = partial(_display, names=names, width=width)
        sections = [
            Section(
                escape.text(title),
                escape.text(quantity.notation.name),
                typeset(quantity, domain=_has_own_domain(quantity)),
                escape.text(" ".join(f"{line[:1].upper()}{line[1:]}." for line in derivation)),
            )
            for title, quantity, derivation in self._shown()
        ]
        shown = (formula.quantity for formula in self.formulas if not _is_vast(formula.quantity))
        values = [value for quantity in (self._density(names), *shown) for value in quantity.components.values()]
        return _render(
            template,
            title=escape.text(model.name),
            width=width,
            points=points_of(width),
            density=typeset(self._density(names), domain=True),
            coordinates=", ".join(f"${names[coordinate]}$" for coordinate in model.coordinates),
            alpha=names[model.alpha] if any(model.alpha in f.arguments for f in self.formulas) else "",
            glossary=[entry for entry in names.glossary(values) if entry.tex not in ("e", r"\pi")],
            sections=sections,
            formulas={formula.quantity.notation.name: formula for formula in self.formulas},
            omissions=list(map(escape.text, self.omissions)),
        )

    def _shown(self) -> Iterator[tuple[str, Quantity, list[str]]]:
        """Titles, quantities and how they were found. Only an expectation says how; the rest is calculus on those."""
        for formula in self.formulas:
            notation = formula.quantity.notation
            own = notation.name in ("metric", "skewness", "entropy")
            yield notation.title, formula.quantity, str(formula.derivation).replace("**", "^").splitlines() * own
            for case in self.special_cases:
                if case.quantity.notation == notation and case.quantity.components != formula.quantity.components:
                    yield f"{notation.title} of the Levi-Civita connection", case.quantity, []

    def _density(self, names: Names) -> Quantity:
        """Or the potential."""
        model = self.model
        if isinstance(model, Potential):
            return model.potential().quantity
        variables, parameters = (", ".join(names[symbol] for symbol in s) for s in (model.variables, model.coordinates))
        letter = names.unused(("p", "f", r"\mathsf{p}"))
        notation = Notation("density", "Density", f"{letter}({variables}; {parameters})")
        arguments = (*model.variables, *model.coordinates, *model.constants)
        region = model.support.extended(model.region.domains, model.region.where)
        return Quantity(notation, (), {(): model.density}, (), arguments, region)


def derive(model: Model | Potential, progress: Callable[[str], None] = lambda step: None) -> Report:
    """Everything that the model has. Only the lack of a Fisher metric is an error."""
    progress("metric")
    formulas = [model.metric()]
    left_out: dict[str, list[str]] = {}

    def attempt(method: Callable[..., Formula], *arguments: object) -> bool:
        name = method.__name__.replace("_", " ")
        progress(name)
        try:
            formulas.append(method(*arguments))
        except SymgeomError as error:
            left_out.setdefault(str(error), []).append(name)
            return False
        return True

    attempt(model.inverse_metric)
    attempt(model.volume_element)
    skewed = attempt(model.skewness)
    if not skewed:
        next(reversed(left_out.values())).append(f"every {model.alpha} but 0")
    for method in (model.connection, model.christoffel, model.riemann, model.ricci, model.scalar_curvature):
        attempt(method, model.alpha if skewed else 0)
    special_cases = []
    if skewed and formulas[-1].quantity.notation.name == "scalar_curvature":
        special_cases.append(model.scalar_curvature(0))
    if isinstance(model, Potential):
        for part in (model.dual_coordinates, model.dual_potential, model.primal_coordinates, model.dual_metric):
            attempt(part)
        attempt(model.divergence)
    else:
        attempt(model.entropy)
    omissions = tuple(f"{', '.join(names)}: {cause}" for cause, names in left_out.items())
    return Report(model, tuple(formulas), tuple(special_cases), omissions)


def _has_own_domain(quantity: Quantity) -> bool:
    return quantity.notation.name == "dual_potential"


def _domain(quantity: Quantity) -> str:
    return plain.wrapped(f"for {plain.phrases(facts.domain(quantity.region, list(quantity.region.domains)))}")


def _refusal(source: Callable[[list[Quantity]], str], quantity: Quantity) -> str:
    try:
        source([quantity])
    except CodeGenerationError as error:
        return str(error)
    return ""


def _is_vast(quantity: Quantity) -> bool:
    return plain.is_larger(Tuple(*quantity.components.values()), _MOST_NODES)


def _display(quantity: Quantity, names: Names, width: str, domain: bool) -> str:
    if _is_vast(quantity):
        return ""
    # One spelling throughout, even where only some of the symbols occur.
    symbols = {symbol: names[symbol] for symbol in quantity.arguments}
    form = "matrix" if len(quantity.shape) == 2 and quantity.shape[0] > 1 and quantity.components else "components"
    return latex(quantity, form=form, width=width, symbols=symbols, environment="align*", domain=domain)


def _render(template: Path | None, **variables: object) -> str:
    environment = jinja2.sandbox.SandboxedEnvironment(
        loader=jinja2.PackageLoader("symgeom"),
        block_start_string=r"\BLOCK{",
        block_end_string="}",
        variable_start_string=r"\VAR{",
        variable_end_string="}",
        comment_start_string=r"\#{",
        comment_end_string="}",
        trim_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    if template is None:
        return environment.get_template("latex/sheet.tex").render(variables)
    try:
        return environment.from_string(template.read_text(encoding="utf-8-sig")).render(variables)
    except jinja2.TemplateSyntaxError as error:
        raise InputError(f"{template}, line {error.lineno}: {error.message}") from None
    except jinja2.TemplateNotFound as error:
        raise InputError(f"{template}: there is no built-in template {error.name!r}") from None
    except (jinja2.TemplateError, ArithmeticError, TypeError, ValueError) as error:  # a template computes, and can fail
        raise InputError(f"{template}: {error}") from None

"""The geometry of one model or potential: as text, as a document, as macros and as a module of code."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from sympy import S

from symgeom.algebra.quantity import Quantity
from symgeom.codegen import module
from symgeom.errors import CodeGenerationError, InputError
from symgeom.formula import Formula
from symgeom.geometry.manifold import StatisticalManifold
from symgeom.latex import facts, plain
from symgeom.latex.names import Entry
from symgeom.latex.style import names_for
from symgeom.progress import tracked
from symgeom.report import macro_file, quantities
from symgeom.report.contents import Contents, Part
from symgeom.report.documents import LATEX, Document, Format, Template, Typesetter, Width, render


class Section(NamedTuple):
    """What a template gets for one quantity, ready for its format."""

    title: str
    function: str
    display: str  # empty if it is too long
    derivation: str
    is_minor: bool


@tracked
@dataclass(frozen=True)
class Report(Document):
    model: StatisticalManifold
    formulas: dict[str, Formula]  # by the name of their function
    parts: tuple[Part, ...]
    omissions: tuple[str, ...]  # sentences that say what is missing, and why

    _stem = "sheet"

    def text(self) -> str:
        """For a terminal."""
        given = quantities.definition(self.model)
        blocks = [[plain.printable(self.model.name), plain.readable(given), _domain(given)]]
        for title, function, quantity, notes, has_domain, _ in self.parts:
            lines = [plain.readable(quantity) if quantity else f"too long to show; the module has it as {function}"]
            lines += [_domain(quantity)] if quantity and has_domain else []
            blocks.append([title, *lines, *(f"[{plain.printable(note)}]" for note in notes)])
        if wald := self.formulas.get("wald_statistic"):
            size = f"{wald.arguments[-1]} is the sample size"
            blocks.append(["Symbols", f"{size}; _hat marks the MLE, and _0 the value under the hypothesis"])
        if self.omissions:
            blocks.append(["Left out", *map(plain.printable, self.omissions)])
        return "\n\n".join("\n".join(block).replace("\n", "\n  ") for block in blocks)

    def module(self, target: str = "numpy") -> tuple[str, list[str]]:
        """Standalone code, in which alpha is 0 unless it is given; and what it lacks, and why."""
        files, lacking = self.code_files(target)
        return next(iter(files.values())), lacking

    def code_files(self, target: str) -> tuple[dict[str, str], list[str]]:
        """The same as the text for each suffix, since C has a header too."""
        alpha = self.model.alpha
        coded = [formula.quantity for formula in self.formulas.values()]
        coded = [replace(q, defaults={alpha: S.Zero}) if alpha in q.arguments else q for q in coded]
        source = partial(module.files, target=target, title=self.model.name)
        try:
            return source(coded), []
        except CodeGenerationError:
            refusals = {q.notation.name: cause for q in coded if (cause := _refusal(source, q))}
            if "metric" in refusals or not refusals:
                raise
        kept = [quantity for quantity in coded if quantity.notation.name not in refusals]
        return source(kept), [f"{name}: {cause}" for name, cause in refusals.items()]

    def macros(self, prefix: str | None = None, width: Width = "one-column", template: Template = None) -> str:
        r"""A file for \input with a macro for each formula that fits a page, such as \WeibullMetric."""
        prefix = (self.model.name or "model") if prefix is None else prefix
        shown = {
            f"{prefix} {part.function}": Formula(part.quantity)
            for part in self.parts
            if part.function and part.quantity
        }
        bodies = macro_file.bodies_of(shown, width, beside=quantities.symbols_of(self.model))
        fitting = {name: body for name, body in bodies.items() if macro_file.fits_a_page(body)}
        return render(LATEX, "macros", template, {"macros": fitting})

    def _variables(self, style: Format, width: Width) -> dict[str, Any]:
        model = self.model
        setter = Typesetter(style, width, quantities.symbols_of(model))
        given = quantities.definition(model)
        volume = self.formulas.get("volume_element")
        determinant = volume.expr**2 if volume else None
        return {
            "title": style.text(model.name),
            "subject": "Model" if given.notation.name == "density" else given.notation.title,
            "density": setter.display(given, domain=True),
            "coordinates": ", ".join(f"${setter.names[coordinate]}$" for coordinate in model.coordinates),
            "alpha": setter.names[model.alpha] if "skewness" in self.formulas else "",
            "has_torsion": "torsion" in self.formulas,
            "sections": [
                Section(
                    style.text(title),
                    style.text(function),
                    setter.display(quantity, domain=has_domain, determinant=determinant) if quantity else "",
                    style.text(" ".join(f"{note[:1].upper()}{note[1:]}." for note in notes)),
                    is_minor,
                )
                for title, function, quantity, notes, has_domain, is_minor in self.parts
            ],
            "glossary": [*setter.glossary(), *self._sample_glossary()],
            "formulas": self.formulas,
            "omissions": list(map(style.text, self.omissions)),
        }

    def _sample_glossary(self) -> list[Entry]:
        """What the estimators and test statistics are written in."""
        if not (wald := self.formulas.get("wald_statistic")):
            return []
        names = names_for(wald.quantity, {}, "subscripts", quantities.symbols_of(self.model))
        estimate, hypothesis, size = (names[wald.arguments[place]] for place in (0, self.model.dimension, -1))
        return [
            Entry(size, "the sample size", True),
            Entry(estimate, f"the maximum likelihood estimate of ${names[self.model.coordinates[0]]}$", True),
            Entry(hypothesis, "its value under the hypothesis", True),
        ]


@tracked
def derive(model: StatisticalManifold, *, inference: bool = False) -> Report:
    """Everything that a manifold has, and on request its inference."""
    if not isinstance(model, StatisticalManifold):
        raise InputError(f"expected a model or a potential, not {type(model).__name__}")
    contents = Contents(model, inference)
    omissions = tuple(f"{', '.join(names)}: {cause}" for cause, names in contents.left_out.items())
    return Report(model, contents.formulas, tuple(contents.parts), omissions)


def _domain(quantity: Quantity) -> str:
    return plain.wrapped(f"for {plain.phrases(facts.domain(quantity.region, list(quantity.region.domains)))}")


def _refusal(source: Callable[[list[Quantity]], object], quantity: Quantity) -> str:
    try:
        source([quantity])
    except CodeGenerationError as error:
        return str(error)
    return ""

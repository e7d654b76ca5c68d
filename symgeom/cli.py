"""The `symgeom` command. SymPy is imported only once there is something to derive."""

import codecs
import io
import keyword
import re
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from symgeom.errors import InputError, SymgeomError
from symgeom.latex.escape import LETTERS

_INTERRUPTED = 130
_ASCII = {"′": "'", "″": "''", "‴": "'''", "≤": "<=", "≥": ">=", "≠": "!=", "∞": "oo", "∈": "in", "…": "...", "–": "-"}
_ASCII |= {"ℝ": "R", "ℤ": "Z", "∫": "integral", "∑": "sum"} | {letter: name for name, letter in LETTERS.items()}


class _Command(click.Group):
    """Ends every foreseeable failure with one line."""

    def main(self, *arguments: Any, **options: Any) -> Any:
        codecs.register_error("symgeom", _spell_out)
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="symgeom")
        return super().main(*arguments, **options)

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            context.exit(_INTERRUPTED)
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        except SymgeomError as error:
            cause = str(error)
        raise click.ClickException("".join(c if c.isprintable() else "?" for c in " ".join(cause.split())))


@click.group(cls=_Command, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="symgeom", prog_name="symgeom", message="%(prog)s %(version)s")
def main() -> None:
    """Symbolic information geometry: from a density to formulas, LaTeX and fast code."""


@main.command()
@click.argument("model")
@click.option(
    "-o",
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write a LaTeX document and a NumPy module here, named like MODEL.",
)
@click.option("--pdf", is_flag=True, help="Also run pdflatex on the document.")
@click.option(
    "--width",
    type=click.Choice(["one-column", "two-column"]),
    default="one-column",
    show_default=True,
    help="The layout that long formulas are broken for.",
)
@click.option(
    "--template",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A Jinja2 template of your own for the document.",
)
def derive(model: str, out: Path | None, pdf: bool, width: str, template: Path | None) -> None:
    """Derive the metric, connections, curvature and entropy of a model.

    MODEL is a TOML file, or a name from `symgeom list`. The formulas are printed; files are written only with --out.
    """
    if out is None and (pdf or template):
        raise click.UsageError(f"{'--pdf' if pdf else '--template'} needs --out DIR")
    source = Path(model)
    is_file = source.is_file() or not re.fullmatch(r"[\w :-]+", model)
    stem = source.stem if is_file else re.sub(r"\W+", "_", model.strip())
    names = [f"{stem}.{suffix}" for suffix in ("tex", "py", "pdf") if pdf or suffix != "pdf"]
    if out:
        _check([out / name for name in names], inputs=[source, *([template] if template else [])])
    with _progress() as progress:
        from symgeom import families, modelfile, report
        from symgeom.latex import pdf as tex

        if pdf:
            tex.pdflatex()
        loaded = modelfile.load(source) if is_file else families.get(model)
        with _naming(model):
            found = report.derive(loaded, progress)
        progress("formulas")
        text = found.text()
        if out:
            progress("code")
            with _naming(model):
                code, lacking = found.module()
            progress("LaTeX")
            document = found.document(width, template)
            contents = [document.encode(), code.encode()]
            if pdf:
                progress("PDF")
                contents.append(tex.pdf(document, template.parent if template else None))
            # Files first, so that a reader who stops early, as `head` does, still gets them.
            _write(out, dict(zip(names, contents, strict=True)))
            text += _summary([out / name for name in names], lacking)
    _show(text)


@main.command("list")
def list_families() -> None:
    """List the families that `symgeom derive` knows by name.

    Each has its parameters in brackets, and its constants after a semicolon. A family of any size takes the size after
    a colon, as in dirichlet:4.
    """
    from symgeom import families

    catalogue = map(families.family, families.names())
    declarations = [family.declaration(choice) for family in catalogue for choice in family.parametrisations]
    column = max(len(declaration.key) for declaration in declarations)
    for declaration in declarations:
        constants = f"; {', '.join(declaration.constants)}" if declaration.constants else ""
        _show(f"{declaration.key:{column}}  {declaration.name} [{', '.join(declaration.parameters)}{constants}]")


def _show(text: str) -> None:
    click.echo(text, file=sys.stdout)  # left to itself, click writes UTF-8 to an ASCII terminal


def _check(targets: Iterable[Path], inputs: list[Path]) -> None:
    """Refuses, before any work, what could not be written or would destroy an input."""
    for target in targets:
        if target.is_dir():
            raise InputError(f"{target}: is a directory")
        if target.exists() and any(source.exists() and target.samefile(source) for source in inputs):
            raise InputError(f"{target}: writing it would overwrite an input; choose another --out")


def _write(folder: Path, files: Mapping[str, bytes]) -> None:
    """No earlier file is touched until all the new ones are on the disk, and then each is replaced in one step."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(dir=folder, prefix=".symgeom-") as staging:
            for name, content in files.items():
                Path(staging, name).write_bytes(content)
            for name in files:
                Path(staging, name).replace(folder / name)
    except OSError as error:
        raise InputError(f"{folder}: cannot write there: {error.strerror}") from None


def _summary(written: list[Path], lacking: list[str]) -> str:
    module = written[1]
    lines = [f"Wrote {', '.join(map(str, written))}", *(f"The module lacks {omission}" for omission in lacking)]
    if not module.stem.isidentifier() or keyword.iskeyword(module.stem):
        lines.append(f"`import` cannot name this module; load it with runpy.run_path({str(module)!r})")
    return "\n\n" + "\n".join(lines)


@contextmanager
def _naming(model: str) -> Iterator[None]:
    try:
        yield
    except SymgeomError as error:
        raise SymgeomError(f"{model}: {error}") from None


@contextmanager
def _progress() -> Iterator[Callable[[str], None]]:
    """On a terminal, once the work has taken a second, keeps one line that shows the step and the time."""
    steps, start, done = ["model"], time.monotonic(), threading.Event()

    def show() -> None:
        line = ""
        while not done.wait(0.2 if line else 1.0):
            line = f"working on the {steps[-1]} ({time.monotonic() - start:.0f} s)".ljust(len(line))
            click.echo(f"\r{line}", err=True, nl=False)
        if line:
            click.echo(f"\r{' ' * len(line)}\r", err=True, nl=False)

    if not sys.stderr.isatty():
        yield steps.append
        return
    ticker = threading.Thread(target=show, daemon=True)
    ticker.start()
    try:
        yield steps.append
    finally:
        done.set()
        ticker.join()


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    """For a terminal whose encoding lacks a character: ψ′ becomes psi'."""
    assert isinstance(error, UnicodeEncodeError)
    character = error.object[error.start]
    return _ASCII.get(character, ascii(character)[1:-1]), error.start + 1

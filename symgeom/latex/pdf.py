"""From a LaTeX document to a PDF."""

import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from symgeom.errors import SymgeomError

_PATIENCE = 120  # seconds


def pdflatex() -> str:
    """Where the program is."""
    if found := shutil.which("pdflatex"):
        return found
    raise SymgeomError("a PDF needs pdflatex, which is not on the PATH: install TeX Live or MiKTeX, or leave out --pdf")


def pdf(document: str, inputs: Path | None = None) -> bytes:
    """Runs pdflatex in a temporary directory. It looks for classes and packages in `inputs` too."""
    command = [pdflatex(), "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "document.tex"]
    search = [*([str(inputs.resolve())] if inputs else []), os.environ.get("TEXINPUTS", "")]
    environment = os.environ | {"TEXINPUTS": os.pathsep.join([".", *search]), "max_print_line": "1000"}
    with TemporaryDirectory() as folder:
        Path(folder, "document.tex").write_text(document, encoding="utf-8")
        for _ in range(2):  # references settle in a second run
            log = _run(command, folder, environment)
            if "Rerun to get" not in log:
                break
        result = Path(folder, "document.pdf")
        if not result.exists():
            raise SymgeomError("pdflatex made no page")
        return result.read_bytes()


def _run(command: list[str], folder: str, environment: dict[str, str]) -> str:
    try:
        run = subprocess.run(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PATIENCE
        )
    except subprocess.TimeoutExpired:
        raise SymgeomError(f"pdflatex did not finish in {_PATIENCE} s") from None
    log = run.stdout.decode(errors="replace")
    if run.returncode:
        causes = [line.removeprefix("! ") for line in log.splitlines() if line.startswith(("! ", "l."))]
        raise SymgeomError(f"pdflatex failed: {' '.join(causes[:2]) or f'exit status {run.returncode}'}")
    return log

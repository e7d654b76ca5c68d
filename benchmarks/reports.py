"""Compiles the documents of every catalogue family in both layouts, and lists each overfull box.

python benchmarks/reports.py [--out DIR] [FAMILY ...]
"""

import argparse
import re
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from symgeom import NotRegularError, families, report
from symgeom.latex.style import WIDTHS


def faults(document: str, path: Path) -> list[str]:
    path.write_text(document, encoding="utf-8")
    command = ["pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", path.name]
    subprocess.run(command, cwd=path.parent, capture_output=True)
    log = path.with_suffix(".log").read_text(errors="replace")
    return [f"{path.name}: {line}" for line in re.findall(r"^(?:Overfull|Missing character|! ).*", log, re.MULTILINE)]


def check(name: str, folder: Path) -> list[str]:
    """Prints the CPU seconds of the derivation, the module and the typesetting."""
    model, marks = families.get(name), [time.process_time()]
    try:
        sheet = report.derive(model)
    except NotRegularError:
        print(f"{name:30} has no Fisher metric")
        return []
    marks.append(time.process_time())
    lacking = sheet.module()[1]
    marks.append(time.process_time())
    documents = {"sheet": sheet, "appendix": report.appendix(model)}
    sources = {f"{kind}-{width}": document.latex(width) for kind, document in documents.items() for width in WIDTHS}
    marks.append(time.process_time())
    seconds = " ".join(f"{end - start:5.1f}" for start, end in pairwise(marks))
    print(f"{name:30} {seconds}  {' | '.join([*sheet.omissions, *lacking])}", flush=True)
    return [
        line for key, tex in sources.items() for line in faults(tex, folder / f"{name.replace(':', '_')}-{key}.tex")
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=families.names(), metavar="FAMILY")
    parser.add_argument("--out", type=Path, help="keep the documents here")
    arguments = parser.parse_args()
    count = 0
    with TemporaryDirectory() as scratch:
        folder = arguments.out or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for name in arguments.names:
            for fault in check(name, folder):
                count += 1
                print(f"  {fault}", flush=True)
    print(f"{count} faults in {len(arguments.names)} families")
    return int(count > 0)


if __name__ == "__main__":
    sys.exit(main())

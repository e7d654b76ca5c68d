"""Compiles the documents of every catalogue family in both layouts, and lists each overfull box.

Their Markdown is rendered by KaTeX and MathJax, from `npm install katex mathjax-full@3` on NODE_PATH.

python benchmarks/reports.py [--out DIR] [FAMILY ...]
"""

import argparse
import json
import re
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from symgeom import NotRegularError, families, report
from symgeom.latex.style import WIDTHS

RENDER = r"""
const katex = require("katex"), part = name => require("mathjax-full/js/" + name);
part("input/tex/ams/AmsConfiguration");
part("handlers/html").RegisterHTMLHandler(part("adaptors/liteAdaptor").liteAdaptor());
const InputJax = new (part("input/tex").TeX)({packages: ["base", "ams"], formatError: (_, error) => {throw error}});
const page = part("mathjax").mathjax.document("", {InputJax});
for (const [name, tex] of JSON.parse(require("fs").readFileSync(0, "utf8")))
    try {
        katex.renderToString(tex, {displayMode: true, strict: "error"});
        page.convert(tex, {display: true, end: part("core/MathItem").STATE.CONVERT});
    } catch (error) { console.log(`${name}: ${error.message}`) }
"""
fragments: list[tuple[str, str]] = []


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
    for document in documents.values():
        fragments.extend((name, tex) for tex in re.findall(r"(?s)\$\$\n(.*?)\n\$\$", document.markdown()))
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
    done = subprocess.run(["node", "-e", RENDER], input=json.dumps(fragments), capture_output=True, text=True)
    print(done.stdout + done.stderr, end="")
    count += len(done.stdout.splitlines()) + bool(done.returncode)
    print(f"{count} faults in {len(arguments.names)} families")
    return int(count > 0)


if __name__ == "__main__":
    sys.exit(main())

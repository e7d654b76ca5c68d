"""Fixtures for the programs that some tests need, the rule that CI skips nothing, and a lazier collector."""

import gc
import json
import os
import shutil
import subprocess

import pytest

_RENDER = """
const katex = require("katex");
for (const tex of JSON.parse(require("fs").readFileSync(0, "utf8")))
    katex.renderToString(tex, {displayMode: true, strict: "error"});
"""


def pytest_collection_finish():
    """Most of what tests leave behind is in caches, where a search for garbage is wasted."""
    gc.freeze()
    gc.set_threshold(20_000, 20, 100)


def _without_skip(report):
    if report.skipped and os.environ.get("SYMGEOM_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"SYMGEOM_NO_SKIPS is set, but this was skipped: {report.longrepr}"
        vars(report).pop("wasxfail", None)
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _without_skip((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _without_skip((yield))


@pytest.fixture
def pdflatex(tmp_path):
    """Compiles a document and returns the log."""
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex (Debian: texlive-latex-recommended)")

    def run(document):
        (tmp_path / "test.tex").write_text(document, encoding="utf-8")
        command = ["pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "test.tex"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout[-2000:]
        return (tmp_path / "test.log").read_text(errors="replace")

    return run


@pytest.fixture
def katex():
    """Renders fragments, and fails on the first that KaTeX refuses."""
    if not shutil.which("node") or subprocess.run(["node", "-e", "require('katex')"], capture_output=True).returncode:
        pytest.skip("needs node, and KaTeX (npm install katex) on NODE_PATH")

    def run(fragments):
        done = subprocess.run(["node", "-e", _RENDER], input=json.dumps(fragments), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-2000:]

    return run

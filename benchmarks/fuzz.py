"""Random and damaged input for the text, LaTeX and model-file readers, all the way to a manifold.

Run it as `python benchmarks/fuzz.py {text,latex,file} SECONDS SEED`. It works for that much CPU time, prints each bad
outcome with its input and then the counts, and exits with 1 if there was one. Good outcomes are a model, a formula and
an error of one short line; an input that only respells another must also have that one's value.
"""

import argparse
import cmath
import faulthandler
import json
import os
import random
import re
import resource
import signal
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from collections.abc import Iterator
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import suppress
from itertools import count
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import sympy
from sympy import Expr, Rational

import symgeom as sg
from symgeom import deadlines
from symgeom.algebra.precise import evaluator
from symgeom.algebra.scope import Scope
from symgeom.algebra.text.functions import FUNCTIONS
from symgeom.algebra.text.latex.commands import FORMS, SIGNS
from symgeom.errors import SymgeomError
from symgeom.expectation import fallback
from symgeom.latex.names import Names
from symgeom.latex.printer import Printer
from symgeom.quantum import QuantumModel
from symgeom.systems import SpectralModel

MEMORY = 2 << 30
READING, PATIENCE = 7, 10  # seconds of CPU after which symgeom must give an input up, and after which it is a hang
LONGEST_MESSAGE = 360
GOOD = ("model", "formula", "clear error", "clear error for a respelling", "out of time")

SYMBOLS = x, a, mu, sigma = sympy.symbols("x a mu sigma_1")
SCOPE = Scope({"symbols": SYMBOLS}, imaginary=True)
POINT = {x: Rational(37, 101), a: Rational(61, 103), mu: Rational(83, 107), sigma: Rational(131, 109)}
BUILDERS = {
    "density": sg.Model,
    "log_density": sg.Model.from_log_density,
    "potential": sg.Potential,
    "spectrum": SpectralModel,
    "transfer_function": SpectralModel.from_transfer_function,
    "state": QuantumModel,
    "hamiltonian": QuantumModel.from_hamiltonian,
}
# Each is valid if # is positive and @ is real. Both are replaced by formulas in the parameters.
TEMPLATES: list[tuple[str, Any, dict[str, Any]]] = [
    ("density", "# exp(-# x)", {"variables": {"x": "(0, oo)"}}),
    ("density", "exp(-(x - @)^2/(2 (#)^2))/(# sqrt(2 pi))", {"variables": {"x": "R"}}),
    ("density", "(#)^a x^(a - 1) exp(-# x)/gamma(a)", {"variables": {"x": "x > 0"}}),
    ("density", "x^(# - 1) (1 - x)^(a - 1)/beta(#, a)", {"variables": {"x": "[0, 1]"}, "where": "a + mu < 3"}),
    ("density", "exp(-abs(x - @)/#)/(2 (#))", {"variables": {"x": "(-oo, oo)"}}),
    ("density", "(#)^x exp(-#)/x!", {"variables": {"x": "{0..oo}"}}),
    ("density", "binomial(4, x) (#)^x/(1 + #)^4", {"variables": {"x": "{0, 1, ..., 4}"}}),
    ("density", "Piecewise((# exp(-# x), x >= 0), (0, True))", {"variables": {"x": "real"}}),
    ("log_density", "log(#) - (# + 1) log(x)", {"variables": {"x": "[1, oo)"}}),
    ("log_density", "@ x", {"variables": {"x": "{-1, 1}"}, "normalize": True}),
    ("log_density", "-# x^2", {"variables": {"x": "R"}, "normalize": True}),
    ("potential", "# exp(x) + @ x", {"coordinates": {"x": "R"}}),
    ("potential", "x log(x) - # log(1 - x)", {"coordinates": {"x": "0 < x < 1"}}),
    ("spectrum", "#/(1 - 2 a cos(x) + a^2)", {"frequency": "x"}),
    ("spectrum", "exp(@ cos(x) + a)", {"frequency": "x"}),
    ("transfer_function", "# (x + a/2)/(x - a)", {"variable": "x"}),
    ("state", [["1/(1 + #)", "0"], ["0", "#/(1 + #)"]], {}),
    ("state", ["cos(a)", "exp(i @) sin(a)"], {"kind": "sld"}),
    ("hamiltonian", [["@", "-i a"], ["i a", "0"]], {"kind": "bkm"}),
]
PARAMETERS = {"a": "(0, 1)", "mu": "(0, oo)", "sigma_1": "positive"}
POSITIVE = [
    "(# + #)",
    "(# (#))",
    "(#/#)",
    "((#)^@)",
    "((#)^2)",
    "exp(@)",
    "sqrt(#)",
    "log(1 + #)",
    "cosh(@)",
    "gamma(#)",
]
REAL = ["#", "(-#)", "(@ - @)", "(@ (@))", "(@/#)", "((@)^3)", "log(#)", "sin(@)", "atan(@)", "erf(@)", "abs(@)"]
REAL += ["tanh(@)", "besseli(1, #)", "digamma(#)", "max(@, @)", "((#)!)", "binomial(#, a)", "root(#, 3)"]
LEAVES = ["a", "mu", "sigma_1", "a", "mu", "sigma_1", "1", "2", "3", "12", "0.25", "(2/3)", "pi"]

# A pattern of the plain syntax, and what may stand in its place.
SPELLINGS = {
    r"\bmu\b": ["μ", "µ", "𝜇"],
    r"\bsigma_1\b": ["σ₁", "sigma1", "σ_1", "σ1"],
    r"\bpi\b": ["π"],
    r"\boo\b": ["∞", "inf"],
    r"\bgamma\b": ["Γ", "Gamma"],
    r"\bsqrt\b": ["√"],
    r"\blog\b": ["ln"],
    r"\bexp\b": ["e^", "E**"],
    r"0\.25": ["¼", ".25", "25e-2", "0.2500"],
    r"\^2\b": ["²", "^(2)"],
    r"\^": ["**", " ^ "],
    r"(?<![\de])-": ["−", "–", " - "],
    r"\+": ["＋", " + ", "+\n"],
    "/": ["÷", " / ", "∕"],
    ">=": ["≥", "⩾"],
    r"(?<=[\w)]) (?=[\w(])": ["*", "·", " × ", "  "],
    r"\(([^(),]*)\)": [r"((\1))", r"( \1 )", r"([\1])", r"（\1）"],
    " ": ["\t", "\u00a0", "\u2009", "\r\n", "\u3000"],
}
LATEX_SPELLINGS = {
    r"\\frac\b": [r"\\dfrac", r"\\tfrac", r"\\frac "],
    r"\\left\(([^()]*)\\right\)": [r"(\1)", r"\\bigl(\1\\bigr)", r"\\left[\1\\right]"],
    r"\\log\b": [r"\\ln"],
    r"\\mu\b": ["μ"],
    r"\\sigma_\{?1\}?(?=[ ^])": [r"\\sigma_1", r"\\sigma_{1}"],
    r" (?=[-+])": ["", r"\\,", "\n", r" \\quad ", "~"],
    r"(?s)\A(.+)\Z": [r"$\1$", r"\\[ \1 \\]", r"\\displaystyle \1"],
}
FILE_SPELLINGS = {
    r"\A": ["\ufeff", "# Gödel's μ, \\theta\n\n", "format = 1\n"],
    "\n": ["\r\n", "  \n\n", " # note\n", "\n\t"],
    ' = (?=")': ["=", "\t=\t"],
    r'(?<=[\[ ])"(\d+)"(?=[],])': [r"\1", r"\1.0"],
    r'"\(0, oo\)"': ['"]0, ∞["', "'(0,inf)'", '"""(0, oo)"""'],
    r"\n\Z": [""],
}
NUMBERS = ["0", "1", "-1", "2", "0.5", "1e-30", "1e30", "1e400", "99", "9999", "0.123456789", "oo", "-oo", "i", "e"]
SIGNS_OF_TEXT = [*"()[]{}|,.!^*/+-=<>&~_'\\\"#%$;:\n\0²√∈∞½٣é\u202e\u0301", "..", "and", "or", "not", "True", "x", "y"]
COMMANDS = [
    *SIGNS,
    *FORMS,
    r"\left",
    r"\right",
    r"\text",
    r"\mathrm",
    r"\mathbb",
    r"\hat",
    r"\log",
    r"\psi",
    "^{",
    "_{",
]
COMMANDS += [r"\begin{cases}", r"\end{cases}", r"\operatorname", r"\Gamma", r"\mathbb{1}", "I_", "{}_2F_1"]
DOMAINS = ["(@, @)", "[@, oo)", "(-oo, #]", "{@, @}", "{0..#}", "(0, #) U (#, oo)", "@ < @", "R", "Z", "{0}", "N0"]
CONDITIONS = ["@ < @", "@ >= @ or @ != @", "@ = @", "not @ < # < #", "x < #", "@ ∈ (0, #]"]
VALUES = ["1", "-0.5", "inf", "nan", "true", '""', "[]", "[[]]", "{}", "[0, 1]", "[1, [2]]", "2001-01-01", "07:30:00"]
VALUES += [
    '["x", "x"]',
    '"a"',
    "{ x = 1 }",
    "{ x = { y = [] } }",
    "[{}]",
    "1e999999",
    "0x" + "f" * 5000,
    '[["a"], "a"]',
]
KEYS = [*BUILDERS, "name", "where", "normalize", "kind", "alpha", "f", "mean", "variance", "constants", "format", "x"]
TOKEN = re.compile(r"\\?[A-Za-z]\w*|[\d.]+|\s+|.", re.DOTALL)


class Case(NamedTuple):
    given: Any  # a formula, the keys of a model, or a file's bytes
    clean: Any = None  # what it only respells


class Generator(random.Random):
    def formula(self, form: str, depth: int) -> str:
        """The form with a positive formula for each # and a real one for each @."""
        if depth < 0:
            return re.sub("[#@]", lambda _: self.choice(LEAVES), form)
        forms = {"#": POSITIVE, "@": REAL}
        return re.sub("[#@]", lambda m: self.formula(self.choice(forms[m[0]]), self.randint(-1, depth - 1)), form)

    def model(self) -> dict[str, Any]:
        key, form, others = self.choice(TEMPLATES)
        holes = {ord(hole): self.formula(hole, self.choice((-1, -1, 0, 1))) for hole in "#@"}
        group = "constants" if key == "potential" else "parameters"
        return {key: mapped(lambda text: text.translate(holes), form), **others, group: PARAMETERS}

    def respelled(self, text: str, spellings: dict[str, list[str]]) -> str:
        for pattern, others in spellings.items():
            if self.random() < 0.3:
                text = re.sub(pattern, lambda m, others=others: m.expand(self.choice([*others, r"\g<0>"])), text)
        return text

    def typed(self, text: str, latex: bool) -> str:
        if not latex:
            return self.respelled(text, SPELLINGS)
        expr = SCOPE.expression(text)
        if self.random() < 0.5:
            with suppress(ValueError):  # SymPy's printer fails on some maxima
                return self.respelled(sympy.latex(expr), LATEX_SPELLINGS)
        return self.respelled(Printer(Names(SYMBOLS))(expr), LATEX_SPELLINGS)

    def call(self, argument: str) -> str:
        name = self.choice(list(FUNCTIONS))
        arguments = [argument, *self.choices([*NUMBERS, *LEAVES, "x"], k=FUNCTIONS[name].counts[0] - 1)]
        return f"{name}({', '.join(self.sample(arguments, len(arguments)))})"

    def damaged(self, text: str, latex: bool) -> str:
        tokens = TOKEN.findall(text) or [""]
        for _ in range(self.choice((1, 1, 1, 2, 4))):
            operands = [n for n, token in enumerate(tokens) if re.fullmatch(r"[\d.]+|[xa]|\\?mu|oo", token)]
            if operands and self.random() < 0.5:  # this keeps the syntax whole
                n = self.choice(operands)
                old, number = tokens[n], self.choice(NUMBERS)
                tokens[n] = self.choice([number, self.call(old), f"({old})^({number})", self.formula("(x + @)", 0)])
            else:
                n, length = self.randrange(len(tokens)), self.choice((0, 1, 1, 3))
                signs = COMMANDS if latex and self.random() < 0.6 else SIGNS_OF_TEXT
                repeated = "".join(tokens[n : n + length])[:30] * self.choice((2, 9, 60, 3000))
                tokens[n : n + length] = [self.choice(["", self.choice(signs), self.choice(signs) + " ", repeated])]
        return "".join(tokens)

    def damaged_model(self, keys: dict[str, Any], latex: bool) -> dict[str, Any]:
        first, table = next(iter(keys)), self.choice([key for key in keys if isinstance(keys[key], dict)])
        name, chance = self.choice(list(keys[table])), self.random()
        if chance < 0.6:
            return keys | {first: mapped(lambda text: self.damaged(text, latex), keys[first])}
        if chance < 0.7:
            return keys | {"where": self.formula(self.choice(CONDITIONS), self.choice((-1, 0)))}
        if chance < 0.75:
            return keys | {table: keys[table] | {self.damaged(name, latex): "R"}}
        domain = self.formula(self.choice([*DOMAINS, keys[table][name]]), self.choice((-1, 0)))
        return keys | {table: keys[table] | {name: self.damaged(domain, latex) if chance < 0.9 else domain}}

    def damaged_file(self, text: str) -> bytes:
        lines, chance = text.split("\n"), self.random()
        n = self.randrange(len(lines))
        if chance < 0.3:
            lines[n] = f"{lines[n].partition(' = ')[0]} = {self.choice(VALUES)}"
        elif chance < 0.5:
            lines.insert(self.choice((0, 0, n)), f"{self.choice(KEYS)} = {self.choice(VALUES)}")
        elif chance < 0.6:
            lines.insert(self.randrange(len(lines)), self.choice((lines.pop(n), "")))
        elif chance < 0.9:
            lines[n] = self.damaged(lines[n], False)
        else:
            data = text.encode(self.choice(("utf-8", "utf-16", "utf-16-le", "cp1252")), "replace")
            return data[: self.randrange(len(data))] + self.randbytes(self.randrange(3))
        return "\n".join(lines).encode()

    def case(self, reader: str) -> Case:
        latex = reader == "latex" or (reader == "file" and self.random() < 0.2)
        chance = self.random()
        if reader != "file" and self.random() < 0.5:
            clean = self.formula("@", self.randint(0, 3))
            typed = self.typed(clean, latex)
            return Case(typed, clean) if chance < 0.5 else Case(self.damaged(typed, latex))
        clean = self.model()
        first = next(iter(clean))
        keys = clean | {first: mapped(lambda text: self.typed(text, latex), clean[first])}
        if reader != "file":
            return Case(keys, clean) if chance < 0.3 else Case(self.damaged_model(keys, latex))
        if chance < 0.25:
            return Case(self.respelled(toml(keys), FILE_SPELLINGS).encode(), clean)
        return Case(toml(self.damaged_model(keys, latex)).encode() if chance < 0.4 else self.damaged_file(toml(keys)))


def mapped(change: Any, formulas: Any) -> Any:
    return change(formulas) if isinstance(formulas, str) else [mapped(change, item) for item in formulas]


def toml(keys: dict[str, Any]) -> str:
    def lines(table: dict[str, Any]) -> Iterator[str]:
        for key, value in sorted(table.items(), key=lambda item: isinstance(item[1], dict)):
            name, text = (json.dumps(part, ensure_ascii=False) for part in (key, value))
            key = key if re.fullmatch(r"\w+", key, re.ASCII) else name
            yield "\n".join([f"[{key}]", *lines(value)]) if isinstance(value, dict) else f"{key} = {text}"

    return "\n".join(lines(keys)) + "\n"


def built(given: Any) -> Any:
    if isinstance(given, str):
        return SCOPE.expression(given)
    if isinstance(given, bytes):
        with tempfile.NamedTemporaryFile(suffix=".toml") as file:
            Path(file.name).write_bytes(given)
            return sg.load(file.name)
    (key, formula), *others = given.items()
    return BUILDERS[key](formula, **dict(others))


def values(result: Any) -> list[complex]:
    """Of its formulas at one point."""
    held = (getattr(result, name) for name in ("density", "psi", "spectrum") if hasattr(result, name))
    formulas = result.state().expr if isinstance(result, QuantumModel) else next(held, result)
    return [
        *map(evaluator(POINT, 40), [formulas] if isinstance(formulas, Expr) and not formulas.is_Matrix else formulas)
    ]


def judged(case: Case) -> tuple[str, str]:
    """The kind of outcome, and its details."""
    try:
        result = built(case.given)
        pairs = [] if case.clean is None else [*zip(values(result), values(built(case.clean)), strict=True)]
    except SymgeomError as error:
        message = str(error)
        if not (8 < len(message) <= LONGEST_MESSAGE and message.isprintable()) or re.search(r"\b_(Dummy|xi)", message):
            return "unclear error", message[:500]
        return GOOD[4 if deadlines.SETTING in message else 2 if case.clean is None else 3], message
    for found, meant in pairs:
        if not (cmath.isclose(found, meant, abs_tol=1e-20) or cmath.isnan(found) is cmath.isnan(meant) is True):
            return "different value", f"{found} for {meant} of {case.clean}"
    return GOOD[isinstance(result, Expr)], ""


def outcome(case: Case) -> tuple[str, str, float]:
    """In the worker, which the timer's signal ends even inside a C library."""
    start = time.process_time()
    signal.setitimer(signal.ITIMER_PROF, PATIENCE)
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            kind, details = judged(case)
        if caught:
            kind, details = "warning", f"{caught[0].filename}:{caught[0].lineno}: {caught[0].message}"
    except Exception as error:
        ours = [frame for frame in traceback.extract_tb(error.__traceback__) if "symgeom" in frame.filename]
        places = " < ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in ours[:-9:-1])
        kind, details = type(error).__name__, f"{places}: {str(error)[:200]}"
    signal.setitimer(signal.ITIMER_PROF, 0)
    return kind, details, time.process_time() - start


def cases(reader: str, seed: int) -> Iterator[Case]:
    for number in count():
        try:
            yield Generator(f"{seed} {number}").case(reader)
        except SymgeomError:  # a formula such as log(1 - 1), which has no LaTeX
            continue


def worker() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, get_context("fork"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reader", choices=("text", "latex", "file"))
    parser.add_argument("seconds", type=float)
    parser.add_argument("seed", type=int)
    parser.add_argument("--all", action="store_true", help="print the good outcomes too")
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    faulthandler.enable()  # these show where an abort or a hang was
    faulthandler.register(signal.SIGPROF, chain=True)
    os.environ[deadlines.SETTING] = str(READING)
    fallback.BUDGET = 0  # SymPy's integrate would take most of the time, in a process with its own limit
    for path in (Path(__file__).parents[1] / "examples").glob("*.toml"):
        sg.load(path)  # so that no worker pays for imports
    counts, spent, slowest, pool = Counter[str](), 0.0, 0.0, worker()
    with suppress(KeyboardInterrupt):  # Ctrl-C still gives the counts
        for case in cases(options.reader, options.seed):
            try:
                kind, details, seconds = pool.submit(outcome, case).result()
            except BrokenProcessPool:
                kind, details, seconds, pool = "hang or abort", "", PATIENCE, worker()
            counts[kind] += 1
            spent, slowest = spent + seconds, max(slowest, seconds)
            if options.all or kind not in GOOD[:4]:
                print(f"{kind} ({seconds:.1f} s): {details}\n    {case.given!r}", flush=True)
            if spent >= options.seconds:
                break
    print(f"{options.reader}, seed {options.seed}: {counts.total()} inputs in {spent:.0f} s, slowest {slowest:.1f} s")
    print(*(f"{number:8} {kind}" for kind, number in counts.most_common()), sep="\n")
    sys.exit(any(kind not in GOOD for kind in counts))


if __name__ == "__main__":
    main()

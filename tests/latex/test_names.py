import re

import pytest
import sympy
from sympy import Dummy, Symbol

from symgeom.latex import escape
from symgeom.latex.names import Names, written
from symgeom.latex.typeset import latex
from tests.latex.samples import METRIC, article, tensor

HOSTILE = [
    r"\input{x}",
    r"\input",
    r"a_{\input}",
    r"\hat{\input}",
    "100% $5 #1 & a_b ^^5c ~",
    "}",
    "_",
    "a\n\nb\x00\x1b",
    "正規分布",
    "🎲",
    "Lévy–Erdős Łø ß é_1",
    "\"<|>`'",
    "[x]",
    "\\",
    "",
]


@pytest.mark.parametrize(
    ("name", "expected"),
    {
        "t1": "t_{1}",
        "k_p": "k_{p}",
        "mu_p": r"\mu_{p}",
        "s1_p": "s_{1,p}",
        "p_1_q": "p_{1,q}",
        "lam": r"\lambda",
        "lambda_": r"\lambda",
        "μ": r"\mu",
        "µ": r"\mu",
        "θ₁": r"\theta_{1}",
        "σ²": r"\sigma^{2}",
        r"\alpha": r"\alpha",
        r"\theta_{12}": r"\theta_{12}",
        r"\hat{\mu}": r"\hat{\mu}",
        "rate": r"\mathrm{rate}",
        "x_min": r"x_{\mathrm{min}}",
        "log_sigma": r"\mathrm{log{\_}sigma}",
        "x'": "x'",
    }.items(),
)
def test_names(name, expected):
    assert written(name) == expected


def test_no_two_symbols_look_the_same():
    symbols = [Dummy("alpha"), *sympy.symbols("alpha_ alpha μ mu lam lambda t1 t_1"), Dummy("alpha")]
    names = Names(symbols)
    assert len({names[symbol] for symbol in symbols}) == len(symbols)
    assert [names[Symbol(name)] for name in ("alpha", "alpha_", "lambda")] == [r"\alpha", r"\tilde{\alpha}", r"\lambda"]


def hostile_fragments(**options):
    symbols = [Symbol(name) for name in HOSTILE]
    return [latex(tensor(METRIC, {(0, 0): symbol**2}, (symbol,)), **options) for symbol in symbols]


def test_any_name_stays_text(pdflatex):
    fragments = [*hostile_fragments(environment="equation*"), *(rf"\section*{{{escape.text(n)}}}" for n in HOSTILE)]
    assert not re.search(r"\\input|\^\^|[^\n -~]", "".join(fragments))
    assert "Missing character" not in pdflatex(article(fragments))


def test_any_name_renders_in_katex(katex):
    katex(hostile_fragments())

import re
from pathlib import Path

import pytest

from symgeom import CodeGenerationError, Model, load, report
from symgeom.codegen import module

EXAMPLES = sorted((Path(__file__).parent.parent / "examples").glob("*.toml"))
POSITIVE = "(0, oo)"
FUNCTIONS = (
    "metric inverse_metric volume_element skewness connection christoffel riemann ricci scalar_curvature entropy"
)


def functions_of(found):
    namespace = {}
    exec(found.module()[0], namespace)
    return {name: namespace[name] for name in FUNCTIONS.split() if name in namespace}


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_the_examples_are_complete_and_fit_both_layouts(pdflatex, path):
    found = report.derive(load(path))
    assert found.omissions == ()
    is_potential = "[coordinates]" in path.read_text()  # and so has no entropy
    assert list(functions_of(found)) == FUNCTIONS.split()[: -1 if is_potential else None]
    for width in ("one-column", "two-column"):
        assert "Overfull" not in pdflatex(found.latex(width))


def test_a_singular_metric_leaves_out_what_needs_its_inverse():
    found = report.derive(Model("a b exp(-a b x)", {"x": POSITIVE}, {"a": POSITIVE, "b": POSITIVE}))
    [omission] = found.omissions
    assert omission.startswith("inverse metric, christoffel, riemann, ricci, scalar curvature: ")
    assert omission in " ".join(found.text().split()) and "Left out" in found.latex()
    assert functions_of(found)["metric"](2.0, 3.0)[0, 1] == pytest.approx(1 / 6)


def test_without_skewness_the_metric_connection_remains():
    # The score of this shifted gamma law has two moments and no third.
    found = report.derive(Model("(x - m)^(3/2) exp(m - x) / gamma(5/2)", {"x": "(m, oo)"}, {"m": "(-oo, oo)"}))
    [omission] = found.omissions
    assert omission.startswith("skewness, every alpha but 0: ")
    functions = functions_of(found)
    assert "skewness" not in functions and functions["christoffel"](0.0) == 0
    assert functions["metric"](0.0) == pytest.approx(2)  # 1/(shape - 2)


def test_the_module_does_without_what_has_no_code(monkeypatch):
    def source(quantities, original=module.source, **options):
        if any(quantity.notation.name == "entropy" for quantity in quantities):
            raise CodeGenerationError("no such function")
        return original(quantities, **options)

    monkeypatch.setattr(module, "source", source)
    found = report.derive(Model("r exp(-r x)", {"x": POSITIVE}, {"r": POSITIVE}))
    assert found.module()[1] == ["entropy: no such function"]
    assert list(functions_of(found)) == FUNCTIONS.split()[:-1]


def test_a_parameter_named_alpha_stays_apart_from_the_connections():
    found = report.derive(Model("alpha exp(-alpha x)", {"x": POSITIVE}, {"alpha": POSITIVE}))
    assert r"\Gamma^{(\tilde{\alpha})}_{\alpha \alpha,\alpha}" in found.latex()
    assert functions_of(found)["christoffel"](alpha=2.0) == pytest.approx(-1 / 2)
    assert functions_of(found)["christoffel"](alpha=2.0, alpha_=1) == 0


def test_a_models_name_stays_text(pdflatex):
    name = '\\input{x} 5% $_} \\VAR{1} """\nraise SystemExit \x1b 分布 🎲'
    found = report.derive(Model("r exp(-r x)", {"x": POSITIVE}, {"r": POSITIVE}, name=name))
    assert not re.search(r"\\input|\x1b", found.latex()) and "\x1b" not in found.text()
    assert "Missing character" not in pdflatex(found.latex())
    assert functions_of(found)["metric"](2.0) == 0.25


def test_a_vast_quantity_is_left_to_the_module(monkeypatch):
    monkeypatch.setattr(report, "_MOST_NODES", 5)
    document = report.derive(Model("r exp(-r x)", {"x": POSITIVE}, {"r": POSITIVE})).latex()
    assert "too long to typeset" in document and r"\frac{1}{r^{2}}" in document

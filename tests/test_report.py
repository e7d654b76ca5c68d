import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from symgeom import CodeGenerationError, InputError, Model, Potential, families, load, report
from symgeom.codegen import module
from symgeom.report import contents
from tests.latex.samples import article

EXAMPLES = sorted((Path(__file__).parent.parent / "examples").glob("*.toml"))
POSITIVE = "(0, oo)"
WIDTHS = ("one-column", "two-column")
RATE = Model("r exp(-r x)", {"x": POSITIVE}, {"r": POSITIVE}, name="Rate")

family = cache(families.get)


def functions_of(found):
    namespace = {}
    exec(found.module()[0], namespace)
    return {name: namespace[name] for name in found.formulas if name in namespace}


def joined(documents):
    """One document of several, since pdflatex is slow to start."""
    bodies = (re.search(r"(?s)\\begin\{document\}(.*)\\end\{document\}", document)[1] for document in documents)
    return documents[0].partition(r"\begin{document}")[0] + rf"\begin{{document}}{' '.join(bodies)}\end{{document}}"


@pytest.fixture(scope="module")
def documents():
    table = report.compare([family(name) for name in ("normal", "gamma", "laplace", "poisson", "uniform")])
    sheets = [report.derive(load(path)) for path in EXAMPLES]
    assert [sheet.omissions for sheet in sheets] == [()] * len(sheets)
    return [table, *sheets, report.derive(family("laplace")), *map(report.appendix, (family("laplace"), RATE))]


@pytest.mark.parametrize("width", WIDTHS)
def test_documents_fit_the_layout(pdflatex, documents, width):
    log = pdflatex(joined([document.latex(width) for document in documents]))
    assert "Overfull" not in log and "Missing character" not in log


def test_markdown_renders_in_katex(katex, documents):
    text = "".join(document.markdown() for document in documents)
    fragments = [display or inline for display, inline in re.findall(r"(?s)\$\$\n(.*?)\n\$\$|\$([^$\n]+)\$", text)]
    assert len(fragments) > 100
    katex(fragments)


def test_the_determinant_is_named_where_it_divides(documents):
    [beta] = [document for document in documents[1:] if document.model.name == "Beta"]
    text = beta.latex("two-column")
    assert r"\Delta &= \det g" in text and r"-\det g" not in text
    assert r"\log p &= \theta_{1} F_{1} + \theta_{2} F_{2} - \Psi" in text  # ψ is the digamma function here


def test_the_module_has_the_divergence_and_the_dual_structure():
    f = functions_of(report.derive(family("normal")))
    p, q = stats.norm(1, 2), stats.norm(-1, 3)
    assert f["kl"](1, 2, -1, 3) == pytest.approx(p.expect(lambda x: p.logpdf(x) - q.logpdf(x)))
    theta, eta = f["natural_parameters"](1, 2), f["expectation_parameters"](1, 2)
    assert f["statistics"](0.3) @ theta - f["potential"](*theta) == pytest.approx(p.logpdf(0.3))
    assert f["log_partition"](1, 2) == pytest.approx(f["potential"](*theta))
    np.testing.assert_allclose(eta, [p.expect(lambda x, i=i: f["statistics"](x)[i]) for i in range(2)])
    np.testing.assert_allclose([f["from_natural"](*theta), f["from_expectation"](*eta)], [[1, 2], [1, 2]])
    assert f["dual_potential"](*eta) == pytest.approx(-p.entropy())


def test_a_family_that_is_curved_or_not_exponential_lacks_that_structure():
    curved = report.derive(Model("exp(-(x - t)^2/(2 t^2))/(t sqrt(2 pi))", {"x": "R"}, {"t": POSITIVE}))
    assert "Curved exponential family" in curved.text() and "from_natural" not in curved.formulas
    assert "natural_parameters" not in report.derive(family("laplace")).formulas


def test_the_appendix_shows_each_step():
    text = report.appendix(family("weibull"), "metric").markdown()
    steps = [r"\ell_{k} &=", "Substitute $u = ", r"\int_{0}^{\infty}", r"\frac{k^{2}}{s^{2}}", "check, confirmed"]
    places = list(map(text.index, steps))
    assert places == sorted(places)
    assert r"\mathrm{E}[x] &= \frac{1}{r}" in report.appendix(RATE).latex()


def test_a_table_says_why_a_cell_is_empty():
    models = [family("laplace"), family("uniform"), Potential("exp(t)", {"t": "R"}, name="a|b")]
    table = report.compare(models, ["density", "metric", "entropy"])
    rows = [line for line in table.markdown().splitlines() if line.startswith("|")]
    assert [len(re.findall(r"(?<!\\)\|", row)) for row in rows] == [5] * 5
    assert r"\frac{1}{b^{2}} \begin{pmatrix} 1 & 0 \\ 0 & 1 \end{pmatrix}" in rows[2]
    assert [note.partition(":")[0] for note in table.omissions] == ["Uniform, metric", "a|b, entropy"]


def test_a_table_has_the_levi_civita_curvature_where_alpha_0_has_torsion():
    """Four times the Bures metric of a qubit is that of the unit 3-sphere."""
    qubit = load(next(path for path in EXAMPLES if path.stem == "qubit"))
    (scalar,), (ricci,) = report.compare([qubit], ["scalar_curvature", "ricci"]).columns.values()
    assert scalar.components[()] == 6
    assert (ricci.components[0, 1] - 2 * qubit.metric()[0, 1]).cancel() == 0


def test_macros_serve_a_paper(pdflatex):
    own = report.macros({"θ2 metric": RATE.metric()})
    assert r"\newcommand{\ThetaTwoMetric}{g_{r r} = \frac{1}{r^{2}}}" in own
    sheet = report.derive(RATE).macros()
    assert r"\newcommand{\RateEntropyValue}{1 - \log r}" in sheet
    uses = [rf"\begin{{equation}}{name}\end{{equation}}" for name in re.findall(r"newcommand\{(.*?)\}", own + sheet)]
    assert "Overfull" not in pdflatex(article([own, sheet, *uses]))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: report.derive("normal"), "expected a model"),
        (lambda: report.compare([]), "a list of models"),
        (lambda: report.compare([RATE], ["colour"]), "must be one of"),
        (lambda: report.appendix(RATE, ["ricci"]), "must be one of"),
        (lambda: report.appendix(Potential("exp(t)", {"t": "R"})), "only a model"),
        (lambda: report.macros({"a b": RATE.metric(), "A_B": RATE.metric()}), "two formulas"),
        (lambda: report.macros({"%": RATE.metric()}), "needs a Latin or Greek letter"),
        (lambda: report.derive(RATE).latex(template="none.tex"), "none.tex"),
    ],
)
def test_bad_requests_are_named(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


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
    def source(quantities, *arguments, original=module.source, **options):
        if any(quantity.notation.name == "entropy" for quantity in quantities):
            raise CodeGenerationError("no such function")
        return original(quantities, *arguments, **options)

    monkeypatch.setattr(module, "source", source)
    found = report.derive(RATE)
    assert found.module()[1] == ["entropy: no such function"]
    assert found.formulas.keys() - functions_of(found) == {"entropy"}


def test_a_parameter_named_alpha_stays_apart_from_the_connections():
    found = report.derive(Model("alpha exp(-alpha x)", {"x": POSITIVE}, {"alpha": POSITIVE}))
    assert r"\Gamma^{(\tilde{\alpha})}_{\alpha \alpha,\alpha}" in found.latex()
    assert functions_of(found)["christoffel"](alpha=2.0) == pytest.approx(-1 / 2)
    assert functions_of(found)["christoffel"](alpha=2.0, alpha_=1) == 0


def test_eulers_constant_has_one_spelling_beside_a_parameter_gamma():
    model = Model("gamma x^(gamma-1) exp(-x^gamma)", {"x": POSITIVE}, {"gamma": POSITIVE})
    sheet = report.derive(model)
    document = sheet.latex()
    assert document.count("Euler's constant") == 1 and r"$\gamma_{\mathrm{E}}$ is Euler's" in document
    table = report.compare([model, family("weibull")], ["kl"]).latex().partition(r"\begin{tabular}")[2]
    divergence = document.partition(r"D_{\mathrm{KL}}")[2].partition(r"\end")[0]
    macros = report.macros({"entropy": family("weibull").entropy(), "kl": model.kl()})
    for tex in (divergence, macros, sheet.macros().partition("Kl}")[2], table.replace(r"$\gamma$", "")):
        assert r"\gamma_{\mathrm{E}}" in tex and not re.search(r"\\gamma(?!_)", tex)


def test_the_symbols_of_a_sample_are_explained_and_distinct():
    model = Model("N alpha exp(-N alpha x)", {"x": POSITIVE}, {"alpha": POSITIVE}, {"N": POSITIVE})
    sheet = report.derive(model, inference=True)
    document = sheet.latex()
    assert r"$\tilde{N}$ is the sample size" in document and "N_ is the sample size" in sheet.text()
    assert r"\check{\alpha} &= \frac{\hat{\alpha} (\tilde{N} - 1)}{\tilde{N}}" in document
    assert r"\gamma_{\mathrm{Efron}}^{2} &= 0" in document


def test_a_models_name_stays_text(pdflatex):
    name = '\\input{x} 5% $_} \\VAR{1} """\nraise SystemExit \x1b 分布 🎲'
    found = report.derive(Model("r exp(-r x)", {"x": POSITIVE}, {"r": POSITIVE}, name=name))
    assert not re.search(r"\\input|\x1b", found.latex()) and "\x1b" not in found.text()
    assert r"\\input{x} 5% \$\_}" in found.markdown()
    assert "Missing character" not in pdflatex(found.latex())
    assert functions_of(found)["metric"](2.0) == 0.25


def test_what_is_too_large_is_left_to_the_module_or_left_out(monkeypatch):
    monkeypatch.setattr(contents, "MOST_SHOWN", 5)
    document = report.derive(RATE).latex()
    assert "too long to typeset" in document and r"\frac{1}{r^{2}}" in document
    monkeypatch.setattr(contents, "MOST_CODED", 5)
    found = report.derive(RATE)
    assert "christoffel, riemann, ricci, scalar curvature" in found.omissions[0] and "riemann" not in found.formulas


def test_a_macro_that_would_run_off_the_page_is_refused():
    model = Model("exp(-x)", {"x": "(0, oo)"}, {}, {"a": "R"})
    long = {"long": model.expect("(a + 1)^120 + a")}
    with pytest.raises(InputError, match=r"\\Long would run off the page"):
        report.macros(long)
    assert r"\begin{align}" in report.macros(long, environment="align")

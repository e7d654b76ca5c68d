import pytest
import sympy

from symgeom import Model
from symgeom.expectation import fallback, law
from symgeom.expectation.outcome import UNKNOWN, Outcome

r = sympy.Symbol("r")


@pytest.fixture
def model():
    return Model("r exp(-r x)", {"x": "(0, oo)"}, {"r": "(0, oo)"})


def test_sympy_answers_what_no_kernel_does(model, monkeypatch):
    monkeypatch.setattr(fallback, "BUDGET", 60)  # the machine may be busy
    found = model.expect("besselj(0, x)")
    assert found.derivation.routes == ("SymPy",)
    assert float(found.at(r=2)) == pytest.approx(2 / 5**0.5)


def test_a_worker_that_takes_too_long_is_stopped_and_not_asked_again(model, monkeypatch):
    monkeypatch.setattr(fallback, "BUDGET", 0.05)
    monkeypatch.setattr(fallback, "_SERVER", "import time; time.sleep(600)")
    monkeypatch.setattr(fallback, "_WORKER", worker := fallback._Worker())
    assert not model.expect("atan(x)^3").is_closed_form
    assert worker._process is None
    assert list(worker._answers.values()) == [None]


@pytest.mark.parametrize("wrong", [1 / (r + 1), 1 / sympy.Max(r, sympy.Rational(1, 4))])
def test_a_wrong_answer_is_not_accepted_even_if_it_is_right_in_part(model, monkeypatch, wrong):
    monkeypatch.setattr(law.Law, "_closed_forms", lambda self, integrands: [UNKNOWN])
    monkeypatch.setattr(fallback, "by_sympy", lambda *_: [wrong])
    found = model.expect("x")
    assert not found.is_closed_form
    assert float(found.at(r=sympy.Rational(1, 10))) == pytest.approx(10)


def test_a_refuted_closed_form_gives_way_to_the_integral(model, monkeypatch):
    monkeypatch.setattr(fallback, "BUDGET", 0)
    monkeypatch.setattr(law.Law, "_closed_forms", lambda self, integrands: [Outcome(self.field(2 / r))])
    found = model.expect("x")
    assert found.derivation.checks[0].startswith("refuted")
    assert float(found.at(r=4)) == pytest.approx(0.25)

"""Work that would never end is given up. No test here depends on how fast the machine is."""

import gc
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
import sympy

import symgeom as sg
from symgeom import deadlines
from symgeom.deadlines import within
from symgeom.errors import DerivationError, InputError
from symgeom.progress import working

pytestmark = pytest.mark.skipif(not hasattr(signal, "SIGVTALRM"), reason="needs a timer of processor time")


def endless():
    while True:
        with suppress(Exception):
            sum(range(100))


@pytest.fixture(autouse=True)
def quick_ticks(monkeypatch):
    monkeypatch.setattr(deadlines, "_TICK", 0.005)
    yield
    assert not deadlines._deadlines and signal.getitimer(signal.ITIMER_VIRTUAL) == (0, 0)


def test_the_error_names_the_step():
    with pytest.raises(DerivationError, match=r"gave up spinning after 0\.01 s"):
        within(0.01, working("spinning")(endless))


def test_each_limit_ends_its_own_work():
    def outer():
        with pytest.raises(DerivationError, match=r"after 0\.001 s"):
            within(0.001, endless)
        return "carried on"

    assert within(600, outer) == "carried on"
    with pytest.raises(DerivationError, match=r"after 0\.01 s"):
        within(0.01, lambda: within(600, endless))


def test_work_that_swallows_the_interruption_has_no_result():
    def careless():
        with suppress(BaseException):
            endless()
        return "half done"

    with pytest.raises(DerivationError):
        within(0.01, careless)


def test_no_collection_of_garbage_uses_up_a_brief_limit():
    assert not within(4, gc.isenabled) and within(600, gc.isenabled) and gc.isenabled()


def test_ctrl_c_is_not_taken_for_the_limit():
    with pytest.raises(KeyboardInterrupt):
        within(600, lambda: signal.raise_signal(signal.SIGINT))


def test_an_import_is_finished_first(tmp_path, monkeypatch):
    (tmp_path / "slow_module.py").write_text(
        "import time\nstart = time.thread_time()\nwhile time.thread_time() < start + 0.05: sum(range(9999))\ndone = 1\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(DerivationError):
        within(0.02, lambda: (__import__("slow_module"), endless()))
    assert sys.modules.pop("slow_module").done


def test_other_threads_read_without_a_limit():
    with ThreadPoolExecutor(1) as pool:
        model = pool.submit(sg.Model, "r exp(-r x)", {"x": "R+"}, {"r": "R+"}).result()
    assert model.metric()[0, 0] == sympy.Symbol("r") ** -2


@pytest.mark.parametrize(
    "text",
    [
        'log_density = "-exp(m) besseli(x, 3)^2"\nnormalize = true\nvariables = {x = "R"}\nparameters = {m = "R+"}',
        'density = "m exp(-m x)"\nwhere = "(m^9999)! < 1/2"\nvariables = {x = "R+"}\nparameters = {m = "R+"}',
        'potential = "exp(x) + a x"\ncoordinates = {x = "R"}\nconstants = {a = "(-oo, cosh(airybi(m))]", m = "R+"}',
    ],
)
def test_a_file_that_would_stall_ends_in_a_clear_error(text, tmp_path, monkeypatch):
    (path := tmp_path / "model.toml").write_text(text)
    monkeypatch.setenv(deadlines.SETTING, "0.2")
    with pytest.raises(DerivationError, match=r"model\.toml: gave up .* after 0\.2 s; .*SYMGEOM_READING_SECONDS"):
        sg.load(path)
    monkeypatch.delenv(deadlines.SETTING)
    assert sg.Model("r exp(-r x)", {"x": "R+"}, {"r": "R+"}).entropy().at(r=1) == 1


def test_more_symbols_get_more_time(monkeypatch):
    monkeypatch.setenv(deadlines.SETTING, "0.05")
    read = deadlines.reads(lambda: (deadlines.allow_for(15), endless()))
    with pytest.raises(DerivationError, match=r"after 0\.15 s"):
        read()


@pytest.mark.parametrize("setting", ["soon", "0", "-3", "nan"])
def test_a_bad_setting_is_named(setting, monkeypatch):
    monkeypatch.setenv(deadlines.SETTING, setting)
    with pytest.raises(InputError, match="SYMGEOM_READING_SECONDS must be a positive number"):
        sg.Potential("exp(t)", {"t": "R"})

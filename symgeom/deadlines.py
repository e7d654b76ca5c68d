"""Limits on processor time, for work that no limit on the size of a formula can bound.

A timer's signal stops the work as Ctrl-C does. So they hold only in the main thread, and not on Windows.
"""

import gc
import math
import os
import signal
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from types import FrameType
from typing import Any, TypeVar

from symgeom import progress
from symgeom.errors import DerivationError, InputError

Result = TypeVar("Result")
Reader = TypeVar("Reader", bound=Callable[..., Any])

SETTING = "SYMGEOM_READING_SECONDS"
_READING_SECONDS = 20
_USUAL_SYMBOLS = 5  # with more, the time allowed grows in proportion
_TICK = 0.1
_BRIEF = 5  # seconds of a limit that one collection of garbage could use up, and so must wait for


@dataclass
class _Deadline:
    start: float
    seconds: float
    stretch: float = 1
    missed_at: str = ""  # the step


class _Overdue(KeyboardInterrupt):
    """No `except Exception` swallows it, and no cache remembers it as a failure."""


_deadlines: list[_Deadline] = []  # outermost first


def within(seconds: float, work: Callable[[], Result], advice: str = "") -> Result:
    """The result of the work, or a DerivationError that names the step at which the time ran out."""
    if not _has_timer():
        return work()
    depth, deadline = len(_deadlines), _Deadline(time.thread_time(), seconds)
    pauses = seconds < _BRIEF and gc.isenabled()
    try:
        try:
            if pauses:
                gc.disable()
            _deadlines.append(deadline)
            if not depth:
                signal.setitimer(signal.ITIMER_VIRTUAL, _TICK, _TICK)
            result = work()
        finally:
            del _deadlines[depth:]
            if not depth:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            if pauses:
                gc.enable()
    except _Overdue:
        if not deadline.missed_at:
            raise
    if deadline.missed_at:  # even with a result, since a bare `except` in a library may have dropped some work
        raise DerivationError(f"gave up {deadline.missed_at} after {seconds * deadline.stretch:g} s{advice}")
    return result


def reads(reader: Reader) -> Reader:
    """Limits the time of a function that reads and checks a declaration, unless a caller's is limited already."""

    @wraps(reader)
    def limited(*arguments: Any, **options: Any) -> Any:
        if _deadlines:
            return reader(*arguments, **options)
        advice = f"; simplify the formula, or allow more time with {SETTING} in the environment"
        return within(_reading_seconds(), lambda: reader(*arguments, **options), advice)

    return limited  # type: ignore[return-value]


def allow_for(symbols: int) -> None:
    """The declaration that is being read has this many."""
    for deadline in _deadlines[:1]:
        deadline.stretch = max(deadline.stretch, symbols / _USUAL_SYMBOLS)


def _reading_seconds() -> float:
    try:
        seconds = float(os.environ.get(SETTING) or _READING_SECONDS)
    except ValueError:
        seconds = math.nan
    if not seconds > 0:
        raise InputError(f"{SETTING} must be a positive number, or inf")
    return seconds


def _has_timer() -> bool:
    """A program's own use of the signal comes first. Our handler stays, since a late signal would end the process."""
    if not hasattr(signal, "SIGVTALRM") or threading.current_thread() is not threading.main_thread():
        return False
    if signal.getsignal(signal.SIGVTALRM) is signal.SIG_DFL:
        signal.signal(signal.SIGVTALRM, _on_tick)
    return signal.getsignal(signal.SIGVTALRM) is _on_tick


def _on_tick(_: int, frame: FrameType | None) -> None:
    now = time.thread_time()
    passed = next((d for d in _deadlines if now > d.start + d.seconds * d.stretch), None)
    if passed and not _is_importing(frame):
        passed.missed_at = progress.current_step()
        raise _Overdue


def _is_importing(frame: FrameType | None) -> bool:
    """Whether the limited work is. A module that is left half imported may never import again."""
    while frame and frame.f_code is not within.__code__:
        if frame.f_code.co_name == "<module>":
            return True
        frame = frame.f_back
    return False

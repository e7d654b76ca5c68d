"""One line that says what is being derived, in a terminal or a notebook, once a call has taken a second."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, wraps
from types import FunctionType
from typing import Any, TypeVar

Tracked = TypeVar("Tracked", bound=Callable[..., Any])

_DELAY, _TICK = 1.0, 0.25  # seconds
_SPECIAL = {"__init__": "reading", "__repr__": "printing", "_repr_latex_": "printing", "_repr_markdown_": "printing"}
_steps: list[str] = []  # of the main thread, outermost first


def tracked(target: Tracked) -> Tracked:
    """Makes each call of a function a step, named after it; for a class, each call of a public method."""
    if isinstance(target, type):
        for name, member in vars(target).items():
            if name in _SPECIAL or not name.startswith("_"):
                _track_member(target, name, member)
        return target
    step = _SPECIAL.get(target.__name__) or target.__name__.strip("_").replace("_", " ")

    @wraps(target)
    def call(*arguments: Any, **options: Any) -> Any:
        with working(step):
            return target(*arguments, **options)

    return call  # type: ignore[return-value]


def _track_member(owner: type, name: str, member: object) -> None:
    if isinstance(member, FunctionType):
        setattr(owner, name, tracked(member))
    elif isinstance(member, staticmethod | classmethod):
        setattr(owner, name, type(member)(tracked(member.__func__)))
    elif isinstance(member, cached_property):
        member.func = tracked(member.func)


@contextmanager
def working(step: str) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    depth, ticker = len(_steps), None
    try:
        _steps.append(step)
        if not depth and (write := _writer()):
            done = threading.Event()
            ticker = threading.Thread(target=_tick, args=(write, done), daemon=True)
            ticker.start()
        yield
    finally:
        del _steps[depth:]
        if ticker:
            done.set()
            if ticker.is_alive():
                ticker.join()


def current_step() -> str:
    """The innermost that says what is being done, as "from table" does not."""
    return next((step for step in reversed(_steps) if step.partition(" ")[0].endswith("ing")), "reading")


def _tick(write: Callable[[str], None], done: threading.Event) -> None:
    start, pause = time.monotonic(), _DELAY
    while not done.wait(pause):
        steps = list(dict.fromkeys(_steps))
        write(f"symgeom: {' > '.join(steps[:1] + steps[1:][-2:])} ({time.monotonic() - start:.0f} s)")
        pause = _TICK
    if pause == _TICK:
        write("")


def _writer() -> Callable[[str], None] | None:
    """What replaces the line by a text, if anybody is watching."""
    if os.environ.get("SYMGEOM_PROGRESS") == "0":
        return None
    if "ipykernel" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel"):
        return _Cell()
    return _in_terminal if sys.stderr and sys.stderr.isatty() else None


def _in_terminal(text: str) -> None:
    print(f"\r{text[:79]:79}\r", end="", file=sys.stderr, flush=True)


class _Cell:
    def __init__(self) -> None:
        self._handle: Any = None

    def __call__(self, text: str) -> None:
        from IPython.display import Pretty, display

        if self._handle is None:
            self._handle = display(Pretty(text), display_id=True)
        else:
            self._handle.update(Pretty(text))

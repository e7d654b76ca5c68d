"""SymPy's own `integrate` and `summation`, in another process so that they can be stopped."""

import atexit
import pickle
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any

import sympy
from sympy import Expr, Symbol

from symgeom.algebra.domains import Domain, Integers, Interval, Points
from symgeom.algebra.field import Field

BUDGET = 3.0  # seconds for all the integrands of one call

_UNUSABLE = (sympy.Integral, sympy.Sum, sympy.Piecewise, sympy.meijerg, sympy.exp_polar, sympy.polar_lift, sympy.Limit)
_UNREAL = (sympy.I, sympy.re, sympy.im, sympy.arg, sympy.nan, sympy.zoo, sympy.oo, -sympy.oo, sympy.AccumBounds)
_SERVER = """
import pickle, sys
sys.path[:] = pickle.load(sys.stdin.buffer)
import sympy
while sys.stdin.buffer.peek(1):
    try:
        result, limits = pickle.load(sys.stdin.buffer)
        for discrete, limit in limits:
            result = (sympy.summation if discrete else sympy.integrate)(result, limit)
    except Exception:
        result = None
    pickle.dump(result, sys.stdout.buffer)
    sys.stdout.buffer.flush()
"""


class _Worker:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._answers: dict[Any, Expr | None] = {}
        atexit.register(self._stop)

    def ask(self, question: Any, seconds: float) -> Expr | None:
        if question not in self._answers and seconds > 0:
            self._answers[question] = self._exchange(question, seconds)
        return self._answers.get(question)

    def _exchange(self, question: Any, seconds: float) -> Expr | None:
        messages = [question]
        if self._process is None:
            pipe = subprocess.PIPE
            command = [sys.executable, "-c", _SERVER]
            self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
            messages.insert(0, sys.path)
        with ThreadPoolExecutor(1) as pool:
            reply = pool.submit(_talk, self._process.stdin, self._process.stdout, messages)  # type: ignore[arg-type]
            try:
                return reply.result(seconds)
            except (TimeoutError, EOFError, OSError):
                return None
            finally:
                if not reply.done() or reply.exception():
                    self._stop()

    def _stop(self) -> None:
        if self._process is not None:
            with self._process as process:
                process.kill()
            self._process = None


def _talk(inlet: IO[bytes], outlet: IO[bytes], messages: list[Any]) -> Expr | None:
    for message in messages:
        pickle.dump(message, inlet)
    inlet.flush()
    return pickle.load(outlet)


_WORKER = _Worker()


def by_sympy(integrands: list[Expr], support: Sequence[tuple[Symbol, Domain]], field: Field) -> list[Expr | None]:
    """Candidates, which are sometimes wrong: the caller has to check them."""
    if any(isinstance(domain, Points) for _, domain in support):
        return [None] * len(integrands)
    whole = Field(field.region.extended(dict(support)))
    symbols = sympy.ordered(sympy.Tuple(*integrands).free_symbols | whole.region.domains.keys())
    assumed = {symbol: _assumed(symbol, n, whole) for n, symbol in enumerate(symbols)}
    limits = tuple(
        (isinstance(domain, Integers), sympy.Tuple(x, domain.lower, domain.upper).xreplace(assumed))
        for x, domain in reversed(support)
        if isinstance(domain, Interval | Integers)
    )
    deadline = time.monotonic() + BUDGET
    found = []
    for integrand in integrands:
        answer = _WORKER.ask((integrand.xreplace(assumed), limits), deadline - time.monotonic())
        usable = answer is not None and not answer.has(*_UNUSABLE, *_UNREAL)
        found.append(answer.xreplace({new: old for old, new in assumed.items()}) if usable else None)  # type: ignore[union-attr]
    return found


def _assumed(symbol: Symbol, n: int, field: Field) -> Symbol:
    sign = {1: {"positive": True}, -1: {"negative": True}}.get(field(symbol).sign or 0, {})
    whole = isinstance(field.region.domains.get(symbol), Integers)
    return Symbol(f"s{n}", real=True, integer=whole or None, **sign)

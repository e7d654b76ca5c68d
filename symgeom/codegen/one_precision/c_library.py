"""Generated C as a Python function, which travels between processes as its source."""

import ctypes
import inspect
import os
import shlex
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from symgeom.errors import CodeGenerationError
from symgeom.numerics.evaluation import real_array


class CFunction:
    """Calls the batch function on arguments that broadcast together."""

    def __init__(
        self, source: str, name: str, arguments: Sequence[str], defaults: Mapping[str, float], shape: tuple[int, ...]
    ) -> None:
        self.source, self.__name__, self.shape = source, name, shape
        self._recipe = (source, name, arguments, defaults, shape)
        kind, required = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.empty
        self.__signature__ = inspect.Signature(
            [inspect.Parameter(argument, kind, default=defaults.get(argument, required)) for argument in arguments]
        )
        array = np.ctypeslib.ndpointer(np.float64, flags=("C_CONTIGUOUS", "ALIGNED"))
        prototype = ctypes.CFUNCTYPE(None, ctypes.c_size_t, *[array] * (len(arguments) + 1))
        self._batch = prototype((f"{name}_batch", _built(source)))

    def __call__(self, /, *positional: Any, **named: Any) -> Any:
        bound = self.__signature__.bind(*positional, **named)
        bound.apply_defaults()
        batch, *arrays = np.broadcast_arrays(0.0, *map(real_array, bound.args))
        result = np.empty(batch.shape + self.shape)
        self._batch(batch.size, *(np.require(x, np.float64, ("C", "A")) for x in arrays), result)
        return result[()]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._recipe

    def __repr__(self) -> str:
        return f"<compiled C function {self.__name__}>"


@lru_cache(maxsize=32)  # a worker gets the same function with every task
def _built(source: str) -> ctypes.CDLL:
    compiler = shlex.split(os.environ.get("CC") or "cc")
    with tempfile.TemporaryDirectory(prefix="symgeom-", ignore_cleanup_errors=True) as folder:
        text, library = Path(folder, "formulas.c"), Path(folder, "formulas.so")
        text.write_text(source, encoding="utf-8")
        command = [*compiler, "-std=c99", "-O2", "-fPIC", "-shared", "-o", str(library), str(text), "-lm"]
        try:
            done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        except OSError:
            raise CodeGenerationError(
                f"the c target needs a C compiler, and {compiler[0]!r} cannot be run: install one "
                "(Debian: apt install gcc), or name it in the variable CC"
            ) from None
        if done.returncode:
            lines = done.stderr.splitlines() or [f"exit status {done.returncode}"]
            cause = next((line for line in lines if "error" in line), lines[0])
            raise CodeGenerationError(f"the C compiler {compiler[0]!r} failed: {cause}")
        return ctypes.CDLL(str(library))

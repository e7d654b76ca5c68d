"""Observations and the values of constants, read and held against a model's domains."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np
import sympy
from sympy import Symbol
from sympy.logic.boolalg import Boolean

from symgeom.algebra.conditions import closure
from symgeom.algebra.domains import Integers, Interval, Region, described
from symgeom.codegen.names import argument_names
from symgeom.errors import InputError
from symgeom.expectation.law import Law
from symgeom.inference.fitting.kernels import Kernel, kernel
from symgeom.numerics.double import Array

_BLOCK = 8192  # observations at a time, so that a kernel's temporaries stay in cache
_DRAWN = 1000  # in place of quantiles, with several variables


@dataclass(frozen=True, eq=False)
class Sample:
    """A row for each variable, in the order of `Law.variables`, and how often each column counts if not once."""

    columns: Array
    counts: Array | None = None

    @property
    def width(self) -> int:
        return self.columns.shape[1]

    @cached_property
    def blocks(self) -> list[tuple[list[Array], Array]]:
        """Parts of the rows, each with the weights that make a mean."""
        weights = np.full(min(self.width, _BLOCK), 1 / self.width)
        shares = None if self.counts is None else self.counts / self.counts.sum()
        spans = (slice(first, min(first + _BLOCK, self.width)) for first in range(0, self.width, _BLOCK))
        return [
            (list(self.columns[:, span]), weights[: span.stop - span.start] if shares is None else shares[span])
            for span in spans
        ]

    @cached_property
    def _sorted(self) -> Array:
        return np.sort(self.columns) if self.counts is None else self.columns

    def summary(self, strata: int) -> "Sample":
        """Weighted quantiles, closer together in the tails and with both extremes, which a moving support must hold."""
        if len(self.columns) > 1 and self.width > _DRAWN:
            drawn = np.random.default_rng(0).choice(self.width, _DRAWN, replace=False)
            extremes = [*self.columns.argmin(axis=1), *self.columns.argmax(axis=1)]
            counts = np.repeat([self.width / _DRAWN, 1], [_DRAWN, len(extremes)])
            return Sample(self.columns[:, [*drawn, *extremes]], counts)
        if len(self.columns) > 1 or self.width <= 2 * strata:
            return self
        edges = _edges(self.width, strata)
        counts = np.diff(edges) if self.counts is None else np.add.reduceat(self.counts, edges[:-1])
        return Sample(self._sorted[:, (edges[:-1] + edges[1:]) // 2], counts)

    def tallied(self) -> "Sample":
        columns, counts = np.unique(self.columns, return_counts=True, axis=None if len(self.columns) == 1 else 1)
        return Sample(np.atleast_2d(columns), counts)


@lru_cache(maxsize=8)
def _edges(width: int, strata: int) -> Array:
    shares = np.sin(np.linspace(0, math.pi / 2, strata)) ** 2
    return np.unique([0, *np.rint(1 + (width - 2) * shares**2 * (3 - 2 * shares)).astype(int), width])


def real_array(values: Any, subject: str) -> Array:
    """A masked value becomes NaN."""
    try:
        array = np.asanyarray(values)
        if array.dtype.kind in "fiubO":
            return np.asarray(np.ma.filled(array.astype(float, copy=False), np.nan))
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{subject} must be real numbers, in an array or in lists of equal length")


def by_name(symbols: Sequence[Symbol], values: Mapping[Any, Any], kind: str) -> dict[Symbol, Any]:
    """A key is a symbol, its name, or the identifier that generated code has for it."""
    known = {s.name: s for s in symbols} | dict(zip(argument_names(symbols), symbols, strict=True))
    if unknown := [str(key) for key in values if str(key) not in known]:
        listed = ", ".join(map(str, symbols)) or "none"
        raise InputError(f"{unknown[0]!r} is not a {kind} of the model; it has {listed}")
    return {known[str(key)]: value for key, value in values.items()}


def read_numbers(symbols: Sequence[Symbol], values: Mapping[Any, Any], kind: str) -> dict[Symbol, np.float64]:
    arrays = {s: real_array(value, f"the value of {s}") for s, value in by_name(symbols, values, kind).items()}
    for symbol, array in arrays.items():
        if array.ndim or not np.isfinite(array):
            raise InputError(f"the {kind} {symbol} must be one finite number")
    return {symbol: np.float64(array) for symbol, array in arrays.items()}


def read_constants(law: Law, given: Mapping[str, Any]) -> dict[Symbol, np.float64]:
    """Every constant, in the model's order."""
    region = law.field.region.without(law.parameters)
    values = read_numbers(list(region.domains), given, "constant")
    if missing := [symbol for symbol in region.domains if symbol not in values]:
        raise InputError(f"the constant {missing[0]} needs a value: pass {argument_names(missing)[0]}=...")
    values = {symbol: values[symbol] for symbol in region.domains}
    for condition in _demands(region, list(values)):
        if not condition.has_free(*law.parameters) and not _test(tuple(values), condition)(*values.values())[0]:
            raise InputError(f"{described(values, 9)} is outside the domain, which needs {_wording(condition)}")
    return values


def read_sample(law: Law, data: Any, constants: Mapping[Symbol, Any]) -> Sample:
    """The data have a column for each variable as declared, or are a dict of such columns."""
    declared = [x for x in law.region.domains if x in law.variables]
    if isinstance(data, Mapping):
        named = by_name(declared, data, "variable")
        if missing := [x for x in declared if x not in named]:
            raise InputError(f"the data have no values of {missing[0]}")
        data = [named[x] for x in declared]
        table = real_array(data, "the data").T
    else:
        table = real_array(data, "the data")
    if not table.size:
        raise InputError("there are no observations")
    if table.shape[1:] != (len(declared),) and (table.ndim, len(declared)) != (1, 1):
        wanted = "(N,)" if len(declared) == 1 else f"(N, {len(declared)}), for {', '.join(map(str, declared))}"
        raise InputError(f"the data must have the shape {wanted}, not {table.shape}")
    rows = table.reshape(len(table), -1).T
    columns = np.ascontiguousarray(rows if len(rows) == 1 else rows[[declared.index(x) for x in law.variables]])
    if not (finite := np.isfinite(columns).all(axis=0) if len(rows) > 1 else np.isfinite(columns[0])).all():
        first = int(finite.argmin())
        raise InputError(f"observation {first} is {'NaN' if np.isnan(columns[:, first]).any() else 'infinite'}")
    if law.masses and np.asarray(data).dtype == np.float32:  # which rounds a limit of censoring
        for mass in (mass.xreplace(dict(constants)) for mass in law.masses if not mass.has_free(*law.parameters)):
            columns = np.where(columns == float(np.float32(mass)), float(mass), columns)
    _check_support(law, columns, constants)
    return Sample(columns)


def _check_support(law: Law, columns: Array, constants: Mapping[Symbol, Any]) -> None:
    """Against what does not move with the parameters. An open end counts, as rounding puts data there."""
    arguments = (*law.variables, *constants)
    for condition in _demands(law.own_region, law.variables):
        if condition.free_symbols <= {*arguments}:
            allowed = sympy.Or(closure(condition), *(sympy.Eq(law.variables[0], point) for point in law.masses))
            (inside,) = _test(arguments, allowed)(*columns, *constants.values())
            if not np.all(inside):
                raise outside(law, columns, int(np.argmin(inside)), f"which needs {_wording(condition)}")


def outside(law: Law, columns: Array, index: int, reason: str) -> InputError:
    point = described(dict(zip(law.variables, columns[:, index], strict=True)), 9)
    return InputError(f"observation {index}, {point}, is outside the support, {reason}")


def is_discrete(law: Law) -> bool:
    return not any(isinstance(domain, Interval) for _, domain in law.support)


def _demands(region: Region, symbols: Sequence[Symbol]) -> list[Boolean]:
    whole = (s for s in symbols if isinstance(region.domains[s], Integers))
    return [*region.conditions(), *(sympy.Contains(s, sympy.S.Integers, evaluate=False) for s in whole)]


def _wording(condition: Boolean) -> str:
    if isinstance(condition, sympy.Contains):
        return f"an integer {condition.args[0]}"
    if isinstance(condition, sympy.Or) and all(isinstance(part, sympy.Eq) for part in condition.args):
        return " or ".join(f"{part.lhs} = {part.rhs}" for part in condition.args)
    return str(condition)


@cache
def _test(arguments: tuple[Symbol, ...], condition: Boolean) -> Kernel:
    return np.errstate(all="ignore")(kernel(arguments, [condition], Region()))

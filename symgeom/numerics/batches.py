"""Integrals that can be relied on, for parameters that broadcast together."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from symgeom.numerics.double import Array
from symgeom.numerics.quadrature import Integrand, Quadrature

_MEMORY = 2**15  # points
_remembered: dict[tuple[Any, ...], Array] = {}


def remembered_integrals(integrand: Integrand, parameters: Sequence[Any], has_unit_mass: bool) -> Array:
    """As `integrate_batch`, but once for each distinct point: a generated function returns to those that it doubts."""
    batch, *columns = np.broadcast_arrays(0.0, *parameters)
    keys = list(zip([integrand] * batch.size, *(column.ravel().tolist() for column in columns), strict=True))
    known = {key: _remembered.get(key) for key in keys}
    if new := [key for key, values in known.items() if values is None]:
        values, _ = integrate_batch(integrand, list(zip(*new, strict=True))[1:], has_unit_mass)
        found = dict(zip(new, values.reshape(integrand.integrals, -1).T, strict=True))
        if len(_remembered) > _MEMORY:
            _remembered.clear()
        _remembered.update(found)
        known.update(found)
    return np.transpose([known[key] for key in keys]).reshape(integrand.integrals, *batch.shape)


@np.errstate(all="ignore")
def integrate_batch(integrand: Integrand, parameters: Sequence[Any], has_unit_mass: bool) -> tuple[Array, Array]:
    """The integrals and their likely errors; the first axis counts the factors, and the batch follows.

    Each is right to 1e-9 of the integral of its modulus, or infinite if it diverges, or else NaN.
    """
    batch = np.broadcast_shapes(*map(np.shape, parameters))
    flat = [np.broadcast_to(np.asarray(parameter, dtype=float), batch).ravel() for parameter in parameters]
    results = np.full((2, integrand.integrals, math.prod(batch)), np.nan)
    pending = np.arange(results.shape[2])
    if sum(axis.kind == "interval" for axis in integrand.axes) > 3:  # a product rule would take hours
        pending = pending[:0]
    # A known mass reveals a missed mode, so then a quick attempt can come first.
    for thorough in (False, True) if has_unit_mass else (True,):
        quadrature = Quadrature(integrand, 1e-11, thorough)
        stride = (32 if thorough else 512) if len(integrand.axes) == 1 else 1
        for start in range(0, len(pending), stride):
            chosen = pending[start : start + stride]
            value, size, error = quadrature.estimate([parameter[chosen] for parameter in flat], len(chosen))
            trusted = (error <= 3e-10 * size) | np.isinf(value)
            # The error is that of the step before the last. If it is small, the last one left little but rounding.
            likely = np.maximum(error * np.where(error <= 1e-11 * size, 1e-3, 0.3), 1e-15 * size)
            if has_unit_mass:  # dividing by the mass found cancels the rounding of the normaliser
                defect = np.abs(value[0] - 1)
                trusted &= trusted[0] & (defect <= (1e-8 if thorough else 1e-11))
                value = value / np.where(trusted[0], value[0], 1.0)
                if len(integrand.axes) == 1:  # but a factor may hold the normaliser too
                    likely = np.maximum(likely, np.where(defect > 1e-13, defect, 0.0))
            results[:, :, chosen] = np.where(trusted, [value, likely], np.nan)
        pending = pending[np.isnan(results[0][:, pending]).any(axis=0)]
    values, errors = results.reshape(2, integrand.integrals, *batch)
    return values, errors

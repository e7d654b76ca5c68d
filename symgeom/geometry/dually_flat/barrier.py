"""The logarithmic barrier of a polytope, or of any convex region."""

from typing import Any

import numpy as np
import sympy

from symgeom.algebra.domains import REALS
from symgeom.algebra.implicit import interior_points
from symgeom.algebra.linear import rank
from symgeom.algebra.new_symbols import numbered
from symgeom.algebra.scope import Scope, Symbols
from symgeom.errors import InputError
from symgeom.geometry.dually_flat.points import Frame, dot
from symgeom.geometry.dually_flat.potential import Potential
from symgeom.geometry.entries import table
from symgeom.numerics.central_path import Optimum, follow_central_path


class Barrier(Potential):
    """ψ = -Σ w log(a·θ - b) on the polytope Aθ > b, as in (8.13) and (8.14). The weights are 1 unless they are given.

    >>> triangle = Barrier([[1, 0], [0, 1], [-1, -1]], [0, 0, -1])
    >>> round(triangle.minimize([-1, -2]).value, 6)
    -2.0
    """

    def __init__(
        self, normals: Any, offsets: Any, weights: Any = None, coordinates: Symbols | None = None, name: str = ""
    ) -> None:
        self._normals, self._offsets = _numbers(normals, 2, "A"), _numbers(offsets, 1, "b")
        facets, size = self._normals.shape
        self._weights = _numbers([1] * facets if weights is None else weights, 1, "the weights")
        if not len(self._offsets) == len(self._weights) == facets:
            raise InputError(f"A has {facets} rows, so it needs as many entries of b, and as many weights")
        if not all(weight > 0 for weight in self._weights):
            raise InputError("the weights must be positive")
        thetas = Scope({"coordinates": coordinates}).symbols["coordinates"] or numbered(("theta",), size, ())
        if len(thetas) != size:
            raise InputError(f"A has {size} columns, and {len(thetas)} coordinates are named")
        slacks = [dot(row, thetas) - offset for row, offset in zip(self._normals, self._offsets, strict=True)]
        self._declare(dict.fromkeys(thetas, REALS), None, [slack > 0 for slack in slacks], name, [])
        if rank([list(map(self._field, row)) for row in self._normals]) < size:
            raise InputError("the polytope holds a whole line, along which its barrier is constant")
        self.psi = -dot(self._weights, map(sympy.log, slacks))
        self.eta = numbered(("eta", "theta"), size, thetas)

    @staticmethod
    def of_region(f: Any, coordinates: Symbols, boundary: Any, parameters: Symbols, name: str = "") -> Potential:
        """ψ = -∫ log(∇f(ω)·(θ - ω)) dω of (8.12) on the region f > 0, for a concave f; dω is length or area.

        `boundary` gives ω as formulas in the parameters, and must cover the surface f = 0 once.
        """
        from symgeom.geometry.dually_flat.region_barrier import region_barrier

        return region_barrier(f, coordinates, boundary, parameters, name)

    def minimize(self, cost: Any, tolerance: float = 1e-8) -> Optimum:
        """Solves the linear programme of (8.11) by the flow (8.15), until gap ≤ tolerance · max(1, |value|)."""
        costs = _numbers(Frame(self).vector(cost, "the cost"), 1, "the cost")
        if not tolerance > 0:
            raise InputError("the tolerance must be positive")
        arrays = (array.astype(float) for array in (self._normals, self._offsets, self._weights, costs))
        normals, offsets, weights, costs = arrays
        start = interior_points(self.region, self.coordinates)[0]
        return follow_central_path(normals, offsets, weights, costs, start, tolerance)


def _numbers(given: Any, axes: int, what: str) -> Any:
    """An array of exact numbers."""
    array = table(given)
    array = array[:, 0] if axes == 1 and array.shape[1:] == (1,) else array
    if array.ndim != axes or not array.size:
        raise InputError(f"{what} must be a list of {'rows of one length' if axes == 2 else 'numbers'}")
    return np.vectorize(Scope({}).expression, otypes=[object])(array)

"""Linear systems that are solved as the code runs, so that no inverse is ever formed."""

from collections.abc import Callable
from functools import lru_cache

import sympy
from sympy import Expr

from symgeom.codegen.graph import Node
from symgeom.errors import CodeGenerationError


class Solve(sympy.Function):
    """Solve(A, b, i) is x_i where A x = b. A is a tuple of rows, and is symmetric with regular leading blocks."""

    def node(self, build: Callable[[Expr], Node]) -> Node:
        rows, right, index = self.args
        lower = tuple(tuple(map(build, row[: i + 1])) for i, row in enumerate(rows))
        return _solution(lower, tuple(map(build, right)))[index]


@lru_cache(maxsize=1)  # the components come one after the other
def _solution(lower: tuple[tuple[Node, ...], ...], right: tuple[Node, ...]) -> list[Node]:
    """By A = L D Lᵀ. Entries that are zero cost nothing."""
    a, x, n = [*map(list, lower)], [*right], len(right)
    zero = x[0].graph.number(0)
    factors: dict[tuple[int, int], Node] = {}
    for k in range(n):
        if a[k][k] is zero:
            raise CodeGenerationError("cannot generate code for a solve: the metric is not definite")
        for i in range(k + 1, n):
            factors[i, k] = zero if a[i][k] is zero else a[i][k] / a[k][k]
            x[i] -= factors[i, k] * x[k]
            for j in range(k + 1, i + 1):
                a[i][j] -= factors[i, k] * a[j][k]
    for k in reversed(range(n)):
        scaled = zero if x[k] is zero else x[k] / a[k][k]
        x[k] = scaled - zero.graph.sum(factors[i, k] * x[i] for i in range(k + 1, n))
    return x

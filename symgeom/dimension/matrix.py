"""Dually flat manifolds whose coordinates are symmetric matrices, columns and scalars of a symbolic size."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import sympy
from sympy import Expr, Identity, IndexedBase, Inverse, MatAdd, MatMul, Trace, Transpose

from symgeom.algebra.memory import remembered
from symgeom.algebra.quantity import Notation
from symgeom.dimension.flat import Family, Flat, Point
from symgeom.dimension.formula import ArrayFormula
from symgeom.dimension.matrix_calculus import MatrixCalculus, built
from symgeom.dimension.reading import read
from symgeom.dimension.space import Argument, Frozen, Space
from symgeom.errors import InputError

METRIC = Notation("metric", "Metric", "g(u, v)")
SKEWNESS = Notation("skewness", "Skewness tensor", "T(u, v, w)")


class MatrixPotential(Flat):
    """A convex function in traces, inverses and determinants. Every square matrix is symmetric.

    >>> from sympy import Determinant, MatrixSymbol, Symbol, log
    >>> X = MatrixSymbol("X", Symbol("k"), Symbol("k"))
    >>> MatrixPotential(-log(Determinant(X)), {X: "positive definite"}).metric()
    metric = Trace(X**(-1)*X_u*X**(-1)*X_v)
    """

    _route = "matrix calculus"

    def __init__(self, psi: Expr, coordinates: Any, constants: Any = None, where: Any = (), name: str = "") -> None:
        space, psi, own = read(psi, coordinates, constants, where)
        if not any(x.is_Matrix for x in own) or any(isinstance(x, IndexedBase) for x in space.domains):
            raise InputError("each argument is a MatrixSymbol or a Symbol, and at least one coordinate a MatrixSymbol")
        calculus = MatrixCalculus(space)
        space = replace(space, definite=tuple(map(calculus.normal, space.definite)))
        for matrix in space.definite:
            if calculus.normal(Transpose(matrix)) != matrix:
                raise InputError(f"{matrix} is to be positive definite, but is not symmetric")
        calculus = MatrixCalculus(space)
        where = tuple(c.func(*map(calculus.normal, c.args)) for c in space.where)
        self._declare(replace(space, where=where), psi, own, name)

    def _calculus(self, space: Space) -> MatrixCalculus:
        return MatrixCalculus(space)

    def _gradient(self, argument: Argument) -> Expr:
        return self._calculus(self._space).gradient(self._psi, argument)

    def _pairing(self, space: Space, first: Expr, second: Expr) -> Expr:
        return Trace(MatMul(Transpose(first), second)) if first.is_Matrix else first * second

    def _vector(self, kind: Notation, values: Point) -> Any:
        if len(values) == 1:
            return self._formula(replace(kind, indices=""), *values.values())
        kinds = (replace(kind, symbol=f"{kind.symbol}_{{{n}}}", indices="") for n in range(1, len(values) + 1))
        return tuple(map(self._formula, kinds, values.values()))

    def _formula(self, kind: Notation, expr: Expr, space: Space | None = None, **details: Any) -> ArrayFormula:
        """In a divergence, two columns come as their difference wherever that is shorter."""
        formula = super()._formula(kind, expr, space, **details)
        for p, q in formula.pair:
            if p.is_Matrix and not p.is_square:
                step = formula.space.like(p, "step")
                shifted = self._calculus(formula.space).readable(formula.expr.xreplace({p: q + step}))
                if len(shifted.atoms(Trace)) < len(formula.expr.atoms(Trace)):
                    formula = replace(formula, expr=shifted.xreplace({step: MatAdd(p, -q)}))
        return formula

    def _directions(self, letters: str) -> tuple[Space, list[dict[Argument, Argument]]]:
        steps = self._suffixed(letters)
        return self._with_arguments(step for direction in steps for step in direction.values()), steps

    def _paired(self, space: Space, theta_steps: list[Point], eta_steps: list[Point]) -> Expr:
        """The derivative of θ along the first directions, paired with that of η along the others."""
        calculus, total = self._calculus(space), sympy.S.Zero
        for x in self.coordinates:
            sides = [self._theta()[x], self._eta()[x]]
            for side, directions in enumerate((theta_steps, eta_steps)):
                for steps in directions:
                    sides[side] = calculus.normal(calculus.differential(sides[side], steps))
            total += self._pairing(space, *sides)
        return total

    @remembered
    def metric(self) -> ArrayFormula:
        """g(u, v). The arguments: the coordinates, then `<name>_u` for each, then `<name>_v`, then the constants."""
        space, (u, v) = self._directions("uv")
        return self._formula(METRIC, self._paired(space, [u], [v]), space)

    @remembered
    def skewness(self) -> ArrayFormula:
        """T(u, v, w), likewise."""
        space, (u, v, w) = self._directions("uvw")
        return self._formula(SKEWNESS, self._paired(space, [w], [u, v]) - self._paired(space, [u, v], [w]), space)

    def _inverted(self, eta: Mapping[Argument, Argument]) -> tuple[Space, Point] | None:
        """One block at a time, from an equation in which it, or its inverse, occurs once."""
        calculus, dual = self._calculus(self._space), self._dual_space(eta)
        if not all(x.is_Matrix for x in eta):
            return None
        equations, point = {eta[x]: value for x, value in self._eta().items()}, dict[Argument, Expr]()
        while equations:
            tries = ((y, x, _solved(calculus, value, y, x)) for y, value in equations.items() for x in eta)
            if (found := next((attempt for attempt in tries if attempt[2] is not None), None)) is None:
                return None
            y, x, root = found
            equations = {z: calculus.normal(value.xreplace({x: root})) for z, value in equations.items() if z != y}
            point = {z: calculus.normal(value.xreplace({x: root})) for z, value in point.items()} | {x: root}
        dual = replace(dual, where=tuple(c for c in self._space.where if not c.has(*eta)))
        dual = replace(dual, definite=tuple(_core(dual, matrix.xreplace(point)) for matrix in self._space.definite))
        sides = ((c, (side.xreplace(point) for side in c.args)) for c in self._space.where)
        return replace(dual, where=tuple(c.func(*map(self._calculus(dual).normal, own)) for c, own in sides)), point


class MatrixFamily(Family, MatrixPotential):
    """An exponential family whose parameters are matrices, columns and scalars."""


def _solved(calculus: MatrixCalculus, value: Expr, y: Argument, x: Argument) -> Expr | None:
    """The x with c L x R + rest = y, or with x⁻¹ in its place."""
    words = calculus.words(value)
    moving = [word for word, coefficient in words.items() if sympy.Tuple(coefficient, *word).has(x)]
    if len(moving) != 1 or (coefficient := words.pop(word := moving[0])).has(x):
        return None
    place, *others = (n for n, letter in enumerate(word) if letter.has(x))
    left, letter, right = word[:place], word[place], word[place + 1 :]
    is_inverse = isinstance(letter, Inverse) and letter.arg == x
    if others or not (is_inverse or letter == x) or not all(other.is_square for other in left + right):
        return None
    before, after = (Inverse(MatMul(Identity(n), *side)) for n, side in zip(y.shape, (left, right), strict=True))
    root = MatMul(1 / coefficient, before, MatAdd(y, MatMul(-1, built(words, y.shape))), after)
    if is_inverse:  # the scalar stays outside, so that the inverse has the plainest argument
        root = MatMul(coefficient, Inverse(MatMul(*root.args[1:])))
    return calculus.normal(root)


def _core(space: Space, matrix: Expr) -> Expr:
    """A plainer matrix that is positive definite just where this one is."""
    calculus = MatrixCalculus(space)
    (word, coefficient), *others = calculus.words(matrix).items()
    if others or len(word) != 1 or not (sign := Frozen(space, coefficient).sign()):
        return calculus.normal(matrix)
    return calculus.normal(sign * (word[0].arg if isinstance(word[0], Inverse) else word[0]))

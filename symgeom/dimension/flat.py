"""What vectors and matrices share: a potential ψ(θ) and a map θ(ξ) give the dual structure in the coordinates ξ."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Protocol, Self

from sympy import Expr, Symbol

from symgeom.algebra.derivation import by
from symgeom.algebra.domains import REALS
from symgeom.algebra.memory import Immutable, remembered
from symgeom.algebra.quantity import Notation
from symgeom.dimension.entries import Entries
from symgeom.dimension.formula import ArrayFormula
from symgeom.dimension.space import Argument, Space
from symgeom.errors import DerivationError, InputError
from symgeom.geometry.dually_flat.potential import DIVERGENCE, DUAL_POTENTIAL, Potential, potential_notation
from symgeom.models.divergences import KL
from symgeom.models.exponential_family import EXPECTATION, NATURAL

Point = Mapping[Argument, Expr]  # a value for each coordinate; of an indexed vector, its general entry


class Calculus(Protocol):
    def normal(self, expr: Expr) -> Expr: ...

    def readable(self, expr: Expr) -> Expr: ...

    def substituted(self, expr: Expr, values: Point, /) -> Expr: ...


class Flat(Immutable, ABC):
    coordinates: tuple[Argument, ...]
    constants: tuple[Argument, ...]
    size: Symbol
    name: str
    _route: str

    def _place(self, space: Space, psi: Expr, natural: Mapping[Argument, tuple[Argument, Expr]], name: str) -> None:
        """For each coordinate, `natural` has an argument of ψ and its value in the coordinates."""
        self._space, self._psi, self._natural = space, psi, natural
        self.coordinates, self.size, self.name = tuple(natural), space.size, name
        self.constants = tuple(x for x in space.domains if x not in natural)

    def _declare(self, space: Space, psi: Expr, coordinates: Iterable[Argument], name: str) -> None:
        """A user's potential, which must be convex at the size 2."""
        self._place(space, psi, {x: (x, space.entry(x)) for x in coordinates}, name)
        self._potential()
        entries = Entries(space, 2)
        region = entries.region()
        groups = (entries.symbols(*group) for group in (self.coordinates, self.constants))
        own, constants = ({x: region.domains[x] for x in group} for group in groups)
        try:
            Potential(entries(psi), own, constants, region.where)
        except InputError as error:
            raise InputError(f"at {space.size} = 2: {error}") from None

    @classmethod
    def declared(cls, space: Space, psi: Expr, natural: Mapping[Argument, tuple[Argument, Expr]], name: str) -> Self:
        """From a log-normaliser and the natural parameters, without reading or checking anything."""
        self = cls.__new__(cls)
        self._place(space, psi, natural, name)
        return self

    @abstractmethod
    def _calculus(self, space: Space) -> Calculus: ...

    @abstractmethod
    def _gradient(self, argument: Argument) -> Expr:
        """Of ψ, in its own arguments."""

    @abstractmethod
    def _pairing(self, space: Space, first: Expr, second: Expr) -> Expr: ...

    @abstractmethod
    def _inverted(self, eta: Mapping[Argument, Argument]) -> tuple[Space, Point] | None:
        """The domain of these η, and the coordinates in terms of them."""

    def _in_coordinates(self, expr: Expr) -> Expr:
        calculus = self._calculus(self._space)
        return calculus.normal(calculus.substituted(expr, dict(self._natural.values())))

    @remembered
    def _potential(self) -> Expr:
        return self._in_coordinates(self._psi)

    @remembered
    def _theta(self) -> Point:
        return {x: self._calculus(self._space).normal(value) for x, (_, value) in self._natural.items()}

    @remembered
    def _eta(self) -> Point:
        return {x: self._in_coordinates(self._gradient(theta)) for x, (theta, _) in self._natural.items()}

    def _formula(self, kind: Notation, expr: Expr, space: Space | None = None, **details: Any) -> ArrayFormula:
        space = space or self._space
        return ArrayFormula(kind, self._calculus(space).readable(expr), space, by(self._route), **details)

    def _with_arguments(self, new: Iterable[Argument]) -> Space:
        """Any real values, between the coordinates and the constants."""
        order = (*self.coordinates, *new, *self.constants)
        return replace(self._space, domains={x: self._space.domains.get(x, REALS) for x in order})

    def _suffixed(self, letters: str) -> list[dict[Argument, Argument]]:
        """For each letter, a copy of the coordinates with it after their names."""
        return [{x: self._space.like(x, f"{x.name}_{letter}") for x in self.coordinates} for letter in letters]

    def _vector(self, kind: Notation, values: Point) -> Any:
        return self._formula(kind, *values.values())

    def potential(self) -> ArrayFormula:
        """ψ, as a function of the coordinates."""
        return self._formula(potential_notation(self._psi), self._potential())

    def natural_parameters(self) -> Any:
        """θ, as a function of the coordinates. Several blocks come as a tuple of formulas."""
        return self._vector(NATURAL, self._theta())

    def expectation_parameters(self) -> Any:
        """η = ∂ψ/∂θ, likewise."""
        return self._vector(EXPECTATION, self._eta())

    dual_coordinates = expectation_parameters

    def negentropy(self) -> ArrayFormula:
        """The dual potential φ = θ·η - ψ as a function of the coordinates, in which it always has a closed form."""
        return self._formula(replace(DUAL_POTENTIAL, name="negentropy"), self._phi())

    def _phi(self) -> Expr:
        pairings = (self._pairing(self._space, self._theta()[x], self._eta()[x]) for x in self.coordinates)
        return self._calculus(self._space).normal(sum(pairings) - self._potential())

    @remembered
    def dual_potential(self) -> ArrayFormula:
        """φ as a function of `eta`; for several blocks, of `eta_1`, `eta_2`, ...."""
        names = ["eta"] if len(self.coordinates) == 1 else [f"eta_{n + 1}" for n in range(len(self.coordinates))]
        eta = {x: self._space.like(x, name) for x, name in zip(self.coordinates, names, strict=True)}
        if (inverse := self._inverted(eta)) is None:
            advice = "`negentropy()` gives the dual potential in the coordinates themselves"
            raise DerivationError(f"no closed form in η was found at a symbolic size; {advice}")
        space, point = inverse
        return self._formula(DUAL_POTENTIAL, self._calculus(space).substituted(self._phi(), point), space)

    def _dual_space(self, eta: Mapping[Argument, Argument]) -> Space:
        """Of the η and the constants, with nothing yet known of the η."""
        domains = dict.fromkeys(eta.values(), REALS) | {c: self._space.domains[c] for c in self.constants}
        return replace(self._space, domains=domains, where=(), definite=(), abbreviations={})

    @remembered
    def divergence(self) -> ArrayFormula:
        """D(p‖q) = ψ(p) + φ(q) - θ(p)·η(q). On an exponential family it is KL(q‖p)."""
        return self._bregman(DIVERGENCE, 1)

    def _bregman(self, kind: Notation, order: int) -> ArrayFormula:
        points = self._suffixed("pq")
        space, (p, q) = self._space.copied(*points), points[::order]
        steps = ((theta.xreplace(p) - theta.xreplace(q), self._eta()[x]) for x, theta in self._theta().items())
        tangent = sum(self._pairing(space, step, eta.xreplace(q)) for step, eta in steps)
        value = self._potential().xreplace(p) - self._potential().xreplace(q) - tangent
        return self._formula(kind, value, space, pair=tuple((points[0][x], points[1][x]) for x in self.coordinates))

    def __repr__(self) -> str:
        coordinates = ", ".join(x.name for x in self.coordinates)
        return f"<{self.name or type(self).__name__} in {coordinates}, of size {self.size}>"


class Family(Flat):
    """An exponential family, whose log-normaliser is ψ."""

    @remembered
    def kl(self) -> ArrayFormula:
        """E_p[log p/q]."""
        return self._bregman(KL, -1)

"""A statistical model: a manifold whose geometry comes from a density."""

from typing import Any

import sympy
from sympy import Expr, Symbol

from symgeom.algebra.domains import Region
from symgeom.algebra.limits import value_at
from symgeom.algebra.memory import remembered
from symgeom.algebra.quantity import Notation
from symgeom.algebra.scope import Scope, Symbols
from symgeom.algebra.tensors import Tensor
from symgeom.errors import DivergenceError, InputError
from symgeom.expectation.law import Law
from symgeom.formula import Derived, Formula
from symgeom.geometry.coordinates import Embedding
from symgeom.geometry.manifold import StatisticalManifold
from symgeom.models import fisher
from symgeom.models.mass import checked, normalised, read_law

_EXPECTATION = Notation("expect", "Expectation", r"\mathrm{E}[f]")
_ENTROPY = Notation("entropy", "Entropy", "H")
_SCORE = Notation("score", "Score", r"\ell", "_")


class Model(StatisticalManifold):
    """A family of densities, with the Fisher metric and the α-connections. Its mass is checked at once.

    >>> weibull = Model(
    ...     "(k/s) (x/s)^(k-1) exp(-(x/s)^k)", variables={"x": "(0, oo)"}, parameters={"k": "(0, oo)", "s": "(0, oo)"}
    ... )
    >>> weibull.scalar_curvature().expr
    -12/pi**2
    """

    def __init__(
        self,
        density: Any,
        variables: Symbols,
        parameters: Symbols,
        constants: Symbols | None = None,
        where: Any = (),
        name: str = "",
    ) -> None:
        self._adopt(checked(read_law(density, variables, parameters, constants, where)), name)

    def _adopt(self, law: Law, name: str) -> None:
        self._law = law
        constants = tuple(s for s in law.region.domains if s not in law.variables + law.parameters)
        self._place(law.parameters, constants, law.field, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return Model._of, (self._law, self.name)

    @classmethod
    def _of(cls, law: Law, name: str = "") -> "Model":
        """From a law whose mass is known to be 1."""
        model = Model.__new__(Model)
        model._adopt(law, name)
        return model

    @classmethod
    def from_unnormalized(
        cls,
        density: Any,
        variables: Symbols,
        parameters: Symbols,
        constants: Symbols | None = None,
        where: Any = (),
        name: str = "",
    ) -> "Model":
        """From a density up to a factor. The domain is cut to where the normaliser is finite."""
        return cls._of(normalised(read_law(density, variables, parameters, constants, where)), name)

    @classmethod
    def from_log_density(
        cls,
        log_density: Any,
        variables: Symbols,
        parameters: Symbols,
        constants: Symbols | None = None,
        where: Any = (),
        name: str = "",
        *,
        normalize: bool = False,
    ) -> "Model":
        """From the logarithm of a density; with `normalize`, up to a term that is free of the variables."""
        law = read_law(log_density, variables, parameters, constants, where, logarithmic=True)
        return cls._of(normalised(law) if normalize else checked(law), name)

    @property
    def density(self) -> Expr:
        return self._law.density

    @property
    def variables(self) -> tuple[Symbol, ...]:
        return self._law.variables

    @property
    def parameters(self) -> tuple[Symbol, ...]:
        """The coordinates."""
        return self.coordinates

    @property
    def support(self) -> Region:
        """The domains of the variables, and the further conditions on them."""
        law = self._law
        return Region(dict(law.support), tuple(c for c in law.region.where if c.has_free(*law.variables)))

    def _declared(self) -> tuple[Symbol, ...]:
        return tuple(self._law.region.domains)

    @remembered
    def _metric(self) -> Derived:
        return fisher.metric(self._law, self._field)

    @remembered
    def _skewness(self) -> Derived:
        return fisher.skewness(self._law, self._metric())

    def _restricted(self, embedding: Embedding) -> "Model":
        law, values = self._law, embedding.values
        if clashes := {s.name for s in embedding.region.domains} & {x.name for x in law.variables}:
            raise InputError(f"{min(clashes)} is already the name of a variable")
        support = self.support.at(values)
        region = support.extended(embedding.region.domains, embedding.region.where)
        masses = tuple(point.xreplace(values) for point in law.masses)
        density = value_at(law.density, values, self.region)
        return self._of(Law(density, law.variables, embedding.coordinates, region, masses), self.name)

    def expect(self, f: Any) -> Formula:
        """E[f], with the conditions under which it converges absolutely. f may bring symbols of its own."""
        return self._expectation(_EXPECTATION, Scope.of(self._law.region).expression(f, free=True))

    def entropy(self) -> Formula:
        """-E[log p]."""
        return self._expectation(_ENTROPY, -self._law.log_density)

    @remembered
    def _expectation(self, kind: Notation, f: Expr) -> Formula:
        (outcome,), derivation = self._law.expectations([f])
        if outcome.value is None or outcome.conditions is sympy.false:
            raise DivergenceError(f"the expectation of {f} diverges for every value of the parameters")
        return self._formula(kind, Derived(Tensor.of(self._field, outcome.value), outcome.conditions, derivation))

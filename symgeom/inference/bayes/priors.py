"""Priors: Jeffreys', the α-parallel ones and any other, and whether their mass is finite."""

from dataclasses import dataclass, replace
from typing import Any

import sympy
from sympy import S

from symgeom.algebra.conditions import all_of
from symgeom.algebra.domains import REALS, Interval
from symgeom.algebra.field import Field
from symgeom.algebra.memory import remembered
from symgeom.algebra.new_symbols import unused
from symgeom.algebra.quantity import Notation, Quantity
from symgeom.algebra.sampling import approximate, scattered
from symgeom.algebra.scope import Scope, Symbols
from symgeom.algebra.tensors import Tensor
from symgeom.errors import DivergenceError, InputError
from symgeom.expectation.law import Law
from symgeom.formula import Derived, Formula
from symgeom.geometry.decision import Decision
from symgeom.geometry.manifold import StatisticalManifold
from symgeom.inference.bayes.masses import Mass, mass
from symgeom.inference.reading import manifold
from symgeom.models.mass import outermost_first
from symgeom.models.model import Model
from symgeom.progress import tracked

_PRIOR = Notation("prior", "Prior", r"\mathrm{prior}", is_proportional=True)
_JEFFREYS = Notation("jeffreys_prior", "Jeffreys prior", r"p_{\mathrm{J}}", is_proportional=True)
_NORMALIZER = Notation("normalizer", "Normaliser", "Z")


@tracked
@dataclass(frozen=True, eq=False, repr=False)
class Prior(Formula):
    """A density over a model's parameters, up to a factor. It is a `Formula`, which also knows its mass."""

    @property
    @remembered
    def _law(self) -> Law:
        """The parameters are its variables."""
        region = self.quantity.region.assuming(self.conditions)
        region = region.extended({s: REALS for s in self.arguments if s not in region.domains})
        return Law(self.expr, outermost_first(self.quantity.labels, region), (), region)

    @remembered
    def _mass(self) -> Mass:
        return mass(self._law)

    def normalizer(self) -> Formula:
        """The integral over the parameters: ∞ for an improper prior, and also where its `conditions` fail."""
        found, field = self._mass(), self._law.field
        declared = tuple(field.region.domains)
        if found.value == S.Infinity:
            return Formula(Quantity.written(_NORMALIZER, S.Infinity, declared, field.region), found.derivation)
        derived = Derived(Tensor.of(field, found.value), found.conditions, found.derivation)
        return derived.formula(_NORMALIZER, declared, otherwise=S.Infinity)

    def is_proper(self) -> Decision:
        """Undecided if that depends on the constants; the reason then says how."""
        found, claim = self._mass(), "the prior is proper"
        if found.value == S.Infinity:
            return Decision(claim, "refuted", f"{found.derivation.routes[0]}: it is improper")
        if found.conditions is not sympy.true:
            return Decision(claim, "undecided", f"its mass is finite only where {found.conditions}")
        if not found.is_known:
            return Decision(claim, "undecided", "its mass has no closed form, and quadrature does not settle it")
        return Decision(
            claim, "proved", "quadrature converges" * found.value.has(sympy.Integral), None, self.normalizer()
        )

    def normalized(self) -> Model:
        """The law of the parameters, for those values of the constants at which there is one."""
        found = self._mass()
        if found.value == S.Infinity:
            raise DivergenceError(f"the prior is improper: {found.derivation.routes[0]}")
        law = self._law.assuming(all_of(self._law.field, [found.conditions]))
        return Model._of(replace(law, density=law.density / found.value), self.quantity.notation.title)


@remembered
def _jeffreys(model: StatisticalManifold) -> Prior:
    found = parallel_prior(model)
    return found._revised(notation=_JEFFREYS, alpha=None)


@tracked
def jeffreys_prior(model: StatisticalManifold) -> Prior:
    """√det g.

    >>> from symgeom.families import Bernoulli, Poisson
    >>> jeffreys_prior(Bernoulli()).normalizer().expr, jeffreys_prior(Poisson()).normalizer().expr
    (pi, oo)
    """
    return _jeffreys(manifold(model))


@tracked
def parallel_prior(model: StatisticalManifold, alpha: Any = 0) -> Prior:
    """The volume element that the α-connection keeps parallel; a DerivationError says why there is none."""
    manifold(model)._inverse()
    found = model.parallel_prior(alpha)
    return Prior(found.quantity, found.derivation)


@tracked
def prior(model: StatisticalManifold, density: Any, constants: Symbols | None = None) -> Prior:
    """From any formula in the parameters, up to a factor. `constants` declares its own symbols."""
    if isinstance(density, Model):
        return _of_a_law(model, density)
    region = manifold(model).region
    conditions = density.conditions if isinstance(density, Formula) else sympy.true
    scope = Scope({"declared": region.domains, "constants": constants}, region.where, given=[density])
    expr = scope.expression(density.expr if isinstance(density, Formula) else density)
    whole = Field(scope.region)
    sign, points = whole(expr).sign, scattered(scope.region, 16, (3, 12))
    if sign != 1 and (sign is not None or any(approximate(expr, p).is_extended_nonnegative is False for p in points)):
        raise InputError(f"a prior must be positive, and {expr} is not")
    found = Derived(Tensor.of(whole, expr), conditions).formula(_PRIOR, tuple(scope.region.domains), model.coordinates)
    return Prior(found.quantity)


def _of_a_law(model: StatisticalManifold, law: Model) -> Prior:
    """Its variables stand for the parameters, by name or else by position."""
    if len(law.variables) != manifold(model).dimension:
        raise InputError(f"the prior needs a variable for each of {', '.join(map(str, model.coordinates))}")
    named = {symbol.name: symbol for symbol in model.coordinates}
    by_name = named.keys() == {x.name for x in law.variables}
    names = {x: named[x.name] if by_name else u for x, u in zip(law.variables, model.coordinates, strict=True)}
    shared = {c.name: c for c in model.constants}
    taken = [*model._declared(), *law.region.domains]
    for symbol in law.region.domains:
        is_shared = symbol in law.constants and symbol.name in shared
        clashes = symbol.name in {s.name for s in model._declared()}
        names[symbol] = shared[symbol.name] if is_shared else unused(symbol.name, taken) if clashes else symbol
    region = model.region.intersected(law._law.region.renamed(names))
    if law._law.masses or not all(isinstance(region.domains[u], Interval) for u in model.coordinates):
        raise InputError("a prior must have a density")
    density = Tensor.of(Field(region), law.density.xreplace(names))
    return Prior(Derived(density).formula(_PRIOR, tuple(region.domains), model.coordinates).quantity)


def read_prior(model: StatisticalManifold, given: Any) -> Prior:
    """Jeffreys' by default. One that was made for another model is cut to the domain of this one."""
    if given is None:
        return jeffreys_prior(model)
    if not isinstance(given, Prior):
        return prior(model, given)
    if given.quantity.labels != model.coordinates:
        raise InputError(f"the prior is not over the model's parameters {', '.join(map(str, model.coordinates))}")
    if (region := model.region.intersected(given.quantity.region)) == given.quantity.region:
        return given
    arguments = tuple(dict.fromkeys((*region.domains, *given.arguments)))
    return given._revised(region=region, arguments=arguments)

"""A statistical model: a manifold whose geometry comes from a density."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import sympy
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from symgeom.algebra.conditions import all_of
from symgeom.algebra.domains import Integers, Region
from symgeom.algebra.identity import seems_zero
from symgeom.algebra.memory import remembered
from symgeom.algebra.quantity import Notation
from symgeom.algebra.scope import Scope, Symbols
from symgeom.algebra.tensors import Tensor, symmetric
from symgeom.deadlines import reads
from symgeom.errors import DerivationError, DivergenceError, InputError
from symgeom.expectation.law import Law
from symgeom.formula import Derived, Formula
from symgeom.geometry.coordinates import Embedding
from symgeom.models import borderline, changes, fisher, linear, sources, sufficiency
from symgeom.models.divergences import Densities
from symgeom.models.mass import checked, normalised, read_law
from symgeom.models.measure import Measure

if TYPE_CHECKING:
    from symgeom.models.exponential_family import ExponentialFamily

_EXPECTATION = Notation("expect", "Expectation", r"\mathrm{E}[f]")
ENTROPY = Notation("entropy", "Entropy", "H")
_SCORE = Notation("score", "Score", r"\ell", "_")
_PROBABILITY = Notation("probability", "Probability", "P")
_MOMENT = Notation("moment", "Moment", "m")
_LOST = Notation("information_lost", "Information lost", r"\Delta g", "__", symmetric(0, 1))


class Model(Densities):
    """A family of densities, with the Fisher metric and the α-connections. Its mass is checked at once.

    >>> weibull = Model(
    ...     "(k/s) (x/s)^(k-1) exp(-(x/s)^k)", variables={"x": "(0, oo)"}, parameters={"k": "(0, oo)", "s": "(0, oo)"}
    ... )
    >>> weibull.scalar_curvature().expr
    -12/pi**2
    """

    @reads
    def __init__(
        self,
        density: Any,
        variables: Symbols,
        parameters: Symbols,
        constants: Symbols | None = None,
        where: Any = (),
        name: str = "",
    ) -> None:
        self._adopt(checked(read_law(density, variables, parameters, constants, where)), S.One, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return Model._of, (self._law, self.name)

    @classmethod
    def _of(cls, law: Law, name: str = "") -> "Model":
        """From a law whose mass is known to be 1."""
        model = Model.__new__(Model)
        model._adopt(law, S.One, name)
        return model

    @classmethod
    @reads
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
        return cls._of(normalised(read_law(density, variables, parameters, constants, where))[0], name)

    @classmethod
    @reads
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
        return cls._of(normalised(law)[0] if normalize else checked(law), name)

    @classmethod
    @reads
    def from_table(
        cls,
        table: Any,
        parameters: Symbols,
        constants: Symbols | None = None,
        where: Any = (),
        name: str = "",
        *,
        variables: Symbols | None = None,
    ) -> "Model":
        """From a dict of outcomes (numbers or tuples) and their probabilities, or lists for the outcomes 0, 1, ..."""
        scope = Scope({"parameters": parameters, "constants": constants}, where, given=[table])
        density, domains = sources.read_table(table, variables, scope)
        region = Region(domains).joined(scope.region)
        return cls._of(checked(Law(density, tuple(domains), scope.symbols["parameters"], region)), name)

    @classmethod
    def from_random_variable(
        cls,
        variable: Any,
        parameters: Symbols | None = None,
        constants: Symbols | None = None,
        where: Any = (),
        name: str = "",
    ) -> "Model":
        """From the density of a `sympy.stats` variable. By default its other symbols, by name, are the parameters."""
        density, domains = sources.read_random_variable(variable)
        if parameters is None:
            taken = Scope({"constants": constants}, given=[density]).symbols["constants"] + tuple(domains)
            parameters = sorted(density.free_symbols.difference(taken), key=str)
        return Model(density, domains, parameters, constants, where, name)

    @classmethod
    @reads
    def from_statistics(
        cls,
        statistics: Sequence[Any],
        variables: Symbols,
        carrier: Any = 0,
        constants: Symbols | None = None,
        name: str = "",
    ) -> "Model":
        """exp(carrier + Σ theta_i statistic_i - ψ) where ψ is finite: the largest entropy for given means."""
        return cls._of(normalised(linear.affine_law(S.One, carrier, statistics, variables, constants))[0], name)

    @classmethod
    @reads
    def from_mixture(
        cls, components: Sequence[Any], variables: Symbols, constants: Symbols | None = None, name: str = ""
    ) -> "Model":
        """The mixture family (2.36) of n + 1 densities: the first has what the weights w_1, ..., w_n leave."""
        return cls._of(checked(linear.mixture_law(components, variables, constants)), name)

    @classmethod
    @reads
    def alpha_family(
        cls, alpha: Any, functions: Sequence[Any], variables: Symbols, constants: Symbols | None = None, name: str = ""
    ) -> "Model":
        """The densities whose α-representation is proportional to F_0 + Σ theta_i F_i; for α = 1, up to a constant."""
        return cls._of(normalised(linear.affine_law(alpha, functions[0], functions[1:], variables, constants))[0], name)

    @classmethod
    @reads
    def from_action(
        cls,
        shape: Any,
        inverse_action: Any,
        variables: Symbols,
        parameters: Symbols,
        constants: Symbols | None = None,
        where: Any = (),
        name: str = "",
    ) -> "Model":
        """The transformation model (8.28) of one density, where `inverse_action` is ξ⁻¹∘x, such as "(x - m)/s"."""
        from symgeom.models.actions import orbit_law

        return cls._of(checked(orbit_law(shape, inverse_action, variables, parameters, constants, where)), name)

    @remembered
    def _metric(self) -> Derived:
        return fisher.metric(self._law)

    @remembered
    def _skewness(self) -> Derived:
        return fisher.skewness(self._law)

    def _hints(self) -> list[Expr]:
        return [theta.expr for theta in form.natural] if (form := self._law.exponential) else []

    # Expectations

    def score(self) -> Formula:
        """∂_i log p; the variables are its last arguments."""
        return self._of_variables(_SCORE, self._law.scores)

    def expect(self, f: Any) -> Formula:
        """E[f], with the conditions under which it converges absolutely. f may bring symbols of its own."""
        return self._expectation(_EXPECTATION, self._function(f))

    def probability(self, event: Any) -> Formula:
        """Of a condition on the variables, such as "x > c". It may bring symbols of its own."""
        indicator = sympy.Piecewise((1, Scope.of(self._law.region).condition(event, free=True)), (0, True))
        return self._expectation(_PROBABILITY, indicator)

    def moment(self, order: Any, *, central: bool = False) -> Formula:
        """E[x^order] or E[(x - E[x])^order]; with several variables, `order` lists a power for each."""
        orders = [self._function(n) for n in (order if isinstance(order, list | tuple) else [order])]
        if len(orders) != len(self.variables):
            raise InputError(f"give one order for each of the variables {', '.join(map(str, self.variables))}")
        pairs = [(x, n) for x, n in zip(self.variables, orders, strict=True) if n != 0]
        means = [self.expect(x) for x, _ in pairs] if central else []
        centred = ((x - (means[i].expr if central else 0)) ** n for i, (x, n) in enumerate(pairs))
        return self._expectation(_MOMENT, sympy.Mul(*centred), sympy.And(*(mean.conditions for mean in means)))

    def entropy(self) -> Formula:
        """-E[log p]."""
        return self._expectation(ENTROPY, -self._law.log_density)

    def _function(self, f: Any) -> Expr:
        return Scope.of(self._law.region).expression(f, free=True)

    @remembered
    def _expectation(self, kind: Notation, f: Expr, given: Boolean = sympy.true) -> Formula:
        found = borderline.expectation(self._law.assuming(given), f)
        if (conditions := all_of(self._field, [given, found.conditions])) is sympy.false:
            raise DivergenceError(f"the expectation of {f} diverges for generic values of the parameters")
        return self._formula(kind, Derived(Tensor.of(self._field, found.value), conditions, found.derivation))

    @remembered
    def exponential_family(self) -> "ExponentialFamily":
        """The statistics, the natural and expectation parameters and ψ; an error if the family is not exponential."""
        from symgeom.models.exponential_family import ExponentialFamily

        return ExponentialFamily(self)

    # Models from this one

    def _restricted(self, embedding: Embedding) -> "Model":
        return self._of(self._law.substituted(embedding.values, embedding.coordinates, embedding.region), self.name)

    def fixed(self, /, *names: str | Symbol, **values: Any) -> "Model":
        """With the named parameters made constants, and with values put in for parameters or constants."""
        return self._of(changes.fixed(self._law, names, values), self.name)

    def __mul__(self, other: "Model") -> "Model":
        """Both, independently. A parameter or a constant of one name is shared."""
        from symgeom.models.products import Product

        if not isinstance(other, Model):
            return NotImplemented
        return Product([(self, S.One), (other, S.One)], Region(), " × ".join(filter(None, (self.name, other.name))))

    def copies(self, count: Any) -> "Model":
        """So many independent observations. With a symbol for the count there is no joint density to `expect` under."""
        from symgeom.models.products import Product

        number = Scope.of(self.region.without(self.coordinates)).expression(count, free=True)
        if number.free_symbols & {*self.coordinates} or (number.is_number and not (number.is_Integer and number > 0)):
            raise InputError(f"the number of copies is a positive integer or a symbol, not {number}")
        counts = dict.fromkeys(sympy.ordered(number.free_symbols - {*self.constants}), Integers(S.One))
        return Product([(self, number)], Region(counts), self.name)

    def transformed(self, statistic: Any, variable: str | Symbol = "y") -> "Model":
        """The model of a function of the variables. It need not be one-to-one, and may be constant in parts."""
        return self._of(changes.transformed(self._law, statistic, variable), self.name)

    def through(self, kernel: Any, variables: Symbols, constants: Symbols | None = None) -> "Model":
        """The model of new variables whose density, given the present ones, is the Markov kernel."""
        return self._of(changes.through(self._law, kernel, variables, constants), self.name)

    def grouped(self, edges: Sequence[Any]) -> "Model":
        """Only the cell of the variable is seen: 0 below the first edge, 1 from there to the second, and so on."""
        return self._of(changes.grouped(self._law, edges), self.name)

    def censored(self, lower: Any = None, upper: Any = None) -> "Model":
        """A value beyond a limit is recorded as that limit. A new symbol in a limit becomes a constant."""
        return self._of(changes.censored(self._law, lower, upper), self.name)

    def truncated(self, lower: Any = None, upper: Any = None) -> "Model":
        """A value beyond a limit is never seen. A new symbol in a limit becomes a constant."""
        return self._of(changes.truncated(self._law, lower, upper), self.name)

    def denormalized(self, mass: str | Symbol = "tau") -> Measure:
        """The measures τp of (2.66), with τ as a last coordinate."""
        return Measure._denormalizing(self._law, mass, self.name)

    # Information

    def information_lost(self, observed: Any) -> Formula:
        """The metric less that of a statistic, or of a model made from this one (Theorem 2.1)."""
        kept = observed if isinstance(observed, Model) else self.transformed(observed, sympy.Dummy("y"))
        if kept.coordinates != self.coordinates:
            raise InputError("information is compared between models with the same parameters")
        whole, part, field = self._metric(), kept._metric(), kept._field
        lost = kept._symmetric(2, lambda index: field(whole.tensor[index]) - part.tensor[index])
        conditions = all_of(field, [whole.conditions, part.conditions])
        return kept._formula(_LOST, Derived(lost, conditions, whole.derivation + part.derivation))

    def is_sufficient(self, *statistics: Any) -> bool:
        """Whether these functions of the variables, together, keep all the information."""
        given = [changes.read_statistic(self._law, statistic) for statistic in statistics]
        if (answer := sufficiency.by_the_score(self._law, given)) is not None:
            return answer
        if len(given) != 1:
            raise DerivationError("cannot decide whether these statistics are sufficient")
        lost = self.information_lost(given[0]).quantity.components.values()
        return all(seems_zero(self._field(value)) for value in lost)

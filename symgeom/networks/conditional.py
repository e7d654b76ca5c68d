"""The law of outputs given inputs, p(y | x; ξ) of (8.21) in Amari and Nagaoka, Methods of Information Geometry."""

from collections.abc import Mapping, Sequence
from itertools import combinations_with_replacement, product
from math import prod
from typing import TYPE_CHECKING, Any

import sympy
from sympy import Expr, Symbol
from sympy.logic.boolalg import Boolean

from symgeom.algebra.calculus import derivative
from symgeom.algebra.complexes import real_margins
from symgeom.algebra.derivation import Derivation
from symgeom.algebra.domains import REALS, Integers, Region, listed
from symgeom.algebra.emptiness import is_empty
from symgeom.algebra.forms import compact
from symgeom.algebra.memory import remembered
from symgeom.algebra.quantity import Index
from symgeom.algebra.scope import Scope, Symbols
from symgeom.errors import InputError
from symgeom.formula import Derived
from symgeom.geometry.coordinates import Embedding
from symgeom.models.model import Model
from symgeom.models.scalar import Scalar
from symgeom.networks.averages import Predictors

if TYPE_CHECKING:
    from symgeom.networks.design import Design
    from symgeom.networks.fitting import ConditionalFit
    from symgeom.networks.joint import Joint

_FEW_VALUES = 16  # of discrete inputs, that are tried one by one


class ConditionalModel(Model):
    """A density of the outputs that depends on inputs. As a `Model` it is that of one fixed input, a last constant.

    `with_inputs` and `with_design` give the models whose geometry is that of the whole system.

    >>> waiting = ConditionalModel("r x exp(-r x y)", {"y": "(0, oo)"}, {"x": "(0, oo)"}, {"r": "(0, oo)"})
    >>> waiting.with_design([1, 2, 5]).metric().expr
    Matrix([[3/r**2]])
    """

    inputs: tuple[Symbol, ...]

    def __init__(
        self,
        density: Any,
        outputs: Symbols,
        inputs: Symbols,
        parameters: Symbols,
        constants: Symbols | None = None,
        where: Any = (),
        name: str = "",
    ) -> None:
        groups = {"variables": outputs, "parameters": parameters, "constants": constants, "inputs": inputs}
        scope = Scope(groups, where, given=[density])
        y, xi, c, x = ({s: scope.region.domains[s] for s in symbols} for symbols in scope.symbols.values())
        family = Model(density, y, xi, c | x, scope.region.where)
        self._compose(family, {}, family.coordinates, tuple(x), family.region, name)

    @classmethod
    def from_family(
        cls,
        family: Model,
        values: Mapping[Any, Any],
        inputs: Symbols,
        parameters: Symbols,
        constants: Symbols | None = None,
        where: Any = (),
        name: str = "",
    ) -> "ConditionalModel":
        """A family with some of its parameters or constants given as formulas in inputs and new parameters.

        Its other parameters come last. A single variable of it is called y. The domain is cut to the family's, and
        to where the formulas are real.
        """
        if not isinstance(family, Model) or not isinstance(values, Mapping):
            raise InputError("give a model, and a dict from some of its parameters to formulas")
        known = {symbol.name: symbol for symbol in family.region.domains}
        if strangers := [key for key in values if str(key) not in known]:
            raise InputError(f"{strangers[0]} is not a parameter or constant of the family; it has {', '.join(known)}")
        formulas = {known[str(key)]: formula for key, formula in values.items()}
        kept = {s: domain for s, domain in family.region.domains.items() if s not in formulas}
        free, held = ({s: kept[s] for s in side if s in kept} for side in (family.coordinates, family.constants))
        groups = {"parameters": parameters, "free": free, "held": held, "constants": constants, "inputs": inputs}
        tied = [s for s, domain in kept.items() if sympy.Tuple(*domain.bounds(s)).has_free(*formulas)]
        untied = {s: Integers() if isinstance(kept[s], Integers) else REALS for s in tied}
        for side in (free, held):
            side |= {s: domain for s, domain in untied.items() if s in side}
        scope = Scope(groups, where, given=list(formulas.values()))
        read = {symbol: scope.expression(formula) for symbol, formula in formulas.items()}
        coordinates, x = scope.symbols["parameters"] + scope.symbols["free"], scope.symbols["inputs"]
        predictors = Predictors(x, coordinates, scope.region)
        needs = [*family.region.at(read).where, *(b.xreplace(read) for s in tied for b in kept[s].bounds(s))]
        region = scope.region.assuming(sympy.And(*map(predictors.decided, needs)))
        real = (margin >= 0 for margin in real_margins(sympy.Tuple(*read.values()), region))
        region = region.assuming(sympy.And(*map(Predictors(x, coordinates, region).decided, real)))
        if sympy.false in region.where or is_empty(region):
            raise InputError("the formulas never land in the domain of the family")
        if len(family.variables) == 1:
            law = family._law.renamed({family.variables[0]: Symbol("y")}, family.region)
            family = Model._of(law, family.name) if family.variables[0].name != "y" else family
        return cls._composed(family, read, coordinates, x, region, name)

    @staticmethod
    def _composed(*parts: Any) -> "ConditionalModel":
        model = ConditionalModel.__new__(ConditionalModel)
        model._compose(*parts)
        return model

    def _compose(
        self,
        family: Model,
        values: dict[Symbol, Expr],
        parameters: tuple[Symbol, ...],
        inputs: tuple[Symbol, ...],
        region: Region,
        name: str,
    ) -> None:
        if not inputs:
            raise InputError("a conditional model needs at least one input")
        if moved := [c for c in family.constants if values.get(c, c).has_free(*parameters)]:
            raise InputError(f"{moved[0]} is a constant of the family, and may not depend on the parameters")
        self._family, self._values, self.inputs = family, values, inputs
        self._adopt(family._law.substituted(values, parameters, region), sympy.S.One, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._composed, (self._family, self._values, self.coordinates, self.inputs, self.region, self.name)

    def _has_inputs_of_its_own(self) -> bool:
        """Whether the inputs enter the family otherwise than through its parameters."""
        return any(self._values.get(c, c).has_free(*self.inputs) for c in self._family.constants)

    @remembered
    def _jacobian(self) -> list[list[Expr]]:
        """Of the family's parameters, at [a][i]."""
        values = [self._values.get(theta, theta) for theta in self._family.coordinates]
        return [[derivative(value, xi) for xi in self.coordinates] for value in values]

    @remembered
    def _pulled_back(self, rank: int) -> tuple[dict[Index, Expr], Boolean, Derivation]:
        """The family's metric or skewness in our parameters, as trees in which the predictors are still whole."""
        family, slopes = self._family, self._jacobian()
        if not self.coordinates:
            raise InputError("a model with no parameters has no geometry")
        found = family._metric() if rank == 2 else family._skewness()
        own = {a: found.tensor[a] for a in product(range(family.dimension), repeat=rank)}
        entries = {a: compact(value).xreplace(self._values) for a, value in own.items() if value}
        components = {
            index: sympy.Add(
                *(sympy.Mul(g, *(slopes[b][i] for b, i in zip(a, index, strict=True))) for a, g in entries.items())
            )
            for index in combinations_with_replacement(range(self.dimension), rank)
        }
        return components, found.conditions.xreplace(self._values), found.derivation

    def _divergence(self, ends: Sequence[Mapping[Symbol, Symbol]]) -> Scalar:
        """KL between the points whose parameters have these names, likewise."""
        family = self._family
        values = {constant: self._values.get(constant, constant) for constant in family.constants}
        for names, own in zip(ends, family._frame(None).names, strict=True):
            values |= {own[theta]: self._values.get(theta, theta).xreplace(names) for theta in family.coordinates}
        found = family._relative_entropy(None, False)
        return Scalar(found.value.xreplace(values), found.conditions.xreplace(values), found.derivation)

    def _pointwise(self, rank: int) -> Derived:
        components, conditions, derivation = self._pulled_back(rank)
        return Derived(self._symmetric(rank, lambda index: self._field(components[index])), conditions, derivation)

    @remembered
    def _metric(self) -> Derived:
        return self._pointwise(2)

    @remembered
    def _skewness(self) -> Derived:
        return self._pointwise(3)

    def _substituted(self, values: Mapping[Symbol, Expr], parameters: tuple[Symbol, ...], region: Region) -> Model:
        if not (inputs := tuple(x for x in self.inputs if x not in values)):
            return Model._of(self._law.substituted(values, parameters, region), self.name)
        own = {symbol: self._values.get(symbol, symbol).xreplace(values) for symbol in self._family.region.domains}
        return self._composed(self._family, own, parameters, inputs, region, self.name)

    def _restricted(self, embedding: Embedding) -> Model:
        return self._substituted(embedding.values, embedding.coordinates, embedding.region)

    def fixed(self, /, *names: str | Symbol, **values: Any) -> Model:
        """As for any model. The result is a conditional one, unless every input has been given a value."""
        return self._restricted(Embedding.fixing(self._law.parameters, self._law.field.region, names, values))

    def with_inputs(self, law: Model | None = None) -> "Joint":
        """The model q(x) p(y | x) of inputs and outputs, for random inputs: by default standard normal ones.

        A law of one variable serves each input independently. Its parameters become constants.
        """
        from symgeom.networks.joint import Joint

        return Joint(self, law)

    def with_design(self, rows: Any, counts: Any = None, constants: Symbols | None = None) -> "Design":
        """The model of one output for each of these fixed inputs, or of `counts` of them. Entries may be formulas."""
        from symgeom.networks.design import Design

        return Design(self, rows, counts, constants)

    def fit(self, inputs: Any, outputs: Any, /, start: Any = None, **constants: Any) -> "ConditionalFit":
        """The maximum likelihood estimate from arrays with a row for each observation, as `inference.fit` gives it.

        Its standard errors and its bias are those of the design that was observed.
        """
        from symgeom.networks.fitting import fit_given

        return fit_given(self, inputs, outputs, start, constants)

    @remembered
    def singular_set(self) -> Boolean:
        """The parameters at which the metric is singular, whatever the inputs are."""
        from symgeom.networks.singularities import singular_set

        if self._has_inputs_of_its_own():
            return singular_set(self._law.scores, self.variables + self.inputs, self.coordinates, self._law.region)
        # The family's own metric is definite, so the scores depend on each other where the Jacobian's columns do.
        marks = tuple(sympy.Dummy() for _ in self._family.coordinates)
        columns = list(sympy.Matrix([marks]) * sympy.Matrix(self._jacobian()))
        few = {x: values for x in self.inputs if (values := listed(self.region.domains[x], _FEW_VALUES))}
        choices = product(*few.values()) if 1 < prod(map(len, few.values())) <= _FEW_VALUES else ()
        points = [dict(zip(few, choice, strict=True)) for choice in choices]
        return singular_set(columns, marks + self.inputs, self.coordinates, self.region, points)

"""The asymptotics of an estimator, from the expansion of the equations that define it.

Equation numbers are those of Amari and Nagaoka, Methods of Information Geometry (2000).
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from sympy import Expr, Integral, S, Sum, Symbol

from symgeom.algebra.identity import seems_zero
from symgeom.algebra.matrices import block, determinant, inverse, sandwich
from symgeom.algebra.memory import Immutable, remembered
from symgeom.algebra.quantity import Notation
from symgeom.algebra.tensors import Tensor, contract, symmetric
from symgeom.errors import DivergenceError, InputError
from symgeom.formula import Derived, Formula
from symgeom.geometry.decision import Decision, decide
from symgeom.inference.bias import corrected
from symgeom.inference.curvature import squared_curvature
from symgeom.inference.efficiency import LOSS, SECOND_ORDER, TERMS, Terms, common_terms, squared_form
from symgeom.inference.moments import covariance, expectations, normal_covariance
from symgeom.inference.reading import positions, with_density
from symgeom.inference.results import inverse_metric, joined, off_the_edges
from symgeom.models.model import Model

_INFLUENCE = Notation("influence_function", "Influence function", r"\mathrm{IF}", "^")
_VARIANCE = Notation("asymptotic_variance", "Covariance, times the sample size", r"\bar{g}", "^^", symmetric(0, 1))
_EQUATIONS = Notation("equations", "Estimating equations", "G", "_")
_BIAS = Notation("bias", "Bias, times the sample size", "b", "^")
CONSISTENT = "the estimator is consistent"
UNDETERMINED = "the equations do not determine the parameters to first order"


class Linear(NamedTuple):
    """Of the equations G_r(z, u) = 0 at the truth, where z is the sample mean of the functions."""

    functions: list[Expr]
    in_u: Derived  # [r, a]
    in_z: Tensor  # [r, i]


class Quadratic(NamedTuple):
    """Their second derivatives. The functions begin with those of the linear part."""

    functions: list[Expr]
    in_uu: Derived  # [r, a, b]
    in_zu: Tensor  # [r, i, a]
    in_zz: Tensor  # [r, i, j]


class Estimator(Immutable):
    """An estimator from N independent observations, as N grows. `of` names the parameters that it estimates.

    It is a formula in sample means. `statistics` gives their names and the functions that they average; by default they
    are the observed point `eta_1, eta_2, ...` of an exponential family, full or curved.

    >>> model = Model("exp(-(x - u)^2/(2 u^2))/(sqrt(2 pi) u)", ["x"], {"u": "(0, oo)"})
    >>> Estimator.from_formula(model, "m", {"m": "x"}).variance().expr
    Matrix([[u**2]])
    """

    def __init__(self, model: Model, of: Any) -> None:
        self.model, self._chosen = with_density(model), positions(model, of)
        self.parameters = tuple(model.coordinates[i] for i in self._chosen)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {', '.join(map(str, self.parameters))}>"

    @staticmethod
    def from_formula(
        model: Model, formula: Any, statistics: Mapping[Any, Any] | None = None, of: Any = None
    ) -> "Estimator":
        """One formula in the sample means for each parameter."""
        from symgeom.inference.equations import Explicit

        return Explicit(model, formula, statistics, of)

    @staticmethod
    def from_equations(
        model: Model, equations: Any, statistics: Mapping[Any, Any] | None = None, of: Any = None
    ) -> "Estimator":
        """The consistent root of formulas in the sample means and the parameters."""
        from symgeom.inference.equations import Equations

        return Equations(model, equations, statistics, of)

    @staticmethod
    def from_objective(
        model: Model, objective: Any, statistics: Mapping[Any, Any] | None = None, of: Any = None
    ) -> "Estimator":
        """The minimum of a formula in the sample means and the parameters, as in (4.39)."""
        from symgeom.inference.equations import Minimum

        return Minimum(model, objective, statistics, of)

    @staticmethod
    def from_divergence(model: Model, alpha: Any) -> "Estimator":
        """The minimum of D^(α)(observed point‖model) in an exponential family; α = -1 is the MLE.

        The observed point of a table is the frequencies of its cells: α = 0 is then the least Hellinger distance.
        """
        from symgeom.inference.equations import AlphaProjection

        return AlphaProjection(model, alpha)

    # What a kind of estimator supplies

    def _residual(self) -> Derived:
        """The equations at the truth."""
        raise NotImplementedError

    def _in_means(self) -> tuple[Tensor, Mapping[Symbol, Expr]]:
        """The equations, and what each sample mean in them averages."""
        raise NotImplementedError

    def _linear(self) -> Linear:
        raise NotImplementedError

    def _quadratic(self) -> Quadratic:
        raise NotImplementedError

    def equations(self) -> Formula:
        """In the parameters and sample means. For each estimate, its zeros are the estimating submanifold (4.22)."""
        sides, means = self._in_means()
        arguments = (*self.model.coordinates, *self.model.constants, *means)
        return Derived(sides).formula(_EQUATIONS, arguments, self.parameters, means=means)

    def formula(self) -> Formula:
        """The estimator in closed form, or a DerivationError. Nothing else needs it."""
        raise NotImplementedError

    # First order

    def is_consistent(self) -> Decision:
        """Whether the true parameters are an isolated root of the equations in the limit (Theorem 4.2)."""
        try:
            decision, conditions = self._vanishing(), self._residual().conditions
        except DivergenceError as error:
            return Decision(CONSISTENT, "refuted", str(error))
        if decision.status != "refuted" and not determinant(self._linear().in_u.tensor.rows()):
            return Decision(CONSISTENT, "undecided", UNDETERMINED)
        if decision.status == "proved" and conditions is not S.true:
            return Decision(CONSISTENT, "undecided", f"it holds where {conditions}, and elsewhere a mean diverges")
        return decision

    @property
    def _is_closed(self) -> bool:
        """If the first moments are not, SymPy would only use up its time on the higher ones."""
        return not any(entry.expr.has(Integral, Sum) for entry in self._residual().tensor.entries())

    def _vanishing(self) -> Decision:
        residual = self._residual()
        return decide(CONSISTENT, [("the equations at the true parameters", residual.tensor)], residual.conditions)

    def _seems_to_vanish(self) -> bool:
        return all(map(seems_zero, self._residual().tensor.entries()))

    @remembered
    def _solver(self) -> Derived:
        """-(∂G/∂u)⁻¹."""
        if not self._seems_to_vanish() or not determinant(self._linear().in_u.tensor.rows()):
            raise InputError(f"this needs a consistent estimator, but: {self.is_consistent()!r}")
        return joined(inverse(self._linear().in_u.tensor) * -1, self._residual(), self._linear().in_u)

    @remembered
    def _slope(self) -> Tensor:
        return contract("ar,ri->ai", self._solver().tensor, self._linear().in_z)

    def _result(self, kind: Notation, tensor: Tensor, *sources: Derived) -> Formula:
        arguments = self.model.coordinates + self.model.constants
        found = joined(tensor, self._solver(), *sources)
        return off_the_edges(self.model, found.formula(kind, arguments, self.parameters))

    def influence_function(self) -> Formula:
        """Its sample mean is the estimator's error, to first order (4.33). The variables are the last arguments."""
        model, whole, slope = self.model, self.model._law.whole, self._slope()
        functions = self._linear().functions
        centres = expectations(model, functions, patient=self._is_closed)
        centred = Tensor.of(whole, functions) - centres.tensor.map(whole, whole)
        found = joined(contract("ai,i->a", slope.map(whole, whole), centred), self._solver(), centres)
        return found.formula(_INFLUENCE, model.coordinates + model.constants + model.variables, self.parameters)

    @remembered
    def _variance(self) -> Derived:
        slope, spread = self._slope(), covariance(self.model, self._linear().functions, patient=self._is_closed)
        return joined(sandwich(slope, spread.tensor), spread, self._solver())

    def variance(self) -> Formula:
        """N times the covariance (4.36)."""
        return self._result(_VARIANCE, self._variance().tensor, self._variance())

    @remembered
    def _excess(self) -> Derived:
        bound, variance = inverse_metric(self.model), self._variance()
        return joined(variance.tensor - block(bound.tensor, self._chosen, self._chosen), variance, bound)

    def is_efficient(self) -> Decision:
        """Whether the variance is the Cramér-Rao bound (Theorem 4.3)."""
        excess = self._excess()
        return decide("the estimator is efficient", [("the excess variance", excess.tensor)], excess.conditions)

    # Second order

    @remembered
    def _bend(self) -> Derived:
        """The second derivatives of the estimator in the sample means, at [a, i, j]."""
        first, field, (functions, in_uu, in_zu, in_zz) = self._slope(), self.model._field, self._quadratic()
        shape = (len(self.parameters), len(functions))
        slope = Tensor(field, shape, lambda index: first[index] if index[1] < first.shape[1] else field.zero)
        mixed = contract("ria,aj->rij", in_zu, slope)
        inner = contract("rib,bj->rij", contract("rab,ai->rib", in_uu.tensor, slope), slope)
        whole = (in_zz + mixed + contract("rji->rij", mixed) + inner).having(symmetric(1, 2))
        return joined(contract("ar,rij->aij", self._solver().tensor, whole).having(symmetric(1, 2)), in_uu)

    @remembered
    def _bias(self) -> Derived:
        bend, functions = self._bend(), self._quadratic().functions
        spread = covariance(self.model, functions, patient=self._is_closed)
        return joined(contract("aij,ij->a", bend.tensor, spread.tensor) * S.Half, bend, spread, self._variance())

    def bias(self) -> Formula:
        """N times the bias, which is -C/2 of (4.42)."""
        return self._result(_BIAS, self._bias().tensor, self._bias())

    def bias_corrected(self) -> Formula:
        """u - b(u)/N (4.43): put in the estimate for the parameters. N is the last argument."""
        return corrected(self.model, self.parameters, self._bias())

    @remembered
    def _own_term(self) -> Derived:
        """(4.48): of the estimator's second derivatives, the part along the estimating submanifold."""
        if not all(map(seems_zero, self._excess().tensor.entries())):
            raise InputError("this holds for an efficient estimator only, and this one's variance is above the bound")
        bend = self._bend()
        normal = normal_covariance(self.model, self._quadratic().functions, patient=self._is_closed)
        return joined(squared_form(bend.tensor, normal.tensor), bend, normal)

    def _terms(self) -> list[Derived]:
        own, chosen = self._own_term(), self._chosen
        return [*(replace(term, tensor=block(term.tensor, chosen, chosen)) for term in common_terms(self.model)), own]

    def second_order_terms(self) -> Terms:
        """The three terms of (4.45), for an efficient estimator."""
        return Terms(*(self._result(kind, term.tensor, term) for kind, term in zip(TERMS, self._terms(), strict=True)))

    def second_order_mse(self) -> Formula:
        """K of (4.45): with its bias corrected, the mean square error is g^ab/N + K^ab/(2N²)."""
        turning, bending, own = terms = self._terms()
        return self._result(SECOND_ORDER, turning.tensor + bending.tensor * 2 + own.tensor, *terms)

    def information_loss(self) -> Formula:
        """The Fisher information that the sample has and the estimator has not (4.52)."""
        if len(self.parameters) < self.model.dimension:
            raise InputError("the information loss needs an estimator of all the parameters")
        own, bending, chosen = self._own_term(), squared_curvature(self.model), self._chosen
        lowered = sandwich(block(self.model._metric().tensor, chosen, chosen), own.tensor)
        return self._result(LOSS, block(bending.tensor, chosen, chosen) + lowered * S.Half, own, bending)

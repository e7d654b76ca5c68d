"""The power of two-sided tests of one parameter, at a distance of t standard errors from the hypothesis (4.61).

Equation numbers are those of Amari and Nagaoka, Methods of Information Geometry (2000).
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import sympy
from sympy import Expr, S, Symbol, erfc, exp, pi, sqrt

from symgeom.algebra.derivation import Derivation
from symgeom.algebra.domains import REALS, UNIT, Region
from symgeom.algebra.field import Field
from symgeom.algebra.forms import compact
from symgeom.algebra.identity import seems_zero
from symgeom.algebra.matrices import sandwich
from symgeom.algebra.new_symbols import unused
from symgeom.algebra.quantity import Notation, Quantity
from symgeom.algebra.scope import Scope
from symgeom.algebra.tensors import Tensor, contract
from symgeom.errors import InputError
from symgeom.formula import Derived, Formula
from symgeom.inference.curvature import curvature_directions, efron_curvature_squared
from symgeom.inference.efficiency import squared_form
from symgeom.inference.moments import covariance, normal_covariance
from symgeom.inference.reading import formulas, with_density
from symgeom.inference.results import joined
from symgeom.inference.statistics import Observed
from symgeom.models.model import Model
from symgeom.progress import tracked

_POWER = Notation("first_order_power", "First-order power", "P_{1}")
_BEST = Notation("most_powerful_k", "The k of the most powerful test", r"\mathcal{J}")
_DEFICIENCY = Notation("deficiency", "Deficiency", r"\Delta P")

# The k of each, as a function of the critical value (Theorem 4.12).
TESTS = {
    "wald": lambda z: S.Zero,
    "likelihood_ratio": lambda z: S.Half,
    "conditional": lambda z: S.Half,
    "score": lambda z: S.One,
    "locally_most_powerful": lambda z: 1 - 1 / (2 * z**2),
}


@dataclass(frozen=True)
class _Setting:
    t: Symbol
    z: Expr  # (4.66)
    region: Region

    @classmethod
    def of(cls, level: Any, model: Model | None = None) -> "_Setting":
        if model is not None and with_density(model).dimension != 1:
            raise InputError(
                f"the power of tests is known for one parameter, not for {model.dimension}; fix the others"
            )
        region = model.region if model else Region()
        t, value = unused("t", model._declared() if model else ()), Scope({}).expression(level, free=True)
        if not (value.is_Symbol or (value.is_number and 0 < value < 1)):
            raise InputError(f"the level is a number between 0 and 1, or a symbol; not {value}")
        if value.is_Symbol and value.name in {symbol.name for symbol in (t, *region.domains)}:
            raise InputError(f"{value} cannot also name the level")
        return cls(
            t, sqrt(2) * sympy.erfinv(1 - value), region.extended({t: REALS} | dict.fromkeys(value.free_symbols, UNIT))
        )

    @property
    def rate(self) -> Expr:
        """ξ of (4.72): N times the power that one more observation adds."""
        t, z = self.t, self.z
        return t * (exp(-((z - t) ** 2) / 2) - exp(-((z + t) ** 2) / 2)) / (2 * sqrt(2 * pi))

    @property
    def best(self) -> Expr:
        """(4.74)."""
        return 1 - self.t / (2 * self.z * sympy.tanh(self.t * self.z))

    def formula(self, kind: Notation, value: Expr, source: Derived | Formula | None = None) -> Formula:
        """As it is written, since the normal form would expand its squares."""
        conditions, derivation = (S.true, Derivation()) if source is None else (source.conditions, source.derivation)
        quantity = Quantity.written(kind, value, self.region.domains, self.region, conditions=conditions)
        return Formula(quantity, derivation)


@tracked
def first_order_power(level: Any = 0.05) -> Formula:
    """(4.68): the power that every efficient test tends to."""
    setting = _Setting.of(level)
    t, z = setting.t, setting.z
    return setting.formula(_POWER, (erfc((z - t) / sqrt(2)) + erfc((z + t) / sqrt(2))) / 2)


@tracked
def most_powerful_k(level: Any = 0.05) -> Formula:
    """(4.74): the k-test that is most powerful at t."""
    setting = _Setting.of(level)
    return setting.formula(_BEST, setting.best)


@tracked
def deficiency(model: Model | None, test: Any, level: Any = 0.05) -> Formula:
    """N times the power that a k-test lacks at t (4.78). Without a model, that over Efron's γ².

    `test` is k, or one of "wald", "likelihood_ratio", "conditional", "score" and "locally_most_powerful". The model's
    parameter stands for its value under the hypothesis, and t follows the constants.
    """
    setting = _Setting.of(level, model)
    if isinstance(test, str) and (name := "_".join(test.lower().replace("-", " ").split())) in TESTS:
        k = TESTS[name](setting.z)
    elif not (k := Scope.of(setting.region).expression(test, free=True)).is_real and str(k) != "k":
        raise InputError(f"a test is a number, the symbol k, or one of {', '.join(TESTS)}; not {test}")
    elif k.free_symbols & setting.region.domains.keys():
        k = unused("k", setting.region.domains)
    curvature = None if model is None else efron_curvature_squared(model)
    value = setting.z**2 * setting.rate * (k - setting.best) ** 2 * (S.One if curvature is None else curvature.expr)
    return setting.formula(_DEFICIENCY, value, curvature)


@tracked
def minimax_k(level: float = 0.05) -> float:
    """The k whose largest deficiency is least."""
    import numpy as np
    from scipy.optimize import minimize_scalar
    from scipy.special import ndtri

    setting = _Setting.of(level)
    if not setting.z.is_number:
        raise InputError("the level must be a number here")
    setting = replace(setting, z=sympy.Rational(-ndtri(float(Scope({}).expression(level)) / 2)))
    t = np.linspace(0, 8 + float(setting.z), 20_001)[1:]
    rate, best = (setting.formula(_BEST, value).compile()(t) for value in (setting.rate, setting.best))
    bounds = best.min(), best.max()
    return float(minimize_scalar(lambda k: (rate * (k - best) ** 2).max(), bounds=bounds, options={"xatol": 1e-7}).x)


@tracked
def statistic_deficiency(
    model: Model, statistic: Any, statistics: Mapping[Any, Any] | None = None, level: Any = 0.05
) -> Formula:
    """(4.70), for the efficient test that rejects when a smooth function of sample means is too small or too large.

    `statistics` is as for an `Estimator`. In the function and the result, the parameter is that of the hypothesis.
    """
    setting, observed = _Setting.of(level, model), Observed.read(model, statistics, statistic)
    law, g = model._law, model._metric().tensor[0, 0]
    functions = list(observed.means.values())
    gradient = Tensor.of(Field(observed.region), formulas(observed.region, [statistic])).gradient(list(observed.means))
    slope, bend = observed.at_limit(gradient), observed.at_limit(gradient.gradient(list(observed.means)))
    tangent, normal = covariance(model, functions, law.scores), normal_covariance(model, functions)
    speed = contract("ai,ia->", slope, tangent.tensor)[()]
    if seems_zero(speed):
        raise InputError(
            "the statistic must change with the parameter at first order; give a signed one, not its square"
        )
    if not seems_zero(sandwich(slope, normal.tensor)[0, 0]):
        raise InputError(
            "this holds for an efficient test only, and this one's boundary is not orthogonal to the model"
        )
    bend *= 1 / speed
    turn = contract("aij,jb->ai", bend, tangent.tensor)  # the normal part of Q (4.73) is that of H - g turn
    direction, curvature = curvature_directions(model), efron_curvature_squared(model)
    along = covariance(model, functions, [direction.tensor[0, 0].expr])
    shared, own = contract("ai,ia->", turn, along.tensor)[()] / g, sandwich(turn, normal.tensor)[0, 0]
    bent, rest = g * squared_form(bend, normal.tensor)[0, 0] / 2, 1 - setting.best
    value = compact(bent) + setting.z**2 * (rest**2 * curvature.expr - 2 * rest * compact(shared) + compact(own))
    source = joined(normal.tensor, normal, along, direction)
    return setting.formula(_DEFICIENCY, setting.rate * value, source)

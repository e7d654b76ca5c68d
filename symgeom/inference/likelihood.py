"""The observed point of an exponential family, and its m-projection on the model.

Equation numbers are those of Amari and Nagaoka, Methods of Information Geometry (2000).
"""

from contextlib import suppress
from dataclasses import replace

from symgeom.algebra.calculus import derivative
from symgeom.algebra.memory import remembered
from symgeom.algebra.new_symbols import accented
from symgeom.algebra.quantity import Notation
from symgeom.algebra.tensors import Tensor
from symgeom.errors import DerivationError
from symgeom.formula import Derived, Formula
from symgeom.inference.reading import with_density
from symgeom.inference.results import inverse_metric
from symgeom.inference.solutions import solved
from symgeom.inference.statistics import Observed, averaged
from symgeom.models.model import Model
from symgeom.progress import tracked

MLE = Notation("mle", "Maximum likelihood estimator", "", "^")
_EQUATIONS = Notation("likelihood_equations", "Mean score", r"\bar{\ell}", "_")


@tracked
def likelihood_equations(model: Model) -> Formula:
    """The sample mean of the score. It is 0 where the m-geodesic from the data meets the model at a right angle."""
    law = with_density(model)._law
    return averaged(model, _EQUATIONS, Derived(Tensor.of(law.whole, law.scores)))


@remembered
def _mle(model: Model) -> Formula:
    if not model._law.exponential:
        raise DerivationError("only an exponential family, full or curved, has its MLE as a formula; `fit` finds any")
    inverse_metric(model)
    family, observed = model.exponential_family(), Observed.read(model, None, ())
    if family._inverse(False) is None:
        natural = zip(family.natural_parameters(), observed.means, strict=True)
        objective = family.log_partition().expr - sum(theta * mean for theta, mean in natural)  # (4.38)
        equations = [derivative(objective, u) for u in model.coordinates]
        with suppress(DerivationError):
            return solved(observed, equations, model.coordinates, objective, MLE)
        if family._inverse(True) is None:
            raise DerivationError("found no closed form for the MLE; `fit` finds it numerically")
    found = family.from_expectation()
    quantity = replace(found.quantity, notation=MLE, labels=accented(model.coordinates, "hat"), means=observed.means)
    return Formula(quantity, found.derivation)


@tracked
def mle(model: Model) -> Formula:
    """The m-projection (4.38) of the observed point `eta_1, eta_2, ...`; for a full family it may be implicit.

    >>> from symgeom.families import Exponential
    >>> mle(Exponential()).expr
    [1/eta_1]
    """
    return _mle(with_density(model))

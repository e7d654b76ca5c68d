"""Tangent vectors as random variables, and their parallel transport.

Equation numbers are those of Amari and Nagaoka, Methods of Information Geometry (2000).
"""

from dataclasses import replace
from typing import Any

import sympy
from sympy import Expr

from symgeom.algebra.field import Field
from symgeom.algebra.quantity import Notation
from symgeom.algebra.tensors import Tensor
from symgeom.errors import InputError, NotRegularError
from symgeom.expectation.law import Law
from symgeom.formula import Derived, Formula
from symgeom.inference.moments import expectations
from symgeom.inference.reading import formulas, random_variables, with_density
from symgeom.models.model import Model
from symgeom.progress import tracked

_BASIS = Notation("representation", "Representation of the tangent vectors", r"\partial\ell", "_")
_VECTOR = replace(_BASIS, title="Representation of a tangent vector", symbol="X", indices="")
_E_TRANSPORT = Notation("e_transport", "Exponential transport", r"\Pi^{(e)} a")
_M_TRANSPORT = Notation("m_transport", "Mixture transport", r"\Pi^{(m)} a")


@tracked
def representation(model: Model, alpha: Any, vector: Any = None) -> Formula:
    """The α-representation (2.59) of each ∂_i, or of the vector with these components. The variables come last."""
    law, value = with_density(model)._law, model._read_alpha(alpha)
    basis = [law.density ** ((1 - value) / 2) * score for score in law.scores]
    if vector is None:
        return model._of_variables(_BASIS, basis)
    if len(components := formulas(model.region, vector, free=True)) != model.dimension:
        raise InputError(f"a tangent vector has {model.dimension} components, not {len(components)}")
    return model._of_variables(_VECTOR, sympy.Add(*(c * b for c, b in zip(components, basis, strict=True))))


@tracked
def e_representation(model: Model, vector: Any = None) -> Formula:
    """X log p (2.40)."""
    return representation(model, 1, vector)


@tracked
def m_representation(model: Model, vector: Any = None) -> Formula:
    """X p."""
    return representation(model, -1, vector)


def _ends(model: Model, random_variable: Any) -> tuple[Law, Law, Expr]:
    """The laws at p and at q, and the random variable at p."""
    law = with_density(model)._law
    if law.moving_bounds:
        raise NotRegularError("transport needs a support that does not move with the parameters")
    pair = model._pair()
    (a,) = random_variables(law, [random_variable], free=True)
    return law.renamed(pair.p, pair.region), law.renamed(pair.q, pair.region), a.xreplace(pair.p)


def _transported(kind: Notation, found: Derived, law: Law) -> Formula:
    return found.formula(kind, (*law.field.region.domains, *law.variables))


@tracked
def e_transport(model: Model, random_variable: Any) -> Formula:
    """a - E_q[a] (4.102), for an a with mean 0 at p. The arguments are those of a divergence, then the variables."""
    _, q, a = _ends(model, random_variable)
    mean, field = expectations(Model._of(q), [a]), Field(q.region)
    return _transported(_E_TRANSPORT, replace(mean, tensor=Tensor.of(field, field(a) - field(mean.tensor[0,]))), q)


@tracked
def m_transport(model: Model, random_variable: Any) -> Formula:
    """a p/q (4.103), likewise."""
    p, q, a = _ends(model, random_variable)
    return _transported(_M_TRANSPORT, Derived(Tensor.of(Field(q.region), a * p.density / q.density)), q)

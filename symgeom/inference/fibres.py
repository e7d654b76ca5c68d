"""What a score keeps when a statistic is known, or when each observation has a nuisance parameter of its own.

Equation numbers are those of Amari and Nagaoka, Methods of Information Geometry (2000).
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import sympy
from sympy import Dummy, Expr, Symbol

from symgeom.algebra.calculus import derivative
from symgeom.algebra.fractions import Element
from symgeom.algebra.limits import value_at
from symgeom.algebra.linear import Rows, row_reduce
from symgeom.algebra.quantity import Notation
from symgeom.algebra.tensors import Tensor
from symgeom.errors import DerivationError, NotRegularError
from symgeom.expectation.exponential import with_indicators
from symgeom.expectation.law import Law
from symgeom.formula import Derived, Formula
from symgeom.inference.moments import covariance
from symgeom.inference.reading import positions, with_density
from symgeom.inference.results import joined
from symgeom.inference.statistics import on_cells
from symgeom.models.changes import read_statistic
from symgeom.models.model import Model
from symgeom.models.sources import tabulated
from symgeom.models.statistics import image
from symgeom.progress import tracked

_CONDITIONAL = Notation("conditional_density", "Density given the statistic", "r")
_SCORE = Notation("information_score", "Information score", r"\ell^{I}", "_")


@tracked
def conditional_density(model: Model, statistic: Any) -> Formula:
    """r = p(x)/q(F(x)) of (2.12), where q is the density of the statistic F. The variables are the last arguments."""
    law = with_density(model)._law
    y, value = Dummy("y"), read_statistic(law, statistic)
    r = law.density / image(law, value, y).density.xreplace({y: value})
    if law.outcomes:  # the parameters may cancel only case by case
        shares = [share for (share,) in law.values([r])]
        if not any(share.expr.has_free(*law.parameters) for share in shares):
            pairs = [((value.xreplace(cell),), share.expr) for cell, share in zip(law.cells, shares, strict=True)]
            is_level = len(dict(pairs)) == len(set(pairs))  # the statistic alone tells the share
            r = tabulated(dict(pairs), (y,))[0].xreplace({y: value}) if is_level else on_cells(law, shares)
    return model._of_variables(_CONDITIONAL, r)


@tracked
def information_score(model: Model, of: Any) -> Formula:
    """The scores of the named parameters, less their projection on the nuisance fibre (4.105) of the others.

    They span the information fibre. An estimating function exists only if they are independent (Theorem 4.13).
    """
    law, chosen = with_density(model)._law, positions(model, of)
    interest = tuple(model.coordinates[i] for i in chosen)
    nuisance = [z for z in model.coordinates if z not in interest]
    if law.moves:
        raise NotRegularError("the nuisance fibre needs a support and breaks that do not move with the parameters")
    scores, metric = [law.scores[i] for i in chosen], model._metric()
    if (fibre := _nuisance_fibre(law, nuisance)) is not None:
        found = _orthogonal_to(model, fibre, scores)
    else:
        found = Derived(Tensor.of(law.whole, _given_the_statistic(model, interest, scores)))
    arguments = model.coordinates + model.constants + law.variables
    return joined(found.tensor, found, metric).formula(_SCORE, arguments, interest)


def _nuisance_fibre(law: Law, nuisance: Sequence[Symbol]) -> list[Expr] | None:
    """The m-transport of a nuisance score is ∂p/p with another z in ∂p. None unless z and the variables separate."""
    slopes = [derivative(law.density, z) for z in nuisance]
    if law.outcomes:
        columns = zip(*law.values([law.density, *slopes]), strict=True)
        masses = next(columns)
        changes = (change for column in columns for change in _coefficients(column, nuisance))
        return [on_cells(law, [h / p for h, p in zip(change, masses, strict=True)]) for change in changes]
    elements = [law.whole(with_indicators(slope)) for slope in slopes]
    parts = [part for f in elements for part in (*f.atoms, *(prime.expr for prime, _ in f.denominator))]
    if any(part.has_free(*nuisance) and part.has_free(*law.variables) for part in parts):
        return None
    return [h.expr / law.density for f in elements for (h,) in _coefficients([f], nuisance)]


def _coefficients(vector: Sequence[Element], symbols: Sequence[Symbol]) -> Rows:
    """Vectors free of the symbols, which span the values that this one takes as the symbols vary."""
    field, common = vector[0].field, vector[0].field.one
    for entry in vector:
        common *= field.of_factors((entry * common).separate(*symbols)[1])
    parts = [(entry * common).separate(*symbols)[0] for entry in vector]
    return [[part.get(key, field.zero) for part in parts] for key in dict.fromkeys(k for part in parts for k in part)]


def _orthogonal_to(model: Model, fibre: list[Expr], scores: list[Expr]) -> Derived:
    law, size = model._law, len(fibre)
    if not fibre:
        return Derived(Tensor.of(law.whole, scores))
    gram = covariance(model, fibre, [*fibre, *scores], patient=model.metric().is_closed_form)
    rows, pivots, _ = row_reduce(gram.tensor.rows(), size)
    rests = [
        score - sympy.Add(*(row[size + a].expr * fibre[pivot] for row, pivot in zip(rows, pivots, strict=False)))
        for a, score in enumerate(scores)
    ]
    if law.outcomes:
        rests = [on_cells(law, column) for column in zip(*law.values(rests), strict=True)]
    return joined(Tensor.of(law.whole, rests), gram)


def _given_the_statistic(model: Model, interest: tuple[Symbol, ...], scores: list[Expr]) -> list[Expr]:
    """An exponential family in the z has all functions of its statistic as the fibre, and (2.19) projects on those."""
    law, form = model._law, model.fixed(*interest)._law.exponential
    if form is None or len(form.statistics) != 1:
        raise DerivationError(
            "the nuisance fibre is found only if the other parameters separate from the variables in the density, "
            "or make an exponential family with one statistic"
        )
    (given,) = form.statistics
    statistic = (given.numerator / given.field.of_factors(given.separate(*law.variables)[1])).expr  # with no pole in u
    held = {u: Dummy(u.name) for u in interest}  # the statistic stays as it is while the law moves
    copies = law.field.region.renamed(held)
    wider = replace(law, region=law.region.extended({copy: copies.domains[copy] for copy in held.values()}))
    seen = image(wider, statistic.xreplace(held), y := Dummy("y"))
    q = seen.density
    if any(case.has_free(*interest) for case in q.atoms(sympy.Eq, sympy.Ne)):
        raise DerivationError(f"the law of {statistic} has a case of its own for some value of the parameters")
    back = {copy: u for u, copy in held.items()}
    slopes = (value_at(derivative(q, u) / q, back, seen.region).xreplace({y: statistic}) for u in interest)
    return [score - slope for score, slope in zip(scores, slopes, strict=True)]

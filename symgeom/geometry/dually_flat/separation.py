"""How a potential falls into simpler parts: its summands, and the linear forms through which it sees θ."""

from collections.abc import Iterator, Mapping, Sequence

import sympy
from sympy import Dummy, Expr, Symbol

from symgeom.algebra.calculus import derivative
from symgeom.algebra.solving import Recast
from symgeom.algebra.substitution import composed


def summands(psi: Expr, thetas: Sequence[Symbol]) -> list[Expr]:
    """With each constant factor multiplied in."""
    factor, rest = psi.as_independent(*thetas, as_Add=False)
    return [factor * term for part in rest.args for term in summands(part, thetas)] if rest.is_Add else [psi]


def in_linear_forms(psi: Expr, pairs: Mapping[Symbol, Symbol]) -> Iterator[Recast]:
    """If ψ(θ) = χ(u) for as many forms u = Aθ, then ∇ψ = η is ∇χ = A⁻ᵀη. That uncouples cosh x + cosh(x - y)."""
    thetas, etas = list(pairs), list(pairs.values())
    curved = [term for term in summands(psi, thetas) if not _slopes(term, thetas)]
    forms = dict(found for term in curved for found in _linear_parts(term, thetas))
    leads = {form: next(filter(None, slopes)) for form, slopes in forms.items()}
    rows = {form: tuple(slope / leads[form] for slope in slopes) for form, slopes in forms.items()}
    names = {row: Dummy() for row in rows.values()}
    if len(names) != len(thetas) or all(sum(map(bool, row)) == 1 for row in names):
        return
    matrix = sympy.Matrix(list(names)).to_DM().to_field()
    if matrix.rank() < len(thetas):
        return
    inverse, new = matrix.inv().to_Matrix(), list(names.values())
    old, origin = dict(zip(thetas, inverse * sympy.Matrix(new), strict=True)), dict.fromkeys(thetas, sympy.S.Zero)
    chi = composed(psi, old | {form: leads[form] * names[rows[form]] + form.xreplace(origin) for form in forms})
    zeros = [derivative(chi, u) - slope for u, slope in zip(new, inverse.T * sympy.Matrix(etas), strict=True)]
    values = {u: sympy.Matrix(row).dot(thetas) for row, u in names.items()}
    yield Recast(values, [*zeros, *(value - theta for theta, value in old.items())])


def _linear_parts(expr: sympy.Basic, thetas: Sequence[Symbol]) -> Iterator[tuple[Expr, list[Expr]]]:
    """The largest, each with its slopes."""
    if slopes := _slopes(expr, thetas):
        yield expr, slopes
    elif expr.has_free(*thetas):
        yield from (found for part in expr.args for found in _linear_parts(part, thetas))


def _slopes(expr: sympy.Basic, thetas: Sequence[Symbol]) -> list[Expr] | None:
    """If it is a sum of rational multiples of some θ, and of constants."""
    terms = expr.as_coefficients_dict() if isinstance(expr, Expr) else {}
    moving = [term for term in terms if not term.free_symbols.isdisjoint(thetas)]
    is_linear = moving and all(term in thetas and terms[term].is_Rational for term in moving)
    return [terms.get(theta, sympy.S.Zero) for theta in thetas] if is_linear else None

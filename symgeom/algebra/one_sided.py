"""The limit of an expression in one symbol from one side, by its series where it has one."""

from functools import reduce

import sympy
from sympy import Dummy, Expr, S, Symbol

from symgeom.algebra.domains import POSITIVE, Region
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.functions import hyper_derivative
from symgeom.algebra.identity import seems_zero
from symgeom.algebra.kinks import has_kink_at
from symgeom.algebra.series import laurent, leading_term
from symgeom.algebra.substitution import composed
from symgeom.algebra.trees import NOT_FINITE

HYPERGEOMETRIC = (sympy.hyper, hyper_derivative)
_INNER_TERMS = 10  # kept of an argument that is itself 0/0
_SYMPY_FAILS = (NotImplementedError, sympy.PoleError, TypeError, AttributeError, RecursionError)


def one_sided(expr: Expr, symbol: Symbol, value: Expr, side: int, region: Region, at_an_end: bool) -> Expr:
    """From above for side 1, from below for -1; NaN if none is found. A pole has a sign only at an end."""
    step = Dummy("step", positive=True)
    near = expr.xreplace({symbol: value + side * step if value.is_finite is not False else sympy.sign(value) / step})
    field = Field(region.without([symbol]).extended({step: POSITIVE}))
    field.small.add(step)
    try:
        near = _nearest_pieces(near, step, field)
        series = laurent(_with_regular_atoms(field(near), step, 1), step, 1)
    except ZeroDivisionError:
        counts = (call.args[1].xreplace({step: S.Zero}) for call in near.atoms(sympy.binomial))
        if value.is_finite and any(count.has(*NOT_FINITE) for count in counts):
            return S.NaN  # it swings without end, and so would SymPy
        if any(call.has_free(step) for call in near.atoms(*HYPERGEOMETRIC, sympy.Piecewise)):
            return S.NaN  # SymPy's series of these are wrong or fail
        powers = (p.exp for p in near.atoms(sympy.Pow) if composed(p.base, {step: S.Zero}) in (0, *NOT_FINITE))
        if any(power.free_symbols - {step} and not power.has_free(step) and not field(power).sign for power in powers):
            return S.NaN  # SymPy would choose a sign for the exponent
        orders = (
            a for a, z in (call.args for call in near.atoms(sympy.uppergamma)) if composed(z, {step: S.Zero}) == 0
        )
        if any(a.free_symbols and field(a).sign != 1 for a in orders):
            return S.NaN  # SymPy would take Γ(a, 0) to be finite
        real = {s: Dummy(real=True, positive=field(s).sign == 1 or None) for s in near.free_symbols - {step}}
        try:
            plain = near.xreplace(real).replace(sympy.beta, lambda *ab: sympy.beta(*ab).rewrite(sympy.gamma))
            return sympy.limit(plain, step, 0).xreplace({new: old for old, new in real.items()})
        except _SYMPY_FAILS:  # as when it depends on an unknown sign or power
            return S.NaN
    pole = next((series[order] for order in series if order < 0 and not seems_zero(series[order])), None)
    if pole is None:
        return series[0].expr
    return pole.sign * S.Infinity if pole.sign and at_an_end else S.ComplexInfinity


def _nearest_pieces(expr: Expr, step: Symbol, field: Field) -> Expr:
    """With each switch or pole at 0 decided by its leading term, as for a small positive step."""

    def is_switch(node: sympy.Basic) -> bool:
        kinds = (sympy.Rel, sympy.Heaviside, sympy.Min, sympy.Max)
        return isinstance(node, kinds) and (
            composed(node, {step: S.Zero}).has(S.NaN) or has_kink_at(node, {step: S.Zero})
        )

    def slope(difference: Expr) -> Expr:
        return field.signum(leading_term(field(difference), step)[1]).expr

    def piece(node: Expr) -> Expr:
        if isinstance(node, sympy.Min | sympy.Max):
            side = 1 if isinstance(node, sympy.Max) else -1
            return reduce(lambda a, b: (a + b + side * (a - b) * slope(a - b)) / 2, node.args)
        return node.func(slope(node.lhs - node.rhs), 0) if node.is_Relational else node.func(slope(node.args[0]))

    return expr.replace(is_switch, piece)


def _with_regular_atoms(element: Element, symbol: Symbol, terms: int) -> Element:
    """Each argument that is 0/0 at 0 gives way to its Taylor polynomial: of so many terms, unless a pole needs more."""
    field = element.field

    def is_singular(part: Expr) -> bool:
        return composed(part, {symbol: S.Zero}).has(*NOT_FINITE)

    def is_exponential(part: Expr) -> bool:
        return (part.is_Pow or isinstance(part, sympy.exp)) and part.exp.has_free(symbol)

    divisors = (
        prime for prime, _ in element.denominator if prime.atoms_with(symbol) and not is_exponential(prime.expr)
    )
    may_have_a_pole = any(is_singular(atom) and not is_exponential(atom) for atom in element.atoms_with(symbol)) or any(
        is_singular(prime.expr) or seems_zero(prime.subs({symbol: S.Zero})) for prime in divisors
    )
    terms = _INNER_TERMS if may_have_a_pole else terms

    def polynomial(argument: Expr) -> Expr:
        if any(call.args[0].has(symbol) or call.args[1].has(symbol) for call in argument.atoms(*HYPERGEOMETRIC)):
            raise ZeroDivisionError("so many derivatives in parameters would take minutes")
        series = laurent(_with_regular_atoms(field(argument), symbol, terms), symbol, terms)
        return field.dot((c, field(symbol) ** order) for order, c in series.items()).expr

    def regular(atom: Expr) -> Element:
        if isinstance(atom, sympy.polylog) and atom.args[1].xreplace({symbol: S.Zero}) == 0:  # its slope is 0/0
            return field(sum(atom.args[1] ** k / S(k) ** atom.args[0] for k in range(1, 2 * _INNER_TERMS)))
        if not is_singular(atom):
            return field(atom)
        if atom.is_Pow:
            return field(sympy.exp(polynomial(atom.exp * sympy.log(atom.base))))
        if isinstance(atom, sympy.Min | sympy.Max) or not all(isinstance(argument, Expr) for argument in atom.args):
            raise ZeroDivisionError("an atom is singular")
        return field(atom.func(*map(polynomial, atom.args)))

    return element.mapped(field, regular)

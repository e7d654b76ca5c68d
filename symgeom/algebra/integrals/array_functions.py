"""SymPy's functions by their names in NumPy and SciPy, and how gamma and error functions are best taken."""

import sympy
from sympy import Expr

from symgeom.algebra.functions import IN_GAMMAS


def _named(same: str, **renamed: str) -> dict[type, str]:
    return {getattr(sympy, name): own for name, own in ({name: name for name in same.split()} | renamed).items()}


NUMPY = _named("sin cos tan tanh sign floor", ceiling="ceil", Heaviside="heaviside", Mod="mod", Not="logical_not")
NUMPY |= _named("", **{f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")})
REDUCTIONS = _named("", Min="minimum", Max="maximum", And="logical_and", Or="logical_or")
SCIPY = _named("erf erfi erfinv erfcinv zeta", besselj="jv", bessely="yv", Ei="expi", elliptic_k="ellipk")
HYPERGEOMETRIC = {(0, 1): "hyp0f1", (1, 1): "hyp1f1", (2, 1): "hyp2f1"}

# These leave the range of floats, so their logarithms or scaled forms are used.
SCALED_SCIPY = (sympy.erfc, sympy.besseli, sympy.besselk, sympy.uppergamma, sympy.lowergamma)
GAMMAS = (sympy.gamma, *IN_GAMMAS)


def as_erfc(total: Expr) -> Expr | None:
    """c ± c erf(u), the usual way to type a normal tail, in a form that does not cancel."""
    constant, rest = total.as_coeff_Add()
    coefficient, call = rest.as_coeff_Mul()
    if isinstance(call, sympy.erf) and abs(coefficient) == abs(constant):
        return constant * sympy.erfc(-coefficient / constant * call.args[0], evaluate=False)
    if call.is_Pow and isinstance(call.base, sympy.erf) and call.exp == 2 and constant == -coefficient:
        return constant * sympy.Mul(*(sympy.erfc(side * call.base.args[0], evaluate=False) for side in (1, -1)))
    if isinstance(call, sympy.erfc) and constant == -2 * coefficient:  # as SymPy writes erfc(-z)
        return -coefficient * sympy.erfc(-call.args[0], evaluate=False)
    return None


def gamma_factors(call: Expr) -> list[tuple[Expr, int]]:
    """The arguments and powers of the gamma functions that make up this one."""
    return IN_GAMMAS[type(call)](*call.args) if type(call) in IN_GAMMAS else [(call.args[0], 1)]

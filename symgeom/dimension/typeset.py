"""LaTeX in a symbolic dimension. Each entry, trace and product of matrices becomes a symbol with its own spelling."""

from dataclasses import replace
from typing import Any

import sympy
from sympy import Add, Basic, Determinant, Expr, Indexed, IndexedBase, Inverse, KroneckerDelta, Sum, Symbol, Trace

from symgeom.algebra.domains import Region
from symgeom.algebra.quantity import Quantity
from symgeom.dimension.formula import ArrayFormula
from symgeom.dimension.space import Argument
from symgeom.errors import InputError
from symgeom.latex import style, typeset
from symgeom.latex.names import Names, primed, scripted, written
from symgeom.latex.printer import Printer, bracketed


def latex(
    formula: ArrayFormula,
    *,
    symbols: style.Spellings | None = None,
    points: str = "subscripts",
    domain: bool = True,
    **options: Any,
) -> str:
    for option in {"form", "indices", "determinant"} & options.keys():
        raise InputError(f"the option {option} needs a fixed size; see `of_size`")
    space, speller = formula.space, _Speller(formula, symbols or {}, style.choice("points", points, style.POINTS))
    # What an abbreviation stands for is said with the domain.
    used = {
        name: value for name, value in space.abbreviations.items() if domain and formula.expr.has(*value.atoms(Sum))
    }
    shorter = {}
    for name, value in used.items():
        constant, rest = value.as_independent(Sum, as_Add=True)
        coefficient, total = rest.as_coeff_Mul()
        shorter[total] = (name - constant) / coefficient
    expr = speller.plain(formula.expr.xreplace(shorter))
    where = [sympy.Eq(speller.plain(name), speller.plain(value), evaluate=False) for name, value in used.items()]
    where += [speller.plain(condition.xreplace(shorter)) for condition in space.where]
    where += [speller.named(matrix, rf"{speller.matrix(matrix)} \succ 0", "definite") for matrix in space.definite]
    ranges = {speller.plain(space.entry(x)): own for x, own in space.domains.items() if not x.is_Matrix}
    quantity = Quantity(formula.notation, (), {(): expr}, (), (), Region(ranges, tuple(where)), alpha=formula.alpha)
    printer = speller.printer()
    left = style.component(quantity, [printer(index) for index in formula.indices], printer)
    notation = replace(formula.notation, symbol=left, indices="", symmetries=())
    quantity = replace(quantity, notation=notation, arguments=tuple(dict.fromkeys((*ranges, *speller.tex))), alpha=None)
    options.setdefault("abbreviate", False)
    return typeset.latex(quantity, symbols=speller.tex, domain=domain, **options)


class _Speller:
    def __init__(self, formula: ArrayFormula, chosen: style.Spellings, points: str) -> None:
        space = formula.space
        paired = [*(x for pair in formula.pair for x in pair), *(space.abbreviations if formula.pair else ())]
        self._points = {x.name: x.name.rstrip("_").rpartition("_")[::2] for x in paired}
        known = [*sorted(space.names), *(stem for stem, _ in self._points.values()), *map(str, space.abbreviations)]
        self._chosen, self._primes = style.by_name("symbols", chosen, known), points == "primes"
        self._abbreviations = space.abbreviations
        self._named: dict[str, Symbol] = {}
        self.tex: dict[Any, str] = {}

    def printer(self) -> Printer:
        return Printer(Names((), self.tex))

    def named(self, node: Basic, tex: str, kind: str = "") -> Symbol:
        """A Dummy follows the plain symbols in a product."""
        make = sympy.Dummy if node.has(sympy.MatrixSymbol) else Symbol
        self.tex[symbol := self._named.setdefault(f"{node}{kind}", make(f"{node}{kind}"))] = tex
        return symbol

    def _letter(self, x: Argument, *scripts: str) -> str:
        stem, point = self._points.get(x.name, (x.name, ""))
        if x.name in self._chosen:
            stem, point = x.name, ""
        elif x in self._abbreviations and stem not in self._chosen:
            stem, _, script = stem.rpartition("_")
            scripts = (script,)
        tex = self._chosen.get(stem) or written(stem)
        scripts += (point,) if point and not self._primes else ()
        if tex.endswith("}") and stem not in self._chosen and "_{" in tex and "^" not in tex and scripts:
            tex = f"{tex[:-1]},{','.join(scripts)}}}"
        elif scripts:
            tex = scripted(tex, "_", ",".join(scripts))
        return primed(tex, int(self._primes and point == "q"))

    def plain(self, expr: Basic) -> Any:
        """With symbols for all that the printer does not know."""
        if isinstance(expr, Symbol):
            self.tex[expr] = self._letter(expr)
            return expr
        if isinstance(expr, Indexed):
            return self.named(expr, self._letter(expr.base, self._letter(expr.indices[0])))
        if isinstance(expr, KroneckerDelta):
            return self.named(expr, rf"\delta_{{{' '.join(map(self._letter, expr.args))}}}")
        if isinstance(expr, Determinant):
            return self.named(expr, rf"\lvert {self.matrix(expr.arg)} \rvert")
        if isinstance(expr, Trace):
            inner = self.matrix(expr.arg)
            return self.named(expr, inner if expr.arg.rows == 1 else r"\operatorname{tr}" + bracketed(inner))
        if expr.is_Matrix:
            return Add(*(self._term(term) for term in (expr.args if expr.is_MatAdd else [expr])))
        return expr.func(*map(self.plain, expr.args)) if expr.args and not isinstance(expr, IndexedBase) else expr

    def _term(self, term: Expr) -> Expr:
        if isinstance(term, sympy.ZeroMatrix):
            return sympy.S.Zero
        coefficient, factors = term.as_coeff_matrices() if term.is_MatMul else (sympy.S.One, [term])
        return self.plain(coefficient) * self.named(sympy.MatMul(*factors), " ".join(map(self._factor, factors)))

    def matrix(self, expr: Expr) -> str:
        plain = self.plain(expr)
        return self.printer().small(plain)

    def _factor(self, expr: Expr) -> str:
        if isinstance(expr, Inverse | sympy.Transpose):
            script = "-1" if isinstance(expr, Inverse) else r"\top"
            return scripted(self._factor(expr.arg), "^", script)
        if isinstance(expr, sympy.Identity):
            return r"\mathrm{I}"
        return self._letter(expr) if isinstance(expr, sympy.MatrixSymbol) else bracketed(self.matrix(expr))

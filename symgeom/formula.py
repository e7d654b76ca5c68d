"""The one result type."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple, Self

import sympy
from mpmath.libmp import NoConvergence
from sympy import Expr, S, Symbol
from sympy.core.function import AppliedUndef
from sympy.functions.elementary.hyperbolic import HyperbolicFunction
from sympy.logic.boolalg import Boolean

from symgeom.algebra.conditions import closure
from symgeom.algebra.derivation import Derivation
from symgeom.algebra.domains import Integers, described
from symgeom.algebra.forms import compact_together
from symgeom.algebra.fractions import Element
from symgeom.algebra.implicit import ImplicitRoot, roots_at
from symgeom.algebra.limits import chosen_cases, condition_at, numeric_limit, value_at
from symgeom.algebra.memory import remembered
from symgeom.algebra.quantity import Index, Notation, Quantity, arguments_of, orbits
from symgeom.algebra.sampling import approximate
from symgeom.algebra.scope import Scope
from symgeom.algebra.spectral import PolynomialRoot, SpectralSum
from symgeom.algebra.substitution import composed
from symgeom.algebra.tensors import Tensor
from symgeom.algebra.trees import NOT_FINITE, UNEVALUATED
from symgeom.errors import DerivationError, DivergenceError, InputError, SymgeomError
from symgeom.progress import tracked


class Components(Mapping[Index, Expr]):
    """Exact components that become SymPy expressions only when they are read."""

    def __init__(self, elements: Mapping[Index, Element], determinant: Element | None = None) -> None:
        self._elements = {index: element for index, element in elements.items() if element}
        self._determinant = determinant

    @cached_property
    def _forms(self) -> Mapping[Element, Expr]:
        return compact_together(self._elements.values(), self._determinant)

    def __getitem__(self, index: Index) -> Expr:
        element = self._elements[index]
        return self._forms[element]

    def atoms(self) -> list[Expr]:
        """The symbols and calls that they are made of, for which no form need be sought."""
        return [*{atom: None for element in self._elements.values() for atom in element.atoms}]

    def __contains__(self, index: object) -> bool:
        return index in self._elements

    def __iter__(self) -> Iterator[Index]:
        return iter(self._elements)

    def __len__(self) -> int:
        return len(self._elements)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


class Abbreviated(NamedTuple):
    """`(factor * rest).subs(definitions)` is the formula."""

    factor: Expr
    rest: Any
    definitions: dict[Symbol, Expr]


@tracked
@dataclass(frozen=True, eq=False, repr=False)
class Formula:
    """A derived scalar or tensor: as SymPy, as LaTeX, and as code."""

    quantity: Quantity
    derivation: Derivation = Derivation()

    @property
    def shape(self) -> tuple[int, ...]:
        return self.quantity.shape

    @property
    def arguments(self) -> tuple[Symbol, ...]:
        """Coordinates, then constants, whether or not they occur; then other free symbols, by name."""
        return self.quantity.arguments

    @property
    def conditions(self) -> Boolean:
        """Where the result holds, beyond the declared domain."""
        return self.quantity.conditions

    @property
    def means(self) -> Mapping[Symbol, Expr]:
        """For each argument that is a sample mean, the function of the variables that it averages."""
        return self.quantity.means

    @property
    def is_closed_form(self) -> bool:
        """False when an integral, an infinite sum or an implicit or numerical solution remains."""
        components = self.quantity.components
        parts = components.atoms() if isinstance(components, Components) else components.values()
        ends = (end for part in parts for total in part.atoms(sympy.Sum) for limit in total.limits for end in limit)
        unsolved = sympy.Integral, ImplicitRoot, PolynomialRoot, SpectralSum, sympy.Float
        opaque = any(part.has(*unsolved) for part in parts)
        return not opaque and not any(end.is_infinite for end in ends)

    @cached_property
    def expr(self) -> Any:
        """An `Expr`, an `ImmutableMatrix` or an `Array`."""
        return self._arranged(self.quantity.components)

    def abbreviated(self) -> Abbreviated:
        """The factor of all components, the tensor that is left, and the parts that `latex()` names, as SymPy."""
        from symgeom.latex.typeset import abbreviation

        factor, rests, definitions = abbreviation(self.quantity)
        return Abbreviated(factor, self._arranged(rests), definitions)

    def __getitem__(self, index: Any) -> Any:
        quantity, position = self.quantity, index if isinstance(index, tuple) else (index,)
        known = orbits(self.shape, quantity.notation.symmetries)
        if not self.shape or any(type(n) is not int for n in position) or position not in known:
            return self.expr[index]
        sign, key = known[position]  # one component does not wait for the forms of the others
        value = quantity.components.get(key, S.Zero)
        return value if sign > 0 else -value

    def __iter__(self) -> Iterator[Any]:
        return iter(self.expr)

    def _revised(self, **details: Any) -> Self:
        """With other values for these fields of its quantity."""
        return replace(self, quantity=replace(self.quantity, **details))

    def _arranged(self, components: Mapping[Index, Expr]) -> Any:
        values = dict(components)
        signed = {index: values[key] if sign > 0 else -values[key] for index, sign, key in self.quantity.entries()}
        flat = [signed.get(index, S.Zero) for index in product(*map(range, self.shape))]
        if len(self.shape) == 2:
            return sympy.ImmutableMatrix(*self.shape, flat)
        return sympy.ImmutableDenseNDimArray(flat, self.shape) if self.shape else flat[0]

    def at(self, /, **values: Any) -> Any:
        """Plain SymPy with these arguments put in, by name; right at removable singularities too.

        Exact values give an exact result, and a float among them gives floats. So does an unevaluated integral,
        and a limit that is found only numerically.
        """
        quantity, point = self.quantity, self._point(values)
        inexact = any(isinstance(value, float | sympy.Float) for value in values.values())
        try:
            holds = condition_at(quantity.conditions, point, quantity.region)
            if holds is sympy.false:
                return self._not_finite(point, f", as it needs {quantity.conditions}")
            if holds is not sympy.true and _is_number(quantity.conditions, point):
                raise DerivationError(f"cannot decide whether {quantity.conditions} at {described(point)}")
            found = {key: self._value(value, point, inexact) for key, value in quantity.components.items()}
        except NoConvergence:
            raise DerivationError(
                f"the series of a special function converges too slowly at {described(point)}"
            ) from None
        except (ArithmeticError, TypeError, ValueError, NotImplementedError) as error:
            if isinstance(error, SymgeomError):
                raise
            raise DerivationError(f"SymPy or mpmath finds no value at {described(point)}: {error!r}") from error
        return self._arranged(found)

    def _value(self, component: Expr, point: Mapping[Symbol, Expr], inexact: bool) -> Expr:
        region, is_number = self.quantity.region, _is_number(component, point)
        component = chosen_cases(component, point)
        numeric = is_number and component.has(*UNEVALUATED)
        pair = self.quantity.pair
        on_diagonal = pair and all(point.get(p, p) == point.get(q, q) for p, q in pair)
        if on_diagonal and not numeric and approximate(component, point).has(*NOT_FINITE):
            return S.Zero
        if is_number and not numeric and (roots := roots_at(component, point, inexact)):
            names = {root: sympy.Dummy() for root in roots}
            point = {**point, **{names[root]: value for root, value in roots.items()}}
            component, inexact = component.xreplace(names), True
        found = value_at(_for_logarithms(component, point), point, region, inexact or numeric)
        if found.has(*NOT_FINITE, sympy.Limit) and is_number and not numeric:  # even a pole may be a missed identity
            limit = numeric_limit(component, point, region)
            found = limit if limit.is_finite or found.has(S.NaN, sympy.Limit) else found
        if found.has(S.ComplexInfinity):
            return self._without_poles(found, point)
        if is_number and not sympy.Tuple(component, *point.values()).has(sympy.I, PolynomialRoot):
            return self._real(found, point)
        return found

    def _not_finite(self, point: Mapping[Symbol, Expr], reason: str = "") -> Expr:
        if self.quantity.otherwise is S.NaN:
            raise DivergenceError(f"{self.quantity.notation.title}: not finite at {described(point)}{reason}")
        return self.quantity.otherwise

    def _without_poles(self, value: Expr, point: Mapping[Symbol, Expr]) -> Expr:
        if value.has(sympy.Piecewise):
            return value.xreplace({S.ComplexInfinity: self.quantity.otherwise})
        return self._not_finite(point)

    def _real(self, value: Expr, point: Mapping[Symbol, Expr]) -> Expr:
        if value.is_Number or value.has(ImplicitRoot):
            return value
        real, imaginary = approximate(value, {}, 15).as_real_imag()
        if not (imaginary.is_Number and imaginary.is_extended_nonzero):
            return value
        if abs(imaginary) > 1e-14 * abs(real) + 1e-100:
            raise DerivationError(f"{self.quantity.notation.title}: its formula is not real at {described(point)}")
        return sympy.re(value)

    def _point(self, values: Mapping[str, Any]) -> dict[Symbol, Expr]:
        from symgeom.codegen.names import by_argument

        region = self.quantity.region
        scope = Scope.of(region)
        point = {x: scope.expression(value, free=True) for x, value in by_argument(values, self.arguments).items()}
        for condition in region.conditions():
            if composed(closure(condition), point) is sympy.false:  # on the boundary the result is a limit
                raise InputError(f"{described(point)} is outside the domain, which needs {condition}")
        for symbol, value in point.items():
            if isinstance(region.domains.get(symbol), Integers) and value.is_integer is False:
                raise InputError(f"{symbol} = {value} is outside the domain, which needs an integer")
        return point

    def latex(self, **options: Any) -> str:
        """LaTeX ready for a paper. The options are those of `symgeom.latex.typeset.latex`."""
        from symgeom.latex.typeset import latex

        return latex(self.quantity, **options)

    def source(self, target: str = "numpy") -> str:
        """The text of a standalone module."""
        from symgeom.codegen.module import source

        return source([self.quantity], target)

    def compile(self, target: str = "numpy") -> Callable[..., Any]:
        """That module's function. Its arguments broadcast, and its result has the batch's shape, then the tensor's."""
        return self._compiled(target)

    @remembered
    def _compiled(self, target: str) -> Callable[..., Any]:
        from symgeom.codegen.module import compile_function

        return compile_function(self.quantity, target)

    def _sympy_(self) -> Any:
        return self.expr

    def _repr_latex_(self) -> str:
        return f"$$\n{self.latex()}\n$$"

    def __repr__(self) -> str:
        from symgeom.latex.plain import readable

        return readable(self.quantity)


def _is_number(expr: sympy.Basic, point: Mapping[Symbol, Expr]) -> bool:
    return all(point.get(x, x).is_number for x in expr.free_symbols) and not expr.has(AppliedUndef)


def _for_logarithms(expr: Expr, point: Mapping[Symbol, Expr]) -> Expr:
    """With exponentials for what would become cosh(log 2), which SymPy neither evaluates nor sees to cancel."""

    def is_surd(argument: Expr) -> bool:
        return argument.has(sympy.log) and sympy.exp(2 * argument).is_Rational

    calls = (call for call in expr.atoms(HyperbolicFunction) if is_surd(composed(call.args[0], point)))
    return expr.xreplace({call: call.rewrite(sympy.exp, deep=False) for call in calls})


@dataclass(frozen=True)
class Derived:
    """A tensor, where it holds, and how it was found."""

    tensor: Tensor
    conditions: Boolean = sympy.true
    derivation: Derivation = Derivation()

    def formula(
        self, notation: Notation, declared: tuple[Symbol, ...], labels: tuple[Symbol, ...] = (), **details: Any
    ) -> Formula:
        """The details are further fields of `Quantity`; the region is by default that of the tensor's field."""
        tensor = self.tensor.having(notation.symmetries)
        elements = {index: tensor[index] for index in tensor.indices()}
        free = sympy.Tuple(self.conditions, details.get("alpha") or S.Zero).free_symbols
        free = free.union(*(element.free_symbols for element in elements.values()))
        arguments = arguments_of(declared, free)
        details = {"region": tensor.field.region, "conditions": self.conditions} | details
        components = Components(elements, details.get("determinant"))
        return Formula(Quantity(notation, tensor.shape, components, labels, arguments, **details), self.derivation)

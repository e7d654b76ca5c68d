"""A curve in a manifold: its length, parallel transport and divergence (Amari and Nagaoka, 1.5, 1.6 and 3.4)."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from symgeom.algebra import matrices
from symgeom.algebra.ansatz import poles
from symgeom.algebra.antiderivatives import antiderivative, definite, is_smooth
from symgeom.algebra.conditions import all_of, closure
from symgeom.algebra.derivation import Derivation
from symgeom.algebra.domains import Inequality, Interval, Region, described
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.limits import value_at
from symgeom.algebra.nodes import integral_node
from symgeom.algebra.precise import evaluator
from symgeom.algebra.quantity import Index, Notation
from symgeom.algebra.sampling import holds
from symgeom.algebra.scope import Scope, conditions_of
from symgeom.algebra.tensors import Tensor, contract
from symgeom.algebra.zeros import Zeros
from symgeom.errors import DerivationError, InputError
from symgeom.formula import Derived, Formula
from symgeom.geometry import tensors
from symgeom.geometry.coordinates import Embedding, carried
from symgeom.geometry.entries import read_array
from symgeom.geometry.geodesics.integration import ROUTE, SCAN, Integrator
from symgeom.progress import tracked

if TYPE_CHECKING:
    from symgeom.geometry.manifold import StatisticalManifold

_VELOCITY = Notation("velocity", "Velocity", r"\dot{\gamma}", "^")
_DERIVATIVE = Notation("covariant_derivative", "Covariant derivative along the curve", r"(\delta X / dt)", "^")
_LENGTH = Notation("length", "Length of the curve", r"\|\gamma\|")
_TRANSPORT = Notation("transport", "Parallel transport", r"(\Pi_\gamma X)", "^")
_DIVERGENCE = Notation("divergence", "Divergence of the curve", r"D(\gamma)")


@tracked
class Curve:
    """Made by `manifold.curve`. It runs from the lower end of its parameter's interval to the upper one."""

    def __init__(self, manifold: "StatisticalManifold", embedding: Embedding) -> None:
        span = embedding.region.domains[embedding.coordinates[0]] if len(embedding.coordinates) == 1 else None
        if not isinstance(span, Interval) or span.lower.is_infinite or span.upper.is_infinite:
            raise InputError("a curve needs one parameter, which ranges over a finite interval")
        self.manifold, self._values, self._ends = manifold, embedding.values, (span.lower, span.upper)
        (self.parameter,), self.constants = embedding.coordinates, embedding.constants
        self._field = Field(Region(embedding.region.domains))
        needs = sympy.And(*embedding.region.where, span.lower <= span.upper)
        self._field = Field(self._field.region.assuming(self._throughout(needs)))
        self._outer = Field(self._field.region.without([self.parameter]))
        self._refuse_poles()
        self._velocity = self._rate(Tensor.of(self._field, list(self._values.values())))

    def __repr__(self) -> str:
        return f"<Curve {list(self._values.values())} for {self.parameter} from {self._ends[0]} to {self._ends[1]}>"

    def velocity(self) -> Formula:
        """As a function of the parameter."""
        return Derived(self._velocity).formula(_VELOCITY, (self.parameter, *self.constants), self.manifold.coordinates)

    def covariant_derivative(self, vector: Any, alpha: Any = 0) -> Formula:
        """δX/dt of (1.35), for components that are formulas in the parameter, or a vector field of the manifold."""
        alpha = self._read_alpha(alpha)
        x, needs = self._vector(vector, self._field, self._values)
        return self._formula(_DERIVATIVE, self._derivative(x, alpha), alpha, needs=needs)

    def length(self) -> Formula:
        """(1.25)."""
        return self._formula(_LENGTH, Tensor.of(self._outer, self._length()), S.Zero)

    def transport(self, vector: Any, alpha: Any = 0) -> Formula:
        """A vector at the start, carried to the end in parallel (1.32)."""
        alpha, (x, needs) = self._read_alpha(alpha), self._vector(vector, self._outer, self._point(self._ends[0]))
        formula = partial(self._formula, _TRANSPORT, needs=needs)
        if any(s.name == self.parameter.name for entry in x.entries() for s in entry.free_symbols):
            raise InputError(f"the vector is given at the start of the curve, so it may not hold {self.parameter}")
        if self.manifold.is_flat(alpha).status == "proved":
            with suppress(DerivationError):
                return formula(self._translated(x, alpha), alpha, "affine coordinates")
        if self.manifold.dimension == 2 and alpha == 0:
            return formula(self._rotated(x), alpha, "the turning of an orthonormal frame")
        turn = contract("kij,i->kj", self._along(self.manifold._christoffel(alpha)), self._velocity)
        matrix = Integrator(self.parameter, self._ends).transport(self._along(self.manifold._metric().tensor), turn)
        values = sympy.Matrix(matrix) * sympy.Matrix([entry.expr for entry in x.entries()])
        return _numerical(formula(x, alpha, ROUTE), dict(np.ndenumerate(list(values))))

    def divergence(self, alpha: Any = 1) -> Formula:
        """D(γ) of (3.53). On a geodesic of a dually flat manifold it is D(end‖start), and at α = 0 half of length²."""
        alpha, (start, end) = self._read_alpha(alpha), self._ends
        speed = self._inner(self._velocity, self._velocity)  # g_γ
        bending = self._inner(self._derivative(self._velocity, alpha), self._velocity) / speed  # Γ_γ
        if alpha == 0 or (2 * bending * speed == speed.diff(self.parameter)):
            return self._formula(_DIVERGENCE, Tensor.of(self._outer, self._length() ** 2 / 2), alpha)
        if self._is_straight(alpha, speed):
            with suppress(DerivationError):
                theta, eta, psi, phi = self.manifold._charts(alpha)
                pairing = contract("a,a->", self._at(theta, end), self._at(eta, start))
                value = self._at(psi, end) + self._at(phi, start) - pairing
                return self._formula(_DIVERGENCE, value, alpha, "a geodesic, from its ends")
        if (logarithm := self._primitive(bending)) is not None:
            total = self._weighted(speed, self._field.exp(logarithm))
            if total.free_symbols or not total.has(sympy.Integral):
                return self._formula(_DIVERGENCE, Tensor.of(self._outer, total), alpha, "an affine parameter")
        value = sympy.Float(Integrator(self.parameter, self._ends).divergence(speed, bending))
        return _numerical(self._formula(_DIVERGENCE, Tensor.of(self._outer, 0), alpha, ROUTE), {(): value})

    # The geometry along the curve

    def _along(self, tensor: Tensor) -> Tensor:
        return carried(tensor, self._values, self._field)

    def _at(self, tensor: Tensor, end: Expr) -> Tensor:
        """A tensor of the manifold. Its form along the curve may be 0/0 where this one is not."""
        return carried(tensor, self._point(end), self._outer)

    def _point(self, end: Expr) -> dict[Symbol, Expr]:
        return {x: value_at(value, {self.parameter: end}, self._field.region) for x, value in self._values.items()}

    def _rate(self, vector: Tensor) -> Tensor:
        return vector.map(lambda entry: entry.diff(self.parameter))

    def _inner(self, first: Tensor, second: Tensor) -> Element:
        return tensors.inner(self._along(self.manifold._metric().tensor), first, second)

    def _derivative(self, vector: Tensor, alpha: Expr) -> Tensor:
        gamma = self._along(self.manifold._christoffel(alpha))
        return self._rate(vector) + tensors.bend(gamma, self._velocity, vector)

    def _of_velocity(self, form: Tensor) -> tuple[Element, Expr]:
        """A form of the manifold at the velocity; and the same as written, since ψ′(1 + t) is 0/0 in normal form."""
        v = [entry.expr for entry in self._velocity.entries()]
        terms = ((form[index], [v[i] for i in index]) for index in np.ndindex(form.shape))
        written = sympy.Add(*(sympy.Mul(value_at(e.expr, self._values, form.field.region), *vs) for e, vs in terms))
        return self._field(written), written

    def _length(self) -> Expr:
        squared, written = self._of_velocity(self.manifold._metric().tensor)
        return definite(self._field.sqrt(squared), self.parameter, sympy.sqrt(written))

    def _is_straight(self, alpha: Expr, speed: Element) -> bool:
        """Whether it is a geodesic of a flat connection or of its dual, and never turns back."""
        v = self._velocity
        turns = (self._derivative(v, side) for side in (alpha, -alpha))
        is_geodesic = any((turn * speed - v * self._inner(turn, v)).is_zero for turn in turns)
        return is_geodesic and any(e.sign for e in v.entries()) and self.manifold.is_flat(alpha).status == "proved"

    def _primitive(self, rate: Element) -> Element | None:
        found = antiderivative(rate, self.parameter) if is_smooth(rate, self.parameter) else None
        return found if found is not None and is_smooth(found, self.parameter) else None

    def _weighted(self, speed: Element, rate: Element) -> Expr:
        """∬ g(s) μ(t)/μ(s) over s < t. One integral is an affine parameter, of the connection or of its dual."""
        t, (start, end) = self.parameter, self._ends
        for own, other, last in ((rate, speed / rate, end), (-speed / rate, rate, start)):
            if (affine := self._primitive(own)) is not None:
                integrand = (self._field(value_at(affine.expr, {t: last}, self._field.region)) - affine) * other
                return definite(integrand, t, integrand.expr)
        s = sympy.Dummy("s")
        return integral_node(
            (speed / rate).expr.xreplace({t: s}) * rate.expr, {t: Interval(start, end), s: Interval(start, t)}
        )

    def _translated(self, vector: Tensor, alpha: Expr) -> Tensor:
        """Its components in affine coordinates stay as they are."""
        coframe = self.manifold._charts(alpha)[0].gradient(self.manifold.coordinates)
        first, last = self._at(coframe, self._ends[0]), self._at(matrices.inverse(coframe), self._ends[1])
        return tensors.along(tensors.along(vector, 0, first), 0, last)

    def _rotated(self, vector: Tensor) -> Tensor:
        """On a surface, a metric connection can only turn it."""
        field, ((e, f), (_, g)) = self.manifold._field, self.manifold._metric().tensor.rows()
        first = Tensor.of(field, [1, 0]) * (1 / field.sqrt(e))
        second = Tensor.of(field, [-f, e]) * (1 / field.sqrt(e * (e * g - f**2)))
        rates = tensors.along(self.manifold._nabla(first, "^", S.Zero), 1, self.manifold._metric().tensor)
        turning, written = self._of_velocity(contract("ik,k->i", rates, second))
        angle = definite(turning, self.parameter, written)
        cos, sin = sympy.cos(angle), sympy.sin(angle)
        frame = matrices.transposed(Tensor.of(field, [first.entries(), second.entries()]))
        start, end = self._at(matrices.inverse(frame), self._ends[0]), self._at(frame, self._ends[1])
        for matrix in (start, Tensor.of(self._outer, [[cos, sin], [-sin, cos]]), end):
            vector = tensors.along(vector, 0, matrix)
        return vector

    # Input and results

    def _read_alpha(self, alpha: Any) -> Expr:
        value = self.manifold._read_alpha(alpha)
        if self.parameter.name in {symbol.name for symbol in value.free_symbols}:
            raise InputError(f"{self.parameter} names both α and the parameter of the curve")
        return value

    def _vector(self, given: Any, field: Field, point: Mapping[Symbol, Expr]) -> tuple[Tensor, Boolean]:
        """And its conditions. The manifold's coordinates in it take their values at the point.

        A name that both have is the curve's, except in a formula that the manifold derived.
        """
        formulas = [f for f in (given if isinstance(given, list | tuple) else [given]) if isinstance(f, Formula)]
        is_field = any(f.quantity.notation not in (_VELOCITY, _DERIVATIVE, _TRANSPORT) for f in formulas)
        own = set() if is_field else {s.name for s in self._field.region.domains}
        values = {x: value for x, value in point.items() if x.name not in own}
        if values.keys() & self._field.region.domains:
            region = self.manifold.region
        else:
            region = field.region.extended({x: self.manifold.region.domains[x] for x in values})
        read = read_array(Scope.of(region), Field(region), given, "vector", (self.manifold.dimension,), free=True)
        return carried(read, values, field), sympy.And(*conditions_of(formulas)).xreplace(values)

    def _refuse_poles(self) -> None:
        """Those that no constant moves."""
        t, values = self.parameter, self._values.values()
        fixed = (prime for prime in poles(map(self._field, values), [t]) if prime.free_symbols == {t})
        for point, _ in Zeros(self._field).of(fixed, [t]):
            near, nearer = (evaluator({**point, t: point[t] + S(10) ** -n}, 100) for n in (10, 20))
            if any(abs(nearer(value)) > 10 * abs(near(value)) for value in values):  # or else it is removable
                raise InputError(f"the curve has a pole at {described({t: point[t]}, 6)}")

    def _throughout(self, conditions: Boolean) -> Boolean:
        """What the constants need, so that these hold on the whole curve."""
        t, field, needs = self.parameter, self._field, []
        wanted = ((part, field.sign.decide(part)) for part in sympy.And.make_args(conditions))
        for asked, condition in ((part, piece) for part, left in wanted for piece in sympy.And.make_args(left)):
            is_order = isinstance(condition, Inequality)
            if not condition.has_free(t):
                needs.append(condition)
            elif is_order and not field(condition.gts - condition.lts).diff(t).atoms_with(t):
                needs += [closure(condition).xreplace({t: end}) for end in self._ends]
            elif sympy.Tuple(condition, *self._ends).free_symbols == {t}:
                start, end = self._ends
                times = (start + (end - start) * sympy.Rational(k, SCAN) for k in range(1, SCAN))
                needs.append(S(all(holds(condition, {t: time}) for time in times)))
            else:
                raise InputError(f"cannot tell that {condition} on the whole curve; narrow the constants")
            if sympy.false in needs:
                raise InputError(f"the curve leaves the domain, which needs {asked}")
        return sympy.And(*needs)

    def _formula(
        self, kind: Notation, tensor: Tensor, alpha: Expr, *routes: str, needs: Boolean = sympy.true
    ) -> Formula:
        source = self.manifold._depending(tensor, alpha)
        conditions = all_of(self._outer, [self._throughout(source.conditions.xreplace(self._values) & needs)])
        arguments = (self.parameter, *self.constants) if tensor.field is self._field else self.constants
        found = Derived(tensor, conditions, source.derivation + Derivation(routes))
        return found.formula(kind, arguments, self.manifold.coordinates if tensor.shape else ())


def _numerical(pattern: Formula, values: Mapping[Index, Expr]) -> Formula:
    return pattern._revised(components={i: v for i, v in values.items() if v})

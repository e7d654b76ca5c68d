"""Polynomials, Gaussians, error functions and signs, against a normal law of any number of variables.

Stein's identity E[x f] = m E[f] + Σ E[∇f] removes the polynomial. An error function or a sign is a *step*: its
derivative is a Gaussian or a point mass, which changes the normal law as an observation does in a Kalman filter. That
leaves products of steps alone: one gives an error function, and two an arcsine.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import sympy
from sympy import Expr, S, Symbol, pi

from symgeom.algebra.calculus import logarithm
from symgeom.algebra.derivation import by
from symgeom.algebra.domains import REALS, UNIT, Domain
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.linear import Rows, invert, is_semidefinite, symmetric_pivots
from symgeom.algebra.new_symbols import unused
from symgeom.algebra.nodes import integral_node
from symgeom.expectation.outcome import UNKNOWN, Outcome
from symgeom.expectation.terms import NotStandard

Support = Sequence[tuple[Symbol, Domain]]
Vector = list[Element]
Powers = tuple[int, ...]  # of the variables

_ROUTE = by("Stein's identity")


class Step(NamedTuple):
    """The mean of sign(slopes · x + offset + noise), for a normal noise of this variance: 1/2 gives erf."""

    slopes: tuple[Element, ...]
    offset: Element
    noise: Expr


class Normal:
    """A normal law, which may be degenerate."""

    def __init__(self, mean: Vector, covariance: Rows, field: Field) -> None:
        self.mean, self.covariance, self.field = mean, covariance, field
        self._moments: dict[tuple[Powers, tuple[Step, ...]], Element] = {}
        self._observed: dict[Step, tuple[Element, Normal]] = {}

    def along(self, slopes: Sequence[Element]) -> Vector:
        """The covariance of each variable with a linear form."""
        return [self.field.dot(zip(row, slopes, strict=True)) for row in self.covariance]

    def between(self, first: Step, second: Step) -> Element:
        return self.field.dot(zip(self.along(first.slopes), second.slopes, strict=True))

    def centre(self, step: Step) -> Element:
        return self.field.dot(zip(step.slopes, self.mean, strict=True)) + step.offset

    def spread(self, step: Step) -> Element:
        return self.between(step, step) + step.noise

    def observing(self, step: Step) -> tuple[Element, "Normal"]:
        """The law times the step's derivative, as a mass and a law."""
        if step not in self._observed:
            field, gain, centre, spread = self.field, self.along(step.slopes), self.centre(step), self.spread(step)
            mass = field.exp(-(centre**2) / spread / 2) * field.sqrt(2 / field(pi) / spread)
            mean = [m - k * centre / spread for m, k in zip(self.mean, gain, strict=True)]
            rows = zip(self.covariance, gain, strict=True)
            covariance = [[c - j * k / spread for c, k in zip(row, gain, strict=True)] for row, j in rows]
            self._observed[step] = mass, Normal(mean, covariance, field)
        return self._observed[step]

    def moment(self, powers: Powers, steps: tuple[Step, ...]) -> Element:
        if (powers, steps) not in self._moments:
            self._moments[powers, steps] = self._by_stein(powers, steps) if any(powers) else self._of_steps(steps)
        return self._moments[powers, steps]

    def lowered(self, powers: Powers) -> tuple[int, Powers, list[tuple[Element, Powers]]]:
        """A variable k, the monomial without it, and the terms of Stein's identity that leave the rest alone."""
        k = next(k for k, power in enumerate(powers) if power)
        rest = _less(powers, k)
        by_parts = [(c * n, _less(rest, j)) for j, (c, n) in enumerate(zip(self.covariance[k], rest, strict=True))]
        return k, rest, [(c, lower) for c, lower in [(self.mean[k], rest), *by_parts] if c]

    def _by_stein(self, powers: Powers, steps: tuple[Step, ...]) -> Element:
        k, rest, plain = self.lowered(powers)
        terms = [(c, self.moment(lower, steps)) for c, lower in plain]
        for n, step in enumerate(steps):
            if gain := self.along(step.slopes)[k]:
                mass, law = self.observing(step)
                terms.append((gain * mass, law.moment(rest, steps[:n] + steps[n + 1 :])))
        return self.field.dot(terms)

    def _of_steps(self, steps: tuple[Step, ...]) -> Element:
        field = self.field
        if len(steps) < 2:
            return field.product(map(self._of_step, steps))
        if len(steps) % 2 and not any(map(self.centre, steps)):
            return field.zero
        if len(steps) > 2:
            raise NotStandard
        (h, k), (a, b), c = map(self.centre, steps), map(self.spread, steps), self.between(*steps)
        if not h and not k:
            return 2 * field(sympy.asin((c / field.sqrt(a * b)).expr)) / pi
        # Plackett's identity: the derivative in the covariance is four times the joint density at zero.
        t = bound_name("t", field)
        a, b, c, h, k = (part.expr for part in (a, b, c, h, k))
        area = a * b - (c * t) ** 2
        density = sympy.exp(-(b * h**2 - 2 * c * t * h * k + a * k**2) / (2 * area)) / sympy.sqrt(area)
        return field.product(map(self._of_step, steps)) + 2 * field(c) * integral_node(density, {t: UNIT}) / pi

    def _of_step(self, step: Step) -> Element:
        field, centre, spread = self.field, self.centre(step), self.spread(step)
        if not centre or not spread:
            return field.signum(centre) if centre else centre
        return field(sympy.erf((centre / field.sqrt(2 * spread)).expr))


class Gaussian:
    """Integrals against a density of real variables whose logarithm is quadratic."""

    @classmethod
    def of(cls, density: Expr, support: Support, field: Field) -> "Gaussian | None":
        with suppress(NotStandard):
            return cls(density, [x for x, _ in support], field) if all(d == REALS for _, d in support) else None
        return None

    def __init__(self, density: Expr, variables: Sequence[Symbol], field: Field) -> None:
        self._variables, self._field = tuple(variables), field
        self._whole = Field(field.region.extended(dict.fromkeys(variables, REALS)))
        fixed, varying = density.as_independent(*variables, as_Add=False)
        if not all(isinstance(factor, sympy.exp) for factor in sympy.Mul.make_args(varying)):
            raise NotStandard
        self._factor, self._exponent = field(fixed), self._whole(logarithm(varying))
        self._laws: dict[Element, tuple[Element, Normal]] = {}
        self.law = self._tilted(self._whole.zero)[1]

    def _tilted(self, tilt: Element) -> tuple[Element, Normal]:
        """The density times exp(tilt), as a mass and a law."""
        if tilt not in self._laws:
            field, exponent, size = self._field, self._exponent + tilt, len(self._variables)
            forms = [self.linear(exponent.diff(x)) for x in self._variables]
            precision = [[-slope for slope in slopes] for slopes, _ in forms]
            if not self._is_definite(precision, tilt):
                raise NotStandard
            echelon = invert(precision)
            covariance, pull = [row[size:] for row in echelon.rows], [offset for _, offset in forms]
            mean = [field.dot(zip(row, pull, strict=True)) for row in covariance]
            peak = field(exponent.subs(dict.fromkeys(self._variables, S.Zero)))
            peak += field.dot(zip(mean, pull, strict=True)) / 2
            mass = self._factor * field.exp(peak) * field.sqrt(field(2 * pi) ** size / echelon.determinant)
            self._laws[tilt] = mass, Normal(mean, covariance, field)
        return self._laws[tilt]

    def _is_definite(self, precision: Rows, tilt: Element) -> bool:
        """The density's own precision is, and stays so if what the tilt adds is semidefinite."""
        if tilt:
            added = [[-slope for slope in self.linear(tilt.diff(x))[0]] for x in self._variables]
            if is_semidefinite(symmetric_pivots(added), self._field.sign):
                return True
        is_regular = len(invert(precision).pivots) == len(precision)
        return is_regular and is_semidefinite(symmetric_pivots(precision), self._field.sign)

    def linear(self, given: Element | Expr) -> tuple[tuple[Element, ...], Element]:
        """The slopes and the offset."""
        form = self._whole(given)
        slopes = [form.diff(x) for x in self._variables]
        offset = form - self._whole.dot(zip(slopes, map(self._whole, self._variables), strict=True))
        if any(part.atoms_with(*self._variables) for part in (*slopes, offset)):
            raise NotStandard
        return tuple(map(self._field, slopes)), self._field(offset)

    def integral(self, f: Expr) -> Outcome:
        """Of f times the density. It has no value unless f is a sum of polynomials times Gaussians and steps."""
        with suppress(NotStandard, ZeroDivisionError):
            return Outcome(self._field.dot(self._terms(self._whole(with_signs(f)))), derivation=_ROUTE)
        return UNKNOWN

    def _terms(self, integrand: Element) -> Iterator[tuple[Element, Element]]:
        whole, variables = self._whole, self._variables
        coefficients, below = integrand.separate(*variables)
        if any(len(prime) > 1 for prime, _ in below):
            raise NotStandard
        for monomial, coefficient in coefficients.items():
            powers, steps, tilt = dict.fromkeys(variables, 0), list[Step](), whole.zero
            for atom, power in (*monomial, *((prime.atoms[0], -power) for prime, power in below)):
                if isinstance(atom, sympy.exp):
                    tilt += whole(atom.args[0]) * power
                elif atom in powers and power > 0:
                    powers[atom] = power
                elif isinstance(atom, sympy.erf | sympy.sign) and power > 0:
                    noise = S.Half if isinstance(atom, sympy.erf) else S.Zero
                    steps += [Step(*self.linear(whole(atom.args[0])), noise)] * power
                else:
                    raise NotStandard
            mass, law = self._tilted(tilt)
            yield self._field(coefficient) * mass, law.moment(tuple(powers.values()), tuple(steps))


def _less(powers: Powers, k: int) -> Powers:
    return (*powers[:k], powers[k] - 1, *powers[k + 1 :])


def with_signs(f: Expr) -> Expr:
    """Ramps and jumps in terms of signs."""
    f = f.replace(lambda e: isinstance(e, sympy.Heaviside), lambda e: (1 + sympy.sign(e.args[0])) / 2)
    for extreme, side in ((sympy.Max, 1), (sympy.Min, -1)):
        pairs = [call for call in f.atoms(extreme) if len(call.args) == 2]
        gaps = {call: call.args[0] - call.args[1] for call in pairs}
        f = f.xreplace({call: (sum(call.args) + side * gap * sympy.sign(gap)) / 2 for call, gap in gaps.items()})
    return f


def bound_name(name: str, field: Field) -> Symbol:
    """For a variable of integration or summation."""
    return unused(name, (symbol for symbol in (*field.region.domains, *field.atoms) if symbol.is_Symbol))


def by_stein(density: Expr, integrands: list[Expr], support: Support, field: Field) -> list[Outcome]:
    """Of each integrand times the density, where this route does better than the kernels for one variable."""
    steps = sympy.Tuple(*integrands).has(sympy.erf, sympy.erfc, sympy.sign, sympy.Heaviside, sympy.Max, sympy.Min)
    if (steps or len(support) > 1) and (gaussian := Gaussian.of(density, support, field)):
        return list(map(gaussian.integral, integrands))
    return [UNKNOWN] * len(integrands)

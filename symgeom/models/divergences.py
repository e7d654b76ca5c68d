"""Divergences between two densities, of one family or of two, normalised or not.

Equation numbers are those of Amari and Nagaoka, Methods of Information Geometry (2000).
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from sympy import Eq, Expr, Ge, Le, S, Symbol, false, log

from symgeom.algebra.conditions import all_of
from symgeom.algebra.domains import Region
from symgeom.algebra.field import Field
from symgeom.algebra.memory import remembered
from symgeom.algebra.quantity import Notation, Quantity
from symgeom.algebra.scope import Scope
from symgeom.algebra.tensors import Tensor
from symgeom.algebra.trees import UNEVALUATED
from symgeom.errors import InputError, NotRegularError
from symgeom.expectation.law import Law
from symgeom.formula import Derived, Formula
from symgeom.geometry.manifold import StatisticalManifold
from symgeom.models import linear
from symgeom.models.comparison import Comparison
from symgeom.models.frame import Frame
from symgeom.models.generators import Generator
from symgeom.models.scalar import Scalar, weighted_sum
from symgeom.models.ties import with_cases

DENSITY_LETTERS = ("p", "f", r"\mathsf{p}")
LOG_DENSITY = Notation("log_density", "Log-density", r"\ell")
REPRESENTATION = Notation("alpha_representation", "Alpha-representation", r"\ell^{(\alpha)}")
KL = Notation("kl", "Kullback-Leibler divergence", r"D_{\mathrm{KL}}(p \| q)")
CROSS_ENTROPY = Notation("cross_entropy", "Cross-entropy", "H(p, q)")
JEFFREYS = Notation("jeffreys_divergence", "Jeffreys divergence", "J(p, q)")
ALPHA = Notation("alpha_divergence", "Alpha-divergence", r"D^{(\alpha)}(p \| q)")
DEFECT = Notation("pythagorean_defect", "Pythagorean defect", r"\Delta(p, q, r)")
RENYI = Notation("renyi_divergence", "Renyi divergence", r"D_{\mathrm{R}}(p \| q)")
COEFFICIENT = Notation("bhattacharyya_coefficient", "Bhattacharyya coefficient", r"\mathrm{BC}(p, q)")
BHATTACHARYYA = Notation("bhattacharyya_distance", "Bhattacharyya distance", r"D_{\mathrm{B}}(p, q)")
HELLINGER = Notation("squared_hellinger_distance", "Squared Hellinger distance", "H^{2}(p, q)")
CHI_SQUARE = Notation("chi_square_divergence", "Chi-square divergence", r"\chi^{2}(p \| q)")
F_DIVERGENCE = Notation("f_divergence", "f-divergence", r"D_{f}(p \| q)")
JENSEN_SHANNON = Notation("jensen_shannon_divergence", "Jensen-Shannon divergence", r"\mathrm{JS}(p, q)")
CHERNOFF = Notation("chernoff_information", "Chernoff information", "C(p, q)")


class Densities(StatisticalManifold):
    """A family of densities: a law with mass 1, times a mass.

    In a divergence, p is a point of this family and q one of `other`, by default the same family. Variables match by
    position and constants by name. The arguments are the coordinates with `_p`, those with `_q`, and the constants.
    Where the conditions of a divergence fail, it is infinite.
    """

    _law: Law
    _mass: Expr = S.One

    def _adopt(self, law: Law, mass: Expr, name: str) -> None:
        self._law, self._mass = law, mass
        self._place(law.parameters, law.constants, law.field, name)

    def _declared(self) -> tuple[Symbol, ...]:
        return tuple(self._law.region.domains)

    @property
    def density(self) -> Expr:
        return self._law.density * self._mass

    @property
    def variables(self) -> tuple[Symbol, ...]:
        return self._law.variables

    @property
    def parameters(self) -> tuple[Symbol, ...]:
        """The coordinates."""
        return self.coordinates

    @property
    def support(self) -> Region:
        """The domains of the variables, and the further conditions on them."""
        return self._law.own_region

    def _of_variables(self, notation: Notation, entries: Any) -> Formula:
        law = self._law
        declared = self.coordinates + self.constants + law.variables
        return Derived(Tensor.of(law.whole, entries)).formula(notation, declared, self.coordinates)

    def definition(self) -> Formula:
        """The density as it was given, as a formula. The variables are its last arguments."""
        from symgeom.latex.names import Names

        arguments = self.coordinates + self.constants + self.variables
        names = Names(arguments)
        variables, parameters = (", ".join(names[symbol] for symbol in s) for s in (self.variables, self.coordinates))
        notation = Notation("density", "Density", f"{names.unused(DENSITY_LETTERS)}({variables}; {parameters})")
        region = self.support.joined(self.region)
        return Formula(Quantity.written(notation, self.density, arguments, region))

    def log_density(self) -> Formula:
        """ℓ = log p. The variables are its last arguments."""
        return self._of_variables(LOG_DENSITY, linear.representation(self._law, self._mass, S.One))

    def alpha_representation(self, alpha: Any) -> Formula:
        """ℓ^(α) of (2.58): 2/(1 - α) p^((1 - α)/2), or log p for α = 1. The variables are its last arguments."""
        return self._of_variables(REPRESENTATION, linear.representation(self._law, self._mass, self._read_alpha(alpha)))

    @remembered
    def _connection(self, alpha: Expr) -> Tensor:
        """Integrals hide that a mixture is flat, unless its connections are all written with the skewness (2.27)."""
        metric = self._metric()
        atoms = (atom for entry in metric.tensor.entries() for atom in entry.atoms)
        unevaluated = alpha == 0 and any(atom.has(*UNEVALUATED) for atom in atoms)
        if unevaluated and (flat := linear.affine_order(self._law, self._mass)) is not None:
            with suppress(NotRegularError):
                if self._skewness().conditions == metric.conditions:
                    return self._skewness().tensor * (flat / 2)
        return super()._connection(alpha)

    def _flat_potential(self, alpha: Expr) -> Expr | None:
        return linear.potential(self._law, self._mass, alpha) if self.is_alpha_affine(alpha) else None

    def is_alpha_affine(self, alpha: Any) -> bool:
        """Whether ℓ^(α) lies in an affine space of functions of the manifold's dimension (2.65)."""
        return linear.is_affine(self._law, self._mass, self._read_alpha(alpha), up_to_a_factor=False)

    def is_alpha_family(self, alpha: Any) -> bool:
        """Whether the denormalisation is α-affine; α = 1 gives the exponential and α = -1 the mixture families."""
        return linear.is_affine(self._law, self._mass, self._read_alpha(alpha), up_to_a_factor=True)

    @remembered
    def _frame(self, other: Any) -> Frame:
        if other is not None and not isinstance(other, Densities):
            raise InputError(f"expected another model, not {type(other).__name__}")
        return Frame.of(self, other or self, (self._mass, (other or self)._mass))

    @remembered
    def _comparison(self, other: Any) -> Comparison:
        frame = self._frame(other)
        return Comparison.of(self._law, (other or self)._law, frame.names, frame.field.region)

    @remembered
    def _relative_entropy(self, other: Any, reverse: bool) -> Scalar:
        """Of the laws, without the masses."""
        comparison = self._comparison(other)
        if reverse and other is None:
            forward, twins = self._relative_entropy(None, False), dict(self._frame(None).twins)
            swap = twins | {q: p for p, q in twins.items()}
            return Scalar(forward.value.xreplace(swap), forward.conditions.xreplace(swap), forward.derivation)
        return (comparison.reverse if reverse else comparison).relative_entropy()

    @remembered
    def _affinity(self, other: Any, order: Expr) -> Scalar:
        """Of the laws, without the masses."""
        return self._comparison(other).affinity(order)

    def _kl(self, other: Any, reverse: bool = False) -> Scalar:
        """∫ (q - p + p log(p/q)) (3.79)."""
        p, q = self._frame(other).masses[:: -1 if reverse else 1]
        found = self._relative_entropy(other, reverse)
        return found.then(p * (found.value + log(p / q)) + q - p)

    def _power_mean(self, other: Any, order: Expr) -> Scalar:
        """∫ p^order q^(1 - order)."""
        p, q = self._frame(other).masses
        found = self._affinity(other, order)
        return found.then(p**order * q ** (1 - order) * found.value)

    def _excess(self, other: Any, order: Expr) -> Scalar:
        """∫ (order p + (1 - order) q - p^order q^(1 - order))."""
        p, q = self._frame(other).masses
        found = self._power_mean(other, order)
        return found.then(order * p + (1 - order) * q - found.value)

    def _number(self, other: Any, value: Any) -> Expr:
        return Scope.of(self._frame(other).field.region).expression(value, free=True)

    def kl(self, other: "Densities | None" = None) -> Formula:
        """E_p[log(p/q)], which is D^(-1)(p‖q) of (3.26) and (3.79)."""
        return self._frame(other).formula(KL, self._kl(other))

    def cross_entropy(self, other: "Densities | None" = None) -> Formula:
        """-∫ p log q."""
        frame, comparison = self._frame(other), self._comparison(other)
        (p, q), found = frame.masses, comparison.expect(-comparison.q.log_density)
        return frame.formula(CROSS_ENTROPY, found.then(p * (found.value - log(q))), vanishes=False)

    def jeffreys_divergence(self, other: "Densities | None" = None) -> Formula:
        """KL(p‖q) + KL(q‖p)."""
        return self._frame(other).formula(JEFFREYS, self._kl(other) + self._kl(other, reverse=True))

    def alpha_divergence(self, alpha: Any, other: "Densities | None" = None) -> Formula:
        """D^(α)(p‖q) of (3.25) and (3.78); α = -1 gives KL(p‖q) and α = 1 gives KL(q‖p)."""
        value = self._read_alpha(alpha)
        if value in (1, -1):
            return self._frame(other).formula(ALPHA, self._kl(other, reverse=value == 1))
        found = self._excess(other, (1 - value) / 2)
        found = found.then(4 * found.value / (1 - value**2))
        for end in (-1, 1):
            found = self._with_kl(other, found, value, end, end == 1, self._kl)
        return self._frame(other).formula(ALPHA, found)

    def _with_kl(
        self, other: Any, found: Scalar, order: Expr, end: int, reverse: bool, kl: Callable[[Any, bool], Scalar]
    ) -> Scalar:
        """For a symbolic order, with the KL divergence where that is `end`: as a limit if it is one, or as a case."""
        comparison, field = self._comparison(other), self._frame(other).field
        if order.is_number or found.conditions is false or field.sign.decide(Eq(order, end)) is false:
            return found
        if order.is_Symbol and not found.value.has(*UNEVALUATED):
            there = {order: S(end)}
            tight = (c for c in found.conditions.atoms(Ge, Le) if (c.gts - c.lts).xreplace(there) == 0)
            opened = found.conditions.xreplace({condition: condition.strict for condition in tight})
            reached = opened.xreplace(there)
            reached = reached.xreplace({tie: false for tie in reached.atoms(Eq) if tie.has(S.ComplexInfinity)})
            if all_of(field, [reached]) == (comparison.reverse if reverse else comparison).dominated:
                return replace(found, conditions=opened)
        return with_cases(found, [({order: S(end)}, kl(other, reverse))], field)

    def pythagorean_defect(self, alpha: Any) -> Formula:
        """D(p‖r) - D(p‖q) - D(q‖r) + c D(p‖q) D(q‖r) for D = D^(α), with the coordinates of r after those of q.

        In an α-family it is 0 where the α-geodesic from p meets the (-α)-geodesic to r at a right angle (3.80).
        There c is (1 - α²)/4; for measures whose mass varies it is 0.
        """
        frame, divergence = self._frame(None), self.alpha_divergence(alpha)
        p, q = ([twin[n] for twin in frame.twins] for n in (0, 1))
        r = [Symbol(f"{symbol.name}_r") for symbol in self.coordinates]
        sides = [dict(zip(p + q, ends, strict=True)) for ends in (p + r, p + q, q + r)]
        whole, first, second = (divergence.expr.xreplace(side) for side in sides)
        curvature = 0 if self._mass.has_free(*self.coordinates) else (1 - self._read_alpha(alpha) ** 2) / 4
        region = frame.field.region
        field = Field(region.intersected(region.renamed(sides[2])))
        conditions = all_of(field, (divergence.conditions.xreplace(side) for side in sides))
        value = Tensor.of(field, whole - first - second + curvature * first * second)
        return Derived(value, conditions, divergence.derivation).formula(DEFECT, (*p, *q, *r, *self.constants))

    def renyi_divergence(self, order: Any, other: "Densities | None" = None) -> Formula:
        """log ∫ p^order q^(1 - order) / (order - 1), of the normalised densities; order 1 gives KL."""
        frame, value = self._frame(other), self._number(other, order)
        if value.is_number and not (value.is_finite and value > 0):
            raise InputError(f"the order of a Rényi divergence is a positive number, not {value}")
        found = self._relative_entropy(other, False) if value == 1 else self._affinity(other, value)
        if value != 1:
            found = found.logarithm(1 / (value - 1))
        found = self._with_kl(other, found, value, 1, False, self._relative_entropy)
        formula = frame.formula(RENYI, found, vanishes=self._mass == 1)
        return formula._revised(is_signed=frame.field(value).sign != 1)

    def bhattacharyya_coefficient(self, other: "Densities | None" = None) -> Formula:
        """∫ √(pq)."""
        return self._frame(other).formula(COEFFICIENT, self._power_mean(other, S.Half), vanishes=False)

    def bhattacharyya_distance(self, other: "Densities | None" = None) -> Formula:
        """-log ∫ √(pq)."""
        frame = self._frame(other)
        return frame.formula(BHATTACHARYYA, self._power_mean(other, S.Half).logarithm(-1), vanishes=self._mass == 1)

    def squared_hellinger_distance(self, other: "Densities | None" = None) -> Formula:
        """∫ (√p - √q)²/2, which is 1 - ∫ √(pq) for probabilities."""
        return self._frame(other).formula(HELLINGER, self._excess(other, S.Half))

    def chi_square_divergence(self, other: "Densities | None" = None) -> Formula:
        """Pearson's ∫ (p - q)²/q."""
        found = self._excess(other, S(2))
        return self._frame(other).formula(CHI_SQUARE, found.then(-found.value))

    def f_divergence(self, f: Any, other: "Densities | None" = None) -> Formula:
        """∫ p f(q/p), for a convex f written in `u`."""
        generator = Generator.read(f)
        return self._frame(other).formula(
            F_DIVERGENCE, self._by_generator(generator, other), vanishes=generator.vanishes
        )

    def jensen_shannon_divergence(self, other: "Densities | None" = None) -> Formula:
        """(KL(p‖m) + KL(q‖m))/2, with m = (p + q)/2."""
        generator = Generator.read("(u log(u) - (1 + u) log((1 + u)/2))/2")
        return self._frame(other).formula(JENSEN_SHANNON, self._by_generator(generator, other))

    def _by_generator(self, generator: Generator, other: Any) -> Scalar:
        p, q = self._frame(other).masses
        if (terms := generator.terms()) is None:
            forward = self._comparison(other)
            reverse = forward.reverse
            # ∫ p f = E_p[f/(1 + u)] + E_q[f/(1 + u)]: each part has its weight where its own density has.
            second, beyond = generator.conjugate.share.at(reverse.log_ratio + log(p / q))
            if forward.p.outcomes:  # a finite sum needs no parting, and would get a divisor for each outcome
                first, second = generator, S.Zero
            else:
                first = generator.share
            under_p = forward.expect(*first.at(forward.log_ratio + log(q / p)))
            return weighted_sum([(under_p, p), (reverse.expect(second, beyond), q)])
        parts = []
        for coefficient, power, logarithmic in terms:
            if logarithmic:  # ∫ p log(q/p) or ∫ q log(q/p)
                part = self._kl(other, reverse=power == 1)
                part = part.then((1 if power == 1 else -1) * part.value + q - p)
            else:
                part = Scalar((p, q)[int(power)]) if power in (0, 1) else self._power_mean(other, 1 - power)
            parts.append((part, coefficient))
        return weighted_sum(parts)

    def chernoff_information(self, other: "Densities | None" = None) -> Formula:
        """The largest -log ∫ p^λ q^(1-λ) for 0 < λ < 1, of the normalised densities; implicit unless λ is found."""
        from symgeom.models.chernoff import largest_distance

        frame = self._frame(other)
        return frame.formula(
            CHERNOFF, largest_distance(self._law, (other or self)._law, frame.names, frame.field.region)
        )

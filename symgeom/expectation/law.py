"""A density on its support, and expectations under it by the first route that gives a checked closed form."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import sympy
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from symgeom.algebra.calculus import derivative, logarithm
from symgeom.algebra.conditions import all_of
from symgeom.algebra.derivation import FOR_QUADRATURE, Derivation, Moment, by
from symgeom.algebra.domains import POSITIVE, REALS, Domain, Interval, Region, described, listed, mentioned, substituted
from symgeom.algebra.field import Field
from symgeom.algebra.forms import compact
from symgeom.algebra.fractions import Element
from symgeom.algebra.functions import hyper_derivative
from symgeom.algebra.limits import value_at
from symgeom.algebra.linear import Rows
from symgeom.algebra.nodes import expectation_node, integral_node
from symgeom.algebra.substitution import composed
from symgeom.errors import DerivationError, InputError
from symgeom.expectation.check import Verdict, check
from symgeom.expectation.edges import moving_parameters
from symgeom.expectation.exponential import ExponentialForm, coefficient_matrix, with_indicators
from symgeom.expectation.outcome import UNKNOWN, Outcome, total
from symgeom.expectation.simplices import with_simplices_nested
from symgeom.expectation.unevaluated import reduced_nodes

EXPONENTIAL_FAMILY = "exponential family"
_MOST_OUTCOMES = 4096


@dataclass(frozen=True, eq=False)
class Law:
    density: Expr  # as it was typed
    variables: tuple[Symbol, ...]  # a domain mentions only variables before its own
    parameters: tuple[Symbol, ...]
    region: Region  # of every symbol
    masses: tuple[Expr, ...] = ()  # points of one continuous variable at which the density gives a probability

    def __getstate__(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def substituted(self, values: Mapping[Symbol, Expr], parameters: tuple[Symbol, ...], outer: Region) -> "Law":
        """With other symbols, which range over `outer`, in place of the parameters and constants."""
        if clashes := {symbol.name for symbol in outer.domains} & {x.name for x in self.variables}:
            raise InputError(f"{min(clashes)} is already the name of a variable")
        region = self.own_region.at(values).joined(outer)
        masses = tuple(point.xreplace(values) for point in self.masses)
        if (density := value_at(self.density, values, self.region)).has(S.NaN, sympy.Limit):
            raise DerivationError(f"no limit of the density is found at {described(values)}")
        zeros = (power for power in density.atoms(sympy.Pow) if power.base == 0 and power.has_free(*self.variables))
        density = density.xreplace({zero: sympy.Piecewise((1, sympy.Eq(zero.exp, 0)), (0, True)) for zero in zeros})
        masses = tuple(c for c in masses if composed(density, {self.variables[0]: c}) != 0)
        return Law(density, self.variables, parameters, region, masses)

    def renamed(self, names: Mapping[Symbol, Symbol], outer: Region) -> "Law":
        """With new names for any of the symbols, and `outer` as the region of those that are not variables."""
        density, variables, parameters, masses = sympy.Tuple(
            self.density, self.variables, self.parameters, self.masses
        ).xreplace(names)
        region = self.own_region.renamed(names).joined(outer)
        return Law(density, tuple(variables), tuple(parameters), region, tuple(masses))

    def assuming(self, conditions: Boolean) -> "Law":
        """On the part of the region where these hold."""
        return self if conditions is sympy.true else replace(self, region=self.region.assuming(conditions))

    @property
    def own_region(self) -> Region:
        """The domains of the variables, and the further conditions on them."""
        return Region(dict(self.support), tuple(c for c in self.region.where if c.has_free(*self.variables)))

    @property
    def constants(self) -> tuple[Symbol, ...]:
        return tuple(symbol for symbol in self.field.region.domains if symbol not in self.parameters)

    @property
    def moving_bounds(self) -> list[Boolean]:
        """The conditions on the variables that hold a parameter."""
        return [c for c in self.own_region.conditions() if c.has_free(*self.parameters)]

    @cached_property
    def outcomes(self) -> list[dict[Symbol, Expr]] | None:
        """Every point of the variables' domains, if they can be listed."""
        points: list[dict[Symbol, Expr]] = [{}]
        for x, domain in self.support:
            rows = [(point, listed(substituted(domain, point), _MOST_OUTCOMES)) for point in points]
            if (
                any(values is None for _, values in rows)
                or sum(len(values or ()) for _, values in rows) > _MOST_OUTCOMES
            ):
                return None
            points = [{**point, x: value} for point, values in rows for value in values or ()]
        return points

    @cached_property
    def cells(self) -> list[dict[Symbol, Expr]]:
        """Those of the outcomes that can occur."""
        return [point for point in self.outcomes or () if self.weight.xreplace(point) != 0]

    @cached_property
    def support(self) -> list[tuple[Symbol, Domain]]:
        return [(x, self.region.domains[x]) for x in self.variables]

    @cached_property
    def cut(self) -> Boolean:
        """The conditions on the variables beyond their domains."""
        return sympy.And(*self.own_region.where)

    @cached_property
    def weight(self) -> Expr:
        """The density on the whole of the variables' domains."""
        return self.density if self.cut is sympy.true else sympy.Piecewise((self.density, self.cut), (0, True))

    @cached_property
    def _nested(self) -> "Law":
        """The same law, in the form that is easiest to integrate."""
        region = with_simplices_nested(self.region, self.variables, self.field)
        return self if region is self.region else replace(self, region=region)

    @cached_property
    def field(self) -> Field:
        """Of the results: the variables are not in it."""
        return Field(self.region.without(self.variables))

    @cached_property
    def whole(self) -> Field:
        return Field(self.region)

    @cached_property
    def log_density(self) -> Expr:
        fixed, varying = self.density.as_independent(*self.variables, as_Add=False)
        whole = logarithm(varying) + logarithm(fixed)
        moduli = [call.args[0] for call in whole.atoms(sympy.log) if isinstance(call.args[0], sympy.Abs)]
        signs = {modulus: self.whole(modulus.args[0]).sign for modulus in moduli}
        if not all(signs.values()) and not varying.has(sympy.Piecewise) and (sign := self.whole(varying).sign):
            whole = logarithm(varying) + sympy.log(sign * fixed)  # factors that change sign together stay together
        return whole.xreplace({modulus: sign * modulus.args[0] for modulus, sign in signs.items() if sign})

    @cached_property
    def scores(self) -> list[Expr]:
        return [derivative(logarithm(self.density), parameter) for parameter in self.parameters]

    def log_derivative(self, index: Sequence[int]) -> Expr:
        """In the parameters at these positions."""
        return reduce(derivative, (self.parameters[n] for n in index[1:]), self.scores[index[0]])

    @cached_property
    def moves(self) -> bool:
        """Whether an edge or a break depends on the parameters."""
        moving = (moving_parameters(self.weight, x, domain, self.parameters) for x, domain in self.support)
        return any(moving) or sympy.Tuple(*self.masses).has_free(*self.parameters)

    @cached_property
    def exponential(self) -> ExponentialForm | None:
        if self.moves or not self.parameters:
            return None
        form = ExponentialForm.of(self.log_density, self.variables, self.parameters, self.whole)
        if form and self.outcomes and not form.is_full:
            return form.on(self.cells)
        return form

    @property
    def full_exponential(self) -> ExponentialForm | None:
        return self.exponential if self.exponential and self.exponential.is_full else None

    @cached_property
    def by_the_means(self) -> Derivation:
        """The record of the route for a full exponential family."""
        assert self.exponential is not None
        means = tuple(map(Moment, self.exponential.statistics, self.exponential.means))
        return Derivation((EXPONENTIAL_FAMILY,), used=means)

    def expectations(
        self, integrands: Sequence[Expr], equivalent: Callable[[int], Expr] | None = None, *, patient: bool = True
    ) -> tuple[list[Outcome], Derivation]:
        """An outcome has no value only if it diverges. The n-th equivalent has the n-th integrand's expectation."""
        found = self._closed_forms(integrands)
        if equivalent and (left := _unsettled(found)):
            for n, outcome in zip(left, self._closed_forms([equivalent(n) for n in left]), strict=True):
                if outcome.value is not None:
                    found[n] = total(self.field, [outcome, replace(found[n], value=self.field.zero)])
        for f, outcome in zip(integrands, found, strict=True):
            self._check_divergence(f, outcome.conditions)
        checks = self._keep_confirmed(integrands, found)
        if patient and (left := _unsettled(found)) and not self.masses:
            checks += self._ask_sympy(integrands, found, left)
        left = _unsettled(found)
        for n, node in zip(left, self._nodes([integrands[n] for n in left]), strict=True):
            found[n] = Outcome(node, found[n].conditions, FOR_QUADRATURE)
        return found, sum((outcome.derivation for outcome in found), checks)

    def values(self, functions: Sequence[Expr]) -> Rows:
        """A column for each function, so that the columns have the linear relations that hold on the support."""
        if not self.outcomes:
            return coefficient_matrix([self.whole(with_indicators(f)) for f in functions], self.variables)
        return [[self.field(value_at(f, point, self.region)) for f in functions] for point in self.cells]

    def absolute_convergence(self, f: Expr, found: Outcome) -> Boolean:
        """Integrating over one variable after another can hide a divergence: E[y] is 0 given x, but E[|y|] is not."""
        if (
            len(self.variables) == 1
            or found.derivation.routes == (EXPONENTIAL_FAMILY,)
            or f.has(sympy.log)
            or self.whole(f).sign
        ):
            return sympy.true
        return self.integrals([sympy.Abs(f, evaluate=False)])[0].conditions

    def verify(self, claims: Sequence[tuple[Expr, Expr]], conditions: Boolean = sympy.true) -> Verdict:
        """Hold the claims E[f] = value against quadrature."""
        claims = [(f, self._off_masses(f, value)) for f, value in claims] if self.masses else claims
        verdict = check(self.density, self.variables, self._nested.region, claims, conditions)
        if verdict.status == "refuted" and self._confirms_products(claims, conditions):
            return Verdict("confirmed", "quadrature of the product with the density")
        (x, domain), *others = self.support
        if verdict.status == "confirmed" or others or domain != POSITIVE or not self.density.has(sympy.log(x)):
            return verdict
        t = sympy.Dummy("t", real=True)  # tails that are heavy in log x reach beyond the largest float
        density, pairs, cut = sympy.Tuple(self.density * x, tuple(claims), self.cut).xreplace({x: sympy.exp(t)})
        region = self.field.region.extended({t: REALS}).assuming(cut)
        in_logarithms = check(density, (t,), region, list(map(tuple, pairs)), conditions)
        return in_logarithms if in_logarithms.status == "confirmed" else verdict

    def _confirms_products(self, claims: Sequence[tuple[Expr, Expr]], conditions: Boolean) -> bool:
        """Floats cannot follow exp(c x) exp(-c x) far out, so the exponents are first left to cancel."""
        if not all(f.has(sympy.exp) for f, _ in claims):
            return False
        products = ((self.whole(f * self.density).expr, [(S.One, value)]) for f, value in claims)
        with suppress(InputError):  # from a product that is negative somewhere
            return all(check(w, self.variables, self.region, c, conditions).status == "confirmed" for w, c in products)
        return False

    def integrals(self, integrands: Sequence[Expr]) -> list[Outcome]:
        """By the routes that do not lean on the mass being 1."""
        from symgeom.expectation.iterated import integrate  # an exponential family never loads the kernels

        found = integrate(self._nested.weight, list(integrands), self._nested.support, self.field)
        independent = all(mentioned(domain).isdisjoint(self.variables) for _, domain in self.support)
        if len(self.support) > 1 and independent and (left := _unsettled(found)):
            turned = integrate(self.weight, [integrands[n] for n in left], self.support[::-1], self.field)
            for n, outcome in zip(left, turned, strict=True):
                found[n] = outcome if outcome.settled else found[n]
        if self.masses:
            points = [Outcome(self.field(self._at_masses(f)), derivation=by("point masses")) for f in integrands]
            return [total(self.field, pair) for pair in zip(found, points, strict=True)]
        return found

    def _at_masses(self, f: Expr) -> Expr:
        """Points that coincide count once."""
        found = S.Zero
        for n, c in enumerate(self.masses):
            is_new = self.field.sign.decide(sympy.And(*(sympy.Ne(c, earlier) for earlier in self.masses[:n])))
            value = value_at(f * self.density, {self.variables[0]: c}, self.region)
            found += sympy.Piecewise((value, is_new), (0, True))
        return found

    def _off_masses(self, f: Expr, value: Expr) -> Expr:
        """Exactly 0 if the masses give it all, since rounding noise would not pass for the integral of 0."""
        rest = value - self._at_masses(f)
        return rest if rest.has(S.Infinity, -S.Infinity, S.ComplexInfinity, S.NaN) or self.field(rest) else S.Zero

    def node(self, f: Expr) -> Expr:
        """The expectation as it stands, for quadrature."""
        if self.masses:
            return integral_node(f * self.weight, dict(self.support)) + self._at_masses(f)
        return expectation_node(f, self.weight, dict(self.support))

    def _closed_forms(self, integrands: Sequence[Expr]) -> list[Outcome]:
        found = self._whole_integrands(integrands)
        # The terms of a sum may each need another route or substitution.
        poor = [
            n for n, outcome in enumerate(found) if not outcome.settled or (self.exponential and _is_exotic(outcome))
        ]
        groups = {n: terms for n in poor if len(terms := self._terms(integrands[n])) > 1}
        distinct = list(dict.fromkeys(term for terms in groups.values() for term in terms))
        outcomes = dict(zip(distinct, self._whole_integrands(distinct), strict=True))
        for n, terms in groups.items():
            joined = total(self.field, (outcomes[term] for term in terms))
            is_better = joined.value is not None and not (found[n].settled and _is_exotic(joined))
            if is_better and joined.conditions in (sympy.true, found[n].conditions):
                found[n] = joined
        return found

    def _terms(self, f: Expr) -> list[Expr]:
        fixed, varying = f.as_independent(*self.variables, as_Add=False)
        return [fixed * term for term in sympy.Add.make_args(varying)]

    def _whole_integrands(self, integrands: Sequence[Expr]) -> list[Outcome]:
        found = [self._without_integrating(f) for f in integrands]
        if left := _unsettled(found):
            mass, *outcomes = self.integrals([S.One, *(integrands[n] for n in left)])
            for n, outcome in zip(left, outcomes, strict=True):
                found[n] = _normalised(outcome, mass)
        return found

    def _without_integrating(self, f: Expr) -> Outcome:
        if f.has(S.Infinity):
            return UNKNOWN
        if not f.has_free(*self.variables):
            return Outcome(self.field(f))
        mean = self.exponential.expect(f) if self.exponential else None
        return UNKNOWN if mean is None else Outcome(self.field(mean), derivation=self.by_the_means)

    def _check_divergence(self, f: Expr, conditions: Boolean) -> None:
        """That quadrature finds no finite value where the conditions fail. If it does, either may be at fault."""
        if conditions is not sympy.true and not f.has(S.Infinity) and len(self.variables) <= 2:
            verdict = self.verify([(f, S.Infinity)], ~conditions)
            if verdict.found is not None and math.isfinite(verdict.found):
                raise DerivationError(f"an integral seems to diverge, but by quadrature {verdict.detail}")

    def _keep_confirmed(self, integrands: Sequence[Expr], found: list[Outcome]) -> Derivation:
        """Check the closed forms, and forget them if quadrature refutes one."""
        closed = {n: o.value for n, o in enumerate(found) if o.value is not None and o.conditions is not sympy.false}
        if not closed:
            return Derivation()
        conditions = all_of(self.field, (found[n].conditions for n in closed))
        verdict = self.verify([(integrands[n], compact(value)) for n, value in closed.items()], conditions)
        if verdict.status == "refuted":
            for n in closed:
                found[n] = UNKNOWN
        return recorded(verdict)

    def _ask_sympy(self, integrands: Sequence[Expr], found: list[Outcome], left: list[int]) -> Derivation:
        from symgeom.expectation.fallback import by_sympy

        checks = Derivation()
        answers = by_sympy([integrands[n] * self.weight for n in left], self.support, self.field)
        for n, answer in zip(left, answers, strict=True):
            if answer is None:
                continue
            # SymPy's answer may hold on a part of the domain only, so it is checked far out as well.
            claim, conditions = [(integrands[n], answer)], found[n].conditions
            verdict = self.verify(claim, conditions)
            remote = (self.verify(claim, conditions & end) for end in _remote(self.field.region, answer))
            if verdict.status == "confirmed" and all(other.status != "refuted" for other in remote):
                found[n] = Outcome(self.field(answer), conditions, by("SymPy"))
                checks += recorded(verdict)
        return checks

    def _nodes(self, integrands: list[Expr]) -> list[Element]:
        if self.masses:
            return [self.field(self.node(f)) for f in integrands]
        return reduced_nodes(self.weight, integrands, dict(self.support), self.field) if integrands else []


def recorded(verdict: Verdict) -> Derivation:
    return Derivation(checks=(f"{verdict.status}: {verdict.detail}",))


def _unsettled(found: list[Outcome]) -> list[int]:
    return [n for n, outcome in enumerate(found) if not outcome.settled]


def _is_exotic(outcome: Outcome) -> bool:
    """Derivatives of a hypergeometric function in its parameters, which the known means of statistics may spare."""
    return outcome.value is not None and any(atom.has(hyper_derivative) for atom in outcome.value.atoms)


def _normalised(outcome: Outcome, mass: Outcome) -> Outcome:
    """The mass is 1, but it may not look it; dividing by it then removes what the normaliser left behind."""
    if outcome.value is None or not mass.value or mass.value == 1:
        return outcome
    return replace(outcome, value=min(outcome.value / mass.value, outcome.value, key=lambda e: (len(e.atoms), len(e))))


def _remote(region: Region, expr: Expr) -> Iterator[Boolean]:
    """For each symbol, conditions that put it near either end of its interval."""
    for symbol in sympy.ordered(expr.free_symbols):
        domain = region.domains.get(symbol, Interval())
        if isinstance(domain, Interval):
            lower, upper = domain.lower, domain.upper
            margin = S.One / 5 if lower.is_infinite or upper.is_infinite else (upper - lower) / 10
            yield symbol < (-5 if lower.is_infinite else lower + margin)
            yield symbol > (5 if upper.is_infinite else upper - margin)

"""Integrals over two densities p and q of the same variables: all that the divergences are made of."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import sympy
from sympy import Dummy, Expr, S, Symbol, oo
from sympy.logic.boolalg import Boolean

from symgeom.algebra.conditions import all_of, closure, positive
from symgeom.algebra.derivation import by
from symgeom.algebra.domains import Integers, Interval, Region
from symgeom.algebra.trees import UNEVALUATED
from symgeom.errors import DerivationError, InputError
from symgeom.expectation.independence import independent_parts, is_quicker_whole
from symgeom.expectation.law import EXPONENTIAL_FAMILY, Law, recorded
from symgeom.models.borderline import DEEPEST, with_edges, with_special_values
from symgeom.models.scalar import INFINITE, Scalar, weighted_product, weighted_sum
from symgeom.models.supports import positive_part, within
from symgeom.models.ties import Tie, at_tie, equations, forced_zero, solved, tied, with_cases

_MOST_TIED = 4  # parameters, up to which every subset of them is tried


@dataclass(frozen=True, eq=False)
class Comparison:
    """Both laws are in the same variables, and each has the other's parameters among its constants."""

    p: Law
    q: Law
    within_a_family: bool
    ties: tuple[Tie, ...] = ()  # values that have been put in, in turn

    @classmethod
    def of(cls, p: Law, q: Law, names: tuple[dict[Symbol, Symbol], ...], region: Region) -> "Comparison":
        """`names` renames the parameters and constants of each; the region is that of the new names."""
        if len(p.variables) != len(q.variables):
            raise InputError(f"the models have {len(p.variables)} and {len(q.variables)} variables")
        if clashes := {x.name for x in p.variables} & {symbol.name for symbol in region.domains}:
            raise InputError(f"{min(clashes)} is both a variable and a constant")
        matched = dict(zip(q.variables, p.variables, strict=True))
        return cls(p.renamed(names[0], region), q.renamed(names[1] | matched, region), p is q)

    @cached_property
    def reverse(self) -> "Comparison":
        return replace(self, p=self.q, q=self.p)

    @cached_property
    def _differ_in_kind(self) -> bool:
        """Whether one counts where the other measures length."""
        kinds = [[isinstance(domain, Interval) for _, domain in law.support] for law in (self.p, self.q)]
        return kinds[0] != kinds[1]

    @property
    def singular(self) -> bool:
        """Whether they have nothing in common, not even a point mass."""
        return self._differ_in_kind and not (self.p.masses or self.q.masses)

    @cached_property
    def shared(self) -> Boolean:
        """The condition on the variables, within the support of p, for q to be positive."""
        p, q, first = self.p, self.q, self.p.variables[0]
        given = sympy.And.make_args(positive_part(p.density) & p.cut)
        needs = [need for need in sympy.And.make_args(positive_part(q.density) & q.cut) if need not in given]
        for (x, own), (_, domain) in zip(p.support, q.support, strict=True):
            needs += domain.bounds(x) if domain != own else []
            if isinstance(domain, Integers):
                needs += [sympy.Ne(x, c) for c in getattr(own, "values", p.masses) if not self._is_integer(c)]
        if self._differ_in_kind:
            needs.append(sympy.Or(*(sympy.Eq(first, point) for point in p.masses + q.masses)))
        else:
            needs += [sympy.Ne(first, point) for point in p.masses if point not in q.masses]
        return sympy.And(*needs) if p.masses else p.whole.sign.decide(sympy.And(*needs))

    def _is_integer(self, point: Expr) -> bool:
        if not (self.p.whole(point).is_integer or point.is_number):
            raise DerivationError(f"cannot tell whether {point} is among the integers that the other model takes")
        return self.p.whole(point).is_integer

    @cached_property
    def dominated(self) -> Boolean:
        """Where q is positive wherever p is."""
        if self.singular or not set(self.p.masses) <= set(self.q.masses):
            return sympy.false
        if self.shared is sympy.true:
            return sympy.true
        if (nested := within(self.p, self.q)) is not None:
            return all_of(self.p.field, [nested])
        (outside,) = self.p.integrals([sympy.Piecewise((0, self.shared), (oo, True))])
        if not outside.settled:
            raise DerivationError(f"cannot tell when {self.shared} holds on the whole support of the other density")
        return closure(outside.conditions)

    @cached_property
    def log_ratio(self) -> Expr:
        """log(q/p)."""
        return self.q.log_density - self.p.log_density

    def expect(self, f: Expr, elsewhere: Expr = oo) -> Scalar:
        """E_p[f], for an f that has a constant value where q is zero."""
        return self._with_ties(lambda tied: tied._expect(f, elsewhere))

    def relative_entropy(self) -> Scalar:
        if (self.within_a_family and is_quicker_whole(self.p)) or not self._parts:
            return self.expect(-self.log_ratio)
        return weighted_sum((part.relative_entropy(), S.One) for part in self._parts)

    def affinity(self, order: Expr) -> Scalar:
        """∫ p^order q^(1 - order)."""
        if self.p.field(order).sign == -1:
            return self.reverse.affinity(1 - order)
        if not self._parts:
            return self._with_ties(lambda tied: tied._affinity(order))
        return weighted_product([(part.affinity(order), S.One) for part in self._parts])

    @cached_property
    def _parts(self) -> list["Comparison"]:
        """One for each group of variables, if both laws have the same independent ones."""
        first = independent_parts(self.p)
        second = first and independent_parts(self.q)
        if [law.variables for law in first] != [law.variables for law in second]:
            return []
        return [replace(self, p=p, q=q) for p, q in zip(first, second, strict=True)]

    def _where(self, tie: Tie) -> "Comparison":
        """With these values put in, and kept for the integrands."""
        return Comparison(tied(self.p, tie), tied(self.q, tie), False, (*self.ties, tie))

    def _with_ties(self, find: Callable[["Comparison"], Scalar]) -> Scalar:
        """Also for the rare pairs that a general derivation overlooks: those whose point masses or parameters agree."""
        field, general = self.p.field, find(self)
        meetings = (field.sign.decide(sympy.Eq(c, d)) for c in self.p.masses for d in self.q.masses)
        ties = [solved(field(both.lhs - both.rhs), self.q.parameters) for both in meetings if both.is_Relational]

        def there(tie: Tie) -> Scalar:
            return self._where(tie)._with_ties(find)

        is_shallow = len(self.ties) < DEEPEST
        if is_shallow:
            general = with_edges(general, field, [*dict.fromkeys((*self.q.parameters, *field.region.domains))], there)
        cases = [(tie, there(tie)) for tie in ties]
        if self.within_a_family and general.conditions is sympy.false and not ties:
            cases = list(self._finite_ties(find))
        found = with_cases(general, cases, field)
        return with_special_values(found, [self.p, self.q], there) if is_shallow else found

    def _finite_ties(self, find: Callable[["Comparison"], Scalar]) -> Iterator[tuple[Tie, Scalar]]:
        """The least sets of parameters whose agreement makes an infinite result finite."""
        twins = list(zip(self.q.parameters, self.p.parameters, strict=True))
        sizes = range(1, len(twins) + 1) if len(twins) <= _MOST_TIED else (1, len(twins))
        enough: list[dict[Symbol, Expr]] = []
        for tie in (dict(some) for size in sizes for some in combinations(twins, size)):
            is_new = not any(looser.keys() < tie.keys() for looser in enough)
            if is_new and (found := find(self._where(tie))).conditions is not sympy.false:
                enough.append(tie)
                yield tie, found

    def _expect(self, f: Expr, elsewhere: Expr) -> Scalar:
        conditions = self.dominated if elsewhere == oo else sympy.true
        if conditions is sympy.false:
            return INFINITE
        if self.singular:
            return Scalar(elsewhere)
        if (zero := forced_zero(conditions, self.p.field)) is not None:  # on a region so thin, any sign can be proved
            found = self._where(tie := solved(zero, self.q.parameters))._expect(f, elsewhere)
            return replace(found, conditions=equations(tie) & found.conditions)
        for tie in self.ties:
            f = at_tie(f, tie, self.p.region)
        integrand = f if elsewhere == oo else sympy.Piecewise((f, self.shared), (elsewhere, True))
        (outcome,), derivation = self.p.assuming(conditions).expectations([integrand])
        if outcome.value is None:
            return INFINITE
        return Scalar(outcome.value.expr, all_of(self.p.field, [conditions, outcome.conditions]), derivation)

    def _affinity(self, order: Expr) -> Scalar:
        field = self.p.field
        beyond, between = field(order - 1).sign == 1, field(order).sign == 1 == field(1 - order).sign
        potential_first = between or self._is_large_and_linear
        if potential_first and (found := self._by_the_potential(order)):
            return found
        found = self._expect(sympy.exp((1 - order) * self.log_ratio), oo if beyond else S.Zero)
        if found.value.has(*UNEVALUATED) and not potential_first:
            found = self._by_the_potential(order) or found
        needs = [] if between or beyond else [(order <= 1) | self.dominated, (order >= 0) | self.reverse.dominated]
        return replace(found, conditions=all_of(field, [found.conditions, *needs]))

    @property
    def _is_large_and_linear(self) -> bool:
        """Integration gives plainer conditions than the potential unless θ is linear, but is dear in many variables."""
        form = self.p.exponential if self.within_a_family and len(self.p.variables) > 2 else None
        if form is None or not all(theta.expr.is_polynomial() and theta.degree == 1 for theta in form.natural):
            return False
        return form.is_natural(self.p.field.region.without(self.q.parameters))

    def _by_the_potential(self, order: Expr) -> Scalar | None:
        """In a full exponential family, log ∫ p^λ q^(1-λ) is ψ(λθ_p + (1-λ)θ_q) - λψ(θ_p) - (1-λ)ψ(θ_q)."""
        law, form = self.p, self.p.exponential
        if not self.within_a_family or form is None:
            return None
        natural = {Dummy(): theta for theta in form.natural}
        if (solved := form.solved(natural, law.field.region.without(self.q.parameters))) is None:
            return None
        inverse, region = solved
        across = dict(zip(law.parameters, self.q.parameters, strict=True))
        mixed = {
            name: law.field(order * theta.expr + (1 - order) * theta.expr.xreplace(across)).expr
            for name, theta in natural.items()
        }
        there = {parameter: law.field(value.xreplace(mixed)).expr for parameter, value in inverse.items()}
        psi = form.potential.expr
        value = law.field(sympy.exp(psi.xreplace(there) - order * psi - (1 - order) * psi.xreplace(across))).expr
        conditions = sympy.true
        if law.field(order * (1 - order)).sign != 1:  # the natural domain is convex, so only beyond the two points
            inside = [c for c in region.at(there).where if not c.has(sympy.atan2)]
            real = [positive(law.field(call.args[0] + sympy.exp(-1))) for call in value.atoms(sympy.LambertW)]
            conditions = all_of(law.field, [*inside, *real])
        f = sympy.exp((1 - order) * self.log_ratio)
        verdict = law.verify([(f, value)], conditions)
        # The declared domain may be smaller than the natural one, and then the integral is finite beyond it.
        if "refuted" in (verdict.status, conditions is sympy.true or law.verify([(f, oo)], ~conditions).status):
            return None
        return Scalar(value, conditions, by(EXPONENTIAL_FAMILY) + recorded(verdict))

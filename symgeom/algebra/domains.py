"""The values that one symbol, or several together, may take."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import sympy
from sympy import Expr, Symbol, oo
from sympy.logic.boolalg import Boolean


@dataclass(frozen=True)
class Interval:
    """Real numbers between two bounds, which may be infinite or hold other symbols."""

    lower: Expr = -oo
    upper: Expr = oo
    lower_closed: bool = False
    upper_closed: bool = False

    def bounds(self, symbol: Expr) -> list[Boolean]:
        """The inequalities that the finite ends impose."""
        above = [] if self.lower == -oo else [sympy.Rel(symbol, self.lower, ">=" if self.lower_closed else ">")]
        below = [] if self.upper == oo else [sympy.Rel(symbol, self.upper, "<=" if self.upper_closed else "<")]
        return above + below


@dataclass(frozen=True)
class Integers:
    """The integers from `lower` to `upper`, both included."""

    lower: Expr = -oo
    upper: Expr = oo

    def bounds(self, symbol: Expr) -> list[Boolean]:
        return Interval(self.lower, self.upper, True, True).bounds(symbol)


@dataclass(frozen=True)
class Points:
    """Finitely many listed values."""

    values: tuple[Expr, ...]

    def bounds(self, symbol: Expr) -> list[Boolean]:
        return [sympy.Or(*(sympy.Eq(symbol, value) for value in self.values))]


Domain = Interval | Integers | Points
Inequality = sympy.Lt | sympy.Le | sympy.Gt | sympy.Ge


def gap(lower: Expr, upper: Expr) -> Expr:
    """upper - lower; SymPy leaves ∞ - m as it is when m may be infinite."""
    return upper if upper.is_infinite else -lower if lower.is_infinite else upper - lower


def listed(domain: Domain, most: int) -> tuple[Expr, ...] | None:
    """The values of a finite domain, unless they are unknown in number or too many."""
    if isinstance(domain, Points):
        return domain.values
    last = gap(domain.lower, domain.upper)
    few = isinstance(domain, Integers) and last.is_Integer and last < most
    return tuple(domain.lower + k for k in range(last + 1)) if few else None


def extent(domain: Domain) -> tuple[Expr, ...]:
    """Its two ends, or its listed values."""
    return domain.values if isinstance(domain, Points) else (domain.lower, domain.upper)


def mentioned(domain: Domain) -> set[Symbol]:
    return sympy.Tuple(*extent(domain)).free_symbols


def substituted(domain: Domain, values: Mapping[Symbol, Expr]) -> Domain:
    """The domain with these values put into its bounds."""
    if isinstance(domain, Points):
        return Points(tuple(value.xreplace(values) for value in domain.values))
    return replace(domain, lower=domain.lower.xreplace(values), upper=domain.upper.xreplace(values))


def described(point: Mapping[Any, Any], digits: int | None = None) -> str:
    """For a message: "a = 1/2, b = 3", or with `digits` in decimals."""
    return ", ".join(f"{name} = {f'{float(x):.{digits}g}' if digits else x}" for name, x in point.items())


REALS = Interval()
POSITIVE = Interval(sympy.S.Zero, oo)
UNIT = Interval(sympy.S.Zero, sympy.S.One)


@dataclass(frozen=True)
class Region:
    """A domain for each symbol, and further conditions that tie them together.

    A symbol that has no domain here is any real number.
    """

    domains: Mapping[Symbol, Domain] = field(default_factory=dict)
    where: tuple[Boolean, ...] = ()

    def extended(self, domains: Mapping[Symbol, Domain] | None = None, where: Iterable[Boolean] = ()) -> "Region":
        return Region({**self.domains, **(domains or {})}, tuple(dict.fromkeys((*self.where, *where))))

    def joined(self, other: "Region") -> "Region":
        """A symbol that both have takes the other's domain."""
        return self.extended(other.domains, other.where)

    def assuming(self, condition: Boolean) -> "Region":
        return self.extended(where=() if condition is sympy.true else sympy.ordered(sympy.And.make_args(condition)))

    def without(self, symbols: Iterable[Symbol]) -> "Region":
        """The region less these symbols and every condition that mentions one."""
        gone = set(symbols)
        domains = {symbol: domain for symbol, domain in self.domains.items() if symbol not in gone}
        return Region(domains, tuple(condition for condition in self.where if not condition.free_symbols & gone))

    def at(self, values: Mapping[Symbol, Expr]) -> "Region":
        """The region left when these symbols are replaced; their own bounds become further conditions."""
        domains = {s: substituted(domain, values) for s, domain in self.domains.items() if s not in values}
        bounds = (bound for s, domain in self.domains.items() if s in values for bound in domain.bounds(s))
        try:
            where = [condition.xreplace(values) for condition in (*self.where, *bounds)]
        except TypeError as error:  # SymPy's answer to a comparison with a pole in it
            raise ZeroDivisionError(f"a condition is undefined at {described(values)}") from error
        return Region(domains, tuple(condition for condition in where if condition is not sympy.true))

    def renamed(self, names: Mapping[Symbol, Symbol]) -> "Region":
        domains = {names.get(symbol, symbol): substituted(domain, names) for symbol, domain in self.domains.items()}
        return Region(domains, tuple(condition.xreplace(names) for condition in self.where))

    def intersected(self, other: "Region") -> "Region":
        """A symbol that both have keeps its domain here, and gains the other's bounds as conditions."""
        new = {symbol: domain for symbol, domain in other.domains.items() if symbol not in self.domains}
        shared = [(s, domain) for s, domain in other.domains.items() if self.domains.get(s, domain) != domain]
        narrower = {
            s: domain
            for s, domain in shared
            if isinstance(self.domains[s], Interval) and not isinstance(domain, Interval)
        }
        bounds = (b for s, domain in shared for b in (self.domains[s] if s in narrower else domain).bounds(s))
        return self.extended(new | narrower, (*other.where, *(bound for bound in bounds if bound is not sympy.true)))

    def conditions(self) -> list[Boolean]:
        """All bounds and further conditions; that a symbol is an integer is not among them."""
        return [*(bound for symbol, domain in self.domains.items() for bound in domain.bounds(symbol)), *self.where]

"""The symbols that a caller declared, with their domains, and everything that is read in terms of them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import TypeAlias

import sympy
from sympy import Basic, Expr, Symbol
from sympy.logic.boolalg import Boolean

from symgeom.algebra.domains import Domain, Integers, Interval, Points, Region, mentioned
from symgeom.algebra.emptiness import is_empty
from symgeom.algebra.text.limits import MAX_SYMBOLS, allowing_imaginary, refusing_undefined
from symgeom.algebra.text.names import Names, normal_name, quoted
from symgeom.algebra.text.reader import Reader
from symgeom.algebra.text.sets import DomainReader, assumed_domain, integers_in
from symgeom.algebra.text.values import as_sympy, exact
from symgeom.deadlines import allow_for, reads
from symgeom.errors import InputError

Symbols: TypeAlias = Mapping[str | Symbol, str | sympy.Set | Domain] | Sequence[Symbol | str] | Symbol | str


class Scope:
    """Groups of declared symbols, such as variables and parameters, and the region that they range over.

    A name declared as text is the caller's own symbol of that name if `given`, a domain or `where` holds one.
    With `imaginary`, a formula may hold the imaginary unit; symbols, domains and conditions stay real.
    """

    @reads
    def __init__(
        self,
        groups: Mapping[str, Symbols | None],
        where: str | Boolean | Iterable[str | Boolean] | None = (),
        *,
        given: Iterable[object] = (),
        imaginary: bool = False,
    ) -> None:
        declarations = {group: _declarations(group, symbols) for group, symbols in groups.items()}
        entries = [entry for group in declarations.values() for entry in group]
        _check_distinct([name for name, _ in entries])
        allow_for(len(entries))
        conditions = [] if where is None else [where] if not _is_list(where) else list(where)
        given = list(given)
        names = {normal_name(str(name)) for name, _ in entries}
        brought = (part for whole in conditions_of(given) for part in sympy.And.make_args(whole))
        conditions += [part for part in brought if {normal_name(s.name) for s in part.free_symbols} <= names]
        self._callers: dict[str, set[Symbol]] = {}
        for symbol in _symbols_in([list(given), conditions, [domain for _, domain in entries]]):
            self._callers.setdefault(normal_name(symbol.name), set()).add(symbol)
        self.symbols = {group: tuple(self._own(name) for name, _ in pairs) for group, pairs in declarations.items()}
        self._names = Names(symbol for group in self.symbols.values() for symbol in group)
        self._imaginary = False
        self.region = self._region([domain for _, domain in entries], conditions)
        self._imaginary = imaginary
        self._names = Names(self._names.symbols, imaginary=imaginary)

    @classmethod
    def of(cls, region: Region, *, imaginary: bool = False) -> "Scope":
        """A scope over the symbols of a region, which is taken as it is."""
        scope = cls({}, imaginary=imaginary)
        others = _symbols_in([region.domains, region.where]) - region.domains.keys()
        scope.symbols = {"symbols": (*region.domains, *sorted(others, key=str))}
        scope._names = Names(scope.symbols["symbols"], imaginary=imaginary)
        scope.region = region
        return scope

    @reads
    def expression(self, value: object, *, free: bool = False) -> Expr:
        """Text, a number or a SymPy expression, exactly, in these symbols; with `free` it may bring new ones."""
        with allowing_imaginary(self._imaginary):
            if isinstance(value, str):
                return self._reader(value, free).expression()
            expr = as_sympy(value)
            if not isinstance(expr, Expr) or expr.is_Matrix:
                raise InputError(f"expected one formula, not {quoted(value)}")
            return self._adopt(expr, free)

    def _reader(self, text: str, free: bool) -> Reader:
        new: dict[str, Symbol] = {}
        introduce = (lambda name: new.setdefault(normal_name(name), self._own(name))) if free else None
        return Reader(text, self._names, introduce)

    @reads
    def condition(self, value: object, *, free: bool = False) -> Boolean:
        """An inequality, or several joined by logic, from text or SymPy."""
        if isinstance(value, str):
            return self._reader(value, free).condition()
        condition = as_sympy(value)
        if not isinstance(condition, Boolean) or isinstance(condition, Expr):
            raise InputError(f"expected a condition, such as 'a < b', not {quoted(value)}")
        return self._adopt(condition, free)

    def _own(self, name: str | Symbol) -> Symbol:
        if isinstance(name, Symbol):
            return name
        found = self._callers.get(normal_name(name), {Symbol(name)})
        if len(found) > 1:
            raise _two_symbols(name)
        return next(iter(found))

    def _adopt(self, expr: Basic, free: bool) -> Basic:
        declared: dict[Symbol, Symbol] = {}
        new: dict[str, Symbol] = {}
        for symbol in sorted(expr.free_symbols - set(self._names.symbols), key=str):
            if not isinstance(symbol, Symbol):
                raise InputError(f"{quoted(symbol)} is not a plain symbol")
            if (namesake := self._names.symbol(symbol.name)) is not None:
                declared[symbol] = namesake
            elif not free:
                raise InputError(self._names.undeclared(symbol.name))
            elif new.setdefault(normal_name(symbol.name), symbol) != symbol:
                raise _two_symbols(symbol.name)
        return exact(expr, declared)

    def _region(self, values: list[object], conditions: list[object]) -> Region:
        domains: dict[Symbol, Domain] = {}
        where: list[Boolean] = []
        for symbol, value in zip(self._names.symbols, values, strict=True):
            with _blaming(f"the domain of {quoted(symbol.name)}"):
                reader = DomainReader(symbol, self._names, self.expression)
                domains[symbol] = assumed_domain(symbol) if value is None else reader.read(value)
                for namesake in {symbol} | self._callers.get(normal_name(symbol.name), set()):
                    domains[symbol] = _within_assumptions(domains[symbol], namesake)
                domains[symbol].bounds(symbol)  # fails if a bound is not real
                where += reader.where
        self._check_dependencies(domains)
        with _blaming("where"):
            where += [self.condition(condition) for condition in conditions]
            where = [
                part for whole in where for part in sympy.ordered(sympy.And.make_args(whole)) if part != sympy.true
            ]
            for condition in where:
                if isinstance(condition, sympy.Eq) and any(
                    isinstance(domains[s], Interval) for s in condition.free_symbols
                ):
                    raise InputError(f"{quoted(condition)} leaves no open region; use it to remove a symbol")
        region = Region(domains).extended(where=where)
        if is_empty(region):
            shown = quoted(", ".join(map(str, conditions)))
            cause = f"no point of the domains satisfies {shown}" if conditions else "the domains contradict each other"
            raise InputError(f"the region is empty: {cause}")
        return region.extended(where=_unmet_signs(region))

    def _check_dependencies(self, domains: Mapping[Symbol, Domain]) -> None:
        needs = {symbol: mentioned(domain) for symbol, domain in domains.items()}
        variables = set(self.symbols.get("variables", ()))
        for symbol, needed in needs.items():
            if symbol not in variables and needed & variables:
                variable = min(other.name for other in needed & variables)
                raise InputError(f"the domain of {quoted(symbol.name)} may not mention the variable {quoted(variable)}")
        try:
            TopologicalSorter(needs).prepare()
        except CycleError as error:
            cycle = quoted(" -> ".join(symbol.name for symbol in error.args[1]))
            raise InputError(f"a domain depends on itself, by {cycle}; move one bound to where") from None


@contextmanager
def _blaming(subject: str) -> Iterator[None]:
    try:
        with refusing_undefined():
            yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None


def conditions_of(given: Iterable[object]) -> list[Boolean]:
    """Of the derived formulas among these, and in nested lists of them: beyond those, they are not what they show."""
    found = []
    for value in given:
        found += conditions_of(value) if isinstance(value, list | tuple) else [getattr(value, "conditions", sympy.true)]
    return [condition for condition in found if condition is not sympy.true]


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def _declarations(group: str, symbols: Symbols | None) -> list[tuple[str | Symbol, object]]:
    """Each name with its domain as it was given, or with None."""
    if symbols is None:
        return []
    if isinstance(symbols, str):
        symbols = re.findall(r"[^\s,]+", symbols)
    elif isinstance(symbols, Symbol):
        symbols = [symbols]
    if isinstance(symbols, set | frozenset) or not (isinstance(symbols, Mapping) or _is_list(symbols)):
        raise InputError(f"{group} must be a dict from names to domains, or a list of symbols, not {quoted(symbols)}")
    pairs = list(symbols.items()) if isinstance(symbols, Mapping) else [(name, None) for name in symbols]
    for name, _ in pairs:
        if not isinstance(name, str | Symbol):
            raise InputError(f"{group}: {quoted(name)} is neither a name nor a SymPy Symbol")
        if not any(map(str.isalpha, name)) if isinstance(name, str) else not name.name.strip():
            raise InputError(f"{group}: {quoted(name)} is not a name, which needs a letter")
    return [(name.strip() if isinstance(name, str) else name, domain) for name, domain in pairs]


def _check_distinct(names: list[str | Symbol]) -> None:
    if len(names) > MAX_SYMBOLS:
        raise InputError(f"more than {MAX_SYMBOLS} symbols are declared")
    seen: dict[str, str] = {}
    for name in (name if isinstance(name, str) else name.name for name in names):
        if (earlier := seen.get(normal_name(name))) is not None:
            raise InputError(f"{quoted(name)} is declared twice" + f", first as {quoted(earlier)}" * (earlier != name))
        seen[normal_name(name)] = name


def _two_symbols(name: str) -> InputError:
    return InputError(f"two different symbols are named {quoted(name)}; use one, with one set of assumptions")


def _symbols_in(values: Iterable[object]) -> set[Symbol]:
    """The symbols in SymPy objects, domains and nested lists of them."""
    found: set[Symbol] = set()
    pending, seen = list(values), {}
    while pending:
        value = pending.pop()
        if id(value) in seen:
            continue
        seen[id(value)] = value
        if isinstance(value, Symbol):
            found.add(value)
        elif isinstance(value, Basic):
            pending += value.free_symbols if hasattr(value, "bound_symbols") else value.args
        elif isinstance(value, Mapping | Domain):
            pending += (value if isinstance(value, Mapping) else vars(value)).values()
        elif isinstance(value, list | tuple | set | frozenset):
            pending += value
        elif hasattr(value, "tolist"):
            pending.append(value.tolist())
        elif hasattr(value, "_sympy_"):
            pending.append(value._sympy_())
    return found


def _within_assumptions(domain: Domain, symbol: Symbol) -> Domain:
    """The domain less an end point or the fractions that the symbol rules out; any other clash is an error."""
    assumed = assumed_domain(symbol)
    if isinstance(domain, Interval):
        if symbol.is_zero is False:
            domain = replace(
                domain,
                lower_closed=domain.lower_closed and domain.lower != 0,
                upper_closed=domain.upper_closed and domain.upper != 0,
            )
        domain = integers_in(domain) if symbol.is_integer else domain
    if isinstance(domain, Points):
        clash = any(sympy.check_assumptions(value, symbol) is False for value in domain.values)
    else:
        sticks_out = [
            (inner - outer).is_extended_negative and (inner - outer).is_number
            for inner, outer in ((domain.lower, assumed.lower), (assumed.upper, domain.upper))
        ]
        holds_zero = (
            isinstance(domain, Integers)
            and domain.lower.is_extended_nonpositive
            and domain.upper.is_extended_nonnegative
        )
        unusual = (
            symbol.is_extended_real is False
            or symbol.is_even
            or symbol.is_odd
            or symbol.is_prime
            or not symbol.is_commutative
        )
        clash = any(sticks_out) or (holds_zero and symbol.is_zero is False) or unusual
    if clash:
        raise InputError(f"it holds values that the assumptions of {quoted(sympy.srepr(symbol))} rule out")
    return domain


def _unmet_signs(region: Region) -> Iterator[Boolean]:
    """The signs that symbols assume and that their symbolic bounds do not already give."""
    for symbol, domain in region.domains.items():
        if mentioned(domain) and (symbol.is_extended_nonnegative or symbol.is_extended_nonpositive):
            relation = sympy.Ge if symbol.is_extended_nonnegative else sympy.Le
            sign = relation(symbol, 0, evaluate=False)
            opposite = (sympy.Lt if relation is sympy.Ge else sympy.Gt)(symbol, 0, evaluate=False)
            if not is_empty(region.extended(where=[opposite])):
                yield sign

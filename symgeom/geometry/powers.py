"""Products of powers that solve a differential equation, with exponents from the indicial equations of Frobenius."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from sympy import Dummy, Symbol

from symgeom.algebra.ansatz import log_of_size, poles, relations
from symgeom.algebra.fractions import Element
from symgeom.algebra.linear import row_reduce
from symgeom.algebra.tensors import Tensor, symmetric
from symgeom.geometry import tensors

_MOST_BASES = 12


def power_solutions(metric: Tensor, christoffel: Tensor, form: Tensor, at: Sequence[Symbol]) -> list[Element]:
    """Of ∇∇u + A u = 0, where `form` is A."""

    def gap(slope: Tensor) -> list[Tensor]:
        return [(tensors.relative_hessian(slope, christoffel, at) + form).having(symmetric(0, 1))]

    return [*map(metric.field.exp, solving_sums(logs_of_bases(metric, christoffel, at), gap, at))]


def logs_of_bases(metric: Tensor, christoffel: Tensor, at: Sequence[Symbol]) -> list[Element]:
    """The bases are the factors of one sign in the metric and the connection, and exp of a coordinate."""
    above = [prime for i in range(len(at)) for prime, _ in metric[i, i].factors()[1] if len(prime) == 1]
    primes = dict.fromkeys([*poles([*metric.entries(), *christoffel.entries()], at), *above])
    logs = [log_of_size(prime) for prime in sorted(primes, key=len) if prime.atoms_with(*at) and prime.sign]
    return logs + [metric.field(x) for x in at if not any(x in prime.atoms for prime in primes)]


def solving_sums(
    logs: list[Element], gaps: Callable[[Tensor], Iterable[Tensor]], at: Sequence[Symbol]
) -> Iterator[Element]:
    """Sums of multiples of the `logs` whose differential makes all the `gaps` vanish."""
    if not logs:
        return
    field = logs[0].field
    dependent = {max(weights) for weights in relations([[log.diff(x) for x in at] for log in logs], at)}
    logs = [log for i, log in enumerate(logs) if i not in dependent][:_MOST_BASES]
    unknowns = [Dummy("e") for _ in logs]
    slope = Tensor.of(field, field.dot(zip(map(field, unknowns), logs, strict=True))).gradient(at)
    equations = [part for gap in gaps(slope) for i in gap.indices() for part in gap[i].separate(*at)[0].values()]
    for exponents in _roots(equations, unknowns, field.zero):
        yield field.dot(zip(exponents, logs, strict=True))


def _roots(equations: list[Element], unknowns: list[Symbol], zero: Element) -> Iterator[list[Element]]:
    """Of polynomial equations. An unknown that no combination of them holds alone is taken to be 0."""
    equations = list(dict.fromkeys(filter(None, equations)))
    if not all(equation.atoms_with(*unknowns) for equation in equations):
        return
    if not equations:
        yield [zero] * len(unknowns)
        return
    for unknown in unknowns:
        equations = _eliminated(equations, unknowns, unknown)
        if set(equations[-1].atoms_with(*unknowns)) <= {unknown}:
            lines = (prime.coefficients(unknown) for prime, _ in equations[-1].factors()[1])
            values = [-line[0] / line[1] for line in lines if len(line) == 2]
            break
    else:
        values = [zero]
    position, others = unknowns.index(unknown), [other for other in unknowns if other != unknown]
    for value in values:
        for rest in _roots([equation.subs({unknown: value.expr}) for equation in equations], others, zero):
            yield [*rest[:position], value, *rest[position:]]


def _eliminated(equations: list[Element], unknowns: list[Symbol], kept: Symbol) -> list[Element]:
    """Equivalent equations, the last of which holds no unknown but `kept` if any combination does."""
    field, rows = equations[0].field, [equation.collect(unknowns) for equation in equations]
    monomials = sorted(
        dict.fromkeys(monomial for row in rows for monomial in row),
        key=lambda monomial: (all(atom == kept for atom, _ in monomial), -sum(power for _, power in monomial)),
    )
    echelon = row_reduce([[row.get(monomial, field.zero) for monomial in monomials] for row in rows], len(monomials))
    terms = [field.monomial(monomial) for monomial in monomials]
    return [field.dot(zip(row, terms, strict=True)) for row in echelon.rows[: len(echelon.pivots)]]

"""States, observables and measurements as a caller gives them, checked."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, product
from typing import Any

import numpy as np
import sympy
from sympy import Expr

from symgeom.algebra.centring import centred
from symgeom.algebra.complexes import Complex, real_margins, split
from symgeom.algebra.conditions import positive
from symgeom.algebra.domains import REALS, Interval, Region, described
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element
from symgeom.algebra.identity import seems_zero
from symgeom.algebra.precise import evaluator
from symgeom.algebra.sampling import Point, is_inside, sample, scattered
from symgeom.algebra.scope import Scope
from symgeom.algebra.text.names import quoted
from symgeom.errors import InputError
from symgeom.geometry.entries import table
from symgeom.quantum.operators import Operator
from symgeom.quantum.spectrum import spectrum_of

_MAX_SIZE = 64
_ROUNDED = 1e-3  # an error in the trace that decimals may have caused
_POINTS = 24  # at each spread
_SPREADS = (1.0, 7.0)  # well inside the domain, and close to its ends
_SHORT = 40  # terms of a polynomial condition that is stated although no point is found to break it


def _table(given: Any, name: str) -> Any:
    try:
        entries = table(given)
    except ValueError:
        entries = None
    if entries is None or any(isinstance(entry, list | tuple) for entry in entries.flat):
        raise InputError(f"the rows of {name} differ in length")
    return entries


def _expressions(region: Region, given: Any, name: str, size: int | None = None) -> Any:
    """A square matrix or a vector, as an array of SymPy expressions."""
    entries = _table(given, name)
    if entries.ndim == 2 and 1 in entries.shape:
        entries = entries.ravel()
    if entries.ndim not in (1, 2) or len(set(entries.shape)) != 1 or not entries.size:
        raise InputError(f"{name} must be a square matrix or a vector, not of shape {entries.shape}")
    if len(entries) > _MAX_SIZE:
        raise InputError(f"{name} has more than {_MAX_SIZE} rows")
    if size not in (None, len(entries)):
        raise InputError(f"{name} must have {size} rows, not {len(entries)}")
    scope = Scope.of(region, imaginary=True)
    return np.array([scope.expression(entry) for entry in entries.flat], dtype=object).reshape(entries.shape)


def _finite(field: Field, values: list[Expr], name: str) -> list[Complex]:
    try:
        return split(field, values)
    except ZeroDivisionError:
        raise InputError(f"{name} has an entry that is nowhere finite") from None


def _where_real(field: Field, entries: Any, name: str, open_ended: bool) -> Field:
    """A root is taken to be real, unless it is that of what is always negative."""
    margins = _finite(field, [*dict.fromkeys(real_margins(sympy.Tuple(*entries.flat), field.region))], name)
    doubtful = [z.real for z in margins if not z.imag and z.real.sign is None]
    return _narrowed(field, doubtful, f"{name} has a logarithm or a root of a negative number", open_ended)


def _operator_of(field: Field, entries: Any, name: str) -> Operator:
    """A vector ψ stands for |ψ⟩⟨ψ|."""
    _where_real(field, entries, name, False)
    values = _finite(field, list(entries.flat), name)
    if entries.ndim == 1:
        values = [a * b.conjugate() for a, b in product(values, repeat=2)]
    indices = product(range(len(entries)), repeat=2)
    return _in_whole_angles(Operator(field, len(entries), dict(zip(indices, values, strict=True))))


def _in_whole_angles(operator: Operator) -> Operator:
    """A vector in θ/2 gives a matrix in θ, since its entries are even in the pair sin(θ/2), cos(θ/2)."""
    parts = [part for part in operator.parts().entries() if part]
    atoms = dict.fromkeys(atom for part in parts for atom in part.atoms)
    for angle in dict.fromkeys(atom.args[0] for atom in atoms if isinstance(atom, sympy.sin | sympy.cos)):
        pair = sympy.sin(angle), sympy.cos(angle)
        is_even = all(sum(n for _, n in powers) % 2 == 0 for part in parts for powers in part.collect(pair))
        divides = any(set(pair) & set(prime.atoms) for part in parts for prime, _ in part.denominator)
        if is_even and not divides and angle.as_coeff_Mul()[0].q % 2 == 0:
            return _in_whole_angles(operator.map(partial(_doubled, angle)))
    return operator


def _doubled(angle: Expr, even: Element) -> Element:
    field, sine, cosine = even.field, sympy.sin(angle), sympy.cos(angle)
    square, mixed = field((1 - sympy.cos(2 * angle)) / 2), field(sympy.sin(2 * angle) / 2)
    terms = [(dict(powers), rest) for powers, rest in even.collect([sine, cosine]).items()]
    return field.dot((rest, square ** (n.get(sine, 0) // 2) * mixed ** n.get(cosine, 0)) for n, rest in terms)


def _hermitian(operator: Operator, name: str) -> Operator:
    for (i, j), z in (operator - operator.adjoint()).entries.items():
        if not (seems_zero(z.real) and seems_zero(z.imag)):
            reason = f"entry {[i, j]} is not " + ("real" if i == j else f"the conjugate of entry {[j, i]}")
            raise InputError(f"{name} is not Hermitian: {reason}")
    return operator


def read_observable(field: Field, given: Any, name: str, size: int | None = None) -> Operator:
    return _hermitian(_operator_of(field, _expressions(field.region, given, name, size), name), name)


def _items(given: Any) -> list[Any]:
    items = list(given) if isinstance(given, Iterable) and not isinstance(given, str | sympy.MatrixBase) else []
    if not items:
        raise InputError(f"expected a list of matrices, not {quoted(given)}")
    return items


def read_list(field: Field, given: Any, name: str, size: int | None = None) -> list[Operator]:
    """Observables of one size."""
    items = _items(given)
    first = read_observable(field, items[0], f"{name} [0]", size)
    return [first, *(read_observable(field, item, f"{name} [{k}]", first.size) for k, item in enumerate(items[1:], 1))]


def read_state(region: Region, given: Any, size: int | None = None) -> Operator:
    """Its field has the region in which it is a state."""
    entries, open_ended = _expressions(region, given, "the state", size), not region.where
    field = _where_real(Field(region), entries, "the state", open_ended)
    rho = _hermitian(_operator_of(field, entries, "the state"), "the state")
    if not seems_zero(rho.trace() - 1):
        subject = "the trace of the state" if entries.ndim == 2 else "the squared norm of the state vector"
        if (error := (rho.trace() - 1).rational) is not None and abs(error) < _ROUNDED:
            raise InputError(f"{subject} is off by {float(error):.1e}; write numbers exactly, as '1/3' or '1/sqrt(2)'")
        raise InputError(f"{subject} is {quoted(rho.trace().expr)}, not 1")
    margins = spectrum_of(rho).margins() if entries.ndim == 2 else []
    fault = "the state is not positive: it has a negative eigenvalue"
    narrower = _narrowed(field, margins, fault, open_ended, entries.flat)
    return rho if narrower is field else _operator_of(narrower, entries, "the state")


def read_measurement(field: Field, given: Any, size: int | None = None) -> list[Operator]:
    """Operators that satisfy (7.3)."""
    effects = read_list(field, given, "the measurement operator", size)
    for k, effect in enumerate(effects):
        check_positive(effect, f"the measurement operator [{k}]")
    if not Operator.sum(effects).shifted(-field.one).seems_zero():
        raise InputError("the operators of a measurement must add up to the identity")
    return effects


def read_channel(field: Field, given: Any, size: int) -> list[Operator]:
    """A list of Kraus matrices, or one alone. Each has `size` columns, and the size of the image as its own."""
    name, items = "a Kraus matrix", [given] if isinstance(given, sympy.MatrixBase) else _items(given)
    tables = [_table(item, name) for item in items]
    tables = [_table(given, name)] if tables[0].ndim == 1 else tables
    shapes = sorted({entries.shape for entries in tables})
    if shapes[1:] or shapes[0][1:] != (size,):
        raise InputError(f"the Kraus matrices need one shape, with {size} columns, not {', '.join(map(str, shapes))}")
    rows = shapes[0][0]
    squares = (np.pad(entries, [(0, max(size - rows, 0)), (0, max(rows - size, 0))]) for entries in tables)
    factors = [_operator_of(field, _expressions(field.region, square, name), name) for square in squares]
    total = Operator.sum([k.adjoint() @ k for k in factors])
    if not (Operator.identity(field, size) - total).seems_zero():
        raise InputError("the channel does not keep the trace: Σ K*K must be the identity")
    return [Operator(field, rows, k.entries) for k in factors]


def check_positive(operator: Operator, name: str) -> None:
    _narrowed(operator.field, spectrum_of(operator).margins(), f"{name} has a negative eigenvalue", False)


def _narrowed(
    field: Field, margins: Sequence[Element], fault: str, open_ended: bool, typed: Iterable[Expr] = ()
) -> Field:
    """The field on the part of its region where the margins are positive.

    The region is cut only if it is `open_ended`, and then only by what the caller's bounds do not contradict.
    The entries as they were `typed` show where else to look.
    """
    doubtful = [margin for margin in margins if margin.sign != 1]
    points = list(scattered(field.region, _POINTS, _SPREADS)) if doubtful else []
    points += [p for p in centred(points, typed, field.region) if p not in points]
    conditions = []
    for margin in doubtful:
        condition, symbols = positive(margin), margin.free_symbols
        broken = next((point for point in points if _is_negative(margin.expr, point)), None)
        is_bounded = len(symbols) == 1 and field.region.domains[next(iter(symbols))] != REALS
        if condition is sympy.false or (broken and (is_bounded or not open_ended)):
            raise InputError(fault + _place(broken or {}, symbols, condition))
        if broken or (len(margin) <= _SHORT and all(atom.is_Symbol for atom in margin.atoms)):
            conditions.append(condition)
    if not conditions:
        return field
    region = field.region.extended(where=conditions)
    inside = (p for p in chain(points, _candidates(field.region)) if is_inside(region, p))
    if points and next(inside, None) is None and next(sample(region, 1), None) is None:
        raise InputError(f"{fault} at every point that was tried")
    return Field(region)


def _candidates(region: Region) -> Iterator[Point]:
    """States may fill little of a box: they lie near its centre, or near 0."""
    for spread, scale in product((0.01, *_SPREADS), (1, 2, 8, 64)):
        for point in sample(region, _POINTS, spread=spread):
            yield {x: value / scale if isinstance(region.domains[x], Interval) else value for x, value in point.items()}


def _is_negative(expr: Expr, point: Point) -> bool:
    return all(evaluator(point, digits)(expr).real < 0 for digits in (30, 200))


def _place(point: Point, symbols: set[sympy.Symbol], condition: sympy.Basic) -> str:
    if condition is sympy.false:
        return " everywhere" * bool(symbols)
    values = described({symbol: value for symbol, value in point.items() if symbol in symbols}, 4)
    return f" at {values}; the domain needs {quoted(condition)}"

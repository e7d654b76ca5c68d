"""Running generated kernels on arrays that a library traces and differentiates."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple


class Differentiable:
    """The arithmetic of one call. A subclass converts its arguments, and supplies what is the library's own."""

    library: Any
    special: Any
    point: list[Any]
    epsilon: float
    number: Callable[..., Any]  # an array in the working precision
    truth: Callable[..., Any]  # a boolean array
    constant: Callable[..., Any]  # the same values, with no derivative
    result: Callable[..., Any]  # in the caller's precision
    if_any: Callable[..., Any]  # a function's result; or the one given, if no point is known to want it
    differentiates: bool  # whether a derivative may be taken

    pi, euler, inf, nan = math.pi, 0.5772156649015329, math.inf, math.nan

    @property
    def tolerance(self) -> float:
        """An error bound of this many epsilons is accurate enough."""
        return 5e4 if self.epsilon < 1e-10 else 100.0

    def __getattr__(self, name: str) -> Callable[..., Any]:
        function = getattr(self.special if name.startswith("erf") else self.library, name)
        return lambda *arguments: function(*map(self.number, arguments))

    def where_wanted(self, wanted: Any, function: Callable[..., Any], arrays: Sequence[Any], otherwise: Any) -> Any:
        """The list that a function makes of `wanted` and the arrays. It need be right only at those points."""
        return self.if_any(wanted, partial(function, wanted, *arrays), otherwise)

    def negation(self, condition: Any) -> Any:
        return ~self.truth(condition)

    def where(self, condition: Any, x: Any, y: Any) -> Any:
        return self.library.where(self.truth(condition), self.number(x), self.number(y))

    def gate(self, condition: Any, x: Any) -> Any:
        """`x`, with a derivative only where the condition holds: what is not used must not spread its NaN."""
        return self.where(condition, x, self.constant(self.number(x))) if self.differentiates else x

    # Overflow-free forms are smooth across these kinks only if all take their derivatives from the same side.
    def abs(self, x: Any) -> Any:
        return self.where(x < 0, -x, x) if self.differentiates else self.library.abs(self.number(x))

    def maximum(self, x: Any, y: Any) -> Any:
        if not self.differentiates:
            return self.library.maximum(self.number(x), self.number(y))
        return self.where((x < y) | (y != y), y, x)

    def minimum(self, x: Any, y: Any) -> Any:
        if not self.differentiates:
            return self.library.minimum(self.number(x), self.number(y))
        return self.where((x > y) | (y != y), y, x)

    def polynomial(self, x: Any, coefficients: Sequence[float]) -> Any:
        return reduce(lambda value, coefficient: value * x + coefficient, reversed(coefficients))


class Remedy(NamedTuple):
    """Another way to a doubtful point's components: from weighted sums of samples, of which the first is the value."""

    sample: Callable[..., Any]  # at the point and a position: whether it can be used, and the components
    verdict: Callable[..., Any]  # from one component's sums: its value or NaN, and by how much it must differ
    only_if_undefined: bool
    positions: Sequence[float]
    weights: Sequence[Sequence[float]]


class Program(NamedTuple):
    """A formula as a function of arrays that broadcast together, without a branch that depends on their values."""

    domain: Callable[..., Any]  # whether the point is inside, meets the conditions, and is a pair of equal points
    kernel: Callable[..., Any]  # whether they are accurate, a size if they fall short of it, and the components
    gated: Callable[..., Any]  # the same, for the derivatives of the components
    remedies: Sequence[Remedy]
    is_lost: Callable[..., Any] | None  # from the point and that size: whether they are mostly rounding
    layout: Sequence[int]  # for each position of the tensor in row-major order, its place among the components
    shape: Sequence[int]
    otherwise: float  # inside the domain, where the conditions fail
    is_divergence: bool
    is_signed: bool  # whether that divergence can be negative


def evaluate(program: Program, m: Differentiable) -> Any:
    batch = m.library.broadcast_shapes((), *(x.shape for x in m.point))
    fixed = [m.constant(x) for x in m.point]
    inside, valid, equal = (m.library.broadcast_to(m.truth(x), batch) for x in program.domain(m, *fixed))
    if program.remedies or program.is_lost or program.is_divergence:
        values = _mended(program, m, fixed, valid, equal)
    else:
        values = program.gated(m, *(m.gate(valid, x) for x in m.point))[2:]
    if program.is_divergence:
        value = m.number(values[0])
        zero = m.where(m.isfinite(value), value - m.constant(value), 0.0)  # whose Hessian is still the metric
        vanishes = equal if program.is_signed else equal | (value < 0)
        values = [m.where(vanishes, m.where(equal | (value > -m.inf), zero, m.nan), value)]
    elsewhere = m.where(inside, program.otherwise, m.nan)
    values = [m.where(valid, value, elsewhere) for value in values]
    columns = [values[i] for i in program.layout]
    table = m.library.stack(columns, -1) if columns else values[0][..., None][..., :0]
    return m.result(table.reshape((*batch, *program.shape)))


def _mended(program: Program, m: Differentiable, fixed: Sequence[Any], valid: Any, equal: Any) -> list[Any]:
    """The way is chosen without derivatives. Each then runs again behind a gate, if they may be asked for."""
    accurate, least, *values = program.kernel(m, *fixed)
    values = [m.library.broadcast_to(m.number(value), valid.shape) for value in values]
    undefined = reduce(operator.or_, map(m.isnan, values))
    doubtful = valid & (undefined | ~m.truth(accurate))
    choices = []
    for remedy in program.remedies:
        wanted = doubtful & undefined if remedy.only_if_undefined else doubtful
        attempt = partial(_attempt, remedy, m)
        decided, taken, *better = m.where_wanted(wanted, attempt, [*m.point, *values], [wanted, wanted, *values])
        choices.append((taken, better))
        doubtful, valid = doubtful & ~decided, valid & ~taken
    if is_lost := program.is_lost:
        short = doubtful & ~equal & (least > 0)
        (lost,) = m.where_wanted(short, lambda some, *at: [some & is_lost(m, *at)], [*fixed, m.number(least)], [short])
        choices.append((lost, [m.nan] * len(values)))
        valid = valid & ~lost
    if m.differentiates:
        values = program.gated(m, *(m.gate(valid & ~undefined, x) for x in m.point))[2:]
    for taken, better in choices:
        values = [m.where(taken, new, old) for new, old in zip(better, values, strict=True)]
    return values


def _attempt(remedy: Remedy, m: Differentiable, wanted: Any, *arrays: Any) -> list[Any]:
    """From the point and its components: where the remedy decides them, where it does better, and its own."""
    point, values = arrays[: len(m.point)], arrays[len(m.point) :]
    fixed = map(m.constant, point)
    column = (-1,) + (1,) * wanted.ndim
    positions = m.number(remedy.positions).reshape(column)
    rows = [m.number(row).reshape(column) for row in remedy.weights]
    usable, *samples = remedy.sample(m, *fixed, positions)
    decided = wanted & m.library.broadcast_to(m.truth(usable), (len(positions), *wanted.shape)).all(0)
    verdicts = [remedy.verdict(m, *((row * sample).sum(0) for row in rows)) for sample in samples]
    better = [m.library.broadcast_to(value, wanted.shape) for value, _ in verdicts]
    close = [abs(new - old) < margin for (new, margin), old in zip(verdicts, values, strict=True)]
    decided = decided & ~reduce(operator.or_, map(m.isnan, better))
    taken = decided & ~reduce(operator.and_, close)
    if m.differentiates:
        samples = remedy.sample(m, *(m.gate(taken, x) for x in point), positions)[1:]
        sums = [(rows[0] * sample).sum(0) for sample in samples]
        better = [value + (total - m.constant(total)) for value, total in zip(better, sums, strict=True)]
    return [decided, taken, *better]

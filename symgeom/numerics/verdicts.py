"""What samples around a doubtful point say of its value, for targets that have no higher precision to turn to.

Each rule gets weighted sums of one component's samples. It gives the value, or NaN if they do not decide it, and a
margin: a formula's own result stands if it is closer than that. Like those of `series`, these functions are traced.
"""

from typing import Any

NEAR_NODES = 8


def taylor_verdict(m: Any, value: Any, before_last: Any, last: Any) -> tuple[Any, Any]:
    """A quadrature's value, if the two highest coefficients of its integrand show that it has converged."""
    decay = m.epsilon ** (0.5 / NEAR_NODES)
    bound = m.abs(value) * decay ** (NEAR_NODES - 2)
    return m.where((m.abs(before_last) <= bound) & (m.abs(last) <= bound * decay) & (bound < m.inf), value, m.nan), 0.0


def interpolation_verdict(m: Any, value: Any, slope: Any, before_last: Any, last: Any) -> tuple[Any, Any]:
    """An interpolant's value and likely error, if its Chebyshev series has converged."""
    error = m.abs(before_last) + m.abs(last) + m.epsilon * m.abs(value)
    return m.where(error <= m.epsilon**0.4 * (m.abs(value) + m.abs(slope)), value, m.nan), error * 16.0


def limit_verdict(m: Any, a: Any, b: Any, c: Any, d: Any, e: Any, f: Any) -> tuple[Any, Any]:
    """The limit that a, b, c and d, e, f agree on. Each is at 16 times the distance of the one before."""
    first, second = _trend(m, a, b, c), _trend(m, d, e, f)
    spread = m.abs(a - first) + m.abs(d - second) + 1024.0 * m.epsilon * m.abs(a)
    return m.where(m.eq(first, second) | (m.abs(first - second) < spread), first, m.nan), m.inf


def _trend(m: Any, nearest: Any, middle: Any, farthest: Any) -> Any:
    """By Aitken's extrapolation. Steps that do not shrink, like a logarithm's, lead to infinity."""
    step = nearest - middle
    ratio = step / (middle - farthest)
    limit = nearest + step * ratio / (1.0 - ratio)
    limit = m.where(m.abs(limit) < 0.25 * m.abs(nearest), 0.0, limit)
    grows = (ratio > 0.8) & (m.abs(step) > m.epsilon**0.25 * m.abs(nearest))  # by more than a sample may be off
    trend = m.where(m.abs(ratio) < 0.5, limit, m.where(grows, step * m.inf, m.nan))
    return m.where(m.abs(step) <= 256.0 * m.epsilon * m.abs(nearest), nearest, trend)


def given_verdict(m: Any, value: Any) -> tuple[Any, Any]:
    """The one sample as it is."""
    return value, m.inf

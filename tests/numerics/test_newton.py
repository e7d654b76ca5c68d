import numpy as np
import pytest
from scipy.special import expit, logit

from symgeom.numerics.newton import gradient_root, remembered_root

INF = np.inf
SIZES = 10.0 ** np.arange(-100, 101, 5)


def jet(*parts):
    return lambda x: np.stack([part(x) for part in parts], axis=-1)


EXPONENTIAL = jet(np.exp, np.exp, np.exp)
BURG = jet(lambda x: -np.log(x), lambda x: -1 / x, lambda x: x**-2)
LOGISTIC = jet(lambda x: np.logaddexp(0, x), expit, lambda x: expit(x) * expit(-x))


@pytest.mark.parametrize(
    ("function", "lower", "slopes", "roots"),
    [
        (EXPONENTIAL, -INF, SIZES**3, 3 * np.log(SIZES)),
        (BURG, 0, -SIZES, 1 / SIZES),
        (jet(lambda x: x * np.log(x) - x, np.log, np.reciprocal), 0, np.log(SIZES), SIZES),
        (
            jet(lambda x: x**4 / 4, lambda x: x**3, lambda x: 3 * x**2),
            -INF,
            [-1e30, -8, 0, 1e-30],
            [-1e10, -2, 0, 1e-10],
        ),
        (LOGISTIC, -INF, [1e-200, 0.5, 0.999], logit([1e-200, 0.5, 0.999])),
        # Plain Newton diverges here from every start beyond 1.
        (jet(lambda x: np.hypot(1, x), lambda x: x / np.hypot(1, x), lambda x: np.hypot(1, x) ** -3), -INF, 0.6, 0.75),
    ],
)
def test_roots_of_every_size(function, lower, slopes, roots):
    found = gradient_root(function, [[3.0]], [slopes, lower, INF])[0]
    np.testing.assert_allclose(found, roots, rtol=1e-12, atol=1e-15 if 0 in np.array(roots) else 0)


@pytest.mark.filterwarnings("error")
def test_slopes_that_the_function_never_has_give_nan():
    assert np.isnan(gradient_root(LOGISTIC, [[0.3]], [[-1, -1e-9, 0, 1, 1 + 1e-9, INF, np.nan], -INF, INF])).all()
    assert np.isnan(gradient_root(BURG, [[1.0]], [[0, 1e-9, 5], 0, INF])).all()


def test_a_slanted_wall_does_not_trap_a_step_that_bends_off_a_bound():
    def triangle(x, y, side):
        z = side - x - y
        cross = z**-2
        return np.stack(
            [
                -np.log(x) - np.log(y) - np.log(z),
                1 / z - 1 / x,
                1 / z - 1 / y,
                x**-2 + cross,
                cross,
                cross,
                y**-2 + cross,
            ],
            axis=-1,
        )

    generator = np.random.default_rng(0)
    side, shares = 10 ** generator.uniform(-6, 6, 500), 10 ** generator.uniform(-4, 0, (3, 500))
    x, y, _ = side * shares / shares.sum(axis=0)
    slopes = triangle(x, y, side).T[1:3]
    found = gradient_root(triangle, [[1.07, 5.57]], [*slopes, 0, 0, INF, INF, side])
    np.testing.assert_allclose(found, [x, y], rtol=1e-9)


def test_a_remembered_root_follows_an_array_that_changes_in_place():
    slopes = np.array([1.0, 2.0])
    for _ in range(2):
        np.testing.assert_allclose(
            np.exp(remembered_root("test", EXPONENTIAL, [[1.0]], [slopes, -INF, INF])[0]), slopes
        )
        slopes *= 3

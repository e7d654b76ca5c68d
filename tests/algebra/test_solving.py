import pytest
import sympy

from symgeom.algebra.image import image_region
from symgeom.algebra.sampling import approximate, holds, sample
from symgeom.algebra.scope import Scope
from symgeom.algebra.solving import inverse_map, is_onto

R, P, UNIT = "(-oo, oo)", "(0, oo)", "(0, 1)"
y1, y2 = sympy.symbols("y1 y2")


def posed(functions, unknowns, constants=None, where=()):
    scope = Scope({"unknowns": unknowns, "constants": constants}, where)
    forward = {sympy.Symbol(f"y{i}"): scope.expression(f) for i, f in enumerate(functions, 1)}
    return forward, scope.symbols["unknowns"], scope.region


def normal(size, natural):
    places = [(i, j) for i in range(size) for j in range(i, size)]
    covariance = sympy.Matrix(size, size, lambda i, j: sympy.Symbol(f"s{min(i, j)}{max(i, j)}"))
    mean, precision = sympy.Matrix(sympy.symbols(f"m:{size}")), covariance.adjugate() / covariance.det()
    first, second = (precision * mean, -precision / 2) if natural else (mean, covariance + mean * mean.T)
    domains = dict.fromkeys(mean, R) | {covariance[i, j]: P if i == j else R for i, j in places}
    minors = [covariance[:k, :k].det() > 0 for k in range(2, size + 1)]
    return [*first, *(second[place] for place in places)], domains, None, minors


MAPS = {
    "softmax": (["exp(a)/(1 + exp(a) + exp(b))", "exp(b)/(1 + exp(a) + exp(b))"], {"a": R, "b": R}),
    "logits": (["log(p/(1 - p - q))", "log(q/(1 - p - q))"], {"p": P, "q": P}, None, "p + q < 1"),
    "normal, natural": normal(2, True),
    "normal, expectation": normal(2, False),
    "normal of three, natural": normal(3, True),
    "negative root": (["x^2"], {"x": "(-oo, 0)"}),
    "odd root": (["(x - 1)^3"], {"x": R}),
    "signed square": (["x abs(x)"], {"x": R}),
    "symbolic power": (["x^p"], {"x": P}, {"p": P}),
    "polar": (["k cos(m)", "k sin(m)"], {"m": "(-pi, pi)", "k": P}),
    "polar from zero": (["k cos(m)", "k sin(m)"], {"m": "(0, 2 pi)", "k": P}),
    "radial": (["x/(1 - x^2 - y^2)", "y/(1 - x^2 - y^2)"], {"x": R, "y": R}, None, "x^2 + y^2 < 1"),
    "inverse Gaussian": (["-l/(2 m^2)", "-l/2"], {"m": P, "l": P}),
    "Borel": (["log(m) - m"], {"m": UNIT}),
    "lower branch of W": (["log(m) - m"], {"m": "(1, oo)"}),
    "zero-inflated": (["log(l)", "log(1 + w exp(l)/(1 - w))"], {"w": UNIT, "l": P}),
}


@pytest.mark.parametrize("name", MAPS)
def test_the_inverse_returns_every_point_and_the_image_holds_it(name):
    forward, unknowns, region = posed(*MAPS[name])
    inverse = inverse_map(forward, unknowns, region)
    conditions = image_region(forward, inverse, region).conditions()
    for point in sample(region, 4, spread=2.7):
        there = {new: approximate(f, point, 60) for new, f in forward.items()}
        there |= {symbol: value for symbol, value in point.items() if symbol not in unknowns}
        assert all(holds(condition, there) for condition in conditions)
        assert all(abs(approximate(inverse[x], there, 60) - point[x]) < 1e-30 for x in unknowns)


@pytest.mark.parametrize(
    "arguments",
    [
        (["x^2"], {"x": R}),
        (["x^2"], {"x": "(-1/100, oo)"}),
        (["x^2"], {"x": "(-40, 1000)"}),
        (["sin(x)"], {"x": "(0, 3)"}),
        (["x + y", "2 x + 2 y"], {"x": R, "y": R}),
        (["digamma(x)"], {"x": P}),
    ],
)
def test_there_is_none_for_a_map_that_folds_or_has_no_formula(arguments):
    assert inverse_map(*posed(*arguments)) is None


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((["sqrt(x)"], {"x": "(1, 4)"}), {y1 > 1, y1 < 2}),
        ((["atan(x)"], {"x": R}), {y1 > -sympy.pi / 2, y1 < sympy.pi / 2}),
        ((["log(1 - p)"], {"p": UNIT}), {y1 < 0}),
        ((["a - 1", "-a - b"], {"a": P, "b": P}), {y1 > -1, y2 < 0, y1 + y2 + 1 < 0}),
        ((["m", "m^2 + s^2"], {"m": R, "s": P}), {y2 > 0, y2 > y1**2}),
        ((["x^3"], {"x": R}), set()),
        (MAPS["polar"], set()),
        ((["besseli(1, x)/besseli(0, x)"], {"x": R}), {y1 > -1, y1 < 1}),
    ],
)
def test_images(arguments, expected):
    forward, unknowns, region = posed(*arguments)
    assert set(image_region(forward, inverse_map(forward, unknowns, region), region, unknowns).conditions()) == expected


def test_a_region_past_the_image_is_noticed():
    forward, unknowns, region = posed(["sqrt(x)"], {"x": P})
    inverse = inverse_map(forward, unknowns, region)
    assert is_onto(forward, inverse, image_region(forward, inverse, region))
    assert not is_onto(forward, inverse, Scope({"new": {y1: R}}).region)

"""The potentials that every identity is tested on."""

from functools import cache

from symgeom import Potential

R, P, N = "(-oo, oo)", "(0, oo)", "(-oo, 0)"

# name: (ψ, coordinates, further keywords)
CLOSED = {
    "quadratic": ("x^2 + x y + 3 y^2/2 - x", {"x": R, "y": R}, {}),
    "log-sum-exp": ("log(1 + exp(x) + exp(y) + exp(z))", {"x": R, "y": R, "z": R}, {}),
    "multinomial": ("n log(1 + exp(x) + exp(y))", {"x": R, "y": R}, {"constants": {"n": "{1..oo}"}}),
    "entropy": ("x log(x) + y log(y) + (1 - x - y) log(1 - x - y)", {"x": P, "y": P}, {"where": "x + y < 1"}),
    "Burg": ("-log(x) - log(y)", {"x": P, "y": P}, {}),
    "power": ("x^p/p", {"x": P}, {"constants": {"p": "(1, oo)"}}),
    "power of both signs": ("abs(x)^p/p", {"x": R}, {"constants": {"p": "(1, oo)"}}),
    "negative branch": ("-1/x", {"x": N}, {}),
    "quartic": ("x^4 + y^4", {"x": R, "y": R}, {}),
    "log-determinant": ("-log(a c - b^2)", {"a": P, "b": R, "c": P}, {"where": "a c > b^2"}),
    "normal": ("-x^2/(4 y) - log(-y)/2", {"x": R, "y": N}, {}),
    "interval barrier": ("-log(x) - log(1 - x)", {"x": "(0, 1)"}, {}),
    "ball barrier": ("-log(1 - x^2 - y^2)", {"x": R, "y": R}, {"where": "x^2 + y^2 < 1"}),
    "hyperboloid": ("sqrt(1 + x^2 + y^2)", {"x": R, "y": R}, {}),
    "Lambert": ("exp(x) + x^2/2", {"x": R}, {}),
    "Lambert by a logarithm": ("x log(x) + x^2/2", {"x": P}, {}),
    "Lambert on a half-line": ("x exp(x)", {"x": "(-2, oo)"}, {}),
    "secant": ("-log(cos(x))", {"x": "(-pi/2, pi/2)"}, {}),
    "not steep": ("x^2/2", {"x": "(1, 2)"}, {}),
}
IMPLICIT = {
    "gamma": ("loggamma(a) - a log(-b)", {"a": P, "b": N}, {}),
    "beta": ("loggamma(a) + loggamma(b) - loggamma(a + b)", {"a": P, "b": P}, {}),
    "von Mises": ("log(besseli(0, sqrt(x^2 + y^2)))", {"x": R, "y": R}, {}),
    "truncated exponential": ("log((exp(c x) - 1)/x)", {"x": R}, {"constants": {"c": P}}),
    "triangle barrier": (
        "-log(x) - log(y) - log(s - x - y)",
        {"x": P, "y": P},
        {"constants": {"s": P}, "where": "x + y < s"},
    ),
}


@cache
def potential(name):
    psi, coordinates, keywords = (CLOSED | IMPLICIT)[name]
    return Potential(psi, coordinates, **keywords)

"""Derived results against the forms in which textbooks and papers print them."""

from functools import cache

import pytest
import sympy

from symgeom import Model
from symgeom.algebra.precise import evaluator
from symgeom.algebra.sampling import sample
from symgeom.algebra.scope import Scope

DOMAINS = {"R": "(-oo, oo)", "P": "(0, oo)", "U": "(0, 1)", "N": "{0..oo}", "C": "(-1, 1)", "T": "(0, 2 pi)"}
MODELS = {
    "normal": ("exp(-(x-m)^2/(2 s^2))/(s sqrt(2 pi))", "x:R", "m:R s:P"),
    "gamma": ("b^a x^(a-1) exp(-b x)/gamma(a)", "x:P", "a:P b:P"),
    "beta": ("x^(a-1) (1-x)^(b-1)/beta(a, b)", "x:U", "a:P b:P"),
    "weibull": ("(k/s) (x/s)^(k-1) exp(-(x/s)^k)", "x:P", "k:P s:P"),
    "gumbel": ("exp(-(x-m)/s - exp(-(x-m)/s))/s", "x:R", "m:R s:P"),
    "student": ("(1 + (x/s)^2/n)^(-(n+1)/2)/(s sqrt(n) beta(1/2, n/2))", "x:R", "s:P n:P"),
    "cauchy": ("s/(pi (s^2 + (x-m)^2))", "x:R", "m:R s:P"),
    "laplace": ("exp(-abs(x-m)/b)/(2 b)", "x:R", "m:R b:P"),
    "logistic": ("exp(-(x-m)/s)/(s (1 + exp(-(x-m)/s))^2)", "x:R", "m:R s:P"),
    "von Mises": ("exp(k cos(x-m))/(2 pi besseli(0, k))", "x:T", "m:T k:P"),
    "Kumaraswamy": ("a b x^(a-1) (1-x^a)^(b-1)", "x:U", "a:P b:P"),
    "Dagum": ("a p x^(a p - 1)/(1 + x^a)^(p+1)", "x:P", "a:P p:P"),
    "generalised gamma": ("p x^(d-1) exp(-(x/a)^p)/(a^d gamma(d/p))", "x:P", "a:P d:P p:P"),
    "generalised normal": ("b exp(-abs((x-m)/s)^b)/(2 s gamma(1/b))", "x:R", "m:R s:P b:P"),
    "inverse Gaussian": ("sqrt(l/(2 pi x^3)) exp(-l (x-m)^2/(2 m^2 x))", "x:P", "m:P l:P"),
    "truncated normal": ("sqrt(2/pi) exp(-(x-m)^2/2)/erfc(-m/sqrt(2))", "x:P", "m:R"),
    "Langevin": ("k exp(k x)/(2 sinh(k))", "x:C", "k:P"),
    "Poisson": ("t^x exp(-t)/x!", "x:N", "t:P"),
    "geometric": ("t (1-t)^x", "x:N", "t:U"),
    "bivariate normal": (
        "exp(-(x^2/s^2 - 2 r x y/(s t) + y^2/t^2)/(2 (1-r^2)))/(2 pi s t sqrt(1-r^2))",
        "x:R y:R",
        "s:P t:P r:C",
    ),
    "extreme value": ("(1 + c x/s)^(-1/c-1) exp(-(1 + c x/s)^(-1/c))/s", "x:R", "s:P c:P", "1 + c x/s > 0"),
}
HAZARD = "(sqrt(2/pi) exp(-m^2/2)/erfc(-m/sqrt(2)))"
DETERMINANT = "(trigamma(a) trigamma(b) - trigamma(a+b) (trigamma(a) + trigamma(b)))"
PUBLISHED = [
    ("normal", "entropy", (), "log(2 pi exp(1) s^2)/2"),
    ("normal", "kl", (), "log(s_q/s_p) + (s_p^2 + (m_p - m_q)^2)/(2 s_q^2) - 1/2"),
    ("gamma", "entropy", (), "a - log(b) + loggamma(a) + (1 - a) digamma(a)"),
    ("gamma", "scalar_curvature", (), "(trigamma(a) + a polygamma(2, a))/(2 (a trigamma(a) - 1)^2)"),
    (
        "gamma",
        "kl",
        (),
        "(a_p - a_q) digamma(a_p) - loggamma(a_p) + loggamma(a_q) + a_q log(b_p/b_q) + a_p (b_q - b_p)/b_p",
    ),
    ("beta", "entropy", (), "log(beta(a, b)) - (a-1) digamma(a) - (b-1) digamma(b) + (a+b-2) digamma(a+b)"),
    (
        "beta",
        "kl",
        (),
        "log(beta(a_q, b_q)/beta(a_p, b_p)) + (a_p - a_q) digamma(a_p) + (b_p - b_q) digamma(b_p)"
        " + (a_q - a_p + b_q - b_p) digamma(a_p + b_p)",
    ),
    (
        "beta",
        "scalar_curvature",
        (),
        "(polygamma(2, a+b) (trigamma(a) polygamma(2, b) + polygamma(2, a) trigamma(b))"
        f" - polygamma(2, a) polygamma(2, b) trigamma(a+b))/(2 {DETERMINANT}^2)",
    ),
    ("weibull", "metric", (0, 0), "((1 - EulerGamma)^2 + pi^2/6)/k^2"),
    ("weibull", "entropy", (), "EulerGamma (1 - 1/k) + log(s/k) + 1"),
    (
        "weibull",
        "kl",
        (),
        "log(k_p/s_p^k_p) - log(k_q/s_q^k_q) + (k_p - k_q) (log(s_p) - EulerGamma/k_p)"
        " + (s_p/s_q)^k_q gamma(k_q/k_p + 1) - 1",
    ),
    ("gumbel", "metric", (1, 1), "((1 - EulerGamma)^2 + pi^2/6)/s^2"),
    ("student", "metric", (0, 1), "-2/(s (n + 1) (n + 3))"),
    ("student", "metric", (1, 1), "(trigamma(n/2) - trigamma((n+1)/2))/4 - (n + 5)/(2 n (n + 1) (n + 3))"),
    ("student", "entropy", (), "((n+1)/2) (digamma((n+1)/2) - digamma(n/2)) + log(s sqrt(n) beta(n/2, 1/2))"),
    ("cauchy", "entropy", (), "log(4 pi s)"),
    ("cauchy", "kl", (), "log(((s_p + s_q)^2 + (m_p - m_q)^2)/(4 s_p s_q))"),
    ("laplace", "kl", (), "(b_p exp(-abs(m_p - m_q)/b_p) + abs(m_p - m_q))/b_q + log(b_q/b_p) - 1"),
    ("logistic", "metric", (1, 1), "(3 + pi^2)/(9 s^2)"),
    ("von Mises", "entropy", (), "log(2 pi besseli(0, k)) - k besseli(1, k)/besseli(0, k)"),
    ("von Mises", "metric", (1, 1), "1 - (besseli(1, k)/besseli(0, k))^2 - besseli(1, k)/(k besseli(0, k))"),
    (
        "von Mises",
        "kl",
        (),
        "log(besseli(0, k_q)/besseli(0, k_p)) + (k_p - k_q cos(m_p - m_q)) besseli(1, k_p)/besseli(0, k_p)",
    ),
    ("Kumaraswamy", "metric", (0, 0), "(1 + b ((digamma(b) - digamma(2))^2 - trigamma(b) + trigamma(2))/(b - 2))/a^2"),
    ("Kumaraswamy", "metric", (0, 1), "-(digamma(b + 1) - digamma(2))/(a (b - 1))"),
    ("Kumaraswamy", "entropy", (), "1 - 1/b + (1 - 1/a) (digamma(b + 1) + EulerGamma) - log(a b)"),
    ("Dagum", "metric", (0, 0), "(1 + p ((digamma(p+1) - digamma(2))^2 + trigamma(p+1) + trigamma(2))/(p + 2))/a^2"),
    ("generalised gamma", "entropy", (), "log(a gamma(d/p)/p) + d/p + (1/p - d/p) digamma(d/p)"),
    ("generalised normal", "metric", (0, 0), "b^2 gamma(2 - 1/b)/(s^2 gamma(1/b))"),
    ("generalised normal", "entropy", (), "1/b - log(b/(2 s gamma(1/b)))"),
    ("inverse Gaussian", "kl", (), "(log(l_p/l_q) + l_q/l_p - 1 + l_q (m_p - m_q)^2/(m_p m_q^2))/2"),
    ("truncated normal", "metric", (0, 0), f"1 - m {HAZARD} - {HAZARD}^2"),
    ("truncated normal", "entropy", (), f"log(sqrt(pi exp(1)/2) erfc(-m/sqrt(2))) - m {HAZARD}/2"),
    ("Langevin", "metric", (0, 0), "1/k^2 - 1/sinh(k)^2"),
    ("Langevin", "entropy", (), "1 - k coth(k) + log(2 sinh(k)/k)"),
    ("Poisson", "kl", (), "t_p log(t_p/t_q) + t_q - t_p"),
    ("geometric", "entropy", (), "-((1 - t) log(1 - t) + t log(t))/t"),
    ("bivariate normal", "metric", (2, 2), "(1 + r^2)/(1 - r^2)^2"),
    ("bivariate normal", "entropy", (), "1 + log(2 pi s t sqrt(1 - r^2))"),
    ("extreme value", "metric", (0, 0), "(1 - 2 gamma(2 + c) + (1 + c)^2 gamma(1 + 2 c))/(s^2 c^2)"),
    (
        "extreme value",
        "metric",
        (1, 1),
        "(pi^2/6 + (1 - EulerGamma + 1/c)^2 - 2 gamma(2 + c) (digamma(1 + c) + (1 + c)/c)/c"
        " + (1 + c)^2 gamma(1 + 2 c)/c^2)/c^2",
    ),
]


@cache
def model(name):
    density, *groups = MODELS[name][:3]
    variables, parameters = ({entry[0]: DOMAINS[entry[2]] for entry in group.split()} for group in groups)
    return Model(density, variables, parameters, where=MODELS[name][3:])


def derived_and_published(name, quantity, index, text):
    formula = getattr(model(name), quantity)()
    region = formula.quantity.region.extended(where=[formula.conditions])
    return formula[index] if index else formula.expr, Scope.of(region).expression(text), region


@pytest.mark.parametrize("row", PUBLISHED, ids=lambda row: f"{row[0]} {row[1]} {row[2] or ''}".strip())
def test_a_result_is_equal_to_its_published_form_and_about_as_short(row):
    derived, published, region = derived_and_published(*row)
    points = list(sample(region, 3))
    assert len(points) == 3
    for point in points:
        value = evaluator(point, 30)
        assert value(derived) == pytest.approx(value(published), rel=1e-13)
    assert sympy.count_ops(derived) <= 1.25 * sympy.count_ops(published), derived


@pytest.mark.parametrize("key", [("weibull", "metric", (0, 0)), ("student", "metric", (0, 1)), ("normal", "kl", ())])
def test_the_best_known_results_read_exactly_as_published(key):
    derived, published, _ = derived_and_published(*next(row for row in PUBLISHED if row[:3] == key))
    assert derived == published

import math
import random

import mpmath
import pytest
import sympy
from sympy import Abs, And, Eq, Ne, Or, Piecewise, Rational, Symbol, exp, factorial, gamma, log, pi, sqrt

from symgeom import InputError
from symgeom.algebra.scope import Scope
from symgeom.algebra.text.functions import FUNCTIONS

x, y, a, b, k, s, n, mu, sigma, sigma1, lam = sympy.symbols("x y a b k s n mu σ sigma_1 lambda")
SCOPE = Scope({"variables": [x, y], "parameters": [a, b, k, s, n, mu, sigma, sigma1, lam]})
NORMAL = exp(-((x - mu) ** 2) / (2 * sigma**2)) / (sigma * sqrt(2 * pi))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("exp(-(x - mu)**2/(2*sigma**2))/(sigma*sqrt(2*pi))", NORMAL),
        ("1/(σ√(2π)) e^(−(x–µ)²/(2σ²))", NORMAL),
        ("exp{-[x - \\mu]^2 / (2\u00a0𝜎^2)}\r\n  ÷ (σ · sqrt(2 pi))", NORMAL),
        ("(k/s) (x/s)^(k-1) exp(-(x/s)^k)", (k / s) * (x / s) ** (k - 1) * exp(-((x / s) ** k))),
        ("b^a/Γ(a) x^(a-1) e^(-b x)", b**a / gamma(a) * x ** (a - 1) * exp(-b * x)),
        ("λ^x e^-λ / x!", lam**x * exp(-lam) / factorial(x)),
        ("λe^(-λx)", lam * exp(-lam * x)),
        ("a^x(1-a)^(n-x)", a**x * (1 - a) ** (n - x)),
        ("2x + 2 pi + a(b+k)^2", 2 * x + 2 * pi + a * (b + k) ** 2),
        ("x^2^3", x**8),
        ("-x^2", -(x**2)),
        ("2^-x", 2**-x),
        ("a - -b × +k", a + b * k),
        ("a/b/k*s", a * s / (b * k)),
        ("2x!", 2 * factorial(x)),
        ("(x!)!", factorial(factorial(x))),
        ("ln(x) + log(x, 2)", log(x) + log(x) / log(2)),
        ("|x||y|", Abs(x) * Abs(y)),
        ("|x| a |y|", a * Abs(x) * Abs(y)),
        ("||x| - |y||", Abs(Abs(x) - Abs(y))),
        ("|x - 2 |y||", Abs(x - 2 * Abs(y))),
        ("|x|^a + 2|y|", Abs(x) ** a + 2 * Abs(y)),
        ("|y exp(1/x) 2^a|", Abs(y) * exp(1 / x) * 2**a),
        ("σ₁ + sigma1 + \\sigma_{1} + σ_1", 4 * sigma1),
        ("xⁿ⁻¹ y⁻²", x ** (n - 1) / y**2),
        ("sech²(x) + sin^2(x)", sympy.sech(x) ** 2 + sympy.sin(x) ** 2),
        ("0.1 + 1e-3 + .5 + 2. + 1.5E2 + ½", Rational(153101, 1000)),
        ("2e^x + 2e", 2 * exp(x) + 2 * sympy.E),
        ("（x＋1）／2", (x + 1) / 2),
        ("-∞", -sympy.oo),
        ("inf", sympy.oo),
        (
            "Piecewise((a, Eq(x,0)), (b, 0 < x <= 1), (0, True))",
            Piecewise((a, Eq(x, 0)), (b, (x > 0) & (x <= 1)), (0, True)),
        ),
    ],
)
def test_formula(text, expected):
    assert SCOPE.expression(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0 < x ≤ 1", And(x > 0, x <= 1)),
        ("x = 0 or x == 1", Or(Eq(x, 0), Eq(x, 1))),
        ("x != 0, y ≠ 1", And(Ne(x, 0), Ne(y, 1))),
        ("x > 0 & y ≥ 0 or not a < b", Or(And(x > 0, y >= 0), a >= b)),
        ("(x < 0)|(x > 1)", Or(x < 0, x > 1)),
        ("x < 0 | |y| > 1", Or(x < 0, Abs(y) > 1)),
        ("a < 2|y|", a < 2 * Abs(y)),
        ("a < 2 |y|", a < 2 * Abs(y)),
        ("And(Lt(x, 1), ~Eq(y, 0))", And(x < 1, Ne(y, 0))),
    ],
)
def test_condition(text, expected):
    assert SCOPE.condition(text) == expected


@pytest.mark.parametrize(
    "name",
    ["lambda", "beta", "gamma", "E", "I", "S", "N", "np", "e", "pi", "μ", "\\alpha",
     "\\hat{\\theta}", "σ²", "x'", "or", "my rate", "a%b"],
)  # fmt: skip
def test_any_name_is_a_symbol_beside_the_gamma_function(name):
    symbol = Symbol(name)
    assert Scope({"parameters": [name]}).expression(f"2*{name}^2 + gamma({name})") == 2 * symbol**2 + gamma(symbol)


def test_a_declared_name_before_a_bracket():
    scope = Scope({"parameters": "x beta gamma phi"})
    beta_, gamma_, phi_ = scope.symbols["parameters"][1:]
    assert scope.expression("gamma gamma(x)") == gamma_ * gamma(x)
    assert scope.expression("γ(1 - x)") == gamma_ * (1 - x)
    assert scope.expression("beta(1 - x) beta(x, 2)") == beta_ * (1 - x) * sympy.beta(x, 2)
    assert scope.expression("phi(1 - x)") == phi_ * (1 - x)
    with pytest.raises(InputError, match="ambiguous"):
        scope.expression("gamma (x)")


@pytest.mark.parametrize(("names", "text"), [("e", "2e-3"), ("e1", "2e1")])
def test_a_number_that_runs_into_a_symbol_is_ambiguous(names, text):
    with pytest.raises(InputError, match="ambiguous"):
        Scope({"parameters": names}).expression(text)


@pytest.mark.parametrize(
    "text",
    ["1/2x", "1/2 x", "a/b k", "a/-b k", "1/a(b+k)", "1/(1+x)(1+y)", "1/Γ(a) Γ(b)", "1/x! y", "e^2x",
     "e^-a x", "e^a(b+k)", "x^2y",
     "x^1/2", "x!!", "2 3", "1.2.3", "√2π", "√x²", "|a|b|k|", "|a-2|b|-k|", "sin⁻¹(x)"],
)  # fmt: skip
def test_ambiguous(text):
    with pytest.raises(InputError, match=r"^column \d+ .*ambiguous"):
        SCOPE.expression(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 + 1/2x", "column 8 of '1 + 1/2x': this is ambiguous; write a/(b c) or (a/b) c"),
        ("x +\n  z", "line 2, column 3 of 'x + z': undeclared symbol 'z'"),
        ("lamda", "did you mean 'lambda'?"),
        ("xy", "for a product write 'x y'"),
        ("xexp(-x)", "for a product write 'x exp'"),
        ("gama(x)", "did you mean 'gamma'?"),
        ("sin x", "needs its argument in brackets"),
        ("besseli(x)", "takes 2 arguments, not 1"),
        ("Piecewise(1, x)", "pair (value, condition)"),
        ("E[x]", "not an expectation"),
        ("(x", "never closed"),
        ("(x]", "not closed"),
        ("x)", "closes nothing"),
        ("x +", "something must follow '+'"),
        ("x * / y", "column 5 of 'x * / y': unexpected '/'"),
        ("1,5", "decimals take a point"),
        (" ", "is empty"),
        ("x > 0", "not a condition"),
        ("x \x1b", "unexpected character '\\x1b'"),
        ("__import__('os')", "unexpected character"),
        ("1/(1/(x - x))", "division by zero"),
        ("gamma(0)", "pole"),
        ("oo - oo", "undefined"),
        ("x + oo", "infinity"),
        ("sqrt(-1)^2", "not a real number"),
        ("(-8)^(1/3)", "not a real number"),
        ("acos(2)", "not a real number"),
    ],
)
def test_message(text, message):
    with pytest.raises(InputError) as caught:
        SCOPE.expression(text)
    assert message in str(caught.value)
    assert str(caught.value).isprintable()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *(
            (text, "digits")
            for text in ["9^9^9^9", "1e999999999", "1e-999999999", "9" * 5000, "(2x)^(10^9)", "2^(x + 10^9)"]
        ),
        *(
            (text, "digits")
            for text in ["exp(exp(exp(exp(9))))", "exp(10^9 log(2))", "(2^(10^9 x))^(1/x)", "exp(1e3000)"]
        ),
        *((text, "digits") for text in ["12^0.123456789", "sqrt(10^3000 + 1)", "1e3000*" * 2000 + "1", "9999!"]),
        *((text, "at most") for text in ["(10^9)!", "gamma(10^9)", "gamma(x + 10^9)", "x^(10^9)", "(1+x+y)^100000"]),
        *(
            (text, "at most")
            for text in ["((1+x)^1000+1)^1000", "polygamma(10^5, x)", "rf(x, 10^4)", "binomial(e, 9999)"]
        ),
        *(
            (text, "nested")
            for text in ["(" * 5000 + "x" + ")" * 5000, "-" * 5000 + "x", "x^" * 5000 + "x", "x" + "²!" * 5000]
        ),
        *(
            (text, "nested")
            for text in ["|1+x*" * 40 + "y" + "|" * 40, "gamma(1-" * 8 + "pi" + ")" * 8, "(1/2)^" * 45 + "pi"]
        ),
        ("(1+x+y)^5000", "terms"),
        ("log(1 + cosh(x^9999))", "degree"),
        ("I1(x^9999)", "degree"),
        ("Piecewise((1, x^9999 = oo), (0, True))", "degree"),
        ("(" * 10_000 + "x" + ")" * 10_000, "longer than"),
    ],
    ids=lambda value: value[:20],
)
def test_past_a_limit(text, message):
    with pytest.raises(InputError, match=message):
        SCOPE.expression(text)


def test_large_but_real_input_is_within_the_limits():
    assert SCOPE.expression("(1+x*" * 45 + "x" + ")" * 45).subs(x, 1) == 46
    assert SCOPE.expression("+".join(f"x^{i}" for i in range(300))).subs(x, 1) == 300
    assert SCOPE.expression("1000!") == math.factorial(1000)
    assert SCOPE.expression("binomial(5000, x) (1-a)^(5000-x)") == sympy.binomial(5000, x) * (1 - a) ** (5000 - x)
    assert SCOPE.expression("(x/2.5)^1.2345").subs(x, 5).evalf() == pytest.approx(2**1.2345)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Phi(x)", mpmath.ncdf(0.3)),
        ("φ(x)", mpmath.npdf(0.3)),
        ("lgamma(x) + psi(x) + ψ(2, x)", math.lgamma(0.3) + mpmath.psi(0, 0.3) + mpmath.psi(2, 0.3)),
        ("B(x, 2) + betaln(x, 3)", mpmath.beta(0.3, 2) + mpmath.log(mpmath.beta(0.3, 3))),
        ("Γ(x, 2) + 2γ(x, 2)", mpmath.gammainc(0.3, 2) + 2 * mpmath.gammainc(0.3, 0, 2)),
        ("arctanh(x) + arsinh(x) + arccos(x)", math.atanh(0.3) + math.asinh(0.3) + math.acos(0.3)),
        ("log2(x) + 2 log10(x)", math.log2(0.3) + 2 * math.log10(0.3)),
        ("log1p(x) + 2 expm1(x)", math.log1p(0.3) + 2 * math.expm1(0.3)),
        ("logit(x) + sigmoid(x) + softplus(x)", math.log(3 / 7) + 1 / (1 + math.exp(-0.3)) + math.log1p(math.exp(0.3))),
        ("I0(x) + 2 I_1(x)", mpmath.besseli(0, 0.3) + 2 * mpmath.besseli(1, 0.3)),
        ("K₀(x) + 2 K1(x)", mpmath.besselk(0, 0.3) + 2 * mpmath.besselk(1, 0.3)),
        ("hyp0f1(2, x) + hyp1f1(1, 3, x)", mpmath.hyp0f1(2, 0.3) + mpmath.hyp1f1(1, 3, 0.3)),
        ("hyp2f1(1, 2, 4, x)", mpmath.hyp2f1(1, 2, 4, 0.3)),
        ("cbrt(x) + root(x, 5) + pow(x, 2) + Rational(1, 4)", 0.3 ** (1 / 3) + 0.3**0.2 + 0.09 + 0.25),
        ("erfc(erfcinv(x)) + W(x) + E1(x)", 0.3 + mpmath.lambertw(0.3) + mpmath.e1(0.3)),
    ],
)  # fmt: skip
def test_function_values(text, value):
    assert float(SCOPE.expression(text).subs(x, Rational(3, 10))) == pytest.approx(float(value), rel=1e-12)


def test_every_function_takes_its_arguments():
    for name, function in FUNCTIONS.items():
        if name not in ("And", "Or", "Not", "Piecewise", "piecewise"):
            read = SCOPE.condition if name in ("Eq", "Ne", "Lt", "Le", "Gt", "Ge") else SCOPE.expression
            arguments = [a, b, k, s][: function.counts[0]]
            assert read(f"{name}({', '.join(map(str, arguments))})").free_symbols == set(arguments)


def _typed(generator, depth):
    """A formula in random styles, and its value at x = 0.7 and mu = 1.3 by plain floats."""
    pick = generator.choice
    if depth == 0:
        return pick([("x", 0.7), (pick(["mu", "μ", "\\mu"]), 1.3), (pick(["pi", "π"]), math.pi), ("2.5", 2.5)])
    (left, u), (right, v) = _typed(generator, depth - 1), _typed(generator, generator.randrange(depth))
    left, right = (pick(["(%s)", "[%s]", "{ %s }"]) % part for part in (left, right))
    return pick(
        [
            (f"{left} + {right}{pick(['^2', '**2', '²'])}", u + v**2),
            (f"{left}{pick(['', ' ', '*', '·'])}{right}", u * v),
            (f"{left}{pick('/÷')}{right}*3", u / v * 3),
            (f"1 + |{left} {pick('-−–')} 2{right}|", 1 + abs(u - 2 * v)),
            (pick(["e^-%s", "exp(-%s)"]) % left + f" + {pick(['√', 'sqrt'])}{right}", math.exp(-u) + math.sqrt(v)),
        ]
    )


def test_random_formulas_have_their_values():
    generator = random.Random(0)
    for _ in range(100):
        text, value = _typed(generator, 3)
        assert float(SCOPE.expression(text).xreplace({x: 0.7, mu: 1.3})) == pytest.approx(value, rel=1e-9), text


def test_random_text_is_a_formula_or_an_input_error():
    generator = random.Random(0)
    pieces = [*"xy012()()[]{}||+-*/^!,.<=&√²⁻₁_\\ \n∞πe", "..", "exp", "beta", "or", "Piecewise"]
    for _ in range(2000):
        text = "".join(generator.choices(pieces, k=generator.randint(1, 7)))
        try:
            assert isinstance(SCOPE.expression(text), sympy.Expr)
        except InputError as error:
            assert str(error).isprintable()


def test_a_comparison_that_trips_sympy_is_a_condition_or_an_input_error():
    scope = Scope({"constants": [Symbol("n", integer=True, negative=True)]})
    try:
        assert scope.condition("(1/2)^n <= 101").is_Relational
    except InputError as error:
        assert "cannot be evaluated" in str(error)

import pytest
import sympy

from symgeom import InputError, Model, StatisticalManifold, families
from symgeom.verification import verify

POSITIVE, REAL = "(0, oo)", "(-oo, oo)"
WEIBULL = Model("(k/s) (x/s)^(k-1) exp(-(x/s)^k)", {"x": POSITIVE}, {"k": POSITIVE, "s": POSITIVE})
NORMAL = families.Normal()


def line(entry, domain=POSITIVE):
    return StatisticalManifold([[entry]], {"t": domain}).metric()


def test_text_sympy_and_dicts_are_proved():
    sigma = sympy.Symbol("sigma", positive=True)
    claims = [
        [["1/sigma^2", 0], [0, "2 sigma^(-2)"]],
        sympy.diag(1, 2) / sigma**2,
        {(1, 1): "2/sigma^2", ("mu", sigma): 0},
        NORMAL.metric(),
    ]
    for claim in claims:
        answer = verify(NORMAL.metric(), claim)
        assert answer and answer.status == "proved" and str(answer) == "proved equal"


def test_relations_between_functions_enter_the_proof():
    assert verify(WEIBULL.metric(), {("k", "k"): "(trigamma(1) + digamma(2)^2)/k^2"}).status == "proved"
    assert verify(NORMAL.entropy(), "log(sigma sqrt(2 pi) exp(1/2))").status == "proved"
    assert verify(NORMAL.scalar_curvature(sympy.Symbol("alpha")), "alpha^2 - 1").status == "proved"
    kl = "(log(sigma_q^2/sigma_p^2) + (sigma_p/sigma_q)^2 + ((mu_p - mu_q)/sigma_q)^2 - 1)/2"
    assert verify(NORMAL.kl(), kl).status == "proved"


def test_the_conditions_are_assumed():
    mean = Model("a/x^(a+1)", {"x": "(1, oo)"}, {"a": POSITIVE}).expect("x")
    assert verify(mean, "a/abs(a - 1)")


def test_an_identity_that_the_normal_form_lacks_is_equal_at_many_points():
    answer = verify(line("trigamma(t)"), "(trigamma(t/2) + trigamma((t + 1)/2))/4")  # the duplication formula
    assert answer and answer.status == "equal" and answer.points >= 25 and answer.digits == 30
    assert str(answer) == f"equal to 30 digits at {answer.points} points; not proved"


def test_a_zero_that_does_not_look_it():
    assert verify(NORMAL.metric(), {(0, 1): "atan(sigma) + atan(1/sigma) - pi/2"}).status == "equal"
    assert verify(NORMAL.metric(), {(0, 1): "exp(-100 - sigma)"}).status == "different"


def test_a_misprint_is_shown_with_its_component_and_values():
    answer = verify(WEIBULL.metric(), {(1, 1): "k^2/s^2", (1, 0): "(1 - EulerGamma)/s"})
    (s,) = answer.point.values()
    assert not answer and answer.status == "different" and list(map(str, answer.component)) == ["s", "k"]
    assert float(answer.claimed) == pytest.approx(0.42278433509 / s, rel=1e-7) == -float(answer.derived)
    assert str(answer).startswith(f"different in component (s, k) at s = {float(s):.6g}: derived -0.")


@pytest.mark.parametrize(
    ("entry", "domain", "claim"),
    [
        ("1 + abs(t)", REAL, "1 + t"),
        ("1 + t^2", REAL, "1 + sqrt(t)^2 abs(t)"),
        ("t", POSITIVE, "min(t, 20)"),
        ("t", POSITIVE, "max(t, 1/10)"),
        ("t", POSITIVE, "t (1 + 10^(-40))"),
        ("pi t", POSITIVE, "3.14159265358979 t"),
        ("log(1 + t^2)", REAL, "log(t) + log(t + 1/t)"),
        ("t", POSITIVE, sympy.oo),
    ],
)
def test_a_claim_that_is_nearly_or_partly_right_is_different(entry, domain, claim):
    answer = verify(line(entry, domain), claim)
    assert answer.status == "different" and answer.derived != answer.claimed


def test_an_unevaluated_sum_is_compared_at_a_lower_precision():
    entropy = Model("t^x exp(-t)/x!", {"x": "{0..oo}"}, {"t": POSITIVE}).entropy()
    t, j = sympy.symbols("t j")
    tail = sympy.Sum(t**j * sympy.loggamma(j + 1) / sympy.factorial(j), (j, 2, sympy.oo))
    answer = verify(entropy, t * (1 - sympy.log(t)) + sympy.exp(-t) * tail)
    assert answer.status == "equal" and answer.digits == 8 and "quadrature" in str(answer)
    assert verify(entropy, "log(2 pi t exp(1))/2").status == "different"


def test_a_claim_with_no_values_is_undecided():
    answer = verify(line("t"), sympy.Function("f")(sympy.Symbol("t")))
    assert not answer and answer.status == "undecided"


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ("1/sigma^2", r"claim must have shape \(2, 2\), not \(\)"),
        ([[1, 0], [0]], "shape"),
        ({(0, 2): 0}, "not an index"),
        ({("mu", "tau"): 0}, "or the names mu, sigma"),
        ({0: 0}, "not an index"),
        ({}, "no component"),
        ({(0, 0): "1/tau^2"}, "tau"),
    ],
)
def test_bad_claims_are_refused(claim, message):
    with pytest.raises(InputError, match=message):
        verify(NORMAL.metric(), claim)


def test_the_first_argument_must_be_a_formula():
    with pytest.raises(InputError, match="expected a derived formula"):
        verify(NORMAL.metric().expr, 0)


@pytest.mark.parametrize(
    "claim",
    [
        "1/min(t, 1000)^2",
        "(t - 1e-3)/abs(t - 1e-3)/t^2",
        "sqrt((t - 500)^2)/(500 - t)/t^2",
        "Piecewise((0, (t > 2) & (t < 2.01)), (1/t^2, True))",
        "sign(t - 3)^2/t^2",
        "1/t^2 + 10^(-200)",
    ],
)
def test_a_claim_that_fails_where_no_sample_falls(claim):
    assert verify(line("1/t^2"), [[claim]]).status == "different"


@pytest.mark.parametrize(
    ("domain", "claim"), [("[0, 1]", "sign(c) + c"), ("{0..5}", "sign(c) + c"), ("{1..100}", "1 + min(c, 99)")]
)
def test_a_claim_that_fails_at_an_end_of_the_domain(domain, claim):
    metric = StatisticalManifold([["1 + c"]], {"t": REAL}, constants={"c": domain}).metric()
    assert repr(verify(metric, [[claim]])).startswith("different")


def test_terms_that_cancel_make_no_true_claim_false():
    assert verify(line("1/t^2"), [["1/t^2 + gamma(2 t) - 2^(2 t - 1) gamma(t) gamma(t + 1/2)/sqrt(pi)"]])


def test_a_component_is_claimed_once():
    with pytest.raises(InputError, match="twice"):
        verify(NORMAL.metric(), {(1, 1): "3", ("sigma", "sigma"): "2/sigma^2"})


def test_an_angle_that_turns_far_away():
    slope = StatisticalManifold([[1]], {"t": "(-oo, 1000)"}).gradient("t^2")
    assert verify(slope, ["2 t + atan2(0, t + 1000)"]).status == "different"

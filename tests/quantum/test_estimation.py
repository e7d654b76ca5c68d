import runpy
from pathlib import Path

import numpy as np
import pytest
import scipy.linalg
import sympy

from symgeom import DivergenceError, InputError, inference
from symgeom.quantum import ExponentialFamily, QuantumModel, QuasiClassicalFamily, Qubit
from tests.quantum import numeric
from tests.quantum.numeric import SX, SZ
from tests.quantum.states import CUBIC, SMALL, X, Z, a, b, bloch, t
from tests.quantum.test_model import at, case, close

WEIGHT = np.array([[3, 1, 0], [1, 2, -1], [0, -1, 2]])


def classical_information(rho, effects, point):
    def chances(*x):
        return np.einsum("ab,kba->k", rho(*x), effects).real

    rates = numeric.gradient(chances, point)
    return rates / chances(*point) @ rates.T


def test_a_measurement_gives_a_classical_model():
    model, rho, point = case("hidden square")
    trine = [
        sympy.sqrt(sympy.Rational(2, 3)) * sympy.Matrix([sympy.cos(k * sympy.pi / 3), sympy.sin(k * sympy.pi / 3)])
        for k in range(3)
    ]
    found = model.measured(trine).metric().compile()(*point)
    close(found, classical_information(rho, [numeric.numbers(v * v.T) for v in trine], point))
    assert np.linalg.eigvalsh(model.metric().compile()(*point) - found).min() > 0  # (7.102)
    close(at(model.observed(X).expect("x"), point), np.trace(rho(*point) @ SX))
    for effects, message in (([[1, 0]], "add up"), ([2 * SZ, np.eye(2) - 2 * SZ], "negative"), (X, "list of matrices")):
        with pytest.raises(InputError, match=message):
            model.measured(effects)
    with pytest.raises(InputError, match="may not depend on the parameter t"):
        model.measured([["cos(t)", "sin(t)"], ["-sin(t)", "cos(t)"]])


@pytest.mark.parametrize(
    "state",
    [bloch(t, t**2, 1 - 9 * t), sympy.Matrix([[2, t, t], [t, 3, t], [t, t, 1]]) / 6, [sympy.cos(t), sympy.sin(t)]],
    ids=["qubit", "implicit", "pure"],
)
def test_the_optimal_measurement_attains_the_information(state):
    model, rho = QuantumModel(state, {t: "(0, 1/5)"}), numeric.as_function(state, [t])
    effects = model.optimal_measurement().compile()(0.1)
    close(effects.sum(axis=0), np.eye(model.size))
    close(classical_information(rho, effects, [0.1]), numeric.metric(numeric.bures, rho, [0.1]), 1e-5)


def test_the_optimal_measurement_can_be_measured():
    model = QuantumModel(bloch(t, t**2, 0), {t: "(0, 1/2)"})
    measured = model.measured(model.optimal_measurement().at(t="1/4"))
    close(at(measured.metric(), [0.25]), at(model.metric(), [0.25]), 1e-12)


def test_the_qubit_bound_is_equation_7_108():
    model, rho, point = case("damped")
    q, g, (first, second) = WEIGHT[:2, :2], at(model.metric(), point), numeric.slds(rho, point)
    twist = abs(np.linalg.eigvals(rho(*point) @ (first @ second - second @ first))).sum()
    expected = np.trace(q @ np.linalg.inv(g)) + np.linalg.det(q) ** 0.5 / np.linalg.det(g) * twist
    close(at(model.attainable_bound(q), point), expected)


@pytest.mark.parametrize("name", ["spherical", "qutrit"])
def test_bounds_with_a_weight(name):
    model, rho, point = case(name)
    rates = numeric.gradient(rho, point)
    inverse = np.linalg.inv(np.einsum("iab,bc,jca->ij", rates, np.linalg.inv(rho(*point)), rates))
    expected = np.trace(WEIGHT @ inverse.real) + abs(np.linalg.eigvals(WEIGHT @ inverse.imag)).sum()
    close(model.rld_bound(WEIGHT).compile()(*point), expected)
    ratio = WEIGHT @ np.linalg.inv(numeric.metric(numeric.bures, rho, point))
    close(at(model.with_kind("bkm").sld_bound(WEIGHT), point), np.trace(ratio))
    if model.size == 2:
        close(model.attainable_bound(WEIGHT).compile()(*point), np.trace(scipy.linalg.sqrtm(ratio)) ** 2)
    with pytest.raises(InputError, match="negative eigenvalue"):
        model.sld_bound(-WEIGHT)


@pytest.mark.parametrize("kind", ["sld", "bkm"])
def test_theorem_7_2_is_an_equality_for_all_states(kind):
    qubit, point, observable = Qubit(kind), (0.2, 0.5, -0.3), SX + 2 * SZ
    rho = qubit.state().compile()(*point)
    centred = observable - np.trace(rho @ observable) * np.eye(2)
    nodes, weights = ([-1, 1], [1, 1]) if kind == "sld" else np.polynomial.legendre.leggauss(12)
    power = scipy.linalg.fractional_matrix_power
    terms = [np.trace(power(rho, (1 + s) / 2) @ centred @ power(rho, (1 - s) / 2) @ centred) for s in nodes]
    for found in (qubit.covariance(observable), qubit.covariance_bound(observable)):
        close(at(found, point), np.dot(weights, terms) / 2)
    close(at(qubit.variance(observable), point), np.trace(rho @ centred @ centred))


def test_all_states_have_efficient_observables_but_no_efficient_estimator():
    qubit = Qubit()
    assert sympy.Matrix(qubit.has_efficient_observables().value[0]) == X
    assert qubit.is_e_autoparallel()
    assert not (qubit.has_efficient_estimator() or qubit.is_quasiclassical() or qubit.slds_commute())


def test_theorem_7_6():
    family = QuasiClassicalFamily([Z], bloch(sympy.Rational(3, 5), 0, 0))
    assert family.is_quasiclassical() and family.is_e_autoparallel()
    assert not family.has_efficient_estimator()  # θ is not m-affine
    assert sympy.Matrix(family.in_coordinates(["atanh(m)"], {"m": "(-1, 1)"}).has_efficient_estimator().value[0]) == Z
    chord = QuantumModel(bloch(sympy.Rational(3, 5), 0, t), {t: "(-4/5, 4/5)"})
    assert chord.slds_commute()
    assert not (chord.is_quasiclassical() or chord.is_e_autoparallel() or chord.has_efficient_estimator())
    assert ExponentialFamily([Z], X).is_e_autoparallel() and not ExponentialFamily([Z], X, "sld").is_e_autoparallel()
    assert not QuantumModel(CUBIC, {a: SMALL, b: SMALL}).slds_commute()


def test_decisions_where_the_support_turns():
    real = QuantumModel(["sqrt(a)", "sqrt(b)", "sqrt(1 - a - b)"], {a: "(0, 1)", b: "(0, 1 - a)"})
    assert real.has_efficient_estimator()  # count the outcomes in the basis
    assert real.is_quasiclassical().status == "undecided"
    sphere = case("pure qubit")[0]
    assert not (sphere.has_efficient_estimator() or sphere.is_quasiclassical())
    disc = QuantumModel(bloch(a, b, sympy.sqrt(1 - a**2 - b**2)), [a, b])
    assert disc.has_efficient_observables() and not disc.has_efficient_estimator()


def test_the_example(capsys):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "quantum_metrology.py"), run_name="__main__")
    assert example["information"](3, 0.2) == pytest.approx(9 * 0.6**6)  # N² (1 - 2p)^(2N), as published
    assert "ratio" in capsys.readouterr().out


def test_the_factor_between_states_of_a_quasiclassical_model():
    state = [["t", "sqrt(t (1 - t))/2"], ["sqrt(t (1 - t))/2", "1 - t"]]
    model = QuantumModel(state, {"t": "(0, 1)"})
    factor, rho = model.quasiclassical_factor().compile()(0.2, 0.7), model.state().compile()
    assert np.allclose(factor @ rho(0.2) @ factor, rho(0.7)) and (np.linalg.eigvalsh(factor) > 0).all()
    with pytest.raises(InputError, match="needs a quasi-classical"):
        QuantumModel([["t", "1/4"], ["1/4", "1 - t"]], {"t": "(1/4, 3/4)"}).quasiclassical_factor()


def test_the_bound_of_inference_is_that_of_the_sld_for_any_kind():
    line = Qubit(kind="bures").fixed("z", y=0)
    assert inference.cramer_rao_bound(line).at(x="1/2", z=0)[0, 0] == sympy.Rational(3, 4)


def test_an_observable_that_jumps_with_the_parameter_is_no_estimator():
    assert not QuantumModel([["(1 + |t|)/2", 0], [0, "(1 - |t|)/2"]], {"t": "(-1, 1)"}).has_efficient_estimator()


def test_the_parts_of_a_tangent_have_no_value_at_the_centre_of_the_ball():
    part = Qubit().unitary_part("x")
    assert part.at(x=0, y=0, z="1/2") == sympy.Matrix([[0, 1], [1, 0]]) / 2
    with pytest.raises(DivergenceError, match="needs"):
        part.at(x=0, y=0, z=0)


def test_positivity_is_tested_far_from_the_origin():
    model = QuantumModel([["1/2", "exp(-(t - 50)^2)"], ["exp(-(t - 50)^2)", "1/2"]], ["t"])
    assert float(model.metric().at(t=51)[0]) == pytest.approx(16 / (np.e**2 - 4))  # r'²/(1 - r²) for r = 2/e
    with pytest.raises(InputError, match="outside the domain"):
        model.metric().at(t=50.1)

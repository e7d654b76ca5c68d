import numpy as np
import pytest
import sympy
from sympy import Rational, S

import symgeom as sg

R, POSITIVE = "(-oo, oo)", "(0, oo)"
Manifold = sg.StatisticalManifold
ALPHA = sympy.Symbol("alpha")


def space(n, entries=None):
    return Manifold(sympy.diag(*(entries or [1] * n)), dict.fromkeys("xyzw"[:n], POSITIVE))


@pytest.mark.parametrize("family", ["Gamma", "Beta", "Normal"])
def test_an_exponential_family_is_flat_at_plus_and_minus_one_alone(family):
    model = getattr(sg.families, family)()
    assert model.flat_alphas() == sympy.FiniteSet(-1, 1)
    assert model.scalar_curvature(1).expr is S.Zero
    assert model.is_conjugate_symmetric()
    refuted = model.is_flat()
    assert not refuted
    assert model.scalar_curvature().expr.subs(refuted.point).evalf() < 0


def test_other_sets_of_flat_alphas():
    assert space(2).flat_alphas() == S.Reals
    assert sg.families.Cauchy().flat_alphas() == sg.families.Logistic().flat_alphas() == S.EmptySet
    normal = sg.families.Normal()
    doubled = Manifold(normal.metric(), normal.region.domains, 2 * normal.skewness().expr)
    assert doubled.flat_alphas() == sympy.FiniteSet(-S.Half, S.Half)
    assert Manifold.from_connection(sympy.eye(2), ["x", "y"], np.zeros((2, 2, 2), dtype=int)).flat_alphas() == S.Reals
    twisted = Manifold.from_connection([[1, 0], [0, "exp(x)"]], ["x", "y"], np.zeros((2, 2, 2), dtype=int))
    assert twisted.flat_alphas() == sympy.FiniteSet(1)
    assert "torsion" in twisted.is_flat(-1).reason


def test_constant_curvature():
    for model, c in [
        (sg.families.Normal(), -(1 - ALPHA**2) / 2),
        (sg.families.Cauchy(), -2),
        (sg.families.Categorical(3), (1 - ALPHA**2) / 4),
    ]:
        assert sympy.expand(model.has_constant_curvature(ALPHA).value.expr - c) == 0
    logistic = sg.families.Logistic()
    assert sympy.cancel(logistic.has_constant_curvature().value.expr + 9 / (sympy.pi**2 + 3)) == 0
    assert not logistic.has_constant_curvature(S.Half)
    assert not logistic.has_constant_curvature(1)
    assert not logistic.is_conjugate_symmetric()
    assert not sg.families.Gamma().has_constant_curvature()


def test_a_hidden_zero_is_undecided_and_never_refuted():
    hidden = "1 + y^2 (atan(x) + atan(1/x) - pi/2)"
    decision = Manifold([[hidden, 0], [0, 1]], {"x": POSITIVE, "y": R}).is_flat()
    assert decision.status != "refuted"
    if decision.status == "undecided":
        with pytest.raises(sg.DerivationError, match="undecided"):
            bool(decision)


@pytest.mark.parametrize("n", [2, 3])
@pytest.mark.parametrize("alpha", [1, -1])
def test_a_conformal_change_of_a_flat_space_is_conformally_flat(n, alpha):
    x, y = sympy.symbols("x y")
    flat = space(n, [1 / x, *[1] * (n - 1)])
    skewness = np.zeros((n,) * 3, dtype=object)
    skewness[0, 0, 0] = -1 / x**2
    changed = Manifold(flat.metric(), flat.region.domains, skewness).conformal(sympy.log(x + y**2), alpha)
    assert changed.is_conformally_flat(alpha)
    assert changed.conjugate().is_conformally_flat(-alpha)
    assert not changed.is_conformally_flat(-alpha)
    assert changed.is_conformally_projectively_flat()


@pytest.mark.parametrize("n", [3, 4])
def test_conformally_projectively_flat(n):
    x, y = sympy.symbols("x y")
    changed = space(n).conformal_projective("log(x + y)", "log(1 + x z)")
    assert changed.is_conformally_projectively_flat()
    assert not changed.is_conformally_flat(1)
    assert changed.is_conformally_flat(Rational(1, 3)).status == "undecided"
    assert space(n).conformal("log(x + y^2)").riemannian().is_conformally_flat()
    solvable = space(n, [1 / y**2, 1 / y**2, y**2, 1][:n])  # Sol, whose Cotton tensor is not zero
    assert not solvable.is_conformally_flat()
    assert not space(n, [1, x**2, x**4, 1][:n]).is_conformally_flat(1)


def test_constant_curvature_is_conformally_flat_both_ways():
    """Theorem 8.3."""
    simplex = sg.families.Categorical(3)
    assert all(simplex.is_conformally_flat(alpha, connection=S.Half) for alpha in (1, -1))

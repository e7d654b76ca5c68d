import mpmath
import pytest
import sympy

import symgeom as sg

GROUP = ["mu_p + sigma_p mu_q", "sigma_p sigma_q"], {"mu": "(-oo, oo)", "sigma": "(0, oo)"}


def test_the_normal_family_from_its_identity_in_other_coordinates():
    """In (mu/sigma, sigma) the term C of (8.38) is not zero."""
    domains = {"r": "(-oo, oo)", "s": "(0, oo)"}
    normal = sg.families.Normal().in_coordinates(["r s", "s"], domains)
    at_identity = (formula.at(r=0, s=1) for formula in (normal.metric(), normal.skewness()))
    group = sg.TransformationModel(["r_p/s_q + r_q", "s_p s_q"], domains, [0, 1], *at_identity)
    assert group.connection("alpha").expr == normal.connection("alpha").expr


def test_an_unspecified_shape_gives_the_geometry_of_each_shape():
    family, gumbel, x = sg.LocationScale(), sg.families.Gumbel(), sympy.Symbol("x")
    values = {}
    for symbol, integral in family.definitions.items():
        integrand = integral.function.replace(sympy.Function("f"), lambda z: sympy.exp(-z - sympy.exp(-z))).doit()
        values[symbol.name] = float(mpmath.quad(sympy.lambdify(x, integrand, "mpmath"), [-5, 0, 5, 60]))
    expected = gumbel.scalar_curvature(0.3).expr
    assert float(family.scalar_curvature(0.3).at(**values)) == pytest.approx(float(expected), rel=1e-9)
    assert family.has_constant_curvature()
    assert family.is_equiaffine().status == "refuted"
    assert sg.LocationScale(symmetric=True).is_equiaffine()


@pytest.mark.parametrize(
    ("product", "identity", "message"),
    [(GROUP[0], [1, 1], "not its identity"), (["mu_p + sigma_q mu_q", "sigma_p sigma_q"], [0, 1], "not")],
)
def test_what_is_not_a_group_is_refused(product, identity, message):
    with pytest.raises(sg.InputError, match=message):
        sg.TransformationModel(product, GROUP[1], identity, sympy.eye(2))


def test_a_product_that_is_not_associative_is_refused():
    with pytest.raises(sg.InputError, match="not associative"):
        sg.TransformationModel(["mu_p + mu_q + mu_p^2 mu_q", "sigma_p sigma_q"], GROUP[1], [0, 1], sympy.eye(2))

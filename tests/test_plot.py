import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import symgeom as sg
from symgeom import plot

Figure = pytest.importorskip("matplotlib.figure", reason="needs the plot extra").Figure
NORMAL, CATEGORICAL = sg.families.Normal(), sg.families.Categorical(2)
MU, SIGMA = np.linspace(-2, 2, 80), np.linspace(0.3, 3, 90)


@pytest.fixture
def ax():
    axes = Figure().subplots()
    yield axes
    axes.figure.draw_without_rendering()


def test_metric_ellipses(ax):
    assert plot.metric_ellipses(NORMAL, [[1, 2], [0, -1]], 0.5, ax=ax, color="red") is ax
    [(mu, sigma)] = (line.get_data() for line in ax.lines)
    assert_allclose(((mu - 1) ** 2 + 2 * (sigma - 2) ** 2) / 4, 0.25)


def test_curvature(ax):
    surface = sg.StatisticalManifold([[1, 0], [0, "x^4"]], {"x": "(0, oo)", "y": "(-oo, oo)"})
    plot.curvature(surface, SIGMA, MU, ax=ax)
    assert_allclose(ax.collections[0].get_array(), np.tile(-4 / SIGMA**2, (80, 1)), rtol=1e-6)


def test_geodesics_are_half_ellipses_and_parabolas(ax):
    plot.geodesics(NORMAL, [-1, 1], [1, 1], [0, -1], ax=ax)
    for line, weight in zip(ax.lines, (2, 1), strict=False):
        assert_allclose(line.get_xdata() ** 2 + weight * line.get_ydata() ** 2, 1 + weight, rtol=1e-7)


def test_geodesic_balls_on_the_triangle(ax):
    plot.geodesic_balls(CATEGORICAL, [0.3, 0.3], 0.5, ax=plot.simplex(ax=ax))
    x, y = ax.lines[0].get_data()
    p = np.array([x - y / 3**0.5, 2 * y / 3**0.5, 1 - x - y / 3**0.5])
    assert_allclose(2 * np.arccos(np.sqrt([0.3, 0.3, 0.4]) @ np.sqrt(p)), 0.5, rtol=1e-7)


@pytest.mark.parametrize("reverse", [False, True])
def test_divergence_balls(ax, reverse):
    plot.divergence_balls(NORMAL, NORMAL.kl(), [0, 1], MU, SIGMA, reverse=reverse, levels=[0.2], ax=ax)
    mu, sigma = ax.collections[0].get_paths()[0].vertices.T
    first, second = (sigma, 1) if reverse else (1, sigma)
    assert_allclose(np.log(second / first) + (first**2 + mu**2) / (2 * second**2) - 0.5, 0.2, atol=0.01)


def test_dual_grid(ax):
    plot.dual_grid(sg.Potential("x^2 + x y + y^2", {"x": "(-oo, oo)", "y": "(-oo, oo)"}), MU, SIGMA, ax=ax)
    for contours, normal in zip(ax.collections, ([1, 0], [0, 1], [2, 1], [1, 2]), strict=True):
        assert np.ptp(contours.get_paths()[4].vertices @ normal) < 1e-9


@pytest.mark.parametrize("dual", [False, True])
def test_pythagoras_with_a_projection_as_its_corner(ax, dual):
    psi = sg.Potential("log(1 + e^x + e^y)", "x y")
    p, q, r = [1, -1], psi.e_projection([1, -1], "eta_2 = 2 eta_1"), [-3, np.log(2) - 3]
    plot.pythagoras(psi, p, q, r, dual=dual, ax=ax)
    laws = [special.softmax([*map(float, point), 0]) for point in (p, q, r)]
    shown = [float(text.get_text().split("=")[1][:-1]) for text in ax.get_legend().get_texts()]
    assert_allclose(shown, [stats.entropy(laws[j], laws[i]) for i, j in ((0, 1), (1, 2), (0, 2))], rtol=1e-3)
    assert " = " in ax.get_title() and len(ax.lines) == 5
    x, y = ax.lines[1].get_data()
    assert_allclose(y, 2 * x if dual else x + np.log(2), atol=1e-7)
    assert ax.get_xlabel() == (r"$\eta_{1}$" if dual else "$x$")


@pytest.mark.parametrize(("r", "relation"), [([2, 2], "<"), ([0, 1], ">")])
def test_pythagoras_claims_no_right_angle_where_there_is_none(ax, r, relation):
    plot.pythagoras(sg.Potential("(x^2 + y^2)/2", "x y"), [0, 0], [1, 0], r, ax=ax)
    assert f" {relation} " in ax.get_title() and len(ax.lines) == 4


def test_names_are_typeset_where_they_can_be(ax):
    names = ["alpha", "rate_min", "k_hat", "varepsilon2", "a$b", r"\oops"]
    for name in names:
        plot.geodesics(sg.StatisticalManifold([[1, 0], [0, 1]], [name, "y"]), [0, 0], [1, 1], 0, ax=ax)
        ax.figure.draw_without_rendering()
    assert ax.get_legend().get_texts()[0].get_text() == r"$\tilde{\alpha} = 0$"


def test_densities(ax):
    plot.densities(NORMAL, [-1, 1], [1, 1], MU, count=3, ax=ax)
    assert_allclose(ax.lines[1].get_ydata(), stats.norm(0, 1.5**0.5).pdf(MU), rtol=1e-7)


def test_deficiency(ax):
    circle = sg.Model("exp(-((x - r cos(u))^2 + (y - r sin(u))^2)/2)/(2 pi)", "x y", "u", {"r": "(0, oo)"})
    plot.deficiency(circle, ["wald", 1], at={"r": 2}, ax=ax)
    assert_allclose([np.interp(2, *line.get_data()) * 4 for line in ax.lines[:2]], [0.36660, 0.39909], rtol=1e-4)
    assert ax.lines[2].get_linestyle() == "--"
    with pytest.raises(sg.InputError, match="depends on r"):
        plot.deficiency(circle)


def test_errors(monkeypatch):
    with pytest.raises(sg.InputError, match="needs 2 coordinates, not 1"):
        plot.curvature(sg.families.Poisson(), MU, SIGMA)
    with pytest.raises(sg.InputError, match="list the values"):
        plot.curvature(NORMAL, (0, 1), (1, 2))
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(sg.MissingExtraError, match=r'pip install "\.\[plot\]"'):
        plot.simplex()


def test_the_default_balls_surround_their_centre():
    weibull, grid = sg.families.Weibull(), np.linspace(0.3, 3, 40)
    ax = plot.divergence_balls(weibull, weibull.kl(), [1.5, 1], grid, grid)
    innermost = ax.collections[0].get_paths()[0].vertices
    assert len(innermost) > 5 and abs(innermost - [1.5, 1]).max() < 0.5

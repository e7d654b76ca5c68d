"""Pictures of divergences and of dual coordinates."""

from typing import TYPE_CHECKING, Any

import numpy as np
from sympy import symbols

from symgeom.errors import InputError
from symgeom.formula import Formula
from symgeom.geometry.geodesics.solver import constant_values
from symgeom.geometry.manifold import StatisticalManifold
from symgeom.numerics.double import Array
from symgeom.plot import canvas
from symgeom.plot.canvas import Constants
from symgeom.progress import tracked

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_RIGHT = 1e-6  # the largest cosine of an angle that is marked as a right one
_MARK = 0.12  # the side of that mark, over the shorter leg
_SHARES = (0.02, 0.07, 0.17, 0.33, 0.55, 0.8)


@tracked
def divergence_balls(
    manifold: StatisticalManifold,
    divergence: Formula,
    centre: Any,
    x: Any,
    y: Any,
    *,
    reverse: bool = False,
    ax: "Axes | None" = None,
    constants: Constants = None,
    **style: Any,
) -> "Axes":
    """Labelled contours of D(centre‖·), or in `reverse` of D(·‖centre). The keyword `levels` chooses them."""
    solver, grid = canvas.surface(manifold).geodesics(0, constants), canvas.grid(x, y)
    if not isinstance(divergence, Formula) or len(divergence.arguments) != 4 + len(solver.constants):
        raise InputError("the divergence must be a formula of two points and no free symbol, such as model.kl()")
    centre = canvas.centre(solver, centre)
    points = (*grid.T, *centre) if reverse else (*centre, *grid.T)
    ax = canvas.plane(manifold.coordinates, ax)
    values = divergence.compile()(*points, *solver.constants).T
    ax.clabel(ax.contour(*canvas.placed(ax, grid), values, **canvas.styled(style, colors="C0", levels=_radii(values))))
    ax.plot(*canvas.placed(ax, centre[None]), "k.")
    return ax


def _radii(values: Array) -> list[float] | None:
    """Round levels, within which lie ever larger shares of the grid. A divergence grows too fast for even steps."""
    positive = values[np.isfinite(values) & (values > 0)]
    shares = np.quantile(positive, _SHARES) if positive.size else ()
    return sorted({float(f"{level:.1g}") for level in shares}) or None


@tracked
def dual_grid(
    manifold: StatisticalManifold,
    x: Any,
    y: Any,
    lines: int = 9,
    *,
    ax: "Axes | None" = None,
    constants: Constants = None,
    **style: Any,
) -> "Axes":
    """Level curves of the affine coordinates θ and η of a dually flat manifold, spread evenly over the grid."""
    affine = canvas.surface(manifold).affine_coordinates()
    grid, values = canvas.grid(x, y), constant_values(manifold, constants)
    ax = canvas.plane(manifold.coordinates, ax)
    for name, formula, colour in (("θ", affine.theta, "C0"), ("η", affine.eta, "C1")):
        for heights, dashes in zip(formula.compile()(*grid.T, *values).T, ("solid", "dashed"), strict=True):
            levels = np.unique(np.quantile(heights[np.isfinite(heights)], (np.arange(lines) + 0.5) / lines))
            look = canvas.styled(style, levels=levels, colors=colour, linestyles=dashes, linewidths=0.8)
            ax.contour(*canvas.placed(ax, grid), heights, **look)
        ax.plot([], [], color=colour, label=name)
    ax.legend()
    return ax


@tracked
def pythagoras(
    manifold: StatisticalManifold,
    p: Any,
    q: Any,
    r: Any,
    *,
    dual: bool = False,
    ax: "Axes | None" = None,
    constants: Constants = None,
    **style: Any,
) -> "Axes":
    """The triangle of the Pythagorean theorem (3.51) on a dually flat manifold; with `dual`, in the coordinates η.

    An e-geodesic joins p to q, and an m-geodesic q to r. The legend has the canonical divergence along each side.
    Where the legs are orthogonal, the angle is marked and the title says that their divergences add up.
    """
    eta, values = canvas.surface(manifold).affine_coordinates().eta, constant_values(manifold, constants)
    p, q, r = map(canvas.point, (p, q, r))
    e, m = manifold.geodesics(1, constants), manifold.geodesics(-1, constants)
    divergence = manifold.canonical_divergence().compile()

    def placed(points: Array, ax: "Axes") -> Array:
        return canvas.placed(ax, eta.compile()(*points.T, *values) if dual else points)

    sides = [
        (e.path(p, q, canvas.TIMES), "e-geodesic: $D(p \\Vert q)", divergence(*p, *q, *values), "C0", "solid"),
        (m.path(q, r, canvas.TIMES), "m-geodesic: $D(q \\Vert r)", divergence(*q, *r, *values), "C1", "solid"),
        (e.path(p, r, canvas.TIMES), "$D(p \\Vert r)", divergence(*p, *r, *values), "grey", "dashed"),
    ]
    ax = canvas.plane(getattr(manifold, "eta", symbols("eta_1:3")) if dual else manifold.coordinates, ax)
    for path, name, value, colour, dashes in sides:
        look = canvas.styled(style, label=f"{name} = {value:.4g}$", color=colour, linestyle=dashes)
        ax.plot(*placed(path, ax), **look)

    legs = np.array([e.log(q, p), m.log(q, r)])
    gram = legs @ e.metric(q) @ legs.T
    lengths = np.sqrt(gram.diagonal())
    is_right = abs(gram[0, 1]) <= _RIGHT * lengths.prod()
    if is_right and lengths.all():
        u, v = _MARK * lengths.min() * legs / lengths[:, None]
        first, corner, second = placed(np.array([e.exp(q, u), q, m.exp(q, v)]), ax).T
        ax.plot(*np.transpose([first, first + second - corner, second]), color="black", linewidth=0.8)

    corners = placed(np.array([p, q, r]), ax)
    ax.plot(*corners, "k.")
    for name, corner in zip("pqr", corners.T, strict=True):
        outward = 7 * np.sign(corner - corners.mean(1))
        ax.annotate(f"${name}$", corner, outward, textcoords="offset points", ha="center", va="center")
    relation = "=" if is_right else "<" if gram[0, 1] < 0 else ">"
    ax.set_title(rf"$D(p \Vert q) + D(q \Vert r) {relation} D(p \Vert r)$")
    ax.margins(0.1)
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.15 * ax.axison), frameon=False)  # clear of the sides
    return ax

"""The names, symbols and index layouts of the geometric quantities."""

from dataclasses import replace

from symgeom.algebra.quantity import Notation, Symmetry
from symgeom.algebra.tensors import symmetric

METRIC = Notation("metric", "Metric", "g", "__", symmetric(0, 1))
INVERSE_METRIC = Notation("inverse_metric", "Inverse metric", "g", "^^", symmetric(0, 1))
VOLUME_ELEMENT = Notation("volume_element", "Volume element", r"\sqrt{\det g}")
SKEWNESS = Notation("skewness", "Skewness tensor", "T", "___", symmetric(0, 1, 2))
CONNECTION = Notation("connection", "Connection coefficients", r"\Gamma", "__,_", symmetric(0, 1))
CHRISTOFFEL = Notation("christoffel", "Christoffel symbols", r"\Gamma", "^__", symmetric(1, 2))
TORSION = Notation("torsion", "Torsion", r"\mathrm{Tor}", "^__", (Symmetry(1, 2, -1),))
RIEMANN = Notation("riemann", "Riemann curvature", "R", "^___", (Symmetry(2, 3, -1),))
RICCI = Notation("ricci", "Ricci curvature", r"\mathrm{Ric}", "__")
SCALAR_CURVATURE = Notation("scalar_curvature", "Scalar curvature", "R")

WITH_TORSION = {
    SKEWNESS: replace(SKEWNESS, symmetries=symmetric(1, 2)),
    CONNECTION: replace(CONNECTION, symmetries=()),
    CHRISTOFFEL: replace(CHRISTOFFEL, symmetries=()),
}

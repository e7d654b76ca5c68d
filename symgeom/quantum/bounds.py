"""Lower bounds on tr(QV), for the covariance V of a locally unbiased estimator and a weight Q."""

from typing import Any

from symgeom.algebra.matrices import inverse, times
from symgeom.algebra.quantity import Notation
from symgeom.algebra.scope import Scope
from symgeom.algebra.tensors import Tensor, contract, symmetric
from symgeom.errors import SingularMetricError
from symgeom.formula import Formula
from symgeom.geometry.core import Core
from symgeom.geometry.entries import read_tensor
from symgeom.quantum.operators import Operator
from symgeom.quantum.reading import check_positive
from symgeom.quantum.results import operator_formula
from symgeom.quantum.spectrum import Spectrum

_WEIGHT = Notation("weight", "Weight", "Q", "__", symmetric(0, 1))
_RLD_MATRIX = Notation("rld_matrix", "RLD information matrix", r"\tilde{G}", "__")
_COVARIANCE_BOUND = Notation("cramer_rao_bound", "Quantum Cramér-Rao bound", "V", "^^", symmetric(0, 1))
_SLD_BOUND = Notation("sld_bound", "SLD bound", r"C_{\mathrm{S}}")
_RLD_BOUND = Notation("rld_bound", "RLD bound", r"C_{\mathrm{R}}")
ATTAINED_BOUND = Notation("attainable_bound", "Attainable bound", "C")


class Bounds(Core):
    """They do not depend on the kind of the model. A `weight` is a positive matrix, by default the identity."""

    def _rld_matrix(self) -> Operator:
        raise NotImplementedError

    def _weight(self, weight: Any) -> Tensor:
        if weight is None:
            return Tensor.identity(self._field, self.dimension)
        found = read_tensor(Scope.of(self.region), self._field, weight, _WEIGHT, self.dimension)
        check_positive(Operator.of(found), "the weight")
        return found

    def rld_matrix(self) -> Formula:
        """The Hermitian matrix tr(∂_i ρ ρ⁻¹ ∂_j ρ). Its real part is the metric of kind "rld"."""
        return operator_formula(_RLD_MATRIX, self._rld_matrix(), self._declared(), self.coordinates)

    def cramer_rao_bound(self) -> Formula:
        """The inverse of the SLD metric, which V is never below (7.92)."""
        return self._from_metric(_COVARIANCE_BOUND, self._least_covariance())

    def sld_bound(self, weight: Any = None) -> Formula:
        """tr(QG⁻¹) for the SLD metric G."""
        return self._from_metric(_SLD_BOUND, contract("ij,ji->", self._weight(weight), self._least_covariance()))

    def rld_bound(self, weight: Any = None) -> Formula:
        """tr(Q Re G⁻¹) + tr abs(Q Im G⁻¹) for the `rld_matrix` G."""
        q, (real, imaginary) = self._weight(weight), _inverted(self._rld_matrix())
        twist = Operator.of(times(q, imaginary))
        bound = contract("ij,ji->", q, real)[()] + Spectrum(twist @ twist * -1).sum_of_roots()
        return self._from_metric(_RLD_BOUND, Tensor.of(self._field, bound))


def _inverted(matrix: Operator) -> tuple[Tensor, Tensor]:
    """The real and the imaginary part of (A + iB)⁻¹ = (1 - iA⁻¹B)(A + BA⁻¹B)⁻¹."""
    singular = SingularMetricError("the RLD matrix has no inverse: the parameters are redundant")
    a = Tensor(matrix.field, (matrix.size,) * 2, lambda ij: matrix[ij].real)
    b = Tensor(matrix.field, a.shape, lambda ij: matrix[ij].imag)
    ratio = times(inverse(a, singular), b)
    real = inverse(a + times(b, ratio), singular)
    return real, times(ratio, real) * -1

"""Testing one joint law against another from the two marginal types alone (Amari and Nagaoka, section 6.2)."""

from typing import Any

import numpy as np
from sympy import S, Symbol

from symgeom.algebra.domains import Region
from symgeom.algebra.memory import Immutable, remembered
from symgeom.algebra.quantity import Notation
from symgeom.errors import InputError
from symgeom.formula import Formula
from symgeom.geometry.pairs import Pair
from symgeom.inference.multiterminal.cells import mean_log_ratio
from symgeom.inference.multiterminal.coupling import coupling
from symgeom.inference.multiterminal.tables import JointTable, require_two_variables
from symgeom.models.model import Model

_EXPONENT = Notation("zero_rate_exponent", "Zero-rate error exponent", r"\beta(0, 0)")
_FULL = Notation("full_exponent", "Error exponent with all the data", r"\beta")
_LOST = Notation("lost_exponent", "Error exponent lost at zero rate", r"\Delta \beta")


class ZeroRateTest(Immutable):
    """Of the null hypothesis P0 against the alternative P1, each a table or a model of two finite variables.

    The chance of keeping P0 wrongly falls as exp(-N exponent). A model's parameters take `_p` in P0 and `_q` in P1, as
    in `kl`; without an alternative, both are points of the one model. Other symbols of one name are shared.

    >>> ZeroRateTest([["1/4", "1/4"], ["1/4", "1/4"]], [["1/2", "1/4"], ["1/12", "1/6"]]).nearest()
    JointTable([[1/3, 1/6], [1/6, 1/3]])
    """

    def __init__(self, null: Any, alternative: Any = None) -> None:
        if alternative is None and not isinstance(null, Model):
            raise InputError("give the alternative hypothesis, or a model that holds both")
        first = _hypothesis(null, "p", {})
        shared = {symbol.name: symbol for symbol in first.region.domains}
        second = _hypothesis(null if alternative is None else alternative, "q", shared)
        if first.shape != second.shape:
            raise InputError(f"the hypotheses have the shapes {first.shape} and {second.shape}")
        region = first.region.intersected(second.region)
        constants = {s.name for m in (null, alternative) if isinstance(m, Model) for s in m.constants}
        region = Region(dict(sorted(region.domains.items(), key=lambda d: d[0].name in constants)), region.where)
        self.null, self.alternative = (JointTable._of(t.cells, region, t._derivation) for t in (first, second))

    @remembered
    def _nearest(self) -> JointTable | None:
        p, region = self.null.cells, self.null.region
        cells, derivation = coupling(p.sum(axis=1), p.sum(axis=0), self.alternative.cells, region)
        return None if cells is None else JointTable._of(cells, region, derivation)

    @remembered
    def nearest(self) -> JointTable:
        """P̄ of (6.14), with the marginal laws of P0 and the interaction of P1."""
        if (table := self._nearest()) is None:
            raise InputError("no law within the support of the alternative has the marginal laws of the null")
        shown = np.array(table.probabilities().expr.tolist(), object)
        return JointTable._of(shown, table.region, table._derivation)

    def exponent(self) -> Formula:
        """D(P̄‖P1), the best that messages of rate zero allow (Theorem 6.1)."""
        if self._nearest() is None:
            return self.null._formula(_EXPONENT, S.Infinity)
        table = self.nearest()
        # log(P̄/P1) is a function of the row plus one of the column, so the simpler P0 gives it the same mean as P̄.
        law = table if any(cell.is_zero for cell in table.cells.flat) else self.null
        return table._formula(_EXPONENT, mean_log_ratio(law.cells, table.cells, self.alternative.cells))

    def full_exponent(self) -> Formula:
        """D(P0‖P1), when all the data are sent (6.6)."""
        return self.null._formula(_FULL, mean_log_ratio(self.null.cells, self.null.cells, self.alternative.cells))

    def lost_exponent(self) -> Formula:
        """D(P0‖P̄), which is the difference of the two by (6.14)."""
        table = self.nearest()
        return table._formula(_LOST, mean_log_ratio(self.null.cells, self.null.cells, table.cells))


def _hypothesis(given: Any, end: str, shared: dict[str, Symbol]) -> JointTable:
    table = JointTable(given)
    require_two_variables(table)
    names = {symbol: shared.get(symbol.name, symbol) for symbol in table.region.domains}
    if isinstance(given, Model):
        pair = Pair(given.coordinates, given.constants, given.region)
        names |= {old: shared.get(new.name, new) for old, new in getattr(pair, end).items()}
    cells = np.frompyfunc(lambda cell: cell.xreplace(names), 1, 1)(table.cells)
    return JointTable._of(cells, table.region.renamed(names), table._derivation)

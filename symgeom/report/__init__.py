"""Documents from templates: the sheet of a model or a potential, its derivation, a table of several, and macros."""

from symgeom.report.derivations import Appendix, appendix
from symgeom.report.macro_file import macros
from symgeom.report.sheet import Report, derive
from symgeom.report.tables import Table, compare

__all__ = ["Appendix", "Report", "Table", "appendix", "compare", "derive", "macros"]

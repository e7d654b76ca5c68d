"""LaTeX to the plain syntax, so that one grammar and one set of limits serve both.

Text may mix the two. What is plain already keeps its meaning, and the brackets that are added are braces.
"""

import re

from symgeom.algebra.text.latex.translator import Translator
from symgeom.algebra.text.limits import TOO_DEEP
from symgeom.algebra.text.names import Names
from symgeom.algebra.text.source import Source, error_at

# What Python makes of \alpha, \beta, \frac, \right, \theta and so on, in a string that is not raw.
_SWALLOWED = re.compile(r"[\a\x08]|\frac|\right|\rho|\rvert|\theta|\tau|\times|\text|\tfrac|\var")


def translated(text: str, typed: str, names: Names) -> Source:
    """`text` is what was typed, or that with a part blanked out."""
    if swallowed := _SWALLOWED.search(typed):
        raise error_at(typed, swallowed.start(), 'a backslash became a control character; write the string as r"..."')
    try:
        pieces = Translator(text, typed, names).whole()
    except RecursionError:
        raise error_at(typed, 0, TOO_DEEP) from None
    return Source(typed, "".join(piece.text for piece in pieces), [at for word, at in pieces for _ in word])

"""Any text as LaTeX that prints it and does nothing else, in pdflatex with its default fonts."""

import unicodedata

_SMALL = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi psi "
    "omega varepsilon vartheta varpi varrho varsigma varphi"
)
_CAPITAL = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
# The letters that have a command of their name.
LETTERS = dict(zip(f"{_SMALL} {_CAPITAL} ell".split(), "αβγδϵζηθικλμνξπρστυϕχψωεϑϖϱςφΓΔΘΛΞΠΣΥΦΨΩℓ", strict=True))

_MATH = {
    **{letter: f"\\{name}" for name, letter in LETTERS.items()},
    **dict(zip("οΑΒΕΖΗΙΚΜΝΟΡΤΧ", "oABEZHIKMNOPTX", strict=True)),  # Greek that looks Latin
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    **{sign: sign for sign in "<>|"},
    "\\": r"\backslash",
    "^": r"\wedge",
    "~": r"\sim",
    '"': r"{}^{\prime\prime}",
    "`": r"\grave{}",
    "µ": r"\mu",
    "−": "-",
    "×": r"\times",
    "∞": r"\infty",
    "≤": r"\le",
    "≥": r"\ge",
}
_SPELLED = {"ß": "ss", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE", "ı": "i"}
_TEXT = {
    **{letter: f"\\{name}{{}}" for letter, name in _SPELLED.items()},
    "-": "-{}",  # no ligature
    "–": "--",
    "—": "---",
    "’": "'",
    "‘": "{`}",
    "“": "{``}",
    "”": "''",
    "^": r"\^{}",
    "²": "$^2$",
    "³": "$^3$",
}
# Combining marks, with their commands in text and in mathematics.
_ACCENTS = {
    "\u0300": ("`", "grave"),
    "\u0301": ("'", "acute"),
    "\u0302": ("^", "hat"),
    "\u0303": ("~", "tilde"),
    "\u0304": ("=", "bar"),
    "\u0306": ("u", "breve"),
    "\u0307": (".", "dot"),
    "\u0308": ('"', "ddot"),
    "\u030a": ("r", "mathring"),
    "\u030b": ("H", ""),
    "\u030c": ("v", "check"),
    "\u0327": ("c", ""),
}


def text(words: str) -> str:
    """For text mode. A character that the fonts lack is shown by its code point."""
    return "".join(map(_text_character, unicodedata.normalize("NFC", " ".join(words.split()))))


def upright(name: str) -> str:
    """For math mode."""
    return r"\mathrm{" + "".join(map(_math_character, unicodedata.normalize("NFC", name))) + "}"


def _text_character(character: str) -> str:
    if character in _TEXT:
        return _TEXT[character]
    if character in _MATH:
        return f"${_MATH[character]}$\\allowbreak{{}}"
    if character.isascii() and character.isprintable():
        return f"{{{character}}}" if character in "[]*" else character  # these would be options to a command before
    letter, mark = _accented(character)
    return f"\\{_ACCENTS[mark][0]}{{{letter}}}" if mark else f"{{[}}U+{ord(character):04X}]\\allowbreak{{}}"


def _math_character(character: str) -> str:
    if character.isspace():
        return r"\;"
    if character.isascii() and character.isalnum():
        return character
    if character in _MATH or (character.isascii() and character.isprintable()):
        return f"{{{_MATH.get(character, character)}}}"
    letter, mark = _accented(character)
    return f"\\{_ACCENTS[mark][1]}{{{letter}}}" if mark and _ACCENTS[mark][1] else f"[U{{+}}{ord(character):04X}]"


def _accented(character: str) -> tuple[str, str]:
    """The Latin letter and the one known accent that make up a character, or two empty strings."""
    parts = unicodedata.normalize("NFD", character)
    return (parts[0], parts[1:]) if parts[0].isascii() and parts[1:] in _ACCENTS else ("", "")

"""Families of any size: each function writes the table of one size."""

from collections.abc import Iterable, Sequence
from itertools import combinations_with_replacement

from symgeom.families.tables import SizedFamily, Table


def _numbered(letter: str, n: int) -> list[str]:
    return [f"{letter}_{i}" for i in range(1, n + 1)]


def _rest(total: str, parts: Iterable[str]) -> str:
    return " - ".join([total, *parts])


def _product(template: str, *columns: Sequence[str]) -> str:
    return " ".join(map(template.format, *columns))


def _sum(template: str, *columns: Sequence[str]) -> str:
    return " + ".join(map(template.format, *columns))


def _shares(template: str, total: str, parts: Sequence[str]) -> dict[str, str]:
    """Domains in which each part takes at most what the earlier ones left of the total."""
    return {part: template.format(_rest(total, parts[:i])) for i, part in enumerate(parts)}


def _probabilities(p: Sequence[str]) -> Table:
    return {"parameters": dict.fromkeys(p, "(0, 1)"), "where": [f"{' + '.join(p)} < 1"] if len(p) > 1 else []}


def _logits(t: Sequence[str], density: str) -> Table:
    meaning = "log-odds t_i against outcome 0"
    return {"meaning": meaning, "density": density, "parameters": dict.fromkeys(t, "R"), "where": []}


def _categorical(n: int) -> Table:
    p, t = _numbered("p", n), _numbered("t", n)

    def by_outcome(zeroth: str, others: Iterable[str]) -> str:
        pieces = (f"({value}, Eq(x, {i}))" for i, value in enumerate(others, 1))
        return f"Piecewise({', '.join(pieces)}, ({zeroth}, True))"

    total = f"(1 + {_sum('exp({})', t)})"
    return {
        "name": "Categorical",
        "meaning": "probabilities p_i of the outcomes 1 to n; outcome 0 has the rest",
        "density": by_outcome(_rest("1", p), p),
        "variables": {"x": f"{{0..{n}}}"},
        **_probabilities(p),
        "default": "probabilities",
        "in": {"logits": _logits(t, by_outcome(f"1/{total}", (f"exp({logit})/{total}" for logit in t)))},
    }


def _multinomial(n: int) -> Table:
    x, p, t = (_numbered(letter, n) for letter in "xpt")
    ways = f"N!/({_product('{}!', x)} ({_rest('N', x)})!)"
    return {
        "name": "Multinomial",
        "meaning": "probabilities p_i of the outcomes 1 to n, in N trials; outcome 0 has the rest",
        "density": f"{ways} {_product('{}^{}', p, x)} ({_rest('1', p)})^({_rest('N', x)})",
        "variables": _shares("{{0..{}}}", "N", x),
        "constants": {"N": "{1..oo}"},
        **_probabilities(p),
        "default": "probabilities",
        "in": {"logits": _logits(t, f"{ways} exp({_sum('{} {}', t, x)})/(1 + {_sum('exp({})', t)})^N")},
    }


def _negative_multinomial(n: int) -> Table:
    x, p = _numbered("x", n), _numbered("p", n)
    ways = f"gamma(r + {' + '.join(x)})/(gamma(r) {_product('{}!', x)})"
    return {
        "name": "Negative multinomial",
        "meaning": "probabilities p_i of the outcomes 1 to n, counted until outcome 0 has come r times",
        "density": f"{ways} {_product('{}^{}', p, x)} ({_rest('1', p)})^r",
        "variables": dict.fromkeys(x, "{0..oo}"),
        "constants": {"r": "R+"},
        **_probabilities(p),
    }


def _dirichlet(n: int) -> Table:
    x, a = _numbered("x", n - 1), _numbered("a", n)
    powers = _product("{}^({} - 1)", [*x, f"({_rest('1', x)})"], a)
    return {
        "name": "Dirichlet",
        "meaning": "concentrations a_1 to a_n; the last share is what the others leave",
        "density": f"gamma({' + '.join(a)}) {powers}/({_product('gamma({})', a)})",
        "variables": _shares("(0, {})", "1", x),
        "parameters": dict.fromkeys(a, "R+"),
    }


def _entry(letter: str, i: int, j: int) -> str:
    return f"{letter}_{min(i, j) + 1}{max(i, j) + 1}"


def _minor(letter: str, rows: Sequence[int], columns: Sequence[int]) -> str:
    """A minor of a symmetric matrix, by Laplace's expansion along its first row."""
    if len(rows) <= 1:
        return _entry(letter, rows[0], columns[0]) if rows else "1"
    terms = (
        f"{'+-'[n % 2]} {_entry(letter, rows[0], j)} {_minor(letter, rows[1:], _without(j, columns))}"
        for n, j in enumerate(columns)
    )
    return f"({' '.join(terms).removeprefix('+ ')})"


def _without(index: int, indices: Sequence[int]) -> list[int]:
    return [i for i in indices if i != index]


def _gaussian(name: str, k: int, means: Sequence[str]) -> Table:
    """The normal law in k variables; without means it is centred."""
    x, indices = _numbered("x", k), range(k)
    d = [f"({variable} - {mean})" for variable, mean in zip(x, means, strict=True)] if means else x
    upper = list(combinations_with_replacement(indices, 2))
    products = {(i, j): f"{d[i]}^2" if i == j else f"2 {d[i]} {d[j]}" for i, j in upper}

    def table(matrix: str, letter: str, density: str) -> Table:
        entries = {_entry(letter, i, j): "R+" if i == j else "R" for i, j in upper}
        return {
            "meaning": "means mu_i, then " * bool(means) + f"the {matrix}'s upper triangle {letter}_ij by rows",
            "density": density,
            "parameters": dict.fromkeys(means, "R") | entries,
            "where": [f"{_minor(letter, range(m), range(m))[1:-1]} > 0" for m in range(2, k + 1)],
        }

    # The inverse of the covariance is its adjugate over its determinant.
    adjugate_form = " ".join(
        f"{'+-'[(i + j) % 2]} {products[i, j]} {_minor('s', _without(i, indices), _without(j, indices))}"
        for i, j in upper
    ).removeprefix("+ ")
    precision_form = " + ".join(f"{products[i, j]} {_entry('w', i, j)}" for i, j in upper)
    det_s, det_w = _minor("s", indices, indices), _minor("w", indices, indices)
    return {
        "name": name,
        "variables": dict.fromkeys(x, "R"),
        **table("covariance", "s", f"exp(-({adjugate_form})/(2 {det_s}))/sqrt((2 pi)^{k} {det_s})"),
        "default": "covariance",
        "in": {"precision": table("precision", "w", f"sqrt({det_w}/(2 pi)^{k}) exp(-({precision_form})/2)")},
    }


def _multivariate_normal(k: int) -> Table:
    return _gaussian("Multivariate normal", k, _numbered("mu", k))


def _centered_normal(k: int) -> Table:
    return _gaussian("Centred normal", k, ())


def _diagonal_normal(k: int) -> Table:
    x, mu, sigma, v = (_numbered(letter, k) for letter in ("x", "mu", "sigma", "v"))
    return {
        "name": "Diagonal normal",
        "meaning": "means mu_i, then standard deviations sigma_i",
        "density": f"exp(-({_sum('({} - {})^2/{}^2', x, mu, sigma)})/2)/((2 pi)^({k}/2) {' '.join(sigma)})",
        "variables": dict.fromkeys(x, "R"),
        "parameters": dict.fromkeys(mu, "R") | dict.fromkeys(sigma, "R+"),
        "default": "sd",
        "in": {
            "variance": {
                "meaning": "means mu_i, then variances v_i",
                "density": f"exp(-({_sum('({} - {})^2/{}', x, mu, v)})/2)/sqrt((2 pi)^{k} {' '.join(v)})",
                "parameters": dict.fromkeys(mu, "R") | dict.fromkeys(v, "R+"),
            }
        },
    }


def _isotropic_normal(k: int) -> Table:
    x, mu = _numbered("x", k), _numbered("mu", k)
    return {
        "name": "Isotropic normal",
        "meaning": "means mu_i, then one standard deviation sigma",
        "density": f"exp(-({_sum('({} - {})^2', x, mu)})/(2 sigma^2))/(sqrt(2 pi) sigma)^{k}",
        "variables": dict.fromkeys(x, "R"),
        "parameters": dict.fromkeys(mu, "R") | {"sigma": "R+"},
    }


# A largest size is one whose mass can still be confirmed in a few seconds.
FAMILIES = (
    SizedFamily("Categorical", _categorical, range(1, 31), default_size=2),
    SizedFamily("Multinomial", _multinomial, range(1, 10), default_size=2),
    SizedFamily("NegativeMultinomial", _negative_multinomial, range(1, 5), default_size=2),
    SizedFamily("Dirichlet", _dirichlet, range(2, 21), default_size=3),
    SizedFamily("MultivariateNormal", _multivariate_normal, range(1, 6), default_size=2),
    SizedFamily("CenteredNormal", _centered_normal, range(1, 6), default_size=2),
    SizedFamily("DiagonalNormal", _diagonal_normal, range(1, 21), default_size=2),
    SizedFamily("IsotropicNormal", _isotropic_normal, range(1, 21), default_size=2),
)

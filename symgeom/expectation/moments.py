"""Integrate or sum an element over a standard domain, term by term, with the kernels."""

from sympy import Dummy, Expr, S, erf

from symgeom.algebra.derivation import Derivation, Moment
from symgeom.algebra.domains import UNIT, Integers, Interval
from symgeom.algebra.field import Field
from symgeom.algebra.fractions import Element, Monomial
from symgeom.algebra.memory import pending
from symgeom.algebra.series import finite_part
from symgeom.expectation.charts import U
from symgeom.expectation.kernels import KERNELS, NATURALS, Form, Kernel
from symgeom.expectation.residues import quadratic_moment
from symgeom.expectation.terms import Denominator, NotStandard, Term, partial_fractions, split, standard_term
from symgeom.expectation.waves import spectrum, wave_moment

# Small shifts of the exponents. Terms may diverge singly and not in sum, so each is given its finite part with the
# same powers of U and 1 - U as regulators; the shift of c, which is no regulator, has to go first.
_SHIFTS = {letter: Dummy(f"delta_{letter}") for letter in "cba"}
_RATES = {1: "p", -1: "q", 2: "r"}


class Moments:
    def __init__(self, field: Field, domain: Interval | Integers) -> None:
        self._field, self._domain = field, domain
        self._u = field(U)
        self._fractions: dict[tuple[int, Denominator], list[tuple[Element, dict[Element, int]]]] = {}
        self._moments: dict[object, tuple[Moment, str] | None] = {}
        self._terms: dict[Monomial, Term] = {}

    def __call__(self, integrand: Element) -> tuple[Element, Derivation]:
        """The value where it converges, and how it was found; raises NotStandard."""
        summands, denominator = split(integrand)
        for _, _, monomial in summands:
            if monomial not in self._terms:
                self._terms[monomial] = standard_term(monomial, self._field.one)
        weights: dict[object, tuple[Term, list[tuple[Element, Element]]]] = {}
        for coefficient, n, monomial in summands:
            if (n, denominator) not in self._fractions:
                self._fractions[n, denominator] = list(partial_fractions(n, denominator, self._u))
            for share, powers in self._fractions[n, denominator]:
                term = self._terms[monomial].times(powers)
                weights.setdefault(term.key, (term, []))[1].append((coefficient, share))
        present = [(term, weight) for term, pairs in weights.values() if (weight := self._field.dot(pairs))]
        found = [(weight, *self._moment(term)) for term, weight in present]
        record = Derivation(tuple({name: 0 for *_, name in found}), used=tuple(moment for _, moment, _ in found))
        return self._field.dot((weight, moment.value) for weight, moment, _ in found), record

    def _moment(self, term: Term) -> tuple[Moment, str]:
        if term.key not in self._moments:
            with pending(self._moments, term.key):
                value, name = self._by_a_kernel(term)
                self._moments[term.key] = Moment(term.element(self._u), value, (U, self._domain)), name
        if (found := self._moments[term.key]) is None:
            raise NotStandard
        return found

    def _by_a_kernel(self, term: Term) -> tuple[Element, str]:
        if not all(isinstance(call, erf) for call in term.rest):
            return self._by_waves(term), "trigonometric kernel"
        if any(base.degree_in(U) == 2 for base in (*term.powers, *term.logs)) and self._domain != NATURALS:
            return quadratic_moment(term, self._domain, self._u), "residues"
        letters, logs, scales = self._lettered(term)
        for kernel in KERNELS:
            if kernel.domain != self._domain or not set(logs) <= set(kernel.analytic):
                continue
            if not set(kernel.needs) <= letters.keys() - {"z"} <= set(kernel.needs + kernel.allows):
                continue
            regulated = set(logs) | set(kernel.analytic) & {"a", "b"}
            for shifted in [regulated] if logs else [set(), regulated, regulated | set(kernel.analytic)]:
                try:
                    value = self._evaluated(kernel, letters, logs, scales, shifted)
                except ZeroDivisionError:
                    continue
                if value is not None:
                    return value, f"{kernel.name} kernel"
                break
        raise NotStandard

    def _by_waves(self, term: Term) -> Element:
        if self._domain == NATURALS:
            raise NotStandard
        plain = Term(term.powers, term.logs, term.rates)
        return self._field.sum(
            wave_moment(plain, frequency, amplitude, self._domain)
            if frequency
            else self._moment(plain)[0].value * amplitude
            for frequency, amplitude in spectrum(term.rest, self._field).items()
            if amplitude != 0
        )

    def _lettered(self, term: Term) -> tuple[dict[str, Expr], dict[str, int], Element]:
        """The term in the letters of `Form`, the power of each base's logarithm, and the factor k of k(1 + zU)."""
        field = self._field
        letters = {_RATES[n]: (-rate).expr for n, rate in term.rates.items()}
        logs, scale = {}, field.one
        for base in dict.fromkeys((*term.powers, *term.logs)):
            constant, slope, *higher = base.coefficients(U)
            letter = "a" if not constant else "b" if self._domain == UNIT and constant == -slope else "c"
            if letter in letters or higher:
                raise NotStandard
            exponent = term.powers.get(base, field.zero)
            letters[letter] = (-exponent if letter == "c" else exponent + 1).expr
            if letter == "c":
                letters["z"], scale = (slope / constant).expr, constant
            if base in term.logs:
                logs[letter] = term.logs[base]
        for call in term.rest:
            argument = field(call.args[0])
            if "w" in letters or argument.diff(U).atoms_with(U):
                raise NotStandard
            letters["v"], letters["w"] = (coefficient.expr for coefficient in argument.coefficients(U))
        return letters, logs, scale

    def _evaluated(
        self, kernel: Kernel, letters: dict[str, Expr], logs: dict[str, int], scale: Element, shifted: set[str]
    ) -> Element | None:
        field = self._field
        values = letters | {letter: letters.get(letter, S.One) + _SHIFTS[letter] for letter in shifted}
        form = Form(field, sum(logs.values()), **values)
        normaliser = kernel.normaliser(form)
        if normaliser is None:
            return None
        value = field(normaliser) * field.power(scale, field(-form.c))
        for letter, count in logs.items():
            value = value.diff_times(_SHIFTS[letter], count) * (-1 if letter == "c" else 1) ** count
        for shift in _SHIFTS.values():
            value = finite_part(value, shift)
        return value

"""Reads typeset mathematics back as a number, the way a person would, and refuses what could be read in two ways."""

import re

import mpmath

_LAYOUT = r"\\(?:begin|end)\{aligned\}|\\(?:left|right|[bB]igg?[lr]?|quad|displaystyle)(?![a-z])|\\\\|\\,|&"
_TOKEN = r"\\Delta_\{\d+\}|A_\{\d+\}|\\psi\^\{\(\d\)\}|\\psi'*|\\[A-Za-z]+|\d+|\S"
_CLOSING = {"(": ")", "[": "]", "{": "}", r"\lvert": r"\rvert"}
_OPERATORS = {r"\log": mpmath.log, r"\cosh": mpmath.cosh, r"\exp": mpmath.exp}
_ENDS = ("+", "-", None, *_CLOSING.values())


def read(tex, values):
    """The right side of the first equation; later ones define its abbreviations."""
    rows = re.split(r"\\\\\n(?=[^&]+&=)", tex.replace(r"\text{where}", ""))
    sides = [re.sub(_LAYOUT, " ", row).split("=") for row in rows]
    definitions = {name.strip(): right for name, right in sides[1:]}
    return _Reader(sides[0][1], values, definitions).whole()


class _Reader:
    def __init__(self, tex, values, definitions):
        self.tokens = [None, *reversed(re.findall(_TOKEN, tex))]
        self.values = {r"\pi": +mpmath.pi, r"\gamma": +mpmath.euler, "e": +mpmath.e, **values}
        self.definitions = definitions

    @property
    def next(self):
        return self.tokens[-1]

    def take(self, *tokens):
        return self.next in tokens and self.tokens.pop()

    def whole(self):
        value = self.sum()
        assert self.next is None
        return value

    def sum(self):
        total = -self.term() if self.take("-") else self.term()
        while sign := self.take("+", "-"):
            total += self.term() if sign == "+" else -self.term()
        return total

    def term(self):
        value = self.power()
        while self.next not in _ENDS:
            if self.take("/"):
                value /= self.power()
                assert self.next in _ENDS, "a/b c is ambiguous"
            else:
                assert self.take(r"\times", r"\cdot") or not self.next.isdigit(), "digits run together"
                value *= self.power()
        return value

    def power(self):
        if operator := self.take(*_OPERATORS):
            exponent = self.group() if self.take("^") else 1
            bare = self.next not in ("(", "[")
            value = _OPERATORS[operator](self.atom()) ** exponent
            assert self.next != "^" and (not bare or self.next in (*_ENDS, *_OPERATORS, r"\times")), "ambiguous"
            return value
        base = self.atom()
        return base ** self.group() if self.take("^") else base

    def group(self):
        closing = _CLOSING[self.tokens.pop()]
        value = self.sum()
        assert self.take(closing)
        return abs(value) if closing == r"\rvert" else value

    def atom(self):
        if self.next in _CLOSING:
            return self.group()
        token = self.tokens.pop()
        if token == r"\frac":
            return self.group() / self.group()
        if token == r"\sqrt":
            return mpmath.sqrt(self.group())
        if token == r"\Gamma":
            return mpmath.gamma(self.group())
        if token.startswith(r"\psi"):
            return mpmath.psi(int(token[-3]) if "^" in token else token.count("'"), self.group())
        if token in self.definitions:
            return _Reader(self.definitions[token], self.values, self.definitions).whole()
        return mpmath.mpf(token) if token.isdigit() else self.values[token]

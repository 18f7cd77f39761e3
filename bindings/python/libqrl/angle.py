"""Gate arguments, written as arithmetic on parameters and inputs."""

import ctypes
import numbers
from dataclasses import dataclass
from typing import NamedTuple

from . import _convert as convert
from . import _raw as raw
from .errors import ArgumentError


class Term(NamedTuple):
    """coefficient * params[param] * inputs[input], where an index of -1 is a factor of 1."""

    coefficient: float
    param: int = raw.QRL_NONE
    input: int = raw.QRL_NONE

    def times(self, other: "Term") -> "Term":
        if min(self.param, other.param) >= 0 or min(self.input, other.input) >= 0:
            raise ArgumentError("a term may multiply at most one parameter by at most one input")
        coefficient = self.coefficient * other.coefficient
        return Term(coefficient, max(self.param, other.param), max(self.input, other.input))

    def __str__(self) -> str:
        indices = {"param": self.param, "input": self.input}
        factors = [f"{name}({index})" for name, index in indices.items() if index >= 0]
        if self.coefficient != 1 or not factors:
            factors.insert(0, repr(self.coefficient))
        return " * ".join(factors)


@dataclass(frozen=True, repr=False)
class Angle:
    """A constant plus a sum of terms. Build one from `param`, `input` and numbers."""

    constant: float = 0.0
    terms: tuple[Term, ...] = ()

    def __add__(self, other: "Angle | float") -> "Angle":
        if not isinstance(other, Angle | numbers.Real):
            return NotImplemented
        addend = _as_angle(other)
        return Angle(self.constant + addend.constant, self.terms + addend.terms)

    def __mul__(self, other: "Angle | float") -> "Angle":
        if not isinstance(other, Angle | numbers.Real):
            return NotImplemented
        factor = _as_angle(other)
        products = (a.times(b) for a in self._summands() for b in factor._summands())
        terms = tuple(term for term in products if max(term.param, term.input) >= 0)
        return Angle(self.constant * factor.constant, terms)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> "Angle":
        return self * -1

    def __sub__(self, other: "Angle | float") -> "Angle":
        return self + -_as_angle(other)

    def __rsub__(self, other: float) -> "Angle":
        return -self + other

    def __truediv__(self, divisor: float) -> "Angle":
        return self * (1 / divisor)

    def __repr__(self) -> str:
        return " + ".join(map(str, self._summands())) or "0.0"

    def _summands(self) -> tuple[Term, ...]:
        return (Term(self.constant), *self.terms) if self.constant else self.terms


def param(index: int) -> Angle:
    """The circuit's trainable parameter at `index`, from 0."""
    return Angle(terms=(Term(1.0, param=_index(index)),))


def input(index: int) -> Angle:
    """The sample's input at `index`, from 0."""
    return Angle(terms=(Term(1.0, input=_index(index)),))


def _index(index: int) -> int:
    return convert.integer("index", convert.integer("index", index), ctypes.c_int32)


def _as_angle(value: Angle | float) -> Angle:
    return value if isinstance(value, Angle) else Angle(convert.real("an angle", value))


def c_angle(value: Angle | float) -> raw.qrl_angle:
    angle = _as_angle(value)
    terms = (raw.qrl_term * len(angle.terms))(*(raw.qrl_term(*term) for term in angle.terms))
    return raw.qrl_angle(angle.constant, terms, len(terms))

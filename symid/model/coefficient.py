"""The number on an edge: fixed, a free parameter, or what linear constraints leave."""

import numbers
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction

from symid.errors import ModelError
from symid.limits import MAX_NUMBER_DIGITS

_EXPONENT = re.compile(r"[eE]([-+]?[\d_]+)\s*$")


def exact_number(value: object) -> Fraction:
    """The rational number that a person means: 0.1 is 1/10, not the nearest double."""
    if isinstance(value, numbers.Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    text = str(value)
    exponent = _EXPONENT.search(text)
    try:
        if len(text) <= MAX_NUMBER_DIGITS and not (exponent and abs(int(exponent[1])) > MAX_NUMBER_DIGITS):
            return Fraction(text)
    except (ValueError, ZeroDivisionError):
        raise ModelError(f"{text!r} is not a finite number") from None
    raise ModelError(f"the number {text[:20]}... has more than {MAX_NUMBER_DIGITS} digits")


@dataclass(frozen=True, slots=True)
class Coefficient:
    """constant + sum of weight * parameter. `terms` is sorted by name and holds no zero weight."""

    constant: Fraction | int = 0
    terms: tuple[tuple[str, Fraction | int], ...] = ()

    @staticmethod
    def fixed(value: object) -> "Coefficient":
        return Coefficient(exact_number(value))

    @staticmethod
    def free(parameter: str) -> "Coefficient":
        return Coefficient(0, ((parameter, 1),))

    @staticmethod
    def combine(parts: Iterable[tuple[Fraction | int, "Coefficient"]]) -> "Coefficient":
        """The sum of weight * coefficient."""
        constant: Fraction | int = 0
        weights: dict[str, Fraction | int] = {}
        for weight, part in parts:
            constant += weight * part.constant
            for name, inner in part.terms:
                weights[name] = weights.get(name, 0) + weight * inner
        return Coefficient(constant, tuple(sorted((name, w) for name, w in weights.items() if w)))

    def substituted(self, values: Mapping[str, "Coefficient"]) -> "Coefficient":
        """With these parameters replaced; the coefficient itself if it has none of them."""
        if not any(name in values for name, _ in self.terms):
            return self
        parts = [(weight, values.get(name) or Coefficient.free(name)) for name, weight in self.terms]
        return Coefficient.combine([(1, Coefficient(self.constant)), *parts])

    @property
    def is_fixed(self) -> bool:
        return not self.terms

    @property
    def is_zero(self) -> bool:
        return not self.terms and not self.constant

    @property
    def parameter(self) -> str | None:
        """The parameter's name, if the coefficient is exactly one parameter."""
        if len(self.terms) == 1 and self.terms[0][1] == 1 and not self.constant:
            return self.terms[0][0]
        return None

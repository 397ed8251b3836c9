"""Rational expressions as plain data: `:=` definitions, targets and the two sides of a claim."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True, slots=True)
class Number:
    value: Fraction


@dataclass(frozen=True, slots=True)
class Name:
    """A label, a `:=` name, or an edge name such as `x -> y`."""

    text: str


@dataclass(frozen=True, slots=True)
class Call:
    """A function of variables: total(x, y), indirect(x, y), cov(x, y | given), var(x | given)."""

    function: str
    variables: tuple[str, ...]
    given: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Add:
    terms: tuple["Expression", ...]


@dataclass(frozen=True, slots=True)
class Multiply:
    factors: tuple["Expression", ...]


@dataclass(frozen=True, slots=True)
class Power:
    """Division is a power of -1."""

    base: "Expression"
    exponent: int


@dataclass(frozen=True, slots=True)
class Determinant:
    rows: tuple[tuple["Expression", ...], ...]


Expression = Number | Name | Call | Add | Multiply | Power | Determinant


def leaves(expression: Expression) -> Iterator[Name | Call]:
    """Every name and call in the expression, left to right."""
    parts: tuple[Expression, ...] = ()
    match expression:
        case Name() | Call():
            yield expression
        case Add(parts) | Multiply(parts):
            pass
        case Power(base):
            parts = (base,)
        case Determinant(rows):
            parts = tuple(entry for row in rows for entry in row)
    for part in parts:
        yield from leaves(part)

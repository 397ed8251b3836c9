"""Solve linear equalities, so that every coefficient is affine in the parameters that stay free."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from heapq import heappop, heappush

from symid.errors import ModelError, TooLarge
from symid.formats.grammar import bounded
from symid.limits import MAX_CONSTRAINT_STEPS
from symid.model import Coefficient
from symid.model.expression import Add, Expression, Multiply, Name, Number, Power


class NotLinear(Exception):
    pass


class Equalities:
    """Sparse Gaussian elimination. A solved parameter is stated in those that were still free at the time."""

    def __init__(self, parameters: Sequence[str]) -> None:
        self._position = {name: position for position, name in enumerate(parameters)}
        self._solved: dict[str, tuple[int, Coefficient]] = {}
        self._steps = 0

    def affine(self, expression: Expression, value_of: Callable[[str], Coefficient]) -> Coefficient:
        """The expression as a coefficient; raises `NotLinear`."""
        match expression:
            case Number(value):
                return Coefficient(value)
            case Name(name):
                return value_of(name)
            case Add(terms):
                return self._combine([(1, self.affine(term, value_of)) for term in terms])
            case Multiply(factors):
                product = Coefficient(1)
                for factor in factors:
                    number, other = sorted((product, self.affine(factor, value_of)), key=lambda c: not c.is_fixed)
                    if not number.is_fixed:
                        raise NotLinear
                    product = self._combine([(number.constant, other)])
                return product
            case Power(base, exponent):
                inner = self.affine(base, value_of)
                if inner.is_zero and exponent < 0:
                    raise ModelError("division by zero")
                if inner.is_fixed:
                    return Coefficient(bounded(Fraction(inner.constant) ** exponent))
                if exponent == 1:
                    return inner
        raise NotLinear

    def add(self, left: Coefficient, right: Coefficient) -> None:
        """Impose left == right. A parameter alone on its side is the one solved for, so `k == 0.5*v` keeps v."""
        zero = self._reduced(self._combine([(1, left), (-1, right)]))
        if zero.is_fixed:
            if zero.constant:
                raise ModelError("this equality contradicts the fixed values or the equalities before it")
            return
        alone = (left.parameter, right.parameter)
        name, weight = max(zero.terms, key=lambda t: (t[0] in alone, abs(t[1]) == 1, self._position[t[0]]))
        rest = self._combine([(-1 / Fraction(weight), zero), (1, Coefficient.free(name))])
        self._solved[name] = len(self._solved), rest

    def solution(self) -> dict[str, Coefficient]:
        """Each solved parameter in terms of the free ones."""
        solution: dict[str, Coefficient] = {}
        for name, (_, value) in reversed(self._solved.items()):
            parts = [(weight, solution.get(inner) or Coefficient.free(inner)) for inner, weight in value.terms]
            solution[name] = self._combine([(1, Coefficient(value.constant)), *parts])
        return solution

    def _reduced(self, value: Coefficient) -> Coefficient:
        constant, weights = value.constant, dict(value.terms)
        waiting = sorted((self._solved[name][0], name) for name in weights if name in self._solved)
        while waiting:
            name = heappop(waiting)[1]
            part = self._combine([(weights.pop(name), self._solved[name][1])])
            constant = bounded(constant + part.constant)
            for inner, weight in part.terms:
                if inner not in weights and inner in self._solved:
                    heappush(waiting, (self._solved[inner][0], inner))
                weights[inner] = bounded(weights.get(inner, 0) + weight)
        return Coefficient(constant, tuple(sorted(item for item in weights.items() if item[1])))

    def _combine(self, parts: Sequence[tuple[Fraction | int, Coefficient]]) -> Coefficient:
        self._steps += sum(1 + len(part.terms) for _, part in parts)
        if self._steps > MAX_CONSTRAINT_STEPS:
            raise TooLarge(f"solving the equalities takes more than {MAX_CONSTRAINT_STEPS:,} steps, which is the limit")
        total = Coefficient.combine(parts)
        for number in (total.constant, *(weight for _, weight in total.terms)):
            bounded(number)
        return total

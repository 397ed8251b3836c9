"""A rational function of the covariance matrix."""

import numbers
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from symid.algebra.fields import QQ, Floats, fraction
from symid.algebra.program import Program
from symid.errors import DataError
from symid.model import Model


@dataclass(frozen=True, eq=False)
class Formula:
    """One register of a straight-line program over the entries of Sigma."""

    model: Model
    program: Program
    register: int

    def evaluate(self, sigma: Any) -> Fraction | float:
        """The value at a covariance matrix with rows in `model.observed` order; exact for ints and Fractions.

        Raises ZeroDivisionError where a denominator vanishes.
        """
        rows = sigma.tolist() if hasattr(sigma, "tolist") else sigma
        size = len(self.model.observed)
        if len(rows) != size or any(len(row) != size for row in rows):
            raise DataError(f"the covariance matrix must be {size} by {size}, in the order of model.observed")
        if all(isinstance(entry, numbers.Rational) for row in rows for entry in row):
            return fraction(self.program.evaluate([self.register], QQ, lambda a, b: QQ.number(rows[a][b]))[0])
        return float(self.program.evaluate([self.register], Floats(), lambda a, b: float(rows[a][b]))[0])

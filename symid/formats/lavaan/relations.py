"""The lines that relate labels: definitions (`:=`), equalities (`==`) and inequalities."""

import re
from collections.abc import Callable, Sequence

from symid.errors import ModelError
from symid.formats.definitions import check_definitions, definition_order
from symid.formats.expressions import NotRational, parse_expression
from symid.formats.grammar import shown
from symid.formats.lavaan.equalities import Equalities, NotLinear
from symid.formats.lavaan.statements import Statement
from symid.model import Coefficient
from symid.model.expression import Expression, Name, leaves

NAME = re.compile(r"(?:[^\W\d]|\.(?!\d))[\w.]*+")
_USED = re.compile(rf"(?<![\w.]){NAME.pattern}(?!\s*\()")


class Relations:
    """`label` gives the coefficient that a label or row name stands for, or None."""

    def __init__(self, statements: Sequence[Statement], label: Callable[[str], Coefficient | None]) -> None:
        self.definitions: dict[str, Expression] = {}
        self.notes: list[str] = []
        self._statements, self._label = statements, label
        self._defining: dict[str, Statement] = {}
        for statement in statements:
            if statement.operator == ":=":
                self._declare(statement)
        self._define()
        if inequalities := [s for s in statements if s.operator not in ("==", ":=")]:
            for statement in inequalities:
                for side in statement.sides:
                    self._read(statement, side)
            listed = "; ".join(f"{statement} (line {statement.line})" for statement in inequalities)
            self.notes.append(f"Inequalities were not used, since they do not change a generic verdict: {listed}.")

    def _declare(self, statement: Statement) -> None:
        name = statement.sides[0].strip()
        with statement.located():
            if not NAME.fullmatch(name):
                raise ModelError(f"the left side of := must be one new name; got {shown(name)}")
            if name in self._defining or self._label(name):
                raise ModelError(f"{shown(name)} is already a label or a definition")
        self._defining[name] = statement

    def _define(self) -> None:
        read = {name: self._read(statement, statement.sides[1]) for name, statement in self._defining.items()}
        rational = {name: expression for name, expression in read.items() if expression is not None}
        lines = {name: statement.line for name, statement in self._defining.items()}
        left_out = read.keys() - rational.keys()
        for name in definition_order(rational, lines):
            if any(isinstance(leaf, Name) and leaf.text in left_out for leaf in leaves(rational[name])):
                left_out.add(name)
        self.definitions = {name: expression for name, expression in rational.items() if name not in left_out}
        check_definitions(self.definitions)
        if left_out:
            listed = ", ".join(f"{name} (line {line})" for name, line in lines.items() if name in left_out)
            self.notes.append(f"Not decided, since only rational functions of parameters are: {listed}.")

    def _read(self, statement: Statement, side: str) -> Expression | None:
        """The side's expression, or None if it is not rational; either way its names must be known."""
        with statement.located():
            try:
                expression = parse_expression(side)
                used = [leaf.text if isinstance(leaf, Name) else f"{leaf.function}()" for leaf in leaves(expression)]
            except NotRational:
                expression, used = None, _USED.findall(side)
            for name in used:
                if name not in self._defining and not self._label(name):
                    raise ModelError(f"unknown label {shown(name)}; label a parameter as in y ~ k*x")
        return expression

    def solve(self, parameters: Sequence[str]) -> dict[str, Coefficient]:
        """The parameters that the equalities remove, each in terms of the rest."""
        equalities = Equalities(parameters)
        defined: dict[str, Coefficient] = {}

        def value_of(name: str) -> Coefficient:
            if name in self.definitions and name not in defined:
                defined[name] = equalities.affine(self.definitions[name], value_of)
            if (value := defined.get(name) or self._label(name)) is None:
                raise NotLinear
            return value

        for statement in self._statements:
            if statement.operator == "==":
                left, right = (self._read(statement, side) for side in statement.sides)
                with statement.located():
                    try:
                        if left is None or right is None:
                            raise NotLinear
                        equalities.add(equalities.affine(left, value_of), equalities.affine(right, value_of))
                    except NotLinear:
                        message = f"{shown(str(statement))} is a non-linear equality, which symid does not model"
                        raise ModelError(message) from None
        return equalities.solution()

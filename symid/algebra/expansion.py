"""A register of a program as one rational function, which is where its terms cancel."""

from collections.abc import Mapping
from typing import NamedTuple

from symid.algebra.notation import Notation
from symid.algebra.printing import Shown, Symbol, arrange, expanded, irreducible_factors
from symid.algebra.program import Entry, Operation, Program, Solve, Sum, inputs
from symid.algebra.symbolic import RationalFunction, Symbolic
from symid.deadline import Deadline
from symid.errors import OutOfTime, TooLarge


class Effort(NamedTuple):
    """When to give up. The counts decide; the seconds only bound what they cannot foresee."""

    operations: int
    variables: int
    terms: int
    seconds: float


class Expansion(NamedTuple):
    """`value` in the variables `symbols`, which stand for the registers `named` and then for the node `pairs`."""

    value: RationalFunction
    symbols: list[Symbol]
    named: list[int]
    pairs: list[tuple[int, int]]

    @property
    def shown(self) -> Shown:
        return arrange(self.value, self.symbols)

    @property
    def denominators(self) -> list[Shown]:
        return [expanded(factor, self.symbols) for factor in irreducible_factors(self.value.denominator)]

    @property
    def uses(self) -> list[int]:
        """The named registers that did not cancel."""
        degrees = zip(self.value.numerator.degrees(), self.value.denominator.degrees())
        return [register for register, pair in zip(self.named, degrees) if max(pair) > 0]

    @property
    def terms(self) -> int:
        return len(self.value.numerator) + len(self.value.denominator)


def operation_count(operation: Operation) -> int:
    """The terms of a sum, or the entries of a linear system."""
    if type(operation) is Solve:
        return sum(len(row.columns) for row in (*operation.rows, *operation.rules))
    return len(operation.terms) if type(operation) is Sum else 0


def reached(program: Program, register: int, named: Mapping[int, object], limit: int) -> set[int] | None:
    """The registers that one reads, itself included, not looking behind the `named`; None past `limit` operations."""
    found, stack = {register}, [register]
    while stack:
        operation = program.operations[stack.pop()]
        limit -= operation_count(operation)
        if limit < 0:
            return None
        for source in inputs(operation):
            if source not in found:
                found.add(source)
                if source not in named:
                    stack.append(source)
    return found


def expand(
    notation: Notation, program: Program, register: int, effort: Effort, named: Mapping[int, Symbol]
) -> Expansion | None:
    """The register in terms of Sigma and of the other `named` registers; None if that takes more than `effort`."""
    found = reached(program, register, named, effort.operations)
    if found is None:
        return None
    opaque = sorted(source for source in found if source in named and source != register)
    entries = [entry for source in found if type(entry := program.operations[source]) is Entry]
    moments = {entry: notation.moment(*entry) for entry in entries}
    pairs = sorted({pair for terms in moments.values() for term in terms for pair in term})
    if len(opaque) + len(pairs) > effort.variables:
        return None
    field = Symbolic(len(opaque) + len(pairs), effort.terms, Deadline(effort.seconds))
    variables = dict(zip(pairs, field.variables[len(opaque) :]))

    def moment(a: int, b: int) -> RationalFunction:
        total = None
        for term in moments[Entry(a, b)]:
            value = variables[term[0]] if term else field.number(1)
            for pair in term[1:]:
                value *= variables[pair]
            total = value if total is None else total + value
        return total or field.number(0)

    try:
        [value] = program.evaluate([register], field, moment, dict(zip(opaque, field.variables)))
    except (TooLarge, OutOfTime):
        return None
    symbols = [*(named[source] for source in opaque), *(notation.symbol(*pair) for pair in pairs)]
    return Expansion(value, symbols, opaque, pairs)

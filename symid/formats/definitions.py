"""Checks on named expressions that refer to each other."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter

from symid.errors import ParseError, TooLarge
from symid.limits import MAX_EXPANDED_TERMS, MAX_EXPONENT, MAX_NESTING
from symid.model.expression import Expression, Name, leaves, walk


def definition_order(definitions: Mapping[str, Expression], lines: Mapping[str, int] | None = None) -> list[str]:
    """The names, each after those that it uses."""
    uses = {
        name: [leaf.text for leaf in leaves(expression) if isinstance(leaf, Name) and leaf.text in definitions]
        for name, expression in definitions.items()
    }
    try:
        return list(TopologicalSorter(uses).static_order())
    except CycleError as error:
        cycle = error.args[1]
        message = f"{cycle[0]} is defined in terms of itself, through {', '.join(cycle[1:11])}"
        raise ParseError(message, (lines or {}).get(cycle[0])) from None


def check_definitions(definitions: Mapping[str, Expression]) -> None:
    """Refuse a cycle, and a chain whose expansion would pass the limits on one expression."""
    measures: dict[str, tuple[int, int, int]] = {}
    for name in definition_order(definitions):
        size = deepest = highest = 0
        for part, depth, exponent in walk(definitions[name]):
            inner = measures.get(part.text) if isinstance(part, Name) else None
            inner_size, inner_depth, inner_exponent = inner or (1, -1, 1)
            size += inner_size
            deepest, highest = max(deepest, depth + 1 + inner_depth), max(highest, exponent * inner_exponent)
        if size > MAX_EXPANDED_TERMS or deepest > 2 * MAX_NESTING or highest > MAX_EXPONENT:
            raise TooLarge(
                f"with the definitions that it uses written out, {name} is past the limits: "
                f"{MAX_EXPANDED_TERMS:,} terms, {2 * MAX_NESTING} levels, or an exponent of {MAX_EXPONENT}"
            )
        measures[name] = size, deepest, highest

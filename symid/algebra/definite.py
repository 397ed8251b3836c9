"""Whether the error covariances at a rational point are those of a distribution."""

from symid.algebra.fields import Element
from symid.algebra.point import Point
from symid.model.graph import members, reach


def indefinite(point: Point, semi: bool = False) -> list[int]:
    """The nodes of each block of the error covariance matrix that is not positive definite, or semidefinite."""
    graph, errors, faults, seen = point.model.graph, point.errors, [], 0
    for node in range(graph.size):
        if errors[node] and not seen >> node & 1:
            block = reach(1 << node, graph.siblings)
            seen |= block
            nodes = members(block)
            rows = [{j: errors[v][w] for j, w in enumerate(nodes) if w in errors[v]} for v in nodes]
            if not _is_definite(rows, semi):
                faults += nodes
    return faults


def _is_definite(rows: list[dict[int, Element]], semi: bool) -> bool:
    """By a dominant diagonal, or else by the pivots of elimination."""
    if all(2 * row.get(i, 0) > sum(map(abs, row.values())) for i, row in enumerate(rows)):
        return True
    for i, row in enumerate(rows):
        pivot, later = row.get(i, 0), {j: entry for j, entry in row.items() if j > i and entry}
        if pivot < 0 or (not pivot and (later or not semi)):
            return False
        for j, first in later.items():
            for k, second in later.items():
                rows[j][k] = rows[j].get(k, 0) - first * second / pivot
    return True

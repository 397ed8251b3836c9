"""Edges and their names."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from symid.model.coefficient import Coefficient

_BARE = re.compile(r"[\w.]+")


def quoted(name: str) -> str:
    """The name as claims and formulas write it: in double quotes unless it is one plain word."""
    return name if _BARE.fullmatch(name) else '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'


def unquoted(text: str) -> str:
    """The inverse of `quoted`."""
    return re.sub(r'\\(["\\])', r"\1", text[1:-1]) if text[:1] == '"' else str(text)


def edge_name(source: str, target: str, bidirected: bool = False) -> str:
    """`a -> b`, or `a <-> b` with the ends sorted. Only an end that would make the name ambiguous is quoted."""
    ends = sorted((source, target)) if bidirected else (source, target)
    return (" <-> " if bidirected else " -> ").join(quoted(v) if "->" in v or v[:1] == '"' else v for v in ends)


@dataclass(frozen=True, slots=True)
class Edge:
    """A path coefficient or loading; if bidirected, an error covariance or (with equal ends) an error variance."""

    source: str
    target: str
    coefficient: Coefficient
    bidirected: bool = False
    name: str = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        if self.bidirected and self.source > self.target:
            source, target = self.target, self.source
            object.__setattr__(self, "source", source)
            object.__setattr__(self, "target", target)
        object.__setattr__(self, "name", edge_name(self.source, self.target, self.bidirected))

    @staticmethod
    def of(source: str, target: str, value: object = None, *, bidirected: bool = False) -> "Edge":
        """An edge whose value is free (None), shared under a label (a string), fixed (a number) or a Coefficient."""
        if value is None:
            value = edge_name(source, target, bidirected)
        if not isinstance(value, Coefficient):
            value = Coefficient.free(value) if isinstance(value, str) else Coefficient.fixed(value)
        return Edge(source, target, value, bidirected)

    @property
    def is_variance(self) -> bool:
        return self.bidirected and self.source == self.target


def parameters_on(edges: Iterable[Edge]) -> set[str]:
    return {name for edge in edges for name, _ in edge.coefficient.terms}

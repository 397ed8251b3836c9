"""The arguments that several public functions share."""

from collections.abc import Callable, Collection, Iterable
from enum import StrEnum

from symid.errors import UsageError

Progress = Callable[[str], None]
"""Receives a short message about the work in hand."""


class Engine(StrEnum):
    """What counts solutions."""

    AUTO = "auto"
    EMBEDDED = "embedded"
    SINGULAR = "singular"


def check_choice(option: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise UsageError(f"{option} must be one of {', '.join(choices)}; got {value!r}")


def name_list(names: str | Iterable[str]) -> list[str]:
    """One string is one name, not a sequence of letters."""
    return [names] if isinstance(names, str) else list(names)

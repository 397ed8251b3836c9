"""The front door for models: text or a file in any format that symid reads."""

import os
from pathlib import Path

from symid.formats.dagitty import parse_dagitty
from symid.model import Model


def parse(text: str) -> Model:
    """Read a model from text.

    >>> parse("z -> x -> y; x <-> y").observed
    ('z', 'x', 'y')
    """
    return parse_dagitty(text)


def read(path: str | os.PathLike[str]) -> Model:
    """Read a model from a UTF-8 file."""
    return parse(Path(path).read_text(encoding="utf-8-sig"))

"""Corpora: folders of JSON Lines files, in which a row has a `model` and its `expected` verdicts."""

import argparse
import json
from pathlib import Path
from typing import Any


def add_corpus_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--corpus", type=Path, default=Path("../shared/corpus"), metavar="DIR", help=__doc__)


def corpus_rows(path: Path, every: int = 1) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()[::every]]

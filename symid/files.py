"""Writing a file without losing anything."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

from symid.errors import UsageError


def check_output(path: Path, inputs: Iterable[str | Path] = ()) -> None:
    """Refuse an output path that cannot be written or is an input; call this before long work."""
    if path.is_dir():
        raise UsageError(f"{path} is a folder; name a file to write")
    if not path.parent.is_dir():
        raise UsageError(f"cannot write {path}: there is no folder {path.parent}")
    if path.is_file() and any(_is_file(source, path) for source in inputs):
        raise UsageError(f"{path} is an input of this command; name another file to write")


def _is_file(source: str | Path, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(sys.stdin.fileno()) if source == "-" else os.stat(source), path.stat())
    except OSError:
        return False


def write_file(path: Path, content: str | bytes, inputs: Iterable[str | Path] = ()) -> None:
    """Write the whole file or leave the old one as it was, and never write over one of `inputs`."""
    check_output(path, inputs)
    data = content.encode() if isinstance(content, str) else content
    if path.exists() and not path.is_file():  # a device or a pipe cannot be replaced
        path.write_bytes(data)
        return
    target = path.resolve()
    draft = target.with_name(f".symid-{secrets.token_hex(8)}.tmp")
    try:
        draft.write_bytes(data)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
    finally:
        draft.unlink(missing_ok=True)

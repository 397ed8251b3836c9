from pathlib import Path

import pytest

from symid import UsageError
from symid.files import write_file


def test_a_file_is_replaced_whole_and_no_draft_stays(tmp_path):
    path = tmp_path / "out.txt"
    path.write_text("old")
    write_file(path, "néw\n")
    assert path.read_bytes() == "néw\n".encode()
    assert list(tmp_path.iterdir()) == [path]


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def half_written(self, data):
        self.write_text("ne")
        raise OSError(28, "No space left on device")

    path = tmp_path / "out.txt"
    path.write_text("old")
    monkeypatch.setattr(Path, "write_bytes", half_written)
    with pytest.raises(UsageError, match="No space"):
        write_file(path, "new")
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_an_input_is_never_overwritten_under_any_name(tmp_path):
    model, alias = tmp_path / "model.dag", tmp_path / "alias.json"
    model.write_text("x -> y")
    alias.hardlink_to(model)
    for path in (model, alias):
        with pytest.raises(UsageError, match="is an input"):
            write_file(path, "{}", [model])
    assert model.read_text() == "x -> y"


def test_a_folder_or_a_missing_one_is_named(tmp_path):
    with pytest.raises(UsageError, match="is a folder"):
        write_file(tmp_path, "")
    with pytest.raises(UsageError, match="there is no folder"):
        write_file(tmp_path / "nowhere" / "out.txt", "")

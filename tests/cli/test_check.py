import json

import pytest

import symid
from symid.certificates import certificate_text

MODEL = "z -> x -> y; x <-> y"


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "certificate.json"
    path.write_text(certificate_text(symid.identify(symid.parse(MODEL)).certificate()))
    return path


def test_accepted(cli, path):
    run = cli("check", "-", path, stdin=MODEL)
    assert run.code == 0 and "x -> y is rational: proved" in run.out
    data = json.loads(cli("check", "-", path, "--json", "--exact", stdin=MODEL).out)
    assert data["accepted"] and data["claims"]["x -> y"]["evidence"] == "proved" and data["dimension"]["value"] == 6


def test_rejected(cli, path):
    run = cli("check", "-", path, "--json", stdin="z -> x -> y")
    assert run.code == 1 and json.loads(run.out)["accepted"] is False and "different model" in run.err


def test_out_of_time_is_a_document_too(cli, path):
    run = cli("check", "-", path, "--json", "--timeout", 0, stdin=MODEL)
    assert run.code == 3 and json.loads(run.out)["accepted"] is None


def test_incomplete(cli, path):
    cycle = "a -> b -> c -> a"
    path.write_text(certificate_text(symid.identify(symid.parse(cycle)).certificate(timeout=0)))
    run = cli("check", "-", path, stdin=cycle)
    assert run.code == 3 and "not established" in run.out


def test_a_file_cut_anywhere_gets_a_message(cli, path):
    whole = path.read_text()
    for end in range(0, len(whole) - 2, 41):
        path.write_text(whole[:end])
        run = cli("check", "-", path, stdin=MODEL)
        assert run.code == 2 and "cut short" in run.err and "line" in run.err


@pytest.mark.parametrize("content", [b"[" * 100_000, b"\xff\x01\x02", b"9" * 10_000, b'{"claims": [], "claims": []}'])
def test_unreadable_files(cli, path, content):
    path.write_bytes(content)
    run = cli("check", "-", path, stdin=MODEL)
    assert run.code == 2 and "certificate.json" in run.err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(cli, path, encoding):
    path.write_text(path.read_text(), encoding=encoding, newline="\r\n")
    assert cli("check", "-", path, stdin=MODEL).code == 0


def test_a_certificate_alone_is_a_usage_error(cli, path):
    run = cli("check", path)
    assert run.code == 2 and "a model and its certificate" in run.err

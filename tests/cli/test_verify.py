import json

import pytest

MODEL = "z -> x -> y; x <-> y"


@pytest.mark.parametrize(
    ("arguments", "code", "word"),
    [
        (["x -> y = cov(z,y)/cov(z,x)"], 0, "Holds (proved)"),
        (["x -> y = cov(x,y)/var(x)"], 1, "Counterexample"),
        (["x -> y = cov(x,"], 2, "line 1"),
        (["x -> y = 1", "--timeout", "0"], 3, "Not settled"),
    ],
)
def test_exit_codes(cli, arguments, code, word):
    run = cli("verify", "-", *arguments, stdin=MODEL)
    assert run.code == code and word in run.out + run.err


def test_json(cli):
    data = json.loads(cli("verify", "-", "x -> y = cov(x,y)/var(x)", "--json", stdin=MODEL).out)
    assert data["holds"] is False and data["counterexample"]["outcome"] == {"left": "1", "right": "3/2"}
    assert json.loads(cli("verify", "-", "lfhtc(y, Y={x})", "--json", stdin=MODEL).out)["condition"] == "ii"

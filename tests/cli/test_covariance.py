import json

import pytest

import symid


@pytest.mark.parametrize("text", ["z -> x -> y; x <-> y", "a -> b -> a", "f =~ a + k*b\n a ~ 1\n f ~ 1"])
def test_each_line_of_sigma_is_a_true_claim(cli, text):
    lines = cli("covariance", "-", stdin=text).out.split("\n\n")[0].splitlines()[1:]
    assert len(lines) >= 3
    assert all(symid.verify(symid.parse(text), line).holds for line in lines)


def test_json_holds_both_matrices(cli):
    data = json.loads(cli("covariance", "-", "--json", stdin="x -> y").out)
    assert data["observed"] == ["x", "y"]
    assert data["sigma"][1][0] == "(x -> y)*(x <-> x)"
    assert data["omega"] == [["(x <-> x)", "0"], ["0", "(y <-> y)"]]


def test_a_model_too_large_to_expand_is_refused(cli):
    run = cli("covariance", "-", stdin=" -> ".join(f"v{i}" for i in range(400)))
    assert (run.code, run.out) == (2, "")
    assert "at most 300 variables" in run.err

import json

import pytest

FAMILY = ["census", "--observed", 6, "--latent", "1,2,3,4", "--latent", "4,5,6", "--max-edges", 2, "--workers", 1]


def test_forms_of_the_table(cli):
    total = {"graphs": 72, "finite": 52, "rational": 52, "lfhtc": 50, "htc": 29, "undecided": 0}
    assert json.loads(cli(*FAMILY, "--json").out)["total"] == total
    assert cli(*FAMILY, "--csv").out.splitlines()[::3] == ["edges," + ",".join(total), "2,63,45,45,43,24,0"]
    assert r"total & 72 & 52 & 52 & 50 & 29 & 0 \\" in cli(*FAMILY, "--latex").out
    assert cli(*FAMILY).out.splitlines()[4].split() == ["total", *map(str, total.values())]


def test_query_and_plot_of_stored_results(cli, tmp_path):
    path, picture = tmp_path / "results.jsonl", tmp_path / "plot.svg"
    assert cli(*FAMILY, "--output", path).code == 0
    run = cli(
        "census", "--results", path, "--is", "rational", "--not", "lfhtc", "--show", 5, "--json", "--plot", picture
    )
    assert [(match["edges"], match["lfhtc"]) for match in json.loads(run.out)["matches"]] == [(2, False)] * 2
    assert "LF-HTC" in picture.read_text(encoding="utf-8")
    assert "No graph matches" in cli("census", "--results", path, "--is", "undecided").out


def test_a_criterion_in_a_file(cli, tmp_path):
    (path := tmp_path / "mine.py").write_text("def never(model): return False\ndef always(model): return True")
    assert cli(*FAMILY, "--criterion", f"{path}:never").code == 0
    run = cli(*FAMILY, "--criterion", f"{path}:always")
    assert run.code == 1 and "covers 52 of 52" in run.out and "unsound on 20; the smallest is dag {" in run.out
    assert "no function 'other'" in cli(*FAMILY, "--criterion", f"{path}:other").err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--latent", "1-3"], "node numbers"),
        (["--latent", "1,7"], "from 1 to 6"),
        (["--plot", "plot.gif"], "must end in"),
        (["--is", "htc", "--not", "htc"], "no graph both"),
        (["--is", "htc", "--csv"], "text or JSON"),
        (["--results", "results.jsonl"], "only reads"),
        (["--criterion", "mine"], "FILE.py:NAME"),
    ],
)
def test_bad_usage(cli, options, message):
    run = cli(*FAMILY, *options)
    assert run.code == 2 and message in run.err

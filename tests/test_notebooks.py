"""notebooks/run.py executes the notebooks; these tests cover the stored files and that script's judgement."""

import runpy
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

FOLDER = Path(__file__).parents[1] / "notebooks"
RUN = runpy.run_path(str(FOLDER / "run.py"))


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_stored_notebook_was_run_in_order_and_is_clean(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    counts = [cell.execution_count for cell in notebook.cells if cell.cell_type == "code"]
    assert counts == list(range(1, len(counts) + 1))
    assert RUN["faults"](notebook) == []


@pytest.mark.parametrize(
    ("stream", "text"), [("stdout", "/home/me/a"), ("stdout", r"C:\Users\me"), ("stderr", "careful")]
)
def test_paths_and_warnings_are_faults(stream, text):
    cell = new_code_cell(outputs=[new_output("stream", name=stream, text=text)])
    assert RUN["faults"](new_notebook(cells=[cell]))


def test_a_stale_output_fails_until_it_is_refreshed(tmp_path):
    path = tmp_path / "a.ipynb"
    cell = new_code_cell("print(1 + 1)", outputs=[new_output("stream", name="stdout", text="3\n")])
    nbformat.write(new_notebook(cells=[cell]), path)
    assert RUN["main"]([str(path)]) == 1
    assert RUN["main"](["--refresh", str(path)]) == 0
    assert nbformat.read(path, as_version=4).cells[0].outputs[0].text == "2\n"

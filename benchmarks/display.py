"""Time `symid identify` as a whole process beside importing SymPy, and printing and drawing beside deciding."""

import argparse
import runpy
import subprocess
import sys
from functools import partial
from pathlib import Path
from random import Random
from statistics import median
from time import perf_counter, process_time

import symid
from symid.display.table import Table
from symid.limits import MAX_DRAWN_NODES

HERE = Path(__file__).parent
SCALE = runpy.run_path(str(HERE / "scale.py"))
SIZES = {"mixed_graph": (20, 200, 2_000), "latent_graph": (20, 200), "factor_model": (18, 60), "ri_clpm": (8, 16)}


def process_seconds(*arguments: str) -> float:
    started = perf_counter()
    subprocess.run([sys.executable, *arguments], capture_output=True, check=True)
    return perf_counter() - started


def timed(work):
    started = process_time()
    return work(), f"{process_time() - started:.2f}"


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", help="not used: the models are drawn afresh")
    parser.add_argument("--quick", action="store_true", help="only the smallest models")
    options = parser.parse_args(arguments)
    commands = ("-c", "import sympy"), ("-m", "symid", "identify", str(HERE.parent / "examples" / "five_node.dag"))
    runs = [[process_seconds(*command) for command in commands] for _ in range(3 if options.quick else 11)]
    baseline, ours = map(median, zip(*runs))
    print(f"symid identify, five nodes: {ours:.2f} s, {ours / baseline:.2f}x the {baseline:.2f} s of import sympy\n")
    rows = []
    for family, sizes in SIZES.items():
        for size in sizes[: 1 if options.quick else None]:
            model = SCALE[family](size, Random(size))
            report, deciding = timed(partial(symid.identify, model, timeout=20))
            seconds = [timed(work)[1] for work in (report.__str__, report.to_json, report.to_latex)]
            is_drawn = model.graph.size <= MAX_DRAWN_NODES
            drawing = timed(lambda report=report: symid.draw(report).render())[1] if is_drawn else None
            rows.append([family, size, len(report), deciding, *seconds, drawing])
    header = ["family", "observed", "parameters", "identify s", "text s", "JSON s", "LaTeX s", "SVG s"]
    print(Table(header, rows, right=range(1, len(header))))


if __name__ == "__main__":
    main()

"""Time the model readers and writers on small and large models; decoding the same model's JSON is the baseline."""

import argparse
import json
from collections.abc import Callable
from functools import partial
from time import process_time
from timeit import Timer

import symid
from benchmarks.corpus import add_corpus_option, corpus_rows


def seconds(call: Callable[[], object]) -> float:
    calls, total = Timer(call, timer=process_time).autorange()
    return total / calls


def ladder(nodes: int) -> symid.Model:
    """Each node has three parents and one correlated error."""
    paths = [(f"x{j}", f"x{i}") for i in range(nodes) for j in range(max(0, i - 3), i)]
    return symid.Model.from_edges(paths, [(f"x{i - 5}", f"x{i}") for i in range(5, nodes)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    add_corpus_option(parser)
    arguments = parser.parse_args()
    print("| Task | Nodes | Read (ms) | Write (ms) |\n|---|---|---|---|")
    for nodes in (10,) if arguments.quick else (10, 100, 1000):
        model = ladder(nodes)
        formats = {
            "dagitty": (model.to_dagitty, symid.parse),
            "lavaan": (model.to_lavaan, symid.parse),
            "JSON": (model.to_json, symid.parse),
            "NetworkX": (model.to_networkx, symid.Model.from_networkx),
            "baseline: json module": (partial(json.dumps, json.loads(model.to_json())), json.loads),
        }
        for name, (write, read) in formats.items():
            print(f"| {name} | {nodes} | {1e3 * seconds(partial(read, write())):.2f} | {1e3 * seconds(write):.2f} |")
    for name in ("one-latent-6", "lavaan"):
        if (path := arguments.corpus / f"{name}.jsonl").exists():
            texts = [row["model"] for row in corpus_rows(path)[: 100 if arguments.quick else None]]
            start = process_time()
            for text in texts:
                symid.parse(text)
            print(f"| corpus {name}, a model | | {1e3 * (process_time() - start) / len(texts):.2f} | |")


if __name__ == "__main__":
    main()

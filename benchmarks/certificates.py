"""Evidence that the checker establishes, its time beside the search's, and its soundness under mutation.

Finding is `identify` and `certificate()`; checking is `check` on the JSON data. Both are CPU time on fresh models.
The mutation run needs Hypothesis and Singular, and is started from the repository's root.
"""

import argparse
import shutil
import sys
from collections import Counter
from pathlib import Path
from time import process_time

import symid
from benchmarks.corpus import add_corpus_option, corpus_rows

CORPORA = {
    "one-latent-6": 40,
    "two-latents-6": 10,
    "mixed-10": 10,
    "factors-7": 10,
    "cyclic": 4,
    "latent-parents": 4,
    "lavaan": 1,
    "dense-factors": 20,
    "large": 8,
}
"""Each corpus, and which of its models a quick run takes."""
_COLUMNS = ("proved", "probable", "sampled", "open")


def measure(path: Path, every: int, exact: bool, timeout: float) -> tuple[Counter[str], Counter[str]]:
    counts: Counter[str] = Counter()
    seconds: Counter[str] = Counter()
    for row in corpus_rows(path, every):
        model, fresh = symid.parse(row["model"]), symid.parse(row["model"])
        start = process_time()
        report = symid.identify(model, list(row["expected"]), engine="embedded", timeout=timeout)
        found = process_time()
        certificate = report.certificate(timeout)
        written = process_time()
        checked = symid.check(certificate, fresh, exact=exact, timeout=timeout if exact else None)
        seconds.update({"identify": found - start, "certificate": written - found, "check": process_time() - written})
        for name, finding in checked.items():
            counts["open" if finding.reported else finding.evidence] += 1
            counts["verdicts"] += 1
            counts[report[name].method] += 1
            counts[f"{report[name].method} proved"] += finding.evidence == "proved"
    return counts, seconds


def share(part: int, whole: int) -> str:
    return f"{part / whole:.1%}" if whole else "-"


def mutate(count: int) -> None:
    from tests.certificates.mutation import run

    tally, forged = run(count)
    print(f"\n{tally.total():,} mutated certificates, against Singular:")
    for claims in ("false", "true"):
        print(f"  {claims} claims: {tally[claims, 'rejected']:,} rejected, {tally[claims, 'accepted']:,} accepted")
    if forged:
        sys.exit(f"a false certificate was accepted: {forged[0]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a sample of each corpus, and 300 mutations")
    add_corpus_option(parser)
    parser.add_argument("--only", nargs="+", choices=[*CORPORA, "mutations"], default=[*CORPORA, "mutations"])
    parser.add_argument("--exact", action="store_true", help="check with symbolic expansion")
    parser.add_argument("--timeout", type=float, default=10, help="seconds for each stage of each model")
    arguments = parser.parse_args()

    warm = symid.parse("a -> b -> c -> a")
    symid.check(symid.identify(warm).certificate(), warm)  # imports stay outside the clock
    header = ["verdicts", *_COLUMNS, "LF-HTC", "linear", "identify", "write", "check", "ratio"]
    print("Shares of verdicts; shares proved by method; seconds; check / (identify + write)")
    print(f"{'':15}" + "".join(f"{word:>9}" for word in header))
    for name in filter(CORPORA.__contains__, arguments.only):
        every = CORPORA[name] if arguments.quick else 1
        counts, seconds = measure(arguments.corpus / f"{name}.jsonl", every, arguments.exact, arguments.timeout)
        cells = [f"{counts['verdicts']:,}", *(share(counts[level], counts["verdicts"]) for level in _COLUMNS)]
        cells += [share(counts[f"{method} proved"], counts[method]) for method in ("lfhtc", "linear")]
        cells += [f"{seconds[stage]:.2f}" for stage in ("identify", "certificate", "check")]
        cells.append(f"{seconds['check'] / (seconds['identify'] + seconds['certificate']):.2f}")
        print(f"{name:15}" + "".join(f"{cell:>9}" for cell in cells), flush=True)
    if "mutations" in arguments.only:
        if shutil.which("Singular"):
            mutate(300 if arguments.quick else 10_000)
        else:
            print("\nThe mutation run was left out: Singular is not on PATH.")


if __name__ == "__main__":
    main()

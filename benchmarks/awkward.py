"""Count the errors on each awkward case, beside those on its clean form.

python -m benchmarks.awkward [SEED ...]
"""

import sys
import tempfile
from pathlib import Path

import linkage
from benchmarks.awkward_cases import CASES, write
from benchmarks.populations import population
from benchmarks.score_links import score


def errors(case, base, seed, clean):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if write(case, base, folder, seed, clean) == "link":
            run, scored = linkage.link(folder / "a.csv", folder / "b.csv"), "links.csv"
        else:
            run, scored = linkage.dedupe(folder / "records.csv"), "entities.csv"
        out = run.save(folder / "out", report=False)
        return score(out / scored, folder / "truth.csv")["errors"]


if __name__ == "__main__":
    seeds, base = [*map(int, sys.argv[1:])] or [1, 2, 3], population(100_000)
    print("| Case | Errors | Errors in the clean form |\n|---|---|---|")
    for case in CASES:
        counts = ([errors(case, base, seed, clean) for seed in seeds] for clean in (False, True))
        print(f"| `{case}` |", *(f"{', '.join(map(str, some))} |" for some in counts), flush=True)

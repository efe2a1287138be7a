"""Score the defaults on every benchmark set, with no labels and no job file.

LINKAGE_DATA=... python benchmarks/accuracy.py [SET ...]
"""

import os
import sys
import tempfile
from pathlib import Path

from populations import population
from score_links import score

import linkage

PUBLIC = {
    "census_winkler": 0.985,
    "ons_census_cis": 0.9997,
    "febrl4": 0.9995,
    "febrl3": 0.999,
    "splink_fake_1000": 0.96,
    "splink_historical_50k": 0.92,
    "musicbrainz_20k": 0.985,
    "dblp_acm": 0.991,
    "fodors_zagats": 0.985,
    "abt_buy": 0.90,
}
POPULATIONS = {"100000": 850, "1000000": 9800}


def measure(folder):
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "out"
        if (folder / "records.csv").exists():
            linkage.dedupe(folder / "records.csv", id="id").save(out, report=False)
            return score(out / "entities.csv", folder / "truth.csv")
        run = linkage.link(folder / "a.csv", folder / "b.csv", id="id")
        figures = score(run.save(out, report=False) / "links.csv", folder / "truth.csv")
    probability = run.links.probability
    return figures | {"predicted_false": round(float((1 - probability[probability > 0.5]).sum()))}


def main(names):
    for name in names or [*PUBLIC, *POPULATIONS]:
        if name in PUBLIC:
            folder, target = Path(os.environ["LINKAGE_DATA"]) / name, f"F1 {PUBLIC[name]}"
        else:
            folder, target = population(int(name)), f"{POPULATIONS.get(name)} errors"
        figures = "  ".join(f"{key}={value}" for key, value in measure(folder).items())
        print(f"{name:22} target {target:12} {figures}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])

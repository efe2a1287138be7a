"""Do the sample's intervals cover the real rates? The truth stands in for the clerks.

python benchmarks/interval_coverage.py [--people 100000] [--noise 1] [--method electre]
python benchmarks/interval_coverage.py --set febrl4   # A folder in LINKAGE_DATA.
"""

import argparse
import os
from pathlib import Path

import numpy as np
from populations import population

import linkage
from linkage.quality.estimate import Reviewed
from linkage.quality.intervals import binomial_interval
from linkage.quality.strata import Frame
from linkage.quality.truth import read_truth

DEFAULTS = {"people": 100_000, "seed": 1, "noise": 1, "samples": 200, "size": 2000}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name, default in DEFAULTS.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--method", default="electre")
    parser.add_argument("--set")
    args = parser.parse_args()
    if args.set:
        folder = Path(os.environ["LINKAGE_DATA"]) / args.set
    else:
        folder = population(args.people, args.seed, args.noise)
    run = linkage.link(folder / "a.csv", folder / "b.csv", id="id", method=args.method)
    truth, frame = read_truth(folder / "truth.csv", run.roster), Frame.of(run)
    true = truth[frame.rows_a] == truth[frame.rows_b]
    missed, possible, right = np.bincount(frame.classes[true], minlength=3)
    matched = true[frame.classes == 2]
    real = {
        "precision": matched.mean(),
        "recall": right / true.sum(),
        "recall_after_review": (right + possible) / true.sum(),
    }
    links = len(truth) - len(set(truth))
    print(f"{len(matched) - right} false matches; links: {possible} possible, {missed} nonmatch,")
    print(f"{links - true.sum()} out of the sample's sight, {links:,} in all")

    draws = (frame.draw(args.size, seed) for seed in range(args.samples))
    found = [Reviewed(frame, at, 2 * true[at]).rates() for at in draws]
    widths = {}
    for name, value in real.items():
        estimate, low, high = (
            np.array([rates[name][key] for rates in found]) for key in ("estimate", "low", "high")
        )
        widths[name] = np.mean(high - low)
        print(
            f"{name:20} real {value:.5f}  mean estimate {estimate.mean():.5f}  "
            f"coverage {np.mean((low <= value) & (value <= high)):.1%}  width {widths[name]:.5f}"
        )

    # The rival spends its whole sample on the matches.
    size = min(args.size, len(matched))
    hits = np.random.default_rng(0).hypergeometric(right, len(matched) - right, size, args.samples)
    low, high = binomial_interval(hits, size)
    simple = np.mean(high - low)
    print(f"simple random sample: width {simple:.5f}; ours is {widths['precision'] / simple:.2f}")


if __name__ == "__main__":
    main()

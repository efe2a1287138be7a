"""Measure the spine: its errors beside those of linking at once, its drift and its speed.

python -m benchmarks.spine years           made_deliveries, from LINKAGE_DATA
python -m benchmarks.spine sets NAME...    two-file sets from LINKAGE_DATA, a then b
python -m benchmarks.spine drift           twenty yearly deliveries of fictitious people
python -m benchmarks.spine scale 1111112   10,000 records join the 90% of so many people
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import linkage
from benchmarks.deliveries import deliveries, pair_errors, truth_of
from benchmarks.populations import population
from benchmarks.score_links import score

DELIVERY = 10_000


def years(scratch, options):
    folder = Path(os.environ["LINKAGE_DATA"], "made_deliveries")
    truth = pd.read_csv(folder / "truth.csv", index_col="id").entity
    files, spine = sorted(folder.glob("y*.csv")), linkage.Spine(scratch / "spine")
    print("at once:", pair_errors(linkage.link(*files).entities, truth))
    for file in files:
        earlier = len(spine.entities()) if file != files[0] else 0
        step = spine.add(file, file.stem)
        changed = int((spine.changes().step == step.number).sum())
        errors = pair_errors(spine.entities(), truth)
        print(
            f"{file.stem}: {errors}, {changed} of {earlier} ids changed, {step.possible} in doubt"
        )


def sets(scratch, options):
    for name in options.names:
        folder, spine = Path(os.environ["LINKAGE_DATA"], name), linkage.Spine(scratch / name)
        files = folder / "a.csv", folder / "b.csv"
        links = linkage.link(*files).links
        for file in files:
            spine.add(file, file.stem)
        a, b = (side for _, side in spine.entities().groupby("source"))
        found = a.merge(b, on="entity", suffixes=("_a", "_b"))[["id_a", "id_b"]]
        waiting = spine.doubtful_links().query("source_a != source_b")[["id_a", "id_b"]]
        ours = pd.concat(
            [found.assign(**{"class": "match"}), waiting.assign(**{"class": "possible"})]
        )
        for title, pairs in (("link", links[["id_a", "id_b", "class"]]), ("spine", ours)):
            pairs.to_csv(scratch / "pairs.csv", index=False)
            figures = score(scratch / "pairs.csv", folder / "truth.csv")
            print(
                f"{name}, {title}: {figures['matches']} matches, {figures['false_matches']} false; "
                f"{(pairs['class'] == 'possible').sum()} possible; "
                f"{figures['missed_links']} links are neither"
            )


def drift(scratch, options):
    frames = [*deliveries(options.people, options.years, options.seed, options.noise)]
    spine, truth = linkage.Spine(scratch / "spine"), truth_of(frames)
    print("three at once:", pair_errors(linkage.link(*frames[:3]).entities, truth))
    print("year  false  missed  per 1,000 pairs  ids changed  doubtful  most people  seconds")
    for year, frame in enumerate(frames, 1):
        start = time.perf_counter()
        step = spine.add(frame, f"y{year}")
        seconds, entities = time.perf_counter() - start, spine.entities()
        false, missed, true = pair_errors(entities, truth)
        changed = (spine.changes().step == year).sum() / max(len(entities) - len(frame), 1)
        most = truth[entities.id].groupby(entities.entity.to_numpy()).nunique().max()
        print(
            f"{year:4} {false:6} {missed:7} {1000 * (false + missed) / max(true, 1):16.2f} "
            f"{changed:12.3%} {step.possible:9} {most:12} {seconds:8.1f}"
        )


def timed(*arguments):
    """The wall time and the peak memory of the command."""
    program = [sys.executable, "-c", "from linkage.cli import main; main()", *map(str, arguments)]
    start, process = time.perf_counter(), subprocess.Popen(program, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return f"{time.perf_counter() - start:.1f} s, {usage.ru_maxrss / 2**20:.2f} GiB"


def scale(scratch, options):
    """One size for each process, as a child's peak memory starts from its parent's."""
    folder = population(options.people)
    first, spine = folder / "spine", scratch / "spine"
    if not first.exists():
        print("first:", timed("spine", "add", first, folder / "a.csv", "--source", "census"))
    shutil.copytree(first, spine)
    os.sync()
    print(linkage.Spine(spine), f"{(spine / 'spine.sqlite').stat().st_size / 2**30:.2f} GiB")
    others = pd.read_csv(folder / "b.csv", dtype=str, nrows=4 * DELIVERY + 2000)
    for part in range(4):
        others[part * DELIVERY :][:DELIVERY].to_csv(scratch / "part.csv", index=False)
        took = timed("spine", "add", spine, scratch / "part.csv", "--source", "register")
        print(f"  {DELIVERY:,} records{', with the fit' * (part == 0)}: {took}")
    look_up(linkage.Spine(spine), others[4 * DELIVERY :], folder)


def look_up(spine, queries, folder):
    seconds, firsts = [], []
    spine.search(queries[:1])
    for query in queries.to_dict("records"):
        start = time.perf_counter()
        found = spine.search(query)
        seconds.append(time.perf_counter() - start)
        firsts.append((found.register_id[0], found.query_id[0], found["class"][0] == "match"))
    truth = pd.read_csv(folder / "truth.csv", dtype=str)
    true = {*truth[truth.id_b.isin(queries.id)].itertuples(index=False, name=None)}
    matches = {(a, b) for a, b, matched in firsts if matched}
    median, high = 1000 * np.quantile(seconds, [0.5, 0.99])
    print(
        f"  a look-up: median {median:.1f} ms, 99th percentile {high:.1f} ms; of {len(true):,} "
        f"partners {len(matches & true):,} are matches, and {len(matches - true)} matches are false"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    parsers = {f: commands.add_parser(f.__name__) for f in (years, sets, drift, scale)}
    for function, own in parsers.items():
        own.set_defaults(function=function)
    parsers[sets].add_argument("names", nargs="+")
    parsers[scale].add_argument("people", type=int)
    for name, default in {"people": 20_000, "years": 20, "seed": 1, "noise": 0.5}.items():
        parsers[drift].add_argument(f"--{name}", type=type(default), default=default)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        options.function(Path(scratch), options)


if __name__ == "__main__":
    main()

"""Score the defaults, with no labels and no job file, on every benchmark set and on harder cases.

LINKAGE_DATA=... python benchmarks/accuracy.py [PART ...]

The parts are public, further, duplicates, populations, shapes, labels and teach.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from populations import population
from score_links import score

import linkage
from linkage.review.queues import teaching

TARGETS = {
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


FURTHER = ["chicago_childcare", "patentsview", "made_episodes", "made_businesses", "shiw"]
FURTHER += ["patstat", "affiliations", "made_russian", "made_chinese", "made_korean"]
HELD_OUT = ["congress", "baseball", "cora", "amazon_google"]  # Score them, but read no error.
TAUGHT = ["chicago_childcare", "patstat", "affiliations", "splink_historical_50k", "shiw"]
TAUGHT += ["cora", "amazon_google"]


def read(folder, *names):
    return [pd.read_csv(folder / f"{name}.csv", dtype=str, keep_default_na=False) for name in names]


def anonymous(frame):
    return frame.set_axis(["id", *(f"v{n}" for n in range(1, frame.shape[1]))], axis=1)


def measure(inputs, truth, **options):
    """Two files are scored on their links, and one on its entities."""
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "out"
        truth.to_csv(Path(scratch) / "truth.csv", index=False)
        run = (linkage.link if len(inputs) > 1 else linkage.dedupe)(*inputs, id="id", **options)
        result = run.save(out, report=False) / ("links.csv" if len(inputs) == 2 else "entities.csv")
        figures = score(result, Path(scratch) / "truth.csv")
        if len(inputs) == 1:
            figures = score(out / "links.csv", Path(scratch) / "truth.csv") | figures
    if len(inputs) == 2:
        probability = run.links.probability
        figures["predicted_false"] = round((1 - probability[probability > 0.5]).sum())
    return figures


def splink_errors(folder):
    with tempfile.TemporaryDirectory() as scratch:
        script, out = Path(__file__).with_name("splink_baseline.py"), Path(scratch) / "links.csv"
        subprocess.run([sys.executable, script, folder, out], check=True, capture_output=True)
        return score(out, folder / "truth.csv")["errors"]


def read_set(name):
    folder = Path(os.environ["LINKAGE_DATA"]) / name
    return read(folder, *(["records"] if (folder / "records.csv").exists() else "ab"), "truth")


def public():
    for name, target in TARGETS.items():
        *inputs, truth = read_set(name)
        renamed = measure([anonymous(frame) for frame in inputs], truth)
        yield name, {"target": target} | measure(inputs, truth) | {"f1_renamed": renamed["f1"]}


def further():
    for name in FURTHER + HELD_OUT:
        *inputs, truth = read_set(name)
        yield name, measure(inputs, truth)


def duplicates():
    """A census in which some people are there again, as the register has them."""
    for people in (10**5, 10**6):
        a, b, truth = read(population(people), "a", "b", "truth")
        for share in (0, 0.01, 0.05, 0.5):
            again = truth.sample(int(share * len(a)), random_state=0)
            links = linkage.dedupe(pd.concat([a, b[b.id.isin(again.id_b)]]), id="id").links
            matches, errors = links[links["class"] == "match"], _errors(links, again)
            figures = {
                "links": len(again),
                "errors": errors,
                "matches": len(matches),
                "false": len(matches) - len(matches.merge(again)),
                "predicted": round((1 - matches.probability).sum()),
                "possible": len(links) - len(matches),
            }
            yield f"{people:,} people, {share:.0%} twice", figures


def populations():
    for people, seed, noise in ((10**5, 1, 1), (10**5, 2, 1), (10**5, 3, 2), (10**6, 1, 1)):
        folder = population(people, seed, noise)
        a, b, truth = read(folder, "a", "b", "truth")
        others = {
            "errors_renamed": measure([anonymous(a), anonymous(b)], truth)["errors"],
            "errors_no_households": measure([a, b], truth, household=[])["errors"],
            "errors_fellegi_sunter": measure([a, b], truth, method="fellegi-sunter")["errors"],
            "errors_splink": splink_errors(folder),
        }
        yield f"{people:,} people, seed {seed}, noise {noise}", measure([a, b], truth) | others


def shapes():
    a, b, truth = read(population(10**5), "a", "b", "truth")
    links = truth.sample(frac=1, random_state=0)
    shared = len(links) // 19
    only_a, only_b = links[shared : 10 * shared], links[10 * shared :]
    cases = {
        "overlap of 10%": (a[a.id.isin([*links.id_a[:shared], *only_a.id_a])],
                           b[b.id.isin([*links.id_b[:shared], *only_b.id_b])]),
        "one file a hundredth of the other": (a[: len(a) // 100], b),
    }  # fmt: skip
    for name, (ours, theirs) in cases.items():
        within = truth[truth.id_a.isin(ours.id) & truth.id_b.isin(theirs.id)]
        with tempfile.TemporaryDirectory() as scratch:
            for file, frame in (("a", ours), ("b", theirs), ("truth", within)):
                frame.to_csv(Path(scratch) / f"{file}.csv", index=False)
            peer = splink_errors(Path(scratch))
        yield name, measure([ours, theirs], within) | {"errors_splink": peer}
    yield "both files as one, deduplicated", measure([pd.concat([a, b])], truth)


def labels():
    """Labelled pairs are left out of the count, for the run without them too."""
    data = Path(os.environ["LINKAGE_DATA"])
    for folder in (data / "census_winkler", data / "abt_buy", population(10**5)):
        a, b, truth = read(folder, "a", "b", "truth")
        unlabelled = linkage.link(a, b).links
        usable = truth.drop_duplicates("id_a").drop_duplicates("id_b")
        for count in (10, len(usable) // 2):
            given = usable.sample(count, random_state=0)
            errors = [
                _errors(links[~links.id_a.isin(given.id_a)], truth[~truth.id_a.isin(given.id_a)])
                for links in (unlabelled, linkage.link(a, b, labels=given).links)
            ]
            yield f"{folder.name}, {count} labels", {"without": errors[0], "with": errors[1]}


def teach():
    """Errors among the unjudged pairs, after a refit on 200 verdicts from the `teach` queue."""
    for name in TAUGHT:
        *inputs, truth = read_set(name)
        fit = partial(linkage.link if len(inputs) > 1 else linkage.dedupe, *inputs, id="id")
        run = fit()
        ids, true = run.entities.id.to_numpy(), _pair_set(truth)
        judged = [(ids[key >> 32], ids[key & 0xFFFFFFFF]) for key in teaching(run)[:200]]
        matches = np.array([frozenset(pair) in true for pair in judged])
        runs = {"without": run}
        for kind, wrong in (("with", False), ("one_in_20_wrong", np.arange(len(judged)) % 20 == 7)):
            labels = pd.DataFrame(judged, columns=["id_a", "id_b"])
            labels["class"] = np.where(matches ^ wrong, "match", "nonmatch")
            if len(inputs) > 1:  # Labels may not give a record two partners.
                given = labels[matches ^ wrong]
                labels = labels.drop(given.index[given.id_a.duplicated() | given.id_b.duplicated()])
            runs[kind] = fit(labels=labels)
        skipped = set(map(frozenset, judged))
        yield name, {kind: len((_found(one) ^ true) - skipped) for kind, one in runs.items()}


def _found(run):
    one_file = len(run.inputs) == 1
    return _pair_set(run.entities if one_file else run.links[run.links.probability > 0.5])


def _pair_set(frame):
    if "entity" in frame:
        frame = frame.merge(frame, on="entity", suffixes=("_a", "_b")).query("id_a < id_b")
    return set(map(frozenset, zip(frame.id_a, frame.id_b, strict=True)))


def _errors(links, truth):
    found = links[links.probability > 0.5]
    return len(found) + len(truth) - 2 * len(found.merge(truth))


if __name__ == "__main__":
    parts = {
        part.__name__: part
        for part in (public, further, duplicates, populations, shapes, labels, teach)
    }
    for part in sys.argv[1:] or parts:
        for name, figures in parts[part]():
            print(f"{name}:", *(f"{key}={value}" for key, value in figures.items()), flush=True)

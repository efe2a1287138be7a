"""Time every registered comparator on one core, on random pairs of 20,000 values.

LINKAGE_DATA=... python benchmarks/comparators.py [NAME ...]

Names, titles and lists of authors are made from dblp_acm. Other values are random.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from linkage.clean.column import Column
from linkage.compare.registry import comparators
from linkage.fields import List, spelling
from linkage.read import Layout

VALUES, PAIRS = 20_000, 200_000
SAMPLES = {
    "date": "dates",
    **dict.fromkeys(["number", "code"], "numbers"),
    "years": "years",
    "email": "emails",
    "address": "addresses",
    "distance": "points",
    "mutual_friends": "lists",
    **dict.fromkeys(["tfidf", "tfidf_ngrams", "tf_cosine", "jaccard", "ppm"], "titles"),
}


def samples(random):
    papers = pd.read_csv(Path(os.environ["LINKAGE_DATA"]) / "dblp_acm" / "a.csv").dropna()
    authors = papers["authors"].str.split(", ").explode()

    def drawn(pieces, count, separator=" "):
        return pa.array(map(separator.join, random.choice(list(pieces), (VALUES, count))))

    days = np.datetime64("1930-01-01") + random.integers(30_000, size=VALUES)
    names = spelling.name(drawn(authors.str.split().explode(), 2))
    return {
        "names": names,
        "emails": pa.array(f"{name.replace(' ', '')}@mailorg" for name in names.to_pylist()),
        "addresses": pa.array(f"{n % 200} {name} st" for n, name in enumerate(names.to_pylist())),
        "years": pa.array(str(day)[:4] for day in days),
        "titles": spelling.plain(drawn(papers["title"].str.split().explode(), 8)),
        "lists": List().clean(drawn(authors, 20, ";"), Layout()),
        "dates": pa.array(str(day).replace("-", "") for day in days),
        "numbers": pa.array(map(str, random.integers(10**6, size=VALUES))),
        "points": pa.array(f"{a:.4f} {b:.4f}" for a, b in random.uniform(0, 60, (VALUES, 2))),
    }


def timed(work, *arguments, **options):
    """The result, and the least CPU time of three calls, as the first may compile."""
    seconds = []
    for _ in range(3):
        start = time.process_time()
        result = work(*arguments, **options)
        seconds.append(time.process_time() - start)
    return result, min(seconds)


def prepare(name, values, **options):
    column = Column.stack([Column.of(values)])
    return column, comparators()[name].scorer(column, **options)


def main(names, gazetteer):
    random = np.random.default_rng(0)
    values = samples(random)
    places = pd.DataFrame({"name": values["names"].unique().to_pylist()})
    places[["latitude", "longitude"]] = random.uniform(0, 60, (len(places), 2)).round(4)
    places.to_csv(gazetteer, index=False)
    print("| Comparator | Values | Preparing, ms | Million pairs a second |\n|---|---|---|---|")
    for name in names or sorted(comparators()):
        sample = SAMPLES.get(name, "names")
        options = {"gazetteer": gazetteer} if name == "place_distance" else {}
        (column, score), preparing = timed(prepare, name, values[sample], **options)
        _, scoring = timed(score, *random.choice(column.codes, (2, PAIRS)))
        print(f"| {name} | {sample} | {preparing * 1000:.0f} | {PAIRS / scoring / 1e6:.2f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1:], Path(scratch) / "places.csv")

"""Our blockers and comparators against recordlinkage's own, with the same pairs and scores.

python benchmarks/adapters.py [--people 100000] [--repeats 3] [--cpu]
"""

import argparse
import time
from functools import partial

import numpy as np
import pandas as pd
import recordlinkage
from populations import population
from recordlinkage import compare as their_features
from recordlinkage import index as their_blockers

from linkage import adapters

PASSES = [["first_name", "surname"], ["dob"], ["street", "house_number"]]


def blockers(module):
    passes = [module.Block(keys) for keys in PASSES]
    return {
        "Block, surname": [module.Block("surname")],
        "Block, dob": [module.Block("dob")],
        "Block, first name and surname": [module.Block(PASSES[0])],
        "Block, three passes": [adapters.AnyOf(*passes)] if module is adapters else passes,
        "SortedNeighbourhood, surname, window 3": [module.SortedNeighbourhood("surname")],
        "SortedNeighbourhood, dob, window 5": [module.SortedNeighbourhood("dob", window=5)],
    }


def features(column, method):
    """Theirs and ours."""
    ours = adapters.Similarity(column, column, method, missing_value=0)
    if method == "exact":
        return their_features.Exact(column, column), ours
    return their_features.String(column, column, method), ours


def overhead(people=100_000, repeats=3, clock=time.perf_counter):
    """The seconds that recordlinkage.Compare takes around a feature that does nothing."""
    a, b = frames(people)
    pairs, idle = their_blockers.Block("dob").index(a, b), recordlinkage.Compare()
    idle.compare_vectorized(lambda left, right: np.zeros(len(left)), "surname", "surname")
    return race([partial(idle.compute, pairs, a, b)], repeats, clock)[1][0]


def frames(people):
    folder = population(people)
    return [pd.read_csv(folder / f"{side}.csv", dtype=str, index_col="id") for side in "ab"]


def race(works, repeats, clock):
    """Each work's result and best time. They alternate, and the first round compiles."""
    results, times = [work() for work in works], np.empty((repeats, len(works)))
    for round, at in np.ndindex(times.shape):
        start = clock()
        works[at]()
        times[round, at] = clock() - start
    return results, times.min(axis=0).tolist()


def row(task, pairs, theirs, ours):
    return {"task": task, "pairs": pairs, "theirs": theirs, "ours": ours, "ratio": theirs / ours}


def rows(people=100_000, repeats=3, clock=time.perf_counter):
    """A dict for each task: its pairs, both times in seconds, and their ratio."""
    a, b = frames(people)
    table = []
    for task in blockers(adapters):
        indexes = [recordlinkage.Index(blockers(m)[task]) for m in (their_blockers, adapters)]
        (theirs, ours), times = race([partial(i.index, a, b) for i in indexes], repeats, clock)
        assert np.array_equal(*(sorted_keys(pairs, a, b) for pairs in (theirs, ours))), task
        table.append(row(task, len(ours), *times))

    pairs = recordlinkage.Index(their_blockers.Block("dob")).index(a, b)
    for method in ("levenshtein", "jaro_winkler", "exact"):
        theirs, ours = features("surname", method)
        compares = [recordlinkage.Compare([theirs]), recordlinkage.Compare([ours])]
        compares.append(adapters.Compare([ours]))
        scores, times = race([partial(c.compute, pairs, a, b) for c in compares], repeats, clock)
        assert all(np.allclose(scores[0], other, rtol=0, atol=1e-6) for other in scores), method
        for name, seconds in zip(("recordlinkage", "adapters"), times[1:], strict=True):
            table.append(row(f"{method}, in {name}.Compare", len(pairs), times[0], seconds))
    return table


def sorted_keys(pairs, a, b):
    rows_a, rows_b = (
        frame.index.get_indexer(level)[codes]
        for frame, level, codes in zip((a, b), pairs.levels, pairs.codes, strict=True)
    )
    return np.sort(rows_a * len(b) + rows_b)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--cpu", action="store_true", help="measure CPU time, not wall time")
    options = parser.parse_args()
    clock = time.process_time if options.cpu else time.perf_counter
    table = pd.DataFrame(rows(options.people, options.repeats, clock))
    print(table.to_string(index=False, float_format="{:.3f}".format))
    idle = overhead(options.people, options.repeats, clock)
    print(f"recordlinkage.Compare takes {idle:.3f} s around a feature that does nothing.")

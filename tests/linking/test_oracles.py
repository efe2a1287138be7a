"""Blocking, rivalry and clustering against slow and obvious versions of themselves."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

from linkage.block import index
from linkage.block.keys import make_key
from linkage.clean.prepare import prepare
from linkage.job import Job
from linkage.sort import clustering
from linkage.sort.rivalry import availability

LABELS = {
    "x": lambda record: {record.x} - {""},
    "y": lambda record: {record.y} - {""},
    "x:initial": lambda record: {record.x[:1]} - {""},
    "y:words": lambda record: set(record.y.split()),
}


@pytest.mark.parametrize("sizes", [[40], [25, 15], [10, 20, 15]])
@pytest.mark.parametrize("seed", range(3))
def test_blocking_makes_exactly_the_pairs_that_share_a_key(sizes, seed, monkeypatch):
    random = np.random.default_rng(seed)
    values = {"x": ["", "ab", "ac", "bc", "cd"], "y": ["", "p", "p q", "q r", "s s", "t"]}
    frames = [pd.DataFrame({c: random.choice(v, n) for c, v in values.items()}) for n in sizes]
    job = Job.load({"fields": {name: {"columns": [name], "kind": "name"} for name in values}})
    records = prepare(frames, job, [])[2]
    rows = list(pd.concat(frames, keys=range(len(sizes))).iloc[records.rows].itertuples())
    passes = [["x", "y"], ["x:initial", "y:words"], ["x"]]

    expected = {}
    for (i, a), (j, b) in combinations(enumerate(rows), 2):
        made = [all(LABELS[key](a) & LABELS[key](b) for key in keys) for keys in passes]
        if any(made) and (len(sizes) == 1 or a.Index[0] != b.Index[0]):
            expected[i, j] = made.index(True)

    monkeypatch.setattr(index, "SLICE_PAIRS", 20)
    indexes = [index.build_index(records, [make_key(records, k) for k in keys]) for keys in passes]
    parts = [index.merged_pairs(indexes, *span) for span in index.slices(indexes)]
    assert [((i, j), n) for i, j, n in np.hstack(parts).T.tolist()] == sorted(expected.items())
    assert indexes[0].pair_count == list(expected.values()).count(0)


def by_enumeration(left, right, log_odds):
    chosen = np.array(list(product([False, True], repeat=len(left))))
    chosen = chosen[[len({*left[c], *right[c]}) == 2 * c.sum() for c in chosen]]
    weights = np.exp(chosen @ log_odds)
    return weights @ chosen / weights.sum()


def by_propagation(left, right, log_odds):
    return 1 / (1 + np.exp(-log_odds - availability(left, right, log_odds)))


@pytest.mark.parametrize("seed", range(10))
def test_rivalry_is_exact_on_trees(seed):
    random, sides, edges = np.random.default_rng(seed), ([0], [1]), [(0, 1)]
    for node in range(2, 10):
        side = random.integers(2)
        edges.append((node, random.choice(sides[1 - side]))[:: 1 - 2 * side])
        sides[side].append(node)
    graph = *np.array(edges, np.int32).T.copy(), random.normal(2, 4, len(edges))
    assert by_propagation(*graph) == pytest.approx(by_enumeration(*graph), abs=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_rivalry_is_close_where_households_make_loops(seed):
    left, right = np.array(list(product(range(3), range(3, 6))), np.int32).T.copy()
    log_odds = np.random.default_rng(seed).normal(np.where(right - left == 3, 8, 0), 2)
    graph = left, right, log_odds
    assert by_propagation(*graph) == pytest.approx(by_enumeration(*graph), abs=0.05)


@pytest.mark.parametrize("seed", range(10))
def test_clustering_is_average_linkage(seed, monkeypatch):
    monkeypatch.setattr(clustering, "LENIENCE", 1)
    random, count = np.random.default_rng(seed), 14
    matrix = np.triu(random.random((count, count)) * (random.random((count, count)) < 0.7), 1)
    left, right = np.nonzero(matrix)
    found, _ = clustering.cluster(left, right, matrix[left, right], np.array([0, count]))

    def mean(pair):
        return (matrix + matrix.T)[np.ix_(*pair)].mean()

    groups = {(record,) for record in range(count)}
    while mean(best := max(combinations(groups, 2), key=mean)) > 0.5:
        groups = groups - set(best) | {tuple(sorted(best[0] + best[1]))}
    assert {tuple(np.flatnonzero(found == group)) for group in found} == groups

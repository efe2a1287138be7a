"""The one-to-one constraint and clustering against slow and obvious versions of themselves."""

from itertools import combinations, product

import numpy as np
import pytest

from linkage.resolve import clusters
from linkage.resolve.one_to_one import availability


def by_enumeration(left, right, log_odds):
    chosen = np.array(list(product([False, True], repeat=len(left))))
    chosen = chosen[[len({*left[c], *right[c]}) == 2 * c.sum() for c in chosen]]
    weights = np.exp(chosen @ log_odds)
    return weights @ chosen / weights.sum()


def by_propagation(left, right, log_odds):
    return 1 / (1 + np.exp(-log_odds - availability(left, right, log_odds)))


@pytest.mark.parametrize("seed", range(10))
def test_belief_propagation_is_exact_on_trees(seed):
    random, sides, edges = np.random.default_rng(seed), ([0], [1]), [(0, 1)]
    for node in range(2, 10):
        side = random.integers(2)
        edges.append((node, random.choice(sides[1 - side]))[:: 1 - 2 * side])
        sides[side].append(node)
    graph = *np.array(edges, np.int32).T.copy(), random.normal(2, 4, len(edges))
    assert by_propagation(*graph) == pytest.approx(by_enumeration(*graph), abs=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_belief_propagation_is_close_where_households_make_loops(seed):
    left, right = np.array(list(product(range(3), range(3, 6))), np.int32).T.copy()
    log_odds = np.random.default_rng(seed).normal(np.where(right - left == 3, 8, 0), 2)
    graph = left, right, log_odds
    assert by_propagation(*graph) == pytest.approx(by_enumeration(*graph), abs=0.05)


@pytest.mark.parametrize("seed", range(10))
def test_clustering_is_average_linkage(seed, monkeypatch):
    monkeypatch.setattr(clusters, "LENIENCE", 1)
    random, count = np.random.default_rng(seed), 14
    matrix = np.triu(random.random((count, count)) * (random.random((count, count)) < 0.7), 1)
    left, right = np.nonzero(matrix)
    found, *_ = clusters.cluster(left, right, matrix[left, right], np.array([0, count]))

    def mean(pair):
        return (matrix + matrix.T)[np.ix_(*pair)].mean()

    groups = {(record,) for record in range(count)}
    while mean(best := max(combinations(groups, 2), key=mean)) > 0.5:
        groups = groups - set(best) | {tuple(sorted(best[0] + best[1]))}
    assert {tuple(np.flatnonzero(found == group)) for group in found} == groups

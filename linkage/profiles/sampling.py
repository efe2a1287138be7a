"""The paper's labelled pairs: folds that share no entity, and nonmatches drawn within them."""

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from linkage.arrays import Ints, ranges
from linkage.errors import InputError
from linkage.graph import Graph


def draw_pairs(
    matches: Ints,
    nonmatches: Ints,
    files: Ints,
    sounds: Ints,
    *,
    folds: int,
    negatives: int,
    max_matches: int,
    seed: int,
) -> pd.DataFrame:
    """A row for each pair: `left`, `right`, `match`, `fold` and `similar_names`.

    Labelled pairs come as two rows of records. `files` is 0 or 1 for each record, and records
    whose names sound alike share a number in `sounds`, where -1 is no name.
    """
    random = np.random.default_rng(seed)
    graph = Graph.from_indices(np.arange(len(files)), matches[0], matches[1])
    count, entity = connected_components(graph.adjacency)
    matches = random.permutation(np.unique(np.sort(matches, axis=0), axis=1), axis=1)
    matches = matches[:, :max_matches]
    matched = np.isin(np.arange(count), entity[matches[0]])
    if matched.sum() < folds:
        raise InputError(
            f"The truth matches {matched.sum()} entities, too few for {folds} folds. "
            "Give more matches, or ask for fewer folds."
        )
    # Matched entities are dealt first, so that every fold has its share.
    fold = (np.argsort(np.lexsort([random.random(count), ~matched])) % folds)[entity]

    anchors = np.unique(matches)
    named = anchors[sounds[anchors] >= 0]
    left, right = np.hstack(
        [
            matches,
            nonmatches[:, fold[nonmatches[0]] == fold[nonmatches[1]]],
            _strangers(anchors, fold, files, entity, negatives, random),
            _strangers(named, sounds * folds + fold, files, entity, 1, random),
        ]
    )
    left, right = np.unique(np.sort([left, right], axis=0), axis=1)
    match = entity[left] == entity[right]
    if len(np.unique(fold[left[~match]])) < 2:
        raise InputError(
            "The folds are too small to hold nonmatches. Give more records, or ask for fewer folds."
        )
    similar = (sounds[left] == sounds[right]) & (sounds[left] >= 0)
    return pd.DataFrame(
        {"left": left, "right": right, "match": match, "fold": fold[left], "similar_names": similar}
    )


def _strangers(
    anchors: Ints, groups: Ints, files: Ints, entity: Ints, count: int, random: np.random.Generator
) -> Ints:
    """Pair each anchor with up to `count` other entities of its group, from the other file."""
    pools = groups * 2 + files
    order = np.lexsort([random.random(len(pools)), pools])
    starts = np.searchsorted(pools[order], pools[anchors] ^ 1)
    sizes = np.searchsorted(pools[order], pools[anchors] ^ 1, "right") - starts
    tries = np.minimum(sizes, count + 1)  # One of them may be the anchor's partner.
    places = ranges(random.integers(np.maximum(sizes, 1)), tries) % np.repeat(sizes, tries)
    pairs = np.array([np.repeat(anchors, tries), order[np.repeat(starts, tries) + places]])
    pairs = pairs[:, entity[pairs[0]] != entity[pairs[1]]]
    return pairs[:, np.arange(pairs.shape[1]) - np.searchsorted(pairs[0], pairs[0]) < count]

"""Mark the records whose entity rests on a pair that is still possible."""

import numpy as np
from scipy.sparse import coo_array

from linkage.arrays import Ints, Mask
from linkage.classify.known import MATCH, POSSIBLE


def doubtful_records(left: Ints, right: Ints, classes: Ints, clusters: Ints) -> Mask:
    """By record, whether a verdict on a possible pair could change its entity.

    That holds for both records of a possible pair between two entities. Within an entity, it holds
    for each part that only possible pairs attach, unless the part is most of the entity: one stray
    record should not cast doubt on hundreds that match each other.

    >>> chain, classes = (np.arange(2), np.arange(1, 3)), np.array([MATCH, POSSIBLE])
    >>> doubtful_records(*chain, classes, clusters=np.array([0, 0, 2])).tolist()
    [False, True, True]
    >>> doubtful_records(*chain, classes, clusters=np.array([0, 0, 0])).tolist()
    [False, False, True]
    """
    count, possible = len(clusters), np.flatnonzero(classes == POSSIBLE)
    ends = np.array([left[possible], right[possible]])
    inside = clusters[ends[0]] == clusters[ends[1]]
    doubtful = _marked(ends[:, ~inside], count)
    if not inside.any():
        return doubtful
    from scipy.sparse.csgraph import connected_components  # Slow to import, and often not needed.

    # A part is a set of records that matches connect. Few entities can have more than one.
    ends = ends[:, inside]
    at = np.flatnonzero(_marked(clusters[ends], count)[clusters][left] & (classes == MATCH))
    at = at[clusters[left[at]] == clusters[right[at]]]  # Verdicts can contradict a match.
    matches = coo_array((np.ones(len(at), bool), (left[at], right[at])), shape=(count, count))
    parts = connected_components(matches, directed=False)[1]
    main = 2 * np.bincount(parts)[parts] > np.bincount(clusters)[clusters]
    return doubtful | (_marked(parts[ends], count)[parts] & ~main)


def _marked(numbers: Ints, count: int) -> Mask:
    marked = np.zeros(count, bool)
    marked[numbers] = True
    return marked

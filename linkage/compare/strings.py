"""Character-level similarities, computed on packed code points without the interpreter lock."""

from functools import partial

import numpy as np

from linkage.arrays import Floats, Ints
from linkage.clean.column import Column
from linkage.compare.registry import Scorer, register
from linkage.kernel import kernel

ZERO, ONE, TWO, TOP = (np.uint64(n) for n in (0, 1, 2, 63))


@register("exact")
def exact(column: Column) -> Scorer:
    return lambda left, right: (left == right).astype(np.float32)


@register("levenshtein")
def levenshtein(column: Column) -> Scorer:
    """One less the share of the longer value that must be inserted, deleted or replaced."""
    return partial(_edit_similarity, *column.characters, _scratch(column), ZERO)


@register("edit")
def edit(column: Column) -> Scorer:
    """As `levenshtein`, but swapping two neighbours is one edit (optimal string alignment)."""
    return partial(_edit_similarity, *column.characters, _scratch(column), ~ZERO)


@register("jaro_winkler")
def jaro_winkler(column: Column) -> Scorer:
    return partial(_jaro_winkler, *column.characters, _scratch(column)[1])


def _scratch(column: Column) -> tuple[int, int]:
    """The room that a kernel needs: for every letter, and for the longest value."""
    characters, offsets = column.characters
    return int(characters.max(initial=0)) + 1, int(np.diff(offsets).max(initial=0))


# The kernels index with unsigned numbers, which spares a test for negative ones at every step.
@kernel(error_model="numpy")
def _edit_similarity(
    text: Ints, offsets: Ints, scratch: tuple[int, int], swaps: np.uint64, left: Ints, right: Ints
) -> Floats:
    """Hyyrö's bit-parallel distance: a word holds 64 rows of the table's differences."""
    scores = np.empty(len(left), np.float32)
    places = np.zeros(scratch[0], np.uint64)
    carries = np.empty(scratch[1], np.uint64)  # What each column hands to the next band of rows.
    a_starts, a_ends, b_starts, b_ends = _spans(offsets, left, right)
    for pair in range(len(left)):
        a, a_end, b, b_end = a_starts[pair], a_ends[pair], b_starts[pair], b_ends[pair]
        band, change = a, ZERO
        while band < a_end:
            rows = min(TOP + ONE, a_end - band)
            for row in range(rows):
                places[text[band + row]] |= ONE << row
            up, down, same, previous, last, change = ~ZERO, ZERO, ZERO, ZERO, rows - ONE, ZERO
            for column in range(b_end - b):
                carry = ONE if band == a else carries[column]
                equal = places[text[b + column]]
                fresh = ~same & equal
                swapped = (fresh << ONE | carry >> TWO) & previous & swaps
                free = equal | carry >> ONE & ONE
                same = ((free & up) + up) ^ up | free | down | swapped
                more, less = down | ~(same | up), same & up
                change += (more >> last & ONE) - (less >> last & ONE)
                if band + rows < a_end:
                    carries[column] = more >> TOP | less >> TOP << ONE | fresh >> TOP << TWO
                more, less = more << ONE | carry & ONE, less << ONE | carry >> ONE & ONE
                up, down, previous = less | ~(same | more), more & same, equal
            for row in range(rows):
                places[text[band + row]] = 0
            band += rows
        scores[pair] = 1 - (a_end - a + change) / max(a_end - a, b_end - b)
    return scores


@kernel(error_model="numpy")
def _jaro_winkler(text: Ints, offsets: Ints, longest: int, left: Ints, right: Ints) -> Floats:
    scores = np.zeros(len(left), np.float32)
    taken = np.zeros(longest, np.bool_)
    common = np.empty(longest, np.uint32)
    a_starts, a_ends, b_starts, b_ends = _spans(offsets, left, right)
    for pair in range(len(left)):
        a, b = a_starts[pair], b_starts[pair]
        a_size, b_size = a_ends[pair] - a, b_ends[pair] - b
        reach = max(max(a_size, b_size) // TWO, ONE) - ONE
        found = seen = crossed = prefix = ZERO
        for i in range(a_size):
            for j in range(max(i, reach) - reach, min(b_size, i + reach + ONE)):
                if text[a + i] == text[b + j] and not taken[j]:
                    taken[j], common[found] = True, text[a + i]
                    found += ONE
                    break
        if found == 0:
            continue
        for j in range(b_size):
            if taken[j]:
                crossed += np.uint64(common[seen] != text[b + j])
                seen += ONE
                taken[j] = False
        jaro = (found / a_size + found / b_size + (found - crossed // TWO) / found) / 3
        while prefix < min(TWO + TWO, a_size, b_size) and text[a + prefix] == text[b + prefix]:
            prefix += ONE
        scores[pair] = jaro + 0.1 * prefix * (1 - jaro) if jaro > 0.7 else jaro
    return scores


@kernel()
def _spans(offsets: Ints, left: Ints, right: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """Looking all the values up first lets the processor fetch many at once."""
    spans = np.empty((4, len(left)), np.uint64)
    for pair in range(len(left)):
        spans[0, pair], spans[1, pair] = offsets[left[pair]], offsets[left[pair] + 1]
        spans[2, pair], spans[3, pair] = offsets[right[pair]], offsets[right[pair] + 1]
    return spans[0], spans[1], spans[2], spans[3]

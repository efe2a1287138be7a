"""Character-level similarities, computed on packed code points without the interpreter lock."""

from functools import partial

import numpy as np
from numba import njit

from linkage.arrays import Floats, Ints
from linkage.clean.column import Column
from linkage.compare.registry import Scorer, register

ZERO, ONE, TWO, TOP = (np.uint64(n) for n in (0, 1, 2, 63))


@register("exact")
def exact(column: Column) -> Scorer:
    return lambda left, right: (left == right).astype(np.float32)


@register("levenshtein")
def levenshtein(column: Column) -> Scorer:
    """One less the share of the longer value that must be inserted, deleted or replaced."""
    return partial(_edit_similarity, *column.characters, _alphabet_size(column), ZERO)


@register("edit")
def edit(column: Column) -> Scorer:
    """As `levenshtein`, but swapping two neighbours is one edit (optimal string alignment)."""
    return partial(_edit_similarity, *column.characters, _alphabet_size(column), ~ZERO)


@register("jaro_winkler")
def jaro_winkler(column: Column) -> Scorer:
    return partial(_jaro_winkler, *column.characters, _longest(column))


def _alphabet_size(column: Column) -> int:
    return int(column.characters[0].max(initial=0)) + 1


def _longest(column: Column) -> int:
    return int(np.diff(column.characters[1]).max(initial=0))


@njit(cache=True, nogil=True)
def _edit_similarity(
    text: Ints, offsets: Ints, alphabet: int, swaps: np.uint64, left: Ints, right: Ints
) -> Floats:
    """Hyyrö's bit-parallel distance: a word holds 64 rows of the table's differences."""
    scores = np.empty(len(left), np.float32)
    places = np.zeros(alphabet, np.uint64)
    carries = np.empty(64, np.uint64)  # What each column hands to the next band of 64 rows.
    for pair in range(len(left)):
        a, a_end = offsets[left[pair]], offsets[left[pair] + 1]
        b, b_end = offsets[right[pair]], offsets[right[pair] + 1]
        if b_end - b > len(carries):
            carries = np.empty(b_end - b, np.uint64)
        distance = a_end - a
        for band in range(a, a_end, 64):
            rows = min(64, a_end - band)
            for row in range(rows):
                places[text[band + row]] |= ONE << np.uint64(row)
            up, down, same, previous, last = ~ZERO, ZERO, ZERO, ZERO, np.uint64(rows - 1)
            change = 0
            for column in range(b_end - b):
                carry = ONE if band == a else carries[column]
                equal = places[text[b + column]]
                fresh = ~same & equal
                swapped = (fresh << ONE | carry >> TWO) & previous & swaps
                free = equal | carry >> ONE & ONE
                same = ((free & up) + up) ^ up | free | down | swapped
                more, less = down | ~(same | up), same & up
                change += np.int64(more >> last & ONE) - np.int64(less >> last & ONE)
                carries[column] = more >> TOP | less >> TOP << ONE | fresh >> TOP << TWO
                more, less = more << ONE | carry & ONE, less << ONE | carry >> ONE & ONE
                up, down, previous = less | ~(same | more), more & same, equal
            for row in range(rows):
                places[text[band + row]] = 0
            distance = a_end - a + change
        scores[pair] = 1 - distance / max(a_end - a, b_end - b)
    return scores


@njit(cache=True, nogil=True)
def _jaro_winkler(text: Ints, offsets: Ints, longest: int, left: Ints, right: Ints) -> Floats:
    scores = np.zeros(len(left), np.float32)
    taken = np.zeros(longest, np.bool_)
    common = np.empty(longest, np.uint32)
    for pair in range(len(left)):
        a, b = offsets[left[pair]], offsets[right[pair]]
        a_size, b_size = offsets[left[pair] + 1] - a, offsets[right[pair] + 1] - b
        reach, found = max(max(a_size, b_size) // 2 - 1, 0), 0
        for i in range(a_size):
            for j in range(max(0, i - reach), min(b_size, i + reach + 1)):
                if text[a + i] == text[b + j] and not taken[j]:
                    taken[j], common[found] = True, text[a + i]
                    found += 1
                    break
        if found == 0:
            continue
        seen = crossed = prefix = 0
        for j in range(b_size):
            if taken[j]:
                crossed += common[seen] != text[b + j]
                seen += 1
                taken[j] = False
        jaro = (found / a_size + found / b_size + (found - crossed // 2) / found) / 3
        while prefix < min(4, a_size, b_size) and text[a + prefix] == text[b + prefix]:
            prefix += 1
        scores[pair] = jaro + 0.1 * prefix * (1 - jaro) if jaro > 0.7 else jaro
    return scores

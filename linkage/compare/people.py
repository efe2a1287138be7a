"""Comparators for people's names."""

from functools import cache

import numpy as np
import pyarrow as pa
from nicknames import name_triplets

from linkage.arrays import Floats, Ints, Mask, find, ranges
from linkage.clean.column import Column
from linkage.compare.registry import Scorer, register
from linkage.compare.strings import edit, jaro_winkler

# Where these relations rank among misspellings. What each rank is worth is learned.
NICKNAME, INITIAL, PART = 0.86, 0.76, 0.94
MOST_WORDS = 6


@register("name")
def name(column: Column) -> Scorer:
    """Spelling, initials, and a part of a compound name against the whole."""
    return _with_compounds(column, _spelling(column), _spelling(column.words[0]))


@register("given_name")
def given_name(column: Column) -> Scorer:
    """As `name`, with nicknames."""
    return _with_compounds(column, _familiar(column), _familiar(column.words[0]))


@register("full_name")
def full_name(column: Column) -> Scorer:
    """Words in any order. The least alike counts for half: relatives share all the others."""
    whole, word = edit(column), _familiar(column.words[0])

    def score(left: Ints, right: Ints) -> Floats:
        best, starts = _best_words(column, word, left, right)
        sizes = np.diff(starts, append=len(best))
        words = (np.add.reduceat(best, starts) / sizes + np.minimum.reduceat(best, starts)) / 2
        return np.maximum(0.98 * words * np.where(sizes > 1, 1, INITIAL), whole(left, right) ** 2)

    return score


@cache
def _nicknames() -> tuple[Ints, Mask]:
    """The listed names' hashes in order, and which two are a name and its nickname.

    The table has one more row and column, for a name that is not listed.
    """
    rows = [row for row in name_triplets() if row.relationship == "has_nickname"]
    names = Column.of(pa.array([row.name1 for row in rows] + [row.name2 for row in rows]))
    hashes, at = np.unique(names.hashes[names.codes].view(np.int64), return_inverse=True)
    (formal, short), related = np.split(at, 2), np.zeros((len(hashes) + 1,) * 2, bool)
    related[formal, short] = related[short, formal] = True
    return hashes, related


def _spelling(column: Column) -> Scorer:
    by_edits, by_order = edit(column), jaro_winkler(column)
    characters, offsets = column.characters
    letter, is_initial = characters[offsets[:-1]], np.diff(offsets) == 1

    def score(left: Ints, right: Ints) -> Floats:
        scores = (by_edits(left, right) + by_order(left, right)) / 2
        scores[(is_initial[left] | is_initial[right]) & (letter[left] == letter[right])] = INITIAL
        scores[left == right] = 1
        return scores

    return score


def _familiar(column: Column) -> Scorer:
    spelling = _spelling(column)
    listed, related = _nicknames()
    place = find(listed, column.hashes.view(np.int64)).astype(np.int16)

    def score(left: Ints, right: Ints) -> Floats:
        return np.maximum(
            spelling(left, right), related[place[left], place[right]] * np.float32(NICKNAME)
        )

    return score


def _with_compounds(column: Column, whole: Scorer, word: Scorer) -> Scorer:
    is_compound = np.diff(column.words[1]) > 1

    def score(left: Ints, right: Ints) -> Floats:
        scores = whole(left, right)
        at = np.flatnonzero(is_compound[left] | is_compound[right])
        if len(at):
            best, starts = _best_words(column, word, left[at], right[at])
            scores[at] = np.maximum(scores[at], PART * np.minimum.reduceat(best, starts))
        return scores

    return score


def _best_words(column: Column, word: Scorer, left: Ints, right: Ints) -> tuple[Floats, Ints]:
    """Each word of the shorter value's best score in the other, and where each pair's start."""
    words, offsets = column.words
    sizes = np.minimum(np.diff(offsets), MOST_WORDS)
    # The hash breaks ties, so that the score does not depend on which side is which.
    rank = sizes.astype(np.uint64) << np.uint64(60) | column.hashes >> np.uint64(4)
    swap = rank[left] > rank[right]
    short, long = np.where(swap, right, left), np.where(swap, left, right)
    own = words.codes[ranges(offsets[short], sizes[short])]
    other = np.repeat(long, sizes[short])
    tries = sizes[other]
    scores = word(np.repeat(own, tries), words.codes[ranges(offsets[other], tries)])
    best = np.maximum.reduceat(scores, np.cumsum(tries) - tries)
    return best, np.cumsum(sizes[short]) - sizes[short]

"""Comparators for text: the cosine of weighted words or character n-grams."""

from functools import partial

import numpy as np
import pyarrow.compute as pc

from linkage.arrays import Floats, Ints, ranges
from linkage.clean.column import Column
from linkage.compare.registry import Scorer, register
from linkage.kernel import kernel

REPLACED = 0.94  # Just short of the comparison level at which two texts are close.


@register("tfidf")
def tfidf(column: Column) -> Scorer:
    """The TF-IDF cosine of words."""
    words, offsets = column.words
    return _cosine(column, np.diff(offsets), words.hashes[words.codes])[0]


@register("tfidf_ngrams")
def tfidf_ngrams(column: Column, size: int = 3, emphasis: float = 1.5) -> Scorer:
    """The TF-IDF cosine of character n-grams, blind to spaces, which writers place at whim.

    The inverse document frequency is raised to the power `emphasis`.
    """
    return _cosine(column, *_spaceless_ngrams(column, size), emphasis)[0]


@register("containment")
def containment(column: Column, size: int = 3, emphasis: float = 1.5) -> Scorer:
    """How much of the lesser text lies in the other: a · b / min(|a|², |b|²).

    The vectors are those of `tfidf_ngrams`. They make little of common words, such as a size or a
    colour, so a pair in which each text has a word of its own scores at most `REPLACED`.
    Only equal texts score 1.
    """
    cosine, norms = _cosine(column, *_spaceless_ngrams(column, size), emphasis)
    words, offsets = column.words
    owners, terms, _ = bags(np.diff(offsets), words.codes)
    shared, counts = dot_products(column, owners, terms, np.ones(len(terms))), np.bincount(owners)

    def score(left: Ints, right: Ints) -> Floats:
        lesser, greater = (end(norms[left], norms[right]) for end in (np.minimum, np.maximum))
        scores = np.minimum(cosine(left, right) * greater / np.maximum(lesser, 1e-9), 0.99)
        at = np.flatnonzero(scores > REPLACED)
        a, b = left[at], right[at]
        scores[at[shared(a, b) < np.minimum(counts[a], counts[b])]] = REPLACED
        return scores

    return score


def _spaceless_ngrams(column: Column, size: int) -> tuple[Ints, Ints]:
    padded = pc.binary_join_element_wise(" ", pc.replace_substring(column.values, " ", ""), " ", "")
    return ngrams(Column(padded, column.codes), size)


def ngrams(column: Column, size: int) -> tuple[Ints, Ints]:
    """How many n-grams each value has, and a number for each n-gram, end to end."""
    characters, offsets = column.characters
    sizes = np.maximum(np.diff(offsets) - size + 1, 0)
    starts = ranges(offsets[:-1], sizes)
    grams = np.zeros(len(starts), np.uint64)
    for step in range(size):
        grams = grams * np.uint64(0x110003) + characters[starts + step]
    return sizes, grams


def bags(sizes: Ints, terms: Ints) -> tuple[Ints, Ints, Ints]:
    """Count each value's terms: the value, the term's rank and the count, sorted in that order."""
    terms = np.unique(terms, return_inverse=True)[1]
    keys = np.repeat(np.arange(len(sizes)), sizes) << 32 | terms
    keys, counts = np.unique(keys, return_counts=True)
    return keys >> 32, keys.astype(np.int32), counts


def dot_products(column: Column, owners: Ints, terms: Ints, weights: Floats) -> Scorer:
    """Score pairs by the dot product of their values' bags, weighted term by term."""
    offsets = np.searchsorted(owners, np.arange(len(column.values) + 1))
    return partial(_dot, offsets, terms, weights.astype(np.float32), terms.max(initial=0) + 1)


def _cosine(column: Column, sizes: Ints, terms: Ints, emphasis: float = 1) -> tuple[Scorer, Floats]:
    """The scorer, and the length of each value's vector."""
    owners, terms, counts = bags(sizes, terms)
    holders = np.bincount(terms, column.counts[owners])
    rarity = np.log((column.total + 2) / (holders + 1)) ** emphasis
    weights = (1 + np.log(counts)) * rarity[terms]
    norms = np.sqrt(np.bincount(owners, weights**2, len(sizes)))
    dot = dot_products(column, owners, terms, weights / norms[owners])
    return lambda left, right: np.minimum(dot(left, right), 1), norms


@kernel()
def _dot(
    offsets: Ints, terms: Ints, weights: Floats, term_count: int, left: Ints, right: Ints
) -> Floats:
    scores = np.zeros(len(left), np.float32)
    dense = np.zeros(term_count, np.float32)
    for pair in range(len(left)):
        own = range(offsets[left[pair]], offsets[left[pair] + 1])
        for at in own:
            dense[terms[at]] = weights[at]
        total = 0.0
        for at in range(offsets[right[pair]], offsets[right[pair] + 1]):
            total += dense[terms[at]] * weights[at]
        scores[pair] = total
        for at in own:
            dense[terms[at]] = 0
    return scores

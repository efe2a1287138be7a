"""Comparators that find shared pieces wherever they stand, and so survive swapped words."""

import zlib
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.arrays import Floats, Ints
from linkage.clean.column import Column
from linkage.compare.options import require_count
from linkage.compare.registry import Scorer, register
from linkage.fields.spelling import LONGEST_NAME
from linkage.kernel import kernel

WINDOW_BITS = 12  # Deflate's usual 15 take longer to set up than a name takes to compress.
LONGEST_COMPRESSED = 900  # Characters of four bytes that the window can look back over.


@register("lcs")
def lcs(column: Column, shortest: int = 2) -> Scorer:
    """Strike out the longest common substring, repeatedly: length struck over mean length."""
    require_count("shortest", shortest, LONGEST_NAME)
    heads = _heads(column, LONGEST_NAME)
    return _either_way(heads, partial(_common_substrings, *heads.characters, shortest))


@register("compression")
def compression(column: Column) -> Scorer:
    """One less the normalised compression distance, with Zip's Deflate."""
    heads = _heads(column, LONGEST_COMPRESSED)
    alone = _deflated_sizes(heads.values)

    def score(left: Ints, right: Ints) -> Floats:
        joined = pc.binary_join_element_wise(heads.values.take(left), heads.values.take(right), "")
        saved = alone[left] + alone[right] - _deflated_sizes(joined)
        return np.clip(saved / np.maximum(alone[left], alone[right]), 0, 1)

    return _either_way(heads, score)


@register("vmn")
def vmn(column: Column) -> Scorer:
    """Words in any order, each whole or cut short: the mean of every word's best match."""
    words, offsets = _heads(column, LONGEST_NAME).words
    return partial(_word_matches, *words.characters, words.codes, offsets)


def _heads(column: Column, length: int) -> Column:
    starts = pc.utf8_slice_codeunits(column.values, 0, length)
    return Column(pc.ascii_rtrim_whitespace(starts), column.codes)


def _either_way(column: Column, score: Scorer) -> Scorer:
    """Take each pair in alphabetical order, so that it does not matter which side is which."""
    rank = pc.rank(column.values).to_numpy()

    def ordered(left: Ints, right: Ints) -> Floats:
        swap = rank[left] > rank[right]
        return score(np.where(swap, right, left), np.where(swap, left, right))

    return ordered


def _deflated_sizes(texts: pa.StringArray) -> Ints:
    deflate = partial(zlib.compress, wbits=-WINDOW_BITS)
    packed = map(deflate, texts.cast(pa.binary()).to_numpy(zero_copy_only=False))
    return np.fromiter(map(len, packed), np.int32, len(texts))


@kernel()
def _common_substrings(text: Ints, offsets: Ints, shortest: int, left: Ints, right: Ints) -> Floats:
    scores = np.empty(len(left), np.float32)
    runs = np.zeros((LONGEST_NAME + 1, LONGEST_NAME + 1), np.int32)
    for pair in range(len(left)):
        a = text[offsets[left[pair]] : offsets[left[pair] + 1]].astype(np.int32)
        b = text[offsets[right[pair]] : offsets[right[pair] + 1]].astype(np.int32)
        struck = 0
        while True:
            longest = a_end = b_end = 0
            for i in range(len(a)):
                for j in range(len(b)):
                    runs[i + 1, j + 1] = run = (runs[i, j] + 1) * (a[i] == b[j])
                    if run > longest:
                        longest, a_end, b_end = run, i + 1, j + 1
            if longest < shortest:
                break
            a[a_end - longest : a_end], b[b_end - longest : b_end] = -1, -2
            struck += longest
        scores[pair] = 2 * struck / (len(a) + len(b))
    return scores


@kernel()
def _word_matches(
    text: Ints, starts: Ints, words: Ints, offsets: Ints, left: Ints, right: Ints
) -> Floats:
    scores = np.empty(len(left), np.float32)
    for pair in range(len(left)):
        total, count = 0.0, 0
        for own, other in ((left[pair], right[pair]), (right[pair], left[pair])):
            for a in words[offsets[own] : offsets[own + 1]]:
                best = 0.0
                for b in words[offsets[other] : offsets[other + 1]]:
                    a_size, b_size = starts[a + 1] - starts[a], starts[b + 1] - starts[b]
                    short, same = min(a_size, b_size), 0
                    while same < short and text[starts[a] + same] == text[starts[b] + same]:
                        same += 1
                    if same == short:
                        best = max(best, short / max(a_size, b_size, 1))
                total += best
                count += 1
        scores[pair] = total / count
    return scores

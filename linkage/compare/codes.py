"""Comparators for codes and e-mail addresses."""

import numpy as np
import pyarrow.compute as pc

from linkage.arrays import Floats, Ints
from linkage.clean.column import Column
from linkage.compare.registry import Scorer, register
from linkage.compare.strings import edit
from linkage.kernel import kernel

CONSISTENT = 0.95  # The two may be one code, of which one shows less.
FEWEST_SHOWN = 4


@register("code")
def code(column: Column) -> Scorer:
    """As `edit`, but a code may be masked by stars, or be the beginning or the end of the other."""
    spelling, (characters, offsets) = edit(column), column.characters
    within = one_within_other(column)
    masked = pc.match_substring(column.values, "*").to_numpy(zero_copy_only=False)
    head, tail = (
        pc.utf8_length(pc.replace_substring_regex(column.values, hidden, "")).to_numpy()
        for hidden in (r"\*.*", r".*\*")
    )

    def score(left: Ints, right: Ints) -> Floats:
        same_head, same_tail = _common_ends(characters, offsets, left, right)
        scores = np.maximum(spelling(left, right), CONSISTENT * within(left, right))
        heads, tails = np.minimum(head[left], head[right]), np.minimum(tail[left], tail[right])
        shown = np.where(heads + tails > 0, (same_head >= heads) & (same_tail >= tails), np.nan)
        return np.where(masked[left] | masked[right], CONSISTENT * shown, scores)

    return score


@register("email")
def email(column: Column) -> Scorer:
    """Two addresses are one but for a slip, or have one mailbox at two hosts, or are unrelated.

    Any looser likeness only repeats that of the names from which addresses are made.
    """
    boxes = Column.of(pc.replace_substring_regex(column.values, "@.*", ""))
    numbers = Column.of(pc.replace_substring_regex(column.values, r"\D+", "")).codes
    spelling, length = edit(column), np.diff(column.characters[1])

    def score(left: Ints, right: Ints) -> Floats:
        edits = np.rint((1 - spelling(left, right)) * np.maximum(length[left], length[right]))
        ladder = [
            (edits == 1, 0.9),
            (boxes.codes[left] == boxes.codes[right], 0.8),
            ((edits <= 4) & (numbers[left] == numbers[right]), 0.9 - edits / 10),
        ]
        return np.select(*zip(*ladder, strict=True))

    return score


def one_within_other(column: Column) -> Scorer:
    """1 where the shorter value is the beginning or the end of the longer, and otherwise 0."""
    characters, offsets = column.characters
    length = np.diff(offsets)

    def score(left: Ints, right: Ints) -> Floats:
        shorter = np.minimum(length[left], length[right])
        shared = np.maximum(*_common_ends(characters, offsets, left, right))
        return ((shared == shorter) & (shorter >= FEWEST_SHOWN)).astype(np.float32)

    return score


@kernel()
def _common_ends(text: Ints, offsets: Ints, left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """How many characters two values share at their starts, and at their ends."""
    heads, tails = np.zeros(len(left), np.int32), np.zeros(len(left), np.int32)
    for pair in range(len(left)):
        a, a_end = offsets[left[pair]], offsets[left[pair] + 1]
        b, b_end = offsets[right[pair]], offsets[right[pair] + 1]
        most = min(a_end - a, b_end - b)
        while heads[pair] < most and text[a + heads[pair]] == text[b + heads[pair]]:
            heads[pair] += 1
        while tails[pair] < most and text[a_end - 1 - tails[pair]] == text[b_end - 1 - tails[pair]]:
            tails[pair] += 1
    return heads, tails

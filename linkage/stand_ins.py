"""Between all the records, and those that stand in for their exact copies while pairs are found."""

from dataclasses import replace

import numpy as np

from linkage.arrays import Ints, pair_keys
from linkage.classify.known import COPIES, MATCH, Known
from linkage.clean.copies import Copies
from linkage.compare.candidates import Candidates
from linkage.resolve.context import Context
from linkage.rounds import Found
from linkage.stages import Pairs


def of_stand_ins(known: Known, copies: Copies) -> Known:
    """The same classes, for the pairs that stand for the known ones."""
    if not copies.left_out:
        return known
    keys, first = np.unique(pair_keys(*copies.stand_ins(*known.pairs())), return_index=True)
    return Known(keys, known.classes[first], known.reasons[first], known.reason_texts)


def for_all_copies(pairs: Pairs, found: Found, copies: Copies, bounds: Ints) -> Pairs:
    """Give each copy the pairs of its stand-in. `bounds` are those of all the records."""
    context = Context.of(
        bounds, pairs.context.mode, found.weights, copies.spread(pairs.context.sources)
    )
    left, right, source = copies.expanded(pairs.left, pairs.right)
    candidates = Candidates(left, right, pairs.passes[source], found.candidates.vectors[source])
    return Pairs.compared(pairs.roster, context, pairs.known, candidates, pairs.pass_names)


def with_copies_matched(pairs: Pairs, copies: Copies) -> Pairs:
    """Copies are equal beyond chance, which a model that has seen few duplicates cannot know."""
    at = copies.originals[pairs.left] == copies.originals[pairs.right]
    return replace(pairs, known=pairs.known.adding(pairs.left[at], pairs.right[at], MATCH, COPIES))

"""Tell from the candidates which files hold an entity more than once.

A model fitted one to one learns to take a record's doubles for nonmatches, so it can only raise a
suspicion. A model that is fitted with the repeats allowed then confirms it or not.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from linkage.arrays import Ints, Mask
from linkage.clean.records import Records
from linkage.compare.candidates import Candidates
from linkage.engine import in_chunks
from linkage.errors import InputError
from linkage.fields.base import CLOSE
from linkage.resolve.constraints import CONVINCING
from linkage.rounds import Found

# Fewer doubles than this are ties, or namesakes in one household, and are left for a clerk.
# Among a few links, their square root will do.
LEAST_DOUBLES, LEAST_SHARE = 10, 0.03


def suspected_repeats(records: Records, found: Found) -> list[bool]:
    """Only among people can a double be told from a look-alike, so elsewhere none is suspected."""
    pairs, weights = found.candidates, found.weights
    anchors = records.anchors.among(weights.fields)
    if not (anchors.people and anchors.own):
        return [False] * (len(records.bounds) - 1)

    def alike(at: slice) -> Mask:
        vectors = pairs.vectors[at]
        close = (vectors.similarities(anchors.own + anchors.family) >= CLOSE).all(axis=0)
        # The evidence would pick one record out of them all.
        return close & (weights.log_odds(vectors) - weights.prior > np.log(len(records)))

    links = pairs[in_chunks(alike, len(pairs))]
    if len(anchors.own) == 1 and len(links):
        # Namesakes are then alike too, but unlike doubles are seldom as good as the usual partner.
        evidence = weights.log_odds(links.vectors)
        best = np.full(len(records), -np.inf, evidence.dtype)
        np.maximum.at(best, links.left, evidence)
        np.maximum.at(best, links.right, evidence)
        links = links[evidence >= np.median(best[best > -np.inf])]
    return _with_doubles(links, records.bounds)


def require_order(records: Records, found: Found, names: Sequence[str]) -> None:
    """A job holds `repeats` in the order of its inputs. In the other, it would lose most links."""
    said = np.array(records.mode(found.job).repeats)
    if said.all() or not said.any():
        return
    suspected = np.array(suspected_repeats(records, found))
    if (said & ~suspected).any() and (suspected & ~said).any():
        assert records.inputs is not None
        marked, other = (
            names[records.inputs[np.argmax(at)]] for at in (said > suspected, suspected > said)
        )
        raise InputError(
            f"By `repeats`, {marked} holds entities more than once, but it is {other} that does. "
            "Give the inputs in the order of the job or model, or change `repeats`."
        )


def confirmed_repeats(records: Records, found: Found) -> list[bool]:
    assert found.mixture
    likely = found.mixture.log_odds(found.candidates.vectors) > CONVINCING
    return _with_doubles(found.candidates[likely], records.bounds)


def _with_doubles(links: Candidates, bounds: Ints) -> list[bool]:
    """For each file, whether many of the records with a partner there have more than one."""
    found = []
    for start, stop in pairwise(bounds):
        sides = (links.left, links.right), (links.right, links.left)
        partners = np.bincount(np.concatenate([a[(start <= b) & (b < stop)] for a, b in sides]))
        doubles, linked = int(np.sum(partners > 1)), int(np.sum(partners > 0))
        found.append(doubles >= max(np.clip(linked**0.5, 3, LEAST_DOUBLES), LEAST_SHARE * linked))
    return found

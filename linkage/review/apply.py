"""Carry the verdicts into a run's links and entities."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from linkage.api import Run
from linkage.arrays import Ints, Mask, find
from linkage.classify.assign import Assignments
from linkage.classify.known import Known
from linkage.compare.candidates import UNBLOCKED
from linkage.read import Source
from linkage.review.copies import for_copies
from linkage.review.verdicts import MATCH, NONMATCH, UNSURE, Verdicts
from linkage.store.output import sole_use
from linkage.store.verdict_log import VERDICTS

CLERK = "clerk"
CONFLICT = "clerk: two matches for one record"
COPY = "clerk: a copy of a judged pair"
DISPLACED = "clerk: matched to another record"
EDITABLE = ("job.toml", "model.json")


def apply_verdicts(folder: str | Path, inputs: Sequence[Source] | None = None) -> Run:
    """Rewrite a run's folder, in the forms that it was written in, with its current verdicts.

    Parameters
    ----------
    folder
        The run's folder. Its model is not refitted.
    inputs
        The run's frames, or its files if they have moved. Only a joined file needs them.
    """
    with sole_use(folder):
        run = Run.load(folder, inputs)
        run = reviewed(run, Verdicts.read(folder, run.roster))
        run.save(folder, keep=EDITABLE, **run.info["written"])
    return run


def reviewed(run: Run, verdicts: Verdicts) -> Run:
    """The run with these verdicts, in place of any that it had."""
    run, roster = unreviewed(run), run.roster
    rows_a, rows_b, classes = verdicts.rows_a, verdicts.rows_b, verdicts.classes
    clash = verdicts.conflicting(run.mode)
    matched = (classes == MATCH) & ~clash

    def overruling(known: Known, a: Ints, b: Ints, classes: Ints | int, reason: str) -> Known:
        return known.adding(roster.records[a], roster.records[b], classes, reason, overrule=True)

    # The sorter's matches give way to a clerk's by themselves. Labels and match keys do not.
    a, b = roster.pair_rows(*run.known.pairs(MATCH))
    filled = roster.slots(np.append(a, rows_a[matched]), np.append(b, rows_b[matched]), run.mode)
    lost = np.isin(filled[:, : len(a)], filled[:, len(a) :]).any(axis=0)
    known = overruling(run.known, a[lost], b[lost], UNSURE, DISPLACED)
    known = overruling(known, rows_a[clash], rows_b[clash], UNSURE, CONFLICT)
    judged = overruling(Known.none(), rows_a[~clash], rows_b[~clash], classes[~clash], CLERK)
    known = known.adding(*judged.pairs(), judged.classes, CLERK, overrule=True)
    if run.originals is not None:
        known = known.adding(*for_copies(run, judged, known), COPY)
    after = run.knowing(known)

    entities = after.clusters[roster.records]
    together = entities[rows_a] == entities[rows_b]
    overruled = _by_clerks(after.known)[find(after.known.keys, run.known.keys)]
    summary = {VERDICTS[c]: int((classes == c).sum()) for c in (MATCH, NONMATCH, UNSURE)} | {
        "conflicts": int(clash.sum()),
        "contradicted": int(np.where(together, classes == NONMATCH, matched).sum()),
        "set_aside": verdicts.set_aside,
        "overruled": run.known.to_table().filter(overruled).to_pylist(),
    }
    return replace(after, info=run.info | {"review": summary})


def unreviewed(run: Run) -> Run:
    """Take back what earlier verdicts added or overruled. The classes are left to be remade."""
    old, pairs = run.known, run.candidates
    ours = _by_clerks(old)
    known = Known(old.keys[~ours], old.classes[~ours], old.reasons[~ours], old.reason_texts)
    overruled = run.info.get("review", {}).get("overruled", [])
    for reason in dict.fromkeys(pair["reason"] for pair in overruled):
        keys, classes = np.array(
            [(pair["key"], pair["class"]) for pair in overruled if pair["reason"] == reason]
        ).T
        known = known.adding(keys >> 32, keys.astype(np.int32), classes, reason)
    at = np.flatnonzero(pairs.passes == UNBLOCKED)
    never_compared = pairs.vectors[at].missing.all(axis=0)
    added = at[never_compared & (find(known.keys, pairs[at].keys) < 0)]
    kept = np.delete(np.arange(len(pairs)), added)
    assignments = Assignments(run.assignments.table.take(kept))
    return replace(run, known=known, candidates=pairs[kept], assignments=assignments)


def _by_clerks(known: Known) -> Mask:
    ours = [text in (CLERK, CONFLICT, COPY, DISPLACED) for text in known.reason_texts]
    return np.array(ours, bool)[known.reasons]

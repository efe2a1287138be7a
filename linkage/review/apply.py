"""Carry the verdicts into a run's links and entities."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import filelock
import numpy as np

from linkage.arrays import Ints, find
from linkage.compare.vectors import MISSING
from linkage.errors import InputError
from linkage.review.verdicts import (
    MATCH,
    NONMATCH,
    UNSURE,
    VERDICTS,
    conflicting,
    current_verdicts,
    places,
)
from linkage.run import Run
from linkage.sort.candidates import UNBLOCKED
from linkage.sort.known import Known

CLERK = "clerk"
CONFLICT = "clerk: two matches for one record"
DISPLACED = "clerk: matched to another record"
EDITABLE = ("job.toml", "model.json")


def reviewed(run: Run, folder: str | Path) -> Run:
    """The run with the folder's current verdicts, in place of any that it had."""
    roster, many = run.roster, run.job.many
    run = _unreviewed(run)
    rows_a, rows_b, classes = current_verdicts(folder, roster)
    clash = conflicting(roster, rows_a, rows_b, classes, many)
    matched = (classes == MATCH) & ~clash

    def unsettling(known: Known, a: Ints, b: Ints, reason: str) -> Known:
        return known.adding(roster.records[a], roster.records[b], UNSURE, reason, overrule=True)

    # The sorter's matches give way to a clerk's by themselves. Labels and match keys do not.
    known = run.known
    if len(roster.names) > 1 and not many:
        a, b = roster.pair_rows(*known.pairs(MATCH))
        taken = places(roster, rows_a[matched], rows_b[matched])
        lost = np.isin(places(roster, a, b), taken).any(axis=0)
        known = unsettling(known, a[lost], b[lost], DISPLACED)
    known = unsettling(known, rows_a[clash], rows_b[clash], CONFLICT)
    after = replace(run, known=known).settled(
        rows_a[~clash], rows_b[~clash], classes[~clash], CLERK
    )

    entities = after.decisions.entities[roster.records]
    together = entities[rows_a] == entities[rows_b]
    overruled = _by_clerks(after.known)[find(after.known.keys, run.known.keys)]
    summary = {VERDICTS[c]: int((classes == c).sum()) for c in (MATCH, NONMATCH, UNSURE)} | {
        "conflicts": int(clash.sum()),
        "contradicted": int(np.where(together, classes == NONMATCH, matched).sum()),
        "overruled": run.known.to_table().filter(overruled).to_pylist(),
    }
    return replace(after, info=run.info | {"review": summary})


def apply_verdicts(folder: str | Path, inputs: Sequence[Any] | None = None) -> Run:
    """Rewrite a run folder, in the forms that it was written in, with its current verdicts."""
    before = Run.load(folder, inputs)
    run = reviewed(before, folder)
    run.save(folder, keep=EDITABLE, **run.info["written"])

    # With their first hashes, a later run can still tell whether the user has edited these two.
    path = Path(folder) / "run.json"
    info = json.loads(path.read_bytes())
    info["outputs"] |= {name: before.info["outputs"][name] for name in EDITABLE}
    draft = path.with_name(".run.json.partial")
    draft.write_text(json.dumps(info, indent=2) + "\n")
    draft.replace(path)
    return run


@contextmanager
def sole_use(folder: str | Path) -> Iterator[None]:
    """Keep other reviews out of a folder. The system lifts the lock if the process dies."""
    whole = Path(folder).resolve()
    # It lies outside, as the folder is renamed while it is rewritten.
    path = whole.with_name(f".{whole.name}.lock")
    try:
        lock = filelock.FileLock(path).acquire(timeout=0)
    except filelock.Timeout:
        raise InputError(
            f"{folder} is being reviewed. Share the address that its server printed, or stop it."
        ) from None
    with lock:
        try:
            yield
        finally:
            # Safe only while it is held: filelock refuses a lock on a file that has been removed.
            with suppress(OSError):
                path.unlink()


def _unreviewed(run: Run) -> Run:
    """Take back what earlier verdicts added or overruled. The decisions are left to be remade."""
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
    never_compared = (pairs.vectors[at].grades == MISSING).all(axis=0)
    added = at[never_compared & (find(known.keys, pairs[at].keys) < 0)]
    kept = np.delete(np.arange(len(pairs)), added)
    decisions = replace(run.decisions, table=run.decisions.table.take(kept))
    return replace(run, known=known, candidates=pairs[kept], decisions=decisions)


def _by_clerks(known: Known) -> np.ndarray:
    ours = [text in (CLERK, CONFLICT, DISPLACED) for text in known.reason_texts]
    return np.array(ours, bool)[known.reasons]

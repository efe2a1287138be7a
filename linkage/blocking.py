"""From the user's inputs to candidate pairs: read, clean and block, for fitting or applying."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
from threadpoolctl import threadpool_limits

from linkage.arrays import Ints
from linkage.block.index import Index
from linkage.classify.known import MATCH, Known
from linkage.classify.weights import MatchWeights
from linkage.clean.prepare import Prepared, prepare
from linkage.compare.fields import Comparer
from linkage.compare.scores import with_scores
from linkage.compare.vectors import Compare
from linkage.engine import open_engine
from linkage.errors import InputError
from linkage.job import Job
from linkage.mode import Mode
from linkage.options import ApplyOptions
from linkage.progress import Progress
from linkage.resolve.households import FIELD
from linkage.resolve.match_keys import with_match_keys
from linkage.rounds import Estimate, Found, Rounds
from linkage.stages import Pairs
from linkage.store.checkpoints import Checkpoints

OUTGROWN = 2  # With this many times the records, a pass makes twice the pairs for each record.

# From the job's known pairs to those to use and those to train on, such as a folder's verdicts.
MoreLabels = Callable[[Known, Prepared], tuple[Known, Known]]


@dataclass(frozen=True)
class Blocked:
    """The pairs, and what a run will say of how they were found. It holds no cleaned value."""

    pairs: Pairs
    found: Found
    planned: bool
    training_labels: Known
    homes: Ints | None
    inputs: Sequence[Any]
    given: list[str]  # The caller's own objects that took part.
    notes: list[str]
    progress: Progress
    checkpoints: Checkpoints


def block(
    inputs: Sequence[Any],
    job: Job,
    options: ApplyOptions,
    weights: MatchWeights | Estimate,
    more_labels: MoreLabels | None = None,
    resume: str | Path | None = None,
    planned: bool = False,
) -> Blocked:
    """`weights` are a frozen model's, or else the way to estimate them.

    `planned` says that the job's passes are not the user's, but were planned for the model's files.
    """
    frozen = weights if isinstance(weights, MatchWeights) else None
    progress, notes = Progress(bool(options.get("progress"))), list[str]()
    given = ["model"] * bool(frozen) + ["classifier"] * (job.method == "classifier")
    given += [name for name in ("index", "compare") if options.get(name) is not None]
    given += options.get("criteria") or {}
    with open_engine(options.get("scheduler")) as engine:
        with progress.stage("reading"):
            needed = frozen.fields if frozen else ()
            prepared = prepare(inputs, job, notes, options.get("compare") is None, needed)
            job, records = prepared.job, prepared.records
            if planned and frozen and len(records) > OUTGROWN * sum(frozen.sizes):
                job = job.completed(passes=None, leftover_passes=None)
                notes.append(
                    "The inputs are far larger than the model's, so passes were planned anew."
                )
            planned = planned or (job.passes is None and options.get("index") is None)
            known = _known(options.get("labels"), prepared)
            known, labels = more_labels(known, prepared) if more_labels else (known, known)
            own_pairs, compare = _comparing(prepared, options)
        pa.default_memory_pool().release_unused()  # Arrow would hold on to the files as text.

        # The caller's own objects cannot be fingerprinted, so runs with them start afresh.
        identity = [
            prepared.roster.files,
            job.to_toml(),
            labels.keys.tolist(),
            labels.classes.tolist(),
        ]
        saved = Checkpoints(None if given else resume, identity, notes)
        rounds = Rounds(records, job, compare, labels, engine, progress)
        estimate = partial(_frozen, weights) if isinstance(weights, MatchWeights) else weights
        with one_blas_thread():
            with progress.stage("strict passes"):
                found = saved.stage("strict", partial(rounds.strict, estimate, own_pairs))
            with progress.stage("leftover passes"):
                found = saved.stage("leftover", partial(rounds.leftover, found))
    context, kept = rounds.context(found.weights), found.candidates
    if records.within and not job.many:
        context = context.with_sources(records, found.weights.baseline, notes)
    names = tuple(one["keys"] for one in found.yields)
    pairs = Pairs(
        prepared.roster,
        context,
        known,
        kept.left,
        kept.right,
        kept.passes,
        names,
        lambda: kept.vectors,
    )
    described = prepared.inputs, given, notes
    return Blocked(pairs, found, planned, labels, rounds.homes, *described, progress, saved)


def one_blas_thread() -> threadpool_limits:
    """Our matrices are small, and sums taken on several threads differ in their last bits."""
    return threadpool_limits(1, "blas")


def _frozen(weights: MatchWeights, *sample: Any) -> MatchWeights:
    _, _, _, compare, known = sample
    ours = compare(*(side[:0] for side in known.pairs())).names
    if {*ours, FIELD} != {*weights.fields, FIELD}:
        raise InputError(
            f"The model is for the fields {', '.join(weights.fields)}, but this job has "
            f"{', '.join(ours)}. Give it the job.toml, and any criteria, that it was fitted with."
        )
    return weights


def _known(labels: Any, prepared: Prepared) -> Known:
    roster, job = prepared.roster, prepared.job
    known, one_to_one = Known.none(), Mode.of(len(roster.names), job.many).one_to_one
    if labels is not None:
        a, b, classes = roster.read_pairs(labels)
        if not (classes == MATCH).any():
            raise InputError("The labels have no match. Add some, or run without labels.")
        if one_to_one:
            roster.require_one_to_one(a[classes == MATCH], b[classes == MATCH])
        known = known.adding(roster.records[a], roster.records[b], classes, "label")
    return with_match_keys(known, prepared.records, job.match_keys, one_to_one)


def _comparing(prepared: Prepared, options: ApplyOptions) -> tuple[Index | None, Compare]:
    """The user's own pairs, if any, and the function that compares pairs."""
    index, features, records = options.get("index"), options.get("compare"), prepared.records
    if index is not None or features is not None:
        from linkage.user_objects import Frames  # recordlinkage takes a second to import.

        frames = Frames(prepared.inputs, prepared.job, prepared.roster)
    compare: Compare
    if features is None:
        compare = Comparer(records, prepared.job.swaps or [])
    else:
        compare = frames.comparer(features)
    for name, scores in (options.get("criteria") or {}).items():
        if name in (*records.fields, "context"):
            raise InputError(f"The criterion {name!r} needs a name that no field has.")
        compare = with_scores(compare, name, *prepared.roster.read_scores(scores))
    return None if index is None else frames.index(index), compare

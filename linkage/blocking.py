"""From the user's inputs to candidate pairs: read, clean and block, for fitting or applying."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from linkage.arrays import Ints
from linkage.block.index import Index
from linkage.classify.known import LABEL, MATCH, Known
from linkage.classify.weights import MatchWeights
from linkage.clean.anchors import with_anchors, with_settings
from linkage.clean.copies import Copies
from linkage.clean.nests import infer_nests
from linkage.clean.prepare import Prepared, prepare
from linkage.clean.records import Records
from linkage.compare.fields import Comparer, swapped_pairs
from linkage.compare.scores import with_scores
from linkage.compare.vectors import Compare
from linkage.engine import open_engine
from linkage.errors import InputError
from linkage.job import RESERVED_NAMES, Job
from linkage.missed import with_missed_share
from linkage.mode import Mode
from linkage.options import ApplyOptions
from linkage.progress import Progress
from linkage.record_keys import RecordKeys
from linkage.repeats import confirmed_repeats, require_order, suspected_repeats
from linkage.resolve.match_keys import with_match_keys
from linkage.rounds import Estimate, Estimated, Found, Rounds, Wanted
from linkage.stages import Pairs
from linkage.stand_ins import for_all_copies, of_stand_ins, with_copies_matched
from linkage.store.checkpoints import Checkpoints

OUTGROWN = 2  # With this many times the records, a pass makes twice the pairs for each record.

# From the job's known pairs to those to use and those to train on, such as a folder's verdicts.
MoreLabels = Callable[[Known, Prepared], tuple[Known, Known]]


@dataclass(frozen=True)
class Blocked:
    """The pairs, and what a run will say of how they were found. It holds no cleaned value."""

    pairs: Pairs
    training_pairs: Pairs  # Among the records less their extra copies, with the training labels.
    found: Found  # Among those too.
    planned: bool
    training_labels: Known
    homes: Ints | None
    originals: Ints | None
    inputs: Sequence[Any]
    given: list[str]  # The caller's own objects that took part.
    notes: list[str]
    progress: Progress
    checkpoints: Checkpoints
    swapped: Ints  # The keys of the pairs whose fields were compared crosswise.
    effects: dict[str, int] = field(default_factory=dict)  # Pairs that each preference changed.


class Attempt(NamedTuple):
    """The strict round under one mode."""

    known: Known
    labels: Known  # The known pairs to train on.
    rounds: Rounds
    checkpoints: Checkpoints
    found: Found


def block(
    inputs: Sequence[Any],
    job: Job,
    options: ApplyOptions,
    weights: MatchWeights | Estimate,
    more_labels: MoreLabels | None = None,
    resume: str | Path | None = None,
    planned: bool = False,
    wanted: Wanted | None = None,
    unread: int = 0,
) -> Blocked:
    """`weights` are a frozen model's, or else the way to estimate them.

    `planned` says that the job's passes are not the user's, but were planned for the model's files.
    `unread` counts the records of the largest input that were left out, as none could be a link.
    """
    frozen = weights if isinstance(weights, MatchWeights) else None
    progress, notes = Progress(bool(options.get("progress"))), list[str]()
    given = ["model"] * bool(frozen or wanted) + ["classifier"] * (job.method == "classifier")
    given += [name for name in ("index", "compare") if options.get(name) is not None]
    given += options.get("criteria") or {}
    with open_engine(options.get("scheduler")) as engine:
        with progress.stage("reading"):
            needed = frozen.fields if frozen else ()
            format_1 = bool(frozen and frozen.format_1)
            prepared = prepare(inputs, job, notes, options.get("compare") is None, needed, format_1)
            # The caller's own objects may tell copies apart, and format 1 counted them all.
            whole = {*given} - {"model", "classifier"} or format_1
            copies = Copies.none(prepared.records) if whole else Copies.of(prepared.records)
            records, job = _anchored(copies.distinct(prepared.records), prepared.job, not frozen)
            records = replace(records, unread=unread)
            if planned and frozen and len(prepared.records) > OUTGROWN * sum(frozen.sizes):
                job = job.completed(passes=None, leftover_passes=None)
                notes.append(
                    "The inputs are far larger than the model's, so passes were planned anew."
                )
            planned = planned or (job.passes is None and options.get("index") is None)
            own_pairs, compare = _comparing(prepared._replace(records=records, job=job), options)
        pa.default_memory_pool().release_unused()  # Arrow would hold on to the files as text.
        estimate = partial(_frozen, weights) if isinstance(weights, MatchWeights) else weights

        def strict(job: Job) -> Attempt:
            own = prepared._replace(job=job)
            known = _known(options.get("labels"), own)
            known, labels = more_labels(known, own) if more_labels else (known, known)
            # The caller's own objects cannot be fingerprinted, so runs with them start afresh.
            identity = [
                own.roster.files,
                job.to_toml(),
                labels.keys.tolist(),
                labels.classes.tolist(),
            ]
            saved = Checkpoints(None if given else resume, identity, notes)
            taught = of_stand_ins(labels, copies)
            rounds = Rounds(records, job, compare, taught, engine, progress, wanted)
            found = saved.stage("strict", partial(rounds.strict, estimate, own_pairs))
            return Attempt(known, labels, rounds, saved, found)

        with one_blas_thread():
            with progress.stage("strict passes"):
                attempt = strict(job)
                if not records.within and job.many is None and job.repeats is None:
                    attempt = _with_repeats_decided(attempt, strict, prepared.roster, notes)
                elif job.many is None:
                    require_order(records, attempt.found, prepared.roster.names)
                known, labels, rounds, saved, found = attempt
                _require_one_to_one(known, prepared.roster, found.job)
            with progress.stage("leftover passes"):
                found = saved.stage("leftover", partial(rounds.leftover, found))
                found = with_missed_share(rounds, found, planned and own_pairs is None)
    context = rounds.context(found.weights)
    if records.within and not job.many:
        context = context.with_sources(records, found.weights.baseline, notes)
    names = tuple(one["keys"] for one in found.yields)
    training = Pairs.compared(prepared.roster, context, rounds.known, found.candidates, names)
    pairs = replace(training, known=known)
    if copies.left_out:
        rounds.require_room(copies.pair_count(pairs.left, pairs.right))
        bounds = replace(prepared.records, unread=unread).population
        pairs = for_all_copies(pairs, found, copies, bounds)
    if copies.found and records.within and not job.hides_namesakes:
        pairs = with_copies_matched(pairs, copies)
    return Blocked(
        pairs=pairs,
        training_pairs=training,
        found=found,
        planned=planned,
        training_labels=labels,
        homes=copies.spread(rounds.homes),
        originals=copies.originals if copies.found else None,
        inputs=prepared.inputs,
        given=given,
        notes=notes,
        progress=progress,
        checkpoints=saved,
        swapped=swapped_pairs(
            prepared.records, job.swaps or [], pairs.left, pairs.right, pairs.vectors()
        ),
    )


def one_blas_thread() -> threadpool_limits:
    """Our matrices are small, and sums taken on several threads differ in their last bits."""
    return threadpool_limits(1, "blas")


def _anchored(records: Records, job: Job, fitting: bool) -> tuple[Records, Job]:
    """A frozen model's fields must be compared just as they were when it was fitted."""
    records = with_anchors(records, job)
    if not fitting:
        return records, job
    records = with_settings(records)
    anchors = [*records.anchors.own] or job.anchors
    nests = infer_nests(records) if job.nests is None else job.nests
    return records, job.completed(fields=records.fields, anchors=anchors, nests=nests)


def _frozen(weights: MatchWeights, *sample: Any) -> Estimated:
    _, _, _, compare, known = sample
    ours = compare(*(side[:0] for side in known.pairs())).names
    if {*ours, *RESERVED_NAMES} != {*weights.fields, *RESERVED_NAMES}:
        raise InputError(
            f"The model is for the fields {', '.join(weights.fields)}, but this job has "
            f"{', '.join(ours)}. Give it the job.toml, and any criteria, that it was fitted with."
        )
    return Estimated(weights)


def _known(labels: Any, prepared: Prepared) -> Known:
    roster, records, job, _ = prepared
    known = Known.none()
    if labels is not None:
        a, b, classes = roster.read_pairs(labels)
        if not (classes == MATCH).any():
            raise InputError("The labels have no match. Add some, or run without labels.")
        known = known.adding(roster.records[a], roster.records[b], classes, LABEL)
    return with_match_keys(known, records, job.match_keys, records.mode(job))


def _with_repeats_decided(
    first: Attempt, strict: Callable[[Job], Attempt], roster: RecordKeys, notes: list[str]
) -> Attempt:
    """`first` was one to one. Try again with repeats for as long as some file is suspected."""
    records, job, by_input = first.rounds.records, first.rounds.job, np.argsort(roster.by_size)
    suspected = np.array(suspected_repeats(records, first.found))
    while suspected.any():
        trial = strict(job.completed(repeats=suspected[by_input].tolist()))
        confirmed = suspected & confirmed_repeats(records, trial.found)
        if (confirmed == suspected).all():
            notes += [
                f"{name} holds entities more than once, so a record may have several partners "
                "there. Ask for one-to-one linkage if it should not."
                for name in compress(roster.names, confirmed[by_input])
            ]
            return trial
        suspected = confirmed
    job = first.found.job.completed(repeats=suspected.tolist())
    return first._replace(found=replace(first.found, job=job))


def _require_one_to_one(known: Known, roster: RecordKeys, job: Job) -> None:
    matches = roster.pair_rows(*known.pairs(MATCH))
    roster.require_one_to_one(*matches, Mode.of(job, len(roster.names)))


def _comparing(prepared: Prepared, options: ApplyOptions) -> tuple[Index | None, Compare]:
    """The user's own pairs, if any, and the function that compares pairs."""
    index, features, records = options.get("index"), options.get("compare"), prepared.records
    if index is not None or features is not None:
        from linkage.user_objects import Frames  # recordlinkage takes a second to import.

        frames = Frames(prepared.inputs, prepared.job, prepared.roster)
    compare: Compare
    if features is None:
        compare = Comparer(records, prepared.job.swaps or [], prepared.job.nests or [])
    else:
        compare = frames.comparer(features)
    for name, scores in (options.get("criteria") or {}).items():
        if name in (*records.fields, "context"):
            raise InputError(f"The criterion {name!r} needs a name that no field has.")
        compare = with_scores(compare, name, *prepared.roster.read_scores(scores))
    return None if index is None else frames.index(index), compare

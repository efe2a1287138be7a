"""Read, clean, block, compare, sort and resolve."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
from threadpoolctl import threadpool_limits

from linkage.block.index import Index
from linkage.checkpoint import Checkpoints
from linkage.clean.prepare import prepare
from linkage.clean.records import Records
from linkage.compare.fields import Comparer
from linkage.compare.scores import with_scores
from linkage.compare.vectors import Compare
from linkage.engine import open_engine
from linkage.errors import InputError
from linkage.job import Job
from linkage.progress import Progress
from linkage.resolve import cut_and_decide, decide
from linkage.roster import Roster
from linkage.run import Run
from linkage.sort.context import Context
from linkage.sort.gather import Gatherer
from linkage.sort.known import MATCH, Known, with_match_keys
from linkage.sort.learn import learn, score
from linkage.sort.sorter import Sorter
from linkage.summary import summarise


def link(a: Any, b: Any, *more: Any, **options: Any) -> Run:
    """Link two or more files or frames. `run_job` lists the options."""
    return run_job([a, b, *more], **options)


def dedupe(records: Any, **options: Any) -> Run:
    """Find the records of one file or frame that are the same entity."""
    return run_job([records], **options)


def run_job(
    inputs: Sequence[Any],
    *,
    job: Job | Mapping[str, Any] | str | Path | None = None,
    labels: Any = None,
    model: Sorter | str | Path | None = None,
    classifier: Any = None,
    index: Any = None,
    compare: Any = None,
    criteria: Mapping[str, Any] | None = None,
    scheduler: Any = None,
    resume: str | Path | None = None,
    progress: bool = False,
    teach: Callable[[Known, Roster, Job], Known] | None = None,
    **settings: Any,
) -> Run:
    """Run a linkage. Any setting of a job, such as `id` or `many`, may be given as a keyword.

    labels: pairs of known class, as `id_a,id_b[,class]`.
    model: an earlier run's sorter or model.json, to use without training.
    classifier: a scikit-learn classifier, to decide in place of Electre Tri.
    index, compare: a `recordlinkage.Index` or `Compare`, in place of ours.
    criteria: more evidence by name, each as `id_a,id_b,score` with scores from 0 to 1.
    scheduler: a Dask scheduler's address, or a `distributed.Client`.
    resume: a folder in which a long run keeps its finished stages until it ends.
    teach: adds to the known pairs some that serve for training only, such as verdicts.
    """
    stages, notes = Progress(progress), list[str]()
    job = Job.load(job, **settings | ({} if classifier is None else {"method": "classifier"}))
    if job.method == "classifier" and (classifier is None or model):
        raise InputError("The method 'classifier' needs `classifier=` in Python, and no model.")
    sorter = Sorter.load(model) if isinstance(model, str | Path) else model
    objects = {"model": model, "classifier": classifier, "index": index, "compare": compare}
    given = [name for name, value in objects.items() if value is not None] + [*(criteria or {})]

    with ExitStack() as resources:
        engine = resources.enter_context(open_engine(scheduler))
        with stages.stage("reading"):
            files, roster, records, job = prepare(inputs, job, notes, infer=compare is None)
            known = _known(labels, roster, records, job)
            taught = teach(known, roster, job) if teach else known
            own_pairs, comparer = _comparing(inputs, records, roster, job, index, compare, criteria)
        pa.default_memory_pool().release_unused()  # Arrow would hold on to the files as text.
        # Our matrices are small, and sums taken on several threads differ in their last bits.
        resources.enter_context(threadpool_limits(1, "blas"))

        # The caller's own objects cannot be fingerprinted, so runs with them start afresh.
        identity = [files, job.to_toml(), taught.keys.tolist(), taught.classes.tolist()]
        saved = Checkpoints(None if given else resume, identity, notes)
        gatherer = Gatherer(records, job, comparer, taught, engine, stages)
        with stages.stage("strict passes"):
            teacher = sorter.teacher if sorter else None
            found = saved.stage("strict", partial(gatherer.strict, teacher, own_pairs))
        with stages.stage("leftover passes"):
            found = saved.stage("leftover", partial(gatherer.loose, found))
        pairs, homes = found.candidates, gatherer.homes
        context = gatherer.context.with_sources(records, job, found.teacher.baseline, notes)
        del gatherer, comparer, records  # Their memory is needed.

        with stages.stage("training"):
            trained = (sorter, sorter.log_odds(pairs.vectors)) if sorter else None
            sorter, own = trained or learn(found, context, taught, classifier)
        with stages.stage("sorting"):
            scores = score(pairs, found.teacher, own, context, known, job.method)
            if trained and job.clerical_budget is None:
                decisions = decide(pairs, sorter, scores, context, known, job.method)
            else:
                sorter, decisions = cut_and_decide(found, sorter, scores, context, known)
    saved.clear()
    info = {"inputs": files, "given": given, "passes": found.yields, "seconds": stages.seconds}
    run = Run(
        found.job, sorter, roster, pairs, context, known, taught, decisions, homes, inputs, info
    )
    return replace(run, info=summarise(run, found.missed_share, notes))


def _known(labels: Any, roster: Roster, records: Records, job: Job) -> Known:
    known, one_to_one = Known.none(), Context.of(records.bounds, job.many).one_to_one
    if labels is not None:
        a, b, classes = roster.read_pairs(labels)
        if not (classes == MATCH).any():
            raise InputError("The labels have no match. Add some, or run without labels.")
        if one_to_one:
            roster.require_one_to_one(a[classes == MATCH], b[classes == MATCH])
        known = known.adding(roster.records[a], roster.records[b], classes, "label")
    return with_match_keys(known, records, job.match_keys, one_to_one)


def _comparing(
    inputs: Sequence[Any],
    records: Records,
    roster: Roster,
    job: Job,
    index: Any,
    compare: Any,
    criteria: Mapping[str, Any] | None,
) -> tuple[Index | None, Compare]:
    """The user's own pairs, if any, and the function that compares pairs."""
    if index is not None or compare is not None:
        from linkage.adapters.inward import Frames

        frames = Frames(inputs, job, roster)
    comparer: Compare
    comparer = Comparer(records, job.swaps or []) if compare is None else frames.comparer(compare)
    for name, scores in (criteria or {}).items():
        if name in (*records.fields, "context"):
            raise InputError(f"The criterion {name!r} needs a name that no field has.")
        comparer = with_scores(comparer, name, *roster.read_scores(scores))
    return None if index is None else frames.index(index), comparer

"""Why two records of a spine are, or are not, one entity."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from linkage.arrays import Ints, sigmoid
from linkage.classify.assign import Scores, assign
from linkage.classify.known import CLASSES, POSSIBLE, Known
from linkage.compare.candidates import Candidates
from linkage.mode import Mode
from linkage.record_keys import RecordKeys
from linkage.report import explain as report
from linkage.report.explain import Explanation
from linkage.report.story import MOST_NAMED, listed
from linkage.resolve.context import Context
from linkage.result import Result
from linkage.review.apply import CLERK
from linkage.spine import index, models
from linkage.spine.comparing import Compared, Comparison, Groups
from linkage.spine.database import LISTED, Store, as_list
from linkage.spine.identifiers import Members
from linkage.spine.links import Links, stored_vector
from linkage.spine.models import SpineModel
from linkage.spine.records import names_of, values_of
from linkage.spine.verdicts import VerdictLog
from linkage.spine.versions import Versions
from linkage.store.verdict_log import VERDICTS


def explain(store: Store, a: int, b: int, values: bool) -> Explanation:
    """`a` and `b` are records."""
    query = "select entity from versions where version = ?"
    entities = np.array([store.value(query, record) for record in (a, b)])
    members = Members.of(store, entities)
    model, link, step = _stored(store, members, (a, b), entities) or _afresh(store, members, (a, b))
    sides = np.append(link.pairs.left, link.pairs.right)
    names = _names(store, sides)
    verdicts = VerdictLog.read(store).standing()
    verdicts = verdicts[(np.sort(entities) == np.sort(verdicts.entities, axis=0).T).all(axis=1)]
    own = verdicts.classes[np.isin(verdicts.records, [a, b]).all(axis=0)]
    explanation = report.explain(
        _as_run(model, link, names, own[own != POSSIBLE]), names[0], names[1]
    )
    sentences = [
        *_entities(store, members, (a, b), entities),
        *_verdicts(store, verdicts),
        _origin(store, step, names, int(link.pairs.counts[0])),
        *explanation.sentences,
        *_rivals(store, sides, step),
    ]
    records = None
    if values:
        shown = np.append(sides, np.setdiff1d(members.numbers, sides)[-2 * MOST_NAMED :])
        records = values_of(store, shown).to_pandas().set_axis(_names(store, shown)).T
    return replace(explanation, sentences=sentences, records=records)


def _stored(
    store: Store, members: Members, records: tuple[int, int], entities: Ints
) -> tuple[SpineModel, Links, int] | None:
    """The link between the two records, or else the best from either to the other's entity."""
    rows = store.rows(
        "select a, b, step, model, class, reason, context, compared, outcomes, probability "
        f"from links where a in {LISTED} and b in {LISTED}",
        *[as_list(members.numbers)] * 2,
    )

    def relevance(row: tuple) -> tuple[int, bool, int, float]:
        """Within one entity, the link by which the later record joined it comes first."""
        at = np.searchsorted(members.numbers, row[:2])
        spans, own = {*members.entities[at]} == {*entities}, members.records[at]
        return spans * len({*own} & {*records}), own[1] == max(records), row[2], row[-1]

    if not rows or relevance(row := max(rows, key=relevance))[0] == 0:
        return None
    left, right, step, number, sorted_as, reason, context, count, outcomes, _ = row
    model = models.load(store, number)
    vectors = stored_vector(model, outcomes)
    pair = Compared(np.array([left]), np.array([right]), np.array([count]), vectors)
    own = model.sorter.log_odds(vectors)
    return (
        model,
        Links(
            pair, own, np.array([context], np.float32), np.array([sorted_as]), np.array([reason])
        ),
        step,
    )


def _afresh(
    store: Store, members: Members, records: tuple[int, int]
) -> tuple[SpineModel, Links, int]:
    numbers = members.numbers[np.isin(members.records, records)]
    versions = Versions.where(store, f"version in {LISTED} and not withdrawn", as_list(numbers))
    fields = [name for name, column in versions.columns.items() if (column.codes >= 0).all()]
    model = models.closest(models.in_use(store), fields)
    groups = Groups.of(versions, (versions.records == records[1]).astype(np.int64))
    ends = np.array([[0], [1]])
    pair = Comparison(store, model, versions).between(groups, *ends).numbered(versions)
    return model, Links.sorted_by(model, pair, model.shift(0.5, index.entity_count(store))), 0


def _as_run(model: SpineModel, link: Links, names: list[str], verdict: Ints) -> Result:
    """A linkage of one pair, in the context that it had, and with any clerk's verdict."""
    sorter, vectors, zero = model.sorter, link.pairs.vectors, np.zeros(1, np.int32)
    roster = replace(RecordKeys.anonymous(1, 1), ids=pa.array(names))
    pair = Candidates(zero, zero + 1, zero.astype(np.uint8), vectors)
    baseline, shift = sorter.weights.baseline.log_odds(vectors), float(link.context[0])
    scores = Scores(baseline, link.own, link.context, link.log_odds, sigmoid(link.log_odds), None)
    known = Known.none().adding(zero[: len(verdict)], zero + 1, verdict, CLERK)
    assigned = assign(pair, sorter, "electre", scores, known, shift)
    if len(verdict) == 0:
        assigned = assigned.reclassed(link.classes.astype(np.int8), link.reasons.astype(np.int8))
    return Result(
        job=model.job,
        sorter=sorter,
        planned=False,
        roster=roster,
        context=Context(roster.starts, Mode((True, True)), shift=shift),
        known=Known.none(),
        training_labels=Known.none(),
        candidates=pair,
        assignments=assigned,
        clusters=roster.rows,
        homes=None,
        originals=None,
        swapped=np.empty(0, np.int64),
        inputs=[],
        info={},
    )


def _names(store: Store, numbers: Ints) -> list[str]:
    return [f"{source}:{id}" for source, id in names_of(store, numbers)]


def _entities(
    store: Store, members: Members, records: tuple[int, int], entities: Ints
) -> Iterator[str]:
    for entity in dict.fromkeys(entities.tolist()):
        held = np.unique(members.records[members.entities == entity])
        asked, others = np.intersect1d(held, records), np.setdiff1d(held, records)
        names = _names(store, others[:MOST_NAMED])
        names += [f"{len(others) - MOST_NAMED:,} more"] * (len(others) > MOST_NAMED)
        yield (
            f"{listed(_names(store, asked))} {'are' if len(asked) > 1 else 'is'} in entity {entity}"
            f"{f', with {listed(names)}' if names else ''}."
        )


def _verdicts(store: Store, log: VerdictLog) -> Iterator[str]:
    for at, verdict in enumerate(log.classes.tolist()):
        pair = listed(_names(store, log.records[:, at]))
        yield f"{log.reviewers[at]} gave {pair} the verdict {VERDICTS[verdict]}."


def _origin(store: Store, step: int, names: list[str], count: int) -> str:
    origin = (
        f"The decision on {listed(names)} was made in step {step}."
        if step
        else "No step kept a decision on this pair. What follows compares the two now, as `search` "
        "would, and has no bearing on their entities."
    )
    versions = f" Each field has its best outcome among {count} pairs of their entities' versions."
    return origin + versions * (count > 1)


def _rivals(store: Store, sides: Ints, step: int) -> Iterator[str]:
    rows = store.rows(
        "select a, b, class, probability from links where step = ?1 "
        "and (a in (?2, ?3) or b in (?2, ?3)) and (a in (?2, ?3)) != (b in (?2, ?3)) "
        "order by probability desc limit ?4",
        *(step, *sides.tolist(), MOST_NAMED),
    )
    others = [
        f"{' with '.join(_names(store, np.array(pair)))} ({CLASSES[sorted_as]}, {probability:.2f})"
        for *pair, sorted_as, probability in rows
    ]
    if others:
        yield f"That step also weighed {listed(others)}."

"""Sort the candidates, keep the one-to-one guarantee, and form entities."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from linkage.arrays import Floats, Ints, Mask, find, logit
from linkage.job import Method
from linkage.sort.candidates import Candidates
from linkage.sort.context import Context
from linkage.sort.cuts import cuts_for_budget, cuts_for_targets
from linkage.sort.gather import Gathered
from linkage.sort.known import CLASSES, MATCH, NONMATCH, POSSIBLE, Known
from linkage.sort.learn import Scores
from linkage.sort.rivalry import repeated
from linkage.sort.sorter import Sorter

REASONS = (
    "sorter",
    "one-to-one: a rival is about as good",
    "one-to-one: a rival is better",
    "one-to-one: a rival is better but the two may be duplicates",
    "clustering: their entities differ",
)
SORTER, CONTESTED, BEATEN, LOOKALIKE, APART = range(len(REASONS))
CONVINCING = float(logit(0.9))


@dataclass(frozen=True)
class Decisions:
    table: pa.Table  # A row for each candidate.
    entities: Ints  # For each record, one record of its entity.


def cut_and_decide(
    found: Gathered, sorter: Sorter, scores: Scores, context: Context, known: Known
) -> tuple[Sorter, Decisions]:
    """Place the profiles by the job's targets, or by its clerical budget, and sort."""
    job, log_odds = found.job, scores.verdict.log_odds
    baseline_cuts = cuts_for_targets(scores.baseline, job.precision, job.recall)

    def sorted_at(cuts: tuple[float, float]) -> tuple[Sorter, Decisions]:
        placed = sorter.cut_at(cuts, baseline_cuts)
        return placed, decide(found.candidates, placed, scores, context, known, job.method)

    if job.clerical_budget is None:
        return sorted_at(
            cuts_for_targets(log_odds, job.precision, job.recall, found.missed_share or 0)
        )
    # Ties and vetoed pairs are possible whatever the band, so they have first call on the budget.
    classes = sorted_at(cuts_for_budget(log_odds, 0))[1].table["class"]
    forced = classes.combine_chunks().indices.to_numpy() == POSSIBLE
    return sorted_at(cuts_for_budget(log_odds[~forced], max(job.clerical_budget - forced.sum(), 0)))


def decide(
    pairs: Candidates,
    sorter: Sorter,
    scores: Scores,
    context: Context,
    known: Known,
    method: Method,
) -> Decisions:
    verdict, odds = scores.verdict, scores.baseline
    credibility = sorter.credibility(pairs.vectors, scores.context)
    by_electre = sorter.model.pessimistic(credibility).astype(np.int8)
    by_baseline = _cut(odds, sorter.baseline_cuts)
    by_method = {"electre": by_electre, "fellegi-sunter": by_baseline}
    classes = (
        by_method[method].copy() if method in by_method else _cut(verdict.log_odds, sorter.cuts)
    )
    reasons = np.full(len(pairs), SORTER, np.int8)
    at = find(pairs.keys, known.keys) if len(known.keys) else known.keys
    classes[at], reasons[at] = known.classes, len(REASONS) + known.reasons
    probability = verdict.probability
    if context.one_to_one:
        _one_to_one(
            context.places(pairs.left, pairs.right), probability, odds, scores.own, classes, reasons
        )

    entities = verdict.groups
    if entities is None:
        entities = np.arange(context.bounds[-1], dtype=np.int32)
        entities[pairs.right[classes == MATCH]] = pairs.left[classes == MATCH]
    else:
        apart = (
            (entities[pairs.left] != entities[pairs.right])
            & (classes == MATCH)
            & (reasons == SORTER)
        )
        classes[apart], reasons[apart] = POSSIBLE, APART
    columns = {
        "class": _words(classes, CLASSES),
        "probability": _rounded(probability, 5),
        "credibility_possible": _rounded(credibility[:, 0], 5),
        "credibility_match": _rounded(credibility[:, 1], 5),
        "electre_class": _words(by_electre, CLASSES),
        "fs_weight": _rounded((odds - sorter.teacher.baseline.prior) / np.log(2), 2),
        "fs_class": _words(by_baseline, CLASSES),
        "reason": _words(reasons, REASONS + known.reason_texts),
        "own": scores.own,
        "context": scores.context,
    }
    return Decisions(pa.table(columns), entities)


def _one_to_one(
    places: tuple[Ints, Ints],
    probability: Floats,
    baseline: Floats,
    own: Floats,
    classes: Ints,
    reasons: Ints,
) -> None:
    """Change `classes` and `reasons`, so that no record has two matches in one file."""
    free = reasons == SORTER

    def change(chosen: Mask, to: int, reason: int) -> None:
        classes[chosen & free], reasons[chosen & free] = to, reason

    for below, to, reason in (
        (0.01, NONMATCH, BEATEN),
        (0.9, POSSIBLE, CONTESTED),
        (2, POSSIBLE, CONTESTED),
    ):
        contested = _contested(places, classes)
        if not contested.any():
            break
        change(contested & (probability < below), to, reason)
    # A duplicate within a file loses to its double. It must not vanish among the nonmatches.
    matched = baseline[classes == MATCH]
    typical = np.quantile(matched[:: len(matched) // 10_000 + 1], 0.1) if len(matched) else np.inf
    convincing = (own > CONVINCING) & (baseline > typical)
    change(convincing & (classes == NONMATCH), POSSIBLE, LOOKALIKE)


def _contested(places: tuple[Ints, Ints], classes: Ints) -> Mask:
    at = np.flatnonzero(classes == MATCH)
    contested = np.zeros(len(classes), bool)
    contested[at] = repeated(places[0][at]) | repeated(places[1][at])
    return contested


def _cut(log_odds: Floats, cuts: tuple[float, float]) -> Ints:
    return (log_odds >= cuts[0]).view(np.int8) + (log_odds >= cuts[1]).view(np.int8)


def _words(codes: Ints, words: tuple[str, ...]) -> pa.Array:
    return pa.DictionaryArray.from_arrays(codes, words)


def _rounded(values: Floats, places: int) -> Floats:
    return np.round(values, places).astype(np.float32)

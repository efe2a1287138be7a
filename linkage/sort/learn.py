"""Fit the sorter: the teacher's probabilities in context, then Electre Tri's, in turn."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from linkage.arrays import Floats
from linkage.engine import in_chunks
from linkage.job import Method
from linkage.sort.candidates import UNBLOCKED, Candidates
from linkage.sort.context import SUREST_GROUP, Context, Verdict
from linkage.sort.evidence import Evidence
from linkage.sort.gather import Gathered
from linkage.sort.known import Known
from linkage.sort.sorter import Sorter
from linkage.sort.student import stand_in, train

PAIR_ROUNDS, MOST_ROUNDS = 300_000, 5  # Many examples need few rounds; few can afford many.


@dataclass(frozen=True)
class Scores:
    """Log-odds for each pair."""

    baseline: Floats  # Fellegi-Sunter's.
    own: Floats  # The deciding method's, from the fields alone.
    context: Floats  # What the other pairs add.
    verdict: Verdict


def score(
    pairs: Candidates,
    teacher: Evidence,
    own: Floats,
    context: Context,
    known: Known,
    method: Method,
) -> Scores:
    """Put the deciding method's log-odds in context."""
    baseline = in_chunks(lambda at: teacher.baseline.log_odds(pairs.vectors[at]), len(pairs))
    own = baseline if method == "fellegi-sunter" else own
    verdict = _in_context(pairs, teacher, own, context, known)
    added = verdict.log_odds - known.applied(pairs.left, pairs.right, own)
    return Scores(baseline, own, added.astype(np.float32), verdict)


def learn(
    found: Gathered, context: Context, known: Known, classifier: Any = None
) -> tuple[Sorter, Floats]:
    """The sorter, its cuts yet to be set, and the pairs' own log-odds by it or by `classifier`."""
    pairs, teacher, seed = found.candidates, found.teacher, found.job.seed
    at = found.examples
    loose = (pairs.passes[at] >= found.strict_passes) & (pairs.passes[at] != UNBLOCKED)
    visible = np.where(loose, np.float32(found.leftover_share), 1)
    own, fit = in_chunks(lambda at: teacher.log_odds(pairs.vectors[at]), len(pairs)), None
    # Without rivals no pair is a sure nonmatch, and more rounds would only repeat a guess.
    rounds = min(PAIR_ROUNDS // (len(pairs) + 1), MOST_ROUNDS) if context.rivalled else 1
    for step in range(max(rounds, 1)):
        verdict = _in_context(pairs, teacher, own, context, known)
        lesson = pairs.vectors[at], own[at], verdict.of(at), visible, teacher
        fit, offset = train(*lesson, fit, seed + step), float(np.log(verdict.free_share))
        lowest = offset - fit.slope * fit.model.cutting_level
        most_context = SUREST_GROUP - lowest if context.clustered else -offset
        sorter = Sorter.build(teacher, fit, offset, most_context, (0, 0), (0, 0))
        own = sorter.log_odds(pairs.vectors)
    if classifier is not None:
        own = stand_in(classifier, *lesson, seed, pairs.vectors) + np.float32(offset)
    return sorter, own


def _in_context(
    pairs: Candidates, teacher: Evidence, own: Floats, context: Context, known: Known
) -> Verdict:
    vetoed = teacher.vetoed(pairs.vectors) if context.clustered else None
    settled = known.applied(pairs.left, pairs.right, own)
    links = context.expected_links(teacher.baseline.prior)
    return context.weigh(pairs.left, pairs.right, settled, links, vetoed)

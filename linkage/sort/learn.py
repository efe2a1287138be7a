"""Fit the sorter: the teacher's probabilities in context, then Electre Tri's, in turn."""

import numpy as np

import electre
from linkage.arrays import Floats
from linkage.compare.vectors import Vectors
from linkage.sort.context import Context
from linkage.sort.cuts import cuts_for_budget, cuts_for_targets
from linkage.sort.evidence import Evidence
from linkage.sort.gather import Gathered
from linkage.sort.known import Known
from linkage.sort.sorter import Sorter, in_chunks
from linkage.sort.student import train, E

PAIR_ROUNDS = 1_500_000  # Plenty of examples need few rounds; few examples can afford many.


def learn(found: Gathered, context: Context, known: Known) -> Sorter:
    pairs, teacher, job = found.candidates, found.teacher, found.job
    links = context.expected_links(teacher.baseline.prior)
    visible = np.where(pairs.passes >= found.strict_passes, np.float32(found.leftover_share), 1)
    own = in_chunks(lambda at: teacher.log_odds(pairs.vectors[at]), len(pairs))
    vetoed = teacher.vetoed(pairs.vectors) if context.clustered else None
    fit, rounds = None, int(E("R", np.clip(PAIR_ROUNDS // (len(pairs) + 1), 1, 3)))
    for step in range(rounds + 1):
        settled = known.applied(pairs.left, pairs.right, own)
        verdict = context.weigh(pairs.left, pairs.right, settled, links, vetoed)
        if fit and step == rounds:
            break
        fit = train(pairs.vectors, own, verdict, visible, teacher, fit, job.seed + step)
        offset = float(np.log(verdict.free_share))
        own = _log_odds(fit, teacher, pairs.vectors) + offset

    assert fit
    if job.clerical_budget is None:
        cuts = cuts_for_targets(
            verdict.log_odds, job.precision, job.recall, (found.missed_share or 0) * links
        )
    else:
        cuts = cuts_for_budget(verdict.log_odds, job.clerical_budget)
    baseline = in_chunks(lambda at: teacher.baseline.log_odds(pairs.vectors[at]), len(pairs))
    most_context = float((verdict.log_odds - settled).max(initial=0))
    return Sorter.build(
        teacher,
        fit,
        offset,
        most_context,
        cuts,
        cuts_for_targets(baseline, job.precision, job.recall),
    )


def _log_odds(fit: electre.Fit, teacher: Evidence, vectors: Vectors) -> Floats:
    def credibility(at: slice) -> Floats:
        return fit.model.credibility(teacher.criteria(vectors[at]).T)[:, 0]

    return fit.slope * (in_chunks(credibility, len(vectors)) - fit.model.cutting_level)

"""Place a sorter's thresholds, by a job's targets or by its clerical budget."""

from linkage import stages
from linkage.classify.assign import Scores
from linkage.classify.electre_tri import Sorter, Thresholds
from linkage.classify.known import POSSIBLE
from linkage.classify.thresholds import thresholds_for_budget, thresholds_for_targets
from linkage.job import Job


def place_thresholds(
    sorter: Sorter,
    vectors: stages.ComparisonVectors,
    scores: Scores,
    job: Job,
    missed_share: float | None = None,
) -> Sorter:
    """`missed_share` is the share of the links that blocking is thought to have missed."""
    log_odds, targets = scores.log_odds, (job.precision, job.recall)
    baseline = thresholds_for_targets(scores.baseline + vectors.context.shift, *targets)

    def placed(band: Thresholds) -> Sorter:
        return sorter.with_thresholds(band, band if job.method == "fellegi-sunter" else baseline)

    if job.clerical_budget is None:
        return placed(thresholds_for_targets(log_odds, *targets, missed_share or 0))
    # Ties and vetoed pairs are possible whatever the band, so they have first call on the budget.
    narrowest = placed(thresholds_for_budget(log_odds, 0))
    entities = stages.resolve(stages.classify(vectors, narrowest, job.method, scores))
    forced = entities.decisions.assignments["class"] == POSSIBLE
    band = thresholds_for_budget(log_odds[~forced], max(job.clerical_budget - forced.sum(), 0))
    return placed(band)

"""Where `possible` begins and ends."""

import numpy as np

from linkage.arrays import Floats, logit, sigmoid

# Whatever the targets allow, a pair between these probabilities is worth a clerk's look,
# and one beyond these is not.
DOUBTFUL, BEYOND_DOUBT = (0.1, 0.9), (0.01, 0.9999)
LEAST_ALLOWANCE = 0.05  # Of one error. Among a handful of links, targets would allow none.
CAUTION = 2  # Predicted errors can be out by this factor.


def thresholds_for_targets(
    log_odds: Floats, precision: float, recall: float, missed_share: float = 0
) -> tuple[float, float]:
    """The narrowest band of log-odds whose faultless review is expected to meet the targets.

    >>> log_odds = np.array([9.0] * 1000 + [4, 3, 2.5, -3, -4, -9])
    >>> [round(t, 1) for t in thresholds_for_targets(log_odds, 0.9996, 0.9999)]
    [-3.0, 2.5]
    """
    links = float(sigmoid(log_odds).sum(dtype=float))
    # No review can make up for what blocking lost, so that takes at most half the allowance.
    may_miss, may_err = (
        max((1 - t) * links / CAUTION, LEAST_ALLOWANCE) for t in (recall, precision)
    )
    may_miss -= min(missed_share * links, may_miss / 2)
    lower = -_threshold(-log_odds, may_miss, 1 - DOUBTFUL[0], 1 - BEYOND_DOUBT[0])
    return lower, _threshold(log_odds, may_err, DOUBTFUL[1], BEYOND_DOUBT[1])


def thresholds_for_budget(log_odds: Floats, budget: int) -> tuple[float, float]:
    """The band that holds the `budget` most doubtful pairs. Ties are possible whatever it is."""
    doubt = np.append(np.abs(log_odds), np.inf)
    edge = np.partition(doubt, min(budget, len(log_odds)))[min(budget, len(log_odds))]
    reach = float(np.clip(edge - 0.01, 0.01, logit(BEYOND_DOUBT[1])))
    return -reach, reach


def _threshold(log_odds: Floats, allowed_errors: float, least: float, most: float) -> float:
    """The lowest threshold above which the expected errors are within the allowance."""
    falling = log_odds[log_odds >= logit(least)]
    sure = falling > logit(most)
    beyond, falling = sigmoid(-falling[sure]).sum(dtype=float), -np.sort(-falling[~sure])
    too_many = falling[beyond + np.cumsum(sigmoid(-falling)) > allowed_errors]
    return float(too_many[0] + 0.01 if len(too_many) else logit(least))

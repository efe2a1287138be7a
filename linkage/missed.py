"""Estimate what share of the links blocking has missed."""

from linkage.block.agreement import missed_share
from linkage.rounds import Found, Rounds


def estimate_missed(rounds: Rounds, found: Found, planned: bool) -> float | None:
    """None if it cannot be told. `planned` says that the passes are ours, and not the user's."""
    likely = found.candidates[rounds.likely(found)]
    if len(likely) == 0 or not found.job.passes:
        return None
    return missed_share(rounds.keys, found.job, likely.left, likely.right)

"""What the other pairs say about a pair: its rivals in linkage, its group in deduplication."""

from dataclasses import dataclass

import os
import numpy as np

from linkage.arrays import Floats, Ints, Mask, logit, sigmoid
from linkage.clean.records import pair_count
from linkage.sort.clustering import cluster
from linkage.sort.known import CERTAIN
from linkage.sort.rivalry import availability


@dataclass(frozen=True)
class Verdict:
    """Each pair's log-odds once its context is counted."""

    log_odds: Floats
    unrivalled: Floats | None = None  # The log of the chance that both records are free.
    free_share: float = 1.0  # The same chance for a random pair.
    groups: Ints | None = None  # Each record's cluster.

    @property
    def probability(self) -> Floats:
        return sigmoid(self.log_odds)


@dataclass(frozen=True)
class Context:
    bounds: Ints
    one_to_one: bool

    @classmethod
    def of(cls, bounds: Ints, many: bool) -> "Context":
        return cls(bounds, one_to_one=len(bounds) > 2 and not many)

    @property
    def clustered(self) -> bool:
        return len(self.bounds) != 3 or not self.one_to_one

    def expected_links(self, prior: float) -> float:
        return pair_count(self.bounds) * float(sigmoid(np.array(prior)))

    def weigh(
        self, left: Ints, right: Ints, log_odds: Floats, links: float, vetoed: Mask | None = None
    ) -> Verdict:
        verdict = self.rivals(left, right, log_odds, links)
        if not self.clustered:
            return verdict
        if vetoed is not None and not self.one_to_one:
            # No rival will speak against a twin here, so a vetoed pair must not join two groups.
            doubted = vetoed & (log_odds < CERTAIN)
            verdict = Verdict(np.where(doubted, np.minimum(log_odds, -1), log_odds))
        group, support = cluster(left, right, verdict.probability, self.bounds, self.one_to_one)
        together = float(os.environ.get("SH", 2)) * logit(np.minimum(support, 0.999))
        odds = np.where(
            group[left] == group[right],
            np.maximum(verdict.log_odds, together),
            np.minimum(verdict.log_odds, together),
        )
        return Verdict(odds, verdict.unrivalled, verdict.free_share, group)

    def rivals(
        self, left: Ints, right: Ints, log_odds: Floats, links: float, stop: int | None = None
    ) -> Verdict:
        """`links` is about how many there are among the left records before `stop`, or in all."""
        if not self.one_to_one:
            return Verdict(log_odds)
        sizes, files = np.diff(self.bounds), len(self.bounds) - 1
        lefts = sizes if stop is None else np.diff(np.minimum(self.bounds, stop))
        places = lefts @ np.arange(files)[::-1], sizes @ np.append(0, np.cumsum(lefts > 0)[:-1])
        free_share = float(np.prod([max(1 - links / (n + 2), 0.02) for n in places]))
        # A pair whose records are both still free is that much likelier than a random one.
        raised = log_odds - np.float32(np.log(free_share))
        unrivalled = availability(*self.places(left, right), raised)
        return Verdict(raised + unrivalled, unrivalled, free_share)

    def places(self, left: Ints, right: Ints) -> tuple[Ints, Ints]:
        """A record has one place for a partner from each other file. Which does each pair fill?"""
        files = len(self.bounds) - 1
        if files == 2:
            return left, right
        file = np.repeat(np.arange(files), np.diff(self.bounds))
        return left * np.int64(files) + file[right], right * np.int64(files) + file[left]

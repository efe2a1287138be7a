"""What the other pairs say about a pair: its rivals in linkage, its group in deduplication."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import prod

import numpy as np

from linkage.arrays import Floats, Ints, Mask, logit, sigmoid
from linkage.clean.records import Records, pair_count
from linkage.job import Job
from linkage.sort.clustering import cluster
from linkage.sort.fellegi_sunter import FellegiSunter
from linkage.sort.known import CERTAIN
from linkage.sort.rivalry import availability

SUREST_GROUP = 12.0  # The most log-odds that a pair can owe to its group.
FAR_FETCHED = -7.0
LEAST_FREE = 0.02  # However complete the overlap seems, some records may have no partner.


@dataclass(frozen=True)
class Verdict:
    """Each pair's log-odds once its context is counted."""

    log_odds: Floats
    unrivalled: Floats | None = None  # The log of the chance that both records are free.
    free_share: float = 1.0  # The same chance for a random pair.
    groups: Ints | None = None  # Each record's cluster.

    def of(self, pairs: slice) -> "Verdict":
        unrivalled = None if self.unrivalled is None else self.unrivalled[pairs]
        return Verdict(self.log_odds[pairs], unrivalled, self.free_share)

    @cached_property
    def probability(self) -> Floats:
        return sigmoid(self.log_odds)


@dataclass(frozen=True)
class Context:
    bounds: Ints
    one_to_one: bool
    sources: Ints | None = None  # In one file, the source of each record, if that brings rivalry.

    @classmethod
    def of(cls, bounds: Ints, many: bool, sources: Ints | None = None) -> "Context":
        return cls(bounds, len(bounds) > 2 and not many, sources)

    def with_sources(
        self, records: Records, job: Job, model: FellegiSunter, notes: list[str]
    ) -> "Context":
        """A field on which an entity's records hardly ever agree tells where each came from."""
        links = self.expected_links(model.prior) if records.within and not job.many else 0
        for name, m, u in zip(model.names, model.m, model.u, strict=True):
            column, avoided = records.columns.get(name), m[-1] < u[-1] / 10 and links * u[-1] > 50
            if avoided and column and len(column.values) <= 64 and column.codes.min() >= 0:
                notes.append(f"Duplicates differ in {name}, so records that share it are rivals.")
                return replace(self, sources=column.codes)
        return self

    @property
    def clustered(self) -> bool:
        """Whether an entity can have more than two records."""
        return len(self.bounds) != 3 or not self.one_to_one

    @property
    def rivalled(self) -> bool:
        return self.one_to_one or self.sources is not None

    def expected_links(self, prior: float) -> float:
        return pair_count(self.bounds) * float(sigmoid(np.array(prior)))

    def hopeless(self, prior: float) -> float:
        """The log-odds from which no context can rescue a pair."""
        free_share = self._free_share(self.expected_links(prior)) if self.one_to_one else 1
        # A pair may owe its place in a group to others, so it gets more rope.
        far_fetched = FAR_FETCHED + np.log(free_share) - 2 * self.clustered
        return float(max(prior + 1e-3, far_fetched))  # The prior is the odds of a random pair.

    def weigh(
        self, left: Ints, right: Ints, log_odds: Floats, links: float, vetoed: Mask | None = None
    ) -> Verdict:
        verdict = self.rivals(left, right, log_odds, links)
        if not self.clustered:
            return verdict
        odds, settled = verdict.log_odds, np.abs(log_odds) >= CERTAIN
        if vetoed is not None and not self.one_to_one:
            # No rival will speak against a twin here, so a vetoed pair must not join two groups.
            odds = np.where(vetoed & ~settled, np.minimum(odds, -1), odds)
        pull = sigmoid(odds)
        # A settled match outweighs all other pairs, and a settled nonmatch outweighs even that.
        pull[settled] = np.where(log_odds[settled] > 0, 1e6, -1e12)
        group, support = cluster(left, right, pull, self.bounds, self.one_to_one)
        # A mean of probabilities understates what several pairs that agree can show.
        together = np.minimum(2 * logit(support), SUREST_GROUP).astype(np.float32)
        joined = group[left] == group[right]
        grouped = np.where(joined, np.maximum(odds, together), np.minimum(odds, together))
        return Verdict(
            np.where(settled, odds, grouped), verdict.unrivalled, verdict.free_share, group
        )

    def rivals(
        self, left: Ints, right: Ints, log_odds: Floats, links: float, stop: int | None = None
    ) -> Verdict:
        """`links` is about how many there are among the left records before `stop`, or in all."""
        if not self.rivalled:
            return Verdict(log_odds)
        free_share = self._free_share(links, stop)
        # A pair whose records are both still free is that much likelier than a random one.
        raised = log_odds - np.float32(np.log(free_share))
        unrivalled = availability(*self.places(left, right), raised)
        return Verdict(raised + unrivalled, unrivalled, free_share)

    def places(self, left: Ints, right: Ints) -> tuple[Ints, Ints]:
        """A record has one place for a partner from each other file. Which does each pair fill?"""
        files = len(self._sizes)
        if self.sources is None and files == 2:
            return left, right
        file = np.repeat(np.arange(files), self._sizes) if self.sources is None else self.sources
        a, b = left * np.int64(files) + file[right], right * np.int64(files) + file[left]
        forward = file[left] <= file[right]
        return np.where(forward, a, b), np.where(forward, b, a)

    @cached_property
    def _sizes(self) -> Ints:
        return np.diff(self.bounds) if self.sources is None else np.bincount(self.sources)

    def _free_share(self, links: float, stop: int | None = None) -> float:
        sizes = self._sizes
        lefts = sizes if stop is None else np.diff(np.minimum(self.bounds, stop))
        places = (
            lefts @ np.arange(len(sizes))[::-1],
            sizes @ np.append(0, np.cumsum(lefts > 0)[:-1]),
        )
        return prod(max(1 - links / (int(n) + 2), LEAST_FREE) for n in places)

"""What the other pairs say about a pair: its rivals in linkage, its cluster in deduplication."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, compress
from math import prod

import numpy as np

from linkage.arrays import Floats, Ints, Mask, sigmoid
from linkage.classify.fellegi_sunter import FellegiSunter
from linkage.classify.known import CERTAIN, COPIES, Known
from linkage.classify.weights import MatchWeights
from linkage.clean.records import Records, pair_count
from linkage.mode import Mode
from linkage.resolve.cluster_evidence import by_support, in_clusters, spread_verdicts
from linkage.resolve.clusters import Clustering, cluster
from linkage.resolve.one_to_one import availability

NEGLIGIBLE = -7.0  # Log-odds, after all that context could add.
VETOED = -1.0  # The most log-odds that a pair keeps if a veto parts its records.
FIRM_VETO = -3.0  # In a merge, such a pair cancels this many sure ones.
STATED_VETO = -1e5  # The analyst's yields only to a settled match.
LEAST_FREE = 0.02  # However complete the overlap seems, some records may have no partner.


@dataclass(frozen=True)
class Posterior:
    """Each pair's log-odds once its context is counted."""

    log_odds: Floats
    unrivalled: Floats | None = None  # The log of the chance that both records are free.
    free_share: float = 1.0  # The same chance for a random pair.
    clusters: Ints | None = None  # By record.

    def of(self, pairs: Ints) -> "Posterior":
        unrivalled = None if self.unrivalled is None else self.unrivalled[pairs]
        return Posterior(self.log_odds[pairs], unrivalled, self.free_share)

    @cached_property
    def probability(self) -> Floats:
        return sigmoid(self.log_odds)


@dataclass(frozen=True)
class Context:
    bounds: Ints  # Where each file's records start, and where the last end.
    mode: Mode  # In the same order.
    clustered: bool = False
    links: float = 0  # About how many there are.
    shift: float = 0  # These files' prior log-odds, less the model's.
    sources: Ints | None = None  # In one file, each record's source, if a source has no repeats.
    format_1: bool = False  # See MatchWeights.

    @classmethod
    def of(
        cls,
        bounds: Ints,
        mode: Mode,
        weights: MatchWeights,
        sources: Ints | None = None,
        whole: Ints | None = None,
    ) -> "Context":
        """On files of other sizes, a model expects the same share of the records to link.

        `whole` are the files' bounds, where `bounds` leaves out exact copies.
        """
        shift = 0.0
        if weights.sizes:
            fitted = np.cumsum([0, *weights.sizes])
            given = bounds if whole is None else whole
            shift = float(np.log(_most_links_per_pair(given) / _most_links_per_pair(fitted)))
        links = pair_count(bounds) * float(sigmoid(np.array(weights.prior + shift)))
        return cls(bounds, mode, mode.clustered, links, shift, sources, weights.format_1)

    def with_sources(self, records: Records, model: FellegiSunter, notes: list[str]) -> "Context":
        """A field on which an entity's records hardly ever agree tells where each came from."""
        for name, m, u in zip(model.names, model.m, model.u, strict=True):
            column = records.columns.get(name)
            avoided = m[-1] < u[-1] / 10 and self.links * u[-1] > 50
            if avoided and column and len(column.values) <= 64 and column.codes.min() >= 0:
                notes.append(f"Duplicates differ in {name}, so records that share it are rivals.")
                return replace(self, sources=column.codes)
        return self

    @property
    def rivalled(self) -> bool:
        return self.mode.constrained or self.sources is not None

    @property
    def lift(self) -> float:
        """What having no rival adds to a pair's log-odds."""
        return -float(np.log(self._free_share())) if self.rivalled else 0.0

    def least_log_odds(self, prior: float) -> float:
        """No context can rescue a pair whose own log-odds are this low."""
        free_share = self._free_share() if self.mode.constrained else 1
        # A cluster can also lift a pair, so where there are clusters the limit is lower.
        limit = NEGLIGIBLE + np.log(free_share) - 2 * self.clustered - self.shift
        return float(max(prior + 1e-3, limit))  # The prior is the odds of a random pair.

    def weigh(
        self,
        left: Ints,
        right: Ints,
        own: Floats,
        known: Known,
        vetoed: Mask | None,
        firmly_vetoed: Mask | None = None,
        forbidden: Mask | None = None,
    ) -> Posterior:
        """Count each pair's rivals, and then its cluster. The analyst's vetoes make `forbidden`."""
        log_odds = known.applied(left, right, own + self.shift)
        posterior = self.rivals(left, right, log_odds)
        if not self.clustered:
            return posterior
        settled = np.abs(log_odds) >= CERTAIN
        odds = np.where(settled, posterior.log_odds, self._vetoing(posterior.log_odds, vetoed))
        stands_for = None
        if {*known.reason_texts} - {COPIES} and not self.format_1:
            verdicts = np.sign(log_odds).astype(np.int8) * settled
            unaided, _ = self.unaided(left, right, own, vetoed)
            odds, stands_for = spread_verdicts(left, right, odds, verdicts, unaided)
        pull = sigmoid(odds)
        if firmly_vetoed is not None:
            pull[firmly_vetoed] = FIRM_VETO
        # A settled match outweighs all other pairs, and a settled nonmatch outweighs even that.
        pull[settled] = np.where(log_odds[settled] > 0, 1e6, -1e12)
        found = self._cluster(left, right, pull, stands_for)
        if self.format_1:
            grouped = by_support(odds, found)
        else:
            grouped = in_clusters(left, right, odds, pull, found)
        if forbidden is not None and (forbidden := forbidden & ~settled).any():
            # A veto is no evidence. The pairs that it parts stay in doubt, for a clerk to see.
            found = self._cluster(
                left, right, np.where(forbidden, np.float32(STATED_VETO), pull), stands_for
            )
            together = found.groups[left] == found.groups[right]
            grouped = np.where(together, np.maximum(grouped, 0.01), np.minimum(grouped, VETOED))
        return replace(posterior, log_odds=np.where(settled, odds, grouped), clusters=found.groups)

    def unaided(
        self, left: Ints, right: Ints, own: Floats, vetoed: Mask | None
    ) -> tuple[Clustering, Floats]:
        """The clusters as they would be with no pair settled, and the log-odds that form them."""
        odds = self._vetoing(self.rivals(left, right, own + self.shift).log_odds, vetoed)
        return self._cluster(left, right, sigmoid(odds)), odds

    def _vetoing(self, odds: Floats, vetoed: Mask | None) -> Floats:
        """Where no rival will speak against a twin, a vetoed pair must not join two clusters."""
        if vetoed is None or self.mode.constrained:
            return odds
        return np.where(vetoed, np.minimum(odds, VETOED), odds)

    def _cluster(
        self, left: Ints, right: Ints, pull: Floats, stands_for: Floats | None = None
    ) -> Clustering:
        exclusive = np.logical_not(self.mode.repeats)
        return cluster(left, right, pull, self.bounds, exclusive, not self.format_1, stands_for)

    def rivals(
        self, left: Ints, right: Ints, log_odds: Floats, stop: int | None = None
    ) -> Posterior:
        """Count rivals alone. With `stop`, the pairs are those of the left records before it."""
        if not self.rivalled:
            return Posterior(log_odds)
        free_share = self._free_share(stop)
        # A pair whose records are both still free is that much likelier than a random one.
        raised = log_odds - np.float32(np.log(free_share))
        unrivalled = availability(*self.slots(left, right), raised)
        return Posterior(raised + unrivalled, unrivalled, free_share)

    def slots(self, left: Ints, right: Ints) -> tuple[Ints, Ints]:
        """A record has one slot for a partner from each other file. Which does each pair fill?"""
        files = len(self._sizes)
        if self.sources is None and self.mode.repeats == (False, False):
            return left, right
        file = np.repeat(np.arange(files), self._sizes) if self.sources is None else self.sources
        a, b = self._by_source.slots(np.array([left, right]), file[[right, left]], len(file))
        forward = file[left] <= file[right]
        return np.where(forward, a, b), np.where(forward, b, a)

    @property
    def _by_source(self) -> Mode:
        return self.mode if self.sources is None else Mode((False,) * len(self._sizes))

    @cached_property
    def _sizes(self) -> Ints:
        return np.diff(self.bounds) if self.sources is None else np.bincount(self.sources)

    def _free_share(self, stop: int | None = None) -> float:
        """(1 - links / left slots) * (1 - links / right slots)."""
        sizes = self._sizes
        lefts = sizes if stop is None else np.diff(np.minimum(self.bounds, stop))
        slots = lefts @ np.arange(len(sizes))[::-1], sizes @ np.append(0, np.cumsum(lefts > 0)[:-1])
        # The left records' slots are for the later files, and the right records' for the earlier.
        repeats = self._by_source.repeats
        limited = compress(slots, (not any(repeats[1:]), not any(repeats[:-1])))
        return prod(max(1 - self.links / (int(n) + 2), LEAST_FREE) for n in limited)


def _most_links_per_pair(bounds: Ints) -> float:
    """The share of all pairs that are links if every record that can have a partner has one."""
    sizes = np.diff(bounds).tolist()
    links = sum(map(min, combinations(sizes, 2))) if len(sizes) > 1 else sizes[0] / 2
    return max(links, 1) / max(pair_count(bounds), 1)

"""Match a delivery against itself, with the spine's frozen model and a prior of its own."""

from dataclasses import dataclass

import numpy as np

from linkage.arrays import Floats, Ints, Mask, pair_keys
from linkage.compare.vectors import Vectors
from linkage.engine import in_chunks
from linkage.repeats import LEAST_SHARE
from linkage.resolve.context import NEGLIGIBLE
from linkage.spine import index
from linkage.spine.comparing import Comparison
from linkage.spine.database import Store
from linkage.spine.grouping import NO_PAIRS, Pairs, merge_groups, neighbours
from linkage.spine.index import Tally
from linkage.spine.links import Links
from linkage.spine.models import MOST_LINKED, SpineModel
from linkage.spine.versions import UNPLACED, Versions

REACH = 8  # A record meets so many others of each of its blocks.
EM_ROUNDS, MOST_RECOUNTS = 12, 3


@dataclass(frozen=True)
class Grouped:
    groups: Ints  # For each record, one record of its group.
    links: list[Links]
    share: float  # Of the records, those that have a duplicate.
    shift: float

    @property
    def count(self) -> int:
        return len(np.unique(self.groups))


class Duplicates:
    def __init__(
        self, store: Store, model: SpineModel, delivery: Versions, many: bool | None
    ) -> None:
        """Count the delivery's values in entities, as far as it shows them alone.

        Counted in records, the name of a patient with 2,000 visits would look common.
        """
        self.store, self.model, self.delivery, self.many = store, model, delivery, many
        # Relatives come together, so a small delivery is no likelier to hold a duplicate.
        self._among = max(len(delivery), index.entity_count(store))
        # A large entity's many spellings would keep each other apart, so the first count is low.
        counted = index.tally(delivery, delivery.contents, model.job.fields)
        totals = np.isin(counted.keys, [*map(index.field_key, model.job.fields)])
        low = np.where(totals, counted.counts, np.ceil(np.sqrt(counted.counts)).astype(np.int64))
        self.arriving, self._alike, count = Tally(counted.keys, low), self._blocked(), len(delivery)
        self._compare()
        for _ in range(MOST_RECOUNTS):
            found = self.grouped(np.full(len(delivery), UNPLACED))
            self.arriving = index.tally(delivery, found.groups, model.job.fields)
            self._compare()
            if abs(found.count - count) <= LEAST_SHARE * count:
                break
            count = found.count

    def grouped(self, entities: Ints) -> Grouped:
        """Two records that are surely of two `entities` are not duplicates, however alike."""
        (left, right), count = self._alike, len(self.delivery)
        a, b = entities[left], entities[right]
        at = (a == b) | (np.minimum(a, b) == UNPLACED)
        best = np.full(count, -np.inf)
        for side in (left, right):
            np.maximum.at(best, side[at], self._own[at])
        share = self._share(best, entities)
        shift = self.model.shift(share, self._among)
        shifts = np.where(self._copies, self.model.highest_shift(self._among), shift)
        found = merge_groups(self._comparison, np.arange(count), (left[at], right[at]), shifts[at])
        return Grouped(*found, share, shift)

    def _share(self, best: Floats, entities: Ints) -> float:
        """By EM on the sure doubles alone, or each look-alike would make the next seem likelier.

        Only among people can a double be told from a look-alike. For other things EM therefore
        starts low, at the records that the spine shows to be doubles.
        """
        count = len(best)
        usual = 0.5 if self.many else LEAST_SHARE
        times = np.unique(entities[entities != UNPLACED], return_counts=True)[1]
        doubled = count / 2 if self.model.of_people or self.many else times[times > 1].sum()
        for _ in range(EM_ROUNDS):
            share = min((doubled + usual) / (count + 1), MOST_LINKED)  # `usual` is one more record.
            log_odds = best + self.model.shift(share, self._among)
            doubled = np.sum(log_odds >= self.model.sorter.thresholds[1])
        return float(share)

    def _compare(self) -> None:
        """Weigh the pairs by these counts. Keep those that some prior could make duplicates."""
        model, (left, right) = self.model, self._alike
        comparison = self._comparison = Comparison(self.store, model, self.delivery, self.arriving)
        own = in_chunks(
            lambda at: model.sorter.log_odds(comparison.pairs(left[at], right[at]).vectors),
            len(left),
        )
        at = own + model.shift(MOST_LINKED, self._among) > NEGLIGIBLE
        self._alike, self._own = (left[at], right[at]), own[at]
        self._copies = self._are_copies(*self._alike)

    def _are_copies(self, left: Ints, right: Ints) -> Mask:
        copies = self.delivery.contents[left] == self.delivery.contents[right]
        vectors = self._comparison.pairs(left[copies], right[copies]).vectors
        copies[copies] = beyond_chance(self.model, vectors, self._among)
        return copies

    def _blocked(self) -> Pairs:
        if self.many is False:
            return NO_PAIRS
        keys = [pair_keys(*neighbours(np.arange(len(self.delivery)), self.delivery.contents, 1))]
        passes = self.store.catalog.passes
        for one, (owners, blocks) in zip(
            passes, index.blocks_of(self.delivery, passes), strict=True
        ):
            if len(one.keys) == 1:  # In a large block of one field, neighbours are strangers.
                _, block, sizes = np.unique(blocks, return_inverse=True, return_counts=True)
                owners, blocks = (
                    owners[sizes[block] <= 2 * REACH],
                    blocks[sizes[block] <= 2 * REACH],
                )
            keys.append(pair_keys(*neighbours(owners, blocks, REACH)))
        found = np.unique(np.concatenate(keys))
        left, right = found >> 32, found & 0xFFFFFFFF
        return left[left != right], right[left != right]


def beyond_chance(model: SpineModel, vectors: Vectors, among: int) -> Mask:
    """Whether equal records would be so for under 1% of people, and are not a father and a son."""
    evidence = model.sorter.weights.baseline.log_odds(vectors) - model.prior
    return (evidence > np.log(100 * among)) & (not model.job.hides_namesakes)

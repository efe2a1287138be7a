"""Find and compare the entities that some records may be. `add` and `search` both start here."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from linkage import stages
from linkage.arrays import Floats, Ints, Mask, firsts, logit, pair_keys
from linkage.classify.known import Known
from linkage.compare.candidates import Candidates
from linkage.mode import Mode
from linkage.record_keys import RecordKeys
from linkage.resolve.context import Context
from linkage.rounds import SURE
from linkage.spine import index
from linkage.spine.comparing import Compared, Comparison, Groups
from linkage.spine.database import Store
from linkage.spine.index import Tally
from linkage.spine.links import Links
from linkage.spine.models import SpineModel
from linkage.spine.versions import Versions

QUICK_PASSES, QUICK_ENTITIES, SHORTLIST = 8, 3, 50  # For one record.
RECORDS_AT_ONCE = 5_000


@dataclass(frozen=True)
class EntityPairs:
    """Pairs of an owner, which is a record or a group of them, and an entity. Sorted by owner."""

    owners: Ints
    entities: Ints
    compared: Compared  # It gives versions by their numbers.
    own: Floats  # The log-odds by the fields alone.

    @classmethod
    def scored(
        cls, owners: Ints, entities: Ints, compared: Compared, model: SpineModel
    ) -> "EntityPairs":
        return cls(owners, entities, compared, model.sorter.log_odds(compared.vectors))

    def __len__(self) -> int:
        return len(self.owners)

    def __getitem__(self, at: Ints | Mask) -> "EntityPairs":
        return EntityPairs(self.owners[at], self.entities[at], self.compared[at], self.own[at])

    @property
    def keys(self) -> Ints:
        return pair_keys(self.owners, self.entities)

    @classmethod
    def join(cls, parts: list["EntityPairs"]) -> "EntityPairs":
        owners, entities = np.hstack([(part.owners, part.entities) for part in parts])
        own = np.concatenate([part.own for part in parts])
        return cls(owners, entities, Compared.join([part.compared for part in parts]), own)

    def adding(
        self,
        store: Store,
        model: SpineModel,
        records: Versions,
        pairs: tuple[Ints, Ints],
        arriving: Tally | None,
    ) -> "EntityPairs":
        """With these pairs too, whose owners are positions among the records."""
        new = ~np.isin(pair_keys(*pairs), self.keys)
        owners, entities, whole = pairs[0][new], pairs[1][new], self
        if len(owners):
            some, at = np.unique(owners, return_inverse=True)
            more = _compared(store, model, records[some], (at, entities), arriving)
            whole = EntityPairs.join([self, replace(more, owners=owners)])
        return whole[np.argsort(whole.keys)]

    def renamed(self, owners: Ints, entities: Ints, model: SpineModel) -> "EntityPairs":
        """Pairs that now have the same owner and entity become one."""
        keys = pair_keys(owners, entities)
        order = np.argsort(keys, kind="stable")
        starts = np.flatnonzero(firsts(keys[order]))
        compared = self.compared[order].best_of(starts, model)
        return EntityPairs.scored(owners[order][starts], entities[order][starts], compared, model)

    def probabilities(self, log_odds: Floats, repeats: bool) -> Floats:
        """Each pair's, once its rivals are counted."""
        roster, pairs = self._as_two_files
        context = Context(roster.starts, Mode((repeats, False)))
        return context.rivals(pairs.left, pairs.right, log_odds).probability

    def against_rivals(self, model: SpineModel, shift: Floats | float, repeats: bool) -> Links:
        """The linker's last stages. An owner has one entity, and without `repeats` vice versa."""
        roster, pairs = self._as_two_files
        context = Context(roster.starts, Mode((repeats, False)))
        vectors = stages.ComparisonVectors(roster, context, Known.none(), pairs)
        shifts = np.asarray(shift, np.float32)
        scores = stages.score(vectors, model.sorter, "electre", self.own + shifts)
        scores = replace(scores, own=self.own, context=scores.context + shifts)
        decided = stages.resolve(stages.classify(vectors, model.sorter, "electre", scores))
        assigned = decided.decisions.assignments
        return Links(self.compared, self.own, scores.context, assigned["class"], assigned["reason"])

    @cached_property
    def _as_two_files(self) -> tuple[RecordKeys, Candidates]:
        (owners, left), (entities, right) = (
            np.unique(side, return_inverse=True) for side in (self.owners, self.entities)
        )
        pairs = Candidates(left, right + len(owners), np.zeros_like(left), self.compared.vectors)
        return RecordKeys.anonymous(len(owners), len(entities)), pairs


def find_entities(
    store: Store,
    model: SpineModel,
    records: Versions,
    arriving: Tally | None = None,
    least: int = 0,
) -> EntityPairs:
    """Take a quick look for each record, and a thorough one if that finds no sure entity.

    Each look compares a record with at `least` so many entities, if as many share a block with it.
    """
    listed = index.shortlist(store, records, max(QUICK_ENTITIES, least), QUICK_PASSES)
    pairs = _compared(store, model, records, listed, arriving)
    sure = pairs.own + model.shift(0.5, index.entity_count(store)) > logit(SURE)
    unsure = np.setdiff1d(np.arange(len(records)), pairs.owners[sure])
    if len(unsure) == 0:
        return pairs[np.argsort(pairs.keys)]
    doubted = records[unsure]
    keys = [pair_keys(*index.shortlist(store, doubted, max(SHORTLIST, least)))]
    for swap in model.job.swaps or []:
        swapped = doubted.swapped(*swap)
        keys.append(pair_keys(*index.shortlist(store, swapped, QUICK_ENTITIES, QUICK_PASSES)))
    found = np.unique(np.concatenate(keys))
    return pairs.adding(store, model, records, (unsure[found >> 32], found & 0xFFFFFFFF), arriving)


def _compared(
    store: Store,
    model: SpineModel,
    records: Versions,
    pairs: tuple[Ints, Ints],
    arriving: Tally | None,
) -> EntityPairs:
    """`pairs` are positions among the records, each with an entity."""
    owners, entities = pairs
    wanted = np.unique(entities)
    known = Versions.of_entities(store, wanted)
    versions = Versions.join([records, known])
    labels = np.append(
        np.arange(len(records)), len(records) + np.searchsorted(wanted, known.entities)
    )
    compared = Comparison(store, model, versions, arriving).between(
        Groups.of(versions, labels), owners, len(records) + np.searchsorted(wanted, entities)
    )
    return EntityPairs.scored(owners, entities, compared.numbered(versions), model)

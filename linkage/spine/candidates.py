"""Find and compare the entities that some records may be. `add` and `search` both start here."""

from dataclasses import dataclass

import numpy as np

from linkage import stages
from linkage.arrays import Floats, Ints, Mask, firsts, pair_keys
from linkage.classify.known import Known
from linkage.compare.candidates import Candidates
from linkage.mode import Mode
from linkage.record_keys import RecordKeys
from linkage.resolve.context import Context
from linkage.spine.comparing import Compared, Comparison, Groups
from linkage.spine.database import Store
from linkage.spine.index import Tally
from linkage.spine.links import Links
from linkage.spine.models import SpineModel
from linkage.spine.versions import Versions


@dataclass(frozen=True)
class EntityPairs:
    """Pairs of an owner, which is a record or a group of them, and an entity. Sorted by owner."""

    owners: Ints
    entities: Ints
    compared: Compared  # It gives versions by their numbers.

    def __len__(self) -> int:
        return len(self.owners)

    def __getitem__(self, at: Ints | Mask) -> "EntityPairs":
        return EntityPairs(self.owners[at], self.entities[at], self.compared[at])

    @property
    def keys(self) -> Ints:
        return pair_keys(self.owners, self.entities)

    @classmethod
    def join(cls, parts: list["EntityPairs"]) -> "EntityPairs":
        owners, entities = np.hstack([(part.owners, part.entities) for part in parts])
        return cls(owners, entities, Compared.join([part.compared for part in parts]))

    def renamed(self, owners: Ints, entities: Ints, model: SpineModel) -> "EntityPairs":
        """Pairs that now have the same owner and entity become one."""
        keys = pair_keys(owners, entities)
        order = np.argsort(keys, kind="stable")
        starts = np.flatnonzero(firsts(keys[order]))
        compared = self.compared[order].best_of(starts, model)
        return EntityPairs(owners[order][starts], entities[order][starts], compared)

    def against_rivals(self, model: SpineModel, own: Floats, shift: float, repeats: bool) -> Links:
        """The linker's last stages. An owner has one entity, and without `repeats` vice versa."""
        (_, left), (_, right) = (
            np.unique(side, return_inverse=True) for side in (self.owners, self.entities)
        )
        sizes = int(left.max(initial=-1)) + 1, int(right.max(initial=-1)) + 1
        roster = RecordKeys.anonymous(*sizes)
        context = Context(roster.starts, Mode((repeats, False)), shift=shift)
        pairs = Candidates(left, right + sizes[0], np.zeros_like(left), self.compared.vectors)
        vectors = stages.ComparisonVectors(roster, context, Known.none(), pairs)
        scores = stages.score(vectors, model.sorter, "electre", own)
        decided = stages.resolve(stages.classify(vectors, model.sorter, "electre", scores))
        assigned = decided.decisions.assignments
        return Links(self.compared, own, scores.context, assigned["class"], assigned["reason"])


def compare_with_entities(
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
    return EntityPairs(owners, entities, compared.numbered(versions))

"""Records that a delivery corrects.

The source says that such a record is the same, so it stays in its entity unless it matches another
or cannot be of its own. If it leaves, its earlier versions were wrong and count no more.
"""

from dataclasses import dataclass

import numpy as np

from linkage.arrays import Ints, Mask, find, pair_keys
from linkage.errors import InputError
from linkage.repeats import LEAST_DOUBLES
from linkage.spine import identifiers, repair
from linkage.spine.candidates import EntityPairs
from linkage.spine.database import LISTED, Store, as_list
from linkage.spine.identifiers import Members
from linkage.spine.verdicts import Merger
from linkage.spine.versions import UNPLACED, Versions

CAUSE = "a correction"


def previous_entities(store: Store, delivery: Versions) -> Ints:
    """The entity of each record that is being corrected, and otherwise UNPLACED."""
    query = f"select version, entity from versions where version in {LISTED} order by version"
    at = np.flatnonzero(delivery.records != delivery.numbers)
    records, entities = store.integers(query, as_list(delivery.records[at]))
    previous = np.full(len(delivery), UNPLACED)
    previous[at] = entities[np.searchsorted(records, delivery.records[at])]
    return previous


@dataclass(frozen=True)
class Corrections:
    store: Store
    delivery: Versions
    groups: Ints  # Of the delivery's duplicates, by record.
    previous: Ints  # By record, once `merger`'s merges are made.
    merger: Merger

    def forbidden(self, pairs: EntityPairs) -> Mask:
        """A correction cannot take a record to an entity that a clerk has parted it from."""
        home = np.full(len(self.groups), UNPLACED)
        np.maximum.at(home, self.groups, self.previous)
        homes, forbidden = home[pairs.owners], np.zeros(len(pairs), bool)
        for at in np.flatnonzero((homes != UNPLACED) & (homes != pairs.entities)).tolist():
            forbidden[at] = self.merger.forbids(int(homes[at]), int(pairs.entities[at]))
        return forbidden

    def settle(self, entities: Ints, plausible: EntityPairs, source: str) -> Mask:
        """Fill in `entities` for the unmatched groups that keep theirs.

        Returns the records that have turned out to be someone else.
        """
        groups, previous = self.groups, self.previous
        stays = np.isin(pair_keys(groups, previous), plausible.keys)
        stays &= entities[groups] == UNPLACED
        entities[groups[stays]] = previous[stays]
        replaced = (previous != UNPLACED) & (entities[groups] != previous)
        if replaced.sum() >= max(LEAST_DOUBLES, np.count_nonzero(previous) / 2):
            raise InputError(
                f"{replaced.sum():,} records have the id of an earlier record of {source}, but are "
                "nothing like it, so the ids seem to name others now. Give this file a source of "
                "its own, or name a column whose ids last."
            )
        # A record that was its whole entity takes the id along, unless it joins another.
        members = Members.of(self.store, previous[replaced])
        shared = members.entities[~np.isin(members.records, self.delivery.records[replaced])]
        wanted = np.concatenate([shared, entities, [*self.merger.retired.values()]])
        at = np.flatnonzero(replaced & (entities[groups] == UNPLACED) & ~np.isin(previous, wanted))
        at = at[np.unique(previous[at], return_index=True)[1]]
        entities[groups[at]] = previous[at]
        return replaced

    def withdraw(self, replaced: Mask, entities: Ints) -> None:
        """These records' earlier versions follow them, and the entities they left are repaired.

        `entities` are by record.
        """
        store, records = self.store, self.delivery.records[replaced]
        members, order = Members.of(store, self.previous[replaced]), np.argsort(records)
        at = find(records[order], members.records)
        earlier = (at >= 0) & (members.numbers < self.delivery.numbers[0])
        moved = members.entities.copy()
        moved[earlier] = entities[replaced][order][at[earlier]]
        identifiers.move(store, members, moved, CAUSE)
        query = f"update versions set withdrawn = 1 where version in {LISTED}"
        store.rows(query, as_list(members.numbers[earlier]))
        repair.regroup(store, np.setdiff1d(self.previous[replaced], entities[replaced]), CAUSE)

"""Match one delivery against itself and against the spine, and give each record its entity.

The model is frozen, but the priors are the delivery's own: how many of its records are in the
spine, and how many have a duplicate, are estimated from it by EM.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from linkage.arrays import Ints, Mask, find, pair_keys
from linkage.classify.known import MATCH, NONMATCH
from linkage.compare.vectors import EXACT
from linkage.errors import InputError
from linkage.job import RESERVED_NAMES
from linkage.repeats import LEAST_DOUBLES, LEAST_SHARE
from linkage.resolve.context import LEAST_FREE, NEGLIGIBLE
from linkage.spine import identifiers, index, repair
from linkage.spine.bridging import bridge
from linkage.spine.candidates import RECORDS_AT_ONCE, EntityPairs, find_entities
from linkage.spine.catalog import Matching, Step
from linkage.spine.database import LISTED, Store, as_list
from linkage.spine.duplicates import EM_ROUNDS, MOST_LINKED, Duplicates
from linkage.spine.households import with_moves
from linkage.spine.identifiers import Members
from linkage.spine.links import Links
from linkage.spine.models import SpineModel
from linkage.spine.verdicts import Merger, VerdictLog
from linkage.spine.versions import UNPLACED, Versions

BRIDGED, CORRECTED = "a new record matches both", "a correction"


@dataclass
class Matcher:
    store: Store
    step: Step
    model: SpineModel
    delivery: Versions
    many: bool | None  # Whether it is known to hold entities more than once.

    def run(self) -> None:
        store, step, model, delivery = self.store, self.step, self.model, self.delivery
        pairs = self._candidates()
        pairs = with_moves(
            store, model, delivery, pairs, self._surely(pairs), self._duplicates.arriving
        )
        within = self._duplicates.grouped(self._surely(pairs))
        groups, repeats = within.groups, self.many or within.share > LEAST_SHARE
        pairs = pairs.renamed(groups[pairs.owners], pairs.entities, model)
        shift = self._shift(pairs, within.count, repeats)
        prior = model.prior
        step.matching = Matching(
            model=model.number,
            prior=prior + shift,
            prior_within=prior + within.shift,
            repeats=repeats,
        )
        merger = Merger(VerdictLog.read(store).standing())
        bridge(store, model, step.matching, pairs, self._duplicates.arriving, merger)
        pairs = pairs.renamed(pairs.owners, _mapped(merger.kept, pairs.entities), model)
        previous = _mapped(merger.kept, self._previous)
        pairs = pairs[~self._forbidden(pairs, groups, previous, merger)]
        links = pairs.against_rivals(model, shift, repeats)
        entities = np.full(len(delivery), UNPLACED)
        entities[pairs.owners[links.classes == MATCH]] = pairs.entities[links.classes == MATCH]
        replaced = self._settle_corrections(pairs, groups, previous, entities)
        step.linked = int(np.sum((entities[groups] != UNPLACED) & (previous == UNPLACED)))
        step.agreeing = _agreement(links[links.classes == MATCH])

        touched = np.concatenate([entities, self._previous, *merger.retired.items()])
        with index.updating(store, touched[touched != UNPLACED]):
            identifiers.merge(store, merger.retired, BRIDGED)
            alone = np.unique(groups[entities[groups] == UNPLACED])
            entities[alone] = identifiers.issue(store, len(alone))
            identifiers.place(store, delivery.numbers, entities[groups])
            self._withdraw(previous[replaced], delivery[replaced], entities[groups][replaced])
        for found in within.links:
            found.save(store, model, delivery.numbers)
        # A pair that lost only to a rival is kept too, so that `explain` can say so.
        unrivalled = Links.sorted_by(model, pairs.compared, shift).classes
        links[np.maximum(links.classes, unrivalled) != NONMATCH].save(store, model)

    @cached_property
    def _size(self) -> int:
        return index.entity_count(self.store)

    @cached_property
    def _duplicates(self) -> Duplicates:
        return Duplicates(self.store, self.model, self.delivery, self.many)

    @cached_property
    def _previous(self) -> Ints:
        """The entity of each record that is being corrected, and otherwise UNPLACED."""
        query = f"select version, entity from versions where version in {LISTED} order by version"
        at = np.flatnonzero(self.delivery.records != self.delivery.numbers)
        records, entities = self.store.integers(query, as_list(self.delivery.records[at]))
        previous = np.full(len(self.delivery), UNPLACED)
        previous[at] = entities[np.searchsorted(records, self.delivery.records[at])]
        return previous

    @property
    def _highest_shift(self) -> float:
        return self.model.shift(MOST_LINKED, LEAST_FREE * self._size)

    def _candidates(self) -> EntityPairs:
        """Each record with the entities that it could be under any prior."""
        store, model, arriving, parts = self.store, self.model, self._duplicates.arriving, []
        for start, batch in self.delivery.batches(RECORDS_AT_ONCE):
            pairs = find_entities(store, model, batch, arriving)
            # A corrected record meets the entity that it had, however unlike it now is.
            previous = self._previous[start : start + len(batch)]
            at = np.flatnonzero(previous)
            pairs = pairs.adding(store, model, batch, (at, previous[at]), arriving)
            pairs = pairs[pairs.own + self._highest_shift > NEGLIGIBLE]
            parts.append(replace(pairs, owners=pairs.owners + start))
        return EntityPairs.join(parts)

    def _surely(self, pairs: EntityPairs) -> Ints:
        """The entity that each record has by its id or would match alone, or else UNPLACED."""
        shift = self.model.shift(0.5, self._size)
        matches = pairs[pairs.against_rivals(self.model, shift, repeats=True).classes == MATCH]
        sure = np.full(len(self.delivery), UNPLACED)
        sure[matches.owners] = matches.entities
        return np.where(self._previous, self._previous, sure)

    def _shift(self, pairs: EntityPairs, count: int, repeats: bool) -> float:
        """Odds = evidence * share in the spine / share not / entities that nobody else takes."""
        own, share = self.model.sorter.weights.log_odds(pairs.compared.vectors), 0.5
        for _ in range(EM_ROUNDS):
            free = self._size - (0 if repeats else share * count)
            shift = self.model.shift(share, max(free, LEAST_FREE * self._size))
            expected = pairs.probabilities(own + shift, repeats).sum(dtype=float)
            share = min((expected + 0.5) / (count + 1), MOST_LINKED)
        return shift

    def _forbidden(self, pairs: EntityPairs, groups: Ints, previous: Ints, merger: Merger) -> Mask:
        """A correction cannot take a record to an entity that a clerk has parted it from."""
        home = np.full(len(groups), UNPLACED)
        np.maximum.at(home, groups, previous)
        homes, forbidden = home[pairs.owners], np.zeros(len(pairs), bool)
        for at in np.flatnonzero((homes != UNPLACED) & (homes != pairs.entities)).tolist():
            forbidden[at] = merger.forbids(int(homes[at]), int(pairs.entities[at]))
        return forbidden

    def _settle_corrections(
        self, pairs: EntityPairs, groups: Ints, previous: Ints, entities: Ints
    ) -> Mask:
        """Fill in `entities`, by group. Returns the records that are no longer who they were.

        The source says that a record is the same, so it stays unless it matches another entity or
        cannot be of its own.
        """
        plausible = Links.sorted_by(self.model, pairs.compared, self._highest_shift).classes
        keys = pairs.keys[plausible != NONMATCH]
        stays = np.isin(pair_keys(groups, previous), keys) & (entities[groups] == UNPLACED)
        entities[groups[stays]] = previous[stays]
        replaced = (previous != UNPLACED) & (entities[groups] != previous)
        if replaced.sum() >= max(LEAST_DOUBLES, np.count_nonzero(previous) / 2):
            raise InputError(
                f"{replaced.sum():,} records have the id of an earlier record of "
                f"{self.step.source}, but are nothing like it, so the ids seem to name others now. "
                "Give this file a source of its own, or name a column whose ids last."
            )
        # A record that was its whole entity takes the id along, unless it joins another.
        members = Members.of(self.store, self._previous[replaced])
        shared = members.entities[~np.isin(members.records, self.delivery.records[replaced])]
        whole = replaced & (entities[groups] == UNPLACED) & ~np.isin(self._previous, shared)
        at = np.flatnonzero(whole & (previous == self._previous) & ~np.isin(previous, entities))
        at = at[np.unique(previous[at], return_index=True)[1]]
        entities[groups[at]] = previous[at]
        return replaced

    def _withdraw(self, left: Ints, replaced: Versions, entities: Ints) -> None:
        """Their earlier versions were wrong, so those follow the records but count no more."""
        members = Members.of(self.store, left)
        order = np.argsort(replaced.records)
        at = find(replaced.records[order], members.records)
        earlier = (at >= 0) & (members.numbers < self.step.versions[0])
        moved = np.where(earlier, np.append(entities[order], 0)[at], members.entities)
        identifiers.move(self.store, members, moved, CORRECTED)
        self.store.rows(
            f"update versions set withdrawn = 1 where version in {LISTED}",
            as_list(members.numbers[earlier]),
        )
        repair.regroup(self.store, np.setdiff1d(left, entities), CORRECTED)


def _mapped(function: Callable[[int], int], entities: Ints) -> Ints:
    return np.fromiter(map(function, entities.tolist()), np.int64, len(entities))


def _agreement(matches: Links) -> dict[str, tuple[int, int]]:
    vectors = matches.pairs.vectors
    counts = (vectors.grades == EXACT).sum(axis=1), (~vectors.missing).sum(axis=1)
    return {
        name: (int(agree), int(known))
        for name, agree, known in zip(vectors.names, *counts, strict=True)
        if name not in RESERVED_NAMES
    }

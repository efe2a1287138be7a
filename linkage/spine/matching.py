"""Match one delivery against itself and against the spine, and give each record its entity.

The model is frozen, but the priors are the delivery's own: how many of its records are in the
spine, and how many have a duplicate, are estimated from it by EM.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from linkage.arrays import Floats, Ints, Mask, find, logit, pair_keys, sigmoid
from linkage.classify.known import MATCH, NONMATCH
from linkage.compare.vectors import EXACT
from linkage.engine import in_chunks
from linkage.errors import InputError
from linkage.job import RESERVED_NAMES
from linkage.repeats import LEAST_DOUBLES, LEAST_SHARE
from linkage.resolve.context import LEAST_FREE, NEGLIGIBLE
from linkage.spine import identifiers, index, models, repair
from linkage.spine.candidates import EntityPairs, compare_with_entities
from linkage.spine.catalog import Matching, Step
from linkage.spine.comparing import Compared, Comparison, Groups
from linkage.spine.database import LISTED, Store, as_list
from linkage.spine.grouping import merge_groups, neighbours
from linkage.spine.households import with_moves
from linkage.spine.identifiers import Members
from linkage.spine.index import Tally
from linkage.spine.links import Links
from linkage.spine.models import SpineModel
from linkage.spine.verdicts import Merger, VerdictLog
from linkage.spine.versions import UNPLACED, Versions

SHORTLIST = 8  # Entities that a record is compared with.
RECORDS_AT_ONCE = 20_000
REACH = 8  # Within a delivery, a record meets so many others of each of its blocks.
MOST_LINKED = 1 - LEAST_FREE
EM_ROUNDS = 12
BRIDGED, CORRECTED = "a new record matches both", "a correction"


@dataclass
class Matcher:
    store: Store
    step: Step
    model: SpineModel
    delivery: Versions

    def run(self) -> None:
        store, step, model, delivery = self.store, self.step, self.model, self.delivery
        pairs = self._candidates()
        pairs = with_moves(store, model, delivery, pairs, self._surely(pairs), self._arriving)
        groups, shift_within, repeats = self._duplicates(pairs)
        pairs = pairs.renamed(groups[pairs.owners], pairs.entities, model)
        shift = self._shift(pairs, len(np.unique(groups)), repeats)
        step.matching = Matching(
            model=model.number, shift=shift, shift_within=shift_within, repeats=repeats
        )
        merger = Merger(VerdictLog.read(store).standing())
        self._bridge(pairs, merger)
        pairs = pairs.renamed(pairs.owners, _mapped(merger.kept, pairs.entities), model)
        previous = _mapped(merger.kept, self._previous)
        pairs = pairs[~self._forbidden(pairs, groups, previous, merger)]
        links = self._decided(pairs)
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
        # A pair that lost only to a rival is kept too, so that `explain` can say so.
        unrivalled = Links.sorted_by(model, pairs.compared, shift).classes
        links[np.maximum(links.classes, unrivalled) != NONMATCH].save(store, model)

    @cached_property
    def _size(self) -> int:
        return index.entity_count(self.store)

    @cached_property
    def _arriving(self) -> Tally:
        """Exact copies count once, so a record that comes 2,000 times does not look common."""
        return index.tally(self.delivery, self.delivery.contents, self.model.job.fields)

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
        parts = []
        for start, batch in self.delivery.batches(RECORDS_AT_ONCE):
            previous = self._previous[start : start + len(batch)]
            corrected = np.flatnonzero(previous)
            keys = np.union1d(
                pair_keys(*index.shortlist(self.store, batch, SHORTLIST)),
                pair_keys(corrected, previous[corrected]),
            )
            listed = keys >> 32, keys & 0xFFFFFFFF
            pairs = compare_with_entities(self.store, self.model, batch, listed, self._arriving)
            own = self.model.sorter.log_odds(pairs.compared.vectors)
            pairs = pairs[own + self._highest_shift > NEGLIGIBLE]
            parts.append(replace(pairs, owners=pairs.owners + start))
        return EntityPairs.join(parts)

    def _duplicates(self, pairs: EntityPairs) -> tuple[Ints, float, bool]:
        """Each record's group, the prior within the delivery, and whether it has repeats."""
        model, delivery, many = self.model, self.delivery, self.step.many
        # Relatives come together, so even a small delivery is no likelier to hold a duplicate.
        count, among = len(delivery), max(len(delivery), self._size)
        groups: Ints = np.arange(count)
        if many is False:
            return groups, model.shift(LEAST_SHARE / count, among), False
        comparison = Comparison(self.store, model, delivery, self._arriving)
        left, right, own = self._alike_within(comparison, model.shift(MOST_LINKED, among))
        # Two records that are surely of two entities are not duplicates, however alike.
        sure = self._surely(pairs)
        at = (sure[left] == sure[right]) | (np.minimum(sure[left], sure[right]) == UNPLACED)
        left, right, own = left[at], right[at], own[at]
        best = np.full(count, -np.inf)
        for side in (left, right):
            np.maximum.at(best, side, own)
        share = _share(best + model.shift(0.5, among), 0.5 if many else LEAST_SHARE)
        shift = model.shift(share, among)
        groups, found = merge_groups(comparison, groups, (left, right), np.full(len(left), shift))
        for links in found:
            links.save(self.store, model, delivery.numbers)
        return groups, shift, many or share > LEAST_SHARE

    def _alike_within(self, comparison: Comparison, shift: float) -> tuple[Ints, Ints, Floats]:
        keys: list[Ints] = [np.empty(0, np.int64)]
        for one in self.store.catalog.passes:
            [(owners, blocks)] = index.blocks_of(self.delivery, [one])
            if len(one.keys) == 1:  # Neighbours in so loose a block are strangers, if it is large.
                _, block, sizes = np.unique(blocks, return_inverse=True, return_counts=True)
                small = sizes[block] <= REACH
                # But among exact copies they are not.
                contents = self.delivery.contents[owners].astype(np.int64)
                blocks = np.where(small, blocks, blocks + 1 + contents)
            keys.append(pair_keys(*neighbours(owners, blocks, REACH)))
        found = np.unique(np.concatenate(keys))
        found = found[found >> 32 != found & 0xFFFFFFFF]
        left, right = found >> 32, found & 0xFFFFFFFF
        log_odds = self.model.sorter.log_odds
        own = in_chunks(
            lambda at: log_odds(comparison.pairs(left[at], right[at]).vectors), len(left)
        )
        at = own + shift > NEGLIGIBLE
        return left[at], right[at], own[at]

    def _surely(self, pairs: EntityPairs) -> Ints:
        """The entity that each record has by its id or would match alone, or else UNPLACED."""
        own = self.model.sorter.log_odds(pairs.compared.vectors)
        shift = self.model.shift(0.5, self._size)
        matches = pairs[pairs.against_rivals(self.model, own, shift, True).classes == MATCH]
        sure = np.full(len(self.delivery), UNPLACED)
        sure[matches.owners] = matches.entities
        return np.where(self._previous, self._previous, sure)

    def _shift(self, pairs: EntityPairs, count: int, repeats: bool) -> float:
        """Odds = evidence * share in the spine / share not / entities that nobody else takes."""
        best = np.full(len(self.delivery), -np.inf)
        np.maximum.at(best, pairs.owners, self.model.sorter.log_odds(pairs.compared.vectors))
        best = np.sort(best)[len(best) - count :]
        share = _share(best + self.model.shift(0.5, self._size), 0.5)
        taken = 0 if repeats else share * count
        return self.model.shift(share, max(self._size - taken, LEAST_FREE * self._size))

    def _decided(self, pairs: EntityPairs) -> Links:
        how, own = self.step.matching, self.model.sorter.log_odds(pairs.compared.vectors)
        return pairs.against_rivals(self.model, own, how.shift, how.repeats)

    def _bridge(self, pairs: EntityPairs, merger: Merger) -> None:
        """Merge two entities if a group matches one, and the two together match the other."""
        model, how = self.model, self.step.matching
        probability = sigmoid(self._decided(pairs).log_odds).astype(float)
        entity = np.unique(pairs.entities, return_inverse=True)[1]
        # A group's own second entity is no rival here, but other groups are.
        taken = np.bincount(entity, probability)[entity] - probability
        free = 1 if how.repeats else np.clip(1 - taken, 1e-9, 1)
        links = Links.sorted_by(model, pairs.compared, how.shift + np.log(free))
        at = np.flatnonzero(links.classes != NONMATCH)
        at = at[np.lexsort((-links.own[at], -links.classes[at], pairs.owners[at]))]
        best = at[np.searchsorted(pairs.owners[at], pairs.owners[at])]
        second = (best != at) & (links.classes[best] == MATCH)
        seconds, best = pairs[at[second]], pairs.entities[best[second]]
        if len(seconds) == 0:
            return
        known = Versions.of_entities(self.store, np.union1d(best, seconds.entities))
        entities, labels = np.unique(known.entities, return_inverse=True)
        a, b = np.searchsorted(entities, [best, seconds.entities])
        comparison = Comparison(self.store, model, known, self._arriving)
        direct = comparison.between(Groups.of(known, labels), a, b).numbered(known)
        both = Compared.join([direct, seconds.compared])[np.argsort(np.tile(np.arange(len(a)), 2))]
        both = both.best_of(2 * np.arange(len(a)), model)
        links = Links.sorted_by(model, both, self._priors(known, best, seconds.entities))
        order = np.argsort(-links.log_odds, kind="stable")
        merged = [
            at
            for at in order[links.classes[order] == MATCH].tolist()
            if merger.merge(int(best[at]), int(seconds.entities[at]))
        ]
        links[np.array(merged, np.int64)].save(self.store, model)

    def _priors(self, known: Versions, a: Ints, b: Ints) -> Floats:
        """That of the step which first kept two entities apart, as its question is open again.

        If they came together in some delivery, it is at most that of a duplicate there.
        """
        steps: dict[int, set[int]] = {}
        for entity, step in zip(known.entities.tolist(), known.steps.tolist(), strict=True):
            steps.setdefault(entity, set()).add(step)

        def shift(number: int, within: bool) -> float:
            how = self.store.steps[number - 1].matching
            theirs = models.load(self.store, how.model).sorter.weights.prior
            return (
                (how.shift_within if within else how.shift)
                + theirs
                - self.model.sorter.weights.prior
            )

        def prior(ours: set[int], theirs: set[int]) -> float:
            later = max(min(ours), min(theirs))
            return min(shift(step, step in ours & theirs) for step in (later, *ours & theirs))

        return np.array([prior(steps[x], steps[y]) for x, y in np.transpose([a, b]).tolist()])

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
                f"{replaced.sum():,} records have the id of an earlier record of {self.step.source}, "
                "but are nothing like it, so the ids seem to name other entities now. Give this "
                "file a source of its own, or name a column whose ids last."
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


def _share(log_odds: Floats, usual: float) -> float:
    """By EM, the share of the records with a partner, from their log-odds under an even prior.

    The `usual` share counts as one more record.
    """
    share = usual
    for _ in range(EM_ROUNDS):
        expected = sigmoid(log_odds + logit(share)).sum()
        share = min((expected + usual) / (len(log_odds) + 1), MOST_LINKED)
    return float(share)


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

"""Match one delivery against itself and against the spine, and give each record its entity.

The model is frozen, but the priors are the delivery's own: how many of its records are in the
spine, and how many have a duplicate, are estimated from it by EM.
"""

from dataclasses import replace

import numpy as np

from linkage.arrays import Floats, Ints
from linkage.classify.known import MATCH, NONMATCH
from linkage.compare.vectors import EXACT
from linkage.job import RESERVED_NAMES
from linkage.repeats import LEAST_DOUBLES, LEAST_SHARE
from linkage.resolve.context import LEAST_FREE, NEGLIGIBLE
from linkage.spine import identifiers, index
from linkage.spine.bridging import bridge
from linkage.spine.candidates import RECORDS_AT_ONCE, EntityPairs, find_entities
from linkage.spine.catalog import Matching, Step
from linkage.spine.corrections import Corrections, previous_entities
from linkage.spine.database import LISTED, Store, as_list
from linkage.spine.duplicates import (
    EM_ROUNDS,
    Duplicates,
    Grouped,
    beyond_chance,
)
from linkage.spine.households import with_moves
from linkage.spine.links import Links
from linkage.spine.models import MOST_LINKED, SpineModel
from linkage.spine.verdicts import Merger, VerdictLog
from linkage.spine.versions import UNPLACED, Versions

MOST_NAMESAKES = 0.1  # The share of the entities that a twin or a son could claim too.


class Matcher:
    def __init__(
        self, store: Store, model: SpineModel, delivery: Versions, many: bool | None
    ) -> None:
        """`many` says whether the delivery holds entities more than once, if that is known."""
        self.store, self.model, self.delivery, self.many = store, model, delivery, many
        self._size = index.entity_count(store)
        self._highest_shift = model.highest_shift(self._size)
        self._previous = previous_entities(store, delivery)
        self._duplicates = Duplicates(store, model, delivery, many)

    def run(self, step: Step) -> None:
        store, model, delivery, arriving = (
            self.store,
            self.model,
            self.delivery,
            self._duplicates.arriving,
        )
        pairs = self._candidates()
        pairs = with_moves(store, model, delivery, pairs, self._surely(pairs), arriving)
        within = self._duplicates.grouped(self._surely(pairs))

        # From here on, a pair is of a group of duplicates and an entity.
        pairs = pairs.renamed(within.groups[pairs.owners], pairs.entities, model)
        step.matching = self._priors(pairs, within)
        merger = Merger(VerdictLog.read(store).standing())
        bridge(store, model, step.matching, pairs, arriving, merger)
        pairs = pairs.renamed(pairs.owners, merger.all_kept(pairs.entities), model)
        previous = merger.all_kept(self._previous)
        corrections = Corrections(store, delivery, within.groups, previous, merger)
        self._decide(step, pairs[~corrections.forbidden(pairs)], corrections)
        for links in within.links:
            links.save(store, model, delivery.numbers)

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

    def _priors(self, pairs: EntityPairs, within: Grouped) -> Matching:
        """Prior odds = share in the spine / share not in it / entities that nobody else takes."""
        model, count = self.model, within.count
        repeats = self.many or within.share > LEAST_SHARE or self._claims_twice(pairs)
        log_odds, share = model.sorter.weights.log_odds(pairs.compared.vectors), 0.5
        for _ in range(EM_ROUNDS):
            free = self._size - (0 if repeats else share * count)
            shift = model.shift(share, max(free, LEAST_FREE * self._size))
            expected = pairs.probabilities(log_odds + shift, repeats).sum(dtype=float)
            share = min((expected + 0.5) / (count + 1), MOST_LINKED)
        prior, prior_within = model.prior + shift, model.prior + within.shift
        return Matching(model=model.number, prior=prior, prior_within=prior_within, repeats=repeats)

    def _claims_twice(self, pairs: EntityPairs) -> bool:
        """Whether many entities are the likely ones of several groups, as in a file of events.

        Records can say too little to match each other, and yet each match the same entity.
        """
        if self.many is False or not self.model.of_people:
            return False
        log_odds = pairs.own + self.model.shift(0.5, self._size)
        likely = pairs.entities[pairs.probabilities(log_odds, repeats=True) > 0.5]
        claims = np.unique(likely, return_counts=True)[1]
        return bool(np.sum(claims > 1) >= max(LEAST_DOUBLES, MOST_NAMESAKES * len(claims)))

    def _shifts(self, step: Step, pairs: EntityPairs, corrections: Corrections) -> Floats:
        """Each pair's prior, less the model's.

        An entity that the source has under another id is taken, as by a twin who came last month,
        unless the source often sends known people under new ids.
        """
        model, groups = self.model, corrections.groups
        shifts = np.full(len(pairs), step.matching.prior - model.prior, np.float32)
        new = np.setdiff1d(groups, groups[self._previous != UNPLACED])
        taken = np.isin(pairs.owners, new) & np.isin(pairs.entities, self._held(step, pairs))
        sure = taken & (pairs.own + shifts >= model.sorter.thresholds[1])
        often = len(np.unique(pairs.owners[sure])) >= max(LEAST_DOUBLES, LEAST_SHARE * len(new))
        step.matching.new_ids = often or any(one.matching.new_ids for one in self._earlier(step))
        if not (self.many or step.matching.new_ids):
            duplicate = model.shift(LEAST_SHARE / (len(new) + 1), self._size)
            shifts[taken] = np.minimum(shifts[taken], duplicate)
        vectors = pairs.compared.vectors
        equal = (vectors.similarities([*model.job.fields]) == 1).all(axis=0)
        # Equal values that pick out one entity, as a lone number does, are at least in doubt.
        evidence = model.sorter.weights.baseline.log_odds(vectors) - model.prior
        telling = equal & (evidence > np.log(self._size / 2))
        shifts[telling] = np.maximum(shifts, -pairs.own)[telling]
        shifts[equal & beyond_chance(model, vectors, self._size)] = self._highest_shift
        return shifts

    def _earlier(self, step: Step) -> list[Step]:
        return [one for one in self.store.steps[: step.number - 1] if one.source == step.source]

    def _held(self, step: Step, pairs: EntityPairs) -> Ints:
        """Those of the pairs' entities that have a record of the step's source."""
        if not self._earlier(step):
            return pairs.entities[:0]
        query = f"select entity from versions where entity in {LISTED} and +source = ?"
        source = self.store.catalog.source_number(step.source)
        return self.store.integers(query, as_list(np.unique(pairs.entities)), source)[0]

    def _decide(self, step: Step, pairs: EntityPairs, corrections: Corrections) -> None:
        """Class the pairs, and write the entities and the links."""
        store, model, groups = self.store, self.model, corrections.groups
        shift, retired = self._shifts(step, pairs, corrections), corrections.merger.retired
        links = pairs.against_rivals(model, shift, step.matching.repeats)
        matched, entities = links.classes == MATCH, np.full(len(groups), UNPLACED)
        entities[pairs.owners[matched]] = pairs.entities[matched]
        at_best = Links.sorted_by(model, pairs.compared, self._highest_shift).classes
        replaced = corrections.settle(entities, pairs[at_best != NONMATCH], step.source)
        step.linked = int(np.sum((entities[groups] != UNPLACED) & (self._previous == UNPLACED)))
        step.notes += [
            f"Corrections have made someone else of {replaced.sum():,} of the records."
        ] * bool(replaced.any())
        step.agreeing = _agreement(links[matched])

        touched = np.concatenate([entities, self._previous, *retired.items()])
        with index.updating(store, touched[touched != UNPLACED]):
            identifiers.merge(store, retired, "a delivered record matches both")
            alone = np.unique(groups[entities[groups] == UNPLACED])
            entities[alone] = identifiers.issue(store, len(alone))
            identifiers.place(store, self.delivery.numbers, entities[groups])
            corrections.withdraw(replaced, entities[groups])
        # A pair that lost only to a rival is kept too, so that `explain` can say so.
        unrivalled = Links.sorted_by(model, pairs.compared, shift).classes
        links[np.maximum(links.classes, unrivalled) != NONMATCH].save(store, model)


def _agreement(matches: Links) -> dict[str, tuple[int, int]]:
    vectors = matches.pairs.vectors
    counts = (vectors.grades == EXACT).sum(axis=1), (~vectors.missing).sum(axis=1)
    return {
        name: (int(agree), int(known))
        for name, agree, known in zip(vectors.names, *counts, strict=True)
        if name not in RESERVED_NAMES
    }

"""A new record can show that two entities are one: it matches one, and with it the other."""

from collections import defaultdict

import numpy as np

from linkage.arrays import Ints, Mask
from linkage.classify.known import CERTAIN, MATCH, NONMATCH
from linkage.spine import index, models
from linkage.spine.candidates import EntityPairs
from linkage.spine.catalog import Matching
from linkage.spine.comparing import Compared, Comparison, Groups
from linkage.spine.database import Store
from linkage.spine.index import Tally
from linkage.spine.links import Links
from linkage.spine.models import SpineModel
from linkage.spine.verdicts import Merger
from linkage.spine.versions import Versions


def bridge(
    store: Store,
    model: SpineModel,
    how: Matching,
    pairs: EntityPairs,
    arriving: Tally,
    merger: Merger,
) -> None:
    """Tell `merger` of the entities that these pairs join, and keep the links that say why."""
    firsts, seconds = _second_entities(model, how, pairs)
    if len(seconds) == 0:
        return
    known = Versions.of_entities(store, np.union1d(firsts, seconds.entities))
    entities, labels = np.unique(known.entities, return_inverse=True)
    a, b = np.searchsorted(entities, [firsts, seconds.entities])
    direct = Comparison(store, model, known, arriving).between(Groups.of(known, labels), a, b)
    in_turn = np.argsort(np.tile(np.arange(len(a)), 2))
    both = Compared.join([direct.numbered(known), seconds.compared])[in_turn]
    both = both.best_of(2 * np.arange(len(a)), model)

    steps = defaultdict[int, set[int]](set)
    for entity, step in zip(known.entities.tolist(), known.steps.tolist(), strict=True):
        steps[entity].add(step)
    ends = np.transpose([firsts, seconds.entities]).tolist()
    priors = np.array([_prior(store, steps[x], steps[y]) for x, y in ends])
    priors[_contradicted(store, model, known, labels, (a, b))] = -CERTAIN
    links, merged = Links.sorted_by(model, both, priors - model.prior), []
    for at in np.argsort(-links.log_odds, kind="stable").tolist():
        x, y = map(merger.kept, ends[at])
        # A surer merge may have brought them together in a delivery, and so lowered their prior.
        holds = links.classes[at] == MATCH and _prior(store, steps[x], steps[y]) >= priors[at]
        if holds and merger.merge(x, y):
            steps[merger.kept(x)] = steps[x] | steps[y]
            merged.append(at)
    links[np.array(merged, np.int64)].save(store, model)


def _contradicted(
    store: Store, model: SpineModel, known: Versions, labels: Ints, pairs: tuple[Ints, Ints]
) -> Mask:
    """A delivery without birth dates must not join two entities whose birth dates differ.

    So a model that has fields which this one lacks may veto a pair, or find it a nonmatch.
    """
    found, groups = np.zeros(len(pairs[0]), bool), Groups.of(known, labels)
    for other in models.in_use(store):
        if lacking := [name for name in other.job.fields if name not in model.job.fields]:
            direct = Comparison(store, other, known).between(groups, *pairs)
            shift = other.highest_shift(index.entity_count(store))
            barred = Links.sorted_by(other, direct, shift).classes == NONMATCH
            barred |= other.sorter.weights.vetoed(direct.vectors).any(axis=0)
            found |= barred & (direct.vectors.similarities(lacking) < 1).any(axis=0)
    return found


def _second_entities(
    model: SpineModel, how: Matching, pairs: EntityPairs
) -> tuple[Ints, EntityPairs]:
    """The pairs that are possible for an owner who has a better match, with that match's entity."""
    shift = how.prior - model.prior
    if not how.repeats:
        # The owner's own other entity is no rival here, but other owners are.
        probability = pairs.probabilities(pairs.own + shift, repeats=False).astype(float)
        entity = np.unique(pairs.entities, return_inverse=True)[1]
        taken = np.bincount(entity, probability)[entity] - probability
        shift = shift + np.log(np.clip(1 - taken, 1e-9, 1))
    classes = Links.sorted_by(model, pairs.compared, shift).classes
    at = np.flatnonzero(classes != NONMATCH)
    at = at[np.lexsort((-pairs.own[at], -classes[at], pairs.owners[at]))]
    best = at[np.searchsorted(pairs.owners[at], pairs.owners[at])]
    second = (best != at) & (classes[best] == MATCH)
    return pairs.entities[best[second]], pairs[at[second]]


def _prior(store: Store, ours: set[int], theirs: set[int]) -> float:
    """For two entities with versions from these steps.

    It is that of the step which first kept them apart, as its question is open again. If they came
    together in some delivery, it is that of a duplicate there.
    """
    within = [store.steps[step - 1].matching.prior_within for step in ours & theirs]
    return min(within, default=store.steps[max(min(ours), min(theirs)) - 1].matching.prior)

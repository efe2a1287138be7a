"""Fit the models again, and link every delivery anew. Entities keep their ids where they can."""

import numpy as np

from linkage.classify.known import POSSIBLE
from linkage.errors import InputError
from linkage.spine import identifiers, index, models, repair
from linkage.spine.database import Store
from linkage.spine.identifiers import Members
from linkage.spine.links import stored_vector
from linkage.spine.placing import place_delivery
from linkage.spine.verdicts import Merger, VerdictLog
from linkage.spine.versions import UNPLACED, Versions


def refit(store: Store, notes: list[str]) -> None:
    catalog, last_entity = store.catalog, store.catalog.last_entity
    query = "select version, record, entity from versions order by version"
    before = Members(*store.integers(query))
    if len(before.numbers) == 0:
        raise InputError("The spine has no records to fit a model on.")
    _fit_again(store, notes)

    # The deliveries are replayed under ids that last only until the old ones are handed back.
    store.rows(f"update versions set entity = {UNPLACED}, withdrawn = 0")
    store.rows("delete from links")
    index.rebuild(store)
    for step in store.deliveries:
        replayed = step.model_copy(deep=True)
        place_delivery(store, replayed)
        step.matching = replayed.matching
        store.save(step)
    _keep_likely_links(store, before)
    repair.obey_verdicts(store)
    groups = store.integers(query)[-1] - last_entity
    store.rows("delete from changes where step = ?", len(store.steps))
    catalog.last_entity = last_entity

    entities = identifiers.inherit(store, before, groups)
    identifiers.place(store, before.numbers, entities)
    identifiers.move(store, before, entities, "a refit")
    index.rebuild(store)


def _fit_again(store: Store, notes: list[str]) -> None:
    """Each set of fields is learned from the latest of its large deliveries that has links."""
    steps = [
        step
        for step in store.deliveries
        if step.matching.model and len(Versions.of_step(store, step, 1))
    ]
    sizes = {step.number: step.versions[1] - step.versions[0] for step in steps}
    large = min(max(sizes.values(), default=0), models.EXAMPLES) / 2
    models.retire(store)
    for step in sorted(steps, key=lambda step: (sizes[step.number] < large, -step.number)):
        fields = models.load(store, step.matching.model).fields
        if not fields or any(model.fields == fields for model in models.in_use(store)):
            continue
        examples = Versions.of_step(store, step, models.EXAMPLES)
        if model := models.learn(store, examples, fields, step.matching.repeats or step.many):
            notes.append(
                f"The model for {', '.join(fields)} was learned from {model.links:,} links of "
                f"step {step.number}, {step.source}."
            )


def _keep_likely_links(store: Store, before: Members) -> None:
    """A link that held, and is still likelier than not, stays unless the analyst's veto bars it.

    Otherwise the links near the threshold would come and go with each refit.
    """
    rows = store.rows(
        "select a, b, first.entity, second.entity, model, outcomes from links "
        "cross join versions first on first.version = a "
        "cross join versions second on second.version = b "
        f"where class = {POSSIBLE} and probability > 0.5 order by probability desc"
    )
    merger = Merger(VerdictLog.read(store).standing())
    for a, b, ours, theirs, number, outcomes in rows:
        then = before.entities[np.searchsorted(before.numbers, [a, b])]
        model = models.load(store, number)
        if (
            then[0] == then[1]
            and not model.sorter.weights.forbidden(stored_vector(model, outcomes)).any()
        ):
            merger.merge(ours, theirs)
    with index.updating(store, np.array([*merger.retired.items()], np.int64)):
        identifiers.merge(store, merger.retired, "a refit")

"""Fit the models again, and link every delivery anew. Entities keep their ids where they can."""

from linkage.errors import InputError
from linkage.spine import identifiers, index, models, repair
from linkage.spine.database import Store
from linkage.spine.delivery import expects_repeats, match
from linkage.spine.identifiers import Members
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
        match(store, replayed)
        step.matching = replayed.matching
        store.save(step)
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
        if model := models.learn(store, examples, fields, expects_repeats(store, step)):
            notes.append(
                f"The model for {', '.join(fields)} was learned from {model.links:,} links of "
                f"step {step.number}, {step.source}."
            )

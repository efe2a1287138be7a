"""Give a stored delivery its entities, with the passes and the model that its fields call for."""

import numpy as np

from linkage.errors import InputError
from linkage.repeats import LEAST_SHARE
from linkage.search.train import ENOUGH_LINKS
from linkage.spine import first, index, models, passes
from linkage.spine.catalog import Step
from linkage.spine.database import Store
from linkage.spine.duplicates import Duplicates
from linkage.spine.matching import Matcher
from linkage.spine.versions import Versions


def place_delivery(store: Store, step: Step) -> None:
    delivery = Versions.of_step(store, step)
    if len(delivery) == 0:
        return
    if index.entity_count(store) == 0:
        passes.keep_planned(store, delivery, store.catalog.maps[step.map].compared)
        return first.deduplicate(store, step, delivery)
    fields = _shared_fields(store, step)
    passes.keep_planned(store, delivery, fields)
    many = step.many if step.many is not None else _had_repeats(store, step) or None
    if (model := models.frozen(store, fields)) is None:
        shown = many if many is not None else _shows_repeats(store, delivery, fields) or None
        model = models.first_fit(store, delivery, fields, shown, step.notes)
    Matcher(store, model, delivery, many).run(step)


def _shared_fields(store: Store, step: Step) -> list[str]:
    """Those of the delivery in which the spine has values."""
    fields, own = store.catalog.fields, store.catalog.maps[step.map].compared
    keys = np.array([*map(index.field_key, own)], np.int64)
    held = index.frequencies(store, keys).of(keys)
    shared = [name for name, count in zip(own, held, strict=True) if count]
    if all(fields[name].type.categorical for name in shared):
        earlier = (name for name in fields if name in shared or name not in own)
        raise InputError(
            f"{step.source} has no column that identifies a record and that the spine has too. "
            f"The spine's fields are {', '.join(earlier)}. Pair them in a job file, under "
            '[fields.NAME], with columns = ["HEADER"].'
        )
    return shared


def _had_repeats(store: Store, step: Step) -> bool:
    """Whether most of the source's earlier records, and enough to tell, came with repeats."""
    earlier = [
        one for one in store.deliveries if one.source == step.source and one.number < step.number
    ]
    repeating = sum(one.records for one in earlier if one.matching.repeats)
    return repeating >= max(ENOUGH_LINKS, sum(one.records for one in earlier) / 2)


def _shows_repeats(store: Store, delivery: Versions, fields: list[str]) -> bool:
    """By a model that is at hand. One fitted without knowing it would take doubles for rivals."""
    if not (at_hand := models.in_use(store)):
        return False
    examples = delivery[: models.WHOLE_SPINE]
    duplicates = Duplicates(store, models.closest(at_hand, fields), examples, None)
    return duplicates.grouped(examples.entities).count < (1 - LEAST_SHARE) * len(examples)

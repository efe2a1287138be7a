"""The spine's models: one for each set of fields that a delivery has shared with it.

A model is fitted on the first such delivery that has enough links, and is then frozen. Until then
one that is learned from the spine's own records, or from damaged copies of them, stands in.
"""

import json
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.api import Run
from linkage.classify.electre_tri import Sorter
from linkage.classify.known import CLASSES, MATCH, POSSIBLE
from linkage.job import Job
from linkage.pipeline import run_on_excerpt
from linkage.resolve.context import LEAST_FREE
from linkage.search.train import COPIES, ENOUGH_LINKS, for_cleaned_values, link_damaged_copy
from linkage.spine import index
from linkage.spine.database import Store
from linkage.spine.verdicts import VerdictLog
from linkage.spine.versions import Versions, random_sample
from linkage.store.model_file import model_from_json, model_to_json

EXAMPLES = 20_000  # Records of the delivery that a model is fitted on.
WHOLE_SPINE = 100_000  # Up to so many versions are all used. Of more, those near the examples.
NEAR, STRANGERS = 4, 20_000  # For each example, its nearest entities; and others in all.
MOST_LINKED = 1 - LEAST_FREE


@dataclass(frozen=True)
class SpineModel:
    number: int
    fields: list[str]  # Those that it is the model for. It may give some of them no weight.
    job: Job
    sorter: Sorter
    links: int  # That it was learned from, or 0 if it only stands in.

    @property
    def prior(self) -> float:
        """The log-odds of a random record and entity, which the sorter's own log-odds include."""
        return self.sorter.weights.prior

    @property
    def of_people(self) -> bool:
        return any(self.job.fields[name].type.anchors_person for name in self.job.anchors or [])

    def shift(self, chance: float, among: float) -> float:
        """The prior log-odds of one of so many entities, less the model's.

        `chance` is that a record is of any of them.
        """
        return float(np.log(chance / (1 - chance) / max(among, 1))) - self.prior

    def highest_shift(self, among: float) -> float:
        """The shift if nearly every record is linked, and nearly every entity is taken."""
        return self.shift(MOST_LINKED, LEAST_FREE * among)


def load(store: Store, number: int) -> SpineModel:
    if ("model", number) not in store.cache:
        query = "select fields, links, json from models where model = ?"
        [(fields, links, text)] = store.rows(query, number)
        job, sorter, _ = model_from_json(text)
        store.cache["model", number] = SpineModel(number, json.loads(fields), job, sorter, links)
    return store.cache["model", number]


def save(store: Store, run: Run, links: int, fields: list[str]) -> SpineModel:
    """It becomes the model for any `fields`. An earlier one is kept, to explain its links."""
    key = json.dumps(fields)
    store.rows("update models set in_use = 0 where fields = ?", key)
    number = store.value(
        "insert into models values (null, ?, ?, ?, ?) returning model",
        *(key, links, bool(fields), model_to_json(run.job, run.sorter, False)),
    )
    store.cache.pop("in use", None)
    return load(store, number)


def retire(store: Store) -> None:
    store.rows("update models set in_use = 0")
    store.cache.pop("in use", None)


def in_use(store: Store) -> list[SpineModel]:
    if "in use" not in store.cache:
        (numbers,) = store.integers("select model from models where in_use")
        store.cache["in use"] = [load(store, number) for number in numbers.tolist()]
    return store.cache["in use"]


def closest(models: list[SpineModel], fields: list[str]) -> SpineModel:
    """The one that has most of these fields, and fewest others. A stand-in comes last."""
    return max(models, key=lambda m: (len({*m.fields} & {*fields}), m.links > 0, -len(m.fields)))


def frozen(store: Store, fields: list[str]) -> SpineModel | None:
    return next((model for model in in_use(store) if model.fields == fields and model.links), None)


def first_fit(
    store: Store, delivery: Versions, fields: list[str], many: bool | None, notes: list[str]
) -> SpineModel:
    """For fields with no frozen model: the one that this delivery teaches, or the next best."""
    if learned := learn(store, delivery, fields, many):
        notes.append(
            f"A model for {', '.join(fields)} was learned from {learned.links:,} links of this "
            "delivery. It now stays as it is, until you ask for a refit."
        )
        return learned
    nested = [
        model
        for model in in_use(store)
        if model.links and ({*model.fields} <= {*fields} or {*fields} <= {*model.fields})
    ]
    if nested:
        return closest(nested, fields)
    notes.append(
        f"No delivery with these fields has had the {ENOUGH_LINKS} links that a model is learned "
        "from, so a provisional one stands in."
    )
    # One from damaged copies is made again while the spine is so small that it keeps doubling.
    size = min(max(index.entity_count(store), len(delivery)), COPIES)
    own = next((model for model in in_use(store) if model.fields == fields), None)
    if own and (len(sizes := own.sorter.weights.sizes) == 1 or 2 * max(sizes) >= size):
        return own
    return stand_in(store, fields, delivery)


def learn(
    store: Store, delivery: Versions, fields: list[str], many: bool | None
) -> SpineModel | None:
    """Link the delivery to the spine as files, and keep the model if it has enough links."""
    if len(examples := delivery[:EXAMPLES]) < ENOUGH_LINKS:
        return None
    spine = _around(store, examples, leaving_out=examples.steps[0])
    if len(spine) < ENOUGH_LINKS:
        return None
    tables = [pa.table({n: side.columns[n].texts() for n in fields}) for side in (spine, examples)]
    labels = _labels(store, spine, examples)
    if many and any(
        step.matching.repeats for step in store.deliveries if step.number != examples.steps[0]
    ):
        # Neither side is free of duplicates, so no rival shows what a nonmatch is like.
        tables = [pa.concat_tables(tables)]
        labels = labels and labels.set_column(1, "id_b", pc.add(labels["id_b"], len(spine)))
    address = store.catalog.job.household
    job = job_for(store, fields).completed(
        repeats=None if many is None else [False, many],
        household=address and [name for name in address if name in fields],
    )
    run = run_on_excerpt(tables, job, _unread(store, spine), labels)
    links = run.counts()["match"]
    # Exact copies, as in a file that is sent twice, show nothing of how values go wrong.
    similarities = run.candidates.vectors[run.classes == MATCH].similarities([*run.job.fields])
    enough = links >= ENOUGH_LINKS and (similarities < 1).any(axis=0).sum() >= ENOUGH_LINKS / 5
    return save(store, run, links, fields) if enough else None


def stand_in(store: Store, fields: list[str], more: Versions | None = None) -> SpineModel:
    """`more` are records that show what values there are, where the spine has few."""
    originals = random_sample(store, COPIES).latest()
    others = _around(store, originals)
    sample = Versions.join([originals, others[~np.isin(others.entities, originals.entities)]])
    unread = _unread(store, sample)
    if more is not None and len(sample) < len(more):
        sample = Versions.join([sample, more[:COPIES]])
    records = sample.as_records({name: store.catalog.fields[name] for name in fields})
    return save(store, link_damaged_copy(records, job_for(store, fields), unread), 0, fields)


def _around(store: Store, examples: Versions, leaving_out: int = 0) -> Versions:
    """A version of each entity. Among a random few, the examples would meet no relative."""
    if store.catalog.last_version <= WHOLE_SPINE:
        found = random_sample(store, WHOLE_SPINE)
    else:
        _, near = index.shortlist(store, examples, NEAR)
        parts = [Versions.of_entities(store, np.unique(near)), random_sample(store, STRANGERS)]
        found = Versions.join(parts)
    return found[found.steps != leaving_out].latest()


def _labels(store: Store, spine: Versions, examples: Versions) -> pa.Table | None:
    """The verdicts between an example and an entity, by their rows. Each has one match at most."""
    log = VerdictLog.read(store).standing()
    example = {record: row for row, record in enumerate(examples.records.tolist(), 1)}
    entity = {entity: row for row, entity in enumerate(spine.entities.tolist(), 1)}
    labels, matched = {}, set[tuple[int, int]]()
    for records, entities, verdict in zip(log.records.T, log.entities.T, log.classes, strict=True):
        for ours, theirs in zip(records, entities[::-1], strict=True):
            if verdict != POSSIBLE and ours in example and theirs in entity:
                slots = {(0, entity[theirs]), (1, example[ours])} if verdict == MATCH else set()
                if matched.isdisjoint(slots):
                    labels[entity[theirs], example[ours]] = CLASSES[verdict]
                    matched |= slots
    rows = [{"id_a": a, "id_b": b, "class": name} for (a, b), name in labels.items()]
    return pa.Table.from_pylist(rows) if matched else None


def _unread(store: Store, sample: Versions) -> int:
    return index.entity_count(store) - len(sample) if len(sample) > EXAMPLES else 0


def job_for(store: Store, fields: list[str]) -> Job:
    """The spine's job, less what it says of the fields that are not among these."""
    catalog = store.catalog
    job, lost = catalog.job, catalog.fields.keys() - fields

    def kept(lists: list | None) -> list | None:
        return lists and [names for names in lists if lost.isdisjoint(names)]

    job = job.without_roles(lost).completed(
        groups=kept(job.groups),
        swaps=kept(job.swaps),
        electre=job.electre and job.electre.without(lost),
        passes=None,
        leftover_passes=None,
    )
    own = {}
    for name in fields:
        columns = [column for column in catalog.fields[name].columns_in(0) if column in fields]
        own[name] = catalog.fields[name].model_copy(update={"columns": columns})
    return for_cleaned_values(job, own)

"""A spine as tables: its entities at any step, the changes to its ids, and its history."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import pyarrow as pa

from linkage.errors import InputError
from linkage.record_keys import PAIR_COLUMNS
from linkage.spine.catalog import Step
from linkage.spine.database import Store
from linkage.spine.identifiers import GONE
from linkage.spine.records import names_of
from linkage.spine.repair import doubtful_links
from linkage.spine.versions import BATCH

TEXT, NUMBER = pa.string(), pa.int64()
# A record's entity at a step is the one that it left in its first change after that step.
THEN = """
    with later (record, entity, step) as (
        select record, old, min(step) from changes where step > :step group by record
    )
"""


def step_number(store: Store, as_of: int | str | None) -> int:
    """A step's own number, or that of a source's last delivery. By default, the last step."""
    last = {step.source.casefold(): step.number for step in store.deliveries}
    if as_of is None:
        return len(store.steps)
    if isinstance(as_of, str) and as_of.casefold() in last:
        return last[as_of.casefold()]
    if str(as_of).isdecimal() and 1 <= int(as_of) <= len(store.steps):
        return int(as_of)
    raise InputError(
        f"The spine has no step or source {as_of!r}. Its steps run from 1 to {len(store.steps)}, "
        f"and its sources are {', '.join(source.name for source in store.catalog.sources)}."
    )


def entities(store: Store, step: int) -> pa.Table:
    query = f"""{THEN}
        select source, id, coalesce(later.entity, versions.entity) from versions
        left join later on later.record = version
        where version = versions.record and versions.step <= :step
    """
    table = _table(store, query, step, {"source": NUMBER, "id": TEXT, "entity": NUMBER})
    return _with_source_names(
        store, table.sort_by([(n, "ascending") for n in ("entity", "source", "id")])
    )


def changes(store: Store, step: int) -> pa.Table:
    """A row for each record whose id has changed. One that was erased since is not named."""
    query = f"""
        select changes.step, change, old, nullif(new, {GONE}), source, id, cause from changes
        left join versions on version = changes.record
        where changes.step <= :step order by changes.step, old, new, source, id
    """
    columns = {"step": NUMBER, "change": TEXT, "old_entity": NUMBER, "new_entity": NUMBER}
    table = _table(store, query, step, columns | {"source": NUMBER, "id": TEXT, "cause": TEXT})
    return _with_source_names(store, table)


def history(steps: list[Step]) -> pa.Table:
    texts = ["kind", "time", "source", "file"]
    counts = ["records", "unchanged", "corrected", "linked", "new_entities", "possible"]
    counts += ["merges", "splits", "entities"]
    columns = {name: [getattr(step, name) for step in steps] for name in (*texts, *counts)}
    flags = [" ".join(step.flags) for step in steps]
    return pa.table({"step": [step.number for step in steps], **columns, "flags": flags})


def doubtful(store: Store) -> pa.Table:
    sides = (names_of(store, records) for records in doubtful_links(store))
    rows = ((*a, *b) for a, b in zip(*sides, strict=True))
    return from_rows(rows, dict.fromkeys(PAIR_COLUMNS, TEXT))


def _table(store: Store, query: str, step: int, schema: dict[str, pa.DataType]) -> pa.Table:
    return from_rows(store.connection.execute(query, {"step": step}), schema)


def from_rows(rows: Iterator[Any], schema: dict[str, pa.DataType]) -> pa.Table:
    batches = []
    while some := [*islice(rows, BATCH)]:
        batches.append(pa.record_batch([*zip(*some, strict=True)], pa.schema(schema)))
    return pa.Table.from_batches(batches, pa.schema(schema))


def _with_source_names(store: Store, table: pa.Table) -> pa.Table:
    names = pa.array([source.name for source in store.catalog.sources], TEXT)
    return table.set_column(
        table.column_names.index("source"), "source", names.take(table["source"])
    )

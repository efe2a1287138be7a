"""Erase records, with all that mentions them."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np

from linkage.arrays import find
from linkage.classify.known import POSSIBLE
from linkage.errors import InputError
from linkage.read import Layout, find_id_column, header_was_guessed, held, read_table, source_name
from linkage.spine import identifiers, index
from linkage.spine.catalog import Step
from linkage.spine.database import LISTED, Store, as_list
from linkage.spine.identifiers import Members
from linkage.spine.records import record_with, source_number
from linkage.spine.repair import regroup


def remove(store: Store, step: Step, name: str, ids: Any) -> None:
    source = source_number(store, name)
    step.source = store.catalog.sources[source].name
    query = "select version, record, entity from versions where source = ?"
    if ids is None:
        gone = Members(*store.integers(f"{query} order by version", source))
    else:
        listed = json.dumps(_known_ids(store, source, ids))
        gone = Members(
            *store.integers(f"{query} and id in {LISTED} order by +version", source, listed)
        )
    if len(gone.numbers) == 0:
        raise InputError(f"There is no record of {step.source} to remove.")
    step.records = len(np.unique(gone.records))
    _erase(store, gone)
    # A file's hash could confirm a guess at its records, and would bar adding it again.
    for delivery in (one for one in store.deliveries if one.source == step.source):
        delivery.identity = ""
        store.save(delivery)


def _known_ids(store: Store, source: int, given: Any) -> list[str]:
    """The ids as the spine spells them. One that it lacks may be a slip, which must not pass."""
    ids, name = _read_ids(store, source, given), store.catalog.sources[source].name
    records = [
        record_with(store, source, id) or record_with(store, source, id.strip()) for id in ids
    ]
    if unknown := [id for id, record in zip(ids, records, strict=True) if not record]:
        raise InputError(
            f"{name} has no record with {len(unknown):,} of the {len(ids):,} ids, such as "
            f"{unknown[0]!r}, so nothing was removed. Mend them, or leave them out. "
            "If that is a header, make it `id`."
        )
    query = f"select id from versions where version in {LISTED}"
    return [id for (id,) in store.rows(query, json.dumps(records))]


def _read_ids(store: Store, source: int, given: Any) -> list[str]:
    """From a list, a table's id column, or a file of one column that may lack a header."""
    if isinstance(given, Iterable) and not isinstance(given, str) and not hasattr(given, "columns"):
        return [*map(str, given)]
    if isinstance(given, str) and not given.strip():
        raise InputError("The name of the file of ids is empty, so nothing was removed.")
    given, name = held(given), store.catalog.sources[source].name
    own = next(step.id_column for step in reversed(store.deliveries) if step.source == name)
    table = read_table(given)
    header = next((h for h in table.column_names if h.casefold() == own.casefold()), "")
    if header := header or find_id_column(table, None):
        return table[header].drop_null().to_pylist()
    if table.num_columns > 1:
        raise InputError(f"{source_name(given)} needs a column called {own or 'id'}.")
    if header_was_guessed(table) or len(table) == 0:  # The first line may be an id too.
        table = read_table(given, Layout(header_row=0))
    return table[0].drop_null().to_pylist()


def _erase(store: Store, gone: Members) -> None:
    listed, entities = as_list(gone.numbers), np.unique(gone.entities)
    with index.updating(store, entities):
        store.rows(f"delete from versions where version in {LISTED}", listed)
        _hand_over_doubts(store, gone)
        for table, column in ((t, c) for t in ("links", "verdicts") for c in "ab"):
            store.rows(f"delete from {table} where {column} in {LISTED}", listed)
        left = np.unique(Members.of(store, entities).entities)
        # The log keeps its rows, so that ids can still be followed, but they name no record now.
        emptied = ~np.isin(gone.entities, left)
        ended = Members(gone.numbers[emptied], gone.records[emptied], gone.entities[emptied])
        identifiers.move(store, ended, np.full(emptied.sum(), identifiers.GONE), "it was erased")
        regroup(store, left, "records that joined them were erased")
    store.catalog.erasing = True


def _hand_over_doubts(store: Store, gone: Members) -> None:
    """A doubtful link is with a whole entity, so another of its versions takes the link over."""
    for side, other in ("ab", "ba"):
        query = f"select {side}, {other} from links where {side} in {LISTED} and class = ?"
        ours, theirs = store.integers(query, as_list(gone.numbers), POSSIBLE)
        store.for_each(
            f"update or ignore links set {side} = "
            "(select max(version) from versions where entity = ?) "
            f"where {side} = ? and {other} = ?",
            *(gone.entities[find(gone.numbers, ours)], ours, theirs),
        )

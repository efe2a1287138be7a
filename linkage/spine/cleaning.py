"""Clean a delivery into the spine's fields, and read stored deliveries back."""

import json
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.arrays import Ints
from linkage.clean.column import Column
from linkage.clean.prepare import cleaned_columns
from linkage.clean.sources import Source
from linkage.clean.standardise import Cleaner
from linkage.clean.stock_values import STOCK_VALUE
from linkage.job import Field, Job
from linkage.spine import index
from linkage.spine.catalog import ColumnMap, Step
from linkage.spine.database import LISTED, Store, as_list
from linkage.spine.versions import Versions, joined


def clean(source: Source, columns: ColumnMap, job: Job, notes: list[str]) -> dict[str, Column]:
    fields = {name: with_headers_of(source, field) for name, field in columns.fields.items()}
    cleaned = cleaned_columns(Cleaner([source], job), fields, notes)
    return {name: recoded(column, columns.codes.get(name)) for name, column in cleaned.items()}


def with_headers_of(source: Source, field: Field) -> Field:
    headers = {header.casefold(): header for header in source.columns}
    return field.model_copy(
        update={"columns": [headers[c.casefold()] for c in field.columns_in(0)]}
    )


def recoded(column: Column, codes: dict[str, str] | None) -> Column:
    if not codes:
        return column
    values = (codes.get(value, value) for value in column.values.to_pylist())
    return column.recode(pa.array(values, pa.string()))


def without_stock_values(store: Store, columns: dict[str, Column]) -> dict[str, Column]:
    """A few records cannot show that `unknown` is a gap. It is, if no entity has it as a value."""
    # The pattern takes long to compile, so one search of all the values comes first.
    every = pa.concat_arrays([column.values for column in columns.values()])
    cleared = dict(columns)
    if not pc.match_substring_regex(every, STOCK_VALUE).true_count:
        return cleared
    for name, column in columns.items():
        kind = store.catalog.fields[name].type
        stock = pc.match_substring_regex(column.values, STOCK_VALUE)
        if stock.true_count and kind.spelt and not kind.zero_is_a_value:
            keys = index.value_keys(name, column)
            gaps = pc.and_(
                stock, index.frequencies(store, keys[stock.to_numpy(False)]).of(keys) == 0
            )
            cleared[name] = column.recode(pc.if_else(gaps, "", column.values))
    return cleared


def stored_source(store: Store, step: Step, numbers: Ints) -> Source:
    """These versions of one delivery, in the order of their numbers, as they were read."""
    query = f"select written from versions where version in {LISTED} order by version"
    rows = (json.loads(text) for (text,) in store.connection.execute(query, [as_list(numbers)]))
    catalog = store.catalog
    values = pa.array(rows, pa.list_(pa.string()))
    headers = catalog.maps[step.map].headers
    columns = {h: Column.of(pc.list_element(values, at)) for at, h in enumerate(headers)}
    ids = pa.array(np.sort(numbers)).cast(pa.string())
    return Source(step.source, None, "", "", ids, columns, step.layout, [])


def fill_in(store: Store, number: int, names: list[str]) -> None:
    """Give the stored versions of one column map some fields that it has just gained."""
    catalog, columns = store.catalog, store.catalog.maps[number]
    gained = columns.model_copy(update={"fields": {name: columns.fields[name] for name in names}})
    for step in (step for step in store.deliveries[:-1] if step.map == number):
        versions = Versions.of_step(store, step)
        if len(versions):
            source = stored_source(store, step, versions.numbers)
            job = catalog.sources[catalog.source_number(step.source) or 0].job
            values = versions.columns | clean(source, gained, job, [])
            cleaned = joined(values, versions.fields, len(versions)).to_pylist()
            store.for_each(
                "update versions set cleaned = ? where version = ?", cleaned, versions.numbers
            )


def without_columns(source: Source, headers: list[str]) -> Source:
    unwanted = {header.strip().casefold() for header in headers}
    kept = {h: column for h, column in source.columns.items() if h.casefold() not in unwanted}
    return replace(source, columns=kept)

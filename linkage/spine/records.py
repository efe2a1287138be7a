"""Name a spine's records as users do, and show their values."""

import numpy as np
import pyarrow as pa

from linkage.arrays import Ints
from linkage.errors import InputError, suggest
from linkage.read.formulas import from_spreadsheet
from linkage.report.values import written_fields
from linkage.spine.cleaning import stored_source
from linkage.spine.database import LISTED, Store, as_list


def source_number(store: Store, name: str) -> int:
    if (number := store.catalog.source_number(name)) is None:
        names = (source.name for source in store.catalog.sources)
        raise InputError(f"The spine has no source {name!r}. {suggest(name, names)}")
    return number


def record_with(store: Store, source: int, id: str) -> int | None:
    """The id may be spelt as our CSV files spell it."""
    query = "select record from versions where source = ? and id = ?"
    found = store.value(query, source, id)
    return found or store.value(
        query, source, from_spreadsheet(pa.chunked_array([[id]]))[0].as_py()
    )


def find_record(store: Store, name: object) -> int:
    """By `source:id` or a pair of the two; or by the id alone, if only one source has it."""
    ways = [(source.name, str(name)) for source in store.catalog.sources]
    if isinstance(name, tuple):
        ways = [(str(name[0]), str(name[1]))]
    elif ":" in (text := str(name)) and store.catalog.source_number(text.split(":")[0]) is not None:
        ways = [text.partition(":")[::2]]
    found = {s: r for s, id in ways if (r := record_with(store, source_number(store, s), id))}
    if len(found) > 1:
        raise InputError(
            f"Several sources have the id {str(name)!r}. Write it as {min(found)}:{name}."
        )
    if not found:
        raise InputError(f"No record of {', '.join(s for s, _ in ways)} has the id {ways[0][1]!r}.")
    return found.popitem()[1]


def find_pair(store: Store, a: object, b: object) -> tuple[int, int]:
    first, second = find_record(store, a), find_record(store, b)
    if first == second:
        raise InputError(f"{a} and {b} are the same record.")
    return first, second


def names_of(store: Store, numbers: Ints) -> list[tuple[str, str]]:
    """Each version's source and id."""
    query = "select source, versions.id from json_each(?) cross join versions on version = value"
    sources = store.catalog.sources
    return [(sources[source].name, id) for source, id in store.rows(query, as_list(numbers))]


def values_of(store: Store, numbers: Ints) -> pa.Table:
    """The versions' compared fields, as they were written."""
    query = f"select version, step from versions where version in {LISTED} order by version"
    found, steps = store.integers(query, as_list(numbers))
    tables = [pa.table({})]
    for number in np.unique(steps).tolist():
        step = store.steps[number - 1]
        source, columns = (
            stored_source(store, step, found[steps == number]),
            store.catalog.maps[step.map],
        )
        table = pa.table({header: column.texts() for header, column in source.columns.items()})
        fields = {name: columns.fields[name] for name in columns.compared}
        tables.append(written_fields(table, fields, 0, 1))
    values = pa.concat_tables(tables, promote_options="default")
    values = values.take(np.searchsorted(found, numbers)) if len(found) else values
    return pa.table([column.fill_null("") for column in values], values.column_names)

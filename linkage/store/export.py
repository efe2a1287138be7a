"""Write a run's results to a database."""

import os
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from linkage.databases import require_database
from linkage.errors import InputError
from linkage.passwords import is_url, without_password
from linkage.result import Result
from linkage.store.atomic import StrPath, replacing


def export_tables(
    run: Result, address: StrPath, links: str, entities: str, overwrite: bool
) -> None:
    """Both tables appear, or neither does. A table whose name is empty is left out."""
    listings = {links: run.list_links, entities: run.list_entities}
    try:
        if links.casefold() == entities.casefold():
            raise InputError("the links and the entities need a table each.")
        database = require_database(os.fspath(address))
        if database.table:
            raise InputError("name the database alone, and the tables with their own options.")
        tables = {name: _plain(listing().table) for name, listing in listings.items() if name}
        with ExitStack() as stack:
            if not is_url(database.place) and not Path(database.place).exists():
                draft = stack.enter_context(replacing(Path(database.place)))
                draft.unlink()  # DuckDB takes no empty file for a new database.
                database = replace(database, place=str(draft))
            database.write(tables, overwrite)
    except InputError as error:
        raise InputError(f"{without_password(os.fspath(address))}: {error}") from None


def _plain(table: pa.Table) -> pa.Table:
    """In the types that every database has."""

    def plain(kind: pa.DataType) -> pa.DataType:
        if pa.types.is_integer(kind):
            return pa.int64()
        if pa.types.is_floating(kind):
            return pa.float64()
        return kind if pa.types.is_boolean(kind) else pa.string()

    return table.cast(pa.schema((field.name, plain(field.type)) for field in table.schema))

"""Databases that are one file."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import pyarrow as pa

from linkage.databases.base import (
    BATCH_ROWS,
    VALUE_FAULT,
    Batch,
    Connection,
    Database,
    arrow_batches,
    quoted,
)
from linkage.errors import InputError


class SQLite(Database):
    """Through Python's own driver, as a column may mix types, which an Arrow driver refuses."""

    suffixes = ".sqlite", ".sqlite3", ".db"

    @contextmanager
    def connect(self, write: bool = False) -> Iterator[Connection]:
        uri = f"{Path(self.place).as_uri()}?mode={'rwc' if write else 'ro'}"
        try:
            with closing(sqlite3.connect(uri, uri=True, isolation_level=None)) as connection:
                connection.execute("begin")
                yield connection
                connection.commit()
        except sqlite3.Error as error:
            # After a column's name, the driver quotes the value that it could not decode.
            raise InputError(f"SQLite says: {str(error).partition(' with text ')[0]}.") from None

    def tables(self, connection: Connection) -> dict[str, str]:
        query = "select name from sqlite_master where type in ('table', 'view') order by name"
        names = (name for (name,) in connection.execute(query))
        return {name: quoted(name) for name in names if not name.startswith("sqlite_")}

    def batches(self, connection: Connection, query: str) -> Iterator[Batch]:
        cursor = connection.execute(query)
        names = [column[0] for column in cursor.description]
        yield names, [()] * len(names)
        while rows := cursor.fetchmany(BATCH_ROWS):
            yield names, list(zip(*rows, strict=True))

    def create(self, connection: Connection, name: Sequence[str], rows: pa.Table) -> None:
        columns = ", ".join(f"{quoted(f.name)} {_affinity(f.type)}" for f in rows.schema)
        connection.execute(f"create table {quoted(*name)} ({columns})")
        insert = f"insert into {quoted(*name)} values ({', '.join('?' * rows.num_columns)})"
        for batch in rows.to_batches(BATCH_ROWS):
            connection.executemany(insert, zip(*batch.to_pydict().values(), strict=True))


class DuckDB(Database):
    suffixes = ".duckdb", ".ddb"

    @contextmanager
    def connect(self, write: bool = False) -> Iterator[Connection]:
        import duckdb

        try:
            with duckdb.connect(self.place, read_only=not write) as connection:
                connection.execute("set autoinstall_known_extensions = false")  # No downloads.
                connection.begin()
                yield connection
                connection.commit()
        except (duckdb.ConversionException, duckdb.OutOfRangeException):
            raise InputError(VALUE_FAULT) from None
        except duckdb.Error as error:
            raise InputError(f"DuckDB says: {str(error).splitlines()[0]}") from None

    def tables(self, connection: Connection) -> dict[str, str]:
        query = """
            select table_schema, table_name from information_schema.tables
            where table_catalog = current_database() order by all
        """
        return {
            name if schema == "main" else f"{schema}.{name}": quoted(schema, name)
            for schema, name in connection.execute(query).fetchall()
        }

    def batches(self, connection: Connection, query: str) -> Iterator[Batch]:
        if len(connection.extract_statements(query)) != 1:
            raise InputError("the `query` must be one statement.")
        yield from arrow_batches(pa.RecordBatchReader.from_stream(connection.sql(query)))

    def create(self, connection: Connection, name: Sequence[str], rows: pa.Table) -> None:
        connection.register("new rows", rows)
        connection.execute(f'create table {quoted(*name)} as from "new rows"')
        connection.unregister("new rows")


def _affinity(kind: pa.DataType) -> str:
    if pa.types.is_floating(kind):
        return "real"
    return "text" if pa.types.is_string(kind) else "integer"

"""What is the same for every database: choosing a table, and writing all or nothing."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from linkage.errors import InputError, suggest

BATCH_ROWS = 65_536
VALUE_FAULT = "a value does not suit the query's conversions or arithmetic."  # It is not shown.

Connection = Any  # As in Python's database API.
Batch = tuple[Sequence[str], Sequence[Any]]  # Names, and columns of Arrow or Python values.


@dataclass(frozen=True)
class Database(ABC):
    place: str  # A path, or a URL without its password.
    table: str | None = None

    @property
    def address(self) -> str:
        """What a run keeps, to find the table again."""
        return f"{self.place}#{self.table}" if self.table else self.place

    @abstractmethod
    def connect(self, write: bool = False) -> AbstractContextManager[Connection]:
        """One transaction, which ends with the block. The driver's errors become InputErrors."""

    @abstractmethod
    def tables(self, connection: Connection) -> dict[str, str]:
        """The tables and views, as users name them and as SQL does."""

    @abstractmethod
    def batches(self, connection: Connection, query: str) -> Iterator[Batch]:
        """A query's rows, in at least one batch."""

    @abstractmethod
    def create(self, connection: Connection, name: Sequence[str], rows: pa.Table) -> None:
        """Make and fill a table. Its `name` may begin with a schema."""

    def choose_table(self, connection: Connection, wanted: str | None) -> tuple[str, str]:
        """The wanted table, or else the only one: its name, and the query that reads it."""
        tables = self.tables(connection)
        if not tables:
            raise InputError("it has no table that you may read.")
        if wanted is None and len(tables) > 1:
            raise InputError(
                f"it has several tables: {', '.join(tables)}. Add #TABLE to its name, or set "
                "`table` or `query` in the job file's [[files]] entry."
            )
        name = next(iter(tables)) if wanted is None else _find(wanted, tables)
        if name is None:
            raise InputError(f"it has no table {wanted!r}. {suggest(str(wanted), tables)}")
        return name, f"select * from {tables[name]}"

    def write(self, tables: Mapping[str, pa.Table], replace: bool) -> None:
        """Write all the tables or none. Only a table with the same columns is ever replaced."""
        with self.connect(write=True) as connection:
            for name, rows in tables.items():
                existing = self.tables(connection)
                if taken := _find(name, existing):
                    [(columns, _), *_] = self.batches(
                        connection, f"select * from {existing[taken]} limit 0"
                    )
                    if [*columns] != rows.column_names:
                        raise InputError(
                            f"its table {taken!r} holds something else, so it is never replaced. "
                            "Name another."
                        )
                    if not replace:
                        raise InputError(
                            f"it already has a table {taken!r}. Name another, or ask to replace it."
                        )
                    connection.execute(f"drop table {existing[taken]}")
                self.create(connection, name.split(".", 1), rows)


def quoted(*name: str) -> str:
    """A name, perhaps after its schema, as SQL that can be nothing but a name."""
    return ".".join('"' + part.replace('"', '""') + '"' for part in name)


def arrow_batches(reader: pa.RecordBatchReader) -> Iterator[Batch]:
    """An empty batch comes first, so that a stream without rows still has its columns."""
    names = reader.schema.names
    yield names, [pa.nulls(0, pa.string())] * len(names)
    for batch in reader:
        yield names, batch.columns


def _find(wanted: str, tables: Mapping[str, str]) -> str | None:
    """A table's own name or its schema's too, in any letter case if that leaves no doubt."""
    if wanted in tables:
        return wanted
    in_full = quoted(*wanted.split(".", 1)).casefold()
    found = [
        name
        for name, sql in tables.items()
        if wanted.casefold() == name.casefold() or in_full == sql.casefold()
    ]
    return found[0] if len(found) == 1 else None

"""Read any source as a table of text, and check what holds for every format."""

import hashlib
import os
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from linkage.databases import Database, find_database
from linkage.databases.base import BATCH_ROWS
from linkage.errors import InputError
from linkage.read.columns import find_id_column, name_columns
from linkage.read.decimals import use_decimal_points
from linkage.read.files import File
from linkage.read.formats import read_file
from linkage.read.frames import from_batches, read_frame
from linkage.read.grid import GUESSED_HEADER
from linkage.read.layout import Layout
from linkage.read.limits import MAX_CELL_BYTES, oversized_cell
from linkage.read.parts import read_parts
from linkage.read.places import Source, address_of, held, lasting_address, parts_of, source_name


def read_table(
    source: Source, layout: Layout | None = None, id_column: str | None = None
) -> pa.Table:
    """Read any source. Every column is of Arrow type `string`, and empty cells are null.

    Text stays as given, but for decimal commas in columns of numbers other than the ids.
    """
    ids = {"id", "id_a", "id_b", (id_column or "").strip().casefold()}
    layout = layout or Layout()
    notes: list[str] = []
    try:
        source = held(source)
        if (address := address_of(source)) and (database := find_database(address)):
            table, address = _read_database(database, layout, id_column, notes)
        else:
            table, address = name_columns(_read(source, layout, notes)), lasting_address(source)
        guessed = GUESSED_HEADER in (table.schema.metadata or {})
        _check_cells(table)
        table = use_decimal_points(table, layout.decimal, ids, notes)
    except InputError as error:
        raise InputError(f"{source_name(source)}: {error}") from None
    except (OSError, UnicodeError, pa.ArrowException) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{source_name(source)}: it cannot be read ({reason}).") from None
    found = {"notes": "\n".join(dict.fromkeys(notes)), "address": os.fsencode(address or "")}
    return table.replace_schema_metadata(found | {GUESSED_HEADER: "yes" * guessed})


def header_was_guessed(table: pa.Table) -> bool:
    """Whether `read_table` chose the row of a text file or sheet that is its header."""
    return bool(table.schema.metadata[GUESSED_HEADER])


def reading_notes(table: pa.Table) -> list[str]:
    """What `read_table` decided that the user should know, each with the option to overrule it."""
    return (table.schema.metadata or {}).get(b"notes", b"").decode().splitlines()


def read_from(table: pa.Table) -> str | None:
    """Where `read_table` can find the same records again. It never holds a password."""
    return os.fsdecode(table.schema.metadata[b"address"]) or None


def source_digest(source: Source, table: pa.Table) -> str:
    """One file is known by its bytes. All else, a database included, is known by its records."""
    return file_digest(source) if is_one_file(source) else table_digest(table)


def is_one_file(source: Source) -> bool:
    address = address_of(source)
    return bool(address and not find_database(address) and Path(address).expanduser().is_file())


def file_digest(path: str | os.PathLike[str]) -> str:
    """The SHA-256 of a file."""
    with Path(path).expanduser().open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def table_digest(table: pa.Table) -> str:
    """The SHA-256 of a table of text, written as CSV."""
    digest = hashlib.sha256()
    for start in range(0, len(table) or 1, BATCH_ROWS):
        sink, options = pa.BufferOutputStream(), pa.csv.WriteOptions(include_header=not start)
        pa.csv.write_csv(table.slice(start, BATCH_ROWS), sink, options)
        digest.update(sink.getvalue())
    return digest.hexdigest()


def _read(source: Source, layout: Layout, notes: list[str]) -> pa.Table:
    if isinstance(source, File):
        return read_file(source, layout, notes)
    if (address := address_of(source)) is None:
        return read_frame(source, notes)
    if (parts := parts_of(address)) is not None:
        readers = {name: partial(read_file, File(name, p), layout) for name, p in parts.items()}
        return read_parts(readers, notes)
    if not (path := Path(address).expanduser()).exists():
        raise InputError("there is no such file.")
    return read_file(File(address, path), layout, notes)


def _read_database(
    database: Database, layout: Layout, id_column: str | None, notes: list[str]
) -> tuple[pa.Table, str]:
    """The records, and an address that finds them even after the database gains other tables."""
    with database.connect() as connection:
        if layout.query and not database.table:
            # As a subquery, it can only read. The line break ends any closing comment.
            query = f"select * from ({layout.query.strip().rstrip(';')}\n) as records"
        else:
            name, query = database.choose_table(connection, database.table or layout.table)
            database = replace(database, table=name)
        table = name_columns(from_batches(database.batches(connection, query), notes))
    # A database promises no order of rows, and a later command must find them as they are now.
    with suppress(InputError):  # The caller reports an id column that is missing.
        if header := find_id_column(table, id_column):
            keys = pa.table({"length": pc.binary_length(table[header]), "id": table[header]})
            order = pc.sort_indices(keys, [("length", "ascending"), ("id", "ascending")])
            return table.take(order), database.address
    return table, database.address


def _check_cells(table: pa.Table) -> None:
    for name, column in zip(table.column_names, table.columns, strict=True):
        if any(chunk.nbytes > MAX_CELL_BYTES for chunk in column.chunks):
            sizes = pc.binary_length(column)
            largest = pc.max(sizes)
            if (largest.as_py() or 0) > MAX_CELL_BYTES:
                row = pc.index(sizes, largest).as_py() + 1
                raise oversized_cell(f"record {row} of column {name!r}")

"""Read several files as one table."""

import re
from collections.abc import Callable, Mapping
from pathlib import PurePath
from urllib.parse import unquote

import pyarrow as pa

from linkage.errors import InputError
from linkage.read.columns import name_columns
from linkage.read.layout import IN_JOB

_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_SPARSE = re.compile(r"\.(nd)?json", re.IGNORECASE)  # Where a part may lack a column.


def is_part(path: PurePath) -> bool:
    """Not what writers leave beside their data, such as _SUCCESS, checksums and lock files."""
    if "_delta_log" in path.parts:
        raise InputError("it is a Delta table, whose files hold old versions too. Export it first.")
    *folders, name = path.parts
    hidden = any(folder.startswith((".", "_")) and "=" not in folder for folder in folders)
    marker = name.startswith((".", "~$")) or (name.startswith("_") and not path.suffix)
    return not (hidden or marker or name.lower().startswith(("readme", "thumbs.db", "desktop.ini")))


def read_parts(parts: Mapping[str, Callable[[list[str]], pa.Table]], notes: list[str]) -> pa.Table:
    """Read the parts in the order of their names. They must have the same columns, in any order."""
    if not parts:
        raise InputError("it cannot be read, as there is no file with records there.")
    names, tables = sorted(parts, key=_natural_order), list[pa.Table]()
    headers: dict[str, str] = {}
    noted: dict[str, list[str]] = {}
    for name in names:
        own_notes: list[str] = []
        try:
            table = _with_folder_values(name_columns(parts[name](own_notes)), name)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        own = {header.casefold(): header for header in table.column_names}
        if tables and (odd := own.keys() ^ headers.keys()) and not all(map(_SPARSE.search, names)):
            raise InputError(
                f"{names[0]} and {name} differ in {len(odd)} column(s), so they are not parts of "
                "one table. Name the parts with a quoted pattern, such as 'folder/*.csv' or, if "
                f"they have no header, set `header_row = 0` {IN_JOB}."
            )
        headers = own | headers  # The first spelling of each stays.
        spelt_alike = table.rename_columns([headers[key] for key in own])
        tables.append(spelt_alike.replace_schema_metadata(table.schema.metadata))
        for note in own_notes:
            noted.setdefault(note, []).append(name)
    for note, (first, *others) in noted.items():
        notes.append(f"{first}{f' and {len(others)} more' if others else ''}: {note}")
    if len(names) > 1:
        notes.append(f"{len(names):,} files were read as one table")
    return pa.concat_tables(tables, promote_options="default")


def _with_folder_values(table: pa.Table, name: str) -> pa.Table:
    """A folder called `region=north` gives its files a column, as Hive and Spark mean it to."""
    for folder in PurePath(name).parent.parts:
        header, equals, value = map(unquote, folder.partition("="))
        if equals and header.casefold() not in map(str.casefold, table.column_names):
            cell = pa.scalar(None if value in ("", _NO_VALUE) else value, pa.string())
            table = table.append_column(header, pa.repeat(cell, len(table)))
    return table


def _natural_order(name: str) -> tuple[str, str]:
    """part-2 comes before part-10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name

"""SQLite, DuckDB and PostgreSQL behind one interface."""

from pathlib import Path

from linkage.databases.base import Database
from linkage.databases.embedded import DuckDB, SQLite
from linkage.databases.postgresql import PostgreSQL
from linkage.errors import InputError
from linkage.passwords import is_url

__all__ = ["Database", "find_database", "require_database"]


def find_database(address: str) -> Database | None:
    """The database at a URL or in a file, perhaps with `#table`. None for anything else."""
    if is_url(address):
        return PostgreSQL.at(address)
    path, table = Path(address).expanduser(), None
    if "#" in address and not path.exists():
        before, _, table = address.rpartition("#")
        path = Path(before).expanduser()
    if not path.is_file():
        return None
    with path.open("rb") as file:
        start = file.read(16)
    if start == b"SQLite format 3\0":
        return SQLite(str(path.resolve()), table)
    return DuckDB(str(path.resolve()), table) if start[8:12] == b"DUCK" else None


def require_database(address: str) -> Database:
    """A database to write to. A file that does not exist yet is known by its suffix."""
    if database := find_database(address):
        return database
    path = Path(address).expanduser().resolve()
    for kind in (SQLite, DuckDB):
        if path.suffix.lower() in kind.suffixes and not (path.exists() and path.stat().st_size):
            return kind(str(path))
    raise InputError(
        "it is not a database. Give a PostgreSQL URL, or a file that ends in .sqlite or .duckdb."
    )

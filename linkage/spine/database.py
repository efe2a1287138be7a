"""The spine's SQLite file. All reading and writing happens inside one transaction."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from linkage.arrays import Ints
from linkage.errors import InputError
from linkage.spine.catalog import Catalog, Step
from linkage.store.atomic import writing
from linkage.store.output import SPINE_FILE

# The cleaned values and their hashes are part of the format: a later delivery must meet the same.
FORMAT = 1
WAIT_SECONDS = 60  # For another command that has the spine.
CACHE_KIB = 128 * 1024
LISTED = "(select value from json_each(?))"  # The numbers of a list that `as_list` made.

SCHEMA = """
create table catalog (json text not null);
create table steps (step integer primary key, json text not null);
create table models (
    model integer primary key, fields text not null, links integer not null,
    in_use integer not null, json text not null
);
create table versions (
    version integer primary key, record integer not null, entity integer not null,
    step integer not null, source integer not null, id text not null,
    withdrawn integer not null default 0, cleaned text not null, written text not null
);
create index versions_by_entity on versions (entity);
create index versions_by_id on versions (source, id);
create table links (
    a integer not null, b integer not null, step integer not null, model integer not null,
    class integer not null, reason integer not null, probability real not null,
    context real not null, compared integer not null, outcomes blob not null,
    primary key (a, b)
) without rowid;
create index links_by_b on links (b);
create index doubtful_links on links (step) where class = 1;
create table changes (
    step integer not null, record integer not null, old integer not null, new integer not null,
    change text not null default '', cause text not null, primary key (step, record)
) without rowid;
create table verdicts (
    verdict integer primary key autoincrement, time text not null, reviewer text not null,
    a integer not null, b integer not null, class integer not null
);
create table blocks_0 (entry integer primary key);
create table blocks_1 (entry integer primary key);
create table blocks_2 (entry integer primary key);
create table blocks_3 (entry integer primary key);
create table frequencies (value integer primary key, holders integer not null);
"""


class NoSpineError(InputError):
    """The folder holds no delivery."""


def as_list(numbers: Ints) -> str:
    return json.dumps(numbers.tolist())


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Store:
    """The spine within a transaction. What it has cached holds until the file next changes."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self.cache: dict[Any, Any] = {}

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog.model_validate_json(self.value("select json from catalog"))

    @cached_property
    def steps(self) -> list[Step]:
        """In order, so that step n is at n - 1. While writing, the last is the one under way."""
        rows = self.rows("select json from steps order by step")
        return [Step.model_validate_json(text) for (text,) in rows]

    @property
    def deliveries(self) -> list[Step]:
        return [step for step in self.steps if step.kind == "add"]

    @property
    def id_columns(self) -> list[str]:
        return [*dict.fromkeys(step.id_column for step in self.deliveries if step.id_column)]

    def save(self, step: Step) -> None:
        self.rows("replace into steps values (?, ?)", step.number, step.model_dump_json())

    def rows(self, query: str, *parameters: Any) -> list[Any]:
        return self.connection.execute(query, parameters).fetchall()

    def value(self, query: str, *parameters: Any) -> Any:
        """The first value of the first row, if there is one."""
        row = self.connection.execute(query, parameters).fetchone()
        return row and row[0]

    def integers(self, query: str, *parameters: Any) -> Ints:
        """Columns x rows."""
        cursor = self.connection.execute(query, parameters)
        row: Any = np.dtype((np.int64, (len(cursor.description),)))
        return np.fromiter(cursor, row).T

    def for_each(self, query: str, *columns: Ints | Sequence[Any] | Iterable[Any]) -> None:
        lists = (c.tolist() if isinstance(c, np.ndarray) else c for c in columns)
        self.connection.executemany(query, zip(*lists, strict=False))


class Database:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser().absolute()
        self._name, self._lock = str(folder), threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._read: tuple[int, Store] | None = None  # With the file's version when it was read.

    @contextmanager
    def reading(self) -> Iterator[Store]:
        with self._transaction("begin") as connection:
            self._require_format(connection)
            (version,) = connection.execute("pragma data_version").fetchone()
            if self._read is None or self._read[0] != version:
                self._read = version, Store(connection)
            yield self._read[1]

    @contextmanager
    def writing(self, create: bool = False, commit: bool = True) -> Iterator[Store]:
        """All the block's changes are kept, or none. A second writer waits for the first."""
        if create:
            self._make_file()
        with self._transaction("begin immediate") as connection:
            self._read, store = None, Store(connection)
            if create and not store.value("select count(*) from sqlite_master"):
                for statement in SCHEMA.split(";"):
                    connection.execute(statement)
                connection.execute("insert into catalog values ('{}')")
                connection.execute(f"pragma user_version = {FORMAT}")
            self._require_format(connection)
            before = store.catalog.model_dump_json()
            yield store
            if commit:
                if (after := store.catalog.model_dump_json()) != before:
                    connection.execute("update catalog set json = ?", [after])
                connection.execute("commit")
        if commit and store.catalog.erasing:
            self._overwrite_unused_space()

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = self._read = None

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        with self._lock, self._in_words():
            connection = self._connection = self._connection or self._connect()
            connection.execute(begin)
            try:
                yield connection
            finally:
                # If even this fails, whoever next opens the file rolls it back from its journal.
                with suppress(sqlite3.Error):
                    connection.rollback()

    def _connect(self) -> sqlite3.Connection:
        if not (self.folder / SPINE_FILE).is_file():
            raise self._no_spine()
        connection = sqlite3.connect(
            self.folder / SPINE_FILE, WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        for setting in ("secure_delete = on", "synchronous = extra", f"cache_size = -{CACHE_KIB}"):
            connection.execute(f"pragma {setting}")
        return connection

    def _make_file(self) -> None:
        with writing(self._name):
            if self.folder.exists() and not self.folder.is_dir():
                raise InputError(f"{self._name} is a file. A spine needs a new or empty folder.")
            names = {path.name for path in self.folder.glob("*")}
            if names and SPINE_FILE not in names:
                raise InputError(f"{self._name} holds other files. Name a new or empty folder.")
            if not names:
                self.folder.mkdir(0o700, parents=True, exist_ok=True)
                self.folder.chmod(0o700)
                (self.folder / SPINE_FILE).touch(0o600)

    def _require_format(self, connection: sqlite3.Connection) -> None:
        (found,) = connection.execute("pragma user_version").fetchone()
        if found == 0:  # Its first delivery failed.
            raise self._no_spine()
        if found != FORMAT:
            raise InputError(f"{self._name} has format {found}. It needs a later release.")

    def _no_spine(self) -> InputError:
        return NoSpineError(f"There is no spine in {self._name}. `linkage spine add` starts one.")

    def _overwrite_unused_space(self) -> None:
        """SQLite blanks a deleted row, but not the copies that it left when it moved that row."""
        with self._lock:
            assert self._connection
            try:
                self._connection.execute("vacuum")
            except sqlite3.Error as error:
                raise InputError(
                    f"The step is done, but {self._name} could not be rewritten ({error}), so "
                    "removed values may linger in its unused space. The next step tries again, and "
                    "needs free disk space of twice the spine's size."
                ) from None
        with self._transaction("begin immediate") as connection:
            connection.execute(
                "update catalog set json = json_set(json, '$.erasing', json('false'))"
            )
            connection.execute("commit")

    @contextmanager
    def _in_words(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
            raise
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise InputError(
                    f"Another command is using {self._name}, so nothing has changed. "
                    "Try again when it has finished."
                ) from None
            raise InputError(
                f"{self._name} could not be read or written ({error}). Nothing has changed."
            ) from None

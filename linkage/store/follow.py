"""Follow the records that verdicts and samples name, when a folder's run is replaced.

A row of the log names its records as the run of its day did. The *trail*, in state/trail.arrow,
gives each such mention the source and id that its record has now. For a record that is gone it
keeps the whole key, so that the verdict returns if the record does. A mention that the trail lacks,
and that is newer, was made on the folder's present run.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.arrays import Ints
from linkage.clean.prepare import fingerprints_of
from linkage.clean.sources import Source, read_sources
from linkage.errors import InputError
from linkage.job import Job
from linkage.record_keys import RecordKeys
from linkage.store.output import read_output, read_run_file
from linkage.store.state import (
    SECRET,
    has_state,
    keyed,
    read_files,
    read_keys,
    read_state,
    with_fingerprints,
    write_state,
)
from linkage.store.verdict_log import SAMPLE, read_log, read_sample

TIME = r"^\d{14}\.\d{3}"
TRAIL = pa.schema(
    {
        "mention": pa.string(),
        "source": pa.string(),  # That which has taken the place of the record's first source.
        "id": pa.string(),
        "gone": pa.bool_(),
        "origin": pa.string(),  # The file that last held the record, as JSON.
        "fingerprint": pa.uint64(),  # 0 if it is not known.
        "unique": pa.bool_(),  # Whether no other record of that file had the fingerprint.
    }
)


@dataclass(frozen=True)
class Inputs:
    """A run's records, and the means to read them again."""

    roster: RecordKeys
    job: Job
    data: Sequence[Any]

    @cached_property
    def sources(self) -> list[Source]:
        """None at all, unless every input is still as the run read it."""
        with suppress(InputError):
            sources = read_sources(self.data, self.job)
            if [s.sha256 for s in sources] == [file["sha256"] for file in self.roster.files]:
                return sources
        return []

    @cached_property
    def keys(self) -> RecordKeys:
        """With fingerprints, if they can be had. A run that was loaded has none at hand."""
        if self.roster.fingerprints or not self.sources:
            return self.roster
        return replace(self.roster, fingerprints=fingerprints_of(self.sources, self.job))


def locate_mentions(
    rows: pa.Table, roster: RecordKeys, trail: pa.Table | None
) -> tuple[Ints, Ints]:
    """The rows, in the inputs, of the pairs that a log or a sample names; -1 for those gone."""
    named: dict[str, pa.ChunkedArray] = {}
    for side in "ab":
        source, id = rows[f"source_{side}"], rows[f"id_{side}"]
        if trail is not None:
            at = pc.index_in(_mentions(rows, side), trail["mention"].combine_chunks())
            now = pc.if_else(trail["gone"], None, trail["source"])
            source = pc.if_else(_since(trail, rows), source, None)
            source = pc.if_else(at.is_null(), source, now.take(at))
            id = pc.if_else(at.is_null(), id, trail["id"].take(at))
        named |= {f"source_{side}": source, f"id_{side}": id}
    return roster.locate_pairs(pa.table(named))


def read_trail(folder: Path, secret: bytes | None = None) -> pa.Table | None:
    """The folder's trail. Without the secret, its fingerprints are not known."""
    if not has_state("trail", info := read_run_file(folder)):
        return None
    try:
        trail = read_state(folder, "trail", info)
    except InputError:
        raise InputError(
            f"{folder}/state/trail.arrow is missing or damaged, and it says which records the "
            "verdicts name. Restore it, or link into a new folder. If the ids are still those in "
            "verdicts.csv, `linkage review --import` can take that file."
        ) from None
    hashes = trail["fingerprint"].to_numpy()
    return _with(trail, fingerprint=keyed(hashes, secret, "trail") if secret else 0 * hashes)


def write_trail(folder: Path, trail: pa.Table, secret: bytes) -> None:
    hashes = keyed(trail["fingerprint"].to_numpy(), secret, "trail")
    write_state(folder, "trail", _with(trail, fingerprint=hashes))


def follow(folder: Path, new: Inputs) -> tuple[RecordKeys, pa.Table | None]:
    """The new run's keys, with fingerprints if they can be had, and its trail in this folder."""
    info, secret, old = read_run_file(folder), None, None
    if "inputs" not in info:
        return new.keys, None
    files = read_files(folder, info)
    # Whatever of the earlier run is damaged or closed to us, we do without.
    with suppress(InputError):
        old = read_keys(read_state(folder, "records", info), files)
        secret = read_output(folder, SECRET, info["outputs"])
        old = with_fingerprints(old, folder, info, secret)
    trail = read_trail(folder, secret)
    if old and old.digest == new.roster.digest:
        fingerprints = new.roster.fingerprints or old.fingerprints
        return replace(new, roster=replace(new.roster, fingerprints=fingerprints)).keys, trail
    keys = _mentioned_keys(folder, files, old, trail or TRAIL.empty_table())
    return new.keys, _found_again(keys, new) if len(keys) else None


def _mentioned_keys(
    folder: Path, files: list[dict[str, Any]], old: RecordKeys | None, trail: pa.Table
) -> pa.Table:
    """The whole key of every record that the folder's log or sample names."""
    columns = TRAIL.names[:3]
    named = pa.concat_tables(
        pa.table([_mentions(rows, side), rows[f"source_{side}"], rows[f"id_{side}"]], columns)
        for whole in (read_log(folder), read_sample(folder))
        for rows in [whole.filter(_since(trail, whole))]
        for side in "ab"
    ).drop_null()
    named = named.filter(pc.invert(pc.is_in(named["mention"], trail["mention"].combine_chunks())))
    present = pa.concat_tables([named, trail.filter(pc.invert(trail["gone"])).select(columns)])
    keys, names = [trail.filter(trail["gone"])], [file["name"] for file in files]
    for source in present["source"].unique().to_pylist():
        own = present.filter(pc.equal(present["source"], source))
        file = names.index(source) if source in names else None
        origin = {} if file is None else {"identity": files[file]["identity"]}
        hashes: Ints = np.zeros(len(own), np.uint64)
        unique = np.zeros(len(own), bool)
        if file is not None and old and old.fingerprints:
            origin["columns"], every = old.fingerprints.columns[file], old.fingerprints_of(file)
            hashes = np.append(every, np.uint64(0))[_positions(own["id"], old.ids_of(file))]
            unique = _only_holders(hashes, every) >= 0
        more = np.zeros(len(own), bool), pa.repeat(json.dumps(origin), len(own)), hashes, unique
        keys.append(pa.table([*own.columns, *more], schema=TRAIL))
    return pa.concat_tables(keys)


def _found_again(keys: pa.Table, new: Inputs) -> pa.Table:
    """Give each earlier source the new one that fits it best, and look for its records there."""
    roster, origins = new.keys, keys["origin"].unique().to_pylist()
    rows = np.full((len(roster.names), len(keys)), -1)  # Each key's row in each new file.
    unchanged = np.zeros(rows.shape, bool)
    for text in origins:
        at, origin = np.flatnonzero(pc.equal(keys["origin"], text)), json.loads(text)
        rows[:, at] = _look_for(keys.take(at), origin, new)
        unchanged[:, at] = _unchanged(roster, origin)

    fits, sources = {}, keys["source"].to_numpy()
    for file, name in enumerate(roster.names):
        ids = roster.ids_of(file).take(pa.array(rows[file], mask=rows[file] < 0))
        same_id = pc.equal(ids, keys["id"]).fill_null(False).to_numpy()
        for source in set(sources):
            signs = unchanged[file], rows[file] >= 0, same_id
            fits[source, file] = *(sign[sources == source].sum() for sign in signs), source == name
    successors: dict[str, int] = {}
    for source, file in sorted(sorted(fits), key=fits.__getitem__, reverse=True):
        if source not in successors and file not in successors.values():
            successors[source] = file

    now, sources_now = np.full(len(keys), -1), sources.copy()
    for source, file in successors.items():
        own = sources == source
        now[own] = np.where(rows[file] < 0, -1, rows[file] + roster.starts[file])[own]
        sources_now[own] = roster.names[file]
    ids = pc.coalesce(roster.ids.take(pa.array(now, mask=now < 0)), keys["id"])
    return _with(keys, source=sources_now, id=ids, gone=now < 0)


def _look_for(keys: pa.Table, origin: dict[str, Any], new: Inputs) -> Ints:
    """Files x keys: the row with a key's id and fingerprint, else the only one with the latter."""
    roster, wanted = new.keys, keys["fingerprint"].to_numpy()
    by_id = np.array([_positions(keys["id"], roster.ids_of(f)) for f in range(len(roster.names))])
    if not (roster.fingerprints and wanted.any()):  # Ids alone hold only in the very same file.
        return np.where(_unchanged(roster, origin), by_id, -1)

    def rows_in(file: int, hashes: Ints | None) -> Ints:
        if hashes is None:
            return np.full(len(keys), -1)
        confirmed = np.append(hashes, np.uint64(0))[by_id[file]] == wanted
        moved = np.where(keys["unique"].to_numpy(), _only_holders(wanted, hashes), -1)
        return np.where(wanted == 0, -1, np.where(confirmed, by_id[file], moved))

    rows = np.array([rows_in(file, roster.fingerprints_of(file)) for file in range(len(by_id))])
    for file, columns in enumerate(roster.fingerprints.columns):
        # Where the new run compares other columns, the file is hashed on the earlier ones.
        if list(columns) != origin["columns"] and (rows[file] < 0).any() and new.sources:
            as_before = rows_in(file, new.sources[file].fingerprints(origin["columns"]))
            rows[file] = np.where(as_before < 0, rows[file], as_before)
    return rows


def _unchanged(roster: RecordKeys, origin: dict[str, Any]) -> list[list[bool]]:
    return [[file["identity"] == origin.get("identity")] for file in roster.files]


def _only_holders(wanted: Ints, hashes: Ints) -> Ints:
    """The position of each wanted hash, or -1 unless exactly one record has it."""
    holders = np.flatnonzero(pc.is_in(hashes, pa.array(wanted)))
    _, first, counts = np.unique(hashes[holders], return_index=True, return_counts=True)
    alone = holders[first[counts == 1]]
    return np.append(alone, -1)[_positions(pa.array(wanted), pa.array(hashes[alone]))]


def _positions(wanted: pa.Array | pa.ChunkedArray, values: pa.Array) -> Ints:
    return pc.index_in(wanted, values).fill_null(-1).to_numpy()


def _mentions(rows: pa.Table, side: str) -> pa.ChunkedArray:
    parts = _times(rows), rows[f"source_{side}"], rows[f"id_{side}"]
    return pc.binary_join_element_wise(*parts, "\n", null_handling="replace")


def _times(rows: pa.Table) -> pa.ChunkedArray:
    """The digits down to milliseconds, which outlast another program's way of writing a time."""
    return pc.replace_substring_regex(
        rows["time"], r"^(\d{4})-(\d\d)-(\d\d).(\d\d):(\d\d):(\d\d\.\d{3}).*", r"\1\2\3\4\5\6"
    )


def _since(trail: pa.Table, rows: pa.Table) -> pa.ChunkedArray:
    """The rows that are plainly newer than the trail. An older one that it lacks was edited."""
    times, mentions = _times(rows), trail["mention"]
    last = pc.max(mentions.filter(pc.match_substring_regex(mentions, TIME))).as_py() or ""
    later = pc.and_(pc.match_substring_regex(times, TIME), pc.greater(times, last[:18]))
    return pc.or_(pc.or_(later, pc.starts_with(times, SAMPLE)), not last)


def _with(table: pa.Table, **columns: Any) -> pa.Table:
    return pa.table([columns.get(name, table[name]) for name in TRAIL.names], schema=TRAIL)

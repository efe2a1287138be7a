"""Follow the records that verdicts and samples name, when a folder's run is replaced.

A row of the log names its records as the run of its day did. The *trail*, in state/trail.arrow,
gives each such mention the source and id that its record has now. For a record that is gone it
keeps the whole key, so that the verdict returns if the record does. A mention that the trail lacks
was made on the folder's present run.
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
    read_keys,
    read_state,
    with_fingerprints,
    write_state,
)
from linkage.store.verdict_log import read_log, read_sample

TRAIL = pa.schema(
    {
        "mention": pa.string(),
        "source": pa.string(),  # Null while the record is gone.
        "id": pa.string(),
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

    def fingerprinted(self) -> RecordKeys:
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
            source = pc.if_else(at.is_null(), source, trail["source"].take(at))
            id = pc.if_else(at.is_null(), id, trail["id"].take(at))
        named |= {f"source_{side}": source, f"id_{side}": id}
    return roster.locate_pairs(pa.table(named))


def read_trail(folder: Path, secret: bytes | None = None) -> pa.Table | None:
    """The folder's trail. Without the secret, its fingerprints are not known."""
    if not has_state("trail", info := read_run_file(folder)):
        return None
    trail = read_state(folder, "trail", info)
    hashes = trail["fingerprint"].to_numpy()
    return _with(trail, fingerprint=keyed(hashes, secret, "trail") if secret else 0 * hashes)


def write_trail(folder: Path, trail: pa.Table, secret: bytes) -> None:
    hashes = keyed(trail["fingerprint"].to_numpy(), secret, "trail")
    write_state(folder, "trail", _with(trail, fingerprint=hashes))


def follow(folder: Path, new: Inputs) -> tuple[RecordKeys, pa.Table | None]:
    """The new run's keys, with fingerprints if they can be had, and its trail in this folder."""
    info, secret, old = read_run_file(folder), None, None
    if "inputs" not in info:
        return new.fingerprinted(), None
    # Whatever of the earlier run is damaged or closed to us, we do without.
    with suppress(InputError):
        old = read_keys(read_state(folder, "records", info), info)
        secret = read_output(folder, SECRET, info["outputs"])
        old = with_fingerprints(old, folder, info, secret)
    trail = read_trail(folder, secret)
    if old and old.digest == new.roster.digest and old.ids.equals(new.roster.ids):
        return (
            old if old.fingerprints and not new.roster.fingerprints else new.fingerprinted()
        ), trail
    roster = new.fingerprinted()
    keys = _mentioned_keys(folder, info["inputs"], old, trail)
    return roster, _found_again(keys, roster, new) if len(keys) else None


def _mentioned_keys(
    folder: Path, files: list[dict[str, Any]], old: RecordKeys | None, trail: pa.Table | None
) -> pa.Table:
    """The whole key of every record that the folder's log or sample names."""
    parts = [
        pa.table(
            [_mentions(rows, side), rows[f"source_{side}"], rows[f"id_{side}"]], TRAIL.names[:3]
        )
        for rows in (read_log(folder), read_sample(folder))
        for side in "ab"
    ]
    named, trail = pa.concat_tables(parts), trail or TRAIL.empty_table()
    named = named.filter(pc.invert(pc.is_in(named["mention"], trail["mention"].combine_chunks())))
    present = pa.concat_tables([named, trail.select(TRAIL.names[:3])])
    keys = [trail.filter(trail["source"].is_null())]
    for file, described in enumerate(files):
        own = present.filter(pc.equal(present["source"], described["name"]))
        origin = {name: described[name] for name in ("name", "sha256", "id")}
        origin["run"] = [one["sha256"] for one in files]
        hashes: Ints = np.zeros(len(own), np.uint64)
        unique = np.zeros(len(own), bool)
        if old and old.fingerprints:
            origin["columns"], every = old.fingerprints.columns[file], old.fingerprints_of(file)
            hashes = np.append(every, np.uint64(0))[_positions(own["id"], old.ids_of(file))]
            unique = _only_holders(hashes, every) >= 0
        more = pa.repeat(json.dumps(origin), len(own)), hashes, unique
        keys.append(pa.table([*own.columns, *more], schema=TRAIL))
    # A mention of a source that the run did not have can never be placed.
    names = pa.array([described["name"] for described in files])
    lost = named.filter(pc.invert(pc.is_in(named["source"], names)))
    keys.append(pa.concat_tables([TRAIL.empty_table(), lost], promote_options="default"))
    keys[-1] = _with(keys[-1], fingerprint=np.zeros(len(lost), np.uint64))
    return pa.concat_tables(keys)


def _found_again(keys: pa.Table, roster: RecordKeys, new: Inputs) -> pa.Table:
    """Give each earlier file the new one that fits it best, and look for its records there."""
    offers = []
    for text in keys["origin"].unique().drop_null().to_pylist():
        at, origin = pc.indices_nonzero(pc.equal(keys["origin"], text)).to_numpy(), json.loads(text)
        own, files = keys.take(at), range(len(roster.names))
        hashes = [roster.fingerprints_of(file) if roster.fingerprints else None for file in files]
        found = [_look_for(own, origin, roster, file, hashes[file]) for file in files]
        if "columns" in origin and not any((rows >= 0).any() for rows in found):
            # The new run compares other columns, so fingerprint it on the earlier ones.
            hashes = [source.fingerprints(origin["columns"]) for source in new.sources] or hashes
            found = [_look_for(own, origin, roster, file, hashes[file]) for file in files]
        for file, rows in enumerate(found):
            described = roster.files[file]
            unchanged, namesake = (described[key] == origin[key] for key in ("sha256", "name"))
            fit = unchanged, (rows >= 0).sum(), _same_ids(own, roster, file, rows), namesake
            offers.append((fit, text, (file, *origin["run"]), at, rows))

    rows_now, taken = np.full(len(keys), -1), set[Any]()
    for _, origin_text, use, at, rows in sorted(offers, key=lambda offer: offer[0], reverse=True):
        if taken.isdisjoint({origin_text, use}):  # Two files of one run never become one.
            taken |= {origin_text, use}
            rows_now[at] = np.where(rows < 0, -1, rows + roster.starts[use[0]])
    now = pa.array(rows_now, mask=rows_now < 0)
    sources = roster.sources(np.arange(len(roster.ids))).take(now).cast(pa.string())
    return _with(keys, source=sources, id=pc.coalesce(roster.ids.take(now), keys["id"]))


def _look_for(
    keys: pa.Table, origin: dict[str, Any], roster: RecordKeys, file: int, hashes: Ints | None
) -> Ints:
    """Each key's row in a file: that with its id and fingerprint, else the fingerprint's only."""
    by_id, wanted = _positions(keys["id"], roster.ids_of(file)), keys["fingerprint"].to_numpy()
    if hashes is None or not wanted.any():  # Ids alone hold only in the very same file.
        same_file = all(roster.files[file][key] == origin[key] for key in ("sha256", "id"))
        return by_id if same_file else np.full(len(keys), -1)
    confirmed = (by_id >= 0) & (np.append(hashes, np.uint64(0))[by_id] == wanted)
    moved = np.where(keys["unique"].to_numpy(), _only_holders(wanted, hashes), -1)
    return np.where(confirmed, by_id, moved)


def _same_ids(keys: pa.Table, roster: RecordKeys, file: int, rows: Ints) -> int:
    ids = roster.ids_of(file).take(pa.array(rows, mask=rows < 0))
    return pc.sum(pc.equal(ids, keys["id"]), min_count=0).as_py()


def _only_holders(wanted: Ints, hashes: Ints) -> Ints:
    """The position of each wanted hash, or -1 unless exactly one record has it."""
    holders = np.flatnonzero(pc.is_in(hashes, pa.array(wanted)))
    _, first, counts = np.unique(hashes[holders], return_index=True, return_counts=True)
    alone = holders[first[counts == 1]]
    return np.append(alone, -1)[_positions(pa.array(wanted), pa.array(hashes[alone]))]


def _positions(wanted: pa.Array | pa.ChunkedArray, values: pa.Array) -> Ints:
    return pc.index_in(wanted, values).fill_null(-1).to_numpy()


def _mentions(rows: pa.Table, side: str) -> pa.ChunkedArray:
    parts = rows["time"], rows[f"source_{side}"], rows[f"id_{side}"]
    return pc.binary_join_element_wise(*parts, "\n", null_handling="replace")


def _with(table: pa.Table, **columns: Any) -> pa.Table:
    return pa.table([columns.get(name, table[name]) for name in TRAIL.names], schema=TRAIL)

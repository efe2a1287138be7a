"""Which entities are in each block, and how many hold each value.

Both count entities, not records, so a person who is delivered every year costs nothing more and
does not make their own name look common.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from zlib import crc32

import numpy as np

from linkage.arrays import Ints, firsts, pair_keys, places, ranges
from linkage.block.lookup import MIXER, block_hashes
from linkage.clean.column import Column
from linkage.job import Field, Pass
from linkage.spine import blocks
from linkage.spine.blocks import LAST_ENTITY
from linkage.spine.database import LISTED, Store, as_list
from linkage.spine.versions import BATCH, Versions

LARGEST_BLOCK = 100  # Entities. Sharing a larger block says too little to be worth reading it.
ENTITIES = 0  # The key of their number. Each field's key holds how many values it has in all.


@dataclass(frozen=True)
class Tally:
    """Counts under sorted keys."""

    keys: Ints
    counts: Ints

    @classmethod
    def sum(cls, parts: Iterable["Tally"]) -> "Tally":
        parts = [cls(np.zeros(1, np.int64), np.zeros(1, np.int64)), *parts]
        keys, at = np.unique(np.concatenate([p.keys for p in parts]), return_inverse=True)
        counts = np.bincount(at, np.concatenate([p.counts for p in parts]))
        return cls(keys, counts.astype(np.int64))

    def of(self, keys: Ints) -> Ints:
        at = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return np.where(self.keys[at] == keys, self.counts[at], 0)


def field_key(name: str) -> int:
    return crc32(name.encode()) + 1


def value_keys(name: str, values: Column) -> Ints:
    """A key for each of a column's distinct values."""
    return ((values.hashes + np.uint64(field_key(name))) * MIXER).view(np.int64)


def tally(versions: Versions, holders: Ints, fields: dict[str, Field]) -> Tally:
    """How many holders have each value. `holders` says whose each version is."""
    parts = [Tally(np.array([ENTITIES]), np.array([len(np.unique(holders))]))]
    for name, field in fields.items():
        values, (owners, codes) = _counted_values(versions.columns[name], field)
        held = np.unique(pair_keys(holders[owners], codes)).astype(np.int32)
        counts = np.bincount(held, minlength=len(values.values))
        parts.append(
            Tally(
                np.append(value_keys(name, values), field_key(name)), np.append(counts, len(held))
            )
        )
    return Tally.sum(parts)


def _counted_values(column: Column, field: Field) -> tuple[Column, tuple[Ints, Ints]]:
    """What is counted, which is each alternative if the field has them; and who has which."""
    owners = np.flatnonzero(column.codes >= 0)
    if not field.alternatives:
        return column, (owners, column.codes[owners])
    (items, offsets), codes = column.items, column.codes[owners]
    sizes = np.diff(offsets)[codes]
    return items, (np.repeat(owners, sizes), items.codes[ranges(offsets[codes], sizes)])


def frequencies(store: Store, keys: Ints) -> Tally:
    query = f"select value, holders from frequencies where value in {LISTED} order by value"
    found, counts = store.integers(query, as_list(np.append(keys, ENTITIES)))
    return Tally(found, counts) if len(found) else Tally.sum([])


def entity_count(store: Store) -> int:
    return store.value("select holders from frequencies where value = ?", ENTITIES) or 0


def blocks_of(versions: Versions, passes: list[Pass]) -> Iterator[tuple[Ints, Ints]]:
    """For each pass, the versions that are in a block, and the first entry that it can have."""
    for owners, hashes in block_hashes(versions.columns, passes):
        yield owners, hashes.view(np.int64) & ~LAST_ENTITY


def shortlist(
    store: Store,
    versions: Versions,
    length: int,
    most_passes: int | None = None,
    largest: int = LARGEST_BLOCK,
) -> tuple[Ints, Ints]:
    """For each version, the entities that share most blocks with it, small blocks counting most.

    With `most_passes`, only the first so many for which a version has the values are read.
    Returns positions among the versions, in order, and an entity for each, the best first.
    """
    found, read = [], np.zeros(len(versions), int)
    for owners, hashes in blocks_of(versions, store.catalog.passes):
        read[owners] += 1
        wanted = read[owners] <= (most_passes or len(store.catalog.passes))
        found.append((owners[wanted], hashes[wanted]))
        if most_passes and read.min(initial=most_passes) >= most_passes:
            break
    owners, hashes = map(np.concatenate, zip(*found, strict=True))
    hashes, which = np.unique(hashes, return_inverse=True)
    members, sizes = blocks.members(store, hashes, largest)
    starts, sizes = (np.cumsum(sizes) - sizes)[which], sizes[which]
    keys = pair_keys(np.repeat(owners, sizes), members[ranges(starts, sizes)])
    keys, pair = np.unique(keys, return_inverse=True)
    # A block of n entities gives each log(all entities / n) votes.
    worth = np.log((entity_count(store) + 1) / np.maximum(sizes, 1))
    votes = np.bincount(pair, np.repeat(worth, sizes), len(keys))
    owners = keys >> 32
    order = np.lexsort((-votes, owners))
    best = order[places(owners) < length]
    return owners[best], keys[best] & LAST_ENTITY


@dataclass(frozen=True)
class Share:
    """What some entities put into the index."""

    entries: Ints  # Sorted.
    values: Tally

    @classmethod
    def of(cls, store: Store, entities: Ints) -> "Share":
        catalog, entries, tallies = store.catalog, [np.empty(0, np.int64)], []
        for start in range(0, len(entities), BATCH):
            versions = Versions.of_entities(store, entities[start : start + BATCH])
            found = blocks_of(versions, catalog.passes)
            entries += [block | versions.entities[owners] for owners, block in found]
            tallies.append(tally(versions, versions.entities, catalog.fields))
        whole = np.concatenate(entries)
        del entries
        whole.sort()
        return cls(whole[firsts(whole)], Tally.sum(tallies))


@contextmanager
def updating(store: Store, entities: Ints) -> Iterator[None]:
    """The block may change these entities, and start new ones. Only the difference is written."""
    entities, last = np.unique(entities), store.catalog.last_entity
    before = Share.of(store, entities)
    yield
    started = np.arange(last, store.catalog.last_entity) + 1
    _replace(store, before, Share.of(store, np.append(entities, started)))


def rebuild(store: Store) -> None:
    """After the fields or the passes have changed. It takes time in proportion to the spine."""
    blocks.clear(store)
    store.rows("delete from frequencies")
    (entities,) = store.integers("select distinct entity from versions where entity > 0")
    _replace(store, Share.of(store, entities[:0]), Share.of(store, entities))


def _replace(store: Store, old: Share, new: Share) -> None:
    blocks.delete(store, _without(old.entries, new.entries))
    blocks.insert(store, _without(new.entries, old.entries))
    change = Tally.sum([new.values, Tally(old.values.keys, -old.values.counts)])
    at = np.flatnonzero(change.counts)
    store.for_each(
        "insert into frequencies values (?, ?) "
        "on conflict (value) do update set holders = holders + excluded.holders",
        change.keys[at],
        change.counts[at],
    )
    fewer = change.keys[change.counts < 0]
    store.rows(f"delete from frequencies where value in {LISTED} and holders = 0", as_list(fewer))


def _without(ordered: Ints, others: Ints) -> Ints:
    if len(others) == 0:
        return ordered
    return ordered[others.take(np.searchsorted(others, ordered), mode="clip") != ordered]

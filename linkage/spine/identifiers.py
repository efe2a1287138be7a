"""Entity ids. None is used twice, and every record that leaves one is logged with the cause."""

from dataclasses import dataclass
from itertools import repeat

import numpy as np

from linkage.arrays import Ints, firsts, pair_keys
from linkage.errors import InputError
from linkage.spine import index
from linkage.spine.blocks import LAST_ENTITY
from linkage.spine.catalog import Step
from linkage.spine.database import LISTED, Store, as_list

GONE = 0  # In the log, where the records of an erased entity went.


@dataclass(frozen=True)
class Members:
    """All the versions of some entities, with those that are withdrawn."""

    numbers: Ints
    records: Ints
    entities: Ints

    @classmethod
    def of(cls, store: Store, entities: Ints) -> "Members":
        query = f"select version, record, entity from versions where entity in {LISTED}"
        return cls(*store.integers(f"{query} order by version", as_list(np.unique(entities))))


def issue(store: Store, count: int) -> Ints:
    catalog = store.catalog
    if catalog.last_entity + count > LAST_ENTITY:
        raise InputError(f"A spine can issue {LAST_ENTITY:,} ids, and no more.")
    catalog.last_entity += count
    return np.arange(catalog.last_entity - count, catalog.last_entity) + 1


def place(store: Store, numbers: Ints, entities: Ints) -> None:
    store.for_each("update versions set entity = ? where version = ?", entities, numbers)


def move(store: Store, members: Members, entities: Ints, cause: str) -> None:
    """Give each version its entity. A record that moves twice in one step is logged once."""
    at = np.flatnonzero(entities != members.entities)
    place(store, members.numbers[at], entities[at])
    at = at[np.unique(members.records[at], return_index=True)[1]]
    store.for_each(
        "insert into changes (step, record, old, new, cause) values (?, ?, ?, ?, ?) "
        "on conflict (step, record) do update set new = excluded.new",
        *(repeat(len(store.steps)), members.records[at], members.entities[at], entities[at]),
        repeat(cause),
    )


def merge(store: Store, into: dict[int, int], cause: str) -> None:
    """Retire each entity into another."""
    members = Members.of(store, np.array([*into], np.int64))
    move(store, members, np.array([into[e] for e in members.entities.tolist()], np.int64), cause)


def inherit(store: Store, members: Members, groups: Ints) -> Ints:
    """Each version's id once the groups are the entities, with as few changes as can be.

    An id goes to the group that has most of its records, or else its oldest. A group that gets
    several ids keeps the oldest, and one that gets none has a new one.
    """
    first = members.numbers == members.records
    keys = pair_keys(members.entities, groups)[first]
    keys, oldest, counts = np.unique(keys, return_index=True, return_counts=True)
    keys = keys[np.lexsort((oldest, -counts, keys >> 32))]
    heirs = keys[firsts(keys >> 32)]
    ids = np.full(groups.max(initial=0) + 1, LAST_ENTITY + 1)
    np.minimum.at(ids, heirs & 0xFFFFFFFF, heirs >> 32)
    lacking = np.unique(groups[ids[groups] > LAST_ENTITY])
    ids[lacking] = issue(store, len(lacking))
    return ids[groups]


def close_log(store: Store, step: Step, last_entity: int, last_version: int) -> None:
    """Name and count the step's changes. The two numbers are the last from before the step."""
    store.rows(
        "delete from changes where step = ? and (old = new or record > ?)",
        *(step.number, last_version),
    )
    store.rows(
        f"""update changes set change = case
            when new = {GONE} then 'removal'
            when new > ? or exists (select 1 from versions where entity = old) then 'split'
            else 'merge' end
        where step = ?""",
        *(last_entity, step.number),
    )
    query = "select count(distinct old) from changes where step = ? and change = ?"
    step.merges, step.splits = (store.value(query, step.number, c) for c in ("merge", "split"))
    step.new_entities = store.value(
        "select count(distinct entity) from versions where entity > ?", last_entity
    )
    step.entities = index.entity_count(store)

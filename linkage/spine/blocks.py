"""The entities of each block, kept as sorted entries: a block's hash above an entity's id.

A delivery's entries are scattered by their hashes, so in one large table each would rewrite a page
of its own. They go to a small table instead, which is emptied into the next larger when it is full.
"""

import json

import numpy as np

from linkage.arrays import Ints
from linkage.spine.database import LISTED, Store, as_list

ENTITY_BITS = 30
LAST_ENTITY = 2**ENTITY_BITS - 1
CAPACITIES = 10**6, 8 * 10**6, 64 * 10**6, np.inf  # In entries, of blocks_0 to blocks_3.
AT_ONCE = 200_000


def members(store: Store, blocks: Ints, largest: int) -> tuple[Ints, Ints]:
    """The blocks' entities end to end, and how many each has. One that is too large has none."""
    entries = " union all ".join(
        f"select entry from {table} where entry between value and value + {LAST_ENTITY}"
        for table in _filled(store) or ["blocks_0"]
    )
    query = f"""
        select (
            select iif(count(*) <= ?1, group_concat(entry & {LAST_ENTITY}), null)
            from ({entries} limit ?1 + 1)
        ) from json_each(?2)
    """
    lists = [text for (text,) in store.rows(query, largest, as_list(blocks))]
    sizes = np.array([text.count(",") + 1 if text else 0 for text in lists], np.int64)
    return np.array(json.loads(f"[{','.join(filter(None, lists))}]"), np.int64), sizes


def insert(store: Store, entries: Ints) -> None:
    """They are sorted, and not there yet."""
    sizes = store.catalog.block_entries
    level = next(level for level, most in enumerate(CAPACITIES) if len(entries) <= most)
    for start in range(0, len(entries), AT_ONCE):
        listed = as_list(entries[start : start + AT_ONCE])
        store.rows(f"insert into blocks_{level} select value from json_each(?)", listed)
    sizes[level] += len(entries)
    while sizes[level] > CAPACITIES[level]:
        store.rows(f"insert into blocks_{level + 1} select entry from blocks_{level}")
        store.rows(f"delete from blocks_{level}")
        sizes[level + 1], sizes[level] = sizes[level + 1] + sizes[level], 0
        level += 1


def delete(store: Store, entries: Ints) -> None:
    sizes = store.catalog.block_entries
    for start in range(0, len(entries), AT_ONCE):
        listed = as_list(entries[start : start + AT_ONCE])
        for level in np.flatnonzero(sizes).tolist():
            query = f"delete from blocks_{level} where entry in {LISTED}"
            sizes[level] -= store.connection.execute(query, [listed]).rowcount


def clear(store: Store) -> None:
    for table in _filled(store):
        store.rows(f"delete from {table}")
    store.catalog.block_entries = [0] * len(CAPACITIES)


def _filled(store: Store) -> list[str]:
    return [f"blocks_{level}" for level, size in enumerate(store.catalog.block_entries) if size]

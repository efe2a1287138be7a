"""Follow friend lists one step further, within one file."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from linkage.clean.column import Column
from linkage.compare.overlap import BETWEEN_ITEMS
from linkage.errors import InputError
from linkage.fields import List, spelling
from linkage.read import Layout, Source, find_column, read_table

MAX_PATHS = 50_000_000  # The result is text, and this much of it fills a gigabyte.


def with_friends_of_friends(
    profiles: Source, name: str = "name", friends: str = "friends"
) -> pa.Table:
    """Add the column `friends_of_friends`: the names that each profile's friends list.

    A profile's own name is left out, or it would outlive the removal of names.

    >>> table = pa.table({"name": ["Ann", "Bo"], "friends": ["Bo", "Ann; Cy"]})
    >>> with_friends_of_friends(table)["friends_of_friends"].to_pylist()
    ['cy', '']
    """
    table = read_table(profiles)
    own, listed = (
        table[find_column(table, header)].combine_chunks().fill_null("")
        for header in (name, friends)
    )
    lists = pc.split_pattern(List().clean(listed, Layout()), BETWEEN_ITEMS)
    people = Column.stack([Column.of(spelling.plain(own)), Column.of(lists.flatten())])

    def incidence(rows: np.ndarray, codes: np.ndarray) -> sparse.csr_array:
        cells = np.ones((codes >= 0).sum()), (rows[codes >= 0], codes[codes >= 0])
        return sparse.csr_array(cells, shape=(len(table), len(people.values)))

    is_named = incidence(np.arange(len(table)), people.codes[: len(table)])
    names_friend = incidence(pc.list_parent_indices(lists).to_numpy(), people.codes[len(table) :])
    friends_by_name = is_named.T @ names_friend
    if (paths := names_friend.sum(axis=0) @ friends_by_name.sum(axis=1)) > MAX_PATHS:
        raise InputError(
            f"The friends list {paths:,.0f} friends in all, and the limit is {MAX_PATHS:,}. "
            "Match without friends of friends."
        )
    reached = (names_friend @ friends_by_name).sign()
    reached = (reached - reached * is_named).sorted_indices()
    found = pa.ListArray.from_arrays(reached.indptr, people.values.take(reached.indices))
    kept = [header for header in table.column_names if header != "friends_of_friends"]
    return table.select(kept).append_column("friends_of_friends", pc.binary_join(found, "; "))

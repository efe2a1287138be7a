"""The sparse graph that alignment, people search and the network comparators share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike
from scipy import sparse

from linkage.errors import InputError
from linkage.read import Source, find_column, read_table, source_name
from linkage.read.columns import name_rows

END_HEADERS = (("source", "target"), ("from", "to"), ("id_a", "id_b"))
NO = ("", "no", "n", "false", "f", "0", "0.0", "public")
YES = ("yes", "y", "true", "t", "1", "1.0", "x", "private")


@dataclass(frozen=True, eq=False)
class Graph:
    """Node ids and a CSR adjacency matrix, symmetric unless the graph is directed.

    >>> graph = Graph.from_indices(["ann", "bo", "cy"], [0, 1, 1, 2], [1, 0, 2, 2])
    >>> graph.degrees.tolist()
    [1, 2, 1]
    """

    ids: np.ndarray
    adjacency: sparse.csr_array
    directed: bool = False

    @classmethod
    def from_indices(
        cls,
        ids: ArrayLike,
        sources: ArrayLike,
        targets: ArrayLike,
        weights: ArrayLike = 1.0,
        directed: bool = False,
    ) -> "Graph":
        """Join positions in `ids`. A repeated edge keeps its largest weight.

        Self-loops and edges of weight zero are dropped.
        """
        ids = np.asarray(ids, dtype=object)
        rows, columns = np.asarray(sources, np.int64), np.asarray(targets, np.int64)
        weights = np.broadcast_to(np.asarray(weights, float), rows.shape)
        if not directed:
            rows, columns = np.r_[rows, columns], np.r_[columns, rows]
            weights = np.r_[weights, weights]
        kept = np.flatnonzero((rows != columns) & (weights > 0))
        kept = kept[np.argsort(-weights[kept], kind="stable")]
        kept = kept[np.unique(rows[kept] * len(ids) + columns[kept], return_index=True)[1]]
        edges = weights[kept], (rows[kept], columns[kept])
        return cls(ids, sparse.csr_array(edges, shape=(len(ids), len(ids))), directed)

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def neighbours(self) -> sparse.csr_array:
        """Who is joined to whom, as ones, whatever the direction and the weight."""
        return (self.adjacency + self.adjacency.T).sign()

    @property
    def degrees(self) -> np.ndarray:
        """The number of neighbours of each node."""
        return np.diff(self.neighbours.indptr)

    def take(self, nodes: np.ndarray) -> "Graph":
        """The graph among these positions, in this order."""
        return Graph(
            self.ids[nodes], self.adjacency[nodes][:, nodes].sorted_indices(), self.directed
        )


def read_graph(
    edges: Source,
    ids: pa.Array | None = None,
    directed: bool = False,
    hidden: pa.Array | None = None,
) -> Graph:
    """Read `source,target[,weight][,private]`.

    The `ids` are the first nodes, in their order, and any others follow. A connection that is
    marked private in any row, in either direction, leaves no trace: not even its nodes.
    Nor does any connection of a `hidden` id.
    """
    table = read_table(edges)
    known = pa.array([], pa.string()) if ids is None else ids
    try:
        ends = pa.concat_arrays([_ends(table, header, known) for header in _end_headers(table)])
        weights, private = _weights(table), marked_private(table)
        if len(known) and len(ends) and not pc.is_in(ends, known).true_count:
            raise InputError("none of its nodes is a known id. Check the files and their order.")
    except InputError as error:
        raise InputError(f"{source_name(edges)}: {error}") from None
    if hidden is not None:
        private |= pc.is_in(ends, hidden).to_numpy(zero_copy_only=False).reshape(2, -1).any(axis=0)
    codes = ends.dictionary_encode().indices.to_numpy().astype(np.int64).reshape(2, -1)
    keys = codes.min(axis=0) * len(ends) + codes.max(axis=0)
    public = ~np.isin(keys, keys[private])
    ends = ends.filter(np.tile(public, 2))
    nodes = pc.unique(pa.concat_arrays([known, ends.sort()]))
    sources, targets = pc.index_in(ends, nodes).to_numpy().reshape(2, -1)
    names = nodes.to_numpy(zero_copy_only=False)
    return Graph.from_indices(names, sources, targets, weights[public], directed)


def marked_private(table: pa.Table) -> np.ndarray:
    """The rows that a `private` column marks. A word that could mean either is refused."""
    if "private" not in map(str.casefold, table.column_names):
        return np.zeros(len(table), bool)
    marks = table[find_column(table, "private")].fill_null("")
    marks = pc.utf8_lower(pc.utf8_trim_whitespace(marks))
    found = pc.index_in(marks, pa.array(NO + YES)).fill_null(-1).to_numpy()
    _refuse(found < 0, "`private` is unclear", "Write yes or no.")
    return found >= len(NO)


def _end_headers(table: pa.Table) -> list[str]:
    for headers in END_HEADERS:
        if set(headers) <= set(map(str.casefold, table.column_names)):
            return [find_column(table, header) for header in headers]
    raise InputError("an edge list needs a header that names the columns `source` and `target`.")


def _ends(table: pa.Table, header: str, known: pa.Array) -> pa.Array:
    given = table[header].combine_chunks().fill_null("")
    trimmed = pc.utf8_trim_whitespace(given)
    empty = pc.equal(trimmed, "").to_numpy(zero_copy_only=False)
    _refuse(empty, f"`{header}` is empty", "Give every edge two ends.")
    return pc.if_else(pc.is_in(given, known), given, trimmed)


def _weights(table: pa.Table) -> np.ndarray:
    if "weight" not in map(str.casefold, table.column_names):
        return np.ones(len(table))
    texts = pc.utf8_trim_whitespace(table[find_column(table, "weight")])
    numeric = pc.match_substring_regex(texts, r"^\+?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$")
    weights = pc.if_else(numeric, texts, None).cast(pa.float64()).to_numpy()
    _refuse(~np.isfinite(weights), "`weight` is unusable", "Give numbers of zero or more.")
    return weights


def _refuse(faulty: np.ndarray, fault: str, remedy: str) -> None:
    if faulty.any():
        raise InputError(f"{fault} in {name_rows(np.flatnonzero(faulty))}. {remedy}")

"""The user's networks, in an order that owes nothing to ids or rows, and what is known of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from linkage.align.attributes import Attributes
from linkage.align.refine import Prior
from linkage.align.scores import Pair
from linkage.align.signatures import degree_signatures, nearest
from linkage.arrays import Floats, Ints
from linkage.classify.known import MATCH
from linkage.clean.column import Column
from linkage.clean.sources import read_sources, source_names
from linkage.errors import InputError
from linkage.graph import Graph, read_graph
from linkage.job import Job
from linkage.read import find_column, read_table
from linkage.record_keys import RecordKeys

MOST_NODES = 500_000  # Finding lookalikes takes time in the square of this.
LOOKALIKES = 40
OWN, NEAR = 15.0, 4.0  # The weights of a node's attributes, and of its neighbours', in a signature.


@dataclass(frozen=True)
class Networks:
    graphs: list[Graph]
    roster: RecordKeys  # Its rows are the graphs' nodes, end to end.
    attributes: Attributes | None

    @classmethod
    def read(
        cls, edges: Sequence[Any], nodes: Sequence[Any], job: Job, directed: bool, notes: list[str]
    ) -> "Networks":
        if len(edges) < 2 or len(nodes) not in (0, len(edges)):
            raise InputError("Give two or more edge lists, and a node table for each or for none.")
        names, sources = source_names(edges), read_sources(nodes, job) if nodes else []
        if unnamed := [source.name for source in sources if not source.id_column]:
            raise InputError(f"The node table {unnamed[0]} has no column `id`. Name its id column.")
        listed = [source.ids for source in sources] or [pa.array([], pa.string())] * len(edges)
        graphs, rows, first_row = [], [], 0
        for place, (name, source, ids) in enumerate(zip(names, edges, listed, strict=True)):
            graph = read_graph(source, ids, directed)
            _check(graph, name, len(graph) - len(ids) if sources else 0, notes)
            order = _shuffled(graph.ids, place)
            graphs.append(graph.take(order))
            rows.append(np.where(order < len(ids), first_row + order, -1))
            first_row += len(ids)

        attributes = None
        if sources and all(source.columns and len(source.ids) for source in sources):
            attributes = Attributes(nodes, job, np.concatenate(rows))
            notes += [f"Attributes: {note}" for note in attributes.notes]
        elif any(source.columns for source in sources):
            notes.append("A node table has no attributes, so none are compared.")
        ids = pa.array(np.concatenate([graph.ids for graph in graphs]), pa.string())
        starts = np.cumsum([0, *map(len, graphs)])
        return cls(graphs, RecordKeys(tuple(names), starts, ids, np.arange(len(ids))), attributes)

    def read_seeds(self, source: Any, notes: list[str]) -> Ints:
        if source is None:
            return np.zeros((2, 0), np.int64)
        seeds, unknown = read_links(source, self.roster)
        if unknown:
            notes.append(f"{unknown:,} seeds name a node that is in no network, and are not used.")
        first, second = np.searchsorted(self.roster.starts, seeds, "right")
        if (first == second).any():
            raise InputError("A seed joins two nodes of one network. Remove it.")
        self.roster.require_one_to_one(*seeds)
        # Two nodes that are seeded with a third are seeded with each other.
        _, entity = connected_components(self._matrix(seeds), directed=False)
        members = sparse.eye_array(len(entity), format="csr")[entity]
        seeds = np.array(sparse.triu(members @ members.T, 1).nonzero(), np.int64)
        self.roster.require_one_to_one(*seeds)
        return seeds

    def sketches(self) -> list[Floats]:
        """Each network's attributes as vectors, which have no length if there are none."""
        size = len(self.roster.ids)
        whole = self.attributes.sketches() if self.attributes else np.zeros((size, 0), np.float32)
        return np.split(whole, self.roster.starts[1:-1])

    def priors(self, seeds: Ints, attributes: bool = True) -> dict[Pair, Prior]:
        """Without `attributes`, the linker gives its sure links and nothing else."""
        signatures = [degree_signatures(graph) for graph in self.graphs]
        if attributes:
            signatures = list(map(_extended, signatures, self.graphs, self.sketches()))
        priors = {}
        for a, b in combinations(range(len(self.graphs)), 2):
            given, evidence = self._between(a, b, seeds), None
            lookalikes = nearest(signatures[a], signatures[b], LOOKALIKES)
            if self.attributes:
                # The user's seeds overrule the linker's.
                sure = self._between(a, b, self.attributes.sure)
                given += sure * (given.sum(axis=1) == 0)[:, None] * (given.sum(axis=0) == 0)
            if self.attributes and attributes:
                lookalikes += self._between(a, b, self.attributes.alike)
                evidence = self.attributes.scorer(*self.roster.starts[[a, b]])
            priors[a, b] = Prior((signatures[a], signatures[b]), given, lookalikes, evidence)
        return priors

    def _between(self, a: int, b: int, links: Ints) -> sparse.csr_array:
        starts = self.roster.starts
        return self._matrix(links)[starts[a] : starts[a + 1], starts[b] : starts[b + 1]]

    def _matrix(self, links: Ints) -> sparse.csr_array:
        size = len(self.roster.ids)
        return sparse.csr_array((np.ones(links.shape[1]), tuple(links)), shape=(size, size))


def read_links(source: Any, roster: RecordKeys) -> tuple[Ints, int]:
    """The matches of `id_a,id_b[,class]` as two arrays of nodes, and how many name no node.

    An edge list leaves out the nodes that have no edge, so a few unknown ids are no fault.
    """
    table = read_table(source)
    absent = np.zeros(len(table), bool)
    for side, name in enumerate(("id_a", "id_b")):
        ids = roster.ids_of(side) if len(roster.names) == 2 else roster.ids
        given = table[find_column(table, name)]
        known = pc.or_(pc.is_in(given, ids), pc.is_in(pc.utf8_trim_whitespace(given), ids))
        absent |= ~known.to_numpy()
    lenient = 0 < 2 * absent.sum() < len(table)
    a, b, classes = roster.read_pairs(table.filter(~absent) if lenient else source)
    return np.array([a, b])[:, classes == MATCH], int(absent.sum()) * lenient


def _extended(signatures: Floats, graph: Graph, sketches: Floats) -> Floats:
    near = graph.neighbours @ sketches / np.sqrt(np.maximum(graph.degrees, 1))[:, None]
    return np.hstack([signatures, OWN * sketches, NEAR * near], dtype=np.float32)


def _check(graph: Graph, name: str, unlisted: int, notes: list[str]) -> None:
    if len(graph) == 0:
        raise InputError(f"Network {name} has no edges and no nodes, so there is nothing to align.")
    if len(graph) > MOST_NODES:
        raise InputError(
            f"Network {name} has {len(graph):,} nodes, past the limit of {MOST_NODES:,}."
        )
    if graph.adjacency.nnz == 0:
        notes.append(f"Network {name} has no edges.")
    if unlisted:
        notes.append(f"{unlisted:,} nodes of network {name} are missing from its node table.")


def _shuffled(ids: np.ndarray, place: int) -> Ints:
    """Order breaks ties, so it follows a hash of the id that differs for each network."""
    salted = pa.array(f"{place}:" + ids, pa.string())
    return np.argsort(Column(salted, np.arange(len(ids))).hashes)

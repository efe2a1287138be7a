"""Rank people for a query: wc log(content) + wl log(local) + wg log(global)."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from linkage.arrays import Floats
from linkage.errors import InputError
from linkage.graph import marked_private, read_graph
from linkage.people.facets import Content, in_common, pagerank
from linkage.read import Source, find_column, read_table, source_name
from linkage.read.columns import name_rows

if TYPE_CHECKING:
    import pandas as pd

FLOOR = 0.01  # Added to the share in common, since most people have none.


class Weights(NamedTuple):
    content: float = 1.0
    local: float = 0.3
    authority: float = 0.1

    def score(self, content: Any, share: Any, authority: Any) -> Floats:
        """`content` is a logarithm already. A stranger of average authority gains nothing."""
        local = np.log1p(share / FLOOR)
        return self.content * content + self.local * local + self.authority * np.log(authority)


class PeopleSearch:
    """Index people once, to search them many times. Inputs are paths or frames.

    people: `id,text[,private]`, with any number of rows for a person.
    edges: `source,target[,weight][,private]`.

    Private connections are dropped as the files are read, and so are all those of a private person.
    """

    def __init__(self, people: Source, edges: Source, directed: bool = False) -> None:
        owners, texts, private = _read_people(people)
        ids = pc.unique(owners).sort()
        self.graph = read_graph(edges, ids, directed, hidden=owners.filter(private))
        self._ids = pa.array(self.graph.ids, pa.string())
        self._content = Content(texts, pc.index_in(owners, ids).to_numpy(), len(self.graph))
        self._authority = pagerank(self.graph.adjacency)

    def search(
        self, query: str, searcher: object = None, k: int = 10, weights: Sequence[float] = ()
    ) -> "pd.DataFrame":
        """The best k people whose texts share a word with the query, the searcher apart."""
        weights = Weights(*weights)
        if k < 1 or not (np.isfinite(weights).all() and min(weights) >= 0 and max(weights) > 0):
            raise InputError("Give k of 1 or more, and weights of zero or more that are not all 0.")
        own = -1 if searcher is None else pc.index(self._ids, str(searcher)).as_py()
        if searcher is not None and own < 0:
            raise InputError("The searcher is none of the people. Check the id, or leave it out.")
        joined = self.graph.neighbours
        circle = joined[[own]] if own >= 0 else sparse.csr_array((1, len(self.graph)))
        content = self._content(pa.array([query], pa.string())).toarray()[0]
        share = in_common(circle, joined).toarray()[0] / max(circle.nnz, 1)
        score = weights.score(content, share, self._authority)
        found = np.setdiff1d(np.flatnonzero(content), own)
        found = found[np.argsort(-score[found], kind="stable")[:k]]
        facets = {"score": score, "content": content, "local": share, "authority": self._authority}
        columns = {"id": self._ids.take(found), "rank": np.arange(len(found)) + 1}
        return pa.table(columns | {name: all[found] for name, all in facets.items()}).to_pandas()


def search_people(
    people: Source,
    edges: Source,
    query: str,
    directed: bool = False,
    *,
    searcher: object = None,
    k: int = 10,
    weights: Sequence[float] = (),
) -> "pd.DataFrame":
    """One search: `PeopleSearch(people, edges, directed).search(query, searcher, k, weights)`."""
    return PeopleSearch(people, edges, directed).search(query, searcher, k, weights)


def _read_people(source: Source) -> tuple[pa.StringArray, pa.StringArray, np.ndarray]:
    table = read_table(source)
    try:
        owners, texts = (
            table[find_column(table, name)].combine_chunks() for name in ("id", "text")
        )
        owners = pc.utf8_trim_whitespace(owners.fill_null(""))
        if len(table) == 0:
            raise InputError("it has no people to search.")
        if len(empty := pc.indices_nonzero(pc.equal(owners, "")).to_numpy()):
            raise InputError(f"the id is empty in {name_rows(empty)}. Give every text an owner.")
        return owners, texts, marked_private(table)
    except InputError as error:
        raise InputError(f"{source_name(source)}: {error}") from None

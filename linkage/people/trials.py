"""Searches with known answers, made from a table of papers and their authors."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from linkage.arrays import Floats, Ints
from linkage.clean.column import Column
from linkage.errors import InputError
from linkage.people.facets import Content, in_common
from linkage.people.search import Weights
from linkage.read import Source, find_column, read_table, source_name

HELD_OUT, MOST_QUERIES, FEWEST_QUERIES = 0.2, 500, 10
POOL = 1000  # A search ranks no more people than this: the best by content.


@dataclass(frozen=True)
class Trials:
    """A held-out paper's title is a query, its first author the searcher, the rest the answer."""

    joined: sparse.csr_array  # Co-authors of the other papers.
    searchers: Ints
    pool: Ints  # Queries x candidates, like the next two.
    content: Floats  # Minus infinity for a candidate whom the search would not return.
    relevant: np.ndarray
    answers: Ints  # How many people are relevant to each query.

    @classmethod
    def read(cls, source: Source, random: np.random.Generator) -> "Trials":
        titles, paper_of, names = _read_papers(source)
        wrote = sparse.csr_array((np.ones(len(paper_of)), (paper_of, names.codes))).sign()
        first = np.full(wrote.shape[0], -1)
        papers, places = np.unique(paper_of, return_index=True)
        first[papers] = names.codes[places]

        shared = random.permutation(np.flatnonzero(wrote.sum(axis=1) > 1))
        held = shared[: min(round(HELD_OUT * len(shared)), 4 * MOST_QUERIES)]
        kept = ~np.isin(paper_of, held)
        past = wrote[np.setdiff1d(papers, held)]
        joined = sparse.triu(past.T @ past, 1, format="csr").sign()
        # Somebody with no other paper is not in the collection, to search or to be found.
        known = past.sum(axis=0) > 0
        answers = wrote[held] @ known - 1
        usable = np.flatnonzero(known[first[held]] & (answers > 0))[:MOST_QUERIES]
        if len(usable) < FEWEST_QUERIES:
            raise InputError(
                f"{source_name(source)} gives {len(usable)} searches, and the study needs "
                f"{FEWEST_QUERIES}. Give more papers by authors who recur."
            )
        held, people = held[usable], np.flatnonzero(known)
        searchers, owners = np.searchsorted(people, first[held]), np.cumsum(known)[names.codes] - 1
        model = Content(titles.take(paper_of[kept]), owners[kept], len(people))
        content = model(titles.take(held))
        pool = np.array([_best(row) for row in content])
        queries = np.arange(len(held))[:, None]
        scores = content[queries, pool].toarray()
        returned = (scores > 0) & (pool != searchers[:, None])
        return cls(
            (joined + joined.T)[people][:, people],
            searchers,
            pool,
            np.where(returned, scores, -np.inf),
            (wrote[held[:, None], people[pool]].toarray() > 0) & returned,
            answers[usable],
        )

    def shares(self, circles: sparse.csr_array, joined: sparse.csr_array) -> Floats:
        common = in_common(circles, joined).sorted_indices()
        counts = common[np.arange(len(self.pool))[:, None], self.pool].toarray()
        return counts / np.maximum(circles.sum(axis=1), 1)[:, None]

    def average_precisions(self, weights: Weights, shares: Floats | float, rank: Floats) -> Floats:
        return average_precisions(
            weights.score(self.content, shares, rank[self.pool]), self.relevant, self.answers
        )


def average_precisions(scores: Floats, relevant: np.ndarray, answers: Ints) -> Floats:
    """For each row. People with equal scores all take the last of their places.

    >>> average_precisions(np.array([[3.0, 2, 1]]), np.array([[1, 0, 1]]), np.array([2])).round(3)
    array([0.833])
    """
    queries, found = np.nonzero(relevant)
    above = scores[queries] >= scores[queries, found][:, None] - 1e-9
    precisions = (above & (relevant[queries] > 0)).sum(axis=1) / above.sum(axis=1)
    return np.bincount(queries, precisions, len(scores)) / answers


def _best(scores: sparse.coo_array) -> Ints:
    return np.argsort(-scores.toarray().ravel(), kind="stable")[:POOL]


def _read_papers(source: Source) -> tuple[pa.StringArray, Ints, Column]:
    """Titles, and for each authorship its paper and its author. Sorted, so row order is lost."""
    table = read_table(source)
    try:
        headers = [find_column(table, name) for name in ("title", "authors")]
    except InputError as error:
        raise InputError(f"{source_name(source)}: {error}") from None
    table = table.select(headers).drop_null().sort_by([(h, "ascending") for h in headers])
    if len(table) == 0:
        raise InputError(f"{source_name(source)} has no paper with a title and authors.")
    titles, authors = (column.combine_chunks() for column in table.columns)
    # Where semicolons part the names, a comma belongs to a name.
    lists = pc.split_pattern(authors, ";" if pc.match_substring(authors, ";").true_count else ",")
    names = pc.utf8_trim_whitespace(lists.flatten())
    named = pc.match_substring_regex(names, r"[\pL\pN]")
    return (
        titles,
        pc.list_parent_indices(lists).filter(named).to_numpy(),
        Column.of(names.filter(named)),
    )

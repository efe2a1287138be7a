"""Exact measures of pairs and of entities, where the truth is known."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from linkage.arrays import Ints, pair_keys
from linkage.classify.known import CLASSES, MATCH
from linkage.errors import InputError
from linkage.read import Source, find_column, find_ids, held, read_table, source_name
from linkage.read.columns import name_rows
from linkage.read.formulas import from_spreadsheet
from linkage.record_keys import RecordKeys
from linkage.result import Result


def read_truth(source: Source, roster: RecordKeys) -> Ints:
    """Each row's true entity, from `id_a,id_b` or `[source,]id,entity`.

    Links are transitive, and a record that is not listed is an entity of its own.
    """
    table = read_table(source := held(source))
    if "entity" in _headers(table):
        try:
            a, b = _links_within_entities(table, roster)
        except InputError as error:
            raise InputError(f"{source_name(source)}: {error}") from None
    else:
        a, b, classes = roster.read_pairs(source)
        a, b = a[classes == MATCH], b[classes == MATCH]
    graph = coo_array((np.ones(len(a), bool), (a, b)), shape=(len(roster.ids),) * 2)
    return connected_components(graph, directed=False)[1]


def measure(run: Result, truth: Ints) -> dict[str, Any]:
    """Score the matches and the entities. Only pairs from different files count in a linkage."""
    files = run.roster.sources(np.arange(len(truth))).indices.to_numpy()

    def pairs_in(entities: Ints) -> int:
        within_files = _pairs(pair_keys(entities, files)) if len(run.roster.names) > 1 else 0
        return _pairs(entities) - within_files

    a, b = run.roster.pair_rows(run.candidates.left, run.candidates.right)
    nonmatch, possible, match = np.bincount(
        run.classes[truth[a] == truth[b]], minlength=len(CLASSES)
    ).tolist()
    links, matches = pairs_in(truth), run.counts()["match"]

    ours = run.clusters[run.roster.records]
    _, both = np.unique(pair_keys(ours, truth), return_inverse=True)
    our_size, true_size, shared = (np.bincount(e)[e] for e in (ours, truth, both))
    exact = (shared == our_size) & (shared == true_size)
    return {
        "true_links": links,
        "false_matches": matches - match,
        "links": {
            "match": match,
            "possible": possible,
            "nonmatch": nonmatch,
            "never sorted": links - match - possible - nonmatch,
        },
        "measures": {
            "Matches": _scores(match, matches, match, links),
            "Matches, possibles resolved": _scores(
                match + possible, matches + possible, match + possible, links
            ),
            "Pairs within entities": _scores(pairs_in(both), pairs_in(ours), pairs_in(both), links),
            "Records (B-cubed)": _scores(
                (shared / our_size).sum(), len(truth), (shared / true_size).sum(), len(truth)
            ),
            "Whole entities": _scores(
                _count(ours[exact]), _count(ours), _count(truth[exact]), _count(truth)
            ),
        },
    }


def _scores(right: float, made: float, found: float, true: float) -> dict[str, float | None]:
    precision, recall = float(right / made) if made else None, float(found / true) if true else None
    f1 = 2 * precision * recall / (precision + recall) if precision and recall else 0.0
    return {"precision": precision, "recall": recall, "f1": f1 if made or true else None}


def _count(entities: Ints) -> int:
    return int(np.count_nonzero(np.bincount(entities)))


def _pairs(entities: Ints) -> int:
    sizes = np.unique(entities, return_counts=True)[1]
    return int((sizes * (sizes - 1) // 2).sum())


def _headers(table: pa.Table) -> set[str]:
    return {header.strip().casefold() for header in table.column_names}


def _links_within_entities(table: pa.Table, roster: RecordKeys) -> tuple[Ints, Ints]:
    """Link each listed row to the first row listed for its entity."""
    given, ids = table[find_column(table, "id")], roster.ids
    if len(pc.unique(ids)) < len(ids):
        if "source" not in _headers(table):
            raise InputError(
                f"The files share ids, so add a source column with {' or '.join(roster.names)}."
            )
        sources = roster.sources(np.arange(len(ids))).cast(pa.string())
        given = pc.binary_join_element_wise(
            table[find_column(table, "source")], from_spreadsheet(given), ":"
        )
        ids = pc.binary_join_element_wise(sources, ids, ":")
    rows = find_ids(given, ids).fill_null(-1).to_numpy()
    labels = pc.utf8_trim_whitespace(table[find_column(table, "entity")]).fill_null("")
    entities = labels.combine_chunks().dictionary_encode().indices.to_numpy()
    _, first, record = np.unique(rows, return_index=True, return_inverse=True)
    for faulty, fault, remedy in (
        (rows < 0, "the record is unknown", "Check its id and source, and leading zeros."),
        (entities != entities[first][record], "a record has a second entity", "Keep one."),
    ):
        if faulty.any():
            raise InputError(f"{fault} in {name_rows(np.flatnonzero(faulty))}. {remedy}")
    heads = rows[np.unique(entities, return_index=True)[1]]
    named = pc.not_equal(labels, "").to_numpy()
    return rows[named], heads[entities][named]

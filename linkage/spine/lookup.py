"""Look records up in a spine. They are cleaned, blocked and compared as a delivery's are."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from linkage.arrays import places, sigmoid
from linkage.block.lookup import MOST_READ
from linkage.classify.known import CLASSES
from linkage.clean.sources import Source
from linkage.clean.standardise import Cleaning
from linkage.errors import InputError, suggest
from linkage.job import Job
from linkage.search.candidates import reasons
from linkage.search.queries import cleaned_alone, read_queries
from linkage.search.register import NOBODY, RESULTS, check_options
from linkage.spine import index, models, pairing
from linkage.spine.candidates import RECORDS_AT_ONCE, SHORTLIST, find_entities
from linkage.spine.catalog import ColumnMap
from linkage.spine.cleaning import recoded, with_headers_of, without_stock_values
from linkage.spine.database import Store
from linkage.spine.models import SpineModel
from linkage.spine.records import names_of
from linkage.spine.versions import Versions, joined

COLUMNS = pa.schema([*RESULTS, ("entity", pa.int64()), ("source", pa.string())])
LEAST_TO_PAIR = 20  # Queries. With fewer, values cannot show what an unknown column is.


def search(store: Store, queries: Any, k: int, expected: float, job: Job) -> pa.Table:
    check_options(k, expected)
    catalog = store.catalog
    if not models.in_use(store) or index.entity_count(store) == 0:
        raise InputError("The spine has no records to search.")
    source = read_queries(queries, job.completed(id=job.id or store.id_columns))
    columns = _column_map(store, source, job, isinstance(queries, Mapping))
    cleaned = {}
    for name, field in columns.fields.items():
        how = Cleaning(field, field.layout(0), job.placeholders_in)
        cleaned[name] = recoded(
            cleaned_alone(source, field.columns_in(0), how), columns.codes.get(name)
        )
    texts = joined(without_stock_values(store, cleaned), [*catalog.fields], len(source.ids))
    model = models.closest(models.in_use(store), columns.compared)
    shift, ids, rows = model.shift(expected, index.entity_count(store)), source.ids.to_pylist(), []
    size = RECORDS_AT_ONCE * SHORTLIST // max(k, SHORTLIST)
    for start, batch in Versions.unplaced([*catalog.fields], texts).batches(size):
        found = _results(store, model, batch, k, shift)
        for at, id in enumerate(ids[start : start + len(batch)]):
            rows += [{"query_id": id, **row} for row in found.get(at, [NOBODY])]
    return pa.Table.from_pylist(rows, COLUMNS)


def _column_map(store: Store, source: Source, job: Job, strict: bool) -> ColumnMap:
    """Columns go by the headers of any delivery, the latest first, or by the fields' names."""
    catalog, columns = store.catalog, ColumnMap(headers=[*source.columns])
    headers = {header.casefold() for header in source.columns}
    by_name = {
        n: f.model_copy(update={"columns": [n], "files": None})
        for n, f in catalog.fields.items()
        if n.casefold() in headers
    }
    for earlier in [*reversed(catalog.maps), ColumnMap(headers=[], fields=by_name)]:
        for name, field in earlier.fields.items():
            given = [header for header in field.columns_in(0) if header.casefold() in headers]
            if (
                name not in columns.fields
                and given
                and (given == field.columns or field.alternatives)
            ):
                columns.fields[name] = with_headers_of(
                    source, field.model_copy(update={"columns": given})
                )
                columns.codes |= {name: earlier.codes[name]} if name in earlier.codes else {}
    known = {header.casefold() for earlier in catalog.maps for header in earlier.headers}
    if job.fields or (not headers <= known | by_name.keys() and len(source.ids) >= LEAST_TO_PAIR):
        paired = pairing.pair(store, source, "", job).columns
        columns.fields |= {n: field for n, field in paired.fields.items() if n in catalog.fields}
        columns.codes |= paired.codes
    used = {header for field in columns.fields.values() for header in field.columns_in(0)}
    usable = sorted({h for m in catalog.maps for f in m.fields.values() for h in f.columns_in(0)})
    if not used:
        raise InputError(f"No column of the queries is searchable. Use: {', '.join(usable)}.")
    for header in (header for header in source.columns if header not in used):
        message = f"The queries' column {header!r} is not searchable. {suggest(header, usable)}"
        if strict and header.casefold() not in known:
            raise InputError(message)
        logging.getLogger(__name__).warning(message)
    return columns


def _results(
    store: Store, model: SpineModel, queries: Versions, k: int, shift: float
) -> dict[int, list[dict[str, Any]]]:
    """By the query's position."""
    pairs = find_entities(store, model, queries, least=k)
    # A query as vague as a common surname has only large blocks.
    for at in np.setdiff1d(np.arange(len(queries)), pairs.owners).tolist():
        _, entities = index.shortlist(
            store, queries[at : at + 1], max(k, SHORTLIST), largest=MOST_READ
        )
        pairs = pairs.adding(store, model, queries, (np.full(len(entities), at), entities), None)
    sorter, vectors = model.sorter, pairs.compared.vectors
    links = pairs.against_rivals(model, shift, repeats=True)
    # Credibility has a ceiling, under which Fellegi-Sunter can still tell two pairs apart.
    order = np.lexsort([-sorter.weights.log_odds(vectors), -links.own, pairs.owners])
    ranks = places(pairs.owners) + 1
    pairs, links, ranks = pairs[order[ranks <= k]], links[order[ranks <= k]], ranks[ranks <= k]
    rivalled = (links.own + shift >= sorter.thresholds[1]) & (links.log_odds < sorter.thresholds[1])
    records = names_of(store, pairs.compared.right)
    said = {
        "register_id": [id for _, id in records],
        "rank": ranks.tolist(),
        "class": [CLASSES[number] for number in links.classes],
        "probability": sigmoid(links.log_odds.astype(float)).round(5).tolist(),
        "reason": reasons(pairs.compared.vectors, sorter.weights, rivalled),
        "entity": pairs.entities.tolist(),
        "source": [source for source, _ in records],
    }
    found: dict[int, list[dict[str, Any]]] = {}
    for owner, *row in zip(pairs.owners.tolist(), *said.values(), strict=True):
        found.setdefault(owner, []).append(dict(zip(said, row, strict=True)))
    return found

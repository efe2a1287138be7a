"""Put a file of queries to the people search."""

from collections.abc import Sequence

import pyarrow as pa

from linkage.errors import InputError
from linkage.people import PeopleSearch
from linkage.read import Source, find_column, read_ids, read_table, source_name


def search_topics(
    people: Source, edges: Source, queries: Source, directed: bool, k: int, weights: Sequence[float]
) -> tuple[pa.Table, int]:
    """The best k people for each row of `[id,]query[,searcher]`, and the number of rows."""
    table, name = read_table(queries), source_name(queries)
    headers = {header.casefold(): header for header in table.column_names}
    try:
        topics = table[find_column(table, "query")].fill_null("").to_pylist()
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    if not topics:
        raise InputError(f"{name} has no queries. Add a row under its header.")
    ids = read_ids(table, headers.get("id"), name).to_pylist()
    searchers = table[headers["searcher"]].to_pylist() if "searcher" in headers else [""] * len(ids)
    index, parts = PeopleSearch(people, edges, directed), []
    for id, topic, searcher in zip(ids, topics, searchers, strict=True):
        try:
            found = index.search(topic, (searcher or "").strip() or None, k, weights)
        except InputError as error:
            raise InputError(f"{name}, query {id}: {error}") from None
        part = pa.Table.from_pandas(found, preserve_index=False)
        parts.append(part.add_column(0, "query_id", pa.repeat(id, len(part))))
    return pa.concat_tables(parts, promote_options="default"), len(ids)

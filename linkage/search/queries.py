"""Read queries, and clean each as it would be cleaned alone."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from linkage.clean.column import Column
from linkage.clean.sources import Source, read_sources
from linkage.clean.standardise import standardise
from linkage.errors import InputError, suggest
from linkage.job import Field, Job


def read_queries(queries: Any, job: Job) -> Source:
    """Read a path, a frame, or a dict that is one query, as the job's last file."""
    if isinstance(queries, Mapping):
        if not queries or not all(np.ndim(value) == 0 for value in queries.values()):
            raise InputError("A dict is one query, with one value a column. For more, use a frame.")
        cells = {str(name): pa.array([v], from_pandas=True) for name, v in queries.items()}
        queries = pa.table(cells)
    files = job.files[-1:]
    (source,) = read_sources([queries], job.completed(id=None, files=files))
    # Queries need no ids, even if the register's have a name.
    for name in reversed(job.id if isinstance(job.id, list) else [job.id or ""]):
        if name.casefold() in map(str.casefold, source.columns):
            return read_sources([queries], job.completed(id=name, files=files))[0]
    return source


def clean_queries(source: Source, fields: dict[str, Field]) -> tuple[dict[str, Column], list[str]]:
    """A column for each field, and the headers that belong to none."""
    headers = {header.casefold(): header for header in source.columns}
    columns, used = {}, set()
    for name, field in fields.items():
        found = [[headers.get(h.casefold()) for h in way] for way in _spellings(name, field)]
        whole = [way for way in found if all(way) or not field.type.pieces]
        given = max(([h for h in way if h] for way in whole), key=len, default=[])
        columns[name] = _cleaned(source, given, field)
        used.update(given)
    if not used:
        known = _headers(fields)
        raise InputError(f"No column of the queries is searchable. Use: {', '.join(known)}.")
    return columns, [header for header in source.columns if header not in used]


def unused_column(header: str, fields: dict[str, Field]) -> str:
    return f"The queries' column {header!r} is not searchable. {suggest(header, _headers(fields))}"


def _spellings(name: str, field: Field) -> list[list[str]]:
    """A field goes by its columns in any of the job's files, or by its own name."""
    files = len(field.columns) if field.columns and isinstance(field.columns[0], list) else 1
    return [*(field.columns_in(file) for file in reversed(range(files))), [name]]


def _headers(fields: dict[str, Field]) -> list[str]:
    return sorted({h for n, f in fields.items() for way in _spellings(n, f)[:-1] for h in way})


def _cleaned(source: Source, headers: list[str], field: Field) -> Column:
    """Clean each distinct value once, so that none is taken for a placeholder by being common."""
    if not headers or len(source.ids) < 2:
        return standardise(source, headers, field.type, [])
    codes = np.array([source.columns[header].codes for header in headers])
    _, rows, which = np.unique(codes, axis=1, return_index=True, return_inverse=True)
    columns = {header: source.columns[header].take(rows) for header in headers}
    distinct = replace(source, ids=source.ids.take(rows), columns=columns)
    return standardise(distinct, headers, field.type, []).take(which.ravel())

"""Read queries, and clean each as it would be cleaned alone."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from linkage.api import LinkageModel
from linkage.clean.column import Column
from linkage.clean.sources import Source, read_sources
from linkage.clean.standardise import Cleaning, standardise
from linkage.errors import InputError, suggest
from linkage.fields.layout import FieldLayout
from linkage.job import Field, Job
from linkage.read import held


def read_queries(queries: Any, job: Job) -> Source:
    """Read a path, a frame, or a dict that is one query, as the job's last file."""
    if isinstance(queries, Mapping):
        if not queries or not all(np.ndim(value) == 0 for value in queries.values()):
            raise InputError("A dict is one query, with one value a column. For more, use a frame.")
        cells = {str(name): pa.array([v], from_pandas=True) for name, v in queries.items()}
        queries = pa.table(cells)
    names = job.id if isinstance(job.id, list) else [job.id or ""]
    return read_with_any_id(held(queries), job.completed(files=job.files[-1:]), names[::-1])


def read_with_any_id(data: Any, job: Job, names: Sequence[str]) -> Source:
    """The first of these columns that it has is its id. It needs none of them."""
    (source,) = read_sources([data], job.completed(id=None))
    for name in names:
        if name.casefold() in map(str.casefold, source.columns):
            return read_sources([data], job.completed(id=name))[0]
    return source


def clean_queries(
    source: Source, fields: dict[str, Field], model: LinkageModel
) -> tuple[dict[str, Column], list[str]]:
    """A column for each field, and the headers that belong to none."""
    headers = {header.casefold(): header for header in source.columns}
    columns, used = {}, set()
    for name, field in fields.items():
        given, layout = list[str](), FieldLayout()
        for way, written in _spellings(name, field):
            found = [headers[h.casefold()] for h in way if h.casefold() in headers]
            if len(found) > len(given) and (len(found) == len(way) or not field.type.pieces):
                given, layout = found, written
        how = Cleaning(field, layout, model.job.placeholders_in, model.sorter.weights.format_1)
        columns[name] = cleaned_alone(source, given, how)
        used.update(given)
    if not used:
        known = _headers(fields)
        raise InputError(f"No column of the queries is searchable. Use: {', '.join(known)}.")
    return columns, [header for header in source.columns if header not in used]


def unused_column(header: str, fields: dict[str, Field]) -> str:
    return f"The queries' column {header!r} is not searchable. {suggest(header, _headers(fields))}"


def _spellings(name: str, field: Field) -> list[tuple[list[str], FieldLayout]]:
    """A field goes by its columns in any of the job's files, or by its own name."""
    files = len(field.columns) if field.columns and isinstance(field.columns[0], list) else 1
    ways = [
        (field.columns_in(n), field.layout(n))
        for n in reversed(range(max(files, len(field.files or []))))
    ]
    return [*ways, ([name], FieldLayout())]


def _headers(fields: dict[str, Field]) -> list[str]:
    return sorted({h for n, f in fields.items() for way, _ in _spellings(n, f)[:-1] for h in way})


def cleaned_alone(source: Source, headers: list[str], how: Cleaning) -> Column:
    """Clean each distinct value once, so that none is taken for a placeholder by being common."""
    if not headers or len(source.ids) < 2:
        return standardise(source, headers, how, None)
    codes = np.array([source.columns[header].codes for header in headers])
    _, rows, which = np.unique(codes, axis=1, return_index=True, return_inverse=True)
    columns = {header: source.columns[header].take(rows) for header in headers}
    distinct = replace(source, ids=source.ids.take(rows), columns=columns)
    return standardise(distinct, headers, how, None).take(which.ravel())

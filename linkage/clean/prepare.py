"""From the user's inputs to record keys, encoded records and a complete job."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from linkage.clean.column import Column
from linkage.clean.groups import infer_groups, infer_household, infer_swaps
from linkage.clean.infer import infer_fields
from linkage.clean.placeholders import without_placeholders
from linkage.clean.realign import seldom_agrees
from linkage.clean.records import Records, encode
from linkage.clean.sources import Source, read_sources
from linkage.clean.standardise import Cleaner
from linkage.errors import InputError
from linkage.job import Field, Job
from linkage.read import held
from linkage.read.frames import is_pandas, typed_ids
from linkage.record_keys import Fingerprints, RecordKeys, file_identity

MAX_RECORDS = 2**27


class Prepared(NamedTuple):
    roster: RecordKeys
    records: Records
    job: Job  # Completed.
    inputs: list[Any]  # Frames are copies, which the caller's later changes leave alone.


def prepare(
    inputs: Sequence[Any],
    job: Job,
    notes: list[str],
    infer: bool = True,
    needed: Sequence[str] = (),
    format_1: bool = False,
) -> Prepared:
    """Read and clean. The `needed` fields are kept even if they are empty or constant."""
    inputs = [data.copy(deep=False) if is_pandas(data) else held(data) for data in inputs]
    sources = read_sources(inputs, job)
    notes += [f"{source.name}: {note}" for source in sources for note in source.notes]
    if (count := sum(len(source.ids) for source in sources)) > MAX_RECORDS:
        raise InputError(f"There are {count:,} records, and the limit is {MAX_RECORDS:,}.")
    if sum(source.ids.buffers()[2].size for source in sources if len(source.ids)) >= 2**31:
        raise InputError("The ids together are over 2 GiB. Use shorter ones.")
    cleaner = Cleaner(sources, job, format_1)
    try:
        fields = infer_fields(cleaner, notes)
    except InputError:
        if infer:
            raise
        fields = {}
    records = encode(sources, fields, cleaned_columns(cleaner, fields, notes), notes, needed)
    for name in chain(*job.groups or [], job.household or [], *job.swaps or []):
        records.column(name)
    # Deleting a field from a written job drops it, and what was inferred about it goes too.
    if lost := set(chain(job.anchors or [], *job.nests or [])) - records.fields.keys():
        notes.append(
            f"`anchors` or `nests` names {', '.join(sorted(lost))}, which is not compared."
        )
        job = job.without_roles(lost)
    groups = infer_groups(records) if job.groups is None and infer else job.groups or []
    household = infer_household(records, groups) if job.household is None else job.household
    swaps = infer_swaps(records) if job.swaps is None else job.swaps
    job = job.completed(
        id=[source.id_column for source in sources],
        fields=records.fields,
        infer_fields=False,
        groups=groups,
        household=household,
        swaps=swaps,
        many=True if job.enterprises and job.many is None and job.repeats is None else job.many,
    )
    sizes = [len(source.ids) for source in sources]
    starts = records.bounds[np.argsort(np.argsort(sizes, kind="stable"))]
    files = [
        _describe(source, records, start) for source, start in zip(sources, starts, strict=True)
    ]
    roster = replace(
        RecordKeys.of(files, pa.concat_arrays([source.ids for source in sources]), records.rows),
        fingerprints=fingerprints_of(sources, job),
        typed_ids=[typed_ids(data, file["id"]) for data, file in zip(inputs, files, strict=True)],
    )
    return Prepared(roster, records, job, inputs)


def cleaned_columns(
    cleaner: Cleaner, fields: dict[str, Field], notes: list[str]
) -> dict[str, Column]:
    columns = cleaner.columns(fields, notes)
    if cleaner.format_1:
        return columns
    for name, field in fields.items():
        if field.type.parsed:
            cleaner.require_understood(name, field)
    files = range(len(cleaner.sources))
    listed = [
        name
        for name, field in fields.items()
        if any(
            cleaner.job.placeholders_in(h) is not None for n in files for h in field.columns_in(n)
        )
    ]
    for name in sorted(cleaner.job.fields) if cleaner.sources[1:] else ():
        if name in fields and fields[name].files and seldom_agrees(name, cleaner.links(fields)):
            notes.append(
                f"Linked records seldom agree in {name}. The job or model says how each file "
                "writes it, which may not hold here: fit again, or mend that field's `files`."
            )
    types = {name: field.type for name, field in fields.items()}
    return without_placeholders(columns, types, cleaner.links(fields), listed, notes)


def fingerprints_of(sources: list[Source], job: Job) -> Fingerprints:
    """On the columns that are compared, as those are what a clerk sees; failing any, on all."""
    columns, hashes = [], []
    for file, source in enumerate(sources):
        compared = {header for field in job.fields.values() for header in field.columns_in(file)}
        columns.append(tuple(sorted(compared or source.columns)))
        own = source.fingerprints(columns[-1])
        hashes.append(np.zeros(len(source.ids), np.uint64) if own is None else own)
    return Fingerprints(np.concatenate(hashes), tuple(columns))


def _describe(source: Source, records: Records, start: int) -> dict[str, Any]:
    fields = {}
    for name, column in records.columns.items():
        codes = column.codes[start : start + len(source.ids)]
        seen = np.zeros(len(column.values) + 1, bool)
        seen[codes] = True
        fields[name] = {"missing": int((codes < 0).sum()), "distinct": int(seen[:-1].sum())}
    return {
        "name": source.name,
        "path": source.path,
        "sha256": source.sha256,
        "id": source.id_column,
        "identity": file_identity(source.sha256, source.id_column, source.layout, source.ids),
        "records": len(source.ids),
        "fields": fields,
    }

"""Get a model and passes without labels: link the register to examples, or to a damaged copy."""

from typing import Any

import numpy as np
import pyarrow as pa

from linkage.api import Run
from linkage.classify.electre_tri import Sorter
from linkage.clean.groups import infer_groups
from linkage.clean.infer import infer_fields
from linkage.clean.records import Records
from linkage.clean.sources import read_sources
from linkage.clean.standardise import Cleaner
from linkage.fields import FieldType
from linkage.fields.layout import CLEANED, FieldLayout
from linkage.fields.scripts import script_to_romanise
from linkage.job import Field, Job
from linkage.pipeline import run_job, run_on_excerpt
from linkage.read import Layout
from linkage.search.queries import read_queries

ENOUGH_LINKS = 50  # Fewer real links show less than the damaged copy does.
COPIES, STRANGERS = 10_000, 0.2
BLANK, REPLACED, MISSPELT, MOVED = 0.05, 0.04, 0.1, 0.12
# A query comes alone, so no other member of its household can speak for it.
ALONE: dict[str, Any] = {
    "household": [],
    "method": "electre",
    "match_keys": [],
    "repeats": [False] * 2,
}


def from_examples(register: Any, examples: Any, job: Job, learn: bool) -> tuple[Job, Sorter | None]:
    """The job with the examples' columns in it, and a model if they have enough links."""
    queries = read_queries(examples, job)
    if job.id:
        job = job.completed(
            id=[job.id if isinstance(job.id, str) else job.id[0], queries.id_column]
        )
    if learn and len(queries.ids) >= ENOUGH_LINKS:
        run = run_job([register, examples], {"job": job.completed(electre=None, **ALONE)})
        if run.counts()["match"] >= ENOUGH_LINKS:
            return run.job, run.sorter
    if job.fields:
        return job, None
    (source,) = read_sources([register], job.of_first_input())
    own = {header.casefold(): values for header, values in source.sample.items()}
    if all(
        header.casefold() in own and not script_to_romanise([own[header.casefold()], values])
        for header, values in queries.sample.items()
    ):
        return job, None
    # The register's other columns are still to be inferred: later queries may have them.
    return job.completed(fields=infer_fields(Cleaner([source, queries], job), [])), None


def link_damaged_copy(records: Records, job: Job, unread: int = 0) -> Run:
    """Link damaged copies of some records to the register, less some of their originals.

    The faults are a guess. The relatives and namesakes that compete with an original are real.
    """
    random, count = np.random.default_rng(job.seed), min(len(records), COPIES)
    originals = {name: np.arange(count) for name in records.fields}
    groups = infer_groups(records) if job.groups is None else job.groups
    for names in (*groups, *([name] for name in records.fields)):
        changed = np.flatnonzero(random.random(count) < (MOVED if len(names) > 1 else REPLACED))
        donors = random.integers(len(records), size=len(changed))
        for name in originals.keys() & names:
            originals[name][changed] = donors
    register, copies = {}, {}
    for name, column in records.columns.items():
        register[name] = column.take(slice(int(count * STRANGERS), None)).texts()
        values = column.take(originals[name]).texts().to_pylist()
        damaged = [_damaged(value, records.types[name], random) for value in values]
        copies[name] = pa.array(damaged, pa.string())
    # Each field was damaged on its own, so here none repeats another.
    fields = {name: f.model_copy(update={"columns": [name]}) for name, f in records.fields.items()}
    job = for_cleaned_values(job, as_cleaned(fields))
    return run_on_excerpt([pa.table(register), pa.table(copies)], job, unread)


def as_cleaned(fields: dict[str, Field]) -> dict[str, Field]:
    """One file's fields, for a table that has their cleaned values under their own names.

    A longer text also names the fields that it holds, so that they do not count twice.
    """
    cleaned = {}
    for name, field in fields.items():
        held = [n for n, part in fields.items() if {*part.columns_in(0)} < {*field.columns_in(0)}]
        columns = [name, *held] if field.type.prose and not field.alternatives else [name]
        written = {"columns": columns, "files": [FieldLayout(form=CLEANED)], "script": None}
        cleaned[name] = field.model_copy(update=written)
    return cleaned


def for_cleaned_values(job: Job, fields: dict[str, Field]) -> Job:
    """The job for two tables that have a column of cleaned values for each field."""
    job = job.completed(id="", files=[Layout(decimal=".")], ignore=[], infer_fields=False)
    return job.completed(fields=fields, **ALONE)


def _damaged(value: str | None, kind: FieldType, random: np.random.Generator) -> str | None:
    if value is None or random.random() < BLANK:
        return None
    if kind.free_text and random.random() < 0.5:
        return " ".join(word for word in value.split() if random.random() < 0.7)
    if not kind.spelt or random.random() > MISSPELT:
        return value
    letters = list(value)
    for _ in range(random.geometric(0.7)):
        at, other = random.integers(len(value), size=2)
        # A value made of pieces, as a date is, keeps its length.
        letters[at] = "" if not kind.pieces and random.random() < 0.3 else value[other]
    return "".join(letters)

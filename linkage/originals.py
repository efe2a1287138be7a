"""What a run shows of the records themselves. It keeps no values, so it reads its inputs again."""

import re
from typing import Any

import numpy as np
import pyarrow as pa

from linkage.arrays import places
from linkage.errors import InputError
from linkage.read import (
    Layout,
    address_of,
    files_of,
    header_was_guessed,
    read_table,
    source_digest,
    source_name,
    table_digest,
)
from linkage.read.frames import from_pandas, typed_ids
from linkage.result import Result


def read_inputs(run: Result) -> list[pa.Table]:
    """Each input as a table of text, provided that it has not changed since the run."""
    tables = []
    for file, (data, described) in enumerate(zip(run.inputs, run.info["inputs"], strict=True)):
        if data is None:
            raise InputError(
                f"Input {described['name']} was a data frame or a pipe, which a run does not keep. "
                "Pass the frames as inputs=, or save them as Parquet and name each with --input."
            )
        if address_of(data) and files_of(data) == []:
            raise InputError(
                f"{source_name(data)}: there is no such file. Name each input with --input."
            )
        table = read_table(data, _layout_as_read(run, file), described["id"])
        # All but a single file are known by their records, so any source of those can stand in.
        if described["sha256"] != source_digest(data, table) and (
            described["sha256"] != table_digest(table)
        ):
            raise InputError(f"{described['path'] or described['name']} has changed since the run.")
        tables.append(_as_many(table, run, file))
    return tables


def _layout_as_read(run: Result, file: int) -> Layout:
    """Format 1 kept a row of totals, and guessed encodings in another way, which its notes give."""
    layout = run.job.layout(file)
    if run.info.get("format") != 1:
        return layout
    guess = rf"{re.escape(run.roster.names[file])}: it is not UTF-8, and was read as (\S+)"
    guessed = (found[1] for note in run.info["warnings"] if (found := re.match(guess, note)))
    return layout.model_copy(update={"totals": False, "encoding": next(guessed, layout.encoding)})


def _as_many(table: pa.Table, run: Result, file: int) -> pa.Table:
    """Format 1 took a closing Ctrl-Z for a record, and a title with a print date for the header."""
    described, layout = run.info["inputs"][file], _layout_as_read(run, file)
    if len(table) < described["records"] and not layout.fixed_width and header_was_guessed(table):
        table = read_table(run.inputs[file], layout.model_copy(update={"header_row": 1}))
    if len(table) == described["records"]:
        return table
    rows = np.arange(described["records"])
    return table.take(pa.array(rows, mask=rows >= len(table)))


def typed_ids_of(run: Result) -> list[Any]:
    """The ids of the run's pandas inputs in their own type, where the rows are still in order."""
    found = [typed_ids(data, f["id"]) for data, f in zip(run.inputs, run.roster.files, strict=True)]
    for file, ids in enumerate(found):
        if ids is not None:
            texts = from_pandas(ids.reset_index(drop=True).to_frame())[0].combine_chunks()
            found[file] = ids if texts.equals(run.roster.ids_of(file)) else None
    return found


def joined_table(run: Result) -> pa.Table:
    """Every record, on a row with its entity's records from the other files.

    An entity with several records in one file takes as many rows.
    """
    entities = np.split(run.entity_numbers(), run.roster.starts[1:-1])
    keys = [entity.astype(np.int64) << 32 | _repeats(entity) for entity in entities]
    lines = np.unique(np.concatenate(keys))
    columns = {"entity": pa.array(lines >> 32)}
    for name, table, key in zip(run.roster.names, read_inputs(run), keys, strict=True):
        rows = np.full(len(lines), -1)
        rows[np.searchsorted(lines, key)] = np.arange(len(key))
        table = table.take(pa.array(rows, mask=rows < 0))
        columns |= {f"{header}_{name}": table[header] for header in table.column_names}
    return pa.table(columns)


def _repeats(values: np.ndarray) -> np.ndarray:
    """How often each value has occurred before."""
    order = np.argsort(values, kind="stable")
    repeats = np.empty(len(values), np.int64)
    repeats[order] = places(values[order])
    return repeats

"""What a run shows of the records themselves. It keeps no values, so it reads its inputs again."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from linkage.errors import InputError
from linkage.read import file_digest, read_table, table_digest
from linkage.read.frames import from_pandas, typed_ids
from linkage.result import Result


def read_inputs(run: Result) -> list[pa.Table]:
    """Each input as a table of text, provided that it has not changed since the run."""
    tables = []
    for file, (data, described) in enumerate(zip(run.inputs, run.info["inputs"], strict=True)):
        if data is None:
            raise InputError(
                f"Input {described['name']} was a data frame, which a run does not keep. "
                "Pass the frames as inputs=, or save them as Parquet and name each with --input."
            )
        path = Path(data).expanduser() if isinstance(data, str | Path) else None
        if path and not path.exists():
            raise InputError(f"{data}: there is no such file. Name each input with --input.")
        tables.append(read_table(data, run.job.layout(file), id_column=described["id"] or None))
        # A frame is known by its content, so a file that holds the same can stand in for it.
        digest = file_digest(path) if path and described["path"] else table_digest(tables[-1])
        if digest != described["sha256"]:
            raise InputError(f"{described['path'] or described['name']} has changed since the run.")
    return tables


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
    repeats[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return repeats

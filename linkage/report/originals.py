"""The records' own values, which a run never keeps: they are read from its inputs again."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from linkage.clean.sources import fingerprint
from linkage.errors import InputError
from linkage.read import read_table

if TYPE_CHECKING:
    from linkage.run import Run


def read_inputs(run: "Run") -> list[pa.Table]:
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
        whole = str(path) if path and described["path"] else tables[-1]
        if fingerprint(whole) != described["sha256"]:
            raise InputError(f"{described['path'] or described['name']} has changed since the run.")
    return tables


def joined_table(run: "Run") -> pa.Table:
    """Every record, on a row with its entity's records from the other files.

    An entity with several records in one file takes as many rows.
    """
    entities = np.split(run.entity_numbers(), run.roster.starts[1:-1])
    places = [entity.astype(np.int64) << 32 | _repeats(entity) for entity in entities]
    lines = np.unique(np.concatenate(places))
    columns = {"entity": pa.array(lines >> 32)}
    for name, table, place in zip(run.roster.names, read_inputs(run), places, strict=True):
        rows = np.full(len(lines), -1)
        rows[np.searchsorted(lines, place)] = np.arange(len(place))
        table = table.take(pa.array(rows, mask=rows < 0))
        columns |= {f"{header}_{name}": table[header] for header in table.column_names}
    return pa.table(columns)


def _repeats(values: np.ndarray) -> np.ndarray:
    """How often each value has occurred before."""
    order = np.argsort(values, kind="stable")
    repeats = np.empty(len(values), np.int64)
    repeats[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return repeats

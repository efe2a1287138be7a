"""The index on disk: JSON, TOML, Arrow and a NumPy array. Nothing is pickled."""

import io
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from linkage.api import LinkageModel
from linkage.block.lookup import BlockTable
from linkage.clean.column import Column
from linkage.clean.records import Records
from linkage.errors import InputError
from linkage.job import Job
from linkage.store.output import Output, locate, new_folder, read_output, read_run_file

# The cleaned values and the blocks' hashes are part of the format: a query must meet the same.
FORMAT = 2  # Format 1 differs only in its model.json.
FILES = ("records.arrow", "blocks.npy", "model.json", "job.toml")
Parts = tuple[pa.StringArray, Records, BlockTable, LinkageModel, dict[str, Any]]


def write_index(folder: str | Path, parts: Parts) -> None:
    ids, records, blocks, model, info = parts
    encoded = [
        pa.DictionaryArray.from_arrays(pa.array(c.codes, mask=c.codes < 0), c.values)
        for c in records.columns.values()
    ]
    batch = pa.record_batch([ids, *encoded], ["id", *records.columns])
    with new_folder(folder, Output.INDEX, {"index": {"format": FORMAT}, "register": info}) as draft:
        with pa.ipc.new_file(draft / "records.arrow", batch.schema) as file:
            file.write(batch)
        np.save(draft / "blocks.npy", blocks.entries)
        model.save(draft / "model.json")
        (draft / "job.toml").write_text(model.job.to_toml(), encoding="utf-8")
        # The values are their owner's alone, also in a folder that was there already.
        draft.chmod(0o700)
        for name in FILES[:2]:
            (draft / name).chmod(0o600)


def read_index(place: str | Path) -> Parts:
    folder = locate(place)
    saved = read_run_file(folder)
    if "index" not in saved:
        raise InputError(f"{place} cannot be searched, as it is not an index. Build one.")
    if saved["index"]["format"] not in (1, FORMAT):
        raise InputError(
            f"{place} has format {saved['index']['format']}. It needs a later release."
        )
    table, entries, *_ = (read_output(folder, name, saved["outputs"]) for name in FILES)
    job, sorter = Job.load(folder / "job.toml"), LinkageModel.load(folder / "model.json").sorter
    batch = pa.ipc.open_file(pa.py_buffer(table)).get_batch(0)
    ids, *encoded = batch.columns
    columns = {
        name: Column(column.dictionary, column.indices.fill_null(-1).to_numpy())
        for name, column in zip(batch.schema.names[1:], encoded, strict=True)
    }
    fields = {name: job.fields[name] for name in columns}
    records = Records(fields, columns, np.array([0, len(ids)]), np.arange(len(ids)))
    blocks = BlockTable(np.load(io.BytesIO(entries), allow_pickle=False), len(ids))
    return ids, records, blocks, LinkageModel(job, sorter), saved["register"]

"""The index on disk: JSON, TOML, Arrow and a NumPy array. Nothing is pickled."""

import json
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from linkage.clean.column import Column
from linkage.clean.records import Records
from linkage.clean.sources import fingerprint
from linkage.errors import InputError
from linkage.job import Job
from linkage.search.blocks import Blocks
from linkage.sort.sorter import Sorter
from linkage.write import RUN_FILE, new_folder

FORMAT = 1
Parts = tuple[pa.StringArray, Records, Blocks, Job, Sorter, dict[str, Any]]


def write_index(folder: str | Path, parts: Parts) -> None:
    ids, records, blocks, job, sorter, info = parts
    encoded = [
        pa.DictionaryArray.from_arrays(pa.array(c.codes, mask=c.codes < 0), c.values)
        for c in records.columns.values()
    ]
    batch = pa.record_batch([ids, *encoded], ["id", *records.columns])
    with new_folder(folder) as draft:
        draft.chmod(0o700)  # It holds the register's values.
        with pa.ipc.new_file(draft / "records.arrow", batch.schema) as file:
            file.write(batch)
        np.save(draft / "blocks.npy", blocks.entries)
        sorter.save(draft / "model.json")
        (draft / "job.toml").write_text(job.to_toml(), encoding="utf-8")
        (draft / RUN_FILE).write_text(json.dumps({"index": _edition(), "register": info}))


def read_index(folder: str | Path) -> Parts:
    folder = Path(folder).expanduser()
    try:
        saved = json.loads((folder / RUN_FILE).read_bytes())
        # Another version may clean or hash differently, and would silently miss records.
        if saved["index"] != _edition():
            raise ValueError("another version of linkage made it")
        for name in ("records.arrow", "blocks.npy", "model.json", "job.toml"):
            if fingerprint(str(folder / name)) != saved["outputs"][name]:
                raise ValueError(f"its {name} has changed")
    except (OSError, ValueError, LookupError, TypeError) as error:
        cause = "it is not an index" if isinstance(error, LookupError | TypeError) else error
        raise InputError(f"{folder} cannot be searched: {cause}. Build the index again.") from None
    job = Job.load(folder / "job.toml")
    batch = pa.ipc.open_file(pa.py_buffer((folder / "records.arrow").read_bytes())).get_batch(0)
    ids, *encoded = batch.columns
    columns = {
        name: Column(column.dictionary, column.indices.fill_null(-1).to_numpy())
        for name, column in zip(batch.schema.names[1:], encoded, strict=True)
    }
    fields = {name: job.fields[name] for name in columns}
    records = Records(fields, columns, np.array([0, len(ids)]), np.arange(len(ids)))
    blocks = Blocks(np.load(folder / "blocks.npy", allow_pickle=False), len(ids))
    return ids, records, blocks, job, Sorter.load(folder / "model.json"), saved["register"]


def _edition() -> dict[str, Any]:
    return {"format": FORMAT, "version": version("electre-linkage")}

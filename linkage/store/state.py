"""The tables under a run folder's state/, and the record keys that they hold."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.feather as feather

from linkage.arrays import Ints
from linkage.errors import InputError
from linkage.job import Job
from linkage.record_keys import Fingerprints, RecordKeys, file_identity
from linkage.store.output import read_output

SECRET = "state/secret"  # The key to the stored fingerprints.


def write_state(folder: Path, name: str, table: pa.Table) -> None:
    path = folder / f"state/{name}.arrow"
    feather.write_feather(table, path, "uncompressed", chunksize=2**31 - 1)


def read_state(folder: Path, name: str, info: Mapping[str, Any]) -> pa.Table:
    content = read_output(folder, f"state/{name}.arrow", info["outputs"])
    return pa.ipc.open_file(pa.py_buffer(content)).read_all()


def has_state(name: str, info: Mapping[str, Any]) -> bool:
    return f"state/{name}.arrow" in info.get("outputs", ())


def read_keys(records: pa.Table, files: list[dict[str, Any]]) -> RecordKeys:
    """The keys without their fingerprints, which only a new run into the folder needs."""
    return RecordKeys.of(files, records["id"].combine_chunks(), records["row"].to_numpy())


def read_files(folder: Path, info: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The inputs of a folder's run. Format 1 gives no `identity`, so that is worked out."""
    files = info.get("inputs", [])
    if all("identity" in file for file in files):
        return files
    # A run that was killed while it replaced the folder may have removed these.
    job, ids = Job.load(None), pa.array([], pa.string())
    with suppress(InputError):
        job = Job.load(folder / "state/job.toml")
        ids = read_state(folder, "records", info)["id"].combine_chunks()
    identified, start = [], 0
    for number, file in enumerate(files):
        own, start = ids[start : start + file["records"]], start + file["records"]
        identity = file_identity(file["sha256"], file["id"], job.layout(number), own)
        identified.append(file | {"identity": identity})
    return identified


def write_fingerprints(folder: Path, fingerprints: Fingerprints, secret: bytes) -> None:
    table = pa.table({"fingerprint": keyed(fingerprints.hashes, secret, "fingerprints")})
    write_state(folder, "fingerprints", table)


def with_fingerprints(
    roster: RecordKeys, folder: Path, info: Mapping[str, Any], secret: bytes
) -> RecordKeys:
    stored = read_state(folder, "fingerprints", info)["fingerprint"].to_numpy()
    columns = tuple(map(tuple, info["fingerprinted"]))
    return replace(
        roster, fingerprints=Fingerprints(keyed(stored, secret, "fingerprints"), columns)
    )


def keyed(hashes: Ints, secret: bytes, table: str) -> Ints:
    """Encrypt or decrypt hashes, so that nobody without the secret can test a guess at a record.

    Each secret is used for one run. The result is `hashes` XOR SHAKE-128(secret, table).
    """
    stream = hashlib.shake_128(secret + table.encode()).digest(8 * len(hashes))
    return hashes ^ np.frombuffer(stream, "<u8")

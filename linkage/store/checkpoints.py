"""Keep a long run's finished rounds, so that it can go on after an interruption."""

import hashlib
import json
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyarrow.feather as feather

from linkage.classify.mixture import Mixture
from linkage.classify.weights import MatchWeights
from linkage.compare.candidates import Candidates
from linkage.job import Job
from linkage.read import file_digest
from linkage.rounds import Found
from linkage.store.atomic import writing

LONG_SECONDS = 5.0  # Less work than this is not worth writing down.


class Checkpoints:
    """Reading is done again, as keeping its result would put record values on disk."""

    def __init__(self, folder: str | Path | None, identity: Any, notes: list[str]) -> None:
        self.folder = None if folder is None else Path(folder).expanduser()
        described = json.dumps([version("electre-linkage"), identity], sort_keys=True)
        self.key = hashlib.sha256(described.encode()).hexdigest()[:16]
        self.start, self.notes = time.monotonic(), notes

    def stage(self, name: str, work: Callable[[], Found]) -> Found:
        if self.folder is None:
            return work()
        # A checkpoint's name holds its hash, so one that is cut short or damaged is passed over.
        draft = self.folder / f"{self.key}.{name}.draft.checkpoint"
        for path in self.folder.glob(f"{self.key}.{name}.*.checkpoint"):
            if path.suffixes[-2] == f".{file_digest(path)}":
                self.notes.append(f"The {name} passes were taken from an interrupted run.")
                return _read(path)
        found = work()
        if time.monotonic() - self.start >= LONG_SECONDS:
            with writing(self.folder):
                self.folder.mkdir(parents=True, exist_ok=True)
                _write(found, draft)
                draft.replace(self.folder / f"{self.key}.{name}.{file_digest(draft)}.checkpoint")
        return found

    def clear(self) -> None:
        if self.folder and self.folder.is_dir():
            for path in self.folder.glob("*.checkpoint"):
                path.unlink()
            if not any(self.folder.iterdir()):
                self.folder.rmdir()


def _write(found: Found, path: Path) -> None:
    rest = vars(found) | {"weights": found.weights.to_dict(), "job": found.job.model_dump()}
    rest["mixture"] = found.mixture and found.mixture.to_dict()
    del rest["candidates"]
    table = found.candidates.to_table().replace_schema_metadata({"rest": json.dumps(rest)})
    feather.write_feather(table, path, "uncompressed")


def _read(path: Path) -> Found:
    table = feather.read_table(path)
    rest = json.loads(table.schema.metadata[b"rest"])
    weights = MatchWeights.from_dict(rest.pop("weights"))
    candidates = Candidates.from_table(table, weights.fields)
    rest["mixture"] = rest["mixture"] and Mixture.from_dict(rest["mixture"])
    return Found(candidates, weights, Job.load(rest.pop("job")), **rest)

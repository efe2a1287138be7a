"""Keep a long run's finished stages, so that it can go on after an interruption."""

import hashlib
import json
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyarrow.feather as feather

from linkage.job import Job
from linkage.sort.candidates import Candidates
from linkage.sort.evidence import Evidence
from linkage.sort.gather import Gathered

LONG_SECONDS = 5.0  # Less work than this is not worth writing down.


class Checkpoints:
    """Reading is done again, as keeping its result would put record values on disk."""

    def __init__(self, folder: str | Path | None, identity: Any, notes: list[str]) -> None:
        self.folder = None if folder is None else Path(folder)
        described = json.dumps([version("electre-linkage"), identity], sort_keys=True)
        self.key = hashlib.sha256(described.encode()).hexdigest()[:16]
        self.start, self.notes = time.monotonic(), notes

    def stage(self, name: str, work: Callable[[], Gathered]) -> Gathered:
        if self.folder is None:
            return work()
        path = self.folder / f"{self.key}.{name}.checkpoint"
        if path.exists():
            self.notes.append(f"The {name} passes were taken from an interrupted run.")
            return _read(path)
        found = work()
        if time.monotonic() - self.start >= LONG_SECONDS:
            self.folder.mkdir(parents=True, exist_ok=True)
            _write(found, path)
        return found

    def clear(self) -> None:
        if self.folder and self.folder.is_dir():
            for path in self.folder.glob("*.checkpoint"):
                path.unlink()
            if not any(self.folder.iterdir()):
                self.folder.rmdir()


def _write(found: Gathered, path: Path) -> None:
    rest = vars(found) | {"teacher": found.teacher.to_dict(), "job": found.job.model_dump()}
    del rest["candidates"]
    table = found.candidates.to_table().replace_schema_metadata({"rest": json.dumps(rest)})
    draft = path.with_suffix(".draft.checkpoint")
    feather.write_feather(table, draft, "uncompressed")
    draft.replace(path)


def _read(path: Path) -> Gathered:
    table = feather.read_table(path)
    rest = json.loads(table.schema.metadata[b"rest"])
    teacher = Evidence.from_dict(rest.pop("teacher"))
    candidates = Candidates.from_table(table, teacher.baseline.names)
    return Gathered(candidates, teacher, Job.load(rest.pop("job")), **rest)

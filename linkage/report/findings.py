"""What an evaluation found. It is kept in run.json, and shown for as long as it holds."""

import hashlib
import json
from typing import Any

from linkage.result import Result

KEY = "quality"
LATER_SETTINGS = (
    *("repeats", "anchors", "nests", "placeholders", "enterprises", "electre"),
    *("frequencies", "alternatives", "script", "files"),
    *("totals", "table", "query"),
)


def basis_of(run: Result) -> str:
    """A digest of the inputs, job and model, none of which a review changes."""
    inputs = [file["sha256"] for file in run.info["inputs"]]
    # A setting that format 1 lacked counts only where it is set, so that stored digests hold.
    job = run.job.model_dump(mode="json")
    for settings in (job, *job["fields"].values(), *job["files"]):
        for name in LATER_SETTINGS:
            if settings.get(name) is None:
                settings.pop(name, None)
    basis = [inputs, job, run.sorter.electre.to_dict()]
    return hashlib.sha256(json.dumps(basis, sort_keys=True).encode()).hexdigest()


def state_of(run: Result) -> str:
    """A digest of the basis and of every pair's class."""
    digest = hashlib.sha256(basis_of(run).encode())
    for values in (run.candidates.keys, run.classes, run.clusters):
        digest.update(values.tobytes())
    return digest.hexdigest()


def standing(run: Result) -> dict[str, Any]:
    """The findings that still hold. Each is marked `current` if no class has changed since.

    A sample describes the classes as they were drawn, so it outlasts a review; the rest do not.
    """
    stored = run.info.get(KEY, {})
    if not stored:
        return {}
    basis, state = basis_of(run), state_of(run)
    return {
        name: found | {"current": found["state"] == state}
        for name, found in stored.items()
        if found["state"] == state or found.get("basis") == basis
    }


def names_values(info: dict[str, Any]) -> bool:
    """Whether run.json and the report name groups, which are values from the records."""
    found = info.get(KEY, {})
    return "bias" in found or bool(found.get("sample", {}).get("by"))

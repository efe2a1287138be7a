"""Multi-criteria record linkage. Names load on first use, so that the command starts quickly."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from linkage.errors import InputError

if TYPE_CHECKING:
    from linkage.authorship import attribute
    from linkage.job import Job
    from linkage.pipeline import dedupe, link
    from linkage.run import Run

__all__ = ["InputError", "Job", "Run", "attribute", "dedupe", "link"]

_HOMES = {
    "Job": "job",
    "Run": "run",
    "attribute": "authorship",
    "dedupe": "pipeline",
    "link": "pipeline",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'linkage' has no attribute {name!r}")
    return getattr(import_module(f"linkage.{_HOMES[name]}"), name)

"""Multi-criteria record linkage. Names load on first use, so that the command starts quickly."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from linkage.errors import InputError

if TYPE_CHECKING:
    from linkage.authorship import attribute
    from linkage.job import Job
    from linkage.pipeline import dedupe, link
    from linkage.rerun import reproduce
    from linkage.run import Run
    from linkage.search import Register

__all__ = ["InputError", "Job", "Register", "Run", "attribute", "dedupe", "link", "reproduce"]

_HOMES = {
    "Job": "job",
    "Register": "search",
    "Run": "run",
    "attribute": "authorship",
    "dedupe": "pipeline",
    "link": "pipeline",
    "reproduce": "rerun",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'linkage' has no attribute {name!r}")
    return getattr(import_module(f"linkage.{_HOMES[name]}"), name)

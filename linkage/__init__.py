"""Multi-criteria record linkage. Start with `link`, `dedupe` or `fit`.

Names load on first use, so that the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from linkage.errors import InputError

if TYPE_CHECKING:
    from linkage import adapters, quality
    from linkage.api import LinkageModel, Run
    from linkage.authorship import attribute
    from linkage.job import Job
    from linkage.pipeline import dedupe, fit, link
    from linkage.quality import draw_sample, evaluate
    from linkage.rerun import reproduce
    from linkage.search import Register
    from linkage.spine import Spine

__all__ = [
    "InputError",
    "Job",
    "LinkageModel",
    "Register",
    "Run",
    "Spine",
    "adapters",
    "attribute",
    "dedupe",
    "draw_sample",
    "evaluate",
    "fit",
    "link",
    "quality",
    "reproduce",
]

_PACKAGES = ("adapters", "align", "authorship", "people", "profiles", "quality", "search", "spine")
_NAMES = {
    "api": ("LinkageModel", "Run"),
    "authorship": ("attribute",),
    "job": ("Job",),
    "pipeline": ("dedupe", "fit", "link"),
    "quality": ("draw_sample", "evaluate"),
    "rerun": ("reproduce",),
    "search": ("Register",),
    "spine": ("Spine",),
}


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"linkage.{name}")
    for module, names in _NAMES.items():
        if name in names:
            return getattr(import_module(f"linkage.{module}"), name)
    raise AttributeError(f"module 'linkage' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*__all__, *_PACKAGES})

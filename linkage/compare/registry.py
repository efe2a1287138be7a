"""Comparators by name.

A comparator takes a `Column`, prepares each of its distinct values once, and returns a scorer.
The scorer takes two arrays of codes, none of them missing, and gives similarities from 0 to 1.
It is called from several threads, and is pickled for a cluster.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

import numpy as np

from linkage.arrays import Floats, Ints
from linkage.clean.column import Column
from linkage.errors import InputError, suggest

Scorer = Callable[[Ints, Ints], Floats]
Prepare = TypeVar("Prepare", bound=Callable[..., Scorer])

MODULES = (
    "strings",
    "people",
    "codes",
    "addresses",
    "quantities",
    "tokens",
    "phonetic",
    "substrings",
    "overlap",
    "lookups",
    "ppm",
)


@dataclass(frozen=True)
class Comparator:
    prepare: Callable[..., Scorer]
    reflexive: bool  # Equal values score 1, so they need no comparison.

    def scorer(self, column: Column, **options: Any) -> Scorer:
        """A scorer that also takes missing codes, and gives them NaN."""
        score = self.prepare(column, **options)

        def score_any(left: Ints, right: Ints) -> Floats:
            known = np.minimum(left, right) >= 0
            scores = np.where(known, np.float32(1), np.float32("nan"))
            at = np.flatnonzero(known & (left != right) if self.reflexive else known)
            if len(at):
                scores[at] = score(left[at], right[at])
            return scores

        return score_any


_registry: dict[str, Comparator] = {}


def register(name: str, *, reflexive: bool = True) -> Callable[[Prepare], Prepare]:
    """Decorate a comparator, so that any job can name it. Its keywords are the field's options."""

    def add(prepare: Prepare) -> Prepare:
        _registry[name] = Comparator(prepare, reflexive)
        return prepare

    return add


def comparators() -> dict[str, Comparator]:
    _load_built_in()
    return _registry


@cache
def _load_built_in() -> None:
    for module in MODULES:
        import_module(f"linkage.compare.{module}")


def comparator(name: str) -> Comparator:
    if name not in comparators():
        raise InputError(f"There is no comparator {name!r}. {suggest(name, sorted(_registry))}")
    return _registry[name]

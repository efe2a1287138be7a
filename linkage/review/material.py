"""What a review needs of the thing that it reviews, which is a run's folder or a spine."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import pyarrow as pa

from linkage.arrays import Ints
from linkage.mode import Mode
from linkage.record_keys import RecordKeys
from linkage.review.verdicts import Verdicts


class Material(Protocol):
    """Records go by their rows in `roster`, and a pair by the key of its two, lower first."""

    @property
    def roster(self) -> RecordKeys: ...

    @property
    def mode(self) -> Mode: ...

    @property
    def folder(self) -> Path: ...

    @property
    def inputs(self) -> Sequence[Any]:
        """A sheet of their values is as private as these are."""

    @property
    def values(self) -> pa.Table:
        """By row, the fields as they were written."""

    def has(self, *rows: int) -> bool:
        """Whether these records are still there. A spine's can be erased during a review."""

    def sample(self) -> Ints:
        """The pairs that are reviewed blind."""

    def queue(self, name: str) -> Ints:
        """The pairs that are "possible", or those that would "teach" most."""

    def standing(self) -> Verdicts: ...

    def record(self, rows_a: Ints, rows_b: Ints, classes: Ints, reviewers: list[str]) -> None:
        """The verdicts are on disk when this returns."""

    def rivals(self, row: int, partner: int) -> list[int]:
        """The record's other candidates, best first."""

    def company(self, row: int) -> tuple[str, list[int]]:
        """Other records that help to tell who this one is, under a title that its name will end."""

    def reasons(self, a: int, b: int) -> str: ...

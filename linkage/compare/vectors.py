"""Comparison vectors, two bytes for each field of a pair."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from linkage.arrays import Floats, Ints, Mask
from linkage.errors import InputError

EXACT, MISSING = 100, 101  # A grade is otherwise the similarity in whole percent.
RARITIES = 64  # Half-bits. 0 means that frequencies are unknown.
UNKNOWN = MISSING * RARITIES  # The outcome of a missing value.


@dataclass(frozen=True)
class Vectors:
    """An outcome is `grade * RARITIES + rarity`, so that its evidence is one table look-up."""

    names: tuple[str, ...]
    outcomes: Ints  # fields x pairs

    @classmethod
    def of(cls, similarities: ArrayLike, names: Sequence[str] | None = None) -> "Vectors":
        """Take a matrix or frame with a row for each pair: values from 0 to 1, NaN if unknown."""
        matrix = np.asarray(similarities, dtype=float)
        if matrix.ndim != 2 or (matrix < 0).any() or (matrix > 1 + 1e-6).any():
            raise InputError("Comparison vectors must be a table of similarities from 0 to 1.")
        labels: Any = names or getattr(similarities, "columns", range(matrix.shape[1]))
        return cls(tuple(map(str, labels)), outcomes(matrix.T))

    def __len__(self) -> int:
        return self.outcomes.shape[1]

    def __getitem__(self, pairs: Ints | Mask | slice) -> "Vectors":
        if isinstance(pairs, slice):
            return Vectors(self.names, self.outcomes[:, pairs])
        at = np.flatnonzero(pairs) if pairs.dtype == bool else pairs
        return Vectors(self.names, self.outcomes.take(at, axis=1))

    @property
    def grades(self) -> Ints:
        return self.outcomes // RARITIES

    @property
    def missing(self) -> Mask:
        return self.outcomes >= UNKNOWN

    def similarities(self, names: Sequence[str] | None = None) -> Floats:
        """Fields x pairs, NaN where unknown."""
        rows = slice(None) if names is None else [self.names.index(name) for name in names]
        return _SIMILARITY_OF_GRADE.take(self.outcomes[rows] // RARITIES)

    def aligned(self, names: tuple[str, ...]) -> "Vectors":
        """Exactly these fields. One that was not compared is unknown."""
        if names == self.names:
            return self
        rows = dict(zip(self.names, self.outcomes, strict=True))
        unknown = np.full(len(self), UNKNOWN, np.uint16)
        return Vectors(names, np.array([rows.get(name, unknown) for name in names]))

    def with_field(self, name: str, outcomes: Ints) -> "Vectors":
        return Vectors((*self.names, name), np.vstack([self.outcomes, outcomes]))


Compare = Callable[[Ints, Ints], Vectors]
_SIMILARITY_OF_GRADE = np.append(np.arange(MISSING) / EXACT, np.nan).astype(np.float32)


def outcomes(similarities: Floats, rarities: Ints | int = 0) -> Ints:
    # Rounding down keeps the top grade for full agreement; fmin turns NaN into MISSING.
    grades = np.fmin(similarities * EXACT + 1e-3, MISSING).astype(np.uint16)
    return grades * np.uint16(RARITIES) + rarities

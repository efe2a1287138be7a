"""Validation of parameters, with errors that name the parameter and quote the value."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


def numbers(name: str, value: Any, shape: tuple[int, ...] | None = None) -> Array:
    """A float64 copy of `value`, broadcast to `shape`. None becomes NaN."""
    try:
        array = np.array(value, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be numbers in rows of equal length: {error}") from None
    try:
        return array if shape is None else np.broadcast_to(array, shape).copy()
    except ValueError:
        raise ValueError(f"{name} has shape {array.shape}, which does not fit {shape}") from None


def require(holds: Array, message: str, values: Array, names: Sequence[str]) -> None:
    """Raise for the first entry, indexed by [profile,] criterion, where `holds` is false."""
    if not holds.all():
        where = tuple(np.argwhere(~holds)[0])
        profile = f" at profile {where[0]}" if len(where) == 2 else ""
        raise ValueError(f"{message}; got {values[where]:g} for {names[where[-1]]!r}{profile}")


def criterion_names(names: Sequence[str] | None, count: int) -> tuple[str, ...]:
    """The given names, or g1, g2, ..."""
    if names is None:
        return tuple(f"g{j + 1}" for j in range(count))
    labels = tuple(map(str, names))
    if isinstance(names, str) or not len(labels) == len(set(labels)) == count:
        raise ValueError(f"names must be {count} distinct names, one per criterion; got {names!r}")
    return labels


def direction_signs(directions: Sequence[str] | None, count: int) -> Array:
    """+1 for each gain criterion and -1 for each cost criterion."""
    if directions is None:
        return np.ones(count)
    if len(directions) != count or any(d not in ("gain", "cost") for d in directions):
        raise ValueError(
            f"directions must be 'gain' or 'cost' for each of {count} criteria; got {directions!r}"
        )
    return np.array([1.0 if direction == "gain" else -1.0 for direction in directions])


def alternatives(X: ArrayLike, count: int | None = None) -> Array:
    """X as a float matrix with `count` columns, uncopied if it is float32 or float64."""
    matrix = np.asarray(X)
    if matrix.dtype not in (np.float32, np.float64):
        matrix = numbers("X", matrix)
    if matrix.ndim != 2 or matrix.shape[1] == 0 or count not in (None, matrix.shape[1]):
        raise ValueError(
            f"X must have shape (alternatives, {count or 'criteria'}); got {matrix.shape}"
        )
    return matrix

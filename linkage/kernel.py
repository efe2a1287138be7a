"""Compile the inner loops."""

from collections.abc import Callable
from typing import Any

from numba import njit


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Numba's `njit`, without the interpreter's lock, and cached if there is anywhere to write."""

    def compiled(function: Callable[..., Any]) -> Any:
        try:
            return njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:  # A read-only installation, and no home to write to.
            return njit(nogil=True, **options)(function)

    return compiled

"""An engine is one ordered, bounded `map`: threads here, or Dask on a cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from linkage.errors import InputError

CHUNK = 32_768
MOST_LOSSES = 5  # Of the work's data, in one map on a cluster.

_threaded = ContextVar("threaded", default=True)

Item = TypeVar("Item")
Result = TypeVar("Result")


class Engine(Protocol):
    def __call__(
        self,
        work: Callable[[Item], Result],
        items: Iterable[Item],
        meanwhile: Callable[[], object] | None = None,
    ) -> Iterator[Result]: ...


class cached(Generic[Result]):
    """`functools.cached_property` without the lock that, in Python 3.11, all instances share."""

    def __init__(self, compute: Callable[[Any], Result]) -> None:
        self.compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> Result:
        if instance is None:
            return self  # type: ignore[return-value]
        return vars(instance).setdefault(self.compute.__name__, self.compute(instance))


def on_threads(
    work: Callable[[Item], Result],
    items: Iterable[Item],
    meanwhile: Callable[[], object] | None = None,
) -> Iterator[Result]:
    """Use every core, or `LINKAGE_THREADS` of them. The calling thread runs `meanwhile`."""
    # Starting a thread would take longer than a small job does.
    if not _threaded.get() or (isinstance(items, Sized) and len(items) == 1 and not meanwhile):
        yield from map(work, items)
        return
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    wanted = os.environ.get("LINKAGE_THREADS") or str(cores or 1)
    if not wanted.isdecimal() or (threads := int(wanted)) == 0:
        raise InputError(f"LINKAGE_THREADS must be a whole number above 0, not {wanted!r}.")
    with ThreadPoolExecutor(threads) as pool:
        yield from _in_order((pool.submit(work, item) for item in items), 4 * threads, meanwhile)


@contextmanager
def threads_if(wanted: bool) -> Iterator[None]:
    """Otherwise the block's work stays on its own thread, and nothing is done meanwhile."""
    token = _threaded.set(wanted)
    try:
        yield
    finally:
        _threaded.reset(token)


def in_chunks(score: Callable[[slice], np.ndarray], count: int) -> np.ndarray:
    """Score pairs on all cores, never holding all their criteria at once."""
    chunks = [slice(start, start + CHUNK) for start in range(0, max(count, 1), CHUNK)]
    return np.concatenate(list(on_threads(score, chunks)))


def on_cluster(client: Any) -> Engine:
    def run(
        work: Callable[[Item], Result],
        items: Iterable[Item],
        meanwhile: Callable[[], object] | None = None,
    ) -> Iterator[Result]:
        items, done, losses = list(items), 0, 0
        while True:
            (shared,) = client.scatter([work], broadcast=True, hash=False)
            futures = (client.submit(_call, shared, item, pure=False) for item in items[done:])
            try:
                for result in _in_order(futures, 4 * sum(client.nthreads().values()), meanwhile):
                    done += 1
                    yield result
                return
            except CancelledError:
                # Dask prunes spare copies, so a dead worker may have held the work's only one.
                if (losses := losses + 1) > MOST_LOSSES:
                    raise

    return run


@contextmanager
def open_engine(scheduler: Any) -> Iterator[Engine]:
    """`scheduler` is None, a Dask scheduler's address or a `distributed.Client`."""
    if not isinstance(scheduler, str):
        yield on_threads if scheduler is None else on_cluster(scheduler)
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "A scheduler needs the `dask` extra: pip install 'electre-linkage[dask]'"
        ) from None
    with Client(scheduler, timeout=10, set_as_default=False) as client:
        yield on_cluster(client)


def _call(work: Callable[[Item], Result], item: Item) -> Result:
    return work(item)


def _in_order(
    futures: Iterable[Any], ahead: int, meanwhile: Callable[[], object] | None
) -> Iterator[Any]:
    futures = iter(futures)
    waiting = deque(islice(futures, ahead))
    if meanwhile:
        meanwhile()
    for future in futures:
        waiting.append(future)
        yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()

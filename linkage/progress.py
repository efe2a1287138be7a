"""Time the stages of a run, and show progress bars if asked."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

Item = TypeVar("Item")


@dataclass
class Progress:
    visible: bool = False
    seconds: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        if self.visible:
            print(f"{name.capitalize()}...", file=sys.stderr)
        yield
        self.seconds[name] = round(time.perf_counter() - start, 3)

    def track(self, label: str, items: Iterable[Item], total: int) -> Iterable[Item]:
        if not (self.visible and sys.stderr.isatty()):
            return items
        from rich.console import Console
        from rich.progress import track

        return track(items, label, total, console=Console(stderr=True), transient=True)

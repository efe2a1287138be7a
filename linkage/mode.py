"""What kind of linkage a job is."""

from dataclasses import dataclass

import numpy as np

from linkage.arrays import Ints
from linkage.errors import InputError
from linkage.job import Job


@dataclass(frozen=True)
class Mode:
    repeats: tuple[bool, ...]  # For each source, whether it may hold an entity twice.

    @classmethod
    def of(cls, job: Job, sources: int) -> "Mode":
        """In the order of the inputs. Until the data has shown otherwise, none has repeats."""
        if sources == 1 or job.many is not None or job.repeats is None:
            return cls((sources == 1 or bool(job.many),) * sources)
        if len(job.repeats) != sources:
            raise InputError(f"The job has {len(job.repeats)} `repeats` for {sources} files.")
        return cls(tuple(job.repeats))

    def ordered(self, sources: Ints) -> "Mode":
        return Mode(tuple(self.repeats[source] for source in sources))

    @property
    def constrained(self) -> bool:
        """Whether some source can give a record only one partner."""
        return not all(self.repeats)

    @property
    def bipartite(self) -> bool:
        """Whether every pair joins the same two sources, so two partners are never compared."""
        return len(self.repeats) == 2

    @property
    def clustered(self) -> bool:
        """Whether entities are clusters, rather than a record and its partners in one file."""
        return not (self.constrained and self.bipartite)

    def slots(self, records: Ints, partner_sources: Ints, count: int) -> Ints:
        """Number each record's one slot for a partner from a source without repeats.

        A pair whose partner's source has repeats gets a number of its own, from `count` records up.
        """
        sources = len(self.repeats)
        slots = records * np.int64(sources) + partner_sources
        unlimited = np.flatnonzero(np.array(self.repeats)[partner_sources])
        slots.flat[unlimited] = count * sources + np.arange(len(unlimited))
        return slots

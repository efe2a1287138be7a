"""What kind of linkage a job is."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Mode:
    repeats: tuple[bool, ...]  # For each source, whether it may hold an entity twice.

    @classmethod
    def of(cls, sources: int, many: bool) -> "Mode":
        return cls((many or sources == 1,) * sources)

    @property
    def one_to_one(self) -> bool:
        """Whether a record has at most one partner in each other source."""
        return not any(self.repeats)

    @property
    def bipartite(self) -> bool:
        """Whether every pair joins the same two sources, so two partners are never compared."""
        return len(self.repeats) == 2

    @property
    def clustered(self) -> bool:
        """Whether an entity can have more than two records."""
        return not (self.one_to_one and self.bipartite)

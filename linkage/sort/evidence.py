"""From comparison vectors to the criteria that Electre Tri sorts on."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from linkage.arrays import Floats
from linkage.compare.vectors import Vectors
from linkage.sort.fellegi_sunter import LEVELS, FellegiSunter


@dataclass(frozen=True)
class Group:
    """Fields that repeat one another's evidence, and the most that they are worth together."""

    fields: tuple[str, ...]
    cap: float

    @property
    def name(self) -> str:
        return " + ".join(self.fields)


@dataclass(frozen=True)
class Evidence:
    """Fellegi-Sunter's weights, by field and by group."""

    baseline: FellegiSunter
    groups: tuple[Group, ...]

    @property
    def names(self) -> list[str]:
        fields = self.baseline.names
        return [*fields, *(f"{name} similarity" for name in fields), *(g.name for g in self.groups)]

    def criteria(self, vectors: Vectors, *more: Floats) -> Floats:
        """Criteria x pairs. Higher is more alike, and NaN is unknown."""
        evidence, similarity = self.baseline.evidence(vectors), vectors.similarities()
        sums = [self._sum(evidence, group) for group in self.groups]
        return np.vstack([evidence + 0 * similarity, similarity, *sums, *more], dtype=np.float32)

    def log_odds(self, vectors: Vectors) -> Floats:
        """Fellegi-Sunter's log-odds, with no group counted for more than its cap."""
        evidence = self.baseline.evidence(vectors)
        total = evidence.sum(axis=0) + np.float32(self.baseline.prior)
        for group in self.groups:
            total -= np.maximum(self._sum(evidence, group) - np.float32(group.cap), 0)
        return total

    def to_dict(self) -> dict[str, Any]:
        names, m, u = self.baseline.names, self.baseline.m.tolist(), self.baseline.u.tolist()
        fields = {name: {"m": m[at], "u": u[at]} for at, name in enumerate(names)}
        return {
            "prior": self.baseline.prior,
            "fields": fields,
            "groups": [*map(asdict, self.groups)],
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Evidence":
        fields = saved["fields"]
        m, u = (
            np.array([fields[n][k] for n in fields], float).reshape(len(fields), LEVELS)
            for k in "mu"
        )
        groups = tuple(Group(tuple(g["fields"]), float(g["cap"])) for g in saved["groups"])
        return cls(FellegiSunter(tuple(fields), m, u, float(saved["prior"])), groups)

    def _sum(self, evidence: Floats, group: Group) -> Floats:
        return evidence[[self.baseline.names.index(name) for name in group.fields]].sum(axis=0)

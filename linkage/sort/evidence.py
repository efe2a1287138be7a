"""From comparison vectors to the criteria that Electre Tri sorts on."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from linkage.arrays import Floats, Mask
from linkage.compare.vectors import Vectors
from linkage.sort.fellegi_sunter import LEVELS, FellegiSunter

REPEATED_SHARE = 0.3  # Of its evidence, for a field that is also part of a longer text.
DISAGREEING = -2.0  # Evidence below which a group as a whole has failed.


@dataclass(frozen=True)
class Group:
    """Fields that agree and fail together, so that their joint evidence has limits."""

    fields: tuple[str, ...]
    cap: float
    floor: float = -3.0

    @property
    def name(self) -> str:
        return " + ".join(self.fields)


@dataclass(frozen=True)
class Trait:
    """What tells relatives apart. Below `least`, the best of its fields vetoes a match."""

    name: str
    fields: tuple[str, ...]
    least: float

    def similarity(self, vectors: Vectors) -> Floats:
        return np.fmax.reduce(vectors.similarities(self.fields))


@dataclass(frozen=True)
class Evidence:
    """Fellegi-Sunter's weights, and what is known of how the fields depend on one another."""

    baseline: FellegiSunter
    groups: tuple[Group, ...] = ()  # One that lies within another comes first.
    repeated: tuple[str, ...] = ()
    graded: tuple[str, ...] = ()  # Fields whose similarity says more than its level does.
    traits: tuple[Trait, ...] = ()

    @property
    def names(self) -> list[str]:
        similarities = (f"{name} similarity" for name in self.graded)
        return [*self.baseline.names, *similarities, *(group.name for group in self.groups)]

    def criteria(self, vectors: Vectors, *more: Floats) -> Floats:
        """Criteria x pairs. Higher is more alike, and NaN is unknown."""
        evidence = self.baseline.evidence(vectors)
        sums = [evidence[self._rows(group.fields)].sum(axis=0) for group in self.groups]
        evidence[vectors.missing] = np.nan
        rows = [evidence, vectors.similarities(self.graded), *sums, *more]
        return np.vstack(rows, dtype=np.float32)

    def log_odds(self, vectors: Vectors) -> Floats:
        """Fellegi-Sunter's log-odds, less what it counts twice."""
        evidence = self.baseline.evidence(vectors)
        evidence[self._rows(self.repeated)] *= REPEATED_SHARE
        for group in self.groups:
            rows = self._rows(group.fields)
            total = evidence[rows].sum(axis=0)
            evidence[rows[0]] += total.clip(group.floor, group.cap) - total
        return evidence.sum(axis=0) + np.float32(self.baseline.prior)

    def with_floors(self, vectors: Vectors, matched: Floats) -> "Evidence":
        """A group's failure costs no more than the log of how often it fails in a match."""
        evidence, groups = self.baseline.evidence(vectors), []
        for group in self.groups:
            failed = evidence[self._rows(group.fields)].sum(axis=0) < DISAGREEING
            share = (matched @ failed + 0.1) / (matched.sum() + 4)
            groups.append(replace(group, floor=min(float(np.log(share)), DISAGREEING)))
        return replace(self, groups=tuple(groups))

    def vetoed(self, vectors: Vectors) -> Mask:
        vetoes = [trait.similarity(vectors) < trait.least for trait in self.traits]
        return np.any([np.zeros(len(vectors), bool), *vetoes], axis=0)

    def to_dict(self) -> dict[str, Any]:
        names, m, u = self.baseline.names, self.baseline.m.tolist(), self.baseline.u.tolist()
        return {
            "prior": self.baseline.prior,
            "fields": {name: {"m": m[at], "u": u[at]} for at, name in enumerate(names)},
            "groups": [asdict(group) for group in self.groups],
            "repeated": self.repeated,
            "graded": self.graded,
            "traits": [asdict(trait) for trait in self.traits],
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Evidence":
        fields = saved["fields"]
        m, u = (
            np.array([f[key] for f in fields.values()], float).reshape(len(fields), LEVELS)
            for key in "mu"
        )
        return cls(
            FellegiSunter(tuple(fields), m, u, float(saved["prior"])),
            tuple(Group(tuple(g["fields"]), g["cap"], g["floor"]) for g in saved["groups"]),
            tuple(saved["repeated"]),
            tuple(saved["graded"]),
            tuple(Trait(t["name"], tuple(t["fields"]), t["least"]) for t in saved["traits"]),
        )

    def _rows(self, fields: tuple[str, ...]) -> list[int]:
        return [self.baseline.names.index(name) for name in fields]

"""Match weights: Fellegi-Sunter's evidence, and what is known of how the fields depend."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from linkage.arrays import Floats, Mask
from linkage.classify.fellegi_sunter import LEVELS, FellegiSunter
from linkage.clean.records import Records
from linkage.compare.name_changes import NameChanges
from linkage.compare.vectors import Compare, Vectors
from linkage.fields.base import Veto

REPEATED_SHARE = 0.3  # Of its evidence, for a field that is also part of a longer text.


@dataclass(frozen=True)
class Group:
    """Fields that agree and fail together, so that their joint evidence has limits."""

    fields: tuple[str, ...]
    cap: float
    floor: float = -3.0
    title: str | None = None  # What the fields are together, such as an address.

    @property
    def name(self) -> str:
        return self.title or " + ".join(self.fields)


def veto_similarity(veto: Veto, vectors: Vectors) -> Floats:
    """That of its most alike field, or 1 if the veto is lifted."""
    lifted = (vectors.similarities(veto.unless) == 1).any(axis=0)
    return np.where(lifted, np.float32(1), np.fmax.reduce(vectors.similarities(veto.fields)))


@dataclass(frozen=True)
class MatchWeights:
    baseline: FellegiSunter
    groups: tuple[Group, ...] = ()  # One that lies within another comes first.
    repeated: tuple[str, ...] = ()
    graded: tuple[str, ...] = ()  # Fields whose similarity says more than its level does.
    vetoes: tuple[Veto, ...] = ()
    sizes: tuple[int, ...] = ()  # Of the files for which the prior was estimated, if known.
    name_changes: NameChanges | None = None
    namesakes: float = 0  # For each match, the fathers and sons whom the fields cannot tell apart.
    format_1: bool = False  # Its thresholds were placed under that format's rules for context.

    @property
    def fields(self) -> tuple[str, ...]:
        return self.baseline.names

    @property
    def prior(self) -> float:
        return self.baseline.prior

    @property
    def criterion_names(self) -> list[str]:
        similarities = (f"{name} similarity" for name in self.graded)
        return [*self.fields, *similarities, *(group.name for group in self.groups)]

    def comparing(self, compare: Compare, records: Records) -> Compare:
        """Make a comparison give exactly these weights' fields."""
        if self.name_changes:
            compare = self.name_changes.extending(compare, records)
        return lambda left, right: compare(left, right).aligned(self.fields)

    def criteria(self, vectors: Vectors, *more: Floats) -> Floats:
        """Criteria x pairs, for Electre Tri. Higher is more alike, and NaN is unknown."""
        evidence = self.baseline.evidence(vectors)
        sums = [evidence[self.rows(group.fields)].sum(axis=0) for group in self.groups]
        evidence[vectors.missing] = np.nan
        rows = [evidence, vectors.similarities(self.graded), *sums, *more]
        return np.vstack(rows, dtype=np.float32)

    def log_odds(self, vectors: Vectors) -> Floats:
        """Fellegi-Sunter's log-odds, less what it counts twice."""
        evidence = self.baseline.evidence(vectors)
        evidence[self.rows(self.repeated)] *= REPEATED_SHARE
        for group in self.groups:
            rows = self.rows(group.fields)
            total = evidence[rows].sum(axis=0)
            evidence[rows[0]] += total.clip(group.floor, group.cap) - total
        return evidence.sum(axis=0) + np.float32(self.prior)

    def vetoed(self, vectors: Vectors) -> Mask:
        """Vetoes x pairs."""
        vetoed = [veto_similarity(veto, vectors) < veto.threshold for veto in self.vetoes]
        return np.array(vetoed, bool).reshape(len(self.vetoes), len(vectors))

    def any_veto(self, vectors: Vectors, firm: bool = False) -> Mask:
        """The pairs that at least one of our own vetoes bars, or one firm veto."""
        return self._barred(vectors, (v for v in self.vetoes if v.firm >= firm and not v.stated))

    def forbidden(self, vectors: Vectors) -> Mask:
        """The pairs that one of the analyst's vetoes bars."""
        return self._barred(vectors, (veto for veto in self.vetoes if veto.stated))

    def _barred(self, vectors: Vectors, vetoes: Iterable[Veto]) -> Mask:
        return np.logical_or.reduce(replace(self, vetoes=tuple(vetoes)).vetoed(vectors))

    def doubted(self, log_odds: Floats) -> Floats:
        """Allow for `namesakes`, which add to the odds against: 1 / odds + namesakes."""
        if not self.namesakes:
            return log_odds
        return -np.logaddexp(-log_odds, np.float32(np.log(self.namesakes)))

    def rows(self, fields: tuple[str, ...]) -> list[int]:
        return [self.fields.index(name) for name in fields]

    def to_dict(self) -> dict[str, Any]:
        m, u = self.baseline.m.tolist(), self.baseline.u.tolist()
        return {
            "prior": self.prior,
            "sizes": self.sizes,
            "name_changes": self.name_changes and asdict(self.name_changes),
            "namesakes": self.namesakes,
            "format_1": self.format_1,
            "fields": {name: {"m": m[at], "u": u[at]} for at, name in enumerate(self.fields)},
            "groups": [asdict(group) for group in self.groups],
            "repeated": self.repeated,
            "graded": self.graded,
            "vetoes": [asdict(veto) for veto in self.vetoes],
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "MatchWeights":
        fields = saved["fields"]
        m, u = (
            np.array([f[key] for f in fields.values()], float).reshape(len(fields), LEVELS)
            for key in "mu"
        )
        if not (np.minimum(m, u) >= 0).all():
            raise ValueError("m and u must be probabilities")
        return cls(
            FellegiSunter(tuple(fields), m, u, float(saved["prior"])),
            tuple(
                Group(tuple(g["fields"]), float(g["cap"]), float(g["floor"]), g.get("title"))
                for g in saved["groups"]
            ),
            tuple(saved["repeated"]),
            tuple(saved["graded"]),
            tuple(
                Veto(
                    v["name"],
                    float(v["threshold"]),
                    tuple(v["fields"]),
                    tuple(v.get("unless", ())),
                    bool(v.get("firm")),
                    "possible" if v.get("bars") == "possible" else "match",
                    bool(v.get("stated")),
                )
                for v in saved["vetoes"]
            ),
            tuple(map(int, saved["sizes"])),
            NameChanges(**changes) if (changes := saved.get("name_changes")) else None,
            float(saved.get("namesakes", 0)),
            bool(saved.get("format_1")),
        )

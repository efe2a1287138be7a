"""The fitted sorter: one Electre Tri model whose last criterion is the pair's context."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

import electre
from linkage.arrays import Floats
from linkage.compare.vectors import Vectors
from linkage.engine import in_chunks
from linkage.errors import InputError
from linkage.sort.evidence import Evidence

FORMAT = 1
WIDEST_CUT = 10.0


@dataclass(frozen=True)
class Sorter:
    """Credibility is linear in log-odds. The two profiles differ in context and vetoes."""

    teacher: Evidence
    model: electre.Model
    slope: float  # Log-odds for each unit of credibility.
    cuts: tuple[float, float]  # The log-odds at which each profile is just outranked.
    baseline_cuts: tuple[float, float]  # The same for Fellegi-Sunter.

    @classmethod
    def build(
        cls,
        teacher: Evidence,
        fit: electre.Fit,
        offset: float,
        most_context: float,
        cuts: tuple[float, float],
        baseline_cuts: tuple[float, float],
    ) -> "Sorter":
        """Add context to a one-profile fit, whose log-odds need `offset` added to them."""
        fields, slope = fit
        needed = slope * fields.cutting_level - offset
        # The ramp starts so low that a full set of agreements cannot make up for it.
        depth = round(max(slope - needed, 0) + WIDEST_CUT, 3)
        width = depth + max(most_context, 0) + WIDEST_CUT
        width = max(width, needed + depth - slope + 1)

        traits = teacher.traits
        blank = np.zeros(len(traits))

        def extended(values: np.ndarray, of_traits: Any, of_context: Any) -> Floats:
            parts = values, np.atleast_2d(of_traits), np.reshape(of_context, (-1, 1))
            return np.hstack([np.broadcast_to(part, (2, part.shape[1])) for part in parts])

        earned = np.zeros_like(fields.weights) if fields.missing is None else fields.missing
        # A trait has no weight. It only vetoes, and only the match profile.
        model = electre.Model(
            profiles=extended(
                fields.profiles, [trait.least for trait in traits], np.add(cuts, width - depth)
            ),
            weights=np.concatenate([slope * fields.weights, blank, [width]]),
            q=extended(fields.q, blank, 0),
            p=extended(fields.p, blank, width),
            v=extended(fields.v, [blank + np.nan, blank], np.nan),
            cutting_level=(needed + depth) / (slope + width),
            missing=np.concatenate([earned, blank, [0]]),
            names=[*fields.names, *(f"same {trait.name}" for trait in traits), "context"],
        )
        return cls(teacher, model, slope + width, cuts, baseline_cuts)

    def criteria(self, vectors: Vectors, context: Floats) -> Floats:
        """Pairs x criteria."""
        traits = (trait.similarity(vectors) for trait in self.teacher.traits)
        return self.teacher.criteria(vectors, *traits, context).T

    def credibility(self, vectors: Vectors, context: Floats) -> Floats:
        """Pairs x profiles."""
        return in_chunks(
            lambda at: self.model.credibility(self.criteria(vectors[at], context[at])), len(vectors)
        )

    def log_odds(self, vectors: Vectors) -> Floats:
        """What the fields alone say."""
        model = self.model
        lower = replace(model, profiles=model.profiles[0], q=model.q[0], p=model.p[0], v=model.v[0])
        # Leaving the context unknown gives the same bits wherever the cuts lie.
        depth = round(self.cuts[0] - model.profiles[0, -1] + model.p[0, -1], 3)

        def log_odds(at: slice) -> Floats:
            some = vectors[at]
            credibility = lower.credibility(self.criteria(some, np.full(len(some), np.nan)))[:, 0]
            return (self.slope * (credibility - model.cutting_level) + depth).astype(np.float32)

        return in_chunks(log_odds, len(vectors))

    def cut_at(self, cuts: tuple[float, float], baseline_cuts: tuple[float, float]) -> "Sorter":
        profiles = self.model.profiles.copy()
        profiles[:, -1] += np.subtract(cuts, self.cuts)
        model = replace(self.model, profiles=profiles)
        return replace(self, model=model, cuts=cuts, baseline_cuts=baseline_cuts)

    def save(self, path: Path) -> None:
        saved = asdict(self) | {"teacher": self.teacher.to_dict(), "model": self.model.to_dict()}
        path.write_text(json.dumps({"format": FORMAT} | saved, indent=1) + "\n")

    @classmethod
    def load(cls, path: str | Path) -> "Sorter":
        try:
            saved = json.loads(Path(path).read_bytes())
            if saved["format"] != FORMAT:
                raise ValueError(f"its format is {saved['format']!r}, and we read {FORMAT}")
            teacher, model = (
                Evidence.from_dict(saved["teacher"]),
                electre.Model.from_dict(saved["model"]),
            )
            if model.profiles.shape != (2, len(teacher.names) + len(teacher.traits) + 1):
                raise ValueError("it needs two profiles, with a value for each criterion")
            (low, high), (least, most) = (map(float, saved[k]) for k in ("cuts", "baseline_cuts"))
            sorter = cls(teacher, model, float(saved["slope"]), (low, high), (least, most))
            # Scoring one pair finds whatever else does not fit together.
            names = teacher.baseline.names
            sorter.log_odds(Vectors.of(np.ones((1, len(names))), names))
            return sorter
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(f"{path} is not a linkage model: {error!r}") from None

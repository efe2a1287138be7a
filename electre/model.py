"""The Electre Tri model: its parameters, its indices and its two assignment rules."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from electre.checks import Array, alternatives, criterion_names, direction_signs, numbers, require
from electre.outranking import TOLERANCE, Outranking

FORMAT_VERSION = 1
BLOCK_ROWS = 16_384  # A criterion's working arrays stay in the processor's cache.


@dataclass(frozen=True, init=False, eq=False)
class Model:
    """Profiles, worst first, that separate ordered classes. Class 0 is the worst.

    The thresholds 0 <= q <= p <= v broadcast to (profiles, criteria); NaN in `v` is no veto.
    Weights are scaled to sum to 1. A NaN value never vetoes. It drops out of the weighted mean,
    unless `missing` gives the partial concordance that it earns on each criterion.

    >>> model = Model(profiles=[[5, 30], [8, 20]], weights=[3, 1], directions=["gain", "cost"])
    >>> model.assign([[9, 10], [6, 40], [1, 10]]).tolist()
    [2, 1, 0]
    """

    profiles: Array
    weights: Array
    q: Array
    p: Array
    v: Array
    cutting_level: float
    directions: tuple[str, ...]
    missing: Array | None
    names: tuple[str, ...]

    def __init__(
        self,
        profiles: ArrayLike,
        weights: ArrayLike,
        q: ArrayLike = 0,
        p: ArrayLike = 0,
        v: ArrayLike | None = None,
        cutting_level: float = 0.75,
        directions: Sequence[str] | None = None,
        missing: ArrayLike | None = None,
        names: Sequence[str] | None = None,
    ) -> None:
        profiles = np.atleast_2d(numbers("profiles", profiles))
        if profiles.ndim != 2 or profiles.size == 0:
            raise ValueError(f"profiles must have shape (profiles, criteria); got {profiles.shape}")
        count = profiles.shape[1]
        signs = direction_signs(directions, count)
        vars(self).update(
            profiles=profiles,
            weights=numbers("weights", weights, (count,)),
            q=numbers("q", q, profiles.shape),
            p=numbers("p", p, profiles.shape),
            v=numbers("v", v, profiles.shape),
            cutting_level=float(numbers("cutting_level", cutting_level, ())),
            directions=tuple("gain" if sign > 0 else "cost" for sign in signs),
            missing=None if missing is None else numbers("missing", missing, (count,)),
            names=criterion_names(names, count),
        )
        self._validate()
        # Scaling weights that already sum to 1 would change their last bit on every load.
        if abs(self.weights.sum() - 1) > 1e-14:
            self.weights[:] /= self.weights.sum()
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    def _validate(self) -> None:
        profiles, weights, q, p, v = self.profiles, self.weights, self.q, self.p, self.v
        require(np.isfinite(profiles), "profiles must be finite", profiles, self.names)
        rising = np.diff(profiles * self.signs, axis=0, prepend=-np.inf) >= 0
        require(rising, "profiles must go from worst to best", profiles, self.names)
        for name, values in (("weights", weights), ("q", q), ("p", p)):
            valid = np.isfinite(values) & (values >= 0)
            require(valid, f"{name} must be finite and at least 0", values, self.names)
        require(p >= q, "p must be at least q", p, self.names)
        require(~(v < p) & ~np.isinf(v), "v must be at least p, or NaN for no veto", v, self.names)
        if not weights.any():
            raise ValueError("weights must not all be 0")
        if not 0 < self.cutting_level <= 1:
            raise ValueError(f"cutting_level must be in (0, 1]; got {self.cutting_level:g}")
        if self.missing is not None:
            valid = (self.missing >= 0) & (self.missing <= 1)
            require(valid, "missing must be in [0, 1]", self.missing, self.names)

    @property
    def signs(self) -> Array:
        """+1 for each gain criterion and -1 for each cost criterion."""
        return direction_signs(self.directions, len(self.names))

    def partial_concordance(self, X: ArrayLike) -> Array:
        """Each criterion's support, shaped (n, profiles, criteria); NaN where a value drops out."""
        return self._index(Outranking.partial_concordance, X)

    def discordance(self, X: ArrayLike) -> Array:
        """Each criterion's opposition, shaped (n, profiles, criteria); 1 is a full veto."""
        return self._index(Outranking.discordance, X)

    def concordance(self, X: ArrayLike) -> Array:
        """The weighted mean of the partial concordances, shaped (n, profiles)."""
        return self._index(Outranking.concordance, X)

    def credibility(self, X: ArrayLike) -> Array:
        """How credibly each alternative outranks each profile, shaped (n, profiles)."""
        return self._index(Outranking.credibility, X)

    def reverse_credibility(self, X: ArrayLike) -> Array:
        """How credibly each profile outranks each alternative, shaped (n, profiles)."""
        return self._index(Outranking.credibility, X, reverse=True)

    def outranks(self, credibility: ArrayLike) -> Array:
        """Whether each credibility reaches the cutting level."""
        return np.asarray(credibility) >= self.cutting_level - TOLERANCE

    def pessimistic(self, credibility: ArrayLike) -> Array:
        """The class above the highest profile outranked, from credibilities (n, profiles)."""
        outranks = self.outranks(credibility)
        classes = np.zeros(len(outranks), dtype=np.intp)
        for h, column in enumerate(outranks.T):
            np.maximum(classes, column * (h + 1), out=classes)
        return classes

    def assign(self, X: ArrayLike, rule: str = "pessimistic") -> Array:
        """Each alternative's class, by the "pessimistic" or the "optimistic" rule."""
        if rule == "pessimistic":
            return self.pessimistic(self.credibility(X))
        if rule != "optimistic":
            raise ValueError(f"rule must be 'pessimistic' or 'optimistic'; got {rule!r}")
        preferred = self.outranks(self.reverse_credibility(X)) & ~self.outranks(self.credibility(X))
        classes = np.full(len(preferred), len(self.profiles))
        for h in reversed(range(len(self.profiles))):
            classes -= preferred[:, h] * (classes - h)
        return classes

    def _index(
        self, index: Callable[[Outranking, Array], Array], X: ArrayLike, reverse: bool = False
    ) -> Array:
        X = alternatives(X, len(self.names))
        signs = -self.signs if reverse else self.signs
        # Rounded as X is, so that a float32 0.7 still ties with a profile of 0.7.
        ends = (self.profiles * signs - np.stack([self.q, self.p, self.v])).astype(X.dtype)
        missing = 1 - self.missing if reverse and self.missing is not None else self.missing
        relation = Outranking(signs, self.weights, missing, *ends.astype(float))
        blocks = [
            index(relation, relation.block(X[start : start + BLOCK_ROWS]))
            for start in range(0, max(len(X), 1), BLOCK_ROWS)
        ]
        return np.moveaxis(np.concatenate(blocks, axis=-1), -1, 0)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self.to_dict() == other.to_dict()

    def to_dict(self) -> dict[str, Any]:
        """The parameters as strict JSON values, with None for no veto."""
        values = vars(self) | {"v": np.where(np.isnan(self.v), np.array(None), self.v)}
        return {"version": FORMAT_VERSION} | {k: np.asarray(x).tolist() for k, x in values.items()}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> "Model":
        """The model that `to_dict` described."""
        version = saved.get("version") if isinstance(saved, Mapping) else None
        if version != FORMAT_VERSION:
            raise ValueError(f"a saved model must have version {FORMAT_VERSION}; got {version!r}")
        keys = {field.name for field in fields(cls)}
        if wrong := sorted(keys ^ (saved.keys() - {"version"})):
            raise ValueError(f"the saved model has missing or unknown keys: {', '.join(wrong)}")
        return cls(**{key: saved[key] for key in keys})

    def save(self, path: str | Path) -> None:
        """Write the model as JSON."""
        Path(path).write_text(json.dumps(self.to_dict(), indent=2) + "\n", encoding="utf-8")

    @classmethod
    def load(cls, path: str | Path) -> "Model":
        """Read a model that `save` wrote."""
        return cls.from_dict(json.loads(Path(path).read_bytes()))

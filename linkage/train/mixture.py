"""Fit the mixture, so that EM does not take relatives, neighbours or branches for matches."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from linkage.arrays import Floats
from linkage.classify.fellegi_sunter import LEVELS, levels, shares_of
from linkage.classify.mixture import Mixture, cells_of
from linkage.compare.vectors import RARITIES, Vectors
from linkage.train.classes import MATCHES, RELATIVES, Classes

LEAST_CLOSE = 0.25  # The share of matches that are close in their anchors.
USUAL_TWINS, MOST_TWINS = 0.02, 0.15  # For each pair of relatives, so none where those are none.
PAIRS_PER_FIELD = 4  # A nonmatch class must explain this many pairs for each field, or it dwindles.


class MixtureFit:
    """The state of EM: each row's copy rates, each class's size, and the strangers' levels."""

    def __init__(
        self,
        classes: Classes,
        vectors: Vectors,
        totals: Floats,
        pairs: float,
        links: float,
        groups: Sequence[Sequence[str]],
        seed: int,
    ) -> None:
        """`totals` counts all the `pairs` by field and level, and `links` is a first guess."""
        self.classes, self.totals, self.pairs = classes, totals, pairs
        self.cells, seen = cells_of(vectors), levels(vectors)
        # A missing anchor does not count against a pair, but one must be known.
        close = [np.append(at, np.nan)[seen[field]] for field, at in classes.close.items()]
        self.close = (np.fmin.reduce(close) == 1).astype(np.float32)
        self.u = _level_shares(totals, totals)
        self.shapes = classes.shapes(self.u, totals > 0)
        self.copy: Floats = classes.first_rates(groups, seed)[..., None] * self.shapes
        self.sizes: Floats = np.full(len(classes.rows), links / RELATIVES)
        self.sizes[:MATCHES] = links / MATCHES
        self.sizes[classes.twin :] *= USUAL_TWINS
        self.credible = 1.0  # The share of the match classes' pairs that close pairs vouch for.

    @property
    def mixture(self) -> Mixture:
        """What the close pairs cannot vouch for goes to nonmatch classes just like the matches."""
        fitted = self._fitted
        if self.credible == 1:
            return fitted
        # For each anchor, copies of the match classes that are never close in it.
        shadows = []
        for field, close in self.classes.close.items():
            copy = fitted.copy[:MATCHES].copy()
            copy[:, field, ~close] /= 1 - copy[:, field, close].sum(axis=1, keepdims=True)
            copy[:, field, close] = 0
            shadows.append(copy)
        matches, others = np.split(fitted.odds, [MATCHES])
        doubted = np.tile(matches * (1 - self.credible) / len(shadows), len(shadows))
        odds = np.r_[matches * self.credible, others, doubted]
        return replace(fitted, copy=np.vstack([fitted.copy, *shadows]), odds=odds)

    @property
    def _fitted(self) -> Mixture:
        rows = self.classes.rows
        copy = self.copy[rows, np.arange(rows.shape[1])]
        return Mixture(copy, self.u, self.sizes / max(self.pairs - self.sizes.sum(), 1), MATCHES)

    @property
    def has_relatives(self) -> bool:
        """Whether they are many enough for some to be taken for matches."""
        related = self.sizes[MATCHES:][: RELATIVES if self.classes.anchors.people else None]
        return bool(related.sum() > max(self.sizes[:MATCHES].sum() / 10, 1))

    @property
    def supposed_twins(self) -> float:
        """The pairs of twins, or of fathers and namesake sons, that so many relatives suggest."""
        relatives = self.sizes[MATCHES:][:RELATIVES].sum()
        return float(USUAL_TWINS * relatives) if self.classes.anchors.people else 0

    @property
    def notes(self) -> list[str]:
        """What the anchors could not settle."""
        anchors, sizes = self.classes.anchors, self.sizes
        named = " and ".join(anchors.own)
        if sizes[:MATCHES].sum() < 0.5 and self.has_relatives:
            return [
                f"Records that share other values differ in {named}, so they were taken to be "
                "related. If that does not identify an entity, ignore it or give it another kind."
            ]
        if self.credible < 0.9:
            return [
                f"Records that look alike are seldom the same in {named}, so they may only be "
                "related, as sister firms are. Verdicts on a few such pairs would settle it."
            ]
        if anchors.people and len(anchors.own) == 1 and self.has_relatives:
            return [
                f"Only {named} tells relatives apart, so two who share it look like one person, "
                "and more pairs are possible. A given name with a birth date would settle them."
            ]
        return []

    def step(self, probability: Callable[[Floats, float], Floats]) -> Floats:
        """One round of EM. `probability` gives pairs' chances from their log-odds and the links."""
        mixture, classes = self._fitted, self.classes
        fields = np.arange(len(classes.names))
        # E step: each pair's chance of being in each class, and of each field's being a copy.
        log_odds, members = mixture.weigh(self.cells)
        matched = probability(log_odds, self.sizes[:MATCHES].sum()).astype(np.float32)
        members[:MATCHES] *= matched
        members[MATCHES:] *= 1 - matched
        counts = (self.cells.T @ np.ascontiguousarray(members.T)).T
        counts = counts.reshape(len(members), len(fields), LEVELS + 1, RARITIES)[:, :, :LEVELS]
        copied, whole = mixture.ratios
        copies, seen = np.zeros(self.copy.shape), np.zeros(classes.rates.shape)
        np.add.at(copies, (classes.rows, fields), (counts * copied / whole).sum(axis=3))
        np.add.at(seen, (classes.rows, fields), counts.sum(axis=(2, 3)))

        # M step: c is the share of a row's pairs that are copies at each level, under the prior.
        prior = (classes.prior_pairs * classes.rates)[..., None] * self.shapes
        self.copy = self._alike_enough((copies + prior) / (seen + classes.prior_pairs)[..., None])
        self.u = _level_shares(self.totals - copies[:MATCHES].sum(axis=0), self.totals)
        self.sizes = self._bounded_sizes(members)
        self.credible = min((matched @ self.close / LEAST_CLOSE + 1) / (matched.sum() + 1), 1.0)
        return matched

    def _alike_enough(self, copy: Floats) -> Floats:
        """Move copies from the other levels to the alike ones, wherever too few are alike."""
        have = (copy * self.classes.alike).sum(axis=2)
        need = np.maximum(have, self.classes.least_alike)
        up, down = need / np.maximum(have, 1e-12), (1 - need) / (1 - have)
        return copy * np.where(self.classes.alike, up[..., None], down[..., None])

    def _bounded_sizes(self, members: Floats) -> Floats:
        sizes, twin = members.sum(axis=1, dtype=float), self.classes.twin
        # Without close pairs a match class empties, so a file can turn out to have no duplicates.
        # Only likely ones count, or it could live on a slight excess of namesakes over chance.
        vouching = self.close * (members[:MATCHES].sum(axis=0) > 0.5)
        sizes[:MATCHES] = np.minimum(sizes[:MATCHES], members[:MATCHES] @ vouching / LEAST_CLOSE)
        sizes[MATCHES:twin] -= np.minimum(
            PAIRS_PER_FIELD * len(self.classes.names), sizes[MATCHES:twin] / 2
        )
        relatives, twins = sizes[MATCHES:][:RELATIVES], sizes[twin:].reshape(-1, RELATIVES)
        # A match class could explain twins as well as their own does, so theirs may not dwindle.
        # With one anchor they look just like matches, and their number can only be supposed.
        most = USUAL_TWINS if len(twins) == 1 else MOST_TWINS
        twins[:] = np.clip(twins, USUAL_TWINS * relatives, most * relatives)
        return np.maximum(sizes, 0) + 0.01


def _level_shares(counts: Floats, totals: Floats) -> Floats:
    """Each level's share, with half a pair added to exact agreement and to every level seen."""
    counts = np.maximum(counts, 0) + 0.5 * (totals > 0)
    counts[:, -1] += 0.5
    return shares_of(counts)

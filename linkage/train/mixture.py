"""Fit the mixture, so that EM does not take relatives, neighbours or branches for matches.

The anchors tell the classes apart. The other fields are free, and EM learns how they depend.

| Classes | Are alike in |
|---|---|
| Matches | Every anchor, nearly always. They differ in the rest, so movers get a class |
| Relatives | No anchor |
| Namesakes | One anchor, but no other and not the surname, as a chain's branches are |
| Twins | One anchor, and otherwise as a class of relatives. This includes a father and a son |
"""

from collections.abc import Callable, Sequence

import numpy as np

from linkage.arrays import Floats
from linkage.classify.fellegi_sunter import LEVEL_FLOORS, LEVELS, PRIOR_M, PRIOR_PAIRS
from linkage.classify.mixture import Mixture, cells_of
from linkage.clean.anchors import CLOSE, Anchors
from linkage.compare.vectors import EXACT, RARITIES, Vectors

MATCHES, RELATIVES, NAMESAKES = 3, 4, 3  # How many classes; namesakes are for each anchor.
COPY_TAIL = 0.15  # A copy lands only on levels that fewer than this share of strangers reach.
ANCHOR_RATE, ANCHOR_PAIRS = 0.97, 30  # The prior on a match's copying an anchor, and its weight.
LEAST_ALIKE, LEAST_FAMILY = 0.8, 0.5  # The share of matches alike in an anchor; in the surname.
LEAST_CLOSE = 0.25  # The share of matches that are close in every anchor.
USUAL_TWINS, MOST_TWINS = 0.02, 0.15  # For each pair of relatives, so none where those are none.
PAIRS_PER_FIELD = 4  # A nonmatch class must explain this many pairs for each field, or it dwindles.


class MixtureFit:
    """Classes draw their copy rates from *rows* of parameters, which several classes may share.

    The rows are those of the matches, relatives and namesakes, and then one for a twin's anchor.
    """

    def __init__(
        self,
        vectors: Vectors,
        totals: Floats,
        pairs: float,
        links: float,
        anchors: Anchors,
        alike_from: dict[str, float],
        trusted: Sequence[str],
        groups: Sequence[Sequence[str]],
        seed: int,
    ) -> None:
        """`totals` counts all the `pairs` by field and level, and `links` is a first guess."""
        self.cells, self.totals, self.pairs = cells_of(vectors), totals, pairs
        self.anchors, names = anchors, vectors.names
        own, family = ([names.index(n) for n in some] for some in (anchors.own, anchors.family))
        similarities = vectors.similarities(anchors.own)
        self.close = (np.fmin.reduce(similarities) >= CLOSE).astype(np.float32)
        self.alike = EXACT * np.array([[alike_from.get(n, 0)] for n in names]) <= LEVEL_FLOORS
        self.u = _level_shares(totals, totals)

        namesakes = [f for f in own for _ in range(NAMESAKES)] if len(own + family) > 1 else []
        self.free = free = MATCHES + RELATIVES + len(namesakes)  # Classes with rows of their own.
        twins = own if anchors.people else []
        relatives = np.arange(MATCHES, MATCHES + RELATIVES)
        self.rows = np.repeat(np.r_[:free, np.tile(relatives, len(twins))][:, None], len(names), 1)
        self.rows[:MATCHES, own] = 0
        for number, field in enumerate(twins):
            self.rows[free + RELATIVES * number :][:RELATIVES, field] = free

        # The levels on which each row's copies can land.
        reached = np.cumsum(self.u[:, ::-1], axis=1)[:, ::-1]
        rare_or_close = (reached < COPY_TAIL) | (EXACT * CLOSE <= LEVEL_FLOORS)
        allowed = np.repeat([rare_or_close & (totals > 0)], free + 1, axis=0)
        allowed[:, :, -1] = True
        allowed[MATCHES:free, own] &= ~self.alike[own]
        allowed[free] &= self.alike
        for row, field in enumerate(namesakes, MATCHES + RELATIVES):
            allowed[row, family] &= ~self.alike[family]
            allowed[row, field] = allowed[0, field]
        self.shape = PRIOR_M * allowed
        self.shape /= np.maximum(self.shape.sum(axis=2, keepdims=True), 1e-9)

        # The prior on each row's copy rates, and the least share that must land on alike levels.
        self.rate = np.full(allowed.shape[:2], 0.2)
        self.weight = np.full(allowed.shape[:2], float(PRIOR_PAIRS))
        self.least = np.zeros(allowed.shape[:2])
        self.rate[:MATCHES] = [0.9 if name in trusted else 0.5 for name in names]
        self.rate[:MATCHES, own], self.weight[:MATCHES, own] = ANCHOR_RATE, ANCHOR_PAIRS
        self.rate[MATCHES:free, own] = 0.02
        self.rate[np.arange(MATCHES + RELATIVES, free), namesakes] = 0.9
        self.least[:MATCHES, own], self.least[:MATCHES, family] = LEAST_ALIKE, LEAST_FAMILY
        self.rate[free] = self.least[free] = 0.999

        others = [[f for f in map(names.index, g) if f not in own] for g in groups]
        self.copy = self._first_rates(own, family, others, seed)[..., None] * self.shape
        self.sizes = np.full(len(self.rows), links / RELATIVES)
        self.sizes[:MATCHES] = links / MATCHES
        self.sizes[free:] *= USUAL_TWINS

    @property
    def mixture(self) -> Mixture:
        copy = self.copy[self.rows, np.arange(self.rows.shape[1])]
        return Mixture(copy, self.u, self.sizes / max(self.pairs - self.sizes.sum(), 1), MATCHES)

    @property
    def has_relatives(self) -> bool:
        """Whether they are many enough for some to be taken for matches."""
        related = (
            self.sizes[MATCHES:] if not self.anchors.people else self.sizes[MATCHES:][:RELATIVES]
        )
        return bool(related.sum() > max(self.sizes[:MATCHES].sum() / 10, 1))

    @property
    def notes(self) -> list[str]:
        """What the anchors could not settle."""
        anchors, sizes = self.anchors, self.sizes
        named = " and ".join(anchors.own)
        if sizes[:MATCHES].sum() < 0.5 and self.has_relatives:
            return [
                f"Records that share other values differ in {named}, so they were taken to be "
                "related. If that does not identify an entity, ignore it or give it another kind."
            ]
        if anchors.people and len(anchors.own) == 1 and self.has_relatives:
            return [
                f"Only {named} tells relatives apart, so two who share it look like one person, "
                "and more pairs are possible. A given name with a birth date would settle them."
            ]
        return []

    def step(self, probability: Callable[[Floats, float], Floats]) -> Floats:
        """One round of EM. `probability` gives pairs' chances from their log-odds and the links."""
        mixture, fields = self.mixture, np.arange(self.rows.shape[1])
        # E step: each pair's chance of being in each class, and of each field's being a copy.
        log_odds, members = mixture.weigh(self.cells)
        matched = probability(log_odds, self.sizes[:MATCHES].sum()).astype(np.float32)
        members[:MATCHES] *= matched
        members[MATCHES:] *= 1 - matched
        counts = (self.cells.T @ np.ascontiguousarray(members.T)).T
        counts = counts.reshape(len(members), len(fields), LEVELS + 1, RARITIES)[:, :, :LEVELS]
        copied, whole = mixture.ratios
        copies, seen = np.zeros(self.copy.shape), np.zeros(self.rate.shape)
        np.add.at(copies, (self.rows, fields), (counts * copied / whole).sum(axis=3))
        np.add.at(seen, (self.rows, fields), counts.sum(axis=(2, 3)))

        # M step: c is the share of a row's pairs that are copies at each level, under the prior.
        prior = (self.weight * self.rate)[..., None] * self.shape
        self.copy = self._alike_enough((copies + prior) / (seen + self.weight)[..., None])
        self.u = _level_shares(self.totals - copies[:MATCHES].sum(axis=0), self.totals)
        self.sizes = self._bounded_sizes(members)
        return matched

    def _alike_enough(self, copy: Floats) -> Floats:
        """Move copies from the other levels to the alike ones, wherever too few are alike."""
        have = (copy * self.alike).sum(axis=2)
        need = np.maximum(have, self.least)
        up, down = need / np.maximum(have, 1e-12), (1 - need) / (1 - have)
        return copy * np.where(self.alike, up[..., None], down[..., None])

    def _bounded_sizes(self, members: Floats) -> Floats:
        sizes, free = members.sum(axis=1, dtype=float), self.free
        # Without close pairs a match class empties, so a file can turn out to have no duplicates.
        sizes[:MATCHES] = np.minimum(sizes[:MATCHES], members[:MATCHES] @ self.close / LEAST_CLOSE)
        sizes[MATCHES:free] -= np.minimum(
            PAIRS_PER_FIELD * self.rows.shape[1], sizes[MATCHES:free] / 2
        )
        relatives, twins = sizes[MATCHES:][:RELATIVES], sizes[free:].reshape(-1, RELATIVES)
        # With one anchor they look just like matches, so their number can only be supposed.
        supposed = len(twins) == 1
        twins[:] = (
            USUAL_TWINS * relatives if supposed else np.minimum(twins, MOST_TWINS * relatives)
        )
        return np.maximum(sizes, 0) + 0.01

    def _first_rates(
        self, own: list[int], family: list[int], groups: list[list[int]], seed: int
    ) -> Floats:
        """Classes must start apart: the matches as stayers, movers and the badly recorded."""
        rates, free = self.rate.copy(), self.free
        drawn = np.random.default_rng(seed).uniform(0.05, 0.6, rates[MATCHES:free].shape)
        drawn[:, own] = rates[MATCHES:free, own]
        rates[MATCHES:free] = drawn
        for row, group in enumerate(groups[::-1][: RELATIVES - 1], MATCHES):
            rates[row, group] = 0.9
        rates[0], rates[2] = 0.9, 0.6
        rates[1, [field for group in groups for field in group if field not in family]] = 0.1
        rates[:MATCHES, own] = ANCHOR_RATE
        return rates


def _level_shares(counts: Floats, totals: Floats) -> Floats:
    """Each level's share, with half a pair added to exact agreement and to every level seen."""
    counts = np.maximum(counts, 0) + 0.5 * (totals > 0)
    counts[:, -1] += 0.5
    return counts / counts.sum(axis=1, keepdims=True)

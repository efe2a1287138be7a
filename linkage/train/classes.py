"""The mixture's classes, and what is supposed of each before the data is seen.

The anchors tell the classes apart. The other fields are free, and EM learns how they depend.

| Classes | Are alike in |
|---|---|
| Matches | Every anchor, nearly always. They differ in the rest, so movers get a class |
| Relatives | No anchor |
| Namesakes | One anchor, but no other and not the surname, as a chain's branches are |
| Twins | One anchor, and otherwise as a class of relatives. This includes a father and a son |
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from linkage.arrays import Floats, Ints, Mask
from linkage.classify.fellegi_sunter import LEVEL_FLOORS, PRIOR_M, PRIOR_PAIRS
from linkage.clean.groups import joins_fields
from linkage.clean.records import Anchors, Records
from linkage.compare.vectors import EXACT
from linkage.fields.base import CLOSE

MATCHES, RELATIVES, NAMESAKES = 3, 4, 3  # How many classes; namesakes are for each anchor.
COMMON = 0.15  # What this share of strangers reach is no sign of a copy.
ANCHOR_PAIRS = 30  # The prior on a match's copying an anchor weighs as much as so many pairs.
LEAST_ALIKE, LEAST_FAMILY = 0.8, 0.5  # The share of matches alike in an anchor; in the surname.
# Prior chances that a field is a copy.
ALWAYS, NEARLY_ALWAYS, USUALLY, PERHAPS, SELDOM, HARDLY_EVER = 0.999, 0.97, 0.9, 0.5, 0.2, 0.02


@dataclass(frozen=True)
class Classes:
    """Classes draw their copy rates from *rows* of parameters, which several classes may share.

    The rows are those of the matches, relatives and namesakes, and then one for a twin's anchor.
    """

    records: Records
    anchors: Anchors
    names: tuple[str, ...]  # Of the compared fields.
    trusted: Collection[str]  # The fields that are known to describe the entity.
    with_twins: bool = True  # Not if nothing could tell them from matches.

    @cached_property
    def own(self) -> list[int]:
        return [*map(self.names.index, self.anchors.own)]

    @cached_property
    def family(self) -> list[int]:
        return [*map(self.names.index, self.anchors.family)]

    @cached_property
    def namesakes(self) -> dict[int, int]:
        """The anchor that each row of namesakes copies. With one field, they would be matches."""
        anchors = self.own if len(self.own + self.family) > 1 else []
        return dict(enumerate(np.repeat(anchors, NAMESAKES).tolist(), MATCHES + RELATIVES))

    @property
    def twin(self) -> int:
        """The row of a twin's anchor. The classes before it have rows of their own."""
        return MATCHES + RELATIVES + len(self.namesakes)

    @cached_property
    def rows(self) -> Ints:
        """Classes x fields."""
        twins = self.own if self.anchors.people and self.with_twins else []
        relatives = np.arange(MATCHES, MATCHES + RELATIVES)
        of_class = np.r_[: self.twin, np.tile(relatives, len(twins))]
        rows = np.repeat(of_class[:, None], len(self.names), axis=1)
        rows[:MATCHES, self.own] = 0
        for number, field in enumerate(twins):
            rows[self.twin + RELATIVES * number :][:RELATIVES, field] = self.twin
        return rows

    @cached_property
    def alike(self) -> Mask:
        """Fields x levels: where two values of an anchor may be spellings of one."""
        types, anchors = self.records.types, self.own + self.family
        least = [[types[n].alike_from if f in anchors else 0] for f, n in enumerate(self.names)]
        return EXACT * np.array(least) <= LEVEL_FLOORS

    @cached_property
    def close(self) -> dict[int, Mask]:
        """The levels of a slip at most, in each anchor. A work's authors are too freely written."""
        fields = self.own[:1] if self._of_works else self.own
        return {f: EXACT * self._close_from(self.names[f]) <= LEVEL_FLOORS for f in fields}

    def shapes(self, u: Floats, seen: Mask) -> Floats:
        """Rows x fields x levels: where a copy may land, and how likely it is to land there."""
        reached = np.cumsum(u[:, ::-1], axis=1)[:, ::-1]
        rare_or_close = (reached < COMMON) | (EXACT * CLOSE <= LEVEL_FLOORS)
        allowed = np.repeat([rare_or_close & seen], self.twin + 1, axis=0)
        allowed[:, :, -1] = True
        allowed[MATCHES : self.twin, self.own] &= ~self.alike[self.own]
        allowed[self.twin] &= self.alike
        for row, field in self.namesakes.items():
            allowed[row, self.family] &= ~self.alike[self.family]
            if field == self.own[0]:
                allowed[row, self._foreign_to_namesakes(u)] = False
            allowed[row, field] = allowed[0, field]
        shapes = PRIOR_M * allowed
        return shapes / np.maximum(shapes.sum(axis=2, keepdims=True), 1e-9)

    @cached_property
    def rates(self) -> Floats:
        """Rows x fields: the prior chance of a copy."""
        rates = self._filled(SELDOM)
        rates[:MATCHES] = [USUALLY if name in self.trusted else PERHAPS for name in self.names]
        rates[:MATCHES, self.own] = NEARLY_ALWAYS
        rates[MATCHES:, self.own] = HARDLY_EVER
        for row, field in self.namesakes.items():
            rates[row, field] = USUALLY
        rates[self.twin] = ALWAYS
        return rates

    @cached_property
    def prior_pairs(self) -> Floats:
        """Rows x fields: how many pairs the prior weighs as."""
        pairs = self._filled(PRIOR_PAIRS)
        pairs[:MATCHES, self.own] = ANCHOR_PAIRS
        return pairs

    @cached_property
    def least_alike(self) -> Floats:
        """Rows x fields: the least share of pairs that are alike."""
        least = self._filled(0)
        least[:MATCHES, self.own], least[:MATCHES, self.family] = LEAST_ALIKE, LEAST_FAMILY
        least[self.twin] = ALWAYS
        return least

    def first_rates(self, groups: Sequence[Sequence[str]], seed: int) -> Floats:
        """Classes must start apart: the matches as stayers, movers and the badly recorded."""
        rates, others = self.rates.copy(), slice(MATCHES, self.twin)
        shared = [[f for f in map(self.names.index, g) if f not in self.own] for g in groups]
        rates[others] = np.random.default_rng(seed).uniform(0.05, 0.6, rates[others].shape)
        for row, group in enumerate(shared[::-1][: RELATIVES - 1], MATCHES):
            rates[row, group] = USUALLY
        if not self.anchors.people:
            rates[[*self.namesakes][::NAMESAKES]] = USUALLY  # Branches in one town share the rest.
        rates[0], rates[2] = USUALLY, 0.6
        rates[1, [field for group in shared for field in group if field not in self.family]] = 0.1
        rates[:, self.own] = self.rates[:, self.own]
        return rates

    def _close_from(self, name: str) -> float:
        """Where a file often gives initials, a match cannot be expected to be more than alike."""
        kind, column = self.records.types[name], self.records.columns[name]
        short = np.append(kind.shortened(column.values), False)
        files = np.split(column.codes, self.records.bounds[1:-1]) if short.any() else []
        often = any(short[codes].sum() > COMMON * len(codes) for codes in files)
        return kind.alike_from if often else kind.close_from

    def _foreign_to_namesakes(self, u: Floats) -> list[int]:
        """Branches share a firm's details, but two works of one title share only common values.

        Without this, the copies of a work that spell its authors differently would be namesakes.
        So would a woman's records under two surnames, where no birth date says otherwise.
        """
        types = self.records.types
        if not (self._of_works or (self.anchors.people and len(self.own) == 1)):
            return []
        return [
            field
            for field, name in enumerate(self.names)
            if u[field, -1] < COMMON and name in types and not joins_fields(self.records, name)
        ]

    @property
    def _of_works(self) -> bool:
        """Whether the entities are neither people nor sites."""
        sited = any(self.records.types[name].shared for name in self.anchors.own)
        return not (self.anchors.people or sited)

    def _filled(self, value: float) -> Floats:
        return np.full((self.twin + 1, len(self.names)), float(value))

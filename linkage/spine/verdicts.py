"""The clerks' verdicts on a spine's records. Those that stand bind every later step."""

from dataclasses import dataclass
from itertools import repeat

import numpy as np

from linkage.arrays import Ints, Mask, pair_keys
from linkage.classify.known import NONMATCH
from linkage.errors import InputError
from linkage.review.verdicts import standing
from linkage.spine.database import LISTED, Store, as_list, now


@dataclass(frozen=True)
class VerdictLog:
    numbers: Ints
    records: Ints  # 2 x verdicts, the lower first.
    entities: Ints  # The same shape, as they are now.
    classes: Ints
    reviewers: np.ndarray

    @classmethod
    def read(cls, store: Store) -> "VerdictLog":
        rows = store.rows(
            "select verdict, a, b, first.entity, second.entity, class, reviewer from verdicts "
            "cross join versions first on first.version = a "
            "cross join versions second on second.version = b order by verdict"
        )
        numbers = np.array([row[:-1] for row in rows], np.int64).reshape(-1, 6).T
        reviewers = np.array([row[-1] for row in rows], object)
        return cls(numbers[0], numbers[1:3], numbers[3:5], numbers[5], reviewers)

    def __getitem__(self, at: Ints | Mask) -> "VerdictLog":
        arrays = self.numbers, self.records, self.entities, self.classes, self.reviewers
        return VerdictLog(*(array[..., at] for array in arrays))

    @property
    def keys(self) -> Ints:
        return pair_keys(*self.records)

    @property
    def together(self) -> Mask:
        return self.entities[0] == self.entities[1]

    def standing(self) -> "VerdictLog":
        pairs, reviewers = (
            np.unique(x, return_inverse=True)[1] for x in (self.keys, self.reviewers)
        )
        return self[standing(pairs, reviewers, self.classes)]

    def of_class(self, verdict: int) -> "VerdictLog":
        return self[self.classes == verdict]


def record(store: Store, a: Ints, b: Ints, classes: Ints, reviewers: list[str]) -> None:
    """Log verdicts on pairs of records. They change no entity until a step applies them."""
    named = np.union1d(a, b)
    query = f"select count(*) from versions where version in {LISTED}"
    if store.value(query, as_list(named)) < len(named):
        raise InputError("A record of that pair has been removed from the spine.")
    store.for_each(
        "insert into verdicts values (null, ?, ?, ?, ?, ?)",
        *(repeat(now()), reviewers, np.minimum(a, b), np.maximum(a, b), classes),
    )


def pending(store: Store) -> bool:
    """Whether some verdicts have come since the last step."""
    return bool(store.value("select 1 from verdicts where verdict > ?", store.catalog.last_verdict))


class Merger:
    """Merges of entities, made one by one, that no verdict forbids. The older id is kept."""

    def __init__(self, verdicts: VerdictLog) -> None:
        self._into: dict[int, int] = {}
        self._parted: dict[int, set[int]] = {}
        for a, b in verdicts.of_class(NONMATCH).entities.T.tolist():
            self._parted.setdefault(a, set()).add(b)
            self._parted.setdefault(b, set()).add(a)

    def kept(self, entity: int) -> int:
        while entity in self._into:
            entity = self._into[entity]
        return entity

    def all_kept(self, entities: Ints) -> Ints:
        return np.fromiter(map(self.kept, entities.tolist()), np.int64, len(entities))

    def forbids(self, a: int, b: int) -> bool:
        return self.kept(b) in map(self.kept, self._parted.get(self.kept(a), ()))

    def merge(self, a: int, b: int) -> bool:
        """Whether they are now one."""
        older, newer = sorted(map(self.kept, (a, b)))
        if older != newer and not self.forbids(a, b):
            self._into[newer] = older
            self._parted.setdefault(older, set()).update(self._parted.get(newer, ()))
        return self.kept(a) == self.kept(b)

    @property
    def retired(self) -> dict[int, int]:
        return {entity: self.kept(entity) for entity in self._into}

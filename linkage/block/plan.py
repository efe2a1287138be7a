"""Choose blocking passes from the data: those that find the most links for the pairs they cost."""

from collections.abc import Iterable
from itertools import combinations, pairwise

import numpy as np

from linkage.arrays import Ints, Mask
from linkage.block.index import block_sizes
from linkage.block.keys import Key, make_key
from linkage.clean.records import Records, pair_count
from linkage.engine import on_threads
from linkage.job import Pass

NAME_FORMS = ("prefix", "suffix")
FORMS_BY_KIND: dict[str | None, tuple[str, ...]] = {
    "given_name": ("initial", "prefix", "suffix"),
    "surname": NAME_FORMS,
    "name": NAME_FORMS,
    "full_name": ("first_word", "last_word"),
    "date": ("year", "month_day"),
    "address": ("prefix",),
    "coordinates": ("area",),
}
SIMULATED = 8192
COSTING_SAMPLE = 20_000
MOST_KEYS, MOST_PASSES = 32, 60
SORTS_PER_PAIR = 10  # Indexing this many records takes as long as comparing one pair.


class Planner:
    def __init__(self, records: Records, groups: list[list[str]], seed: int) -> None:
        self.records, self.seed = records, seed
        self.group_of = {name: name for name in records.fields}
        self.group_of |= {name: group[0] for group in groups for name in group}
        self._keys: dict[str, Key] = {}

    def keys(self, names: Iterable[str]) -> list[Key]:
        names = list(names)
        new = [name for name in dict.fromkeys(names) if name not in self._keys]
        self._keys.update(zip(new, (make_key(self.records, name) for name in new), strict=True))
        return [self._keys[name] for name in names]

    def options(self) -> list[str]:
        names = [
            f"{name}:{form}" if form else name
            for name, field in self.records.fields.items()
            for form in ("", *FORMS_BY_KIND.get(field.kind, ()))
        ]
        new = [name for name in names if name not in self._keys]
        made = on_threads(lambda name: make_key(self.records, name), new)
        self._keys.update(zip(new, made, strict=True))
        return names

    def guessed_agreement(self) -> dict[str, Mask]:
        """Which keys imaginary links agree on, before any real link is known."""
        random = np.random.default_rng(self.seed)
        moved = {group: random.random(SIMULATED) < 0.1 for group in self.group_of.values()}
        usable, exact = {}, {}
        for name, column in self.records.columns.items():
            filled = column.counts.sum() / len(column.codes)
            usable[name] = (random.random(SIMULATED) < filled**2) & ~moved[self.group_of[name]]
            exact[name] = random.random(SIMULATED) < 0.85
        return {
            name: usable[key.field]
            & (exact[key.field] | ((name != key.field) & (random.random(SIMULATED) < 0.4)))
            for name, key in zip(self.options(), self.keys(self.options()), strict=True)
        }

    def observed_agreement(self, left: Ints, right: Ints, passes: list[Pass]) -> dict[str, Mask]:
        """Recombine known links' fields, which yields the patterns that blocking would hide too."""
        random = np.random.default_rng(self.seed)
        draws = {g: random.integers(len(left), size=4 * SIMULATED) for g in self.group_of.values()}
        names = [*self.options(), *(name for one in passes for name in one.keys)]
        agreement = {}
        for name, key in zip(names, self.keys(names), strict=True):
            if key.offsets is not None:
                continue
            column, at = self.records.columns[key.field], draws[self.group_of[key.field]]
            a, b = column.codes[left[at]], column.codes[right[at]]
            agreement[name] = (key.labels[a] == key.labels[b]) & (np.minimum(a, b) >= 0)
        return agreement

    def plan(
        self,
        records: Records,
        agreement: dict[str, Mask],
        budget: float,
        worth: float,
        done: list[Pass],
    ) -> list[Pass]:
        """Add the best pass while it fits the budget and repays its pairs.

        `worth` is how many pairs we would compare to find all the links.
        """
        if pair_count(records.bounds) <= budget:
            return [Pass(keys=[])]
        step = len(records) // COSTING_SAMPLE + 1
        sample = _thinned(records, step)
        scale = pair_count(records.bounds) / max(pair_count(sample.bounds), 1)
        passes = self._rare_words(records, budget * (1 + bool(done)))

        chance = {name: self._chance(records, name) for name in agreement}
        useful = sorted(chance, key=lambda name: np.log(chance[name]) * agreement[name].mean())
        sets = [s for n in (1, 2, 3) for s in combinations(useful[:MOST_KEYS], n) if _apart(s)]
        costs = np.array([np.prod([chance[name] for name in s]) for s in sets]) * pair_count(
            records.bounds
        )
        sets, costs = (
            [s for s, c in zip(sets, costs, strict=True) if c <= budget],
            costs[costs <= budget],
        )
        if not sets:
            return passes
        bits = {name: np.packbits(mask).view(np.uint64) for name, mask in agreement.items()}
        covers = np.array([np.bitwise_and.reduce([bits[name] for name in s]) for s in sets])
        covers &= ~np.packbits(covered(agreement, done)).view(np.uint64)
        counted = np.zeros(len(sets), bool)
        # Costs far below the budget should not count, or many needless keys would be added.
        spare, max_block = budget / 20, max(int(budget) // 20, 1)
        gains = np.bitwise_count(covers).sum(axis=1) / (64 * covers.shape[1])
        while len(passes) < MOST_PASSES:
            prices = costs + len(records) / SORTS_PER_PAIR
            repaid = (costs <= budget) & (gains * worth > prices)
            best = int(np.argmax(repaid * gains / (prices + spare)))
            if not repaid[best]:
                break
            if not counted[best]:  # So far the cost assumes that keys are independent.
                sizes = block_sizes(sample, self.keys(sets[best]))
                costs[best], counted[best] = (
                    max(costs[best], sizes.sum() * scale - len(records)),
                    True,
                )
                continue
            passes.append(Pass(keys=sorted(sets[best]), max_block=max_block))
            budget -= costs[best]
            covers &= ~covers[best]
            gains = np.bitwise_count(covers).sum(axis=1) / (64 * covers.shape[1])
        return passes

    def _chance(self, records: Records, name: str) -> float:
        key = self._keys[name]
        counts = np.bincount(key.labels + 1, self.records.columns[key.field].counts)[1:]
        return max(counts @ (counts - 1) / len(self.records) ** 2, 1e-12)

    def _rare_words(self, records: Records, budget: float) -> list[Pass]:
        """Text seldom agrees exactly, so pair on shared words, rarest first."""
        passes = []
        for name, field in records.fields.items():
            if field.kind in ("text", "list") and (
                "all_text" not in records.fields or name == "all_text"
            ):
                sizes = np.sort(block_sizes(records, self.keys([f"{name}:words"])))
                beyond = sizes[np.cumsum(sizes) > max(budget, 20 * len(records))]
                limit = max(int(beyond[0]) - 1, 1) if len(beyond) else None
                passes.append(Pass(keys=[f"{name}:words"], max_block=limit))
        return passes


def covered(agreement: dict[str, Mask], passes: list[Pass]) -> Mask:
    """Which of the imaginary links the passes would find."""
    found = np.zeros(len(next(iter(agreement.values()))), bool)
    for one in passes:
        if all(name in agreement for name in one.keys):
            found |= np.all([agreement[name] for name in one.keys], axis=0)
    return found


def _apart(names: tuple[str, ...]) -> bool:
    """Two keys of one field would be costed as if they were independent."""
    return len({name.partition(":")[0] for name in names}) == len(names)


def _thinned(records: Records, step: int) -> Records:
    """Thin each file, but leave small ones enough records to show a pass's cost."""
    # Copies of a record lie at the same depth in every file, so the first few would overcount.
    runs = [np.arange(a, b, min(step, (b - a) // 2000 + 1)) for a, b in pairwise(records.bounds)]
    return records.take(np.concatenate(runs))

"""Choose blocking passes from the data: those that find the most links for the pairs they cost."""

from functools import reduce
from itertools import combinations, pairwise
from math import prod

import numpy as np

from linkage.block.agreement import LINKS, Agreement, covered
from linkage.block.index import block_sizes
from linkage.block.keys import Key, Keys
from linkage.clean.anchors import lone_anchor
from linkage.clean.coincidence import collision
from linkage.clean.groups import repeated_fields
from linkage.clean.records import Records, pair_count
from linkage.job import Pass

MOST_KEYS, MOST_PASSES = 32, 60
RECORDS_PER_PAIR = 10  # Indexing this many records takes as long as comparing one pair.


def plan(
    keys: Keys,
    records: Records,
    agreement: Agreement,
    budget: float,
    worth: float,
    done: list[Pass] | None = None,
    surplus: int = 0,
    overhead: float | None = None,
) -> list[Pass]:
    """Add the best pass of up to three keys, while one fits the budget and repays its pairs.

    `worth` is how many pairs we would compare to find all the links, and `surplus` about how many
    links there are beyond one for each left record. `overhead` is what a pass costs beside its
    pairs, in pairs; by default, that of indexing the records.
    """
    total = pair_count(records.bounds)
    if total <= budget:
        return [Pass(keys=[])]
    passes = _rare_words(keys, records, budget * (2 if done else 1), surplus)
    made = {
        name: key for name, key in keys.make(agreement).items() if key.offsets is None or key.whole
    }
    chance = {name: _chance(key, keys.records) for name, key in made.items()}
    useful = sorted(made, key=lambda name: np.log(chance[name]) * agreement[name].mean())
    # Keys of different fields are first costed as if independent, and counted when chosen.
    options = {
        names: cost
        for size in (1, 2, 3)
        for names in combinations(useful[:MOST_KEYS], size)
        if len({made[name].field for name in names}) == size
        and sum(made[name].whole for name in names) <= 1
        and (cost := total * prod(chance[name] for name in names)) <= budget
    }
    if not options:
        return passes
    sets, costs, counted = list(options), np.array([*options.values()]), set()
    bits = {name: np.packbits(agreement[name]).view(np.uint64) for name in useful}
    finds = np.array([reduce(np.bitwise_and, map(bits.__getitem__, names)) for names in sets])
    finds &= ~np.packbits(covered(agreement, done or [])).view(np.uint64)
    gains, sample = np.bitwise_count(finds).sum(axis=1) / LINKS, _thinned(records)
    # Costs far below the budget should not count, or passes would gain needless keys.
    negligible = budget / 20
    while len(passes) < MOST_PASSES:
        prices = costs + (overhead or len(records) / RECORDS_PER_PAIR)
        repaid = (costs <= budget) & (gains * worth > prices)
        best = int(np.argmax(repaid * gains / (prices + negligible)))
        if not repaid[best]:
            break
        if best in counted:
            passes.append(Pass(keys=sorted(sets[best]), max_block=int(negligible) + 1 + surplus))
            budget -= costs[best]
            finds &= ~finds[best]
            gains = np.bitwise_count(finds).sum(axis=1) / LINKS
        else:
            seen = block_sizes(sample, [made[name] for name in sets[best]]).sum()
            pairs = seen * (total / pair_count(sample.bounds))
            found = np.all([agreement[name] for name in sets[best]], axis=0).mean()
            links = found * (records.lefts + surplus)
            costs[best] = max(costs[best], pairs - links)  # Links themselves cost nothing.
            counted.add(best)
    return passes


def plain_links(keys: Keys, groups: list[list[str]]) -> int:
    """About how many pairs agree far beyond chance, on the anchors or three unrelated fields."""
    records, chosen = keys.records, list[str]()
    if pair_count(records.bounds) == 0:
        return 0
    chance = {name: collision(column) for name, column in records.columns.items()}
    spent = set(repeated_fields(records))
    for name in sorted(chance, key=chance.__getitem__):
        if chance[name] and name not in spent and len(chosen) < 3:
            chosen.append(name)
            spent.update(*(group for group in groups if name in group))
    anchors, sample, shares = records.anchors, _thinned(records), [0.0]
    for names in filter(None, (tuple(chosen), (*anchors.own, *anchors.family))):
        share = block_sizes(sample, [*keys.make(names).values()]).sum() / pair_count(sample.bounds)
        lone = names == anchors.own and lone_anchor(anchors, records)  # It never agrees by chance.
        shares.append(share if lone else share - 10 * prod(chance[name] for name in names))
    return int(pair_count(records.bounds) * max(shares))


def _chance(key: Key, records: Records) -> float:
    held = records.columns[key.field].counts
    held = held if key.offsets is None else np.repeat(held, np.diff(key.offsets))
    counts = np.bincount(key.labels + 1, held)[1:]
    return max(float(counts @ (counts - 1)) / len(records) ** 2, 1e-12)


def _rare_words(keys: Keys, records: Records, budget: float, surplus: int) -> list[Pass]:
    """Text seldom agrees exactly, so pair on shared words, rarest first."""
    passes, seen, repeated = [], [], repeated_fields(records)
    for field, described in records.fields.items():
        # A longer text that holds the field pairs on its words too, but may find them all common.
        own_pass = field not in repeated or field in records.anchors.own
        if described.type.free_text and own_pass and described.columns not in seen:
            seen.append(described.columns)
            name = f"{field}:words"
            sizes = np.sort(block_sizes(records, [*keys.make([name]).values()]))
            links = surplus if field in records.anchors.own else 0  # They cost nothing.
            beyond = sizes[np.cumsum(sizes) > max(budget, 20 * len(records)) + links]
            limit = max(int(beyond[0]) - 1, 1) if len(beyond) else None
            passes.append(Pass(keys=[name], max_block=limit))
    return passes


def _thinned(records: Records) -> Records:
    """Thin each file, but leave small ones enough records to show a pass's cost."""
    step = int(len(records) ** 0.5 / 25) + 1  # The sample keeps as many pairs at any size.
    # Copies of a record lie at the same depth in every file, so the first few would overcount.
    runs = [np.arange(a, b, min(step, (b - a) // 2000 + 1)) for a, b in pairwise(records.bounds)]
    return records.take(np.concatenate(runs))

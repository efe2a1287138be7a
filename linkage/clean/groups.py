"""Find the fields that different entities share, as relatives share a surname and an address."""

from itertools import combinations

import numpy as np

from linkage.arrays import Ints
from linkage.clean.coincidence import SAMPLE, agreeing, collision, whole_blocks
from linkage.clean.column import Column
from linkage.clean.records import Records
from linkage.fields import Sample

MOST_COPIES = 5


def infer_groups(records: Records) -> list[list[str]]:
    """Join fields that agree together, within a file, more than chance and duplicates explain."""
    # A group's one cap would count a lone firm's name for as little as a chain's.
    apart = {*repeated_fields(records), *(n for n, kind in records.types.items() if kind.chained)}
    columns = {n: c for n, c in _largest_file(records).items() if n not in apart}
    chance = {name: collision(column) for name, column in columns.items()}
    names = sorted((name for name in columns if 0 < chance[name] < 0.4), key=chance.__getitem__)
    excess, expected = {}, {}
    for at, name in enumerate(names[:30]):
        rows = _few_copies(whole_blocks(columns[name]), [*columns.values()])
        own = columns[name].codes[rows]
        for other in names[at + 1 :]:
            theirs = columns[other].codes[rows]
            known = max((theirs >= 0).sum(), 1)
            expected[name, other] = agreeing([own[theirs >= 0]]) * chance[other] / known
            excess[name, other] = agreeing([own, theirs]) / known - expected[name, other]
    # Where entities are large, all values are common and no pair of fields stands out.
    rare = [excess[pair] for pair in excess if expected[pair] < 1] or [*excess.values()]
    duplicates = max(np.quantile(rare, 0.25), 0) if rare else 0
    tied = [p for p in excess if excess[p] > max(1.5 * expected[p], 0.08 + 3 * duplicates)]
    # A few records cannot show it, but a surname and an address always go together.
    types = records.types
    tied += combinations([name for name in types if types[name].shared], 2)
    groups: list[set[str]] = []
    for pair in tied:
        touched = [group for group in groups if not group.isdisjoint(pair)]
        groups = [group for group in groups if group not in touched] + [set(pair).union(*touched)]
    # People who move keep their names, so the rest of such a group is a group of its own.
    kept = {name for name in types if types[name].personal_name}
    groups += [group - kept for group in groups if group & kept and len(group - kept) > 1]
    return sorted(map(sorted, groups), key=lambda group: (len(group), group))


def infer_household(records: Records, groups: list[list[str]]) -> list[str]:
    """The fields that people of one surname share, or else a group with an address."""
    types = records.types
    for of_name in (True, False):
        for group in groups:
            if any(types[name].shared and types[name].personal_name == of_name for name in group):
                return [name for name in group if not types[name].personal_name]
    return []


def identifying_fields(records: Records) -> list[str]:
    """Fields whose type shows that they describe the entity, and not a visit or a transaction."""
    people = any(kind.personal_name for kind in records.types.values())
    return [
        name
        for name, kind in records.types.items()
        if (kind.anchors_person and name in records.anchors.own)
        or kind.identifies(
            Sample((name,), records.columns[name].take(slice(-2000, None)).texts()), people
        )
    ]


def repeated_fields(records: Records) -> tuple[str, ...]:
    """Fields whose columns are also compared as part of a longer text."""
    files = range(len(records.bounds) - 1)
    columns = {
        name: {(file, column) for file in files for column in field.columns_in(file)}
        for name, field in records.fields.items()
    }
    texts = [
        columns[name] for name, f in records.fields.items() if f.type.prose and not f.alternatives
    ]
    return tuple(name for name in columns if any(columns[name] < text for text in texts))


def joins_fields(records: Records, name: str) -> bool:
    """Whether the field is such a longer text."""
    columns = [] if records.fields[name].alternatives else records.fields[name].columns_in(0)
    parts = {c for part in repeated_fields(records) for c in records.fields[part].columns_in(0)}
    return len(columns) > 1 and not parts.isdisjoint(columns)


def evidence_cap(records: Records, group: list[str]) -> float:
    """Agreeing on a whole group is worth no more than the log of how seldom records do so."""
    columns = sorted(map(_largest_file(records).__getitem__, group), key=collision)
    rows = whole_blocks(columns[0])
    codes = np.array([column.codes[rows] for column in columns])
    complete = max((codes.min(axis=0) >= 0).sum(), 1)
    neighbours = (2 * agreeing(list(codes)) + 1) / complete
    return float(np.log(max(len(columns[0].codes) / neighbours, 2)))


def infer_swaps(records: Records) -> list[tuple[str, str]]:
    """Pairs of fields whose values people put in each other's place."""
    types = records.types
    fields = [name for name in types if types[name].swappable]
    crossings = {}
    for a, b in combinations(fields[:12], 2):
        joint = Column.stack(
            [Column.of(records.columns[n].take(slice(SAMPLE)).texts()) for n in (a, b)]
        )
        ours, theirs = (codes.astype(np.int64) for codes in np.split(joint.codes, 2))
        shared = np.isin(ours[ours >= 0], theirs).mean() if (ours >= 0).any() else 0
        of_one_name = types[a] is not types[b] and all(types[n].personal_name for n in (a, b))
        crossings[a, b] = shared + of_one_name
    swaps: list[tuple[str, str]] = []
    for pair in sorted(crossings, key=lambda pair: -crossings[pair]):
        if crossings[pair] > 0.15 and not any(set(pair) & set(swap) for swap in swaps):
            swaps.append(pair)
    return swaps


def agreeing_pairs(records: Records, names: tuple[str, ...]) -> float:
    """How many of the pairs that could be links agree on these fields, in a sample of blocks."""
    columns = [records.columns[name] for name in names]
    rows = whole_blocks(columns[0])
    files = [] if records.within else np.split(rows, np.searchsorted(rows, records.bounds[1:-1]))
    all_pairs, *in_files = (agreeing([c.codes[at] for c in columns]) for at in (rows, *files))
    return all_pairs - sum(in_files)


def _largest_file(records: Records) -> dict[str, Column]:
    return {name: c.take(slice(records.bounds[-2], None)) for name, c in records.columns.items()}


def _few_copies(rows: Ints, columns: list[Column]) -> Ints:
    """A record that is there hundreds of times would tie all its fields. Copies are adjacent."""
    earlier = np.maximum(rows - MOST_COPIES, 0)
    differs = np.any([column.codes[rows] != column.codes[earlier] for column in columns], axis=0)
    return rows[differs | (rows < MOST_COPIES)]

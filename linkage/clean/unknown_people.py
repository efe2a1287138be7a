"""Find John Doe: a name that is given to many people whose own is not known."""

import numpy as np
import pyarrow.compute as pc

from linkage.arrays import Ints, Mask
from linkage.clean.coincidence import MIXER, agreeing, collision, commonest_share, joint_keys
from linkage.clean.column import Column
from linkage.clean.exact_links import MOST_COLLISION
from linkage.fields import FieldType
from linkage.kernel import kernel

FEWEST_RECORDS, FEWEST_YEARS = 10, 6
MOST_UNKNOWN = 0.25  # Of all the records. More would be how the file is, and no exception.
LEAST_SHARED = 0.3  # Of other namesakes' pairs. A date that they share less is that of a visit.


def unknown_people(columns: dict[str, Column], types: dict[str, FieldType]) -> dict[str, Mask]:
    """For each field, the records in which it holds such a name, or what goes with it.

    The name has many years of birth, and either one address or a third of its surname's records.
    """

    def best(names: list[str]) -> list[str]:
        filled = (n for n in names if 2 * columns[n].counts.sum() > len(columns[n].codes))
        return sorted(filled, key=lambda name: collision(columns[name]))[:1]

    personal = [name for name, kind in types.items() if kind.personal_name]
    given = best([name for name in personal if types[name].anchors_person])
    surname = best([name for name in personal if types[name].shared])
    born = best([n for n, kind in types.items() if kind.anchors_person and n not in personal])
    place = best([n for n, kind in types.items() if kind.shared and n not in personal])
    if not (given and born and (surname or place)):
        return {}
    dates, unknown = columns[born[0]], np.zeros(len(columns[born[0]].codes), bool)
    key = [columns[name].codes for name in given + surname + place]
    if place:
        unknown[_crowds(key, dates, np.int32(FEWEST_RECORDS))] = True
    for column in map(columns.__getitem__, surname):
        a_third = np.maximum(column.counts // 3, FEWEST_RECORDS).astype(np.int32)
        unknown[_crowds(key[:2], dates, column.spread(a_third, len(unknown)))] = True
    if not 0 < unknown.mean() < MOST_UNKNOWN:
        return {}
    others = [codes[~unknown] for codes in key]
    sharing = agreeing([*others, dates.codes[~unknown]])
    if place and sharing + unknown.sum() < LEAST_SHARED * agreeing(others):
        return {}
    cleared = dict.fromkeys(given + surname, unknown)
    for name in (n for n in columns if n not in cleared and collision(columns[n]) < MOST_COLLISION):
        counts = columns[name].take(np.flatnonzero(unknown)).counts
        if 2 * counts.max(initial=0) > unknown.sum():
            cleared[name] = unknown & (columns[name].codes == counts.argmax())
    return cleared


def _crowds(key: list[Ints], dates: Column, fewest: Ints | np.int32) -> Ints:
    """The records whose key at least `fewest` share, with no year of birth in most of them."""
    needed = np.broadcast_to(fewest, len(key[0]))
    rows = np.flatnonzero(_bucket_sizes(np.array(key, np.int32)) >= needed)
    keys = joint_keys([codes[rows] for codes in key])
    _, groups, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    years = Column.of(pc.utf8_slice_codeunits(dates.take(rows).texts(), 0, 4))
    share, different = commonest_share(groups, years.codes)
    return rows[
        ((share < 0.5) & (different >= FEWEST_YEARS))[groups] & (sizes[groups] >= needed[rows])
    ]


@kernel()
def _bucket_sizes(key: Ints) -> Ints:
    """An upper bound on how many records share each one's key, from a hash. 0 if it has a gap."""
    buckets, sizes = np.zeros(key.shape[1], np.int32), np.zeros(key.shape[1] + 1, np.int32)
    for record in range(len(buckets)):
        state, known = np.uint64(1), True
        for code in key[:, record]:
            state, known = (state + np.uint64(code)) * MIXER, known and code >= 0
        if known:
            buckets[record] = 1 + (
                (state >> np.uint64(32)) * np.uint64(len(buckets)) >> np.uint64(32)
            )
            sizes[buckets[record]] += 1
    return sizes[buckets]

"""Find the fields that lie within others, as postcodes do in towns and towns in counties."""

from itertools import combinations

import numpy as np

from linkage.clean.coincidence import SAMPLE, agreeing, agreeing_apart, collision
from linkage.clean.records import Records

IMPLIED = 0.7  # Not 1, for misspellings and for postcodes that straddle two towns.
LEAST_PAIRS, MOST_FIELDS = 30, 30


def infer_nests(records: Records) -> list[tuple[str, str]]:
    """Pairs of fields where agreeing on the first nearly always means agreeing on the second.

    A given name implies a sex too. Surnames and addresses are left to the mixture's relatives.
    """
    start, types, anchors = records.bounds[-2], records.types, records.anchors
    codes = {name: column.codes[start : start + SAMPLE] for name, column in records.columns.items()}
    chance = {n: collision(records.columns[n]) for n in types if not types[n].shared}
    names = sorted(filter(chance.get, chance), key=chance.__getitem__)[:MOST_FIELDS]
    nests = []
    for fine, coarse in combinations(names, 2):
        others = [name for name in anchors.own + anchors.family if name != fine]
        if coarse in others or types[coarse].personal_name or (records.within and not others):
            continue
        if {*records.fields[fine].columns_in(0)} & {*records.fields[coarse].columns_in(0)}:
            continue  # They are two views of one value.
        # Duplicates agree on everything, so only pairs that differ in an anchor count.
        # Between files with no anchor, each record of one file is taken for a different entity.
        anchor = codes[others[0]] if others else np.arange(len(codes[fine]))
        pairs = agreeing_apart(anchor, codes[fine], np.minimum(codes[coarse], 0))
        # Where most pairs that share a value are duplicates, the rest are misspelt duplicates.
        if pairs >= max(3 * agreeing([codes[fine], anchor]), LEAST_PAIRS):
            share = agreeing_apart(anchor, codes[fine], codes[coarse]) / pairs
            nests += [(fine, coarse)] * (share > max(IMPLIED, (1 + chance[coarse]) / 2))
    return nests

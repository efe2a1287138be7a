"""A comparator for address lines."""

import numpy as np
import pyarrow.compute as pc

from linkage.arrays import Floats, Ints
from linkage.clean.column import Column
from linkage.compare.codes import one_within_other
from linkage.compare.registry import Scorer, register
from linkage.compare.strings import edit

# What is left of the street's similarity. What each rank is worth is learned.
NUMBER_MISSING, NUMBER_MISTYPED, OTHER_HOUSE = 0.85, 0.69, 0.55
PART = 0.9  # For a street that the other line gives with more words, such as its town.
FLAT_MISSING, OTHER_FLAT = 0.95, 0.75


@register("address")
def address(column: Column) -> Scorer:
    """The street by its spelling, and the house and the flat by their numbers, wherever they stand.

    In `edit`, the house next door is as close as a misspelling.
    """
    flats = pc.extract_regex(column.values, r"(?:^| )apt (?P<flat>\w+)$").flatten()[0]
    lines = pc.replace_substring_regex(column.values, r" apt \w+$", "")
    houses = pc.extract_regex(lines, r"(?:^| )(?P<house>\d+[a-z]?)(?: |$)").flatten()[0]
    streets = pc.replace_substring_regex(lines, r"(^| )\d+[a-z]?( |$)", " ", max_replacements=1)
    streets = pc.utf8_lpad(pc.utf8_trim_whitespace(streets), 1)  # `edit` takes no empty value.
    street, house, flat = map(Column.of, (streets, houses, flats))
    by_street, by_house, within = edit(street), edit(house), one_within_other(street)

    def score(left: Ints, right: Ints) -> Floats:
        a, b = street.codes[left], street.codes[right]
        scores, at = np.ones(len(left), np.float32), np.flatnonzero(a != b)
        scores[at] = np.maximum(by_street(a[at], b[at]), PART * within(a[at], b[at]))
        a, b = house.codes[left], house.codes[right]
        at = np.flatnonzero((a != b) & (np.minimum(a, b) >= 0))
        scores[at] *= np.where(by_house(a[at], b[at]) >= 0.5, NUMBER_MISTYPED, OTHER_HOUSE)
        scores[(a < 0) != (b < 0)] *= NUMBER_MISSING
        a, b = flat.codes[left], flat.codes[right]
        return scores * np.where(
            a == b, 1, np.where(np.minimum(a, b) < 0, FLAT_MISSING, OTHER_FLAT)
        )

    return score

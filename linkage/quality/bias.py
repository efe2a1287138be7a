"""Who is missed: link rates and error rates by the values of columns that the user names."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.arrays import Floats, Ints, Mask
from linkage.classify.known import MATCH
from linkage.errors import InputError
from linkage.originals import read_inputs
from linkage.quality.estimate import Reviewed
from linkage.quality.intervals import binomial_interval
from linkage.read import find_column
from linkage.report.page import linked_rows
from linkage.result import Result

SMALL_CELL = 10
MOST_GROUPS = 100
FALSE_ALARM = 0.01  # For all the groups of all the columns together.


@dataclass(frozen=True)
class Grouping:
    name: str
    labels: list[str]
    groups: Ints  # By row; -1 in a file that lacks the column.


def read_groupings(run: Result, columns: Sequence[str], small: int) -> list[Grouping]:
    tables = read_inputs(run) if columns else []
    return [_grouping(tables, column, small) for column in dict.fromkeys(columns)]


def link_rates(run: Result, groupings: list[Grouping], small: int) -> list[dict[str, Any]]:
    """A table for each column and file. A group is flagged if its rate differs from the rest's."""
    starts, linked = run.roster.starts, linked_rows(run)
    entities, tables = run.clusters[run.roster.records], []
    level = FALSE_ALARM / (sum(len(g.labels) for g in groupings) * len(run.roster.names))
    for grouping in groupings:
        for file, rows in zip(run.roster.names, map(slice, starts, starts[1:]), strict=False):
            groups = grouping.groups[rows]
            if not (groups >= 0).any():
                continue
            present, groups = np.unique(groups, return_inverse=True)
            sizes, links = np.bincount(groups), np.bincount(groups, linked[rows]).astype(int)
            # An entity's records within one file are linked together, so they count as one trial.
            repeats = np.bincount(entities[rows])[entities[rows]].mean()
            trials, hits = sizes / repeats, links / repeats
            unusual = _p_values(hits, trials) < level
            low, high = binomial_interval(hits, trials)
            hidden, overall = suppressed(links, sizes - links, small), links.sum() / sizes.sum()
            lines = []
            for at, group in enumerate(present):
                side = "lower" if links[at] / sizes[at] < overall else "higher"
                line = {"group": grouping.labels[group], "flag": side if unusual[at] else None}
                if not hidden[at]:
                    rate = {"estimate": links[at] / sizes[at], "low": low[at], "high": high[at]}
                    line |= {"records": int(sizes[at]), "rate": rate}
                    line |= _compared(links, sizes - links, at)
                lines.append(line)
            tables.append({"column": grouping.name, "file": file, "rate": overall, "groups": lines})
    return tables


def error_rates(reviewed: Reviewed, grouping: Grouping, small: int) -> list[dict[str, Any]]:
    """A pair is in its first record's group.

    A group is flagged if its upper limit is under the rest's lower limit by more than chance.
    """
    first, second = (grouping.groups[r] for r in (reviewed.frame.rows_a, reviewed.frame.rows_b))
    groups, lines = np.where(first >= 0, first, second), []
    for group, label in enumerate(grouping.labels):
        within = groups == group
        line: dict[str, Any] = {"group": label, "worse": []}
        if (count := int(within[reviewed.at].sum())) >= small:
            own, rest = reviewed.rates(within), reviewed.rates(~within)
            line["reviewed"] = count
            matches = np.bincount(~within[reviewed.frame.classes == MATCH], minlength=2)
            for name in ("precision", "recall"):
                line[name] = ours = own[name]
                if ours and (theirs := rest[name]) and ours["high"] < theirs["low"]:
                    closest = matches * [ours["high"], theirs["low"]]
                    if _p_values(closest, matches)[0] < FALSE_ALARM / len(grouping.labels):
                        line["worse"].append(name)
        lines.append(line)
    return lines


def suppressed(linked: Ints, unlinked: Ints, small: int) -> Mask:
    """Hide groups with a small cell, and then the next smallest until subtraction reveals none.

    >>> suppressed(np.array([90, 500, 40]), np.array([2, 50, 30]), 10).tolist()
    [True, False, True]
    """
    hidden = np.minimum(linked, unlinked) < small
    for group in np.argsort(linked + unlinked, kind="stable"):
        if hidden.sum() == 1 or (hidden.any() and min(linked @ hidden, unlinked @ hidden) < small):
            hidden[group] = True
    return hidden


def _p_values(hits: np.ndarray, trials: np.ndarray) -> Floats:
    """Fisher's exact test of each group against the rest."""
    from scipy.stats import hypergeom

    hits, trials = np.round(hits), np.round(trials)
    chance = hypergeom(trials.sum(), hits.sum(), trials)
    return 2 * np.minimum(chance.cdf(hits), chance.sf(hits - 1))


def _compared(linked: Ints, unlinked: Ints, at: int) -> dict[str, float]:
    """A group's share of the linked and of the unlinked, and their standardised difference."""
    p, q = linked[at] / linked.sum(), unlinked[at] / unlinked.sum()
    spread = np.sqrt((p * (1 - p) + q * (1 - q)) / 2)
    return {"of_linked": p, "of_unlinked": q, "difference": (p - q) / spread if spread else 0.0}


def _grouping(tables: list[pa.Table], name: str, small: int) -> Grouping:
    """Values that differ only in case or outer spaces are one group. Rare ones are never named."""
    columns, faults = [], []
    for table in tables:
        try:
            columns.append(_values(table, name))
        except InputError as fault:
            columns.append(pa.nulls(len(table), pa.string()))
            faults.append(fault)
    if len(faults) == len(tables):
        raise faults[0]
    values = pa.concat_arrays(columns).dictionary_encode()
    codes, spellings = values.indices.fill_null(-1).to_numpy(), values.dictionary
    folded = pc.utf8_lower(spellings)
    kinds = pc.index_in(folded, folded).to_numpy()  # The first spelling stands for the others.
    common = np.flatnonzero(np.bincount(kinds[codes[codes >= 0]]) >= small)
    if len(common) > MOST_GROUPS:
        raise InputError(
            f"Column {name!r} makes {len(common):,} groups, and the limit is {MOST_GROUPS}. "
            "Name a coarser one, or keep its first characters, as in dob:3 for decades."
        )
    common = common[pc.sort_indices(folded.take(common)).to_numpy()]
    group_of = np.full(len(spellings), len(common))
    group_of[common] = np.arange(len(common))
    groups = np.append(group_of[kinds], -1)[codes]
    labels = [label or "(missing)" for label in spellings.take(common).to_pylist()]
    return Grouping(name, labels + ["(rare values)"] * bool((groups == len(common)).any()), groups)


def _values(table: pa.Table, name: str) -> pa.StringArray:
    """`COLUMN:N` keeps the first N characters."""
    column, _, length = name.rpartition(":")
    cut = length.isdecimal() and len(length) < 4 and name not in table.column_names
    values = table[find_column(table, column if cut else name)].combine_chunks()
    values = pc.utf8_trim_whitespace(values).fill_null("")
    return pc.utf8_slice_codeunits(values, 0, int(length)) if cut else values

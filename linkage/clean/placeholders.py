"""Placeholders in any language, found by how they behave beside the other fields."""

from collections import Counter
from collections.abc import Collection
from statistics import mean

import numpy as np
from rapidfuzz.distance import Levenshtein

from linkage.arrays import Ints
from linkage.clean.coincidence import collision, commonest_share
from linkage.clean.column import Column
from linkage.clean.exact_links import ExactLinks
from linkage.clean.stock_values import VARIED
from linkage.clean.unknown_people import unknown_people
from linkage.fields import FieldType

FEWEST_HOLDERS = 10
FEWEST_LINKS = 6
LEAST_FORETOLD = 0.3  # A value is real if one partner is so much likelier with it than without.

Columns = dict[str, Column]


def without_placeholders(
    columns: Columns,
    types: dict[str, FieldType],
    links: ExactLinks,
    exempt: Collection[str],
    notes: list[str],
) -> Columns:
    """`exempt` are the fields whose placeholders the job lists."""
    unknown, cleared = unknown_people(columns, types), dict(columns)
    for name in (name for name in columns if name not in exempt):
        column, kind = columns[name], types[name]
        fake = np.zeros(len(column.values), bool)
        if kind.may_be_identifier:
            fake[_fillers(column, [c for n, c in columns.items() if n != name])] = True
        if kind.spelt or kind.categorical:
            fake[_uninformative(column, *links.without(name))] = True
        if fake.any():
            column = column.without(column.values.filter(fake))
        if name in unknown:
            column = Column(column.values, np.where(unknown[name], -1, column.codes))
        if column is not columns[name]:
            count = columns[name].counts.sum() - column.counts.sum()
            notes.append(f"Field {name} has a placeholder in {count:,} records, taken as missing.")
            cleared[name] = column
    return cleared


def _fillers(column: Column, others: list[Column]) -> Ints:
    """Values of a nearly unique field whose many holders have nothing else in common."""
    counts = column.counts
    if counts.max(initial=0) < FEWEST_HOLDERS or len(counts) < VARIED or column.typical_length < 6:
        return counts[:0]
    usual = np.searchsorted(np.cumsum(np.bincount(counts, counts)), counts.sum() / 2)
    suspects = np.flatnonzero(counts >= FEWEST_HOLDERS * usual)
    # Where common values shade off into rare ones, as diagnoses do, they are real.
    between = counts[(counts > 4 * usual) & (counts < FEWEST_HOLDERS * usual)].sum() / counts.sum()
    if usual > FEWEST_HOLDERS or len(suspects) == 0 or between > 0.02:
        return counts[:0]
    rows = np.flatnonzero(column.spread(counts >= FEWEST_HOLDERS * usual, False))
    groups, explained = np.searchsorted(suspects, column.codes[rows]), []
    for other in (other for other in others if collision(other) < 0.05):
        codes = other.codes[rows]
        known = np.bincount(groups, codes >= 0) / counts[suspects]
        # A filler telephone number may come with one of a few filler e-mail addresses.
        explained.append(commonest_share(groups, codes)[0] * known > 0.5)
    return suspects[~np.any(explained, axis=0)] if explained else counts[:0]


def _uninformative(column: Column, left: Ints, right: Ints) -> list[int]:
    """Values that say nothing of the linked record's, in a field where other values do."""
    a, b = column.codes[left], column.codes[right]
    known = np.minimum(a, b) >= 0
    own, partners = np.r_[a[known], b[known]], np.r_[b[known], a[known]]
    usual = float(np.mean(own == partners)) if len(own) else 0
    if usual < (1 + collision(column)) / 2:
        return []
    held, agreed = np.bincount(own), np.bincount(own, own == partners)
    by_chance = np.minimum(1.5 * held / len(own) + 0.1, usual / 2)
    common = held - agreed >= max(FEWEST_LINKS, len(own) / 1000)
    # By Hoeffding's bound, the chance of so few agreements in a value that is like the others.
    luck = np.exp(-2 * held * (usual - agreed / np.maximum(held, 1)) ** 2) * common.sum()
    suspects = np.flatnonzero(common & (agreed < held * by_chance) & (luck < 0.01)).tolist()
    return [
        value
        for value in suspects
        if not _foretells(column, value, partners[own == value], partners[own != value])
    ]


def _foretells(column: Column, value: int, partners: Ints, others: Ints) -> bool:
    """A nickname or an initial seldom equals its partners either, but it tells which they are."""
    text, partners = column.values[value].as_py(), np.sort(partners[partners != value])
    others = others[others != value][:200]
    if len(others) == 0 or (len(text) == 1 and len(column.values) >= VARIED):
        return True

    def likeness(codes: Ints) -> float:
        texts = column.values.take(codes).to_pylist()
        return mean(Levenshtein.normalized_similarity(text, other) for other in texts)

    [(commonest, count)] = Counter(partners.tolist()).most_common(1)
    likelier = count / len(partners) - np.mean(others == commonest)
    return bool(likelier >= LEAST_FORETOLD or likeness(partners) >= likeness(others) + 0.1)

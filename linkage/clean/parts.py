"""The parts of one file: its useful columns, with split dates and coordinates put together."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.clean import text
from linkage.clean.kinds import hinted, kind_of, role_of, share
from linkage.clean.sources import Source
from linkage.job import Kind

PIECES: dict[Kind, tuple[str, ...]] = {
    "date": ("year", "month", "day"),
    "coordinates": ("latitude", "longitude"),
}


@dataclass(frozen=True, eq=False)
class Part:
    """One file's columns for one field."""

    headers: tuple[str, ...]
    kind: Kind
    sample: pa.StringArray

    @classmethod
    def join(cls, parts: Sequence["Part"], kind: Kind) -> "Part":
        headers = tuple(header for part in parts for header in part.headers)
        return cls(headers, kind, pc.binary_join_element_wise(*(p.sample for p in parts), " "))

    @cached_property
    def label(self) -> str:
        return "_".join(re.findall(r"[^\W_]+", " ".join(self.headers).lower())) or "field"

    @cached_property
    def values(self) -> list[str]:
        """Each sampled record's, as plain words."""
        return text.name(self.sample).to_pylist()

    @cached_property
    def codes(self) -> list[str]:
        """The values that are there, without spaces."""
        return [value.replace(" ", "") for value in self.values if value]

    @cached_property
    def word_counts(self) -> Counter[str]:
        return Counter(" ".join(self.values).split())

    @cached_property
    def length(self) -> float:
        """In words, where there is a value."""
        return self.word_counts.total() / max(sum(map(bool, self.values)), 1)

    def repeats(self, others: Sequence["Part"]) -> bool:
        """Whether the words are nearly all in the same record's shorter parts."""
        vocabulary = self.word_counts.keys()
        if len(self.values) < 20 or len(vocabulary) < 10:
            return False
        shorter = [
            other.values
            for other in others
            if other.length <= self.length + 0.05 and len(vocabulary & other.word_counts) > 5
        ]
        # Columns of counts share their commonest value, 0, without repeating one another.
        found, commonest = 0, max(vocabulary, key=lambda word: (self.word_counts[word], word))
        for value, *rest in zip(self.values, *shorter, strict=True) if shorter else ():
            elsewhere = set(" ".join(rest).split()) - {commonest}
            found += sum(word in elsewhere for word in value.split())
        return found > 0.8 * (self.word_counts.total() - self.word_counts[commonest])


def parts_of(source: Source, headers: list[str], notes: list[str]) -> list[Part]:
    samples = {}
    for header in headers:
        sample = present(source.sample[header])
        if len(sample) == 0:  # Too sparse for the sample to have met it.
            sample = present(pc.utf8_trim_whitespace(source.columns[header].values)).sort()[:1000]
        if fault := _why_useless(source, header, sample):
            notes.append(f"Column {header} of {source.name} {fault}.")
        else:
            samples[header] = sample
    kinds = {header: kind_of(sample, header) for header, sample in samples.items()}
    if "given_name" in kinds.values() and "surname" not in kinds.values():
        kinds |= _surname({h: samples[h] for h in samples if kinds[h] == "name"})
    parts = {header: Part((header,), kinds[header], source.sample[header]) for header in samples}
    splits = _splits({h: role_of(samples[h], h) for h in samples if _may_be_piece(kinds[h], h)})
    wholes = [Part.join([parts.pop(h) for h in split], kind) for split, kind in splits.items()]
    return [*wholes, *parts.values()]


def present(values: pa.StringArray) -> pa.StringArray:
    return values.filter(pc.match_substring_regex(values, r"[\pL\pN]"))


def _why_useless(source: Source, header: str, sample: pa.StringArray) -> str | None:
    if len(sample) == 0:
        return "is empty, so it has no weight"
    if _counts_rows(source.columns[header].values, len(source.ids)):
        return "numbers the rows, so it is not used"
    if hinted("bookkeeping", header) and share(sample, r"\d[-/.:]\d\d?[-/.:]\d") > 0.7:
        return "says when a record was written, so it is not used"
    return None


def _counts_rows(values: pa.StringArray, rows: int) -> bool:
    if len(values) != rows or rows < 3 or share(values[:100], r"^\D*\d{1,9}$") < 1:
        return False
    digits = pc.extract_regex(values, r"^\D*(?P<n>\d{1,9})$").flatten()[0]
    if digits.null_count:
        return False
    numbers = digits.cast(pa.int64()).to_numpy()
    return bool(np.ptp(numbers) == rows - 1 and (rows > 20 or numbers.min() <= 1))


def _surname(samples: dict[str, pa.StringArray]) -> dict[str, Kind]:
    """Beside a given name, the most varied column of single words is the surname."""
    variety = {h: len(pc.unique(text.name(s))) for h, s in samples.items() if share(s, " ") < 0.25}
    return {max(variety, key=variety.__getitem__): "surname"} if variety else {}


def _may_be_piece(kind: Kind, header: str) -> bool:
    return kind in ("number", "code", "category") or hinted("month", header)


def _splits(roles: dict[str, str | None]) -> dict[tuple[str, ...], Kind]:
    """The columns that make a whole, where every piece has as many candidates."""
    headers = defaultdict(list)
    for header, role in roles.items():
        headers[role].append(header)
    splits: dict[tuple[str, ...], Kind] = {}
    for kind, pieces in PIECES.items():
        options = [[h for h in headers[p] if hinted(p, h)] or headers[p] for p in pieces]
        if len(set(map(len, options))) == 1:
            splits |= dict.fromkeys(zip(*options, strict=True), kind)
    return splits

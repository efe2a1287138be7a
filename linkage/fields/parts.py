"""The parts of one file: its columns with their types, split dates and coordinates put together."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import pyarrow.compute as pc
from rapidfuzz.distance import Indel

from linkage.fields import FIELD_TYPES, recognise
from linkage.fields.base import FieldType
from linkage.fields.dates import MONTH
from linkage.fields.layout import FieldLayout
from linkage.fields.sample import Sample
from linkage.fields.spelling import Texts, present
from linkage.read.layout import Layout


@dataclass(frozen=True, eq=False)
class Part(Sample):
    """One file's columns for one field, with a value or a blank for each sampled record."""

    kind: str
    layout: FieldLayout = field(default_factory=FieldLayout)
    others: tuple[str, ...] = ()  # The headers of columns that hold alternative values.
    piece: str = ""  # What it is of its column, if that holds more.

    @classmethod
    def join(cls, parts: Sequence["Part"], kind: str) -> "Part":
        if len(parts) == 1:
            return parts[0].taken_for(kind)
        headers = tuple(header for part in parts for header in part.headers)
        return cls(headers, pc.binary_join_element_wise(*(p.texts for p in parts), " "), kind)

    @property
    def type(self) -> FieldType:
        return FIELD_TYPES[self.kind]

    @cached_property
    def label(self) -> str:
        words = re.findall(r"[^\W_]+", " ".join((*self.headers, self.piece)).lower())
        return "_".join(words) or "field"

    def taken_for(self, kind: str) -> "Part":
        return replace(self, kind=kind)

    def holds_lists(self, kind: str) -> bool:
        """Whether some cells hold several values of this kind."""
        field_type = FIELD_TYPES[kind]
        lists = self.texts.filter(pc.match_substring_regex(self.texts, field_type.separator))
        if 100 * len(lists) <= len(self.codes):
            return False
        items = pc.split_pattern_regex(lists, field_type.separator).flatten()
        return len(present(field_type.clean(items, Layout()))) > 1.1 * len(lists)

    def repeats(self, others: Sequence["Part"]) -> bool:
        """Whether the words are nearly all in the same record's shorter parts."""
        vocabulary = self.word_counts.keys()
        if len(self.values) < 20 or len(vocabulary) < 10:
            return False
        # Columns of counts share their commonest value, 0, without repeating one another.
        commonest = max(vocabulary, key=lambda word: (self.word_counts[word], word))
        own = {(row, word) for row, word in self._placed_words if word != commonest}
        # Among many columns, some would hold each word by chance, as they do the next record's.
        elsewhere = {(row + 1, word) for row, word in own}
        found: set[tuple[int, str]] = set()
        for other in others:
            if other.length <= self.length + 0.05 and len(vocabulary & other.word_counts) > 5:
                shared = own & other._placed_words
                if len(shared) > 3 * len(elsewhere & other._placed_words) + len(self.values) / 20:
                    found |= shared
        # Where one lives and where one was born are mostly the same code, but not the same fact.
        return len(found) > (0.98 if self.type.categorical else 0.8) * len(own)

    @cached_property
    def _placed_words(self) -> set[tuple[int, str]]:
        return {(row, word) for row, value in enumerate(self.values) for word in value.split()}


def of_type(parts: list[Part], *kinds: type[FieldType]) -> list[Part]:
    """The parts of exactly these types, the most varied first."""
    found = [part for part in parts if type(part.type) in kinds]
    return sorted(found, key=lambda part: -len(set(part.codes)))


def replaced(parts: list[Part], old: Part, *new: Part) -> list[Part]:
    return [one for part in parts for one in (new if part is old else [part])]


def parts_of(columns: dict[Sample, Texts]) -> list[Part]:
    """`columns` leads from the values that a column has to those of the sampled records."""
    parts = {s: Part(s.headers, texts, recognise(s).name) for s, texts in columns.items()}
    short = [s for s in parts if s.numeric or s.headed(MONTH) or 4 < len(s.word_counts) < 15]
    short = [s for s in short if not parts[s].type.pieces]
    wholes = []
    for whole in sorted(
        (t for t in FIELD_TYPES.values() if t.pieces), key=lambda t: -len(t.pieces)
    ):
        found = {sample: whole.recognise_piece(sample) for sample in short if sample in parts}
        options = []
        for piece, hint in whole.pieces:
            fitting = [sample for sample in found if found[sample] == piece]
            options.append([sample for sample in fitting if sample.headed(hint)] or fitting)
        while all(options):
            # A file may have a year of death too, or a second date.
            first, *rest = sorted(options, key=len)
            chosen = {first[0]} | {max(o, key=partial(_kinship, parts, first[0])) for o in rest}
            pieces = [sample for fitting in options for sample in fitting if sample in chosen]
            options = [
                [sample for sample in fitting if sample not in chosen] for fitting in options
            ]
            wholes.append(Part.join([parts.pop(piece) for piece in pieces], whole.name))
    return [*wholes, *parts.values()]


def _kinship(parts: dict[Sample, Part], one: Sample, other: Sample) -> float:
    """The pieces of one value have like headers, and their gaps in the same records."""
    a, b = parts[one], parts[other]
    together = sum(bool(x) == bool(y) for x, y in zip(a.values, b.values, strict=True))
    return Indel.normalized_similarity(a.label, b.label) + together / len(a.values)


def suffixes(parts: list[Part], columns: Mapping[str, Texts]) -> list[Part]:
    """Parts for the Jr or the Ltd that some names in these `columns` end with."""
    found: dict[str, Part] = {}
    for part in sorted(parts, key=lambda part: not part.type.shared):  # A surname is likeliest.
        kind, texts = part.type.suffix, columns[part.headers[0]]
        if kind and kind not in (*found, *(other.kind for other in parts)):
            names = pc.if_else(pc.match_substring(texts, " "), texts, "")
            suffix = FIELD_TYPES[kind].clean(names, Layout()).fill_null("")
            if len(present(suffix)) > 1:
                found[kind] = Part(part.headers[:1], suffix, kind, piece=kind)
    return [*found.values()]


def with_alternatives(files: list[list[Part]]) -> list[list[Part]]:
    """Make one part of the columns that give a record's other names, addresses or numbers."""
    merged = [list(parts) for parts in files]
    for kind in FIELD_TYPES.values():
        columns = [[p for p in ps if p.type is kind and not p.of_another] for ps in files]
        # A home and a mobile number tell more apart, if every file has both.
        labels = {tuple(part.label for part in own) for own in columns if own}
        apart = len(labels) == 1 and not any(re.search(r"\d$", label) for label in min(labels))
        for parts, own in zip(merged, columns, strict=True):
            aliases = [part for part in own if kind.alias_header and part.headed(kind.alias_header)]
            main = max(
                (part for part in own if part not in aliases),
                key=lambda part: len(part.codes),
                default=None,
            )
            if kind.several and not apart:
                aliases = [part for part in own if part is not main]
            if main and (aliases := [part for part in aliases if not part.piece]):
                whole = replace(main, others=tuple(part.headers[0] for part in aliases))
                parts[:] = [whole if p is main else p for p in parts if p not in aliases]
    return merged

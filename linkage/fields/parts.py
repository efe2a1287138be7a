"""The parts of one file: its columns with their types, split dates and coordinates put together."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pyarrow.compute as pc

from linkage.fields import FIELD_TYPES, recognise
from linkage.fields.dates import MONTH
from linkage.fields.names import unmarked_surname
from linkage.fields.sample import Sample
from linkage.fields.spelling import Texts


@dataclass(frozen=True, eq=False)
class Part(Sample):
    """One file's columns for one field, with a value or a blank for each sampled record."""

    kind: str

    @classmethod
    def join(cls, parts: Sequence["Part"], kind: str) -> "Part":
        headers = tuple(header for part in parts for header in part.headers)
        return cls(headers, pc.binary_join_element_wise(*(p.texts for p in parts), " "), kind)

    @cached_property
    def label(self) -> str:
        return "_".join(re.findall(r"[^\W_]+", " ".join(self.headers).lower())) or "field"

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
        # Where one lives and where one was born are mostly the same code, but not the same fact.
        most = 0.98 if FIELD_TYPES[self.kind].categorical else 0.8
        return found > most * (self.word_counts.total() - self.word_counts[commonest])


def parts_of(columns: dict[Sample, Texts]) -> list[Part]:
    """`columns` leads from the values that a column has to those of the sampled records."""
    types = {sample: recognise(sample) for sample in columns}
    if surname := unmarked_surname(types):
        types[surname] = FIELD_TYPES["surname"]
    parts = {s: Part(s.headers, texts, types[s].name) for s, texts in columns.items()}
    figures = [
        s for s in parts if parts[s].kind in ("number", "code", "category") or s.headed(MONTH)
    ]
    wholes = []
    for whole in sorted(
        (t for t in FIELD_TYPES.values() if t.pieces), key=lambda t: -len(t.pieces)
    ):
        found = {sample: whole.recognise_piece(sample) for sample in figures if sample in parts}
        options = []
        for piece, hint in whole.pieces:
            fitting = [sample for sample in found if found[sample] == piece]
            options.append([sample for sample in fitting if sample.headed(hint)] or fitting)
        if len(set(map(len, options))) == 1:  # Every piece has as many candidates.
            for pieces in zip(*options, strict=True):
                wholes.append(Part.join([parts.pop(piece) for piece in pieces], whole.name))
    return [*wholes, *parts.values()]

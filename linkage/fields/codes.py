"""Codes, such as postcodes, personal numbers, telephones and e-mail addresses; and categories."""

import numpy as np
import pyarrow.compute as pc

from linkage.fields import spelling
from linkage.fields.base import FieldType, Sign
from linkage.fields.sample import Sample
from linkage.fields.spelling import Texts
from linkage.read.layout import Layout

PHONE_HEADER = r"phone|mobil|telefo|\b(tel|cell)\b"


class Code(FieldType):
    name, comparator = "code", "edit"
    may_be_identifier = True

    def recognise(self, sample: Sample) -> Sign:
        with_digits = sample.share(r"\d")
        if sample.numeric or (with_digits > 0.3 and sample.share(r"(?i)^[\da-f-]{16,}$") > 0.9):
            return Sign.SYNTAX
        if sample.length < 8 and sample.share("@") > 0.7:
            return Sign.VOCABULARY
        if with_digits > 0.7 and sample.length < 3.5 and sample.share(r"\pL{4}") < 0.3:
            return Sign.SHAPE
        return Sign.NONE

    def clean(self, values: Texts, layout: Layout) -> Texts:
        return spelling.code(values)

    def key_forms(self, values: Texts) -> tuple[str, ...]:
        """Telephone numbers gain and lose their first digits."""
        lengths = pc.utf8_length(values).to_numpy()
        return ("ending",) if len(lengths) and np.median(lengths) > 8 else ()


class Category(FieldType):
    name, comparator = "category", "exact"
    spelt, categorical = False, True

    def recognise(self, sample: Sample) -> Sign:
        if sample.numeric and sample.repetitive:
            return Sign.SYNTAX
        # Two characters are an initial or a flag in most scripts, but a whole name in some.
        if max(map(len, sample.values)) <= 2 and sample.share(r"[\p{Han}\p{Hangul}]") < 0.5:
            return Sign.VOCABULARY
        return Sign.SHAPE if sample.repetitive else Sign.NONE

    def clean(self, values: Texts, layout: Layout) -> Texts:
        return spelling.code(values)

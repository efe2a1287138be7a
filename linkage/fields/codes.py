"""Codes, such as postcodes and personal numbers; their hashes; and categories."""

import base64
import hashlib
import re
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.errors import InputError
from linkage.fields import spelling
from linkage.fields.base import FieldType, Sign
from linkage.fields.sample import Sample
from linkage.fields.spelling import Texts, replacing
from linkage.read.layout import Layout

# Marks that carry meaning: a sign, a bound, a decimal point, or that of a short range or fraction.
HAS_SIGN = r"^\s*[-−<>≤≥]|[-−+#]\s*$|^\s*\d{1,4}[-/.,]\d\d?\s*$"
SIGNED = (
    r"(?s)^\s*(?P<sign>[<>]=?|-)?\s*"
    r"(?:(?P<number>\d{1,4}[.,](?:\d?[1-9]|[1-9]0)|\d\d?[-/]\d\d?)|(?P<body>.*?))"
    r"\s*(?P<ending>[+-]+|#)?\s*$"
)
MASKED = r"^[\d\s./-]*([*•#xX][\s./-]?){3,}[\d\s./-]*$"
BLANKS = "", " ", "nan", "NaN", "NA", "N/A", "None", "none", "null", "NULL"


class Code(FieldType):
    name = "code"
    may_be_identifier = True
    separator = "[;|]|, "

    def recognise(self, sample: Sample) -> Sign:
        with_digits = sample.share(r"\d")
        if sample.numeric or (with_digits > 0.3 and sample.share(r"(?i)^[\da-f-]{16,}$") > 0.9):
            return Sign.SYNTAX
        masked = sample.share(MASKED) > 0.3
        if with_digits > 0.7 and sample.length < 3.5 and (masked or sample.share(r"\pL{4}") < 0.3):
            return Sign.SHAPE
        return Sign.NONE

    def extract(self, values: Texts, form: str) -> Texts:
        """
        >>> Code().extract(pa.array(["123-45-6789", "XXX-XX-6789"]), "last 4").to_pylist()
        ['6789', '6789']
        """
        if not (found := re.fullmatch(r"(first|last) ([1-9]\d?)", form)):
            raise InputError(f"the form of a code is such as 'first 5' or 'last 4', not {form!r}.")
        compact, count = pc.replace_substring(spelling.name(values), " ", ""), int(found[2])
        return pc.utf8_slice_codeunits(compact, *((0, count) if found[1] == "first" else (-count,)))

    def clean(self, values: Texts, layout: Layout) -> Texts:
        return with_marks(values)

    def settings(self, values: Texts) -> dict[str, Any]:
        """Masked or shortened codes are compared on what they show."""
        lengths = pc.utf8_length(values).to_numpy()
        short, long = np.quantile(lengths, [0.05, 0.95]) if len(lengths) else (0, 0)
        uneven = short >= 4 and long - short > 2
        return (
            {"comparator": "code"} if uneven or pc.match_substring(values, "*").true_count else {}
        )

    def key_forms(self, values: Texts) -> tuple[str, ...]:
        """Long numbers gain and lose prefixes."""
        lengths = pc.utf8_length(values).to_numpy()
        return ("ending",) if len(lengths) and np.median(lengths) > 8 else ()


class Hash(Code):
    """A digest of a value. Two that are nearly equal say nothing."""

    name, comparator = "hash", "exact"

    def recognise(self, sample: Sample) -> Sign:
        digests = sample.share(r"^([\da-fA-F]{8}){4,}$|^[\w+/]{22,}={1,2}$")
        return Sign.SYNTAX if digests > 0.9 else Sign.NONE

    def clean(self, values: Texts, layout: Layout) -> Texts:
        cleaned = spelling.code(values)
        return pc.if_else(pc.is_in(cleaned, _hashed_blanks()), "", cleaned)

    def settings(self, values: Texts) -> dict[str, Any]:
        return {}

    def key_forms(self, values: Texts) -> tuple[str, ...]:
        return ()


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
        return with_marks(values)


def with_marks(values: Texts) -> Texts:
    """As `spelling.code`, but keeping the marks that change a code's meaning, and masks.

    >>> with_marks(pa.array(["A+", "a -", "< 5", "1.5", "-01", "XXX-XX-0123", "1-234"])).to_pylist()
    ['a+', 'a-', '<5', '1.5', '-1', '*****0123', '1234']
    """
    cleaned = spelling.code(values)
    for pattern, change in ((HAS_SIGN, _with_signs), (MASKED, _with_stars)):
        chosen = pc.and_(pc.match_substring_regex(values, pattern), pc.not_equal(cleaned, ""))
        if chosen.true_count:
            cleaned = pc.replace_with_mask(cleaned, chosen, change(values.filter(chosen)))
    return cleaned


def _with_signs(values: Texts) -> Texts:
    for mark, typed in (("−", "-"), ("≤", "<="), ("≥", ">=")):
        values = pc.replace_substring(values, mark, typed)
    sign, number, body, ending = pc.extract_regex(values, SIGNED).flatten()
    number = pc.replace_substring(number, ",", ".")
    return pc.binary_join_element_wise(sign, number, spelling.code(body), ending, "")


def _with_stars(values: Texts) -> Texts:
    return replacing(r"[^\d*]|^\D*$", "")(replacing("[•#xX]", "*")(values))


@cache
def _hashed_blanks() -> Texts:
    digests = [
        hashlib.new(algorithm, blank.encode(), usedforsecurity=False).digest()
        for algorithm in ("md5", "sha1", "sha224", "sha256", "sha384", "sha512", "sha3_256")
        for blank in BLANKS
    ]
    texts = [text for one in digests for text in (one.hex(), base64.b64encode(one).decode())]
    return spelling.code(pa.array(texts))

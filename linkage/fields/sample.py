"""Some records' values in one column, and the measures by which a field type is recognised."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from string import ascii_lowercase, digits

import pyarrow as pa
import pyarrow.compute as pc

from linkage.fields import spelling
from linkage.fields.scripts import romanised
from linkage.fields.spelling import Texts

OTHER_PERSON_HEADER = (
    r"mother|father|parent|spouse|husband|\bwife|partner|guardian|\bkin\b|\bnok\b|emergency|doctor"
    r"|\bgp\b|manager|director|\b(mom|mum|dad|mere|pere|mae|pai)\b|mutter|vater|madre|padre|moeder"
    r"|vader|conjoint|матери|отца|母|父"
)
SHAPES = str.maketrans(ascii_lowercase + digits, "a" * 26 + "9" * 10)


@dataclass(frozen=True, eq=False)
class Sample:
    headers: tuple[str, ...]  # Several, if columns were joined.
    texts: Texts

    def share(self, pattern: str) -> float:
        return spelling.share(self.texts, pattern)

    def headed(self, pattern: str) -> bool:
        """Whether the header, in lower case and without accents or punctuation, has the pattern."""
        return re.search(pattern, self._plain_header) is not None

    @property
    def of_another(self) -> bool:
        """Whether the header says that the values are a relative's or some other person's."""
        return self.headed(OTHER_PERSON_HEADER)

    @cached_property
    def values(self) -> list[str]:
        """Each record's value, as plain words."""
        return spelling.name(self.texts).to_pylist()

    @cached_property
    def words(self) -> list[list[str]]:
        return [value.split() or [""] for value in self.values]

    @cached_property
    def codes(self) -> list[str]:
        """The values that are there, without spaces."""
        return [value.replace(" ", "") for value in self.values if value]

    @cached_property
    def word_counts(self) -> Counter[str]:
        return Counter(" ".join(self.values).split())

    @cached_property
    def latin_words(self) -> Counter[str]:
        """`word_counts` in Latin letters, so that files in two scripts can be compared."""
        if not pc.string_is_ascii(self.texts).false_count:
            return self.word_counts
        return Sample(self.headers, romanised(self.texts)).word_counts

    @cached_property
    def length(self) -> float:
        """The mean number of words in a value that is there."""
        return self.word_counts.total() / max(sum(map(bool, self.values)), 1)

    @cached_property
    def repetitive(self) -> bool:
        """Whether the values are so few, or so short, that a near miss means nothing."""
        most = 30 if max(map(len, self.values)) <= 3 else 8
        return len(set(self.values)) <= min(most, len(self.values) / 4)

    @cached_property
    def numeric(self) -> bool:
        """Whether the values are numbers, perhaps with a sign, a currency or thousands marks."""
        return self.share(r"^[-+$€£ ]*\d[\d.,]*([eE][-+]\d+)?[ €%]*$") > 0.9

    @cached_property
    def _plain_header(self) -> str:
        return spelling.plain(pa.array([" ".join(self.headers)]))[0].as_py()


def overlap(a: Counter, b: Counter, b_scale: float = 1) -> float:
    """Σ min(share in a, share in b). Whole numbers keep the sum free of order."""
    per_a, per_b = b.total(), round(a.total() * b_scale)
    common = sum(min(a[key] * per_a, b[key] * per_b) for key in a.keys() & b.keys())
    return common / max(a.total() * b.total(), 1)


def shapes(codes: Iterable[str]) -> Counter[str]:
    """ab123456c has the shape aa999999a. Short codes stay as they are."""
    return Counter(code.translate(SHAPES) if len(code) > 4 else code for code in codes)

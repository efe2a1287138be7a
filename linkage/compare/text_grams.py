"""Exact counts of every short run of symbols in a text, which is all that PPM needs to know."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Literal, get_args

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from linkage.errors import InputError, suggest

Variant = Literal["characters", "lowercase", "letters", "words"]
END = "\n"  # Closes every text, and occurs nowhere else once the text is tidy.
BATCH_CHARACTERS = 50_000  # Small enough for the work arrays to stay in the processor's cache.


def tidy(text: str) -> str:
    """Remove what an editor, not the author, decides: line wraps and how accents are stored."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def spell(texts: Iterable[str], variant: Variant) -> list[str]:
    """The texts as one of the paper's variants sees them.

    >>> spell(["It's  40°C,\\r\\nZoë!"], "letters")
    ['it s c zoë']
    """
    if variant not in get_args(Variant):
        raise InputError(f"There is no variant {variant!r}. {suggest(variant, get_args(Variant))}")
    spelt = [tidy(text if variant == "characters" else text.lower()) for text in texts]
    if variant in ("characters", "lowercase"):
        return spelt
    # Marks count as letters: many scripts write their vowels with them.
    letters = pc.replace_substring_regex(pa.array(spelt, pa.large_string()), r"[^\pL\pM]+", " ")
    return pc.utf8_trim_whitespace(letters).to_pylist()


class Grams:
    """Numbers the runs of up to `longest` symbols in the texts it learns from.

    Gram 0 is the empty run, which is counted once for each symbol. For every gram, `prefix` is
    the gram without its last symbol and `suffix` the gram without its first.

    >>> grams = Grams(longest=2)
    >>> grams.learn(["aa"]).toarray().tolist()  # empty, a, END, aa, a END
    [[3, 2, 1, 1, 1]]
    >>> grams.count(["ab"]).toarray().tolist()
    [[3, 1, 1, 0, 0]]
    """

    def __init__(self, longest: int, variant: Variant = "characters") -> None:
        self.longest = longest
        self.variant = variant

    def __len__(self) -> int:
        return len(self.prefix)

    def learn(self, texts: Sequence[str]) -> sparse.csr_array:
        """Number the grams of these texts, and count them: one row a text."""
        symbols, sizes = self._symbols(texts)
        codes, alphabet = pd.factorize(symbols)
        self.alphabet = pd.Index(alphabet)
        self._keys: list[pd.Index] = []
        found = np.full((self.longest + 1, len(codes)), -1, np.int32)
        found[0], total = 0, 1
        prefixes, suffixes = [np.zeros(1, np.int64)], [np.zeros(1, np.int64)]
        for length in range(1, self.longest + 1):
            ends, keys = self._extend(found, length, codes, sizes)
            numbers, distinct = pd.factorize(keys)
            found[length, ends] = total + numbers
            total += len(distinct)
            self._keys.append(pd.Index(distinct))
            prefixes.append(distinct // len(alphabet))
            suffixes.append(np.empty_like(distinct))
            suffixes[-1][numbers] = found[length - 1, ends]
        self.prefix, self.suffix = np.concatenate(prefixes), np.concatenate(suffixes)
        self.length = np.repeat(np.arange(len(prefixes)), [len(part) for part in prefixes])
        return self._tally(found, sizes)

    def count(self, texts: Sequence[str]) -> sparse.csr_array:
        """Count the learnt grams in other texts."""
        return sparse.vstack(list(self.batches(texts)), format="csr")

    def batches(self, texts: Sequence[str]) -> Iterator[sparse.csr_array]:
        """The same counts, a few rows at a time."""
        batch = np.cumsum([len(text) + 1 for text in texts]) // BATCH_CHARACTERS
        for start, stop in pairwise([0, *np.flatnonzero(np.diff(batch)) + 1, len(texts)]):
            yield self._count(texts[start:stop])

    def _count(self, texts: Sequence[str]) -> sparse.csr_array:
        symbols, sizes = self._symbols(texts)
        codes = self.alphabet.get_indexer(symbols)
        found = np.full((self.longest + 1, len(codes)), -1, np.int32)
        found[0], total = 0, 1
        for length, known in enumerate(self._keys, start=1):
            ends, keys = self._extend(found, length, codes, sizes)
            numbers = known.get_indexer(keys)
            found[length, ends] = np.where(numbers < 0, -1, total + numbers)
            total += len(known)
        return self._tally(found, sizes)

    def _symbols(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """All the texts' symbols in a row, and how many belong to each text."""
        spelt = spell(texts, self.variant)
        if self.variant == "words":
            words = [[*text.split(), END] for text in spelt]
            symbols = np.array([word for text in words for word in text], dtype=object)
            return symbols, np.fromiter(map(len, words), np.int64)
        points = END.join([*spelt, ""]).encode("utf-32-le", "surrogatepass")
        return np.frombuffer(points, "<i4"), np.fromiter(map(len, spelt), np.int64) + 1

    def _extend(
        self, found: np.ndarray, length: int, codes: np.ndarray, sizes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Where a known shorter gram is followed by a known symbol, and a key for the two."""
        before = np.roll(found[length - 1], 1)
        if length > 1:
            before[np.cumsum(sizes) - sizes] = -1  # No gram spans two texts.
        ends = np.flatnonzero((before >= 0) & (codes >= 0))
        return ends, before[ends].astype(np.int64) * len(self.alphabet) + codes[ends]

    def _tally(self, found: np.ndarray, sizes: np.ndarray) -> sparse.csr_array:
        row_starts = np.arange(len(sizes) + 1) * len(self)
        cells = (found + np.repeat(row_starts[:-1], sizes))[found >= 0]
        cells, counts = np.unique(cells, return_counts=True)
        parts = counts.astype(np.int32), cells % len(self), np.searchsorted(cells, row_starts)
        return sparse.csr_array(parts, shape=(len(sizes), len(self)))

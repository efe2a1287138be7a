"""What all field types do to text. Every function works on a column's distinct values."""

import re
import unicodedata
from collections.abc import Callable
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii

Texts: TypeAlias = pa.StringArray

# Other scripts keep their letters: transliteration would merge names that only sound alike.
LATIN_EXTRAS = re.compile("[\u00c0-\u024f\u02b0-\u036f\u1e00-\u1eff\u2018\u2019]")
LONGEST_NAME = 256  # Edit distance is quadratic, and only free text is ever longer.


def plain(values: Texts) -> Texts:
    """Lower-case words with single spaces, without punctuation or Latin accents.

    >>> plain(pa.array([" O'Neil-Müller ", "Иванов"])).to_pylist()
    ['oneil muller', 'иванов']
    """
    values = where(pc.invert(pc.string_is_ascii(values)), pc.ascii_lower(values), _fold)
    return where(pc.invert(pc.ascii_is_alnum(values)), values, _split_words)


def name(values: Texts) -> Texts:
    """Plain words, cut to the length of the longest name."""
    return where(pc.greater(pc.binary_length(values), LONGEST_NAME), plain(values), _shorten)


def code(values: Texts) -> Texts:
    """Drop what a spreadsheet or a typist adds or loses.

    >>> code(pa.array(["01234", "1234.0", "SW1A 1AA", "000"])).to_pylist()
    ['1234', '1234', 'sw1a1aa', '0']
    """
    whole = where(pc.match_substring(values, ".0"), values, replacing(r"^(\d+)\.0+$", r"\1"))
    compact = pc.replace_substring(name(whole), " ", "")
    return where(pc.starts_with(compact, "0"), compact, replacing(r"^0+(\d+)$", r"\1"))


def present(values: Texts) -> Texts:
    """The values that have a letter or a digit."""
    return values.filter(pc.match_substring_regex(values, r"[\pL\pN]"))


def share(values: Texts, pattern: str) -> float:
    """The share of the values in which the pattern is found."""
    return pc.match_substring_regex(values, pattern).true_count / max(len(values), 1)


def where(chosen: pa.BooleanArray, values: Texts, change: Callable[[Texts], Texts]) -> Texts:
    """Spare most values a slow change that only some need."""
    if not chosen.true_count:
        return values
    return pc.replace_with_mask(values, chosen, change(values.filter(chosen)))


def replacing(pattern: str, replacement: str) -> Callable[[Texts], Texts]:
    return lambda values: pc.replace_substring_regex(values, pattern, replacement)


def nfkc(values: Texts) -> Texts:
    return pa.array(unicodedata.normalize("NFKC", value) for value in values.to_pylist())


def _fold(values: Texts) -> Texts:
    composed = nfkc(values).to_pylist()
    return pa.array(LATIN_EXTRAS.sub(lambda m: anyascii(m[0]), v).casefold() for v in composed)


def _split_words(values: Texts) -> Texts:
    joined = pc.replace_substring(values, "'", "")
    # Unicode classes take milliseconds to compile, which counts in a small job.
    kept = "a-z0-9" if pc.all(pc.string_is_ascii(values)).as_py() else r"\pL\pN\pM"
    spaced = replacing(f"[^{kept} ][^{kept}]*| [^{kept}]+", " ")(joined)
    return pc.ascii_trim_whitespace(spaced)


def _shorten(values: Texts) -> Texts:
    return pc.ascii_rtrim_whitespace(pc.utf8_slice_codeunits(values, 0, LONGEST_NAME))

"""Standard forms for each kind of value. Every function works on distinct values."""

import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii

Texts: TypeAlias = pa.StringArray

# Other scripts keep their letters: transliteration would merge names that only sound alike.
LATIN_EXTRAS = re.compile("[\u00c0-\u024f\u02b0-\u036f\u1e00-\u1eff\u2018\u2019]")
LONGEST_NAME = 256  # Edit distance is quadratic, and only text is ever longer.
ABBREVIATIONS = {
    "apartment": "apt", "av": "ave", "avenue": "ave", "boulevard": "blvd", "circle": "cir",
    "close": "cl", "court": "ct", "crescent": "cres", "drive": "dr", "east": "e",
    "gardens": "gdns", "highway": "hwy", "lane": "ln", "mount": "mt", "north": "n",
    "parkway": "pkwy", "place": "pl", "road": "rd", "saint": "st", "south": "s", "square": "sq",
    "strasse": "str", "street": "st", "suite": "ste", "terrace": "ter", "west": "w",
}  # fmt: skip


def plain(values: Texts) -> Texts:
    """Lower-case words with single spaces, without punctuation or Latin accents.

    >>> plain(pa.array([" O'Neil-Müller ", "Иванов"])).to_pylist()
    ['oneil muller', 'иванов']
    """
    values = _where(pc.invert(pc.string_is_ascii(values)), pc.ascii_lower(values), _fold)
    return _where(pc.invert(pc.ascii_is_alnum(values)), values, _split_words)


def name(values: Texts) -> Texts:
    return _where(pc.greater(pc.binary_length(values), LONGEST_NAME), plain(values), _shorten)


def code(values: Texts) -> Texts:
    """Drop what a spreadsheet or a typist adds or loses.

    >>> code(pa.array(["01234", "1234.0", "SW1A 1AA", "000"])).to_pylist()
    ['1234', '1234', 'sw1a1aa', '0']
    """
    whole = _where(pc.match_substring(values, ".0"), values, _replacing(r"^(\d+)\.0+$", r"\1"))
    compact = pc.replace_substring(name(whole), " ", "")
    return _where(pc.starts_with(compact, "0"), compact, _replacing(r"^0+(\d+)$", r"\1"))


def address(values: Texts) -> Texts:
    """
    >>> address(pa.array(["16 Main Street", "2nd Av."])).to_pylist()
    ['16 main st', '2 ave']
    """
    split = pc.split_pattern(name(values), " ")
    words = split.flatten()
    words = _where(pc.less(words, "a"), words, _replacing(r"^(\d+)(st|nd|rd|th)$", r"\1"))
    known = pc.index_in(words, pa.array(ABBREVIATIONS.keys()))
    words = pc.coalesce(pa.array(ABBREVIATIONS.values()).take(known), words)
    return pc.binary_join(pa.ListArray.from_arrays(split.offsets, words), " ")


def number(values: Texts, decimal: str) -> Texts:
    """
    >>> number(pa.array(["$1,024.50", "-3.0", "1.5E+04", "none"]), ".").to_pylist()
    ['1024.5', '-3', '15000', '']
    """
    values = _where(pc.invert(pc.string_is_ascii(values)), values, _nfkc)
    scientific = pc.match_substring_regex(values, r"^-?\d([.,]\d+)?[eE][-+]?\d\d?$")
    values = _where(scientific, values, lambda some: _written_out(some, decimal))
    digits = pc.replace_substring(_replacing(rf"[^-\d{decimal}]", "")(values), decimal, ".")
    return _replacing(r"\.0*$|(\.\d*[1-9])0+$", r"\1")(digits)


def coordinates(values: Texts) -> Texts:
    """
    >>> coordinates(pa.array(["(51.50, -0.12)", "51,50"])).to_pylist()
    ['51.50 -0.12', '51.50']
    """
    pointed = _replacing(r"^([^.]*\d),(\d+)$", r"\1.\2")(values)
    return pc.ascii_trim_whitespace(_replacing(r"[^-\d.]+", " ")(pointed))


def items(values: Texts) -> Texts:
    """Each item is cleaned apart, and the marks between them become words of their own.

    >>> items(pa.array(["Ann Lee,Bo Wu; ;"])).to_pylist()
    ['ann lee ; bo wu']
    """
    split = pc.split_pattern_regex(values, "[;,|]")
    joined = pc.binary_join(pa.ListArray.from_arrays(split.offsets, plain(split.flatten())), " ; ")
    return pc.ascii_trim(_replacing("( ; )+", " ; ")(joined), " ;")


def _where(chosen: pa.BooleanArray, values: Texts, change: Callable[[Texts], Texts]) -> Texts:
    """Spare most values a dear change that only some need."""
    if not chosen.true_count:
        return values
    return pc.replace_with_mask(values, chosen, change(values.filter(chosen)))


def _replacing(pattern: str, replacement: str) -> Callable[[Texts], Texts]:
    return lambda values: pc.replace_substring_regex(values, pattern, replacement)


def _nfkc(values: Texts) -> Texts:
    return pa.array(unicodedata.normalize("NFKC", value) for value in values.to_pylist())


def _written_out(values: Texts, decimal: str) -> Texts:
    numbers = (Decimal(value.replace(",", ".")) for value in values.to_pylist())
    return pa.array(f"{number:f}".replace(".", decimal) for number in numbers)


def _fold(values: Texts) -> Texts:
    composed = _nfkc(values).to_pylist()
    return pa.array(LATIN_EXTRAS.sub(lambda m: anyascii(m[0]), v).casefold() for v in composed)


def _split_words(values: Texts) -> Texts:
    joined = pc.replace_substring(values, "'", "")
    # Unicode classes take milliseconds to compile, which counts in a small job.
    kept = "a-z0-9" if pc.all(pc.string_is_ascii(values)).as_py() else r"\pL\pN\pM"
    spaced = _replacing(f"[^{kept} ][^{kept}]*| [^{kept}]+", " ")(joined)
    return pc.ascii_trim_whitespace(spaced)


def _shorten(values: Texts) -> Texts:
    return pc.ascii_rtrim_whitespace(pc.utf8_slice_codeunits(values, 0, LONGEST_NAME))

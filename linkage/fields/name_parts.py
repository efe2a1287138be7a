"""Split people's names into given name, middle names and surname.

A form lists what the words of a three-word name are, as in "surname given middle". A shorter name
lacks the middle one, and a longer name has more of them. A comma always follows the surname.
"""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.arrays import Ints, Mask
from linkage.errors import InputError
from linkage.fields import spelling
from linkage.fields.spelling import Texts, replacing, where

PARTS = GIVEN, MIDDLE, SURNAME = "given", "middle", "surname"
TITLES = (
    "mr|mrs|ms|miss|mx|mister|dr|doctor|prof|professor|sir|dame|rev|revd|reverend|hon|capt|sgt|lt"
    "|herr|frau|dipl|mme|mlle|monsieur|madame|sra|srta|senor|senora|dra|sig|dott|dhr|mevr"
    "|shri|smt"
)
GENERATIONS = {
    "sr": "1", "snr": "1", "senior": "1", "jr": "2", "jnr": "2", "junior": "2",
    "ii": "2", "2nd": "2", "iii": "3", "3rd": "3", "iv": "4", "4th": "4",
}  # fmt: skip
SUFFIXES = "|".join([*GENERATIONS, "phd|md|dds|dvm|esq|obe|mbe|cbe|rn|cpa|mba|msc|bsc|lcsw"])
PARTICLES = (
    "van|von|der|den|de|del|della|di|da|das|do|dos|du|la|las|le|los|ten|ter|zu|af|al|el|bin|ibn"
    "|st|mac|mc"
)
MOST_WORDS = 12
UNSPACED = r"^([\p{Han}\p{Hangul}])([\p{Han}\p{Hangul}]{1,2})$"  # The surname is one character.


def without_titles(cleaned: Texts) -> Texts:
    """Drop titles and suffixes from plain words, unless they are all there is.

    >>> without_titles(pa.array(["prof dr ann lee", "lee jr", "miss"])).to_pylist()
    ['ann lee', 'lee', 'miss']
    """
    pattern = rf"^(({TITLES}) )+|( ({SUFFIXES}))+$"
    return where(pc.match_substring(cleaned, " "), cleaned, replacing(pattern, ""))


def without_credentials(names: Texts) -> Texts:
    """Drop the capitals that follow a whole name in small letters, where they are no generation.

    >>> without_credentials(pa.array(["Su Park, RN, PA-C", "Park, AJ", "Bo Li, II"])).to_pylist()
    ['Su Park', 'Park, AJ', 'Bo Li, II']
    """
    whole = r"[^,]*\p{Ll}[^,]* [^,]*\p{Ll}"
    pattern = rf"^({whole})(, ?[A-HJ-Z]\.?[A-QS-Z][A-Z.-]{{0,6}})+$"
    return where(pc.match_substring(names, ","), names, replacing(pattern, r"\1"))


def part_of_names(names: Texts, form: str, part: str) -> Texts:
    """
    >>> names = pa.array(["Dr. Ann B. van der Zee", "Lee Jr., Bo", "Wu"])
    >>> [part_of_names(names, "given middle surname", part).to_pylist() for part in PARTS]
    [['Ann', 'Bo', ''], ['B.', '', ''], ['van der Zee', 'Lee', 'Wu']]
    """
    order = tuple(form.split())
    if not {GIVEN} <= set(order) <= set(PARTS) or len(order) > 3:
        raise InputError(
            f"the form {form!r} should have up to three of the words {', '.join(PARTS)}, "
            "as in 'surname given middle'."
        )
    split = pc.utf8_split_whitespace(_spaced(names))
    words, owners = split.flatten(), pc.list_parent_indices(split).to_numpy()
    chosen = _roles(words, owners, order) == PARTS.index(part)
    offsets = np.searchsorted(owners[chosen], np.arange(len(names) + 1)).astype(np.int32)
    return pc.binary_join(pa.ListArray.from_arrays(offsets, words.filter(chosen)), " ")


def _spaced(names: Texts) -> Texts:
    """Commas become words, and nicknames in brackets or quotes go."""
    names = where(pc.invert(pc.string_is_ascii(names)), names, replacing(UNSPACED, r"\1 \2"))
    names = replacing(r'\([^()]*\)|"[^"]*"', " ")(without_credentials(names))
    return pc.replace_substring(pc.replace_substring(names, ",", " , "), ".", ". ")


def _roles(words: Texts, owners: Ints, order: tuple[str, ...]) -> Ints:
    """Each word's position in `PARTS`, or -1. `owners` says which name it is in."""

    def total(marked: Mask) -> Ints:
        return np.bincount(owners, marked).astype(int)[owners]

    def before(marked: Mask) -> Ints:
        earlier: Ints = np.cumsum(marked) - marked
        return earlier - earlier[starts]

    def among(listed: str) -> Mask:
        return pc.is_in(plain, pa.array(listed.split("|"))).to_numpy(zero_copy_only=False)[codes]

    starts, encoded = np.searchsorted(owners, owners), words.dictionary_encode()
    plain, codes = spelling.plain(encoded.dictionary), encoded.indices.to_numpy()
    spelt, past_comma = ~among(""), before(pc.equal(words, ",").to_numpy(False)) > 0
    # Senior and Dame are surnames too, so a title must precede a name, and a suffix follow one.
    titles, suffixes = among(TITLES), among(SUFFIXES)
    plainly_named = spelt & ~titles & ~suffixes
    titles &= before(plainly_named) < total(plainly_named)
    suffixes &= (before(spelt) > 0) & (total(plainly_named) > (SURNAME in order))
    named = spelt & ~titles & ~suffixes

    inverted = (total(named & past_comma) > 0) & (SURNAME in order)
    ordered = named & (past_comma | ~inverted)
    place, count = before(ordered), total(ordered)
    particles = among(PARTICLES) & ordered
    if order[0] == GIVEN:
        particles &= (place > 0) & (place < count - 1)
    else:  # Van and Le are names of their own where the given name comes last.
        particles &= (before(particles) == place) & (place < count - 2) & (MIDDLE not in order[:2])
    # A particle counts as one name with the word that follows it.
    place, count = (
        np.minimum(measure(ordered & ~particles), most)
        for measure, most in ((before, MOST_WORDS - 1), (total, MOST_WORDS))
    )
    after_comma = tuple(part for part in order if part != SURNAME)
    roles = np.where(inverted, _table(after_comma)[count, place], _table(order)[count, place])
    return np.where(ordered, roles, np.where(named, PARTS.index(SURNAME), -1))


@cache
def _table(order: tuple[str, ...]) -> Ints:
    """The role of each place, in a name of each length."""
    table = np.zeros((MOST_WORDS + 1, MOST_WORDS), np.int8)
    essential = [part for part in dict.fromkeys(order) if part != MIDDLE]
    middle = order.index(MIDDLE) if MIDDLE in order else order.index(GIVEN) + order.count(GIVEN)
    for count in range(1, MOST_WORDS + 1):
        if count >= len(order):
            roles = [*order[:middle], *[MIDDLE] * (count - len(order)), *order[middle:]]
        else:  # A lone word is taken for the surname. If it is not, comparing crosswise finds it.
            roles = essential if count == len(essential) else [SURNAME]
        table[count, :count] = [*map(PARTS.index, roles)]
    return table

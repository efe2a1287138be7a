"""Split a column of people's names into parts, having found in what order it is written.

Compared whole, the names of two siblings are half alike, and no field says that they are relatives.
"""

from collections import Counter
from dataclasses import dataclass, field, replace

import pyarrow.compute as pc

from linkage.clean.name_roles import Behaviour
from linkage.clean.sources import Source
from linkage.fields import spelling
from linkage.fields.layout import FieldLayout
from linkage.fields.name_parts import GIVEN, MIDDLE, SURNAME, UNSPACED, without_credentials
from linkage.fields.names import (
    FullName,
    GivenName,
    MiddleName,
    Name,
    NamePart,
    Surname,
    share_with_given_names,
)
from linkage.fields.parts import Part, of_type, replaced
from linkage.fields.sample import overlap
from linkage.read.layout import Layout

GIVEN_FIRST, SURNAME_FIRST = f"{GIVEN} {MIDDLE} {SURNAME}", f"{SURNAME} {GIVEN} {MIDDLE}"
THING_HEADER = r"site|shop|store|school|product|place|branch|facility|restaurant|hotel|brand|street"
CLEAR = 0.15  # A difference between two shares of a sample that is more than chance.
FEWEST_WORDS = 60  # Names have at least so many different ones, and remarks or states may not.


@dataclass
class Vocabulary:
    """The words of the given names and surnames in the files that are already understood."""

    given: Counter[str] = field(default_factory=Counter)
    surnames: Counter[str] = field(default_factory=Counter)

    def learn(self, parts: list[Part]) -> None:
        for words, kind in ((self.given, GivenName), (self.surnames, Surname)):
            for part in of_type(parts, kind)[:1]:
                words.update(part.latin_words)

    def fit(self, given: Part, surname: Part) -> float:
        """How much better these fit their roles than the other way round."""
        if not self.given:
            return (share_with_given_names(given) - share_with_given_names(surname)) / 2
        return self._as_given(given) - self._as_given(surname)

    def _as_given(self, part: Part) -> float:
        return overlap(part.latin_words, self.given) - overlap(part.latin_words, self.surnames)


def with_names_split(files: list[list[Part]], sources: list[Source]) -> list[list[Part]]:
    return _with_middle_names_split(_with_full_names_split(files, sources))


def _with_full_names_split(files: list[list[Part]], sources: list[Source]) -> list[list[Part]]:
    """Every file must then have a given name and a surname, or none is split."""
    known, wholes = Vocabulary(), {}
    for file, parts in enumerate(files):
        if of_type(parts, GivenName) and of_type(parts, Surname):
            known.learn(parts)
        elif whole := _own_full_name(Behaviour(parts, sources[file])):
            wholes[file] = whole
        else:
            return files
    split = list(files)
    for file in sorted(wholes, key=lambda file: -wholes[file].word_counts.total()):
        form = _form(wholes[file], Behaviour(files[file], sources[file]), known)
        if form is None:
            return files
        pieces = [_piece(wholes[file], kind, form) for kind in (GivenName, MiddleName, Surname)]
        known.learn(pieces)
        split[file] = replaced(files[file], wholes[file], *(p for p in pieces if p.codes))
    return split


def _own_full_name(file: Behaviour) -> Part | None:
    unspaced = [part for part in of_type(file.parts, Name) if part.share(UNSPACED) > 0.8]
    names = [
        part
        for part in of_type(file.parts, FullName) + unspaced
        if 2 * len(part.codes) > len(part.texts)
        and len(part.word_counts) >= min(part.word_counts.total() / 2, FEWEST_WORDS)
        and not part.headed(THING_HEADER)
    ]
    headed = [part for part in names if FullName().is_headed_as_name(part.label)]
    texts = [part for part in file.parts if part.type.prose]
    if texts and not file.has_births:
        # Beside a title or a firm, a person is its author or its director.
        titled = any(part.type.is_headed_as_name(part.label) for part in texts)
        return None if titled else next(iter(headed), None)
    return next(iter(headed or names), None)


def _piece(whole: Part, kind: type[NamePart], form: str) -> Part:
    texts = kind().extract(whole.texts, form)
    return Part(whole.headers, texts, kind.name, FieldLayout(form=form), piece=kind.name)


def _form(whole: Part, file: Behaviour, known: Vocabulary) -> str | None:
    """What the words of the names are, or None if nothing shows that they are people's."""
    inverted = pc.match_substring(without_credentials(whole.texts), ",")
    plain = replace(whole, texts=pc.if_else(inverted, "", whole.texts))
    if 10 * len(plain.codes) < len(whole.codes):
        # A comma settles the order. Towns are so written with their states, but those are few.
        given = _piece(whole, GivenName, SURNAME_FIRST)
        varied = len(set(given.codes)) > min(FEWEST_WORDS, len(given.codes) / 3)
        return SURNAME_FIRST if varied or file.has_births or known.given else None
    first, last = (_piece(plain, kind, GIVEN_FIRST) for kind in (GivenName, Surname))
    second = _piece(plain, GivenName, SURNAME_FIRST)
    forwards = known.fit(first, last)
    backwards = max(known.fit(second, first), known.fit(last, first))
    if max(forwards, backwards) > CLEAR:
        surname_first: bool | None = backwards > forwards
    else:
        surname_first = file.is_surname(first, last)
    if surname_first is None and not (file.has_births and whole.length > 1.5):
        return None
    return _with_inner_word(plain, first, last, bool(surname_first))


def _with_inner_word(whole: Part, first: Part, last: Part, surname_first: bool) -> str:
    """The middle word of three may be a second surname, or come before the given name."""
    inner = _piece(whole, MiddleName, GIVEN_FIRST)
    usual = SURNAME_FIRST if surname_first else GIVEN_FIRST
    if 2 * len(inner.codes) < len(whole.codes):
        return usual
    surnames, given = (first, last) if surname_first else (last, first)
    words = inner.word_counts
    if overlap(words, surnames.word_counts) > overlap(words, given.word_counts) + CLEAR:
        return f"{SURNAME} {SURNAME} {GIVEN}" if surname_first else f"{GIVEN} {SURNAME} {SURNAME}"
    if surname_first and 2 * len(words) < len(given.word_counts):
        return f"{SURNAME} {MIDDLE} {GIVEN}"
    return usual


def _with_middle_names_split(files: list[list[Part]]) -> list[list[Part]]:
    """Where one file adds middle names to the given name, and another does not."""
    shares = {}
    for file, parts in enumerate(files):
        if len(given := of_type(parts, GivenName)) == 1:
            distinct = pc.unique(GivenName().clean(given[0].texts, Layout()))
            shares[file, given[0]] = spelling.share(distinct, " ")
    files = list(files)
    for (file, part), share in shares.items():
        if not part.piece and share > min(shares.values()) + CLEAR:
            pieces = (_piece(part, kind, f"{GIVEN} {MIDDLE}") for kind in (GivenName, MiddleName))
            files[file] = replaced(files[file], part, *pieces)
    return files

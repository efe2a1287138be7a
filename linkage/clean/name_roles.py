"""Settle which columns are the person's own given name and surname.

In any language, relatives share a surname and not a given name, and a given name tells the sex.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import numpy as np
import pyarrow.compute as pc

from linkage.arrays import Ints
from linkage.clean.coincidence import agreeing, agreeing_apart, collision, whole_blocks
from linkage.clean.column import Column
from linkage.clean.sources import Source
from linkage.fields import Sample, spelling
from linkage.fields.dates import Date, OtherDate
from linkage.fields.names import (
    PLACE_HEADER,
    FullName,
    GivenName,
    MiddleName,
    Name,
    OtherName,
    Surname,
)
from linkage.fields.numbers import AGE_HEADER
from linkage.fields.parts import Part, of_type, replaced
from linkage.read.layout import Layout

MOST_TRIED = 4  # Columns, as a name and as a place.
LEAST_Z = 5
MOST_MISSPELT = 0.5  # Pairs of duplicates that differ in a name, for each pair that agrees.
# Pairs of relatives for each record: the fewest that count, and the fewest that show a parent.
SOME_RELATIVES, MANY_RELATIVES = 0.03, 0.2
CLEAR_RATIO, CLEAR_KAPPA = 3, 0.5


@dataclass(frozen=True)
class Behaviour:
    """How names behave beside the other `parts` of one file."""

    parts: list[Part]
    source: Source

    @cached_property
    def has_births(self) -> bool:
        """Whether some column gives ages or dates of birth."""
        for part in of_type(self.parts, Date):
            dates = Date().clean(part.texts, Layout(date_order="dmy"))
            if Date().identifies(Sample(part.headers, dates), people=True):
                return True
        return any(part.kind == "birth_year" or part.headed(AGE_HEADER) for part in self.parts)

    def is_surname(self, first: Part, second: Part) -> bool | None:
        """Whether `first` is the surname and `second` the given name. None if nothing shows it."""
        ours, theirs = self.sex_told(first, second), self.sex_told(second, first)
        if not self.has_births and max(ours, theirs) < CLEAR_KAPPA:
            return None  # They may not be people's names at all.
        shared = self.relatives_sharing(first, second), self.relatives_sharing(second, first)
        if max(shared) > CLEAR_RATIO * min(shared):
            return shared[0] > shared[1]
        return ours < theirs if abs(ours - theirs) > CLEAR_KAPPA else None

    def relatives_sharing(self, name: Part, other: Part) -> float:
        """For each record, the pairs beyond chance that share a place and `name`, but not `other`.

        Any varied column may be the place, such as a street or a household's number.
        """
        headers = {h for part in self.parts for h in part.headers} - {*name.headers, *other.headers}
        columns = (self.source.columns[header] for header in sorted(headers, key=str.lower))
        places = sorted((c for c in columns if 0 < collision(c) < 0.1), key=collision)
        most = 0.0
        for place in places[:MOST_TRIED]:
            rows = _sampled(place)
            homes = _plain(place.take(rows).texts()).codes
            shared, differing = self._column(name, rows), self._column(other, rows).codes
            neighbours = agreeing_apart(differing, homes, np.minimum(shared.codes, 0))
            by_chance = neighbours * collision(shared)
            excess = agreeing_apart(differing, homes, shared.codes) - by_chance
            misspelt = MOST_MISSPELT * agreeing([homes, shared.codes, differing])
            if excess > LEAST_Z * np.sqrt(by_chance + 1) + misspelt:
                most = max(most, excess / len(rows))
        return most if most > SOME_RELATIVES else 0

    def sex_told(self, name: Part, other: Part) -> float:
        """Kappa in a column of two or three codes, among those who share `name` but not `other`."""
        rows = _sampled(self.source.columns[name.headers[0]])
        shared, differing = (self._column(part, rows).codes for part in (name, other))
        most = 0.0
        for part in (p for p in self.parts if p.type.categorical and len(set(p.codes)) <= 3):
            sex = self._column(part, rows)
            pairs = agreeing_apart(differing, shared, np.minimum(sex.codes, 0))
            if pairs > LEAST_Z**2 and (chance := collision(sex)) < 0.7:
                share = agreeing_apart(differing, shared, sex.codes) / pairs
                most = max(most, (share - chance) / (1 - chance))
        return most

    def _column(self, part: Part, rows: Ints) -> Column:
        return _plain(self.source.texts_of(part, rows))


def with_name_roles(parts: list[Part], source: Source) -> list[Part]:
    parts = _with_other_people(parts, Behaviour(parts, source))
    unmarked = [part for part in of_type(parts, Name) if _may_be_one_name(part)]
    given, surnames = of_type(parts, GivenName), of_type(parts, Surname)
    if given and unmarked and not surnames:
        # Beside a given name, the most varied column of single words is the surname.
        return replaced(parts, unmarked[0], unmarked[0].taken_for(Surname.name))
    if given or of_type(parts, FullName):
        return parts
    tried, behaviour = unmarked[:MOST_TRIED], Behaviour(parts, source)
    pairs = [(surnames[0], part) for part in tried] if surnames else permutations(tried, 2)

    def rank(pair: tuple[Part, Part]) -> tuple[bool, bool, float]:
        """Neighbours share a street or a town too, but with far more people than a surname."""
        relatives = behaviour.relatives_sharing(*pair)
        return behaviour.sex_told(*pair[::-1]) < CLEAR_KAPPA, not relatives, round(relatives, 1)

    if found := [pair for pair in pairs if behaviour.is_surname(*pair)]:
        surname, name = min(found, key=rank)
        parts = replaced(parts, name, name.taken_for(GivenName.name))
        parts = replaced(parts, surname, surname.taken_for(Surname.name))
    return parts


def _may_be_one_name(part: Part) -> bool:
    """Not a place, nor a whole Chinese or Korean name, which has no spaces but three characters."""
    whole = part.share(r"^[\p{Han}\p{Hangul}]{3}$") > 0.3
    return part.length < 1.25 and not whole and not part.headed(PLACE_HEADER)


def _with_other_people(parts: list[Part], behaviour: Behaviour) -> list[Part]:
    """A mother's name is not the person's own, unless the file has no other."""
    names = of_type(parts, GivenName, MiddleName, Surname, FullName)
    if not all(part.of_another for part in names):
        for part in (part for part in parts if part.of_another):
            if part in names or type(part.type) is Name:
                parts = replaced(parts, part, part.taken_for(OtherName.name))
            elif part.type.anchors_person:
                parts = replaced(parts, part, part.taken_for(OtherDate.name))
    # Under any header, a given name that a household shares is a parent's.
    given = [part for part in of_type(parts, GivenName) if part.length < 1.3]
    for name, own in permutations(given[:MOST_TRIED], 2):
        if {name, own} <= {*parts} and behaviour.relatives_sharing(name, own) > MANY_RELATIVES:
            parts = replaced(parts, name, name.taken_for(OtherName.name))
    return parts


def _sampled(column: Column) -> Ints:
    return whole_blocks(Column(pc.utf8_lower(column.values), column.codes))


def _plain(texts: spelling.Texts) -> Column:
    column = Column.of(texts)
    return column.recode(spelling.name(column.values))

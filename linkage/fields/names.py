"""Names: of people, in whole or in part, and of anything else."""

from collections import Counter
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc
from nicknames import name_triplets

from linkage.arrays import Mask
from linkage.fields import name_parts, spelling
from linkage.fields.base import FieldType, Sign, Veto
from linkage.fields.name_parts import (
    GENERATIONS,
    part_of_names,
    without_credentials,
    without_titles,
)
from linkage.fields.sample import Sample
from linkage.fields.spelling import Texts
from linkage.read.layout import Layout

GIVEN_NAME_HEADER = (
    "first|given|fore|christian|nick|vo+rnaa?m|forna[mv]n|prenom|nombre|etunimi"
    "|^(nome|fname|imie|имя|名)$"
)
MIDDLE_NAME_HEADER = "middle|patronym|^(mname|mi|отчество)$"
SURNAME_HEADER = (
    "surname|last|family|maiden|nachname|geburtsname|achternaam|e[ft]terna[mv]n|cognome|apellido"
    "|sobrenome|sukunimi|nazwisko|^(nom|lname|фамилия|姓)$"
)
ALIAS_HEADER = r"maiden|birth|geburts|naissance|former|prev|alias|\baka\b|alt|nick|prefer|known as"
PLACE_HEADER = r"\b(city|town|village|suburb|neighbou?rhood|district|county|region|country)\b"
ONE_CHARACTER, FEW_CODES = r"^[\p{Han}\p{Hangul}]$", 12
INITIALS = r"^\p{Ll}( \p{Ll})*$"
TWINS = Veto("given name", 0.5)  # Twins differ in nothing else.
GENERATION = rf"(?:^| )(?P<suffix>{'|'.join(GENERATIONS)})(?: |$)"


class Name(FieldType):
    """Of a place or a trade, or of whatever no other type claims."""

    name = comparator = "name"
    swappable = may_name_entity = True

    def recognise(self, sample: Sample) -> Sign:
        return Sign.HEADER if sample.length < 4 and sample.headed(PLACE_HEADER) else Sign.GUESS

    def key_forms(self, values: Texts) -> tuple[str, ...]:
        return "prefix", "suffix"


class NamePart(Name):
    """A part of a person's name, in a column of its own or within a longer name."""

    part: str
    personal_name, may_name_entity = True, False

    def extract(self, values: Texts, form: str) -> Texts:
        return part_of_names(values, form, self.part)

    def clean(self, values: Texts, layout: Layout) -> Texts:
        return without_titles(spelling.name(values))


class GivenName(NamePart):
    name = comparator = "given_name"
    suffix = "generation"
    part, veto, anchors_person = name_parts.GIVEN, TWINS, True
    alias_header = ALIAS_HEADER

    def recognise(self, sample: Sample) -> Sign:
        # May and June are among the months too, so there must be more names than those.
        known = len(_given_names() & sample.word_counts.keys())
        varied = known > max(min(len(sample.values) / 10, 8), 1) and not sample.headed(
            SURNAME_HEADER
        )
        if sample.length < 1.6 and varied and share_with_given_names(sample) > 0.3:
            return Sign.VOCABULARY
        headed = sample.length < 2.5 and sample.headed(GIVEN_NAME_HEADER)
        return Sign.HEADER if headed else Sign.NONE

    def key_forms(self, values: Texts) -> tuple[str, ...]:
        return "initial", "prefix", "suffix"

    def shortened(self, values: Texts) -> Mask:
        return pc.match_substring_regex(values, INITIALS).to_numpy(zero_copy_only=False)


class MiddleName(NamePart):
    """Siblings may share it, as they do a patronymic, so it cannot lift the veto on twins."""

    name, comparator = "middle_name", "given_name"
    part, swappable = name_parts.MIDDLE, False

    def recognise(self, sample: Sample) -> Sign:
        only = sample.headed(MIDDLE_NAME_HEADER) and not sample.headed(GIVEN_NAME_HEADER)
        worded = only and sample.length < 2.5 and max(map(len, sample.values)) > 2
        return Sign.VOCABULARY if worded else Sign.NONE

    def key_forms(self, values: Texts) -> tuple[str, ...]:
        return ("initial",)


class Surname(NamePart):
    name, part, shared = "surname", name_parts.SURNAME, True
    alias_header, suffix = ALIAS_HEADER, "generation"

    def recognise(self, sample: Sample) -> Sign:
        headed = sample.headed(SURNAME_HEADER)
        # A few dozen characters name most Chinese and Koreans, so these look like a category.
        if sample.share(ONE_CHARACTER) > 0.9 and (headed or len(sample.word_counts) > FEW_CODES):
            return Sign.VOCABULARY
        return Sign.HEADER if sample.length < 2.5 and headed else Sign.NONE


class Generation(FieldType):
    """Sr, Jr or III, in a column of its own or at the end of a name."""

    name, comparator = "generation", "exact"
    spelt, categorical = False, True
    veto = Veto("generation", 1, firm=True)

    def recognise(self, sample: Sample) -> Sign:
        # Roman numerals alone may number anything.
        named = sample.share(r"(?i)^[js]n?r\.?$") > 0.3
        return Sign.SYNTAX if named else Sign.NONE

    def clean(self, values: Texts, layout: Layout) -> Texts:
        """
        >>> Generation().clean(pa.array(["Jr.", "Lee, Bo II", "Lee"]), Layout()).to_pylist()
        ['2', '2', None]
        """
        [suffixes] = pc.extract_regex(spelling.name(values), GENERATION).flatten()
        return pa.array(GENERATIONS.values()).take(pc.index_in(suffixes, pa.array([*GENERATIONS])))

    def identifies(self, sample: Sample, people: bool) -> bool:
        return people


class FullName(FieldType):
    name = comparator = "full_name"
    personal_name = several_words = anchors_person = True
    veto, suffix = TWINS, "generation"

    def recognise(self, sample: Sample) -> Sign:
        if sample.length >= 5.5:
            return Sign.NONE
        words = [value.split() for value in self.clean(sample.texts, Layout()).to_pylist()]
        if not 1.6 <= sum(map(len, words)) / len(words) < 4.5:
            return Sign.NONE
        # In any language: a few words and no digit, and no word as common as Ltd or Road.
        spelt_out = Counter(word for value in words for word in value if word[1:])
        commonest = max(spelt_out.values(), default=len(words))
        shaped = (
            sum(2 <= len(value) <= 4 for value in words) > 0.85 * len(words)
            and sample.share(r"[\d&]") < 0.02
            and commonest < 0.15 * len(words) + 2
        )
        return Sign.GUESS if shaped or share_with_given_names(sample) > 0.3 else Sign.NONE

    def clean(self, values: Texts, layout: Layout) -> Texts:
        return without_titles(spelling.name(without_credentials(values)))

    def key_forms(self, values: Texts) -> tuple[str, ...]:
        return "first_word", "last_word"


class OtherName(NamePart):
    """Someone else's name, such as a mother's. It is evidence, but siblings share it."""

    name, comparator = "other_name", "given_name"
    part, swappable = name_parts.GIVEN, False

    def recognise(self, sample: Sample) -> Sign:
        return Sign.NONE  # Only the file's other columns can show that it is not the person's.


def share_with_given_names(sample: Sample) -> float:
    return sum(not _given_names().isdisjoint(value) for value in sample.words) / len(sample.words)


@cache
def _given_names() -> frozenset[str]:
    return frozenset(name for row in name_triplets() for name in (row.name1, row.name2))

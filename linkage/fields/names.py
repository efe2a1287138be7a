"""Names: of people, in whole or in part, and of anything else."""

from collections import Counter
from functools import cache

from nicknames import name_triplets

from linkage.fields.base import FieldType, Sign, Veto
from linkage.fields.sample import Sample
from linkage.fields.spelling import Texts

GIVEN_NAME_HEADER = (
    "first|given|fore|christian|middle|vo+rnaa?m|forna[mv]n|prenom|nombre|etunimi"
    "|^(nome|fname|imie|имя|名)$"
)
SURNAME_HEADER = (
    "surname|last|family|maiden|nachname|achternaam|e[ft]terna[mv]n|cognome|apellido"
    "|sobrenome|sukunimi|nazwisko|^(nom|lname|фамилия|姓)$"
)
TWINS = Veto("given name", 0.5)  # Twins differ in nothing else.


class Name(FieldType):
    """Of a place or a trade, or of whatever no other type claims."""

    name = comparator = "name"
    swappable = may_name_entity = True

    def recognise(self, sample: Sample) -> Sign:
        return Sign.GUESS

    def key_forms(self, values: Texts) -> tuple[str, ...]:
        return "prefix", "suffix"


class GivenName(Name):
    name = comparator = "given_name"
    personal_name, may_name_entity = True, False
    veto = TWINS

    def recognise(self, sample: Sample) -> Sign:
        varied = len(set(sample.values)) > 2 and not sample.headed(SURNAME_HEADER)
        if sample.length < 1.6 and varied and share_with_given_names(sample) > 0.3:
            return Sign.VOCABULARY
        headed = sample.length < 2.5 and sample.headed(GIVEN_NAME_HEADER)
        return Sign.HEADER if headed else Sign.NONE

    def key_forms(self, values: Texts) -> tuple[str, ...]:
        return "initial", "prefix", "suffix"


class Surname(Name):
    name = "surname"
    personal_name, shared, may_name_entity = True, True, False

    def recognise(self, sample: Sample) -> Sign:
        return Sign.HEADER if sample.length < 2.5 and sample.headed(SURNAME_HEADER) else Sign.NONE


class FullName(FieldType):
    name = comparator = "full_name"
    personal_name = several_words = True
    veto = TWINS

    def recognise(self, sample: Sample) -> Sign:
        if not 1.6 <= sample.length < 4.5:
            return Sign.NONE
        # In any language: a few words and no digit, and no word as common as Ltd or Road.
        words = sample.words
        commonest = max(Counter(word for value in words for word in value).values())
        shaped = (
            sum(2 <= len(value) <= 4 for value in words) > 0.85 * len(words)
            and sample.share(r"[\d&]") < 0.02
            and commonest < 0.15 * len(words) + 2
        )
        return Sign.GUESS if shaped or share_with_given_names(sample) > 0.3 else Sign.NONE

    def key_forms(self, values: Texts) -> tuple[str, ...]:
        return "first_word", "last_word"


def share_with_given_names(sample: Sample) -> float:
    return sum(not _given_names().isdisjoint(value) for value in sample.words) / len(sample.words)


def unmarked_surname(types: dict[Sample, FieldType]) -> Sample | None:
    """Beside a given name, the most varied column of single words is the surname."""
    classes = {sample: type(field_type) for sample, field_type in types.items()}
    if GivenName not in classes.values() or Surname in classes.values():
        return None
    names = (s for s in classes if classes[s] is Name and s.share(" ") < 0.25)
    return max(names, key=lambda sample: len(set(sample.values)), default=None)


@cache
def _given_names() -> frozenset[str]:
    return frozenset(name for row in name_triplets() for name in (row.name1, row.name2))

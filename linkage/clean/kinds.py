"""What kind of thing a column holds, judged from its values. Its header only settles doubt."""

import re
from collections import Counter
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc
from nicknames import name_triplets

from linkage.clean import text
from linkage.clean.dates import date_share
from linkage.job import Kind

STREET_WORDS = {*text.ABBREVIATIONS.values(), "rue", "via", "calle", "rua", "way"} - set("nsew")
STREET_ENDINGS = r"[a-z]{3,}(strasse|str|weg|allee|platz|gasse|straat|laan|gatan|vagen|vej|katu)"
# Matched against a header in lower case, without accents or punctuation.
HINTS = {
    "given_name": "first|given|fore|christian|middle|vo+rnaa?m|forna[mv]n|prenom|nombre|etunimi"
    "|^(nome|fname|imie|имя|名)$",
    "surname": "surname|last|family|maiden|nachname|achternaam|e[ft]terna[mv]n|cognome|apellido"
    "|sobrenome|sukunimi|nazwisko|^(nom|lname|фамилия|姓)$",
    "address": "addr|street|strasse|adres|indirizzo|direccion|endereco|адрес",
    "date": "date|dob|birth|born|datum|geburt|naissance|fecha|nascita|дата",
    "number": r"\b(age|alter|edad|eta|idade|leeftijd)\b|price|amount|income|height|weight|cost"
    "|salary",
    "year": r"year|yyyy|yob|jahr|jaar|\b(yr|annee|ann?o)\b",
    "month": r"month|monat|maand|\b(mon|mm|mob|mois|mese?)\b",
    "day": r"(day|tag|dag)\b|\b(dd|jour|dia|giorno)\b",
    "phone": r"phone|mobil|telefo|\b(tel|cell)\b",
    "latitude": r"\blat|breite",
    "longitude": r"\blon|\blng|lange",
    "bookkeeping": r"\b(created|updated|modified|loaded|imported|exported|timestamp)",
}


def hinted(role: str, header: str) -> bool:
    return re.search(HINTS[role], _plain(header)) is not None


def kind_of(sample: pa.StringArray, header: str) -> Kind:
    """Judge a sample of a column's records, none of them missing.

    >>> kind_of(pa.array(["7 Mar 1984", "25/12/1990"]), "v1"), kind_of(pa.array(["Uwe"]), "Vorname")
    ('date', 'given_name')
    """
    values = text.name(sample).to_pylist()
    # Near misses mean nothing among a few values, or among short ones.
    repetitive = len(set(values)) <= min(30 if max(map(len, values)) <= 3 else 8, len(values) / 4)
    if share(sample, r"\d") > 0.3 and (kind := _kind_of_figures(sample, header, repetitive)):
        return kind
    return _kind_of_words(sample, values, header, repetitive)


def role_of(sample: pa.StringArray, header: str) -> str | None:
    """The piece of a date or of coordinates that a column could be."""
    if share(sample, r"^-?\d{1,3}[.,]\d{2,}$") > 0.8:
        return next((role for role in ("latitude", "longitude") if hinted(role, header)), None)
    values = text.code(sample)
    # Other small numbers seldom spread as widely as months and days do.
    variety = len(pc.unique(values)) / min(len(values) / 40, 1)
    if share(values, r"^(1[6-9]|20)\d\d$") > 0.9:
        return "year"
    if hinted("month", header) and share(values, r"^(\d|1[0-2]|[a-z]{3,10})$") > 0.9:
        return "month"
    if share(values, r"^(\d|1[0-2])$") > 0.9 and not hinted("day", header):
        return "month" if variety >= 10 else None
    if share(values, r"^([12]?\d|3[01])$") > 0.9:
        return "day" if variety >= 20 or hinted("day", header) else None
    return None


def share(values: pa.StringArray, pattern: str) -> float:
    return pc.match_substring_regex(values, pattern).true_count / max(len(values), 1)


def _kind_of_figures(sample: pa.StringArray, header: str, repetitive: bool) -> Kind | None:
    if share(sample, r"^\(?-?\d{1,2}\.\d{3,}[,; ]+-?\d{1,3}\.\d{3,}\)?$") > 0.8:
        return "coordinates"
    if date_share(sample) > (0.4 if hinted("date", header) else 0.7):
        return "date"
    if share(sample, r"^[-+$€£ ]*\d[\d.,]*([eE][-+]\d+)?[ €%]*$") > 0.9:
        measured = share(sample, r"[$€£%]|[.,]\d*[1-9]") > 0.2
        if measured or hinted("number", header) or role_of(sample, header) == "year":
            return "number"
        return "category" if repetitive else "code"
    return "code" if share(sample, r"(?i)^[\da-f-]{16,}$") > 0.9 else None


def _kind_of_words(
    sample: pa.StringArray, values: list[str], header: str, repetitive: bool
) -> Kind:
    words = [value.split() or [""] for value in values]
    length = sum(map(len, words)) / len(words)
    known = sum(not _given_names().isdisjoint(value) for value in words) / len(words)
    street = rf"(^| )({'|'.join(STREET_WORDS)}|{STREET_ENDINGS})( |$)"

    if length < 8 and share(sample, "@") > 0.7:
        return "code"
    if length < 10 and share(text.address(sample), street) > 0.4:
        return "address"
    if length > 2.5 and share(sample, r"[;|]|,.*,") > 0.3 and (known > 0.4 or length < 6):
        return "list"
    # Two characters are an initial or a flag in most scripts, but a whole name in some.
    if max(map(len, values)) <= 2 and share(sample, r"[\p{Han}\p{Hangul}]") < 0.5:
        return "category"
    if length < 1.6 and known > 0.3 and len(set(values)) > 2 and not hinted("surname", header):
        return "given_name"
    if repetitive:
        return "category"
    if share(sample, r"\d") > 0.7 and length < 3.5 and share(sample, r"\pL{4}") < 0.3:
        return "code"
    if hinted("address", header):
        return "address"
    if length < 2.5 and hinted("given_name", header):
        return "given_name"
    if length < 2.5 and hinted("surname", header):
        return "surname"
    if 1.6 <= length < 4.5 and (known > 0.3 or _shaped_like_full_names(sample, words)):
        return "full_name"
    commonest = Counter(values).most_common(1)[0][1]
    return "text" if length > 2.5 or (length > 1.8 and commonest < 0.02 * len(values)) else "name"


def _shaped_like_full_names(sample: pa.StringArray, words: list[list[str]]) -> bool:
    """In any language: a few words and no digit, and no word as common as Ltd or Road."""
    commonest = Counter(word for value in words for word in value).most_common(1)[0][1]
    regular = sum(2 <= len(value) <= 4 for value in words) / len(words)
    return regular > 0.85 and share(sample, r"[\d&]") < 0.02 and commonest < 0.15 * len(words) + 2


@cache
def _plain(header: str) -> str:
    return text.plain(pa.array([header]))[0].as_py()


@cache
def _given_names() -> frozenset[str]:
    return frozenset(name for row in name_triplets() for name in (row.name1, row.name2))

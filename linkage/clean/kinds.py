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
HINTS = {
    "given_name": "first|given|fore|christian|middle|vorname|pr[eé]nom|nombre|^nome$|^fname",
    "surname": "surname|last|family|maiden|nachname|cognome|apellido|^nom$|^lname",
    "full_name": "name",
    "address": "addr|street|stra(ss|ß)e|adress|indirizzo",
    "date": "date|dob|birth|born",
    "number": r"\bage\b|price|amount|income|height|weight|cost|salary",
    "year": r"year|\byr\b|yyyy|yob",
    "month": r"month|\bmon\b|\bmm\b|\bmob\b",
    "day": r"day\b|\bdd\b",
    "latitude": r"\blat",
    "longitude": r"\blon|\blng",
}


def hinted(role: str, header: str) -> bool:
    return re.search(HINTS[role], header.lower().replace("_", " ")) is not None


def kind_of(sample: pa.StringArray, header: str) -> Kind:
    """Judge a sample of a column's records, none of them missing."""
    values = text.name(sample).to_pylist()
    words = [value.split() or [""] for value in values]
    length = sum(map(len, words)) / len(words)
    distinct = len(set(values))
    # Near misses mean nothing among a few values, or among short ones.
    repetitive = distinct <= min(30 if max(map(len, values)) <= 3 else 8, len(values) / 4)

    if share(sample, r"^\(?-?\d{1,2}\.\d{3,}[,; ]+-?\d{1,3}\.\d{3,}\)?$") > 0.8:
        return "coordinates"
    if date_share(sample) > (0.4 if hinted("date", header) else 0.7):
        return "date"
    if share(sample, r"^[-+$€£ ]*\d[\d.,]*[ €%]*$") > 0.9:
        measured = share(sample, r"[$€£%]|[.,]\d*[1-9]") > 0.2
        if measured or hinted("number", header) or date_part(sample, header) == "year":
            return "number"
        return "category" if repetitive else "code"
    if share(sample, "@") > 0.7 and length < 8:
        return "code"

    streets = sum(not STREET_WORDS.isdisjoint(value.split()) for value in _addresses(sample))
    if length < 10 and streets > 0.4 * len(values):
        return "address"
    known = sum(not given_names().isdisjoint(value) for value in words) / len(words)
    if length > 2.5 and share(sample, r"[;|]|,.*,") > 0.3 and (known > 0.4 or length < 6):
        return "list"
    if max(map(len, values)) <= 2 and sample_is_latin(sample):
        return "category"
    if length < 1.6 and known > 0.3 and distinct > 2 and not hinted("surname", header):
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
    if 1.6 <= length < 4.5 and known > 0.3:
        return "full_name"
    commonest = Counter(values).most_common(1)[0][1]
    return "text" if length > 2.5 or (length > 1.8 and commonest < 0.02 * len(values)) else "name"


def date_part(sample: pa.StringArray, header: str) -> str | None:
    """Whether a column could be the year, month or day of a date."""
    values = text.code(sample)
    distinct = len(pc.unique(values))
    if share(values, r"^(1[6-9]|20)\d\d$") > 0.9:
        return "year"
    if share(values, r"^(\d|1[0-2])$") > 0.9 and not hinted("day", header):
        return "month" if distinct >= 10 or hinted("month", header) else None
    if share(values, r"^([12]?\d|3[01])$") > 0.9:
        return "day" if distinct >= 20 or hinted("day", header) else None
    return None


def share(values: pa.StringArray, pattern: str) -> float:
    return pc.match_substring_regex(values, pattern).true_count / max(len(values), 1)


def sample_is_latin(sample: pa.StringArray) -> bool:
    """Two characters are an initial or a flag in Latin script, but a whole name in others."""
    return share(sample, r"[\p{Han}\p{Hangul}]") < 0.5


@cache
def given_names() -> frozenset[str]:
    return frozenset(name for row in name_triplets() for name in (row.name1, row.name2))


def _addresses(sample: pa.StringArray) -> list[str]:
    return text.address(sample).to_pylist()

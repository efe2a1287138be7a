"""Street addresses."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from linkage.fields import spelling
from linkage.fields.base import FieldType, Sign
from linkage.fields.sample import Sample
from linkage.fields.spelling import Texts, replacing, where
from linkage.read.layout import Layout

HEADER = "addr|street|strasse|adres|indirizzo|direccion|endereco|адрес"
ABBREVIATIONS = {
    "apartment": "apt", "av": "ave", "avenue": "ave", "boulevard": "blvd", "circle": "cir",
    "close": "cl", "court": "ct", "crescent": "cres", "drive": "dr", "east": "e",
    "gardens": "gdns", "highway": "hwy", "lane": "ln", "mount": "mt", "north": "n",
    "parkway": "pkwy", "place": "pl", "road": "rd", "saint": "st", "south": "s", "square": "sq",
    "strasse": "str", "street": "st", "suite": "ste", "terrace": "ter", "west": "w",
}  # fmt: skip
FLAT = "app?t|flat|unit|ste|whg|wohnung|kv|кв"
STREET_WORDS = {*ABBREVIATIONS.values(), "rue", "via", "calle", "rua", "way"} - set("nsew")
STREET_ENDINGS = r"[a-z]{3,}(strasse|str|weg|allee|platz|gasse|straat|laan|gatan|vagen|vej|katu)"
STREET = rf"(^| )({'|'.join(STREET_WORDS)}|{STREET_ENDINGS})( |$)"


class Address(FieldType):
    name, comparator = "address", "edit"
    shared = swappable = several_words = True

    def recognise(self, sample: Sample) -> Sign:
        if sample.length < 10 and spelling.share(self.clean(sample.texts, Layout()), STREET) > 0.4:
            return Sign.VOCABULARY
        return Sign.HEADER if sample.headed(HEADER) else Sign.NONE

    def clean(self, values: Texts, layout: Layout) -> Texts:
        """
        >>> lines = pa.array(["2nd Av.", "Flat 4, 16 Main Street", "4/16 Main St", "16 Main St #4"])
        >>> Address().clean(lines, Layout()).to_pylist()
        ['2 ave', '16 main st apt 4', '16 main st apt 4', '16 main st apt 4']
        """
        marked = pc.or_(pc.match_substring(values, "/"), pc.match_substring(values, "#"))
        lines = abbreviated(where(marked, values, _flats_in_words))
        lines = where(pc.match_substring_regex(lines, rf"\b({FLAT}) "), lines, _flats_last)
        house_last = pc.and_not(
            pc.match_substring_regex(lines, r"^\D+ \d"),
            pc.match_substring_regex(lines, r"^\D* apt "),
        )
        return where(house_last, lines, replacing(r"^(\D+) (\d+[a-z]?)( apt \w+)?$", r"\2 \1\3"))

    def settings(self, values: Texts) -> dict[str, Any]:
        numbered = spelling.share(values[:1000], r"\d") > 0.5
        return {"comparator": "address"} if numbered else {}

    def key_forms(self, values: Texts) -> tuple[str, ...]:
        return ("prefix",)

    def identifies(self, sample: Sample, people: bool) -> bool:
        return True


def abbreviated(values: Texts) -> Texts:
    """Plain words, with street words and ordinals shortened."""
    split = pc.split_pattern(spelling.name(values), " ")
    words = split.flatten()
    words = where(pc.less(words, "a"), words, replacing(r"^(\d+)(st|nd|rd|th)$", r"\1"))
    known = pc.index_in(words, pa.array(ABBREVIATIONS.keys()))
    words = pc.coalesce(pa.array(ABBREVIATIONS.values()).take(known), words)
    return pc.binary_join(pa.ListArray.from_arrays(split.offsets, words), " ")


def _flats_in_words(values: Texts) -> Texts:
    before_house = replacing(rf"(?i)^\s*(?:(?:{FLAT}) ?)?(\w{{1,4}}) ?/ ?(\d+\w? )", r"apt \1 \2")
    return replacing(r"(.)# ?(\w)", r"\1 apt \2")(before_house(values))


def _flats_last(lines: Texts) -> Texts:
    flat = rf"^(.*?)\b(?:(?:{FLAT}) )+(?:no )?(\w?\d+\w?|\w)\b ?(.*)$"
    return pc.ascii_trim_whitespace(replacing(" +", " ")(replacing(flat, r"\1\3 apt \2")(lines)))

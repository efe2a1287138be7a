"""Street addresses."""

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
        >>> Address().clean(pa.array(["16 Main Street", "2nd Av."]), Layout()).to_pylist()
        ['16 main st', '2 ave']
        """
        split = pc.split_pattern(spelling.name(values), " ")
        words = split.flatten()
        words = where(pc.less(words, "a"), words, replacing(r"^(\d+)(st|nd|rd|th)$", r"\1"))
        known = pc.index_in(words, pa.array(ABBREVIATIONS.keys()))
        words = pc.coalesce(pa.array(ABBREVIATIONS.values()).take(known), words)
        return pc.binary_join(pa.ListArray.from_arrays(split.offsets, words), " ")

    def key_forms(self, values: Texts) -> tuple[str, ...]:
        return ("prefix",)

    def identifies(self, sample: Texts, people: bool) -> bool:
        return True

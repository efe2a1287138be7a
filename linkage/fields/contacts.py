"""E-mail addresses and telephone numbers."""

from typing import Any

import pyarrow.compute as pc

from linkage.fields import spelling
from linkage.fields.base import Sign
from linkage.fields.codes import Code
from linkage.fields.sample import Sample
from linkage.fields.spelling import Texts, replacing
from linkage.read.layout import Layout

PHONE_HEADER = r"phone|mobil|movil|telefo|телефон|电话|電話|전화|\b(tel|cell|handy)\d?\b"
WRITTEN_AS_PHONE = r"^\+\d[\d ().-]{8,}|^(1[ -]?)?(\(\d{2,5}\) ?\d{3}|\d{3}[-/. ]+\d{3}[-.]\d{4}$)"
# No country's code begins another's, so one can be cut off without knowing the country.
COUNTRY_CODE = r"1|7|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|\d{3}"
NATIONAL_DIGITS = 10  # What precedes these is a prefix, such as 1, 8 or a country's code.


class Email(Code):
    name = comparator = "email"
    several = True
    separator = r"[;,|]|\s+"

    def recognise(self, sample: Sample) -> Sign:
        return Sign.SYNTAX if sample.share(r"\S@\S+\.") > 0.5 and sample.length < 20 else Sign.NONE

    def clean(self, values: Texts, layout: Layout) -> Texts:
        """
        >>> import pyarrow as pa
        >>> Email().clean(pa.array(["Ann <Ann.Lee+news@Mail.org>", "none"]), Layout()).to_pylist()
        ['annlee@mailorg', '']
        """
        found = pc.extract_regex(values, r"(?P<box>[^\s<:@+]+)(?:\+[^\s@]*)? ?@ ?(?P<host>[^\s>]+)")
        box, host = (
            pc.replace_substring(spelling.name(p.fill_null("")), " ", "") for p in found.flatten()
        )
        return pc.if_else(pc.equal(box, ""), "", pc.binary_join_element_wise(box, host, "@"))

    def settings(self, values: Texts) -> dict[str, Any]:
        return {}

    def key_forms(self, values: Texts) -> tuple[str, ...]:
        return ("mailbox",)


class Phone(Code):
    name, comparator = "phone", "code"
    several = True
    separator = r"[;,|]| / | or "

    def recognise(self, sample: Sample) -> Sign:
        if sample.share(r"(\d\D{0,3}){6}") < 0.5 or sample.share(r"^\d+-\d\d-\d\d$") > 0.5:
            return Sign.NONE
        written = sample.share(WRITTEN_AS_PHONE)
        return Sign.SYNTAX if written > 0.3 or sample.headed(PHONE_HEADER) else Sign.NONE

    def clean(self, values: Texts, layout: Layout) -> Texts:
        """The national number, without its prefixes or an extension.

        >>> import pyarrow as pa
        >>> Phone().clean(pa.array(["+44 (0)7700 900123", "07700-900123 x5"]), Layout()).to_pylist()
        ['7700900123', '7700900123']
        """
        values = replacing(r"(?i)(\d{3}) ?(x|ext\.?|#) ?\d+$", r"\1")(values)
        abroad = pc.match_substring_regex(values, r"^[^\d+]*(\+|00)")
        digits = replacing(r"^[^1-9*]+|[^\d*]", "")(super().clean(values, layout))
        digits = spelling.where(abroad, digits, replacing(rf"^({COUNTRY_CODE})0?(.{{6}})", r"\2"))
        return pc.utf8_slice_codeunits(digits, -NATIONAL_DIGITS)

    def key_forms(self, values: Texts) -> tuple[str, ...]:
        return ("ending",)

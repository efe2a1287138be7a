"""Firms and other organisations: their names, legal forms and tax numbers."""

import pyarrow as pa
import pyarrow.compute as pc

from linkage.fields import spelling
from linkage.fields.base import Sign, Veto
from linkage.fields.codes import Category, Code
from linkage.fields.sample import Sample
from linkage.fields.spelling import Texts, replacing, where
from linkage.fields.text import Text
from linkage.read.layout import Layout

HEADER = (
    r"company|\bfirma?\b|business|organi[sz]ation|employer|supplier|vendor|raison|razon|ragione"
)
TRADING_HEADER = r"trad(e|ing)|\bdba\b|doing business|enseigne|comercial|handelsna"
TAX_HEADER = (
    r"\b(vat|tax ?(id|n[or]|num\w*|ref\w*)|f?ein|tin|abn|siren|cnpj|[cn]if|nip|inn|инн|btw|tva|iva"
    r"|ust|ustid\w*|gstin|kvk|crn|(company|org\w*) (reg\w* )?(number|no|nr))\b"
)
# As plain words with initials joined: each short form, and a pattern for its longer ones.
SPELT_OUT = {
    "plc": "public limited( company)?",
    "llp": "limited liability partnership",
    "llc": "limited liability( company)?",
    "lp": "limited partnership",
    "ltd": "((private|pty|pte|pvt) )?(limited( company)?|ltd)",
    "inc": "incorporated",
    "corp": "corporation",
    "co": "company|cie",
    "gmbh": "gesellschaft mit beschrankter haftung|mbh",
    "ag": "aktiengesellschaft",
    "sa": "societe anonyme|sociedad anonima",
    "sl": "sociedad limitada",
    "ltda": "limitada|lda",
    "spzoo": "sp ?z ?oo",
    "bhd": "sdn bhd",
}
LEADING_FORMS = "ooo|oao|zao|pao|ооо|оао|зао|пао|ао|тов|pt|uab|sia|sarl"  # Or after the name.
LEGAL_FORMS = "|".join(
    (
        *SPELT_OUT.values(),
        *SPELT_OUT,
        "cic|kg|kgaa|ohg|ug|ev|sas|sasu|eurl|snc|srl|spa|slu|de cv|bv|nv|vof|bvba",
        "ab|oy|oyj|as|asa|aps|sro|kft|zrt|doo|kk|pjsc|jsc",
        LEADING_FORMS,
    )
)
LEGAL_FORM = rf"( ({LEGAL_FORMS}))+$|^({LEADING_FORMS}) |(股份)?有限(责任)?公司$|株式会社|주식회사"


class LegalForm(Category):
    """Ltd or GmbH, as written in an organisation's name."""

    name = "legal_form"

    def recognise(self, sample: Sample) -> Sign:
        return Sign.NONE

    def clean(self, values: Texts, layout: Layout) -> Texts:
        """
        >>> names = pa.array(["Lee & Co. Limited", "LEE L.T.D", "Lee"])
        >>> LegalForm().clean(names, Layout()).to_pylist()
        ['ltd', 'ltd', None]
        """
        [found] = pc.extract_regex(_words(values), f"(?P<form>{_uncaptured(LEGAL_FORM)})").flatten()
        distinct = found.dictionary_encode()
        forms = distinct.dictionary
        for short, pattern in SPELT_OUT.items():
            forms = replacing(f".* ({pattern}|{short})$", short)(forms)
        return replacing(".* ", "")(pc.ascii_trim_whitespace(forms)).take(distinct.indices)


class Organisation(Text):
    name, chained = "organisation", True
    separator = r"(?i)[;|]|\b(t/a|d/b/a|dba|trading as|doing business as)\b"
    alias_header, suffix = TRADING_HEADER, LegalForm.name

    def recognise(self, sample: Sample) -> Sign:
        if sample.length < 8 and spelling.share(_words(sample.texts), LEGAL_FORM) > 0.25:
            return Sign.VOCABULARY
        named = sample.headed(f"({HEADER}|{TRADING_HEADER}).*name|^({HEADER})( social\\w*)?$")
        return Sign.HEADER if named and sample.length < 8 and not sample.repetitive else Sign.NONE

    def clean(self, values: Texts, layout: Layout) -> Texts:
        """
        >>> names = pa.array(["The A.B. Lee & Wu Co. Limited", "AB LEE AND WU"])
        >>> Organisation().clean(names, Layout()).to_pylist()
        ['ab lee wu', 'ab lee wu']
        """
        return pc.ascii_trim_whitespace(replacing(f"^the |{LEGAL_FORM}", "")(_words(values)))


class TaxNumber(Code):
    """A firm's number, which its branches share. Registration numbers are of this kind too."""

    name, chained = "tax_number", True
    veto = Veto("tax number", 0.75, firm=True)  # Two slips in nine digits are the same number.

    def recognise(self, sample: Sample) -> Sign:
        numbered = sample.headed(TAX_HEADER) and sample.share(r"(\d\D?){6}") > 0.7
        return Sign.SYNTAX if numbered and sample.share(r"[.,]\d\d?$") < 0.3 else Sign.NONE

    def clean(self, values: Texts, layout: Layout) -> Texts:
        """
        >>> TaxNumber().clean(pa.array(["VAT GB 012 3456 78", "12345678"]), Layout()).to_pylist()
        ['12345678', '12345678']
        """
        # SC and NI begin British company numbers, and tell them from others with their digits.
        countries = (
            "at|be|bg|che|cy|cz|de|dk|ee|el|es|fi|fr|gb|hr|hu|ie|it|lt|lu|lv|mt|nl|no|pl|pt|ro"
            "|se|si|sk|uk|xi"
        )
        affixes = rf"^(vat|ein|tin|abn)?({countries})?0*|(mwst|tva|iva|mva)$"
        return replacing(affixes, "")(super().clean(values, layout))

    def identifies(self, sample: Sample, people: bool) -> bool:
        """Beside a person's name, it may be an employer's."""
        return not people


def _uncaptured(pattern: str) -> str:
    return pattern.replace("(", "(?:")


def _words(values: Texts) -> Texts:
    """Plain words less `and`, which `&` and `+` may replace, with runs of initials joined."""
    split = pc.split_pattern(pc.replace_substring(spelling.name(values), " and ", " "), " ")
    marked = where(
        pc.equal(pc.utf8_length(words := split.flatten()), 1), words, replacing("(.)", r"<\1>")
    )
    joined = pc.binary_join(pa.ListArray.from_arrays(split.offsets, marked), " ")
    return replacing("> <|[<>]", "")(joined)

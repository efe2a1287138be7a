"""Quantities, years of birth, and positions on the globe."""

from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

from linkage.errors import InputError
from linkage.fields.base import FieldType, Sign
from linkage.fields.dates import BIRTH_HEADER, Date, dates_of
from linkage.fields.sample import Sample
from linkage.fields.spelling import Texts, nfkc, replacing, share, where
from linkage.read.layout import IN_JOB, Layout

AGE_HEADER = r"\b(age|alter|edad|eta|idade|leeftijd|alder|wiek|возраст)\d*\b|年[龄齢]|나이"
HEADER = f"{AGE_HEADER}|price|amount|income|height|weight|cost|salary"


class Number(FieldType):
    name = comparator = "number"
    spelt, graded, zero_is_a_value = False, True, True
    alike_from, parsed = 0.95, True

    def recognise(self, sample: Sample) -> Sign:
        if not sample.numeric:
            return Sign.NONE
        measured = sample.share(r"[$€£%]|[.,]\d*[1-9]") > 0.2 or sample.headed(HEADER)
        return Sign.SYNTAX if measured or Date().recognise_piece(sample) == "year" else Sign.NONE

    def clean(self, values: Texts, layout: Layout) -> Texts:
        """
        >>> Number().clean(pa.array(["$1,024.50", "-3.0", "1.5E+04", "none"]), Layout()).to_pylist()
        ['1024.5', '-3', '15000', '']
        """
        mark = layout.decimal or _decimal_mark(values)
        values = where(pc.invert(pc.string_is_ascii(values)), values, nfkc)
        scientific = pc.match_substring_regex(values, r"^-?\d([.,]\d+)?[eE][-+]?\d\d?$")
        values = where(scientific, values, lambda some: _written_out(some, mark))
        digits = pc.replace_substring(replacing(rf"[^-\d{mark}]", "")(values), mark, ".")
        return replacing(r"\.0*$|(\.\d*[1-9])0+$", r"\1")(digits)


class BirthYear(Number):
    """A year of birth, which a file may give as a date, or as an age and an offset."""

    name, comparator = "birth_year", "years"
    veto, anchors_person = Date.veto, True
    graded, alike_from = False, FieldType.alike_from

    def recognise(self, sample: Sample) -> Sign:
        """Only a header can tell: years of joining are spread alike, but may differ in a match."""
        born = sample.headed(BIRTH_HEADER) and Date().recognise_piece(sample) == "year"
        return Sign.SYNTAX if born else Sign.NONE

    def extract(self, values: Texts, form: str) -> Texts:
        """An age is negated, so that the year in which it was given is its offset.

        >>> BirthYear().extract(pa.array(["34", "7.5", "3 months", "?"]), "age").to_pylist()
        ['-34', '-7', '-0', '']
        """
        if form == "date":
            years = dates_of(values)[:, 0]
            return pc.if_else(years > 0, pa.array(years).cast(pa.string()), "")
        if form != "age":
            raise InputError(f"the form of a birth year is 'age' or 'date', not {form!r}.")
        infants = replacing(r"(?i)^\s*\d+ ?(m|w|d)[a-z]*\s*$", "0")(values)
        [years] = pc.extract_regex(infants, r"^\s*(?P<years>\d{1,3})(?:\D|$)").flatten()
        return pc.binary_join_element_wise("-", years, "").fill_null("")

    def clean(self, values: Texts, layout: Layout | None = None) -> Texts:
        [years] = pc.extract_regex(values, r"^\s*(?P<years>-?\d{1,4})(?:\D|$)").flatten()
        return years.cast(pa.int64()).cast(pa.string())

    def shifted(self, values: Texts, years: int) -> Texts:
        return pc.add(values.cast(pa.int64()), years).cast(pa.string())

    def identifies(self, sample: Sample, people: bool) -> bool:
        return people


class Coordinates(FieldType):
    name, comparator = "coordinates", "distance"
    pieces = ("latitude", r"\blat|breite"), ("longitude", r"\blon|\blng|lange")
    spelt, graded, parsed = False, True, True

    def recognise(self, sample: Sample) -> Sign:
        pairs = sample.share(r"^\(?-?\d{1,2}\.\d{3,}[,; ]+-?\d{1,3}\.\d{3,}\)?$")
        return Sign.SYNTAX if pairs > 0.8 else Sign.NONE

    def recognise_piece(self, sample: Sample) -> str | None:
        degrees = sample.share(r"^-?\d{1,3}[.,]\d{2,}$") > 0.8
        return next((name for name, hint in self.pieces if degrees and sample.headed(hint)), None)

    def clean(self, values: Texts, layout: Layout) -> Texts:
        """
        >>> Coordinates().clean(pa.array(["(51.50, -0.12)", "51,50"]), Layout()).to_pylist()
        ['51.50 -0.12', '51.50']
        """
        pointed = replacing(r"^([^.]*\d),(\d+)$", r"\1.\2")(values)
        return pc.ascii_trim_whitespace(replacing(r"[^-\d.]+", " ")(pointed))

    def key_forms(self, values: Texts) -> tuple[str, ...]:
        return ("area",)


def _decimal_mark(values: Texts) -> str:
    commas = share(values, r",(\d{1,2}|\d{4,})\D*$|\.\d{3}[.,]|(^\D*0|\d{4}),")
    points = share(values, r"\.(\d{1,2}|\d{4,})\D*$|,\d{3}[.,]|(^\D*0|\d{4})\.")
    if not commas and not points and share(values, r"\d,\d{3}") > 0.05:
        raise InputError(
            "a comma before three digits may mark decimals or thousands. "
            f"Set `decimal` to ',' or '.' {IN_JOB}."
        )
    return "," if commas > points else "."


def _written_out(values: Texts, mark: str) -> Texts:
    numbers = (Decimal(value.replace(",", ".")) for value in values.to_pylist())
    return pa.array(f"{number:f}".replace(".", mark) for number in numbers)

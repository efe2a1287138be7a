"""Dates. The standard form is YYYYMMDD, with zeros for the parts that are not known."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.arrays import Ints, Mask
from linkage.errors import InputError
from linkage.fields import spelling
from linkage.fields.base import FieldType, Sign, Veto
from linkage.fields.date_parsing import date_share, impossible_dates, parse_dates
from linkage.fields.sample import Sample
from linkage.fields.spelling import Texts, share
from linkage.read.layout import Layout

HEADER = "date|dob|birth|born|datum|geburt|naissance|fecha|nascita|дата"
YEAR = r"year|yyyy|yob|jahr|jaar|\b(yr|annee|ann?o)\b"
MONTH = r"month|monat|maand|\b(mon|mm|mob|mois|mese?)\b"
DAY = r"(day|tag|dag)\b|\b(dd|jour|dia|giorno)\b"
PLACE_VALUES = 10_000, 100, 1


class Date(FieldType):
    name = comparator = "date"
    pieces = ("year", YEAR), ("month", MONTH), ("day", DAY)
    veto = Veto("birth date", 0.3)  # A father and a son of one name differ in nothing else.

    def recognise(self, sample: Sample) -> Sign:
        least = 0.4 if sample.headed(HEADER) else 0.7
        dated = sample.share(r"\d") > 0.3 and date_share(sample.texts) > least
        return Sign.SYNTAX if dated else Sign.NONE

    def recognise_piece(self, sample: Sample) -> str | None:
        if sample.share(r"^-?\d{1,3}[.,]\d{2,}$") > 0.8:  # 19.84 is no year.
            return None
        values = spelling.code(sample.texts)
        # Other small numbers seldom spread as widely as months and days do.
        variety = len(pc.unique(values)) / min(len(values) / 40, 1)
        if share(values, r"^(1[6-9]|20)\d\d$") > 0.9:
            return "year"
        if sample.headed(MONTH) and share(values, r"^(\d|1[0-2]|[a-z]{3,10})$") > 0.9:
            return "month"
        if share(values, r"^(\d|1[0-2])$") > 0.9 and not sample.headed(DAY):
            return "month" if variety >= 10 else None
        if share(values, r"^([12]?\d|3[01])$") > 0.9:
            return "day" if variety >= 20 or sample.headed(DAY) else None
        return None

    def clean(self, values: Texts, layout: Layout) -> Texts:
        return _as_text(parse_dates(values, layout.date_order) @ PLACE_VALUES)

    def clean_pieces(self, columns: list[Texts], layout: Layout) -> list[Texts]:
        if len(columns) != len(self.pieces):
            raise InputError("a date takes one column, or three: year, month and day.")
        years, months, days = map(spelling.code, columns)
        spelt_out = parse_dates(pc.binary_join_element_wise(months, "2000", " "))[:, 1]
        numbered = _number(months, 2)
        parts = _number(years, 4), np.where(numbered, numbered, spelt_out), _number(days, 2)
        return [_as_text(part * value) for part, value in zip(parts, PLACE_VALUES, strict=True)]

    def join(self, columns: list[Texts]) -> Texts:
        return _as_text(np.sum([c.cast(pa.int64()).fill_null(0) for c in columns], axis=0))

    def impossible(self, values: Texts, layout: Layout) -> Mask:
        return impossible_dates(values, layout.date_order)

    def key_forms(self, values: Texts) -> tuple[str, ...]:
        return "year", "month_day"

    def identifies(self, sample: Texts, people: bool) -> bool:
        """Birth dates spread over lifetimes, and the dates of events over a few years."""
        years = sample.drop_null().cast(pa.int64()).to_numpy() // 10_000
        return len(years) > 0 and bool(np.ptp(np.quantile(years, [0.25, 0.75])) > 12)


def decades(sample: Sample) -> Counter[int]:
    """How many values fall in each decade, or nothing if most are not dates."""
    try:
        dates = parse_dates(spelling.present(sample.texts))
    except InputError:  # The order of day and month is in doubt, but the year is not.
        dates = parse_dates(spelling.present(sample.texts), "dmy")
    years = dates[dates[:, 0] > 0, 0]
    return Counter((years // 10).tolist() if 2 * len(years) > len(dates) else [])


def _number(values: Texts, most_digits: int) -> Ints:
    usable = pc.match_substring_regex(values, rf"^\d{{1,{most_digits}}}$")
    return pc.if_else(usable, values, "0").cast(pa.int64()).to_numpy()


def _as_text(digits: Ints) -> Texts:
    return pa.array(digits, mask=digits == 0).cast(pa.string())

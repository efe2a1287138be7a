"""Dates. The standard form is YYYYMMDD, with zeros for the parts that are not known."""

from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.arrays import Ints, Mask
from linkage.errors import InputError
from linkage.fields import spelling
from linkage.fields.base import FieldType, Sign, Veto
from linkage.fields.date_parsing import (
    BUDDHIST_ERA,
    BUDDHIST_YEARS,
    RECENT_SERIAL,
    date_share,
    full_year,
    impossible_dates,
    parse_dates,
)
from linkage.fields.sample import Sample
from linkage.fields.spelling import Texts, share
from linkage.read.layout import Layout

HEADER = "date|dob|birth|born|datum|geburt|naissance|fecha|nascita|дата"
DATE_HEADER = r"\b(birth)?date|birthday|dob\b|^(born|birth)$|datum|geburtstag|fecha|\bdata\b|дата"
BIRTH_HEADER = (
    r"^(?!.*weight).*(birth|born|\b[dy]ob\b|byear|geb[uo]|jahrgang|naiss|nacim|nasc"
    "|рожд|出生|生年|생년)"
)
YEAR = r"year|\byy|yob|jahr|jaar|\b(yr|annee|ann?o)\b"
MONTH = r"month|monat|maand|\b(mon|mm|mob|mois|mese?)\b"
DAY = r"(day|tag|dag)\b|\b(dd|jour|dia|giorno)\b"
PLACE_VALUES = 10_000, 100, 1
GUESSED_SHARE = 0.03  # Ten times a day's due.
LIFETIMES = 12  # Years between the quartiles. Dates that spread wider are of births.


class Date(FieldType):
    name = comparator = "date"
    pieces = ("year", YEAR), ("month", MONTH), ("day", DAY)
    veto: Veto | None = Veto("birth date", 0.3)  # A father and a son may differ in nothing else.
    anchors_person = parsed = True

    def recognise(self, sample: Sample) -> Sign:
        least = 0.4 if sample.headed(HEADER) else 0.7
        dated = sample.share(r"\d") > 0.3 and date_share(sample.texts) > least
        # Only a header tells day counts from codes. Postcodes of birth would go past 60,000.
        counted = (
            sample.headed(DATE_HEADER)
            and sample.share(f"^{RECENT_SERIAL}$") > 0.7
            and sample.share(r"^([6-9]\d{4}|\d{6}|0\d|-)") < 0.02
        )
        return Sign.SYNTAX if dated or counted else Sign.NONE

    def recognise_piece(self, sample: Sample) -> str | None:
        if sample.share(r"^-?\d{1,3}[.,]\d{2,}$") > 0.8:  # 19.84 is no year.
            return None
        values = spelling.code(sample.texts)
        if share(values, r"^(1[6-9]|2[045])\d\d$") > 0.9:
            return "year"
        if sample.headed(YEAR):
            return "year" if share(values, r"^\d\d?$") > 0.9 else None
        if sample.headed(MONTH) and share(values, r"^(\d|1[0-2]|[a-z]{3,10})$") > 0.9:
            return "month"
        if share(values, r"^(\d|1[0-2])$") > 0.9 and not sample.headed(DAY):
            return "month" if _spread_over(values, 12) else None
        if share(values, r"^([12]?\d|3[01])$") > 0.9:
            return "day" if _spread_over(values, 31) or sample.headed(DAY) else None
        if 4 < len(set(sample.values)) < 30 and np.mean(_months(values) > 0) > 0.9:
            return "month"
        return None

    def clean(self, values: Texts, layout: Layout) -> Texts:
        return _as_text(_gregorian(parse_dates(values, layout.date_order) @ PLACE_VALUES))

    def shifted(self, values: Texts, years: int) -> Texts:
        digits = values.cast(pa.int64()).fill_null(0).to_numpy()
        return _as_text(np.where(digits > 9999, np.maximum(digits + 10_000 * years, 0), digits))

    def settings(self, values: Texts) -> dict[str, Any]:
        """Where only an age was known, clerks give one day of the year to all."""
        days = np.bincount(values.cast(pa.int64()).to_numpy() % 10_000, minlength=1)
        if days.max() < max(GUESSED_SHARE * len(values), 20):
            return {}
        return {"options": {"guessed_day": f"{days.argmax() // 100:02}-{days.argmax() % 100:02}"}}

    def clean_pieces(self, columns: list[Texts], layout: Layout) -> list[Texts]:
        if len(columns) != len(self.pieces):
            raise InputError("a date takes one column, or three: year, month and day.")
        years, months, days = map(spelling.code, columns)
        parts = _years(years), _months(months), whole_numbers(days, 2)
        return [_as_text(part * value) for part, value in zip(parts, PLACE_VALUES, strict=True)]

    def join(self, columns: list[Texts]) -> Texts:
        digits = np.sum([c.cast(pa.int64()).fill_null(0) for c in columns], axis=0)
        return _as_text(_gregorian(digits))

    def impossible(self, values: Texts, layout: Layout) -> Mask:
        return impossible_dates(values, layout.date_order)

    def key_forms(self, values: Texts) -> tuple[str, ...]:
        return "year", "month_day"

    def identifies(self, sample: Sample, people: bool) -> bool:
        """Birth dates spread over lifetimes, and the dates of events over a few years.

        So do children's, which takes a header to tell. In one year's births, relatives are twins.
        """
        least = 1 if sample.headed(BIRTH_HEADER) else LIFETIMES
        years = sample.texts.drop_null().cast(pa.int64()).to_numpy() // 10_000
        return len(years) > 0 and bool(np.ptp(np.quantile(years, [0.25, 0.75])) > least)


class OtherDate(Date):
    """A date that is not the person's own birth date, such as a mother's."""

    name, veto, anchors_person = "other_date", None, False

    def recognise(self, sample: Sample) -> Sign:
        return Sign.NONE  # Only the file's other columns can show that it is not the person's.

    def recognise_piece(self, sample: Sample) -> str | None:
        return None


def as_written(values: Texts, layout: Layout) -> Texts:
    """The standard form, in whatever era the dates are."""
    return _as_text(parse_dates(values, layout.date_order) @ PLACE_VALUES)


def dates_of(values: Texts) -> Ints:
    """Year, month and day, for when it does not matter if day and month change places."""
    try:
        dates = parse_dates(values)
    except InputError:
        dates = parse_dates(values, "dmy")
    dates[:, 0] = _gregorian(10_000 * dates[:, 0]) // 10_000
    return dates


def decades(sample: Sample) -> Counter[int]:
    """How many values fall in each decade, or nothing if most are not dates."""
    dates = dates_of(spelling.present(sample.texts))
    years = dates[dates[:, 0] > 0, 0]
    return Counter((years // 10).tolist() if 2 * len(years) > len(dates) else [])


def _gregorian(digits: Ints) -> Ints:
    """Years that lie centuries ahead are of the Buddhist era. A column may mix it with ours."""
    buddhist = (digits >= 10_000 * BUDDHIST_YEARS.start) & (digits < 10_000 * BUDDHIST_YEARS.stop)
    return digits - 10_000 * BUDDHIST_ERA * buddhist


def whole_numbers(values: Texts, most_digits: int) -> Ints:
    usable = pc.match_substring_regex(values, rf"^\d{{1,{most_digits}}}$")
    return pc.if_else(usable, values, "0").cast(pa.int64()).to_numpy()


def _years(values: Texts) -> Ints:
    """In a column of two digits, 0 is a year too."""
    if share(values, r"^\d\d?$") <= 0.9:
        return whole_numbers(values, 4)
    short = pc.match_substring_regex(values, r"^\d\d?$").to_numpy(zero_copy_only=False)
    return np.where(short, full_year(whole_numbers(values, 2)), whole_numbers(values, 4))


def _months(values: Texts) -> Ints:
    spelt_out = parse_dates(pc.binary_join_element_wise(values, "2000", " "))[:, 1]
    numbered = whole_numbers(values, 2)
    return np.where(numbered, numbered, spelt_out)


def _spread_over(values: Texts, count: int) -> bool:
    """Whether numbers cover 1 to `count` evenly, as months and days do and other codes seldom."""
    held = np.bincount(whole_numbers(values, 2), minlength=count + 1)[1 : count + 1]
    # Each quarter of the range has about its share. The first may have more, for guessed dates.
    quarters = np.array([part.mean() for part in np.array_split(held, 4)]) * count / 4
    expected = quarters[1:].mean()
    return bool(
        expected > 0
        and quarters[0] < 4 * expected + 5
        and quarters.min() > 0.75 * expected - 2 * expected**0.5
    )


def _as_text(digits: Ints) -> Texts:
    return pa.array(digits, mask=digits == 0).cast(pa.string())

"""Read dates as people write them, keeping the parts of those that cannot exist."""

import re
import unicodedata
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.errors import InputError
from linkage.read.layout import IN_JOB, DateOrder

_ORDERS = ("dmy", "mdy", "ymd")
_ABSENT = -1
_TYPO_SHARE = 0.02  # So few values of a column may be slips: they neither settle nor block it.
_FIRST_YEAR, _LAST_YEAR = 1500, 2199
BUDDHIST_ERA, BUDDHIST_YEARS = 543, range(2400, 2700)
_MONTH_LENGTHS = np.array([31, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
_SERIAL_EPOCH = np.datetime64("1899-12-30")

# In English, French, German, Spanish, Italian, Dutch, Portuguese and Russian; whole and shortened.
_MONTH_NAMES = (
    "january janvier januar jänner enero gennaio januari janeiro января январь",
    "february février fevrier februar febrero febbraio februari fevereiro февраля февраль",
    "march mars märz maerz mrz marzo maart mrt março марта",
    "april avril abril aprile апреля апрель",
    "may mai mayo maggio mei maio мая май",
    "june juin juni junio giugno junho июня июнь",
    "july juillet juli julio luglio julho июля июль",
    "august août aout agosto augustus августа",
    "september septembre septiembre settembre setembro сентября сентябрь",
    "october octobre oktober octubre ottobre outubro октября октябрь",
    "november novembre noviembre novembro ноября ноябрь",
    "december décembre decembre dezember diciembre dicembre dezembro декабря декабрь",
)
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in range(3, len(name) + 1)
    if name[:length] != "jui"  # Both juin and juillet.
}

_TIME = r"(?:[t :,]+\d\d?:\d\d[\d:.,]* ?(?:[ap]\.?m\.?)? ?(?:z|utc|gmt)?(?:[+-][\d:]+)?|t\d{6}z?)?"
_GAP = r"(?: ?[-/._|~\\–·] ?| )"
_FULL_STOP = r"(?: ?r)?\.?"  # As Hungarians and Poles end a date.
_NAME = r"[-/., ]*(?:of |de )?(?P<name>[a-zà-üа-я]{3,10})[-/., ]*(?:de )?'?"
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th|er)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
# The first form that fits is taken. Groups y, m, d and name are certain; a, b and c wait for
# the column's order.
_FORMS = (
    rf"(?P<y>\d{{4}}){_GAP}(?P<m>\d\d?){_GAP}(?P<d>\d\d?)",
    rf"(?P<a>\d\d?){_GAP}(?P<b>\d\d?){_GAP}(?P<c>\d{{4}}|\d\d)",
    r"(?P<digits>\d{7,8})(?:\.0|[0-2]\d[0-5]\d[0-5]\d)?",
    r"(?P<y>\d{4}) ?[年년] ?(?P<m>\d\d?) ?[月월] ?(?P<d>\d\d?) ?[日일]",
    r"(?P<y>[01]\d\d)[/.](?P<m>\d\d?)[/.](?P<d>\d\d?)",  # Of a young era, as in Taiwan.
    rf"{_WEEKDAY}{_DAY}{_NAME}(?P<y>\d{{4}}|\d\d)",
    rf"{_WEEKDAY}{_NAME}{_DAY}[-/., ]+(?P<y>\d{{4}}|\d\d)",
    rf"(?P<y>\d{{4}}){_NAME}{_DAY}",
    rf"{_NAME}(?P<y>\d{{4}})",
    r"(?P<y>\d{4})[-/](?P<m>\d\d?)",
    r"(?P<m>\d\d?)[-/.](?P<y>\d{4})",
    r"(?P<y>\d{4})(?:\.0)?",
    r"(?P<a>\d\d)(?P<b>\d\d)(?P<c>\d\d)",
)
_SERIAL = r"\d{1,5}(?:\.\d+)?"
RECENT_SERIAL = r"[1-5]\d{4}(?:\.\d+)?"  # A spreadsheet's day count, from 1927 to 2064.


def parse_dates(values: pa.Array, order: DateOrder | None = None) -> np.ndarray:
    """Year, month and day of each value, with 0 for a part that is absent.

    >>> parse_dates(pa.array(["25/03/1984", "7.3.84", "1984-02-31", "Mar 1984", "?"])).tolist()
    [[1984, 3, 25], [1984, 3, 7], [1984, 2, 31], [1984, 3, 0], [0, 0, 0]]
    """
    return np.maximum(_parse(values, order), 0)


def impossible_dates(values: pa.Array, order: DateOrder | None = None) -> np.ndarray:
    """Which values are written as dates that no calendar has. `1984` is not; `1984-00-00` is."""
    return _impossible(_parse(values, order))


def date_share(values: pa.Array) -> float:
    """The share of the filled values that look like dates, in whichever order of day and month.

    Years, serial numbers and six digits do not count, as nothing tells them from codes.
    """
    text = _tidy(values)
    text = text.filter(pc.not_equal(text, ""))
    if not len(text):
        return 0.0
    # Seven digits are a date that lost its leading zero only among dates of eight.
    codes = r"\d{6}" if _fits(text, r"\d{8}").true_count else r"\d{6,7}"
    candidates = text.filter(pc.invert(_fits(text, rf"{codes}|\d*\.\d{{2,}}")))
    parts, triples = _split(candidates)
    readings = [_arrange(parts, triples, order) for order in _ORDERS]
    # With separators, a year of any era will do.
    any_era = ~_fits(candidates, r"\d+(\.0)?").to_numpy(zero_copy_only=False)
    dated = [
        ~_impossible(r) & (r[:, 1] > 0) & (_is_year(r[:, 0]) | any_era & _in_some_era(r[:, 0]))
        for r in readings
    ]
    iso = _fits(candidates, r"\d{4}-\d\d-\d\d").to_numpy(zero_copy_only=False)
    dated.append(iso & _is_year(parts[:, 0]))  # Plainly a date, even if mistyped.
    return float(np.any(dated, axis=0).sum() / len(text))


def _parse(values: pa.Array, order: DateOrder | None) -> np.ndarray:
    text = _tidy(values)
    parts, triples = _split(text)
    _read_serials(text, parts)
    if order is None or (order == "ymd" and (triples[:, 2] > 99).any()):
        orders = _likely_orders(triples[triples[:, 0] != _ABSENT])
    else:
        orders = [order]
    first, *others = (_arrange(parts, triples, order) for order in orders)
    if (first[:, 1] > 12).sum() > max(len(first) / 2, 5):
        return np.full(first.shape, _ABSENT)  # These are no slips, but some other spelling.
    doubtful = np.zeros(first.shape, bool)
    for other in others:
        doubtful |= (first != other) & ~(_impossible(first) & _impossible(other))[:, None]
    if doubtful.any(axis=1).sum() > _TYPO_SHARE * (first[:, 0] != _ABSENT).sum():
        raise InputError(
            f"The dates can be read as {' or '.join(orders)}. "
            f"Set `date_order` to one of these {IN_JOB}."
        )
    return np.where(doubtful, _ABSENT, first)


def _tidy(values: pa.Array | pa.ChunkedArray) -> pa.Array:
    text = values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
    text = text.cast(pa.string()).fill_null("")
    if pc.string_is_ascii(text).false_count:
        text = pa.array(map(_in_ascii_digits, text.to_pylist()), pa.string())
    return pc.utf8_lower(pc.utf8_trim_whitespace(text))


def _in_ascii_digits(text: str) -> str:
    """With accents composed, digits of any script as ours, and without Russian's "year"."""
    text = re.sub(r"\d", lambda digit: str(int(digit[0])), unicodedata.normalize("NFKC", text))
    return re.sub(r"(?i) ?г(ода|\.)?\s*$", "", text)


def _fits(text: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(text, f"^(?:{pattern})$")


def _split(text: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Year, month and day where the form tells them, and three numbers as written where not."""
    found = {group: np.full(len(text), _ABSENT, np.int32) for group in (*"ymdabc", "digits")}
    rows = np.arange(len(text))
    for form in _FORMS:
        if not len(rows):
            break
        fits = _fits(text, form + _FULL_STOP + _TIME)
        taken = fits.to_numpy(zero_copy_only=False)
        groups = pc.extract_regex(text.filter(fits), f"^{form}")
        for group, cells in zip(groups.type.names, groups.flatten(), strict=True):
            found["m" if group == "name" else group][rows[taken]] = _numbers(group, cells)
        text, rows = text.filter(pc.invert(fits)), rows[~taken]
    parts = np.column_stack([found[group] for group in "ymd"])
    triples = np.column_stack([found[group] for group in "abc"])
    parts[parts[:, 1] < _ABSENT] = _ABSENT  # The word was not a month.
    _split_digits(found["digits"], parts, triples)
    return parts, triples


def _numbers(group: str, cells: pa.Array) -> np.ndarray:
    if group == "name":
        months = pa.array(_MONTHS.values()).take(pc.index_in(cells, pa.array(list(_MONTHS))))
        return months.fill_null(_ABSENT - 1).to_numpy()
    numbers = cells.cast(pa.int32()).to_numpy()
    if group == "y":
        return np.where(pc.binary_length(cells).to_numpy() == 2, full_year(numbers), numbers)
    return numbers


def _split_digits(digits: np.ndarray, parts: np.ndarray, triples: np.ndarray) -> None:
    """Fill in 19840307 and 07031984. No month and day look like a year, so few values are both."""
    given = digits != _ABSENT
    front, back = np.divmod(digits, 10_000)
    year_first, year_last = given & _is_year(front), given & _is_year(back)
    if year_first.sum() >= year_last.sum():
        year_first |= given & ~year_last
    else:
        year_first &= ~year_last
    year_last = given & ~year_first
    parts[year_first] = np.column_stack([front, *np.divmod(back, 100)])[year_first]
    triples[year_last] = np.column_stack([*np.divmod(front, 100), back])[year_last]


def _arrange(parts: np.ndarray, triples: np.ndarray, order: str) -> np.ndarray:
    arranged = triples[:, [order.index(part) for part in "ymd"]]
    arranged[:, 0] = full_year(arranged[:, 0])
    return np.where(triples == _ABSENT, parts, arranged)


def _likely_orders(triples: np.ndarray) -> list[str]:
    """The order that leaves most dates possible, then those that it does not clearly beat."""
    year_is_last = 2 * (triples[:, 2] > 31).sum() >= len(triples)
    orders = _ORDERS[:2] if year_is_last else _ORDERS
    possible = {order: ~_impossible(_arrange(triples, triples, order)) for order in orders}
    best, *rivals = sorted(orders, key=lambda order: -possible[order].sum())
    likely = [best]
    for rival in rivals:
        wins = (possible[best] & ~possible[rival]).sum()
        losses = (possible[rival] & ~possible[best]).sum()
        if wins <= max(2 * losses, _TYPO_SHARE * len(triples)):
            likely.append(rival)
    return likely


def _impossible(parts: np.ndarray) -> np.ndarray:
    year, month, day = parts.T
    leap = (year % 4 == 0) & ((year % 100 != 0) | (year % 400 == 0))
    length = _MONTH_LENGTHS[month.clip(0, 12)] + (leap & (month == 2))
    return (parts == 0).any(axis=1) | (month > 12) | (day > length)


def _is_year(numbers: np.ndarray) -> np.ndarray:
    return (numbers >= _FIRST_YEAR) & (numbers <= _LAST_YEAR)


def _in_some_era(years: np.ndarray) -> np.ndarray:
    """From the Persian and Islamic years to the Buddhist, or counted from a modern founding."""
    return ((years >= 1250) & (years < BUDDHIST_YEARS.stop)) | ((years > 0) & (years < 200))


def full_year(years: np.ndarray) -> np.ndarray:
    """Two digits mean the latest such year that is not in the future."""
    now = date.today().year
    return np.where((years >= 0) & (years < 100), now - (now - years) % 100, years)


def _read_serials(text: pa.Array, parts: np.ndarray) -> None:
    """Fill in spreadsheet day counts. Among other spellings, four digits are a year instead."""
    recent, numbered = _fits(text, RECENT_SERIAL), _fits(text, r".*\d.*").true_count
    if _fits(text, r"-\d{3,}(?:\.\d+)?").true_count > _TYPO_SHARE * numbered:
        return  # These count from 1960 or 1970, as SAS and R do, and nothing says which.
    if 2 * _fits(text, r"\d{5}(?:\.\d+)?").true_count > numbered:
        serials = _fits(text, _SERIAL)
    elif recent.true_count > _TYPO_SHARE * numbered:
        serials = recent
    else:
        return
    days = pc.if_else(serials, text, "0").cast(pa.float64()).to_numpy().astype(int)
    dates = pa.array(_SERIAL_EPOCH + days + (days < 60))  # Spreadsheets have a 29 February 1900.
    parts[days > 0] = np.column_stack([pc.year(dates), pc.month(dates), pc.day(dates)])[days > 0]

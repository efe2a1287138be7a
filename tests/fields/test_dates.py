import random
from datetime import date, timedelta

import pyarrow as pa
import pytest

from linkage.errors import InputError
from linkage.fields.date_parsing import date_share, impossible_dates, parse_dates

DAYS = [date(1900, 3, 1) + timedelta(n) for n in random.Random(0).sample(range(44_000), 300)]


def parse(*values, order=None):
    return parse_dates(pa.array(values, pa.string()), order).tolist()


def parts(days):
    return [[day.year, day.month, day.day] for day in days]


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d. %m. %Y", "%Y%m%d", "%d%m%Y"),
        *("%m%d%Y", "%d %b %Y", "%B %d, %Y", "%d%b%Y:00:00:00", "%a, %d %B %Y", "%Y-%b-%d"),
        *("%Y-%m-%dT23:59:59.5+01:00", "%m/%d/%Y 1:05 PM", "%Y%m%d120000", "%Y年%m月%d日"),
    ],
)
def test_forms_agree_with_strftime(form):
    values = [day.strftime(form) for day in DAYS]
    assert parse(*values) == parse(*(value.lstrip("0") for value in values)) == parts(DAYS)
    assert date_share(pa.array(values)) == 1


@pytest.mark.parametrize("form", ["%d.%m.%y", "%m/%d/%y", "%y-%m-%d", "%y%m%d", "%d-%b-%y"])
def test_two_digit_years_lie_in_the_past(form):
    days = [day for day in DAYS if day.year > date.today().year - 100]
    assert parse(*(day.strftime(form) for day in days)) == parts(days)


def test_serial_numbers():
    assert parse(*(str((day - date(1899, 12, 30)).days) for day in DAYS)) == parts(DAYS)
    assert parse("30748.5", "unknown") == [[1984, 3, 7], [0, 0, 0]]


def test_a_mixture():
    same = ["1984-03-27", "27/3/1984", "27.3.84", "19840327", "27031984", "27th of March 1984"]
    assert parse(*same, "27. März 1984", "27 de marzo de 1984") == [[1984, 3, 27]] * 8
    assert parse("1984-03", "03/1984", "1984") == [[1984, 3, 0], [1984, 3, 0], [1984, 0, 0]]
    assert parse(None, "", "unknown", "7 Foo 1984") == [[0, 0, 0]] * 4
    assert parse() == []


def test_impossible_dates_keep_their_parts():
    bad = ["1984-02-31", "1984-00-00", "1862-19-28", "1900-02-29"]
    assert parse(*bad) == [[1984, 2, 31], [1984, 0, 0], [1862, 19, 28], [1900, 2, 29]]
    values = pa.array([*bad, "2000-02-29", "1984", "1984-03", None])
    assert impossible_dates(values).tolist() == [True] * 4 + [False] * 4


@pytest.mark.parametrize("values", [["07/03/1984"], ["25/03/1984", "03/25/1984"]])
def test_an_order_in_doubt_must_be_stated(values):
    with pytest.raises(InputError, match=r"`date_order`.*\[\[files\]\]"):
        parse(*values)


def test_a_stated_order_leaves_iso_dates_alone():
    assert parse("07/03/1984", "1984-03-07", order="mdy") == [[1984, 7, 3], [1984, 3, 7]]
    assert parse("01/01/1900") == [[1900, 1, 1]]


def test_typos_neither_flip_nor_block_the_order():
    assert parse(*(f"{day:%d/%m/%Y}" for day in DAYS), "03/25/1984")[:-1] == parts(DAYS)
    assert parse(*(f"{day:%Y%m%d}" for day in DAYS), "01021984") == [*parts(DAYS), [1984, 0, 0]]
    with pytest.raises(InputError):
        parse(*(f"01/{day:%m/%Y}" for day in DAYS), "01/13/1984")


@pytest.mark.parametrize(
    "form",
    ["{:07}", "{:08}", "{:.5}", "{:.6}", "19{:.2}", "{:.2}.99", "555-{:.4}", "020 7946 {:.4}"],
)
def test_codes_and_amounts_are_not_dates(form):
    draw = random.Random(0)
    numbers = [draw.randrange(10**6, 10**8 if "8" in form else 10**7) for _ in range(500)]
    values = [form.format(str(number) if ":." in form else number) for number in numbers]
    assert date_share(pa.array(values)) < 0.02


def test_date_share_never_raises():
    draw = random.Random(0)
    noise = ["".join(draw.choices("0123456789-/. :mart٣", k=n % 14)) for n in range(20_000)]
    assert date_share(pa.array(noise)) < 0.05
    assert date_share(pa.array([None], pa.string())) == date_share(pa.array(["x"])) == 0
    assert date_share(pa.array(["07/03/1984", "1862-19-28", None])) == 1


@pytest.mark.parametrize(
    "text",
    [
        "1984_03_27",
        "1984|03|27",
        "1984. 03. 27.",
        "27.03.1984 r.",
        "27 марта 1984 г.",
        "١٩٨٤/٠٣/٢٧",
    ],
)
def test_other_countries_spellings(text):
    assert parse_dates(pa.array([text, "27. Ma\u0308rz 1984"])).tolist() == [[1984, 3, 27]] * 2


def test_days_from_1960_are_not_taken_for_a_spreadsheets():
    assert not parse_dates(pa.array(["14078", "19390", "-3055"])).any()

from datetime import date, datetime, time
from decimal import Decimal
from importlib.util import find_spec

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from linkage.errors import InputError
from linkage.read import Layout, read_table

TEXT = {"id": ["007", "NA"], "zip": ["1234", None], "born": ["1984-03-07", "1950-12-31"]}
BORN = pd.Series(pd.to_datetime(["1950-03-07 23:30", None]))


def people():
    born = [date(1984, 3, 7), date(1950, 12, 31)]
    return pd.DataFrame({"id": ["007", "NA"], "zip": [1234.0, np.nan], "born": born})


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (pd.Series(["a", ""]), ["a", None]),
        (pd.Series(["a", None], dtype="string[pyarrow]"), ["a", None]),
        (pd.Series([1.0, None], dtype="category"), ["1", None]),
        (pd.Series([2**60 + 1, None], dtype="Int64"), [str(2**60 + 1), None]),
        (pd.Series([10**25 + 1, 7]), [str(10**25 + 1), "7"]),
        (pd.Series([1e15, 0.1, np.inf]), ["1000000000000000", "0.1", "inf"]),
        (pd.Series([0.1, 2], dtype="float32"), ["0.1", "2"]),
        (pd.Series([True, False]), ["true", "false"]),
        (pd.Series([Decimal("1.50"), None]), ["1.50", None]),
        (pd.Series(["x", 2.0, b"y", pd.NA, pd.NaT, np.nan]), ["x", "2", "y", None, None, None]),
        (pd.Series([["a", "b"], [], None, {"d", "c"}]), ["a; b", None, None, "c; d"]),
        (pd.Series([datetime(1684, 3, 7, 9), "7.3.84"]), ["1684-03-07", "7.3.84"]),
        (pd.Series([None, None]), [None, None]),
        (pd.Series([], dtype=object), []),
        (pd.Series([0, 1.0], dtype="Sparse[float]"), ["0", "1"]),
        (BORN.dt.to_period("M"), ["1950-03", None]),
        (BORN.dt.tz_localize("America/Lima"), ["1950-03-07", None]),
        *((BORN.dt.as_unit(unit), ["1950-03-07", None]) for unit in ("s", "ms", "us", "ns")),
    ],
)
def test_any_dtype_becomes_text(values, expected):
    column = read_table(pd.DataFrame({"x": values}))["x"]
    assert column.type == pa.string()
    assert column.to_pylist() == expected


def test_named_index_becomes_a_column_and_the_frame_is_unchanged():
    frames = [people().set_index(key) for key in ("id", ["id", "zip"])]
    frames += [people().set_index("id", drop=False), people().set_axis([5, 5])]
    for frame in frames:
        before = frame.copy()
        assert read_table(frame).to_pydict() == TEXT
        pd.testing.assert_frame_equal(frame, before)


def test_polars():
    frame = pl.from_pandas(people()).with_columns(
        tags=pl.Series([["a", "b"], None]), sex=pl.Series(["f", ""], dtype=pl.Categorical)
    )
    assert read_table(frame).to_pydict() == {**TEXT, "tags": ["a; b", None], "sex": ["f", None]}


WRITERS = {
    "parquet": lambda frame, path: frame.set_axis([5, 3]).to_parquet(path),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False, startrow=2, startcol=1),
    "sav": pyreadstat.write_sav,
    "dta": pyreadstat.write_dta,
    "xpt": pyreadstat.write_xport,
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_file_formats(tmp_path, suffix):
    path = tmp_path / f"people.{suffix}"
    WRITERS[suffix](people(), str(path))
    assert read_table(path).to_pydict() == TEXT
    path.write_text("id,name\n1,Ann\n")
    with pytest.raises(InputError, match="not a readable"):
        read_table(path)


def test_sheets(tmp_path):
    path, book = tmp_path / "book.xlsx", openpyxl.Workbook()
    book.active.append(["Read me"])
    for year in (2020, 2021):
        sheet = book.create_sheet(str(year))
        for row in (["Births"], [], ["id", "year"], [], ["a", year]):
            sheet.append(row)
        book.save(path)
        if year == 2020:
            assert read_table(path).to_pylist() == [{"id": "a", "year": "2020"}]
    with pytest.raises(InputError, match="Set `sheet`"):
        read_table(path)
    for sheet in ("2021", 2021, 3):
        assert read_table(path, Layout(sheet=sheet))["year"].to_pylist() == ["2021"]
    with pytest.raises(InputError, match="Did you mean 'Sheet'"):
        read_table(path, Layout(sheet="Shet"))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([1, 2], "not list"),
        (pd.Series([1, 2]), "not Series"),
        (pd.DataFrame(), "no columns"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "2 columns 'a'"),
        (pd.DataFrame({"a": ["x" * 10_000_000]}), "over the limit"),
    ],
)
def test_refusals(source, message):
    with pytest.raises(InputError, match=message):
        read_table(source)


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pa.array([1, 0, Decimal("1.5")], pa.decimal128(38, 10)), ["1", "0", "1.5"]),
        (pa.array([100], pa.decimal128(9, 0)), ["100"]),
        (pa.array([b"Ann", b"\xff\x00", None]), ["Ann", "ff00", None]),
        (pa.array([[0, 10**18], None], pa.list_(pa.timestamp("us"))), ["1970-01-01", None]),
        (pa.array([{"a": "x", "b": [1.0, 2.5]}, None, {"b": [3]}]), ["x; 1; 2.5", None, "3"]),
        (pa.array([[("k", 1)], []], pa.map_(pa.string(), pa.int8())), ["k; 1", None]),
        (pa.array([[1, 2], None, [3, 4]], pa.list_(pa.int8(), 2)), ["1; 2", None, "3; 4"]),
        (pa.array([2**30, 0], pa.date32()), [None, "1970-01-01"]),
    ],
)
def test_arrow_types_become_text(column, expected):
    for skip in (0, 1):
        assert read_table(pa.table({"x": column[skip:]}))["x"].to_pylist() == expected[skip:]


def test_a_bad_value_is_blamed_on_its_column():
    broken = pa.array([b"\xff"]).view(pa.string())
    for source in (pa.table({"town": broken}), pd.DataFrame({"town": ["\ud800"]}, dtype=object)):
        with pytest.raises(InputError, match="column 'town' has a value"):
            read_table(source)


def test_sparks_timestamps_reach_the_year_9999(tmp_path):
    table = pa.table({"until": [datetime(9999, 12, 31), datetime(1, 1, 1)]})
    pq.write_table(table, tmp_path / "a.parquet", use_deprecated_int96_timestamps=True)
    assert read_table(tmp_path / "a.parquet")["until"].to_pylist() == ["9999-12-31", "0001-01-01"]


@pytest.mark.parametrize(
    ("suffix", "display", "number", "expected"),
    [
        *(("dta", f, 8831, "1984-03-06") for f in ("%td", "%tdDD/NN/CCYY", "%d", "%-tdCCYY")),
        ("dta", "%tcDDmonCCYY_HH:MM", -1.0, "1959-12-31"),
        ("dta", "%tm", 290, "1984-03"),
        ("dta", "%td", 99_999_999, None),
        ("dta", "%9.0g", 8831, "8831"),
        *(("xpt", f, 14078, "1998-07-18") for f in ("NLDATE20.", "DDMMYYP10.", "EURDFDE9.")),
        *(("xpt", f, 14078 * 86400, "1998-07-18") for f in ("DATETIME20.", "E8601DT19.")),
        ("xpt", "TIME8.", 3661, "01:01:01"),
        ("xpt", "BEST12.", 14078, "14078"),
        *(("sav", f, 141428 * 86400, "1970-01-01") for f in ("EDATE10", "MOYR8", "DATETIME20")),
    ],
)
def test_dates_under_any_display_format(tmp_path, suffix, display, number, expected):
    path, frame = tmp_path / f"a.{suffix}", pd.DataFrame({"id": ["a", "b"], "x": [number, np.nan]})
    WRITERS[suffix](frame, str(path), variable_format={"x": display})
    assert read_table(path)["x"].to_pylist() == [expected, None]


@pytest.mark.parametrize("suffix", ["dta", "xpt"])
def test_statistical_files_in_a_code_page(tmp_path, suffix):
    path, names = tmp_path / f"a.{suffix}", ["Dvořák", "Łódź", "Przybyszewski-Żółć"]
    stand_ins = [letter * len(name) for letter, name in zip("#~^", names, strict=True)]
    options = {"version": 13} if suffix == "dta" else {}
    WRITERS[suffix](pd.DataFrame({"name": stand_ins}), str(path), **options)
    for stand_in, name in zip(stand_ins, names, strict=True):
        path.write_bytes(path.read_bytes().replace(stand_in.encode(), name.encode("cp1250")))
    assert read_table(path, Layout(encoding="Windows-1250"))["name"].to_pylist() == names
    with pytest.raises(InputError, match="Set `encoding`"):
        read_table(path, Layout(encoding="ascii"))
    if find_spec("chardetng_py"):
        assert read_table(path)["name"].to_pylist() == names


def test_a_workbook_with_a_hidden_sheet_early_dates_and_totals(tmp_path):
    book = openpyxl.Workbook()
    rows = ["id", "born", "at"], [1, date(1899, 5, 3), time()], [2, date(1984, 3, 7), 5], ["Total"]
    for sheet in (book.active, book.create_sheet("lists")):
        for row in ([], *rows):
            sheet.append(row)
    sheet.sheet_state = "hidden"
    book.save(tmp_path / "a.xlsx")
    assert read_table(tmp_path / "a.xlsx").to_pydict() == {
        "id": ["1", "2"],
        "born": ["1899-05-03", "1984-03-07"],
        "at": ["00:00:00", "5"],
    }

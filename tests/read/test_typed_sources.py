from datetime import date, datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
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

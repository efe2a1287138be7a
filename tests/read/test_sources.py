"""The same people in each kind of source give the same links, and can be read again."""

import gzip
import io
import json
import lzma
import os
import stat
import threading
import zipfile
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.feather as feather
import pytest

import linkage
from linkage import InputError
from linkage.originals import read_inputs
from linkage.read import read_table, reading_notes
from tests.support import command, in_order, two_files

A, B = (frame.reset_index(drop=True) for frame in two_files(150))


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    A.to_csv("a.csv", index=False)


@pytest.fixture(scope="module")
def expected():
    return in_order(linkage.link(A, B).links)


def folder_of_parts():
    Path("b/later").mkdir(parents=True)
    B[:50].to_parquet("b/part-2.parquet")
    B[50:].iloc[:, ::-1].rename(columns=str.upper).to_csv("b/later/part-10.csv.gz", index=False)
    for name in ("_SUCCESS", ".part-2.crc", "README.txt"):
        Path("b", name).write_text("not records")
    Path("b/part-3.csv").touch()
    return "b"


def pattern():
    Path("b").mkdir()
    for start in (0, 100):
        B[start : start + 100].to_csv(f"b/{start}.csv", index=False)
    Path("b/codebook.txt").write_text("not records")
    return "b/*.csv"


def partitioned():
    B.to_parquet("b", partition_cols=["sex"])
    return "b"


def json_lines():
    records = ({k: v for k, v in record.items() if v} for record in B.to_dict("records"))
    Path("b.jsonl.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, records)).encode()))
    return "b.jsonl.gz"


def json_array():
    B.to_json("b.json", orient="records", indent=2)
    return "b.json"


def json_document():
    B.to_json("b.json", orient="table", index=False)
    return "b.json"


def linked_folder():
    Path("b").mkdir()
    Path("elsewhere").mkdir()
    B[:50].to_csv("b/_unknown_region.csv", index=False)
    B[50:].to_csv("elsewhere/north.csv", index=False)
    Path("b/north").symlink_to("../elsewhere")
    return "b"


def archive():
    with zipfile.ZipFile("b.zip", "w") as packed:
        packed.writestr("export/b.csv", B.to_csv(index=False))
        packed.writestr("__MACOSX/export/._b.csv", b"\0\5")
    return "b.zip"


def arrow_file():
    feather.write_feather(B, "b.feather", chunksize=40)
    return "b.feather"


def without_a_telling_suffix():
    Path("b.dat").write_bytes(lzma.compress(B.to_parquet()))
    return "b.dat"


def dataset():
    return ds.dataset(partitioned(), partitioning="hive")


@pytest.mark.parametrize(
    "made",
    [
        *(folder_of_parts, pattern, partitioned, json_lines, json_array, archive, arrow_file),
        *(without_a_telling_suffix, dataset, json_document, linked_folder),
    ],
)
def test_a_stored_source(made, expected, monkeypatch):
    run = linkage.link("a.csv", made())
    assert in_order(run.links).equals(expected)
    run.save("out", report=False, joined=True)
    monkeypatch.chdir("out")
    assert "identical" in command("reproduce", ".")


@pytest.mark.parametrize(
    "made",
    [
        lambda: pl.LazyFrame(B.to_dict("list")).filter(pl.col("id") != "x"),
        lambda: ds.dataset(pa.table(B.to_dict("list"))).scanner(),
        lambda: pa.table(B.to_dict("list")).to_reader(max_chunksize=30),
    ],
)
def test_a_lazy_source(made, expected):
    run = linkage.link("a.csv", made())
    assert in_order(run.links).equals(expected)
    assert linkage.reproduce(run.save("out", report=False, joined=True), ["a.csv", made()])


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no named pipes")
@pytest.mark.parametrize("write", ["to_csv", "to_parquet", "to_excel"])
def test_a_pipe_is_read_once(write, expected):
    content = io.BytesIO()
    getattr(B, write)(content, index=False)
    os.mkfifo("b")
    threading.Thread(target=Path("b").write_bytes, args=[content.getvalue()], daemon=True).start()
    command("link", "a.csv", "b", "--out", "out", "--joined")
    assert in_order(linkage.Run.load("out").links).equals(expected)
    with pytest.raises(InputError, match="a pipe, which a run does not keep"):
        command("reproduce", "out")
    B.to_csv("b.csv", index=False)
    assert "identical" in command("reproduce", "out", "--input", "a.csv", "--input", "b.csv")


def test_parts_keep_their_order_and_their_privacy():
    Path("b").mkdir()
    for number, rows in ((10, B[70:]), (2, B[:70])):
        rows.to_csv(f"b/part-{number}.csv", index=False)
    table = read_table("b")
    assert table["id"].to_pylist() == list(B.id)
    assert reading_notes(table) == ["2 files were read as one table"]
    Path("b/part-10.csv").chmod(0o600)
    command("link", "a.csv", "b/*.csv", "--out", "out", "--joined")
    assert stat.S_IMODE(Path("out/joined.csv").stat().st_mode) == 0o600
    with pytest.raises(InputError, match="lies in the input"):
        command("link", "a.csv", "b", "--out", "b/out")
    B[:5].drop(columns="sex").to_csv("b/part-11.csv", index=False)
    with pytest.raises(InputError, match=r"part-2\.csv and part-11\.csv differ in 1 column"):
        read_table("b")
    with pytest.raises(InputError, match="no file with records"):
        read_table("b/*.parquet")


def test_json_values_stay_as_written():
    lines = [
        {"id": 10**25 + 1, "zip": "007", "name": {"first": "Ann"}, "tags": ["a", 1], "ok": True},
        {"id": 10**25 + 2, "zip": 7.0, "name": None, "born": "1984-03-07 09:00:00"},
    ]
    Path("b.txt").write_text("\n\n".join(map(json.dumps, lines)), encoding="utf-8-sig")
    assert read_table("b.txt").to_pydict() == {
        "id": [str(10**25 + 1), str(10**25 + 2)],
        "zip": ["007", "7"],
        "name.first": ["Ann", None],
        "tags": ["a; 1", None],
        "ok": ["true", None],
        "born": [None, "1984-03-07 09:00:00"],
    }


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("b.jsonl", '{"a": 1}\n{"a": \n{"a": 3}', "line 2 is not JSON"),
        ("b.jsonl", '{"a": 1}\n7', "line 2 is not a JSON object"),
        ("b.json", '[{"a": 1},\n{"a" 2}]', "line 2 is not JSON"),
        ("b.json", '{"a": {"0": 1}, "b": {"0": 2}}', "no one array of records"),
        ("b.jsonl", "\n", "empty"),
        ("b.dbf", "\3", r"dBase \(DBF\) files cannot be read"),
        ("b.csv", "<?xml version='1.0'?><a/>", "XML files cannot be read"),
        ("b.zip", "id\n1", "not a readable ZIP"),
    ],
)
def test_refusals_name_the_cause(name, content, message):
    Path(name).write_text(content)
    with pytest.raises(InputError, match=message):
        read_table(name)


@pytest.mark.parametrize("columns", [list(B), ["first_name", "surname"], ["id", "surname"]])
def test_a_record_is_not_taken_for_the_header(columns):
    first = pd.DataFrame([B.iloc[0]]).assign(id="b999", first_name="MARY", street="No address")
    pd.concat([first, B])[columns].to_csv("b.csv", index=False, header=False)
    with pytest.raises(InputError, match="header_row = 0") as caught:
        command("link", "a.csv", "b.csv", "--id", "id", "--out", "out")
    assert "MARY" not in str(caught.value) and not Path("out").exists()


@pytest.mark.parametrize("header", ["v1,v2,v3", "0,1,2", "nimi,suku,2019", "ref,last name,1990"])
def test_odd_headers_are_still_headers(header):
    rows = B[["id", "surname", "house_number"]].to_csv(index=False, header=False)
    Path("b.csv").write_text(f"{header}\n{rows}")
    assert linkage.dedupe("b.csv").counts()["records"] == len(B)


def test_a_folder_of_format_1_reads_its_inputs_as_it_did():
    content = B.to_csv(index=False).replace("E", "É").encode() + b"Total" + b"," * (B.shape[1] - 1)
    Path("b.csv").write_bytes(content + b"\xff")
    files = [{}, {"encoding": "cp1252", "totals": False}]
    run = linkage.link("a.csv", "b.csv", files=files)
    run.job.files.clear()
    run.info["format"] = 1
    run.info["warnings"].append("b: it is not UTF-8, and was read as cp1252 (`encoding`)")
    assert len(read_inputs(run)[1]) == len(B) + 1

import errno
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pytest

from linkage.errors import InputError
from linkage.read import read_table
from linkage.read.formulas import from_spreadsheet
from linkage.write import check_folder, new_folder, write_table

IDS = ["007", " 7", "1" * 25, 'a,"b"', "two\nlines", "NA", "=1+1", "'=1", "'t Hart", "@x", "-é"]


def run(out, files, **options):
    with new_folder(out, **options) as draft:
        for name, text in files.items():
            (draft / name).write_text(text)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != "run.json")
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


@pytest.mark.parametrize("name", ["links.csv", "links.parquet"])
@pytest.mark.parametrize("ids", [IDS, [], ["plain"] * 20_000 + IDS], ids=len)
def test_ids_come_back_exactly(tmp_path, name, ids):
    table = pa.table({"id": pa.array(ids, pa.string()), "a,b": [0.5] * len(ids)})
    write_table(table, tmp_path / name)
    assert read_table(tmp_path / name).to_pydict() == {"id": ids, "a,b": ["0.5"] * len(ids)}


def test_plain_values_have_no_quotes(tmp_path):
    classes = pa.array(["match"]).dictionary_encode()
    write_table(pa.table({"id": ["a"], "class": classes, "p": [0.5]}), tmp_path / "x.csv")
    assert (tmp_path / "x.csv").read_text() == "id,class,p\na,match,0.5\n"


def test_formulas_stay_text(tmp_path):
    table = pa.table({"id": pa.array(IDS).dictionary_encode(), "=x": [-1] * len(IDS)})
    write_table(table, tmp_path / "x.csv", for_spreadsheet=True)
    back = read_table(tmp_path / "x.csv")
    assert not any(value[0] in "=+-@" for value in back["id"].to_pylist())
    assert from_spreadsheet(back["id"]).to_pylist() == IDS
    assert back["'=x"][0].as_py() == "-1"


def test_an_earlier_output_is_replaced_and_the_users_files_kept(tmp_path):
    out = tmp_path / "runs" / "out"
    run(out, {"links.csv": "old", "report.html": "old", "job.toml": "old", "sample.csv": "old"})
    (out / "job.toml").write_text("edited")
    (out / "notes").mkdir()
    (out / "notes" / "verdicts.csv").write_text("mine")
    run(out, {"links.csv": "new", "job.toml": "new"}, keep=["sample.csv"])
    kept = {"job.kept-1.toml": "edited", "notes/verdicts.csv": "mine", "sample.csv": "old"}
    assert contents(out) == {"links.csv": "new", "job.toml": "new", **kept}
    run(out, {})
    assert contents(out) == kept
    assert list(out.parent.iterdir()) == [out]


def test_the_working_folder_can_be_the_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(".", {"links.csv": "old"})
    run(".", {"links.csv": "new"})
    assert Path("links.csv").read_text() == "new"


def test_refusals(tmp_path):
    (tmp_path / "run.json").write_text('{"of": "another program"}')
    run(tmp_path / "out", {"links.csv": "old"})
    for out, inputs, message in [
        (tmp_path, [], "holds other files"),
        (tmp_path / "run.json", [], "is a file"),
        (tmp_path / "run.json" / "out", [], "cannot be made"),
        (tmp_path / "out", [tmp_path / "out" / "links.csv"], "is an input"),
    ]:
        with pytest.raises(InputError, match=message):
            check_folder(out, inputs)


def test_a_full_disk_changes_nothing(tmp_path):
    run(tmp_path / "out", {"links.csv": "old"})
    with pytest.raises(InputError, match="No space"), new_folder(tmp_path / "out") as draft:
        (draft / "links.csv").write_text("half")
        raise OSError(errno.ENOSPC, "")
    assert contents(tmp_path) == {"out/links.csv": "old"}


def test_a_killed_run_leaves_no_folder(tmp_path):
    script = (
        "import os; from linkage.write import new_folder\n"
        "with new_folder('out') as draft: (draft / 'links.csv').touch(); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 9
    assert [path.suffix for path in tmp_path.iterdir()] == [".partial"]


def test_an_update_cut_short_is_finished_by_the_next_run(tmp_path, monkeypatch):
    out = tmp_path / "out"
    run(out, {"links.csv": "old"})
    (out / "verdicts.csv").write_text("mine")

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", interrupt)
        run(out, {"links.csv": "half"})
    assert contents(tmp_path) == {"out.unfinished/verdicts.csv": "mine"}
    run(out, {"links.csv": "new"})
    assert contents(tmp_path) == {"out/links.csv": "new", "out/verdicts.csv": "mine"}

import errno
import subprocess
import sys
from itertools import count
from pathlib import Path

import pyarrow as pa
import pytest

from linkage.errors import InputError
from linkage.read import read_table
from linkage.read.formulas import from_spreadsheet
from linkage.store.output import Output, check_folder, locate, new_folder
from linkage.store.tables import write_table

IDS = ["007", " 7", "1" * 25, 'a,"b"', "two\nlines", "NA", "=1+1", "'=1", "'t Hart", "@x", "-é"]


def run(out, files, **options):
    with new_folder(out, Output.LINKAGE, {}, **options) as draft:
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
    back = read_table(tmp_path / name)
    assert back["a,b"].to_pylist() == ["0.5"] * len(ids)
    assert (from_spreadsheet(back["id"]) if name.endswith("csv") else back["id"]).to_pylist() == ids


def test_plain_values_have_no_quotes(tmp_path):
    classes = pa.array(["match"]).dictionary_encode()
    write_table(pa.table({"id": ["a"], "class": classes, "p": [0.5]}), tmp_path / "x.csv")
    assert (tmp_path / "x.csv").read_text() == "id,class,p\na,match,0.5\n"


@pytest.mark.parametrize("for_spreadsheet", [False, True])
def test_formulas_stay_text(tmp_path, for_spreadsheet):
    table = pa.table({"id": pa.array(IDS).dictionary_encode(), "=x": [-1] * len(IDS)})
    write_table(table, tmp_path / "x.csv", for_spreadsheet=for_spreadsheet)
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
    del kept["sample.csv"]  # It is still ours, and this time nothing keeps it.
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
            check_folder(out, Output.LINKAGE, inputs)


def test_a_full_disk_changes_nothing(tmp_path):
    run(tmp_path / "out", {"links.csv": "old"})
    with (
        pytest.raises(InputError, match="No space"),
        new_folder(tmp_path / "out", Output.LINKAGE, {}) as draft,
    ):
        (draft / "links.csv").write_text("half")
        raise OSError(errno.ENOSPC, "")
    assert contents(tmp_path) == {"out/links.csv": "old"}


def test_a_killed_run_leaves_no_folder(tmp_path):
    script = (
        "import os; from linkage.store.output import Output, new_folder\n"
        "with new_folder('out', Output.LINKAGE, {}) as draft:\n"
        "    (draft / 'links.csv').touch(); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 9
    assert [path.suffix for path in tmp_path.iterdir()] == [".partial"]


@pytest.mark.parametrize("step", range(7))
def test_an_update_cut_short_at_any_step_leaves_one_whole_output(tmp_path, monkeypatch, step):
    out, steps = tmp_path / "out", count()
    old, new = {"links.csv": "old", "report.html": "old"}, {"links.csv": "new", "job.toml": "new"}
    run(out, old)
    (out / "verdicts.csv").write_text("mine")

    def interrupting(move):
        def moved(path, target):
            if next(steps) == step:
                raise KeyboardInterrupt
            return move(path, target)

        return moved

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", interrupting(Path.replace))
        patch.setattr(Path, "rename", interrupting(Path.rename))
        run(out, new)
    found = {name: text for name, text in contents(locate(out)).items() if name[0] != "."}
    assert found == (old if step < 3 else new) | {"verdicts.csv": "mine"}
    run(out, {"links.csv": "last"})
    assert contents(tmp_path) == {"out/links.csv": "last", "out/verdicts.csv": "mine"}


def test_results_are_kept_when_a_spreadsheet_holds_the_folder(tmp_path, monkeypatch):
    out, rename, open_file = tmp_path / "out", Path.rename, Path.open
    run(out, {"links.csv": "old", "entities.csv": "old"})
    (out / "verdicts.csv").write_text("mine")

    def refusing(real, refused):
        def call(path, *arguments, **options):
            if refused(path, *arguments):
                raise PermissionError(errno.EACCES, "in use", str(path))
            return real(path, *arguments, **options)

        return call

    with monkeypatch.context() as windows:
        windows.setattr(Path, "rename", refusing(rename, lambda path, _: path == out))
        held = refusing(open_file, lambda *call: call == (out / "links.csv", "r+b"))
        windows.setattr(Path, "open", held)
        with pytest.raises(InputError, match=r"Close \S*links\.csv\. .* kept in \S*out\.new-1"):
            run(out, {"links.csv": "new"})
    assert contents(out) == {"links.csv": "old", "entities.csv": "old", "verdicts.csv": "mine"}
    assert contents(tmp_path / "out.new-1") == {"links.csv": "new", "verdicts.csv": "mine"}

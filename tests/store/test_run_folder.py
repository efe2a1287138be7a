"""A run's folder under damage, a second writer, strict permissions and awkward ids."""

import json
import os
import shutil
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import linkage
from linkage import InputError, Run
from linkage.store.output import sole_use
from linkage.store.verdict_log import read_log
from tests.support import command, copies, read, write

posix = pytest.mark.skipif(os.name != "posix", reason="it needs POSIX permissions and limits")


@pytest.fixture
def out(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "out")


@pytest.fixture
def inputs(finished):
    return [finished.with_name(name) for name in ("a.csv", "b.csv")]


@pytest.fixture
def sheet(out, tmp_path):
    """300 verdicts, ready to import."""
    read(out / "links.csv")[:300].assign(verdict="u").to_csv(tmp_path / "sheet.csv", index=False)
    return tmp_path / "sheet.csv"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("name", ["records.arrow", "pairs.arrow", "known.arrow", "model.json"])
def test_damaged_state_is_refused_and_the_results_stay(out, sheet, name):
    command("review", out, "--import", sheet)
    with (out / "state" / name).open("r+b") as file:
        file.seek(200)
        file.write(b"\0\1" * 20)
    before = contents(out)
    with pytest.raises(InputError, match=f"{name} has changed"):
        command("review", out, "--apply")
    assert contents(out) == before


def test_a_damaged_sample_is_refused(out):
    command("sample", out, "--size", 200)
    with (out / "state/sample.parquet").open("r+b") as file:
        file.seek(100)
        file.write(b"\1" * 4)
    with pytest.raises(InputError, match=r"sample\.parquet cannot be read"):
        command("evaluate", out)


def test_nothing_writes_to_a_folder_under_review(out, inputs):
    before, run = contents(out), Run.load(out)
    attempts = [
        lambda: command("link", *inputs, "--out", out),
        lambda: command("sample", out),
        lambda: run.save(out),
    ]
    with sole_use(out), ThreadPoolExecutor(1) as other:
        for attempt in attempts:
            with pytest.raises(InputError, match="being reviewed"):
                other.submit(attempt).result()
    assert contents(out) == before


@posix
@pytest.mark.parametrize("earlier", [0, 1])
def test_an_import_past_a_file_size_limit_records_nothing(out, sheet, tmp_path, earlier):
    if earlier:
        read(sheet)[:1].to_csv(tmp_path / "one.csv", index=False)
        command("review", out, "--import", tmp_path / "one.csv")
    script = (
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)); "
        "from linkage.cli import main; main()"
    )
    program = [sys.executable, "-B", "-c", script, "review", out, "--import", sheet]
    ended = subprocess.run(program, capture_output=True, text=True)
    assert ended.returncode == 1 and "verdicts.csv could not be written" in ended.stderr
    assert len(read_log(out)) == earlier
    assert not list(out.glob(".*"))


def test_no_other_kind_of_result_replaces_a_linkage(out, inputs):
    before = contents(out)
    for attempt in (
        lambda: command("search", *inputs, "--out", out),
        lambda: command("attribute", *inputs, "--out", out),
        lambda: command("align", *inputs, "--out", out),
        lambda: linkage.Register.build(inputs[0], model=out / "model.json").save(out),
    ):
        with pytest.raises(InputError, match="holds a linkage"):
            attempt()
    assert contents(out) == before


@posix
def test_values_are_as_private_as_the_inputs_and_a_rerun_keeps_permissions(tmp_path):
    out, paths = tmp_path / "out", write(tmp_path, *copies(60))
    paths[1].chmod(0o600)
    command("link", *paths, "--out", out, "--joined")
    command("review", out, "--export", tmp_path / "queue.csv")
    command("evaluate", out, "--by", "sex")
    holders = out / "joined.csv", tmp_path / "queue.csv", out / "report.html", out / "state/secret"
    copy = Run.load(out).save(tmp_path / "copy")
    holders += copy / "report.html", copy / "run.json"
    assert [mode(path) for path in holders] == [0o600] * len(holders)
    assert mode(out / "links.csv") == mode(paths[0])

    chosen = {out: 0o750, out / "links.csv": 0o600, out / "entities.csv": 0o664}
    for path, permissions in (chosen | {out / "joined.csv": 0o644}).items():
        path.chmod(permissions)
    command("link", *paths, "--out", out, "--joined")
    assert {path: mode(path) for path in chosen} == chosen
    assert mode(out / "joined.csv") == 0o600


@posix
def test_an_index_is_private_in_a_folder_that_was_there(inputs, tmp_path):
    (tmp_path / "index").mkdir(0o755)
    linkage.Register.build(inputs[0]).save(tmp_path / "index")
    assert mode(tmp_path / "index/records.arrow") == 0o600


def test_an_id_is_never_a_formula_and_comes_back_as_a_label(tmp_path):
    ids = {"=1+1": "'=1+1", "@x": "'@x", "-A1": "'-A1", "-5": "-5", "+44": "+44", "a=b": "a=b"}
    a, b = copies(30)
    a.loc[:5, "id"] = list(ids)
    out, paths = tmp_path / "out", write(tmp_path, a, b)
    command("link", *paths, "--out", out, "--households")
    for name, column in (("links", "id_a"), ("entities", "id"), ("households", "id")):
        assert list(read(out / f"{name}.csv")[column][:6]) == list(ids.values())
    run = linkage.link(*paths, labels=out / "links.csv")
    assert list(run.links.id_a[:6]) == list(ids) and set(run.links.reason) == {"label"}
    assert linkage.evaluate(run, out / "entities.csv").truth["false_matches"] == 0
    read(out / "links.csv")[:6].assign(verdict="m").to_csv(tmp_path / "sheet.csv", index=False)
    assert "6 verdicts" in command("review", out, "--import", tmp_path / "sheet.csv")
    assert "match" in command("explain", out, "'=1+1", "b0")


def test_a_folder_may_be_named_from_home(out, monkeypatch):
    monkeypatch.setenv("HOME", str(out.parent))
    monkeypatch.setenv("USERPROFILE", str(out.parent))
    assert Run.load("~/out").save("~/again") == out.with_name("again")
    assert len(linkage.draw_sample("~/again", 100)) == 100
    assert linkage.LinkageModel.load("~/again/model.json").electre == Run.load(out).model.electre
    assert linkage.reproduce("~/again")


def test_reproduce_names_the_release_whose_links_it_cannot_give(out):
    info = json.loads((out / "run.json").read_text())
    info["versions"]["electre-linkage"] = "0.0.9"
    (out / "run.json").write_text(json.dumps(info))
    assert linkage.reproduce(out)
    read(out / "links.csv")[1:].to_csv(out / "links.csv", index=False)
    with pytest.raises(InputError, match=r"install electre-linkage==0\.0\.9"):
        linkage.reproduce(out)

"""Every fault in the user's input gets one message, and costs the user nothing."""

import errno
import json
import shutil
import sys

import pandas as pd
import pytest

import linkage
from linkage import InputError
from linkage.cli import main
from tests.support import command, copies, pairs, truth, write

FIELD = '[fields.x]\ncolumns = ["surname"]\n'
JOBS = {
    "precison = 0.9": "Did you mean 'precision'",
    "precision = 99.9": "precision",
    "precision = nan": "precision",
    "many = ": "not TOML",
    'method = "splink"': "method.*electre",
    'method = "classifier"': "classifier=",
    'id = "key"': "key",
    "id = 3": r"setting id:",
    'id = ["id", "id", "id"]': "3 `id` for 2 files",
    'ignore = ["surnme"]': "Did you mean 'surname'",
    'passes = [{keys = ["surnme"]}]': "Did you mean 'surname'",
    'passes = [{keys = ["surname:soundx"]}]': "Did you mean 'soundex'",
    'passes = [{key = ["surname"]}]': "Did you mean 'keys'",
    'passes = [{keys = ["street:words", "surname:words"]}]': "only one",
    'passes = [{keys = ["surname:window99999999999"]}]': "window",
    'match_keys = [["surnme"]]': "Did you mean 'surname'",
    "match_keys = [[]]": "match_keys",
    "groups = [[]]": "groups",
    'groups = [["surname"]]': "groups.*at least 2",
    'groups = [["surname", "nope"]]': "nope",
    'household = ["nope"]': "nope",
    'swaps = [["surname"]]': "swaps",
    '[[files]]\nseperator = ";"': "Did you mean 'separator'",
    '[[files]]\nencoding = "klingon"': "klingon",
    "[[files]]\nfixed_width = {x = [5, 1]}": "first, last",
    '[fields.x]\ncolumn = ["surname"]': "Did you mean 'columns'",
    '[fields.x]\ncolumns = ["nope"]': "nope",
    '[fields.x]\ncolumns = [["surname"]]': "each of 2 files",
    '[fields.x]\ncolumns = ["dob", "sex"]\nkind = "date"': "one column, or three",
    '[fields.context]\ncolumns = ["surname"]': "context",
    FIELD + 'kind = "surnme"': "kind",
    FIELD + 'comparator = "jaro_winkle"': "Did you mean 'jaro_winkler'",
    FIELD + "options = {size = 3}": "options",
    FIELD + 'comparator = "place_distance"\noptions = {gazetteer = "nowhere.csv"}': "nowhere",
}


@pytest.fixture
def link_with(tmp_path):
    paths = write(tmp_path, *copies(30))
    return lambda *options: command("link", *paths, "--out", tmp_path / "out", *options)


@pytest.mark.parametrize("job", JOBS)
def test_a_faulty_job_is_explained(link_with, tmp_path, job):
    (tmp_path / "job.toml").write_text(job)
    with pytest.raises(InputError, match=JOBS[job]):
        link_with("--job", tmp_path / "job.toml")
    assert {path.name for path in tmp_path.iterdir()} == {"a.csv", "b.csv", "job.toml"}


@pytest.mark.parametrize(
    "job",
    [
        "passes = []",
        "pair_budget = 1",
        "id = []",
        'ignore = ["id"]',
        'groups = [["surname", "surname"]]',
        'swaps = [["surname", "surname"]]',
        'swaps = [["dob", "sex"]]',
        "seed = 9223372036854775807",
        "[fields.x]\ncolumns = []",
        '[fields.x]\ncolumns = [["surname"], []]',
        FIELD + 'kind = "list"',
        *(FIELD + f'comparator = "{name}"' for name in ("date", "number", "distance")),
    ],
)
def test_an_odd_job_runs(link_with, tmp_path, job):
    (tmp_path / "job.toml").write_text(job)
    assert "60 records" in link_with("--job", tmp_path / "job.toml", "--no-report")


@pytest.mark.parametrize("option", ["job", "labels", "model"])
@pytest.mark.parametrize("content", [None, b"\xff\x00\x81", b"[1, 2]"])
def test_an_unreadable_file_is_named(tmp_path, option, content):
    if content:
        (tmp_path / "given.txt").write_bytes(content)
    with pytest.raises(InputError, match=r"given\.txt"):
        linkage.link(*copies(30), **{option: tmp_path / "given.txt"})


DAMAGE = {
    "format": lambda saved: saved.update(format=99),
    "no weights": lambda saved: saved.pop("match_weights"),
    "fields as a list": lambda saved: saved["match_weights"].update(fields=[1]),
    "short m": lambda saved: saved["match_weights"]["fields"]["dob"]["m"].pop(),
    "zero m": lambda saved: saved["match_weights"]["fields"]["dob"].update(m=[0] * 14),
    "text m": lambda saved: saved["match_weights"]["fields"]["dob"].update(m=["x"] * 14),
    "unknown group": lambda saved: saved["match_weights"]["groups"][0].update(fields=["nope"]),
    "unknown veto": lambda saved: saved["match_weights"]["vetoes"][0].update(fields=["nope"]),
    "lambda": lambda saved: saved["electre"].update(cutting_level=7),
    "thresholds": lambda saved: saved.update(thresholds=[1]),
    "NaN prior": lambda saved: saved["match_weights"].update(prior=float("nan")),
    "NaN slope": lambda saved: saved.update(slope=float("nan")),
    "null u": lambda saved: saved["match_weights"]["fields"]["dob"].update(u=[None] * 14),
    "job": lambda saved: saved["job"].update(precision=7),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_model_is_refused(finished, tmp_path, damage):
    saved = json.loads((finished / "model.json").read_text())
    DAMAGE[damage](saved)
    (tmp_path / "model.json").write_text(json.dumps(saved))
    with pytest.raises(InputError, match=r"model\.json"):
        linkage.link(*copies(30), job=finished / "job.toml", model=tmp_path / "model.json")


def test_a_model_for_other_fields_is_refused(finished):
    a, b = (frame.drop(columns="dob") for frame in copies(30))
    with pytest.raises(InputError, match="no column 'dob'"):
        linkage.link(a, b, model=finished / "model.json")
    with pytest.raises(InputError, match="model is for the fields"):
        linkage.link(a, b, model=finished / "model.json", job={"infer_fields": True})


def test_a_saved_model_links_other_files(finished):
    a, b = copies(30)
    run = linkage.link(a, b, job=finished / "job.toml", model=finished / "model.json")
    assert pairs(run.links) == truth(a, b)


@pytest.mark.parametrize("score", ["high", 7])
def test_a_faulty_criterion_is_refused(score):
    scores = pd.DataFrame({"id_a": ["a1"], "id_b": ["b1"], "score": [score]})
    with pytest.raises(InputError, match="0 to 1"):
        linkage.link(*copies(30), criteria={"friends": scores})


def test_a_criterion_needs_a_name_of_its_own():
    scores = pd.DataFrame({"id_a": ["a1"], "id_b": ["b1"], "score": [1]})
    with pytest.raises(InputError, match="surname"):
        linkage.link(*copies(30), criteria={"surname": scores})


def test_a_faulty_thread_count_is_refused(monkeypatch):
    monkeypatch.setenv("LINKAGE_THREADS", "all")
    with pytest.raises(InputError, match="LINKAGE_THREADS"):
        linkage.link(*copies(30))


def test_a_huge_cell_does_not_stall_a_run():
    a, b = copies(30)
    a.loc[0, "surname"] = b.loc[0, "street"] = "very long " * 150_000
    assert truth(a[1:], b) <= pairs(linkage.link(a, b).links)


def test_main_prints_one_line_and_fails(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["linkage", "link", "no.csv", "such.csv", "--out", "out"])
    with pytest.raises(SystemExit, match=r"^Error: .*no\.csv.*$"):
        main()
    assert not list(tmp_path.iterdir())


def test_a_folder_of_other_files_is_left_alone(link_with, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/links.csv").write_text("mine")
    with pytest.raises(InputError, match="other files"):
        link_with()
    assert (tmp_path / "out/links.csv").read_text() == "mine"


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_failed_run_leaves_the_earlier_one_whole(
    link_with, finished, tmp_path, monkeypatch, fault
):
    def fail(run):
        raise fault

    def contents():
        return {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}

    out = shutil.copytree(finished, tmp_path / "out")
    (out / "notes.txt").write_text("mine")
    before = contents()
    monkeypatch.setattr("linkage.report.page.render", fail)
    with pytest.raises(InputError):
        link_with()
    assert contents() == before
    monkeypatch.undo()
    link_with()
    assert (out / "notes.txt").read_text() == "mine"

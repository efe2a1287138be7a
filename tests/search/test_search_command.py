from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from linkage import InputError
from linkage.cli import app
from linkage.demo import febrl
from linkage.people import search_people
from linkage.search import Register


def search(words):
    return CliRunner().invoke(app, ["search", *words.split()], catch_exceptions=False).output


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    register = febrl()[0][:400].rename(columns={"id": "ref"})
    register.to_csv("register.csv", index=False)
    register[["given_name", "surname", "soc_sec_id"]][:3].to_csv("queries.csv", index=False)
    return register


def test_results_hold_no_values_and_no_index_is_left(files):
    assert "3 queries, 3 match" in search("register.csv queries.csv --out out --id ref --top 1")
    assert pd.read_csv("out/results.csv").register_id.tolist() == files.ref[:3].tolist()
    written = {path.name: path.read_text() for path in Path().glob("*/*")}
    assert written.keys() == {"results.csv", "run.json"}
    assert files.soc_sec_id[0] not in "".join(written.values())


def test_the_index_is_built_once_and_refused_when_stale(files, monkeypatch):
    command = "register.csv queries.csv --out out --index index --id ref"
    search(command)
    first = Path("out/results.csv").read_bytes()
    with monkeypatch.context() as patch:
        patch.delattr(Register, "build")
        search(command)
    assert Path("out/results.csv").read_bytes() == first
    with pytest.raises(InputError, match="another id"):
        search(command.replace("ref", "soc_sec_id"))

    files[1:].to_csv("register.csv", index=False)
    with pytest.raises(InputError, match=r"has changed.*--rebuild"):
        search(command)
    with pytest.raises(InputError, match="has changed"):
        Register.load("index")
    assert Path("out/results.csv").read_bytes() == first
    assert "3 queries, 2 match" in search(f"{command} --rebuild")

    for words, message in [
        ("--out index", "holds a search index"),
        ("--out new --index out", "holds a search's results"),
        ("--out out --index out/index", "apart from"),
        ("--out out --directed", "Add --connections"),
        ("--out out --connections queries.csv --index index", "With --connections"),
    ]:
        with pytest.raises(InputError, match=message):
            search(f"register.csv queries.csv {words}")


def test_people_are_searched_by_topic():
    Path("people.csv").write_text("id,text\nann,maps\nbo,old maps\ncy,maps\ndi,birds\n")
    Path("edges.csv").write_text("source,target,private\nann,bo,\nann,cy,yes\n")
    Path("topics.csv").write_text("query,searcher\nmaps,ann\nfish,\nbirds,\n")
    command = "people.csv topics.csv --connections edges.csv --out out --weights 1 2 0"
    search(command)
    found = pd.read_csv("out/results.csv")
    assert found[["query_id", "id"]].to_numpy().tolist() == [[1, "bo"], [1, "cy"], [3, "di"]]
    expected = search_people("people.csv", "edges.csv", "maps", searcher="ann", weights=(1, 2, 0))
    assert found.score[:2].tolist() == pytest.approx(expected.score.tolist())

    Path("topics.csv").write_text("query,searcher\nmaps,zed\n")
    with pytest.raises(InputError, match="query 1: The searcher"):
        search(command)

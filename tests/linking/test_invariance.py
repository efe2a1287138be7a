"""What must never change the links, and what must always hold of them."""

import json
import os
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import electre
import linkage
from linkage.block import index
from tests.support import command, in_order, observed, read, two_files, write

RESULTS = ("links.csv", "entities.csv")
BLOCKED = {"pair_budget": 3000}  # So that even small files have their passes planned.


@pytest.fixture(scope="module", params=[(150, 1), (1300, 2)], ids=["small", "sampled"])
def case(request):
    a, b = two_files(*request.param, noise=1.5)
    return a, b, in_order(linkage.link(a, b, **BLOCKED).links)


CHANGES = {
    "rows": lambda frame: frame.sample(frac=1, random_state=1),
    "columns": lambda frame: frame.sample(frac=1, axis=1, random_state=len(frame.surname.sum())),
    "case": lambda frame: frame.map(str.title).assign(id=frame.id),
    "header case": lambda frame: frame.rename(columns=str.upper),
}


@pytest.mark.parametrize("change", CHANGES)
def test_presentation_changes_nothing(case, change):
    a, b, links = case
    again = linkage.link(CHANGES[change](a), CHANGES[change](b), **BLOCKED)
    pd.testing.assert_frame_equal(in_order(again.links), links, check_exact=True)


WRITERS = {
    "csv.gz": lambda frame, path: frame.to_csv(path, index=False, sep=";"),
    "tsv": lambda frame, path: frame.to_csv(path, index=False, sep="\t", encoding="utf-16"),
    "parquet": lambda frame, path: frame.to_parquet(path, index=False),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_file_format_changes_nothing(case, suffix, tmp_path):
    *frames, links = case
    paths = [tmp_path / f"{name}.{suffix}" for name in "ab"]
    for frame, path in zip(frames, paths, strict=True):
        WRITERS[suffix](frame, path)
    assert in_order(linkage.link(*paths, **BLOCKED).links).equals(links)


@pytest.mark.parametrize(("threads", "slice_pairs"), [(1, 97), (5, 97), (3, 10**6)])
def test_threads_and_slices_change_nothing(case, threads, slice_pairs, monkeypatch):
    a, b, links = case
    monkeypatch.setenv("LINKAGE_THREADS", str(threads))
    monkeypatch.setattr(index, "SLICE_PAIRS", slice_pairs)
    assert in_order(linkage.link(a, b, **BLOCKED).links).equals(links)


def test_row_order_changes_no_duplicates():
    records = pd.concat(two_files(noise=2))
    runs = [linkage.dedupe(frame) for frame in (records, records[::-1])]
    first, second = ({*map(frozenset, run.entities.groupby("entity").id.agg(set))} for run in runs)
    assert first == second


def test_a_fresh_process_with_another_hash_seed_agrees(finished, tmp_path):
    inputs = [finished.with_name(name) for name in ("a.csv", "b.csv")]
    program = [sys.executable, "-c", "from linkage.cli import main; main()"]
    subprocess.run(
        [*program, "link", *inputs, "--no-report", "--out", tmp_path / "out"],
        env=os.environ | {"PYTHONHASHSEED": "12345"},
        check=True,
    )
    for name in (*RESULTS, "job.toml", "model.json"):
        assert (tmp_path / "out" / name).read_bytes() == (finished / name).read_bytes()


@pytest.mark.parametrize("files", ["ab", "abc"])
@pytest.mark.parametrize("method", ["electre", "fellegi-sunter"])
@pytest.mark.parametrize("seed", range(2))
def test_one_to_one_holds_and_every_record_is_listed_once(files, method, seed):
    frames = [observed(name, 120, seed, noise=3) for name in files]
    frames = [pd.concat([f, f[:8].assign(id=f.id[:8] + "again")]) for f in frames]
    run = linkage.link(*frames, method=method)
    matches = run.links[run.links["class"] == "match"]
    ends = [*zip(matches.id_a, matches.id_b.str[0], strict=True)]
    ends += zip(matches.id_b, matches.id_a.str[0], strict=True)
    assert len(set(ends)) == len(ends) > 30
    assert list(run.entities.id) == list(pd.concat(frames).id)
    assert not run.entities.duplicated(["source", "entity"]).any()
    entity = run.entities.set_index("id").entity
    assert list(entity[matches.id_a]) == list(entity[matches.id_b])


def test_the_class_is_the_saved_models_assignment(finished):
    model = electre.Model.from_dict(json.loads((finished / "model.json").read_text())["electre"])
    run, links = linkage.Run.load(finished), read(finished / "links.csv")
    values = [run.explain(a, b).values for a, b in zip(links.id_a, links.id_b, strict=True)]
    assigned = np.array(["nonmatch", "possible", "match"])[model.assign(values)]
    assert list(assigned) == list(links.electre_class)
    assert ((assigned == links["class"]) | (links.reason != "sorter")).all()
    assert set(links["class"]) == {"possible", "match"}


@pytest.mark.parametrize("with_model", [False, True])
@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_runs_job_reproduces_it(tmp_path, count, with_model):
    frames = [observed(name, 600, noise=2) for name in "abc"]
    paths = write(tmp_path, *(frames[:count] if count > 1 else [pd.concat(frames)]))
    verb, first, second = "link" if count > 1 else "dedupe", tmp_path / "1", tmp_path / "2"
    command(verb, *paths, "--no-report", "--out", first)
    model = ["--model", first / "model.json"] * with_model
    command(verb, *paths, "--no-report", "--out", second, "--job", first / "job.toml", *model)
    for name in (*RESULTS, "job.toml"):
        assert (second / name).read_bytes() == (first / name).read_bytes()
    models = [json.loads((folder / "model.json").read_text()) for folder in (first, second)]
    assert models[0] == models[1] | {"planned_passes": True}
    assert "identical" in command("reproduce", second)


def test_reproduce_notices_changes(files, tmp_path):
    out = tmp_path / "out"
    command("link", *files, "--no-report", "--out", out)
    read(out / "links.csv")[1:].to_csv(out / "links.csv", index=False)
    with pytest.raises(linkage.InputError, match="differ"):
        command("reproduce", out)
    read(files[0])[1:].to_csv(files[0], index=False)
    with pytest.raises(linkage.InputError, match=r"a\.csv has changed"):
        command("reproduce", out)


def test_a_job_leaves_nothing_behind_for_the_next():
    first = linkage.link(*two_files()).links
    linkage.dedupe(pd.concat(two_files(80, seed=3)).rename(columns={"street": "surname2"}))
    assert linkage.link(*two_files()).links.equals(first)


def test_the_folder_holds_no_record_value(finished):
    records = read(finished.with_name("a.csv"))
    values = {v for v in records[["first_name", "surname", "dob", "street"]].stack() if len(v) > 6}
    pattern = re.compile("|".join(map(re.escape, values)).encode(), re.IGNORECASE)
    saved = [path for path in finished.rglob("*") if path.is_file()]
    assert len(saved) > 6
    assert [path.name for path in saved if pattern.search(path.read_bytes())] == []

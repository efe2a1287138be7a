import json

import numpy as np
import pandas as pd
import pytest

import linkage
from linkage.api import Run
from linkage.errors import InputError
from linkage.review.apply import CONFLICT, DISPLACED, apply_verdicts
from linkage.review.verdicts import MATCH, NONMATCH, UNDO, append_verdicts


def decision(run, a, b):
    row = run.explain(a, b).decision
    return row["class"], row.get("reason")


def results(folder):
    return [(folder / name).read_bytes() for name in ("links.csv", "entities.csv")]


def test_verdicts_change_links_and_entities_and_undo_restores_them(folder, run, judge):
    before = results(folder)
    matches = run.links[(run.links["class"] == "match") & (run.links.id_b != "twin")]
    first, second, third = matches[:3].itertuples()
    verdicts = {
        ("007", "twin"): MATCH,
        (first.id_a, first.id_b): NONMATCH,
        (second.id_a, third.id_b): MATCH,  # No pass made this pair.
    }
    for pair, verdict in verdicts.items():
        judge(*pair, verdict)
    apply_verdicts(folder)

    entities = pd.read_csv(folder / "entities.csv", dtype=str).set_index(["source", "id"]).entity
    for (a, b), verdict in verdicts.items():
        assert (entities["a", a] == entities["b", b]) == (verdict == MATCH)
    links = pd.read_csv(folder / "links.csv", dtype=str).query("`class` == 'match'")
    assert links.id_a.is_unique and links.id_b.is_unique
    assert (links.reason == "clerk").sum() == 2

    for pair in verdicts:
        judge(*pair, UNDO)
    assert len(apply_verdicts(folder).candidates) == len(run.candidates)
    assert results(folder) == before


def test_two_matches_for_one_record_stay_possible_until_one_goes(folder, judge):
    judge("007", "twin", MATCH)
    judge("7", "twin", MATCH, "Bo")
    run = apply_verdicts(folder)
    assert decision(run, "007", "twin") == decision(run, "7", "twin") == ("possible", CONFLICT)
    assert run.info["review"]["conflicts"] == 2
    judge("7", "twin", NONMATCH)
    assert decision(apply_verdicts(folder), "007", "twin") == ("match", "clerk")


@pytest.mark.parametrize(
    ("id_a", "verdict", "after"),
    [("7", NONMATCH, ("nonmatch", "clerk")), ("007", MATCH, ("possible", DISPLACED))],
)
def test_a_verdict_overrules_a_label_until_it_is_undone(folder, run, judge, id_a, verdict, after):
    a, b = np.array([[run.roster.row_of("7", 0)], [run.roster.row_of("twin", 1)]])
    run.settled(a, b, np.array([MATCH]), "label").save(folder, report=False)
    judge(id_a, "twin", verdict)
    apply_verdicts(folder)
    assert decision(apply_verdicts(folder), "7", "twin") == after
    judge(id_a, "twin", UNDO)
    assert decision(apply_verdicts(folder), "7", "twin") == ("match", "label")


def test_the_folder_keeps_its_forms_and_the_users_edits(folder, run, judge):
    run.save(folder, format="parquet", nonmatches=True, joined=True)
    (folder / "job.toml").write_text("many = true\n")
    judge("007", "twin", NONMATCH)
    names = sorted(folder.iterdir())
    outputs = json.loads((folder / "run.json").read_text())["outputs"]
    apply_verdicts(folder)

    assert sorted(folder.iterdir()) == names
    assert (folder / "job.toml").read_text() == "many = true\n"
    after = json.loads((folder / "run.json").read_text())["outputs"]
    assert after.keys() == outputs.keys() and after["job.toml"] == outputs["job.toml"]
    links = pd.read_parquet(folder / "links.parquet")
    assert links[links.reason == "clerk"]["class"].tolist() == ["nonmatch"]
    assert b"Quillfeather" not in (folder / "verdicts.csv").read_bytes()


def test_a_deduplication_of_frames_takes_verdicts(tmp_path, run):
    records = pd.concat(pd.read_csv(path, dtype=str) for path in run.inputs).reset_index(drop=True)
    records["id"] = records.index
    folder = linkage.dedupe(records).save(tmp_path / "one", report=False, joined=True)
    roster = Run.load(folder).roster
    append_verdicts(folder, roster, np.array([2]), np.array([0]), np.array([MATCH]), "Ada")
    with pytest.raises(InputError, match="data frame"):
        apply_verdicts(folder)
    with pytest.raises(InputError, match="--input"):
        apply_verdicts(folder, [tmp_path / "records.parquet"])
    records.to_parquet(tmp_path / "records.parquet")
    run = apply_verdicts(folder, [tmp_path / "records.parquet"])
    assert decision(run, 0, 2) == ("match", "clerk")
    assert run.entity_numbers()[0] == run.entity_numbers()[2]
    assert run.info["review"]["contradicted"] == 0

    append_verdicts(folder, roster, np.array([0, 2]), np.array([9, 9]), [MATCH, NONMATCH], "Bo")
    run = apply_verdicts(folder, [records])
    assert run.entity_numbers()[2] != run.entity_numbers()[9]
    assert run.info["review"]["contradicted"] == 1


def test_verdicts_survive_a_rerun(folder, run, judge):
    judge("007", "twin", MATCH)
    apply_verdicts(folder)
    linkage.link(*run.inputs[::-1]).save(folder, report=False)
    assert decision(apply_verdicts(folder), "twin", "007") == ("match", "clerk")

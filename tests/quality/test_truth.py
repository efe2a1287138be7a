from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import linkage
from linkage.cli import app
from linkage.quality.truth import measure, read_truth


def clusters(entities):
    members = defaultdict(set)
    for row, entity in enumerate(entities):
        members[entity].add(row)
    return [frozenset(members[entity]) for entity in entities]


def test_measures_equal_those_counted_with_sets(run, files, truth):
    true = set(pd.read_csv(files / "truth.csv").itertuples(index=False, name=None))
    pairs = run.list_links(nonmatches=True).table.to_pandas()
    of = {
        name: set(zip(g.id_a, g.id_b, strict=True))
        for name, g in pairs.groupby("class", observed=True)
    }
    found = measure(run, truth)
    unseen = {"never sorted": len(true - set.union(*of.values()))}
    assert found["links"] == {name: len(true & of[name]) for name in of} | unseen
    ours, theirs = clusters(run.entities.entity), clusters(truth)
    shared = np.array([len(x & y) for x, y in zip(ours, theirs, strict=True)])
    whole, right = len(set(ours) & set(theirs)), len(true & of["match"])
    expected = {
        "Matches": (right / len(of["match"]), right / len(true)),
        "Pairs within entities": (right / len(of["match"]), right / len(true)),
        "Records (B-cubed)": [np.mean(shared / [*map(len, c)]) for c in (ours, theirs)],
        "Whole entities": (whole / len(set(ours)), whole / len(set(theirs))),
    }
    for name, (p, r) in expected.items():
        scores = {"precision": p, "recall": r, "f1": 2 * p * r / (p + r)}
        assert found["measures"][name] == pytest.approx(scores)


def test_truth_as_entities_equals_truth_as_pairs(run, files, truth):
    listed = pd.read_csv(files / "truth.csv").reset_index(names="entity")
    listed = listed.melt("entity", value_name="id").sample(frac=1, random_state=0)
    assert clusters(read_truth(listed, run.roster)) == clusters(truth)


def test_a_run_is_perfect_against_its_own_entities_when_files_share_ids(files):
    people = pd.read_csv(files / "a.csv", dtype=str, nrows=60)
    run = linkage.link(people, people[20:], id="id")
    found = measure(run, read_truth(run.entities, run.roster))
    assert found["true_links"] == 40 and found["measures"]["Whole entities"]["f1"] == 1
    with pytest.raises(linkage.InputError, match="source column"):
        read_truth(run.entities.drop(columns="source"), run.roster)


def test_blank_entities_are_not_one_entity(run):
    listed = pd.DataFrame({"id": ["a1", "b1", "a2", "b2"], "entity": [None, " ", "x", "x"]})
    assert measure(run, read_truth(listed, run.roster))["true_links"] == 1


@pytest.mark.parametrize(
    ("ids", "message"), [(["a1", "nobody"], "unknown"), (["a1", "a1"], "second entity")]
)
def test_a_faulty_truth_is_refused(run, ids, message):
    with pytest.raises(linkage.InputError, match=message):
        read_truth(pd.DataFrame({"id": ids, "entity": [1, 2]}), run.roster)


def test_the_command_prints_the_measures(folder, files, run, truth):
    result = CliRunner().invoke(app, ["evaluate", str(folder), "--truth", str(files / "truth.csv")])
    assert f"{measure(run, truth)['measures']['Matches']['f1']:.5f}" in result.output

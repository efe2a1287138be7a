"""A fitted model, its stages, and what a user of the library sees of them."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import recordlinkage
from sklearn.linear_model import LogisticRegression

import electre
import linkage
from linkage import InputError, LinkageModel
from linkage.options import Settings
from tests.support import (
    command,
    copies,
    f1,
    observed,
    pairs,
    truth,
    two_files,
    write,
)


@pytest.fixture(scope="module")
def model():
    return linkage.fit(*two_files(1000, noise=1), id="id")


def features():
    compare = recordlinkage.Compare()
    for column in ("first_name", "surname", "dob", "street"):
        compare.string(column, column, label=column)
    return compare


LABELS = pd.DataFrame({"id_a": ["a4", "a2"], "id_b": ["b4", "b3"], "class": ["match", "nonmatch"]})
OPTIONS = {
    "defaults": {},
    "many": {"many": True},
    "budget": {"clerical_budget": 30},
    "baseline": {"method": "fellegi-sunter"},
    "labels": {"labels": LABELS},
    "match keys": {"match_keys": [["first_name", "surname", "dob"]]},
    "classifier": {"classifier": LogisticRegression(max_iter=500)},
    "recordlinkage": {"index": recordlinkage.index.Block("dob"), "compare": features()},
}


@pytest.mark.parametrize(
    ("files", "case"),
    [*((2, case) for case in OPTIONS), (1, "defaults"), (1, "budget"), (3, "defaults")],
)
def test_fit_and_then_the_stages_equal_link(files, case):
    frames = [observed(name, 700, noise=2) for name in "abc"]
    inputs, options = frames[:files] if files > 1 else [pd.concat(frames)], OPTIONS[case]
    run = (linkage.link if files > 1 else linkage.dedupe)(*inputs, **options)
    model, labels = linkage.fit(*inputs, **options), options.get("labels")
    assert model.electre == run.model.electre

    again = (model.link if files > 1 else model.dedupe)(*inputs, labels=labels)
    pd.testing.assert_frame_equal(again.links, run.links)
    pd.testing.assert_frame_equal(again.entities, run.entities)

    entities = model.resolve(model.classify(model.compare(model.block(*inputs, labels=labels))))
    links = entities.decisions.to_frame().query("`class` != 'nonmatch'")
    pd.testing.assert_frame_equal(links.reset_index(drop=True), run.links)
    pd.testing.assert_frame_equal(entities.to_frame(), run.entities)


def test_each_stage_shows_as_a_frame(model):
    a, b = two_files(300, seed=2)
    b.loc[b.index[0], "postcode"] = ""
    blocked = model.block(a, b)
    vectors = model.compare(blocked)
    decisions = model.classify(vectors)
    frames = [stage.to_frame() for stage in (blocked, vectors, decisions)]
    assert len(blocked) == len(vectors) == len(decisions) == len(frames[0])
    assert all(frame[["id_a", "id_b"]].equals(frames[0][["id_a", "id_b"]]) for frame in frames)
    assert set(frames[0]["pass"]) <= {*map(str, model.job.passes + model.job.leftover_passes)}

    both = frames[1].merge(a.add_suffix("_a")).merge(b.add_suffix("_b"))
    assert (both.dob[(both.dob_a == both.dob_b) & (both.dob_a != "")] == 1).all()
    assert both.postcode[both.postcode_b == ""].isna().all()
    assert "<table" in blocked._repr_html_() and "id_a" in repr(decisions)


@pytest.mark.parametrize("count", [100, 1000, 20_000])
def test_a_saved_model_links_other_files_of_any_size(model, count, tmp_path):
    model.save(tmp_path / "model.json")
    a, b = two_files(count, seed=2, noise=1)
    run = LinkageModel.load(tmp_path / "model.json").link(a, b)
    assert run.model.electre == model.electre
    assert f1(pairs(run.links), truth(a, b)) > 0.98
    assert len(pairs(run.links) - truth(a, b)) <= count / 5000
    assert run.counts()["compared"] < 300_000
    assert any("planned anew" in note for note in run.info["warnings"]) == (count > 1000)


def test_the_users_own_passes_stay_however_large_the_files():
    model = linkage.fit(*two_files(200), passes=[{"keys": ["dob"]}])
    assert [one["keys"] for one in model.link(*two_files(2000)).info["passes"]] == ["dob"]


def test_a_column_that_a_later_delivery_leaves_empty_is_unknown(model):
    a, b = (frame.assign(postcode="") for frame in two_files(300, seed=2))
    assert f1(pairs(model.link(a, b).links), truth(a, b)) > 0.97


def test_a_model_of_two_files_serves_for_one_and_for_three(model):
    a, b, c = (observed(name, 500, seed=2) for name in "abc")
    for run in (model.dedupe(pd.concat([a, b, c])), model.link(a, b, c)):
        found = run.entities.assign(person=run.entities.id.str[1:])
        assert (found.groupby("person").entity.nunique() == 1).mean() > 0.97
        assert (found.groupby("entity").person.nunique() == 1).mean() > 0.99


def test_a_model_needs_no_job_file(finished, tmp_path):
    a, b = two_files(300, seed=2)
    out = tmp_path / "out"
    command("link", *write(tmp_path, a, b), "--model", finished / "model.json", "--out", out)
    assert f1(pairs(pd.read_csv(out / "links.csv")), truth(a, b)) > 0.97
    assert "identical" in command("reproduce", out)


def test_labels_that_move_the_thresholds_are_reproduced(tmp_path):
    a, b = two_files(150, noise=4)
    doubtful = linkage.link(a, b).links.query("`class` == 'possible'")[["id_a", "id_b"]]
    labels = doubtful.drop_duplicates("id_a").drop_duplicates("id_b")
    assert len(labels) > 3
    assert linkage.reproduce(
        linkage.link(*write(tmp_path, a, b), labels=labels).save(tmp_path / "out")
    )


@pytest.mark.parametrize("column", ["sex", "Surname", "street"])
def test_a_column_can_be_ignored_in_a_finished_job(model, column):
    a, b = two_files(1000, noise=1)
    run = linkage.link(a, b, job=model.job, ignore=[column])
    assert run.job.fields.keys() == model.job.fields.keys() - {column.lower()}
    assert f1(pairs(run.links), truth(a, b)) > 0.97


def test_a_frame_can_change_once_it_is_linked(tmp_path):
    a, b = (frame.assign(id=frame.index) for frame in two_files())
    expected, run = linkage.link(a, b).links, linkage.link(a, b)
    a.sort_values("surname", inplace=True)
    b.drop(b.index[:5], inplace=True)
    pd.testing.assert_frame_equal(run.links, expected)
    folder = run.save(tmp_path / "out", joined=True, report=False)
    assert linkage.Run.load(folder, [a, b]).links.astype(str).id_a.equals(expected.id_a.astype(str))


def test_a_stage_names_the_one_before_it_when_given_anything_else(model):
    a, b = two_files(100)
    other = linkage.fit(a, b, ignore=["sex"])
    for message, mistake in {
        "`block`, not DataFrame": lambda: model.compare(a),
        "`compare`, not Pairs": lambda: model.classify(model.block(a, b)),
        "another model's fields": lambda: model.classify(other.compare(other.block(a, b))),
        "no records": lambda: linkage.fit(a[:0], b),
    }.items():
        with pytest.raises(InputError, match=message):
            mistake()


def test_a_run_is_evaluated_without_a_folder():
    a, b = two_files()
    true = pd.DataFrame(sorted(truth(a, b)), columns=["id_a", "id_b"])
    run = linkage.link(a, b)
    found = linkage.evaluate(run, truth=true, by="sex")
    assert found.truth["measures"]["Matches"]["f1"] == pytest.approx(
        f1(pairs(run.links), truth(a, b))
    )
    assert found.bias["tables"]


def test_runs_models_and_explanations_show_as_tables_of_text():
    a, b = copies(60)
    run = linkage.link(
        a.assign(id="<i>" + a.id),
        b.assign(**{"<u>only": "x"}),
        fields={"<b>": {"columns": ["surname"]}},
    )
    assert isinstance(run.model.electre, electre.Model)
    for shown in (run, run.model, run.explain("<i>a1", "b1")):
        page = shown._repr_html_()
        assert "<table" in page and "&lt;" in page
        assert not any(tag in page for tag in ("<b>", "<i>", "<u>"))


PUBLIC = [getattr(linkage, name) for name in linkage.__all__]
CALLS = [call for call in PUBLIC if inspect.isfunction(call)] + [
    call
    for owner in (LinkageModel, linkage.Run, linkage.Register)
    for name in vars(owner)
    if not name.startswith("_") and callable(call := getattr(owner, name))
]


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call.__qualname__)
def test_a_public_call_has_named_and_typed_keywords(call):
    assert call.__doc__
    for name, parameter in inspect.signature(call).parameters.items():
        assert parameter.kind != parameter.VAR_KEYWORD
        assert name == "self" or parameter.annotation != parameter.empty
        assert parameter.kind != parameter.KEYWORD_ONLY or name in call.__doc__


def test_every_setting_is_a_keyword_and_a_misspelt_one_is_named(model):
    assert Settings.__annotations__.keys() == linkage.Job.model_fields.keys() - {"format"}
    for call in (linkage.link, linkage.fit, model.link):
        with pytest.raises(InputError, match="Did you mean 'precision'"):
            call(*two_files(30), precison=0.9)


def test_the_package_lists_its_names_and_loads_them_on_use():
    script = (
        "import linkage, sys; assert 'numpy' not in sys.modules; "
        "assert {'fit', 'link', 'LinkageModel', 'evaluate', 'quality'} <= set(dir(linkage)); "
        "assert linkage.quality.evaluate is linkage.evaluate"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/model.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names := {})
    assert names["entities"].to_frame().equals(names["run"].entities)
    assert len(pairs(names["later"].links)) > 990

"""The paper's method on raw similarities, and models that are written by hand."""

import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import recordlinkage
from scipy import sparse
from scipy.optimize import linprog

import electre
import linkage
from benchmarks.score_links import score
from linkage import InputError, adapters
from linkage.train.two_stage import Examples
from tests.support import command, f1, in_order, pairs, read, truth, two_files, write

A, B = two_files(1500, noise=2)
FIELDS = "dob first_name house_number middle_initial postcode sex street surname"


@pytest.fixture(scope="module")
def run():
    return linkage.link(A, B, method="two-stage")


def similarities(run):
    """Of every candidate, beside its row of links.csv."""
    pairs, model = run.model.compare(run.model.block(A, B)), run.model.electre
    links = run.list_links(nonmatches=True).to_frame()
    return links, pairs.to_frame().merge(links[["id_a", "id_b"]])[[*model.names]]


def test_classes_are_those_of_the_raw_similarities_and_then_of_a_named_step(run):
    model = run.model.electre
    assert model.names == tuple(FIELDS.split())
    assert (model.profiles[1] > model.profiles[0]).any() and (model.p > model.q).any()
    links, criteria = similarities(run)
    classes = np.array(["nonmatch", "possible", "match"])[model.assign(criteria.round(2))]
    assert (classes == links.electre_class).all()
    changed = links[links["class"] != links.electre_class]
    assert len(changed) and changed.reason.str.startswith("one-to-one").all()
    matches = links[links["class"] == "match"]
    assert matches.id_a.is_unique and matches.id_b.is_unique and matches.probability.min() > 0.5
    assert f1(pairs(links), truth(A, B)) > 0.95


@pytest.fixture(scope="module")
def taught():
    """A model, and the examples that it was fitted on."""
    made, training_set = [], Examples.training_set
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Examples, "training_set", lambda *a: made.append(training_set(*a)) or made[0])
        return linkage.fit(A, B, method="two-stage").electre, made[0]


def test_the_profiles_are_the_optimum_of_the_first_program(taught):
    model, (X, y, weight) = taught
    weight, grid = weight / np.bincount(y, weight)[y], np.arange(101)[:, None] / 100
    for values, found in zip(X.T, model.profiles.T, strict=True):
        above, below = (np.nan_to_num(np.maximum(sign * (values - grid), 0)) for sign in (1, -1))
        lower, upper = (
            above @ (weight * (y == h)) + below @ (weight * (y == h + 1)) for h in (0, 1)
        )
        errors = np.where(grid <= grid.T, lower[:, None] + upper, np.inf)
        # A profile steps one percent past a value that mostly belongs below it.
        low, high = (slice(max(at - 1, 0), at + 1) for at in np.rint(found * 100).astype(int))
        assert errors[low, high].min() == pytest.approx(errors.min(), abs=1e-6)


def test_the_weights_and_lambda_are_the_optimum_of_the_second_program(taught):
    model, (X, y, weight) = taught
    row, profile = np.nonzero(np.isin(y[:, None] - np.arange(2), (0, 1)))
    side, share = 2 * (y[row] - profile) - 1, weight[row] / weight[row].sum()
    terms = side[:, None] * np.c_[model.partial_concordance(X)[row, profile], -np.ones(len(row))]
    count = terms.shape[1]
    literal = linprog(
        np.r_[np.zeros(count), share],
        A_ub=sparse.hstack([-terms, -sparse.eye(len(row))]),
        b_ub=np.full(len(row), -0.05),
        A_eq=[np.r_[np.ones(count - 1), np.zeros(1 + len(row))]],
        b_eq=[1],
    )
    violation = share @ np.maximum(0.05 - terms @ [*model.weights, model.cutting_level], 0)
    assert violation == pytest.approx(literal.fun, rel=0.01)


def test_there_is_no_refinement_unless_it_is_asked_for(run):
    assert np.allclose(run.model.electre.profiles, run.model.electre.profiles.round(2))
    refined = linkage.link(A, B, method="two-stage", electre={"refine": True})
    assert refined.model.electre.profiles.max() <= 1
    assert not np.allclose(refined.model.electre.profiles, run.model.electre.profiles)


def test_possible_labels_shape_the_lower_profile(run):
    links, criteria = similarities(run)
    true = links.id_a.str[1:] == links.id_b.str[1:]
    names = criteria.first_name

    def lower_profile(doubtful):
        classes = np.select([doubtful & ~true, true], ["possible", "match"], "nonmatch")
        labels = links[["id_a", "id_b"]].assign(**{"class": classes})[::3]
        model = linkage.fit(A, B, method="two-stage", labels=labels).electre
        return dict(zip(model.names, model.profiles[0], strict=True))

    by_name, by_date = lower_profile(names > 0.7), lower_profile(criteria.dob > 0.7)
    assert by_name["first_name"] > by_date["first_name"] + 0.1
    assert by_date["dob"] > by_name["dob"] + 0.1


def test_it_learns_from_two_classes(run):
    links = run.list_links(nonmatches=True).to_frame()[::4]
    classes = np.where(links.id_a.str[1:] == links.id_b.str[1:], "match", "nonmatch")
    labels = links[["id_a", "id_b"]].assign(**{"class": classes})
    taught = linkage.link(A, B, method="two-stage", labels=labels)
    assert taught.model.electre != run.model.electre and pairs(taught.links, "possible")
    assert f1(pairs(taught.links), truth(A, B)) > 0.95


def test_in_a_deduplication_classes_and_entities_agree():
    run = linkage.dedupe(pd.concat([A, B]), method="two-stage")
    links, entity = run.list_links(True).to_frame(), run.entities.set_index("id").entity
    together = entity[links.id_a].to_numpy() == entity[links.id_b].to_numpy()
    assert set(links["class"][together]) <= {"match", "possible"}
    assert "match" not in set(links["class"][~together])
    assert f1(pairs(links[together].assign(**{"class": "match"})), truth(A, B)) > 0.9


def test_every_command_works_on_it(tmp_path, run):
    a, b = write(tmp_path, A, B)
    out, again = tmp_path / "out", tmp_path / "again"
    command("link", a, b, "--method", "two-stage", "--out", out)
    assert "in two stages on raw similarities" in (out / "report.html").read_text(encoding="utf-8")
    assert "identical" in command("reproduce", out)
    command("link", a, b, "--model", out / "model.json", "--out", again)
    assert read(again / "links.csv").equals(read(out / "links.csv"))
    with pytest.raises(InputError, match="no thresholds to move"):
        command("link", a, b, "--model", out / "model.json", "--out", again, "--recall", "0.9")
    command("sample", out, "--size", "100")
    command("review", out, "--export", tmp_path / "queue.csv")
    queue = read(tmp_path / "queue.csv")
    same = queue.id_a.str[2:] == queue.id_b.str[2:]
    queue.assign(verdict=np.where(same, "match", "nonmatch")).to_csv(
        tmp_path / "queue.csv", index=False
    )
    command("review", out, "--import", tmp_path / "queue.csv")
    assert "Precision" in command("evaluate", out)
    command("review", out, "--apply")
    assert f1(pairs(read(out / "links.csv")), truth(A, B)) > f1(pairs(run.links), truth(A, B))
    found = linkage.Register.build(a, model=out / "model.json").search(B[:40])
    assert found[found["class"] == "match"].query_id.is_unique and "match" in set(found["class"])


def features():
    compare = recordlinkage.Compare()
    for name in ("first_name", "surname", "street"):
        compare.string(name, name, method="jarowinkler", label=name)
    compare.exact("dob", "dob", label="born")
    return recordlinkage.Index().block("postcode"), compare


def test_a_model_by_hand_sorts_every_pair_of_the_users_index(tmp_path):
    a, b = (frame.set_index("id").replace("", "?") for frame in two_files(300))
    index, compare = features()
    model = electre.Model(
        [[0.5, 0.5, 0.5, 0.5], [0.9, 0.9, 0.8, 1]], [3, 2, 1, 4], cutting_level=0.55
    )
    vectors = compare.compute(index.index(a, b), a, b)
    expected = pd.Series(model.assign(np.floor(vectors * 100 + 1e-3) / 100), vectors.index)
    run = linkage.link(a, b, index=index, compare=compare, model=model, many=False)
    assert run.model.electre == replace(model, names=("first_name", "surname", "street", "born"))
    links = run.list_links(nonmatches=True).to_frame()
    for number, name in ((1, "possible"), (2, "match")):
        found = pairs(links.assign(**{"class": links.electre_class}), name)
        assert found == set(expected.index[expected == number])
    assert in_order(run.model.link(a, b).links).equals(in_order(run.links))


def test_a_model_by_hand_from_the_command(tmp_path):
    a, b = write(tmp_path, A, B)
    model = electre.Model([0.8, 0.8, 0.8], [1, 1, 1], names=["dob", "surname", "first_name"])
    model.save(tmp_path / "hand.json")
    command("link", a, b, "--model", tmp_path / "hand.json", "--out", tmp_path / "out")
    assert f1(pairs(read(tmp_path / "out/links.csv")), truth(A, B)) > 0.75
    assert "identical" in command("reproduce", tmp_path / "out")
    for wrong, options, message in [
        (replace(model, names=("dob", "surnme", "sex")), {}, "Did you mean 'surname'"),
        (electre.Model([0.8, 0.9], [1, 1]), {}, "Give the model `names`"),
        (electre.Model([[0.1], [0.2], [0.3]], [1], names=["dob"]), {}, "one profile, or two"),
        (model, {"electre": {"cutting_level": 0.5}}, "electre.cutting_level cannot be fitted"),
    ]:
        with pytest.raises(InputError, match=message):
            linkage.link(A, B, model=wrong, **options)


def test_the_estimator_and_the_adapter_fit_the_same_method(run):
    assert linkage.link(A, B, classifier=electre.ElectreTri()).links.equals(run.links)
    bounded = electre.ElectreTri(bounds={"cutting_level": 0.7})
    assert linkage.fit(A, B, classifier=bounded).electre.cutting_level == 0.7
    a, b = (frame.set_index("id") for frame in (A, B))
    index, compare = features()
    vectors = compare.compute(index.index(a, b), a, b)
    classifier = adapters.Classifier(method="two-stage").fit(vectors)
    assert classifier.model_.names == tuple(vectors)
    assert classifier.classify(vectors).nunique() == 3


@pytest.mark.parametrize("count", [0, 1, 5])
def test_tiny_files_give_a_result(count):
    a = A[:count]
    run = linkage.link(a, a.assign(id="b" + a.id), method="two-stage")
    assert len(run.entities) == 2 * count and len(run.links) >= count * (count > 1)


def test_winklers_census(data, tmp_path):
    folder = data / "census_winkler"
    out = linkage.link(folder / "a.csv", folder / "b.csv", method="two-stage").save(
        tmp_path / "out"
    )
    assert score(out / "links.csv", folder / "truth.csv")["f1"] >= 0.97


@pytest.mark.parametrize("page", ["two-stage.md", "fields.md"])
def test_the_manuals_example_runs(page):
    text = (Path(__file__).parents[2] / "docs" / page).read_text(encoding="utf-8")
    [code] = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    subprocess.run([sys.executable, "-c", code], check=True)

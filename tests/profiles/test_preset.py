import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_moons

import linkage
from linkage.profiles import classifiers, friends, profile_job, with_friends_of_friends


def f1(run, truth):
    matches = run.links[run.links["class"] == "match"]
    return 2 * len(matches.merge(truth, on=["id_a", "id_b"])) / (len(matches) + len(truth))


def test_the_preset_has_ten_name_fifteen_information_and_two_network_features(job):
    kinds = [field.kind for field in job.fields.values()]
    assert (len(kinds), kinds.count("full_name"), kinds.count("list")) == (27, 10, 2)


def test_the_linker_runs_the_preset_from_a_job_file(profiles, job, tmp_path):
    a, b, truth = profiles
    (tmp_path / "job.toml").write_text(job.to_toml())
    run = linkage.link(a, b, job=tmp_path / "job.toml")
    assert run.job.fields.keys() == job.fields.keys()
    assert f1(run, truth) > 0.9


@pytest.mark.parametrize("name", ["logitboost", "rotation-forest", "logistic-model-tree"])
def test_our_compositions_stand_in_for_electre_tri(profiles, job, name):
    a, b, truth = profiles
    assert f1(linkage.link(a, b, job=job, classifier=classifiers()[name]), truth) > 0.9


def test_the_preset_with_a_gazetteer_and_name_counts(tmp_path):
    places, counts = tmp_path / "places.csv", tmp_path / "counts.csv"
    places.write_text("name,latitude,longitude\nBern,46.9,7.4\nBasel,47.6,7.6\n")
    counts.write_text("name,count\nAnn Lee,40\n")
    job = profile_job(name="name", city="city", gazetteer=places, name_counts=counts)
    people = pd.DataFrame({"name": ["Ann Lee", "李雷", ""], "city": ["Bern", "Basel", "Atlantis"]})
    links = linkage.link(people, people, job=job).links
    assert (links["id_a"] == links["id_b"]).sum() >= 2


def test_a_preset_without_columns_is_refused():
    with pytest.raises(linkage.InputError, match="needs a column"):
        profile_job()


@pytest.mark.parametrize("name", classifiers())
def test_each_classifier_learns_a_curved_boundary_repeatably(name):
    X, y = make_moons(700, noise=0.15, random_state=0)
    first, second = (classifiers()[name].fit(X[:500], y[:500]) for _ in range(2))
    assert first.score(X[500:], y[500:]) > 0.93
    assert (first.predict_proba(X) == second.predict_proba(X)).all()


@pytest.mark.parametrize("name", ["logitboost", "adaboost"])
def test_boosting_reaches_the_weighted_rates_of_rare_matches(name):
    X, y, weight = [[0], [0], [1], [1]], np.array([0, 1, 0, 1]), np.array([9990, 10, 10, 90])
    model = classifiers()[name].fit(X, y, weight)
    assert model.predict_proba([[0], [1]])[:, 1] == pytest.approx([0.001, 0.9], rel=1e-3)


def test_friends_of_friends_agree_with_an_oracle(profiles):
    people = profiles[0].to_pandas().fillna("")
    lists = [set(listed.split("; ")) - {""} for listed in people["friends"]]
    named = list(zip(people["name"], lists, strict=True))
    expected = [
        {far for other, theirs in named if other in ours for far in theirs} - {name}
        for name, ours in named
    ]
    assert any(expected)
    assert [set(found.split("; ")) - {""} for found in people["friends_of_friends"]] == expected


@pytest.mark.parametrize("rows", [[], [(None, None)], [("", "Ann"), ("Ann", "")]])
def test_profiles_without_names_or_friends_reach_nobody(rows):
    table = with_friends_of_friends(pd.DataFrame(rows, columns=["name", "friends"]))
    assert table["friends_of_friends"].to_pylist() == [""] * len(rows)


def test_too_dense_a_network_is_refused(profiles, monkeypatch):
    monkeypatch.setattr(friends, "MAX_PATHS", 10)
    with pytest.raises(linkage.InputError, match="limit is 10"):
        with_friends_of_friends(profiles[0])

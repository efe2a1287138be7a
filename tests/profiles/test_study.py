import numpy as np
import pandas as pd
import pytest
from scipy.stats import f_oneway
from sklearn.svm import LinearSVC

from benchmarks.profiles import AUTHOR_JOB, PAPER_AUC, author_profiles
from linkage import InputError
from linkage.profiles import compare_methods, default_methods, profile_job
from linkage.profiles.sampling import draw_pairs

QUICK = {"svm": LinearSVC()}  # It takes no NaN, and gives no probabilities.


@pytest.fixture(scope="module")
def study(profiles, job):
    return compare_methods(*profiles, job=job, folds=3)


def test_every_method_runs_in_every_scenario(study):
    auc = study.table["auc"].unstack()
    assert set(auc.index) == {"all features", "similar names", "no names"}
    assert set(auc.columns) == set(default_methods()) and len(auc.columns) == 8
    assert (auc > 0.9).all(axis=None)
    assert [len(panel.lines) for panel in study.plot_roc().axes] == [8, 8, 8]


def test_folds_share_no_entity_and_labels_are_true(study):
    records = study.pairs.melt("fold", ["id_a", "id_b"])
    assert records.groupby(records["value"].str[1:])["fold"].nunique().max() == 1
    assert study.pairs["match"].equals(study.pairs["id_a"].str[1:] == study.pairs["id_b"].str[1:])
    assert study.pairs["id_a"].str.startswith("a").all()
    assert study.pairs["similar_names"].equals(study.features["name_soundex"] == 1)


def test_measures_agree_with_their_definitions(study):
    rows = study.trials.query("scenario == 'no names' and method == 'electre' and fold == 0")
    yes, no = rows[rows["match"]], rows[~rows["match"]]
    auc = (np.sign(np.subtract.outer(yes["score"].values, no["score"].values)).mean() + 1) / 2
    accuracy = (yes["predicted"].sum() + len(no) - no["predicted"].sum()) / len(rows)
    expected = [auc, accuracy, yes["predicted"].mean(), no["predicted"].mean()]
    folds = study.folds.sort_index()
    assert folds.loc["no names", "electre", 0].tolist() == pytest.approx(expected)
    f, p = f_oneway(*folds.loc["no names", "auc"].unstack().to_numpy())
    assert study.anova().loc[("no names", "auc"), :].tolist() == pytest.approx([f, 7, 16, p])


def test_each_side_of_a_match_gets_five_random_nonmatches():
    matches, files = np.array([np.arange(20), np.arange(20) + 5000]), np.arange(10_000) // 5000
    settings = {"folds": 10, "negatives": 5, "max_matches": 99, "seed": 0}
    pairs = draw_pairs(matches, matches[:, :0], files, np.full(10_000, -1), **settings)
    assert pairs.groupby("fold")["match"].agg(["sum", "size"]).values.tolist() == [[2, 22]] * 10
    assert (files[pairs["left"]] < files[pairs["right"]]).all()


def test_row_order_changes_nothing(profiles, job, study):
    a, b, truth = profiles
    a = a.to_pandas()[::-1]
    again = compare_methods(a, b, truth[::-1], job=job, folds=3, methods=QUICK)
    pd.testing.assert_frame_equal(again.pairs, study.pairs)


def test_no_field_that_reads_a_name_is_left_without_names(profiles):
    a, b, truth = profiles
    noise = np.random.default_rng(0)
    a, b = (t.to_pandas().assign(luck=noise.integers(9, size=len(t))) for t in (a, b))
    fields = {
        "name": {"columns": ["name"], "kind": "full_name"},
        "all": {"columns": ["name", "luck"], "kind": "text"},
        "luck": {"columns": ["luck"]},
    }
    job = {"fields": fields, "infer_fields": False}
    study = compare_methods(a, b, truth, job=job, folds=3, methods=QUICK)
    assert study.table.loc[("no names", "svm"), "auc"] == pytest.approx(0.5, abs=0.1)
    analysis = study.feature_analysis()
    assert analysis.index[-1] == "luck" and analysis.loc["name", "only"] > 0.9
    assert analysis.loc["luck", "loss"] == pytest.approx(0, abs=0.01)
    assert analysis.attrs["anova"]["only"]["p"] < 0.01


def test_a_scenario_that_cannot_run_is_reported(profiles):
    study = compare_methods(*profiles, job=profile_job(friends="friends"), methods=QUICK)
    assert study.table.index.tolist() == [("all features", "svm")]
    assert sum("scenario" in warning for warning in study.warnings) == 2
    assert study.feature_analysis()["all_but"].tolist() == [0.5]
    assert study.anova()["F"].isna().all()


def test_a_single_class_is_refused(profiles, job):
    a, b, truth = profiles
    with pytest.raises(InputError, match="too few for 10 folds"):
        compare_methods(a, b, truth.assign(**{"class": "nonmatch"}), job=job)
    people = pd.DataFrame({"id": ["1", "2"], "name": ["Ann Lee", "Bo Wu"]})
    with pytest.raises(InputError, match="hold nonmatches"):
        compare_methods(people, people, pd.DataFrame({"id_a": [1, 2], "id_b": [1, 2]}), folds=2)


def test_author_profiles_beat_the_papers_aucs(data):
    methods = {"electre": default_methods()["electre"]}
    profiles = author_profiles(data / "dblp_acm")
    study = compare_methods(*profiles, job=AUTHOR_JOB, methods=methods, folds=3, max_matches=300)
    assert all(study.table.loc[(name, "electre"), "auc"] > auc for name, auc in PAPER_AUC.items())

"""The job's [electre] table."""

import pandas as pd
import pytest

import linkage
from linkage import InputError
from tests.support import command, f1, in_order, pairs, truth, two_files, write

A, B = two_files(1500, noise=2)
METHODS = ["electre", "two-stage"]


def differ_in_sex(links):
    sex = pd.concat([A, B]).set_index("id").sex
    return pd.Series(sex[links.id_a].to_numpy() + sex[links.id_b].to_numpy()).isin(["MF", "FM"])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("rule", ["pessimistic", "optimistic"])
def test_vetoes_hold_and_their_effect_is_counted(method, rule):
    free = linkage.link(A, B, method=method, electre={"rule": rule})
    assert "match" in set(free.links["class"][differ_in_sex(free.links)])
    for setting, allowed in (("veto_match", {"possible"}), ("veto_possible", set())):
        run = linkage.link(A, B, method=method, electre={"rule": rule, setting: {"Sex": 1.0}})
        assert set(run.links["class"][differ_in_sex(run.links)]) == allowed
        changed = run.info["preferences"][f"{setting}.Sex"]
        assert changed == (run.classes != free.classes).sum() > 0
        assert f"electre.{setting}.Sex changed the class of {changed}" in str(run.info["warnings"])


@pytest.mark.parametrize("method", METHODS)
def test_a_veto_keeps_records_out_of_one_entity(method):
    records = pd.concat([A, B])
    run = linkage.dedupe(records, method=method, electre={"veto_possible": {"sex": 1}})
    known = run.entities.merge(records[records.sex != ""], on="id")
    assert known.groupby("entity").sex.nunique().max() == 1


@pytest.mark.parametrize("method", METHODS)
def test_a_veto_on_a_match_sends_the_pair_to_a_clerk_in_a_deduplication(method):
    records = pd.concat([A, B])
    free = linkage.dedupe(records, method=method).links
    barred = pairs(free[differ_in_sex(free)])
    run = linkage.dedupe(records, method=method, electre={"veto_match": {"sex": 1}})
    assert barred and barred <= pairs(run.links, "possible")
    assert "Your veto keeps their entities apart" in " ".join(run.explain(*min(barred)).sentences)


def test_a_job_of_vetoes_adds_to_a_model_and_changes_nothing_else():
    model = linkage.fit(A, B, electre={"veto_match": {"sex": 1}})
    run = model.link(A, B, job={"electre": {"veto_match": {"street": 0.5}}})
    assert run.job.electre.veto_match == {"sex": 1, "street": 0.5}
    assert run.job.completed(electre=None) == model.job.completed(electre=None)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("level", [0.3, 0.75, {"min": 0.9}])
def test_the_rest_is_fitted_around_lambda_and_weights(method, level):
    weights = {"surname": {"min": 0.2}, "middle_initial": 0}
    run = linkage.link(A, B, method=method, electre={"cutting_level": level, "weights": weights})
    shares = run.model.to_frame()["share of the fields"]
    assert shares.surname >= 0.2 - 1e-9 and shares.middle_initial == 0
    assert run.model.electre.cutting_level == (0.9 if isinstance(level, dict) else level)
    assert set(run.info["preferences"]) == {"cutting_level", *(f"weights.{n}" for n in weights)}
    if method == "electre" or level == 0.75:
        assert f1(pairs(run.links), truth(A, B)) > 0.94


def test_profiles_and_thresholds_of_raw_criteria(tmp_path):
    (tmp_path / "job.toml").write_text("""
        method = "two-stage"
        [electre]
        profiles = { surname = [0.7, 0.9] }
        q = { surname = 0 }
        p = { surname = { max = 0.3 } }
        veto_match = { sex = 1.0 }
    """)
    files, out = write(tmp_path, A, B), tmp_path / "out"
    said = command("link", *files, "--job", tmp_path / "job.toml", "--out", out)
    assert "electre.profiles.surname changed the class of" in said
    run = linkage.Run.load(out)
    model, at = run.model.electre, run.model.electre.names.index("surname")
    assert model.profiles[:, at].tolist() == [0.7, 0.9]
    assert model.q[:, at].max() == 0 and model.p[:, at].max() <= 0.3
    assert "identical" in command("reproduce", out)
    for stored in ({"job": out / "job.toml"}, {"model": out / "model.json"}):
        assert in_order(linkage.link(*files, **stored).links).equals(in_order(run.links))


@pytest.mark.parametrize("method", METHODS)
def test_a_fitted_model_takes_a_veto_but_no_new_weight(method):
    model = linkage.fit(A, B, method=method)
    run = model.link(A, B, electre={"veto_match": {"sex": 1}})
    assert set(run.links["class"][differ_in_sex(run.links)]) == {"possible"}
    assert run.info["preferences"]["veto_match.sex"] > 0
    with pytest.raises(InputError, match=r"electre\.weights is not the model's"):
        model.link(A, B, electre={"weights": {"sex": 0.5}})


@pytest.mark.parametrize(
    ("method", "table", "message"),
    [
        ("electre", {"veto": {"sex": 1}}, "no setting electre.veto"),
        ("electre", {"veto_match": {"sx": 1}}, "electre.veto_match.sx names no field"),
        ("electre", {"veto_match": {"sex": 2}}, "electre.veto_match.sex"),
        ("electre", {"rule": "hopeful"}, "electre.rule"),
        ("electre", {"cutting_level": 1}, "electre.cutting_level must allow 0.99"),
        ("electre", {"cutting_level": 7}, "electre.cutting_level must allow a value"),
        ("electre", {"weights": {"dob": 0.7, "sex": 0.6}}, "electre.weights must allow a sum of 1"),
        ("electre", {"weights": {"dbo": 0.1}}, "electre.weights names 'dbo'"),
        ("electre", {"profiles": {"dob": 0.5}}, "electre.profiles is for the method two-stage"),
        ("two-stage", {"profiles": {"dob": [0.9, 0.7]}}, "electre.profiles must go from .*dob"),
        ("two-stage", {"profiles": {"dob": 70}}, "electre.profiles.dob must allow a similarity"),
        ("two-stage", {"q": {"dob": 0.4}, "p": {"dob": 0.2}}, "electre.q must not exceed p.*dob"),
        ("fellegi-sunter", {"veto_match": {"sex": 1}}, "not fellegi-sunter"),
    ],
)
def test_impossible_preferences_are_named(method, table, message):
    with pytest.raises(InputError, match=message):
        linkage.link(*two_files(), method=method, electre=table)

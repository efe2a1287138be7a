"""What release 0.1.0 stored must open in every later release.

make_format1.py wrote the files. If a test fails, mend the package and leave the files alone.
"""

import json
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import electre
import linkage
from linkage.cli import app
from linkage.quality import evaluate
from linkage.review.apply import apply_verdicts
from linkage.review.verdicts import append_verdicts, current_verdicts

STORED = Path(__file__).parent / "format1"
INPUTS = {
    "link": ["inputs/census.csv", "inputs/register.csv"],
    "dedupe": ["inputs/people.csv"],
    "three": ["inputs/census.csv", "inputs/register.csv", "inputs/survey.csv"],
    "parquet": ["inputs/census.parquet", "inputs/register.parquet"],
}
LINK_COMMANDS = {
    "link": "link --id id --job jobs/blocking.toml --labels inputs/labels.csv",
    "dedupe": "dedupe",
    "three": "link",
    "parquet": "link --format parquet --nonmatches",
}
NUMBERS = ("probability", "credibility_possible", "credibility_match", "fs_weight")
NUMBERS += ("entity", "household", "rank")
CLASS_OF_VERDICT = {"match": "match", "unsure": "possible", "nonmatch": "nonmatch"}

each_run = pytest.mark.parametrize("name", INPUTS)


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "copy"))


def command(line):
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def moved_inputs(name):
    return " ".join(f"--input {path}" for path in INPUTS[name])


def load(name):
    return linkage.Run.load(f"runs/{name}", inputs=INPUTS[name])


def read(path):
    """A table, without the apostrophes that keep a spreadsheet from taking ids for formulas."""
    if Path(path).suffix == ".parquet":
        table = pd.read_parquet(path)
    else:
        table = pd.read_csv(path, dtype=str, keep_default_na=False)
    for column in table:
        if column in NUMBERS:
            table[column] = pd.to_numeric(table[column])
        else:
            table[column] = table[column].astype(str).str.replace(r"^'(?=[=+@-])", "", regex=True)
    return table


def written(name, table, root=Path()):
    return read(root / "runs" / name / f"{table}.{'parquet' if name == 'parquet' else 'csv'}")


def stored(name, table):
    return written(name, table, STORED)


def without_nonmatches(links):
    return links[links["class"] != "nonmatch"].reset_index(drop=True)


def assert_same_table(found, expected):
    """A later release may add columns, and another processor may change the last digits."""
    pd.testing.assert_frame_equal(
        found[expected.columns], expected, check_dtype=False, rtol=1e-3, atol=1e-4
    )


def assert_holds(found, expected, where="the top"):
    """Every stored value is still there. A later release may add keys."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(found[key], value, key)
    elif isinstance(expected, list):
        assert len(found) == len(expected), where
        for one, value in zip(found, expected, strict=True):
            assert_holds(one, value, where)
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-3), where
    else:
        assert found == expected, where


def standing_verdicts(name):
    """By pair of ids, from the stored log. An undo withdraws its own reviewer's verdict."""
    given = {}
    for row in read(STORED / "runs" / name / "verdicts.csv").itertuples():
        key = (row.id_a, row.id_b, row.reviewer)
        given.pop(key, None)
        if row.verdict != "undo":
            given[key] = row.verdict
    return {(id_a, id_b): verdict for (id_a, id_b, _), verdict in given.items()}


def decisions(links):
    return links.set_index(["id_a", "id_b"])[["class", "reason"]].apply(tuple, axis=1).to_dict()


def assert_verdicts_stand(name):
    verdicts, decided = standing_verdicts(name), decisions(written(name, "links"))
    assert set(verdicts.values()) == set(CLASS_OF_VERDICT)
    for pair, verdict in verdicts.items():
        # Nonmatches are listed only on request.
        assert decided.get(pair, ("nonmatch", "clerk")) == (CLASS_OF_VERDICT[verdict], "clerk")
    log = read(STORED / "runs" / name / "verdicts.csv")
    assert_same_table(read(f"runs/{name}/verdicts.csv")[: len(log)], log)


def run_json(name, root=Path()):
    return json.loads((root / "runs" / name / "run.json").read_bytes())


def assert_stored_estimates(name):
    found, expected = (run_json(name, root)["quality"]["sample"] for root in (Path(), STORED))
    keys = ("drawn", "reviewed", "unsure", "classes", "rates", "by")
    assert_holds(found, {key: expected[key] for key in keys})


@each_run
def test_a_run_loads_with_its_links_and_entities(name):
    run = load(name)
    assert_same_table(run.links, without_nonmatches(stored(name, "links")))
    assert_same_table(run.entities, stored(name, "entities"))
    assert_holds(run.info["counts"], run_json(name, STORED)["counts"])


@each_run
def test_a_run_explains_each_kind_of_decision(name):
    run = load(name)
    for _, link in stored(name, "links").drop_duplicates(["class", "reason"]).iterrows():
        heading = f"{link.id_a} and {link.id_b}: {link['class']}"
        assert heading in str(run.explain(link.id_a, link.id_b))
        said = command(f"explain runs/{name} -- {link.id_a} {link.id_b}")
        assert heading in said
        assert "surname" in said


@each_run
def test_a_run_is_saved_again_with_the_same_tables(name):
    load(name).save("again", report=False)
    assert_same_table(read("again/links.csv"), without_nonmatches(stored(name, "links")))
    assert_same_table(read("again/entities.csv"), stored(name, "entities"))


@each_run
def test_the_log_gives_the_verdicts_that_stood(name):
    run = load(name)
    rows_a, rows_b, classes = current_verdicts(f"runs/{name}", run.roster)
    ids, words = run.entities["id"].to_numpy(), np.array(["nonmatch", "unsure", "match"])
    pairs = zip(ids[rows_a], ids[rows_b], strict=True)
    assert dict(zip(pairs, words[classes], strict=True)) == standing_verdicts(name)


@each_run
def test_applying_the_verdicts_again_changes_nothing(name):
    command(f"review runs/{name} --apply {moved_inputs(name)}")
    assert_verdicts_stand(name)
    for table in ("links", "entities"):
        assert_same_table(written(name, table), stored(name, table))


def test_applying_the_verdicts_keeps_the_optional_tables():
    apply_verdicts("runs/link", inputs=INPUTS["link"])
    for table in ("households", "joined"):
        assert_same_table(written("link", table), stored("link", table))
    assert Path("runs/link/report.html").exists()


@each_run
@pytest.mark.parametrize("way", ["sheet", "python"])
def test_a_new_verdict_joins_the_old_ones(name, way):
    links = stored(name, "links").query("`class` == 'match' and reason == 'sorter'")
    pair = links.filter(regex="^(id|source)_").head(1)
    if way == "sheet":
        pair.assign(verdict="unsure").to_csv("sheet.csv", index=False)
        command(f"review runs/{name} --import sheet.csv --reviewer Cy {moved_inputs(name)}")
    else:
        roster = load(name).roster
        pair.assign(**{"class": "possible"}).to_csv("checked.csv", index=False)
        append_verdicts(f"runs/{name}", roster, *roster.read_pairs("checked.csv"), "Cy")
        apply_verdicts(f"runs/{name}", inputs=INPUTS[name])

    ids = pair["id_a"].item(), pair["id_b"].item()
    assert decisions(written(name, "links"))[ids] == ("possible", "clerk")
    assert read(f"runs/{name}/verdicts.csv")["reviewer"].iloc[-1] == "Cy"
    assert_verdicts_stand(name)


def test_undoing_old_verdicts_brings_back_what_they_overruled():
    labelled, unblocked = ("a4", "b37"), ("a44", "b75")
    before = decisions(load("link").links)
    assert labelled not in before
    assert before[unblocked] == ("match", "clerk")

    sheet = pd.DataFrame([labelled, unblocked], columns=["id_a", "id_b"])
    sheet.assign(verdict="undo").to_csv("sheet.csv", index=False)
    command(f"review runs/link --import sheet.csv --reviewer Ann {moved_inputs('link')}")
    after = decisions(load("link").links)
    assert after[labelled] == ("match", "label")
    assert unblocked not in after


def test_ids_that_look_like_formulas_or_numbers_are_kept():
    run = apply_verdicts("runs/link", inputs=INPUTS["link"])
    assert decisions(run.links)["=1+1", "-5"] == ("match", "clerk")
    assert "007" in set(run.entities["id"])


@each_run
def test_linking_again_keeps_the_verdicts_and_the_sample(name):
    command(f"{LINK_COMMANDS[name]} {' '.join(INPUTS[name])} --no-report --out runs/{name}")
    assert_verdicts_stand(name)
    assert_same_table(read(f"runs/{name}/sample.csv"), read(STORED / "runs" / name / "sample.csv"))


@each_run
def test_linking_again_with_the_same_job_and_model_keeps_the_estimates(name):
    folder = f"runs/{name}"
    options = f"--job {folder}/job.toml --model {folder}/model.json --no-report --out {folder}"
    command(f"{LINK_COMMANDS[name]} {' '.join(INPUTS[name])} {options}")
    command(f"evaluate {folder} --by sex")
    assert_stored_estimates(name)


@each_run
def test_the_stored_findings_still_hold(name):
    assert "Link rate by sex" in command(f"evaluate runs/{name}")
    assert_stored_estimates(name)


@each_run
def test_the_sample_gives_the_stored_estimates_afresh(name):
    info = run_json(name)
    del info["quality"]
    Path(f"runs/{name}/run.json").write_text(json.dumps(info))
    evaluate(f"runs/{name}", by=["sex"], inputs=INPUTS[name])
    assert_stored_estimates(name)


@each_run
def test_the_rest_of_the_sample_is_exported_in_its_order(name):
    command(f"review runs/{name} --export queue.csv --queue sample {moved_inputs(name)}")
    sample, judged = read(STORED / "runs" / name / "sample.csv"), standing_verdicts(name)
    pairs = zip(sample["id_a"], sample["id_b"], strict=True)
    waiting = [[f"[{a}]", f"[{b}]"] for a, b in pairs if (a, b) not in judged]
    assert waiting
    assert read("queue.csv")[["id_a", "id_b"]].to_numpy().tolist() == waiting


@each_run
def test_a_run_is_reproduced(name):
    said = command(f"reproduce runs/{name} {moved_inputs(name)}")
    assert "identical" in said
    assert "0.1.0, so its stored model was applied and not fitted again" in said
    assert linkage.reproduce(f"runs/{name}", inputs=INPUTS[name])


@each_run
def test_a_run_gains_its_doubtful_records_and_is_still_reproduced(name):
    assert "doubtful" not in stored(name, "entities")
    assert load(name).entities["doubtful"].any()
    apply_verdicts(f"runs/{name}", inputs=INPUTS[name])
    assert written(name, "entities").columns[-1] == "doubtful"
    assert linkage.reproduce(f"runs/{name}", inputs=INPUTS[name])


@pytest.mark.parametrize("edit", [lambda t: t.assign(entity=1), lambda t: t.drop(columns="entity")])
def test_edited_entities_are_not_reproduced(edit):
    edit(pd.read_csv("runs/link/entities.csv", dtype=str)).to_csv(
        "runs/link/entities.csv", index=False
    )
    with pytest.raises(linkage.InputError, match="differ"):
        linkage.reproduce("runs/link", inputs=INPUTS["link"])


def test_a_model_with_its_job_gives_the_stored_links():
    run = linkage.link(*INPUTS["link"], job="model/job.toml", model="model/model.json")
    assert_same_table(run.links, read("model/links.csv"))


@pytest.mark.parametrize(
    "path", ["jobs/hand_written.toml", "model/job.toml", *(f"runs/{n}/job.toml" for n in INPUTS)]
)
def test_a_job_loads_with_all_its_settings(path):
    settings = tomllib.loads(Path(path).read_text(encoding="utf-8").replace('"tab"', r'"\t"'))
    settings.pop("format", None)
    assert_holds(tomllib.loads(linkage.Job.load(path).to_toml()), settings)


def test_the_hand_written_job_runs():
    run = linkage.link("inputs/census.csv", "inputs/clinic.txt", job="jobs/hand_written.toml")
    assert {"given", "family", "born", "street", "postcode"} <= run.job.fields.keys()
    assert "middle_initial" not in run.job.fields
    sorted_links = run.links[run.links["reason"] == "sorter"]
    assert sorted_links["class"].tolist() == sorted_links["fs_class"].tolist()
    # The key holds the birth date, which each file writes in its own order.
    assert run.links["reason"].str.startswith("match key").sum() == 8


def test_an_electre_model_gives_the_stored_assignments():
    model = electre.Model.load("electre/model.json")
    results = json.loads(Path("electre/results.json").read_bytes())
    X = np.array(results["alternatives"], float)
    assert list(model.names) == ["quality", "price", "service"]
    assert model.assign(X).tolist() == results["pessimistic"]
    assert model.assign(X, "optimistic").tolist() == results["optimistic"]
    assert model.credibility(X) == pytest.approx(np.array(results["credibility"]))


def test_an_index_answers_as_it_did():
    register = linkage.Register.load("search/index", "inputs/census.csv")
    assert_same_table(register.search("inputs/queries.csv", k=3), read("search/results.csv"))


def test_the_command_uses_a_kept_index():
    command("search inputs/census.csv inputs/queries.csv --top 3 --index search/index --out found")
    assert_same_table(read("found/results.csv"), read("search/results.csv"))

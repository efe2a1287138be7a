"""Write tests/released/format1: a small example of everything that release 0.1.0 stores.

    python -m tests.released.make_format1

This must be run with release 0.1.0. The files stand for what its users have on disk, so never
write them again with a later release: give a new format a folder of its own.

Runs record their inputs' absolute paths, so the work is done in /data, which must not exist and
is deleted afterwards. The people and reviewers are invented, and most verdicts follow the truth.
"""

import contextlib
import json
import shutil
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
from typer.testing import CliRunner

import electre
import linkage
from benchmarks.make_population import observe, population
from linkage.cli import app

WORK = Path("/data")
FIXTURES = Path(__file__).resolve().parent / "format1"
PEOPLE = 90
PAIR = ["source_a", "id_a", "source_b", "id_b"]

# Without passes, so small a job would compare every pair.
BLOCKING_JOB = """\
[[passes]]
keys = ["surname:initial"]

[[passes]]
keys = ["dob:year"]
"""

HAND_WRITTEN_JOB = """\
# The census against the clinic's list.
id = ["id", "patient"]
method = "fellegi-sunter"
many = true
precision = 0.99
recall = 0.98
clerical_budget = 12
pair_budget = 50_000
seed = 7
infer_fields = true
ignore = ["middle_initial"]
groups = [["street", "postcode"]]
household = ["house_number", "street"]
swaps = [["given", "family"]]
match_keys = [["given", "family", "born"]]

[[files]]
separator = ","
quote = '"'
date_order = "ymd"

[[files]]
separator = "tab"
encoding = "cp1252"
header_row = 2
decimal = ","
date_order = "dmy"

[fields.given]
columns = [["first_name"], ["prénom"]]
kind = "given_name"

[fields.family]
columns = ["surname"]
kind = "surname"
comparator = "jaro_winkler"

[fields.born]
columns = ["dob"]
kind = "date"

[fields.street]
columns = ["street"]
kind = "address"
comparator = "ngrams"
options = { size = 3, divisor = "shorter" }

[[passes]]
keys = ["born:year", "family:soundex"]

[[passes]]
keys = ["street:words"]
max_block = 500

[[passes]]
keys = ["given:initial"]
training = true

[[leftover_passes]]
keys = ["family:window5"]
"""


def command(line):
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def read(path):
    if str(path).endswith(".parquet"):
        return pd.read_parquet(path)
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def write_inputs():
    """Write the files, and return the person that each id stands for."""
    rng = np.random.default_rng(1)
    people = population(PEOPLE, rng)[0]
    person_of = {}

    def listing(prefix, count, noise, odd_ids=None):
        frame = observe(people, noise, rng).sample(count, random_state=rng)
        ids = [f"{prefix}{n}" for n in range(count)]
        frame.insert(0, "id", ids)
        for person, odd in (odd_ids or {}).items():
            assert person in frame.index
            frame.loc[person, "id"] = odd
        person_of.update(zip(frame["id"], frame.index, strict=True))
        return frame

    census = listing("a", 80, 2, {3: "=1+1", 20: "007"})
    register = listing("b", 80, 5, {3: "-5"})
    survey = listing("c", 40, 4)
    doubles = pd.concat([listing("d", 65, 2), listing("e", 40, 5), listing("f", 15, 4)])
    queries = listing("q", 12, 3)
    clinic = listing("p", 60, 2).rename(columns={"id": "patient", "first_name": "prénom"})

    tables = {"census": census, "register": register, "survey": survey, "people": doubles}
    for name, frame in (tables | {"queries": queries}).items():
        frame.to_csv(f"inputs/{name}.csv", index=False)
    for name in ("census", "register"):
        typed = tables[name].replace("", None)
        typed["dob"] = pd.to_datetime(typed["dob"]).dt.date
        typed["house_number"] = typed["house_number"].astype("Int64")
        typed.to_parquet(f"inputs/{name}.parquet", index=False)
    clinic["dob"] = pd.to_datetime(clinic["dob"]).dt.strftime("%d/%m/%Y")
    text = "Patients of the clinic\n" + clinic.to_csv(sep="\t", index=False, lineterminator="\r\n")
    Path("inputs/clinic.txt").write_bytes(text.encode("cp1252"))
    return person_of


def judge(folder, pairs, verdicts, reviewer):
    pairs[PAIR].assign(verdict=verdicts).to_csv("sheet.csv", index=False)
    command(f"review {folder} --import sheet.csv --reviewer {reviewer}")


def true_verdicts(pairs, person_of):
    a, b = (pairs[side].str.removeprefix("'").map(person_of) for side in ("id_a", "id_b"))
    return np.where(a == b, "match", "nonmatch")


def review(folder, person_of):
    """Give verdicts of every kind, review most of a sample, and evaluate it."""
    run = linkage.Run.load(folder)
    names = [file["name"] for file in run.info["inputs"]]
    links = run.links
    if len(names) < 3:
        links = links.assign(source_a=names[0], source_b=names[-1])
    doubtful = links[links["reason"] == "sorter"].sort_values("probability", kind="stable")
    assert (links["class"] == "possible").sum() >= 5, folder

    judge(folder, doubtful[:2], true_verdicts(doubtful[:2], person_of), "Ann")
    judge(folder, doubtful[2:4], "unsure", "Ann")
    judge(folder, doubtful[3:4], true_verdicts(doubtful[3:4], person_of), "Bo")
    judge(folder, doubtful[-2:], "nonmatch", "Bo")
    judge(folder, doubtful[-2:], "undo", "Bo")

    command(f"sample {folder} --size 100 --seed 3")
    sample = read(f"{folder}/sample.csv")
    for side in ("id_a", "id_b"):
        sample[side] = sample[side].str.removeprefix("'")
    # The verdicts so far are left to stand, and the end of the sample is left waiting.
    earlier = read(f"{folder}/verdicts.csv")[PAIR].apply(lambda ids: ids.str.removeprefix("'"))
    fresh = sample[~pd.MultiIndex.from_frame(sample).isin(pd.MultiIndex.from_frame(earlier))]
    for reviewer, part in (("Ann", fresh[:30]), ("Bo", fresh[30:60])):
        judge(folder, part, true_verdicts(part, person_of), reviewer)
    command(f"review {folder} --apply")
    command(f"evaluate {folder} --by sex")


def write_link_run(person_of):
    census, register = (read(f"inputs/{name}.csv")["id"] for name in ("census", "register"))
    partner = {person_of[id]: id for id in register}
    truth = [(id, partner[person_of[id]]) for id in census if person_of[id] in partner]
    # Release 0.1.0 cannot reproduce a run whose labels move its cuts, and these do not.
    labels = [(*pair, "match") for pair in truth[:5]] + [(truth[0][0], truth[1][1], "nonmatch")]
    pd.DataFrame(labels, columns=["id_a", "id_b", "class"]).to_csv("inputs/labels.csv", index=False)
    command(
        "link inputs/census.csv inputs/register.csv --id id --job jobs/blocking.toml "
        "--labels inputs/labels.csv --households --joined --out runs/link"
    )

    run = linkage.Run.load("runs/link")
    a, b = (read(f"inputs/{name}.csv").set_index("id") for name in ("census", "register"))

    def unblocked(id_a, id_b):
        one, other = a.loc[id_a], b.loc[id_b]
        apart = one.surname[:1] != other.surname[:1] and one.dob[:4] != other.dob[:4]
        return apart and "never reached" in str(run.explain(id_a, id_b))

    missed = next(pair for pair in truth if unblocked(*pair))
    pairs = pd.DataFrame([truth[4], missed, ("=1+1", "-5")], columns=["id_a", "id_b"])
    pairs = pairs.assign(source_a="census", source_b="register")
    judge("runs/link", pairs, ["nonmatch", "match", "match"], "Ann")
    print(f"The overruled label is {truth[4]}, and no pass made {missed}.")


def write_runs(person_of):
    write_link_run(person_of)
    command("dedupe inputs/people.csv --out runs/dedupe")
    command("link inputs/census.csv inputs/register.csv inputs/survey.csv --out runs/three")
    command(
        "link inputs/census.parquet inputs/register.parquet --format parquet --nonmatches "
        "--out runs/parquet"
    )
    for name in ("link", "dedupe", "three", "parquet"):
        review(f"runs/{name}", person_of)
        assert linkage.reproduce(f"runs/{name}"), name
        if name != "link":
            Path(f"runs/{name}/report.html").unlink()


def write_model():
    """A job and its model, with the links that they give without training."""
    inputs = "inputs/census.csv inputs/register.csv"
    command(f"link {inputs} --out trained")
    command(f"link {inputs} --job trained/job.toml --model trained/model.json --out given")
    for path in ("trained/job.toml", "trained/model.json", "given/links.csv"):
        shutil.copy(path, "model")


def write_electre_model():
    model = electre.Model(
        profiles=[[5, 300, 2], [8, 200, 4]],
        weights=[3, 1, 2],
        q=[0.5, 10, 0],
        p=[1, 40, 1],
        v=[None, 150, None],
        cutting_level=0.7,
        directions=["gain", "cost", "gain"],
        missing=[0.2, 0.5, 0.8],
        names=["quality", "price", "service"],
    )
    model.save("electre/model.json")
    rows = [[9, 180, 5], [9, 500, 5], [9, 330, 5], [6, 250, 3], [2, 100, 1], [7.3, 225, 3.5]]
    rows += [[9, 180, None], [None, 180, 5], [2, 100, 5], [9, 180, 0]]
    X = np.array(rows, float)
    results = {
        "alternatives": rows,
        "pessimistic": model.assign(X).tolist(),
        "optimistic": model.assign(X, "optimistic").tolist(),
        "credibility": model.credibility(X).tolist(),
    }
    Path("electre/results.json").write_text(json.dumps(results) + "\n")


def write_index():
    command("search inputs/census.csv inputs/queries.csv --top 3 --index search/index --out found")
    shutil.copy("found/results.csv", "search")


def main():
    if version("electre-linkage") != "0.1.0":
        raise SystemExit("These files must be written by release 0.1.0.")
    kept = ("inputs", "jobs", "runs", "model", "electre", "search")
    WORK.mkdir()
    try:
        with contextlib.chdir(WORK):
            for name in kept:
                Path(name).mkdir()
            Path("jobs/blocking.toml").write_text(BLOCKING_JOB, encoding="utf-8")
            Path("jobs/hand_written.toml").write_text(HAND_WRITTEN_JOB, encoding="utf-8")
            write_runs(write_inputs())
            write_model()
            write_electre_model()
            write_index()
        shutil.rmtree(FIXTURES, ignore_errors=True)
        for name in kept:
            shutil.copytree(WORK / name, FIXTURES / name)
    finally:
        shutil.rmtree(WORK)


if __name__ == "__main__":
    main()

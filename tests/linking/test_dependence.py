"""Places nest, and men seldom change surname."""

import numpy as np
import pytest

import linkage
from benchmarks.make_population import observe, population
from linkage.search import Register
from tests.support import numbered, truth

CRITERION = "may change surname"


@pytest.fixture(scope="module")
def voters():
    random = np.random.default_rng(0)
    before, _, surnames, _ = population(12_000, random)
    before["town"] = "T" + before.postcode.str[:2] + "ville"
    before["county"] = "C" + before.postcode.str[:1] + "shire"
    after = before.copy()
    married = (after.sex == "F") & (random.random(len(after)) < 0.1)
    after.loc[married, "surname"] = surnames(married.sum())
    places = ["town", "county"]
    a, b = (observe(f.drop(columns=places), 0.3, random).join(f[places]) for f in (before, after))
    return numbered(a[:9000], "a"), numbered(b[3000:], "b")


@pytest.fixture(scope="module")
def run(voters):
    return linkage.link(*voters)


def test_a_town_adds_nothing_to_its_postcode(voters, run):
    assert {("postcode", "town"), ("postcode", "county"), ("first_name", "sex")} <= {*run.job.nests}
    weights = []
    for one in (run, linkage.link(*voters, nests=[])):
        baseline, vectors = one.sorter.weights.baseline, one.candidates.vectors
        same = (vectors.similarities(["postcode", "town"]) == 1).all(axis=0)
        weights.append(baseline.evidence(vectors[same])[baseline.names.index("town")].mean())
    assert weights[0] < 0.5 and weights[1] > 1


def test_a_changed_surname_costs_a_man_more(voters, run):
    a, b = (frame.set_index("id") for frame in voters)
    both = [n for n in range(3000, 9000) if a.loc[f"a{n}"].equals(b.loc[f"b{n}"])]
    b.loc[[f"b{n}" for n in both[::10]], "surname"] = [f"QUIXZYPPE{n}" for n in both[::10]]
    changed = run.model.link(a.reset_index(), b.reset_index())
    rows = changed.roster.pair_rows(changed.candidates.left, changed.candidates.right)
    at = np.isin(rows[0], both[::10]) & (rows[1] - rows[0] == 6000)
    own, women = changed.assignments["own"][at], (a.sex.to_numpy() == "F")[rows[0][at]]
    assert own[women].mean() > own[~women].mean() + 1


def test_the_model_keeps_it_without_naming_the_value(voters, run, tmp_path):
    run.model.save(tmp_path / "model.json")
    assert linkage.link(*voters, model=tmp_path / "model.json").links.equals(run.links)
    assert CRITERION in run.model.electre.names
    assert '"f"' not in (tmp_path / "model.json").read_text().lower()


def test_files_that_code_sex_otherwise_do_not_lose_their_changed_surnames(voters, run):
    recoded = [frame.assign(sex=frame.sex.map({"F": "2", "M": "1"})) for frame in voters]
    links = run.model.link(*recoded).links.query("probability > 0.5")
    assert len({*zip(links.id_a, links.id_b, strict=True)} & truth(*voters)) > 5950


def test_a_register_is_searched_with_such_a_model(voters, run):
    a, b = voters
    register = Register.build(b, id="id", model=run.model)
    assert register.search(a.loc[[4000]]).iloc[0].register_id == "b4000"

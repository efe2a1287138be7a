"""Relatives, twins and branches are not matches, and a file may repeat its entities."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import linkage
from benchmarks.make_population import observe
from benchmarks.worlds import make_world, score_world
from linkage import InputError
from tests.support import command, f1, numbered, observed, pairs, people, truth, two_files, write


@pytest.mark.parametrize("count", [300, 8000])
@pytest.mark.parametrize("headers", ["own", "unreadable"])
def test_a_census_without_duplicates_has_no_matches(count, headers):
    records = observed("a", count).drop(columns="id")
    if headers == "unreadable":
        records.columns = [f"v{n}" for n in range(records.shape[1])]
    assert len(pairs(linkage.dedupe(records).links)) <= 1


def test_a_few_duplicates_are_found_among_many_relatives():
    a, b = two_files(8000)
    links = linkage.dedupe(pd.concat([a, b[:150]])).links
    likely = links[links.probability > 0.5].assign(**{"class": "match"})
    assert f1(pairs(likely), truth(a, b[:150])) > 0.95
    assert len(pairs(links) - truth(a, b)) <= 2


def test_the_branches_of_a_chain_stay_apart():
    random, places = np.random.default_rng(0), people(3000).drop_duplicates("surname")
    places = places.drop_duplicates(["house_number", "street"]).sample(400, random_state=0)
    trades = random.choice(["Bakery", "Dental Care", "Motors", "Primary School"], len(places))
    sites = pd.DataFrame(
        {
            "site_name": places.surname + " " + places.first_name + " " + trades,
            "address": places.house_number.astype(str) + " " + places.street,
            "phone": random.integers(10**9, 10**10, len(places)).astype(str),
        }
    ).reset_index(drop=True)
    sites.loc[:59, ["site_name", "phone"]] = "Greenacre Family Pharmacy", "2025550100"
    run = linkage.dedupe(pd.concat([numbered(sites, "a"), numbered(sites[100:200], "b")]))
    assert pairs(run.links) == {(f"a{n}", f"b{n}") for n in range(100, 200)}


@pytest.fixture(scope="module")
def episodes():
    """A register, and up to three episodes for most of its people."""
    visits = [observed(prefix, 1500)[:900] for prefix in "xyz"]
    return observed("a", 1500), pd.concat(visits)


def person_pairs(register, episodes):
    return {(f"a{n}", id) for n, id in episodes.id.items() if n in register.index}


@pytest.mark.parametrize("swapped", [False, True])
def test_the_file_with_repeats_is_found_and_each_episode_gets_one_person(link, episodes, swapped):
    run = link(*episodes[:: -1 if swapped else 1])
    found = {tuple(sorted(pair)) for pair in pairs(run.links)}
    assert f"{'a' if swapped else 'b'} holds entities more than once" in run.notes
    assert f1(found, person_pairs(*episodes)) > 0.98
    assert len({episode for _, episode in found}) == len(found)


def test_the_repeats_are_written_to_the_job_which_gives_the_same_links(episodes, tmp_path):
    files = write(tmp_path, *episodes)
    command("link", *files, "--out", tmp_path / "out")
    assert linkage.Job.load(tmp_path / "out/job.toml").repeats == [False, True]
    assert "identical" in command("reproduce", tmp_path / "out")


def test_a_job_or_model_refuses_its_inputs_in_the_other_order(episodes):
    run = linkage.link(*episodes)
    for again in (run.model.link, partial(linkage.link, job=run.job)):
        assert again(*episodes).counts() == run.counts()
        with pytest.raises(InputError, match="b holds entities more than once, but it is a"):
            again(*episodes[::-1])


def test_three_inputs_in_another_order_are_refused(episodes):
    survey = observed("c", 1500)
    job = linkage.link(*episodes, survey).job
    with pytest.raises(InputError, match="b holds entities more than once, but it is a"):
        linkage.link(*episodes[::-1], survey, job=job)


def test_twins_stay_apart_however_many_they_are():
    everyone, random = people(3000), np.random.default_rng(0)
    twins = everyone.sample(120, random_state=0)
    for name in ("first_name", "middle_initial"):
        twins[name] = twins.groupby("sex")[name].transform(np.roll, 1)
    everyone = pd.concat([everyone, twins], ignore_index=True)
    a, b = (numbered(observe(everyone, 0.5, random), prefix) for prefix in "ab")
    links = linkage.dedupe(pd.concat([a, b.sample(400, random_state=0)])).links
    assert len(pairs(links) - truth(a, b)) <= 3 and len(pairs(links)) > 300


def test_one_to_one_can_be_required(episodes, tmp_path):
    command("link", *write(tmp_path, *episodes), "--one-to-one", "--out", tmp_path / "out")
    for run in (linkage.Run.load(tmp_path / "out"), linkage.link(*episodes, one_to_one=True)):
        matches = run.links[run.links["class"] == "match"]
        assert len(matches) and matches.id_a.is_unique and matches.id_b.is_unique


def test_clean_files_have_no_repeats():
    assert linkage.link(*two_files(3000)).job.repeats == [False, False]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"many": True, "one_to_one": True}, "only one"), ({"repeats": [True]}, "1 `repeats` for 2")],
)
def test_a_mode_that_makes_no_sense_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        linkage.link(*two_files(), **options)


def test_the_run_says_what_would_tell_a_father_from_his_son(link):
    notes = link(pd.concat(two_files(1000)).drop(columns="dob")).notes
    assert "Only first_name tells relatives apart" in notes and "birth date" in notes


def test_a_birth_year_tells_a_father_from_his_son():
    records = observed("a", 8000, noise=0)
    records = records.assign(birth_year=records.dob.str[:4]).drop(columns="dob")
    assert linkage.dedupe(records).counts()["entities"] >= len(records) - 5


def test_duplicates_among_unrelated_people_are_matches():
    strangers = people(8000).drop_duplicates(["house_number", "street"])
    strangers = strangers[["first_name", "surname", "house_number", "street"]]
    a, b = numbered(strangers, "a"), numbered(strangers[:300], "b")
    assert f1(pairs(linkage.dedupe(pd.concat([a, b])).links), truth(a, b)) > 0.97


def test_stray_duplicates_do_not_put_the_other_matches_in_doubt():
    a, b = two_files(2500)
    links = linkage.link(a, pd.concat([b, numbered(b[:40].drop(columns="id"), "again")])).links
    assert len(pairs(links) & truth(a, b)) > 0.9 * len(truth(a, b))


def test_a_slice_of_the_worlds():
    scores = pd.DataFrame([score_world(make_world(seed, 5000)) for seed in range(1000, 1018)])
    assert scores.f1[scores.links > 30].mean() > 0.89
    assert scores.false.sum() < 0.005 * scores.links.sum()


@pytest.mark.parametrize("count", [6, 30, 80])
@pytest.mark.parametrize("again", [False, True])
def test_a_few_households_are_not_merged(count, again):
    for seed in range(5):
        a, b = two_files(count, seed)
        links = linkage.dedupe(pd.concat([a, b]) if again else a).links
        assert pairs(links) <= truth(a, b)

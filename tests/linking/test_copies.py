"""Exact copies are compared, and reviewed, through the records that stand in for them."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import linkage
from linkage.clean.copies import Copies
from linkage.review import queues
from linkage.review.apply import apply_verdicts
from linkage.review.verdicts import MATCH, UNDO, append_verdicts
from tests.support import command, in_order, numbered, observed, pairs, people, truth, write


@pytest.mark.parametrize("seed", range(5))
def test_the_expanded_pairs_are_those_whose_stand_ins_were_paired(seed):
    random = np.random.default_rng(seed)
    sizes = random.choice([1, 2, 3, 6], 12)
    copies = Copies(np.repeat(np.cumsum(sizes) - sizes, sizes).astype(np.int32))
    every = np.array([*combinations(range(len(copies.kept)), 2)])
    left, right = every[random.random(len(every)) < 0.5].T
    places = {pair: at for at, pair in enumerate(zip(left.tolist(), right.tolist(), strict=True))}
    all_pairs = np.array([*combinations(range(sizes.sum()), 2)])
    stand_ins = zip(*(side.tolist() for side in copies.stand_ins(*all_pairs.T)), strict=True)
    expected = [
        [*pair, places[one]]
        for pair, one in zip(all_pairs.tolist(), stand_ins, strict=True)
        if one in places
    ]
    assert np.transpose(copies.expanded(left, right)).tolist() == expected
    assert copies.pair_count(left, right) == len(expected)


def test_a_record_that_fills_a_fifth_of_its_file_is_one_entity():
    everyone = people(2000)
    records = pd.concat([everyone, everyone.iloc[[7] * 499]], ignore_index=True)
    run = linkage.dedupe(numbered(records, "a"))
    assert run.counts()["entities"] == 2000
    assert run.counts()["match"] == 500 * 499 // 2
    assert set(run.links[run.links["class"] == "match"].reason) == {"exact copies"}
    assert sum(one["new_pairs"] for one in run.info["passes"]) < 50_000


def test_people_who_were_entered_twice_are_matches():
    a, b = numbered(people(3000), "a"), numbered(people(3000)[:100], "b")
    assert pairs(linkage.dedupe(pd.concat([a, b])).links) == truth(a, b)


def test_row_order_does_not_decide_between_copies():
    a, b = (
        pd.concat([frame.assign(id=frame.id + f".{n}") for n in range(3)])
        for frame in (observed("a", 400, noise=2), observed("b", 400, noise=2))
    )
    first, second = (in_order(linkage.link(a[::step], b[::step]).links) for step in (1, -1))
    assert first.equals(second)


def test_records_that_are_equal_by_chance_are_not_copies():
    assert not pairs(linkage.dedupe(people(3000)[["first_name", "sex"]]).links)


def test_swapped_values_do_not_let_row_order_matter():
    a = observed("a", 300)
    b = numbered(a.drop(columns="id").assign(first_name=a.surname, surname=a.first_name), "b")
    records = pd.concat([a, b, observed("c", 300)])
    first, second = (linkage.dedupe(frame).sorter.slope for frame in (records, records[::-1]))
    assert first == second


def test_one_verdict_serves_for_all_copies_and_can_be_undone(tmp_path):
    register, visits = observed("a", 1500, noise=2), observed("b", 1500, noise=2)
    visits = pd.concat([visits.assign(id=visits.id + f".{n}") for n in range(4)])
    out = tmp_path / "out"
    command("link", *write(tmp_path, register, visits), "--out", out, "--no-report")
    run = linkage.Run.load(out)
    assert run.job.repeats == [False, True]
    queue = queues.possible(run)
    assert 0 < 3 * len(queue) < run.counts()["possible"]

    rows = divmod(queue[:1], 2**32)
    append_verdicts(out, run.roster, *rows, np.array([MATCH]), "Ann")
    judged = apply_verdicts(out).links.query("reason.str.startswith('clerk')")
    assert judged["class"].tolist() == ["match"] * 4
    assert judged.id_b.str.split(".").str[0].nunique() == 1
    assert "identical" in command("reproduce", out)
    append_verdicts(out, run.roster, *rows, np.array([UNDO]), "Ann")
    assert apply_verdicts(out).links.equals(run.links)

from dataclasses import replace

import numpy as np
import pytest

from linkage.errors import InputError
from linkage.review import desk as desks
from linkage.review import queues
from linkage.review.desk import Desk
from linkage.review.display import pair_view
from linkage.review.of_run import RunMaterial
from linkage.review.verdicts import MATCH, NONMATCH, UNSURE, current_verdicts


def ids(desk, pair):
    return tuple(
        desk.material.roster.ids[rows[pair]].as_py() for rows in (desk.rows_a, desk.rows_b)
    )


def waiting(desk):
    return [ids(desk, pair) for pair in np.flatnonzero(desk.waiting())]


def test_the_sample_comes_first_in_its_order_and_then_the_possibles(folder, run, draw):
    possibles = run.links[run.links["class"] == "possible"]
    sample = [("=1+1", "twin"), ("7", "twin")]
    draw(*sample, ("007", ""))
    desk = Desk(RunMaterial(run, folder))
    assert waiting(desk)[:2] == sample
    assert np.flatnonzero(desk.blind).tolist() == [0, 1]
    assert sorted(waiting(desk)) == sorted(
        {*sample, *map(tuple, possibles[["id_a", "id_b"]].values)}
    )


def test_clerks_never_share_a_pair_or_its_rivals(folder, run):
    desk = Desk(RunMaterial(run, folder))
    held = [ids(desk, pair) for seat in range(99) if (pair := desk.take(str(seat))) is not None]
    assert len(held) > 5
    assert all(len(set(side)) == len(held) for side in zip(*held, strict=True))


def test_a_pair_passes_on_when_its_clerk_leaves_or_is_long_away(folder, run, monkeypatch):
    desk = Desk(RunMaterial(run, folder))
    pair = desk.take("1")
    desk.leave("1")
    assert desk.take("2") == pair != desk.take("3")
    monkeypatch.setattr(desks, "HOLD_SECONDS", -1)
    assert desk.take("4") == pair
    assert not desk.holds("2", pair)


def test_a_match_answers_its_rivals_until_it_is_undone_after_a_restart(folder, run, judge):
    before = waiting(Desk(RunMaterial(run, folder)))
    judge("007", "twin", MATCH)
    desk = Desk(RunMaterial(run, folder))
    assert ("7", "twin") in before and ("7", "twin") not in waiting(desk)
    assert not desk.undo("1", "Bo")
    assert desk.undo("1", "Ada")
    assert ids(desk, desk.take("1")) == ("007", "twin")
    assert waiting(desk) == before


def test_a_second_look_ends_a_conflict(folder, run, judge):
    for id_a, verdict in (("=1+1", UNSURE), ("007", MATCH), ("7", MATCH)):
        judge(id_a, "twin", verdict)
    desk = Desk(RunMaterial(run, folder), "unsure")
    for id_a, verdict in (("007", MATCH), ("7", NONMATCH), ("=1+1", NONMATCH)):
        assert ids(desk, desk.take("1")) == (id_a, "twin")
        desk.judge("1", "Bo", verdict)
    assert desk.take("1") is None
    assert current_verdicts(folder, run.roster)[2].tolist() == [MATCH, NONMATCH, NONMATCH]


def test_teaching_starts_nearest_to_even_odds(folder, run):
    desk = Desk(RunMaterial(run, folder), "teach")
    first = run.explain(*waiting(desk)[0]).decision["probability"]
    probability = run.assignments["probability"]
    assert abs(first - 0.5) == pytest.approx(np.abs(probability - 0.5).min(), abs=1e-6)
    assert len(set(queues.teaching(run))) == (np.abs(probability - 0.5) < 0.499).sum()


def test_a_missing_sample_is_named(folder, run):
    with pytest.raises(InputError, match="linkage sample"):
        Desk(RunMaterial(run, folder), "sample")


def test_a_pair_is_shown_with_its_rivals_and_household(folder, run):
    rows = run.roster.row_of("007", 0), run.roster.row_of("twin", 1)
    view = pair_view(RunMaterial(run, folder), *rows, blind=False)
    mara, maia = view["sides"]
    assert view["fields"][:2] == ["given_name", "surname"]
    assert mara["values"][0] == [("Ma", False), ("r", True), ("a", False)]
    assert maia["rivals"][0]["id"] == "7"
    assert [member["id"] for member in mara["company"]] == ["7", "=1+1"]
    assert maia["company"] == []


def test_the_job_says_what_a_household_is(folder, run):
    rows = run.roster.row_of("007", 0), run.roster.row_of("twin", 1)
    for fields, members in ((["surname"], ["7"]), ([], [])):
        other = replace(run, job=run.job.model_copy(update={"household": fields}))
        mara = pair_view(RunMaterial(other, folder), *rows, blind=False)["sides"][0]
        assert [member["id"] for member in mara["company"]] == members

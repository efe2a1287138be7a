"""The estimate of the links that the user's own blocking misses."""

import pandas as pd
import pytest
import recordlinkage

import linkage
from linkage import missed
from linkage.errors import InputError
from linkage.rounds import Rounds
from tests.support import command, copies, observed, truth, two_files, write

BY_BIRTH = [{"keys": ["dob"]}]


@pytest.fixture(scope="module")
def frames():
    return two_files(2000, noise=1)


def estimate(run):
    return run.info["expected"]["links_missed_by_blocking"]


def warning(run):
    return "".join(note for note in run.info["warnings"] if note.startswith("Blocking missed"))


def lost(a, b, key="dob"):
    """The true links that differ in the key, or lack it."""
    both = a[key].replace("", None).dropna(), b[key].replace("", None).dropna()
    agreeing = pd.concat(both, axis=1, keys=["a", "b"], join="inner").query("a == b")
    return len(truth(a, b)) - len(agreeing)


@pytest.mark.parametrize("key", ["dob", "surname", "street"])
@pytest.mark.parametrize("one_file", [False, True])
def test_a_single_pass_is_told_what_it_loses(frames, key, one_file):
    passes = [{"keys": [key]}]
    if one_file:
        run = linkage.dedupe(pd.concat(frames), passes=passes)
    else:
        run = linkage.link(*frames, passes=passes)
    links = run.links[run.links.id_a.str[1:] == run.links.id_b.str[1:]]
    assert estimate(run) == pytest.approx(len(truth(*frames)) - len(links), rel=0.2)
    assert "leave out `passes`" in warning(run)


def test_movers_are_counted_though_no_link_found_has_moved():
    a, b = copies(2000)
    address = ["house_number", "street", "postcode"]
    b.loc[b.index[:300], address] = b.loc[b.index[-300:], address].to_numpy()
    run = linkage.link(a, b, passes=[{"keys": address}])
    assert estimate(run) == pytest.approx(300, rel=0.1)


@pytest.mark.parametrize("with_model", [False, True])
def test_an_index_is_told_what_it_loses(frames, with_model):
    # A model's strict passes give way to an index, but its leftover passes would still run.
    link = linkage.fit(*frames, leftover_passes=[]).link if with_model else linkage.link
    run = link(*(f.replace("", None) for f in frames), index=recordlinkage.Index().block("dob"))
    assert estimate(run) == pytest.approx(lost(*frames), rel=0.2)
    assert "leave out `index`" in warning(run)


def test_a_sample_is_scaled_up_over_every_pair_of_files(monkeypatch):
    a, b, c = (observed(name, 2000, noise=1) for name in "abc")
    monkeypatch.setattr(missed, "SLICE_PAIRS", 15_000)
    run = linkage.link(a, b, c, passes=BY_BIRTH)
    assert estimate(run) == pytest.approx(lost(a, b) + lost(a, c) + lost(b, c), rel=0.25)


def test_passes_that_lose_nothing_raise_no_alarm():
    run = linkage.link(*copies(2000), passes=BY_BIRTH)
    assert estimate(run) < 1
    assert not warning(run)


def test_a_loss_that_the_target_allows_raises_no_alarm(frames):
    run = linkage.link(*frames, passes=BY_BIRTH, recall=0.6)
    assert estimate(run) > 100
    assert not warning(run)


def test_planned_passes_are_not_checked_even_when_handed_back(frames, tmp_path, monkeypatch):
    monkeypatch.delattr(missed, "_share_found_by")
    command("link", *write(tmp_path, *frames), "--no-report", "--out", tmp_path / "out")
    said = command("reproduce", tmp_path / "out")
    assert "identical" in said
    assert "not fitted again" not in said


def test_a_run_with_its_own_passes_is_reproduced(frames, tmp_path):
    run = linkage.link(*write(tmp_path, *frames), passes=BY_BIRTH)
    assert linkage.reproduce(run.save(tmp_path / "out", report=False))


def test_a_job_too_large_to_plan_still_runs_on_its_own_passes(frames, monkeypatch):
    def refuse(self):
        raise InputError("Too many duplicates.")

    monkeypatch.setattr(Rounds, "plan_strict", refuse)
    assert len(linkage.link(*frames, passes=BY_BIRTH).links) > 1000

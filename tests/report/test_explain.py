"""An auditor can follow a pair from its fields to its class."""

import numpy as np
import pandas as pd
import pytest

import linkage
from linkage import InputError
from tests.support import command, copies, observed, read


@pytest.fixture(scope="module")
def run():
    a, b = copies(200)
    b.loc[1, ["first_name", "postcode"]] = "ZYXXY", ""
    return linkage.link(a, b, labels=pd.DataFrame({"id_a": ["a2"], "id_b": ["b2"]}))


def test_the_shares_add_up_to_the_credibility(run):
    explanation = run.explain("a0", "b0")
    credibility = explanation.decision["credibility_match"]
    assert explanation.table.share.sum() == pytest.approx(credibility, abs=1e-4)
    assert explanation.table.similarity.surname == 1


def test_the_words_give_the_veto_and_the_evidence(run):
    words = str(run.explain("a1", "b1"))
    assert "does not outrank the match profile" in words
    assert "Veto: 'same given name'" in words
    assert "Against, in nats: first_name -" in words
    assert "no evidence: postcode" in words
    assert "ZYXXY" not in words.upper()


def test_a_label_is_named_as_the_reason(run):
    assert "Decided by label." in str(run.explain("a2", "b2"))


def test_a_pair_that_was_no_candidate_says_so():
    run = linkage.link(*copies(30), passes=[{"keys": ["dob"]}])
    explanation = run.explain("a1", "b20")
    assert "never reached the sorter" in str(explanation)
    assert np.isnan(explanation.table.value).all()
    assert explanation.plot().axes


def test_the_command_prints_and_draws(finished, tmp_path):
    link = read(finished / "links.csv").iloc[0]
    words = command("explain", finished, link.id_a, link.id_b, "--plot", tmp_path / "pair.svg")
    assert words.startswith(f"{link.id_a} and {link.id_b}: {link['class']}")
    assert "surname" in (tmp_path / "pair.svg").read_text()


def test_an_unknown_id_or_folder_is_refused(finished, tmp_path):
    with pytest.raises(InputError, match="No record of b has the id 'nobody'"):
        command("explain", finished, read(finished / "links.csv").id_a[0], "nobody")
    with pytest.raises(InputError, match="not the folder of a finished linkage"):
        command("explain", tmp_path, "a1", "b1")


def test_among_three_files_an_id_may_need_its_source():
    run = linkage.link(*(observed(name, 60).assign(id=lambda f: f.index) for name in "abc"))
    link = run.links[run.links["class"] == "match"].iloc[0]
    with pytest.raises(InputError, match="source:"):
        run.explain(link.id_a, link.id_b)
    ids = f"{link.source_a}:{link.id_a}", f"{link.source_b}:{link.id_b}"
    assert run.explain(*ids).decision["class"] == "match"

"""Files in which an entity has several records, or hundreds."""

import numpy as np
import pandas as pd
import pytest

import linkage
from benchmarks.make_population import observe
from linkage import InputError
from linkage.resolve import clusters
from tests.support import copies, numbered, pairs, people, two_files


def repeated(count, times, noise=0, twins=True):
    """The records, and the person of each."""
    everyone = people(count) if twins else people(count).drop_duplicates(["dob", "postcode"])
    person = np.repeat(np.arange(len(everyone)), np.resize(times, len(everyone)))
    records = everyone.iloc[person].reset_index(drop=True)
    return observe(records, noise, np.random.default_rng(0)), person


TWINS_MERGE = pytest.mark.xfail(
    reason="One pair of twins makes a tenth of the pairs, and passes for a misspelt name.",
    strict=True,
)


@pytest.mark.parametrize(
    ("noise", "twins"), [(0, True), (2, False), pytest.param(2, True, marks=TWINS_MERGE)]
)
def test_entities_of_hundreds_are_found(noise, twins):
    records, person = repeated(300, [250] * 20 + [1] * 280, noise, twins)
    entity = linkage.dedupe(records).entities.entity.to_numpy()
    shared = pd.crosstab(person, entity).to_numpy()
    assert shared.max(axis=1).sum() > 0.98 * len(records)  # People are whole,
    assert shared.max(axis=0).sum() > 0.99 * len(records)  # and not mixed.


def test_too_many_copies_are_refused():
    with pytest.raises(InputError, match="plainly duplicates"):
        linkage.dedupe(repeated(40, 4500)[0])


def test_a_file_of_one_record_repeated_says_why_it_has_no_links(link):
    assert "No field tells one record from another" in link(repeated(1, 50)[0]).notes


def test_a_repeated_record_does_not_tie_fields_together():
    a, b = two_files(5000)
    junk = numbered(repeated(1, 300)[0].assign(first_name="ROBERT", surname="TEST"), "junk")
    assert linkage.link(a, pd.concat([b, junk])).job.groups == linkage.link(a, b).job.groups


def test_a_clique_does_not_take_a_round_for_each_member(monkeypatch):
    rounds, best = [], clusters._mutual_best
    monkeypatch.setattr(clusters, "_mutual_best", lambda *a: rounds.append(1) or best(*a))
    left, right = np.triu_indices(400, 1)
    probability = np.random.default_rng(0).uniform(0.995, 1, len(left))
    group, *_ = clusters.cluster(left, right, probability, np.array([0, 400]))
    assert len(set(group)) == 1 and len(rounds) < 100


def test_a_few_duplicates_in_a_register_are_pointed_out(link):
    a, b = copies(200)
    run = link(a, pd.concat([b, numbered(people(200)[:2], "double")]))
    assert "4 convincing pairs have a strong rival" in run.notes


def test_a_match_key_spans_three_files_but_takes_no_double():
    a, b, c = (numbered(people(60), prefix) for prefix in "abc")
    c = pd.concat([c, c[:1].assign(id="double")])
    links = linkage.link(a, b, c, match_keys=[["first_name", "dob"]]).links
    keyed = pairs(links[links.reason == "match key first_name + dob"])
    assert keyed == {(f"{x}{n}", f"{y}{n}") for n in range(1, 60) for x, y in ("ab", "ac", "bc")}


@pytest.mark.parametrize(("zeros", "placeholder"), [(0, False), (200, True)])
def test_zero_is_a_placeholder_only_if_it_stands_out(zeros, placeholder):
    district = np.where(np.arange(1000) < zeros, 0, np.arange(1000) % 50)
    run = linkage.dedupe(people(1000).assign(district=district))
    assert any("district of a has a placeholder" in w for w in run.info["warnings"]) == placeholder


def test_values_too_common_to_block_on_are_named_as_the_cause():
    frames = (frame[["sex", "middle_initial"]] for frame in two_files(8000))
    assert "blocking finds no pass" in " ".join(linkage.link(*frames).info["warnings"])

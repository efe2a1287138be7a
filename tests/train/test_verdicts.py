"""Verdicts correct more than their own pairs."""

import numpy as np
import pandas as pd

import linkage
from linkage.classify.known import MATCH, NONMATCH, Known
from linkage.mode import Mode
from linkage.resolve.context import Context
from linkage.review.queues import teaching
from tests.support import numbered, people, two_files


def two_cliques(between, verdict=None):
    """Ten records twice over, with one verdict across. Returns the clusters and the posterior."""
    left, right = (side.astype(np.int32) for side in np.triu_indices(20, 1))
    own = np.where((left < 10) == (right < 10), 9, between).astype(np.float32)
    known = Known.none()
    if verdict is not None:
        known = known.adding(np.array([0]), np.array([19]), verdict, "clerk")
    context = Context(np.array([0, 20]), Mode((True,)), clustered=True)
    posterior = context.weigh(left, right, own, known, None)
    sizes = sorted(np.unique(posterior.clusters, return_counts=True)[1])
    return sizes, posterior.probability[(left < 10) != (right < 10)]


def test_many_pairs_with_one_doubt_stay_in_doubt():
    sizes, probability = two_cliques(1)
    assert sizes == [20] and probability.max() < 0.99


def test_one_verdict_joins_or_parts_two_doubtful_clusters():
    assert two_cliques(-2)[0] == [10, 10] and two_cliques(-2, MATCH)[0] == [20]
    assert two_cliques(1, NONMATCH)[0] == [10, 10]


def test_a_verdict_against_sure_clusters_moves_only_its_own_record():
    assert two_cliques(-9, MATCH)[0] == [9, 11]
    assert two_cliques(9, NONMATCH)[0] == [1, 19]


def test_verdicts_teach_that_look_alikes_are_different_people():
    """Nothing in the data tells these pairs from duplicates, but a clerk knows better."""
    everyone = people(3000)[["first_name", "surname", "sex", "house_number", "street", "postcode"]]
    moved = everyone[:600].assign(**everyone[1000:1600].iloc[:, 3:].reset_index(drop=True))
    records = pd.concat([numbered(f, p) for f, p in ((everyone, "a"), (moved, "b"))])
    records = pd.concat([records, numbered(everyone[2000:2600], "c")])

    def unjudged(run, file):
        links = run.links[run.links.id_a.str[1:] == run.links.id_b.str[1:]]
        return links[(links.id_b.str[0] == file) & ~links.id_b.isin(b)].probability.mean()

    run = linkage.dedupe(records)
    ids = run.entities.id.to_numpy()
    a, b = (ids[rows] for rows in divmod(teaching(run)[:200], 2**32))
    same = [x[1:] == y[1:] and y[0] == "c" for x, y in zip(a, b, strict=True)]
    # The queue is full of doubtful namesakes, so the clerk confirms some duplicates besides.
    a, b = (
        np.append(ids, [f"{p}{n}" for n in range(2000, 2120)]) for ids, p in ((a, "a"), (b, "c"))
    )
    labels = pd.DataFrame({"id_a": a, "id_b": b})
    labels["class"] = np.where([*same, *[True] * 120], "match", "nonmatch")
    taught = linkage.dedupe(records, labels=labels.drop_duplicates())
    assert 1 - unjudged(taught, "b") > 1.5 * (1 - unjudged(run, "b"))
    assert 1 - unjudged(taught, "c") < (1 - unjudged(run, "c")) / 2


def test_a_list_of_known_links_does_not_raise_the_odds_of_others():
    a, b = two_files(2000, noise=2)
    before = linkage.link(a, b).links
    true = before.id_a.str[1:] == before.id_b.str[1:]
    after = linkage.link(a, b, labels=before.loc[true, ["id_a", "id_b"]][::2]).links
    false = [x.probability[x.id_a.str[1:] != x.id_b.str[1:]].sum() for x in (before, after)]
    assert false[1] < false[0] + 2

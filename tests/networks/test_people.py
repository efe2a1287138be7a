import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import average_precision_score

from linkage.errors import InputError
from linkage.people import PeopleSearch, Weights, privacy_study, search_people
from linkage.people.facets import pagerank
from linkage.people.study import hide
from linkage.people.trials import Trials, average_precisions

PEOPLE = pd.DataFrame(
    [
        ("expert", "Record linkage"),
        ("near", "Record keeping"),
        ("near", "Linkage, maps and gardens"),
        ("famous", "Record harvests and linkage of farms"),
        ("me", "Record linkage"),
        ("cook", "Soups"),
    ],
    columns=["id", "text"],
)
EDGES = pd.DataFrame(
    [("me", "cook"), ("cook", "near"), *(("famous", f"fan{n}") for n in range(5))],
    columns=["source", "target"],
)


@pytest.mark.parametrize(
    ("weights", "first"), [((1, 0, 0), "expert"), ((1, 1, 0), "near"), ((1, 0, 1), "famous")]
)
def test_weights_choose_who_is_first(weights, first):
    found = search_people(PEOPLE, EDGES, "RECORD linkage?", searcher="me", weights=weights)
    assert found.id[0] == first
    assert set(found.id) == {"expert", "near", "famous"}


def test_the_score_is_the_weighted_sum_of_logs():
    found = PeopleSearch(PEOPLE, EDGES).search("maps", "me", weights=Weights(2, 3, 5))
    (near,) = found.itertuples()
    assert near.content == pytest.approx(np.log((0.5 / 6 + 0.5 / 17) / (0.5 / 17)))
    assert near.local == 1
    assert near.score == pytest.approx(
        2 * near.content + 3 * np.log(101) + 5 * np.log(near.authority)
    )


def test_private_connections_never_influence_a_result(tmp_path):
    secrets = [("me", "expert"), ("expert", "cook"), ("stranger", "famous"), ("near", "cook")]
    marked = pd.concat([EDGES, pd.DataFrame(secrets, columns=list(EDGES)).assign(private="yes")])
    marked.to_csv(tmp_path / "edges.csv", index=False)
    PEOPLE.to_csv(tmp_path / "people.csv", index=False)
    expected = search_people(PEOPLE, EDGES.drop(index=1), "record", searcher="me")
    found = search_people(tmp_path / "people.csv", tmp_path / "edges.csv", "record", searcher="me")
    pd.testing.assert_frame_equal(found, expected, check_exact=True)


def test_a_private_person_hides_every_connection():
    people = PEOPLE.assign(private=PEOPLE.id == "famous")
    expected = search_people(PEOPLE, EDGES[:2], "record", searcher="me")
    pd.testing.assert_frame_equal(search_people(people, EDGES, "record", searcher="me"), expected)


def test_odd_searches():
    index = PeopleSearch(PEOPLE, EDGES[:0])
    assert index.search("record", k=2).id.tolist() == ["expert", "me"]
    assert index.search("zebra").empty
    assert index.search("").empty
    assert search_people(PEOPLE.assign(text=""), EDGES, "record").empty
    with pytest.raises(InputError, match="none of the people"):
        index.search("record", searcher="nobody")
    with pytest.raises(InputError, match="zero or more"):
        index.search("record", weights=(1, -1, 0))
    with pytest.raises(InputError, match="no column 'text'"):
        PeopleSearch(PEOPLE[["id"]], EDGES)


def test_pagerank_solves_its_equation():
    random = np.random.default_rng(0)
    weights = random.random((30, 30)) * (random.random((30, 30)) < 0.1)
    weights[:3] = 0
    walk = np.where(weights.any(axis=1, keepdims=True), weights, 1)
    walk /= walk.sum(axis=1, keepdims=True)
    expected = np.linalg.solve(np.eye(30) - 0.85 * walk.T, np.full(30, 0.15))
    np.testing.assert_allclose(pagerank(sparse.csr_array(weights)), expected, atol=1e-6)


def test_average_precision_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    scores, relevant = random.integers(8, size=(20, 40)), random.random((20, 40)) < 0.3
    expected = list(map(average_precision_score, relevant, scores))
    np.testing.assert_allclose(average_precisions(scores, relevant, relevant.sum(axis=1)), expected)


@pytest.mark.parametrize("power", [-1, 0, 1])
def test_hiding_equals_drawing_without_replacement(power):
    random, degrees = np.random.default_rng(0), np.array([1, 2, 4, 8])
    p = (degrees / 8) ** power / ((degrees / 8) ** power).sum()
    second = p * ((p / (1 - p)).sum() - p / (1 - p))
    drawn = np.mean([hide(degrees, power, 0.5, random) for _ in range(4000)], axis=0)
    np.testing.assert_allclose(drawn, p + second, atol=0.03)


@pytest.fixture
def papers():
    """Teams write together, on topics that several teams share."""
    random = np.random.default_rng(0)
    rows = [
        (f"topic{team % 4} paper{n}", ", ".join(f"P{team}-{m}" for m in random.permutation(6)[:3]))
        for n, team in enumerate(random.integers(20, size=150))
    ]
    return pd.DataFrame(rows, columns=["title", "authors"])


def test_a_held_out_paper_leaves_no_trace():
    """Each pair writes one paper together, so a searcher has never worked with the answer."""
    rows = [(f"joint{n} work", f"A{n}, B{n}") for n in range(100)]
    rows += [("work", f"{side}{n}") for side in "AB" for n in range(100)]
    trials = Trials.read(pd.DataFrame(rows, columns=["title", "authors"]), np.random.default_rng(0))
    assert (len(trials.searchers), trials.joined.nnz) == (20, 2 * 80)
    assert trials.joined[trials.searchers].nnz == 0
    assert trials.relevant.sum(axis=1).tolist() == [1] * 20
    assert trials.average_precisions(Weights(1, 0, 0), 0, np.ones(200)).max() < 0.1


def test_the_study_covers_the_papers_grid(papers):
    study = privacy_study(papers, runs=1)
    assert len(study.hiding) == 5 * 9
    assert study.findings.holds["The local feature helps"]
    ends = study.completeness["map"].iloc[[0, -1]].tolist()
    assert ends == pytest.approx(study.features["map"][["content", "local"]].tolist())
    assert [len(panel.lines) for panel in study.plot().axes] == [5, 7, 7, 3]
    with pytest.raises(InputError, match="the study needs 10"):
        privacy_study(papers[:10])


def test_the_papers_findings_on_dblp(data):
    assert privacy_study(data / "dblp_acm/a.csv", runs=1).findings.holds.all()

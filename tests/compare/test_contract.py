"""What every registered comparator promises."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cloudpickle
import numpy as np
import pyarrow as pa
import pytest

import linkage
from linkage.clean.column import Column
from linkage.compare import registry

NAMES = sorted(registry.comparators())
VALUES = [
    *("ann", "anne", "a", "ann lee", "lee ann", "ann lee ; bo wu", "bo wu", "ann", None),
    *("иванов", "иванова", "李", "𠮷田 太郎", "محمد", "अनिल", "x" * 70, "word " * 400 + "end"),
    *("0", "-3.5", "12", "19840229", "19840000", "51.5 -0.12", "-33.9 151.2"),
]


@pytest.fixture(params=NAMES)
def name(request):
    return request.param


@pytest.fixture
def options(name, tmp_path):
    path = tmp_path / "places.csv"
    path.write_text("name,latitude,longitude\nAnn,1,2\nAnne,3,4\n李,5,6\n", encoding="utf-8")
    return {"gazetteer": str(path)} if name == "place_distance" else {}


@pytest.mark.filterwarnings("error")
def test_scores_are_symmetric_similarities_or_unknown(grid, name, options):
    scores, gap = grid(name, VALUES, **options), VALUES.index(None)
    assert np.isnan(scores[gap]).all()
    assert np.nanmin(scores) >= 0 and np.nanmax(scores) <= 1
    assert np.isfinite(scores).sum() > len(VALUES)
    np.testing.assert_allclose(scores, scores.T, atol=1e-6)
    if registry.comparator(name).reflexive:
        assert (np.delete(scores.diagonal(), gap) == 1).all()


def test_the_order_of_records_does_not_matter(grid, name, options):
    backwards = grid(name, VALUES[::-1], **options)[::-1, ::-1]
    np.testing.assert_allclose(grid(name, VALUES, **options), backwards, atol=1e-6)


def test_a_pair_scores_the_same_alone_on_threads_and_after_pickling(name, options):
    column = Column.of(pa.array(VALUES))
    score = registry.comparator(name).scorer(column, **options)
    left, right = np.random.default_rng(0).choice(column.codes, (2, 60))
    together = score(left, right)
    with ThreadPoolExecutor(2) as threads:
        alone = np.concatenate(list(threads.map(score, left[:, None], right[:, None])))
    np.testing.assert_allclose(alone, together, atol=1e-6)
    np.testing.assert_array_equal(
        cloudpickle.loads(cloudpickle.dumps(score))(left, right), together
    )
    assert len(score(left[:0], right[:0])) == 0


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("values", [[], [None, None], ["ann", None]], ids=["none", "gaps", "one"])
def test_a_column_with_next_to_nothing_in_it(grid, name, options, values):
    assert np.isfinite(grid(name, values, **options)).sum() == values.count("ann")


def test_it_is_in_the_manual(name):
    manual = Path(__file__).parents[2] / "docs" / "comparators.md"
    assert f"| `{name}` |" in manual.read_text(encoding="utf-8")


def test_a_job_can_name_the_users_own_comparator(monkeypatch):
    monkeypatch.setattr(registry, "_registry", dict(registry.comparators()))
    prepared = []

    @registry.register("same_length")
    def same_length(column, slack=0):
        prepared.append(slack)
        sizes = np.diff(column.characters[1])
        return lambda left, right: abs(sizes[left] - sizes[right]) <= slack

    field = {"columns": ["name"], "comparator": "same_length", "options": {"slack": 1}}
    linkage.dedupe(pa.table({"name": ["ann", "anne", "bo"]}), job={"fields": {"name": field}})
    assert prepared == [1]


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(linkage.InputError, match="Did you mean 'jaccard'"):
        registry.comparator("jacard")

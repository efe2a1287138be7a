import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import recordlinkage
from recordlinkage.index import Block, Full, SortedNeighbourhood

import linkage
from linkage import InputError
from linkage.adapters import Similarity
from linkage.record_keys import RecordKeys
from linkage.user_objects import Frames


def own_index():
    return recordlinkage.Index([SortedNeighbourhood("surname"), Block("postcode"), Block("suburb")])


def own_compare():
    compare = recordlinkage.Compare([Similarity("address_1", "address_1", "edit")])
    compare.string("given_name", "given_name", method="jarowinkler", label="given")
    compare.string("surname", "surname")
    compare.exact("surname", "surname")
    compare.exact("soc_sec_id", "soc_sec_id")
    compare.numeric("street_number", "street_number")
    compare.date("date_of_birth", "date_of_birth")
    return compare


def matches(run):
    links = run.links[run.links["class"] == "match"]
    return set(zip(links.id_a, links.id_b, strict=True))


def f1(found, truth):
    return 2 * len(found & set(truth)) / (len(found) + len(truth))


def adapted(*frames):
    """Frames whose records are numbered by row."""
    starts = np.cumsum([0, *map(len, frames)])
    ids = pa.array([f"r{row}" for row in range(starts[-1])])
    roster = RecordKeys(
        tuple("ab"[: len(frames)]), starts, ids, np.arange(starts[-1], dtype=np.int32)
    )
    return Frames(frames, linkage.Job(), roster)


def test_frames_and_files_give_one_run_that_saves_loads_and_explains(febrl, tmp_path):
    a, b, truth = febrl
    before, index = [a.copy(), b.copy()], own_index()
    run = linkage.link(a, b, index=index, compare=own_compare())
    assert f1(matches(run), truth) > 0.97
    assert run.counts()["compared"] == len(own_index().index(a, b))
    assert a.equals(before[0]) and b.equals(before[1])
    assert index.algorithms[0].sorting_key_values is None

    paths = tmp_path / "a.csv", tmp_path / "b.csv"
    for frame, path in zip((a, b), paths, strict=True):
        frame.to_csv(path, index_label="id")
    assert matches(linkage.link(*paths, index=index, compare=own_compare())) == matches(run)

    loaded = linkage.Run.load(run.save(tmp_path / "out", report=False))
    explanation = loaded.explain(*min(matches(run)))
    assert explanation.decision["class"] == "match"
    assert {"given", "surname", "surname'"} < set(explanation.table.index)


@pytest.mark.parametrize("own", ["index", "compare"])
def test_either_works_alone(febrl, own):
    a, b, truth = febrl
    options = {"index": own_index(), "compare": own_compare()}
    assert f1(matches(linkage.link(a, b, **{own: options[own]})), truth) > 0.97


def test_deduplication(febrl):
    a, b, truth = febrl
    run = linkage.dedupe(pd.concat([a, b]), index=own_index(), compare=own_compare())
    assert f1(matches(run), truth) > 0.95


def test_no_pairs_give_no_links(febrl):
    a, b, truth = febrl
    assert linkage.link(a, b, index=truth[:0], compare=own_compare()).links.empty
    assert linkage.link(a, b[:0], index=own_index(), compare=own_compare()).links.empty


def test_ready_pairs_are_named_by_label_or_id_and_count_once():
    frames = adapted(pd.DataFrame({"x": list("abc")}, index=[7, 8, 9]))
    by_label = [(9, 7), (7, 9), (8, 8), (8, 7)]
    for pairs in (by_label, [("r2", "r0"), ("r0", "r1")]):
        index = frames.index(pd.MultiIndex.from_tuples(pairs))
        assert np.array(index.pairs(0, 3)).T.tolist() == [[0, 1], [0, 2]]
    with pytest.raises(InputError, match="not there"):
        frames.index(pd.MultiIndex.from_tuples([(7, 1)]))


def test_a_missing_or_blank_value_is_no_evidence():
    frame = pd.DataFrame({"x": ["ann", "bob", "", "  ", None]}, index=[0, 0, 1, 1, 2])
    compare = recordlinkage.Compare([Similarity("x", "x", missing_value=0)])
    compare.exact("x", "x").string("x", "x")
    compare.compare_vectorized(lambda a, b: (a == b, a.str[0] == b.str[0]), "x", "x")
    frames = adapted(frame, frame)
    left, right = frames.index(Full()).pairs(0, 10)
    comparer = frames.comparer(compare)
    expected = np.full((5, 5), np.nan)
    expected[:2, :2] = np.eye(2)
    np.testing.assert_array_equal(comparer(left, right).similarities(), [expected.ravel()] * 5)
    assert comparer(left[:0], right[:0]).outcomes.shape == (5, 0)


def test_the_comparer_can_be_sent_to_a_cluster(febrl):
    cloudpickle = pytest.importorskip("cloudpickle")
    comparer, left = adapted(*febrl[:2]).comparer(own_compare()), np.arange(50)
    copy = pickle.loads(cloudpickle.dumps(comparer))
    assert np.array_equal(copy(left, left + 450).outcomes, comparer(left, left + 450).outcomes)


def test_mistakes_are_named(febrl):
    a, b, _ = febrl
    Compare = recordlinkage.Compare
    for message, options in {
        "state gives values that are not from 0 to 1": {
            "compare": Compare().exact("state", "state", agree_value=5)
        },
        "suburb gives values": {"compare": Compare().exact("suburb", "suburb", "value")},
        "Did you mean 'state'": {"compare": Compare().exact("stat", "state")},
        "at least one feature": {"compare": Compare()},
        "needs a column": {"index": Block("town")},
        "must be a recordlinkage.Index": {"index": "surname"},
    }.items():
        with pytest.raises(InputError, match=message):
            linkage.link(a, b, **options)
    with pytest.raises(InputError, match="one or two files"):
        linkage.link(a, b, b, index=own_index())

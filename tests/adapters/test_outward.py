from itertools import product

import jellyfish
import numpy as np
import pandas as pd
import pytest
import recordlinkage
from recordlinkage import compare as their_features
from recordlinkage import index as their_blockers

from linkage import InputError, adapters
from linkage.adapters import Similarity
from linkage.compare.registry import comparators

COMPARES = [recordlinkage.Compare, adapters.Compare]


def pairs_by(algorithms, *frames):
    return recordlinkage.Index(algorithms).index(*frames)


@pytest.mark.parametrize("files", [1, 2])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("Block", {"left_on": "surname"}),
        ("Block", {"left_on": ["state", "street_number"]}),
        ("Block", {"left_on": "number"}),
        ("Block", {"left_on": "surname", "right_on": "given_name"}),
        ("SortedNeighbourhood", {"left_on": "surname"}),
        ("SortedNeighbourhood", {"left_on": "surname", "window": 1}),
        ("SortedNeighbourhood", {"left_on": "surname", "right_on": "given_name"}),
        ("SortedNeighbourhood", {"left_on": "number", "window": 5}),
        ("SortedNeighbourhood", {"left_on": "given_name", "window": 7, "block_on": ["state"]}),
    ],
)
def test_blockers_make_recordlinkages_pairs(febrl, name, options, files):
    frames = [f.assign(number=pd.to_numeric(f.street_number)) for f in febrl[:files]]
    ours, theirs = (
        pairs_by(getattr(module, name)(**options), *frames) for module in (adapters, their_blockers)
    )
    assert len(ours) > 10
    assert sorted(ours) == sorted(theirs)
    assert ours.names == theirs.names


@pytest.mark.parametrize("files", [1, 2])
def test_any_of_is_the_union(febrl, files):
    theirs = [their_blockers.Block("surname"), their_blockers.Block("given_name")]
    ours = adapters.AnyOf(adapters.Block("surname"), theirs[1])
    assert sorted(pairs_by(ours, *febrl[:files])) == sorted(pairs_by(theirs, *febrl[:files]))


def test_a_phonetic_key_is_a_block_on_the_codes(febrl):
    coded = [f.surname.map(jellyfish.soundex, na_action="ignore").to_frame() for f in febrl[:2]]
    ours = pairs_by(adapters.Block("surname:soundex"), *febrl[:2])
    assert sorted(ours) == sorted(pairs_by(their_blockers.Block("surname"), *coded))


def test_a_date_key_reads_dates_as_written():
    a = pd.DataFrame({"born": ["1984-03-17", "1990-01-22"]})
    b = pd.DataFrame({"dob": ["25/12/1990", None]})
    assert adapters.Block("born:year", "dob").index(a, b).tolist() == [(1, 0)]


def test_rare_words_against_a_naive_count(febrl):
    sides = [f.address_1.dropna().str.split().map(set).explode() for f in febrl[:2]]
    a, b = (side.index.groupby(side) for side in sides)
    rare = [word for word in a if word in b and len(a[word]) * len(b[word]) <= 6]
    expected = {pair for word in rare for pair in product(a[word], b[word])}
    ours = pairs_by(adapters.RareWords("address_1", max_block=6), *febrl[:2])
    assert sorted(ours) == sorted(expected)


@pytest.mark.parametrize("blocker", ["Block", "SortedNeighbourhood", "RareWords"])
def test_blank_values_and_empty_frames_make_no_pairs(blocker):
    blank = pd.DataFrame({"x": ["", "", " ", " ", None, np.nan]})
    for frames in ([blank], [blank, blank], [blank[:0]], [blank, blank[:0]]):
        assert len(getattr(adapters, blocker)("x").index(*frames)) == 0


@pytest.mark.parametrize("files", [1, 2])
@pytest.mark.parametrize("Compare", COMPARES)
def test_features_give_recordlinkages_scores(febrl, Compare, files):
    frames = febrl[:files]
    pairs = pairs_by([their_blockers.Block(key) for key in ("postcode", "given_name")], *frames)
    ours, theirs = Compare(), recordlinkage.Compare()
    for column in ("surname", "address_1"):
        for method, threshold in product(("levenshtein", "jaro_winkler"), (None, 0.853)):
            ours.add(Similarity(column, column, method, threshold, missing_value=0))
            theirs.string(column, column, method=method, threshold=threshold)
        ours.add(Similarity(column, column, "exact", missing_value=0, label=column))
        theirs.exact(column, column, label=column)
    for compare in (ours, theirs):
        compare.add(their_features.Exact("state", "state"))
    tables = (compare.compute(pairs, *frames) for compare in (ours, theirs))
    pd.testing.assert_frame_equal(*tables, check_dtype=False, atol=1e-6)


@pytest.mark.parametrize("Compare", COMPARES)
@pytest.mark.parametrize("method", sorted(comparators().keys() - {"place_distance"}))
def test_every_comparator_is_a_feature(Compare, method):
    values = {
        "date": ["1984-03-17", "2001-11-30"],
        "number": [12.5, 7000],
        "years": [1984, 2001],
        "distance": ["51.5074, -0.1278", "40.7128, -74.0060"],
    }.get(method, ["Anna Müller", "Иван Петров"])
    frame = pd.DataFrame({"x": [values[0], *values, " ", None]})
    pairs = pd.MultiIndex.from_tuples([(1, 0), (2, 0), (3, 3), (4, 0)])
    compare = Compare([Similarity("x", "x", method)])
    same, different, *missing = compare.compute(pairs, frame)[0]
    assert 0 <= different <= 1
    assert different < same == 1 or not comparators()[method].reflexive
    assert np.isnan(missing).all()
    assert compare.compute(pairs[:0], frame).shape == (0, 1)


def test_options_reach_the_comparator(tmp_path):
    gazetteer = tmp_path / "places.csv"
    gazetteer.write_text("name,latitude,longitude\nLeeds,53.8,-1.5\nYork,54.0,-1.1\nRome,41.9,12.5")
    frame = pd.DataFrame({"x": ["Leeds", "York", "Rome"]})
    feature = Similarity("x", "x", "place_distance", kind="name", gazetteer=str(gazetteer))
    near, far = feature.compute(pd.MultiIndex.from_tuples([(1, 0), (2, 0)]), frame)
    assert near > far


def test_a_feature_alone_compares_the_two_records_of_a_pair():
    frame, pairs = pd.DataFrame({"x": ["ab", "ac"]}), pd.MultiIndex.from_tuples([(1, 0)])
    assert Similarity("x", "x").compute(pairs, frame).tolist() == [0.5]


def test_mistakes_are_named(febrl):
    a, b, links = febrl
    crowd = pd.DataFrame({"sex": ["f"] * 30_000})
    for message, mistake in {
        "Did you mean 'surname'": lambda: adapters.Block("surnme").index(a),
        "Did you mean 'soundex'": lambda: adapters.Block("surname:sondex").index(a),
        "same form": lambda: adapters.Block("surname:prefix", "surname:suffix").index(a, b),
        "odd number": lambda: adapters.SortedNeighbourhood("surname", window=4),
        "449,985,000 pairs": lambda: adapters.Block("sex").index(crowd),
        "Did you mean 'jaro_winkler'": lambda: Similarity("x", "x", "jarowinkler"),
        "wrong options": lambda: Similarity("state", "state", size=2).compute(links, a, b),
        "not there": lambda: Similarity("state", "state").compute(links, b, a),
    }.items():
        with pytest.raises(InputError, match=message):
            mistake()

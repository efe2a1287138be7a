"""The `doubtful` column of the entities."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import linkage
from linkage.classify.known import MATCH, NONMATCH, POSSIBLE
from linkage.resolve.doubtful import doubtful_records
from linkage.review.apply import apply_verdicts
from linkage.review.verdicts import append_verdicts
from tests.support import copies, read, two_files, write


def marked(clusters, match=(), possible=(), nonmatch=()):
    left, right = np.array([*match, *possible, *nonmatch], int).reshape(-1, 2).T
    classes = np.repeat([MATCH, POSSIBLE, NONMATCH], [len(match), len(possible), len(nonmatch)])
    return np.flatnonzero(doubtful_records(left, right, classes, np.array(clusters))).tolist()


def test_a_possible_pair_between_entities_marks_its_own_records():
    assert marked([0, 0, 0, 3], match=[(0, 1), (0, 2)], possible=[(0, 3)]) == [0, 3]


def test_a_possible_pair_that_matches_make_needless_marks_nothing():
    assert marked([0, 0, 0], match=[(0, 1), (1, 2)], possible=[(0, 2)]) == []


def test_strays_do_not_mark_a_large_entity():
    matches = [*combinations(range(50), 2), (50, 51)]
    assert marked([0] * 52, matches, possible=[(n, 50) for n in range(50)]) == [50, 51]


def test_equal_parts_are_both_marked():
    assert marked([0, 0], possible=[(0, 1)]) == [0, 1]
    assert marked([0] * 4, match=[(0, 1), (2, 3)], possible=[(1, 2)]) == [0, 1, 2, 3]


def test_a_match_that_gave_way_holds_nothing_together():
    assert marked([0, 0, 2], match=[(0, 2), (1, 2)], possible=[(0, 1)]) == [0, 1]


def test_without_a_possible_pair_nothing_is_doubtful():
    assert marked([0, 1]) == []
    assert marked([0, 0, 2], nonmatch=[(0, 1), (1, 2)]) == []


def test_between_two_files_the_marks_are_the_records_of_the_possible_pairs():
    a, b = two_files(600, noise=3)
    run = linkage.link(a, b[:400], clerical_budget=20)
    possible = run.links[run.links["class"] == "possible"]
    assert len(possible)
    assert list(run.entities) == ["source", "id", "entity", "doubtful"]
    assert set(run.entities.id[run.entities.doubtful]) == {*possible.id_a, *possible.id_b}


@pytest.mark.parametrize("verdict", [MATCH, NONMATCH])
@pytest.mark.parametrize("format", ["csv", "parquet"])
@pytest.mark.parametrize("files", [1, 2])
def test_a_verdict_clears_the_marks(tmp_path, files, format, verdict):
    paths = write(tmp_path, *(copies() if files == 2 else [pd.concat(copies())]))
    run = linkage.link(*paths) if files == 2 else linkage.dedupe(*paths)
    pair = pd.DataFrame({"id_a": ["a7"], "id_b": ["b7"], "class": ["possible"]})
    rows_a, rows_b, classes = run.roster.read_pairs(pair)
    out = run.settled(rows_a, rows_b, classes, "label").save(
        tmp_path / "out", format=format, report=False
    )

    def doubtful():
        if format == "csv":
            return set(read(out / "entities.csv").query("doubtful == 'true'").id)
        return set(pd.read_parquet(out / "entities.parquet").query("doubtful").id)

    assert {"a7", "b7"} <= doubtful()
    append_verdicts(out, run.roster, rows_a, rows_b, np.array([verdict]), "Ada")
    apply_verdicts(out)
    assert not {"a7", "b7"} & doubtful()

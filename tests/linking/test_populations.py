"""Files that are tiny, lopsided, disjoint, identical or full of relatives."""

import io

import numpy as np
import pandas as pd
import pytest

import linkage
from linkage import InputError
from tests.support import copies, f1, numbered, pairs, people, read, truth, two_files

COLUMNS = ["id_a", "id_b", "class", "probability"]


def typed(text):
    return read(io.StringIO(text.replace("\n    ", "\n")))


@pytest.mark.parametrize("sizes", [(0, 0), (0, 30), (30, 0), (0,), (1,)])
def test_too_few_rows_give_an_empty_result(link, sizes):
    run = link(*(frame[:size] for frame, size in zip(copies(30), sizes, strict=False)))
    assert list(run.links)[:4] == COLUMNS and run.links.empty
    assert len(run.entities) == sum(sizes)
    assert "no links" in run.notes


def test_no_candidates_give_an_empty_result(link):
    a, b = copies(30)
    run = link(a, b.assign(surname=b.surname + "X"), passes=[{"keys": ["surname"]}])
    assert list(run.links)[:4] == COLUMNS and run.links.empty
    assert "no links" in run.notes


def test_one_row_finds_its_partner(link):
    a, b = copies(30)
    assert pairs(link(a[5:6], b).links) == {("a5", "b5")}


def test_three_records_typed_by_hand(link):
    a = typed("""id,name,born,town
    1,John Smith,1980-01-15,Leeds
    2,Mary Jones,1975-06-30,York
    3,Peter Brown,1990-11-02,Hull""")
    b = typed("""id,name,born,town
    x,Mary Jones,1975-06-30,York
    y,Jon Smith,1980-01-15,Leeds
    z,Alice Green,1962-03-21,Bath""")
    links = link(a, b).links
    assert pairs(links) == {("1", "y"), ("2", "x")}
    assert not pairs(links, "possible")


def test_six_records_are_deduplicated(link):
    records = typed("""id,first,last,born,town
    1,John,Smith,1980-01-15,Leeds
    2,Mary,Jones,1975-06-30,York
    3,Peter,Brown,1990-11-02,Hull
    4,Jon,Smith,1980-01-15,Leeds
    5,Alice,Green,1962-03-21,Bath
    6,Mary,Jones,1975-06-30,York""")
    assert pairs(link(records).links) == {("1", "4"), ("2", "6")}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("count", [4, 10, 30])
def test_small_files_link(count, seed):
    a, b = two_files(count, seed)
    links = linkage.link(a, b).links
    assert truth(a, b) <= pairs(links) | pairs(links, "possible")
    assert f1(pairs(links), truth(a, b)) >= 0.9


@pytest.mark.parametrize("count", [5, 30, 600])
def test_nobody_in_common(link, count):
    run = link(numbered(people(count, 1), "a"), numbered(people(count, 2), "b"))
    assert not pairs(run.links)


@pytest.mark.parametrize("count", [3, 200])
def test_identical_files_are_all_linked(link, count):
    a, b = copies(count)
    links = link(a, b).links
    assert pairs(links) == truth(a, b)
    assert np.isfinite(links.fs_weight.astype(float)).all()


def test_candidates_that_are_all_true(link):
    a, b = copies(100)
    run = link(a, b, passes=[{"keys": ["first_name", "dob"]}])
    assert pairs(run.links) == truth(a, b)


def test_ten_records_against_many_either_way_round():
    a, b = two_files(8000)
    few = a.loc[a.index.intersection(b.index)[:10]]
    assert pairs(linkage.link(few, b).links) == truth(few, b)
    assert {pair[::-1] for pair in pairs(linkage.link(b, few).links)} == truth(few, b)


@pytest.mark.parametrize("step", [1, -1])
def test_identical_rivals_are_both_possible(link, step):
    a, b = copies(60)
    links = link(a, pd.concat([b, b[7:8].assign(id="double")])[::step]).links
    assert {("a7", "b7"), ("a7", "double")} <= pairs(links, "possible")


RELATIVES = {
    "twins": {"first_name": "GWENDOLYN", "middle_initial": "Q"},
    "spouses": {"first_name": "GWENDOLYN", "sex": "F", "dob": "1951-09-23"},
    "father and son": {"dob": "1979-11-26"},
}


@pytest.mark.parametrize("relation", RELATIVES)
@pytest.mark.parametrize("apart", [True, False])
def test_relatives_are_not_merged(link, relation, apart):
    a, b = two_files(300)
    man = people(1, seed=9).assign(first_name="ROBERT", sex="M", dob="1950-04-17")
    a = pd.concat([a, man.assign(id="man")])
    b = pd.concat([b, man.assign(id="relative", **RELATIVES[relation])])
    run = link(a, b) if apart else link(pd.concat([a, b]))
    entity = run.entities.set_index("id").entity
    assert entity["man"] != entity["relative"]


def test_a_chain_makes_no_giant_entity(link):
    others = people(300, seed=5).drop(columns=["sex", "middle_initial"])
    width = len(others.columns)
    # Each record differs from the one before in a single field.
    chain = {
        name: others[name].to_numpy()[(np.arange(120) + n) // width * 7]
        for n, name in enumerate(others)
    }
    run = link(numbered(pd.DataFrame(chain), "r"))
    assert run.entities.entity.value_counts().max() <= 2 * width


def test_blocking_on_sex_is_refused_before_any_pair_is_made(link):
    frame = pd.DataFrame({"sex": ["F", "M"] * 60_000})
    with pytest.raises(InputError, match="sex would make 7,200,000,000 pairs"):
        link(frame, frame, passes=[{"keys": ["sex"]}])

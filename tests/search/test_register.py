import json

import numpy as np
import pandas as pd
import pytest

import linkage
from linkage import InputError
from linkage.block.lookup import block_hashes
from linkage.clean.prepare import prepare
from linkage.compare.fields import Comparer
from linkage.demo import febrl
from linkage.search import Register
from linkage.search.candidates import query_pairs
from linkage.search.queries import clean_queries, read_queries


@pytest.fixture(scope="module")
def people():
    a, b, truth = febrl()
    return a[:2000], b, truth.set_index("id_b").id_a


@pytest.fixture(scope="module")
def register(people):
    return Register.build(people[0])


def check_answers(register, people, queries):
    found = register.search(queries, k=1)
    truth = found.query_id.map(people[2])
    present, match = truth.isin(people[0].id), found["class"] == "match"
    assert found.query_id.tolist() == people[1].id[: len(queries)].tolist()
    assert (found.register_id == truth)[present].mean() >= 0.98
    assert match[present].mean() > 0.9
    assert not match[~present].any()


def test_a_model_from_the_register_alone_finds_partners_and_not_strangers(register, people):
    assert register.info["model"] == "learned from the register"
    check_answers(register, people, people[1][:120])


@pytest.mark.parametrize(("count", "origin"), [(5000, "queries"), (30, "register")])
def test_examples_teach_their_own_headers(people, count, origin):
    renamed = people[1].rename(columns={"surname": "Last Name", "date_of_birth": "DOB"})
    register = Register.build(people[0], renamed[-count:])
    assert register.info["model"] == f"learned from the {origin}"
    check_answers(register, people, renamed[:60])
    query = people[0].loc[0, ["surname", "date_of_birth"]]
    theirs = register.search({"last name": query.surname, "dob": query.date_of_birth})
    pd.testing.assert_frame_equal(theirs, register.search(query.to_dict()))
    assert theirs.register_id[0] == people[0].id[0]


def test_a_few_narrow_examples_leave_every_field_searchable(register, people):
    examples = people[1][:3][["surname"]].assign(ticket=["x", "y", "z"])
    assert Register.build(people[0], examples).records.fields.keys() == register.job.fields.keys()


def test_an_earlier_runs_model_is_used_as_it_is(people, tmp_path):
    run = linkage.link(people[0], people[1])
    run.save(tmp_path / "run", report=False)
    model = tmp_path / "run/model.json"
    for job in (tmp_path / "run/job.toml", None):
        register = Register.build(people[0], job=job, model=model)
        assert register.model.electre == run.model.electre
        check_answers(register, people, people[1][:40])
    with pytest.raises(InputError, match="needs the fields surname"):
        Register.build(people[0].drop(columns="surname"), job={}, model=model)


def test_an_answer_does_not_depend_on_the_batch(register, people):
    # So many copies of a stock value would be a placeholder to the linker.
    queries = people[1][:15].assign(postcode=people[0].postcode[0], soc_sec_id="123456789")
    alone = pd.concat(map(register.search, queries.to_dict("records")), ignore_index=True)
    pd.testing.assert_frame_equal(register.search(queries), alone)


def test_row_order_is_no_evidence(register, people):
    shuffled = Register.build(people[0].sample(frac=1, random_state=1))
    pd.testing.assert_frame_equal(shuffled.search(people[1][:10]), register.search(people[1][:10]))


def test_comparisons_are_the_linkers(register, people):
    query = people[1][people[1].id.map(people[2]) == people[0].id[0]]
    _, records, job, _ = prepare([query, people[0]], register.job.completed(id="id"), [])
    count = len(people[0])
    expected = Comparer(records, job.swaps, job.nests or [])(
        np.zeros(count, int), np.arange(1, count + 1)
    )
    place = pd.Series(np.arange(count), people[0].id.to_numpy()[records.rows[1:] - 1])

    columns, _ = clean_queries(read_queries(query, job), job.fields, register.model)
    ((values, hashes),) = register._each(columns)
    candidates = register.blocks.shortlist(hashes)
    weights = register.model.sorter.weights
    found = query_pairs(register.records, job, weights, values, candidates, 0).vectors()
    at = place[register.ids.take(candidates).to_pylist()].to_numpy()
    assert len(at) > 20
    np.testing.assert_array_equal(found.aligned(expected.names).outcomes, expected[at].outcomes)


def test_blocks_are_those_of_a_plain_grouping(register):
    texts = pd.DataFrame({n: c.texts().to_pandas() for n, c in register.records.columns.items()})
    exact = [one for one in register._passes if set(one.keys) <= set(texts)]
    assert any(len(one.keys) > 1 for one in exact)
    entries = block_hashes(register.records.columns, exact)
    for one, (owners, hashes) in zip(exact, entries, strict=True):
        sizes = texts.groupby(one.keys).transform("size").dropna()
        assert owners.tolist() == sizes.index.tolist()
        assert register.blocks.spans(hashes)[1].tolist() == sizes.tolist()


def test_duplicates_share_the_probability_unless_many_are_allowed(people):
    a = people[0][:400]
    doubled, query = pd.concat([a, a[:1].assign(id="double")]), a.iloc[0].to_dict()
    found = Register.build(doubled).search(query, k=2)
    assert found["class"].tolist() == ["possible"] * 2
    assert found.probability.tolist() == pytest.approx([0.5, 0.5], abs=0.001)
    assert found.reason.str.endswith("another record fits as well or better").all()
    assert Register.build(doubled, many=True).search(query, k=2)["class"].tolist() == ["match"] * 2


def test_less_to_go_on_is_less_sure(register, people):
    query = {"surname": people[0].surname.mode()[0]}
    found = register.search(query, k=100)
    assert found.reason[0] == "same surname"
    assert "match" not in set(found["class"])
    assert found.probability.is_monotonic_decreasing
    assert found.probability.sum() <= 1
    assert register.search(query, expected=0.01).probability[0] < found.probability[0]
    pd.testing.assert_frame_equal(register.search(query | {"given_name": "N/A"}, k=100), found)


def test_every_query_gets_a_row(register):
    found = register.search(pd.DataFrame({"surname": [None, "qqqqq"]}))
    assert found["class"].tolist() == ["nonmatch"] * 2
    assert found.register_id.isna().all()
    assert register.search(pd.DataFrame({"surname": []})).empty


@pytest.mark.parametrize("size", [1, 2, 12])
def test_tiny_registers(people, size):
    a = people[0][:size]
    assert Register.build(a).search(a[-1:]).register_id[0] == a.id[size - 1]


@pytest.mark.parametrize(
    ("query", "options", "message"),
    [
        ({"surnme": "x", "state": "vic"}, {}, "Did you mean 'surname'"),
        ({"colour": "red"}, {}, "No column"),
        ({"surname": ["a", "b"]}, {}, "one query"),
        ({}, {}, "one query"),
        ({"date_of_birth": "03/04/1990"}, {}, "date_order"),
        ({"surname": "x"}, {"k": 0}, "1 to 300"),
        ({"surname": "x"}, {"expected": 1}, "below 1"),
    ],
)
def test_bad_queries(register, query, options, message):
    with pytest.raises(InputError, match=message):
        register.search(query, **options)


def test_an_empty_register_is_refused(people):
    with pytest.raises(InputError, match="no values"):
        Register.build(people[0][:0])


def test_a_saved_index_answers_alike_and_notices_changes(register, people, tmp_path):
    index, queries = tmp_path / "index", people[1][:5]
    register.save(index)
    assert index.stat().st_mode & 0o077 == 0
    loaded = Register.load(index, people[0])
    pd.testing.assert_frame_equal(loaded.search(queries), register.search(queries))
    with pytest.raises(InputError, match="register has changed"):
        Register.load(index, people[0][1:])

    (index / "blocks.npy").write_bytes((index / "blocks.npy").read_bytes()[:-8])
    with pytest.raises(InputError, match=r"blocks\.npy has changed"):
        Register.load(index)
    saved = json.loads((index / "run.json").read_text())
    (index / "run.json").write_text(json.dumps(saved | {"index": {"format": 99}}))
    with pytest.raises(InputError, match="later release"):
        Register.load(index)
    with pytest.raises(InputError, match="cannot be searched"):
        Register.load(tmp_path)

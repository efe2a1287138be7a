"""Blocking on its own: keys, passes, the plan and the look-up table."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from linkage import InputError
from linkage.block import index
from linkage.block.agreement import guessed_agreement
from linkage.block.keys import Keys, make_key
from linkage.block.lookup import BlockTable, block_hashes
from linkage.block.plan import plan
from linkage.clean.prepare import prepare
from linkage.job import Job, Pass
from tests.support import truth, two_files

LABELS = {
    "x": lambda record: {record.x} - {""},
    "y": lambda record: {record.y} - {""},
    "x:initial": lambda record: {record.x[:1]} - {""},
    "y:words": lambda record: set(record.y.split()),
}


@pytest.mark.parametrize("sizes", [[40], [25, 15], [10, 20, 15]])
@pytest.mark.parametrize("seed", range(3))
def test_blocking_makes_exactly_the_pairs_that_share_a_key(sizes, seed, monkeypatch):
    random = np.random.default_rng(seed)
    values = {"x": ["", "ab", "ac", "bc", "cd"], "y": ["", "p", "p q", "q r", "s s", "t"]}
    frames = [pd.DataFrame({c: random.choice(v, n) for c, v in values.items()}) for n in sizes]
    job = Job.load({"fields": {name: {"columns": [name], "kind": "name"} for name in values}})
    records = prepare(frames, job, []).records
    rows = list(pd.concat(frames, keys=range(len(sizes))).iloc[records.rows].itertuples())
    passes = [["x", "y"], ["x:initial", "y:words"], ["x"]]

    expected = {}
    for (i, a), (j, b) in combinations(enumerate(rows), 2):
        made = [all(LABELS[key](a) & LABELS[key](b) for key in keys) for keys in passes]
        if any(made) and (len(sizes) == 1 or a.Index[0] != b.Index[0]):
            expected[i, j] = made.index(True)

    monkeypatch.setattr(index, "SLICE_PAIRS", 20)
    indexes = [index.build_index(records, [make_key(records, k) for k in keys]) for keys in passes]
    parts = [index.merged_pairs(indexes, *span) for span in index.slices(indexes)]
    assert [((i, j), n) for i, j, n in np.hstack(parts).T.tolist()] == sorted(expected.items())
    assert indexes[0].pair_count == list(expected.values()).count(0)


def blocked(roster, records, passes):
    """The pairs of ids that the passes make."""
    keys = Keys(records)
    indexes = [
        index.build_index(records, [*keys.make(p.keys).values()], p.max_block) for p in passes
    ]
    left, right, _ = index.merged_pairs(indexes, 0, len(records))
    a, b = (roster.ids.take(rows).to_pylist() for rows in roster.pair_rows(left, right))
    return set(zip(a, b, strict=True))


@pytest.mark.parametrize(
    ("kind", "form", "values", "expected"),
    [
        ("name", "soundex", ["Smith", "Smyth", "Jones"], {("0", "1")}),
        ("name", "prefix", ["Johnson", "Jones", "Johns"], {("0", "2")}),
        ("name", "window3", ["b", "d", "a", "c"], {("0", "2"), ("0", "3"), ("1", "3")}),
        ("full_name", "last_word", ["Ann Lee", "Lee Wu", "Bo Lee"], {("0", "2")}),
        ("date", "month_day", ["1984-03-07", "1990-03-07", "1984-07-03"], {("0", "1")}),
        ("code", "ending", ["+49 171 5550123", "0171 5550123", "5550124"], {("0", "1")}),
    ],
)
def test_a_form_pairs_the_values_that_it_should(kind, form, values, expected):
    job = Job.load({"fields": {"x": {"columns": ["x"], "kind": kind}}})
    roster, records, *_ = prepare([pd.DataFrame({"x": values})], job, [])
    assert blocked(roster, records, [Pass(keys=[f"x:{form}"])]) == expected


def test_a_block_of_too_many_pairs_is_skipped_and_a_pass_of_too_many_refused():
    roster, records, *_ = prepare([pd.DataFrame({"x": ["pa"] * 5 + ["qu"] * 2})], Job(), [])
    assert blocked(roster, records, [Pass(keys=["x"], max_block=9)]) == {("5", "6")}
    whole = index.build_index(records, [make_key(records, "x")])
    with pytest.raises(InputError, match="x would make 11 pairs"):
        index.refuse_too_many([Pass(keys=["x"])], [whole], 10)


def test_the_plan_finds_most_links_within_its_budget():
    a, b = two_files(2000)
    roster, records, job, _ = prepare([a, b], Job(), [])
    keys, budget = Keys(records), 20_000
    found = blocked(roster, records, plan(keys, records, guessed_agreement(keys, job), budget, 1e6))
    assert len(found & truth(a, b)) > 0.98 * len(truth(a, b))
    assert len(found - truth(a, b)) < budget


@pytest.mark.parametrize("keys", [["dob"], ["surname:soundex", "dob:year"], ["street:words"]])
def test_a_look_up_finds_the_blocks_that_linking_does(keys):
    records = prepare([pd.concat(two_files(150))], Job(), []).records
    passes = [Pass(keys=keys)]
    table, ((owners, hashes),) = (
        BlockTable.of(records, passes),
        block_hashes(records.columns, passes),
    )
    members = table.entries & np.uint64(2 ** len(records).bit_length() - 1)
    looked_up = {
        (owner, int(other))
        for owner, start, size in zip(owners.tolist(), *table.spans(hashes), strict=True)
        for other in members[start : start + size]
        if owner < other
    }
    linked = index.build_index(records, [make_key(records, key) for key in keys])
    left, right, _ = index.merged_pairs([linked], 0, len(records))
    assert looked_up == set(zip(left.tolist(), right.tolist(), strict=True))

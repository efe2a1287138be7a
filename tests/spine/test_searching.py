import pytest

from benchmarks.deliveries import truth_of
from linkage import InputError, Spine
from tests.spine.support import ZELDA, content, ids, records
from tests.spine.test_columns import renamed
from tests.support import command, read


@pytest.mark.parametrize("form", [lambda frame: frame, renamed])
def test_a_search_finds_the_entities_that_add_would(spine, folder, years, tmp_path, form):
    form(years[2]).to_csv(tmp_path / "queries.csv", index=False)
    before = content(folder)
    command("search", folder, tmp_path / "queries.csv", "--out", tmp_path / "found")
    assert content(folder) == before
    matches = read(tmp_path / "found/results.csv").query("`class` == 'match'")
    truth = truth_of(years)
    assert (truth[matches.query_id].to_numpy() != truth[matches.register_id].to_numpy()).sum() <= 2
    step = spine.add(years[2], "y3")
    assert len(matches) > 0.95 * step.linked
    assert (matches.query_id.map(ids(spine)) == matches.entity.astype(int)).mean() > 0.995


def test_a_query_has_one_answer_in_any_batch(spine, years):
    queries = years[2][:15]
    together = spine.search(queries, k=2)
    for query in queries.to_dict("records"):
        own = together[together.query_id == query["id"]].reset_index(drop=True)
        assert spine.search(query, k=2).equals(own)


def test_an_open_spine_sees_what_others_add(spine, folder):
    assert spine.search(ZELDA)["class"][0] == "nonmatch"
    Spine(folder).add(records(z=ZELDA), "a")
    best = spine.search(ZELDA | {"surname": "Quarington"}).iloc[0]
    assert [*best[["class", "source", "register_id", "entity"]]] == [
        "match",
        "a",
        "z",
        ids(spine)["z"],
    ]
    assert "similar surname" in best.reason


def test_a_vague_query_finds_those_who_fit(spine, years):
    postcode = years[0].postcode.mode()[0]
    found = spine.search({"postcode": postcode}, k=7)
    assert len(found) == 7 and "match" not in {*found["class"]}
    assert spine.search({"postcode": "ZZ"}).register_id.isna().all()


def test_a_misspelt_column_is_refused(spine):
    with pytest.raises(InputError, match="Did you mean 'surname'"):
        spine.search({"first_name": "Zelda", "surnme": "Quarrington"})

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import linkage
from benchmarks.deliveries import deliveries, pair_errors, truth_of
from benchmarks.make_population import observe
from linkage import InputError, Spine
from linkage.spine import blocks
from tests.spine.support import BRIDGE, MARRIED, OSWIN, ZELDA, assert_sound, content, ids, records


def test_year_by_year_is_nearly_as_good_as_at_once(data, tmp_path):
    files = sorted((data / "made_deliveries").glob("y*.csv"))
    truth = pd.read_csv(data / "made_deliveries/truth.csv", index_col="id").entity
    spine, before = Spine(tmp_path / "spine"), {}
    for file in files:
        spine.add(file, file.stem)
        now = ids(spine)
        assert sum(now[id] != entity for id, entity in before.items()) <= 0.002 * len(before)
        before = now
    assert sum(pair_errors(spine.entities(), truth)[:2]) <= 1.25 * 80 + 15


def test_twenty_deliveries_do_not_drift(tmp_path, monkeypatch):
    monkeypatch.setattr(
        blocks, "CAPACITIES", (10**4, 3 * 10**4, 10**5, np.inf)
    )  # So that they fill.
    frames = [*deliveries(1000, 20, seed=2)]
    spine, truth, rates = Spine(tmp_path / "spine"), truth_of(frames), []
    for year, frame in enumerate(frames):
        spine.add(frame, f"y{year}")
        false, missed, true = pair_errors(spine.entities(), truth)
        rates.append((false + missed) / max(true, 1))
    assert rates[-1] < min(1.5 * np.mean(rates[2:6]), 0.01)
    entities = spine.entities()
    assert truth[entities.id].groupby(entities.entity.to_numpy()).nunique().max() <= 2
    assert_sound(spine)


def test_two_deliveries_link_as_two_files_do(spine, years):
    matches = linkage.link(*years[:2]).links.query("`class` == 'match'")
    entity = ids(spine)
    assert (
        np.mean([entity[a] == entity[b] for a, b in zip(matches.id_a, matches.id_b, strict=True)])
        > 0.995
    )
    assert pair_errors(spine.entities(), truth_of(years))[0] <= 1


def test_row_order_plays_no_part(spine, years, tmp_path):
    other = Spine(tmp_path / "other")
    for name, frame in zip(("y1", "y2"), years, strict=False):
        other.add(frame[::-1], name)
    assert ids(other) == ids(spine)


def test_the_model_is_frozen(spine, folder, years):
    before = content(folder)["models"]
    spine.add(years[2], "y3")
    assert content(folder)["models"] == before


def test_the_same_file_again_changes_nothing(spine, folder, years):
    before = content(folder)
    step = spine.add(years[1], "Y2")
    assert (step.number, step.unchanged, step.linked) == (2, len(years[1]), 0)
    assert content(folder) == before
    # In another order it is another file, but no record of it is new.
    assert spine.add(years[1][::-1], "y2").unchanged == len(years[1])
    assert content(folder)["versions"] == before["versions"]


def test_a_delivery_is_matched_against_itself(spine, years):
    known = years[0].iloc[0].drop("id").to_dict()
    typo = ZELDA | {"surname": "QUARINGTON"}
    step = spine.add(records(z1=ZELDA, z2=typo, o=OSWIN, k1=known, k2=known), "late")
    entity = ids(spine)
    assert entity["z1"] == entity["z2"] != entity["o"]
    assert entity["k1"] == entity["k2"] == entity[years[0].id.iloc[0]]
    assert (step.linked, step.new_entities) == (2, 2)


def test_the_first_delivery_is_deduplicated(years, tmp_path):
    both = pd.concat([years[0], years[1][:400]])
    spine = Spine(tmp_path / "spine")
    spine.add(both, "mixed")
    false, missed, true = pair_errors(spine.entities(), truth_of([both]))
    assert false <= 2 and missed < true / 10
    assert Spine(tmp_path / "apart").add(both, "mixed", many=False).entities == len(both)


def test_an_old_version_still_finds_its_entity(spine):
    spine.add(records(first=ZELDA), "a")
    spine.add(records(moved=BRIDGE), "b")
    spine.add(records(old=ZELDA | {"dob": ""}), "c")
    spine.add(records(new=MARRIED), "d")
    assert len({ids(spine)[id] for id in ("first", "moved", "old", "new")}) == 1


def test_a_record_that_matches_two_entities_merges_them(spine):
    spine.add(records(maiden=ZELDA), "a")
    spine.add(records(married=MARRIED), "b")
    before = ids(spine)
    assert before["maiden"] < before["married"]
    assert spine.add(records(both=BRIDGE), "c").merges == 1
    assert ids(spine)["married"] == ids(spine)["both"] == before["maiden"]
    change = spine.changes().iloc[-1]
    assert [*change[["change", "old_entity", "new_entity", "id"]]] == [
        "merge",
        before["married"],
        before["maiden"],
        "married",
    ]
    assert ids(spine, as_of="b") == before
    assert_sound(spine)


def test_a_record_with_gaps_does_not_join_twins(spine):
    spine.add(records(zelda=ZELDA), "a")
    spine.add(records(twin=ZELDA | {"first_name": "MORWENNA", "middle_initial": "K"}), "b")
    step = spine.add(records(gaps=ZELDA | {"first_name": "", "middle_initial": ""}), "c")
    assert len({ids(spine)[id] for id in ("zelda", "twin", "gaps")}) == 3
    assert step.possible == 2


def test_an_entity_of_thousands_stays_one_and_small(spine):
    visits = observe(pd.DataFrame([ZELDA] * 2000 + [OSWIN] * 5), 0.3, np.random.default_rng(0))
    spine.add(visits.assign(id=visits.index + 1), "visits")
    entities = spine.entities().query("source == 'visits'")
    zelda = entities[entities.id.astype(int) <= 2000].entity
    assert zelda.value_counts().iloc[0] > 1990
    assert entities[entities.id.astype(int) > 2000].entity.nunique() == 1
    assert (spine.entities().entity == zelda.mode()[0]).sum() <= 2000


def test_numbered_rows_are_never_corrections(spine):
    spine.add(pa.Table.from_pylist([ZELDA]), "log")
    step = spine.add(pa.Table.from_pylist([OSWIN]), "log")
    assert (step.corrected, step.new_entities) == (0, 1)
    assert [*spine.entities().query("source == 'log'").id] == ["1", "2"]


def test_a_delivery_unlike_the_others_is_flagged(spine, years):
    assert spine.add(years[2][:700], "usual").flags == []
    [flag] = [f for f in spine.add(years[2][700:].assign(dob=""), "undated").flags if "dob" in f]
    assert flag.startswith("100% of the records lack dob")
    strangers = next(deliveries(300, 1, seed=9))
    assert any("joined an entity" in flag for flag in spine.add(strangers, "others").flags)
    assert "lack dob" in spine.history()["flags"].iloc[3]


@pytest.mark.parametrize(
    ("delivery", "source", "message"),
    [
        (records(x=ZELDA)[:0], "a", "has no records"),
        (records(x=ZELDA), "a:b", "no colon"),
        (records(x={"colour": "red"}, y={"colour": "blue"}), "a", "no column that identifies"),
        (pd.concat([records(x=ZELDA)] * 2), "a", "repeated"),
    ],
)
def test_a_faulty_delivery_changes_nothing(spine, folder, delivery, source, message):
    before = content(folder)
    with pytest.raises(InputError, match=message):
        spine.add(delivery, source)
    assert content(folder) == before


def test_a_spine_can_start_with_one_record(tmp_path, years):
    spine = Spine(tmp_path / "spine")
    spine.add(years[0][:1], "y1")
    spine.add(years[0][1:], "y1")
    spine.add(years[1], "y2")
    false, missed, true = pair_errors(spine.entities(), truth_of(years))
    assert false <= 2 and missed < 0.02 * true
    assert_sound(spine)


def test_an_id_column_is_known_from_earlier_deliveries(spine):
    spine.add(records(a=ZELDA).rename(columns={"id": "ref"}), "a", id="ref")
    spine.add(records(b=ZELDA).rename(columns={"id": "REF"}), "b")
    spine.add(records(c=ZELDA).set_index("id").rename_axis(None), "c")
    spine.add(records(d=ZELDA).set_index("id").rename_axis(None), "c")
    assert len({ids(spine)[id] for id in "abcd"}) == 1


@pytest.mark.parametrize("resent", [False, True])
def test_a_source_that_lists_both_twins_keeps_them_apart(spine, resent):
    first = {"dan": OSWIN | {"first_name": "DANIEL"}, "jay": ZELDA | {"first_name": "JAYDEN"}}
    second = {
        "dani": OSWIN | {"first_name": "DANIELLE", "sex": "F", "middle_initial": ""},
        "kay": ZELDA | {"first_name": "KAYDEN", "middle_initial": "R"},
    }
    spine.add(records(**first), "births")
    assert spine.add(records(**(first if resent else {}), **second), "births").linked == 0


def test_a_source_may_give_everyone_a_new_id(spine, years):
    known = years[2].index.isin([*years[0].index, *years[1].index]).sum()
    assert spine.add(years[2], "y2").linked > 0.99 * known


def test_copies_link_in_a_tiny_spine_and_freeze_no_model(tmp_path, years):
    for size in (8, 300):
        spine, people = Spine(tmp_path / str(size)), years[0].replace("", None).dropna()[:size]
        spine.add(people, "a")
        step = spine.add(people, "b")
        assert step.linked == size and "stands in" in step.notes[-1]

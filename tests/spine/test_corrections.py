import pytest

from linkage import InputError
from tests.spine.support import BRIDGE, MARRIED, OSWIN, ZELDA, assert_sound, ids, records


def test_a_mended_slip_keeps_its_entity(spine):
    spine.add(records(a=ZELDA), "a")
    spine.add(records(b=ZELDA | {"surname": "QUARINGTON"}), "b")
    before = ids(spine)
    step = spine.add(records(b=ZELDA), "b")
    assert (step.corrected, step.new_entities) == (1, 0)
    assert ids(spine) == before


def test_a_record_that_turns_out_to_be_another_person_leaves(spine):
    spine.add(records(a=ZELDA), "a")
    spine.add(records(b=ZELDA), "b")
    zelda = ids(spine)["a"]
    assert spine.add(records(a=OSWIN), "a").splits == 1
    assert ids(spine)["b"] == zelda < ids(spine)["a"]
    assert [*spine.changes().iloc[-1][["change", "id", "cause"]]] == ["split", "a", "a correction"]
    # Its wrong values attract nobody any more.
    spine.add(records(c=ZELDA), "c")
    assert ids(spine)["c"] == zelda
    assert_sound(spine)


def test_a_record_alone_takes_its_id_along(spine):
    spine.add(records(a=ZELDA), "a")
    before = ids(spine)
    spine.add(records(a=OSWIN), "a")
    assert ids(spine) == before
    assert spine.search(OSWIN).entity[0] == before["a"]
    assert spine.search(ZELDA)["class"][0] == "nonmatch"


def test_a_correction_can_merge_two_entities(spine):
    spine.add(records(a=ZELDA), "a")
    spine.add(records(b=MARRIED), "b")
    assert spine.add(records(b=BRIDGE), "b").merges == 1
    assert ids(spine)["a"] == ids(spine)["b"]
    assert_sound(spine)


def test_two_records_can_change_places(spine):
    spine.add(records(z=ZELDA, o=OSWIN), "a")
    spine.add(records(x=ZELDA, y=OSWIN), "b")
    spine.add(records(x=OSWIN, y=ZELDA), "b")
    entity = ids(spine)
    assert (entity["x"], entity["y"]) == (entity["o"], entity["z"])
    assert_sound(spine)


def test_ids_that_name_other_people_now_are_refused(spine, years):
    renumbered = years[2].assign(id=years[1].id.to_numpy())
    with pytest.raises(InputError, match="a source of its own"):
        spine.add(renumbered, "y2")


def test_an_earlier_file_undoes_corrections_only_on_request(spine):
    spine.add(good := records(a=ZELDA), "a")
    spine.add(records(a=BRIDGE), "a")
    assert "--again" in spine.add(good, "a").notes[-1]
    assert spine.add(good, "a", again=True).corrected == 1

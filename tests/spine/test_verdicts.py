import json
import threading
from urllib.request import ProxyHandler, build_opener

import pytest

from linkage import InputError
from linkage.review.desk import Desk
from linkage.review.server import ReviewServer
from linkage.spine.review import SpineMaterial
from tests.spine.support import BRIDGE, MARRIED, OSWIN, ZELDA, assert_sound, ids, records
from tests.support import command, read

TWIN = ZELDA | {"first_name": "MORWENNA"}


@pytest.fixture
def doubt(spine):
    """Zelda twice, and a record that differs from hers in the given name alone."""
    for source, values in (("a", ZELDA), ("b", ZELDA), ("twin", TWIN)):
        spine.add(records(**{source: values}), source)
    return spine


def test_a_doubtful_link_waits_and_merges_nothing(doubt):
    assert ids(doubt)["twin"] != ids(doubt)["b"]
    assert len(doubt.doubtful_links().query("id_b == 'twin'")) == 1
    said = repr(doubt.explain("a", "twin:twin"))
    assert "possible" in said and "veto on the given name" in said and "ZELDA" not in said
    assert "MORWENNA" in repr(doubt.explain("a", "twin", values=True))


def test_a_match_merges_and_its_undoing_splits(doubt):
    before = ids(doubt)
    doubt.judge("twin", "b", "match", reviewer="Ada")
    assert ids(doubt)["twin"] == before["a"]
    assert "Ada gave" in repr(doubt.explain("a", "twin"))
    doubt.judge("twin", "b", "undo", reviewer="Ada")
    assert ids(doubt)["a"] == before["a"] and ids(doubt)["twin"] > before["twin"]
    assert len(doubt.doubtful_links().query("id_b == 'twin'")) == 1
    assert_sound(doubt)


def test_a_nonmatch_splits_an_entity(doubt):
    doubt.judge("a", "b", "nonmatch", reviewer="Ada")
    assert ids(doubt)["a"] != ids(doubt)["b"]
    assert doubt.changes().cause.iloc[-1] == "a clerk's verdict"


def test_verdicts_bind_later_deliveries_and_refits(spine):
    spine.add(records(maiden=ZELDA, oswin=OSWIN), "a")
    spine.add(records(married=MARRIED), "b")
    spine.judge("maiden", "married", "nonmatch", reviewer="Ada")
    spine.judge("oswin", "y1-0", "match", reviewer="Ada")
    spine.add(records(both=BRIDGE), "c")
    spine.add(records(married=ZELDA), "b")
    spine.add(records(oswin=OSWIN | {"first_name": "ZED", "dob": "1930-01-05"}), "a")
    for _ in range(2):
        entity = ids(spine)
        assert entity["maiden"] != entity["married"] and entity["oswin"] == entity["y1-0"]
        spine.refit(apply=True)
    assert_sound(spine)


def test_a_nonmatch_outweighs_a_chain_of_matches(doubt):
    doubt.judge("a", "twin", "nonmatch", reviewer="Ada")
    doubt.judge("a", "b", "match", reviewer="Ada")
    step = doubt.judge("b", "twin", "match", reviewer="Bo")
    assert ids(doubt)["a"] != ids(doubt)["twin"]
    assert "keeps those apart" in step.notes[0]


def test_the_page_serves_a_spine(doubt, folder):
    server = ReviewServer(Desk(SpineMaterial(doubt.database)))
    threading.Thread(target=server.serve_forever, args=[0.01]).start()

    def ask(action, pair=-1):
        body = json.dumps({"action": action, "seat": "1", "reviewer": "Ada", "pair": pair})
        with build_opener(ProxyHandler({})).open(server.url + "desk", body.encode()) as response:
            return json.load(response)

    try:
        state = ask("show")
        while state["view"]["sides"][1]["id"] != "twin":
            state = ask("unsure", state["pair"])
        assert [other["id"] for other in state["view"]["sides"][0]["company"]] == ["a"]
        assert "given name" in ask("reasons", state["pair"])["reasons"]
        ask("match", state["pair"])
    finally:
        server.shutdown()
        server.server_close()
    # Had the server been killed, the next step would apply its verdicts.
    doubt.add(records(o=OSWIN), "later")
    assert ids(doubt)["twin"] == ids(doubt)["a"]
    assert "no new verdicts" in command("review", folder, "--apply")


def test_a_sheet_goes_out_and_comes_back(doubt, folder, tmp_path):
    command("review", folder, "--export", sheet := tmp_path / "queue.csv")
    assert sheet.stat().st_mode & 0o077 == 0
    rows = read(sheet)
    rows.loc[rows.id_b == "[twin]", "verdict"] = "m"
    rows.to_csv(sheet, index=False)
    doubt.add(records(o=OSWIN), "later")
    assert "Merges: 1" in command("review", folder, "--import", sheet)
    assert ids(doubt)["twin"] == ids(doubt)["a"]


def test_a_sheet_can_name_any_two_records(spine, folder, tmp_path):
    sheet = tmp_path / "sheet.csv"
    sheet.write_text("source_a,id_a,source_b,id_b,verdict\ny1,y1-0,y1,y1-1,match\n")
    command("review", folder, "--import", sheet)
    assert ids(spine)["y1-0"] == ids(spine)["y1-1"]
    sheet.write_text("source_a,id_a,source_b,id_b,verdict\ny1,y1-0,y1,nobody,match\n")
    with pytest.raises(InputError, match="no such pair"):
        command("review", folder, "--import", sheet)


def test_any_pair_can_be_explained(spine, folder):
    entities = spine.entities()
    a, b = entities[entities.entity == entities.entity[entities.duplicated("entity")].iloc[0]].id
    assert "made in step 2" in command("explain", folder, a, f"y2:{b}")
    assert "No step kept a decision" in command("explain", folder, "y1-0", "y1-1")
    with pytest.raises(InputError, match="has the id 'nobody'"):
        spine.explain("y1-0", "nobody")


def test_a_pair_that_is_erased_during_a_review_is_passed_over(doubt):
    desk = Desk(SpineMaterial(doubt.database))
    pair = desk.take("seat")
    source, id = desk.material.roster.name_of(desk.rows_a[pair])
    doubt.remove(source, [id])
    assert not desk.holds("seat", pair) and desk.take("seat") != pair

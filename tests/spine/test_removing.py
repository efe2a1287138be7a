import pytest

from linkage import InputError, Spine
from tests.spine.support import BRIDGE, MARRIED, ZELDA, assert_sound, content, ids, records
from tests.support import command


def test_no_byte_of_an_erased_record_is_left(spine, folder, years):
    secret = ZELDA | {"note": "ULTRAVIOLET"}
    spine.add(records(SSN987654=secret), "a")
    spine.add(records(SSN987654=secret | {"street": "NIGHTJAR ROW"}), "a")
    spine.add(years[2], "y3")
    spine.judge("SSN987654", "y1-0", "nonmatch", reviewer="Ada")
    entity = ids(spine)["SSN987654"]
    spine.remove("a", ["SSN987654"])
    stored = b"".join(path.read_bytes() for path in folder.iterdir()).lower()
    for text in (b"ssn987654", b"quarrington", b"ultraviolet", b"nightjar", b"lantern"):
        assert text not in stored
    assert "SSN987654" not in ids(spine, as_of=3)
    assert [*spine.changes().iloc[-1][["change", "old_entity"]]] == ["removal", entity]
    spine.add(records(again=ZELDA), "a")
    assert ids(spine)["again"] > entity
    assert_sound(spine)


def test_an_entity_falls_apart_without_the_record_that_joined_it(spine):
    for source, values in (("a", ZELDA), ("b", MARRIED), ("c", BRIDGE)):
        spine.add(records(**{source: values}), source)
    merged = ids(spine)
    assert spine.remove("c").splits == 1
    assert ids(spine)["a"] == merged["a"] and ids(spine)["b"] > max(ids(spine, as_of="b").values())
    assert_sound(spine)


def test_removing_a_year_leaves_the_other_ids(spine, years):
    spine.add(years[2], "y3")
    before = ids(spine)
    assert spine.remove("y2").records == len(years[1])
    after = ids(spine)
    assert after.keys() == {*years[0].id, *years[2].id}
    assert sum(before[id] != entity for id, entity in after.items()) < 0.005 * len(after)
    assert_sound(spine)
    assert spine.add(years[1], "y2").linked > 0.95 * len(years[1])


def test_an_emptied_spine_starts_again_with_new_ids(spine, years):
    last = max(ids(spine).values())
    for source in ("y1", "y2"):
        spine.remove(source)
    assert len(spine.entities()) == 0
    spine.add(years[2], "y3")
    assert min(ids(spine).values()) > last
    assert_sound(spine)


def test_a_doubt_outlives_the_version_that_it_named(spine):
    spine.add(records(a=ZELDA), "a")
    spine.add(records(b=ZELDA), "b")
    spine.add(records(twin=ZELDA | {"first_name": "MORWENNA"}), "c")
    spine.remove("b")
    assert ["a", "twin"] in spine.doubtful_links()[["id_a", "id_b"]].to_numpy().tolist()


@pytest.mark.parametrize(
    "text",
    ["id\ny1-0\ny1-1\n", "y1-0\ny1-1\n", "why;ID\nasked;y1-1\ndied;y1-0\n", "y1-0\n y1-1\n"],
)
def test_a_file_lists_the_ids(folder, tmp_path, text):
    (tmp_path / "ids.csv").write_text(text)
    said = command("spine", "remove", folder, "--source", "y1", "--ids", tmp_path / "ids.csv")
    assert "erased: 2." in said
    assert {"y1-0", "y1-1"}.isdisjoint(ids(Spine(folder)))


@pytest.mark.parametrize(
    ("source", "listed", "message"),
    [
        ("y9", None, "no source 'y9'"),
        ("y1", ["y1-0", "y2-0"], "such as 'y2-0'"),
        ("y1", [], "no record"),
    ],
)
def test_a_slip_removes_nothing(spine, folder, source, listed, message):
    before = content(folder)
    with pytest.raises(InputError, match=message):
        spine.remove(source, listed)
    assert content(folder) == before


def test_a_first_line_that_is_no_id_is_not_taken_for_a_header(spine, tmp_path):
    (file := tmp_path / "ids.csv").write_text("y1-O\ny1-1\n")
    with pytest.raises(InputError, match="such as 'y1-O'"):
        spine.remove("y1", file)
    file.write_text("y1-1\n")
    assert spine.remove("y1", file).records == 1

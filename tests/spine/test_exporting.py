import pandas as pd
import pytest

from benchmarks.deliveries import pair_errors, truth_of
from linkage import InputError
from linkage.spine import models
from tests.spine.support import ZELDA, assert_sound, content, ids, records
from tests.support import command, read


def test_the_commands_keep_a_spine(tmp_path, years):
    for number, frame in enumerate(years[:2], 1):
        frame.rename(columns={"id": "key"}).to_csv(file := tmp_path / "year.csv", index=False)
        command("spine", "add", tmp_path / "spine", file, "--source", f"y{number}", "--id", "key")
    out = tmp_path / "out"
    command("spine", "export", tmp_path / "spine", "--out", out)
    entities = read(out / "entities.csv")
    assert [*entities] == ["source", "id", "entity"] and len(entities) == 2 * len(years[0])
    assert [*read(out / "changes.csv")][:4] == ["step", "change", "old_entity", "new_entity"]
    assert not any(b"SMITH" in p.read_bytes() for p in out.iterdir())
    command(
        "spine", "export", tmp_path / "spine", "--out", out, "--as-of", "1", "--format", "parquet"
    )
    assert {*pd.read_parquet(out / "entities.parquet").source} == {"y1"}
    assert "y2" in command("spine", "history", tmp_path / "spine")
    with pytest.raises(InputError, match="no step or source '7'"):
        command("spine", "export", tmp_path / "spine", "--out", out, "--as-of", "7")


@pytest.fixture
def zelda(spine):
    spine.add(records(a=ZELDA | {"first_name": "ZELDA MAE", "note": "=1+1"}), "a")
    spine.add(records(b=ZELDA | {"street": "Lantern Rd"}), "b")
    moved = ZELDA | {"street": "KESTREL DRIVE", "sex": "", "surname": "unknown"}
    spine.add(records(c=moved).rename(columns={"street": "STREET"}), "c")
    return ids(spine)["a"]


@pytest.mark.parametrize(
    ("rules", "column", "value", "source"),
    [
        ("latest", "street", "KESTREL DRIVE", "c"),
        ("latest", "sex", "F", "b"),
        ("latest", "surname", "QUARRINGTON", "b"),
        ("earliest", "street", "LANTERN ROAD", "a"),
        ("commonest", "street", "Lantern Rd", "b"),
        ({"First_Name": "longest"}, "first_name", "ZELDA MAE", "a"),
        ("b", "street", "Lantern Rd", "b"),
        ("b", "note", "=1+1", "a"),
    ],
)
def test_a_best_record_follows_its_rules(spine, zelda, rules, column, value, source):
    best = spine.best_records(rules).set_index("entity").loc[zelda]
    assert [*best[[column, f"{column}_source", f"{column}_id"]]] == [value, source, source]


def test_best_records_are_private_and_can_be_of_the_past(spine, zelda, folder, tmp_path):
    command(
        "spine", "export", folder, "--out", tmp_path / "out", "--best", "latest", "--as-of", "b"
    )
    path = tmp_path / "out/best_records.csv"
    best = pd.read_csv(path, index_col="entity")
    assert [*best.loc[zelda, ["street", "note"]]] == ["Lantern Rd", "'=1+1"]
    assert len(best) == spine.entities("b").entity.nunique()
    assert path.stat().st_mode & 0o077 == 0
    with pytest.raises(InputError, match="Did you mean 'latest'"):
        spine.best_records("lastest")


def test_a_refit_first_shows_what_it_would_change(spine, folder, years):
    spine.add(years[2], "y3")
    before, entities = content(folder), ids(spine)
    job = {"electre": {"veto_match": {"middle_initial": 1.0, "house_number": 1.0}}}
    shown = spine.refit(job=job)
    assert content(folder) == before and len(shown.changes) > 20
    assert spine.refit(job=job, apply=True).changes.equals(shown.changes)
    assert {id for id, entity in ids(spine).items() if entity != entities[id]} == {
        *shown.changes.id
    }
    assert_sound(spine)


def test_a_refit_on_the_same_data_changes_little(spine, folder, years):
    spine.add(years[2], "y3")
    assert "add --apply" in command("spine", "refit", folder)
    assert len(spine.refit(apply=True).changes) < 10
    assert pair_errors(spine.entities(), truth_of(years))[0] <= 3
    assert len(spine.refit().changes) == 0


def test_a_refit_is_given_the_verdicts(spine, years, monkeypatch):
    entities = spine.entities()
    a, b = entities[entities.entity == entities.entity[entities.duplicated("entity")].iloc[0]].id
    spine.judge(a, b, "match", reviewer="Ada")
    spine.judge(a, years[1].id[years[1].id != b].iloc[0], "nonmatch", reviewer="Ada")
    runs, fit = [], models.run_on_excerpt
    monkeypatch.setattr(
        models, "run_on_excerpt", lambda *given: runs.append(fit(*given)) or runs[-1]
    )
    spine.refit()
    [match] = runs[0].links.query("reason == 'label'").itertuples()
    assert match.fs_weight > 10 and len(runs[0].known.keys) == 2

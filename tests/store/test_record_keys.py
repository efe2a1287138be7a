"""A verdict follows its records into a later run, or is set aside. It never lands on strangers."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import linkage
from linkage import InputError, Run
from linkage.review.apply import apply_verdicts
from linkage.review.verdicts import append_verdicts
from tests.support import command, copies, people, read, write

# The sorter would say otherwise of each, so only a verdict can give these classes.
JUDGED = {(1, 1): "nonmatch", (2, 3): "match", (5, 5): "possible"}
VERDICTS = pd.DataFrame([(f"a{a}", f"b{b}", c) for (a, b), c in JUDGED.items()])
VERDICTS.columns = ["id_a", "id_b", "class"]


@pytest.fixture(scope="module")
def reviewed(tmp_path_factory):
    root = tmp_path_factory.mktemp("reviewed")
    run = linkage.link(*write(root, *copies(80)))
    run.save(root / "out", report=False)
    append_verdicts(root / "out", run.roster, *run.roster.read_pairs(VERDICTS), "Ada")
    apply_verdicts(root / "out")
    return root / "out"


@pytest.fixture
def out(reviewed, tmp_path):
    return shutil.copytree(reviewed, tmp_path / "out")


def relink(out, a, b, *options, names=("a.csv", "b.csv")):
    """The clerk's pairs as people, whom a frame's index numbers, and the count set aside."""
    for frame, name in zip((a, b), names, strict=True):
        (out.parent / name).parent.mkdir(exist_ok=True)
        frame.to_csv(out.parent / name, index=False)
    paths = [out.parent / name for name in names]
    said = command("link", *paths, "--out", out, "--nonmatches", "--no-report", *options)
    aside = json.loads((out / "run.json").read_text())["review"]["set_aside"]
    assert (f"{aside} verdicts are set aside" in said) == (aside > 0)
    first = clerks(out, a, b)
    command("review", out, "--apply")
    assert clerks(out, a, b) == first
    return first, aside


def clerks(out, a, b):
    links = read(out / "links.csv").query("reason == 'clerk'")
    in_a, in_b = (
        dict(zip(f.id if "id" in f else map(str, range(1, len(f) + 1)), f.index, strict=True))
        for f in (a, b)
    )
    return {(in_a[x], in_b[y]): c for x, y, c in links[["id_a", "id_b", "class"]].to_numpy()}


def reissued(frame, by=7):
    return frame.assign(id=[*frame.id[by:], *frame.id[:by]])


CHANGES = {
    "nothing": lambda frame: frame,
    "ids reissued": reissued,
    "no ids": lambda frame: frame.drop(columns="id")[::-1],
    "rows and case": lambda frame: reissued(frame[::-1].map(str.lower)),
    "a new column": lambda frame: reissued(frame.assign(code=[f"x{n * 77}" for n in frame.index])),
    "a column with gaps": lambda frame: reissued(
        frame.assign(code=[f"x{n * 77}" * (n % 2) for n in frame.index])
    ),
    "headers": lambda frame: reissued(frame.rename(columns={"surname": "last_name"})),
    "others leave": lambda frame: reissued(frame[:60]),
}


@pytest.mark.parametrize("change", CHANGES)
def test_verdicts_follow_their_records(out, change):
    log = (out / "verdicts.csv").read_bytes()
    a, b = copies(80)
    assert relink(out, CHANGES[change](a), CHANGES[change](b[:70])) == (JUDGED, 0)
    assert relink(out, CHANGES[change](a), CHANGES[change](reissued(b, 20))) == (JUDGED, 0)
    assert (out / "verdicts.csv").read_bytes() == log


def test_they_follow_into_another_job(out, tmp_path):
    (tmp_path / "job.toml").write_text('ignore = ["sex", "postcode"]')
    a, b = copies(80)
    assert relink(out, a, reissued(b), "--job", tmp_path / "job.toml") == (JUDGED, 0)


def test_renamed_and_swapped_inputs_keep_their_verdicts(out):
    a, b = copies(80)
    assert relink(out, a, b, names=("census.csv", "register.csv")) == (JUDGED, 0)
    a, b = (frame.assign(id=frame.index.astype(str)) for frame in (a, b[::-1]))
    names = "x/people.csv", "y/people.csv"
    assert relink(out, a, reissued(b), names=names) == (JUDGED, 0)
    swapped = {pair[::-1]: verdict for pair, verdict in JUDGED.items()}
    assert relink(out, reissued(b), a, names=names[::-1]) == (swapped, 0)


def test_a_verdict_is_set_aside_while_a_stranger_has_the_id(out):
    a, b = copies(80)
    other = b.copy()
    other.loc[3, list(people())] = people(1, seed=9).iloc[0]
    assert relink(out, a, other) == ({(1, 1): "nonmatch", (5, 5): "possible"}, 1)
    assert relink(out, reissued(a), other)[1] == 1
    assert relink(out, a, reissued(b)) == (JUDGED, 0)


def test_a_record_that_now_has_a_double_is_known_only_by_its_id(out):
    a, b = copies(80)
    doubled = pd.concat([b, b[3:4].assign(id="double")])
    assert relink(out, a, doubled) == (JUDGED, 0)
    assert relink(out, a, reissued(doubled))[1] == 1


def test_an_undo_withdraws_a_verdict_given_under_other_ids(out, tmp_path):
    a, b = copies(80)
    b = reissued(b)
    relink(out, a, b)
    (tmp_path / "undo.csv").write_text(f"id_a,id_b,verdict\na2,{b.id[3]},undo\n")
    command("review", out, "--import", tmp_path / "undo.csv", "--reviewer", "Ada")
    assert clerks(out, a, b).keys() == JUDGED.keys() - {(2, 3)}


def test_frames_saved_over_a_reviewed_folder_keep_its_verdicts(out):
    a, b = copies(80)
    b, before = reissued(b), Run.load(out)
    linkage.link(a, b).save(out, nonmatches=True, report=False)
    apply_verdicts(out)
    assert clerks(out, a, b) == JUDGED
    with pytest.raises(InputError, match="other inputs"):
        append_verdicts(out, before.roster, *before.roster.read_pairs(VERDICTS), "Bo")


def test_without_the_secret_ids_hold_only_in_an_unchanged_file(out):
    a, b = copies(80)
    (out / "state/secret").unlink()
    assert relink(out, a, reissued(b)) == ({}, 3)
    assert relink(out, a, b) == (JUDGED, 0)


def test_stored_fingerprints_differ_in_every_folder(reviewed, tmp_path):
    again = Run.load(reviewed).save(tmp_path / "again", report=False)
    first, second = (pd.read_feather(f / "state/fingerprints.arrow") for f in (reviewed, again))
    assert len(first) == 160 == first.fingerprint.nunique()  # The files hold the same 80 people.
    assert not set(first.fingerprint) & set(second.fingerprint)


def test_a_run_killed_in_the_swap_loses_no_verdict(out, monkeypatch):
    def dying(path, target):
        if "unfinished" in str(target) and path.name == "records.arrow":
            raise KeyboardInterrupt
        return replace(path, target)

    (a, b), replace = copies(80), Path.replace
    with monkeypatch.context() as patch, pytest.raises(InputError):
        patch.setattr(Path, "replace", dying)
        relink(out, a, reissued(b))
    assert not out.exists()
    assert relink(out, a, reissued(b, 9)) == (JUDGED, 0)


def test_a_sample_follows_its_records(out, tmp_path):
    a, b = copies(80)
    command("sample", out, "--size", 100)
    command("review", out, "--queue", "sample", "--export", tmp_path / "before.csv")
    relink(out, a, reissued(b), names=("census.csv", "b.csv"))
    command("review", out, "--queue", "sample", "--export", tmp_path / "after.csv")
    before, after = (read(tmp_path / f"{n}.csv").filter(like="(") for n in ("before", "after"))
    assert len(before) > 70 and after.equals(before)


def test_a_sheet_from_before_the_ids_changed_is_refused(out, tmp_path):
    a, b = copies(80)
    command("sample", out, "--size", 100)
    command("review", out, "--queue", "sample", "--export", tmp_path / "queue.csv")
    read(tmp_path / "queue.csv")[:5].assign(verdict="u").to_csv(tmp_path / "done.csv", index=False)
    relink(out, a, reissued(b))
    with pytest.raises(InputError, match="changed since the export in 5 rows"):
        command("review", out, "--import", tmp_path / "done.csv")
    relink(out, a, b[::-1])
    assert "5 verdicts were recorded" in command("review", out, "--import", tmp_path / "done.csv")


def test_another_sheet_of_the_same_workbook_has_other_records(out, tmp_path):
    a, b = copies(80)
    with pd.ExcelWriter(book := tmp_path / "book.xlsx") as sheets:
        b.to_excel(sheets, sheet_name="first", index=False)
        people(80, seed=2).assign(id=b.id).to_excel(sheets, sheet_name="second", index=False)
    for sheet, aside in (("first", 0), ("second", 3)):
        linkage.link(a, book, files=[{}, {"sheet": sheet}]).save(out, report=False)
        assert apply_verdicts(out).info["review"]["set_aside"] == aside


def test_a_frames_index_is_part_of_what_it_is(tmp_path):
    a, b = (frame.drop(columns="id") for frame in copies(80))
    first, second = linkage.link(a, b), linkage.link(a, b.set_axis(b.index[::-1]))
    out, rows = first.save(tmp_path / "out", report=False), ([1], [81], [2], "Ada")
    append_verdicts(out, first.roster, *rows)
    Run.load(second.save(tmp_path / "other", report=False)).save(out, report=False)
    assert apply_verdicts(out).info["review"]["set_aside"] == 1
    with pytest.raises(InputError, match="other inputs"):
        append_verdicts(out, first.roster, *rows)


@pytest.mark.parametrize(("times", "expected"), [(None, JUDGED), ("%d/%m/%Y %H:%M", {})])
def test_a_log_saved_by_another_program_names_no_stranger(out, times, expected):
    a, b = copies(80)
    relink(out, a, b := reissued(b))
    log = pd.read_csv(out / "verdicts.csv", parse_dates=["time"])
    log.to_csv(out / "verdicts.csv", index=False, date_format=times)
    command("review", out, "--apply")
    assert clerks(out, a, b) == expected
    assert relink(out, a, reissued(b)) == (expected, 3 - len(expected))


def test_verdicts_that_are_imported_again_are_no_longer_set_aside(out):
    a, b = copies(80)
    assert relink(out, a, b := b.assign(street=b.street + " EAST")) == ({}, 3)
    assert "set aside" not in command("review", out, "--import", out / "verdicts.csv")
    assert clerks(out, a, b) == JUDGED

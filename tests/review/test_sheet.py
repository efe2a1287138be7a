import pandas as pd
import pytest
from typer.testing import CliRunner

from linkage.cli import app
from linkage.errors import InputError
from linkage.read import read_table
from linkage.review.desk import Desk
from linkage.review.of_run import RunMaterial
from linkage.review.sheet import export_queue, import_verdicts
from linkage.store.verdict_log import LOG, read_log


def review(*arguments):
    return CliRunner().invoke(app, ["review", *map(str, arguments)], catch_exceptions=False).output


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_queue_goes_out_and_comes_back(folder, draw, tmp_path, suffix):
    draw(("007", "twin"), ("=1+1", "twin"), ("7", "twin"))
    review(folder, "--export", tmp_path / "queue.csv", "--queue", "sample")
    sheet = pd.read_csv(tmp_path / "queue.csv")  # It guesses types, as a spreadsheet does.
    assert sheet["given_name (a)"].tolist() == ["Mara", "'=cmd()<img src=x>", "Maya"]
    assert not {"class", "probability", "reason"} & set(sheet)

    sheet = sheet.assign(verdict=[" M", "Non-match", None], reviewer=["Bo", None, None])[::-1]
    filled = tmp_path / f"filled{suffix}"
    if suffix == ".csv":
        sheet.to_csv(filled, sep=";", index=False)
    else:
        pytest.importorskip("python_calamine")
        sheet.to_excel(filled, index=False)
    assert "1 match, 1 nonmatch" in review(folder, "--import", filled, "--reviewer", "Ada")
    log = read_log(folder).select(["reviewer", "id_a", "verdict"]).to_pandas()
    assert log.values.tolist() == [["Ada", "=1+1", "nonmatch"], ["Bo", "007", "match"]]
    assert "007,twin,match" in (folder / "links.csv").read_text()


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("007,twin,match\n7,twin,perhaps", r"verdict is unknown in 1 row \(2"),
        ("007,twin,match\n07,twin,n", r"no such pair in 1 row \(2"),
        ("007,twin,match\n007,twin,n", "contradictory verdicts in 2 rows"),
        ("007,twin,", "column is empty"),
    ],
)
def test_a_faulty_sheet_records_nothing(folder, run, tmp_path, rows, message):
    (tmp_path / "sheet.csv").write_text(f"id_a,id_b,verdict\n{rows}\n")
    with pytest.raises(InputError, match=message):
        import_verdicts(RunMaterial(run, folder), read_table(tmp_path / "sheet.csv"), "Ada")
    assert not (folder / LOG).exists()


def test_an_export_replaces_nothing(folder, run, tmp_path):
    (tmp_path / "queue.csv").write_text("a morning's work")
    with pytest.raises(InputError, match="exists"):
        export_queue(Desk(RunMaterial(run, folder)), tmp_path / "queue.csv")


def test_values_stay_out_of_the_run_folder(folder, run):
    with pytest.raises(InputError, match="Name a file outside"):
        export_queue(Desk(RunMaterial(run, folder)), folder / "queue.csv")


def test_an_empty_queue_is_exported(folder, run, tmp_path):
    assert export_queue(Desk(RunMaterial(run, folder), "unsure"), tmp_path / "queue.csv") == 0

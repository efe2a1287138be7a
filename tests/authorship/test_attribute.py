import json

import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

from linkage.authorship import attribute
from linkage.authorship.attribution import FITS, NO_FIT, NO_TEXT, UNTESTED
from linkage.cli.attribute import attribute as command
from linkage.errors import InputError

AUTHORS = ["Ann", "Bo", "Cy"]


def unknown(*texts):
    return pd.DataFrame({"id": range(len(texts)), "text": texts}, dtype=object)


@pytest.mark.parametrize("method", ["combined", "ppm"])
def test_strangers_do_not_fit_and_known_authors_do(write, method):
    texts = write([*AUTHORS, "Di", "Ed"], 30, seed=1)
    table = attribute(write(AUTHORS, 20), texts, method=method).table
    is_known = texts.author.isin(AUTHORS)
    assert table.author[is_known].tolist() == texts.author[is_known].tolist()
    assert (table.verdict[is_known] == FITS).mean() > 0.85
    assert (table.verdict[~is_known] == NO_FIT).mean() > 0.9


def test_short_texts_are_judged_against_short_ones(write):
    table = attribute(write(AUTHORS, 10, words=300), write(AUTHORS, 30, words=8, seed=1)).table
    assert (table.verdict == FITS).mean() > 0.85


def test_a_row_depends_on_neither_the_batch_nor_the_order_of_known_rows(write):
    known = write(AUTHORS, 8)
    texts = unknown(*(write(["Bo"], 1, words=n, seed=1).text[0] for n in (5, 40, 400)))
    alone = [attribute(known[::-1], texts[at : at + 1]).table for at in range(3)]
    pd.testing.assert_frame_equal(
        attribute(known, texts).table, pd.concat(alone, ignore_index=True)
    )


def test_one_long_text_by_a_single_author_is_enough_to_verify(write):
    texts = unknown(write(["Ann"], 1, seed=1).text[0], write(["Bo"], 1).text[0], "совсем другое")
    table = attribute(write(["Ann"], 1, words=3000), texts).table
    assert table.verdict.tolist() == [FITS, NO_FIT, NO_FIT]
    assert table.runner_up.isna().all()


def test_empty_texts_get_a_row_but_no_author(write):
    known = write(AUTHORS, 5)
    table = attribute(known, unknown(None, known.text[0], " \n")).table
    assert table.verdict.tolist() == [NO_TEXT, FITS, NO_TEXT]
    assert table.author.isna().tolist() == [True, False, True]
    assert attribute(known, unknown("")).table.verdict.tolist() == [NO_TEXT]
    assert attribute(known, unknown("42"), variant="letters").table.verdict.tolist() == [NO_TEXT]
    assert attribute(known, unknown()).table.empty


def test_too_little_known_text_is_admitted():
    known = pd.DataFrame({"author": ["Ann", "Bo", "Cy", None], "text": ["a", "b", "", "c"]})
    result = attribute(known, unknown("b"))
    assert result.table.loc[0, ["author", "verdict"]].tolist() == ["Bo", UNTESTED]
    assert result.run["warnings"] == ["Known rows left out for lack of author or text: 2."]


@pytest.mark.parametrize(
    ("known", "texts", "options", "message"),
    [
        ({"writer": ["A"], "text": ["a"]}, unknown("a"), {}, "no column 'author'"),
        ({"author": ["A"], "text": [" "]}, unknown("a"), {}, "no row has both"),
        ({"author": ["A"], "text": ["a"]}, unknown("a", "b").assign(id=1), {}, "repeated"),
        ({"author": ["A"], "text": ["a"]}, unknown("a"), {"method": "pmm"}, "Did you mean 'ppm'"),
        ({"author": ["A"], "text": ["a"]}, unknown("a"), {"normalisation": "x"}, "Choose from"),
        ({"author": ["A"], "text": ["a"]}, unknown("a"), {"min_fit": 5}, "from 0 to 1"),
    ],
)
def test_bad_input_is_refused(known, texts, options, message):
    with pytest.raises(InputError, match=message):
        attribute(pd.DataFrame(known), texts, **options)


def test_the_command_reads_files_as_people_save_them(write, tmp_path):
    known, texts = write(AUTHORS, 8), write(AUTHORS, 1, seed=1).assign(id=["007", "x", "é"])
    wrapped = known.assign(text=known.text.str.replace(" ", "\r\n", n=3), author=known.author + " ")
    wrapped.rename(columns=str.title).to_csv(tmp_path / "known.csv", encoding="utf-8-sig")
    texts[["id", "text"]].to_csv(tmp_path / "unknown.csv", index=False)
    app = typer.Typer()
    app.command()(command)
    paths = [str(tmp_path / name) for name in ("known.csv", "unknown.csv", "out")]
    assert CliRunner().invoke(app, [*paths[:2], "--out", paths[2]]).exit_code == 0

    saved = pd.read_csv(tmp_path / "out" / "attributions.csv")
    pd.testing.assert_frame_equal(saved, attribute(known, texts).table, check_dtype=False)
    run = (tmp_path / "out" / "run.json").read_text()
    assert json.loads(run)["counts"]["authors"] == 3
    assert "Ann" not in run

"""Values, ids and headers that break linkage tools."""

import unicodedata

import numpy as np
import pandas as pd
import pytest

import linkage
from linkage import InputError
from tests.support import (
    command,
    copies,
    f1,
    numbered,
    pairs,
    people,
    read,
    truth,
    two_files,
    write,
)


def test_a_blank_blocking_key_makes_no_pair(link):
    a, b = copies(60)
    a.loc[10:, "surname"], b.loc[10:, "surname"] = " ", ["", "  "] * 25
    run = link(a, b, passes=[{"keys": ["surname"]}])
    assert run.info["passes"][0]["new_pairs"] == len(a[:10].merge(b[:10], on="surname"))
    assert pairs(run.links) == truth(a[:10], b[:10])


@pytest.mark.parametrize("field", ["first_name", "surname", "dob", "sex", "street", "postcode"])
def test_blank_on_both_sides_is_missing(field):
    a, b = copies(60)
    a.loc[3, field] = b.loc[3, field] = ""
    assert np.isnan(linkage.link(a, b).explain("a3", "b3").table.value[field])


def test_placeholders_are_no_evidence_and_make_no_block(link):
    a, b = two_files(3000)
    for frame in (a, b):
        frame["number"] = (frame.index * 7919 + 10**8).astype(str)
        columns = ["surname", "dob", "number"]
        frame.loc[frame.index % 3 == 0, columns] = "UNKNOWN", "1900-01-01", "999999999"
    run = link(a, b, passes=[{"keys": [key]} for key in ("surname", "dob", "number")])
    assert sum(one["new_pairs"] for one in run.info["passes"]) < 30_000
    assert not [id for id in run.links.id_a if int(id[1:]) % 3 == 0]
    assert run.notes.count("placeholder") == 6


def test_names_that_look_missing_are_text(link):
    a, b = copies(60)
    for frame in (a, b):
        frame.loc[:2, "surname"], frame.loc[3, "first_name"] = ["NA", "Null", "None"], "Nan"
    fields = link(a, b).info["inputs"][0]["fields"]
    assert fields["surname"]["missing"] == fields["first_name"]["missing"] == 0


def test_ids_come_back_exactly(link):
    a, b = copies(30)
    ids = ["007", "7", "7.0", "1" * 25, "1" * 24 + "2", "NA", "a,b", 'x"y', "é"]
    a.loc[:8, "id"] = b.loc[:8, "id"] = ids
    run = link(a, b)
    assert {(id, id) for id in ids} <= pairs(run.links)
    assert list(run.entities.id) == [*a.id, *b.id]


@pytest.mark.parametrize("kind", [int, float, "{:,}".format])
def test_postcodes_agree_as_text_and_as_numbers(link, kind):
    a, b = copies(60)
    a["postcode"] = [f"0{1234 + 37 * (n // 2)}" for n in a.index]
    b["postcode"] = a.postcode.astype(int).map(kind)
    assert pairs(link(a, b, passes=[{"keys": ["postcode"]}]).links) == truth(a, b)


def test_numbers_agree_in_scientific_notation():
    a, b = copies(30)
    a["income"] = 1000.25 + 1234.5 * a.index
    b["income"] = a.income.map("{:E}".format)
    assert linkage.link(a, b).explain("a3", "b3").table.similarity.income == 1


@pytest.mark.parametrize(("id", "fault"), [("b1", "repeat"), ("", "empty")])
def test_a_bad_id_is_located(link, id, fault):
    a, b = copies(30)
    b.loc[[4, 9], "id"] = id
    with pytest.raises(InputError, match=rf"(b\.csv|Frame b).*'id'.*{fault}.*\b5\b.*\b10\b"):
        link(a, b)


@pytest.mark.parametrize("form", ["numbers", "mixed", "none", "unnamed"])
def test_ids_are_never_evidence(link, form):
    a, b = (frame.drop(columns="id") for frame in two_files())
    person_a, person_b = a.index, b.index
    a, b = (frame.set_axis(range(1, len(frame) + 1)) for frame in (a, b))
    if form != "none":
        column = "row" if form == "unnamed" else "id"
        a[column], b[column] = a.index, b.index.astype(str) if form == "mixed" else b.index
    run = link(a, b)
    found = {(person_a[int(x) - 1], person_b[int(y) - 1]) for x, y in pairs(run.links)}
    assert f1(found, {(n, n) for n in person_a.intersection(person_b)}) > 0.97
    assert set(run.job.fields) == set(people())


DATE_FORMS = {
    "day first": lambda dates: dates.dt.strftime("%d/%m/%Y"),
    "month first": lambda dates: dates.dt.strftime("%m/%d/%Y"),
    "digits": lambda dates: dates.dt.strftime("%Y%m%d").astype(int),
    "words": lambda dates: dates.dt.strftime("%d %b %Y").str.lstrip("0"),
    "serial": lambda dates: (dates - pd.Timestamp("1899-12-30")).dt.days,
    "seconds": lambda dates: dates.astype("datetime64[s]"),
    "nanoseconds": lambda dates: dates.astype("datetime64[ns]"),
}


@pytest.mark.parametrize("form", DATE_FORMS)
def test_dates_agree_however_written(link, form):
    a, b = copies(60)
    b["dob"] = DATE_FORMS[form](pd.to_datetime(b.dob))
    assert pairs(link(a, b, passes=[{"keys": ["dob"]}]).links) == truth(a, b)


def test_an_unclear_date_order_is_asked_for(link):
    a, b = copies(30)
    a["dob"] = [f"{1950 + n}-{n % 12 + 1:02}-{n % 7 + 1:02}" for n in a.index]
    b["dob"] = pd.to_datetime(a.dob).dt.strftime("%d/%m/%Y")
    with pytest.raises(InputError, match=r"dob of b.*dmy or mdy.*date_order"):
        link(a, b)
    run = link(a, b, files=[{"date_order": "dmy"}], passes=[{"keys": ["dob"]}])
    assert pairs(run.links) == truth(a, b)


def test_impossible_dates_are_counted_and_their_parts_used(link):
    a, b = copies(60)
    a.loc[:1, "dob"], b.loc[:1, "dob"] = "1984-02-28", ["1984-02-31", "1984-00-00"]
    run = link(a, b, passes=[{"keys": ["dob:year"]}])
    assert "2 impossible dates" in run.notes
    assert pairs(run.links) == truth(a, b)


def test_spellings_of_one_name_agree():
    a, b = copies(100)
    a.loc[:2, "surname"] = ["Müller", "O'Neil", "Bérénice"]
    b.loc[:2, "surname"] = ["MUELLER", "ONEIL", unicodedata.normalize("NFD", "Bérénice")]
    run = linkage.link(a, b)
    near, *full = (run.explain(f"a{n}", f"b{n}").table.similarity.surname for n in range(3))
    assert near > 0.85
    assert full == [1, 1]


@pytest.mark.parametrize("first_letter", [0x430, 0x3B1, 0x628, 0x4E00])
def test_other_scripts_link_as_well_as_latin(link, first_letter):
    a, b = (frame[["id", "first_name", "surname", "dob"]].copy() for frame in two_files())
    letters = {ord("A") + n: first_letter + n for n in range(26)}
    for frame in (a, b):
        for column in ("first_name", "surname"):
            frame[column] = frame[column].str.translate(letters)
    run = link(a, b)
    assert run.info["inputs"][0]["fields"]["surname"]["missing"] == (a.surname == "").sum()
    assert f1(pairs(run.links), truth(a, b)) > 0.95


def test_distances_count_characters():
    a, b = copies(60)
    a.loc[:1, "surname"], b.loc[:1, "surname"] = ["ivanov", "иванов"], ["ivonov", "ивонов"]
    run = linkage.link(a, b)
    latin, cyrillic = (run.explain(f"a{n}", f"b{n}").table.similarity.surname for n in range(2))
    assert latin == cyrillic < 1


@pytest.mark.parametrize("name", ["class", "id_a", "first name", "context", "entity", "a:b", "名"])
def test_any_header_works(link, name):
    a, b = (frame.rename(columns={"first_name": name}) for frame in two_files(100))
    b = b.rename(columns={"surname": "Surname "}).iloc[:, ::-1]
    run = link(a, b)
    assert len(run.job.fields) == len(people().columns)
    assert f1(pairs(run.links), truth(a, b)) > 0.97


def test_no_common_column_shows_how_to_pair(link):
    a, b = copies(60)
    with pytest.raises(InputError, match=r"a has surname; b has dob.*\[fields\."):
        link(a[["id", "surname"]], b[["id", "dob"]])


def test_empty_and_constant_columns_are_named_and_unused(link):
    a, b = (frame.assign(remarks="", country="UK") for frame in two_files(100))
    run = link(a, b)
    assert "remarks" in run.notes and "country" in run.notes
    assert set(run.job.fields) == set(people())


def test_a_record_with_nothing_is_an_entity_alone(link):
    a, b = copies(30)
    a.iloc[0, 1:] = b.iloc[0, 1:] = ""
    run = link(a, b)
    entity = run.entities.set_index("id").entity
    assert (entity == entity["a0"]).sum() == (entity == entity["b0"]).sum() == 1
    assert "a0" not in set(run.links.id_a)


def test_formulas_and_markup_stay_text(tmp_path):
    frame = people(40).assign(**{"<script>alert(1)</script>": "x"})
    frame.loc[0, "surname"], frame.loc[1, "street"] = "=1+1", "<script>alert(2)</script>"
    paths = write(tmp_path, numbered(frame, "a"), numbered(frame, "b"))
    command("link", *paths, "--out", tmp_path / "out", "--joined")
    assert "<script>alert" not in (tmp_path / "out/report.html").read_text()
    surname = read(tmp_path / "out/joined.csv").surname_a[0]
    assert surname.endswith("=1+1") and not surname.startswith("=")

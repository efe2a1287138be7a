"""Two files that hold the same facts in different ways. The run, its model and its index agree."""

import numpy as np
import pandas as pd
import pytest

import linkage
from linkage import InputError
from tests.support import f1, in_order, numbered, pairs, people, truth, two_files

CYRILLIC = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "АБКДЕФГХИЙКЛМНОПКРСТУВВКЫЗ")
FOREIGN = str.maketrans("AEIOUBDGPTK", "IOUAEPTKBDG")  # No list of names knows the result.
COUNT = 1500


def year(frame):
    return pd.to_numeric(frame.dob.str[:4], errors="coerce").astype("Int64")


def number(frame, digits, seed=0):
    drawn = np.random.default_rng(seed).integers(10 ** (digits - 1), 10**digits, COUNT)
    return pd.Series(drawn.astype(str)[frame.index], frame.index, dtype=object)


def without(frame, *columns, **new):
    return frame.assign(**new).drop(columns=[*columns])


def surname_first(a, b):
    b = without(b, "first_name", "surname", name=b.surname + " " + b.first_name)
    return a, b, "first_name", {"files": [{}, {"form": "surname given middle"}]}


def age(a, b):
    files = [{"form": "date"}, {"form": "age", "offset": 2021}]
    return a, without(b, "dob", v7=2021 - year(b)), "dob", {"kind": "birth_year", "files": files}


def another_era(a, b):
    b = b.assign(dob=((year(b) - 8).astype(str) + b.dob.str[4:]).where(b.dob != "", ""))
    return a, b, "dob", {"files": [{}, {"offset": 8}]}


def misleading_header(a, b):
    registered = np.datetime64("2020-01-01") - np.random.default_rng(0).integers(
        25_000, size=len(b)
    )
    a, b = a.rename(columns={"dob": "date"}), b.rename(columns={"dob": "born"})
    return a, b.assign(date=registered), "born", {"columns": [["date"], ["born"]]}


def date_in_columns_beside_another_year(a, b):
    b = b.assign(
        b_y=b.dob.str[:4], b_m=b.dob.str[5:7], b_d=b.dob.str[8:], moved=1990 + b.index % 30
    )
    return a, without(b, "dob"), "b_y_b_m_b_d", {"columns": [["dob"], ["b_y", "b_m", "b_d"]]}


def swapped_codes(a, b):
    a, b = (f.assign(sex=f.sex.map({"M": m, "F": 3 - m})) for f, m in ((a, 1), (b, 2)))
    return a, b, "sex", {"kind": "category"}


def other_script_and_headers(a, b):
    b = b.assign(фамилия=b.surname.str.translate(CYRILLIC), пол=b.sex.map({"M": "М", "F": "Ж"}))
    return a, without(b, "surname", "sex"), "surname", {"script": "Cyrillic"}


def unheaded_maiden_name(a, b):
    married = (a.sex == "F") & (a.index % 2 == 0)
    a = a.assign(v9=a.surname.where(married, ""))
    a.loc[married, "surname"] = a.surname[married].to_numpy()[::-1]
    return a, b, "surname", {"columns": [["surname", "v9"], ["surname"]], "alternatives": True}


def list_of_phones(a, b):
    a = a.assign(phone="0" + number(a, 10, seed=1) + "; 0" + number(a, 10))
    return a, b.assign(phone="+44 " + number(b, 10)), "phone", {"alternatives": True}


def last_digits(a, b):
    a, b = a.assign(ssn=number(a, 9)), b.assign(tail="XXX-XX-" + number(b, 9).str[-4:])
    return a, b, "ssn", {"files": [{"form": "last 4"}] * 2}


@pytest.mark.parametrize(
    "written",
    [
        *(surname_first, age, another_era, misleading_header, date_in_columns_beside_another_year),
        *(swapped_codes, other_script_and_headers, unheaded_maiden_name, list_of_phones),
        last_digits,
    ],
)
def test_the_field_is_understood_and_kept(written, tmp_path):
    a, b, name, settings = written(*two_files(COUNT))
    run = linkage.link(a, b)
    found = run.job.fields[name].model_dump(exclude_none=True)
    assert {key: found.get(key) for key in settings} == settings
    assert f1(pairs(run.links), truth(a, b)) > 0.97
    matches = run.candidates.vectors[run.classes == 2]
    assert np.nanmean(np.floor(matches.similarities([name])) ** 2) > 0.8

    out = run.save(tmp_path / "out", report=False)
    for stored in ({"job": out / "job.toml"}, {"model": out / "model.json"}):
        assert in_order(linkage.link(a, b, **stored).links).equals(in_order(run.links))
    linkage.Register.build(a, model=out / "model.json").save(tmp_path / "index")
    best = linkage.Register.load(tmp_path / "index").search(b[:30], k=1)
    assert best.reason.str.contains(f"same [^;]*{name}").sum() >= 18


def initials(a, b):
    return a, b.assign(first_name=b.first_name.str[:1])


def initial_in_a_full_name(a, b):
    return a, without(b, "first_name", "surname", name=b.first_name.str[:1] + ". " + b.surname)


def credentials(a, b):
    name = (b.first_name + " " + b.surname).str.title() + np.where(b.index % 2, ", RN", ", PA-C")
    return a, without(b, "first_name", "surname", name=name)


def unspaced_names(a, b):
    def characters(names, count, start):
        numbers = (int.from_bytes(name.encode()) for name in names)
        return [chr(start + n % 29) + chr(start + n % 997) * (count - 1) for n in numbers]

    a, b = (
        f.assign(
            surname=characters(f.surname, 1, 0x4E00), first_name=characters(f.first_name, 2, 0x5000)
        )
        for f in (a, b)
    )
    return a, without(b, "first_name", "surname", name=b.surname + b.first_name)


def day_counts(a, b):
    def counted(frame):
        days = pd.to_datetime(frame.dob, errors="coerce") - pd.Timestamp("1899-12-30")
        return frame.assign(dob=days.dt.days)

    return counted(a), counted(b)


def some_day_counts(a, b):
    return a, b.assign(dob=b.dob.where(b.index % 3 > 0, day_counts(a, b)[1].dob))


@pytest.mark.parametrize(
    "written",
    [initials, initial_in_a_full_name, credentials, unspaced_names, day_counts, some_day_counts],
)
def test_names_and_birth_dates_still_anchor_a_person(written):
    a, b = written(*two_files(COUNT))
    run = linkage.link(a, b)
    assert [run.job.fields[name].kind for name in run.job.anchors] == ["given_name", "date"]
    assert f1(pairs(run.links, "match") | pairs(run.links, "possible"), truth(a, b)) > 0.95


@pytest.mark.parametrize(("years_apart", "kind"), [(0, "birth_year"), (7, "number")])
def test_an_age_in_one_file_is_a_birth_year_unless_it_changes(years_apart, kind):
    a, b = two_files(COUNT)
    records = pd.concat([a.assign(age=2021 - year(a)), b.assign(age=2021 + years_apart - year(b))])
    assert linkage.fit(without(records, "dob")).job.fields["age"].kind == kind


def test_a_model_meets_files_that_are_written_differently():
    a, b = age(*two_files(COUNT))[:2]
    model = linkage.fit(a, b)
    later = model.link(a, b.assign(v7=b.v7 + 3)).info["warnings"]
    assert any("seldom agree in dob" in note for note in later)
    assert not any("seldom agree" in note for note in model.link(a, b).info["warnings"])
    names = {name: b[name].str.translate(CYRILLIC) for name in ("first_name", "surname")}
    assert f1(pairs(model.link(a, b.assign(**names)).links), truth(a, b)) > 0.9


def test_a_register_is_searched_in_another_script(caplog):
    a, b = two_files(COUNT)
    a = a.assign(**{name: a[name].str.translate(CYRILLIC) for name in ("first_name", "surname")})
    queries = b.loc[a.index.intersection(b.index)[:20]]
    found = linkage.Register.build(a, queries).search(queries, k=1)
    assert (found["class"] == "match").sum() >= 18 and not caplog.text
    linkage.Register.build(a).search(queries)
    assert "another script" in caplog.text


def test_matched_codes_stay_out_of_the_job_and_can_be_given():
    a, b = two_files(COUNT)
    b = b.assign(sex=b.sex.map({"M": "Mies", "F": "Nainen"}))
    run = linkage.link(a, b)
    assert "mies" not in run.job.to_toml().lower()
    sex = {"columns": ["sex"], "files": [{}, {"codes": {"Mies": "M", "Nainen": "F"}}]}
    assert pairs(linkage.link(a, b, fields={"sex": sex}).links) == pairs(run.links)


@pytest.mark.parametrize("whole", [False, True])
def test_names_are_told_apart_by_behaviour(whole):
    records = people(COUNT)
    given, surname = (records[c].str.translate(FOREIGN) + "U" for c in ("first_name", "surname"))
    names = {"v1": surname + " " + given} if whole else {"v1": surname, "v2": given}
    job = linkage.dedupe(without(records, "first_name", "surname", **names)).job
    kinds = {field.kind: field for field in job.fields.values()}
    assert kinds["surname"].columns == ["v1"] and job.fields[job.anchors[0]].kind == "given_name"
    assert kinds["surname"].layout(0).form == ("surname given middle" if whole else None)


@pytest.mark.parametrize("header", ["mother_first_name", "v1"])
def test_a_mothers_name_is_not_the_persons_own(header):
    records = people(COUNT)
    mothers = records.groupby(["house_number", "street"]).first_name.transform("last")
    job = linkage.dedupe(records.assign(**{header: mothers})).job
    assert job.fields[header].kind == "other_name" and job.anchors == ["first_name", "dob"]


def test_independent_columns_are_not_taken_for_repeats():
    frame = pd.DataFrame(np.random.default_rng(0).integers(40, size=(300, 250))).add_prefix("q")
    with pytest.raises(InputError, match="There are 250 fields"):
        linkage.dedupe(frame)


def test_a_survey_keeps_its_region_and_gains_no_date(data):
    files = data / "shiw" / "a.csv", data / "shiw" / "b.csv"
    for fields in ({}, {"ireg": {"columns": ["IREG"]}}):
        job = linkage.fit(*files, fields=fields).job
        assert len(job.fields) == 11 and "ireg" in job.fields


@pytest.mark.parametrize("kind", ["date", "number", "coordinates", "birth_year"])
def test_a_column_that_cannot_be_read_is_named(kind):
    with pytest.raises(InputError, match=f"Column surname of a.* cannot be read as a {kind}"):
        linkage.link(*two_files(), fields={"x": {"columns": ["surname"], "kind": kind}})


def test_a_son_and_his_father_stay_apart_by_their_suffix():
    records = people(COUNT).drop_duplicates(["first_name", "surname"])
    fathers = records[records.sex == "M"][:60]
    columns = ["name", "house_number", "street"]

    def named(frame, prefix, suffix=""):
        return numbered(
            frame.assign(name=frame.first_name + " " + frame.surname + suffix)[columns], prefix
        )

    others = records.drop(fathers.index)
    files = (
        named(others, "a"),
        named(others[:600], "b"),
        named(fathers, "s", " Sr."),
        named(fathers, "j", " Jr"),
    )
    entity = linkage.dedupe(pd.concat(files)).entities.set_index("id").entity
    assert all(entity[f"s{n}"] != entity[f"j{n}"] for n in fathers.index)
    assert np.mean([entity[f"a{n}"] == entity[f"b{n}"] for n in others.index[:600]]) > 0.98

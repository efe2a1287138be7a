"""Deliveries that write the same people in other ways."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.deliveries import pair_errors, truth_of
from linkage import Spine
from tests.spine.support import OSWIN, ZELDA, assert_sound, ids, records

CYRILLIC = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "АБКДЕФГХИЙКЛМНОПКРСТУВВКИЗ")


def renamed(frame):
    names = {"first_name": "Vorname", "surname": "Nachname", "dob": "Geburtsdatum"}
    dates = pd.to_datetime(frame.dob, errors="coerce").dt.strftime("%d.%m.%Y")
    return frame.assign(dob=dates).rename(columns=names)


def full_name(frame):
    name = frame.surname + ", " + frame.first_name
    return frame.assign(patient=name).drop(columns=["first_name", "surname", "middle_initial"])


def address_line(frame):
    line = frame.house_number + " " + frame.street
    return frame.assign(address=line).drop(columns=["house_number", "street"])


def other_codes(frame):
    return frame.assign(sex=frame.sex.map({"M": "1", "F": "2"}))


def age(frame):
    return frame.assign(age=(2021 - pd.to_numeric(frame.dob.str[:4])).astype("Int64")).drop(
        columns="dob"
    )


def other_script(frame):
    return frame.assign(**{n: frame[n].str.translate(CYRILLIC) for n in ("first_name", "surname")})


def name_and_birth(frame):
    return frame[["id", "first_name", "surname", "dob"]]


def share_joined(spine, years, delivery):
    """The share of the known people's records that joined their entity; and how many erred."""
    truth, entities = truth_of([*years[:2], delivery]), spine.entities()
    earlier = entities[entities.source.isin(["y1", "y2"])]
    known = {*zip(truth[earlier.id], earlier.entity, strict=True)}
    entity = entities.set_index("id").entity[delivery.id]
    right = np.array([pair in known for pair in zip(delivery.index, entity, strict=True)])
    wrong = entity.isin(earlier.entity).to_numpy() & ~right
    return right[delivery.index.isin(truth[earlier.id])].mean(), wrong.sum()


@pytest.mark.parametrize(
    "form", [renamed, full_name, address_line, other_codes, age, other_script, name_and_birth]
)
def test_columns_are_paired_with_the_fields(spine, years, form):
    for part, least in ((years[2][:1000], 0.9), (years[2][1000:1010], 0.7)):
        spine.add(form(part), "other")
        right, wrong = share_joined(spine, years, part)
        assert right >= least and wrong <= 2
    spine.add(rest := years[2][1010:], "y3")
    assert share_joined(spine, years, rest)[0] > 0.95
    assert_sound(spine)


def test_other_codes_count_as_agreement(spine, years):
    agree, known = spine.add(other_codes(years[2]), "other").agreeing["sex"]
    assert agree > 0.95 * known > 1000


def test_an_age_is_set_against_each_year_anew(tmp_path, years):
    spine = Spine(tmp_path / "spine")
    for year, frame in enumerate(map(age, years)):
        step = spine.add(frame.assign(age=frame.age + 10 * year), f"y{year}")
    agree, known = step.agreeing["age"]
    assert agree > 0.9 * known > 1000


def test_events_join_their_people(spine, years):
    random = np.random.default_rng(0)
    events = renamed(years[2].sample(2000, replace=True, random_state=random))
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(365, size=2000), "D")
    events = events.assign(id=[f"e{n}" for n in range(2000)], admitted=days.astype(str))
    for part in (events[:1000], events[1000:]):
        step = spine.add(part.drop(columns=["house_number", "street"]), "hospital")
        right, wrong = share_joined(spine, years, part)
        assert step.matching.repeats and right > 0.95 and wrong <= 4


def test_a_job_pairs_what_few_records_cannot(spine):
    spine.add(records(z=ZELDA), "a")
    fields = {
        "first_name": {"columns": ["v1"]},
        "surname": {"columns": ["v2"]},
        "dob": {"columns": ["v3"]},
    }
    job = {"fields": fields, "files": [{"date_order": "dmy"}]}
    spine.add(records(x={"v1": "Zelda", "v2": "Quarrington", "v3": "14/03/1961"}), "b", job=job)
    # The source keeps its job.
    spine.add(records(x={"v1": "Zelda", "v2": "Quarrington", "v3": "04/03/1961"}), "b")
    assert ids(spine)["x"] == ids(spine)["z"]


def test_a_column_that_the_spine_lacked_counts_from_its_second_delivery(tmp_path, years):
    spine = Spine(tmp_path / "spine")
    spine.add(name_and_birth(years[0]), "y1")
    assert "street" not in spine.add(years[1], "y2").agreeing
    assert "street" in spine.add(years[2], "y3").agreeing


def test_event_files_before_and_after_a_census(tmp_path, years):
    random, spine, frames = np.random.default_rng(0), Spine(tmp_path / "spine"), []
    for year, frame in enumerate(years):
        if year != 1:
            days = pd.Timestamp("2024-01-01") + pd.to_timedelta(
                random.integers(365, size=2000), "D"
            )
            frame = (
                name_and_birth(frame)
                .assign(zip=frame.postcode)
                .sample(2000, replace=True, random_state=1)
            )
            frame = frame.assign(id=[f"e{year}-{n}" for n in range(2000)], visit=days.astype(str))
        spine.add(frame, f"source {year}")
        frames.append(frame)
    false, missed, true = pair_errors(spine.entities(), truth_of(frames))
    assert false + missed < 0.02 * true


def test_an_age_does_not_take_the_place_of_birth_dates(spine, years):
    spine.add(age(years[2][:700]), "survey")
    assert "dob" in spine.add(years[2][700:], "y3").agreeing


def visits(frame, prefix):
    random = np.random.default_rng(0)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(365, size=1500), "D")
    rows = frame[:600].sample(1500, replace=True, random_state=1)
    ids, costs = [f"{prefix}{n}" for n in range(1500)], random.integers(9999, size=1500)
    return rows.assign(id=ids, visit=days.astype(str), cost=costs)


def test_an_event_file_can_start_a_spine(tmp_path, years):
    spine, frames = Spine(tmp_path / "spine"), [visits(years[0], "e"), visits(years[1], "f")]
    for frame in frames:
        spine.add(frame, "hospital")
    false, missed, true = pair_errors(spine.entities(), truth_of(frames))
    assert false + missed < 0.02 * true


def test_a_delivery_without_birth_dates_merges_no_father_and_son(spine, years):
    father, son = OSWIN | {"dob": "1955-06-20"}, OSWIN
    spine.add(records(father=father), "a")
    spine.add(records(son=son), "b")
    undated = pd.concat([years[2], records(either=OSWIN)]).drop(columns="dob")
    spine.add(undated, "c")
    assert ids(spine)["father"] != ids(spine)["son"]

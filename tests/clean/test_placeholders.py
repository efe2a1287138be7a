"""Values that stand for a gap, and real ones that look as if they might."""

import numpy as np
import pandas as pd
import pytest

from linkage.clean.prepare import prepare
from linkage.job import Job
from tests.support import people, two_files


def held(inputs, field, value, **settings):
    """How many records have the cleaned value."""
    records = prepare(inputs, Job.load(settings), []).records
    return records.columns[field].texts().to_pylist().count(value)


def with_value(frame, rows, **values):
    frame = frame.copy()
    for column, value in values.items():
        frame.loc[frame.index[:rows], column] = value
    return frame


def test_a_value_that_says_nothing_of_its_partner_is_a_gap():
    a, b = two_files(2000)
    files = a, with_value(b, 60, first_name="Vauva")
    assert held(files, "first_name", "vauva") == 0
    assert held(files, "first_name", "vauva", placeholders=[]) == 60


def test_nicknames_and_initials_are_not_gaps():
    a, b = two_files(4000)
    b = b.assign(first_name=b.first_name.replace({"MARY": "POLLY", "JAMES": "J", "JOHN": "J"}))
    assert min(held([a, b], "first_name", value) for value in ("polly", "j")) > 20


@pytest.mark.parametrize("placeholders", [["no name"], {"First_Name": ["no name"]}])
def test_a_job_lists_its_placeholders(placeholders):
    records = with_value(people(), 2, first_name="No-Name")
    assert held([records], "first_name", "no name") == 2
    assert held([records], "first_name", "no name", placeholders=placeholders) == 0


def test_unknown_patients_lose_their_name_and_address():
    unknown = {"first_name": "MAX", "surname": "MUSTERMANN", "street": "KLINIK"}
    records = with_value(people(2000), 40, **unknown)
    assert held([records], "surname", "mustermann") == held([records], "street", "klinik") == 0


def test_a_frequent_patient_and_a_common_name_are_real():
    everyone = people(2000)
    visits = with_value(everyone, 40, **everyone.iloc[-1].drop("postcode"))
    assert held([visits], "surname", everyone.surname.iloc[-1].lower()) > 40
    common = with_value(with_value(everyone, 200, surname="ALI"), 30, first_name="MOHAMMED")
    assert held([common], "first_name", "mohammed") >= 30


def test_a_filler_phone_is_a_gap_and_a_firms_is_not():
    records = people(2000).assign(phone=np.random.default_rng(0).integers(10**9, 10**10, 2000))
    assert held([with_value(records, 30, phone=2020202020)], "phone", "2020202020") == 0
    home = with_value(records, 30, phone=2020202020, street="ELM HOUSE")
    assert held([home], "phone", "2020202020") == 30


@pytest.mark.parametrize("name", ["Na", "Nan"])
def test_na_and_nan_are_names_unless_a_program_wrote_them(name):
    records = people(1000).map(lambda value: str(value).title())
    assert held([with_value(records, 30, first_name=name)], "first_name", name.lower()) >= 30
    marker = {"Na": "NA", "Nan": "nan"}[name]
    assert held([with_value(records, 30, first_name=marker)], "first_name", name.lower()) == 0
    upper = with_value(pd.DataFrame(people(1000)), 30, first_name=name.upper())
    assert held([upper], "first_name", name.lower()) >= 30
    exported = with_value(upper, 5, house_number=name.upper())
    assert held([exported], "first_name", name.lower()) == 0

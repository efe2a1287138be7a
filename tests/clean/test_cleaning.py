"""Cleaning on its own: standard forms, placeholders, and the order of records."""

import numpy as np
import pandas as pd
import pytest

from linkage import InputError
from linkage.clean.prepare import prepare
from linkage.clean.sources import read_sources
from linkage.clean.standardise import Cleaning, standardise
from linkage.fields import FIELD_TYPES
from linkage.job import Job
from tests.support import two_files


def cleaned(kind, *columns):
    """Each record's value, and the notes."""
    (source,), notes = read_sources([pd.DataFrame(dict(enumerate(columns)))], Job()), []
    column = standardise(source, list(source.columns), Cleaning.of_kind(kind), notes)
    return column.texts().to_pylist(), " ".join(notes)


@pytest.mark.parametrize(
    ("kind", "spellings", "form"),
    [
        ("surname", ["O'Neil-Müller", " ONEIL  MULLER "], "oneil muller"),
        ("address", ["16 Main Street", "16, main St."], "16 main st"),
        ("code", ["01234", "1234.0", "1 234"], "1234"),
        ("number", ["$1,024.50", "1024.5", "1.0245E+3"], "1024.5"),
        ("date", ["1984-03-27", "27/03/1984", "27 Mar 1984"], "19840327"),
        ("coordinates", ["(51.50, -0.12)", "51.50;-0.12"], "51.50 -0.12"),
        ("list", ["Ann Lee,Bo Wu", "ann lee | bo wu;"], "ann lee ; bo wu"),
    ],
)
def test_spellings_of_one_value_get_one_form(kind, spellings, form):
    assert cleaned(kind, [*spellings, " ", None])[0] == [form] * len(spellings) + [None, None]


def test_columns_are_joined_around_their_gaps():
    assert cleaned("full_name", ["Ann", None, None], ["Lee", "Wu", None])[0] == [
        "ann lee",
        "wu",
        None,
    ]
    dates = cleaned("date", ["1984", "1984", None], ["Mar", None, None], ["07", "7", None])[0]
    assert dates == ["19840307", "19840007", None]
    with pytest.raises(InputError, match="one column, or three"):
        cleaned("date", ["1984"], ["3"])


@pytest.mark.parametrize(("times", "placeholder"), [(2, False), (20, True)])
def test_a_stock_value_is_a_gap_only_if_it_is_common(times, placeholder):
    values, notes = cleaned("surname", ["Null"] * times + [f"name{n}" for n in range(50)])
    assert (values[0] is None) == ("placeholder in 20 records" in notes) == placeholder


@pytest.mark.parametrize("kind", FIELD_TYPES)
def test_a_value_is_cleaned_alike_wherever_it_stands(kind):
    random = np.random.default_rng(0)
    letters = list("aZ é'-;09名")
    texts = ["".join(random.choice(letters, random.integers(12))) for _ in range(60)]
    assert cleaned(kind, texts[::-1] * 2)[0] == cleaned(kind, texts)[0][::-1] * 2


def test_records_are_in_an_order_that_owes_nothing_to_their_rows():
    a, b = two_files()
    orders = []
    for frames in ([a, b], [a[::-1], b.sample(frac=1, random_state=0)]):
        roster, records, *_ = prepare(frames, Job(), [])
        orders.append(roster.ids.take(records.rows).to_pylist())
    assert orders[0] == orders[1] != [*a.id, *b.id]


def test_a_fingerprint_never_changes_between_releases():
    (source,) = read_sources([pd.DataFrame({"x": ["Ann", "ANN", "Bo"], "y": "Lee"})], Job())
    assert source.fingerprints(["y", "X"]).tolist() == [5557005647813220179] * 2 + [
        14031391735176769897
    ]

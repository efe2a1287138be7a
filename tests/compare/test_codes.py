"""The comparators of codes, e-mail addresses, address lines and years."""

import pytest


@pytest.mark.parametrize(
    ("name", "a", "b", "score"),
    [
        ("code", "*****6789", "123456789", 0.95),
        ("code", "*****6789", "123456780", 0),
        ("code", "12****89", "12345689", 0.95),
        ("code", "60614", "606141234", 0.95),
        ("code", "60614", "60615", 0.8),
        ("email", "annlee@mailorg", "annlee@maiorg", 0.9),
        ("email", "annlee@mailorg", "annlee@postnet", 0.8),
        ("email", "annlee12@mailorg", "annlee47@mailorg", 0),
        ("address", "12 elm rd", "elm rd 12", 1),
        ("address", "12 elm rd", "12 elm rd apt 4", 0.95),
        ("address", "12 elm rd", "12 elm rd leeds", 0.9),
        ("address", "12 elm rd apt 5", "12 elm rd apt 4", 0.75),
        ("address", "12 elm rd", "14 elm rd", 0.69),
        ("address", "12 elm rd", "307 elm rd", 0.55),
        ("years", "1984", "1985", 0.9),
        ("years", "1984", "1960", 0),
    ],
)
def test_scores(pair, name, a, b, score):
    assert pair(name, a, b) == score


def test_a_guessed_date_may_be_a_year_out(pair):
    assert pair("date", "19850701", "19841123") == 0
    assert pair("date", "19850701", "19841123", guessed_day="07-01") == 0.7

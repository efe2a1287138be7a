"""Dates, numbers and places."""

import math
import statistics

import numpy as np
import pytest
from sklearn.metrics.pairwise import haversine_distances

from linkage import InputError

HEADER = "name,latitude,longitude\n"


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ("19840300", 0.95),  # No day.
        ("19840703", 0.9),  # Day and month swapped.
        ("19480307", 0.85),  # One typo.
        ("19840321", 0.8),  # One part wrong.
        ("19840101", 0.75),  # The first of January stands for the year.
        ("19840000", 0.75),
        ("00000300", 0.6),
        ("19841122", 0.4),
        ("20010322", 0.2),
        ("20011122", 0),
    ],
)
def test_each_rung_of_the_date_ladder(pair, other, expected):
    assert pair("date", "19840307", other) == expected


@pytest.mark.parametrize("values", [[-3.5, 0, 1, 12, 100], [1990, 1991, 1995, 2003]])
def test_number(agrees, values):
    def oracle(*pair):
        a, b = map(float, pair)
        scale = min(max(abs(a), abs(b)), 4 * statistics.pstdev(values))
        return a == b or max(1 - abs(a - b) / scale, 0)

    agrees("number", list(map(str, values)), oracle)


def test_distance(agrees):
    def oracle(*pair):
        points = np.radians([list(map(float, point.split())) for point in pair])
        return max(1 - math.log10(1 + 100 * 6371 * haversine_distances(points)[0, 1]) / 6, 0)

    points = ["51.5 -0.12", "51.5001 -0.12", "48.85 2.35", "0 179.9", "0 -179.9", "-90 0", "90 0"]
    agrees("distance", points, oracle)


def test_a_gazetteer_gives_the_distance_of_its_coordinates(grid, tmp_path):
    path = tmp_path / "places.csv"
    rows = 'Zürich,47.37,8.54\nZurigo,47.37,8.54\nSão Paulo,"-23,55","-46,63"\nElse,,\n'
    path.write_text(HEADER + rows, encoding="utf-8")
    scores = grid("place_distance", ["zurich", "zurigo", "sao paulo", "atlantis"], gazetteer=path)
    points = ["47.37 8.54", "47.37 8.54", "-23.55 -46.63"]
    np.testing.assert_allclose(scores[:3, :3], grid("distance", points))
    assert np.isnan(scores[3, :3]).all()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + "Paris,48.85,2.35\nParis,33.66,-95.55\n", "several places"),
        (HEADER + "Paris,148.85,2.35\n", "unusable"),
        (HEADER + "Paris,33.66 N,95.55 W\n", "negative for south and west"),
        (HEADER + "Oslo,59.9,10.7\n", "none of the records' places"),
        ("name,latitude\nParis,48.85\n", "longitude"),
    ],
)
def test_a_faulty_gazetteer_is_refused(grid, tmp_path, content, message):
    (tmp_path / "places.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        grid("place_distance", ["paris", "rome"], gazetteer=tmp_path / "places.csv")

import shutil

import pytest

from benchmarks.deliveries import deliveries
from linkage import Spine


@pytest.fixture(scope="session")
def years():
    """Three deliveries of about 1,400 people. Each frame's index is the person."""
    return [*deliveries(1500, 3)]


@pytest.fixture(scope="session")
def two_years(tmp_path_factory, years):
    with Spine(folder := tmp_path_factory.mktemp("two-years") / "spine") as spine:
        spine.add(years[0], "y1")
        spine.add(years[1], "y2")
    return folder


@pytest.fixture
def folder(two_years, tmp_path):
    """A spine of the first two years, for one test to change."""
    return shutil.copytree(two_years, tmp_path / "spine")


@pytest.fixture
def spine(folder):
    with Spine(folder) as opened:
        yield opened

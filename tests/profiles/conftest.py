import pytest

from benchmarks.profiles import INVENTED_JOB, invented_profiles


@pytest.fixture(scope="session")
def profiles():
    return invented_profiles(150)


@pytest.fixture(scope="session")
def job():
    return INVENTED_JOB

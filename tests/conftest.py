import os
from pathlib import Path

import pytest

from tests.support import command, two_files, write


@pytest.fixture(scope="session")
def data():
    """The folder of public benchmark sets."""
    if not os.environ.get("LINKAGE_DATA"):
        pytest.skip("set LINKAGE_DATA to the folder of benchmark sets")
    return Path(os.environ["LINKAGE_DATA"])


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A run's folder, beside its inputs a.csv and b.csv. Tests leave it as it is."""
    folder = tmp_path_factory.mktemp("finished")
    command("link", *write(folder, *two_files(400, noise=2)), "--out", folder / "out")
    return folder / "out"

import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of public benchmark sets."""
    if not os.environ.get("LINKAGE_DATA"):
        pytest.skip("set LINKAGE_DATA to the folder of benchmark sets")
    return Path(os.environ["LINKAGE_DATA"])

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("population")
    script = Path(__file__).parents[2] / "benchmarks" / "make_population.py"
    subprocess.run([sys.executable, script, folder, "--people=5000"], check=True)
    return folder / "a.csv", folder / "b.csv"

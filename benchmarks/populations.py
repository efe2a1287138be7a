"""Fictitious censuses, made once and kept in the temporary folder."""

import subprocess
import sys
import tempfile
from pathlib import Path


def population(people, seed=1, noise=1, within=None):
    folder = (
        Path(within or tempfile.gettempdir()) / "linkage-populations" / f"{people}-{seed}-{noise}"
    )
    if not (folder / "truth.csv").exists():
        script = Path(__file__).with_name("make_population.py")
        options = [f"--people={people}", f"--seed={seed}", f"--noise={noise}"]
        subprocess.run([sys.executable, script, folder, *options], check=True, capture_output=True)
    return folder

"""Locked-down and Windows machines, and Pythons that recordlinkage does not reach."""

import os
import subprocess
import sys

import pytest

from tests.support import two_files, write

MAIN = "from linkage.cli import main; main()"


def python(code, *words, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code, *map(str, words)],
        env=os.environ | environment,
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout


def test_output_in_a_code_page_that_lacks_a_letter(tmp_path):
    a, b = write(tmp_path, *(f.rename(columns={"city": "Łódź"}) for f in two_files()))
    out, code_page = tmp_path / "Łódź", {"PYTHONIOENCODING": "cp1252"}
    assert rb"\u0141" in python(MAIN, "link", a, b, "--out", out, **code_page)
    assert b"Usage" in python(MAIN, "align", "--help", PYTHONIOENCODING="ascii")


def test_kernels_run_with_nowhere_to_cache_them():
    code = """
import numba.core.caching, pyarrow as pa
def refuse(locator): raise PermissionError
numba.core.caching._CacheLocator.ensure_cache_path = refuse
from linkage.clean.column import Column
print(len(set(Column.of(pa.array(["a", "b", "a"])).hashes)))
"""
    assert python(code).strip() == b"2"


def test_the_demo_needs_no_recordlinkage(tmp_path):
    absent = f"import sys; sys.modules['recordlinkage'] = None; {MAIN}"
    shown = python(absent, "demo", "--out", tmp_path / "demo").decode()
    found = int(shown.partition("true links, ")[2].partition(" ")[0].replace(",", ""))
    assert found == pytest.approx(5000, abs=25)
    assert b"identical" in python(absent, "reproduce", tmp_path / "demo")

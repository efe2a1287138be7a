"""A spine of format 1 must open whole in every later release.

make_spine1.py wrote the files. If a test fails, mend the package and leave the files alone.
"""

import shutil

import pandas as pd
import pytest

from linkage import Spine
from tests.released.make_spine1 import STORED
from tests.spine.support import assert_sound, ids
from tests.support import read


@pytest.fixture
def spine(tmp_path):
    with Spine(shutil.copytree(STORED / "spine", tmp_path / "spine")) as opened:
        yield opened


@pytest.mark.parametrize("name", ["entities", "changes", "history", "best_records"])
def test_it_exports_what_it_did(spine, tmp_path, name):
    out = spine.export(tmp_path / "out", best="latest")
    stored = read(STORED / f"export/{name}.csv")
    pd.testing.assert_frame_equal(read(out / f"{name}.csv")[[*stored]], stored)


def test_its_index_and_model_find_what_they_did(spine):
    found, stored = spine.search(STORED / "y3.csv", k=1), pd.read_csv(STORED / "found.csv")
    matches = stored["class"] == "match"
    assert matches.sum() > 90 and [*found.entity[matches]] == [*stored.entity[matches]]
    assert [*found.probability[matches]] == pytest.approx([*stored.probability[matches]], abs=1e-3)
    assert_sound(spine)


def test_its_life_goes_on(spine):
    before = ids(spine)
    assert "veto on the given name" in repr(spine.explain("oswin", "twin"))
    assert "twin" in {*spine.doubtful_links().id_b}
    assert spine.add(STORED / "y3.csv", "y3").linked > 100
    assert ids(spine).items() >= before.items()
    spine.refit(apply=True)
    assert ids(spine)["y1-0"] == ids(spine)["y1-1"]
    assert_sound(spine)

import numpy as np
import pandas as pd
import pytest

import linkage
from benchmarks.populations import population
from linkage.quality.truth import read_truth
from linkage.review.verdicts import append_verdicts


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    """A census in which the north's records are often unrecognisable, and `lot` means nothing."""
    source, folder = population(6000, noise=2), tmp_path_factory.mktemp("census")
    a, b, truth = (pd.read_csv(source / f"{name}.csv", dtype=str) for name in ("a", "b", "truth"))
    random = np.random.default_rng(0)
    a["region"] = random.choice(["<North>", "South", "East", "West"], len(a))
    a["lot"] = random.choice(list("123456"), len(a))
    north = truth.id_b[truth.id_a.isin(a.id[a.region == "<North>"])]
    b.loc[b.id.isin(north[::4]), ["first_name", "dob", "street"]] = None
    for name, frame in {"a": a, "b": b, "truth": truth}.items():
        frame.to_csv(folder / f"{name}.csv", index=False)
    return folder


@pytest.fixture(scope="session")
def run(files):
    return linkage.link(files / "a.csv", files / "b.csv", id="id", ignore=["region", "lot"])


@pytest.fixture(scope="session")
def truth(run, files):
    return read_truth(files / "truth.csv", run.roster)


@pytest.fixture
def folder(run, tmp_path):
    return run.save(tmp_path / "run", report=False)


@pytest.fixture
def review(run, truth, folder):
    """Give the true verdicts on a sample's first pairs."""

    def review(sample, count=None):
        a, b = (rows[:count] for rows in sample.rows)
        append_verdicts(folder, run.roster, a, b, 2 * (truth[a] == truth[b]), "truth")

    return review

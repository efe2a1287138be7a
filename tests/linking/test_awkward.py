"""Data as people really write it gives about the result of its clean form."""

import pytest

import linkage
from benchmarks.awkward import errors
from benchmarks.awkward_cases import CASES
from benchmarks.populations import population
from benchmarks.score_links import score
from tests.support import read

MOST_ERRORS = {"twins": 80, "family_contacts": 400}  # These hold less than their clean forms.


@pytest.mark.parametrize("case", CASES)
def test_an_awkward_case_has_few_more_errors_than_its_clean_form(case, base):
    most = MOST_ERRORS.get(case) or 1.25 * errors(case, base, 1, clean=True) + 15
    assert errors(case, base, 1, clean=False) <= most


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return population(100_000, within=tmp_path_factory.mktemp("population"))


def scored(folder, out):
    run = linkage.link(folder / "a.csv", folder / "b.csv")
    return score(run.save(out, report=False) / "links.csv", folder / "truth.csv")


@pytest.mark.parametrize(("name", "most"), [("russian", 40), ("chinese", 100), ("korean", 130)])
def test_other_scripts(data, tmp_path, name, most):
    assert scored(data / f"made_{name}", tmp_path / "out")["errors"] <= most


def test_businesses(data, tmp_path):
    figures = scored(data / "made_businesses", tmp_path / "out")
    assert figures["f1"] >= 0.992 and figures["possible_share"] <= 0.1


@pytest.mark.parametrize("enterprises", [False, True])
def test_branches_are_one_entity_only_if_asked_and_tax_numbers_seldom_mix(data, enterprises):
    sites = read(data / "made_businesses" / "a.csv")
    entities = linkage.dedupe(sites, enterprises=enterprises).entities.merge(sites, on="id")
    numbered = entities[entities.vat_number != ""]
    assert (numbered.groupby("entity").vat_number.nunique() > 1).sum() <= 5
    chains = numbered.groupby("vat_number").entity.agg(["size", "nunique"]).query("size > 1")
    assert (chains["nunique"] == (1 if enterprises else chains["size"])).mean() > 0.98

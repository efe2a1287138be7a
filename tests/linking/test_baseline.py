"""Fellegi-Sunter has the same context and thresholds as Electre Tri, and a model's can move."""

import linkage
from tests.support import pairs, two_files

FILES = 1500, 1, 4


def test_the_baseline_is_cut_by_its_probability_in_context():
    links = linkage.link(*two_files(*FILES), method="fellegi-sunter").links
    probability = links[links.reason == "sorter"].groupby("class", observed=True).probability
    assert probability.min()["match"] >= probability.max()["possible"]


def test_the_baseline_keeps_to_a_clerical_budget():
    # So that no tie takes up the budget, between rivals or among vetoed pairs.
    options = {"method": "fellegi-sunter", "many": True, "anchors": []}
    for budget in (25, 50):
        links = linkage.link(*two_files(*FILES), clerical_budget=budget, **options).links
        assert 0.8 * budget <= len(pairs(links, "possible")) <= budget


def test_a_model_meets_other_targets_without_changing_its_probabilities():
    files = two_files(*FILES)
    model = linkage.fit(*files)
    usual, loose = (model.link(*files, **aims).links for aims in ({}, {"precision": 0.9}))
    assert pairs(usual) < pairs(loose)
    both = usual.merge(loose, on=["id_a", "id_b"])
    assert both.probability_x.equals(both.probability_y)

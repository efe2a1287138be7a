"""Fellegi-Sunter against two peers and a naive count, on the same vectors."""

import numpy as np
import pandas as pd
import pytest
import recordlinkage

from linkage.arrays import sigmoid
from linkage.classify.fellegi_sunter import LEVEL_OF_GRADE
from linkage.compare.vectors import Vectors
from linkage.train.em import fit_fellegi_sunter

SCORES = np.array([0, 0.8, 1])
LEVELS = LEVEL_OF_GRADE[[0, 80, 100]]
M = np.array([[5, 15, 80], [10, 20, 70], [5, 5, 90], [15, 10, 75], [10, 30, 60]]) / 100
U = np.array([[90, 8, 2], [80, 15, 5], [60, 10, 30], [94, 5, 1], [70, 20, 10]]) / 100


def drawn(missing=0.0, count=20_000):
    """Graded vectors, and which are matches."""
    random = np.random.default_rng(0)
    truth = random.random(count) < 0.2
    fields = [
        np.where(truth, random.choice(SCORES, count, p=m), random.choice(SCORES, count, p=u))
        for m, u in zip(M, U, strict=True)
    ]
    frame = pd.DataFrame(dict(zip("abcde", fields, strict=True)))
    return frame.mask(random.random(frame.shape) < missing), truth


def test_em_agrees_with_recordlinkages_ecm():
    frame = (drawn()[0] == 1).astype(int)
    peer = recordlinkage.ECMClassifier(atol=1e-7, max_iter=1000)
    peer.fit(frame)
    vectors = Vectors.of(frame)
    ours = fit_fellegi_sunter(vectors)
    assert ours.m[:, -1] == pytest.approx([peer.m_probs[c][1] for c in frame], abs=0.002)
    assert ours.u[:, -1] == pytest.approx([peer.u_probs[c][1] for c in frame], abs=0.002)
    assert sigmoid(ours.prior) == pytest.approx(peer.p, abs=0.002)
    assert abs(sigmoid(ours.log_odds(vectors)) - peer.prob(frame)).max() < 0.01


def test_em_agrees_with_splink_on_graded_and_missing_values():
    splink = pytest.importorskip("splink")
    frame = drawn(missing=0.1)[0]
    # Blocking on the row makes one pair for each vector, which its left record carries.
    table = frame.assign(unique_id=frame.index, row=frame.index)
    comparisons = [
        {
            "output_column_name": name,
            "comparison_levels": [
                {"sql_condition": f"{name}_l IS NULL", "is_null_level": True},
                {"sql_condition": f"{name}_l > 0.9"},
                {"sql_condition": f"{name}_l > 0.5"},
                {"sql_condition": "ELSE"},
            ],
        }
        for name in frame
    ]
    rule, db = splink.block_on("row"), splink.DuckDBAPI()
    settings = splink.SettingsCreator(
        "link_only", comparisons, probability_two_random_records_match=0.1, em_convergence=1e-4
    )
    settings.max_iterations = 200
    tables = [db.register(table, dataset_display_name=side) for side in "ab"]
    linker = splink.Linker(tables, settings, log_level="ERROR")
    session = linker.training.estimate_parameters_using_expectation_maximisation(
        rule, fix_u_probabilities=False, estimate_without_term_frequencies=True
    )
    peer = session.core_model_settings
    levels = [comparison.comparison_levels[:0:-1] for comparison in peer.comparisons]
    m = np.array([[level.m_probability for level in field] for field in levels])
    u = np.array([[level.u_probability for level in field] for field in levels])

    vectors = Vectors.of(frame)
    ours = fit_fellegi_sunter(vectors)
    assert ours.m[:, LEVELS] == pytest.approx(m, abs=0.002)
    assert ours.u[:, LEVELS] == pytest.approx(u, abs=0.002)
    assert sigmoid(ours.prior) == pytest.approx(
        peer.probability_two_random_records_match, abs=0.002
    )
    expected = naive_log_odds(frame, m, u, peer.probability_two_random_records_match)
    assert abs(sigmoid(ours.log_odds(vectors)) - sigmoid(expected)).max() < 0.01


def test_labels_give_the_naive_count():
    frame, truth = drawn(missing=0.1)
    m, u = (
        np.array([frame[name][side].value_counts(normalize=True)[SCORES] for name in frame])
        for side in (truth, ~truth)
    )
    vectors = Vectors.of(frame)
    ours = fit_fellegi_sunter(vectors, truth)
    assert ours.m[:, LEVELS] == pytest.approx(m, abs=0.001)
    assert ours.u[:, LEVELS] == pytest.approx(u, abs=0.001)
    expected = naive_log_odds(frame, m, u, truth.mean())
    assert ours.log_odds(vectors) == pytest.approx(expected, abs=0.05)


def test_a_few_labels_and_em_recover_the_true_parameters():
    frame, truth = drawn(missing=0.1)
    ours = fit_fellegi_sunter(Vectors.of(frame), np.where(frame.index < 200, truth, np.nan))
    assert ours.m[:, LEVELS] == pytest.approx(M, abs=0.03)
    assert ours.u[:, LEVELS] == pytest.approx(U, abs=0.015)


def naive_log_odds(frame, m, u, share):
    total = np.log(share / (1 - share))
    for name, weights in zip(frame, np.log(m / u), strict=True):
        total += frame[name].map(dict(zip(SCORES, weights, strict=True))).fillna(0).to_numpy()
    return total

"""The mixture's sparse products, against its formula worked out pair by pair."""

import numpy as np
import pytest

from linkage.classify.fellegi_sunter import LEVELS, levels
from linkage.classify.mixture import Mixture
from linkage.compare.vectors import Vectors


@pytest.mark.parametrize("seed", range(5))
def test_the_log_odds_follow_the_formula(seed):
    random, classes, fields = np.random.default_rng(seed), 5, 4
    copy = random.dirichlet(np.ones(LEVELS + 1), (classes, fields))[..., :LEVELS]
    u, odds = random.dirichlet(np.ones(LEVELS), fields), random.uniform(1e-4, 1e-2, classes)
    similarities = random.choice([0, 0.35, 0.8, 0.96, 1, np.nan], (50, fields))
    vectors, expected = Vectors.of(similarities), []
    for pair, level in zip(similarities, levels(vectors).T, strict=True):
        shares = odds.copy()
        for f in np.flatnonzero(~np.isnan(pair)):
            shares *= copy[:, f, level[f]] / u[f, level[f]] + 1 - copy[:, f].sum(axis=1)
        expected.append(np.log(shares[:2].sum() / (shares[2:].sum() + 1)))
    mixture = Mixture.from_dict(Mixture(copy, u, odds, matches=2).to_dict())
    assert mixture.log_odds(vectors) == pytest.approx(expected, abs=1e-4)

import numpy as np
import pyarrow as pa
import pytest

from linkage.clean.column import Column
from linkage.compare.registry import comparator


@pytest.fixture(scope="session")
def grid():
    """Score every pair of cleaned values, as a matrix."""

    def scores(name, values, **options):
        column = Column.of(pa.array(values, pa.string()))
        left, right = (side.ravel() for side in np.meshgrid(*[column.codes] * 2, indexing="ij"))
        score = comparator(name).scorer(column, **options)
        return score(left, right).reshape(len(values), len(values))

    return scores


@pytest.fixture(scope="session")
def pair(grid):
    return lambda name, a, b, **options: pytest.approx(grid(name, [a, b], **options)[0, 1], 1e-4)


@pytest.fixture(scope="session")
def agrees(grid):
    """Check a comparator against an oracle on every pair of values."""

    def check(name, values, oracle, **options):
        expected = [[oracle(a, b) for b in values] for a in values]
        np.testing.assert_allclose(grid(name, values, **options), expected, atol=1e-5)

    return check


@pytest.fixture(scope="session")
def phrases():
    """Few letters, so that words, prefixes and substrings often repeat."""
    random = np.random.default_rng(0)
    words = ["".join(random.choice([*"abcж𠮷"], random.integers(1, 5))) for _ in range(25)]
    return [" ".join(random.choice(words, random.integers(1, 6))) for _ in range(40)]

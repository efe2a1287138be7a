import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def write():
    """Texts by made-up authors, who share a vocabulary but favour different words."""

    def write(authors, texts, words=60, seed=0, letters="abcdefghijklmnop"):
        rng = np.random.default_rng(0)
        vocabulary = ["".join(rng.choice(list(letters), rng.integers(2, 7))) for _ in range(150)]
        rows = []
        for author in authors:
            taste = np.random.default_rng(list(author.encode())).dirichlet(np.full(150, 0.5))
            rng = np.random.default_rng([seed, *author.encode()])
            rows += [
                (author, " ".join(rng.choice(vocabulary, words, p=taste))) for _ in range(texts)
            ]
        return pd.DataFrame(rows, columns=["author", "text"]).reset_index(names="id")

    return write

import numpy as np
import pandas as pd
import pytest


class World:
    """A graph with hubs, of which each network is a noisy copy with its own ids and row order."""

    def __init__(self, size=300, seed=0):
        self.random = np.random.default_rng(seed)
        appeal = np.arange(1, size + 1) ** -0.5
        self.edges = self.random.choice(size, (5 * size, 2), p=appeal / appeal.sum())
        self.size, self.ids = size, {}

    def network(self, name, keep=0.95, **columns):
        ids = self.ids[name] = np.char.add(name, self.random.permutation(self.size).astype(str))
        edges = pd.DataFrame(ids[self.edges], columns=["source", "target"]).assign(**columns)
        return edges.sample(frac=keep, random_state=self.random)

    def nodes(self, name, **columns):
        nodes = pd.DataFrame({"id": self.ids[name], **columns})
        return nodes.sample(frac=1, random_state=self.random)

    def truth(self, a="a", b="b"):
        return pd.DataFrame({"id_a": self.ids[a], "id_b": self.ids[b]})


@pytest.fixture(scope="session")
def make_world():
    return World


@pytest.fixture
def world():
    return World()

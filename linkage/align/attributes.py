"""What the record linker makes of the nodes' attributes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from linkage.arrays import Floats, Ints, find, pair_keys
from linkage.classify.fellegi_sunter import FellegiSunter, levels, tally
from linkage.classify.known import MATCH
from linkage.classify.weights import MatchWeights
from linkage.clean.prepare import prepare
from linkage.compare.fields import Comparer
from linkage.engine import on_threads
from linkage.job import Job
from linkage.pipeline import run_job

SKETCH_SIZE = 32
BATCH_PAIRS = 200_000
RANDOM_PAIRS = 30_000
FEWEST_LINKS = 20


class Attributes:
    """Nodes are numbered as in a roster of the networks, and `rows` gives each one's row.

    A node that is in no node table has the row -1.
    """

    def __init__(self, tables: Sequence[Any], job: Job, rows: Ints) -> None:
        job = job.completed(many=False)
        run = run_job(tables, {"job": job})
        self.notes: list[str] = []
        self._records = prepare(tables, job, self.notes).records
        self._compare = Comparer(self._records, run.job.swaps or [], run.job.nests or [])
        chance = np.random.default_rng(0).integers(len(self._records), size=(2, RANDOM_PAIRS))
        vectors = self._compare(*chance[:, chance[0] != chance[1]])
        self._misses = tally(levels(vectors))
        self._weights = MatchWeights(
            FellegiSunter.untrained(vectors.names, self._misses, prior=0),
            tuple(g for g in run.sorter.weights.groups if set(g.fields) <= set(vectors.names)),
        )
        self._record_of = np.append(run.roster.records, -1)[rows]

        node_of = np.argsort(self._record_of)[(rows < 0).sum() :]
        pairs = node_of[[run.candidates.left, run.candidates.right]]
        self.alike: Ints = np.sort(pairs[:, run.classes > 0], axis=0)
        self.sure: Ints = np.sort(pairs[:, run.classes == MATCH], axis=0)

    def learn(self, links: Ints) -> None:
        """Estimate how often partners agree, from links that the networks suggest."""
        left, right = np.sort(self._record_of[links], axis=0)
        if (left >= 0).sum() >= FEWEST_LINKS:
            hits = tally(levels(self._compare(left[left >= 0], right[left >= 0])))
            model = self._weights.baseline.updated(hits, self._misses, prior=0)
            self._weights = replace(self._weights, baseline=model)

    def scorer(self, first_a: int, first_b: int) -> Callable[[Ints, Ints], Floats]:
        """Fellegi-Sunter's log likelihood ratio for two networks, given each one's first node."""
        seen, ratios = np.zeros(0, np.int64), np.zeros(0, np.float32)

        def score(rows: Ints, columns: Ints) -> Floats:
            nonlocal seen, ratios  # Rounds have most pairs in common, so each is compared once.
            a, b = self._record_of[rows + first_a], self._record_of[columns + first_b]
            keys = pair_keys(np.minimum(a, b), np.maximum(a, b))
            new = np.sort(keys[(keys >= 0) & (find(seen, keys) < 0)])
            batches = np.split(new, range(BATCH_PAIRS, len(new), BATCH_PAIRS))
            places = np.searchsorted(seen, new)
            seen = np.insert(seen, places, new)
            ratios = np.insert(ratios, places, np.hstack(list(on_threads(self._ratios, batches))))
            return np.append(ratios, 0)[find(seen, keys)]

        return score

    def sketches(self) -> Floats:
        """A vector for each node, of length 1 at most, in which each value has a random direction.

        A value weighs more if it is rare, and if partners agree on its field more than others do.
        One that a single node holds can match nothing, so it has no weight.
        """
        random, model = np.random.default_rng(0), self._weights.baseline
        trust = np.maximum(1 - (1 - model.m[:, -1]) / (1 - model.u[:, -1] + 1e-9), 0)
        total = np.zeros((len(self._records) + 1, SKETCH_SIZE), np.float32)
        for column, weight in zip(self._records.columns.values(), trust, strict=True):
            rarity = np.log(len(column.codes) / np.maximum(column.counts, 1)) * (column.counts > 1)
            directions = np.zeros((len(rarity) + 1, SKETCH_SIZE), np.float32)
            directions[np.argsort(column.hashes)] = random.normal(size=(len(rarity), SKETCH_SIZE))
            directions[:-1] *= weight * np.sqrt(rarity)[:, None]
            total[:-1] += directions[column.codes]
        lengths = np.maximum(np.linalg.norm(total, axis=1, keepdims=True), 1e-9)
        return (total / lengths * trust.max(initial=0))[self._record_of]

    def _ratios(self, keys: Ints) -> Floats:
        return self._weights.log_odds(self._compare(keys >> 32, keys & 0xFFFFFFFF))

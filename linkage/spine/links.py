"""Links: the decisions that were made about pairs of versions, kept for review and `explain`."""

from dataclasses import dataclass
from itertools import repeat

import numpy as np

from linkage.arrays import Floats, Ints, Mask, sigmoid
from linkage.classify.assign import SORTER
from linkage.compare.vectors import Vectors
from linkage.spine.comparing import Compared
from linkage.spine.database import Store
from linkage.spine.models import SpineModel


@dataclass(frozen=True)
class Links:
    pairs: Compared
    own: Floats  # The log-odds by the fields alone.
    context: Floats  # What the prior and the rivals add to them.
    classes: Ints
    reasons: Ints  # Positions in REASONS.

    @classmethod
    def sorted_by(cls, model: SpineModel, pairs: Compared, shift: Floats | float) -> "Links":
        """Class pairs that have no rivals."""
        own = model.sorter.log_odds(pairs.vectors)
        context = (model.sorter.weights.doubted(own + shift) - own).astype(np.float32)
        classes = model.sorter.sort(pairs.vectors, context)[1]
        return cls(pairs, own, context, classes, np.full(len(pairs), SORTER))

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, at: Ints | Mask) -> "Links":
        return Links(
            self.pairs[at], self.own[at], self.context[at], self.classes[at], self.reasons[at]
        )

    @property
    def log_odds(self) -> Floats:
        return self.own + self.context

    def save(self, store: Store, model: SpineModel, numbers: Ints | None = None) -> None:
        """`numbers` are those of the versions, if the pairs give positions among them."""
        sides = np.array([self.pairs.left, self.pairs.right])
        a, b = np.sort(sides if numbers is None else numbers[sides], axis=0)
        order = np.lexsort((b, a))
        links = self[order]
        outcomes = np.ascontiguousarray(links.pairs.vectors.outcomes.T, "<u2")
        store.for_each(
            "replace into links values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(a[order], b[order], repeat(len(store.steps)), repeat(model.number)),
            *(links.classes, links.reasons, sigmoid(links.log_odds), links.context),
            *(links.pairs.counts, map(bytes, outcomes)),
        )


def stored_vector(model: SpineModel, outcomes: bytes) -> Vectors:
    return Vectors(model.sorter.weights.fields, np.frombuffer(outcomes, "<u2")[:, None])

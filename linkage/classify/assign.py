"""The one way from a pair's scores to its class."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from linkage.arrays import Floats, Ints, find
from linkage.classify.electre_tri import Sorter
from linkage.classify.known import CLASSES, Known
from linkage.compare.candidates import Candidates
from linkage.job import Method

REASONS = (
    "sorter",
    "one-to-one: a rival is about as good",
    "one-to-one: a rival is better",
    "one-to-one: a rival is better but the two may be duplicates",
    "clustering: their entities differ",
    "clustering: they share an entity",
    "one-to-one: a rival leaves it in doubt",
)
SORTER, CONTESTED, BEATEN, LOOKALIKE, APART, TOGETHER, WEAKENED = range(len(REASONS))


@dataclass(frozen=True)
class Scores:
    """Each pair's log-odds of being a match."""

    baseline: Floats  # By Fellegi-Sunter.
    own: Floats  # By the deciding method, from the fields alone.
    context: Floats  # What the other pairs, and the size of the files, add to that.
    log_odds: Floats  # With the context, and certain for a known pair.
    probability: Floats
    clusters: Ints | None  # Each record's, where an entity can have more than two.
    # For a sorter that ignores rivals: the probability of a pair that they weaken, and otherwise 1.
    against_rivals: Floats | None = None


@dataclass(frozen=True)
class Assignments:
    """A row for each candidate: the columns of links.csv, and then `own` and `context`."""

    table: pa.Table

    def __getitem__(self, column: str) -> np.ndarray:
        """A column as numbers. Classes are positions in CLASSES, and reasons in `reason_texts`."""
        values = self.table[column].combine_chunks()
        return (values.indices if pa.types.is_dictionary(values.type) else values).to_numpy()

    @property
    def reason_texts(self) -> list[str]:
        return self.table["reason"].combine_chunks().dictionary.to_pylist()

    def reclassed(self, classes: Ints, reasons: Ints) -> "Assignments":
        table = self.table
        for name, codes, words in (("class", classes, CLASSES), ("reason", reasons, None)):
            column = pa.DictionaryArray.from_arrays(codes, words or self.reason_texts)
            table = table.set_column(table.column_names.index(name), name, column)
        return replace(self, table=table)


def assign(
    pairs: Candidates, sorter: Sorter, method: Method, scores: Scores, known: Known, shift: float
) -> Assignments:
    """Class the pairs by every method. `shift` moves Fellegi-Sunter's prior to these files."""
    credibility, by_electre = sorter.sort(pairs.vectors, scores.context)
    by_electre = by_electre.astype(np.int8)
    # Only the deciding method is weighed in context.
    baseline = scores.log_odds if method == "fellegi-sunter" else scores.baseline + shift
    by_baseline = _classes(baseline, sorter.baseline_thresholds)
    if method == "classifier":
        classes = _classes(scores.log_odds, sorter.thresholds)
    else:
        classes = (by_baseline if method == "fellegi-sunter" else by_electre).copy()
    reasons = np.full(len(pairs), SORTER, np.int8)
    at = find(pairs.keys, known.keys) if len(known.keys) else known.keys
    classes[at], reasons[at] = known.classes, len(REASONS) + known.reasons
    words = pa.DictionaryArray.from_arrays
    columns = {
        "class": words(classes, CLASSES),
        "probability": _rounded(scores.probability, 5),
        "credibility_possible": _rounded(credibility[:, 0], 5),
        "credibility_match": _rounded(credibility[:, 1], 5),
        "electre_class": words(by_electre, CLASSES),
        "fs_weight": _rounded((scores.baseline - sorter.weights.prior) / np.log(2), 2),
        "fs_class": words(by_baseline, CLASSES),
        "reason": words(reasons, REASONS + known.reason_texts),
        "own": scores.own,
        "context": scores.context,
    }
    return Assignments(pa.table(columns))


def _classes(log_odds: Floats, thresholds: tuple[float, float]) -> Ints:
    return (log_odds >= thresholds[0]).view(np.int8) + (log_odds >= thresholds[1]).view(np.int8)


def _rounded(values: Floats, decimals: int) -> Floats:
    return np.round(values, decimals).astype(np.float32)

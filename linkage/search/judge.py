"""Compare one query with its candidates, and sort them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.arrays import Ints, sigmoid
from linkage.clean.column import Column
from linkage.clean.records import Records
from linkage.compare.fields import Comparer
from linkage.compare.vectors import EXACT, MISSING, Vectors
from linkage.job import Job
from linkage.sort.households import UNKNOWN
from linkage.sort.known import CLASSES
from linkage.sort.rivalry import availability
from linkage.sort.sorter import Sorter

BYSTANDERS = 200
Values = dict[str, tuple[str | None, int]]  # A query's values, each with its count in the register.


@dataclass(frozen=True)
class Excerpt(Column):
    """A few of a column's values, counted as in the whole column."""

    held: np.ndarray

    @cached_property
    def counts(self) -> Ints:
        return self.held


def compare(register: Records, job: Job, query: Values, candidates: Ints) -> Vectors:
    columns = {n: _excerpt(c, *query[n], candidates) for n, c in register.columns.items()}
    count = len(candidates)
    records = Records(register.fields, columns, np.array([0, 1, count + 1]), np.arange(count + 1))
    swaps = [names for names in job.swaps or [] if columns.keys() >= set(names)]
    return Comparer(records, swaps)(np.zeros(count, np.int32), np.arange(1, count + 1))


def judge(
    vectors: Vectors, sorter: Sorter, prior: float, many: bool, k: int
) -> tuple[Ints, dict[str, Any]]:
    """The best k pairs and what is said of them. `prior` is the log-odds of a pair unseen."""
    teacher = sorter.teacher
    rows, unknown = (
        dict(zip(vectors.names, vectors.outcomes, strict=True)),
        [UNKNOWN] * len(vectors),
    )
    names = teacher.baseline.names
    vectors = Vectors(names, np.array([rows.get(name, unknown) for name in names], np.uint16))
    own = sorter.log_odds(vectors)
    alone = own + (prior - teacher.baseline.prior)
    pairs = np.arange(len(own))
    log_odds = alone if many else alone + availability(np.zeros_like(pairs), pairs + 1, alone)
    # Credibility has a ceiling, under which Fellegi-Sunter can still tell two pairs apart.
    best = np.lexsort([-teacher.log_odds(vectors), -own])[:k]
    vectors, context = vectors[best], (log_odds - own)[best]
    classes = sorter.model.pessimistic(sorter.model.credibility(sorter.criteria(vectors, context)))
    rivalled = (alone[best] >= sorter.cuts[1]) & (log_odds[best] < sorter.cuts[1])
    return best, {
        "class": [CLASSES[number] for number in classes],
        "probability": sigmoid(log_odds[best].astype(float)).round(5).tolist(),
        "reason": _reasons(vectors, sorter, rivalled),
    }


def _excerpt(column: Column, value: str | None, count: int, candidates: Ints) -> Column:
    """The query's value and the candidates'.

    Some bystanders share the rest of the count, so that frequencies have the right total, and
    comparators that learn from a column, such as TF-IDF, see what is usual in it.
    """
    codes = column.codes[candidates]
    present = np.unique(codes[codes >= 0])
    values, counts = column.values.take(present), column.counts[present].astype(float)
    own = -1 if value is None else pc.index(values, value).as_py()
    if value is not None and own < 0:
        own, values = len(values), pa.concat_arrays([values, pa.array([value], pa.string())])
        counts = np.append(counts, count)
    others = np.setdiff1d(column.codes[:BYSTANDERS], np.append(present, -1))
    rest = (column.counts.sum() - counts.sum()) / max(len(others), 1)
    if own >= 0:
        counts[own] += 1
    return Excerpt(
        pa.concat_arrays([values, column.values.take(others)]),
        np.append(own, np.where(codes < 0, -1, np.searchsorted(present, codes))),
        np.append(counts, np.full(len(others), rest)),
    )


def _reasons(vectors: Vectors, sorter: Sorter, rivalled: np.ndarray) -> list[str]:
    """Name fields, never values. A near agreement is one that counts in the pair's favour."""
    teacher, grades = sorter.teacher, vectors.grades
    partial, helps = (grades != EXACT) & (grades != MISSING), teacher.baseline.evidence(vectors) > 0
    vetoes = [trait.similarity(vectors) < trait.least for trait in teacher.traits]
    findings = [
        ("same", vectors.names, grades == EXACT),
        ("similar", vectors.names, partial & helps),
        ("different", vectors.names, partial & ~helps),
        ("vetoed by", [trait.name for trait in teacher.traits], vetoes),
    ]
    reasons = []
    for pair in range(len(vectors)):
        parts = [
            f"{word} {', '.join(found)}"
            for word, names, holds in findings
            if (found := [name for name, row in zip(names, holds, strict=True) if row[pair]])
        ]
        parts += ["another record fits as well or better"] * bool(rivalled[pair])
        reasons.append("; ".join(parts) or "no field in common")
    return reasons

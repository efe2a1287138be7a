"""One query and its candidates, as a small linkage that the model's stages can take."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.arrays import Ints
from linkage.classify.known import Known
from linkage.classify.weights import MatchWeights
from linkage.clean.column import Column, Counted
from linkage.clean.records import Records
from linkage.compare.fields import Comparer
from linkage.compare.vectors import EXACT, MISSING, Vectors
from linkage.job import Job
from linkage.mode import Mode
from linkage.record_keys import RecordKeys
from linkage.resolve.context import Context
from linkage.stages import Pairs

BACKGROUND = 200
Values = dict[str, tuple[str | None, int]]  # A query's values, each with its count in the register.


def query_pairs(
    register: Records, job: Job, weights: MatchWeights, query: Values, found: Ints, shift: float
) -> Pairs:
    """`shift` is the prior log-odds that a register's record is the query's, less the model's."""
    roster = RecordKeys.anonymous(1, len(found))
    columns = {name: _excerpt(c, *query[name], found) for name, c in register.columns.items()}
    records = Records(register.fields, columns, roster.starts, roster.rows)
    swaps, nests = (
        [pair for pair in pairs or [] if columns.keys() >= set(pair)]
        for pairs in (job.swaps, job.nests)
    )
    compare = weights.comparing(Comparer(records, swaps, nests), records)
    left, right = np.zeros(len(found), np.int32), roster.rows[1:]
    context = Context(roster.starts, Mode((bool(job.many),) * 2), shift=shift)
    return Pairs(
        roster, context, Known.none(), left, right, left, ("look-up",), lambda: compare(left, right)
    )


def _excerpt(column: Column, value: str | None, count: int, candidates: Ints) -> Column:
    """The query's value and the candidates'.

    Some other records share the rest of the count, so that frequencies have the right total, and
    comparators that learn from a column, such as TF-IDF, see what is usual in it.
    """
    codes = column.codes[candidates]
    present = np.unique(codes[codes >= 0])
    values, counts = column.values.take(present), column.counts[present].astype(float)
    own = -1 if value is None else pc.index(values, value).as_py()
    if value is not None and own < 0:
        own, values = len(values), pa.concat_arrays([values, pa.array([value], pa.string())])
        counts = np.append(counts, count)
    others = np.setdiff1d(column.codes[:BACKGROUND], np.append(present, -1))
    rest = (column.counts.sum() - counts.sum()) / max(len(others), 1)
    if own >= 0:
        counts[own] += 1
    return Counted(
        pa.concat_arrays([values, column.values.take(others)]),
        np.append(own, np.where(codes < 0, -1, np.searchsorted(present, codes))),
        np.append(counts, np.full(len(others), rest)),
    )


def reasons(vectors: Vectors, weights: MatchWeights, rivalled: np.ndarray) -> list[str]:
    """Name fields, never values. A near agreement is one that counts in the pair's favour."""
    grades = vectors.grades
    partial, helps = (grades != EXACT) & (grades != MISSING), weights.baseline.evidence(vectors) > 0
    findings = [
        ("same", vectors.names, grades == EXACT),
        ("similar", vectors.names, partial & helps),
        ("different", vectors.names, partial & ~helps),
        ("vetoed by", [veto.name for veto in weights.vetoes], weights.vetoed(vectors)),
    ]
    texts = []
    for pair in range(len(vectors)):
        parts = [
            f"{word} {', '.join(found)}"
            for word, names, holds in findings
            if (found := [name for name, row in zip(names, holds, strict=True) if row[pair]])
        ]
        parts += ["another record fits as well or better"] * bool(rivalled[pair])
        texts.append("; ".join(parts) or "no field in common")
    return texts

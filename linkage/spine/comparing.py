"""Compare groups of versions, such as a record with all that an entity is known by.

Each field takes the best outcome of any two of their versions. So a mover meets whichever address
agrees, and a version that lacks a given name cannot hide that the others have another.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.arrays import Ints, Mask, ranges
from linkage.clean.column import Column, Counted
from linkage.clean.records import Records
from linkage.compare import name_changes
from linkage.compare.fields import Comparer
from linkage.compare.vectors import UNKNOWN, Vectors
from linkage.engine import on_threads
from linkage.job import Field
from linkage.spine import index
from linkage.spine.database import Store
from linkage.spine.index import Tally
from linkage.spine.models import SpineModel
from linkage.spine.versions import Versions, random_sample

MOST_COMPARED = 256  # Pairs of versions for two groups. The latest versions are taken.
BACKGROUND = 1_000  # Versions that show a comparator what is usual, as TF-IDF needs.
SLICE = 20_000  # Pairs of groups.


@dataclass(frozen=True)
class Groups:
    """Positions among some versions, by group. Of a group's equal versions, one is listed."""

    members: Ints  # The latest of each group first.
    starts: Ints
    sizes: Ints

    @classmethod
    def of(cls, versions: Versions, groups: Ints) -> "Groups":
        members = versions.distinct_within(groups)
        members = members[np.lexsort((-versions.numbers[members], groups[members]))]
        sizes = np.bincount(groups[members])
        return cls(members, np.cumsum(sizes) - sizes, sizes)


@dataclass(frozen=True)
class Compared:
    """For each pair of groups, its two most alike versions and the best outcome of each field."""

    left: Ints
    right: Ints
    counts: Ints  # How many pairs of versions were compared.
    vectors: Vectors

    def __len__(self) -> int:
        return len(self.left)

    def __getitem__(self, at: Ints | Mask) -> "Compared":
        return Compared(self.left[at], self.right[at], self.counts[at], self.vectors[at])

    @classmethod
    def join(cls, parts: list["Compared"]) -> "Compared":
        left, right, counts = np.hstack([(p.left, p.right, p.counts) for p in parts])
        outcomes = np.hstack([part.vectors.outcomes for part in parts])
        return cls(left, right, counts, Vectors(parts[0].vectors.names, outcomes))

    def numbered(self, versions: Versions) -> "Compared":
        """From positions among the versions to their own numbers."""
        left, right = versions.numbers[self.left], versions.numbers[self.right]
        return Compared(left, right, self.counts, self.vectors)

    def best_of(self, starts: Ints, model: SpineModel) -> "Compared":
        """Make one of each run of pairs."""
        if len(starts) == len(self):
            return self
        weights, vectors = model.sorter.weights, self.vectors
        run = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(self)))
        alike = np.lexsort((-weights.log_odds(vectors), run))[starts]
        known = np.where(vectors.missing, np.int16(-1), vectors.outcomes.astype(np.int16))
        best = np.maximum.reduceat(known, starts, axis=1)
        vectors = Vectors(vectors.names, np.where(best < 0, UNKNOWN, best).astype(np.uint16))
        if weights.name_changes and name_changes.FIELD in vectors.names:
            kept = vectors.similarities([weights.name_changes.surname])[0] >= name_changes.CHANGED
            vectors.outcomes[vectors.names.index(name_changes.FIELD), kept] = UNKNOWN
        counts = np.add.reduceat(self.counts, starts)
        return Compared(self.left[alike], self.right[alike], counts, vectors)


class Comparison:
    """Some versions, ready to be compared as if the whole spine were at hand."""

    def __init__(
        self, store: Store, model: SpineModel, versions: Versions, arriving: Tally | None = None
    ) -> None:
        """`arriving` counts the values of records that the spine's frequencies lack as yet."""
        self.model, self.versions, job = model, versions, model.job
        columns = _with_frequencies(store, versions, job.fields, arriving)
        bounds, rows = np.array([0, len(versions)]), np.arange(len(versions))
        records = Records(job.fields, columns, bounds, rows)
        comparer = Comparer(records, job.swaps or [], job.nests or [])
        self._compare = model.sorter.weights.comparing(comparer, records)

    def pairs(self, left: Ints, right: Ints) -> Compared:
        return Compared(left, right, np.ones_like(left), self._compare(left, right))

    def between(self, groups: Groups, a: Ints, b: Ints) -> Compared:
        def compared(at: slice) -> Compared:
            ours, theirs = groups.sizes[a[at]], groups.sizes[b[at]]
            ours = np.minimum(ours, np.maximum(MOST_COMPARED // theirs, int(MOST_COMPARED**0.5)))
            theirs = np.minimum(theirs, MOST_COMPARED // ours)
            counts = ours * theirs
            pair = np.repeat(np.arange(len(counts)), counts)
            first, second = np.divmod(ranges(np.zeros_like(counts), counts), theirs[pair])
            left = groups.members[groups.starts[a[at]][pair] + first]
            right = groups.members[groups.starts[b[at]][pair] + second]
            return self.pairs(left, right).best_of(np.cumsum(counts) - counts, self.model)

        slices = [slice(start, start + SLICE) for start in range(0, max(len(a), 1), SLICE)]
        return Compared.join([*on_threads(compared, slices)])


def _with_frequencies(
    store: Store, versions: Versions, fields: dict[str, Field], arriving: Tally | None
) -> dict[str, Column]:
    columns = {name: versions.columns[name] for name in fields}
    counted = {n: c.items[0] if fields[n].alternatives else c for n, c in columns.items()}
    keys = {
        name: np.append(index.value_keys(name, values), index.field_key(name))
        for name, values in counted.items()
    }
    held = index.frequencies(store, np.concatenate([*keys.values()]))
    for name, field in fields.items():
        counts = held.of(keys[name]) + (arriving.of(keys[name]) if arriving else 0)
        values, own = counted[name], columns[name]
        known = Counted(values.values, values.codes, counts[:-1], float(counts[-1]))
        if field.alternatives:
            columns[name] = Counted(own.values, own.codes, own.counts, counted_items=known)
        elif field.type.free_text or field.type.graded or field.type.categorical:
            columns[name] = _with_background(known, _background(store).columns[name])
        else:
            columns[name] = known
    return columns


def _background(store: Store) -> Versions:
    key = "background", store.catalog.last_entity, len(store.catalog.fields)
    if key not in store.cache:
        store.cache[key] = random_sample(store, BACKGROUND)
    return store.cache[key]


def _with_background(column: Counted, background: Column) -> Column:
    """Other values of the spine share the holders that these values leave."""
    others = background.values.filter(pc.invert(pc.is_in(background.values, column.values)))
    rest = max(column.total - column.counts.sum(), 0) / max(len(others), 1)
    values = pa.concat_arrays([column.values, others])
    counts = np.append(column.counts, np.full(len(others), rest))
    return Counted(values, column.codes, counts, column.total)

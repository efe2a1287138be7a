"""A finished linkage, as data. `linkage.Run` adds what a user does with it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa

from linkage import stages
from linkage.arrays import Ints, find
from linkage.classify.assign import Assignments
from linkage.classify.electre_tri import Sorter
from linkage.classify.known import CLASSES, MATCH, NONMATCH, Known
from linkage.compare.candidates import UNBLOCKED, Candidates
from linkage.compare.vectors import UNKNOWN, Vectors
from linkage.errors import InputError
from linkage.job import Job
from linkage.listing import Listing
from linkage.mode import Mode
from linkage.record_keys import RecordKeys
from linkage.resolve.context import Context
from linkage.resolve.households import linked_households


@dataclass(frozen=True, repr=False)
class Result:
    job: Job
    sorter: Sorter
    planned: bool  # Whether the passes were planned from the data.
    roster: RecordKeys
    context: Context
    known: Known
    training_labels: Known  # The known pairs that the model was fitted with.
    candidates: Candidates
    assignments: Assignments
    clusters: Ints  # For each record, one record of its entity.
    homes: Ints | None  # Each record's address, as a number.
    originals: Ints | None  # The first of each record's exact copies, if any record has one.
    swapped: Ints  # The keys of the pairs whose fields were compared crosswise.
    inputs: Sequence[Any]  # Paths or frames. Frames are never saved.
    info: dict[str, Any]  # What run.json holds.

    @property
    def mode(self) -> Mode:
        return Mode.of(self.job, len(self.roster.names))

    @property
    def classes(self) -> Ints:
        """Each candidate's class, as a position in CLASSES."""
        return self.assignments["class"]

    def list_links(self, nonmatches: bool = False) -> Listing:
        """The table of links.csv."""
        chosen = nonmatches | (self.classes != NONMATCH)
        return stages.list_links(self.roster, self.candidates, self.assignments, chosen)

    def list_entities(self) -> Listing:
        """The table of entities.csv."""
        return stages.list_entities(self.roster, self.candidates, self.assignments, self.clusters)

    def list_households(self) -> Listing:
        """The table of households.csv."""
        if self.homes is None:
            raise InputError("Households need two files, and a job whose `household` names fields.")
        matches = self.candidates[self.classes == MATCH]
        numbers = linked_households(self.homes, self.roster.bounds[1], matches.left, matches.right)
        numbers = numbers[self.roster.records]
        return Listing.of_records(self.roster, {"household": pa.array(numbers, mask=numbers < 0)})

    def entity_numbers(self) -> Ints:
        """Each row's entity, from 1."""
        return stages.entity_numbers(self.roster, self.clusters)

    def counts(self) -> dict[str, int]:
        """Records, pairs by class, and entities. Pairs too unlike to keep are nonmatches."""
        _, possible, match = np.bincount(self.classes, minlength=len(CLASSES)).tolist()
        compared = max(sum(one["new_pairs"] for one in self.info["passes"]), len(self.candidates))
        return {
            "records": len(self.clusters),
            "compared": compared,
            "nonmatch": compared - possible - match,
            "possible": possible,
            "match": match,
            "entities": int((self.clusters == np.arange(len(self.clusters))).sum()),
        }

    def settled(self, rows_a: Ints, rows_b: Ints, classes: Ints, reason: str) -> Self:
        """The result once these pairs' classes are known too. The model stays as it is."""
        a, b = self.roster.records[rows_a], self.roster.records[rows_b]
        return self.knowing(self.known.adding(a, b, classes, reason, overrule=True))

    def knowing(self, known: Known) -> Self:
        """Classify and resolve again. A known pair that was never compared has no similarities."""
        keys, names = self.candidates.keys, self.candidates.vectors.names
        left, right = (side[find(keys, known.keys) < 0] for side in known.pairs())
        unknown = Vectors(names, np.full((len(names), len(left)), UNKNOWN, np.uint16))
        pairs = self.candidates.adding(
            Candidates(left, right, np.full(len(left), UNBLOCKED, np.uint8), unknown)
        )
        own = np.append(self.assignments["own"], np.float32(0))[find(keys, pairs.keys)]
        vectors = stages.ComparisonVectors(self.roster, self.context, known, pairs)
        scores = stages.score(vectors, self.sorter, self.job.method, own)
        entities = stages.resolve(stages.classify(vectors, self.sorter, self.job.method, scores))
        return replace(
            self,
            known=known,
            candidates=pairs,
            assignments=entities.decisions.assignments,
            clusters=entities.clusters,
        )

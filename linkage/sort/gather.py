"""Gather the candidates: strict passes over everything, then loose ones over what is left."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from linkage.arrays import Floats, Ints
from linkage.block.agreement import guessed_agreement, missed_share, observed_agreement
from linkage.block.index import Index, build_index, refuse_too_many, slices
from linkage.block.keys import Keys
from linkage.block.neighbours import shared_partner_index
from linkage.block.plan import plain_links, plan
from linkage.clean.records import Records, pair_count
from linkage.compare.vectors import Compare
from linkage.engine import Engine, in_chunks, on_threads
from linkage.errors import InputError
from linkage.job import Job, Pass
from linkage.progress import Progress
from linkage.sort.candidates import UNBLOCKED, Candidates, Scan
from linkage.sort.context import Context
from linkage.sort.evidence import Evidence
from linkage.sort.households import Moves, number_homes
from linkage.sort.known import Known
from linkage.sort.teacher import fit_teacher

MAX_PAIRS = 5 * 10**9
SURE = 0.99
LINKS_PER_PLAIN = 10  # In dirty files, few links agree exactly on three fields.
TRAINED_ON = 40_000  # Left records, if some pass is for them alone.
# How many pairs we would compare to find one more link. At first few: leftovers come cheaper.
STRICT_WORTH, LOOSE_WORTH = 60.0, 700.0


@dataclass(frozen=True)
class Gathered:
    """What blocking has found so far. It holds no value from the records."""

    candidates: Candidates
    teacher: Evidence
    job: Job  # With the passes as used.
    yields: list[dict[str, Any]] = field(default_factory=list)
    leftover_share: float = 1.0  # The share of all pairs that the leftover passes could reach.
    missed_share: float | None = None

    @property
    def examples(self) -> slice:
        """The pairs to train on: those of the records for which every pass was run."""
        if not any(one.training for one in self.job.passes or []):
            return slice(None)
        return slice(int(np.searchsorted(self.candidates.left, np.int32(TRAINED_ON))))

    @property
    def strict_passes(self) -> int:
        return sum(not entry["leftover"] for entry in self.yields)


@dataclass
class Gatherer:
    records: Records
    job: Job
    compare: Compare
    known: Known
    engine: Engine = on_threads
    progress: Progress = field(default_factory=Progress)

    @cached_property
    def keys(self) -> Keys:
        return Keys(self.records)

    @cached_property
    def context(self) -> Context:
        return Context.of(self.records.bounds, self.job.many)

    @cached_property
    def homes(self) -> Ints | None:
        fields = self.job.household if len(self.records.bounds) == 3 else None
        return number_homes(self.records, fields) if fields else None

    @property
    def most_kept(self) -> int:
        """Each pair that looks alike takes about 200 bytes until the run ends."""
        return 50_000_000 + 3 * len(self.records)

    @cached_property
    def surplus(self) -> int:
        """About how many links there are beyond one for each record, as in large entities."""
        plain = plain_links(self.keys, self.job.groups or []) if self.context.clustered else 0
        if plain > self.most_kept:
            raise InputError(
                f"About {plain:,} pairs are plainly duplicates, and the limit is "
                f"{self.most_kept:,}. Keep one of each set of identical rows."
            )
        return LINKS_PER_PLAIN * max(plain - len(self.records), 0)

    @property
    def budget(self) -> float:
        """Small jobs can afford far more pairs for each record than large ones."""
        records = self.records
        per_record = 3 if self.context.clustered else 1.0
        return self.job.pair_budget or 250_000 + min(per_record * len(records), 200 * records.lefts)

    def strict(self, teacher: Evidence | None = None, own: Index | None = None) -> Gathered:
        """Run the user's own pairs, the job's passes, or else passes chosen from the data."""
        job, records = self.job, self.records
        if own or job.passes is not None:
            job = job.completed(leftover_passes=job.leftover_passes or [])
        else:
            agreement = guessed_agreement(self.keys, job)
            worth = STRICT_WORTH * (len(records) / 2 + 50_000)
            passes = plan(self.keys, records, agreement, self.budget, worth, surplus=self.surplus)
            if self.context.one_to_one and all(one.keys for one in passes):
                # Relatives are the sorter's best examples of nonmatches, but a sample will do.
                passes += [Pass(keys=g, max_block=1000, training=True) for g in job.groups or []]
            job = job.completed(passes=passes)
        indexes = {"the given index": own} if own else self._indexes(records, job.passes or [])
        compare = self._comparing(Moves.none(self.homes))
        teacher = teacher or fit_teacher(records, job, [*indexes.values()], compare, self.known)
        settled = Scan([Index.of_pairs(*self.known.pairs())], compare, first_pass=UNBLOCKED)
        found = Gathered(settled((0, len(records)))[0], teacher, job)
        ours, theirs = found.candidates.vectors.names, teacher.baseline.names
        if ours != theirs:
            raise InputError(
                f"The model is for the fields {', '.join(theirs)}, but this job has "
                f"{', '.join(ours)}. Give it the job.toml that it was fitted with."
            )
        return self._scanned(found, indexes, compare, leftover=False)

    def loose(self, found: Gathered) -> Gathered:
        """Block again, more loosely, the records that have no sure partner."""
        records, job, pairs = self.records, found.job, found.candidates
        sure = self._probability(found) > SURE
        left, right = pairs.left[sure], pairs.right[sure]
        free = np.ones(len(records), bool)
        if not self.context.clustered:
            free[left] = free[right] = False
        rest = np.flatnonzero(free).astype(np.int32)
        leftovers = records.take(rest)

        if job.leftover_passes is None:
            job = job.completed(leftover_passes=self._loose_passes(found, leftovers, sure))
        indexes = self._indexes(leftovers, job.leftover_passes or [])
        indexes = {name: index.renumbered(rest) for name, index in indexes.items()}
        moves = None if self.homes is None else Moves.of(self.homes, left, right)
        if moves:
            moves.mark(pairs.left, pairs.right, pairs.vectors)
            if job.leftover_passes:
                indexes["linked households"] = moves.index(rest, records.lefts)
        share = pair_count(leftovers.bounds) / max(pair_count(records.bounds), 1)
        found = replace(found, job=job, leftover_share=share)
        found = self._scanned(found, indexes, self._comparing(moves), leftover=True)

        likely = self._own_log_odds(found) > (-1 if self.context.clustered else 0)
        left, right = found.candidates.left[likely], found.candidates.right[likely]
        if len(records.bounds) != 3 and job.leftover_passes:
            indexes = {"a shared partner": shared_partner_index(left, right)}
            found = self._scanned(found, indexes, self.compare, leftover=True)
        if len(left) == 0 or not job.passes:
            return found
        return replace(found, missed_share=missed_share(self.keys, job, left, right))

    def _loose_passes(self, found: Gathered, leftovers: Records, sure: np.ndarray) -> list[Pass]:
        done, links = found.job.passes or [], int(sure.sum())
        if links == 0 or not all(one.keys for one in done):
            return []
        left, right = found.candidates.left[sure], found.candidates.right[sure]
        agreement = observed_agreement(self.keys, found.job, left, right)
        budget, worth = self.budget + 125_000, LOOSE_WORTH * (links + 60_000)
        if self.context.clustered:
            # No record leaves, so passes stay dear; but large entities have many links to find.
            budget, worth = budget + 5 * min(links, 400_000), LOOSE_WORTH * (0.7 * links + 60_000)
        return plan(self.keys, leftovers, agreement, budget, worth, done, self.surplus)

    def _comparing(self, moves: Moves | None) -> Compare:
        return moves.extending(self.compare) if moves else self.compare

    def _own_log_odds(self, found: Gathered) -> Floats:
        pairs = found.candidates
        log_odds = in_chunks(lambda at: found.teacher.log_odds(pairs.vectors[at]), len(pairs))
        return self.known.applied(pairs.left, pairs.right, log_odds)

    def _probability(self, found: Gathered) -> Floats:
        pairs, links = found.candidates, self.context.expected_links(found.teacher.baseline.prior)
        return self.context.rivals(
            pairs.left, pairs.right, self._own_log_odds(found), links
        ).probability

    def _indexes(self, records: Records, passes: list[Pass]) -> dict[str, Index]:
        keys = self.keys.make(name for one in passes for name in one.keys)
        built = self.engine(
            lambda one: build_index(records, [keys[name] for name in one.keys], one.max_block),
            passes,
            meanwhile=lambda: self.homes,
        )
        shown = self.progress.track("Blocking", built, len(passes))
        indexes = [
            i.before(TRAINED_ON) if p.training else i for p, i in zip(passes, shown, strict=True)
        ]
        refuse_too_many(passes, indexes, MAX_PAIRS)
        names = [*map(str, passes)]  # Two passes may differ only in `max_block`.
        names = [name + " again" * names[:n].count(name) for n, name in enumerate(names)]
        return dict(zip(names, indexes, strict=True))

    def _scanned(
        self, found: Gathered, indexes: dict[str, Index], compare: Compare, leftover: bool
    ) -> Gathered:
        """Add what the indexes make, slice by slice."""
        settled = found.candidates.keys if leftover else None
        hopeless = self.context.hopeless(found.teacher.baseline.prior)
        scan = Scan(
            [*indexes.values()], compare, found.teacher, hopeless, len(found.yields), settled
        )
        spans = slices(scan.indexes)
        parts, made, kept = [found.candidates[:0]], np.zeros(len(indexes), np.int64), 0
        for part, counts in self.progress.track("Comparing", self.engine(scan, spans), len(spans)):
            parts.append(part)
            made, kept = made + counts, kept + len(part)
            if kept > self.most_kept:
                raise InputError(f"Over {self.most_kept:,} pairs look alike. Add a telling column.")
        new = Candidates.join(parts)
        if len(self.records.bounds) > 3:  # Two records of one file may share a partner.
            new = new[new.right >= self.records.first_partner(new.left)]
        yields = [
            {"keys": name, "leftover": leftover, "pairs": index.pair_count, "new_pairs": int(count)}
            for (name, index), count in zip(indexes.items(), made, strict=True)
        ]
        # A labelled pair is credited to the pass that makes it, if one does.
        merged = found.candidates.adding(new) if leftover else new.adding(found.candidates)
        return replace(found, candidates=merged, yields=found.yields + yields)

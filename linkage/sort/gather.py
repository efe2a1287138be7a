"""Gather the candidates: strict passes over everything, then loose ones over what is left."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from linkage.arrays import Ints, find, firsts, pair_keys, ranges
from linkage.block.index import Index, build_index, refuse_too_many, slices
from linkage.block.plan import Planner, covered
from linkage.clean.groups import evidence_cap
from linkage.clean.records import Records, pair_count
from linkage.compare.vectors import Vectors
from linkage.engine import Engine, on_threads
from linkage.errors import InputError
from linkage.job import Job, Pass
from linkage.progress import Progress
from linkage.sort.candidates import UNBLOCKED, Candidates, Scan
from linkage.sort.context import Context
from linkage.sort.evidence import Evidence, Group
from linkage.sort.known import Known
from linkage.sort.teacher import fit_teacher, random_pairs
import os


def E(k, d):
    return float(os.environ.get(k, d))


MAX_PAIRS, MAX_KEPT = 5 * 10**9, 3 * 10**8
SAMPLE_RECORDS, SAMPLE_PAIRS = 8000, 200_000
SURE = 0.99


@dataclass(frozen=True)
class Gathered:
    """What blocking has found so far. It holds no value from the records."""

    candidates: Candidates
    teacher: Evidence
    job: Job  # With the passes as used.
    yields: list[dict[str, Any]]
    leftover_share: float = 1.0  # The share of all pairs that the leftover passes could reach.
    missed_share: float | None = None

    @property
    def strict_passes(self) -> int:
        return sum(not entry["leftover"] for entry in self.yields)


@dataclass
class Gatherer:
    records: Records
    job: Job
    compare: Callable[[Ints, Ints], Vectors]
    known: Known
    engine: Engine = on_threads
    progress: Progress = field(default_factory=Progress)

    @cached_property
    def planner(self) -> Planner:
        return Planner(self.records, self.job.groups or [], self.job.seed)

    @cached_property
    def context(self) -> Context:
        return Context.of(self.records.bounds, self.job.many)

    @property
    def budget(self) -> float:
        """Small jobs can afford far more pairs for each record than large ones."""
        records = self.records
        per_record = E("PR", 1.0) if self.context.one_to_one else 3
        lefts = len(records) if records.within else records.bounds[-2]
        return self.job.pair_budget or 250_000 + min(per_record * len(records), 200 * lefts)

    def strict(self, teacher: Evidence | None = None, own: Index | None = None) -> Gathered:
        """Run the user's own pairs, the job's passes, or else passes chosen from the data."""
        passes = self.job.passes
        if own:
            passes = [Pass(keys=["the given index"])]
        elif passes is None:
            agreement = self.planner.guessed_agreement()
            worth = E("W1", 30) * (len(self.records) + 100_000)
            passes = self.planner.plan(self.records, agreement, self.budget, worth, done=[])
        indexes = [own] if own else self._indexes(self.records, passes)
        settled = Index.of_pairs(*self.known.pairs())
        teacher = teacher or self._teacher(indexes)
        candidates, made = self._scan(Scan(indexes, self.compare, teacher))
        if settled.pair_count:
            extra, _ = Scan([settled], self.compare, first_pass=UNBLOCKED)((0, len(self.records)))
            candidates = candidates.adding(extra)
        job = self.job
        if own or job.passes is not None:
            job = job.completed(leftover_passes=job.leftover_passes or [])
        job = job if own else job.completed(passes=passes)
        return Gathered(candidates, teacher, job, _yields(passes, indexes, made, leftover=False))

    def loose(self, so_far: Gathered) -> Gathered:
        found, teacher, job = so_far.candidates, so_far.teacher, so_far.job
        log_odds = self.known.applied(found.left, found.right, teacher.log_odds(found.vectors))
        links = self.context.expected_links(teacher.baseline.prior)
        probability = self.context.rivals(found.left, found.right, log_odds, links).probability
        sure = found.left[probability > SURE], found.right[probability > SURE]
        free = np.ones(len(self.records), bool)
        if not self.context.clustered:
            free[np.concatenate(sure)] = False
        rest = np.flatnonzero(free).astype(np.int32)
        leftovers = self.records.take(rest)

        done, passes, missed = job.passes or [], job.leftover_passes, None
        if len(sure[0]) and self.records.fields and done:
            agreement = self.planner.observed_agreement(*sure, done + (passes or []))
            if passes is None and done[0].keys:
                budget = E("B2", 1.5) * self.budget + (
                    0 if self.context.one_to_one else E("B3", 5) * min(len(sure[0]), 400_000)
                )
                passes = self.planner.plan(
                    leftovers, agreement, budget, E("W2", 2000) * (len(sure[0]) + 20_000), done
                )
            missed = float(1 - covered(agreement, done + (passes or [])).mean())
        passes = passes or []
        indexes = [index.renumbered(rest) for index in self._indexes(leftovers, passes)]
        scan = Scan(indexes, self.compare, teacher, len(so_far.yields), found.keys)
        extra, made = self._scan(scan)
        found, yields = found.adding(extra), _yields(passes, indexes, made, leftover=True)
        if len(self.records.bounds) != 3:
            found, entry = self._neighbours(found, teacher, len(so_far.yields) + len(yields))
            yields += entry
        share = pair_count(leftovers.bounds) / max(pair_count(self.records.bounds), 1)
        job = job.completed(leftover_passes=passes)
        return Gathered(found, teacher, job, so_far.yields + yields, share, missed)

    def _neighbours(
        self, found: Candidates, teacher: Evidence, number: int
    ) -> tuple[Candidates, list[dict[str, Any]]]:
        """Compare records that are likely to match the same third, so that groups are seen whole."""
        likely = teacher.log_odds(found.vectors) > E("NB", -1)
        left, right = found.left[likely], found.right[likely]
        ends = np.sort(pair_keys(np.append(left, right), np.append(right, left)))
        starts = np.flatnonzero(firsts(ends >> 32))
        sizes = np.diff(starts, append=len(ends))
        starts, sizes = starts[sizes <= 100], sizes[sizes <= 100]
        at, members = ranges(starts, sizes), ends.astype(np.int32)
        at_order = np.argsort(members[at], kind="stable")
        later = (np.repeat(starts + sizes, sizes) - at - 1)[at_order]
        index = Index(members[at][at_order], at[at_order] + 1, later, members)
        scan = Scan([index], self.compare, teacher, number, found.keys)
        extra, made = self._scan(scan)
        extra = extra[extra.right >= self.records.first_partner(extra.left)]
        return found.adding(extra), _yields([Pass(keys=["a shared partner"])], [index], made, True)

    def _indexes(self, records: Records, passes: list[Pass]) -> list[Index]:
        keys = [self.planner.keys(one.keys) for one in passes]
        built = on_threads(
            lambda n: build_index(records, keys[n], passes[n].max_block), range(len(keys))
        )
        indexes = list(self.progress.track("Blocking", built, len(passes)))
        refuse_too_many(passes, indexes, MAX_PAIRS)
        return indexes

    def _scan(self, scan: Scan) -> tuple[Candidates, Ints]:
        spans = slices(scan.indexes, len(self.records))
        parts, made = [], np.zeros(len(scan.indexes), np.int64)
        for part, counts in self.progress.track("Comparing", self.engine(scan, spans), len(spans)):
            parts.append(part)
            made += counts
            if sum(map(len, parts)) > MAX_KEPT:
                raise InputError(f"Over {MAX_KEPT:,} pairs look alike. Add a telling column.")
        return Candidates.join(parts), made

    def _teacher(self, indexes: list[Index]) -> Evidence:
        records = self.records
        stop = int(min(SAMPLE_RECORDS, len(records) if records.within else records.bounds[-2]))
        while stop > 1 and sum(i.pair_count_before(stop) for i in indexes) > 5 * SAMPLE_PAIRS:
            stop //= 2
        sample, _ = Scan(indexes, self.compare)((0, stop))
        others = self.compare(*random_pairs(records, sample, stop, self.job.seed))
        groups = tuple(Group(tuple(g), evidence_cap(records, g)) for g in self.job.groups or [])

        def probability(log_odds: np.ndarray, links: float) -> np.ndarray:
            log_odds = self.known.applied(sample.left, sample.right, log_odds)
            return self.context.rivals(sample.left, sample.right, log_odds, links, stop).probability

        return fit_teacher(
            sample, others, pair_count(records.bounds, stop), groups, probability, 0.3 * stop
        )


def _yields(
    passes: list[Pass], indexes: list[Index], made: Ints, leftover: bool
) -> list[dict[str, Any]]:
    return [
        {"keys": str(one), "leftover": leftover, "pairs": index.pair_count, "new_pairs": int(new)}
        for one, index, new in zip(passes, indexes, made, strict=True)
    ]

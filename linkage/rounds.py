"""Find the candidates in rounds: strict passes over all records, then loose ones over the rest.

Each round compares the pairs that it makes, and keeps those that could still be links.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from linkage.arrays import Floats, Ints, Mask, find, pair_keys
from linkage.block.agreement import guessed_agreement, observed_agreement
from linkage.block.index import Index, build_index, merged_pairs, refuse_too_many, slices
from linkage.block.keys import Keys
from linkage.block.neighbours import shared_partner_index
from linkage.block.plan import plain_links, plan
from linkage.classify.known import Known
from linkage.classify.mixture import Mixture
from linkage.classify.weights import MatchWeights
from linkage.clean.records import Records, pair_count
from linkage.compare.candidates import UNBLOCKED, Candidates
from linkage.compare.vectors import Compare, Vectors
from linkage.engine import Engine, in_chunks, on_threads
from linkage.errors import InputError
from linkage.job import Job, Pass
from linkage.mode import Mode
from linkage.progress import Progress
from linkage.resolve.context import Context
from linkage.resolve.households import FIELD, Moves, number_homes

MAX_PAIRS = 5 * 10**9
SURE = 0.99
LINKS_PER_PLAIN = 10  # In dirty files, few links agree exactly on three fields.
TRAINED_ON = 40_000  # Left records, if some pass is for them alone.
# How many pairs we would compare to find one more link. At first few: leftovers come cheaper.
STRICT_WORTH, LOOSE_WORTH = 60.0, 700.0


class Estimated(NamedTuple):
    weights: MatchWeights
    mixture: Mixture | None = None
    notes: Sequence[str] = ()


# Gives the match weights once the strict passes are known: by EM, or from a frozen model.
Estimate = Callable[[Records, Job, Sequence[Index], Compare, Known], Estimated]
Wanted = Callable[[Vectors], Mask]  # Pairs to keep, however unlike the match weights find them.


@dataclass(frozen=True)
class Scan:
    """Block, compare and filter a run of left records. Pure, so any engine can map it."""

    indexes: Sequence[Index]
    compare: Compare
    weights: MatchWeights | None = None  # Without them, every pair is kept.
    least_log_odds: float = 0
    first_pass: int = 0
    seen: Ints | None = None  # The sorted keys of pairs that need no second look.
    wanted: Wanted | None = None

    def __call__(self, span: tuple[int, int]) -> tuple[Candidates, Ints]:
        """The pairs kept, and how many new pairs each pass made."""
        left, right, passes = merged_pairs(self.indexes, *span)
        if self.seen is not None:
            nearby = slice(*np.searchsorted(self.seen, np.array(span) << 32))
            new = np.flatnonzero(find(self.seen[nearby], pair_keys(left, right)) < 0)
            left, right, passes = left[new], right[new], passes[new]
        made = np.bincount(passes, minlength=len(self.indexes))
        found = Candidates(
            left, right, passes + np.uint8(self.first_pass), self.compare(left, right)
        )
        if self.weights is None:
            return found, made
        kept = self.weights.log_odds(found.vectors) > self.least_log_odds
        if self.wanted:
            kept |= self.wanted(found.vectors)
        return found[np.flatnonzero(kept)], made


@dataclass(frozen=True)
class Found:
    """What the rounds have found so far. It holds no value from the records."""

    candidates: Candidates
    weights: MatchWeights
    job: Job  # With the passes as used.
    mixture: Mixture | None = None
    notes: Sequence[str] = ()
    yields: list[dict[str, Any]] = field(default_factory=list)
    leftover_share: float = 1.0  # The share of all pairs that the leftover passes could reach.
    missed_share: float | None = None
    missed_by_user: bool = False  # Whether those links are ones that planned passes would find.


@dataclass
class Rounds:
    """Passes that the job does not give are planned from the data."""

    records: Records
    job: Job
    compare: Compare
    known: Known
    engine: Engine = on_threads
    progress: Progress = field(default_factory=Progress)
    wanted: Wanted | None = None

    @cached_property
    def keys(self) -> Keys:
        return Keys(self.records)

    @cached_property
    def mode(self) -> Mode:
        return self.records.mode(self.job)

    @cached_property
    def homes(self) -> Ints | None:
        fields = self.job.household if self.mode.bipartite else None
        return number_homes(self.records, fields) if fields else None

    def context(self, weights: MatchWeights) -> Context:
        records = self.records
        return Context.of(records.population, self.mode, weights, whole=records.whole)

    def strict(self, estimate: Estimate, own: Index | None = None) -> Found:
        """Run the user's own pairs, or else the strict passes."""
        job, records = self.job, self.records
        if own or job.passes is not None:
            job = job.completed(leftover_passes=job.leftover_passes or [])
        else:
            job = job.completed(passes=self.plan_strict())
        indexes = {"the given index": own} if own else self._indexes(records, job.passes or [])
        compare = self._comparing(Moves.none(self.homes))
        weights, mixture, notes = estimate(records, job, [*indexes.values()], compare, self.known)
        compare = weights.comparing(compare, records)
        known, _ = Scan([Index.of_pairs(*self.known.pairs())], compare, first_pass=UNBLOCKED)(
            (0, len(records))
        )
        return self._scanned(
            Found(known, weights, job, mixture, notes), indexes, compare, leftover=False
        )

    def leftover(self, found: Found) -> Found:
        """Block again, more loosely, the records that have no sure partner."""
        records, job, pairs = self.records, found.job, found.candidates
        rivals = self.context(found.weights).rivals(pairs.left, pairs.right, self.log_odds(found))
        sure = rivals.probability > SURE
        left, right = pairs.left[sure], pairs.right[sure]
        rest = self.free_records(left, right)
        leftovers = records.take(rest)

        if job.leftover_passes is None:
            job = job.completed(leftover_passes=self._plan_leftover(found, leftovers, sure))
        indexes = self._indexes(leftovers, job.leftover_passes or [])
        indexes = {name: index.renumbered(rest) for name, index in indexes.items()}
        moves = None
        if self.homes is not None and FIELD in found.weights.fields:
            moves = Moves.of(self.homes, left, right)
            moves.mark(pairs.left, pairs.right, pairs.vectors)
            if job.leftover_passes:
                indexes["linked households"] = moves.index(rest, records.lefts)
        share = pair_count(leftovers.bounds) / max(pair_count(records.bounds), 1)
        found = replace(found, job=job, leftover_share=share)
        compare = found.weights.comparing(self._comparing(moves), records)
        found = self._scanned(found, indexes, compare, leftover=True)

        if not self.mode.bipartite and job.leftover_passes:
            likely = found.candidates[self.likely(found)]
            indexes = {"a shared partner": shared_partner_index(likely.left, likely.right)}
            found = self._scanned(found, indexes, compare, leftover=True)
        return found

    def free_records(self, left: Ints, right: Ints) -> Ints:
        """All but those that these sure links give the one partner that the other file can."""
        free = np.ones(len(self.records), bool)
        if not self.mode.clustered:
            for side, partners_repeat in zip((right, left), self.mode.repeats, strict=True):
                free[side] = partners_repeat
        return np.flatnonzero(free).astype(np.int32)

    def likely(self, found: Found) -> Mask:
        """The candidates that the match weights alone take for links. A cluster can lift a pair."""
        return self.log_odds(found) > (-1 if self.mode.clustered else 0)

    @property
    def most_kept(self) -> int:
        """Each pair that looks alike takes about 200 bytes until the run ends."""
        return 50_000_000 + 3 * len(self.records)

    def require_room(self, duplicates: int) -> None:
        if duplicates > self.most_kept:
            raise InputError(
                f"About {duplicates:,} pairs are plainly duplicates, and the limit is "
                f"{self.most_kept:,}. Keep one of each set of identical rows."
            )

    @cached_property
    def _surplus(self) -> int:
        """About how many links there are beyond one for each record, as in large entities."""
        plain = (
            plain_links(self.keys, self.job.groups or [])
            if any(self.mode.repeats) or self.mode.clustered
            else 0
        )
        self.require_room(plain)
        return LINKS_PER_PLAIN * max(plain - len(self.records), 0)

    @property
    def _budget(self) -> float:
        """Small jobs can afford far more pairs for each record than large ones."""
        records = self.records
        per_record = 3 if self.mode.clustered else 1.0
        return self.job.pair_budget or 250_000 + min(per_record * len(records), 200 * records.lefts)

    def plan_strict(self) -> list[Pass]:
        agreement = guessed_agreement(self.keys, self.job)
        worth = STRICT_WORTH * (len(self.records) / 2 + 50_000)
        passes = plan(self.keys, self.records, agreement, self._budget, worth, [], self._surplus)
        related = self.mode.constrained or self.records.anchors.own
        if related and all(one.keys for one in passes):
            # Relatives are the sorter's best examples of nonmatches, but a sample will do.
            passes += [Pass(keys=g, max_block=1000, training=True) for g in self.job.groups or []]
        return passes

    def _plan_leftover(self, found: Found, leftovers: Records, sure: Mask) -> list[Pass]:
        done, links = found.job.passes or [], int(sure.sum())
        if links == 0 or not all(one.keys for one in done):
            return []
        left, right = found.candidates.left[sure], found.candidates.right[sure]
        agreement = observed_agreement(self.keys, found.job, left, right)
        budget, worth = self._budget + 125_000, LOOSE_WORTH * (links + 60_000)
        if self.mode.clustered:
            # No record leaves, so passes stay dear; but large entities have many links to find.
            budget, worth = budget + 5 * min(links, 400_000), LOOSE_WORTH * (0.7 * links + 60_000)
        return plan(self.keys, leftovers, agreement, budget, worth, done, self._surplus)

    def _comparing(self, moves: Moves | None) -> Compare:
        return moves.extending(self.compare) if moves else self.compare

    def log_odds(self, found: Found) -> Floats:
        pairs, shift = found.candidates, self.context(found.weights).shift
        log_odds = in_chunks(lambda at: found.weights.log_odds(pairs.vectors[at]), len(pairs))
        return self.known.applied(pairs.left, pairs.right, log_odds + shift)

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
        self, found: Found, indexes: dict[str, Index], compare: Compare, leftover: bool
    ) -> Found:
        """Add what the indexes make, slice by slice."""
        weights, seen = found.weights, found.candidates.keys if leftover else None
        least = self.context(weights).least_log_odds(weights.prior)
        scan = Scan(
            [*indexes.values()], compare, weights, least, len(found.yields), seen, self.wanted
        )
        spans = slices(scan.indexes)
        parts, made, kept = [found.candidates[:0]], np.zeros(len(indexes), np.int64), 0
        for part, counts in self.progress.track("Comparing", self.engine(scan, spans), len(spans)):
            parts.append(part)
            made, kept = made + counts, kept + len(part)
            if kept > self.most_kept:
                raise InputError(
                    f"Over {self.most_kept:,} pairs look alike. Add a column that tells more."
                )
        new = Candidates.join(parts)
        if len(self.mode.repeats) > 2:  # Two records of one file may share a partner.
            new = new[new.right >= self.records.first_partner(new.left)]
        yields = [
            {"keys": name, "leftover": leftover, "pairs": index.pair_count, "new_pairs": int(count)}
            for (name, index), count in zip(indexes.items(), made, strict=True)
        ]
        # A labelled pair is credited to the pass that makes it, if one does.
        merged = found.candidates.adding(new) if leftover else new.adding(found.candidates)
        return replace(found, candidates=merged, yields=found.yields + yields)

"""Fit Fellegi-Sunter without labels: u from random pairs, m by EM on a sample of candidates."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from linkage.arrays import Floats, Ints, Mask, find, pair_keys, sigmoid
from linkage.block.index import Index
from linkage.clean.groups import collision, evidence_cap, identifying_fields, repeated_fields
from linkage.clean.records import Records, pair_count
from linkage.compare.vectors import Compare, Vectors
from linkage.job import Job
from linkage.sort.candidates import Candidates, Scan
from linkage.sort.context import Context
from linkage.sort.evidence import Evidence, Group, Trait
from linkage.sort.fellegi_sunter import FellegiSunter, levels, tally
from linkage.sort.households import FIELD
from linkage.sort.known import Known

SAMPLE_RECORDS, SAMPLE_PAIRS, RANDOM_PAIRS = 8000, 500_000, 30_000
LEAST_RECOGNISABLE, MOST_VETOED = 0.25, 0.04
ROUNDS = 25


def fit_teacher(
    records: Records,
    job: Job,
    indexes: Sequence[Index],
    compare: Compare,
    known: Known,
) -> Evidence:
    """Learn from the first few left records against all the right ones: a small linkage itself."""
    stop = int(min(SAMPLE_RECORDS, records.lefts))
    while stop > 1 and sum(index.before(stop).pair_count for index in indexes) > SAMPLE_PAIRS:
        stop //= 2
    sample, _ = Scan(indexes, compare)((0, stop))
    others = compare(*_random_pairs(records, sample, stop, job.seed))
    total, seen = pair_count(records.bounds, stop), levels(sample.vectors)
    everything = tally(seen) + tally(levels(others)) * (total - len(sample)) / max(len(others), 1)

    def prior(links: float) -> float:
        return float(np.log((links + 0.01) / max(total - links, 1)))

    start = FellegiSunter.untrained(sample.vectors.names, everything, prior(0.3 * stop))
    # Any other column may be irrelevant, so at first its failing must cost little.
    trusted = {*identifying_fields(records), *chain(*job.groups or [])}
    doubted = [[name in records.fields and name not in trusted] for name in start.names]
    start = replace(start, m=np.where(doubted, (start.m + start.u) / 2, start.m))
    teacher, context = _outline(records, job, start), Context.of(records.bounds, job.many)
    recognisable = _recognisable(records, teacher, sample.vectors)

    def matches(teacher: Evidence) -> Floats:
        log_odds = known.applied(sample.left, sample.right, teacher.log_odds(sample.vectors))
        links = total * float(sigmoid(np.array(teacher.baseline.prior)))
        matched = context.rivals(sample.left, sample.right, log_odds, links, stop).probability
        # EM finds some class even in files with nobody in common: relatives, most often.
        allowed = matched @ recognisable * (1 / LEAST_RECOGNISABLE - 1)
        matched[~recognisable] *= min(float(allowed / (matched @ ~recognisable + 1e-9)), 1)
        return matched

    for _ in range(ROUNDS):
        matched, last = matches(teacher), teacher.baseline
        at = np.flatnonzero(matched > 1e-4)
        hits = tally(seen[:, at], matched[at])
        teacher = teacher.with_floors(sample.vectors[at], matched[at])
        teacher = replace(
            teacher, baseline=last.updated(hits, everything - hits, prior(matched.sum()))
        )
        if teacher.baseline.distance(last) < 0.002:
            break

    # A veto is for what is rare in a match. Where names change freely, it would only hinder.
    most = MOST_VETOED * matched.sum() + 5
    rare = (t for t in teacher.traits if matched @ (t.similarity(sample.vectors) < t.least) < most)
    identifiers = _identifiers(records, teacher)
    return replace(teacher, traits=tuple(replace(t, fields=t.fields + identifiers) for t in rare))


def _outline(records: Records, job: Job, start: FellegiSunter) -> Evidence:
    """What the records themselves say of how the compared fields relate."""
    kinds = {name: records.types[name] for name in start.names if name in records.fields}
    groups = []
    for fields in sorted(job.groups or [], key=len):
        moved = FIELD in start.names and not set(fields).isdisjoint(job.household or [])
        if set(fields) <= kinds.keys():
            groups.append(Group((*fields, *[FIELD] * moved), evidence_cap(records, fields)))
    identifying = [name for name in identifying_fields(records) if name in kinds]
    traits = [
        Trait(veto.name, tuple(n for n in identifying if kinds[n].veto == veto), veto.threshold)
        for veto in sorted({k.veto for k in kinds.values() if k.veto}, key=lambda v: -v.threshold)
    ]
    texts = {name for name in kinds if kinds[name].graded}
    return Evidence(
        start,
        tuple(groups),
        repeated=tuple(name for name in repeated_fields(records) if name in kinds),
        graded=tuple(n for n in start.names if n in texts or n not in (*kinds, FIELD)),
        traits=tuple(trait for trait in traits if trait.fields),
    )


def _random_pairs(records: Records, sample: Candidates, stop: int, seed: int) -> tuple[Ints, Ints]:
    """Pairs that blocking did not make, among those whose left record lies before `stop`."""
    random = np.random.default_rng(seed)
    first = records.first_partner(np.arange(stop))
    partners = len(records) - first
    if partners.sum() == 0:
        return sample.left, sample.right
    count = min(RANDOM_PAIRS, int(partners.sum()))
    left = np.repeat(np.arange(stop), random.multinomial(count, partners / partners.sum()))
    right = first[left] + random.integers(partners[left])
    new = find(sample.keys, pair_keys(left, right)) < 0
    return left[new].astype(np.int32), right[new].astype(np.int32)


def _recognisable(records: Records, teacher: Evidence, vectors: Vectors) -> Mask:
    """Pairs that are alike in every trait that the files mostly have, or in much else."""
    alike = np.ones(len(vectors), bool)
    for trait in teacher.traits:
        similarity = trait.similarity(vectors)
        if np.isnan(similarity).sum() < len(vectors) / 2:
            alike &= similarity >= 0.75
    shared = {name for group in teacher.groups for name in group.fields}
    own = [
        n
        for n in vectors.names
        if n in records.fields and n not in shared and not records.types[n].categorical
    ]
    identified = (vectors.similarities(_identifiers(records, teacher)) == 1).any(axis=0)
    return alike | identified | ((vectors.similarities(own) > 0.9).sum(axis=0) > 2)


def _identifiers(records: Records, teacher: Evidence) -> tuple[str, ...]:
    """A personal number or e-mail address tells twins apart as well as their names do."""
    shared = {name for group in teacher.groups for name in group.fields}
    return tuple(
        name
        for name, column in records.columns.items()
        if records.types[name].may_be_identifier
        and name in {*teacher.baseline.names} - shared
        and collision(column) * len(records) < 10
        and column.typical_length > 5
    )

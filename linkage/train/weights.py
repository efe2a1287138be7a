"""Estimate the match weights: u from random pairs, and m by EM on a sample of the candidates."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from linkage.arrays import Floats, Ints, Mask, find, pair_keys, sigmoid
from linkage.block.index import Index
from linkage.classify.fellegi_sunter import FellegiSunter, levels, tally
from linkage.classify.known import Known
from linkage.classify.weights import Group, MatchWeights
from linkage.clean.groups import collision, evidence_cap, identifying_fields, repeated_fields
from linkage.clean.records import Records, pair_count
from linkage.compare.candidates import Candidates
from linkage.compare.vectors import Compare, Vectors
from linkage.job import Job
from linkage.mode import Mode
from linkage.resolve.context import Context
from linkage.resolve.households import FIELD
from linkage.rounds import Scan
from linkage.train.em import expectation_maximisation, prior_log_odds

SAMPLE_RECORDS, SAMPLE_PAIRS, RANDOM_PAIRS = 8000, 500_000, 30_000
LEAST_RECOGNISABLE, MOST_VETOED = 0.25, 0.04


def estimate_weights(
    records: Records,
    job: Job,
    indexes: Sequence[Index],
    compare: Compare,
    known: Known,
) -> MatchWeights:
    """Learn from the first few left records against all the right ones: a small linkage itself."""
    stop = int(min(SAMPLE_RECORDS, records.lefts))
    while stop > 1 and sum(index.before(stop).pair_count for index in indexes) > SAMPLE_PAIRS:
        stop //= 2
    sample, _ = Scan(indexes, compare)((0, stop))
    others = compare(*_random_pairs(records, sample, stop, job.seed))
    total, vectors = pair_count(records.bounds, stop), sample.vectors
    totals = tally(levels(vectors))
    totals += tally(levels(others)) * (total - len(sample)) / max(len(others), 1)

    start = FellegiSunter.untrained(vectors.names, totals, prior_log_odds(0.3 * stop, total))
    # Any other column may be irrelevant, so at first its failing must cost little.
    trusted = {*identifying_fields(records), *chain(*job.groups or [])}
    doubted = [[name in records.fields and name not in trusted] for name in start.names]
    start = replace(start, m=np.where(doubted, (start.m + start.u) / 2, start.m))
    weights = _outline(records, job, start)
    recognisable = _recognisable(records, weights, vectors)
    one_to_one = Mode.of(len(weights.sizes), job.many).one_to_one

    def expected_matches(weights: MatchWeights) -> Floats:
        log_odds = known.applied(sample.left, sample.right, weights.log_odds(vectors))
        links = total * float(sigmoid(np.array(weights.prior)))
        context = Context(records.bounds, one_to_one, links=links)
        matched = context.rivals(sample.left, sample.right, log_odds, stop).probability
        # EM finds some class even in files with nobody in common: relatives, most often.
        allowed = matched @ recognisable * (1 / LEAST_RECOGNISABLE - 1)
        matched[~recognisable] *= min(float(allowed / (matched @ ~recognisable + 1e-9)), 1)
        return matched

    weights, matched = expectation_maximisation(
        weights, vectors, totals, total, expected_matches, rounds=25, tolerance=0.002
    )
    # A veto is for what is rare in a match. Where names change freely, it would only hinder.
    most, identifiers = MOST_VETOED * matched.sum() + 5, _identifiers(records, weights)
    vetoes = (
        replace(veto, fields=veto.fields + identifiers)
        for veto, vetoed in zip(weights.vetoes, weights.vetoed(vectors), strict=True)
        if matched @ vetoed < most
    )
    return replace(weights, vetoes=tuple(vetoes))


def _outline(records: Records, job: Job, start: FellegiSunter) -> MatchWeights:
    """What the records themselves say of how the compared fields relate."""
    types = {name: records.types[name] for name in start.names if name in records.fields}
    groups = []
    for fields in sorted(job.groups or [], key=len):
        moved = FIELD in start.names and not set(fields).isdisjoint(job.household or [])
        if set(fields) <= types.keys():
            groups.append(Group((*fields, *[FIELD] * moved), evidence_cap(records, fields)))
    vetoes = {
        n: veto for n in identifying_fields(records) if n in types and (veto := types[n].veto)
    }
    return MatchWeights(
        start,
        tuple(groups),
        repeated=tuple(name for name in repeated_fields(records) if name in types),
        graded=tuple(n for n in start.names if (types[n].graded if n in types else n != FIELD)),
        vetoes=tuple(
            replace(veto, fields=tuple(name for name in vetoes if vetoes[name] == veto))
            for veto in sorted(set(vetoes.values()), key=lambda veto: -veto.threshold)
        ),
        sizes=tuple(np.diff(records.bounds).tolist()),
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


def _recognisable(records: Records, weights: MatchWeights, vectors: Vectors) -> Mask:
    """Pairs that are alike wherever a veto could apply to most pairs, or in much else."""
    alike = np.ones(len(vectors), bool)
    for similarity in weights.veto_similarities(vectors):
        if np.isnan(similarity).sum() < len(vectors) / 2:
            alike &= similarity >= 0.75
    shared = {name for group in weights.groups for name in group.fields}
    own = [
        n
        for n in vectors.names
        if n in records.fields and n not in shared and not records.types[n].categorical
    ]
    identified = (vectors.similarities(_identifiers(records, weights)) == 1).any(axis=0)
    return alike | identified | ((vectors.similarities(own) > 0.9).sum(axis=0) > 2)


def _identifiers(records: Records, weights: MatchWeights) -> tuple[str, ...]:
    """A personal number or e-mail address tells twins apart as well as their names do."""
    shared = {name for group in weights.groups for name in group.fields}
    return tuple(
        name
        for name, column in records.columns.items()
        if records.types[name].may_be_identifier
        and name in {*weights.fields} - shared
        and collision(column) * len(records) < 10
        and column.typical_length > 5
    )

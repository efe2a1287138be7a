"""Estimate the match weights: u from random pairs, and m by EM on a sample of the candidates."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from linkage.arrays import Floats, Ints, find, logit, pair_keys, sigmoid
from linkage.block.index import Index
from linkage.classify.fellegi_sunter import FellegiSunter, levels, tally
from linkage.classify.known import Known
from linkage.classify.weights import Group, MatchWeights
from linkage.clean.anchors import lone_anchor
from linkage.clean.coincidence import collision
from linkage.clean.exact_links import MOST_COLLISION
from linkage.clean.groups import evidence_cap, identifying_fields, repeated_fields
from linkage.clean.records import Anchors, Records, pair_count
from linkage.compare.candidates import Candidates
from linkage.compare.name_changes import NameChanges
from linkage.compare.vectors import Compare, Vectors
from linkage.fields.base import CLOSE, FieldType, Veto
from linkage.job import RESERVED_NAMES, Job
from linkage.resolve.context import Context
from linkage.resolve.households import FIELD
from linkage.rounds import SURE, Estimated, Scan
from linkage.train.classes import Classes
from linkage.train.em import expectation_maximisation, prior_log_odds
from linkage.train.lone_anchor import LoneAnchorFit
from linkage.train.mixture import MixtureFit

SAMPLE_RECORDS, SAMPLE_PAIRS, RANDOM_PAIRS = 8000, 500_000, 30_000
ROUNDS, TOLERANCE = 40, 0.002
MIXTURE_TOLERANCE = 0.0001  # Its small classes go on moving after the number of links has settled.
# Shares of the matches. A veto is for what is rare in a match, or it would only hinder.
# A firm one is dropped only if the files must mean different things by the field.
MOST_VETOED, MOST_FIRMLY_VETOED = 0.04, 0.4


def estimate_weights(
    records: Records,
    job: Job,
    indexes: Sequence[Index],
    compare: Compare,
    known: Known,
) -> Estimated:
    """Learn from the first few left records against all the right ones: a small linkage itself."""
    stop = int(min(SAMPLE_RECORDS, records.lefts))
    while stop > 1 and sum(index.before(stop).pair_count for index in indexes) > SAMPLE_PAIRS:
        stop //= 2
    sample, _ = Scan(indexes, compare)((0, stop))
    strangers = _random_pairs(records, sample, stop, job.seed)
    total, links, vectors = pair_count(records.population, stop), 0.3 * stop, sample.vectors
    others, anchors = compare(*strangers), records.anchors.among(vectors.names)
    weights, totals = _untrained(records, job, vectors, others, total, links)
    if changes := _name_changes(records, anchors, sample, weights):
        column = records.columns[changes.category]
        vectors = changes.added(column, sample.left, sample.right, vectors)
        others = changes.added(column, *strangers, others)
        weights, totals = _untrained(records, job, vectors, others, total, links)
        weights = replace(weights, name_changes=changes)
    context = Context.of(records.population, records.mode(job), weights, whole=records.whole)

    def probability(log_odds: Floats, links: float) -> Floats:
        log_odds = known.applied(sample.left, sample.right, log_odds)
        rivals = replace(context, links=links).rivals(sample.left, sample.right, log_odds, stop)
        return rivals.probability

    hidden = not context.rivalled and _hides_sons(records, job, anchors)
    fit: LoneAnchorFit | MixtureFit | None = None
    if lone_anchor(anchors, records):
        [anchor] = anchors.own
        fit = LoneAnchorFit(vectors, totals, total, anchor, records.types[anchor].free_text)
    elif anchors.own:
        groups = [group for group in job.groups or [] if set(group) <= set(vectors.names)]
        classes = Classes(records, anchors, vectors.names, _trusted(records, job), not hidden)
        fit = MixtureFit(classes, vectors, totals, total, links, groups, job.seed)

    def expected_matches(weights: MatchWeights) -> Floats:
        """Without anchors, nothing tells related pairs from matches, so there are two classes."""
        if fit:
            return fit.step(probability)
        return probability(
            weights.log_odds(vectors), total * float(sigmoid(np.array(weights.prior)))
        )

    weights, matched = expectation_maximisation(
        weights,
        vectors,
        totals,
        total,
        expected_matches,
        ROUNDS,
        MIXTURE_TOLERANCE if fit else TOLERANCE,
    )
    # Where no rival speaks against them, twins and namesake sons may be among the matches.
    twins = fit.supposed_twins if isinstance(fit, MixtureFit) and not context.rivalled else 0
    vetoes, notes = _vetoes(records, weights, vectors, matched, twins)
    namesakes = twins / (matched.sum() + 1) if hidden else 0
    weights = replace(weights, vetoes=vetoes, namesakes=float(namesakes))
    return Estimated(weights, fit.mixture if fit else None, [*(fit.notes if fit else []), *notes])


def _hides_sons(records: Records, job: Job, anchors: Anchors) -> bool:
    """Whether a son of his father's name would share all else, as he does an address."""
    shared = {*anchors.own, *anchors.family, *chain(*job.groups or [])}
    telling = (collision(c) < MOST_COLLISION for n, c in records.columns.items() if n not in shared)
    return anchors.people and len(anchors.own) == 1 and not any(telling)


def _vetoes(
    records: Records, weights: MatchWeights, vectors: Vectors, matched: Floats, twins: float
) -> tuple[tuple[Veto, ...], list[str]]:
    """Those that bar few matches beyond the supposed `twins`, and notes on the others."""
    kept, notes = [], []
    for veto, vetoed in zip(weights.vetoes, weights.vetoed(vectors), strict=True):
        most = MOST_FIRMLY_VETOED if veto.firm else MOST_VETOED
        if matched @ vetoed < most * matched.sum() + 5 + twins:
            kept.append(veto if veto.firm else replace(veto, unless=_identifiers(records, weights)))
        else:
            share = f"{matched @ vetoed / matched.sum():.0%} of matches"
            notes.append(f"There is no veto on the {veto.name}, as {share} differ in it.")
    return tuple(kept), notes


def _untrained(
    records: Records, job: Job, vectors: Vectors, others: Vectors, total: int, links: float
) -> tuple[MatchWeights, Floats]:
    """Where EM starts, and the `total` pairs by field and level. `others` are random pairs."""
    totals = tally(levels(vectors))
    totals += tally(levels(others)) * (total - len(vectors)) / max(len(others), 1)
    start = FellegiSunter.untrained(vectors.names, totals, prior_log_odds(links, total))
    # Any other column may be irrelevant, so at first its failing must cost little.
    trusted = _trusted(records, job)
    doubted = [[name in records.fields and name not in trusted] for name in start.names]
    start = replace(start, m=np.where(doubted, (start.m + start.u) / 2, start.m))
    return _outline(records, job, start), totals


def _trusted(records: Records, job: Job) -> set[str]:
    return {*identifying_fields(records), *chain(*job.groups or [])}


def _name_changes(
    records: Records, anchors: Anchors, sample: Candidates, weights: MatchWeights
) -> NameChanges | None:
    """Learnt from the pairs that are close in the anchors, and convincing without their surname."""
    if not anchors.family:
        return None
    close = sample[np.flatnonzero(sample.vectors.similarities(anchors.own).min(axis=0) >= CLOSE)]
    rest = tuple(name for name in weights.fields if name not in anchors.family)
    links = close[
        weights.log_odds(close.vectors.aligned(rest).aligned(weights.fields)) > logit(SURE)
    ]
    [surname], [similarity] = anchors.family, links.vectors.similarities(anchors.family)
    return NameChanges.find(records, surname, links.left, links.right, similarity)


def _outline(records: Records, job: Job, start: FellegiSunter) -> MatchWeights:
    """What the records themselves say of how the compared fields relate."""
    types = {name: records.types[name] for name in start.names if name in records.fields}
    groups: list[Group] = []
    for fields in sorted(job.groups or [], key=len):
        moved = FIELD in start.names and not set(fields).isdisjoint(job.household or [])
        if set(fields) <= types.keys():
            title = _title(
                [types[name] for name in fields], [*start.names, *(g.name for g in groups)]
            )
            cap = evidence_cap(records, fields)
            groups.append(Group((*fields, *[FIELD] * moved), cap, title=title))
    vetoes = {
        n: veto for n in identifying_fields(records) if n in types and (veto := types[n].veto)
    }
    return MatchWeights(
        start,
        tuple(groups),
        repeated=tuple(name for name in repeated_fields(records) if name in types),
        graded=tuple(
            n for n in start.names if (types[n].graded if n in types else n not in RESERVED_NAMES)
        ),
        vetoes=tuple(
            replace(veto, fields=tuple(name for name in vetoes if vetoes[name] == veto))
            for veto in sorted(set(vetoes.values()), key=lambda veto: -veto.threshold)
        ),
        sizes=tuple(
            np.diff(records.population if records.whole is None else records.whole).tolist()
        ),
    )


def _title(kinds: list[FieldType], taken: list[str]) -> str | None:
    """What a group of fields is together, if their kinds tell."""
    family, placed = (
        any(k.shared and k.personal_name == own for k in kinds) for own in (True, False)
    )
    title = "household" if family else "address" if placed else None
    return next((name for name in (title, f"whole {title}") if title and name not in taken), None)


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

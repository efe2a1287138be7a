"""Estimate what share of the links blocking has missed.

Planned passes are many and overlap, so the links that they find show the ways in which a link can
fail. A user's passes may hide a whole kind of link: on birth date alone, none is found whose dates
differ. So those are checked against the passes that we would have planned.
"""

from dataclasses import replace

import numpy as np

from linkage.arrays import Ints
from linkage.block.agreement import missed_share
from linkage.block.index import SLICE_PAIRS, Index, build_index
from linkage.classify.fellegi_sunter import FellegiSunter, levels, tally
from linkage.classify.weights import Group, MatchWeights
from linkage.clean.records import pair_count
from linkage.compare.candidates import Candidates
from linkage.errors import InputError
from linkage.job import Pass
from linkage.rounds import SURE, Found, Rounds, Scan

EM_STEPS = 4  # Most of m is known from the links found, so the rest soon settles.


def with_missed_share(rounds: Rounds, found: Found, planned: bool) -> Found:
    """`planned` says that the passes are ours, and not the user's."""
    likely, passes = found.candidates[rounds.likely(found)], found.job.passes or []
    if len(likely) == 0:
        return found
    if passes and found.yields[0]["keys"] != str(passes[0]):
        passes = []  # An index ran in place of the job's passes.
    if not planned and Pass(keys=[]) not in passes:
        ours = _our_passes(rounds)
        # A run's job.toml hands our passes back. The thresholds, and so the estimate, must repeat.
        if ours and ours != passes:
            share = _share_found_by(ours, rounds, found)
            return replace(found, missed_share=share, missed_by_user=True)
    if not passes:
        return found
    share = missed_share(rounds.keys, found.job, likely.left, likely.right)
    return replace(found, missed_share=share)


def _our_passes(rounds: Rounds) -> list[Pass]:
    try:
        return rounds.plan_strict()
    except InputError:  # There are too many duplicates for our passes, but the user's have coped.
        return []


def _share_found_by(passes: list[Pass], rounds: Rounds, found: Found) -> float:
    """Of the links that the user's passes or these find, the share that only these do."""
    pairs, context = found.candidates, rounds.context(found.weights)
    log_odds = rounds.log_odds(found)
    probability = context.rivals(pairs.left, pairs.right, log_odds).probability
    sure = pairs[probability > SURE]
    new, scale = _sample(passes, rounds, found, rounds.free_records(sure.left, sure.right))
    if not rounds.mode.constrained:
        # No rival speaks against a twin or a namesake father here, so the vetoes must.
        new = new[~found.weights.any_veto(new.vectors)]
    left, right = np.append(pairs.left, new.left), np.append(pairs.right, new.right)
    links, hits = probability.sum(dtype=float), tally(levels(pairs.vectors), probability)
    fitted, weights = found.weights.baseline, _lenient(found.weights)
    misses = fitted.u * pair_count(rounds.records.bounds)
    for _ in range(EM_STEPS):
        # E step: the links that each new pair stands for, with the pairs found as its rivals.
        both = np.append(log_odds, weights.log_odds(new.vectors) + context.shift)
        missed = scale * context.rivals(left, right, both).probability[len(pairs) :]
        # M step: m and the prior, from the links found and missed together.
        prior = fitted.prior + float(np.log1p(missed.sum() / links))
        baseline = fitted.updated(hits + tally(levels(new.vectors), missed), misses, prior)
        weights = replace(weights, baseline=baseline)
    return float(missed.sum() / (missed.sum() + links))


def _sample(passes: list[Pass], rounds: Rounds, found: Found, free: Ints) -> tuple[Candidates, int]:
    """The new pairs that the passes make for every nth left record, and n: about one slice."""
    records, passes = rounds.records.take(free), [one for one in passes if not one.training]
    indexes = [
        build_index(records, [*rounds.keys.make(one.keys).values()], one.max_block).renumbered(free)
        for one in passes
    ]
    nth = sum(index.pair_count for index in indexes) // SLICE_PAIRS + 1

    def thinned(index: Index) -> Index:
        # Unlike the first few records, these come from every file.
        at = index.lefts % nth == 0
        return Index(index.lefts[at], index.starts[at], index.counts[at], index.partners)

    compare = found.weights.comparing(rounds.compare, rounds.records)
    scan = Scan([*map(thinned, indexes)], compare, seen=found.candidates.keys)
    return scan((0, len(rounds.records)))[0], nth


def _lenient(weights: MatchWeights) -> MatchWeights:
    """Weights fitted on pairs that all agree on a key make a link that differs in it too unlikely.

    An index does not name its keys, so every field's m goes halfway back to where fitting starts.
    No group's failure costs more than it does there, or a pass on the address would hide movers.
    """
    fitted = weights.baseline
    start = FellegiSunter.untrained(fitted.names, fitted.u, fitted.prior)
    return replace(
        weights,
        baseline=replace(fitted, m=(fitted.m + start.m) / 2),
        groups=tuple(replace(g, floor=max(g.floor, Group.floor)) for g in weights.groups),
    )

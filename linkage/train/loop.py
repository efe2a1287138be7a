"""Train the calibrated Electre Tri, in rounds, on the pairs that their context labels."""

from dataclasses import replace
from typing import Any

import numpy as np

from electre import Fit
from linkage import stages
from linkage.arrays import Floats, Mask
from linkage.classify.electre_tri import Sorter
from linkage.classify.known import CERTAIN
from linkage.classify.weights import MatchWeights
from linkage.compare.candidates import UNBLOCKED
from linkage.engine import in_chunks
from linkage.preferences import Preferences
from linkage.resolve.cluster_evidence import MOST_FROM_CLUSTER
from linkage.resolve.constraints import CONVINCING
from linkage.resolve.context import Context, Posterior
from linkage.rounds import TRAINED_ON, Found
from linkage.train.examples import fit_classifier, fit_electre, training_set
from linkage.train.recalibration import recalibrated

PAIR_ROUNDS, MOST_ROUNDS = 300_000, 5  # Many examples need few rounds; few can afford many.
# A merge averages its pairs' log-odds. Taught that as it is, the sorter would average them again.
SHARPENING = 1.5
MIXTURE_PAIRS = 20  # With fewer, its many classes would give little but their priors.


def train_learner(
    vectors: stages.ComparisonVectors, found: Found, classifier: Any, preferences: Preferences
) -> tuple[Sorter, Floats]:
    """The sorter, its thresholds yet to be set, and the pairs' own log-odds.

    The first round's examples are labelled by the mixture in context, or by the match weights
    if there is none. Each later round's are labelled by the Electre Tri model of the round before.
    """
    pairs, context, weights, seed = (
        vectors.candidates,
        vectors.context,
        found.weights,
        found.job.seed,
    )
    # A labelled pair that blocking would not keep is no example: the nonmatches like it are unseen.
    examples = pairs.passes != UNBLOCKED
    if any(one.training for one in found.job.passes or []):
        # Only for the first records was every pass run, but a labelled one is worth having anyway.
        examples &= (pairs.left < TRAINED_ON) | np.isin(pairs.left, vectors.known.pairs()[0])
    at = np.flatnonzero(examples)
    own, fit = in_chunks(lambda at: weights.log_odds(pairs.vectors[at]), len(pairs)), None
    label = weights.log_odds
    if found.mixture and len(pairs) >= MIXTURE_PAIRS:
        label = found.mixture.log_odds
        own[at] = label(pairs.vectors[at])  # The other pairs count only as rivals.
    posterior = stages.in_context(vectors, weights, own)
    if found.mixture and context.rivalled:
        at = at[~_doubles(own[at], posterior.of(at))]
    elif found.mixture:
        if found.job.hides_namesakes:
            posterior = _not_lowered(posterior, own, weights.any_veto(pairs.vectors))
        # A father and his son differ in Jr alone. The veto parts them, so the fields need not.
        at = at[~weights.any_veto(pairs.vectors[at], firm=True) | (own[at] < 0)]
    loose = pairs.passes[at] >= sum(not one["leftover"] for one in found.yields)
    visible = np.where(loose, np.float32(found.leftover_share), 1)
    # Without rivals no pair is a sure nonmatch, and more rounds would only repeat a guess.
    rounds = min(PAIR_ROUNDS // (len(pairs) + 1), MOST_ROUNDS) if context.rivalled else 1
    # Doubt that the mixture has about a father and son is not a merge's to average away.
    doubting = found.job.hides_namesakes and not weights.namesakes
    sharpening = SHARPENING if context.clustered and not doubting else 1
    for step in range(max(rounds, 1)):
        if step:
            posterior = stages.in_context(vectors, weights, own)
        labelled = pairs.vectors[at], own[at], posterior.of(at), visible, weights, label
        fit = fit_electre(
            training_set(*labelled, seed + step, sharpening), weights, fit, preferences.weights
        )
        offset = float(np.log(posterior.free_share))
        sorter = _sorter(fit, weights, context, offset, preferences)
        own = sorter.log_odds(pairs.vectors)
    assert fit
    if len(vectors.known.keys) and (
        fit := recalibrated(fit, sorter, vectors, own, -offset, seed, preferences.weights)
    ):
        # Verdicts show how many namesakes there are, so none is supposed beside them.
        sorter = _sorter(fit, replace(weights, namesakes=0), context, offset, preferences)
        own = sorter.log_odds(pairs.vectors)
    if classifier is not None:
        fitted = fit_classifier(
            classifier, training_set(*labelled, seed, sharpening), weights, offset, seed
        )
        sorter, own = replace(sorter, classifier=fitted), fitted(pairs.vectors)
    return sorter, own


def _sorter(
    fit: Fit, weights: MatchWeights, context: Context, offset: float, preferences: Preferences
) -> Sorter:
    lowest = offset - fit.slope * fit.model.cutting_level
    most_context = MOST_FROM_CLUSTER - lowest if context.clustered else -offset
    return Sorter.build(weights, fit, offset, most_context, preferences.levels)


def _not_lowered(posterior: Posterior, own: Floats, vetoed: Mask) -> Posterior:
    """A pair that loses to a cluster will lose again in context, so its fields need not learn to.

    This matters where one anchor leaves many pairs near even odds.
    """
    barred = vetoed | (posterior.log_odds <= -CERTAIN)
    raised = np.maximum(posterior.log_odds, own)
    return replace(posterior, log_odds=np.where(barred, posterior.log_odds, raised))


def _doubles(own: Floats, posterior: Posterior) -> Mask:
    """Pairs that lose to a rival, though as good as most winners. They are stray duplicates.

    As nonmatches they would teach that even full agreement is in doubt.
    """
    won = posterior.probability > 0.9
    usual = np.quantile(own[won], 0.25) if won.any() else np.inf
    return ~won & (own > max(usual, CONVINCING))

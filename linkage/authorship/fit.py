"""Say whether the best author fits well, or is only the least bad of those known.

The yardstick is the known texts themselves. Part of each author's writing is held out and scored
by a classifier that has not seen it. A text whose best author stands lower than nearly all of
theirs is unlikely to come from a known author.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.base import clone

from linkage.arrays import Floats, Ints
from linkage.authorship.classifiers import TextClassifier, cut

FOLDS = 4
ENOUGH_TEXTS = 200  # With this many held out, further folds are not worth their time.
FEWEST_PIECES = 20  # With fewer, no fit could fall below 0.05.
MOST_PIECES = 1_000  # For each fold and length.
SHORTEST_PIECE = 8


def goodness_of_fit(
    classifier: TextClassifier, known: pd.DataFrame, scores: Floats, lengths: Ints
) -> Floats:
    """For each text, the share of held-out writing of its length that fits no better.

    It is NaN if there is too little known writing to tell.
    """
    folds = list(_folds(known))
    sizes = 2 ** np.round(np.log2(np.maximum(lengths, SHORTEST_PIECE)))
    pieces = {size: _pieces([held for _, held in folds], size) for size in np.unique(sizes)}
    fit = np.full(len(lengths), np.nan)
    if not any(pieces.values()):
        return fit
    held_out: dict[float, list[Floats]] = {size: [] for size in pieces}
    for fold, (kept, _) in enumerate(folds):
        model = clone(classifier).fit(kept["text"], kept["author"])
        for size, parts in held_out.items():
            parts.append(model.score_authors(pieces[size][fold]))
    for size, parts in held_out.items():
        yardstick = np.vstack(parts)
        standing = _standing(scores[sizes == size], yardstick)
        fit[sizes == size] = _share_below(standing, _standing(yardstick, yardstick))
    return fit


def _standing(scores: Floats, yardstick: Floats) -> Floats:
    """The worse of two ranks: of the best score, and of its lead over the average author.

    The first exposes a text unlike any that is known, the second a text that suits all alike.
    """
    best, usual = scores.max(axis=1), yardstick.max(axis=1)
    lead, usual_lead = best - scores.mean(axis=1), usual - yardstick.mean(axis=1)
    return np.minimum(_share_below(best, usual), _share_below(lead, usual_lead))


def _share_below(values: Floats, sample: Floats) -> Floats:
    """Each value counts as one more of the sample, which makes the share a p-value."""
    return (np.searchsorted(np.sort(sample), values, side="right") + 1) / (len(sample) + 1)


def _folds(known: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, pd.Series]]:
    """The known texts less a quarter of each author's, and that quarter."""
    rows = []
    for author, group in known.drop_duplicates(["author", "text"]).groupby("author")["text"]:
        texts = sorted(group)
        if len(texts) < FOLDS:
            whole = " ".join(texts)
            texts, _ = cut([whole], np.zeros(1, int), len(whole) / FOLDS)
        rows += [(author, text, at * FOLDS // len(texts)) for at, text in enumerate(texts)]
    parts = pd.DataFrame(rows, columns=["author", "text", "fold"])
    for fold in range(FOLDS):
        yield parts[parts["fold"] != fold], parts["text"][parts["fold"] == fold]
        if (parts["fold"] <= fold).sum() >= ENOUGH_TEXTS:
            return


def _pieces(held_out: list[pd.Series], size: float) -> list[list[str]]:
    """Each fold's texts in pieces of this size, or shorter ones if those would be too few."""
    while size >= SHORTEST_PIECE:
        pieces = [cut(texts, np.zeros(len(texts), int), size)[0] for texts in held_out]
        if sum(map(len, pieces)) >= FEWEST_PIECES:
            return [fold[:: len(fold) // MOST_PIECES + 1] for fold in pieces]
        size /= 2
    return []

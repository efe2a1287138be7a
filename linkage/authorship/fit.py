"""Say whether the best author fits well, or is only the least bad of those known.

The yardstick is the known texts themselves. Part of each author's writing is held out and scored
by a classifier that has not seen it. A text whose best score is below nearly all of theirs is
unlikely to come from a known author.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.base import clone

from linkage.arrays import Floats, Ints
from linkage.authorship.classifiers import TextClassifier, cut

FOLDS = 4
ENOUGH_TEXTS = 200  # With this many held out, further folds are not worth their time.
FEWEST_PIECES = 40
MOST_PIECES = 1_000  # For each fold and length.
SHORTEST_PIECE = 8


def goodness_of_fit(
    classifier: TextClassifier, known: pd.DataFrame, best_scores: Floats, lengths: Ints
) -> Floats:
    """For each text, the share of held-out writing of its length that scores no better.

    It is NaN if there is too little known writing to tell.
    """
    folds = list(_folds(known))
    sizes = 2 ** np.round(np.log2(np.maximum(lengths, SHORTEST_PIECE)))
    pieces = {size: _pieces([held for _, held in folds], size) for size in np.unique(sizes)}
    fit = np.full(len(lengths), np.nan)
    if not any(pieces.values()):
        return fit
    yardsticks: dict[float, list[float]] = {size: [] for size in pieces}
    for fold, (kept, _) in enumerate(folds):
        model = clone(classifier).fit(kept["text"], kept["author"])
        for size, scores in yardsticks.items():
            scores.extend(model.score_authors(pieces[size][fold]).max(axis=1))
    for size, scores in yardsticks.items():
        no_better = np.searchsorted(np.sort(scores), best_scores[sizes == size], side="right")
        fit[sizes == size] = (no_better + 1) / (len(scores) + 1)
    return fit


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

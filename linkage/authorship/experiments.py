"""The PPM paper's experiments, and what they say of how identifiable a collection's authors are."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.metrics import precision_recall_fscore_support

from linkage.authorship.classifiers import (
    AuthorClassifier,
    NaiveBayesClassifier,
    PPMClassifier,
    SVMClassifier,
)
from linkage.authorship.texts import read_known
from linkage.errors import InputError
from linkage.read import Source

if TYPE_CHECKING:
    from matplotlib.figure import Figure

METHODS = {
    "combined": AuthorClassifier(),
    "ppm": PPMClassifier(),
    "svm": SVMClassifier(),
    "naive-bayes": NaiveBayesClassifier(),
}
FACTORS = {
    "authors": "Candidate authors",
    "training": "Training texts an author",
    "words": "Words in the unknown text",
}


@dataclass(frozen=True)
class Experiments:
    """`table` has a row for each factor, value and method; `by_author` is the best method's."""

    table: pd.DataFrame
    by_author: pd.DataFrame
    warnings: list[str]

    def summary(self) -> str:
        """How identifiable the authors are, in a few sentences that name none of them."""
        best, recall = _best(self.table), self.by_author["recall"]
        lines = [
            f"Among {len(recall):,} authors, the best method ({best['method']}) attributes "
            f"{np.average(recall, weights=self.by_author['texts']):.0%} of the texts rightly, "
            f"with macro F {best['macro_f']:.2f}. Guessing would get {1 / len(recall):.0%}.",
            f"Authors recognised in at least half of their texts: {(recall >= 0.5).sum():,}. "
            f"In nine of ten: {(recall >= 0.9).sum():,}.",
        ]
        for factor in ("words", "training"):
            curve = self.table[self.table["factor"] == factor].groupby("value")["macro_f"].max()
            if len(curve):
                points = ", ".join(f"{f:.2f} at {value:,}" for value, f in curve.items())
                lines.append(f"Best macro F by {FACTORS[factor].lower()}: {points}.")
        lines.append("This holds if the author is a candidate. Shared topics count as style does.")
        return "\n".join(lines + self.warnings)

    def plot(self) -> "Figure":
        """Macro F against each factor, a line for each method."""
        from matplotlib.figure import Figure

        figure = Figure(figsize=(11, 3.4), layout="constrained")
        panels = dict(zip(FACTORS, figure.subplots(1, len(FACTORS), sharey=True), strict=True))
        for (factor, method), rows in self.table.groupby(["factor", "method"]):
            panels[factor].errorbar(
                rows["value"], rows["macro_f"], rows["error"], marker="o", label=method
            )
        for factor, label in FACTORS.items():
            panels[factor].set_xlabel(label)
        panels["authors"].set_ylabel("Macro F")
        panels["authors"].legend()
        return figure


def run_experiments(
    known: Source,
    *,
    authors: Sequence[int] = (10, 30),
    training: Sequence[int] = (5, 20),
    words: Sequence[int] = (25, 100, 300),
    methods: Mapping[str, BaseEstimator] = METHODS,
    folds: int = 10,
    seed: int = 0,
) -> Experiments:
    """Cross-validate each method on a collection (`author,text`), varying one factor at a time.

    The whole collection is always tried, and values past its size are skipped. A method is any
    scikit-learn classifier or pipeline that takes texts.
    """
    if folds < 2 or min([*authors, 2]) < 2 or min([*training, *words, 1]) < 1 or not methods:
        raise InputError("Give at least two folds, two authors, one text, one word and one method.")
    collection, warnings = read_known(known)
    texts = _deal(collection, folds, seed)
    if left_out := len(collection) - len(texts):
        warnings.append(f"Copies and texts of authors with under {folds} left out: {left_out:,}.")
    trials = [
        test.assign(factor=factor, value=value, method=name, named=model.predict(test["text"]))
        for train, tests in _splits(texts, authors, training, words)
        for name, method in methods.items()
        for model in [clone(method).fit(train["text"], train["author"])]
        for (factor, value), test in tests.items()
    ]
    groups = pd.concat(trials).groupby(["factor", "value", "method"])
    table = pd.DataFrame(
        [(*setting, *_measures(rows)) for setting, rows in groups],
        columns=["factor", "value", "method", "macro_f", "precision", "recall", "error", "texts"],
    )
    best = groups.get_group(tuple(_best(table)[["factor", "value", "method"]]))
    return Experiments(table, _by_author(best), warnings)


def _deal(collection: pd.DataFrame, folds: int, seed: int) -> pd.DataFrame:
    """Shuffle authors and texts, and deal each author's texts to the folds."""
    # A copy of a test text among the training texts would give its author away.
    texts = collection.sort_values(["author", "text"]).drop_duplicates("text")
    texts = texts[texts.groupby("author")["text"].transform("size") >= folds]
    if texts["author"].nunique() < 2:
        raise InputError(
            f"The experiments need two authors with {folds} different texts each. "
            "Give more texts, or ask for fewer folds."
        )
    texts = texts.sample(frac=1, random_state=seed)
    place = np.random.default_rng(seed).permutation(texts["author"].nunique())
    by_author = texts.groupby("author")
    return texts.assign(place=place[by_author.ngroup()], fold=by_author.cumcount() % folds)


def _splits(
    texts: pd.DataFrame, authors: Sequence[int], training: Sequence[int], words: Sequence[int]
) -> Iterator[tuple[pd.DataFrame, dict[tuple[str, int], pd.DataFrame]]]:
    """Each training set, with its test sets by factor and value."""
    everyone = texts["author"].nunique()
    most_texts = texts["author"][texts["fold"] > 0].value_counts().max()
    for fold, test in texts.groupby("fold"):
        train = texts[texts["fold"] != fold]
        tests = {("words", n): _fragments(test, n).assign(fold=fold) for n in words}
        tests["authors", everyone] = test
        yield train, {setting: rows for setting, rows in tests.items() if len(rows)}
        for n in {n for n in authors if n < everyone}:
            yield train[train["place"] < n], {("authors", n): test[test["place"] < n]}
        for n in {n for n in training if n <= most_texts}:
            yield train.groupby("author").head(n), {("training", n): test}


def _fragments(test: pd.DataFrame, size: int) -> pd.DataFrame:
    """As in the paper: join each author's test texts, and cut them into runs of `size` words."""
    rows = [
        (author, " ".join(words[stop - size : stop]))
        for author, words in test.groupby("author")["text"].agg(" ".join).str.split().items()
        for stop in range(size, len(words) + 1, size)
    ]
    return pd.DataFrame(rows, columns=["author", "text"])


def _by_author(trials: pd.DataFrame) -> pd.DataFrame:
    authors = pd.Index(np.unique(trials["author"]), name="author")
    precision, recall, f, texts = precision_recall_fscore_support(
        trials["author"], trials["named"], labels=authors, zero_division=0
    )
    return pd.DataFrame({"f": f, "precision": precision, "recall": recall, "texts": texts}, authors)


def _measures(trials: pd.DataFrame) -> tuple:
    """Macro averages over all folds together, and the standard error of the folds' macro F."""
    macro = _by_author(trials).mean()
    error = pd.Series([_by_author(fold)["f"].mean() for _, fold in trials.groupby("fold")]).sem()
    return macro["f"], macro["precision"], macro["recall"], error, len(trials)


def _best(table: pd.DataFrame) -> pd.Series:
    """The row of the best method on the whole collection."""
    return table[table["factor"] == "authors"].nlargest(1, ["value", "macro_f"]).iloc[0]

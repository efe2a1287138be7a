"""scikit-learn classifiers that take a list of texts and name an author for each."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable
from itertools import pairwise
from typing import Literal, Self, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from linkage.arrays import Floats, Ints
from linkage.compare.ppm import ORDER, PPM
from linkage.compare.text_grams import Grams, Variant, tidy
from linkage.errors import InputError, suggest

Normalisation = Literal["reference", "batch", "none"]
MAX_CHARACTERS = 30_000_000
PASSAGE_CHARACTERS = 2_000
PPM_WEIGHT = 4


class TextClassifier(ClassifierMixin, BaseEstimator, ABC):
    """Checks the input, and leaves to a subclass how texts are learnt and scored."""

    max_authors = 5_000

    def fit(self, X: Iterable[str], y: ArrayLike) -> Self:
        texts, authors = _as_texts(X), np.asarray(y)
        if authors.shape != (len(texts),) or pd.isna(authors).any():
            raise InputError(f"There are {len(texts):,} texts. Give one author for each.")
        if not any(texts):
            raise InputError("There is no text to learn from. Give some for each author.")
        if (size := sum(map(len, texts))) > MAX_CHARACTERS:
            raise InputError(
                f"The known texts hold {size:,} characters, and the limit is {MAX_CHARACTERS:,}. "
                "Keep a sample of each author's texts."
            )
        self.classes_, owners = np.unique(authors, return_inverse=True)
        if len(self.classes_) > self.max_authors:
            raise InputError(
                f"There are {len(self.classes_):,} authors, and this method takes "
                f"{self.max_authors:,}. Shorten the list. PPM alone takes "
                f"{PPMClassifier.max_authors:,}."
            )
        # Solvers visit rows in turn, so sort them: the order given must not matter.
        rows = sorted(range(len(texts)), key=lambda row: (owners[row], texts[row]))
        with warnings.catch_warnings():
            # One text an author is a proper input, though it looks like a regression problem.
            warnings.filterwarnings("ignore", "The number of unique classes")
            self._learn([texts[row] for row in rows], owners[rows])
        return self

    def score_authors(self, X: Iterable[str]) -> Floats:
        """A row for each text and a column for each of `classes_`. Higher is likelier."""
        check_is_fitted(self)
        texts = _as_texts(X)
        return self._score(texts) if texts else np.empty((0, len(self.classes_)))

    def decision_function(self, X: Iterable[str]) -> Floats:
        """As `score_authors`, but of two authors it gives the second's lead, as is the custom."""
        scores = self.score_authors(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Iterable[str]) -> np.ndarray:
        best = self.score_authors(X).argmax(axis=1)
        return self.classes_[best]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    @abstractmethod
    def _learn(self, texts: list[str], owners: Ints) -> None: ...

    @abstractmethod
    def _score(self, texts: list[str]) -> Floats: ...


class PPMClassifier(TextClassifier):
    """Names the author whose model compresses the text best.

    A model that has seen more text compresses everything better. So entropies are divided by the
    model's entropy on the other authors' training texts (`reference`), or, as in the paper, by its
    mean entropy on the texts being scored (`batch`), so that their answers affect each other.

    >>> PPMClassifier().fit(["abracadabra", "hocus pocus"], ["Ann", "Bo"]).predict(["focus"])
    array(['Bo'], dtype='<U3')
    """

    def __init__(
        self,
        order: int = ORDER,
        variant: Variant = "characters",
        normalisation: Normalisation = "reference",
    ) -> None:
        self.order = order
        self.variant = variant
        self.normalisation = normalisation

    def _learn(self, texts: list[str], owners: Ints) -> None:
        if self.normalisation not in get_args(Normalisation):
            hint = suggest(str(self.normalisation), get_args(Normalisation))
            raise InputError(f"There is no normalisation {self.normalisation!r}. {hint}")
        self.models_ = PPM(texts, owners, self.order, self.variant)
        self.reference_ = self.models_.reference_entropy()

    def _score(self, texts: list[str]) -> Floats:
        entropy = self.models_.entropy(texts)
        if self.normalisation != "batch":
            return -entropy / (self.reference_ if self.normalisation == "reference" else 1)
        if len(set(texts)) < 2:
            raise InputError(
                "Batch normalisation ties every author on a lone text. "
                "Give several texts, or use the reference normalisation."
            )
        return -entropy / entropy.mean(axis=0)


class SVMClassifier(TextClassifier):
    """A linear SVM on runs of up to three characters and of up to two words.

    Grams are not weighted by rarity: that favours topic, while style lies in the common ones.
    Long texts are learnt as passages, so that an author with a single book has many examples.
    """

    max_authors = 1_000  # Each has a weight for every gram.

    def _learn(self, texts: list[str], owners: Ints) -> None:
        passages, owners = cut(texts, owners, PASSAGE_CHARACTERS)
        self.grams_ = Grams(3), Grams(2, "words")
        counts = [grams.learn(passages) for grams in self.grams_]
        # Keep the grams that recur, but not the empty one, which only measures length.
        self.shared_ = [np.flatnonzero(np.bincount(part.indices) > 1)[1:] for part in counts]
        self.svm_ = None
        if len(self.classes_) > 1:
            svm = LinearSVC(C=5, dual=True, tol=0.1, class_weight="balanced", random_state=0)
            self.svm_ = svm.fit(self._features(counts), owners)

    def _score(self, texts: list[str]) -> Floats:
        if self.svm_ is None:
            return np.zeros((len(texts), 1))
        scores = self.svm_.decision_function(self._features(g.count(texts) for g in self.grams_))
        return np.column_stack([-scores, scores]) if scores.ndim == 1 else scores

    def _features(self, counts: Iterable[sparse.csr_array]) -> sparse.csr_matrix:
        parts = [part[:, kept] for part, kept in zip(counts, self.shared_, strict=True)]
        # A matrix made from its parts takes the 32-bit indices that liblinear needs.
        logs = [
            sparse.csr_matrix((1 + np.log(p.data), p.indices, p.indptr), p.shape) for p in parts
        ]
        return sparse.hstack([normalize(part) for part in logs], format="csr")


class NaiveBayesClassifier(TextClassifier):
    """The paper's baseline: multinomial Naive Bayes on words."""

    def _learn(self, texts: list[str], owners: Ints) -> None:
        self.grams_ = Grams(1, "words")
        self.bayes_ = MultinomialNB(alpha=0.1).fit(self.grams_.learn(texts)[:, 1:], owners)

    def _score(self, texts: list[str]) -> Floats:
        return self.bayes_.predict_log_proba(self.grams_.count(texts)[:, 1:])


class AuthorClassifier(PPMClassifier):
    """The default: a weighted sum of the SVM's score and PPM's.

    The SVM is the better of the two when every author has many texts, and PPM when some have few
    or the text is short.
    """

    max_authors = SVMClassifier.max_authors

    def _learn(self, texts: list[str], owners: Ints) -> None:
        super()._learn(texts, owners)
        self.svm_ = SVMClassifier().fit(texts, owners)

    def _score(self, texts: list[str]) -> Floats:
        return self.svm_.score_authors(texts) + PPM_WEIGHT * super()._score(texts)


def cut(texts: Iterable[str], owners: Ints, size: float) -> tuple[list[str], Ints]:
    """Cut each text into equal parts of about `size` characters, and give each part's owner.

    >>> cut(["abcdefg", "h"], np.array([0, 1]), 3)
    (['abc', 'defg', 'h'], array([0, 0, 1]))
    """
    pieces, counts = [], []
    for text in texts:
        count = max(1, round(len(text) / size))
        edges = [len(text) * part // count for part in range(count + 1)]
        pieces += [text[start:stop] for start, stop in pairwise(edges)]
        counts.append(count)
    return pieces, np.repeat(owners, counts)


def _as_texts(texts: Iterable[str]) -> list[str]:
    """Missing values count as empty texts."""
    if isinstance(texts, str) or getattr(texts, "ndim", 1) != 1:
        raise InputError("Give a list or a single column of texts.")
    series = pd.Series(list(texts), dtype=object)
    if not all(isinstance(text, str) for text in series.dropna()):
        raise InputError("Some of the texts are not strings. Convert them with `str`.")
    return [tidy(text) for text in series.where(series.notna(), "")]

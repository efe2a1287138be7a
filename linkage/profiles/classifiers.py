"""The paper's six classifiers, composed from scikit-learn's parts, and Fellegi-Sunter as one."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.covariance import empirical_covariance
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils import Tags

from linkage.arrays import Floats, Ints, sigmoid
from linkage.compare.vectors import Vectors
from linkage.train.em import fit_fellegi_sunter


def classifiers(seed: int = 0) -> dict[str, BaseEstimator]:
    """Unfitted presets by name, for `linkage.link(..., classifier=)` and `compare_methods`."""
    rotated_tree = make_pipeline(
        Rotation(), DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2)
    )
    return {
        "adaboost": AdaBoost(
            DecisionTreeClassifier(max_depth=3), n_estimators=200, random_state=seed
        ),
        "rotation-forest": make_pipeline(
            StandardScaler(), BaggingClassifier(rotated_tree, bootstrap=False, random_state=seed)
        ),
        "random-forest": RandomForestClassifier(150, random_state=seed),
        "logistic-model-tree": make_pipeline(
            StandardScaler(), LeafTerms(random_state=seed), LogisticRegression(max_iter=1000)
        ),
        "logitboost": LogitBoost(random_state=seed),
        "neural-network": make_pipeline(
            StandardScaler(),
            MLPClassifier(
                (15,), "tanh", learning_rate_init=0.03, tol=5e-4, max_iter=500, random_state=seed
            ),
        ),
    }


class AdaBoost(AdaBoostClassifier):
    """The weighted vote as log-odds. The library's probabilities stop at 0.88, short of a match."""

    def predict_proba(self, X: Floats) -> Floats:
        vote = self.decision_function(X) * self.estimator_weights_.sum() / 2
        return sigmoid(np.outer(vote, [-1, 1]))


class Rotation(TransformerMixin, BaseEstimator):
    """Turn random groups of features to their principal axes, each found on its own resample."""

    def __init__(self, group_size: int = 3, random_state: int | None = None) -> None:
        self.group_size = group_size
        self.random_state = random_state

    def fit(self, X: Floats, y: Ints) -> Self:
        random, width = np.random.default_rng(self.random_state), X.shape[1]
        self.axes_ = np.zeros((width, width))
        for group in np.array_split(random.permutation(width), -(-width // self.group_size)):
            classes = random.permutation(np.unique(y))
            rows = np.flatnonzero(np.isin(y, classes[: random.integers(len(classes)) + 1]))
            sample = X[np.ix_(random.choice(rows, max(2, len(rows) * 3 // 4)), group)]
            self.axes_[np.ix_(group, group)] = np.linalg.eigh(empirical_covariance(sample))[1]
        return self

    def transform(self, X: Floats) -> Floats:
        return X @ self.axes_


class LeafTerms(TransformerMixin, BaseEstimator):
    """Give a linear model shared terms, and its own corrections in each leaf of a small tree."""

    def __init__(self, leaves: int = 6, random_state: int | None = None) -> None:
        self.leaves = leaves
        self.random_state = random_state

    def fit(self, X: Floats, y: Ints) -> Self:
        self.tree_ = DecisionTreeClassifier(
            min_samples_leaf=30, max_leaf_nodes=self.leaves, random_state=self.random_state
        ).fit(X, y)
        self.leaves_ = np.unique(self.tree_.apply(X))
        return self

    def transform(self, X: Floats) -> Floats:
        inside = self.tree_.apply(X)[:, None] == self.leaves_
        return np.hstack([X, inside, *(X * leaf[:, None] for leaf in inside.T)])


class LogOddsClassifier(ClassifierMixin, BaseEstimator):
    """Takes labels 1 (match) and 0. A subclass's `decision_function` gives the log-odds."""

    classes_ = np.array([0, 1])

    def predict(self, X: Floats) -> Ints:
        return (self.decision_function(X) > 0).astype(int)

    def predict_proba(self, X: Floats) -> Floats:
        return sigmoid(np.outer(self.decision_function(X), [-1, 1]))


class LogitBoost(LogOddsClassifier):
    """Newton steps by stumps. Gradient boosting lacks the cap on steps, and can diverge."""

    def __init__(self, rounds: int = 25, cap: float = 3, random_state: int | None = None) -> None:
        self.rounds = rounds
        self.cap = cap
        self.random_state = random_state

    def fit(self, X: Floats, y: Ints, sample_weight: Floats | None = None) -> Self:
        sign, log_odds = np.where(y, 1, -1), np.zeros(len(y))
        weight = 1 if sample_weight is None else sample_weight
        self.stumps_ = []
        for _ in range(self.rounds):
            error = sigmoid(-sign * log_odds)
            step = 1 / np.maximum(1 - error, 1 / self.cap)
            stump = DecisionTreeRegressor(max_depth=1, random_state=self.random_state)
            self.stumps_.append(stump.fit(X, sign * step, weight * error / step))
            log_odds += stump.predict(X)
        return self

    def decision_function(self, X: Floats) -> Floats:
        return np.sum([stump.predict(X) for stump in self.stumps_], axis=0)


class FellegiSunterClassifier(LogOddsClassifier):
    """Fellegi-Sunter on similarities from 0 to 1."""

    def fit(self, X: Floats, y: Ints) -> Self:
        self.model_ = fit_fellegi_sunter(Vectors.of(X), np.asarray(y, float))
        return self

    def decision_function(self, X: Floats) -> Floats:
        return self.model_.log_odds(Vectors.of(X)).astype(float)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

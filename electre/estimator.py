"""Electre Tri as a scikit-learn classifier."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from electre.bounds import Constraints
from electre.checks import Array
from electre.fitting import fit
from electre.outranking import TOLERANCE, highest_from

ACCEPTED: dict[str, Any] = {"dtype": [np.float64, np.float32], "ensure_all_finite": "allow-nan"}


class ElectreTri(ClassifierMixin, BaseEstimator):
    """An ordinal classifier; `model_` is the fitted `Model`, and `slope_` its logistic slope.

    `classes` lists the labels from worst to best; by default they are taken in sorted order.
    `rule` is the assignment rule, and the other parameters are those of `electre.fit`.
    `bounds` names criteria by a data frame's columns, or as g1, g2, ...

    >>> sorter = ElectreTri(classes=["poor", "good"]).fit([[1], [9]], ["poor", "good"])
    >>> sorter.predict([[2], [8]]).tolist()
    ['poor', 'good']
    """

    def __init__(
        self,
        *,
        classes: Sequence[Any] | None = None,
        directions: Sequence[str] | None = None,
        bounds: Constraints | None = None,
        balance: bool = True,
        refine: bool = False,
        rule: str = "pessimistic",
    ) -> None:
        self.classes = classes
        self.directions = directions
        self.bounds = bounds
        self.balance = balance
        self.refine = refine
        self.rule = rule

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the profiles, thresholds, weights and lambda on labelled alternatives."""
        X, labels = validate_data(self, X, y, **ACCEPTED)
        check_classification_targets(labels)
        seen, codes = np.unique(labels, return_inverse=True)
        order = seen.tolist() if self.classes is None else list(self.classes)
        if len(set(order)) < len(order) or set(seen.tolist()) - set(order):
            raise ValueError(f"classes must list each of {seen.tolist()} once; got {order}")
        ranks = np.array([order.index(label) for label in seen.tolist()])
        self.model_, self.slope_ = fit(
            X,
            ranks[codes],
            sample_weight,
            names=getattr(self, "feature_names_in_", None),
            directions=self.directions,
            bounds=self.bounds,
            balance=self.balance,
            refine=self.refine,
        )
        # scikit-learn's metrics take the columns of predict_proba to be in sorted order.
        self.ranked_classes_ = seen if self.classes is None else np.array(order)
        self.classes_ = np.sort(self.ranked_classes_)
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Each alternative's class, by the estimator's rule."""
        X = self._checked(X)
        return self.ranked_classes_[self.model_.assign(X, self.rule)]

    @available_if(lambda self: self.rule == "pessimistic")
    def predict_proba(self, X: ArrayLike) -> Array:
        """Each class's probability; the likeliest class is the one that `predict` gives.

        The log-odds of a class against the one below are slope * (credibility - lambda).
        """
        X = self._checked(X)
        distance = highest_from(self.model_.credibility(X)) - self.model_.cutting_level + TOLERANCE
        logits = np.full((len(X), len(self.classes_)), -np.inf)
        logits[:, 0] = 0
        logits[:, 1 : 1 + distance.shape[1]] = self.slope_ * distance.cumsum(axis=1)
        return softmax(logits, axis=1)[:, np.argsort(self.ranked_classes_)]

    def _checked(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, **ACCEPTED)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.classifier_tags.poor_score = True  # On the checks' classes, which have no order.
        return tags

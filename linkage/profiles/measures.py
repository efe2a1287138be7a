"""Cross-validation, and the paper's measures of it."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.stats import f_oneway
from sklearn.base import BaseEstimator, clone
from sklearn.impute import SimpleImputer
from sklearn.metrics import roc_auc_score, roc_curve
from sklearn.pipeline import make_pipeline
from sklearn.utils import get_tags

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MEASURES = ("auc", "accuracy", "tpr", "fpr")


def cross_validate(
    method: BaseEstimator, features: pd.DataFrame, pairs: pd.DataFrame
) -> pd.DataFrame:
    """Each pair's `score` and `predicted` class, from a model fitted on the other folds."""
    if not get_tags(method).input_tags.allow_nan:
        method = make_pipeline(SimpleImputer(add_indicator=True, keep_empty_features=True), method)
    y = pairs["match"].to_numpy(int)
    X = features.to_numpy() if features.shape[1] else np.zeros((len(y), 1))
    score, predicted = np.empty(len(y)), np.empty(len(y), bool)
    for fold in pairs["fold"].unique():
        test = pairs["fold"].to_numpy() == fold
        model = clone(method).fit(X[~test], y[~test])
        predicted[test] = model.predict(X[test])
        # Probabilities round to 0 and 1, and would tie pairs that the model can tell apart.
        if hasattr(model, "decision_function"):
            score[test] = model.decision_function(X[test])
        else:
            score[test] = model.predict_proba(X[test])[:, 1]
    return pairs[["fold", "match"]].assign(score=score, predicted=predicted)


def by_fold(trials: pd.DataFrame) -> pd.DataFrame:
    """A measure that needs a class which the fold lacks is NaN."""
    measures = {
        fold: (
            roc_auc_score(match, rows["score"]) if match.nunique() == 2 else np.nan,
            (predicted == match).mean(),
            predicted[match].mean(),
            predicted[~match].mean(),
        )
        for fold, rows in trials.groupby("fold")
        for match, predicted in [(rows["match"], rows["predicted"])]
    }
    return pd.DataFrame(measures, MEASURES).T.rename_axis("fold")


def anova(measure: pd.Series, level: str) -> dict[str, float]:
    """A one-way analysis of variance between the groups that an index level names."""
    groups = [group.to_numpy() for _, group in measure.dropna().groupby(level)]
    between, within = max(len(groups) - 1, 0), measure.count() - len(groups)
    testable = between and within and measure.nunique() > 1
    f, p = f_oneway(*groups) if testable else (np.nan, np.nan)
    return {"F": float(f), "df_between": between, "df_within": int(within), "p": float(p)}


def plot_roc(trials: pd.DataFrame) -> "Figure":
    """A panel for each scenario, and a curve for each method on all its folds together."""
    from matplotlib.figure import Figure

    scenarios = trials.groupby("scenario", sort=False)
    figure = Figure(figsize=(4 * len(scenarios), 3.8), layout="constrained")
    panels = figure.subplots(1, len(scenarios), sharey=True, squeeze=False)[0]
    for panel, (scenario, rows) in zip(panels, scenarios, strict=True):
        for method, own in rows.groupby("method", sort=False):
            panel.plot(*roc_curve(own["match"], own["score"])[:2], label=method)
        # Good methods differ only where false positives are few.
        panel.set_xscale("symlog", linthresh=1e-3)
        panel.set(title=scenario, xlabel="False positive rate", xlim=(0, 1))
    panels[0].set_ylabel("True positive rate")
    panels[0].legend(loc="lower right")
    return figure

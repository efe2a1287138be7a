"""Compare classifiers on the same pairs, in the paper's three scenarios."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

import electre
from linkage.arrays import Ints
from linkage.block.keys import make_key
from linkage.classify.known import MATCH, NONMATCH
from linkage.clean.prepare import prepare
from linkage.clean.records import Records
from linkage.compare.fields import Comparer
from linkage.errors import InputError, suggest
from linkage.job import Job
from linkage.options import Settings, named_keywords
from linkage.profiles.classifiers import FellegiSunterClassifier, classifiers
from linkage.profiles.measures import MEASURES, anova, by_fold, cross_validate, plot_roc
from linkage.profiles.sampling import draw_pairs
from linkage.read import Source

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def default_methods(seed: int = 0) -> dict[str, BaseEstimator]:
    """Electre Tri, Fellegi-Sunter and the preset classifiers, unfitted, by name."""
    ours = {"electre": electre.ElectreTri(refine=True), "fellegi-sunter": FellegiSunterClassifier()}
    return ours | classifiers(seed)


@dataclass(frozen=True)
class Study:
    """The outcome of `compare_methods`. It holds ids and similarities, but no record's values."""

    pairs: pd.DataFrame  # id_a, id_b, match, fold, similar_names
    features: pd.DataFrame  # A row for each pair.
    trials: pd.DataFrame  # A row for each scenario, method and pair tested.
    methods: Mapping[str, BaseEstimator]
    warnings: list[str]

    @cached_property
    def folds(self) -> pd.DataFrame:
        """The measures of each scenario, method and fold."""
        return self.trials.groupby(["scenario", "method"], sort=False)[list(self.trials)].apply(
            by_fold
        )

    @property
    def table(self) -> pd.DataFrame:
        """The folds' mean measures, and the standard error of the AUC."""
        groups = self.folds.groupby(["scenario", "method"], sort=False)
        return groups.mean().assign(auc_error=groups["auc"].sem())

    def anova(self) -> pd.DataFrame:
        """Whether the methods differ: a one-way test on the folds, by scenario and measure."""
        tests = {
            (scenario, measure): anova(folds[measure], "method")
            for scenario, folds in self.folds.groupby("scenario", sort=False)
            for measure in MEASURES
        }
        return pd.DataFrame(tests).T.rename_axis(["scenario", "measure"])

    def plot_roc(self) -> "Figure":
        """Each method's ROC curve, by scenario."""
        return plot_roc(self.trials)

    def feature_analysis(self, method: str | None = None) -> pd.DataFrame:
        """Each feature's AUC alone (`only`) and the AUC without it (`all_but`), best first.

        This fits the method, by default the best, twice for each feature and fold.
        The ANOVA of either column is in `attrs["anova"]`.
        """
        aucs = self.table.loc["all features", "auc"]
        method = method or aucs.idxmax()
        if method not in self.methods:
            raise InputError(f"The study has no method {method!r}. {suggest(method, self.methods)}")

        def auc(features: pd.DataFrame) -> pd.Series:
            return by_fold(cross_validate(self.methods[method], features, self.pairs))["auc"]

        folds = pd.concat(
            {
                name: pd.DataFrame(
                    {
                        "only": auc(self.features[[name]]),
                        "all_but": auc(self.features.drop(columns=name)),
                    }
                )
                for name in self.features
            },
            names=["feature"],
        )
        table = folds.groupby("feature").mean().sort_values("only", ascending=False)
        table["loss"] = aucs[method] - table["all_but"]
        table.attrs = {"method": method, "anova": {c: anova(folds[c], "feature") for c in folds}}
        return table


@named_keywords
def compare_methods(
    a: Source,
    b: Source,
    truth: Source,
    *,
    job: Job | Mapping[str, Any] | str | Path | None = None,
    methods: Mapping[str, BaseEstimator] | None = None,
    names: Sequence[str] | None = None,
    folds: int = 10,
    negatives: int = 5,
    max_matches: int = 1000,
    **settings: Unpack[Settings],
) -> Study:
    """Cross-validate methods on the job's fields. Keywords such as `id` and `seed` set the job.

    truth: `id_a,id_b[,class]`. A matched record's other pairs are taken to be nonmatches.
    methods: scikit-learn classifiers by name; by default, `default_methods()`.
    names: the fields that are names; by default, the full names, given names and surnames.
    negatives: how many random nonmatches each record of a match is given.
    max_matches: a larger truth is sampled down to this.
    """
    job, warnings = Job.load(job, **settings), list[str]()
    methods = default_methods(job.seed) if methods is None else methods
    if folds < 2 or negatives < 1 or max_matches < folds:
        raise InputError("Give at least two folds, a match for each, and one negative.")
    if not methods or not isinstance(methods, Mapping):
        raise InputError("Give methods as classifiers by name, as `default_methods()` does.")
    roster, records, job, _ = prepare([a, b], job, warnings)
    if names is None:
        names = [name for name, kind in records.types.items() if kind.personal_name]
    *rows, classes = roster.read_pairs(truth)
    labelled = roster.records[np.array(rows)]
    pairs = draw_pairs(
        labelled[:, classes == MATCH],
        labelled[:, classes == NONMATCH],
        records.file_of(np.arange(len(records))),
        _sounds(records, names),
        folds=folds,
        negatives=negatives,
        max_matches=max_matches,
        seed=job.seed,
    )
    left, right = (pairs.pop(side).to_numpy(np.int32) for side in ("left", "right"))
    vectors = Comparer(records, job.swaps or [])(left, right)
    features = pd.DataFrame(vectors.similarities().T, columns=vectors.names, dtype=float)
    for header, side in zip(("id_b", "id_a"), roster.pair_rows(left, right)[::-1], strict=True):
        pairs.insert(0, header, roster.ids.take(side).to_pylist())
    trials = _scenarios(methods, features, pairs, _nameless(records, names), warnings)
    return Study(pairs, features, trials, methods, warnings)


def _scenarios(
    methods: Mapping[str, BaseEstimator],
    features: pd.DataFrame,
    pairs: pd.DataFrame,
    nameless: list[str],
    warnings: list[str],
) -> pd.DataFrame:
    def tested(columns: list[str]) -> pd.DataFrame:
        return pd.concat(
            cross_validate(method, features[columns], pairs).assign(method=name)
            for name, method in methods.items()
        )

    trials = {"all features": (everything := tested(list(features)))}
    if pairs.loc[pairs["similar_names"], "match"].nunique() == 2:
        trials["similar names"] = everything[pairs["similar_names"].to_numpy()[everything.index]]
    else:
        warnings.append("No 'similar names' scenario: it needs such matches and such nonmatches.")
    if 0 < len(nameless) < features.shape[1]:
        trials["no names"] = tested(nameless)
    else:
        warnings.append("No 'no names' scenario: it needs a field under `names`, and another.")
    return pd.concat(trials, names=["scenario", "pair"]).reset_index()


def _sounds(records: Records, names: Sequence[str]) -> Ints:
    """A number for each combination of the names' Soundex codes, and -1 if a name is missing."""
    if not names:
        return np.full(len(records), -1)
    codes = np.array(
        [records.columns[n].spread(make_key(records, f"{n}:soundex").labels, -1) for n in names]
    )
    combined = np.unique(codes, axis=1, return_inverse=True)[1].ravel()
    return np.where(codes.min(axis=0) >= 0, combined, -1)


def _nameless(records: Records, names: Sequence[str]) -> list[str]:
    """The fields that read none of the names' columns."""
    columns = {
        name: {(file, column) for file in (0, 1) for column in field.columns_in(file)}
        for name, field in records.fields.items()
    }
    return [name for name in columns if all(columns[name].isdisjoint(columns[n]) for n in names)]

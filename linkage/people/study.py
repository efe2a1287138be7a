"""The privacy study of Han, He and Yue, "Benchmarking the Privacy-Preserving People Search"."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from linkage.arrays import Floats, Ints, Mask
from linkage.errors import InputError
from linkage.people.facets import pagerank
from linkage.people.search import Weights
from linkage.people.trials import Trials
from linkage.read import Source

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

LAMBDAS = (-1.0, -0.5, 0.0, 0.5, 1.0)
SHARES = tuple(np.arange(1, 10) / 10)
COMPLETENESS = tuple(np.arange(11) / 10)
WEIGHT_GRID = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0)


@dataclass(frozen=True, repr=False)
class Study:
    """`map` is mean average precision. Each `p` is a two-sided Wilcoxon test, paired by query."""

    people: int
    queries: int
    features: "pd.DataFrame"  # With nothing hidden. Tested against content alone.
    hiding: "pd.DataFrame"  # By lambda and share hidden. Tested against nothing hidden.
    completeness: "pd.DataFrame"  # By the share that searchers reveal. Tested against all of it.
    findings: "pd.DataFrame"  # The paper's claims: one MAP should be above another.

    def plot(self) -> "Figure":
        """The paper's figures 2 to 5."""
        from matplotlib import pyplot

        figure, axes = pyplot.subplots(2, 2, figsize=(9, 7), layout="constrained")
        *panels, last = axes.flat
        titles = {
            "pagerank_mae": "PageRank's mean absolute error",
            "map_global": "MAP with the global feature",
            "map_local": "MAP with the local feature",
        }
        for panel, (column, title) in zip(panels, titles.items(), strict=True):
            for power, rows in self.hiding.groupby("lambda"):
                panel.plot(rows["share"], rows[column], marker=".", label=f"λ = {power:g}")
            panel.set(title=title, xlabel="Share of people who hide their connections")
        last.plot(self.completeness["completeness"], self.completeness["map"], marker=".")
        last.set(title=titles["map_local"], xlabel="Share of connections that the searcher reveals")
        for panel, feature in ((panels[1], "global"), (panels[2], "local"), (last, "local")):
            panel.axhline(self.features["map"][feature], c="black", lw=1, label="Nothing hidden")
            panel.axhline(self.features["map"]["content"], c="grey", ls=":", label="Content alone")
        figure.legend(*panels[1].get_legend_handles_labels(), loc="outside lower center", ncols=7)
        return figure

    def __repr__(self) -> str:
        tables = self.features, self.findings, self.hiding, self.completeness
        shown = [table.to_string(float_format="{:.3g}".format) for table in tables]
        return "\n\n".join([f"{self.people:,} people, {self.queries:,} queries", *shown])


def privacy_study(papers: Source, runs: int = 10, seed: int = 0) -> Study:
    """Measure what hidden connections cost a search, on a table of `title,authors`."""
    import pandas as pd

    if runs < 1:
        raise InputError(f"The study needs one run or more, not {runs}.")
    random = np.random.default_rng(seed)
    trials = Trials.read(papers, random)
    rank = pagerank(trials.joined)
    shares = trials.shares(trials.joined[trials.searchers], trials.joined)

    def tuned(feature: str) -> Weights:
        """As in the paper, a weight is the best one for the whole network, and is then kept."""
        grid = [Weights(1, 0, 0)._replace(**{feature: weight}) for weight in WEIGHT_GRID]
        return max(grid, key=lambda w: trials.average_precisions(w, shares, rank).mean())

    weights = {"content": Weights(1, 0, 0), "global": tuned("authority"), "local": tuned("local")}
    full = {name: trials.average_precisions(w, shares, rank) for name, w in weights.items()}
    features = [weights[name]._asdict() | _tested(full[name], full["content"]) for name in full]

    hiding, hidden = [], {}
    for power, share in product(LAMBDAS, SHARES):
        draws = (hide(trials.joined.sum(axis=1), power, share, random) for _ in range(runs))
        errors, *found = zip(*(_hidden(trials, weights, rank, mask) for mask in draws), strict=True)
        row = {"lambda": power, "share": share, "pagerank_mae": np.mean(errors)}
        for name, precisions in zip(("global", "local"), found, strict=True):
            hidden[name, power, share] = mean = np.mean(precisions, axis=0)
            row |= _tested(mean, full[name], f"_{name}")
        hiding.append(row)

    revealed = {
        share: np.mean([_revealed(trials, weights, rank, share, random) for _ in range(runs)], 0)
        for share in COMPLETENESS
    }
    completeness = [{"completeness": s} | _tested(ap, full["local"]) for s, ap in revealed.items()]
    return Study(
        people=len(rank),
        queries=len(trials.searchers),
        features=pd.DataFrame(features, index=list(full)),
        hiding=pd.DataFrame(hiding),
        completeness=pd.DataFrame(completeness),
        findings=pd.DataFrame(_findings(full, hidden, revealed)).set_index("claim"),
    )


def hide(degrees: Ints, power: float, share: float, random: np.random.Generator) -> Mask:
    """Draw a share of the people without replacement, in proportion to degree ** power.

    The first to ring of exponential clocks at those rates are such a draw. Degree 0 counts as 1.
    """
    clocks = random.exponential(size=len(degrees)) / np.maximum(degrees, 1.0) ** power
    return np.argsort(np.argsort(clocks)) < round(share * len(degrees))


def _hidden(
    trials: Trials, weights: dict[str, Weights], full_rank: Floats, hidden: Mask
) -> tuple[float, Floats, Floats]:
    """PageRank's error, and each feature's precisions. Searchers still give their own contacts."""
    circles = (trials.joined * ~hidden).tocsr()
    joined = (circles * ~hidden[:, None]).tocsr()
    rank, shares = pagerank(joined), trials.shares(circles[trials.searchers], joined)
    return (
        float(np.abs(rank - full_rank).mean()),
        trials.average_precisions(weights["global"], 0, rank),
        trials.average_precisions(weights["local"], shares, rank),
    )


def _revealed(
    trials: Trials,
    weights: dict[str, Weights],
    rank: Floats,
    share: float,
    random: np.random.Generator,
) -> Floats:
    circles = trials.joined[trials.searchers]
    circles.data = circles.data * (random.random(circles.nnz) < share)
    return trials.average_precisions(weights["local"], trials.shares(circles, trials.joined), rank)


def _tested(precisions: Floats, baseline: Floats, suffix: str = "") -> dict[str, float]:
    from scipy.stats import wilcoxon

    changes = (precisions - baseline).round(12)  # A mean of equal runs must count as no change.
    p = wilcoxon(changes, method="approx").pvalue if changes.any() else 1
    return {f"map{suffix}": float(precisions.mean()), f"p{suffix}": float(p)}


def _findings(
    full: dict[str, Floats], hidden: dict[Any, Floats], revealed: dict[Any, Floats]
) -> Iterator[dict[str, Any]]:
    def left(name: str, power: float) -> Floats:
        return np.mean([hidden[name, power, share] for share in SHARES], axis=0)

    claims = {
        "The local feature helps": (full["local"], full["content"]),
        "The global feature helps": (full["global"], full["content"]),
        "Local helps more than global": (full["local"], full["global"]),
        "Well-connected people's privacy costs most, local": (left("local", -1), left("local", 1)),
        "Well-connected people's privacy costs most, global": (
            left("global", -1),
            left("global", 1),
        ),
        "Privacy costs local more than global": tuple(
            full[name] - left(name, 0) for name in ("local", "global")
        ),
        "Searchers gain by revealing all, not half": (revealed[1.0], revealed[0.5]),
    }
    for claim, (higher, lower) in claims.items():
        gap, p = float((higher - lower).mean()), _tested(higher, lower)["p"]
        yield {"claim": claim, "difference": gap, "p": p, "holds": gap > 0 and p < 0.05}

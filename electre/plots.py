"""Figures of a model. They are made without pyplot, so they leave no global state."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from electre.checks import Array, numbers
from electre.examples import examples
from electre.model import Model
from electre.outranking import TOLERANCE, highest_from

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9")  # Safe for colour blindness.
RED, GREY = "#d55e00", "#666666"


def plot_profiles(
    model: Model,
    alternative: ArrayLike | None = None,
    *,
    label: str = "alternative",
    profile_names: Sequence[str] | None = None,
    weights: ArrayLike | None = None,
) -> Figure:
    """The profiles, their thresholds and an alternative: a row per criterion, on its own scale.

    A criterion that vetoes the alternative is marked. `weights` are shown in place of the model's.
    """
    count = len(model.names)
    values = numbers("alternative", alternative, (count,))
    titles = _profile_names(model, profile_names)
    ends = model.profiles * model.signs - np.stack([0 * model.q, model.q, model.p, model.v])
    shown = np.vstack(
        [ends.reshape(-1, count), np.where(np.isinf(values), np.nan, values) * model.signs]
    )
    low, high = np.nanmin(shown, axis=0), np.nanmax(shown, axis=0)
    span = np.where(high > low, high - low, 1)

    def place(gains: Array) -> Array:
        return np.clip(0.5 + (gains - (low + high) / 2) / span, -0.04, 1.04)

    figure = Figure(figsize=(8.5, 1.5 + 0.42 * count), layout="constrained")
    axes = figure.subplots()
    rows = np.arange(count)
    axes.hlines(rows, 0, 1, color="#dddddd", linewidth=1, zorder=0)
    for h, title in enumerate(titles):
        profile, indifferent, opposed, vetoed = place(ends[:, h])
        colour = COLOURS[h % len(COLOURS)]
        lane = rows + 0.3 * ((h + 0.5) / len(titles) - 0.5)
        height = 0.3 / len(titles)
        axes.barh(lane, profile - indifferent, height, indifferent, color=colour, alpha=0.65)
        axes.barh(lane, indifferent - opposed, height, opposed, color=colour, alpha=0.25)
        axes.plot(profile, lane, "D", color=colour, markersize=5, label=title)
        axes.plot(vetoed, lane, "x", color=colour)
    axes.plot([], [], color=GREY, linewidth=6, alpha=0.65, label="within q")
    axes.plot([], [], color=GREY, linewidth=6, alpha=0.25, label="within p")
    if not np.isnan(model.v).all():
        axes.plot([], [], "x", color=GREY, label="veto")
    if alternative is not None:
        spots = place(values * model.signs)
        axes.plot(spots, rows, "o", color="black", markersize=8, fillstyle="none", label=label)
        for row, (spot, value) in enumerate(zip(spots, values, strict=True)):
            text = "missing" if np.isnan(value) else f"{value:.4g}"
            axes.text(np.nan_to_num(spot, nan=0.5), row - 0.22, text, size=8, ha="center")
        for row in np.flatnonzero((model.discordance([values])[0] == 1).any(axis=0)).tolist():
            axes.axhspan(row - 0.5, row + 0.5, color=RED, alpha=0.15, linewidth=0)
            axes.text(-0.19, row, "veto", color=RED, weight="bold", va="center")
    for row, (left, right) in enumerate((np.stack([low, high]) * model.signs).T):
        axes.text(-0.03, row, f"{left:z.4g}", size=8, color=GREY, ha="right", va="center")
        axes.text(1.03, row, f"{right:z.4g}", size=8, color=GREY, ha="left", va="center")

    shares = model.weights if weights is None else numbers("weights", weights, (count,))
    names = [
        name if np.isnan(share) else f"{name}  ({share:.0%})"
        for name, share in zip(model.names, shares, strict=True)
    ]
    axes.set_yticks(rows, names, parse_math=False)
    axes.set(xlim=(-0.2, 1.18), ylim=(count - 0.5, -0.7), xticks=[], ylabel="criterion (weight)")
    axes.set_xlabel("worse ←   each criterion on its own scale   → better")
    axes.tick_params(left=False)
    axes.spines[:].set_visible(False)
    _legend(figure, axes)
    return figure


def errors_by_level(
    model: Model,
    X: ArrayLike,
    y: ArrayLike,
    levels: ArrayLike,
    sample_weight: ArrayLike | None = None,
) -> tuple[Array, Array]:
    """The examples that the pessimistic rule puts too high, and too low, at each cutting level."""
    data = examples(X, y, sample_weight, model)
    reach = highest_from(model.credibility(data.X))
    reach = np.pad(reach, [(0, 0), (1, 1)], constant_values=(np.inf, -np.inf))

    def falling_short(step: int) -> Array:
        values = reach[np.arange(len(reach)), data.y + step]
        order = values.argsort()
        totals = np.append(0, np.cumsum(data.weight[order]))
        return totals[np.searchsorted(values[order], numbers("levels", levels) - TOLERANCE)]

    return np.maximum(data.weight.sum() - falling_short(1), 0), falling_short(0)


def plot_errors(
    model: Model,
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    labels: tuple[str, str] = ("placed too high", "placed too low"),
) -> Figure:
    """Both kinds of error against lambda, with the model's own lambda marked."""
    levels = np.linspace(0.002, 1, 500)
    too_high, too_low = errors_by_level(model, X, y, levels, sample_weight)
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot(levels, too_high + too_low, color="#cccccc", linewidth=5, label="all errors")
    axes.plot(levels, too_high, color=RED, label=labels[0])
    axes.plot(levels, too_low, color=COLOURS[0], label=labels[1])
    level = model.cutting_level
    axes.axvline(level, color="black", linestyle=":", label=f"λ = {level:.3g}")
    axes.set_yscale("symlog", linthresh=1, linscale=0.4)
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.set(xlim=(0, 1.005), ylim=(0, None), xlabel="cutting level λ", ylabel="examples")
    axes.spines[["top", "right"]].set_visible(False)
    _legend(figure, axes)
    return figure


def _profile_names(model: Model, names: Sequence[str] | None) -> Sequence[str]:
    count = len(model.profiles)
    if names is not None and len(names) != count:
        raise ValueError(f"profile_names must have one name per profile ({count}); got {names!r}")
    return names or [f"profile {h}" for h in range(count)]


def _legend(figure: Figure, axes: Axes) -> None:
    # Handles are given so that a label starting with an underscore is not left out.
    lines = [line for line in axes.lines if not str(line.get_label()).startswith("_child")]
    legend = figure.legend(
        lines,
        [""] * len(lines),
        loc="outside upper center",
        ncols=min(len(lines), 4),
        frameon=False,
    )
    for text, line in zip(legend.get_texts(), lines, strict=True):
        text.set(text=line.get_label(), parse_math=False)

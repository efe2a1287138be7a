"""Why a pair has its class."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

import electre
from linkage.arrays import Floats, find, pair_keys
from linkage.sort.known import CLASSES

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from linkage.run import Run

PROFILES = CLASSES[1:]


@dataclass(frozen=True, repr=False)
class Explanation:
    """It shows how alike the records are, and nothing that they say."""

    ids: tuple[str, str]
    decision: dict[str, Any]  # The pair's row of links.csv.
    model: electre.Model
    values: Floats | None  # None if the pair was no candidate.

    @property
    def table(self) -> "pd.DataFrame":
        """A row for each criterion, against the profile that a match must outrank."""
        import pandas as pd

        model = self.model
        values = np.full(len(model.names), np.nan) if self.values is None else self.values
        concordance = model.partial_concordance([values])[0, -1]
        columns = {
            "value": values,
            "profile": model.profiles[-1],
            "q": model.q[-1],
            "p": model.p[-1],
            "concordance": concordance,
            "weight": model.weights,
            "share": concordance * model.weights,
            "veto": model.discordance([values])[0, -1],
        }
        return pd.DataFrame(columns, index=model.names)

    def plot(self) -> "Figure":
        from electre.plots import plot_profiles

        label = " and ".join(self.ids)
        return plot_profiles(self.model, self.values, label=label, profile_names=PROFILES)

    def __repr__(self) -> str:
        decision, table = self.decision, self.table
        heading = f"{self.ids[0]} and {self.ids[1]}: {decision['class']}"
        if self.values is None:
            return (
                f"{heading}. The pair never reached the sorter: either no blocking pass made it, "
                "or its records are no more alike than two taken at random."
            )
        lines = [f"{heading}, with probability {decision['probability']:.5f}."]
        if decision["reason"] != "sorter":
            lines.append(f"The class was set by {decision['reason']}.")
        for profile in reversed(PROFILES):
            credibility = decision[f"credibility_{profile}"]
            verb = (
                "outranks"
                if CLASSES.index(decision["electre_class"]) >= CLASSES.index(profile)
                else "does not outrank"
            )
            lines.append(
                f"It {verb} the {profile} profile: credibility {credibility:.4f}, "
                f"lambda {self.model.cutting_level:.4f}."
            )
        lost = (table.weight - table.share).drop("context")
        for title, amounts in (
            ("For", table.share.drop("context")[table.value.notna()]),
            ("Against", lost),
        ):
            lines.append(
                f"{title} it: {', '.join(amounts[amounts > 0.005].nlargest(3).index) or 'nothing'}."
            )
        odds = table.value["context"]
        effect = "raise" if odds > 0 else "lower"
        lines.append(f"The other candidates {effect} its log-odds by {abs(odds):.1f}.")
        lines.append(f"Vetoes: {', '.join(table.index[table.veto > 0]) or 'none'}.")
        lines.append(
            f"Fellegi-Sunter: {decision['fs_class']}, weight {decision['fs_weight']:.1f} bits."
        )
        return "\n".join(
            [*lines, "", table.to_string(float_format="{:.3f}".format, na_rep="missing")]
        )


def explain(run: "Run", id_a: object, id_b: object) -> Explanation:
    rows = [run.roster.row_of(id_a, 0), run.roster.row_of(id_b, 1)]
    left, right = np.sort(run.roster.records[rows])[:, None]
    (at,) = find(run.candidates.keys, pair_keys(left, right))
    ids = str(id_a), str(id_b)
    if at < 0:
        return Explanation(ids, {"class": CLASSES[0]}, run.sorter.model, None)
    (decision,) = run.decisions.table.slice(at, 1).to_pylist()
    (values,) = run.sorter.criteria(
        run.candidates.vectors[at : at + 1], np.array([decision["context"]])
    )
    return Explanation(ids, decision, run.sorter.model, values)

"""Why a pair has its class."""

import html
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from linkage.arrays import Floats, find, pair_keys
from linkage.classify.electre_tri import Sorter
from linkage.classify.known import CLASSES
from linkage.job import Method
from linkage.result import Result

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

PROFILES = CLASSES[1:]
METHODS = {
    "electre": "Electre Tri",
    "fellegi-sunter": "Fellegi-Sunter",
    "classifier": "the given classifier",
}
KEY = """\
similarity: how alike the two values are, from 0 to 1.
value: evidence in nats, the natural log of how much likelier this outcome is in a match than in \
a nonmatch. +2.3 is ten times likelier; agreeing on a rare value earns more. Rows named \
"same ..." or "... similarity" hold a similarity instead.
profile, q, p: concordance is 1 down to q below the match profile, and 0 from p below it. \
An unknown value has a fitted concordance of its own.
share: concordance times weight. Without a veto, the shares add up to the credibility."""


@dataclass(frozen=True, repr=False)
class Explanation:
    """It shows how alike the records are, and nothing that they say."""

    ids: tuple[str, str]
    decision: dict[str, Any]  # The pair's row of links.csv.
    sorter: Sorter
    method: Method
    values: Floats | None = None  # By criterion. None if the pair was no candidate.
    similarities: Floats | None = None  # By field.

    @property
    def table(self) -> "pd.DataFrame":
        """A row for each criterion, against the profile that a match must outrank."""
        import pandas as pd

        model, fields = self.sorter.electre, self.sorter.weights.fields
        values = np.full(len(model.names), np.nan) if self.values is None else self.values
        concordance = model.partial_concordance([values])[0, -1]
        columns = {
            "similarity": pd.Series(self.similarities, fields, float).round(2),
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
        """The pair drawn over the two profiles."""
        from electre.plots import plot_profiles

        names = [
            name if np.isnan(alike) else f"{name}, {alike:.2f} alike"
            for name, alike in self.table.similarity.rename(self._groups).items()
        ]
        model = self.sorter.electre
        rounded = {key: getattr(model, key).round(2) for key in ("profiles", "q", "p", "v")}
        figure = plot_profiles(
            replace(model, names=tuple(names), **rounded),
            None if self.values is None else self.values.round(2),
            label=self._heading,
            profile_names=[f"{name} profile" for name in PROFILES],
        )
        key = ['Values are evidence in nats, or similarities in "same" and "similarity" rows.']
        key += [f"{short}: {name}" for name, short in self._groups.items()]
        figure.supxlabel(_wrapped(key), x=0.02, ha="left", size=9, parse_math=False)
        return figure

    def __repr__(self) -> str:
        if self.values is None:
            return (
                f"{self._heading}. The pair never reached the sorter: either no blocking pass "
                "made it, or its records are no more alike than two taken at random."
            )
        table = self.table.rename(self._groups)
        groups = [f"{short}: the sum for {name}." for name, short in self._groups.items()]
        paragraphs = (
            _wrapped([*self._outcome(table)]),
            _wrapped([*self._evidence(table)]),
            table.to_string(float_format="{:.2f}".format, na_rep="-"),
            _wrapped([*KEY.splitlines(), *groups]),
        )
        return "\n\n".join(paragraphs)

    def _repr_html_(self) -> str:
        if self.values is None:
            return f"<p>{html.escape(repr(self))}</p>"
        table = self.table
        lines = "<br>".join(map(html.escape, [*self._outcome(table), *self._evidence(table)]))
        key = "<br>".join(map(html.escape, KEY.splitlines()))
        cells = table.to_html(float_format="{:.2f}".format, na_rep="-")
        return f"<p>{lines}</p>{cells}<p><small>{key}</small></p>"

    @property
    def _heading(self) -> str:
        return f"{self.ids[0]} and {self.ids[1]}: {self.decision['class']}"

    @property
    def _groups(self) -> dict[str, str]:
        """Short names for the criteria that sum several fields."""
        return {group.name: f"group {n}" for n, group in enumerate(self.sorter.weights.groups, 1)}

    def _outcome(self, table: "pd.DataFrame") -> Iterator[str]:
        decision, reason = self.decision, self.decision["reason"]
        yield f"{self._heading}, with probability {decision['probability']:.5f}."
        yield f"Decided by {METHODS[self.method] if reason == 'sorter' else reason}."
        yield (
            f"Electre Tri: {decision['electre_class']}. To outrank a profile, a pair needs a "
            f"credibility of {self.sorter.electre.cutting_level:.4f} (lambda)."
        )
        for profile in reversed(PROFILES):
            reached = CLASSES.index(decision["electre_class"]) >= CLASSES.index(profile)
            yield (
                f"  It {'outranks' if reached else 'does not outrank'} the {profile} profile: "
                f"credibility {decision[f'credibility_{profile}']:.4f}."
            )
        for name, row in table[table.veto > 0].iterrows():
            yield f"  Veto: '{name}' is {row.value:.2f}, and the profile asks {row.profile:.2f}."
        yield f"Fellegi-Sunter: {decision['fs_class']}, weight {decision['fs_weight']:.1f} bits."

    def _evidence(self, table: "pd.DataFrame") -> Iterator[str]:
        fields = table.loc[list(self.sorter.weights.fields)]
        for title, nats in (
            ("For a match", fields.value[fields.value >= 0.05].sort_values(ascending=False)),
            ("Against", fields.value[fields.value <= -0.05].sort_values()),
        ):
            listed = ", ".join(f"{name} {amount:+.1f}" for name, amount in nats.items())
            yield f"{title}, in nats: {listed or 'nothing'}."
        if unknown := ", ".join(fields.index[fields.value.isna()]):
            yield f"Unknown, so no evidence: {unknown}."
        yield f"Context, what the other pairs add: {table.value['context']:+.1f}."


def explain(run: Result, id_a: object, id_b: object) -> Explanation:
    rows = [run.roster.row_of(id_a, 0), run.roster.row_of(id_b, 1)]
    left, right = np.sort(run.roster.records[rows])[:, None]
    (at,) = find(run.candidates.keys, pair_keys(left, right))
    ids, sorter = (str(id_a), str(id_b)), run.sorter
    if at < 0:
        return Explanation(ids, {"class": CLASSES[0]}, sorter, run.job.method)
    (decision,) = run.assignments.table.slice(at, 1).to_pylist()
    vectors = run.candidates.vectors[at : at + 1]
    (values,) = sorter.criteria(vectors, np.array([decision["context"]]))
    return Explanation(ids, decision, sorter, run.job.method, values, vectors.similarities()[:, 0])


def _wrapped(lines: list[str]) -> str:
    return "\n".join(textwrap.fill(line, 100, subsequent_indent="  ") for line in lines)

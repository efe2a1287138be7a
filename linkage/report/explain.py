"""Why a pair has its class."""

import html
import textwrap
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from linkage.arrays import Floats, find, pair_keys
from linkage.classify.electre_tri import Sorter
from linkage.classify.known import CLASSES
from linkage.job import Job
from linkage.report.story import Story, entity_sentences
from linkage.report.terms import own_terms
from linkage.report.values import field_values
from linkage.report.working import PROFILES, Working
from linkage.result import Result

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

LONGEST_NAME = 24
KEY = (
    "similarity: how alike the two values are, from 0 to 1.",
    "concordance: 1 down to q below the profile, 0 from p below it, and linear between. An unknown "
    "value earns a fitted amount, or else drops out.",
    "weight: a share of all the fields' weight. share: concordance times weight.",
)
EVIDENCE_KEY = (
    "value: the evidence before it is weighed, as the natural log of how much likelier this "
    "outcome is in a match than in a nonmatch. Agreeing on a rare value gives more. A row named "
    '"... similarity" holds a similarity instead.'
)
RULES = {
    "pessimistic": "The pessimistic rule gives the class of the highest profile that it outranks",
    "optimistic": "The optimistic rule gives the class below the lowest profile that outranks it "
    "and that it does not outrank, as far as any veto allows",
}


@dataclass(frozen=True, repr=False)
class Explanation:
    """It shows how alike the records are, and what they say only if that was asked for."""

    ids: tuple[str, str]
    decision: dict[str, Any]  # The pair's row of links.csv.
    sorter: Sorter
    job: Job
    sentences: list[str]  # What agrees, what decided, and what would change the class.
    values: Floats | None = None  # By criterion. None if the pair was no candidate.
    similarities: Floats | None = None  # By field.
    records: "pd.DataFrame | None" = None  # The two records' own values, by field.

    @property
    def table(self) -> "pd.DataFrame":
        """Every criterion of the model against the match profile, with the model's own weights."""
        import pandas as pd

        model, fields = self.sorter.electre, self.sorter.weights.fields
        values = np.full(len(model.names), np.nan) if self.values is None else self.values
        concordance = model.partial_concordance(values[None])[0, -1]
        columns = {
            "similarity": pd.Series(self.similarities, fields, float).round(2),
            "value": values,
            "profile": model.profiles[-1],
            "q": model.q[-1],
            "p": model.p[-1],
            "concordance": concordance,
            "weight": model.weights,
            "share": concordance * model.weights,
            "veto": model.discordance(values[None])[0, -1],
        }
        return pd.DataFrame(columns, index=model.names)

    def plot(self) -> "Figure":
        """The pair drawn over the two profiles. A criterion that vetoes it is marked."""
        from electre.plots import plot_profiles

        sorter, model = self.sorter, self.sorter.electre
        names = [
            name if np.isnan(alike) else f"{name}, {alike:.2f} alike"
            for name, alike in self.table.similarity.rename(self._short_names).items()
        ]
        values = None if self.values is None else self.values.astype(float).round(2)
        shown, own = np.ones(len(names), bool), self.decision.get("electre_class", CLASSES[0])
        if values is not None:  # A veto that does not bar the pair may show what lifted it.
            vetoes = slice(sorter.field_count, sorter.field_count + len(sorter.vetoes))
            shown[vetoes] = self.table.veto.to_numpy()[vetoes] > 0
        figure = plot_profiles(
            replace(
                model,
                **{
                    key: getattr(model, key).round(2)[:, shown]
                    for key in ("profiles", "q", "p", "v")
                },
                weights=model.weights[shown],
                missing=None,
                names=tuple(np.array(names)[shown].tolist()),
                directions=tuple(np.array(model.directions)[shown].tolist()),
            ),
            None if values is None else values[shown],
            label=self._heading
            + (f", but {own} by Electre Tri" if own != self.decision["class"] else ""),
            profile_names=[f"{name} profile" for name in PROFILES],
            weights=np.pad(
                sorter.shares, (0, len(names) - sorter.field_count), constant_values=np.nan
            )[shown],
        )
        key = ["Weights are shares of the fields."]
        key += [
            "Fields and context are in log-odds, and vetoes in similarity."
        ] * sorter.weighs_context
        key += [f"{short}: {name}" for name, short in self._short_names.items()]
        figure.supxlabel(_wrapped("\n".join(key)), x=0.02, ha="left", size=9, parse_math=False)
        return figure

    def __repr__(self) -> str:
        texts = (_wrapped(b) if isinstance(b, str) else b.to_string() for b in self._blocks)
        return "\n\n".join(texts)

    def _repr_html_(self) -> str:
        def shown(block: Any) -> str:
            if isinstance(block, str):
                return f"<p>{'<br>'.join(map(html.escape, block.splitlines()))}</p>"
            return block.to_html()

        return "".join(map(shown, self._blocks))

    @property
    def _heading(self) -> str:
        return f"{self.ids[0]} and {self.ids[1]}: {self.decision['class']}"

    @cached_property
    def _blocks(self) -> list[Any]:
        """Paragraphs and tables, in the order in which they are shown."""
        records = [] if self.records is None else [self.records]
        if self.values is None:
            return ["\n".join(self.sentences), *records]
        decision, sorter = self.decision, self.sorter
        opening = f"{self._heading}, with probability {decision['probability']:.5f}."
        blocks, last = ["\n".join([opening, *self.sentences]), *records], None
        for working in Working.of(sorter, self.values):
            table = self._shown(working)
            steps = " ".join([*working.steps, working.conclusion])
            if last is not None and table.equals(last):
                blocks.append(f"{working.title}, the table is the same. {steps}")
            else:
                blocks += [f"{working.title}:", table, steps]
            last = table
        terms = (f"{name}: {asked}" for name, asked in own_terms(sorter, self.job).items())
        return [
            *blocks,
            f"{RULES[sorter.rule]}: {decision['electre_class']}.\n"
            f"Fellegi-Sunter says {decision['fs_class']}, at {decision['fs_weight']:.1f} bits.",
            "\n  ".join(["The match profile in the fields' own terms:", *terms]),
            "\n".join(
                [*KEY, *[EVIDENCE_KEY] * sorter.weighs_context]
                + [f"{short}: {name}." for name, short in self._short_names.items()]
            ),
        ]

    def _shown(self, working: Working) -> "pd.DataFrame":
        import pandas as pd

        count = self.sorter.field_count
        columns = {"similarity": self.table.similarity.to_numpy()[:count]} | working.columns
        if np.isnan(columns["v"]).all():
            del columns["v"]
        if np.array_equal(columns["similarity"], columns["value"].round(2), equal_nan=True):
            del columns["value"]
        names = self.table.rename(self._short_names).index[:count]
        return pd.DataFrame({n: _in_fewest_decimals(c) for n, c in columns.items()}, names)

    @property
    def _short_names(self) -> dict[str, str]:
        """For the groups that are known only by a long list of their fields."""
        long = [g.name for g in self.sorter.weights.groups if len(g.name) > LONGEST_NAME]
        named = (name for name in long if name in self.sorter.electre.names)
        return {name: f"group {number}" for number, name in enumerate(named, 1)}


def explain(run: Result, id_a: object, id_b: object, values: bool = False) -> Explanation:
    rows = [run.roster.row_of(id_a, 0), run.roster.row_of(id_b, 1)]
    left, right = np.sort(run.roster.records[rows])[:, None]
    (at,) = find(run.candidates.keys, pair_keys(left, right))
    ids, sorter, records = (str(id_a), str(id_b)), run.sorter, None
    if values:
        records = field_values(run).take(rows).to_pandas().set_axis([*ids]).T
    if at < 0:
        sentences = _of_no_candidate(run, ids, left[0], right[0])
        return Explanation(ids, {"class": CLASSES[0]}, sorter, run.job, sentences, records=records)
    (decision,) = run.assignments.table.slice(at, 1).to_pylist()
    vectors = run.candidates.vectors[at : at + 1]
    (criteria,) = sorter.criteria(vectors, np.array([decision["context"]], np.float32))
    sentences = Story(run, int(at)).sentences()
    similarities = vectors.similarities()[:, 0]
    return Explanation(ids, decision, sorter, run.job, sentences, criteria, similarities, records)


def _of_no_candidate(run: Result, ids: tuple[str, str], a: int, b: int) -> list[str]:
    together = run.clusters[a] == run.clusters[b]
    outcome = "one entity, through other records" if together else CLASSES[0]
    return [
        f"{ids[0]} and {ids[1]}: {'one record' if a == b else outcome}. The pair never reached the "
        "sorter: either no blocking pass made it, or its records are too unlike to be kept.",
        *(entity_sentences(run, a, b) if together else ()),
    ]


def _in_fewest_decimals(column: Floats) -> list[str]:
    known = column[~np.isnan(column)]
    decimals = next((d for d in range(2, 12) if np.allclose(known, known.round(d), 0, 1e-13)), 12)
    return ["-" if np.isnan(number) else f"{number:z.{decimals}f}" for number in column]


def _wrapped(text: str) -> str:
    return "\n".join(textwrap.fill(line, 100, subsequent_indent="  ") for line in text.splitlines())

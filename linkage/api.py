"""The two things that a user holds: a fitted model, and the run that it makes."""

import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Unpack, cast

from electre import Model
from linkage import stages
from linkage.blocking import Blocked, MoreLabels, block
from linkage.classify.assign import Scores
from linkage.classify.electre_tri import Sorter
from linkage.classify.two_stage import TwoStageSorter
from linkage.errors import InputError
from linkage.job import Job
from linkage.options import ApplyOptions, job_of, named_keywords
from linkage.originals import typed_ids_of
from linkage.preferences import Preferences
from linkage.read import Source, held
from linkage.report.explain import Explanation, explain
from linkage.report.terms import own_terms
from linkage.result import Result
from linkage.stages import ComparisonVectors, Decisions, Entities, Pairs
from linkage.store.export import export_tables
from linkage.store.model_file import load_model, save_model
from linkage.store.run_folder import read_run, write_run
from linkage.summary import summarise
from linkage.train.preferences import effects, suited_to_model, with_rule_and_vetoes
from linkage.train.thresholds import place_thresholds

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False, eq=False)
class LinkageModel:
    """A frozen model: the fields, the blocking passes, the fitted classifiers and thresholds.

    `linkage.fit` makes one, and so does every run. It holds no value from the records.
    """

    job: Job
    sorter: Sorter
    planned: bool = False  # Passes that we planned are planned anew for far larger inputs.
    objects: Mapping[str, Any] = field(default_factory=dict)  # The user's `index` and `compare`.

    @property
    def electre(self) -> Model:
        """The Electre Tri model: on evidence and context or, in two-stage, on similarities."""
        return self.sorter.electre

    @named_keywords
    def link(self, a: Source, b: Source, *more: Source, **options: Unpack[ApplyOptions]) -> "Run":
        """Link two or more inputs with this model, through all four stages.

        Parameters
        ----------
        a, b, *more
            Paths or frames, with the columns that the model was fitted on, in the same order.
        {options}
        """
        return apply(self, [a, b, *more], options)

    @named_keywords
    def dedupe(self, records: Source, **options: Unpack[ApplyOptions]) -> "Run":
        """Find the records of one input that are the same entity, with this model.

        Parameters
        ----------
        records
            A path or frame, with the columns of the first input that the model was fitted on.
        {options}
        """
        return apply(self, [records], options)

    @named_keywords
    def block(self, a: Source, *more: Source, **options: Unpack[ApplyOptions]) -> Pairs:
        """Read and clean the inputs, and find the candidate pairs.

        Later passes take only the records that earlier ones left without a sure partner, so this
        stage weighs the pairs that it makes. It leaves out those that could not be links.

        Parameters
        ----------
        a, *more
            Paths or frames. One alone is paired with itself.
        {options}
        """
        return _block(self, [a, *more], options).pairs

    def compare(self, pairs: Pairs) -> ComparisonVectors:
        """Give the pairs from `block` their similarity in each of the model's fields."""
        _require(pairs, Pairs, "block")
        return stages.compare(pairs, self.sorter.weights)

    def classify(self, vectors: ComparisonVectors) -> Decisions:
        """Give the vectors from `compare` their probabilities and classes."""
        _require(vectors, ComparisonVectors, "compare")
        if vectors.candidates.vectors.names != self.sorter.weights.fields:
            raise InputError("These vectors have another model's fields. Use this model's stages.")
        return stages.classify(vectors, self.sorter, self.job.method)

    def resolve(self, decisions: Decisions) -> Entities:
        """Form entities from the decisions of `classify`, keeping the one-to-one constraint."""
        _require(decisions, Decisions, "classify")
        return stages.resolve(decisions)

    def save(self, path: str | Path) -> None:
        """Write the model as JSON. The user's own Python objects are not saved with it."""
        save_model(self.job, self.sorter, self.planned, Path(path).expanduser())

    @classmethod
    def load(cls, path: str | Path) -> "LinkageModel":
        """Read a model that `save` wrote, or a run's model.json."""
        return cls(*load_model(path))

    def to_frame(self) -> "pd.DataFrame":
        """A row for each criterion of Electre Tri, with its parameters for the match profile."""
        import pandas as pd

        model, sorter = self.electre, self.sorter
        columns = {
            "share of the fields": dict(zip(model.names, sorter.shares, strict=False)),
            "a match asks": own_terms(sorter, self.job),
            "weight": model.weights,
            "possible profile": model.profiles[0],
            "match profile": model.profiles[1],
            "q": model.q[1],
            "p": model.p[1],
            "veto": model.v[1],
        }
        return pd.DataFrame(columns, pd.Index(model.names, name="criterion"))

    def __repr__(self) -> str:
        fields = ", ".join(self.sorter.weights.fields)
        return f"LinkageModel of {fields}; lambda {self.electre.cutting_level:.4f}"

    def _repr_html_(self) -> str:
        table = self.to_frame().to_html(float_format="{:.3f}".format, na_rep="")
        return f"<p>{html.escape(repr(self))}</p>{table}"


@dataclass(frozen=True, repr=False)
class Run(Result):
    """A finished linkage: its links and entities, its model, and the reasons for each decision."""

    objects: Mapping[str, Any] = field(default_factory=dict)

    @property
    def model(self) -> LinkageModel:
        """The model that made this run, ready for other inputs."""
        return LinkageModel(self.job, self.sorter, self.planned, self.objects)

    @cached_property
    def links(self) -> "pd.DataFrame":
        """Every match and possible pair."""
        return self.list_links().to_frame()

    @cached_property
    def entities(self) -> "pd.DataFrame":
        """Every record, with a number that it shares with the records linked to it."""
        return self.list_entities().to_frame()

    @cached_property
    def households(self) -> "pd.DataFrame":
        """Every record, with a number that its household shares with the one linked to it."""
        return self.list_households().to_frame()

    def explain(self, id_a: object, id_b: object, *, values: bool = False) -> Explanation:
        """Why a pair has its class.

        Parameters
        ----------
        id_a, id_b
            The two records. Among three or more inputs, an id may be `source:id`.
        values
            Show the records' own values too, which means reading the inputs again.
        """
        return explain(self, id_a, id_b, values)

    def save(
        self,
        out: str | Path,
        *,
        report: bool = True,
        format: Literal["csv", "parquet"] = "csv",
        nonmatches: bool = False,
        joined: bool = False,
        households: bool = False,
        keep: Sequence[str] = (),
    ) -> Path:
        """Write the run folder, whole or not at all, and return its path.

        Parameters
        ----------
        out
            A new or empty folder, or that of an earlier linkage, whose verdicts are kept.
        report
            Write report.html.
        format
            Of the tables.
        nonmatches
            List the near misses too.
        joined
            Write the records' own values side by side.
        households
            Write the linked households.
        keep
            Files of the earlier linkage to leave as they are.
        """
        written = {"report": report, "format": format, "nonmatches": nonmatches}
        write_run(self, out, written | {"joined": joined, "households": households}, keep)
        return Path(out).expanduser()

    def export(
        self,
        database: str | Path,
        *,
        links: str = "links",
        entities: str = "entities",
        replace: bool = False,
    ) -> None:
        """Write the links and the entities as tables of a database, both or neither.

        Parameters
        ----------
        database
            A PostgreSQL URL, or an SQLite or DuckDB file, which is made if need be.
        links, entities
            The tables' names, perhaps as `schema.table`. An empty name leaves that table out.
        replace
            Replace the tables of an earlier export. Any other table of such a name is an error.
        """
        export_tables(self, database, links, entities, replace)

    @classmethod
    def load(cls, folder: str | Path, inputs: Sequence[Source] | None = None) -> "Run":
        """Open a saved run. `inputs` stand in for files that have moved, or for frames."""
        run = cls(**vars(read_run(folder)))
        if not inputs:
            return run
        if len(inputs) != len(run.inputs):
            raise InputError(f"The run had {len(run.inputs)} inputs. Give them all, in order.")
        run = replace(run, inputs=[*map(held, inputs)])
        return replace(run, roster=replace(run.roster, typed_ids=typed_ids_of(run)))

    def __repr__(self) -> str:
        return f"Run({', '.join(f'{name}={count:,}' for name, count in self.counts().items())})"

    def _repr_html_(self) -> str:
        notes = "".join(f"<li>{html.escape(note)}</li>" for note in self.info["warnings"])
        links = self.links.to_html(max_rows=10, show_dimensions=True)
        return f"<p>{self!r}</p><ul>{notes}</ul>{links}"


def apply(
    model: LinkageModel,
    inputs: Sequence[Any],
    options: ApplyOptions,
    more_labels: MoreLabels | None = None,
) -> Run:
    """Link or deduplicate with a frozen model. Its thresholds move only if the job asks."""
    blocked = _block(model, inputs, options, more_labels)
    # A model of format 1 holds no job, and is given the one that it was fitted with.
    fitted = model.job if model.job.fields else Job.load(options.get("job"))
    job, vectors = blocked.found.job, model.compare(blocked.pairs)
    moved = model.sorter.weighs_context and (
        job.aims != fitted.aims or job.clerical_budget is not None
    )

    def sorted_under(preferences: Preferences) -> tuple[Sorter, Scores]:
        sorter = with_rule_and_vetoes(model.sorter, preferences)
        scores = stages.score(vectors, sorter, job.method)
        if moved:
            sorter = place_thresholds(sorter, vectors, scores, job, blocked.found.missed_share)
        return sorter, scores

    sorter, scores = sorted_under(job.preferences)
    blocked = replace(blocked, effects=effects(sorted_under, vectors, job, refitting=False))
    return finish(replace(model, job=job, sorter=sorter), blocked, scores)


def finish(model: LinkageModel, blocked: Blocked, scores: Scores | None = None) -> Run:
    """Compare, classify and resolve. `scores` are the pairs' by this model, if they are at hand."""
    with blocked.progress.stage("sorting"):
        vectors = model.compare(blocked.pairs)
        entities = model.resolve(stages.classify(vectors, model.sorter, model.job.method, scores))
    run = Run(
        job=model.job,
        sorter=model.sorter,
        planned=blocked.planned,
        roster=vectors.roster,
        context=vectors.context,
        known=vectors.known,
        training_labels=blocked.training_labels,
        candidates=vectors.candidates,
        assignments=entities.decisions.assignments,
        clusters=entities.clusters,
        homes=blocked.homes,
        originals=blocked.originals,
        swapped=blocked.swapped,
        inputs=blocked.inputs,
        info={},
        objects=model.objects,
    )
    return replace(run, info=summarise(run, blocked))


def _require(given: object, wanted: type, stage: str) -> None:
    if not isinstance(given, wanted):
        raise InputError(f"This stage takes the result of `{stage}`, not {type(given).__name__}.")


def _block(
    model: LinkageModel,
    inputs: Sequence[Any],
    options: ApplyOptions,
    more_labels: MoreLabels | None = None,
) -> Blocked:
    job = job_of(options, default=model.job.for_inputs(len(inputs)))
    if job.method == "classifier" and model.sorter.classifier is None:
        raise InputError(
            "The method 'classifier' needs `classifier=` in Python, as a saved model holds none."
        )
    given = {name: value for name, value in options.items() if value is not None}
    job = suited_to_model(job, model.job, model.sorter)
    options = cast(ApplyOptions, {**model.objects, **given})
    own_passes = {"passes", "leftover_passes"} & given.keys() or job.passes != model.job.passes
    planned = model.planned and not own_passes
    sorter = model.sorter
    wanted = sorter.wanted if isinstance(sorter, TwoStageSorter) and sorter.by_hand else None
    return block(inputs, job, options, sorter.weights, more_labels, None, planned, wanted)

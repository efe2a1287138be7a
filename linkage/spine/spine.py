"""The spine as a user holds it."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import pyarrow as pa

from linkage.blocking import one_blas_thread
from linkage.engine import threads_if
from linkage.errors import InputError, suggest
from linkage.job import Job
from linkage.read import Source, held
from linkage.report.explain import Explanation
from linkage.spine import drift, export, identifiers, lookup, records, removal, repair, verdicts
from linkage.spine.best import best_records
from linkage.spine.catalog import Step
from linkage.spine.database import Database, NoSpineError, Store, now
from linkage.spine.delivery import Delivery, shared_settings
from linkage.spine.explain import explain
from linkage.spine.refit import refit
from linkage.store.output import SPINE_FILE, Output, check_folder, new_folder
from linkage.store.tables import write_table
from linkage.store.verdict_log import VERDICTS

if TYPE_CHECKING:
    import pandas as pd

JobLike = Job | Mapping[str, Any] | str | Path | None
AsOf = int | str | None


@dataclass(frozen=True)
class Refit:
    """What a refit changes, or would."""

    step: Step
    table: pa.Table
    applied: bool

    @property
    def changes(self) -> "pd.DataFrame":
        """The rows that it adds to changes.csv."""
        return _frame(self.table)

    def __repr__(self) -> str:
        opening = "" if self.applied else "This is a preview. A refit would give:\n"
        return f"{opening}{self.step!r}\nRecords whose entity id changes: {len(self.table):,}."


class Spine:
    """A population that deliveries are added to over the years, in which every entity keeps its id.

    Parameters
    ----------
    folder
        Where it is kept. The first `add` makes it, in a folder that only its owner can open.
    """

    def __init__(self, folder: str | Path) -> None:
        self.database = Database(folder)

    def add(
        self,
        records: Source,
        source: str,
        *,
        id: str | None = None,
        job: JobLike = None,
        many: bool | None = None,
        again: bool = False,
    ) -> Step:
        """Match a delivery against the spine and against itself, whole or not at all.

        Parameters
        ----------
        records
            A path or frame.
        source
            Where it comes from. A record with the source and id of an earlier one corrects it.
        id
            The column of record ids.
        job
            How to read the delivery and pair its columns. By default, the source's last job.
        many
            Whether the delivery may hold an entity several times. By default its data tells.
        again
            Take a file that was added before, so that it undoes the corrections made since.
        """
        delivery = self._read(held(records), source, job, id=id, many=many)
        with self.database.writing(create=True) as store:
            if not again and (step := delivery.already_in(store)):
                return _nothing_new(store, step)
            with _step(store, "add") as step:
                delivery.add(store, step)
        return step

    def remove(self, source: str, ids: Source | Iterable[object] | None = None) -> Step:
        """Erase records with their values and history, and repair the entities that they were in.

        Parameters
        ----------
        source
            The source that they came from.
        ids
            A list of their ids, or a file or frame with a column of them. By default, all.
        """
        with self.database.writing() as store, _step(store, "remove") as step:
            removal.remove(store, step, source, ids)
        return step

    def refit(self, *, apply: bool = False, job: JobLike = None) -> Refit:
        """Fit the models again, link every delivery anew, and show which ids that would change.

        Parameters
        ----------
        apply
            Keep the new models and make the changes. Otherwise the spine stays as it is.
        job
            New settings for the whole spine, such as its targets or vetoes.
        """
        with self.database.writing(commit=apply) as store:
            with _step(store, "refit") as step:
                if job is not None:
                    store.catalog.job = shared_settings(Job.load(job))
                refit(store, step.notes)
            table = export.changes(store, step.number)
        return Refit(step, table.filter(table["step"].to_numpy() == step.number), apply)

    def search(
        self, queries: Any, k: int = 5, expected: float = 0.5, *, job: JobLike = None
    ) -> "pd.DataFrame":
        """The best entities for each query, with a class, a probability and a reason.

        Parameters
        ----------
        queries
            A path or frame, or a dict that is one query.
        k
            How many entities to give for each query.
        expected
            The chance that a query is in the spine, before its values are seen.
        job
            How to read the queries and pair their columns.
        """
        return _frame(self.search_table(queries, k, expected, job=job))

    def search_table(
        self, queries: Any, k: int = 5, expected: float = 0.5, *, job: JobLike = None
    ) -> pa.Table:
        """`search`, as an Arrow table."""
        with self.database.reading() as store, threads_if(not isinstance(queries, Mapping)):
            return lookup.search(store, queries, k, expected, Job.load(job).of_first_input())

    def explain(self, a: object, b: object, *, values: bool = False) -> Explanation:
        """Why two records are, or are not, one entity.

        Parameters
        ----------
        a, b
            Each as `"source:id"` or `(source, id)`, or as an id that only one source has.
        values
            Show the records' own values too.
        """
        with self.database.reading() as store:
            return explain(store, *records.find_pair(store, a, b), values)

    def judge(
        self,
        a: object,
        b: object,
        verdict: Literal["match", "nonmatch", "unsure", "undo"],
        *,
        reviewer: str,
    ) -> Step:
        """Record a verdict on any two records, and apply it. It binds all later deliveries.

        Parameters
        ----------
        a, b
            The records, as for `explain`.
        verdict
            "undo" withdraws this reviewer's verdict on the pair.
        reviewer
            Who gives it.
        """
        if verdict not in VERDICTS:
            raise InputError(f"There is no verdict {verdict!r}. {suggest(verdict, VERDICTS)}")
        with self.database.writing() as store, _step(store, "review") as step:
            first, second = np.array(records.find_pair(store, a, b))[:, None]
            verdicts.record(store, first, second, np.array([VERDICTS.index(verdict)]), [reviewer])
        return step

    def apply_verdicts(self) -> Step | None:
        """Carry the review page's new verdicts into the entities, as every step does."""
        with self.database.writing() as store:
            if not verdicts.pending(store):
                return None
            with _step(store, "review") as step:
                return step

    def entities(self, as_of: AsOf = None) -> "pd.DataFrame":
        """Each record's entity: now, after a step, or after a source's last delivery."""
        with self.database.reading() as store:
            return _frame(export.entities(store, export.step_number(store, as_of)))

    def changes(self, as_of: AsOf = None) -> "pd.DataFrame":
        """Every record whose entity id has changed, with the old id, the new one and the cause."""
        with self.database.reading() as store:
            return _frame(export.changes(store, export.step_number(store, as_of)))

    def best_records(
        self, rules: str | Mapping[str, str] = "latest", as_of: AsOf = None
    ) -> "pd.DataFrame":
        """One record for each entity, with the source and id that each value comes from.

        Parameters
        ----------
        rules
            "latest", "earliest", "commonest", "longest" or a source to prefer. A mapping gives a
            rule by column, and under "" for the other columns.
        as_of
            As for `entities`.
        """
        with self.database.reading() as store:
            return _frame(best_records(store, export.step_number(store, as_of), rules))

    def doubtful_links(self) -> "pd.DataFrame":
        """The pairs that wait for review, the likeliest first."""
        with self.database.reading() as store:
            return _frame(export.doubtful(store))

    def history(self) -> "pd.DataFrame":
        """A row for each step, with its counts and flags."""
        with self.database.reading() as store:
            return _frame(export.history(store.steps))

    def export(
        self,
        out: str | Path,
        *,
        as_of: AsOf = None,
        best: str | Mapping[str, str] | None = None,
        format: Literal["csv", "parquet"] = "csv",
    ) -> Path:
        """Write entities, changes and history to a folder, whole or not at all.

        Parameters
        ----------
        out
            A new or empty folder, or that of an earlier export.
        as_of
            As for `entities`.
        best
            Also write the best records, by these rules. That file holds values, and is private.
        format
            Of the tables.
        """
        check_folder(out, Output.SPINE)
        with self.database.reading() as store:
            step = export.step_number(store, as_of)
            tables = {
                "entities": export.entities(store, step),
                "changes": export.changes(store, step),
                "history": export.history(store.steps[:step]),
            }
            if best is not None:
                tables["best_records"] = best_records(store, step, best)
        info = {"spine": {"step": step, "best": best if isinstance(best, str | None) else {**best}}}
        with new_folder(out, Output.SPINE, info) as draft:
            for name, table in tables.items():
                has_values = name == "best_records"
                private_as = [self.database.folder / SPINE_FILE] * has_values
                write_table(
                    table,
                    draft / f"{name}.{format}",
                    for_spreadsheet=has_values,
                    private_as=private_as,
                )
        return Path(out).expanduser()

    def close(self) -> None:
        """Let go of the file. The spine opens it again if it is used."""
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        with suppress(InputError), self.database.reading() as store:
            sources = ", ".join(source.name for source in store.catalog.sources)
            return f"Spine of {store.steps[-1].entities:,} entities from {sources}"
        return "Spine with no delivery yet"

    def _read(self, data: Any, name: str, job: JobLike, **settings: Any) -> Delivery:
        """Before the spine is locked or made. A known source keeps its spelling and its job."""
        name, id_columns = str(name).strip(), []
        if not name or ":" in name or not name.isprintable():
            raise InputError("A source needs a name, on one line and with no colon in it.")
        with suppress(NoSpineError), self.database.reading() as store:
            id_columns = store.id_columns
            if (number := store.catalog.source_number(name)) is not None:
                known = store.catalog.sources[number]
                name, job = known.name, known.job if job is None else job
        return Delivery.read(data, name, Job.load(job, **settings).of_first_input(), id_columns)


@contextmanager
def _step(store: Store, kind: Literal["add", "remove", "review", "refit"]) -> Iterator[Step]:
    """Whatever a step does, the entities end in agreement with the verdicts, and all is logged."""
    catalog = store.catalog
    before = catalog.last_entity, catalog.last_version
    store.steps.append(step := Step(number=len(store.steps) + 1, kind=kind, time=now()))
    with one_blas_thread():
        yield step
        step.notes += repair.obey_verdicts(store)
    identifiers.close_log(store, step, *before)
    step.possible = repair.doubtful_links(store, step.number).shape[1]
    if kind == "add":
        step.flags = drift.flags(store.deliveries[:-1], step)
    store.save(step)


def _nothing_new(store: Store, earlier: Step) -> Step:
    notes = [f"This file was added in step {earlier.number}, so nothing has changed."]
    later = (step for step in store.steps[earlier.number :] if step.source == earlier.source)
    if any(step.corrected for step in later):
        notes.append("The corrections made since then stand. To go back to it, add --again.")
    return Step(
        number=earlier.number,
        kind="add",
        time=earlier.time,
        source=earlier.source,
        records=earlier.records,
        unchanged=earlier.records,
        entities=store.steps[-1].entities,
        notes=notes,
    )


def _frame(table: pa.Table) -> "pd.DataFrame":
    """Whole numbers stay whole where some are missing."""
    import pandas as pd

    gaps = any(column.null_count and column.type == pa.int64() for column in table.columns)
    return table.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get if gaps else None)

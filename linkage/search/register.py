"""A register, indexed for look-ups."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.api import LinkageModel
from linkage.arrays import Ints, logit, sigmoid
from linkage.block.lookup import SHORTLIST, BlockTable, block_hashes, search_passes
from linkage.classify.known import CLASSES
from linkage.clean.column import Column
from linkage.clean.prepare import prepare
from linkage.clean.records import Records
from linkage.clean.sources import read_sources
from linkage.clean.stock_values import STOCK_VALUE
from linkage.engine import threads_if
from linkage.errors import InputError
from linkage.fields.scripts import main_script
from linkage.job import RESERVED_NAMES, Job, Pass
from linkage.options import Settings, named_keywords
from linkage.pipeline import as_model
from linkage.read import Source, file_digest, files_of, held, is_one_file
from linkage.search.candidates import Values, query_pairs, reasons
from linkage.search.index_folder import read_index, write_index
from linkage.search.queries import clean_queries, read_queries, unused_column
from linkage.search.train import from_examples, link_damaged_copy

if TYPE_CHECKING:
    import pandas as pd

RESULTS = pa.schema(
    {
        "query_id": pa.string(),
        "register_id": pa.string(),
        "rank": pa.int64(),
        "class": pa.string(),
        "probability": pa.float64(),
        "reason": pa.string(),
    }
)
NOBODY = {"rank": 1, "class": "nonmatch", "reason": "no record shares a blocking key"}


@dataclass(frozen=True, repr=False)
class Register:
    """Make one with `build` or `load`, then `search` it any number of times."""

    ids: pa.StringArray  # In the order of the records.
    records: Records
    blocks: BlockTable
    model: LinkageModel
    info: dict[str, Any]

    @classmethod
    @named_keywords
    def build(
        cls,
        register: Source,
        examples: Source | None = None,
        *,
        job: Job | Mapping[str, Any] | str | Path | None = None,
        model: LinkageModel | str | Path | None = None,
        **settings: Unpack[Settings],
    ) -> "Register":
        """Index a register, and fit a model for it unless one is given.

        Parameters
        ----------
        register
            A path or frame.
        examples
            Queries like those to come, to learn their columns and their faults from.
        job, model
            Those of an earlier run, in which the register was the first input.
        {options}
        """
        register, examples = held(register), held(examples)
        given = None if model is None else as_model(model)
        job = Job.load(given.job if given and job is None else job, **settings)
        sorter = given.sorter if given else None
        origin = "given" if sorter else "learned from the register"
        if examples is not None:
            job, learned = from_examples(register, examples, job, learn=sorter is None)
            if learned:
                sorter, origin = learned, "learned from the queries"
        notes: list[str] = []
        format_1 = bool(sorter and sorter.weights.format_1)
        bare = job.of_first_input().completed(groups=[], household=[], swaps=[])
        roster, records, own, _ = prepare([register], bare, notes, format_1=format_1)
        if not any(len(column.values) for column in records.columns.values()):
            raise InputError("The register has no values that tell records apart. Check the file.")
        if sorter is None or job.passes is None:
            run = link_damaged_copy(records, job.completed(electre=None))
            planned = {name: getattr(run.job, name) for name in ("passes", "leftover_passes")}
            job, sorter = job.completed(swaps=run.job.swaps, **planned), sorter or run.sorter
        # A field keeps its columns in the other files, for queries that use those.
        fields = job.fields | {
            name: field.model_copy(update={"columns": job.fields.get(name, field).columns})
            for name, field in own.fields.items()
        }
        if lacking := {*sorter.weights.fields} - {*fields, *RESERVED_NAMES}:
            raise InputError(
                f"The model needs the fields {', '.join(sorted(lacking))}. "
                "Give it the job.toml that it was fitted with."
            )
        job = job.completed(id=job.id or own.id, fields=fields, infer_fields=False)
        info = {name: roster.files[0][name] for name in ("path", "sha256", "records")}
        info |= {"model": origin, "warnings": notes}
        blocks = BlockTable.of(records, search_passes(job, records))
        return cls(roster.ids.take(records.rows), records, blocks, LinkageModel(job, sorter), info)

    @classmethod
    def load(cls, folder: str | Path, register: Source | None = None) -> "Register":
        """Load an index, unless `register`, or else the file that it was built from, differs."""
        index = cls(*read_index(folder))
        if register is None and (path := index.info["path"]) and files_of(path):
            register = path
        if is_one_file(register):
            now = file_digest(str(register))
        elif register is not None:
            now = read_sources([register], index.job.of_first_input())[0].sha256
        if register is not None and now != index.info["sha256"]:
            raise InputError(f"The register has changed since {folder} was built. Build it again.")
        return index

    def save(self, folder: str | Path) -> None:
        """Write the index. It holds the register's values: guard it as you do the register."""
        write_index(folder, (self.ids, self.records, self.blocks, self.model, self.info))

    def search(self, queries: Any, k: int = 5, expected: float = 0.5) -> "pd.DataFrame":
        """The best records for each query, with a class, a probability and a reason.

        Parameters
        ----------
        queries
            A path or frame, or a dict that is one query.
        k
            How many records to give for each query.
        expected
            The chance that a query is in the register, before its values are seen.
        """
        return self.search_table(queries, k, expected).to_pandas()

    def search_table(self, queries: Any, k: int = 5, expected: float = 0.5) -> pa.Table:
        """`search`, as an Arrow table."""
        check_options(k, expected)
        with threads_if(not isinstance(queries, Mapping)):
            return self._search(queries, k, expected)

    def _search(self, queries: Any, k: int, expected: float) -> pa.Table:
        source = read_queries(queries, self.job)
        fields = {name: self.job.fields[name] for name in self.records.fields}
        columns, unused = clean_queries(source, fields, self.model)
        for header in unused:
            if isinstance(queries, Mapping):
                raise InputError(unused_column(header, fields))
            logging.getLogger(__name__).warning(unused_column(header, fields))
        for name, script in self._scripts.items():
            if main_script(columns[name].values) not in (script, None):
                logging.getLogger(__name__).warning(
                    f"The queries' {name} is in another script than the register's, and cannot "
                    "agree. Build the index again with such queries as examples."
                )
        columns = {name: self._without_placeholders(name, c) for name, c in columns.items()}
        prior = float(logit(expected) - np.log(len(self.ids)))
        rows = []
        for name, (values, hashes) in zip(source.ids.to_pylist(), self._each(columns), strict=True):
            rows += [{"query_id": name, **row} for row in self._look_up(values, hashes, prior, k)]
        return pa.Table.from_pylist(rows, RESULTS)

    def __repr__(self) -> str:
        return f"Register of {len(self.ids):,} records by {', '.join(self.records.fields)}"

    @cached_property
    def _scripts(self) -> dict[str, str | None]:
        """Of the personal names that are compared in their own letters."""
        return {
            name: main_script(self.records.columns[name].values[:1000])
            for name, field in self.records.fields.items()
            if field.type.personal_name and not field.script
        }

    @property
    def job(self) -> Job:
        """The fields and passes that are indexed."""
        return self.model.job

    @cached_property
    def _looking_up(self) -> LinkageModel:
        return replace(self.model, job=self.job.completed(method="electre"))

    @cached_property
    def _passes(self) -> list[Pass]:
        return search_passes(self.job, self.records)

    def _holders(self, name: str, column: Column) -> Ints:
        """How many records of the register hold each of the column's values."""
        each = Column(column.values, np.arange(len(column.values)))
        ((_, hashes),) = block_hashes({name: each}, [Pass(keys=[name])])
        return self.blocks.spans(hashes)[1]

    def _without_placeholders(self, name: str, column: Column) -> Column:
        """One query cannot show that `unknown` is a gap. It is, if no record has it as a value."""
        stock = pc.match_substring_regex(column.values, STOCK_VALUE)
        if not stock.true_count or self.job.fields[name].type.zero_is_a_value:
            return column
        gap = pc.and_(stock, self._holders(name, column) == 0)
        return column.recode(pc.if_else(gap, "", column.values))

    def _each(self, columns: dict[str, Column]) -> list[tuple[Values, Ints]]:
        """Each query's values, and the hashes of its blocks."""
        values = [
            zip(c.texts().to_pylist(), c.spread(self._holders(name, c), 0), strict=True)
            for name, c in columns.items()
        ]
        queries = [dict(zip(columns, row, strict=True)) for row in zip(*values, strict=True)]
        owners, hashes = map(np.concatenate, zip(*block_hashes(columns, self._passes), strict=True))
        ends = np.cumsum(np.bincount(owners, minlength=len(queries)))
        return list(zip(queries, np.split(hashes[np.argsort(owners)], ends)[:-1], strict=True))

    def _look_up(self, values: Values, hashes: Ints, prior: float, k: int) -> list[dict[str, Any]]:
        candidates = self.blocks.shortlist(hashes)
        if len(candidates) == 0:
            return [NOBODY]
        model, weights = self._looking_up, self.model.sorter.weights
        pairs = query_pairs(
            self.records, model.job, weights, values, candidates, prior - weights.prior
        )
        decisions = model.classify(model.compare(pairs))
        if not model.sorter.weighs_context:
            decisions = model.resolve(decisions).decisions
        vectors, scores = decisions.vectors.candidates.vectors, decisions.scores
        # Credibility has a ceiling, under which Fellegi-Sunter can still tell two pairs apart.
        best = np.lexsort([-weights.log_odds(vectors), -scores.own])[:k]
        log_odds, alone = scores.log_odds[best], scores.own[best] + pairs.context.shift
        rivalled = (alone >= model.sorter.thresholds[1]) & (log_odds < model.sorter.thresholds[1])
        said: dict[str, Any] = {
            "class": [CLASSES[number] for number in decisions.assignments["class"][best]],
            "probability": sigmoid(log_odds.astype(float)).round(5).tolist(),
            "reason": reasons(vectors[best], weights, rivalled),
        }
        said["register_id"] = self.ids.take(candidates[best]).to_pylist()
        said["rank"] = range(1, len(best) + 1)
        return [dict(zip(said, row, strict=True)) for row in zip(*said.values(), strict=True)]


def check_options(k: int, expected: float) -> None:
    if not 1 <= k <= SHORTLIST:
        raise InputError(f"Ask for 1 to {SHORTLIST} records a query, not {k}.")
    if not 0 < expected < 1:
        raise InputError(f"`expected` is a chance above 0 and below 1, not {expected}.")

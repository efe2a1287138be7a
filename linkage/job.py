"""The job: everything that configures a run. What the user leaves out is inferred."""

import tomllib
from collections.abc import Mapping
from itertools import chain, takewhile
from pathlib import Path
from typing import Annotated, Any, Literal

import pydantic
import tomli_w
from pydantic import BaseModel, ConfigDict

from linkage.errors import InputError, suggest
from linkage.fields import DEFAULT_TYPE, FIELD_TYPES, FieldType
from linkage.fields.layout import FieldLayout
from linkage.fields.scripts import RULES
from linkage.preferences import Preferences
from linkage.read.layout import Layout

Method = Literal["electre", "two-stage", "fellegi-sunter", "classifier"]
# Criteria that a run adds to the fields.
RESERVED_NAMES = ("context", "moved together", "may change surname")


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Field(Strict):
    """One thing to compare. Several columns are joined; a date's are year, month and day."""

    columns: list[str] | list[list[str]]  # The same in every file, or one list for each.
    kind: str | None = None
    comparator: str | None = None
    options: dict[str, Any] = {}
    frequencies: bool | None = None  # Whether agreeing on a common value is worth less.
    alternatives: bool | None = None  # Its columns, and the items in a cell, are each a value.
    script: str | None = None  # Values in this script are romanised, to meet those in Latin.
    files: list[FieldLayout] | None = None  # How each file writes it.

    @pydantic.field_validator("script")
    @classmethod
    def _script_exists(cls, script: str | None) -> str | None:
        if script is not None and script not in RULES:
            raise ValueError(f"there is no script {script!r}. {suggest(script, RULES)}")
        return script

    @pydantic.field_validator("kind")
    @classmethod
    def _kind_exists(cls, kind: str | None) -> str | None:
        if kind is not None and kind not in FIELD_TYPES:
            raise ValueError(f"there is no kind {kind!r}. {suggest(kind, FIELD_TYPES)}")
        return kind

    @property
    def type(self) -> FieldType:
        return FIELD_TYPES[self.kind] if self.kind else DEFAULT_TYPE

    def columns_in(self, file: int) -> list[str]:
        if all(isinstance(column, str) for column in self.columns):
            return list(map(str, self.columns))
        return list(self.columns[file])

    def layout(self, file: int) -> FieldLayout:
        """A single entry serves all the files."""
        return self.files[min(file, len(self.files) - 1)] if self.files else FieldLayout()

    def without(self, columns: set[str]) -> "Field | None":
        """The field less these columns, given in lower case; None if too little of it is left."""
        alike = all(isinstance(column, str) for column in self.columns)
        lists = [self.columns_in(file) for file in range(1 if alike else len(self.columns))]
        kept = [[c for c in own if c.strip().lower() not in columns] for own in lists]
        for before, after in zip(lists, kept, strict=True):
            if after != before and (not after or self.type.pieces):
                return None
        return self.model_copy(update={"columns": kept[0] if alike else kept})


class Pass(Strict):
    """Pair the records that agree on all the keys, skipping blocks of too many pairs."""

    keys: list[str]
    max_block: pydantic.PositiveInt | None = None
    training: bool = False  # Only for the records that the sorter is trained on.

    def __str__(self) -> str:
        return (" + ".join(self.keys) or "all pairs") + " (for training)" * self.training


class Job(Strict):
    """All the settings of a run, as in a job file. What is left out is inferred from the data."""

    format: Literal[1] = 1
    id: str | list[str] | None = None  # A list has one name for each file; "" numbers the rows.
    method: Method = "electre"
    many: bool | None = None  # For all inputs. Without it, `repeats` says so for each.
    repeats: list[bool] | None = None
    precision: float = pydantic.Field(default=0.999, gt=0.5, lt=1)
    recall: float = pydantic.Field(default=0.9975, gt=0.5, lt=1)
    clerical_budget: pydantic.NonNegativeInt | None = None
    pair_budget: pydantic.PositiveInt | None = None
    seed: pydantic.NonNegativeInt = 0
    infer_fields: bool = True
    ignore: list[str] = []
    placeholders: list[str] | dict[str, list[str]] | None = None  # For all columns, or by header.
    enterprises: bool | None = None  # Whether a firm's branches are one entity.
    anchors: list[str] | None = None  # The fields that identify an entity; [] for none.
    groups: list[Annotated[list[str], pydantic.Field(min_length=2)]] | None = None
    household: list[str] | None = None  # The fields that make an address; [] for none.
    nests: list[tuple[str, str]] | None = None  # Agreeing on the first implies the second.
    swaps: list[tuple[str, str]] | None = None
    match_keys: list[Annotated[list[str], pydantic.Field(min_length=1)]] = []
    passes: list[Pass] | None = pydantic.Field(default=None, max_length=120)
    leftover_passes: list[Pass] | None = pydantic.Field(default=None, max_length=120)
    electre: Preferences | None = None
    files: list[Layout] = []
    fields: dict[str, Field] = {}

    @pydantic.field_validator("fields")
    @classmethod
    def _names_are_free(cls, fields: dict[str, Field]) -> dict[str, Field]:
        for name in fields.keys() & RESERVED_NAMES:
            raise ValueError(f"{name!r} is the name of a built-in criterion. Choose another")
        return fields

    @classmethod
    def load(cls, source: "Job | Mapping[str, Any] | str | Path | None", **settings: Any) -> "Job":
        """Read a job file or mapping. Settings that are not None override it."""
        if isinstance(source, str | Path):
            try:
                source = tomllib.loads(Path(source).expanduser().read_text(encoding="utf-8-sig"))
            except OSError as error:
                raise InputError(f"{source} cannot be read: {error.strerror}.") from None
            except ValueError as error:
                raise InputError(f"{source} is not TOML in UTF-8: {error}") from None
        given = source.model_dump() if isinstance(source, Job) else dict(source or {})
        settings = {name: value for name, value in settings.items() if value is not None}
        try:
            job = cls(**given | settings)
        except pydantic.ValidationError as error:
            # A misspelt key is the cause of the missing one.
            first = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
            raise InputError(_in_words(first)) from None
        # A finished job names all its fields, so a column that is newly ignored must leave them.
        ignored = {c.strip().lower() for c in job.ignore if c not in given.get("ignore", ())}
        return job._without(ignored) if ignored and "fields" not in settings else job

    def completed(self, **inferred: Any) -> "Job":
        """A copy with these settings, which are not checked."""
        return self.model_copy(update=inferred)

    def layout(self, file: int) -> Layout:
        """A single `[[files]]` entry serves all the files."""
        return self.files[min(file, len(self.files) - 1)] if self.files else Layout()

    def placeholders_in(self, header: str) -> list[str] | None:
        """The values that stand for a gap in a column, unless they are to be inferred."""
        if not isinstance(self.placeholders, dict):
            return self.placeholders
        return {h.strip().lower(): gaps for h, gaps in self.placeholders.items()}.get(
            header.lower()
        )

    def for_inputs(self, count: int) -> "Job":
        """The job for another number of inputs: each is then read as the first was."""
        if not isinstance(self.id, list) or len(self.id) == count:
            return self
        return self.of_first_input()

    def of_first_input(self) -> "Job":
        """The job as it concerns its first input alone."""
        fields = {
            n: f.model_copy(update={"columns": f.columns_in(0)}) for n, f in self.fields.items()
        }
        id = self.id[:1] if isinstance(self.id, list) else self.id
        return self.completed(id=id, files=self.files[:1], fields=fields, repeats=None)

    @property
    def fields_mentioned(self) -> set[str]:
        """The names of the fields that other settings refer to."""
        passes = (self.passes or []) + (self.leftover_passes or [])
        keys = [key.partition(":")[0] for one in passes for key in one.keys]
        lists = *(self.groups or []), *(self.nests or []), *(self.swaps or []), *self.match_keys
        return {*keys, *(self.anchors or []), *(self.household or []), *chain(*lists)}

    @property
    def preferences(self) -> Preferences:
        return self.electre or Preferences()

    @property
    def aims(self) -> tuple[Method, float, float]:
        """What a model's thresholds were placed for."""
        return self.method, self.precision, self.recall

    @property
    def hides_namesakes(self) -> bool:
        """Whether a person has but one anchor, so that a father and son can agree in everything."""
        anchors = self.anchors or []
        return len(anchors) == 1 and self.fields[anchors[0]].type.anchors_person

    def to_toml(self) -> str:
        """The text of a job file."""
        return tomli_w.dumps(self.model_dump(mode="json", exclude_none=True))

    def without_roles(self, lost: set[str]) -> "Job":
        """Drop these fields' nests. If one is an anchor, the anchors are inferred again."""
        return self.completed(
            anchors=self.anchors if lost.isdisjoint(self.anchors or []) else None,
            nests=self.nests and [pair for pair in self.nests if lost.isdisjoint(pair)],
        )

    def _without(self, columns: set[str]) -> "Job":
        """Drop the columns from their fields. Passes that used a lost field are planned again."""
        fields = {name: kept for name, f in self.fields.items() if (kept := f.without(columns))}
        lost = self.fields.keys() - fields.keys()
        keys = {
            key for one in (self.passes or []) + (self.leftover_passes or []) for key in one.keys
        }
        replanned = any(key in lost or key.partition(":")[0] in lost for key in keys)
        groups = [[name for name in group if name not in lost] for group in self.groups or []]
        groups = [
            group for at, group in enumerate(groups) if group[1:] and group not in groups[:at]
        ]
        return self.without_roles(lost).completed(
            fields=fields,
            groups=self.groups and groups,
            household=self.household and [name for name in self.household if name not in lost],
            swaps=self.swaps and [pair for pair in self.swaps if lost.isdisjoint(pair)],
            passes=None if replanned else self.passes,
            leftover_passes=None if replanned else self.leftover_passes,
        )


def _in_words(error: Mapping[str, Any]) -> str:
    path = [str(step) for step in error["loc"]]
    if error["type"] != "extra_forbidden":
        # Pydantic adds the type that it tried, where there are several.
        setting = ".".join(
            takewhile(lambda step: step not in ("str", "float") and "[" not in step, path)
        )
        message = error["msg"].removeprefix("Value error, ")
        return f"Job setting {setting}: {message}" + "." * (message[-1] not in ".?")
    owners: dict[str, type[BaseModel]] = {"fields": Field, "files": Layout, "electre": Preferences}
    owner = Job if len(path) == 1 else owners.get(path[0], Pass)
    owner = FieldLayout if owner is Field and len(path) > 3 else owner
    return f"The job has no setting {'.'.join(path)}. {suggest(path[-1], owner.model_fields)}"

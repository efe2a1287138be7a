"""What a spine knows besides its records: its fields and sources, and the steps of its history."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from linkage.job import Field, Job, Pass
from linkage.read import Layout


class Stored(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class ColumnMap(Stored):
    """How the deliveries with one set of headers give the spine's fields."""

    headers: list[str]  # In the order in which a record's values are stored.
    fields: dict[str, Field] = {}
    superseded: list[str] = []  # Fields that a later source could only meet in another form.
    codes: dict[str, dict[str, str]] = {}  # By field, from cleaned codes to the spine's.
    scripts: dict[str, str | None] = {}  # The main one of each personal name.
    blank: list[str] = []  # The headers of the columns that were empty.

    @property
    def compared(self) -> list[str]:
        return sorted(name for name in self.fields if name not in self.superseded)


class SourceEntry(Stored):
    name: str
    job: Job  # How its files are read. A later delivery that brings no job is read so too.
    numbered: int = 0  # How many of its records came without an id.


class Catalog(Stored):
    job: Job = Job()  # What all the models share, such as the targets.
    fields: dict[str, Field] = {}  # In the order in which cleaned values are stored.
    maps: list[ColumnMap] = []
    sources: list[SourceEntry] = []
    passes: list[Pass] = []
    planned_fields: list[list[str]] = []  # The sets of fields that the passes were planned for.
    planned_size: int = 0  # They suit a spine of up to so many entities.
    block_entries: list[int] = [0, 0, 0, 0]  # In each of the tables of blocks.
    last_entity: int = 0
    last_version: int = 0
    last_verdict: int = 0  # The last that the entities take account of.
    erasing: bool = False  # Whether the file's unused space may still hold removed values.

    def source_number(self, name: str) -> int | None:
        names = [source.name.casefold() for source in self.sources]
        return names.index(name.casefold()) if name.casefold() in names else None


class Matching(Stored):
    """How a delivery was matched. A repair weighs its records in the same way."""

    model: int = 0
    prior: float = 0  # The log-odds that a record is of a given free entity, before its values.
    prior_within: float = 0  # The same for two records of the delivery.
    repeats: bool = False  # Whether the delivery holds entities more than once.
    new_ids: bool = False  # Whether its source sends known entities under new ids.


class Step(Stored):
    """One change to a spine: a delivery, a removal, a review or a refit."""

    number: int
    kind: Literal["add", "remove", "review", "refit"]
    time: str
    source: str = ""
    file: str = ""
    identity: str = ""  # A hash of the file, by which it is known if it comes again.

    records: int = 0  # Delivered or removed.
    unchanged: int = 0  # Of those delivered, how many the spine had just so already.
    corrected: int = 0
    linked: int = 0  # New records that joined an entity from before the delivery.
    new_entities: int = 0
    possible: int = 0  # Doubtful links, which wait for review.
    merges: int = 0  # Ids that were retired into another.
    splits: int = 0  # Entities that lost records to another.
    entities: int = 0  # In the whole spine, after the step.
    flags: list[str] = []  # How a delivery is far from the earlier ones.
    notes: list[str] = []

    id_column: str = ""
    layout: Layout = Layout()
    map: int = 0
    versions: tuple[int, int] = (0, 0)  # The range of the numbers of its versions.
    many: bool | None = None
    matching: Matching = Matching()
    missing: dict[str, float] = {}  # By field, the share of the records that lack it.
    agreeing: dict[str, tuple[int, int]] = {}  # By field, the matches that agree and that have it.

    @property
    def new_records(self) -> int:
        return self.records - self.unchanged - self.corrected

    def __str__(self) -> str:
        done = {
            "add": f"Records of {self.source}: {self.records:,}. "
            f"Joined an entity: {self.linked:,}. Corrections: {self.corrected:,}. "
            f"Unchanged: {self.unchanged:,}",
            "remove": f"Records of {self.source} erased: {self.records:,}",
            "review": "Applied the verdicts",
            "refit": "Fitted the models again, and linked every delivery anew",
        }
        return (
            f"Step {self.number}. {done[self.kind]}.\n"
            f"New entities: {self.new_entities:,}. Merges: {self.merges:,}. "
            f"Splits: {self.splits:,}. New doubtful links: {self.possible:,}. "
            f"The spine has {self.entities:,} entities."
        )

    def __repr__(self) -> str:
        return "\n".join([str(self), *self.flags, *self.notes])

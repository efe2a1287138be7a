"""What a field type tells the stages. Each type overrides what sets it apart."""

import re
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Literal

import numpy as np
import pyarrow.compute as pc

from linkage.arrays import Mask
from linkage.errors import InputError
from linkage.fields import spelling
from linkage.fields.sample import Sample
from linkage.fields.spelling import Texts
from linkage.read.layout import Layout

CLOSE = 0.8  # From this similarity, two values differ by a slip at most.
NAME_HEADER = "name|naam|nom|tit(le|el|re|[ou]lo)|company|firm|organi[sz]ation|business"


class Sign(IntEnum):
    """The grounds for taking a column to be of a type, weakest first."""

    NONE = 0
    GUESS = 1
    HEADER = 2
    SHAPE = 3  # The variety or the length of the values.
    VOCABULARY = 4  # Words or marks that are typical of the type.
    SYNTAX = 5  # The values parse as the type.


@dataclass(frozen=True)
class Veto:
    """A pair cannot be a match if the most alike of `fields` is less alike than `threshold`."""

    name: str
    threshold: float
    fields: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()  # Personal numbers. Relatives' are near, so they must be equal.
    firm: bool = False  # No slip explains it, so other pairs cannot outvote it in a cluster.
    bars: Literal["match", "possible"] = "match"
    stated: bool = False  # By the analyst, so nothing outvotes it.

    @property
    def criterion(self) -> str:
        return self.name if self.stated else f"same {self.name}"


class FieldType:
    """How to recognise, clean, key and compare one kind of value, and what agreement shows."""

    name: str  # As `kind` in a job.
    comparator = "edit"
    pieces: tuple[tuple[str, str], ...] = ()  # Columns that make one value: (name, header pattern).
    separator = "[;|]"  # Between alternative values in one cell.
    suffix: str | None = None  # The kind of what `clean` drops, if that is a field of its own.
    several = False  # An entity may have several, so any column of the type is an alternative.
    alias_header: str | None = None  # Otherwise, this header marks a column as an alternative.

    personal_name = False  # It stays with a person who moves.
    shared = False  # Relatives share it, so it cannot tell them apart.
    chained = False  # Branches share it, and its frequency says how many they are.
    veto: Veto | None = None  # It does tell related entities apart.
    anchors_person = False  # It is a person's own name or date of birth, or may be.
    may_name_entity = False  # It may be what a person or a site is called.
    alike_from = 0.7  # The similarity from which two values may be spellings of one.
    close_from = CLOSE
    may_be_identifier = False  # If its values are nearly all distinct, it is a personal number.
    swappable = False  # People enter it in another field's place.
    spelt = True  # It is typed in, so it has misspellings and placeholders.
    categorical = False
    parsed = False  # A value that cleans to nothing was not understood.
    zero_is_a_value = False  # In any other type, 0 may stand for a gap.
    graded = False  # Its similarity says more than its comparison level does.
    several_words = False
    free_text = False  # It seldom agrees exactly, so it is blocked on rare words.
    prose = False  # It may hold other fields' values among its words.

    @property
    def may_identify_alone(self) -> bool:
        """Whether, with no other field, equal values suggest one entity, as equal dates do not."""
        return (
            self.free_text or self.personal_name or self.may_name_entity or self.may_be_identifier
        )

    @property
    def has_alternatives(self) -> bool:
        """Whether a record may give several values, of which any one may be the other record's."""
        return (
            self.spelt and not self.pieces and (self.alias_header is not None or not self.free_text)
        )

    def recognise(self, sample: Sample) -> Sign:
        """Judge a sample of a column's values, none of them missing."""
        return Sign.NONE

    def recognise_piece(self, sample: Sample) -> str | None:
        """Which of `pieces` the column could be."""
        return None

    def extract(self, values: Texts, form: str) -> Texts:
        """Take this type's values out of a column that holds them in another form."""
        raise InputError(f"a field of kind {self.name} has no `form`.")

    def clean(self, values: Texts, layout: Layout) -> Texts:
        """The standard form of each distinct value. An empty or null one is missing."""
        return spelling.name(values)

    def shifted(self, values: Texts, years: int) -> Texts:
        """Add an offset to cleaned values."""
        raise InputError(f"a field of kind {self.name} has no `offset`.")

    def shortened(self, values: Texts) -> Mask:
        """Which cleaned values are abridged, as initials are, and so can never be spelt alike."""
        return np.zeros(len(values), bool)

    def settings(self, values: Texts) -> dict[str, Any]:
        """The field's settings, such as a comparator, that a sample of cleaned values calls for."""
        return {}

    def clean_pieces(self, columns: list[Texts], layout: Layout) -> list[Texts]:
        """Like `clean`, for the distinct values of several columns that `join` will make one."""
        return [self.clean(values, layout) for values in columns]

    def join(self, columns: list[Texts]) -> Texts:
        """Each record's value, from its cleaned pieces."""
        # A blank first piece keeps records that have no value at all in step.
        joined = pc.binary_join_element_wise("", *columns, " ", null_handling="skip")
        return pc.ascii_ltrim_whitespace(joined)

    def impossible(self, values: Texts, layout: Layout) -> Mask:
        """Which values cannot exist, although parts of them can still be used."""
        return np.zeros(len(values), bool)

    def key_forms(self, values: Texts) -> tuple[str, ...]:
        """The looser forms of these cleaned values that are worth blocking on."""
        return ()

    def is_headed_as_name(self, header: str) -> bool:
        """Whether the header says that this is what an entity is called."""
        return (self.personal_name or self.prose) and bool(re.search(NAME_HEADER, header.lower()))

    def identifies(self, sample: Sample, people: bool) -> bool:
        """Whether these cleaned values describe the entity, and not a visit or a transaction."""
        return self.personal_name

"""Bring one field to its standard form."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.arrays import Ints
from linkage.clean.column import BETWEEN, Column
from linkage.clean.exact_links import ExactLinks
from linkage.clean.sources import Source
from linkage.clean.stock_values import without_stock_values
from linkage.engine import on_threads
from linkage.errors import InputError
from linkage.fields import format_1, spelling
from linkage.fields.layout import CLEANED, FieldLayout, digest
from linkage.fields.scripts import by_sound, romanised
from linkage.fields.spelling import Texts, replacing
from linkage.job import Field, Job
from linkage.read.layout import Layout

FEWEST_UNREAD = 5  # Distinct values. Fewer may all be words for a gap.


@dataclass(frozen=True)
class Cleaning:
    """How to clean one field of one file."""

    field: Field
    layout: FieldLayout
    listed: Callable[[str], Sequence[str] | None] = lambda header: None  # A column's placeholders.
    format_1: bool = False  # For a model of that format, whose index holds values so cleaned.

    @classmethod
    def of_kind(cls, kind: str) -> "Cleaning":
        return cls(Field(columns=[], kind=kind), FieldLayout())

    def values(self, raw: Texts, header: str, layout: Layout) -> Texts:
        """The standard form of each of a column's distinct values, or of each of its items."""
        kind, values = self.field.type, self.as_written(raw, header)
        if self.format_1:
            return format_1.clean(kind, values, layout)
        if not self.field.alternatives:
            return self.finished(kind.clean(values, layout))
        split = pc.split_pattern_regex(values, kind.separator)
        items = self.finished(kind.clean(split.flatten(), layout)).fill_null("")
        return _tidy(pc.binary_join(pa.ListArray.from_arrays(split.offsets, items), BETWEEN))

    def as_written(self, raw: Texts, header: str) -> Texts:
        """The values that the type is to clean."""
        if listed := self.listed(header):
            gaps = pc.is_in(spelling.name(raw), spelling.name(pa.array(listed)))
            raw = pc.if_else(gaps, "", raw)
        if self.layout.form:
            raw = self.field.type.extract(raw, self.layout.form)
        return romanised(raw) if self.field.script else raw

    def finished(self, cleaned: Texts) -> Texts:
        """Put cleaned values in the terms that all the files share."""
        if self.field.script:
            cleaned = by_sound(cleaned, self.field.script)
        if self.layout.offset:
            cleaned = self.field.type.shifted(cleaned, self.layout.offset)
        if any(layout.codes for layout in self.field.files or []):
            codes = {self._digest(a): self._digest(b) for a, b in (self.layout.codes or {}).items()}
            digests = (value and digest(value) for value in cleaned.to_pylist())
            cleaned = pa.array((codes.get(one, one) for one in digests), pa.string())
        return cleaned

    def _digest(self, code: str) -> str:
        if len(code) == len(digest("")) and code.startswith("#"):
            return code
        return digest(self.field.type.clean(pa.array([code]), Layout())[0].as_py() or "")


def standardise(
    source: Source, headers: list[str], how: Cleaning, notes: list[str] | None
) -> Column:
    """One file's values of a field, from the columns with these headers.

    Without `notes`, nothing is learned from how many records hold a value.
    """
    if not headers:
        return Column(pa.array([], pa.string()), np.full(len(source.ids), -1, np.int32))
    if how.layout.form == CLEANED:
        return source.columns[headers[0]]
    where, kind = f"{' + '.join(headers)} of {source.name}", how.field.type
    columns, layout = {header: source.columns[header] for header in headers}, source.layout
    try:
        if len(headers) == 1 or how.field.alternatives:
            cleaned = [c.recode(how.values(c.values, h, layout)) for h, c in columns.items()]
            column = cleaned[0] if len(cleaned) == 1 else _any_of(cleaned)
        else:
            column = _joined(columns, how, layout)
        if len(headers) == 1 and notes is not None:
            [raw] = columns.values()
            if (faulty := kind.impossible(raw.values, layout)).any():
                count = f"{raw.counts[faulty].sum():,} impossible {kind.name}s"
                notes.append(f"Column {where} has {count}. Their parts still count.")
    except InputError as error:
        raise InputError(f"Column {where}: {error}") from None
    if notes is None or not kind.spelt or any(how.listed(header) is not None for header in headers):
        return column
    return without_stock_values(column, source, headers, kind, notes)


@dataclass
class Cleaner:
    """Cleans each field of all the files once, however often inference asks for it."""

    sources: list[Source]
    job: Job
    format_1: bool = False
    _done: dict[str, tuple[Column, list[str]]] = field(default_factory=dict)
    _links: dict[str, ExactLinks] = field(default_factory=dict)

    @property
    def bounds(self) -> Ints:
        return np.cumsum([0, *(len(source.ids) for source in self.sources)])

    def columns(self, fields: Mapping[str, Field], notes: list[str]) -> dict[str, Column]:
        """Each field's values, with the files end to end as they were given."""
        new = {repr(one): one for one in fields.values() if repr(one) not in self._done}
        self._done.update(zip(new, on_threads(self._stacked, [*new.values()]), strict=True))
        for one in fields.values():
            notes += self._done[repr(one)][1]
        return {name: self._done[repr(one)][0] for name, one in fields.items()}

    def links(self, fields: Mapping[str, Field]) -> ExactLinks:
        if repr(fields) not in self._links:
            self._links[repr(fields)] = ExactLinks(self.columns(fields, []), self.bounds)
        return self._links[repr(fields)]

    def require_understood(self, name: str, one: Field) -> None:
        """A date or a number that cannot be read would otherwise be missing, without a word."""
        codes = np.split(self.columns({name: one}, [])[name].codes, self.bounds[1:-1])
        for file, source in enumerate(self.sources):
            unread = codes[file] < 0
            for header in one.columns_in(file)[:1] if 2 * unread.sum() > len(unread) else ():
                raw = source.columns[header]
                lost, kept = (
                    len(
                        spelling.present(
                            raw.values.filter(raw.take(np.flatnonzero(rows)).counts > 0)
                        )
                    )
                    for rows in (unread, ~unread)
                )
                if lost >= max(FEWEST_UNREAD, kept):
                    raise InputError(
                        f"Column {header} of {source.name}: {lost:,} of its {lost + kept:,} "
                        f"different values cannot be read as a {one.kind}. Write them in a usual "
                        f"way, give field {name} another kind, or list the column under `ignore`."
                    )

    def _stacked(self, one: Field) -> tuple[Column, list[str]]:
        notes: list[str] = []
        how = Cleaning(one, FieldLayout(), self.job.placeholders_in, self.format_1)
        parts = [
            standardise(source, one.columns_in(n), replace(how, layout=one.layout(n)), notes)
            for n, source in enumerate(self.sources)
        ]
        return Column.stack(parts), notes


def _joined(columns: dict[str, Column], how: Cleaning, layout: Layout) -> Column:
    kind = how.field.type
    written = [how.as_written(column.values, header) for header, column in columns.items()]
    if how.format_1 and not kind.pieces:
        cleaned = [format_1.clean(kind, values, layout) for values in written]
    else:
        cleaned = kind.clean_pieces(written, layout)
    pieces = [c.recode(values).texts() for c, values in zip(columns.values(), cleaned, strict=True)]
    whole = Column.of(kind.join(pieces))
    return whole.recode(how.finished(whole.values))


def _any_of(columns: list[Column]) -> Column:
    texts = (column.texts().fill_null("") for column in columns)
    whole = Column.of(pc.binary_join_element_wise(*texts, BETWEEN))
    return whole.recode(_tidy(whole.values))


def _tidy(lists: Texts) -> Texts:
    """Drop the empty items."""
    return pc.ascii_trim(replacing(f"({BETWEEN})+", BETWEEN)(lists), BETWEEN)

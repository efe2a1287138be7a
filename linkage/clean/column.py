"""A column as its distinct values and one integer code a record."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.arrays import Ints
from linkage.engine import cached, on_threads
from linkage.kernel import kernel

BETWEEN = " ; "  # The items of a value that has alternatives.
# Arrow takes longer to infer the type of a Python value than to work on a small array.
_BLANK, _NULL = pa.scalar(""), pa.scalar(None, pa.string())


@dataclass(frozen=True)
class Column:
    """Work on `values` costs one step per distinct value, however many records there are."""

    values: pa.StringArray
    codes: Ints  # -1 is missing

    @classmethod
    def of(cls, texts: pa.Array | pa.ChunkedArray) -> "Column":
        encoded = pc.dictionary_encode(texts)
        if isinstance(encoded, pa.ChunkedArray):
            encoded = encoded.combine_chunks()
        codes = encoded.indices.fill_null(-1) if encoded.null_count else encoded.indices
        return cls(encoded.dictionary, codes.to_numpy())

    @classmethod
    def stack(cls, columns: list["Column"]) -> "Column":
        """Put the columns end to end, merging equal values. Empty and null ones become missing."""
        values = pa.concat_arrays([column.values for column in columns])
        merged = cls.of(without_blanks(values))
        ends = np.cumsum([len(column.values) for column in columns])
        recodings = np.split(merged.codes, ends[:-1])
        codes = [c.spread(new, -1) for c, new in zip(columns, recodings, strict=True)]
        return cls(merged.values, np.concatenate(codes))

    def recode(self, values: pa.StringArray) -> "Column":
        """Replace each distinct value by the one at its position in `values`."""
        merged = Column.of(without_blanks(values))
        return Column(merged.values, self.spread(merged.codes, -1))

    def without(self, gaps: pa.StringArray) -> "Column":
        """Make these values missing, also where they are among alternatives."""
        lists = pc.split_pattern(self.values, BETWEEN)
        items = lists.flatten()
        kept = pc.invert(pc.is_in(items, pc.split_pattern(gaps, BETWEEN).flatten()))
        offsets = np.append(0, np.cumsum(kept.to_numpy(False), dtype=np.int32))[lists.offsets]
        lists = pa.ListArray.from_arrays(offsets, items.filter(kept))
        return self.recode(pc.binary_join(lists, BETWEEN))

    def spread(self, per_value: np.ndarray, missing: float) -> np.ndarray:
        """Give each record the entry that belongs to its value."""
        return np.append(per_value, per_value.dtype.type(missing)).take(self.codes)

    def take(self, rows: Ints | slice) -> "Column":
        return Column(self.values, self.codes[rows])

    def shuffled(self, rows: Ints) -> "Column":
        """`take` all the records, keeping what is already known about the values."""
        column = self.take(rows)
        vars(column).update(vars(self) | {"codes": column.codes})
        return column

    def texts(self) -> pa.StringArray:
        return self.values.take(pa.array(self.codes, mask=self.codes < 0))

    @cached
    def counts(self) -> Ints:
        """How many records hold each value."""
        return np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:]

    @cached
    def total(self) -> float:
        """How many records hold any value."""
        return self.counts.sum()

    @cached
    def characters(self) -> tuple[Ints, Ints]:
        """All the values' code points end to end, and the offset at which each value starts."""
        if len(self.values) == 0:
            return np.empty(0, np.uint32), np.zeros(1, np.int64)
        _, ends, content = self.values.buffers()
        offsets = np.frombuffer(ends, np.int32, len(self.values) + 1, 4 * self.values.offset)
        text = str(content[offsets[0] : offsets[-1]], "utf-8")
        if not text.isascii():
            offsets = np.append(0, np.cumsum(pc.utf8_length(self.values).to_numpy()))
        characters = np.frombuffer(text.encode("utf-32-le"), np.uint32)
        return characters, np.subtract(offsets, offsets[0], dtype=np.int64)

    @cached
    def typical_length(self) -> float:
        return float(np.median(np.diff(self.characters[1]))) if len(self.values) else 0

    @cached
    def hashes(self) -> Ints:
        """A hash of each value, the same in every process."""
        return _hashes(*self.characters)

    @cached
    def words(self) -> tuple["Column", Ints]:
        """All the values' words end to end, and the offset at which each value starts."""
        return self._split(" ")

    @cached
    def items(self) -> tuple["Column", Ints]:
        """The same for the values' alternatives."""
        return self._split(BETWEEN)

    @cached
    def alternatives(self) -> "Column":
        """The items, each counted once for each record that has it."""
        items, offsets = self.items
        held = np.bincount(items.codes, np.repeat(self.counts, np.diff(offsets)))
        return Counted(items.values, items.codes, held)

    def _split(self, separator: str) -> tuple["Column", Ints]:
        lists = pc.split_pattern(self.values, separator)
        return Column.of(lists.flatten()), lists.offsets.to_numpy()


@dataclass(frozen=True)
class Counted(Column):
    """Values whose counts are given, as their holders are not all among the codes."""

    held: np.ndarray
    held_in_all: float | None = None  # If other values have holders too.
    counted_items: Column | None = None

    @cached
    def counts(self) -> Ints:
        return self.held

    @cached
    def total(self) -> float:
        return self.held_in_all or self.held.sum()

    @cached
    def alternatives(self) -> Column:
        return self.counted_items or super().alternatives


def without_blanks(values: pa.StringArray) -> pa.StringArray:
    """Empty values become null."""
    return pc.if_else(pc.equal(values, _BLANK), _NULL, values)


def content_hashes(columns: list[Column], placed: bool = False) -> Ints:
    """A hash of each record. Ordering by it shuffles records without regard to their rows.

    With `placed`, its last bits tell a record from one that has its values in other columns.
    """

    def of_column(at: int) -> Ints:
        hashes = columns[at].hashes
        return columns[at].spread(hashes + (hashes >> np.uint64(48)) * np.uint64(at * placed), 0)

    total = np.zeros(len(columns[0].codes), np.uint64)
    for hashes in on_threads(of_column, range(len(columns))):
        total += hashes
    return total


@kernel()
def _hashes(characters: Ints, offsets: Ints) -> Ints:
    hashes = np.empty(len(offsets) - 1, np.uint64)
    for value in range(len(hashes)):
        state = np.uint64(1)
        for at in range(offsets[value], offsets[value + 1]):
            state = (state ^ np.uint64(characters[at])) * np.uint64(0x9E3779B97F4A7C15)
            state ^= state >> np.uint64(29)
        hashes[value] = state
    return hashes

"""Results as tables: Arrow for files, and pandas, with the caller's own ids, for notebooks."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from linkage.arrays import Ints, Mask, pair_keys
from linkage.record_keys import RecordKeys

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Listing:
    roster: RecordKeys
    rows: dict[str, Ints]  # For each column of ids, the rows that it names.
    table: pa.Table

    @classmethod
    def of_pairs(
        cls,
        roster: RecordKeys,
        left: Ints,
        right: Ints,
        columns: pa.Table,
        chosen: Mask | None = None,
    ) -> "Listing":
        """`id_a,id_b` and the columns, for all pairs or the chosen, in the order of the rows."""
        at = np.arange(len(left)) if chosen is None else np.flatnonzero(chosen)
        sides = roster.pair_rows(left[at], right[at])
        order = np.argsort(pair_keys(*sides))
        a, b = (rows[order] for rows in sides)
        listed = {"id_a": roster.ids.take(a), "id_b": roster.ids.take(b)}
        listed |= dict(zip(columns.column_names, columns.take(at[order]).columns, strict=True))
        if len(roster.names) > 2:
            listed |= {"source_a": roster.sources(a), "source_b": roster.sources(b)}
        return cls(roster, {"id_a": a, "id_b": b}, pa.table(listed))

    @classmethod
    def of_records(cls, roster: RecordKeys, columns: Mapping[str, Any]) -> "Listing":
        """`source,id` and the columns, which are given by row."""
        rows = np.arange(len(roster.ids))
        table = pa.table({"source": roster.sources(rows), "id": roster.ids, **columns})
        return cls(roster, {"id": rows}, table)

    def to_frame(self) -> "pd.DataFrame":
        """Ids from a pandas frame come back in their own type. Those from a file are text."""
        import pandas as pd

        frame = pa.table([*map(_plain, self.table.columns)], self.table.column_names).to_pandas()
        if all(ids is None for ids in self.roster.typed_ids):
            return frame
        typed = [
            self.roster.ids_of(file).to_pandas() if ids is None else ids
            for file, ids in enumerate(self.roster.typed_ids)
        ]
        if len({str(ids.dtype) for ids in typed}) > 1:
            typed = [ids.astype(object) for ids in typed]
        by_row = pd.concat(typed).array
        for name, rows in self.rows.items():
            frame[name] = pd.Series(by_row.take(rows)).infer_objects()
        return frame


class Tabular:
    """A stage's result. It shows as a table, and `to_frame` gives that table."""

    def listing(self) -> Listing:
        raise NotImplementedError

    def to_frame(self) -> "pd.DataFrame":
        """The result as a pandas frame, with the records named by their ids."""
        return self.listing().to_frame()

    def __repr__(self) -> str:
        return f"{type(self).__name__}\n{self.to_frame()!r}"

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(max_rows=20, show_dimensions=True)


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_float32(column.type):  # Or 16.7 would show as 16.700001.
        return column.cast(pa.string()).cast(pa.float64())
    return column.cast(pa.string()) if pa.types.is_dictionary(column.type) else column

"""What a clerk sees of a pair: its records' own values, their rivals and their households."""

from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import Indel, Levenshtein

from linkage.api import Run
from linkage.arrays import Ints
from linkage.report.values import field_values

MAX_RIVALS, MAX_HOUSEHOLD, MAX_CHARACTERS = 4, 12, 2_000

Marked = list[tuple[str, bool]]
"""A text in pieces, each with whether it differs."""


def marked(text: str, other: str) -> Marked:
    """Mark what `text` does not share with `other`, letter case aside.

    >>> marked("Jonathon", "JONATHAN")
    [('Jonath', False), ('o', True), ('n', False)]
    >>> marked("Mary", "Graham")
    [('Mary', True)]
    """
    ours, theirs = ([letter.casefold() for letter in value] for value in (text, other))
    # Letters that unlike values share by chance are only a distraction.
    differs = [bool(other)] * len(text)
    if Indel.normalized_similarity(ours, theirs) > 0.5:
        for block in Levenshtein.opcodes(ours, theirs).as_matching_blocks():
            differs[block.a : block.a + block.size] = [False] * block.size
    pieces = groupby(zip(text, differs, strict=True), key=lambda letter: letter[1])
    return [("".join(letter for letter, _ in piece), flag) for flag, piece in pieces]


class Display:
    def __init__(self, run: Run) -> None:
        self.run, self.values = run, field_values(run)
        self.probability = run.assignments["probability"]
        self.households = [self._codes(fields) for fields in self._household_fields()]

    def pair(self, a: int, b: int, blind: bool) -> dict[str, Any]:
        """A blind pair has no rivals, since the model chose them."""
        sides = [
            self._record(row, other)
            | {
                "rivals": [
                    self._record(r, row) for r in ([] if blind else self._rivals(row, other))
                ],
                "household": [self._record(member) for member in self._household(row)],
            }
            for row, other in ((a, b), (b, a))
        ]
        return {"fields": self.values.column_names, "sides": sides, "blind": blind}

    def reasons(self, a: int, b: int) -> str:
        qualify = len(self.run.roster.names) > 2
        names = (self._name(row) for row in (a, b))
        return repr(self.run.explain(*(f"{s}:{id}" if qualify else id for s, id in names)))

    def _record(self, row: int, against: int | None = None) -> dict[str, Any]:
        ours = self._texts(row)
        theirs = ours if against is None else self._texts(against)
        source, id = self._name(row)
        return {"source": source, "id": id, "values": list(map(marked, ours, theirs))}

    def _name(self, row: int) -> tuple[str, str]:
        return self.run.roster.names[self._file(row)], self.run.roster.ids[row].as_py()

    def _file(self, row: int) -> int:
        return int(np.searchsorted(self.run.roster.starts, row, "right")) - 1

    def _texts(self, row: int) -> list[str]:
        texts = (column[row].as_py() for column in self.values)
        return [t if len(t) <= MAX_CHARACTERS else t[:MAX_CHARACTERS] + "…" for t in texts]

    def _rivals(self, row: int, partner: int) -> list[int]:
        """The record's other candidates, best first."""
        roster, pairs = self.run.roster, self.run.candidates
        record = roster.records[row]
        at = np.flatnonzero((pairs.left == record) | (pairs.right == record))
        # Among those that context has ruled out, the more alike come first.
        weight = [self.run.assignments.table["fs_weight"][int(pair)].as_py() for pair in at]
        at = at[np.lexsort((weight, self.probability[at]))[::-1]]
        rows = roster.rows[pairs.left[at] + pairs.right[at] - record]
        return rows[rows != partner][:MAX_RIVALS].tolist()

    def _household(self, row: int) -> list[int]:
        """The others of its file at its address or, if they are many, those of its surname."""
        start, stop = self.run.roster.starts[self._file(row) :][:2]
        for codes in self.households:
            rows = start + np.flatnonzero(codes[start:stop] == codes[row])
            if codes[row] >= 0 and len(rows) <= MAX_HOUSEHOLD:
                return rows[rows != row].tolist()
        return []

    def _household_fields(self) -> list[list[str]]:
        job = self.run.job
        surnames = [n for n, f in job.fields.items() if f.type.personal_name and f.type.shared]
        return [job.household, job.household + surnames] if job.household else []

    def _codes(self, fields: list[str]) -> Ints:
        """Rows that agree on these fields share a code, which is -1 if half are empty."""
        texts = [self.values[name].cast(pa.large_string()) for name in fields]
        empty = sum(pc.equal(text, "").to_numpy().astype(np.uint8) for text in texts)
        keys = pc.utf8_lower(pc.binary_join_element_wise(*texts, pa.scalar("\n", texts[0].type)))
        codes = keys.combine_chunks().dictionary_encode().indices.to_numpy()
        return np.where(2 * empty >= len(fields), -1, codes)

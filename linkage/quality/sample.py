"""Draw a sample into a run's folder, and read it back with its verdicts.

sample.csv is for the clerks, and names the pairs. Their strata lie apart, in state/sample.parquet.
"""

import json
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from linkage.api import Run
from linkage.arrays import Ints, find, pair_keys
from linkage.errors import InputError
from linkage.quality.estimate import Reviewed, size_for
from linkage.quality.strata import LEAST_SIZE, Frame
from linkage.report.findings import basis_of, state_of
from linkage.review.verdicts import current_verdicts
from linkage.store.output import locate, sole_use
from linkage.store.tables import write_table
from linkage.store.verdict_log import SAMPLE

FORMAT = 1
DESIGN = "state/sample.parquet"
DEFAULT_SIZE, MOST_SIZE = 2000, 1_000_000


@dataclass(frozen=True)
class Sample:
    frame: Frame
    drawn: Ints  # Positions in the frame, in the order of review.
    about: dict[str, Any]  # The seed, and digests of the run that it was drawn from.

    def __len__(self) -> int:
        return len(self.drawn)

    @property
    def rows(self) -> tuple[Ints, Ints]:
        return self.frame.rows_a[self.drawn], self.frame.rows_b[self.drawn]

    def reviewed(self, rows_a: Ints, rows_b: Ints, verdicts: Ints) -> Reviewed:
        """The part of the sample that has these verdicts."""
        keys = pair_keys(rows_a, rows_b)
        order = np.argsort(keys)
        at = find(keys[order], pair_keys(*self.rows))
        return Reviewed(self.frame, self.drawn[at >= 0], verdicts[order[at[at >= 0]]])

    def save(self, path: Path) -> None:
        turn = np.full(len(self.frame.strata), -1, np.int32)
        turn[self.drawn] = np.arange(len(self))
        frame = self.frame
        columns = {"row_a": frame.rows_a, "row_b": frame.rows_b, "stratum": frame.strata}
        about = json.dumps({"format": FORMAT} | self.about)
        write_table(pa.table(columns | {"turn": turn}, metadata={"about": about}), path)

    @classmethod
    def load(cls, path: Path) -> "Sample":
        try:
            table = pq.ParquetFile(path, page_checksum_verification=True).read()
            about = json.loads(table.schema.metadata[b"about"])
            if about["format"] != FORMAT:
                raise ValueError(f"its format is {about['format']!r}, and we read {FORMAT}")
            rows_a, rows_b, strata, turn = (column.to_numpy() for column in table.columns)
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise InputError(
                f"{path} cannot be read: {error}. Restore it, or run `linkage sample --new`."
            ) from None
        drawn = np.flatnonzero(turn >= 0)
        return cls(Frame(rows_a, rows_b, strata), drawn[np.argsort(turn[drawn])], about)


def draw_sample(
    folder: str | Path,
    size: int | None = None,
    *,
    margin: float | None = None,
    seed: int = 0,
    new: bool = False,
) -> Sample:
    """Draw the pairs whose review measures precision and recall, into the folder's sample.csv.

    Parameters
    ----------
    folder
        A run's folder. An earlier sample is kept there under a numbered name.
    size
        How many pairs to draw; 2,000 by default.
    margin
        In place of a size, the half-width wanted on each rate, such as 0.001.
    seed
        The same seed draws the same pairs.
    new
        Draw again although the earlier sample has verdicts.
    """
    if size is not None and margin is not None:
        raise InputError("Give a size or a margin, not both.")
    if size is not None and not LEAST_SIZE <= size <= MOST_SIZE:
        raise InputError(f"The size is {size:,}. Choose from {LEAST_SIZE} to {MOST_SIZE:,} pairs.")
    if margin is not None and not 0 < margin < 0.5:
        raise InputError(f"The margin is {margin:g}. Give a share under 0.5, such as 0.001.")
    if seed < 0:
        raise InputError(f"The seed is {seed}. Give a whole number from 0 up.")
    # An open review has its queue already, and would show the new sample with its scores.
    with sole_use(folder):
        return _draw(locate(folder), size, margin, seed, new)


def _draw(folder: Path, size: int | None, margin: float | None, seed: int, new: bool) -> Sample:
    run = Run.load(folder)
    verdicts = current_verdicts(folder, run.roster)
    if not new and (folder / DESIGN).exists():
        earlier = Sample.load(folder / DESIGN)
        if earlier.about["basis"] == basis_of(run) and len(earlier.reviewed(*verdicts).at):
            raise InputError(
                f"The sample in {folder} has verdicts. Evaluate it, or add --new to draw another: "
                "the old sample and its verdicts are kept."
            )
    frame = Frame.of(run, judged=pair_keys(*verdicts[:2]))
    if len(frame.strata) == 0:
        raise InputError(f"The run in {folder} has no candidate pairs, so there is none to sample.")
    size = size_for(frame, margin) if margin else size or DEFAULT_SIZE
    about = {"seed": seed, "basis": basis_of(run), "state": state_of(run)}
    sample = Sample(frame, frame.draw(size, seed), about)
    _set_aside([folder / SAMPLE, folder / DESIGN])
    sample.save(folder / DESIGN)
    write_table(
        pa.table(run.roster.name_pairs(*sample.rows)), folder / SAMPLE, for_spreadsheet=True
    )
    return sample


def _set_aside(paths: list[Path]) -> None:
    choices = ([path.with_stem(f"{path.stem}-{number}") for path in paths] for number in count(1))
    free = next(names for names in choices if not any(name.exists() for name in names))
    for path, name in zip(paths, free, strict=True):
        if path.exists():
            path.rename(name)

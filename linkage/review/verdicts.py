"""The clerks' verdicts on a run's pairs: record them, and find those that stand."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.arrays import Ints, Mask, pair_keys
from linkage.errors import InputError
from linkage.mode import Mode
from linkage.record_keys import PAIR_COLUMNS, RecordKeys, digest_of
from linkage.store.follow import locate_mentions, read_trail
from linkage.store.output import locate, read_run_file, sole_use
from linkage.store.state import read_files
from linkage.store.verdict_log import VERDICTS, append_to_log, read_log

NONMATCH, UNSURE, MATCH, UNDO = range(len(VERDICTS))


@dataclass(frozen=True)
class Verdicts:
    """Each pair's latest verdict, oldest first. An undo withdraws its own reviewer's verdict."""

    roster: RecordKeys
    rows_a: Ints
    rows_b: Ints
    classes: Ints
    reviewers: list[str]
    set_aside: int  # Verdicts on records that the run does not have.

    @classmethod
    def read(cls, folder: str | Path, roster: RecordKeys) -> "Verdicts":
        """The verdicts on the folder's own run."""
        folder = folder_of(folder, roster)
        return cls.of(read_log(folder), roster, read_trail(folder))

    @classmethod
    def of(cls, log: pa.Table, roster: RecordKeys, trail: pa.Table | None) -> "Verdicts":
        rows_a, rows_b = locate_mentions(log, roster, trail)
        named = pc.binary_join_element_wise(*(log[name] for name in PAIR_COLUMNS), "\n")
        names = _codes(named)
        pairs = np.where(rows_a < 0, -1 - names, pair_keys(rows_a, rows_b))
        pairs = np.unique(pairs, return_inverse=True)[1]
        classes = pc.index_in(log["verdict"], pa.array(VERDICTS)).to_numpy().astype(np.int8)
        at = standing(pairs, _codes(log["reviewer"]), classes)
        # A verdict that was given again under the same ids is no longer missed.
        at, gone = at[rows_a[at] >= 0], int((rows_a[at[_last(names[at])]] < 0).sum())
        reviewers = log["reviewer"].take(at).to_pylist()
        return cls(roster, rows_a[at], rows_b[at], classes[at], reviewers, gone)

    def conflicting(self, mode: Mode) -> Mask:
        """The matches that give a record two partners in one file, where it may have but one."""
        matched = self.classes == MATCH
        filled = self.roster.slots(self.rows_a, self.rows_b, mode)
        taken, times = np.unique(filled[:, matched], return_counts=True)
        return matched & np.isin(filled, taken[times > 1]).any(axis=0)


def standing(pairs: Ints, reviewers: Ints, classes: Ints) -> Ints:
    """Which rows of a log stand, given a number for each row's pair and for its reviewer."""
    at = _last(pair_keys(pairs, reviewers))
    at = at[classes[at] != UNDO]
    return at[_last(pairs[at])]


def append_verdicts(
    folder: str | Path,
    roster: RecordKeys,
    rows_a: Ints,
    rows_b: Ints,
    classes: Ints,
    reviewer: str | Sequence[str],
) -> None:
    """Record verdicts in a run's folder: all of them or none. They are on disk when this returns.

    Parameters
    ----------
    folder, roster
        The folder, and the `roster` of the run that it holds.
    rows_a, rows_b, classes
        As `roster.read_pairs` gives them: 0 is nonmatch, 1 unsure, 2 match and 3 undo.
    reviewer
        A name, or one for each verdict.
    """
    with sole_use(folder):
        record(folder_of(folder, roster), roster, rows_a, rows_b, classes, reviewer)


def record(
    folder: Path,
    roster: RecordKeys,
    rows_a: Ints,
    rows_b: Ints,
    classes: Ints,
    reviewer: str | Sequence[str],
) -> None:
    """`append_verdicts`, for a caller who already has the folder to itself."""
    if count := len(rows_a):
        columns = {
            "time": [datetime.now(UTC).isoformat(timespec="milliseconds")] * count,
            "reviewer": [reviewer] * count if isinstance(reviewer, str) else reviewer,
            **roster.name_pairs(np.asarray(rows_a), np.asarray(rows_b)),
            "verdict": pa.array(VERDICTS).take(np.asarray(classes)),
        }
        append_to_log(folder, pa.table(columns))


def current_verdicts(folder: str | Path, roster: RecordKeys) -> tuple[Ints, Ints, Ints]:
    """The two rows, lower first, and the class of each verdict that stands in a run's folder."""
    verdicts = Verdicts.read(folder, roster)
    return verdicts.rows_a, verdicts.rows_b, verdicts.classes


def folder_of(folder: str | Path, roster: RecordKeys) -> Path:
    """The same ids may name other records in another run."""
    path = locate(folder)
    if (files := read_files(path, read_run_file(path))) and digest_of(files) != roster.digest:
        raise InputError(f"{folder} holds a run of other inputs. Open it with Run.load first.")
    return path


def _codes(texts: pa.ChunkedArray) -> Ints:
    return pc.index_in(texts, texts.unique()).to_numpy()


def _last(keys: Ints) -> Ints:
    """The position of each key's last occurrence, in order."""
    return np.sort(len(keys) - 1 - np.unique(keys[::-1], return_index=True)[1])

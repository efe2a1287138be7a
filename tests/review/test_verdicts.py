import numpy as np
import pyarrow as pa
import pytest

from linkage.errors import InputError
from linkage.job import Job
from linkage.mode import Mode
from linkage.record_keys import RecordKeys
from linkage.review.verdicts import (
    MATCH,
    NONMATCH,
    UNDO,
    UNSURE,
    Verdicts,
    append_verdicts,
    current_verdicts,
)
from linkage.store.verdict_log import LOG, read_log


def roster_of(**files):
    ids = [id for own in files.values() for id in own]
    starts = np.cumsum([0, *map(len, files.values())])
    return RecordKeys(tuple(files), starts, pa.array(ids), np.arange(len(ids)))


ROSTER = roster_of(a=["007", "7", '=a,"b"'], b=["7", "NA", "é"])


def record(folder, *verdicts, reviewer="Ada", roster=ROSTER):
    append_verdicts(folder, roster, *np.array(verdicts).T, reviewer)


def verdict_labels(folder, roster, many=False):
    verdicts = Verdicts.read(folder, roster)
    usable = ~verdicts.conflicting(Mode.of(Job(many=many), len(roster.names)))
    return verdicts.rows_a[usable], verdicts.rows_b[usable], verdicts.classes[usable]


def listed(columns):
    return sorted(zip(*(column.tolist() for column in columns), strict=True))


def test_the_standing_verdicts_agree_with_a_replay(tmp_path):
    random, own = np.random.default_rng(0), {}
    for _ in range(60):
        a, b, verdict = random.integers([0, 3, 0], [3, 6, 4]).tolist()
        reviewer = str(random.choice(["Ada", "=Bo"]))
        record(tmp_path, (b, a, verdict), reviewer=reviewer)
        own.pop((a, b, reviewer), None)
        if verdict != UNDO:
            own[a, b, reviewer] = verdict
        latest = {(a, b): verdict for (a, b, _), verdict in own.items()}
        assert listed(current_verdicts(tmp_path, ROSTER)) == sorted(
            (*pair, verdict) for pair, verdict in latest.items()
        )
    assert len(read_log(tmp_path)) == 60
    assert ',"=' not in (tmp_path / LOG).read_text(encoding="utf-8")


def test_a_log_cut_at_any_byte_keeps_its_whole_rows_and_takes_more(tmp_path):
    record(tmp_path, (0, 3, MATCH))
    first = len((tmp_path / LOG).read_bytes())
    record(tmp_path, (2, 5, NONMATCH))
    content = (tmp_path / LOG).read_bytes()
    for cut in range(len(content) + 1):
        (tmp_path / LOG).write_bytes(content[:cut])
        whole = [(0, 3, MATCH), (2, 5, NONMATCH)][: (cut >= first - 2) + (cut >= len(content) - 2)]
        assert listed(current_verdicts(tmp_path, ROSTER)) == whole
        record(tmp_path, (1, 4, UNSURE))
        assert listed(current_verdicts(tmp_path, ROSTER)) == sorted([*whole, (1, 4, UNSURE)])


def test_the_log_names_records_by_source_and_id(tmp_path):
    record(tmp_path, (0, 3, MATCH), (1, 4, NONMATCH))
    later = roster_of(b=["new", "7"], a=["7", "007"])
    assert listed(current_verdicts(tmp_path, later)) == [(1, 3, MATCH)]


def test_labels_leave_out_matches_that_conflict(tmp_path):
    record(tmp_path, (0, 3, MATCH), (1, 3, MATCH), (2, 4, MATCH), (2, 5, NONMATCH))
    assert listed(verdict_labels(tmp_path, ROSTER)) == [(2, 4, MATCH), (2, 5, NONMATCH)]
    assert len(listed(verdict_labels(tmp_path, ROSTER, many=True))) == 4


@pytest.mark.parametrize("files", [{"a": "x", "b": "x", "c": "x"}, {"a": "xyz"}])
def test_a_record_may_match_in_each_other_file_or_freely_in_its_own(tmp_path, files):
    roster = roster_of(**files)
    record(tmp_path, (0, 1, MATCH), (0, 2, MATCH), roster=roster)
    assert listed(verdict_labels(tmp_path, roster)) == [(0, 1, MATCH), (0, 2, MATCH)]


@pytest.mark.parametrize(("old", "new"), [('"match"', '"maybe"'), (",", ";")])
def test_a_damaged_log_is_refused(tmp_path, old, new):
    record(tmp_path, (0, 3, MATCH))
    (tmp_path / LOG).write_text((tmp_path / LOG).read_text().replace(old, new))
    with pytest.raises(InputError, match="damaged"):
        current_verdicts(tmp_path, ROSTER)

import pytest

import linkage
from linkage.rounds import Rounds
from linkage.store import checkpoints
from linkage.train import loop


def interrupt(*_):
    raise KeyboardInterrupt


@pytest.fixture
def interrupted(files, tmp_path, monkeypatch):
    """The folder that a run leaves when it is stopped at the given function."""

    def stop_at(owner, name):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(checkpoints, "LONG_SECONDS", 0)
            patch.setattr(owner, name, interrupt)
            linkage.link(*files, resume=tmp_path / "resume")
        return tmp_path / "resume"

    return stop_at


@pytest.mark.parametrize(
    ("owner", "name", "finished"),
    [(Rounds, "leftover", ["strict"]), (loop, "training_set", ["strict", "leftover"])],
)
def test_a_run_goes_on_from_its_last_stage(files, interrupted, monkeypatch, owner, name, finished):
    expected = linkage.link(*files)
    folder = interrupted(owner, name)
    for stage in finished:
        monkeypatch.setattr(Rounds, stage, interrupt)
    resumed = linkage.link(*files, resume=folder)
    assert resumed.links.equals(expected.links)
    assert resumed.job == expected.job
    assert not folder.exists()


def test_another_job_starts_afresh(files, interrupted):
    folder = interrupted(loop, "training_set")
    run = linkage.link(*files, resume=folder, seed=1)
    assert not any("interrupted" in warning for warning in run.info["warnings"])


def test_a_checkpoint_holds_no_record_value(files, interrupted):
    street = files[0].read_text().splitlines()[1].split(",")[-2].split()[0]
    saved = list(interrupted(loop, "training_set").iterdir())
    assert len(saved) == 2
    assert not any(street.lower().encode() in path.read_bytes().lower() for path in saved)


def test_a_checkpoint_that_was_cut_short_is_passed_over(files, interrupted):
    folder = interrupted(loop, "training_set")
    for path in folder.iterdir():
        path.write_bytes(path.read_bytes()[:1000])
    assert linkage.link(*files, resume=folder).links.equals(linkage.link(*files).links)

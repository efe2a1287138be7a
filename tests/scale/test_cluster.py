"""A real scheduler and two worker processes, on loopback."""

import sys

import pytest
from typer.testing import CliRunner

import linkage
from benchmarks.cluster import cluster
from linkage.block import index
from linkage.cli import app
from linkage.progress import Progress

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def running():
    with cluster(workers=2) as started:
        yield started


def test_the_command_writes_the_same_links_on_a_cluster(files, running, tmp_path):
    for name, options in (("local", []), ("cluster", ["--scheduler", running.address])):
        arguments = ["link", *map(str, files), "--out", str(tmp_path / name), *options]
        assert CliRunner().invoke(app, arguments).exit_code == 0
    for name in ("links.csv", "entities.csv", "model.json"):
        assert (tmp_path / "cluster" / name).read_bytes() == (
            tmp_path / "local" / name
        ).read_bytes()
    with distributed.Client(running.address) as client:
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 0


def test_killing_a_worker_part_way_changes_nothing(files, running, monkeypatch):
    expected = linkage.link(*files).links
    monkeypatch.setattr(index, "SLICE_PAIRS", 1000)

    def track(self, label, items, total):
        for done, item in enumerate(items):
            if label == "Comparing" and done == 3:
                assert total > 20 or running.workers[0].poll() is not None
                running.workers[0].kill()
            yield item

    monkeypatch.setattr(Progress, "track", track)
    with distributed.Client(running.address) as client:
        assert linkage.link(*files, scheduler=client).links.equals(expected)
    assert running.workers[0].wait(10) != 0


def test_a_scheduler_without_dask_names_the_extra(files, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(linkage.InputError, match="`dask` extra"):
        linkage.link(*files, scheduler="never contacted")

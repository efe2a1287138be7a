import json
import shutil
import subprocess
import sys
import threading
from types import SimpleNamespace
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pytest

import linkage
from linkage.api import Run
from linkage.demo import febrl
from linkage.review.desk import Desk
from linkage.review.of_run import RunMaterial
from linkage.review.server import ReviewServer
from linkage.review.verdicts import append_verdicts

# Twins whom one record of the other file fits equally, their mother, and text that must stay text.
FAMILY = [
    ("007", "Mara", "Quillfeather", "41", "larkspur lane", "2913", "19990203"),
    ("7", "Maya", "Quillfeather", "41", "larkspur lane", "2913", "19990203"),
    ("=1+1", "=cmd()<img src=x>", "Okonkwo-Reyes", "41", "larkspur lane", "2913", "19710809"),
]
STRANGER = [("twin", "Maia", "Quillfeather", "41", "larkspur lane", "2913", "19990203")]
COLUMNS = ["id", "given_name", "surname", "street_number", "address_1", "postcode", "date_of_birth"]


@pytest.fixture(scope="session")
def first_run(tmp_path_factory):
    import pandas as pd

    root = tmp_path_factory.mktemp("review")
    a, b, truth = febrl()
    truth = truth[:300]
    for name, frame, ids, extra in (("a", a, truth.id_a, FAMILY), ("b", b, truth.id_b, STRANGER)):
        records = frame[frame["id"].isin(ids)][COLUMNS]
        records = pd.concat([pd.DataFrame(extra, columns=COLUMNS), records])
        records.to_csv(root / f"{name}.csv", index=False)
    job = {"groups": [["surname", "street_number", "address_1"]]}
    run = linkage.link(root / "a.csv", root / "b.csv", job=job)
    # There must be a queue, however few pairs the sorter doubts.
    run = run.settled(*run.roster.read_pairs(truth[:10].assign(**{"class": "possible"})), "label")
    return run.save(root / "run", report=False)


@pytest.fixture
def folder(first_run, tmp_path):
    return shutil.copytree(first_run, tmp_path / "run")


@pytest.fixture
def run(folder):
    return Run.load(folder)


@pytest.fixture
def judge(folder, run):
    """Record a verdict on a pair of ids."""

    def record(id_a, id_b, verdict, reviewer="Ada"):
        a, b = np.array([[run.roster.row_of(id_a, 0)], [run.roster.row_of(id_b, 1)]])
        append_verdicts(folder, run.roster, a, b, np.array([verdict]), reviewer)

    return record


@pytest.fixture
def draw(folder):
    """Make the given pairs of ids the folder's sample."""

    def write(*pairs):
        rows = "".join(f"a,{a},b,{b}\n" for a, b in pairs).replace(",=", ",'=")
        (folder / "sample.csv").write_text("source_a,id_a,source_b,id_b\n" + rows)

    return write


@pytest.fixture
def serve(folder, run):
    servers = []

    def start(queue="all"):
        servers.append(server := ReviewServer(Desk(RunMaterial(run, folder), queue)))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def web():
    opener = build_opener(ProxyHandler({}))

    def ask(url, action, seat="1", reviewer="Ada", pair=-1):
        body = {"action": action, "seat": seat, "reviewer": reviewer, "pair": pair}
        with opener.open(url + "desk", json.dumps(body).encode()) as response:
            return json.load(response)

    return SimpleNamespace(open=opener.open, ask=ask)


@pytest.fixture
def command(folder):
    """Start `linkage review` as a process of its own, and wait for its address."""
    processes = []

    def start():
        program = [sys.executable, "-c", "from linkage.cli import main; main()", "review", folder]
        processes.append(process := subprocess.Popen(program, stdout=subprocess.PIPE, text=True))
        return process, process.stdout.readline().split()[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()
        process.stdout.close()

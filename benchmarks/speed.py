"""Time whole processes against Splink, alternating, and then every other feature.

python benchmarks/speed.py [splink] [huge] [cluster] [features] [adapters]

It needs a Unix, and about 8 GiB for `huge` and `cluster`, which take ten million people.
"""

import os
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from populations import population

HERE = Path(__file__).parent
LINKAGE = shutil.which("linkage", path=Path(sys.executable).parent)
SCRATCH = tempfile.TemporaryDirectory()
OUT = Path(SCRATCH.name) / "out"
REPEATS = 5


class Cost(NamedTuple):
    seconds: float
    cpu: float
    gib: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.gib:.2f} GiB"


def cost(*command, **environment):
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(command, env=os.environ | environment, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    kib = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, kib / 2**20)


def median(costs):
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def command(*arguments, **environment):
    shutil.rmtree(OUT, ignore_errors=True)
    return cost(LINKAGE, *arguments, "--out", OUT, **environment)


def link(folder, *options, **environment):
    files = folder / "a.csv", folder / "b.csv"
    return command("link", *files, "--id", "id", "--no-report", *options, **environment)


def splink():
    cold = link(population(1000), NUMBA_CACHE_DIR=str(Path(SCRATCH.name) / "kernels"))
    print(f"First run after installing, 1,000 people: {cold}")
    link(population(1000))
    for people in (10**3, 10**5, 10**6):
        folder = population(people)
        peer = sys.executable, HERE / "splink_baseline.py", folder, OUT.with_name("splink.csv")
        runs = [(link(folder), cost(*peer)) for _ in range(REPEATS)]
        ours, theirs = map(median, zip(*runs, strict=True))
        print(
            f"{people:>10,} people: ours {ours}; Splink {theirs}; "
            f"{theirs.seconds / ours.seconds:.2f}x its speed, "
            f"{ours.gib / theirs.gib:.2f} of its memory"
        )


def huge():
    runs = [(link(population(10**6)), link(population(10**7))) for _ in range(3)]
    million, ours = map(median, zip(*runs, strict=True))
    print(f"10,000,000 people: {ours}; {ours.seconds / million.seconds:.1f} times {million}")


def cluster():
    import psutil
    from cluster import cluster as started

    with started(workers=2) as running:
        others = [psutil.Process(process.pid) for process in running.workers]
        before = sum(sum(worker.cpu_times()[:2]) for worker in others)
        driver = link(population(10**7), "--scheduler", running.address)
        workers = sum(sum(worker.cpu_times()[:2]) for worker in others) - before
        held = max(worker.memory_info().rss for worker in others) / 2**30
    print(
        f"10,000,000 people on two workers: {driver}; CPU {driver.cpu:.0f} s on the driver and "
        f"{workers:.0f} s on the workers, a share of {driver.cpu / (driver.cpu + workers):.0%}; "
        f"a worker ends holding {held:.1f} GiB"
    )


def features():
    print(f"--help: {median(cost(LINKAGE, '--help') for _ in range(REPEATS))}")
    for people in (2_000, 555_556):  # The larger makes a million records. Neither was tuned to.
        for name, measured in _features(population(people, seed=7)):
            print(f"{people:>8,} people, {name}: {measured.seconds:.1f} s", flush=True)


def _other_forms(frame, b):
    """The first file as other sources, and with fields that need more work."""
    import duckdb
    import pandas as pd

    def linked(source, *options):
        return command("link", source, b, "--no-report", *options)

    place = Path(tempfile.mkdtemp(dir=SCRATCH.name))
    job = place / "job.toml"
    job.write_text("[electre]\ncutting_level = 0.75\nveto_match = { sex = 1.0 }")
    frame.to_csv(place / "a.csv", index=False)
    yield "link with two preferences", linked(place / "a.csv", "--job", job)
    frame.to_json(place / "a.jsonl", orient="records", lines=True)
    with closing(sqlite3.connect(place / "a.sqlite")) as connection:
        frame.to_sql("people", connection, index=False)
    with duckdb.connect(place / "a.duckdb") as connection:
        connection.from_df(frame).create("people")
    frame.fillna("").to_parquet(place / "parts", partition_cols=["sex"])
    for name in ("a.jsonl", "a.sqlite", "a.duckdb", "parts"):
        yield f"link {name}", linked(place / name)
    cyrillic = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "АБКДЕФГХИЙКЛМНОПКРСТУВВКЫЗ")
    name = (frame.surname.fillna("") + " " + frame.first_name.fillna("")).str.translate(cyrillic)
    age = 2021 - pd.to_numeric(frame.dob.str[:4], errors="coerce").astype("Int64")
    awkward = frame.drop(columns=["first_name", "surname", "dob"]).assign(name=name, age=age)
    awkward.to_csv(place / "awkward.csv", index=False)
    yield "link full names in Cyrillic, and ages", linked(place / "awkward.csv")


def _features(folder):
    import pandas as pd

    a, b, truth = (folder / f"{name}.csv" for name in ("a", "b", "truth"))
    frames = [pd.read_csv(path, dtype=str) for path in (a, b)]
    both, parquet, labels = (OUT.with_name(n) for n in ("both.csv", "a.parquet", "labels.csv"))
    pd.concat(frames).to_csv(both, index=False)
    frames[0].to_parquet(parquet)
    pd.read_csv(truth)[:1000].to_csv(labels, index=False)
    halves = [OUT.with_name(f"b{n}.csv") for n in range(2)]
    for n, half in enumerate(halves):
        frames[1][n::2].to_csv(half, index=False)

    yield "dedupe", command("dedupe", both, "--no-report")
    yield "link three files", command("link", a, *halves, "--no-report")
    yield "link Parquet", command("link", parquet, b, "--no-report", "--format", "parquet")
    for options in (["--many"], ["--labels", labels], ["--joined"], ["--households"]):
        yield f"link {options[0]}", link(folder, *options)
    yield "link in two stages", link(folder, "--method", "two-stage")
    yield from _other_forms(frames[0], b)
    yield "link", link(folder)
    yield "link with the report", command("link", a, b)
    pair = pd.read_csv(OUT / "links.csv", nrows=1).iloc[0]
    yield "explain", cost(LINKAGE, "explain", OUT, pair.id_a, pair.id_b)
    yield "export to SQLite", cost(LINKAGE, "export", OUT, OUT.with_name(f"{folder.name}.db"))
    yield "reproduce", cost(LINKAGE, "reproduce", OUT)
    yield "sample", cost(LINKAGE, "sample", OUT, "--size", "500")
    yield "evaluate --truth --by", cost(LINKAGE, "evaluate", OUT, "--truth", truth, "--by", "sex")
    yield (
        "review --export",
        cost(LINKAGE, "review", OUT, "--export", OUT.with_name(f"{folder.name}.csv")),
    )
    for name, call in {
        "link": "link(a, b).links",
        "dedupe": "dedupe(pd.concat([a, b])).entities",
    }.items():
        reading = f"a, b = (pd.read_csv(path, dtype=str) for path in {[str(a), str(b)]})"
        script = f"import linkage, pandas as pd; {reading}; linkage.{call}"
        yield f"{name} in Python, pandas.read_csv included", cost(sys.executable, "-c", script)


def adapters():
    subprocess.run([sys.executable, HERE / "adapters.py"], check=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (splink, huge, cluster, features, adapters)}
    for part in sys.argv[1:] or parts:
        parts[part]()

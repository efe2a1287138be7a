"""A step is applied whole or not at all, whatever happens to its process or its disk."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from linkage import InputError, Spine
from linkage.spine import database
from tests.spine.support import OSWIN, ZELDA, content, ids, records

posix = pytest.mark.skipif(os.name != "posix", reason="it needs fork, signals and file modes")
KILLS = 50
# Each child is forked from one interpreter, so the moments fall in the step and not in imports.
KILLER = """
import os, random, resource, shutil, signal, sys, time
from linkage import InputError, Spine
from linkage.spine import database

database.CACHE_KIB = 64  # As a large delivery does, this one writes to the file before it commits.
spine, file, out, action, count = sys.argv[1:]

def step(name):
    with Spine(shutil.copytree(spine, f"{out}/{name}", dirs_exist_ok=True)) as own:
        yield
        own.remove("y2") if action == "remove" else own.add(file, "y3")

for name in ("warm", "after"):
    start = time.perf_counter()
    list(step(name))
took, random = time.perf_counter() - start, random.Random(0)
for number in range(int(count)):
    next(steps := step(number))
    if (child := os.fork()) == 0:
        if action == "limit":
            size = os.path.getsize(f"{out}/after/spine.sqlite") * (number + 1) // (int(count) - 1)
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
        try:
            list(steps)
        except InputError as error:
            print(error, flush=True)
        os._exit(0)
    if action != "limit":
        time.sleep(random.uniform(0, 1.2 * took))
        os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
"""


def outcomes(folder, years, tmp_path, action, count):
    """For each troubled step, whether it was applied; and what the steps said."""
    years[2][:300].to_csv(file := tmp_path / "y3.csv", index=False)
    out = tmp_path / "tries"
    arguments = folder, file, out, action, count
    program = [sys.executable, "-W", "ignore", "-c", KILLER, *map(str, arguments)]
    said = subprocess.run(program, check=True, capture_output=True, text=True).stdout
    before, after, applied = content(folder), content(out / "after"), []
    for number in range(count):
        with Spine(out / str(number)) as spine:
            spine.apply_verdicts()  # Any writer finishes the overwriting that a removal began.
        found = content(out / str(number))
        assert found in (before, after)
        applied.append(found == after)
        shutil.rmtree(out / str(number))
    return applied, said


@posix
@pytest.mark.parametrize(("action", "count"), [("add", KILLS), ("remove", 10)])
def test_a_killed_step_leaves_the_spine_as_before_or_as_after(
    folder, years, tmp_path, action, count
):
    applied, _ = outcomes(folder, years, tmp_path, action, count)
    assert not all(applied)


@posix
def test_a_file_size_limit_leaves_it_as_before(folder, years, tmp_path):
    applied, said = outcomes(folder, years, tmp_path, "limit", 8)
    assert applied == [False] * 6 + [True] * 2
    assert said.count("Nothing has changed") == 6


def test_a_second_writer_is_refused_once_it_has_waited(spine, folder, monkeypatch):
    monkeypatch.setattr(database, "WAIT_SECONDS", 0.05)
    with spine.database.writing(), pytest.raises(InputError, match="Another command is using"):
        Spine(folder).add(records(z=ZELDA), "a")


def test_two_writers_take_turns(folder, tmp_path):
    writers = []
    for name, values in (("z", ZELDA), ("o", OSWIN)):
        records(**{name: values}).to_csv(file := tmp_path / f"{name}.csv", index=False)
        program = sys.executable, "-c", "from linkage.cli import main; main()", "spine", "add"
        writers.append(subprocess.Popen([*program, folder, file, "--source", name]))
    assert [writer.wait() for writer in writers] == [0, 0]
    assert {"z", "o"} <= ids(Spine(folder)).keys()


@posix
def test_only_its_owner_can_open_a_spine(tmp_path):
    (tmp_path / "spine").mkdir(0o755)
    Spine(tmp_path / "spine").add(records(z=ZELDA, o=OSWIN), "a")
    assert all(
        p.stat().st_mode & 0o077 == 0 for p in (tmp_path / "spine", *tmp_path.glob("spine/*"))
    )


def test_what_is_no_spine_is_named(folder, tmp_path):
    with pytest.raises(InputError, match="There is no spine"):
        Spine(tmp_path / "nowhere").entities()
    assert not (tmp_path / "nowhere").exists()
    with pytest.raises(InputError, match="holds other files"):
        Spine(tmp_path).add(records(z=ZELDA), "a")
    with closing(sqlite3.connect(folder / "spine.sqlite")) as connection:
        connection.execute("pragma user_version = 99")
    with pytest.raises(InputError, match="needs a later release"):
        Spine(folder).entities()
    (folder / "spine.sqlite").write_text("not a database" * 100)
    with pytest.raises(InputError, match="could not be read"):
        Spine(folder).entities()

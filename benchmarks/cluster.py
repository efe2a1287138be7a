"""A Dask scheduler and its workers, each a process of its own, on loopback."""

import json
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace


@contextmanager
def cluster(workers):
    from distributed import Client

    def start(role, *options):
        local = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *local, *options]
        return subprocess.Popen([*command, "--scheduler-file", file], stderr=subprocess.DEVNULL)

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "scheduler.json"
        processes = [start("scheduler", "--port", "0")]
        options = "--nthreads", "1", "--no-nanny", "--memory-limit", "0"
        processes += [start("worker", *options) for _ in range(workers)]
        try:
            with Client(scheduler_file=file, timeout=60, set_as_default=False) as client:
                client.wait_for_workers(workers, timeout=60)
            address = json.loads(file.read_text())["address"]
            yield SimpleNamespace(address=address, scheduler=processes[0], workers=processes[1:])
        finally:
            for process in processes:
                process.kill()
                process.wait()

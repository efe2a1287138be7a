"""Measure clerical review on a finished run, whose folder is left as it is.

    python benchmarks/review.py page RUN_FOLDER [--pairs 500] [--screenshot page.png]
    python benchmarks/review.py queues RUN_FOLDER truth.csv [--pairs 200]

`page` times Chromium from a verdict's key to the next pair's frame, then kills the server.
`queues` lets the truth review each queue's first pairs, and counts the errors that remain.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import typer
from playwright.sync_api import sync_playwright

from linkage.api import Run
from linkage.arrays import pair_keys
from linkage.pipeline import run_job
from linkage.review import queues as orders
from linkage.review.verdicts import MATCH
from linkage.store.verdict_log import read_log

app = typer.Typer(help=__doc__)
LINKAGE = [sys.executable, "-c", "from linkage.cli import main; main()"]
PRESS = """key => new Promise(resolve => {
    const start = performance.now();
    const painted = () => setTimeout(() => resolve(performance.now() - start));
    new MutationObserver((_, observer) => {
        observer.disconnect();
        requestAnimationFrame(painted);
    }).observe(document.getElementById("pair"), {childList: true});
    dispatchEvent(new KeyboardEvent("keydown", {key}));
})"""


def review_pairs(url: str, count: int, screenshot: Path | None) -> list[float]:
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(url)
        page.get_by_label("Your name").press_sequentially("benchmark\n")
        page.locator("#pair td").first.wait_for()
        times = [page.evaluate(PRESS, "mnu"[number % 3]) for number in range(count)]
        if screenshot:
            page.keyboard.press("r")
            page.locator("#reasons").wait_for()
            page.screenshot(path=screenshot, full_page=True)
    return times


@app.command()
def page(original: Path, pairs: int = 500, screenshot: Path | None = None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        earlier = shutil.ignore_patterns("verdicts.csv", "sample.csv")
        folder = shutil.copytree(original, Path(scratch) / "run", ignore=earlier)
        start = time.perf_counter()
        server = subprocess.Popen([*LINKAGE, "review", folder], stdout=subprocess.PIPE, text=True)
        try:
            waiting, *_, url = server.stdout.readline().split()
            print(f"start: {time.perf_counter() - start:.1f} s, {waiting} pairs waiting")
            times = review_pairs(url, pairs, screenshot)
        finally:
            server.kill()
            server.wait()
        median, high, most = np.percentile(times, [50, 99, 100])
        print(f"next pair: median {median:.0f} ms, 99% {high:.0f} ms, slowest {most:.0f} ms")
        print(f"on disk after the kill: {len(read_log(folder))} of {len(times)} verdicts")
        start = time.perf_counter()
        subprocess.run([*LINKAGE, "review", folder, "--apply"], check=True)
        print(f"update: {time.perf_counter() - start:.1f} s")


def pairs_above(run: Run, probability: float) -> np.ndarray:
    chosen = run.candidates[run.assignments["probability"] > probability]
    return pair_keys(*run.roster.pair_rows(chosen.left, chosen.right))


@app.command()
def queues(folder: Path, truth: Path, pairs: int = 200) -> None:
    run = Run.load(folder)
    links = pair_keys(*run.roster.read_pairs(truth)[:2])

    def errors(result: Run) -> int:
        return len(np.setxor1d(pairs_above(result, 0.5), links))

    print(f"no review: {errors(run)} false or missed links at probability 0.5")
    shuffled = np.random.default_rng(0).permutation(pairs_above(run, -1))
    choices = {"teach": orders.teaching(run), "possible": orders.possible(run), "random": shuffled}
    for name, queue in choices.items():
        rows, true = divmod(queue[:pairs], 2**32), np.isin(queue[:pairs], links)
        labels = run.roster.name_pairs(*rows) | {"class": np.where(true, "match", "nonmatch")}
        applied = run.settled(*rows, MATCH * true, "clerk")
        refitted = run_job(run.inputs, {"labels": pa.table(labels)})
        print(f"{name}: {errors(applied)} once applied, {errors(refitted)} once refitted")


if __name__ == "__main__":
    app()

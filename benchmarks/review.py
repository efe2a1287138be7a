"""Time the review page in Chromium, from a verdict's key to the next pair's frame. Then kill it.

    python benchmarks/review.py RUN_FOLDER [--pairs 500] [--screenshot page.png]

It reviews a copy of the folder, and its verdicts are arbitrary.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from linkage.review.verdicts import read_log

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pairs", type=int, default=500)
    parser.add_argument("--screenshot", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        earlier = shutil.ignore_patterns("verdicts.csv", "sample.csv")
        folder = shutil.copytree(options.folder, Path(scratch) / "run", ignore=earlier)
        start = time.perf_counter()
        server = subprocess.Popen([*LINKAGE, "review", folder], stdout=subprocess.PIPE, text=True)
        try:
            waiting, *_, url = server.stdout.readline().split()
            print(f"start: {time.perf_counter() - start:.1f} s, {waiting} pairs waiting")
            times = review_pairs(url, options.pairs, options.screenshot)
        finally:
            server.kill()
            server.wait()
        median, high, most = np.percentile(times, [50, 99, 100])
        print(f"next pair: median {median:.0f} ms, 99% {high:.0f} ms, slowest {most:.0f} ms")
        print(f"on disk after the kill: {len(read_log(folder))} of {len(times)} verdicts")
        start = time.perf_counter()
        subprocess.run([*LINKAGE, "review", folder, "--apply"], check=True)
        print(f"update: {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    main()

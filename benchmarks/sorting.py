"""Time Electre Tri's sorting and fitting on random alternatives: python benchmarks/sorting.py"""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

import electre


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The median processor time of `work`."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return float(np.median(times))


def time_sorting(rng: np.random.Generator, count: int = 5_000_000) -> None:
    X = rng.random((count, 5))
    holed = np.where(rng.random(X.shape) < 0.1, np.nan, X)
    wide = rng.random((20, count // 5), dtype=np.float32).T
    plain = electre.Model([[0.3] * 5, [0.6] * 5], [1, 2, 3, 2, 1], q=0.05, p=0.15)
    vetoing = replace(plain, v=np.array(0.4))
    cases = {
        "5 criteria, 2 profiles": (plain, X, "pessimistic"),
        "  10% missing": (plain, holed, "pessimistic"),
        "  vetoes on all criteria": (vetoing, X, "pessimistic"),
        "  optimistic": (plain, X, "optimistic"),
        "  optimistic, vetoes": (vetoing, X, "optimistic"),
        "20 criteria, 1 profile, float32": (
            electre.Model([0.5] * 20, 1, p=0.2),
            wide,
            "pessimistic",
        ),
    }
    for name, (model, alternatives, rule) in cases.items():
        rate = len(alternatives) / seconds(partial(model.assign, alternatives, rule))
        print(f"{name:<34}{rate / 1e6:6.1f} million alternatives a second")


def time_fitting(rng: np.random.Generator, count: int, criteria: int, classes: int) -> None:
    y = rng.integers(classes, size=count)
    X = rng.normal(size=(count, criteria)) + y[:, None] * np.linspace(0.2, 1.6, criteria)
    first = electre.fit_profiles(X, y)
    second = electre.fit_weights(first, X, y)
    stages = {
        "profiles": partial(electre.fit_profiles, X, y),
        "weights": partial(electre.fit_weights, first, X, y),
        "refinement": partial(electre.refine, second, X, y),
    }
    times = ", ".join(f"{name} {seconds(stage):.2f} s" for name, stage in stages.items())
    print(f"{count:,} examples, {criteria} criteria, {classes} classes: {times}")


if __name__ == "__main__":
    generator = np.random.default_rng(0)
    time_sorting(generator)
    time_fitting(generator, 20_000, criteria=20, classes=2)
    time_fitting(generator, 1_000_000, criteria=5, classes=3)

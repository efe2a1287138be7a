"""Fictitious people, and the two ways to link them."""

from functools import cache

import numpy as np
import pandas as pd
from typer.testing import CliRunner

from benchmarks.make_population import observe, population
from linkage import InputError
from linkage.cli import app

PASSWORD = "Sesame@7:open?#"  # Of the tests' own database server.


@cache
def _people(count, seed):
    return population(count, np.random.default_rng(seed))[0]


def people(count=200, seed=1):
    return _people(count, seed).copy()


def numbered(frame, prefix):
    """With an id column. Person 7 is a7 in one file and b7 in the other."""
    return frame.assign(id=[f"{prefix}{n}" for n in frame.index])[["id", *frame]]


def observed(prefix, count=200, seed=1, noise=0.5):
    """Nine people in ten, with clerical errors, in random order."""
    random = np.random.default_rng([seed, ord(prefix)])
    frame = observe(people(count, seed), noise, random).sample(frac=0.9, random_state=random)
    return numbered(frame, prefix)


def two_files(count=200, seed=1, noise=0.5):
    return observed("a", count, seed, noise), observed("b", count, seed, noise)


def copies(count=200):
    return numbered(people(count), "a"), numbered(people(count), "b")


def truth(a, b):
    return {(f"a{n}", f"b{n}") for n in a.index.intersection(b.index)}


def pairs(links, of_class="match"):
    chosen = links[links["class"] == of_class]
    return set(zip(chosen.id_a, chosen.id_b, strict=True))


def f1(found, true):
    return 2 * len(found & true) / (len(found) + len(true))


def in_order(links):
    return links.sort_values(["id_a", "id_b"], ignore_index=True)


def read(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def write(folder, *frames):
    paths = [folder / f"{name}.csv" for name in "abc"[: len(frames)]]
    for frame, path in zip(frames, paths, strict=True):
        frame.to_csv(path, index=False)
    return paths


def command(*arguments):
    """What the command prints. Errors that `main` prints as one line are InputErrors here."""
    try:
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    except OSError as error:
        raise InputError(str(error)) from None
    if result.exit_code:
        raise InputError(result.output)
    return result.output

"""Yearly deliveries of a fictitious population, in which people move, marry, arrive and leave."""

import numpy as np
import pandas as pd

from benchmarks.make_population import observe, population

MOVING, MARRYING, TURNOVER, COVERAGE = 0.08, 0.01, 0.015, 0.95


def deliveries(people, years, seed=1, noise=0.5):
    """A frame for each year. Its index is the person, and its ids say nothing."""
    random = np.random.default_rng(seed)
    everyone = int(people * (1 + TURNOVER * years))
    frame, home, surname, new_address = population(everyone, random)
    # Newcomers join households that are there already, as babies do.
    turn = random.permutation(everyone)
    for year in range(years):
        start = int(people * TURNOVER * year)
        present = turn[start : start + people]
        seen = frame.iloc[random.permutation(present)[: int(COVERAGE * people)]]
        seen = observe(seen, noise, random)
        yield seen.assign(id=[f"y{year + 1}-{n}" for n in range(len(seen))])[["id", *seen]]

        moved, homes = (random.random(home[-1] + 1) < MOVING)[home], new_address(home[-1] + 1)
        frame.loc[moved, homes.columns] = homes.iloc[home[moved]].to_numpy()
        married = (frame.sex == "F") & (frame.dob < "2000") & (random.random(everyone) < MARRYING)
        frame.loc[married, "surname"] = surname(married.sum())


def truth_of(frames):
    """Each id's person."""
    return pd.concat([pd.Series(frame.index, frame.id) for frame in frames])


def pair_errors(entities, truth):
    """The false and the missed pairs of a table of `id` and `entity`, and all the true pairs."""
    frame = pd.DataFrame({"found": entities.entity.array, "true": truth[entities.id].array})

    def pairs(*columns):
        sizes = frame.groupby([*columns]).size()
        return int((sizes * (sizes - 1) // 2).sum())

    right = pairs("found", "true")
    return pairs("found") - right, pairs("true") - right, pairs("true")

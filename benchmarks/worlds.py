"""Score the defaults on many invented worlds, so that no one data set shapes them.

    python -m benchmarks.worlds [--worlds 120] [--first 0] [--most-people 30000] [--each]

A seed draws a world's job, size, overlap or duplicate rate, households, fields and noise.
"""

import argparse
from dataclasses import dataclass

import numpy as np
import pandas as pd

import linkage
from benchmarks.make_population import observe, population

JOBS = ("link", "dedupe", "events")


@dataclass
class World:
    job: str
    inputs: list  # Frames, whose index says which person each record is.
    about: str


def make_world(seed, most_people=30_000):
    random = np.random.default_rng(seed)
    count = int(np.exp(random.uniform(np.log(500), np.log(most_people))))
    job, noise = JOBS[seed % len(JOBS)], random.choice([0.3, 1, 2])
    share = random.choice([0, 0.02, 0.1, 0.5, 0.9] if job == "dedupe" else [0.05, 0.3, 0.6, 0.95])
    people, home, surnames, new_address = population(count, random)

    # A survey sees few people of each household, and a block of flats puts many at one address.
    households = random.choice(["whole", "thinned", "crowded"])
    addresses, places = new_address(home[-1] + 1), ["house_number", "street", "postcode"]
    if households == "crowded":
        people[places] = addresses.iloc[home // 5].to_numpy()
    later = people.copy()
    moved = (random.random(home[-1] + 1) < random.choice([0.02, 0.15, 0.4]))[home]
    later.loc[moved, places] = new_address(home[-1] + 1).iloc[home[moved]].to_numpy()
    married = (later.sex == "F") & (random.random(count) < 0.05)
    later.loc[married, "surname"] = surnames(married.sum())
    seen = random.permutation(count)[: count // 4 if households == "thinned" else count]

    both = seen[: int(share * len(seen) / (1 if job == "dedupe" else 2 - share))]
    rest = seen[len(both) :]
    first, second = (
        (seen, both) if job == "dedupe" else (np.r_[both, half] for half in (rest[::2], rest[1::2]))
    )
    if job == "events":
        second = np.repeat(second, random.geometric(0.4, len(second)))
    frames = [
        observe(people.iloc[first], noise / 2, random),
        observe(later.iloc[second].reset_index(drop=True), noise, random),
    ]
    frames[1].index = second

    dropped = [c for c in ("middle_initial", "sex", "postcode") if random.random() < 0.3]
    dropped += [[], [], ["dob"], ["house_number", "street"]][random.integers(4)]
    nested = random.random() < 0.4  # Places that tell no more than the postcode does.
    frames = [
        frame.assign(**({"town": "T" + frame.postcode.str[:3] + "ville"} if nested else {})).drop(
            columns=dropped
        )
        for frame in frames
    ]
    about = f"{job}, {len(seen)} people, share {share}, {households}, noise {noise}, no {dropped}"
    return World(job, [pd.concat(frames)] if job == "dedupe" else frames, about)


def score_world(world):
    """F1 at probability 0.5, and the false matches, real and predicted."""
    frames = [
        frame.assign(id=[f"{person}.{n}" for n, person in enumerate(frame.index)])
        for frame in world.inputs
    ]
    run = (linkage.dedupe if world.job == "dedupe" else linkage.link)(*frames, id="id")
    links = run.links
    true = (
        links.id_a.str.split(".").str[0] == links.id_b.str.split(".").str[0]
        if len(links)
        else links.id_a == ""
    )
    sizes = [frame.index.value_counts() for frame in world.inputs]
    total = (sizes[0] * (sizes[0] - 1) // 2 if world.job == "dedupe" else sizes[0] * sizes[1]).sum()
    found, match = links.probability > 0.5, links["class"] == "match"
    return {
        "links": int(total),
        "f1": (2 * (found & true).sum() + 1) / (found.sum() + total + 1),
        "false": int((match & ~true).sum()),
        "predicted": (1 - links.probability[match]).sum(),
        "possible": int((~match).sum()),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name, default in (("worlds", 120), ("first", 0), ("most-people", 30_000)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--each", action="store_true")
    args, rows = parser.parse_args(), {}
    for seed in range(args.first, args.first + args.worlds):
        world = make_world(seed, args.most_people)
        rows[seed] = {"job": world.job, **score_world(world), "about": world.about}
    scores = pd.DataFrame.from_dict(rows, orient="index")
    if args.each:
        print(scores.round(3).to_string())
    for job, some in [*scores.groupby("job"), ("all", scores)]:
        f1 = some.f1[some.links > 0]
        worst, overconfident = f1.nsmallest(len(f1) // 10), some.false > 3 * some.predicted + 10
        print(
            f"{job}: mean F1 {f1.mean():.4f}, worst tenth {worst.mean():.4f};",
            f"{some.false.sum():,} false matches, {some.predicted.sum():.0f} predicted;",
            f"over three times the prediction plus 10 in {overconfident.sum()} of {len(some)}",
        )


if __name__ == "__main__":
    main()

"""Measure alignment and the privacy study: `python benchmarks/networks.py accuracy|speed|privacy`.

Needs LINKAGE_DATA, except for `speed`.
"""

import argparse
import os
import resource
import tempfile
import time
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from linkage.align import align


def folder(name: str) -> Path:
    return Path(os.environ["LINKAGE_DATA"]) / name


def noisy_copy(edges: np.ndarray, name: str, random: np.random.Generator) -> tuple:
    """The graph less a tenth of its edges, with new ids and rows; and each node's new id."""
    ids = np.char.add(name, random.permutation(edges.max() + 1).astype(str))
    kept = random.permutation(edges)[: round(0.9 * len(edges))]
    return pd.DataFrame(ids[random.permuted(kept, axis=1)], columns=["source", "target"]), ids


def report(title: str, truth: pd.DataFrame, *edges: object, **options: object) -> float:
    wall, cpu = time.perf_counter(), time.process_time()
    result = align(*edges, **options)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    links = result.links.query("`class` == 'match' and reason != 'seed'")
    # The truth is partial, so a link can be judged only if it names one of the truth's nodes.
    judged = links.id_a.isin(truth.id_a) | links.id_b.isin(truth.id_b)
    right = len(links.merge(truth, on=["id_a", "id_b"]))
    print(
        f"{title:<44} P@1 {result.precision(truth):6.1%}  P@10 {result.precision(truth, 10):6.1%}"
        f"  matches {len(links):>6,} ({right:,} right of {judged.sum():,} judged)"
        f"  {wall:.1f} s, CPU {cpu:.1f} s",
        flush=True,
    )
    return result.precision(truth)


def accuracy(method: str, seed: int) -> None:
    def files(name: str, kind: str) -> list[Path]:
        return [folder(name) / f"{kind}_{side}.csv" for side in "ab"]

    name = "net_acm_dblp"
    truth = pd.read_csv(folder(name) / "truth.csv")
    report(name, truth, *files(name, "edges"), nodes=files(name, "nodes"), method=method)
    report(f"{name}, no attributes", truth, *files(name, "edges"), method=method)

    name = "net_foursquare_twitter"
    truth = pd.read_csv(folder(name) / "truth.csv")
    edges, options = files(name, "edges"), {"nodes": files(name, "nodes"), "method": method}
    seeds = truth.sample(frac=0.2, random_state=seed)
    report(f"{name}, 20% seeds", truth, *edges, seeds=seeds, **options)
    report(f"{name}, 20% seeds, directed", truth, *edges, seeds=seeds, directed=True, **options)
    report(f"{name}, no seeds", truth, *edges, **options)

    acm = pd.read_csv(folder("net_acm_dblp") / "edges_a.csv").to_numpy()
    acm, random = np.unique(acm, return_inverse=True)[1], np.random.default_rng(seed)
    copies, ids = zip(*(noisy_copy(acm, name, random) for name in "abc"), strict=True)
    nodes = [pd.DataFrame({"id": np.sort(own)}) for own in ids]
    truths = {
        (a, b): pd.DataFrame({"id_a": ids[a], "id_b": ids[b]}) for a, b in combinations(range(3), 2)
    }
    report("three ACM copies, jointly", pd.concat(truths), *copies, nodes=nodes, method=method)
    for (a, b), truth in truths.items():
        options = {"nodes": [nodes[a], nodes[b]], "method": method}
        report(f"ACM copies {a} and {b} alone", truth, copies[a], copies[b], **options)


def speed(method: str, seed: int, size: int) -> None:
    """Two noisy copies of a graph with a heavy tail of degrees, and five edges for each node."""
    random = np.random.default_rng(seed)
    appeal = np.arange(1, size + 1) ** -0.5
    edges = random.choice(size, (5 * size, 2), p=appeal / appeal.sum())
    (a, ids_a), (b, ids_b) = (noisy_copy(edges, name, random) for name in "ab")
    truth = pd.DataFrame({"id_a": ids_a, "id_b": ids_b})
    truth = truth[truth.id_a.isin(a.stack()) & truth.id_b.isin(b.stack())]
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch) / f"{name}.csv" for name in "ab"]
        for frame, path in zip((a, b), paths, strict=True):
            frame.to_csv(path, index=False)
        report(f"{size:,} nodes", truth, *paths, method=method)
    print(f"Peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GiB")


def privacy(seed: int) -> None:
    from linkage.people import privacy_study

    began = time.process_time()
    study = privacy_study(folder("dblp_acm") / "a.csv", seed=seed)
    print(study, f"CPU {time.process_time() - began:.1f} s", sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["accuracy", "speed", "privacy"])
    parser.add_argument("--method", choices=["refine", "mc2"], default="refine")
    parser.add_argument("--nodes", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    if given.what == "accuracy":
        accuracy(given.method, given.seed)
    elif given.what == "speed":
        speed(given.method, given.seed, given.nodes)
    else:
        privacy(given.seed)

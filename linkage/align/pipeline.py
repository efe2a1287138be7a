"""Read, refine and decide."""

import time
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

import numpy as np

from linkage.align.decide import REASONS, Decisions, decide
from linkage.align.mc2 import Subspace
from linkage.align.networks import Networks
from linkage.align.refine import refine
from linkage.align.result import Alignment, best_pairs
from linkage.align.scores import Pair
from linkage.align.votes import Votes
from linkage.arrays import Ints
from linkage.errors import InputError, suggest
from linkage.job import Job

ROUNDS = {"refine": 12, "mc2": 4}
MOST_CANDIDATES = 40


def align(
    *edges: Any,
    nodes: Sequence[Any] = (),
    seeds: Any = None,
    directed: bool = False,
    method: Literal["refine", "mc2"] = "refine",
    top: int = 10,
    id: str | list[str] | None = None,
    job: Job | Mapping[str, Any] | str | Path | None = None,
) -> Alignment:
    """Find the nodes of two or more networks that are the same entity. Inputs are paths or frames.

    edges: an edge list for each network, as `source,target[,weight][,private]`.
    nodes: a table for each network, of ids and any attributes.
    seeds: known links, as `id_a,id_b`.
    top: how many candidates to keep for each node.
    id, job: the node tables' id column, and the record linker's settings for their attributes.
    """
    if method not in ROUNDS:
        raise InputError(f"There is no method {method!r}. {suggest(method, ROUNDS)}")
    if not 1 <= top <= MOST_CANDIDATES:
        raise InputError(f"`top` must be from 1 to {MOST_CANDIDATES}, not {top}.")
    began, notes = time.perf_counter(), list[str]()
    networks = Networks.read(edges, nodes, Job.load(job, id=id), directed, notes)
    graphs, roster, given = networks.graphs, networks.roster, networks.read_seeds(seeds, notes)
    if networks.attributes:
        networks.attributes.learn(_structural_links(networks, given, method))
    structure = Votes(graphs) if method == "refine" else Subspace(graphs, networks.sketches())
    found = refine(networks.priors(given), structure, ROUNDS[method])
    decisions, entities = decide(graphs, found)
    info = {
        "versions": {
            name: version(name) for name in ("electre-linkage", "numpy", "scipy", "numba")
        },
        "method": method,
        "directed": directed,
        "top": top,
        "inputs": [
            {"name": name, "nodes": len(graph), "edges": graph.neighbours.nnz // 2}
            for name, graph in zip(roster.names, graphs, strict=True)
        ],
        "seconds": round(time.perf_counter() - began, 2),
        "warnings": notes + _doubts(decisions, roster.names),
    }
    paths = [Path(path) for path in (*edges, *nodes, seeds) if isinstance(path, str | Path)]
    pairs = best_pairs(found, decisions, roster.starts, top)
    return Alignment(roster, pairs, np.concatenate(entities), given, info, paths)


def _structural_links(networks: Networks, seeds: Ints, method: str) -> Ints:
    """Links from a short run that does not compare attributes, and so can test their worth."""
    graphs, starts = networks.graphs, networks.roster.starts
    structure = Votes(graphs) if method == "refine" else Subspace(graphs, [])
    found = refine(networks.priors(seeds, attributes=False), structure, ROUNDS[method] // 2)
    decisions, _ = decide(graphs, found)
    return np.hstack(
        [
            np.array([s.rows + starts[a], s.columns + starts[b]])[:, decisions[a, b].matched]
            for (a, b), s in found.items()
        ]
    )


def _doubts(decisions: dict[Pair, Decisions], names: Sequence[str]) -> list[str]:
    doubts = []
    for (a, b), found in decisions.items():
        seeded = found.reasons == list(REASONS).index("seed")
        if not found.matched[~seeded].any() and not seeded.all():
            but = " but the seeds" if seeded.any() else ""
            doubts.append(
                f"No link{but} is asserted between {names[a]} and {names[b]}: no large part of "
                "one fits the other in a way that chance or symmetry could not explain. The "
                "candidates are guesses. Give more seeds, or attributes."
            )
        elif found.withheld:
            doubts.append(
                f"{found.withheld:,} pairs of {names[a]} and {names[b]} are left as candidates: "
                "they lie in small patches without a seed, which can fit by chance."
            )
    return doubts

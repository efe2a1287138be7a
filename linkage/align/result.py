"""The result of an alignment, and the folder that it is saved as."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from linkage.align.decide import REASONS, Decisions
from linkage.align.networks import read_links
from linkage.align.scores import Pair, Scores, ranks
from linkage.arrays import Ints, pair_keys
from linkage.errors import InputError
from linkage.record_keys import RecordKeys
from linkage.store.output import Output, new_folder
from linkage.store.tables import write_table

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Alignment:
    roster: RecordKeys
    pairs: pa.Table  # Two nodes of the roster, their rank, score and reason.
    entity_numbers: Ints
    seeds: Ints  # The user's.
    info: dict[str, Any]  # What run.json holds.
    paths: Sequence[Path]

    @cached_property
    def candidates(self) -> "pd.DataFrame":
        """Each node's best partners in every later network. A score is not a probability."""
        return self._tables["candidates"].to_pandas()

    @cached_property
    def links(self) -> "pd.DataFrame":
        """Every match and possible pair, with its reason."""
        return self._tables["links"].to_pandas()

    @cached_property
    def entities(self) -> "pd.DataFrame":
        """Every node, with a number that it shares with at most one node of each other network."""
        return self._tables["entities"].to_pandas()

    @property
    def warnings(self) -> list[str]:
        return self.info["warnings"]

    def counts(self) -> dict[str, int]:
        """Nodes, pairs by class, and entities."""
        classes = self._tables["links"]["class"].to_numpy()
        counts = {name: int((classes == name).sum()) for name in ("match", "possible")}
        entities = len(np.unique(self.entity_numbers))
        return {"nodes": len(self.entity_numbers), **counts, "entities": entities}

    def precision(self, truth: Any, k: int = 1) -> float:
        """Precision@K: the share of true pairs among the first k candidates, seeds left out."""
        if not 1 <= k <= self.info["top"]:
            raise InputError(
                f"k must be from 1 to {self.info['top']}, the number of candidates kept."
            )
        links, unknown = read_links(truth, self.roster)
        wanted = np.setdiff1d(pair_keys(*links), pair_keys(*self.seeds))
        if len(wanted) == 0:
            raise InputError("The truth has no match that is not a seed, so it can test nothing.")
        a, b, rank = (self.pairs[name].to_numpy() for name in ("a", "b", "rank"))
        return float(np.isin(wanted, pair_keys(a, b)[rank <= k]).sum() / (len(wanted) + unknown))

    def save(self, out: str | Path) -> Path:
        """Write candidates.csv, links.csv and entities.csv."""
        info = self.info | {"counts": self.counts()}
        with new_folder(out, Output.ALIGNMENT, info, inputs=self.paths) as draft:
            for name, table in self._tables.items():
                write_table(table, draft / f"{name}.csv")
        return Path(out).expanduser()

    def __repr__(self) -> str:
        return f"Alignment({', '.join(f'{name}={n:,}' for name, n in self.counts().items())})"

    @cached_property
    def _tables(self) -> dict[str, pa.Table]:
        ids, nodes = self.roster.ids, np.arange(len(self.roster.ids))
        sources = self.roster.sources(nodes).cast(pa.string())
        a, b, reason = self.pairs["a"], self.pairs["b"], self.pairs["reason"]
        columns = {
            "id_a": ids.take(a),
            "id_b": ids.take(b),
            "rank": self.pairs["rank"],
            "class": pa.array(REASONS.values()).take(reason),
            "score": self.pairs["score"],
            "reason": pa.array(REASONS.keys()).take(reason),
        }
        order = ["id_a", "rank"]
        if len(self.roster.names) > 2:
            columns |= {"source_a": sources.take(a), "source_b": sources.take(b)}
            order = ["source_a", "source_b", *order]
        pairs = pa.table(columns).sort_by([(name, "ascending") for name in order])
        entities = pa.table({"source": sources, "id": ids, "entity": self.entity_numbers + 1})
        return {
            "candidates": pairs.drop_columns(["class", "reason"]),
            "links": pairs.drop_null().drop_columns("rank"),
            "entities": entities.sort_by([("source", "ascending"), ("id", "ascending")]),
        }


def best_pairs(
    found: dict[Pair, Scores], decisions: dict[Pair, Decisions], starts: Ints, top: int
) -> pa.Table:
    parts = []
    for (a, b), scores in found.items():
        reasons = decisions[a, b].reasons
        rank = ranks(scores.rows, scores.balanced)
        kept = np.flatnonzero((rank <= top) | (reasons >= 0))
        columns = {
            "a": scores.rows[kept] + starts[a],
            "b": scores.columns[kept] + starts[b],
            "rank": rank[kept],
            "score": decisions[a, b].scores[kept].round(4),
            "reason": pa.array(reasons[kept], mask=reasons[kept] < 0),
        }
        parts.append(pa.table(columns))
    return pa.concat_tables(parts)

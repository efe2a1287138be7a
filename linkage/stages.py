"""The stages that apply a frozen model, and what each hands to the next."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from linkage.arrays import Floats, Ints, Mask
from linkage.classify.assign import Assignments, Scores, assign
from linkage.classify.electre_tri import Sorter
from linkage.classify.known import CERTAIN, MATCH, Known
from linkage.classify.weights import MatchWeights
from linkage.compare.candidates import UNBLOCKED, Candidates
from linkage.compare.vectors import Vectors
from linkage.engine import in_chunks
from linkage.job import Method
from linkage.listing import Listing, Tabular
from linkage.mode import Mode
from linkage.record_keys import RecordKeys
from linkage.resolve.constraints import keep_one_to_one, keep_within_clusters
from linkage.resolve.context import Context, Posterior
from linkage.resolve.doubtful import doubtful_records


@dataclass(frozen=True, repr=False)
class Pairs(Tabular):
    """The candidate pairs that blocking found, each with the first pass that made it."""

    roster: RecordKeys
    context: Context
    known: Known
    left: Ints
    right: Ints
    passes: Ints
    pass_names: tuple[str, ...]
    vectors: Callable[[], Vectors]  # Compares the pairs, unless blocking has had to already.

    @classmethod
    def compared(
        cls,
        roster: RecordKeys,
        context: Context,
        known: Known,
        found: Candidates,
        pass_names: tuple[str, ...],
    ) -> "Pairs":
        made = found.left, found.right, found.passes, pass_names
        return cls(roster, context, known, *made, lambda: found.vectors)

    def __len__(self) -> int:
        return len(self.left)

    def listing(self) -> Listing:
        passes = pa.array(self.passes, mask=self.passes == UNBLOCKED)
        columns = pa.table({"pass": pa.array(self.pass_names, pa.string()).take(passes)})
        return Listing.of_pairs(self.roster, self.left, self.right, columns)


@dataclass(frozen=True, repr=False)
class ComparisonVectors(Tabular):
    """Each candidate pair's similarity in each field: from 0 to 1, or NaN if it is unknown."""

    roster: RecordKeys
    context: Context
    known: Known
    candidates: Candidates

    @classmethod
    def unrelated(cls, vectors: Vectors) -> "ComparisonVectors":
        """Vectors whose records are not known, so that no pair bears on another."""
        count = len(vectors)
        roster = RecordKeys.anonymous(count, count)
        left, right = np.split(roster.rows, 2)
        candidates = Candidates(left, right, np.zeros(count, np.uint8), vectors)
        return cls(roster, Context(roster.bounds, Mode((True, True))), Known.none(), candidates)

    def __len__(self) -> int:
        return len(self.candidates)

    def listing(self) -> Listing:
        pairs = self.candidates
        # A field may be called as a column of ids is.
        names = [f"{n}'" if n in ("id_a", "id_b") else n for n in pairs.vectors.names]
        columns = pa.table([*pairs.vectors.similarities()], names)
        return Listing.of_pairs(self.roster, pairs.left, pairs.right, columns)


@dataclass(frozen=True, repr=False)
class Decisions(Tabular):
    """Each candidate pair's class and probability, with the columns of links.csv."""

    vectors: ComparisonVectors
    scores: Scores
    assignments: Assignments

    def __len__(self) -> int:
        return len(self.vectors)

    def listing(self) -> Listing:
        return list_links(self.vectors.roster, self.vectors.candidates, self.assignments)


@dataclass(frozen=True, repr=False)
class Entities(Tabular):
    """Each record's entity. `decisions` has the classes once they agree with the entities."""

    decisions: Decisions
    clusters: Ints  # For each record, one record of its entity.

    def __len__(self) -> int:
        return len(self.clusters)

    def listing(self) -> Listing:
        vectors, assignments = self.decisions.vectors, self.decisions.assignments
        return list_entities(vectors.roster, vectors.candidates, assignments, self.clusters)


def compare(pairs: Pairs, weights: MatchWeights) -> ComparisonVectors:
    vectors = pairs.vectors().aligned(weights.fields)
    candidates = Candidates(pairs.left, pairs.right, pairs.passes, vectors)
    return ComparisonVectors(pairs.roster, pairs.context, pairs.known, candidates)


def in_context(vectors: ComparisonVectors, weights: MatchWeights, own: Floats) -> Posterior:
    pairs, context = vectors.candidates, vectors.context
    vetoes: list[Mask | None] = [None]
    if context.clustered:
        vetoes = [weights.any_veto(pairs.vectors, firm) for firm in (False, True)]
        vetoes.append(weights.forbidden(pairs.vectors))
    return context.weigh(pairs.left, pairs.right, own, vectors.known, *vetoes)


def score(
    vectors: ComparisonVectors, sorter: Sorter, method: Method, own: Floats | None = None
) -> Scores:
    """`own` saves scoring the fields again, where the deciding method's log-odds are at hand."""
    pairs, weights = vectors.candidates, sorter.weights
    baseline = in_chunks(lambda at: weights.baseline.log_odds(pairs.vectors[at]), len(pairs))
    if method == "fellegi-sunter":
        own = baseline
    elif own is None:
        given = sorter.classifier if method == "classifier" else None
        own = (given or sorter.log_odds)(pairs.vectors)
    posterior = in_context(vectors, weights, own)
    if weights.namesakes:
        doubted = weights.doubted(posterior.log_odds)
        settled = np.abs(posterior.log_odds) >= CERTAIN
        posterior = replace(posterior, log_odds=np.where(settled, posterior.log_odds, doubted))
    added = posterior.log_odds - vectors.known.applied(pairs.left, pairs.right, own)
    against_rivals = None
    if vectors.context.rivalled and not sorter.weighs_context:
        context = vectors.context
        alone = vectors.known.applied(pairs.left, pairs.right, own + context.shift)
        rivals = context.rivals(pairs.left, pairs.right, alone) if context.clustered else posterior
        assert rivals.unrivalled is not None
        against_rivals = np.where(rivals.unrivalled < np.log(0.9), rivals.probability, 1)
    return Scores(
        baseline,
        own,
        added.astype(np.float32),
        posterior.log_odds,
        posterior.probability,
        posterior.clusters,
        against_rivals,
    )


def classify(
    vectors: ComparisonVectors, sorter: Sorter, method: Method, scores: Scores | None = None
) -> Decisions:
    scores = scores or score(vectors, sorter, method)
    shift = vectors.context.shift
    assignments = assign(vectors.candidates, sorter, method, scores, vectors.known, shift)
    return Decisions(vectors, scores, assignments)


def resolve(decisions: Decisions) -> Entities:
    pairs, context = decisions.vectors.candidates, decisions.vectors.context
    classes, reasons = (decisions.assignments[name].copy() for name in ("class", "reason"))
    if context.mode.constrained:
        keep_one_to_one(context.slots(pairs.left, pairs.right), decisions.scores, classes, reasons)
    if (clusters := decisions.scores.clusters) is None:
        clusters = np.arange(context.bounds[-1], dtype=np.int32)
        # Each match joins its record of a file without repeats, which stands for the entity.
        sides = pairs.left[classes == MATCH], pairs.right[classes == MATCH]
        entity, member = sides[::-1] if context.mode.repeats[0] else sides
        clusters[member] = entity
    else:
        keep_within_clusters(clusters[pairs.left] == clusters[pairs.right], classes, reasons)
    assignments = decisions.assignments.reclassed(classes, reasons)
    return Entities(Decisions(decisions.vectors, decisions.scores, assignments), clusters)


def list_links(
    roster: RecordKeys, pairs: Candidates, assignments: Assignments, chosen: Mask | None = None
) -> Listing:
    columns = assignments.table.drop_columns(["own", "context"])
    return Listing.of_pairs(roster, pairs.left, pairs.right, columns, chosen)


def list_entities(
    roster: RecordKeys, pairs: Candidates, assignments: Assignments, clusters: Ints
) -> Listing:
    doubtful = doubtful_records(pairs.left, pairs.right, assignments["class"], clusters)
    columns = {"entity": entity_numbers(roster, clusters), "doubtful": doubtful[roster.records]}
    return Listing.of_records(roster, columns)


def entity_numbers(roster: RecordKeys, clusters: Ints) -> Ints:
    """By row, from 1, in order of first appearance."""
    members, rows = clusters[roster.records], np.arange(len(clusters))
    first = np.full(len(rows), len(rows))
    np.minimum.at(first, members, rows)
    first = first[members]
    return np.cumsum(first == rows)[first]

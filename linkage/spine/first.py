"""The first delivery has no spine to be matched with, so it is deduplicated as any file is."""

import numpy as np
import pyarrow as pa
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from linkage.api import Run
from linkage.arrays import Ints, pair_keys
from linkage.classify.assign import REASONS, SORTER
from linkage.classify.known import MATCH, POSSIBLE
from linkage.errors import InputError
from linkage.pipeline import run_job
from linkage.repeats import LEAST_SHARE
from linkage.search.train import ENOUGH_LINKS
from linkage.spine import identifiers, index, models
from linkage.spine.catalog import Matching, Step
from linkage.spine.comparing import Compared
from linkage.spine.database import Store
from linkage.spine.links import Links
from linkage.spine.versions import Versions


def forget_fields(store: Store) -> None:
    """A spine that has lost all its records starts afresh, but for its ids and its history."""
    catalog = store.catalog
    catalog.fields, catalog.passes, catalog.planned_fields, catalog.planned_size = {}, [], [], 0
    for columns in catalog.maps:
        columns.fields, columns.codes = {}, {}
    models.retire(store)


def deduplicate(store: Store, step: Step, delivery: Versions) -> None:
    catalog = store.catalog
    fields = catalog.maps[step.map].compared
    if not any(len(delivery.columns[name].values) for name in fields):
        raise InputError(f"{step.source} has no values that tell records apart. Check the file.")
    groups: Ints = np.arange(len(delivery))
    step.matching = Matching(prior_within=_prior(0, len(delivery)))
    if step.many is not False:
        table = pa.table({name: delivery.columns[name].texts() for name in fields})
        job = models.job_for(store, fields).completed(many=step.many, repeats=None)
        groups = _keep(store, step, run_job([table], {"job": job}), delivery.numbers, fields)
    with index.updating(store, groups[:0]):
        entities = identifiers.issue(store, groups.max() + 1)
        identifiers.place(store, delivery.numbers, entities[groups])
    if not any(model.fields == fields for model in models.in_use(store)):
        models.stand_in(store, fields)


def _prior(matches: int, count: int) -> float:
    """The log of the share of pairs that match. None may be seen, and yet some be there."""
    return float(np.log((2 * matches + LEAST_SHARE) / count**2))


def _keep(store: Store, step: Step, run: Run, numbers: Ints, fields: list[str]) -> Ints:
    """Store enough links to explain each entity, and one for each doubt. Returns the groups."""
    pairs, assigned, count = run.candidates, run.assignments, len(numbers)
    left, right = run.roster.rows[pairs.left], run.roster.rows[pairs.right]
    by_probability = np.argsort(-assigned["probability"], kind="stable")
    matches, possibles = (
        by_probability[run.classes[by_probability] == c] for c in (MATCH, POSSIBLE)
    )
    ranks = coo_array(
        (np.arange(len(matches)) + 1.0, (left[matches], right[matches])), (count, count)
    )
    groups = connected_components(ranks, directed=False)[1]
    tree = matches[minimum_spanning_tree(ranks).data.astype(int) - 1]
    a, b = np.sort(groups[[left[possibles], right[possibles]]], axis=0)
    first = np.unique(pair_keys(a, b), return_index=True)[1]
    at = np.append(tree, possibles[first[a[first] != b[first]]])

    # Real repeats show what varies between an entity's records, as damaged copies cannot.
    repeats = len(tree) > LEAST_SHARE * count
    stands_in = repeats and len(tree) >= ENOUGH_LINKS and not models.frozen(store, fields)
    model = models.save(store, run, 0, fields if stands_in else [])
    compared = Compared(left[at], right[at], np.ones_like(at), pairs.vectors[at])
    reasons = np.where(assigned["reason"][at] < len(REASONS), assigned["reason"][at], SORTER)
    links = Links(compared, assigned["own"][at], assigned["context"][at], run.classes[at], reasons)
    links.save(store, model, numbers)
    step.matching = Matching(
        model=model.number,
        prior_within=_prior(len(matches), count),
        repeats=repeats,
    )
    return groups

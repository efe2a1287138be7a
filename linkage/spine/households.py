"""Let a household's sure links speak for its other members, as they do between two files."""

from dataclasses import replace

import numpy as np

from linkage.arrays import Ints, pair_keys, ranges
from linkage.block.index import merged_pairs
from linkage.compare.vectors import UNKNOWN
from linkage.resolve.households import FIELD, LARGEST, Moves, number_homes
from linkage.spine import index
from linkage.spine.candidates import EntityPairs
from linkage.spine.database import Store
from linkage.spine.index import Tally
from linkage.spine.models import SpineModel
from linkage.spine.versions import UNPLACED, Versions, joined


def with_moves(
    store: Store,
    model: SpineModel,
    delivery: Versions,
    pairs: EntityPairs,
    sure: Ints,
    arriving: Tally,
) -> EntityPairs:
    """Add and mark the pairs that made the same move as a sure link. `sure` is by record."""
    address = model.job.household
    if not address or FIELD not in model.sorter.weights.fields:
        return pairs
    fields = {name: model.job.fields[name] for name in address}
    homes = number_homes(delivery.as_records(fields), address)
    # Only an address at which someone is still unlinked has anything to gain.
    records = np.flatnonzero(np.isin(homes, homes[(sure == UNPLACED) & (homes >= 0)]))
    witnesses = np.flatnonzero(sure[records])
    known = _neighbours(store, np.unique(sure[records[witnesses]]), address)
    home = number_homes(Versions.join([delivery[records], known]).as_records(fields), address)
    count = len(records)

    # Each witness has moved from each of its entity's addresses.
    lived = count + np.unique(pair_keys(known.entities, home[count:] + 1), return_index=True)[1]
    entities = known.entities[lived - count]
    first, last = (
        np.searchsorted(entities, sure[records[witnesses]], s) for s in ("left", "right")
    )
    moves = Moves.of(home, np.repeat(witnesses, last - first), lived[ranges(first, last - first)])
    moves = replace(moves, population=index.entity_count(store) + len(delivery))
    left, right, _ = merged_pairs([moves.index(np.arange(len(home)), count)], 0, count)
    outcomes = moves.outcomes(left, right)
    moved = np.unique(pair_keys(records[left], known.entities[right - count])[outcomes != UNKNOWN])
    if len(moved) == 0:
        return pairs

    pairs = pairs.adding(store, model, delivery, (moved >> 32, moved & 0xFFFFFFFF), arriving)
    vectors = pairs.compared.vectors
    vectors.outcomes[vectors.names.index(FIELD), np.isin(pairs.keys, moved)] = outcomes.min()
    return EntityPairs.scored(pairs.owners, pairs.entities, pairs.compared, model)


def _neighbours(store: Store, entities: Ints, address: list[str]) -> Versions:
    """These entities' versions, and those of the others who were at their addresses."""
    own = Versions.of_entities(store, entities)
    columns = {name: own.columns[name] for name in address}
    addresses = Versions.unplaced(own.fields, joined(columns, own.fields, len(own)).unique())
    _, others = index.shortlist(store, addresses, LARGEST // 2)
    return Versions.of_entities(store, np.union1d(entities, others)).distinct()

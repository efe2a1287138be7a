"""Plan the blocking passes of a spine's index, from a sample of its records."""

from linkage.block.agreement import guessed_agreement
from linkage.block.keys import Keys, split_key
from linkage.block.plan import plan
from linkage.clean.groups import infer_groups, infer_household
from linkage.clean.records import pair_count
from linkage.job import Field, Job, Pass
from linkage.spine import index
from linkage.spine.database import Store
from linkage.spine.versions import Versions, random_sample

SAMPLE = 100_000
GROWTH, LEAST_SIZE = 3, 10_000  # Passes are planned for a spine so many times as large.
# In entities read for one record: by all the passes; to find all its links; and for one more pass.
BUDGET, WORTH, OVERHEAD = 200, 30_000, 5


def keep_planned(store: Store, arriving: Versions, compared: list[str]) -> None:
    """Plan again if the spine is outgrowing its passes, or a delivery has a new set of fields."""
    catalog, before = store.catalog, store.catalog.passes
    size = index.entity_count(store) + len(arriving)
    wanted = [] if compared in catalog.planned_fields else [compared]
    catalog.planned_fields += wanted
    if size > catalog.planned_size:
        catalog.planned_size = max(GROWTH * size, LEAST_SIZE)
        own = (catalog.job.passes or []) + (catalog.job.leftover_passes or [])
        catalog.passes = [Pass(keys=one.keys) for one in own if one.keys and not one.training]
        wanted = catalog.planned_fields
    if wanted:
        share = SAMPLE * len(arriving) // max(size, 1)
        held = random_sample(store, SAMPLE - share).latest()
        sample = Versions.join([held, arriving[: max(share, 1000)]])
        for names in wanted:
            fields = {name: catalog.fields[name] for name in names}
            found = _passes(sample, fields, catalog.passes, catalog.planned_size, catalog.job)
            catalog.passes = [*{str(one): one for one in catalog.passes + found}.values()]
    if catalog.passes != before:
        index.rebuild(store)


def _passes(
    sample: Versions, fields: dict[str, Field], done: list[Pass], size: int, job: Job
) -> list[Pass]:
    """Those that the linker would add to `done`, and each field alone, which a query may be."""
    records = sample.as_records(fields)
    keys = Keys(records)
    groups = infer_groups(records)
    agreement = guessed_agreement(keys, job.completed(groups=groups))
    usable = [one for one in done if agreement.keys() >= set(one.keys)]
    # A pass that reads one entity for each record of the full spine makes so many pairs here.
    unit = pair_count(records.bounds) / size
    planned = plan(
        keys, records, agreement, BUDGET * unit, WORTH * unit, usable, overhead=OVERHEAD * unit
    )
    planned.append(Pass(keys=infer_household(records, groups)))  # It finds who moved together.
    alone = [
        f"{name}:any" if field.alternatives else name
        for name, field in fields.items()
        if not field.type.categorical or len(fields) == 1
    ]
    if size == LEAST_SIZE:  # So few records cannot show what a pass costs, and none costs much.
        alone += [key for key in agreement if split_key(key, fields)[1]]
        alone += [f"{name}:words" for name, field in fields.items() if field.type.several_words]
    return [Pass(keys=one.keys) for one in planned if one.keys] + [Pass(keys=[k]) for k in alone]

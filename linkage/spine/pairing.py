"""Pair a delivery's columns with the spine's fields, as `link` would pair two files.

Where the two can only meet in a form that the spine does not have, such as one address line for a
house number and a street, the spine gains that field and its earlier records are given it too.
"""

from dataclasses import dataclass, field

import numpy as np

from linkage.clean.column import Column, content_hashes
from linkage.clean.infer import infer_fields, unused_name
from linkage.clean.sources import Source
from linkage.clean.standardise import Cleaner
from linkage.errors import InputError
from linkage.fields.layout import FieldLayout, digest
from linkage.fields.scripts import main_script
from linkage.job import Field, Job
from linkage.search.train import as_cleaned
from linkage.spine import index
from linkage.spine.catalog import ColumnMap, Step
from linkage.spine.cleaning import clean, fill_in, stored_source, with_headers_of, without_columns
from linkage.spine.database import Store
from linkage.spine.definitions import (
    definition,
    folded,
    folded_columns,
    interchangeable,
    is_suffix,
    read_like,
    same_columns,
    same_values,
)
from linkage.spine.models import EXAMPLES, NEAR
from linkage.spine.versions import Versions, joined

REFERENCE = 50_000  # Of an earlier delivery's records, so many are held against the new one.
FEW = 200  # Fewer records show neither what kind a column is, nor that it has changed its meaning.

Codes = dict[str, str]


@dataclass
class Pairing:
    """A delivery's column map, and the fields that earlier maps would gain by it."""

    columns: ColumnMap
    gained: dict[int, ColumnMap] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def pair(store: Store, source: Source, name: str, job: Job) -> Pairing:
    """Nothing is written. The job's `fields` say which columns are which of the spine's fields."""
    familiar = _familiar_map(store, source, name)
    kept = _still_holding(store, familiar, source, job)
    filled = (
        h
        for h in familiar.blank
        if h in kept.headers and len(source.columns[source.header(h)].values)
    )
    if (
        kept.fields
        and kept == familiar
        and job.fields.keys() <= kept.fields.keys()
        and not any(filled)
    ):
        return Pairing(familiar)
    evidence = without_columns(source, job.ignore)
    alone = infer_fields(Cleaner([source], job), notes := list[str]())
    pairing = _paired(store, evidence, job, alone, kept, None)
    if pairing.columns.fields and store.catalog.last_version > REFERENCE:
        # Columns are best paired on linked records, and a first pairing can find those.
        near = _near(store, source, pairing.columns, job)
        pairing = _paired(store, evidence, job, alone, kept, near)
    columns, catalog = pairing.columns, store.catalog
    used = {header for one in columns.fields.values() for header in folded_columns(one)}
    for label, one in alone.items():
        if label not in columns.fields and label in job.fields:
            columns.fields[label] = read_like(catalog.fields.get(label, one), one)
        elif used.isdisjoint(folded_columns(one)):
            columns.fields[unused_name(label, {*catalog.fields, *columns.fields})] = one
            if catalog.fields:
                pairing.notes.append(f"No earlier source has {' + '.join(one.columns_in(0))}.")
    pairing.notes += notes * (not catalog.fields)
    columns.headers = _headers(source)
    columns.blank = [h for h in columns.headers if len(source.columns[h].values) == 0]
    columns.scripts = _scripts(columns, source)
    return pairing


def _familiar_map(store: Store, source: Source, name: str) -> ColumnMap:
    """The source's last map, or the latest with just these headers; or else an empty one."""
    headers, maps = folded(_headers(source)), store.catalog.maps

    def familiarity(step: Step) -> tuple[bool, bool, int]:
        return folded(maps[step.map].headers) == headers, step.source == name, step.number

    steps = [step for step in store.deliveries if step.versions[1] and any(familiarity(step)[:2])]
    return maps[max(steps, key=familiarity).map] if steps else ColumnMap(headers=[])


def _still_holding(store: Store, familiar: ColumnMap, source: Source, job: Job) -> ColumnMap:
    """The map, less the fields whose columns are gone or seem to mean something else now."""
    headers, many = _headers(source), len(source.ids) >= FEW
    usable = {*folded(headers)} - {*folded(job.ignore)}
    named = {header: name for name, one in job.fields.items() for header in folded_columns(one)}

    def holds(name: str, one: Field) -> bool:
        if not usable >= {*folded_columns(one)} or (many and index.entity_count(store) < FEW):
            return False
        if name in job.fields and folded_columns(job.fields[name]) != folded_columns(one):
            return False
        if not is_suffix(one) and any(
            named.get(header, name) != name for header in folded_columns(one)
        ):
            return False
        alone = familiar.model_copy(update={"fields": {name: one}})
        if one.type.categorical:
            (column,) = clean(source, alone, Job(), []).values()
            keys = index.value_keys(name, column)
            return (
                2 * column.counts[index.frequencies(store, keys).of(keys) > 0].sum() >= column.total
            )
        scripts = {_scripts(alone, source).get(name), familiar.scripts.get(name)} - {None}
        # An age means another year of birth in each year.
        return len(scripts) < 2 and not (many and one.layout(0).form == "age")

    fields = {name: one for name, one in familiar.fields.items() if holds(name, one)}
    codes = {name: codes for name, codes in familiar.codes.items() if name in fields}
    headers = familiar.headers if folded(familiar.headers) == folded(headers) else headers
    return familiar.model_copy(
        update={"headers": headers, "fields": fields, "codes": codes}, deep=True
    )


def adopt(store: Store, pairing: Pairing) -> int:
    """Add the pairing's fields and map to the spine, and return the map's number."""
    catalog = store.catalog
    for name, one in as_cleaned(pairing.columns.fields).items():
        catalog.fields.setdefault(name, one)
    for number, gained in pairing.gained.items():
        earlier = catalog.maps[number]
        earlier.fields |= gained.fields
        earlier.codes |= gained.codes
        earlier.superseded += gained.superseded
        fill_in(store, number, [*gained.fields])
    if pairing.columns not in catalog.maps:
        catalog.maps.append(pairing.columns)
    return catalog.maps.index(pairing.columns)


def _paired(
    store: Store,
    source: Source,
    job: Job,
    alone: dict[str, Field],
    kept: ColumnMap,
    near: Versions | None,
) -> Pairing:
    """Hold the delivery's other columns against the largest earlier delivery of each column map."""
    pairing, largest = Pairing(kept.model_copy(deep=True)), dict[int, Step]()
    settled = {header for one in kept.fields.values() for header in folded_columns(one)}
    for step in sorted(store.deliveries, key=lambda step: step.versions[0] - step.versions[1]):
        if step.map not in largest and len(numbers := _reference(store, step, near)):
            largest[step.map] = step
            earlier = store.catalog.maps[step.map]
            used = {h.casefold() for one in earlier.fields.values() for h in one.columns_in(0)}
            unused = [h for h in earlier.headers if h.casefold() not in used]
            reference = without_columns(stored_source(store, step, numbers), unused)
            for name, both in _inferred(reference, source, earlier, job, alone).items():
                if settled.isdisjoint(folded(both.columns_in(1))):
                    _take(store, pairing, step.map, name, both, [reference, source])
    return pairing


def _reference(store: Store, step: Step, near: Versions | None) -> np.ndarray:
    """A delivery is stored in a shuffled order, so its first versions are a fair sample."""
    query = "select version from versions where version >= ? and version < ? limit ?"
    (numbers,) = store.integers(query, *step.versions, REFERENCE)
    if near is None:
        return numbers
    own = near.numbers[near.steps == step.number]
    return np.union1d(own, numbers[: max(REFERENCE - len(own), 0)])


def _near(store: Store, source: Source, columns: ColumnMap, job: Job) -> Versions:
    fields = tuple(store.catalog.fields)
    cleaned = joined(clean(source, columns, job, []), fields, len(source.ids))
    order = np.argsort(content_hashes([Column.of(cleaned)]))[:EXAMPLES]
    _, entities = index.shortlist(store, Versions.unplaced(fields, cleaned.take(order)), NEAR // 2)
    return Versions.of_entities(store, np.unique(entities))


def _inferred(
    reference: Source, source: Source, earlier: ColumnMap, job: Job, alone: dict[str, Field]
) -> dict[str, Field]:
    """The fields of the two as a pair of files, less those that the job gives."""
    given = {}
    for name in job.fields.keys() & earlier.fields.keys():
        sides = with_headers_of(reference, earlier.fields[name]), alone[name]
        columns, layouts = [s.columns_in(0) for s in sides], [s.layout(0) for s in sides]
        given[name] = sides[0].model_copy(update={"columns": columns, "files": layouts})
    if job.fields and not job.infer_fields:
        return {}
    try:
        found = infer_fields(Cleaner([reference, source], Job(fields=given)), [])
    except InputError:  # They have no column in common. Another earlier delivery may.
        return {}
    named = {header for name in job.fields for header in alone[name].columns_in(0)}
    return {name: one for name, one in found.items() if named.isdisjoint(one.columns_in(1))}


def _take(
    store: Store, pairing: Pairing, number: int, label: str, both: Field, sources: list[Source]
) -> None:
    """Enter one inferred field: as the spine's own, if the earlier side is that, or else as new."""
    catalog, columns, earlier = store.catalog, pairing.columns, store.catalog.maps[number]
    theirs, ours = (_side(both, file) for file in (0, 1))
    their_codes, our_codes = _codes(both, sources)
    trusted = index.entity_count(store) >= min(FEW, len(sources[1].ids))
    alike = definition(theirs) == definition(ours) and not (our_codes or ours.layout(0).offset)
    for name in (name for name in earlier.compared if not their_codes):
        stored = earlier.fields[name]
        if ours.type.graded and not stored.type.graded and len(sources[1].ids) >= FEW:
            continue  # What looked like a code is a quantity, in which a near value counts.
        if (
            trusted
            and alike
            and same_columns(stored, ours)
            and ours.script in (stored.script, None)
        ):
            # Nothing shows that it is written otherwise, so it is read as before.
            ours, our_codes = with_headers_of(sources[1], stored), earlier.codes.get(name, {})
            break
        if definition(stored) == definition(theirs) or (
            trusted and not our_codes and interchangeable(stored, theirs, ours)
        ):
            offset = (ours.layout(0).offset or 0) - (theirs.layout(0).offset or 0)
            layout = FieldLayout(
                form=ours.layout(0).form, offset=offset + (stored.layout(0).offset or 0) or None
            )
            ours = read_like(stored, ours.model_copy(update={"files": [layout]}))
            if then := earlier.codes.get(name):
                our_codes = then | {code: then.get(to, to) for code, to in our_codes.items()}
            break
    else:
        again = (n for n, one in columns.fields.items() if definition(one) == definition(ours))
        name = next(again, None) or unused_name(label, {*catalog.fields, *columns.fields})
        if name in earlier.fields:
            return
        gained = pairing.gained.setdefault(number, ColumnMap(headers=[]))
        gained.fields[name] = theirs
        gained.codes |= {name: their_codes} if their_codes else {}
        # A coarser field, as a year of birth is, comes beside the finer and not in its place.
        gained.superseded += [
            old
            for old, one in earlier.fields.items()
            if same_values(one, theirs) and not their_codes
        ]
    if name not in columns.fields:
        columns.fields[name] = ours
        columns.codes |= {name: our_codes} if our_codes else {}
        if folded_columns(ours) != folded_columns(theirs):
            titles = (" + ".join(side.columns_in(0)) for side in (ours, theirs))
            pairing.notes.append("Paired {} with {} of {}.".format(*titles, sources[0].name))


def _side(both: Field, file: int) -> Field:
    layout = both.layout(file).model_copy(update={"codes": None})
    files = None if layout == FieldLayout() else [layout]
    return both.model_copy(update={"columns": both.columns_in(file), "files": files})


def _codes(both: Field, sources: list[Source]) -> list[Codes]:
    """A job gives codes by their digests. The spine holds values anyway, and has them plain."""
    if not any(both.layout(file).codes for file in (0, 1)):
        return [{}, {}]
    plain = both.model_copy(update={"files": None})
    values = Cleaner(sources, Job()).columns({"": plain}, [])[""].values.to_pylist()
    texts = {digest(value): value for value in values}
    return [
        {
            texts[a]: texts[b]
            for a, b in (both.layout(file).codes or {}).items()
            if {a, b} <= texts.keys()
        }
        for file in (0, 1)
    ]


def _headers(source: Source) -> list[str]:
    return sorted(source.columns, key=str.casefold)


def _scripts(columns: ColumnMap, source: Source) -> dict[str, str | None]:
    return {
        name: main_script(source.sample[source.header(one.columns_in(0)[0])])
        for name, one in columns.fields.items()
        if one.type.spelt and not one.script and one.columns
    }

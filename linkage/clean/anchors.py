"""The fields that identify an entity. Agreement cannot tell them from those that it shares."""

from collections.abc import Container
from dataclasses import dataclass

import numpy as np

from linkage.clean.groups import agreeing_pairs, collision, identifying_fields, repeated_fields
from linkage.clean.records import Records

CLOSE = 0.8  # From this similarity, two values differ by a slip at most.
# A field that may be the name gives way to one with this share of its information, if it agrees
# in under this share of the pairs that the other does.
RIVAL_INFORMATION, RIVAL_PAIRS = 0.6, 0.1


@dataclass(frozen=True)
class Anchors:
    """A person's given name and birth date; or a site's name and address."""

    own: tuple[str, ...] = ()  # A match is alike in all of these, and related entities are not.
    family: tuple[str, ...] = ()  # A surname: matches keep it, but relatives have it too.
    people: bool = False


def find_anchors(records: Records, compared: Container[str]) -> Anchors:
    """There are none where the types show neither people nor sites, as among titles or codes."""
    types = records.types
    usable = [name for name in types if name in compared and _filled(records, name) > 0.5]
    usable.sort(key=lambda name: _information(records, name), reverse=True)
    identifying = identifying_fields(records)
    vetoing = [name for name in usable if name in identifying and types[name].veto]
    given = [name for name in vetoing if types[name].personal_name]
    born = [name for name in vetoing if not types[name].personal_name][:1]
    born = born or [name for name in usable if given and types[name].is_birth_year(name)][:1]
    surname = [name for name in usable if types[name].shared and types[name].personal_name][:1]
    address = [name for name in usable if types[name].shared and not types[name].personal_name][:1]
    if given and surname:
        return Anchors((given[0], *born), tuple(surname), people=True)

    # Under headers that we cannot read, a name is still the most informative proper noun.
    names = given + [name for name in usable if _may_name_entity(records, name)]
    if born or address:
        names = _without_remarks(records, [*dict.fromkeys(names)], (born or address)[0])
    if names and names[0] in given:
        return Anchors((names[0], *born), people=True)
    if born:
        return Anchors((*names[:1], *born), tuple(surname or names[1:2]), people=True)
    # Between files, rivals tell a branch from a site that has moved. In one, only the address can.
    if names and address and not surname and records.within:
        return Anchors((names[0], *address))
    return Anchors()


def _filled(records: Records, name: str) -> float:
    return float(records.columns[name].counts.sum() / max(len(records), 1))


def _information(records: Records, name: str) -> float:
    """The evidence, in nats, that the field is likely to give a true match."""
    chance = collision(records.columns[name]) + 1 / len(records)
    return float(-(_filled(records, name) ** 2) * np.log(chance))


def _may_name_entity(records: Records, name: str) -> bool:
    """A text that joins several fields is not a name."""
    columns = records.fields[name].columns_in(0)
    parts = {c for part in repeated_fields(records) for c in records.fields[part].columns_in(0)}
    return records.types[name].may_name_entity and (len(columns) < 2 or parts.isdisjoint(columns))


def _without_remarks(records: Records, names: list[str], anchor: str) -> list[str]:
    """A remark is as informative as a name, but it does not agree where the other anchor does."""
    least = RIVAL_INFORMATION * _information(records, names[0]) if names else 0
    rivals = [name for name in names if _information(records, name) >= least]
    if len(rivals) < 2:
        return names
    pairs = {name: agreeing_pairs(records, (anchor, name)) for name in rivals}
    remarks = {name for name in rivals if pairs[name] < RIVAL_PAIRS * max(pairs.values())}
    return [name for name in names if name not in remarks]

"""The fields that identify an entity. Agreement cannot tell them from those that it shares."""

from dataclasses import replace
from typing import Any

import numpy as np

from linkage.clean.groups import agreeing_pairs, collision, identifying_fields, joins_fields
from linkage.clean.records import Anchors, Records
from linkage.job import Field

# A field that may be the name gives way to one with this share of its information, if it agrees
# in under this share of the pairs that the other does.
RIVAL_INFORMATION, RIVAL_PAIRS = 0.6, 0.1


def with_anchors(records: Records, given: list[str] | None) -> Records:
    """`given` are the job's anchors. Without them, they are inferred."""
    anchors = _infer(records)
    if given is not None and tuple(given) != anchors.own:
        people = any(records.types[name].veto for name in given)
        family = tuple(name for name in anchors.family if people and name not in given)
        anchors = Anchors(tuple(dict.fromkeys(given)), family, people)
    return replace(records, anchors=anchors)


def with_name_settings(records: Records) -> Records:
    """Say how to compare the field that names the entity, unless the job has."""
    if not records.anchors.own:
        return records
    field = records.fields[name := records.anchors.own[0]]
    settings: dict[str, Any] = {}
    if field.type.free_text and not field.options:
        # Two names of one thing differ by words left out, and relatives' by words replaced.
        settings["comparator"] = "containment"
    if lone_anchor(records.anchors, records) and records.within and not field.type.personal_name:
        settings["frequencies"] = False  # A name that many records hold is a large entity's.
    field = Field(**settings | field.model_dump(exclude_none=True))
    return replace(records, fields=records.fields | {name: field})


def lone_anchor(anchors: Anchors, records: Records) -> bool:
    """Whether one text, or the only field there is, is all that identifies an entity."""
    alone = len(anchors.own) == 1 and not anchors.family
    return alone and (records.types[anchors.own[0]].free_text or len(records.fields) == 1)


def _infer(records: Records) -> Anchors:
    """There are none where the types show no name, as among codes and categories."""
    types = records.types
    if len(types) == 1:
        return Anchors(tuple(name for name, kind in types.items() if kind.may_identify_alone))
    usable = [name for name in types if _filled(records, name) > 0.5]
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
    single = [name for name in usable if not joins_fields(records, name)]
    names = given + [name for name in single if types[name].may_name_entity]
    unheaded = {name for name in names if not types[name].is_headed_as_name(name)}
    if born or (address and unheaded >= {*names}):
        names = _without_remarks(records, [*dict.fromkeys(names)], (born or address)[0])
    # Beside a birth date, text is a remark; and beside a title, a person is its author.
    names.sort(key=lambda name: name in unheaded and (not born or types[name].free_text))
    if names and names[0] in given:
        return Anchors((names[0], *born), people=True)
    if born:
        return Anchors((*names[:1], *born), tuple(surname or names[1:2]), people=True)
    # Between files, rivals tell a thing from its relatives. In one, only a second anchor can.
    if not names or surname or not records.within:
        return Anchors()
    if address:
        return Anchors((names[0], *address))
    if not types[names[0]].free_text:
        return Anchors()
    return Anchors((names[0], *_companion(records, names[0], single)))


def _companion(records: Records, name: str, others: list[str]) -> list[str]:
    """The informative field that best goes with the name, as its authors do with a title.

    There is none if most records share their name but little else, as an applicant's patents do.
    """
    least = RIVAL_INFORMATION * _information(records, others[0])
    pairs = {
        other: agreeing_pairs(records, (name, other))
        for other in others
        if other != name and _information(records, other) >= least
    }
    counts = records.columns[name].counts
    recurring = counts[counts > 1].sum() > counts.sum() / 2
    fewest = RIVAL_PAIRS * agreeing_pairs(records, (name, name)) if recurring else 0
    # Numbers and codes are often written differently in each source, so words come first.
    found = [other for other in pairs if pairs[other] >= fewest]
    return sorted(found, key=lambda n: (not records.types[n].several_words, -pairs[n]))[:1]


def _filled(records: Records, name: str) -> float:
    return float(records.columns[name].counts.sum() / max(len(records), 1))


def _information(records: Records, name: str) -> float:
    """The evidence, in nats, that the field is likely to give a true match."""
    chance = collision(records.columns[name]) + 1 / len(records)
    return float(-(_filled(records, name) ** 2) * np.log(chance))


def _without_remarks(records: Records, names: list[str], anchor: str) -> list[str]:
    """A remark is as informative as a name, but it does not agree where the other anchor does."""
    least = RIVAL_INFORMATION * _information(records, names[0]) if names else 0
    rivals = [name for name in names if _information(records, name) >= least]
    if len(rivals) < 2:
        return names
    pairs = {name: agreeing_pairs(records, (anchor, name)) for name in rivals}
    remarks = {name for name in rivals if pairs[name] < RIVAL_PAIRS * max(pairs.values())}
    return [name for name in names if name not in remarks]

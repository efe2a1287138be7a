"""The fields that identify an entity. Agreement cannot tell them from those that it shares."""

from dataclasses import replace
from typing import Any

import numpy as np

from linkage.clean.coincidence import SAMPLE, collision
from linkage.clean.groups import agreeing_pairs, identifying_fields, joins_fields
from linkage.clean.records import Anchors, Records
from linkage.errors import InputError
from linkage.fields import Sample
from linkage.job import Field, Job

# A field that may be the name gives way to one with this share of its information, if it agrees
# in under this share of the pairs that the other does.
RIVAL_INFORMATION, RIVAL_PAIRS = 0.6, 0.1
LEAST_PAIRS = 10


def with_anchors(records: Records, job: Job) -> Records:
    """Without the job's anchors, they are inferred."""
    anchors, given = _of_enterprises(records) if job.enterprises else _infer(records), job.anchors
    if given is not None and tuple(given) != anchors.own:
        people = any(records.types[name].anchors_person for name in given)
        family = tuple(name for name in anchors.family if people and name not in given)
        anchors = Anchors(tuple(dict.fromkeys(given)), family, people)
    return replace(records, anchors=anchors)


def with_settings(records: Records) -> Records:
    """Say how to compare the fields whose values or role call for it, unless the job has."""
    fields = {}
    for name, field in records.fields.items():
        sample = (
            records.columns[name]
            .take(slice(None, None, len(records) // SAMPLE + 1))
            .texts()
            .drop_null()
        )
        settings = {} if field.options or field.comparator else field.type.settings(sample)
        if name in records.anchors.own[:1]:
            settings |= _name_settings(field, records)
        fields[name] = Field(**settings | field.model_dump(exclude_defaults=True))
    return replace(records, fields=fields)


def _name_settings(field: Field, records: Records) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    if field.type.free_text and not field.options:
        # Two names of one thing differ by words left out, and relatives' by words replaced.
        settings["comparator"] = "containment"
    if lone_anchor(records.anchors, records) and records.within and not field.type.personal_name:
        settings["frequencies"] = False  # A name that many records hold is a large entity's.
    return settings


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
    personal = [name for name in usable if name in identifying and types[name].anchors_person]
    given = [name for name in personal if types[name].personal_name]
    born = [name for name in personal if not types[name].personal_name][:1]
    surname = [name for name in usable if types[name].shared and types[name].personal_name][:1]
    address = [name for name in usable if types[name].shared and not types[name].personal_name][:1]
    if given and surname:
        born = (
            born
            or [name for name in usable if _is_fixed_date(records, name, given[0], *surname)][:1]
        )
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


def _of_enterprises(records: Records) -> Anchors:
    """A firm's name and its tax number, but not its address."""
    types = records.types
    usable = sorted(types, key=lambda name: (not types[name].chained, -_information(records, name)))
    names = [n for n in usable if types[n].may_name_entity and not joins_fields(records, n)]
    if not names:
        raise InputError("`enterprises` needs a field that names the firm, and there is none.")
    numbers = [name for name in usable if types[name].chained and types[name].may_be_identifier]
    # Without a number, firms of one name are told apart by what branches share, such as a trade.
    others = [name for name in usable if name != names[0] and not types[name].shared]
    others.sort(
        key=lambda n: agreeing_pairs(records, (names[0], n)) * (collision(records.columns[n]) - 1)
    )
    return Anchors((names[0], *(numbers or others)[:1]))


def _is_fixed_date(records: Records, name: str, *names: str) -> bool:
    """Whether namesakes mostly share this date, as they do a birth date and not that of a visit."""
    kind = records.types[name]
    as_births = Sample(("born",), records.columns[name].take(slice(2000)).texts())
    if not kind.anchors_person or kind.personal_name or not kind.identifies(as_births, True):
        return False
    by_chance = agreeing_pairs(records, names[:1]) * collision(records.columns[names[1]])
    duplicates = agreeing_pairs(records, names) - by_chance
    return agreeing_pairs(records, (*names, name)) > max(duplicates / 2, LEAST_PAIRS)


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

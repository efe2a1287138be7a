"""One best record for each entity, by stated rules, with the origin of each value."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

import pyarrow as pa

from linkage.clean.infer import unused_name
from linkage.errors import InputError, suggest
from linkage.spine.database import Store
from linkage.spine.definitions import is_suffix
from linkage.spine.export import NUMBER, TEXT, THEN, from_rows
from linkage.spine.versions import SEPARATOR

RULES = "latest", "earliest", "commonest", "longest"

# A column of the best record: its name, and its places among the written and the cleaned values.
Place = tuple[str, int, int | None]
Value = tuple[str, str, str, str]  # As written, as cleaned, and its source and id.


def best_records(store: Store, step: int, rules: str | Mapping[str, str]) -> pa.Table:
    """One row for each entity. Each value comes with the source and the id of its record.

    `rules` is one rule, or a rule by column, with "" for the others.
    """
    columns = _columns(store, step)
    chosen = _rules(
        store, rules, [*dict.fromkeys(name for own in columns.values() for name, _, _ in own)]
    )
    schema = {"entity": NUMBER}
    for name in chosen:
        for title in (name, f"{name}_source", f"{name}_id"):
            schema[unused_name(title, schema)] = TEXT
    rows = _best_rows(store, step, columns, chosen)
    return from_rows(rows, schema)


def _columns(store: Store, step: int) -> dict[int, list[Place]]:
    """By step. Columns that give one field have one name: the header of the first of them."""
    catalog, places, names = store.catalog, {}, dict[str, str]()
    for delivery in (one for one in store.deliveries if one.number <= step):
        columns = catalog.maps[delivery.map]
        whole = {
            field.columns_in(0)[0].casefold(): name
            for name, field in reversed(columns.fields.items())
            if len(field.columns) == 1 and not field.layout(0).form and not is_suffix(field)
        }
        own: list[Place] = []
        for at, header in enumerate(columns.headers):
            field = whole.get(header.casefold())
            name = names.get(f"field {field}") or names.setdefault(header.casefold(), header)
            if field:
                names.setdefault(f"field {field}", name)
            own.append((name, at, [*catalog.fields].index(field) if field else None))
        places[delivery.number] = own
    return places


def _rules(store: Store, rules: str | Mapping[str, str], names: list[str]) -> dict[str, str]:
    given = {"": rules} if isinstance(rules, str) else {k.casefold(): v for k, v in rules.items()}
    sources = [source.name for source in store.catalog.sources]
    for name in sorted(given.keys() - {"", *map(str.casefold, names)}):
        raise InputError(f"The spine has no column {name!r}. {suggest(name, names)}")
    for rule in given.values():
        if rule not in (*RULES, *sources):
            raise InputError(
                f"{rule!r} is no rule and no source. {suggest(rule, (*RULES, *sources))}"
            )
    return {name: given.get(name.casefold(), given.get("", RULES[0])) for name in names}


def _best_rows(
    store: Store, step: int, columns: dict[int, list[Place]], rules: dict[str, str]
) -> Iterator[list[Any]]:
    query = f"""{THEN}
        select coalesce(later.entity, versions.entity) as owner, versions.step, source, id, written,
            cleaned, max(version) as latest
        from versions left join later on later.record = versions.record
        where versions.step <= :step group by versions.record order by owner, latest desc
    """
    sources = [source.name for source in store.catalog.sources]
    for entity, records in groupby(store.connection.execute(query, {"step": step}), lambda r: r[0]):
        values: dict[str, list[Value]] = {name: [] for name in rules}
        for _, number, source, id, written, cleaned, _ in records:
            texts, standard = json.loads(written), cleaned.split(SEPARATOR)
            for name, at, field in columns[number]:
                # A placeholder is blank once it is cleaned.
                key = (texts[at] or "").strip().casefold() if field is None else standard[field]
                if key:
                    values[name].append((texts[at], key, sources[source], id))
        row = [entity]
        for name, rule in rules.items():
            text, _, source, id = _best(values[name], rule) if values[name] else [None] * 4
            row += text, source, id
        yield row


def _best(values: list[Value], rule: str) -> Value:
    """They come latest first, and a tie goes to the latest."""
    match rule:
        case "latest":
            return values[0]
        case "earliest":
            return values[-1]
        case "commonest":
            counts = Counter(value[1] for value in values)
            return max(values, key=lambda value: counts[value[1]])
        case "longest":
            return max(values, key=lambda value: len(value[1]))
    return max(values, key=lambda value: value[2] == rule)

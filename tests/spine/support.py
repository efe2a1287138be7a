"""Made-up people, and checks that hold for every spine."""

import sqlite3
from contextlib import closing

import pandas as pd

from linkage.spine import index

COLUMNS = [
    "first_name",
    "middle_initial",
    "surname",
    "sex",
    "dob",
    "house_number",
    "street",
    "postcode",
]


def person(line):
    return dict(zip(COLUMNS, line.split(","), strict=True))


ZELDA = person("ZELDA,Q,QUARRINGTON,F,1961-03-14,17,LANTERN ROAD,36701")
OSWIN = person("OSWIN,B,THISTLEWOOD,M,1988-11-02,903,FERRY LANE,57483")
# Zelda after she has married and moved, with no birth date. Nothing joins her to ZELDA.
MARRIED = ZELDA | person("ZELDA,Q,VANDERHOOF,F,,44,KESTREL DRIVE,21627")
# Her new name and address with her birth date, and so like both.
BRIDGE = MARRIED | {"dob": ZELDA["dob"], "surname": "QUARRINGTON VANDERHOOF"}


def records(**by_id):
    return pd.DataFrame([{"id": id, **values} for id, values in by_id.items()])


def ids(spine, as_of=None):
    """Each record's entity, by its id."""
    return dict(spine.entities(as_of)[["id", "entity"]].to_numpy().tolist())


def content(folder):
    """Every row of the spine's file, less the time of day."""
    with closing(sqlite3.connect(folder / "spine.sqlite")) as connection:
        assert connection.execute("pragma integrity_check").fetchall() == [("ok",)]
        tables = connection.execute("select name from sqlite_master where type = 'table'")
        queries = {name: f"select * from {name}" for (name,) in tables}
        queries["steps"] = "select json_remove(json, '$.time') from steps"
        return {name: connection.execute(query).fetchall() for name, query in queries.items()}


def assert_sound(spine):
    """The index is what a rebuild would give, and the log leads from every past id to today's."""
    entries = " union all ".join(f"select * from blocks_{level}" for level in range(4))
    tables = f"{entries} order by 1", "select * from frequencies"
    with spine.database.writing(commit=False) as store:
        kept = [*map(store.rows, tables)]
        index.rebuild(store)
        assert kept == [*map(store.rows, tables)]
    changes, before, used = spine.changes(), {}, set()
    for step in spine.history().step:
        now = spine.entities(step).set_index(["source", "id"]).entity.to_dict()
        logged = changes[changes.step == step].dropna(subset="id")
        moved = {(k, before[k], now[k]) for k in before if before[k] != now[k]}
        assert moved == {
            ((r.source, r.id), r.old_entity, r.new_entity) for r in logged.itertuples()
        }
        retired = changes[(changes.step < step) & (changes.change != "split")].old_entity
        assert {*retired}.isdisjoint(now.values())
        before, used = now, used | {*now.values()}
    assert spine.history().entities.iloc[-1] == len({*before.values()})

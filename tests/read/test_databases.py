import stat
from pathlib import Path
from urllib.parse import quote

import pandas as pd
import pyarrow as pa
import pytest

import linkage
from linkage import InputError
from linkage.databases import require_database
from linkage.read import Layout, read_table
from tests.support import PASSWORD, command, in_order, read, truth, two_files

ESCAPED = quote(PASSWORD, safe="")


@pytest.fixture(params=["sqlite", "duckdb", "postgres"])
def database(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if request.param != "postgres":
        return f"register.{request.param}"
    monkeypatch.setenv("PGPASSWORD", PASSWORD)  # For the commands that read the inputs again.
    return request.getfixturevalue("postgres")


def fill(database, **frames):
    tables = {name: read_table(frame) for name, frame in frames.items()}
    require_database(database).write(tables, replace=True)


def execute(database, *statements):
    with require_database(database).connect(write=True) as connection:
        for statement in statements:
            connection.execute(statement)


def tables_of(database):
    opened = require_database(database)
    with opened.connect() as connection:
        return sorted(opened.tables(connection))


def test_a_run_on_tables_equals_one_on_frames_and_reads_them_again(database):
    a, b = two_files(300, noise=2)
    fill(database, census=a, Register=b)
    Path("job.toml").write_text(
        '[[files]]\ntable = "CENSUS"\n[[files]]\nquery = \'select * from "Register"; \''
    )
    command("link", database, database, "--job", "job.toml", "--out", "out", "--joined")
    run = linkage.Run.load("out")
    assert in_order(run.links).equals(in_order(linkage.link(a, b).links))

    fill(database, census=a[::-1], notes=a[:1])  # Neither changes the run's records.
    assert "identical" in command("reproduce", "out")
    command("sample", "out", "--size", "100")
    command("review", "out", "--export", "queue.csv")
    assert a.surname.isin(read("queue.csv").stack()).any()
    fill(database, known=pd.DataFrame(sorted(truth(a, b)), columns=["id_a", "id_b"]))
    command("evaluate", "out", "--truth", f"{database}#known", "--by", "sex")

    fill(database, census=a[1:])
    with pytest.raises(InputError, match="has changed since the run"):
        command("reproduce", "out")


def test_the_only_table_is_found_again_beside_the_results(database):
    fill(database, people=pd.concat(two_files()))
    command("dedupe", database, "--out", "out")
    command("export", "out", database)
    assert "identical" in command("reproduce", "out")
    assert tables_of(database) == ["entities", "links", "people"]
    for name in ("links", "entities"):
        stored = read_table(f"{database}#{name}").to_pandas()
        columns = ["id_a", "id_b", "class"] if name == "links" else ["id", "entity"]
        written = read(f"out/{name}.csv")
        assert list(stored) == list(written)
        assert sorted(stored[columns].values.tolist()) == sorted(written[columns].values.tolist())
    with pytest.raises(InputError, match="'people' holds something else"):
        command("export", "out", database, "--links", "People", "--replace")


def test_results_are_written_whole_or_not_at_all(database):
    run = linkage.link(*two_files())
    fill(database, entities=run.entities[:1])
    with pytest.raises(InputError, match="already has a table 'entities'"):
        run.export(database)
    assert tables_of(database) == ["entities"]
    with pytest.raises(InputError, match="says"):
        run.export(database, links="no_schema.x", replace=True)
    assert len(read_table(f"{database}#entities")) == 1
    odd = 'x"; drop table entities; --'
    run.export(database, links=odd, replace=True)
    assert len(read_table(database, Layout(table=odd))) == len(run.links)
    assert len(read_table(f"{database}#entities")) == len(run.entities)


@pytest.mark.parametrize("suffix", ["sqlite", "duckdb"])
def test_a_new_file_appears_only_with_its_tables(tmp_path, suffix):
    run = linkage.link(*two_files())
    with pytest.raises(InputError):
        run.export(tmp_path / f"new.{suffix}", entities="no_schema.x")
    assert not list(tmp_path.iterdir())
    run.export(tmp_path / f"new.{suffix}", entities="")
    assert len(read_table(tmp_path / f"new.{suffix}")) == len(run.links)


def test_a_table_must_be_chosen_and_a_query_only_reads(database):
    frame = pd.DataFrame({"id": ["a10", "a9"], "name": ["Ann", "Secret"]})
    fill(database, one=frame, two=frame[:0])
    assert read_table(f"{database}#one")["id"].to_pylist() == ["a9", "a10"]
    assert read_table(f"{database}#two").to_pydict() == {"id": [], "name": []}
    for layout, message in [
        ({}, "several tables: one, two"),
        ({"table": "on"}, "Did you mean 'one'"),
        ({"query": "delete from one"}, "says"),
        ({"query": "select 1) as x; drop table one; select * from (select 1"}, "says|statement"),
        ({"query": "select nothing_here from one"}, "nothing_here"),
    ]:
        with pytest.raises(InputError, match=message):
            read_table(database, Layout(**layout))
    assert len(read_table(database, Layout(query="select * from one -- all"))) == 2
    if not database.endswith("sqlite"):  # SQLite converts anything.
        with pytest.raises(InputError, match="does not suit") as caught:
            read_table(database, Layout(query="select cast(name as integer) from one"))
        assert "Ann" not in str(caught.value)


def test_sqlite_may_mix_types_in_a_column(tmp_path):
    path = str(tmp_path / "odd name?.db")
    execute(path, "create table t (x)", "insert into t values (7), ('007'), (2.0), (x'ff'), (null)")
    assert read_table(path)["x"].to_pylist() == ["7", "007", "2", "ff", None]


def test_postgres_in_a_code_page(server):
    with require_database(f"{server}/postgres").connect(write=True) as cursor:
        cursor.connection.adbc_connection.set_autocommit(True)
        cursor.execute("create database latin encoding 'LATIN1' locale 'C' template template0")
        cursor.connection.adbc_connection.set_autocommit(False)
    assert (
        read_table(f"{server}/latin", Layout(query="select chr(233) as x"))["x"][0].as_py() == "é"
    )


def test_postgres_types_become_text(postgres):
    values = {
        "1.500::numeric(38, 10)": "1.5",
        "12.5::money": "12.5",
        "'ab'::char(5)": "ab",
        "'f'::sex": "f",
        "'1984-03-07 00:00'::timestamptz": "1984-03-07",
        "'9999-12-31'::date": "9999-12-31",
        "'infinity'::timestamp": None,
        "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid": "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
        "array['a', null, 'b']": "a; b",
        "'10.1.2.3'::inet": "10.1.2.3/32",
        "9007199254740993": "9007199254740993",
    }
    columns = ", ".join(f"{value} as v{at}" for at, value in enumerate(values))
    execute(
        postgres,
        "create type sex as enum ('f', 'm')",
        "create schema old",
        f"create table old.people as select {columns}",
    )
    for table in (None, "old.people"):
        [row] = read_table(postgres, Layout(table=table)).to_pylist()
        assert list(row.values()) == list(values.values())


@pytest.mark.parametrize("spelling", ["escaped", "as typed", "keyword"])
def test_no_password_reaches_a_folder_or_a_message(postgres, tmp_path, monkeypatch, spelling):
    a, b = two_files()
    fill(postgres, a=a, b=b)
    url = {
        "escaped": postgres,
        "as typed": postgres.replace(ESCAPED, PASSWORD),
        "keyword": postgres.replace(f":{ESCAPED}", "") + f"?password={ESCAPED}",
    }[spelling]
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PGPASSWORD", raising=False)
    shown = command("link", f"{url}#a", f"{url}#b", "--out", "out", "--joined")
    shown += command("export", "out", url)
    shown += command("reproduce", "out", "--input", f"{url}#a", "--input", f"{url}#b")
    assert set(linkage.Run.load("out").entities.source) == {"a", "b"}
    assert stat.S_IMODE(Path("out/joined.csv").stat().st_mode) & 0o077 == 0
    with pytest.raises(InputError, match="set PGPASSWORD"):
        command("reproduce", "out")
    for words in (
        ("dedupe", url, "--out", "x"),
        ("dedupe", f"{url}#a", "--out", url),
        ("dedupe", f"{url}#a", "--id", "nothing", "--out", "x"),
        ("dedupe", f"{url}#a", "--labels", f"{url}#b", "--out", "x"),
        ("dedupe", url.replace("Sesame", "Sesame%zz"), "--out", "x"),
        ("dedupe", url.replace("Sesame", "Sesame/"), "--out", "x"),
        ("dedupe", url.replace("postgresql", "mysql"), "--out", "x"),
        ("dedupe", f"dbname=x password={PASSWORD}", "--out", "x"),
        ("dedupe", url.replace("/register", "/absent"), "--out", "x"),
        ("export", "out", url),
    ):
        with pytest.raises(InputError) as caught:
            command(*words)
        shown += str(caught.value)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert "Sesame" not in shown + str(files)
    assert not any(b"Sesame" in path.read_bytes() for path in files)


def test_a_register_in_a_database_is_searched(database):
    a, b = two_files(300)
    fill(database, people=a)
    linkage.Register.build(database).save("index")
    best = linkage.Register.load("index", database).search(
        pa.table(b.loc[a.index[:20].intersection(b.index)].to_dict("list")), k=1
    )
    assert (best.query_id.str[1:] == best.register_id.str[1:]).sum() >= len(best) - 1
    fill(database, people=a[1:])
    with pytest.raises(InputError, match="has changed"):
        linkage.Register.load("index", database)

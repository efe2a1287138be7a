"""PostgreSQL by URL, through ADBC."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from urllib.parse import quote, unquote

import pyarrow as pa

from linkage.databases.base import VALUE_FAULT, Batch, Connection, Database, arrow_batches, quoted
from linkage.errors import InputError, import_extra

# Stricter than libpq, which would take part of a password with a / or @ for a host, and show it.
_URL = re.compile(
    r"postgres(?:ql)?(?:\+\w+)?://(?:(?P<user>[^:/?#]*)(?::(?P<password>[^/]*))?@)?"
    r"(?P<hosts>(?:(?:[\w.%-]*+|\[[\w:.%]+\])(?::\d+)?,?)*+)(?P<name>/[^?#@]*)?"
    r"(?:\?(?P<options>\w+=[^&#]*(?:&\w+=[^&#]*)*))?(?:#(?P<table>[^@]+))?",
    re.IGNORECASE,
)
_TABLES = """
    select nspname::text, relname::text, pg_table_is_visible(pg_class.oid)
    from pg_class join pg_namespace on relnamespace = pg_namespace.oid
    where relkind in ('r', 'p', 'v', 'm', 'f') and nspname !~ '^(pg_|information_schema$)'
        and has_any_column_privilege(pg_class.oid, 'select')
    order by 1, 2
"""
# The driver gives other types as raw bytes or counts, so the server spells those out.
_READ_AS_THEY_ARE = "text", "varchar", "int2", "int4", "int8", "float4", "float8", "bool", "bytea"
_CONVERSIONS = {
    "date": "case when isfinite({0}) then {0} end",
    "timestamp": "case when isfinite({0}) then {0}::date end",
    "timestamptz": "case when isfinite({0}) then {0}::date end",  # In the server's time zone.
    "numeric": "trim_scale(nullif({0}, 'NaN'))::text",
    "money": "trim_scale({0}::numeric)::text",
}


@dataclass(frozen=True)
class PostgreSQL(Database):
    secrets: dict[str, str] = field(default_factory=dict, repr=False)  # By libpq's keyword.

    @classmethod
    def at(cls, url: str) -> "PostgreSQL":
        """Take a URL apart, so that its passwords go nowhere but to the driver."""
        if not url.lower().startswith("postgres"):
            raise InputError(
                "The only URLs that can be read are PostgreSQL's. Give others as files."
            )
        if not (parts := _URL.fullmatch(url)):
            raise InputError(
                "Write the URL as postgresql://user:password@host:port/database, "
                "with %2F for a / in the password."
            )
        options = dict(o.split("=", 1) for o in (parts["options"] or "").split("&") if o)
        secrets = {"password": parts["password"]} if parts["password"] else {}
        for keyword in [k for k in options if re.search("password|secret", k, re.IGNORECASE)]:
            secrets[keyword.lower()] = options.pop(keyword)
        user = f"{_escaped(parts['user'])}@" if parts["user"] else ""
        place = f"postgresql://{user}{parts['hosts']}{parts['name'] or '/'}"
        return cls(_with_options(place, options), parts["table"], secrets)

    @contextmanager
    def connect(self, write: bool = False) -> Iterator[Connection]:
        driver = import_extra("adbc_driver_postgresql.dbapi", "postgres")
        secrets = {keyword: _escaped(secret) for keyword, secret in self.secrets.items()}
        url = _with_options(self.place, secrets | {"client_encoding": "UTF8"})
        try:
            with driver.connect(url) as connection, connection.cursor() as cursor:
                if not write:
                    cursor.execute("set transaction read only")
                yield cursor
                connection.commit()
        except driver.DataError:
            raise InputError(VALUE_FAULT) from None
        except (driver.Error, pa.ArrowException, OSError) as error:
            reason = " ".join(str(error).partition("Query was:")[0].split("[libpq]")[-1].split())
            if re.search("invalid input|out of range|SQLSTATE: 22", reason):
                raise InputError(VALUE_FAULT) from None
            if "no password supplied" in reason:
                reason += ". A run keeps no password: set PGPASSWORD, or use a password file"
            raise InputError(f"PostgreSQL says: {reason.rstrip('.')}.") from None

    def tables(self, connection: Connection) -> dict[str, str]:
        connection.execute(_TABLES)
        return {
            name if visible else f"{schema}.{name}": quoted(schema, name)
            for schema, name, visible in connection.fetchall()
        }

    def batches(self, connection: Connection, query: str) -> Iterator[Batch]:
        schema = connection.adbc_execute_schema(query)
        # By position, as a query may give two columns one name.
        aliases = [f"c{at}" for at in range(len(schema))]
        columns = ", ".join(map(_spelt_out, aliases, schema))
        connection.execute(f"select {columns} from ({query}) as source ({', '.join(aliases)})")
        for _, batch in arrow_batches(connection.fetch_record_batch()):
            yield schema.names, batch

    def create(self, connection: Connection, name: Sequence[str], rows: pa.Table) -> None:
        connection.adbc_ingest(name[-1], rows, db_schema_name=name[0] if name[1:] else None)


def _spelt_out(column: str, described: pa.Field) -> str:
    kind = (described.metadata or {}).get(b"POSTGRESQL:type", b"").decode()
    if kind in _READ_AS_THEY_ARE:
        return column
    if pa.types.is_list(described.type):
        return f"{column}::text[]"
    return _CONVERSIONS.get(kind, "{0}::text").format(column)


def _escaped(part: str) -> str:
    """With percent signs, whether or not the user wrote it so."""
    return quote(unquote(part), safe="")


def _with_options(url: str, options: dict[str, str]) -> str:
    for keyword, value in options.items():
        url += f"{'&' if '?' in url else '?'}{keyword}={value}"
    return url

import os
import shutil
import socket
import subprocess
import tempfile
from itertools import count
from pathlib import Path
from urllib.parse import quote

import pytest

from tests.support import PASSWORD

DATABASES = count()


@pytest.fixture(scope="session")
def server():
    """The URL of a PostgreSQL server that lasts as long as the tests do, and needs a password."""
    pytest.importorskip("adbc_driver_postgresql")
    on_debian = map(str, Path("/usr/lib/postgresql").glob("*/bin"))
    initdb = shutil.which("initdb", path=os.pathsep.join([os.environ["PATH"], *on_debian]))
    if not initdb:
        pytest.skip("install PostgreSQL, so that initdb is on the path")
    user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None  # It refuses root.
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)

        def run(program, *words):
            command = [Path(initdb).with_name(program), "-D", "data", *words]
            subprocess.run(command, cwd=folder, user=user, check=True, capture_output=True)

        run("initdb", "-U", "clerk", "-A", "scram-sha-256", "--pwfile=password", "-E", "UTF8", "-N")
        options = f"-p {port} -h 127.0.0.1 -k '' -F -c timezone=Europe/Helsinki"
        run("pg_ctl", "-l", "log", "-o", options, "start")
        yield f"postgresql://clerk:{quote(PASSWORD, safe='')}@127.0.0.1:{port}"
        run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture
def postgres(server):
    """The URL of an empty database."""
    from adbc_driver_postgresql.dbapi import connect

    name = f"register{next(DATABASES)}"
    with (
        connect(f"{server}/postgres", autocommit=True) as connection,
        connection.cursor() as cursor,
    ):
        cursor.execute(f"create database {name}")
    return f"{server}/{name}"

import contextlib
import sqlite3

import pytest

from harness.process import direct_environment, run_paddock


@pytest.fixture
def paddock(tmp_path, paddock_binary):
    return lambda *words, **environment: run_paddock(words, tmp_path, direct_environment() | environment)


@pytest.fixture
def sql():
    """Runs a statement on a server's database, and gives the first column."""

    def run(server, statement, *values):
        with contextlib.closing(sqlite3.connect(server.folder / "data/paddock.db", timeout=20)) as database, database:
            return [row[0] for row in database.execute(statement, values)]

    return run

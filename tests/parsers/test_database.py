import os
import shutil
import sqlite3
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from sondage.parsers.core.foreign_sqlite import database_logs, fetch, read_only
from sondage.parsers.core.format import LogFinder
from sondage.parsers.core.model import LogError
from support.databases import run_sql

NOBODY = 65534


def owner_of(path):
    """The other program's connection, with one row that is so far only in the write-ahead file."""
    connection = sqlite3.connect(path, isolation_level=None)
    connection.executescript("PRAGMA journal_mode = WAL; CREATE TABLE fruit(name); INSERT INTO fruit VALUES ('pear')")
    return connection


def fruit(path):
    with read_only(path) as connection:
        return [name for (name,) in connection.execute("SELECT name FROM fruit")]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def stamp(path):
    return next(database_logs(LogFinder(), "any", [str(path)])).stamp


@contextmanager
def read_only_copy(files):
    """Root can write anywhere, so it becomes another user meanwhile."""
    with tempfile.TemporaryDirectory() as name:
        folder, is_root = Path(name), os.getuid() == 0
        for file in files:
            Path(shutil.copy(file, folder)).chmod(0o444)
        folder.chmod(0o555)
        if is_root:
            os.setresuid(NOBODY, NOBODY, 0)
        try:
            yield folder
        finally:
            if is_root:
                os.setresuid(0, 0, 0)


def test_a_database_in_use_is_read_up_to_its_last_commit(home):
    with closing(owner_of(home / "a.db")) as owner:
        owner.executescript("BEGIN IMMEDIATE; INSERT INTO fruit VALUES ('plum')")
        assert fruit(home / "a.db") == ["pear"]
        owner.execute("COMMIT")
        assert fruit(home / "a.db") == ["pear", "plum"]


def test_one_connection_sees_one_state(home):
    with closing(owner_of(home / "a.db")) as owner, read_only(home / "a.db") as connection:
        first = connection.execute("SELECT count(*) FROM fruit").fetchone()
        owner.execute("INSERT INTO fruit VALUES ('plum')")
        assert connection.execute("SELECT count(*) FROM fruit").fetchone() == first == (1,)


def test_reading_leaves_nothing_behind_and_cannot_write(home):
    path = home / "what? 100% #1 é.db"
    owner_of(path).close()
    before = contents(home)
    assert fruit(path) == ["pear"]
    with pytest.raises(LogError, match="readonly"), read_only(path) as connection:
        connection.execute("DELETE FROM fruit")
    assert contents(home) == before


@pytest.mark.parametrize("side_files", [(), ("-wal",), ("-wal", "-shm")])
def test_a_read_only_folder(home, side_files):
    with closing(owner_of(home / "a.db")) as owner:
        if not side_files:
            owner.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        with read_only_copy(home / f"a.db{suffix}" for suffix in ("", *side_files)) as folder:
            before = contents(folder)
            assert fruit(folder / "a.db") == ["pear"]
            assert contents(folder) == before


def test_a_write_during_a_read_without_locks_is_noticed(home):
    owner_of(home / "a.db").close()
    with pytest.raises(LogError, match="changed while"), read_only(home / "a.db"):
        owner = sqlite3.connect(home / "a.db", isolation_level=None)
        owner.execute("INSERT INTO fruit VALUES (zeroblob(10000))")
        owner.close()


def test_fetch_tries_again_after_such_a_write(home):
    owner_of(home / "a.db").close()

    def count_and_interfere(connection):
        [(count,)] = connection.execute("SELECT count(*) FROM fruit")
        if count == 1:
            run_sql(home / "a.db", "INSERT INTO fruit VALUES (zeroblob(10000))")
        return count

    assert fetch(home / "a.db", count_and_interfere) == 2


def test_the_stamp_follows_writes_but_not_reads(home):
    with closing(owner_of(home / "a.db")) as owner:
        (home / "link.db").symlink_to(home / "a.db")
        before = stamp(home / "a.db")
        assert fruit(home / "link.db") == ["pear"]
        assert stamp(home / "a.db") == stamp(home / "link.db") == before
        owner.execute("INSERT INTO fruit VALUES ('plum')")
        assert stamp(home / "link.db") == stamp(home / "a.db") != before


def test_failures_name_their_cause(home):
    with pytest.raises(LogError, match="No such file"):
        fruit(home / "a.db")
    (home / "a.db").write_text("These are not the pages of a database. " * 40)
    with pytest.raises(LogError, match="not a database"):
        fruit(home / "a.db")
    assert list(contents(home)) == ["a.db"]

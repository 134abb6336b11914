"""Reading another program's SQLite database without disturbing it."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from .format import Log, LogFinder
from .model import LogError

if TYPE_CHECKING:
    from sqlite3 import Connection

_LOCK_WAIT = 5.0
_Result = TypeVar("_Result")


class _Overtaken(LogError):
    """Trying again will do."""


@contextmanager
def read_only(path: Path | str) -> Iterator["Connection"]:
    """A connection that sees one state of the database and cannot change it. Any failure is a LogError."""

    file = os.path.realpath(path)
    try:
        before = _state(file)
        at_rest = not _has_journal(file)
        try:
            with closing(_connect(file, at_rest)) as connection:
                yield connection
        finally:
            # No lock is held on a database at rest, so its owner may have come back and written meanwhile.
            if at_rest and _state(file) != before:
                raise _Overtaken("the database changed while it was being read")
    except (sqlite3.Error, UnicodeDecodeError) as error:
        cause = error if os.access(file, os.R_OK) else "permission denied"
        raise LogError(f"cannot read the database: {cause}") from error
    except OSError as error:
        raise LogError(f"cannot read the database: {error.strerror or error}") from error


def fetch(path: Path | str, queries: Callable[["Connection"], _Result]) -> _Result:
    """Run some queries through `read_only`, again if the database's owner came back meanwhile."""
    for _ in range(3):
        with suppress(_Overtaken), read_only(path) as connection:
            return queries(connection)
    with read_only(path) as connection:
        return queries(connection)


def table_names(connection: "Connection") -> set[str]:
    return {name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def database_logs(finder: LogFinder, agent: str, paths: Iterable[str]) -> Iterator[Log]:
    """As `LogFinder.logs`, but also noticing changes that are so far only in the write-ahead file."""
    for log in finder.logs(agent, paths):
        try:
            wal = os.stat((os.path.realpath(log.path) if os.path.islink(log.path) else log.path) + "-wal")
        except OSError:
            wal = None
        # Merely opening a database can create an empty write-ahead file, or change its ctime.
        if wal and wal.st_size:
            log.stamp += f":{wal.st_size}:{wal.st_mtime_ns}"
            log.modified = max(log.modified, wal.st_mtime)
        yield log


def _state(file: str) -> tuple[int, int]:
    stat = os.stat(file)
    return stat.st_size, stat.st_mtime_ns


def _has_journal(file: str) -> bool:
    return os.path.exists(file + "-wal") or os.path.exists(file + "-journal")


def _connect(file: str, at_rest: bool) -> "Connection":
    # At rest, plain mode=ro would leave -wal and -shm files behind, and fail in a read-only folder.
    options, locking = "&immutable=1" if at_rest else "", "NORMAL"
    if not at_rest and not os.path.exists(file + "-shm") and not os.access(os.path.dirname(file), os.W_OK):
        # The write-ahead file's index is missing and cannot be made: this keeps it in memory.
        options, locking = "&vfs=win32-none" if os.name == "nt" else "&vfs=unix-none", "EXCLUSIVE"
    uri = f"{Path(file).as_uri()}?mode=ro{options}"
    connection = sqlite3.connect(uri, uri=True, timeout=_LOCK_WAIT, isolation_level=None)
    connection.text_factory = lambda data: data.decode(errors="replace")
    try:
        connection.execute(f"PRAGMA locking_mode = {locking}")
        connection.execute("BEGIN")
    except sqlite3.Error:
        connection.close()
        raise
    return connection

"""One model's vectors on disk, by a hash of the text, so that they outlive the index and serve every copy of a turn."""

import sqlite3
import struct
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ..base.app_dirs import private_folder
from ..base.errors import IndexDamaged, SondageError
from ..index.sqlite_store import compress, decompress
from ..index.vector_pruning import LISTED, json_list, prune_vectors

T = TypeVar("T")
# A session's listing has one of these for each passage of its dialogue. The time is 0 where the log records none.
PASSAGE = np.dtype([("turn", "<i8"), ("time", "<f8"), ("key", "<i8")])
PassageRows = NDArray[np.void]

_SCHEMA = """
PRAGMA synchronous = NORMAL;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS vectors (key INTEGER PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS listings (
    library TEXT, session TEXT, revision INTEGER, data BLOB NOT NULL, PRIMARY KEY (library, session));
"""
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR", "SQLITE_IOERR_SHORT_READ")
_REPLACED = "SQLITE_READONLY_DBMOVED"  # by another process that found it damaged


class _Damaged(Exception):
    pass


class VectorFile:
    """Each write is a transaction of its own, so processes take turns and a kill loses one batch at most."""

    def __init__(self, connection: sqlite3.Connection, homes: str) -> None:
        self._connection, self._library = connection, homes

    def vectors(self, keys: Iterable[int], dimensions: int) -> dict[int, bytes]:
        found = dict(
            self._connection.execute(f"SELECT key, data FROM vectors WHERE key IN {LISTED}", [json_list(keys)])
        )
        if not all(isinstance(data, bytes) and len(data) == dimensions for data in found.values()):
            raise _Damaged
        return found

    def add_vectors(self, vectors: Mapping[int, bytes]) -> None:
        with self._connection:
            self._connection.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", vectors.items())

    def listings(self, revisions: Mapping[str, int]) -> dict[str, PassageRows]:
        """Those of the named sessions that have not changed since they were listed."""
        sql = f"SELECT session, revision, data FROM listings WHERE library = ? AND session IN {LISTED}"
        rows = self._connection.execute(sql, (self._library, json_list(revisions))).fetchall()
        return {name: _listing(data) for name, revision, data in rows if revision == revisions.get(name)}

    def add_listings(self, listings: Iterable[tuple[str, int, PassageRows]]) -> None:
        rows = [(self._library, name, revision, compress(each.tobytes())) for name, revision, each in listings]
        with self._connection:
            self._connection.executemany("INSERT OR REPLACE INTO listings VALUES (?, ?, ?, ?)", rows)

    def keep_only(self, sessions: Collection[str]) -> None:
        """Forget the library's other sessions, and the vectors that no listing needs."""
        try:
            prune_vectors(self._connection, self._library, sessions)
        except (IndexDamaged, struct.error) as error:
            raise _Damaged from error


def with_vector_file(path: Path, homes: str, work: Callable[[VectorFile], T], may_retry: bool = True) -> T:
    """Do some work on the file. It is only a cache: if it turns out to be damaged, start it afresh."""
    private_folder(path.parent)
    try:
        with closing(sqlite3.connect(path, timeout=30)) as connection:
            connection.executescript(_SCHEMA)
            return work(VectorFile(connection, homes))
    except (sqlite3.Error, _Damaged) as error:
        name = getattr(error, "sqlite_errorname", None) or "SQLITE_CORRUPT"
        if not may_retry or not name.startswith((*_DAMAGE, _REPLACED)):
            raise SondageError(f"cannot use the vectors in {path.parent}: {str(error) or 'damaged'}") from error
        if name != _REPLACED:
            path.unlink(missing_ok=True)
    return with_vector_file(path, homes, work, may_retry=False)


def packed(vector: NDArray[np.float32]) -> bytes:
    """A byte a dimension. Only the direction matters, so the scale is not kept."""
    return bytes(np.rint(vector * (127 / (np.abs(vector).max() or 1))).astype(np.int8))


class Matrix:
    """Packed vectors in memory. `rows` says where each key's is."""

    def __init__(self, dimensions: int) -> None:
        self.rows: dict[int, int] = {}
        self._dimensions = dimensions
        self._data = bytearray()
        self._lengths = np.empty(0, np.float32)

    def add(self, vectors: Mapping[int, bytes]) -> None:
        for key, data in vectors.items():
            if key not in self.rows:
                self.rows[key] = len(self.rows)
                self._data += data

    def similarities(self, query: NDArray[np.float32]) -> NDArray[np.float32]:
        """The cosine of a unit vector with each row."""
        table = np.frombuffer(self._data, np.int8).reshape(-1, self._dimensions)
        fresh = table[len(self._lengths) :]
        lengths = np.sqrt(np.einsum("ij,ij->i", fresh, fresh, dtype=np.float32))
        self._lengths = np.concatenate([self._lengths, np.maximum(lengths, 1)])
        products: NDArray[np.float32] = np.einsum("ij,j->i", table, query)  # widens a little at a time
        return products / self._lengths


def _listing(data: bytes) -> PassageRows:
    try:
        return np.frombuffer(decompress(data), PASSAGE)
    except (IndexDamaged, ValueError) as error:
        raise _Damaged from error

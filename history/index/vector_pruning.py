"""Takes sessions out of a file of vectors. It needs no NumPy, which only search by meaning installs."""

import sqlite3
import struct
from collections.abc import Collection, Iterable

import msgspec

from .sqlite_store import decompress

_KEY = struct.Struct("<16xq")  # of a passage in a listing
LISTED = "(SELECT value FROM json_each(?))"


def listing_name(agent: str, session_id: str) -> str:
    return f"{agent} {session_id}"


def prune_vectors(
    connection: sqlite3.Connection, library: str, sessions: Collection[str], libraries: Collection[str] | None = None
) -> None:
    """Forget a library's other sessions, any library not among `libraries`, and the vectors that no listing needs."""
    sql, values = f"FROM listings WHERE library = ? AND session NOT IN {LISTED}", [library, json_list(sessions)]
    if libraries is not None:
        sql, values = f"{sql} OR library NOT IN {LISTED}", [*values, json_list(libraries)]
    elif not connection.execute(f"SELECT 1 {sql} LIMIT 1", values).fetchall():
        return
    connection.execute("PRAGMA secure_delete = ON")
    with connection:
        connection.execute(f"DELETE {sql}", values)
        rows = connection.execute("SELECT data FROM listings").fetchall()
        needed = {key for (data,) in rows for (key,) in _KEY.iter_unpack(decompress(data))}
        connection.execute(f"DELETE FROM vectors WHERE key NOT IN {LISTED}", [json_list(needed)])


def json_list(values: Iterable[object]) -> str:
    return msgspec.json.encode(list(values)).decode()

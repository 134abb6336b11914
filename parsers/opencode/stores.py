"""Loads a session from any of OpenCode's three stores into one shape. The database's other tables hold secrets."""

import os
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from ..core.foreign_sqlite import table_names
from ..core.format import LogFinder
from ..core.json_values import Record, as_record, as_records, as_text, embedded_json, epoch_time
from ..core.model import LogError, SessionInfo
from ..core.side_files import names_in, side_record, side_stamp

if TYPE_CHECKING:
    from sqlite3 import Connection

_CHILD_TABLES = {"session": ("message", "part"), "session_v2": ("session_message", "session_part")}  # oldest first


class StoredMessage(Struct):
    """A message or part that could not be read is an empty record."""

    id: str
    role: str
    time: float | None
    data: Record
    parts: list[Record]


class StoredSession(Struct):
    info: SessionInfo
    messages: list[StoredMessage]
    reverted_from: str = ""  # the first message that the person has undone
    project_folder: str | None = None  # the repository's main checkout


def database_stamps(connection: "Connection") -> dict[str, str]:
    """A stamp for each session, from the newest generation of tables that has it."""
    tables = table_names(connection)
    if tables and not tables & _CHILD_TABLES.keys():
        raise LogError("not an OpenCode database that Sondage knows: it has no session or session_v2 table")
    stamps: dict[str, str] = {}
    folders = _project_folders(connection, tables)
    for parent, children in _CHILD_TABLES.items():
        if parent not in tables:
            continue
        if children[0] not in tables:
            raise LogError(f"not an OpenCode database that Sondage knows: it has no {children[0]} table")
        found = {
            row["id"]: repr([parent, *map(row.get, ("time_updated", "title", "directory", "parent_id", "revert"))])
            + ascii(folders.get(row.get("project_id")))
            for row in _rows(connection, f"SELECT * FROM {parent}")
            if as_text(row.get("id"))
        }
        for child in (name for name in children if name in tables):
            has_times = any(row["name"] == "time_updated" for row in _rows(connection, f"PRAGMA table_info({child})"))
            changes = "time_updated % 1000000007" if has_times else "length(data)"
            sql = f"SELECT session_id, count(*), total({changes}) FROM {child} GROUP BY session_id"
            for session_id, *figures in connection.execute(sql):
                if session_id in found:
                    found[session_id] += f" {child}{figures}"
        stamps |= found
    return stamps


def database_session(connection: "Connection", session_id: str) -> StoredSession:
    tables = table_names(connection)
    for rank, table in ((2, "session_v2"), (1, "session")):
        if table not in tables:
            continue
        for row in _rows(connection, f"SELECT * FROM {table} WHERE id = ?", session_id):
            times = row.get("time_created"), row.get("time_updated")
            info = _info(session_id, rank, row, row.get("parent_id"), *times)
            load = _messages_v2 if rank == 2 else _messages_v1
            folder = _project_folders(connection, tables).get(row.get("project_id"))
            return StoredSession(info, list(load(connection, session_id, tables)), _reverted_from(row), folder)
    return StoredSession(SessionInfo(session_id), [])  # deleted a moment ago


def _project_folders(connection: "Connection", tables: set[str]) -> dict[Any, str | None]:
    rows = _rows(connection, "SELECT * FROM project") if "project" in tables else ()
    return {row.get("id"): _worktree(row) for row in rows}


def _worktree(project: Record) -> str | None:
    folder = as_text(project.get("worktree"))
    return folder if folder not in ("", "/") else None  # "/" stands for any folder outside a repository


def _messages_v1(connection: "Connection", session_id: str, tables: set[str]) -> Iterator[StoredMessage]:
    parts = defaultdict(list)
    for row in _rows(connection, "SELECT message_id, data FROM part WHERE session_id = ? ORDER BY id", session_id):
        parts[row["message_id"]].append(_data(row))
    for row in _rows(connection, "SELECT * FROM message WHERE session_id = ? ORDER BY time_created, id", session_id):
        data = _data(row)
        yield _message(row["id"], data.get("role"), row["time_created"], data, parts[row["id"]])


def _messages_v2(connection: "Connection", session_id: str, tables: set[str]) -> Iterator[StoredMessage]:
    parts = defaultdict(list)
    if "session_part" in tables:
        for row in _rows(connection, "SELECT * FROM session_part WHERE session_id = ? ORDER BY ordinal", session_id):
            data = _data(row)
            parts[row.get("message_id")].append(data and {"type": row.get("type"), "id": row.get("call_id")} | data)
    for row in _rows(connection, "SELECT * FROM session_message WHERE session_id = ? ORDER BY seq", session_id):
        data = _data(row)
        blocks = parts[row.get("id")] or as_records(data.get("content"))
        yield _message(row.get("id"), row.get("type"), row.get("time_created"), data, blocks)


def tree_stamp(path: str, finder: LogFinder) -> str:
    """Looks only at the newest message: a stat of every part would slow each command down."""
    storage, messages = _tree_folders(path)
    stamp = side_stamp(messages) + side_stamp(_project_file(path))
    for newest in names_in(messages, finder)[-1:]:
        parts = os.path.join(storage, "part", newest.removesuffix(".json"))
        stamp += side_stamp(os.path.join(messages, newest)) + side_stamp(parts)
        stamp += "".join(side_stamp(os.path.join(parts, name)) for name in names_in(parts, finder)[-2:])
    return stamp


def tree_session(path: str) -> StoredSession:
    with open(path, "rb") as file:
        session = as_record(embedded_json(file.read()))
    storage, folder = _tree_folders(path)
    messages = []
    for name, data in _json_files(folder):
        parts = [part for _, part in _json_files(os.path.join(storage, "part", name))]
        messages.append(_message(name, data.get("role"), None, data, parts))
    if not session and not messages:
        raise LogError("not an OpenCode session: the file holds no JSON object")
    if not session:
        messages.append(StoredMessage("", "", None, {}, []))
    messages.sort(key=lambda message: (message.time is None, message.time or 0))
    time = as_record(session.get("time"))
    info = _info(
        os.path.basename(folder), 0, session, session.get("parentID"), time.get("created"), time.get("updated")
    )
    return StoredSession(info, messages, _reverted_from(session), _worktree(side_record(_project_file(path))))


def _tree_folders(path: str) -> tuple[str, str]:
    """The storage folder, and the folder of messages, for storage/session/<project>/<id>.json."""
    storage, _, _, name = path.rsplit(os.sep, 3)
    return storage, os.path.join(storage, "message", name.removesuffix(".json"))


def _project_file(path: str) -> str:
    storage, _, project, _ = path.rsplit(os.sep, 3)
    return os.path.join(storage, "project", f"{project}.json")


def _json_files(folder: str) -> Iterator[tuple[str, Record]]:
    for name in names_in(folder):
        if name.endswith(".json"):
            yield name.removesuffix(".json"), side_record(os.path.join(folder, name))


def _rows(connection: "Connection", sql: str, *values: str) -> Iterator[Record]:
    cursor = connection.execute(sql, values)
    columns = [column[0] for column in cursor.description]
    return (dict(zip(columns, row, strict=True)) for row in cursor)


def _data(row: Record) -> Record:
    return as_record(embedded_json(row.get("data")))


def _message(message_id: Any, role: Any, created: Any, data: Record, parts: list[Record]) -> StoredMessage:
    time = epoch_time(as_record(data.get("time")).get("created"), 1000) or epoch_time(created, 1000)
    return StoredMessage(as_text(message_id), as_text(role), time, data, parts)


def _info(session_id: str, rank: int, session: Record, parent: Any, created: Any, updated: Any) -> SessionInfo:
    title = as_text(session.get("title"))
    return SessionInfo(
        session_id,
        cwd=as_text(session.get("directory")) or None,
        title=None if title.startswith(("New session - ", "Child session - ")) else title or None,
        parent=as_text(parent) or None,
        started=epoch_time(created, 1000),
        ended=epoch_time(updated, 1000),
        rank=rank,
    )


def _reverted_from(session: Record) -> str:
    return as_text(as_record(embedded_json(session.get("revert"))).get("messageID"))

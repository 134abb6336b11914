"""Writes OpenCode sessions for tests, in any of its three stores."""

import itertools
import json
import sqlite3
from contextlib import closing

from .line_logs import PROMPT, PRUNE, REPLY

_SESSION = "(id TEXT PRIMARY KEY, parent_id, directory, title, revert, time_created, time_updated)"
_SCHEMAS = {
    1: f"""CREATE TABLE IF NOT EXISTS session {_SESSION};
        CREATE TABLE IF NOT EXISTS message (id TEXT PRIMARY KEY, session_id, time_created, time_updated, data);
        CREATE TABLE IF NOT EXISTS part (id TEXT PRIMARY KEY, message_id, session_id, time_updated, data);""",
    2: f"""CREATE TABLE IF NOT EXISTS session_v2 {_SESSION};
        CREATE TABLE IF NOT EXISTS session_part (message_id, session_id, ordinal, type, call_id, data);""",
}
_IN_BOTH = """PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; CREATE TABLE IF NOT EXISTS credential (secret);
    CREATE TABLE IF NOT EXISTS session_message (id, session_id, type, seq, time_created, time_updated, data);"""
_serial = itertools.count(1)


def data_folder(home):
    return home / ".local" / "share" / "opencode"


def text(words, **fields):
    return {"type": "text", "text": words, **fields}


def tool(name, arguments, output="", **state):
    state = {"status": "error" if "error" in state else "completed", "input": arguments, "output": output} | state
    return {"type": "tool", "tool": name, "callID": f"call_{next(_serial)}", "state": state}


class OpenCodeLog:
    """Holds messages in the shape of 1.x, and saves them as generation 0 (the JSON tree), 1 or 2."""

    def __init__(self, title="Pruning", parent=None):
        self.id, self.title, self.parent, self.revert = f"ses_{next(_serial):06}", title, parent, None
        self.created = self.clock = 1_777_885_200_000 + next(_serial)
        self.messages = []

    def add(self, role, *parts, **data):
        self.clock += 20_000
        self.messages.append(
            [f"msg_{next(_serial):06}", {"role": role, "time": {"created": self.clock}, **data}, parts]
        )
        return self

    def prompt(self, words, *parts, agent="build"):
        return self.add("user", text(words), *parts, agent=agent)

    def reply(self, *parts, output=4, reasoning=2, agent="build", **data):
        tokens = {"input": 7, "output": output, "reasoning": reasoning, "cache": {"read": 100, "write": 3}}
        return self.add("assistant", *parts, **{"agent": agent, "modelID": "gpt-5", "tokens": tokens} | data)

    def fork(self):
        copy = OpenCodeLog(f"{self.title} (fork #1)")
        copy.messages = [[f"msg_{next(_serial):06}", data, parts] for _, data, parts in self.messages]
        copy.clock = self.clock
        return copy

    def save(self, home, generation, name="opencode.db"):
        if generation == 0:
            return self._save_tree(data_folder(home) / "storage")
        path = data_folder(home) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path)) as database, database:
            database.executescript(_IN_BOTH + _SCHEMAS[generation])
            row = self.id, self.parent, "/src/orchard", self.title, json.dumps(self.revert), self.created, self.clock
            _insert(database, "session" if generation == 1 else "session_v2", *row)
            for position, (message_id, data, parts) in enumerate(self.messages):
                time = self.created + position
                if generation == 2:
                    row = message_id, self.id, data["role"], position * 3, time, time, json.dumps(_as_v2(data, parts))
                    _insert(database, "session_message", *row)
                    continue
                _insert(database, "message", message_id, self.id, time, time, json.dumps(data))
                for part in parts:
                    _insert(database, "part", f"prt_{next(_serial):06}", message_id, self.id, time, json.dumps(part))
        return path

    def _save_tree(self, storage):
        session = {"id": self.id, "directory": "/src/orchard", "title": self.title, "parentID": self.parent}
        path = storage / "session" / "orchard" / f"{self.id}.json"
        _write(path, session | {"time": {"created": self.created, "updated": self.clock}, "revert": self.revert})
        for message_id, data, parts in self.messages:
            _write(storage / "message" / self.id / f"{message_id}.json", data)
            for position, part in enumerate(parts):
                _write(storage / "part" / message_id / f"prt_{position:03}.json", part)
        return path


def _insert(database, table, *row):
    database.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(row))})", row)


def _write(path, record):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(record, indent=2))


def _as_v2(data, parts):
    data = {key: value for key, value in data.items() if key != "role"}
    if "modelID" in data:
        model = {"id": data.pop("modelID")}
        return data | {"model": model, "content": [_block(part) for part in parts]}
    return {"time": data["time"], "text": parts[0]["text"]} if parts else data


def _block(part):
    if part["type"] != "tool":
        return part
    state = dict(part["state"])
    state["content"] = [text(state.pop("output"))]
    if isinstance(state.get("error"), str):
        state["error"] = {"type": "tool.execution", "message": state["error"]}
    return {"type": "tool", "id": part["callID"], "name": part["tool"], "state": state}


def sample(generation):
    path, shell = ("path", "shell") if generation == 2 else ("filePath", "bash")
    log = OpenCodeLog().prompt(PROMPT)
    log.reply(tool("read", {path: PRUNE}, "1: limit = 1"))
    log.reply(tool("edit", {path: PRUNE, "oldString": "limit = 1", "newString": "limit = 5"}, "Edited."))
    log.reply(tool(shell, {"command": "pytest -q"}, "AssertionError: quince", metadata={"exit": 1}))
    return log.reply(text(REPLY), output=10)


SAMPLES = {
    "JSON tree": lambda home: sample(0).save(home, 0),
    "1.x": lambda home: sample(1).save(home, 1),
    "2.x": lambda home: sample(2).save(home, 2),
}

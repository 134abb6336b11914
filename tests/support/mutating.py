"""Changes the records of any log, wherever its format keeps them: in JSON lines, JSON files, text or SQLite."""

import ast
import json
import sqlite3
from contextlib import closing, suppress
from copy import deepcopy
from functools import cache
from pathlib import Path

import sondage.parsers

from .samples import files_under

ODD_VALUES = [None, True, False, 0, -1, 1.5, 2**63, 10**30, 1e308, float("nan"), "", " ", "\0", "\ud83d", "²", [], {}]
ODD_VALUES += [
    "0001-01-01T00:00:00+23:59",
    "9999-12-31T23:59:59Z",
    "9" * 5000,
    "file://[",
    "{",
    "'",
    [[]],
    [{}],
    [None],
]


@cache
def vocabulary(agent):
    """The short strings in a format's parser. As keys and values they reach the branches that no sample does."""
    folder = Path(sondage.parsers.__file__).parent
    sources = [*sorted(folder.glob(f"{agent}/*.py")), folder / "core" / "tool_calls.py"]
    nodes = [node for path in sources for node in ast.walk(ast.parse(path.read_bytes()))]
    strings = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    return sorted(each for each in strings if len(each) < 50)


def change_records(folder, random, agent):
    files = files_under(folder)
    tables = {(path, name): records for path, data in files.items() for name, records in _load(path, data).items()}
    for _ in range(random.randint(1, 16)):
        if slots := [slot for records in tables.values() for slot in _slots(records)]:
            _change(slots, random, vocabulary(agent))
    for (path, name), records in tables.items():
        if name:
            _save_rows(path, name, records)
        else:
            lines = map(_dump if "json" in path.suffix else str, records)
            path.write_bytes("".join(f"{line}\n" for line in lines).encode(errors="surrogatepass"))


def change_bytes(folder, random, agent):
    path, data = random.choice(list(files_under(folder).items()))
    places = [at for at, byte in enumerate(data) if byte]  # a small database is mostly zeros
    for at in random.choices(places, k=random.randint(1, 8)):
        new = random.randbytes(random.randrange(4))
        data = data[:at] + new + data[at + random.choice([len(new)] * 20 + [0, 30, len(data)]) :]
    path.write_bytes(data)


class _Embedded:
    """JSON that a log keeps inside a string or a blob."""

    def __init__(self, value):
        self.holder = [value]


def _opened(value):
    if isinstance(value, dict):
        return {key: _opened(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_opened(item) for item in value]
    if isinstance(value, str | bytes) and value[:1] in ("{", b"{"):
        with suppress(ValueError):
            return _Embedded(_opened(json.loads(value)))
    return value


def _dump(value):
    return json.dumps(value, default=lambda each: _as_cell(each) if isinstance(each, _Embedded) else each.hex())


def _as_cell(value):
    if isinstance(value, _Embedded):
        return "".join(map(_dump, value.holder))
    if isinstance(value, dict | list) or value in (2**63, 10**30, "\ud83d"):
        return _dump(value)
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def _load(path, data):
    """A file's records, by table. A file that is no database has one table, with no name."""
    if data.startswith(b"SQLite"):
        with closing(sqlite3.connect(path)) as database:
            names = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
            return {name: _opened(database.execute(f"SELECT * FROM {name}").fetchall()) for (name,) in names}
    if "json" not in path.suffix:
        return {"": data.decode().splitlines()}
    return {"": [_opened(json.loads(each)) for each in (data.splitlines() if path.suffix == ".jsonl" else [data])]}


def _save_rows(path, table, rows):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        width = len(database.execute(f"PRAGMA table_info({table})").fetchall())
        database.execute(f"DELETE FROM {table}")
        cells = [[*map(_as_cell, row), *[None] * width][:width] for row in rows if isinstance(row, list)]
        database.executemany(f"INSERT OR REPLACE INTO {table} VALUES ({','.join('?' * width)})", cells)


def _slots(value):
    value = value.holder if isinstance(value, _Embedded) else value
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _slots(value[key])


def _invent(random, words, depth=2):
    shape = random.randrange(6 if depth else 4)
    if shape < 4:
        return deepcopy(random.choice(ODD_VALUES if shape < 2 else words))
    items = [_invent(random, words, depth - 1) for _ in range(random.randint(1, 3))]
    return items if shape == 4 else {random.choice(words): item for item in items}


def _change(slots, random, words):
    (holder, key), (lender, lent) = random.choice(slots), random.choice(slots)
    action, word = random.choice(["replace", "replace", "remove", "add", "extend"]), random.choice(words)
    value = _invent(random, words) if random.randrange(3) else deepcopy(lender[lent])
    if action == "remove":
        del holder[key]
    elif action == "extend" and isinstance(holder[key], str):
        holder[key] = random.choice([word + holder[key], holder[key] + word, holder[key][: len(word)]])
    elif action == "add" and isinstance(holder, dict):
        holder[word] = value
    elif action == "add":
        holder.insert(random.randrange(len(holder)), random.choice([value, deepcopy(holder[key])]))
    else:
        holder[key] = value

"""Writes Cursor sessions for tests, in each of its stores."""

import hashlib
import json
import sqlite3
import uuid
from contextlib import closing

from .line_logs import PROMPT, PRUNE, REPLY

START = 1_777_885_200_000
CALLS = [
    ("Read", {"path": PRUNE}),
    ("StrReplace", {"path": PRUNE, "old_string": "limit = 1", "new_string": "limit = 5"}),
    ("Shell", {"command": "pytest -q"}),
]


def id_of(name):
    return str(uuid.uuid5(uuid.NAMESPACE_OID, name))


def text(words):
    return {"type": "text", "text": words}


def query(words, before=""):
    return text(f"{before}<user_query>\n{words}\n</user_query>")


def line(role, *blocks):
    return {"role": role, "message": {"content": list(blocks)}}


def write_transcript(home, name, content, project="src-orchard"):
    path = home / ".cursor" / "projects" / project / "agent-transcripts" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(
        (content if isinstance(content, str) else "".join(json.dumps(each) + "\n" for each in content)).encode()
    )
    return path


def _varint(value):
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)


def field(number, value):
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    return _varint(number << 3 | 2) + _varint(len(value)) + value


def exchange(name, arguments, output, outcome="success", call_id=None):
    """A call and its result, as the CLI's two messages."""
    call = {"toolCallId": call_id or f"tool_{name}_{outcome}", "toolName": name}
    model = {"providerOptions": {"cursor": {"modelName": "composer-2"}}}
    result = {"highLevelToolCallResult": {"output": {outcome: {}}, "isError": outcome == "error"}}
    return [
        {
            "role": "assistant",
            "content": [{"type": "redacted-reasoning", **model}, {"type": "tool-call", **call, "args": arguments}],
        },
        {
            "role": "tool",
            "content": [{"type": "tool-result", **call, "result": output}],
            "providerOptions": {"cursor": result},
        },
    ]


def write_store(home, session_id, messages, root=".cursor", uri="file:///src/orchard", timed=(), tail=b"", **meta):
    """`timed` is the prompt, then a call's id, then the reply, that get times of their own."""
    path = home / root / "chats" / hashlib.md5(b"/src/orchard").hexdigest() / session_id / "store.db"
    path.parent.mkdir(parents=True, exist_ok=True)
    blobs = {}

    def blob(data):
        blobs[hashlib.sha256(data).hexdigest()] = data
        return hashlib.sha256(data).digest()

    blob(json.dumps({"role": "user", "content": [query("No root lists this any more")]}).encode())
    fields = [field(1, blob(json.dumps(message).encode())) for message in messages] + [field(9, uri.encode())]
    if timed:
        prompt, call_id, reply = (each.encode() for each in timed)
        steps = (
            field(2, field(57, call_id) + field(59, START + 2000)),
            field(1, field(1, reply) + field(2, START + 3000)),
        )
        turn = field(1, blob(field(1, prompt) + field(25, START + 1000))) + b"".join(
            field(2, blob(step)) for step in steps
        )
        fields.append(field(8, blob(field(1, turn))))
    meta = {"agentId": session_id, "name": "Pruning", "createdAt": START, **meta}
    meta.setdefault("latestRootBlobId", blob(b"".join(fields) + tail).hex())
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript("CREATE TABLE meta (key, value); CREATE TABLE blobs (id TEXT PRIMARY KEY, data BLOB)")
        database.execute("INSERT INTO meta VALUES ('0', ?)", (json.dumps(meta).encode().hex(),))
        database.executemany("INSERT INTO blobs VALUES (?, ?)", sorted(blobs.items()))
    return path


def write_keys(path, table, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        for name in ("ItemTable", "cursorDiskKV"):
            database.execute(f"CREATE TABLE IF NOT EXISTS {name} (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)")
        values = [(key, None if value is None else json.dumps(value)) for key, value in rows.items()]
        database.executemany(f"INSERT INTO {table} VALUES (?, ?)", values)
    return path


def tool_bubble(name, params, result=None, status="completed", **fields):
    call = {"name": name, "toolCallId": "tool", "params": json.dumps(params), "result": result and json.dumps(result)}
    return {"type": 2, "capabilityType": 15, "toolFormerData": call | {"status": status} | fields}


def composer_rows(session_id, bubbles, inline=False, **fields):
    composer = {"name": "Pruning", "createdAt": START, "modelConfig": {"modelName": "composer-2"}}
    composer |= {"workspaceIdentifier": {"uri": {"fsPath": "/src/orchard"}}} | fields
    if inline:
        return {f"composerData:{session_id}": composer | {"conversation": bubbles}}
    named = {id_of(f"{session_id}{position}"): bubble for position, bubble in enumerate(bubbles)}
    composer["fullConversationHeadersOnly"] = [{"bubbleId": name, "type": 2} for name in named]
    rows = {
        f"bubbleId:{session_id}:{name}": bubble and {"createdAt": f"2026-05-04T09:{minute:02}:00Z"} | bubble
        for minute, (name, bubble) in enumerate(named.items())
    }
    return {f"composerData:{session_id}": composer} | rows


def write_ide(home, rows, table="cursorDiskKV", base=".config"):
    return write_keys(home / base / "Cursor" / "User" / "globalStorage" / "state.vscdb", table, rows)


TRANSCRIPT = [
    line("user", query(PROMPT)),
    *(
        line("assistant", text("[REDACTED]"), {"type": "tool_use", "name": name, "input": given})
        for name, given in CALLS
    ),
    line("assistant", text(f"{REPLY}\n\n[REDACTED]")),
    {"type": "turn_ended", "status": "success"},
]
PLAIN_TEXT = "".join(
    [
        f"user:\n<user_query>\n{PROMPT}\n</user_query>\n\nassistant:\n",
        *(
            f"[Tool call] {name}\n"
            + "".join(f"  {key}: {value}\n" for key, value in given.items())
            + f"\n[Tool result] {name}\n\n"
            for name, given in CALLS
        ),
        f"assistant:\n{REPLY}\n",
    ]
)
MESSAGES = [
    {"role": "system", "content": "You are a coding assistant."},
    {"role": "user", "content": "<user_info>\nWorkspace Path: /src/orchard\n</user_info>\nRules follow."},
    {"role": "user", "content": [query(PROMPT)]},
    *exchange(*CALLS[0], "limit = 1"),
    *exchange(*CALLS[1], "Updated."),
    *exchange(*CALLS[2], "Exit code: 1\n\nAssertionError: quince", "failure"),
    {"role": "assistant", "content": [text(REPLY)]},
]
BUBBLES = [
    {"type": 1, "text": PROMPT, "unifiedMode": 2},
    tool_bubble("read_file_v2", {"targetFile": PRUNE}, {"contents": "limit = 1"}),
    tool_bubble(
        "edit_file_v2",
        {"relativeWorkspacePath": PRUNE},
        {"diff": {"chunks": [{"diffString": "- limit = 1\n+ limit = 5"}]}},
    ),
    tool_bubble(
        "run_terminal_command_v2", {"command": "pytest -q"}, {"output": "AssertionError: quince", "exitCode": 1}
    ),
    {"type": 2, "text": REPLY, "tokenCount": {"inputTokens": 0, "outputTokens": 0}},
]

SAMPLES = {
    "JSONL transcript": lambda home: write_transcript(home, f"{id_of('jsonl')}/{id_of('jsonl')}.jsonl", TRANSCRIPT),
    "text transcript": lambda home: write_transcript(home, f"{id_of('txt')}.txt", PLAIN_TEXT),
    "store.db": lambda home: write_store(home, id_of("store"), MESSAGES, timed=(PROMPT, "tool_Read_success", REPLY)),
    "state.vscdb": lambda home: write_ide(home, composer_rows(id_of("bubbles"), BUBBLES)),
    "state.vscdb inline": lambda home: write_ide(home, composer_rows(id_of("inline"), BUBBLES, inline=True)),
}

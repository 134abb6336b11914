"""Writes Claude Code logs for tests."""

import itertools
import json
import re
from datetime import datetime, timedelta

_serial = itertools.count(1)


class ClaudeLog:
    """Each method appends to the file and returns the log, so that a conversation reads as one chain."""

    def __init__(self, home, session_id=None, cwd="/src/orchard", start="2026-05-04T09:00:00", branch="main"):
        self.id = session_id or f"{next(_serial):08x}-0000-4000-8000-000000000000"
        self.path = home / ".claude" / "projects" / re.sub(r"\W", "-", cwd) / f"{self.id}.jsonl"
        self.envelope = {"sessionId": self.id, "cwd": cwd, "gitBranch": branch, "isSidechain": False}
        self.clock = datetime.fromisoformat(start)
        self.last_uuid = None

    def subagent(self, name):
        child = ClaudeLog(self.path.parent, f"agent-{name}", start=self.clock.isoformat())
        child.path = self.path.with_suffix("") / "subagents" / f"agent-{name}.jsonl"
        child.envelope = {**self.envelope, "isSidechain": True}
        return child

    def write(self, data):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab") as file:
            file.write(data if isinstance(data, bytes) else json.dumps(data).encode() + b"\n")
        return self

    def record(self, kind, **fields):
        self.clock += timedelta(seconds=20)
        stamp = self.clock.isoformat() + "Z"
        record = {"type": kind, "uuid": f"u{next(_serial)}", "parentUuid": self.last_uuid, "timestamp": stamp}
        record |= self.envelope | fields
        self.last_uuid = record["uuid"]
        return self.write(record)

    def prompt(self, content, **fields):
        return self.record("user", message={"role": "user", "content": content}, **fields)

    def reply(self, content, reply_id=None, tokens=10, model="claude-sonnet-4-5", **fields):
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        usage = {"input_tokens": 4, "output_tokens": tokens, "cache_read_input_tokens": 100}
        message = {"id": reply_id or f"msg_{next(_serial)}", "model": model, "content": blocks, "usage": usage}
        return self.record("assistant", message=message, **fields)

    def call(self, name, arguments):
        self.last_call = f"toolu_{next(_serial)}"
        return self.reply([{"type": "tool_use", "id": self.last_call, "name": name, "input": arguments}])

    def result(self, output="", failed=False, **fields):
        block = {"type": "tool_result", "tool_use_id": self.last_call, "content": output, "is_error": failed}
        return self.prompt([block], **fields)

    def tool(self, name, arguments, output="", failed=False, **fields):
        return self.call(name, arguments).result(output, failed, **fields)

    def shell(self, command, output="", failed=False):
        return self.tool("Bash", {"command": command}, output, failed)

    def read(self, path, output="…"):
        return self.tool("Read", {"file_path": path}, output)

    def edit(self, path, old="a", new="b", output="Updated.", failed=False):
        return self.tool("Edit", {"file_path": path, "old_string": old, "new_string": new}, output, failed)

    def refuse(self, command, reason=""):
        said = f" To tell you how to proceed, the user said:\n{reason}" if reason else ""
        return self.shell(command, f"The user doesn't want to proceed with this tool use.{said}", failed=True)

    def interrupt(self):
        return self.prompt([{"type": "text", "text": "[Request interrupted by user]"}])


def sample(home):
    path = "/src/orchard/jobs/prune.py"
    log = ClaudeLog(home).prompt("Why does the pruning job stall?").read(path, "limit = 1")
    log.edit(path, "limit = 1", "limit = 5").shell("pytest -q", "Exit code 1\nAssertionError: quince", failed=True)
    log.reply("The limit was too low.")


SAMPLES = {"2.x": sample}

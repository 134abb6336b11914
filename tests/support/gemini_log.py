"""Writes Gemini CLI sessions for tests."""

import json
from functools import partial
from hashlib import sha256

from .line_logs import PROMPT, PRUNE, REPLY, LineLog


class GeminiLog(LineLog):
    def __init__(self, home, container="jsonl", cwd="/src/orchard", parent=None, session_id=None):
        super().__init__()
        self.id, self.container = session_id or self.new_id(), container
        self.project = home / ".gemini" / "tmp" / "orchard"
        name = f"{parent.id}/{self.id}" if parent else f"session-2026-05-04T09-00-{self.id[-8:]}"
        self.path = self.project / "chats" / f"{name}.{container}"
        header = {"sessionId": self.id, "projectHash": sha256(cwd.encode()).hexdigest(), "startTime": self.tick()}
        self.write(header | {"kind": "subagent" if parent else "main"})

    def write(self, record):
        super().write(record)
        if self.container == "json":
            messages = {each["id"]: each for each in self.records if "id" in each}
            self.path.write_text(json.dumps({**self.records[0], "messages": list(messages.values())}, indent=2))
        return self

    def listed(self, kind, content, **fields):
        return {"id": self.new_id(), "timestamp": self.tick(), "type": kind, "content": content, **fields}

    def message(self, kind, content, **fields):
        self.last = self.listed(kind, content, **fields)
        return self.write(self.last).write({"$set": {"lastUpdated": self.last["timestamp"]}})

    def context(self, *messages):
        return self.write({"$set": {"messages": list(messages)}})

    def prompt(self, text, **fields):
        return self.message("user", text if self.container == "json" else [{"text": text}], **fields)

    def reply(self, text, tokens=10, **fields):
        self.message("gemini", text, model="gemini-2.5-pro", tokens=None, **fields)
        self.last = self.last | {"tokens": {"input": 100, "cached": 60, "output": tokens - 2, "thoughts": 2, "tool": 0}}
        return self.write(self.last)

    def tool(self, name, arguments, output="", status="success", **fields):
        result = [{"functionResponse": {"response": {"output" if status == "success" else "error": output}}}]
        call = {"id": self.new_id(), "name": name, "args": arguments, "status": status, "result": result, **fields}
        self.reply("", tokens=5).write(self.last | {"toolCalls": [call]})
        return self.message("user", result) if self.container == "jsonl" else self

    def shell(self, command, output="", code=0):
        if self.container == "json":
            ending = f"Error: (none)\nExit Code: {code}\nSignal: (none)\nBackground PIDs: (none)\n"
            text = f"Command: {command}\nDirectory: (root)\nOutput: {output}\n{ending}Process Group PGID: 7"
        else:
            ending = f"Exit Code: {code}\n" if code else ""
            text = f"<untrusted_context>\nOutput: {output}\n{ending}Process Group PGID: 7\n</untrusted_context>"
        return self.tool("run_shell_command", {"command": command}, text)


def sample(container, home):
    log = GeminiLog(home, container).prompt(PROMPT)
    if container == "jsonl":
        (log.project / ".project_root").write_text("/src/orchard")
    log.tool("read_file", {"file_path": PRUNE}, "limit = 1")
    log.tool("replace", {"file_path": PRUNE, "old_string": "limit = 1", "new_string": "limit = 5"}, "Done")
    log.shell("pytest -q", "AssertionError: quince", code=1).reply(REPLY, tokens=15)


SAMPLES = {container: partial(sample, container) for container in ("json", "jsonl")}

"""Writes pi sessions for tests."""

from functools import partial

from .line_logs import PROMPT, PRUNE, REPLY, LineLog


class PiLog(LineLog):
    def __init__(self, home, version=3, folder=".pi/agent/sessions/--src-orchard--", **header):
        super().__init__()
        self.version, self.id, self.leaf = version, self.new_id(), None
        self.path = home / folder / f"2026-05-04T09-00-00-000Z_{self.id}.jsonl"
        header |= {"version": version} if version > 1 else {"modelId": "claude-sonnet-4-5"}
        self.write({"type": "session", "id": self.id, "timestamp": self.tick(), "cwd": "/src/orchard", **header})

    def entry(self, kind, **fields):
        entry = {"type": kind, "timestamp": self.tick(), **fields}
        if self.version > 1:
            entry |= {"id": self.new_id()[-8:], "parentId": self.leaf}
            self.leaf = entry["id"]
        return self.write(entry)

    def message(self, role, **fields):
        return self.entry("message", message={"role": role, **fields})

    def prompt(self, text):
        return self.message("user", content=[{"type": "text", "text": text}])

    def reply(self, content, tokens=10, stop="stop", **fields):
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        usage = {"input": 4, "output": tokens, "cacheRead": 100, "cacheWrite": 7}
        return self.message(
            "assistant", content=blocks, model="claude-sonnet-4-5", usage=usage, stopReason=stop, **fields
        )

    def call(self, name, arguments, stop="toolUse"):
        self.last_call = f"toolu_{self.new_id()}"
        return self.reply([{"type": "toolCall", "id": self.last_call, "name": name, "arguments": arguments}], 5, stop)

    def tool(self, name, arguments, output="", failed=False, **fields):
        self.call(name, arguments)
        content = [{"type": "text", "text": output}]
        return self.message("toolResult", toolCallId=self.last_call, content=content, isError=failed, **fields)


def sample(version, home):
    log = PiLog(home, version).prompt(PROMPT).tool("read", {"path": PRUNE}, "limit = 1")
    change = {"oldText": "limit = 1", "newText": "limit = 5"}
    log.tool("edit", {"path": PRUNE, **(change if version < 3 else {"edits": [change]})}, "Done")
    log.tool("bash", {"command": "pytest -q"}, "AssertionError: quince\n\nCommand exited with code 1", failed=True)
    log.reply(REPLY, tokens=15)


SAMPLES = {f"version {version}": partial(sample, version) for version in (1, 2, 3)}

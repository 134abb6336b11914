"""Writes Codex rollouts for tests."""

import json
from functools import partial

from .line_logs import PROMPT, PRUNE, REPLY, LineLog

PATCH = "*** Begin Patch\n*** Update File: /src/orchard/jobs/prune.py\n@@\n-limit = 1\n+limit = 5\n*** End Patch"


class CodexLog(LineLog):
    def __init__(self, home, generation="legacy", after=None, suffix="", **header):
        super().__init__()
        self.generation, self.ordinal, self.spent = generation, 0, 0
        if after:
            self.clock, self.spent = after.clock, after.spent
            self.ordinal = header.get("history_base", {}).get("end_ordinal_exclusive", 0)
        header = {"timestamp": self.tick(), "id": self.new_id(), "git": {"branch": "main"}, **header}
        self.id = header["id"]
        self.path = home / ".codex/sessions/2026/05/04" / f"rollout-2026-05-04T09-00-00-{self.id}{suffix}.jsonl"
        if generation == "bare":
            self.write({**header, "instructions": None}).write({"record_type": "state"})
        else:
            self.record("session_meta", {"cwd": "/src/orchard", "source": "cli", "history_mode": generation, **header})

    def record(self, kind, payload, seconds=20):
        if self.generation == "bare":
            return self.write(payload) if kind == "response_item" else self
        record = {"timestamp": self.tick(seconds), "type": kind, "payload": payload}
        self.ordinal += 1
        return self.write(record | {"ordinal": self.ordinal - 1} if self.generation == "paginated" else record)

    def replay(self, parent):
        for record in parent.records:
            self.record(record["type"], record["payload"], seconds=0)
        return self

    def item(self, kind, **fields):
        return self.record("response_item", {"type": kind, **fields})

    def event(self, kind, /, **fields):
        return self.record("event_msg", {"type": kind, **fields})

    def completed(self, kind, /, **fields):
        return self.event("item_completed", item={"type": kind, **fields})

    def user(self, *texts, **fields):
        content = [{"type": "input_text", "text": text} for text in texts]
        return self.item("message", role="user", content=content, **fields)

    def start(self, mode="default", turn_id=None):
        self.tick()
        turn_id = self.new_id() if turn_id is None else turn_id
        self.event("task_started", turn_id=turn_id)
        return self.record("turn_context", {"turn_id": turn_id, "model": "gpt-5", "collaboration_mode": {"mode": mode}})

    def prompt(self, text, **start):
        self.start(**start).user(text)
        if self.generation == "paginated":
            return self.completed("UserMessage", content=[{"type": "text", "text": text}])
        return self.event("user_message", message=text)

    def reply(self, text, tokens=10):
        if self.generation == "paginated":
            self.completed("AgentMessage", content=[{"type": "Text", "text": text}])
        else:
            self.event("agent_message", message=text)
        self.item("message", id=self.new_id(), role="assistant", content=[{"type": "output_text", "text": text}])
        return self.spend(tokens)

    def spend(self, tokens, records=True):
        self.spent += tokens
        usage = {"input_tokens": 100, "cached_input_tokens": 60, "output_tokens": tokens, "reasoning_output_tokens": 1}
        if self.generation == "paginated" and records:
            self.record("token_usage_record", {"model": "gpt-5", "response_id": "resp_1", "usage": usage})
        info = {"total_token_usage": {"output_tokens": self.spent}, "last_token_usage": usage}
        return self.event("token_count", info=info).event("token_count", info=info).event("token_count", info=None)

    def call(self, name, arguments, **fields):
        self.last_call = f"call_{self.new_id()}"
        if isinstance(arguments, str):
            return self.item("custom_tool_call", call_id=self.last_call, name=name, input=arguments)
        return self.item("function_call", call_id=self.last_call, name=name, arguments=json.dumps(arguments), **fields)

    def result(self, output):
        return self.item("function_call_output", call_id=self.last_call, output=output)

    def shell(self, command, output="", code=0):
        if self.generation == "bare":
            self.call("shell", {"command": command if isinstance(command, list) else ["bash", "-lc", command]})
            return self.result(json.dumps({"output": output, "metadata": {"exit_code": code}}))
        self.call("exec_command", {"cmd": command})
        if self.generation == "paginated":
            self.completed("CommandExecution", id=self.last_call, exit_code=code)
        return self.result(f"Chunk ID: 1\nWall time: 1 seconds\nProcess exited with code {code}\nOutput:\n{output}")

    def patch(self, patch):
        if self.generation == "bare":
            return self.shell(["apply_patch", patch], "Done")
        return self.call("apply_patch", patch).result("Exit code: 0\nWall time: 0 seconds\nOutput:\nDone")


def sample(generation, home):
    log = CodexLog(home, generation)
    log.user("<user_instructions>Be brief.</user_instructions>")
    log.user("<environment_context>\n<cwd>/src/orchard</cwd>\n</environment_context>")
    log.prompt(PROMPT)
    log.shell(f"cat {PRUNE}", "limit = 1").patch(PATCH).spend(20)
    log.shell("pytest -q", "AssertionError: quince", code=1).reply(REPLY)


SAMPLES = {generation: partial(sample, generation) for generation in ("bare", "legacy", "paginated")}

"""Writes Copilot CLI logs for tests."""

from .line_logs import PROMPT, PRUNE, REPLY, LineLog


class CopilotLog(LineLog):
    def __init__(self, home, flat=False, context=True, root=".copilot"):
        super().__init__()
        self.id = self.new_id()
        folder = home / root / "session-state"
        self.path = folder / f"{self.id}.jsonl" if flat else folder / self.id / "events.jsonl"
        self.agent = {}
        place = {"context": {"cwd": "/src/orchard", "branch": "main"}} if context else {}
        self.event("session.start", sessionId=self.id, **place)

    def event(self, kind, **data):
        return self.write({"type": kind, "data": data, "id": self.new_id(), "timestamp": self.tick(), **self.agent})

    def prompt(self, text, **data):
        return self.event("user.message", content=text, transformedContent=f"<reminder/>{text}", **data)

    def reply(self, text, **data):
        return self.event("assistant.message", content=text, model="gpt-5-mini", **data)

    def call(self, name, arguments):
        self.last_call = f"call_{len(self.records)}"
        self.reply("", toolRequests=[{"toolCallId": self.last_call, "name": name, "arguments": arguments}])
        return self.event("tool.execution_start", toolCallId=self.last_call, toolName=name, arguments=arguments)

    def result(self, output, **data):
        data = {"toolCallId": self.last_call, "success": True, "result": {"content": output}} | data
        return self.event("tool.execution_complete", **data)

    def error(self, message, code="failure"):
        error = {"message": message, "code": code}
        return self.event("tool.execution_complete", toolCallId=self.last_call, success=False, error=error)

    def usage(self, output):
        return self.event("session.usage_record", usage={"model": "gpt-5-mini", **_usage(100, output)})

    def shutdown(self, sent, output, began=1_777_000_000_000, requests=None):
        metrics = {"gpt-5-mini": {"usage": _usage(sent, output), "requests": {"count": requests}}}
        return self.event("session.shutdown", sessionStartTime=began, modelMetrics=metrics)


def _usage(sent, output):
    return {"inputTokens": sent, "outputTokens": output, "cacheReadTokens": 60, "cacheWriteTokens": 10}


def _work(log, ending, **result):
    log.event("system.message", content="You are a terminal assistant.").prompt(PROMPT)
    log.call("view", {"path": PRUNE}).result("1. limit = 1")
    log.call("edit", {"path": PRUNE, "old_str": "limit = 1", "new_str": "limit = 5"}).result("Updated.")
    return log.call("bash", {"command": "pytest -q"}).result(f"AssertionError: quince{ending}", **result)


def with_usage_records(home):
    log = _work(CopilotLog(home), "", shellExecution={"exitCode": 1})
    log.usage(30).reply(REPLY).shutdown(100, 30)


def with_message_counts(home):
    log = _work(CopilotLog(home), "\n<shellId: 0 completed with exit code 1>")
    log.reply(REPLY, outputTokens=30).shutdown(100, 30)


def flat_file(home):
    log = _work(CopilotLog(home, flat=True), "\n<exited with exit code 1>")
    log.reply(REPLY).shutdown(100, 30)


SAMPLES = {"usage records": with_usage_records, "message counts": with_message_counts, "flat file": flat_file}

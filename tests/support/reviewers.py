"""Stand-ins for whatever answers a review: executables for `claude` and `codex`, and an endpoint on loopback."""

import json
import sys
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .claude_log import ClaudeLog

_PROGRAM = """\
import json, os, subprocess, sys, time
from pathlib import Path

me = Path(sys.argv[0])
calls = me.with_suffix(".calls")
steps = json.loads(me.with_suffix(".steps").read_text())
step = steps[min(len(calls.read_text().splitlines()), len(steps) - 1)]
pids = [os.getpid()]
if step.get("helper"):
    pids.append(subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"]).pid)
call = dict(arguments=sys.argv[1:], prompt=sys.stdin.read(), folder=os.getcwd(), files=os.listdir(), pids=pids)
call["switches"] = [name for name, value in os.environ.items() if name.startswith("CLAUDE_CODE_") and value == "1"]
with calls.open("a") as file:
    print(json.dumps(call), file=file)
time.sleep(step.get("sleep", 0))
sys.stdout.write(step.get("out", ""))
sys.stderr.write(step.get("err", ""))
sys.exit(step.get("code", 0))
"""


class StandIn:
    """An executable that records its calls. Each takes the next step (out, err, code, sleep); the last repeats."""

    def __init__(self, folder, name, *steps):
        self.path = folder / name
        self.path.write_text(f"#!{sys.executable} -S\n{_PROGRAM}")
        self.path.chmod(0o755)
        self.path.with_suffix(".calls").write_text("")
        self.path.with_suffix(".steps").write_text(json.dumps(steps))

    @property
    def calls(self):
        return [json.loads(line) for line in self.path.with_suffix(".calls").read_text().splitlines()]


def claude_says(text, **fields):
    return {"out": json.dumps({"type": "result", "subtype": "success", "is_error": False, "result": text} | fields)}


class FakeEndpoint(ThreadingHTTPServer):
    """Answers with the next of `replies`, the last repeating: a model's text, (status, body), or a function."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.replies = [analysis()]
        self.requests = []
        self.closing = threading.Event()

    @property
    def prompts(self):
        return [request["body"]["messages"][0]["content"] for request in self.requests]

    def will_say(self, *replies):
        self.replies, self.requests = list(replies), []


def completion(text, finish_reason="stop"):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    return 200, json.dumps({"choices": [choice]})


def drips(handler):
    """Never finishes, yet is never silent for long."""
    handler.send_response(200)
    handler.end_headers()
    while not handler.server.closing.wait(0.05):
        handler.wfile.write(b" ")


def hangs_up(handler):
    handler.close_connection = True


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        requests, replies = self.server.requests, self.server.replies
        reply = replies[min(len(requests), len(replies) - 1)]
        requests.append({"path": self.path, "key": self.headers["Authorization"], "body": body})
        with suppress(ConnectionError):
            if callable(reply):
                return reply(self)
            status, text = completion(reply) if isinstance(reply, str) else reply
            self.send_response(status)
            self.send_header("Location", f"{self.server.url}/moved")
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def serving_endpoint():
    with FakeEndpoint() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


def finding(turns=(2, 4), **fields):
    words = {"what": "It pruned by date after being told not to.", "advice": "Prune by row, never by date."}
    return {"kind": "human_correction_ignored", "turns": turns} | words | fields


def analysis(*findings, **fields):
    answer = {"summary": "Pruning went wrong.", "findings": findings or [finding()], "subsystems": ["pruning"]}
    answer |= {"missing_knowledge": ["Rows are the unit."], "resolution": "abandoned", "severity": "high"}
    return json.dumps(answer | fields)


def synthesis(**fields):
    answer = {
        "patterns": [{"name": "Wrong unit", "what": "Dates for rows.", "sessions": [1, 2]}],
        "missing_specs": [{"title": "Pruning", "contents": "Rows are the unit.", "sessions": [1, 2]}],
        "triggers": [{"files": "trees/*.py", "consult": "Pruning", "why": "Units.", "sessions": [1]}],
        "health": "Thin around pruning.",
    }
    return json.dumps(answer | fields)


def troubled_log(home, corrections=1, log=None, **settings):
    """1 a prompt, 2 an edit, 3 a failed test, 4 a correction; then a reply and a correction for each one more."""
    log = log or ClaudeLog(home, **settings)
    log.prompt(f"Prune the old trees, job {log.id[:8]}.").edit("/src/orchard/trees/prune.py", "by_row", "by_date")
    log.shell("pytest tests/test_prune.py", "Exit code 1\nAssertionError: 3 rows left", failed=True)
    log.prompt("No, that's wrong. I said prune by row.")
    for number in range(1, corrections):
        log.reply(f"Variant {number} is in place.").prompt(f"No, that's wrong. I said by row, not variant {number}.")
    return log

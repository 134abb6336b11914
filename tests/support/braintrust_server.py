"""A stand-in for Braintrust's API on the loopback interface, with its known quirks."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

KEY = "sk-test-quince"
_CURSOR_PLACES = ("body", "x-bt-cursor", "x-amz-meta-bt_cursor")


class FakeBraintrust(HTTPServer):
    """Pages newest first and across traces, moves the cursor about, repeats a stale row and ends on an empty page."""

    def __init__(self, rows):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.rows = rows
        self.page_size = 4
        self.times_out_above = 1000
        self.faults = []  # (status, headers, text), or None for a good answer, to the next queries
        self.repeats_cursor = False
        self.limits = []

    def page(self, query):
        rows = sorted(self.rows, key=lambda row: -int(row["_xact_id"]))
        start = int((query["cursor"] or "after-0").removeprefix("after-"))
        page = rows[start : start + min(query["limit"], self.page_size)]
        cursor = query["cursor"] if self.repeats_cursor and start else f"after-{start + len(page)}"
        if page and start:
            page.append(rows[0] | {"_xact_id": "99", "output": "stale"})
        place = _CURSOR_PLACES[len(self.limits) % 3]
        if place == "body":
            return 200, {}, json.dumps({"data": page, "cursor": cursor})
        return 200, {place: cursor}, json.dumps({"data": page})


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        is_known = parse_qs(address.query).get("project_name") == ["claude-code"]
        body = json.dumps({"objects": [{"id": "p1", "name": "claude-code"}] * is_known})
        self._answer(200, {}, body if address.path == "/v1/project" else "<html>Sign in</html>")

    def do_POST(self):
        query = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["query"]
        self.server.limits.append(query["limit"])
        if self.path != "/btql" or query["from"]["args"][0]["value"] != "p1":
            self._answer(400, {}, "Bad query")
        elif self.server.faults and (fault := self.server.faults.pop(0)):
            self._answer(*fault)
        elif query["limit"] > self.server.times_out_above:
            self._answer(504, {}, "Gateway timeout")
        else:
            self._answer(*self.server.page(query))

    def _answer(self, status, headers, text):
        if (given := self.headers["Authorization"]) != f"Bearer {KEY}":
            status, headers, text = 401, {}, f"Invalid key in {given}"
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(text.encode())}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(rows):
    with FakeBraintrust(rows) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()

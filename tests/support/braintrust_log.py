"""Makes Braintrust traces for tests, as the older hook scripts or the current plugin write them."""

import itertools
import json

from .line_logs import PROMPT, PRUNE, REPLY

_serial = itertools.count(1)


class Trace:
    def __init__(self, old=False, session_id=None, under=None):
        self.old, self.rows, self.history = old, [], []
        self.id = session_id or f"{next(_serial):08x}-b000-4000-8000-000000000000"
        self.root = under or (self.id if old else f"root-{next(_serial)}")
        self.clock = 1_777_885_200 + next(_serial)
        facts = {"session_id": self.id, "workspace": "/src/orchard"} | ({} if old else {"git_branch": "main"})
        own_id = None if under else self.root
        self.session = self.span(
            "task", "Claude Code: orchard", under, own_id, input="Session: orchard", metadata=facts
        )

    def span(self, kind, name, parent, span_id=None, metrics=None, **fields):
        self.clock += 5
        span_id = span_id or f"span-{next(_serial)}"
        row = {"id": span_id, "span_id": span_id, "root_span_id": self.root, "_xact_id": str(900 + next(_serial))}
        row |= {"span_parents": parent and [parent], "span_attributes": {"type": kind, "name": name}}
        self.rows.append(row | {"metrics": {"start": self.clock} | (metrics or {})} | fields)
        return span_id

    def prompt(self, words, **fields):
        self.history.append({"role": "user", "content": words})
        self.turn = self.span("task", f"Turn {len(self.history)}", self.session, **{"input": words} | fields)
        return self

    def reply(self, words, tokens=6, calls=(), **fields):
        output = {"role": "assistant", "content": words, "tool_calls": list(calls)}
        metrics = {"prompt_tokens": 7, "completion_tokens": tokens}
        if not self.old:
            metrics |= {"prompt_tokens": 110, "prompt_cached_tokens": 100, "prompt_cache_creation_5m_tokens": 3}
        fields |= {"input": list(self.history), "output": output, "metadata": {"model": "claude-sonnet-4-5"}}
        self.span("llm", "claude-sonnet-4-5", self.turn, metrics=metrics, **fields)
        self.history.append(output)
        return self

    def tool(self, name, arguments, output=None, error=None, **metadata):
        call_id = f"toolu_{next(_serial)}"
        self.reply("", calls=[{"id": call_id, "function": {"name": name, "arguments": json.dumps(arguments)}}])
        self.history.append({"role": "tool", "tool_call_id": call_id, "content": error or json.dumps(output)})
        if not (self.old and error):
            metadata |= {"tool_name": name} | ({} if self.old else {"tool_call_id": call_id})
            self.span("tool", name, self.turn, input=arguments, output=output, error=error, metadata=metadata)
        return self

    def save(self, imports):
        """Straight into the first layout of the imports folder, which every release must go on reading."""
        path = imports / "braintrust" / "v1" / f"{self.root}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(row) + "\n" for row in reversed(self.rows)))
        return path


def sample(old=False, **settings):
    trace = Trace(old, **settings).prompt(PROMPT)
    trace.tool("Read", {"file_path": PRUNE}, {"file": {"content": "limit = 1"}})
    trace.tool("Edit", {"file_path": PRUNE, "old_string": "limit = 1", "new_string": "limit = 5"}, {"filePath": PRUNE})
    trace.tool("Bash", {"command": "pytest -q"}, error="Exit code 1\nAssertionError: quince")
    return trace.reply(REPLY, tokens=12)


# The home of an imported format is the imports folder.
SAMPLES = {"hook scripts": lambda home: sample(old=True).save(home), "plugin": lambda home: sample().save(home)}

"""The files in a Copilot CLI session's folder."""

EVENTS, WORKSPACE = "events.jsonl", "workspace.yaml"

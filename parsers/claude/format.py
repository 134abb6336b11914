"""Claude Code: one JSONL file a session, under projects/."""

import os
from collections.abc import Iterable
from pathlib import Path

from ..core.format import Format, Home, Log, LogFinder, Reader
from .paths import meta_path


class ClaudeCode(Format):
    name = "claude"
    label = "Claude Code"
    aliases = ("claude_code", "claude-code")
    rule_file = "CLAUDE.md"
    other_rule_files = ("CLAUDE.local.md", ".claude/CLAUDE.md")
    logs_only_approved_plans = True
    variables = ("CLAUDE_CONFIG_DIR",)
    deletes_after_days = 30

    def roots(self, home: Home) -> list[Path]:
        if home.env.get("CLAUDE_CONFIG_DIR"):
            return [home.folder("CLAUDE_CONFIG_DIR") / "projects"]
        return [home.path / ".claude" / "projects", home.path / ".config" / "claude" / "projects"]

    def find(self, home: Home, finder: LogFinder) -> Iterable[Log]:
        for root in self.roots(home):
            paths = finder.files(root, ".jsonl")
            yield from finder.logs(self.name, (path for path in paths if _is_transcript(path[len(str(root)) :])))

    def reader(self, log: Log, key: str) -> Reader:
        from .reader import ClaudeReader

        return ClaudeReader(log, key, os.path.basename(log.path).removesuffix(".zst").removesuffix(".jsonl"))

    def resume_command(self, session_id: str, cwd: str | None, path: str) -> list[str]:
        return ["claude", "--resume", session_id]

    def companions(self, path: str) -> list[str]:
        return [meta_path(path)] if os.path.basename(path).startswith("agent-") else []


def _is_transcript(relative: str) -> bool:
    *folders, name = relative.split(os.sep)[1:]
    return name != "journal.jsonl" and "memory" not in folders[1:] and "tool-results" not in folders[1:]

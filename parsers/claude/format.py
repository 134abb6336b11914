"""Claude Code: one JSONL file a session, under projects/. Claude Desktop has such a folder for each Cowork session."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..core.format import Format, Home, Log, LogFinder, Reader
from ..core.side_files import files_in, folder_stamp, side_stamp
from .paths import COWORK, RESULTS, is_cowork, meta_path, results_folder, stem_of, successor_of


class ClaudeCode(Format):
    name = "claude"
    label = "Claude Code"
    aliases = ("claude_code", "claude-code")
    rule_file = "CLAUDE.md"
    other_rule_files = ("CLAUDE.local.md", ".claude/CLAUDE.md")
    logs_only_approved_plans = True
    variables = ("CLAUDE_CONFIG_DIR", "XDG_CONFIG_HOME", "APPDATA", "LOCALAPPDATA")
    deletes_after_days = 30

    def roots(self, home: Home) -> list[Path]:
        own = [home.path / ".claude" / "projects", home.path / ".config" / "claude" / "projects"]
        if home.env.get("CLAUDE_CONFIG_DIR"):
            own = [home.folder("CLAUDE_CONFIG_DIR") / "projects"]
        from_store = (home.folder("LOCALAPPDATA", "AppData", "Local") / "Packages").glob("Claude_*/LocalCache/Roaming")
        return [*own, *(base / "Claude" / COWORK for base in (*home.app_folders(), *from_store))]

    def find(self, home: Home, finder: LogFinder) -> Iterable[Log]:
        for root in self.roots(home):
            for projects in _cowork_projects(root) if root.name == COWORK else [root]:
                yield from self._logs_under(str(projects), finder)

    def _logs_under(self, projects: str, finder: LogFinder) -> Iterator[Log]:
        paths = list(finder.files(projects, (".jsonl", RESULTS)))
        results = {path: folder_stamp(path) for path in paths if path.endswith(os.sep + RESULTS)}
        for log in finder.logs(self.name, (path for path in paths if _is_transcript(path[len(projects) :]))):
            if results:
                log.stamp += results.get(results_folder(log.path), "")
            if other := successor_of(log.path) or (is_cowork(log.path) and meta_path(log.path)):
                log.stamp += side_stamp(other)
            yield log

    def reader(self, log: Log, key: str) -> Reader:
        from .reader import ClaudeReader

        return ClaudeReader(log, key, os.path.basename(stem_of(log.path)))

    def resume_command(self, session_id: str, cwd: str | None, path: str) -> list[str] | None:
        return None if is_cowork(path) else ["claude", "--resume", session_id]

    def companions(self, path: str) -> list[str]:
        return [*filter(None, [meta_path(path)]), *files_in(results_folder(path))]


def _cowork_projects(root: Path) -> list[Path]:
    """By their known depth: the rest of a Cowork session's folder is its work, which can be any size."""
    return [each for depth in ("*/*/*", "*/*/agent/*") for each in root.glob(f"{depth}/.claude/projects")]


def _is_transcript(relative: str) -> bool:
    *folders, name = relative.split(os.sep)[1:]
    return name.endswith(".jsonl") and name != "journal.jsonl" and "memory" not in folders[1:]

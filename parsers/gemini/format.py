"""Gemini CLI: sessions under tmp/<project>/chats, which name their folder only by its hash."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

from ..core.format import Home, Log, LogFinder, Reader
from ..core.json_values import as_record, as_records, as_text, embedded_json
from ..core.retention import LogPlace, PurgingFormat, Retention
from ..core.side_files import files_in, folder_stamp
from .paths import output_folders, own_output_folder, session_of
from .retention import last_updated, retention_in


class GeminiCli(PurgingFormat):
    name = "gemini"
    label = "Gemini CLI"
    rule_file = "GEMINI.md"
    imports_rule_files = True
    variables = ("GEMINI_CLI_HOME",)

    def personal_rule_files(self, home: Home) -> list[Path]:
        return [home.folder("GEMINI_CLI_HOME") / ".gemini" / self.rule_file]

    def roots(self, home: Home) -> list[Path]:
        base = home.folder("GEMINI_CLI_HOME")
        return [base / ".gemini" / "tmp", base / ".cache" / ".gemini" / "tmp"]  # the second under the macOS sandbox

    def find(self, home: Home, finder: LogFinder) -> Iterable[Log]:
        for root in self.roots(home):
            try:
                projects = os.listdir(root)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                finder.problems[str(root)] = error.strerror or str(error)
                continue
            registry = as_record(as_record(embedded_json(_side_file(root.parent / "projects.json"))).get("projects"))
            folders = {as_text(slug): folder for folder, slug in registry.items()}
            for project in projects:
                yield from self._project_logs(root / project, folders.get(project, ""), finder)

    def _project_logs(self, project: Path, registered: str, finder: LogFinder) -> list[Log]:
        chats = str(project / "chats")
        logs = list(finder.logs(self.name, finder.files(chats, (".json", ".jsonl"))))
        cwd = logs and (_side_file(project / ".project_root").strip() or registered)
        outputs = output_folders(str(project))
        for log in logs:
            if outputs and (own := own_output_folder(log.path, outputs)):
                log.stamp += folder_stamp(own)
            if cwd:
                log.hints["cwd"] = cwd
            if (folder := os.path.dirname(log.path)) != chats:
                log.hints["parent"] = os.path.basename(folder)
        return logs

    def reader(self, log: Log, key: str) -> Reader:
        from .reader import DocumentReader, JournalReader

        is_document = log.path.removesuffix(".zst").endswith(".json")
        return DocumentReader(log, key) if is_document else JournalReader(log, key)

    def resume_command(self, session_id: str, cwd: str | None, path: str) -> list[str]:
        return ["gemini", "--resume", session_id]

    def companions(self, path: str) -> list[str]:
        return files_in(folder) if (folder := own_output_folder(path)) else []

    def retention(self, home: Home, root: Path, cwd: str) -> Retention:
        return retention_in(home, cwd)

    def last_used(self, log: Log) -> float:
        return min(log.modified, last_updated(log.path) or log.modified)

    def place_of(self, path: str) -> LogPlace:
        project, session, is_subagent = session_of(path)
        return LogPlace(os.path.dirname(project), session[:8], is_subagent)

    def holds_all_of(self, path: str, log: BinaryIO, earlier: BinaryIO) -> bool:
        if not path.endswith(".json"):
            return super().holds_all_of(path, log, earlier)
        # It is written whole at each change, with a new time at its head.
        new, old = log.read(), earlier.read()
        return new.startswith(old) or set() < _messages(old) <= _messages(new)

    def clue_for(self, cwd: str) -> str:
        from .reader import project_hash

        return project_hash(cwd)


def _messages(document: bytes) -> set[tuple[str, str]]:
    messages = as_records(as_record(embedded_json(document)).get("messages"))
    return {(as_text(each.get("id")), repr(each.get("content"))) for each in messages}


def _side_file(path: Path) -> str:
    """Its text, or none: the log itself has other ways to name its folder."""
    try:
        return path.read_text("utf-8-sig", "replace")
    except OSError:
        return ""

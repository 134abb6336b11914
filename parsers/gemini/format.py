"""Gemini CLI: sessions under tmp/<project>/chats, which name their folder only by its hash."""

import os
from collections.abc import Iterable
from pathlib import Path

from ..core.format import Format, Home, Log, LogFinder, Reader
from ..core.json_values import as_record, as_text, embedded_json
from ..core.side_files import files_in, folder_stamp
from .paths import output_folders, own_output_folder


class GeminiCli(Format):
    name = "gemini"
    label = "Gemini CLI"
    rule_file = "GEMINI.md"
    variables = ("GEMINI_CLI_HOME",)
    deletes_after_days = 30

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

    def clue_for(self, cwd: str) -> str:
        from .reader import project_hash

        return project_hash(cwd)


def _side_file(path: Path) -> str:
    """Its text, or none: the log itself has other ways to name its folder."""
    try:
        return path.read_text("utf-8-sig", "replace")
    except OSError:
        return ""

"""Cursor: where its three stores are. A conversation in a database outranks its transcript."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..core.foreign_sqlite import database_logs, fetch
from ..core.format import Format, Home, Log, LogFinder, Reader
from ..core.side_files import names_in, side_stamp

_CLI_STORE, _IDE_STORE = "store.db", "state.vscdb"


class Cursor(Format):
    name = "cursor"
    label = "Cursor"
    other_rule_files = (".cursorrules", ".cursor/rules/**/*.mdc")
    variables = ("CURSOR_CONFIG_DIR", "XDG_CONFIG_HOME", "APPDATA")

    def roots(self, home: Home) -> list[Path]:
        own = [root / name for root in _own_folders(home) for name in ("projects", "chats")]
        return [*own, *_ide_folders(home)]

    def find(self, home: Home, finder: LogFinder) -> Iterable[Log]:
        for root in _own_folders(home):
            projects = str(root / "projects")
            for project in (projects, *_children(projects, finder)):  # a chat with no workspace has no project folder
                transcripts = finder.files(os.path.join(project, "agent-transcripts"), (".jsonl", ".txt"))
                yield from finder.logs(self.name, transcripts)
            chats = (chat for folder in _children(str(root / "chats"), finder) for chat in _children(folder, finder))
            for log in database_logs(finder, self.name, (os.path.join(chat, _CLI_STORE) for chat in chats)):
                log.stamp += side_stamp(os.path.join(os.path.dirname(log.path), "meta.json"))
                yield log
        yield from database_logs(finder, self.name, (str(folder / _IDE_STORE) for folder in _ide_folders(home)))

    def sessions_in(self, log: Log) -> dict[str, str]:
        from .editor_store import composer_stamps

        return fetch(log.path, composer_stamps) if log.path.endswith(_IDE_STORE) else super().sessions_in(log)

    def reader(self, log: Log, key: str) -> Reader:
        from .cli_store import StoreReader
        from .editor_store import ComposerReader
        from .transcripts import JsonTranscriptReader, TextTranscriptReader

        path = Path(log.path)
        if path.name == _IDE_STORE:
            return ComposerReader(log, key)
        if path.name == _CLI_STORE:
            return StoreReader(log, key, path.parent.name)
        return (
            TextTranscriptReader(log, key, path.stem)
            if path.suffix == ".txt"
            else JsonTranscriptReader(log, key, path.stem)
        )

    def resume_command(self, session_id: str, cwd: str | None, path: str) -> list[str] | None:
        return None if path.endswith(_IDE_STORE) else ["agent", "--resume", session_id]

    def clue_for(self, cwd: str) -> str:
        from .transcripts import slug

        return slug(cwd)


def _own_folders(home: Home) -> list[Path]:
    default = home.path / ".cursor"
    in_config = home.folder("XDG_CONFIG_HOME", ".config") / "cursor"
    return list(dict.fromkeys([home.folder("CURSOR_CONFIG_DIR", ".cursor"), in_config, default]))


def _ide_folders(home: Home) -> list[Path]:
    return [base / "Cursor" / "User" / "globalStorage" for base in home.app_folders()]


def _children(folder: str, finder: LogFinder) -> Iterator[str]:
    return (os.path.join(folder, name) for name in names_in(folder, finder))

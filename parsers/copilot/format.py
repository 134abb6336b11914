"""GitHub Copilot CLI: one file of events a session, under session-state/."""

import os
from collections.abc import Iterable
from pathlib import Path

from ..core.format import Format, Home, Log, LogFinder, Reader
from ..core.side_files import names_in, side_stamp
from .paths import EVENTS, WORKSPACE


class CopilotCli(Format):
    name = "copilot"
    label = "Copilot CLI"
    other_rule_files = (".github/copilot-instructions.md",)
    variables = ("COPILOT_HOME",)

    def roots(self, home: Home) -> list[Path]:
        return [home.folder("COPILOT_HOME", ".copilot") / "session-state"]

    def find(self, home: Home, finder: LogFinder) -> Iterable[Log]:
        root = str(self.roots(home)[0])
        names = names_in(root, finder)
        in_folders = set()
        for log in finder.logs(self.name, (os.path.join(root, name, EVENTS) for name in names)):
            folder = os.path.dirname(log.path)
            in_folders.add(os.path.basename(folder) + ".jsonl")
            log.stamp += side_stamp(os.path.join(folder, WORKSPACE))
            yield log
        flat = (name for name in names if name.endswith(".jsonl") and name not in in_folders)
        yield from finder.logs(self.name, (os.path.join(root, name) for name in flat))

    def reader(self, log: Log, key: str) -> Reader:
        from .reader import CopilotReader

        path = Path(log.path)
        return CopilotReader(log, key, path.parent.name if path.name == EVENTS else path.stem)

    def resume_command(self, session_id: str, cwd: str | None, path: str) -> list[str]:
        return ["copilot", f"--resume={session_id}"]

"""The files that Gemini CLI keeps beside a log."""

import os
from contextlib import suppress

from ..core.side_files import names_in


def output_folders(project: str) -> list[str]:
    """Each session's folder of tool output that was too large for its log."""
    folder = os.path.join(project, "tool-outputs")
    with suppress(OSError):
        return [os.path.join(folder, name) for name in names_in(folder)]
    return []


def own_output_folder(path: str, folders: list[str] | None = None) -> str | None:
    """A log's name ends with the start of its session's id. A subagent's log is in a folder named by that id."""
    project, _, inner = path.rpartition(f"{os.sep}chats{os.sep}")
    name, is_subagent, _ = inner.partition(os.sep)
    start = "session-" + (name if is_subagent else name.partition(".json")[0][-8:])
    candidates = output_folders(project) if folders is None else folders
    return next((folder for folder in candidates if os.path.basename(folder).startswith(start)), None)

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


def session_of(path: str) -> tuple[str, str, bool]:
    """A log's project folder, its session's id or the start of it, and whether it is a subagent's.

    A log's name ends with the start of that id. A subagent's log is in a folder named by the id.
    """
    project, _, inner = path.rpartition(f"{os.sep}chats{os.sep}")
    name, is_subagent, _ = inner.partition(os.sep)
    return project, name if is_subagent else name.partition(".json")[0][-8:], bool(is_subagent)


def own_output_folder(path: str, folders: list[str] | None = None) -> str | None:
    project, session, _ = session_of(path)
    start = f"session-{session}"
    candidates = output_folders(project) if folders is None else folders
    return next((folder for folder in candidates if os.path.basename(folder).startswith(start)), None)

"""For formats that spread a session over several files in a known layout."""

import os

from .format import LogFinder
from .json_values import Record, as_record, load_json


def names_in(folder: str, finder: LogFinder | None = None) -> list[str]:
    """A folder's visible entries, sorted. With a finder, a folder that cannot be listed becomes a problem."""
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return []
    except OSError as error:
        if finder is None:
            raise
        finder.problems[folder] = error.strerror or str(error)
        return []


def side_stamp(path: str) -> str:
    """To add to a log's stamp, so that the log is read again when this file changes."""
    try:
        stat = os.stat(path)
    except OSError:
        return ""
    return f" {stat.st_size}:{stat.st_mtime_ns}"


def side_record(path: str) -> Record:
    """The JSON object in a file; empty if the file is missing or holds none."""
    try:
        with open(path, "rb") as file:
            return as_record(load_json(file.read()))
    except (OSError, ValueError):
        return {}

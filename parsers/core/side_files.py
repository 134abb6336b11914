"""For formats that spread a session over several files in a known layout."""

import os
from zlib import crc32

from .format import LogFinder
from .json_values import Record, as_record, load_json

OUTPUT_LIMIT = 64 << 20  # bytes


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
    except (OSError, ValueError):
        return ""
    return f" {stat.st_size}:{stat.st_mtime_ns}"


def files_in(folder: str) -> list[str]:
    """The plain files in a side folder. Links are left out, since they could lead anywhere."""
    if os.path.islink(folder):
        return []
    try:
        with os.scandir(folder) as entries:
            return sorted(entry.path for entry in entries if entry.is_file(follow_symlinks=False))
    except (OSError, ValueError):
        return []


def folder_stamp(folder: str) -> str:
    """As `side_stamp`, for all of `files_in`."""
    stamps = [(os.path.basename(path), side_stamp(path)) for path in files_in(folder)]
    return f" {crc32(ascii(stamps).encode())}" if stamps else ""


def saved_output(folder: str, name: str) -> str | None:
    """A tool's output that was too large for the log. The log gives the name, so it only picks among `files_in`."""
    if (path := os.path.join(folder, name)) not in files_in(folder):
        return None
    try:
        with open(path, "rb") as file:
            text = file.read(OUTPUT_LIMIT).decode(errors="replace")
            return f"{text}\n[The rest of {name} was not read.]" if file.read(1) else text
    except OSError:
        return None


def side_record(path: str) -> Record:
    """The JSON object in a file; empty if the file is missing or holds none."""
    try:
        with open(path, "rb") as file:
            return as_record(load_json(file.read()))
    except (OSError, ValueError):
        return {}
